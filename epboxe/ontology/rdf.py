"""The concepts and is-a edges that triples state in OWL, RDFS or SKOS."""

import re
from collections.abc import Iterable, Iterator, Sequence
from urllib.parse import unquote

from epboxe.ontology.graphs import Edge, traverse_breadth_first
from epboxe.ontology.iris import (
    DCTERMS,
    ISO_THES,
    OBO,
    OBO_DEFINITION,
    OBO_IN_OWL,
    OBO_SYNONYM,
    OWL,
    RDF,
    RDFS,
    SKOS,
    SKOS_XL,
    get_id_space,
    get_local_name,
    has_scheme,
)
from epboxe.ontology.model import Ontology, Text, select_by_language
from epboxe.ontology.triples import TripleIndex

LABEL_PROPERTIES = (SKOS + "prefLabel", SKOS_XL + "prefLabel", RDFS + "label")
_SKOS_SYNONYM_PROPERTIES = (SKOS + "altLabel", SKOS_XL + "altLabel", OBO + "IAO_0000118")
_SYNONYM_PROPERTIES = (OBO_SYNONYM, *_SKOS_SYNONYM_PROPERTIES)
_RELATED_PROPERTIES = (
    OBO_IN_OWL + "hasRelatedSynonym",
    OBO_IN_OWL + "hasNarrowSynonym",
    OBO_IN_OWL + "hasBroadSynonym",
    SKOS + "hiddenLabel",
    SKOS_XL + "hiddenLabel",
)
_DEFINITION_PROPERTIES = (OBO_DEFINITION, SKOS + "definition", OBO_IN_OWL + "hasDefinition")
_NOTE_PROPERTIES = (DCTERMS + "description", SKOS + "scopeNote", RDFS + "comment")
_SUCCESSOR_PROPERTIES = ("http://schema.org/supersededBy", "https://schema.org/supersededBy", DCTERMS + "isReplacedBy")
_OBSOLETE_CLASSES = frozenset([OWL + "DeprecatedClass", OBO_IN_OWL + "ObsoleteClass"])

# Pairs of a property and its inverse. ISO 25964's `broaderPartitive` is part-of, so it gives no edge.
_BROADER_PROPERTIES = (
    (SKOS + "broader", SKOS + "narrower"),
    (ISO_THES + "broaderGeneric", ISO_THES + "narrowerGeneric"),
    (ISO_THES + "broaderInstantial", ISO_THES + "narrowerInstantial"),
)
_TRANSITIVE_PROPERTIES = (SKOS + "broaderTransitive", SKOS + "narrowerTransitive")
_COLLECTION_TYPES = (SKOS + "Collection", SKOS + "OrderedCollection", ISO_THES + "ThesaurusArray")

_OPAQUE_LOCAL_NAME = re.compile(r"\d{3}|^\d*$")


def _is_named(node: str) -> bool:
    """Return whether `node` can be a concept: it is no blank node, and is in none of the built-in vocabularies."""
    return bool(node) and not node.startswith(("_:", OWL, RDF, RDFS, SKOS, OBO_IN_OWL))


def _select_named_edges(edges: Iterable[Edge]) -> Iterator[Edge]:
    return ((child, parent) for child, parent in edges if _is_named(child) and _is_named(parent))


def _get_classes(triples: TripleIndex) -> list[str]:
    return triples.get_instances(OWL + "Class", RDFS + "Class")


def _is_thesaurus(triples: TripleIndex) -> bool:
    """Return whether `triples` hold more SKOS concepts and relations than classes."""
    properties = [predicate for pair in (*_BROADER_PROPERTIES, _TRANSITIVE_PROPERTIES) for predicate in pair]
    relation_count = sum(len(triples.links[predicate]) for predicate in properties)
    return len(triples.get_instances(SKOS + "Concept")) + relation_count > len(_get_classes(triples))


def _iter_conjuncts(triples: TripleIndex, node: str) -> Iterator[str]:
    """Yield the named classes in the intersection that `node` is, at any depth. A restriction or union has none."""
    list_cells = list(triples.get_objects(node, OWL + "intersectionOf"))
    visited_cells = set()
    while list_cells:
        cell = list_cells.pop()
        if cell in visited_cells:
            continue
        visited_cells.add(cell)
        list_cells += triples.get_objects(cell, RDF + "rest")
        for member in triples.get_objects(cell, RDF + "first"):
            if _is_named(member):
                yield member
            else:
                list_cells += triples.get_objects(member, OWL + "intersectionOf")


def _iter_genus_edges(triples: TripleIndex) -> Iterator[Edge]:
    """Yield an edge from each class that is, or is under, an intersection to the named classes in it."""
    axioms = triples.get_pairs(RDFS + "subClassOf", OWL + "equivalentClass")
    expressions = [(node, expression) for node, expression in axioms if not _is_named(expression)]
    expressions += [(node, node) for node in triples.links[OWL + "intersectionOf"]]
    expressions += [(node, other) for other, node in triples.get_pairs(OWL + "equivalentClass") if not _is_named(other)]
    for node, expression in expressions:
        if _is_named(node):
            yield from ((node, conjunct) for conjunct in _iter_conjuncts(triples, expression))


def _get_broader_edges(triples: TripleIndex, broader: str, narrower: str) -> list[Edge]:
    """Return the edges that the property `broader` and its inverse `narrower` state."""
    return triples.get_pairs(broader) + [(child, parent) for parent, child in triples.get_pairs(narrower)]


def _bypass_collections(triples: TripleIndex, edges: list[Edge]) -> list[Edge]:
    """Return `edges` without SKOS collections, such as *animals by size*: their members take their parents."""
    collections = set(triples.get_instances(*_COLLECTION_TYPES)).difference(triples.get_instances(SKOS + "Concept"))
    if not collections:
        return edges
    edges = edges + [(member, node) for node, member in triples.get_pairs(SKOS + "member") if node in collections]
    collection_parents: dict[str, list[str]] = {}
    for child, parent in edges:
        if child in collections:
            collection_parents.setdefault(child, []).append(parent)
    return [
        (child, ancestor)
        for child, parent in edges
        if child not in collections
        for ancestor in traverse_breadth_first([parent], lambda node: collection_parents.get(node, ()))
        if ancestor not in collections
    ]


def _add_edges(ontology: Ontology, triples: TripleIndex, individuals: set[str]) -> None:
    """Add every is-a edge of `triples` to `ontology`; each of `individuals` goes under its classes."""
    broader_edges = [edge for pair in _BROADER_PROPERTIES for edge in _get_broader_edges(triples, *pair)]
    edges = [
        *triples.get_pairs(RDFS + "subClassOf"),
        *_bypass_collections(triples, broader_edges),
        *((node, node_type) for node, node_type in triples.get_pairs(RDF + "type") if node in individuals),
        *_iter_genus_edges(triples),
    ]
    ontology.add_edges(_select_named_edges(edges))
    # `broaderTransitive` may list every ancestor, so it gives only the edges that no other path implies.
    if transitive_edges := _get_broader_edges(triples, *_TRANSITIVE_PROPERTIES):
        new_edges = ontology.add_edges(_select_named_edges(_bypass_collections(triples, transitive_edges)))
        ontology.remove_redundant_edges(new_edges)


def _find_definition_properties(triples: TripleIndex) -> list[str]:
    """Return the standard definition properties, those named or labelled "definition", and all their subproperties."""
    named_properties = [
        predicate
        for predicate, texts_by_subject in list(triples.literals.items())
        if texts_by_subject
        for name in [get_local_name(predicate), *(text.value for text in triples.get_texts(predicate, RDFS + "label"))]
        if name.casefold() == "definition"
    ]
    hierarchy = Ontology.from_edges(triples.get_pairs(RDFS + "subPropertyOf"))
    properties = traverse_breadth_first([*_DEFINITION_PROPERTIES, *named_properties], hierarchy.get_children)
    return [predicate for predicate in properties if predicate not in _NOTE_PROPERTIES]


def _get_definitions(triples: TripleIndex, node: str, definition_properties: Sequence[str]) -> list[Text]:
    """Return the definitions of `node`, and then its notes in the languages that have no definition."""
    definitions = triples.get_texts(node, *definition_properties)
    notes = triples.get_texts(node, *_NOTE_PROPERTIES)
    return definitions + [note for note in notes if not select_by_language(definitions, note.language)]


def _is_obsolete(triples: TripleIndex, node: str) -> bool:
    classes = triples.get_objects(node, RDF + "type") + triples.get_objects(node, RDFS + "subClassOf")
    return (
        any(text.value.lower() in ("true", "1") for text in triples.get_texts(node, OWL + "deprecated"))
        or not _OBSOLETE_CLASSES.isdisjoint(classes)
        or any(triples.get_objects(node, predicate) for predicate in _SUCCESSOR_PROPERTIES)
    )


def _label_by_local_names(ontology: Ontology) -> None:
    """Give each concept with no label the end of its IRI, unless that is a number or a code.

    Where most concepts have labels, this applies only in the ID spaces that have labels in the ontology's language.
    The others are references to other vocabularies, whose names would duplicate the ontology's own labels.
    """
    unlabelled = [concept for concept in ontology.concepts.values() if not concept.labels]
    if unlabelled and 2 * len(unlabelled) <= len(ontology.concepts):
        id_spaces = {get_id_space(concept_id) for concept_id in ontology.concepts if ontology.get_label(concept_id)}
        unlabelled = [concept for concept in unlabelled if get_id_space(concept.id) in id_spaces]
    for concept in unlabelled:
        local_name = get_local_name(concept.id)
        if not _OPAQUE_LOCAL_NAME.search(local_name):
            concept.labels.append(Text(unquote(local_name).replace("_", " ")))


def _choose_annotation_properties(
    ontology: Ontology, documents: Sequence[TripleIndex], definition_properties: Sequence[str]
) -> None:
    """Set the properties that new terms of `ontology` get: the most used in the first of `documents` that uses one."""

    def count_uses(predicate: str) -> list[int]:
        return [len(document.literals[predicate].keys() & ontology.concepts.keys()) for document in documents]

    is_thesaurus = ontology.kind == "skos"
    candidates = [*definition_properties]
    if not any(any(count_uses(predicate)) for predicate in candidates):
        candidates = [SKOS + "definition" if is_thesaurus else OBO_DEFINITION, *_NOTE_PROPERTIES]
    ontology.definition_property = max(candidates, key=count_uses)
    ontology.synonym_property = max(_SKOS_SYNONYM_PROPERTIES if is_thesaurus else _SYNONYM_PROPERTIES, key=count_uses)


def _create_ontology(main_triples: TripleIndex, triples: TripleIndex, language: str) -> Ontology:
    """Return an empty ontology with the kind and name of `main_triples`; of all `triples` if it only imports."""
    has_concepts = _get_classes(main_triples) or _is_thesaurus(main_triples)
    is_thesaurus = _is_thesaurus(main_triples if has_concepts else triples)
    names = main_triples.get_instances(SKOS + "ConceptScheme" if is_thesaurus else OWL + "Ontology")
    name = names[0] if len(names) == 1 and _is_named(names[0]) else ""
    return Ontology("skos" if is_thesaurus else "owl", language=language, name=name)


def build_rdf_ontology(documents: Sequence[TripleIndex], language: str) -> Ontology:
    """Return the ontology that `documents`, the main file first, state together, with labels in `language`.

    Their triples are joined first, since one file may hold the labels or the parents of another's classes.
    """
    triples = documents[0]
    if len(documents) > 1:
        triples = TripleIndex()
        for document in documents:
            triples.update(document)
    ontology = _create_ontology(documents[0], triples, language)

    classes = _get_classes(triples)
    skos_concepts = triples.get_instances(SKOS + "Concept")
    individuals = set(triples.get_instances(OWL + "NamedIndividual"))
    individuals.difference_update(classes, skos_concepts, triples.get_instances(SKOS + "ConceptScheme"))
    for node in filter(_is_named, skos_concepts if ontology.kind == "skos" else classes + skos_concepts):
        ontology.add_concept(node)
    _add_edges(ontology, triples, individuals)
    equivalences = list(_select_named_edges(triples.get_pairs(OWL + "equivalentClass")))
    for node in (node for pair in equivalences for node in pair):
        # A labelled class needs no declaration.
        if triples.get_texts(node, *LABEL_PROPERTIES) and not triples.get_objects(node, RDF + "type"):
            ontology.add_concept(node)

    definition_properties = _find_definition_properties(triples)
    for node, concept in ontology.concepts.items():
        concept.labels = triples.get_texts(node, *LABEL_PROPERTIES)
        concept.synonyms = triples.get_texts(node, *_SYNONYM_PROPERTIES)
        concept.related = triples.get_texts(node, *_RELATED_PROPERTIES)
        concept.definitions = _get_definitions(triples, node, definition_properties)
        concept.obsolete = _is_obsolete(triples, node)
        concept.individual = node in individuals
    _label_by_local_names(ontology)
    ontology.share_parents(equivalences)
    _choose_annotation_properties(ontology, documents, definition_properties)

    alternative_ids = triples.literals[OBO_IN_OWL + "hasAlternativeId"].values()
    ontology.reserved_ids = triples.get_iris() | {text.value for texts in alternative_ids for text in texts}
    ontology.prefixes = triples.prefixes
    ontology.has_relative_iris = not all(map(has_scheme, ontology.concepts))
    return ontology
