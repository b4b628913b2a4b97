"""A taxonomy in the formats that Protégé, a thesaurus tool or a browser opens."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from epboxe.core.errors import EpboxeError
from epboxe.core.storage import PathLike
from epboxe.core.terms import Term, is_entity
from epboxe.exports import FORMATS, get_format_from_suffix, write_table, write_text
from epboxe.exports.formats import get_suffix
from epboxe.ontology.drawing import to_svg
from epboxe.ontology.iris import OWL, RDF, RDFS, SKOS, expand_id
from epboxe.ontology.model import Text
from epboxe.ontology.page import to_html
from epboxe.ontology.rdf_writing import RDF_SYNTAXES, XML_COMMENT, Triple, build_iri, describe_term, write_triples
from epboxe.ontology.rdf_writing import check_base_and_language as check_base_and_language
from epboxe.ontology.taxonomy import ROOT, Taxonomy

BASE = "https://example.org/taxonomy/"
_FORMATS_BY_SUFFIX = {
    **dict.fromkeys(RDF_SYNTAXES, ["skos", "owl"]),
    ".owl": ["owl", "skos"],
    ".skos": ["skos"],
    ".svg": ["svg"],
    ".html": ["html"],
    ".htm": ["html"],
}
_ANNOTATED_LINE = re.compile(r"^(?:  )+\S.* \((?:\d+%|added)\)$", re.MULTILINE)


def _assign_iris(taxonomy: Taxonomy, base: str) -> list[str]:
    "Return each term's IRI: its own, that of its OBO ID, or else its ID or label under `base`."
    terms_by_iri: dict[str, Term] = {}
    for index, term in enumerate(taxonomy.terms):
        iri = taxonomy.iris.get(index) or expand_id(term.id) or build_iri(base, term.id or term.label)
        if iri in terms_by_iri:
            problem = f"{terms_by_iri[iri].label!r} and {term.label!r} would both be {iri}"
            raise EpboxeError(f"{problem}: give each an ID of its own")
        terms_by_iri[iri] = term
    return list(terms_by_iri)


def _format_edge_note(taxonomy: Taxonomy, index: int) -> str:
    "Return the note on the edge from the term at `index` to its first parent; empty if the edge was known."
    if taxonomy.probabilities and index in taxonomy.probabilities:
        return f"added by epboxe, probability {taxonomy.probabilities[index]:.2f}"
    return "added by epboxe" if taxonomy.added and index in taxonomy.added else ""


def to_skos(taxonomy: Taxonomy, base: str = BASE, language: str = "en") -> Iterator[Triple]:
    "Yield `taxonomy` as the concept scheme `base`, with its roots as top concepts and its labels in `language`."
    iris = _assign_iris(taxonomy, base)
    children = {index: list(child_indices) for index, child_indices in taxonomy.children.items()}
    for child, parents in taxonomy.further.items():
        for parent in parents:
            children[parent].append(child)
    yield base, RDF + "type", SKOS + "ConceptScheme"
    yield base, RDFS + "label", Text("Taxonomy", "en")
    yield from ((base, SKOS + "hasTopConcept", iris[root]) for root in children[ROOT])
    for index, (iri, term) in enumerate(zip(iris, taxonomy.terms)):
        yield iri, RDF + "type", SKOS + "Concept"
        yield from describe_term(iri, term, language)
        yield iri, SKOS + "inScheme", base
        for parent in taxonomy.get_parents(index):
            yield (iri, SKOS + "topConceptOf", base) if parent == ROOT else (iri, SKOS + "broader", iris[parent])
        yield from ((iri, SKOS + "narrower", iris[child]) for child in children[index])
        if note := _format_edge_note(taxonomy, index):
            yield iri, SKOS + "editorialNote", Text(f"{note}: broader {iris[taxonomy.parents[index]]}", "en")
        if index in taxonomy.evidence:
            yield iri, SKOS + "editorialNote", Text(taxonomy.evidence[index].format_quotation(), language)


def to_owl(taxonomy: Taxonomy, base: str = BASE, language: str = "en") -> Iterator[Triple]:
    """Yield `taxonomy` as the ontology `base`, with its labels in `language`; a leaf of type Entity is an individual.

    A subject's type comes first, so that RDF/XML has the `owl:Class` elements that OBO tools look for.
    """
    iris = _assign_iris(taxonomy, base)
    parent_indices = set(taxonomy.parents).union(*taxonomy.further.values())
    yield base, RDF + "type", OWL + "Ontology"
    for name in "altLabel", "definition", "notation":
        yield SKOS + name, RDF + "type", OWL + "AnnotationProperty"
    for index, (iri, term) in enumerate(zip(iris, taxonomy.terms)):
        is_individual = is_entity(term) and index not in parent_indices
        predicate = RDF + "type" if is_individual else RDFS + "subClassOf"
        yield iri, RDF + "type", OWL + ("NamedIndividual" if is_individual else "Class")
        yield from describe_term(iri, term, language, RDFS + "label")
        yield from ((iri, predicate, iris[parent]) for parent in taxonomy.get_parents(index) if parent != ROOT)
        if note := _format_edge_note(taxonomy, index):
            axiom = f"_:added{index}"
            yield axiom, RDF + "type", OWL + "Axiom"
            yield axiom, OWL + "annotatedSource", iri
            yield axiom, OWL + "annotatedProperty", predicate
            yield axiom, OWL + "annotatedTarget", iris[taxonomy.parents[index]]
            yield axiom, RDFS + "comment", Text(note, "en")
            if index in taxonomy.evidence:
                yield axiom, RDFS + "comment", Text(taxonomy.evidence[index].format_quotation(), language)


def _get_compatible_formats(out: PathLike | None) -> list[str]:
    "Return the formats that suit the suffix of `out`, its default first; none if the suffix suits any."
    suffix = get_suffix(out)
    if suffix in _FORMATS_BY_SUFFIX:
        return _FORMATS_BY_SUFFIX[suffix]
    try:
        table_format = get_format_from_suffix(out)
    except EpboxeError:
        hint = "end the name in .txt, .tsv, .csv, .xlsx, .ttl, .nt, .rdf, .owl, .jsonld, .svg or .html"
        raise EpboxeError(f"{out}: a tree cannot be written as {suffix}: {hint}") from None
    return [table_format, "tsv"] if table_format else []


def resolve_tree_format(format: str | None, out: PathLike | None) -> str:
    "Return the format to write to `out`. The requested `format` may be None, and `tsv` stands for any table."
    if format not in (None, "text", "skos", "owl", "svg", "html", *FORMATS):
        raise EpboxeError(f"there is no format {format!r}: choose text, tsv, skos, owl, svg or html")
    compatible_formats = _get_compatible_formats(out)
    if not compatible_formats:
        return format or "text"
    if format and format not in compatible_formats:
        raise EpboxeError(f"{out} would hold {format}, not {compatible_formats[0]}: change the suffix or the format")
    return format if format and format != "tsv" else compatible_formats[0]


def _is_text_tree(text: str) -> bool:
    "Return whether `text` is a tree as epboxe prints it: unlike a user's outline, it annotates the edges."
    return bool(_ANNOTATED_LINE.search(text)) and text.endswith("\n") and "\n\n" not in text and "\r" not in text


def write_tree(
    taxonomy: Taxonomy,
    format: str | None = None,  # `text`, `tsv`, `skos`, `owl`, `svg` or `html`; by default that of `out`
    out: PathLike | None = None,  # standard output if None
    base: str = BASE,  # the IRI of the scheme or ontology, and the start of each term's
    language: str = "en",  # the tag of the labels
    *,
    sentences: bool = False,  # quote each edge's sentence in text, tables, SKOS and OWL; HTML always does
    force: bool = False,  # replace `out` even if it was changed or is not an output of epboxe
) -> None:
    "Write a taxonomy. SKOS and OWL are Turtle, unless the suffix names RDF/XML, N-Triples or JSON-LD."
    format = resolve_tree_format(format, out)
    if format in ("skos", "owl"):
        check_base_and_language(base, language)
        build_triples = to_skos if format == "skos" else to_owl
        write_triples(
            build_triples(taxonomy if sentences else replace(taxonomy, evidence={}), base, language), out, force
        )
    elif format == "text":
        write_text(taxonomy.format_outline(sentences) + "\n", out, force, recognizer=_is_text_tree)
    elif format == "svg":
        write_text(to_svg(taxonomy), out, force, comment=XML_COMMENT)
    elif format == "html":
        write_text(to_html(taxonomy, Path(out).stem if out else "Taxonomy", language), out, force, comment=XML_COMMENT)
    else:
        write_table(taxonomy.frame(marks=True, sentences=sentences), format, out, force=force)
