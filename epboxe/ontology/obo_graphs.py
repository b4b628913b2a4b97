"""The reader of OBO Graphs JSON, which has OBO's content with IRIs for IDs. They are turned back into CURIEs."""

import json
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from epboxe.core.errors import EpboxeError
from epboxe.core.terms import normalize_whitespace
from epboxe.ontology.graphs import Edge
from epboxe.ontology.iris import OBO_IN_OWL, OWL, RDF, RDFS, compress_iri
from epboxe.ontology.model import Ontology, Text
from epboxe.ontology.obo import is_owl_builtin

type JsonObject = dict[str, Any]

_IS_A_PREDICATES = ("is_a", "rdfs:subClassOf", RDFS + "subClassOf", "type", "rdf:type", RDF + "type")


def _get_property_values(metadata: JsonObject, *properties: str) -> list[str]:
    return [str(entry["val"]) for entry in metadata.get("basicPropertyValues") or () if entry.get("pred") in properties]


def _add_node(ontology: Ontology, node: JsonObject) -> None:
    """Add `node` to `ontology` as a concept if it is a class or an individual, and otherwise reserve its ID."""
    node_id = compress_iri(node["id"])
    metadata = node.get("meta") or {}
    ontology.reserved_ids.update([node_id, *_get_property_values(metadata, OBO_IN_OWL + "hasAlternativeId")])
    node_type = node.get("type", "CLASS" if "lbl" in node else "")
    if node_type not in ("CLASS", "INDIVIDUAL") or is_owl_builtin(node_id):
        return
    concept = ontology.add_concept(node_id)
    concept.individual = node_type == "INDIVIDUAL"
    deprecation_values = _get_property_values(metadata, OWL + "deprecated", "owl:deprecated")
    concept.obsolete |= bool(metadata.get("deprecated")) or "true" in map(str.lower, deprecation_values)
    if label := node.get("lbl"):
        concept.labels.append(Text(normalize_whitespace(label)))
    if definition := (metadata.get("definition") or {}).get("val"):
        concept.definitions.append(Text(normalize_whitespace(definition)))
    for synonym in metadata.get("synonyms") or ():
        is_exact = synonym.get("pred", "").endswith("hasExactSynonym")
        (concept.synonyms if is_exact else concept.related).append(Text(normalize_whitespace(synonym.get("val", ""))))


def _iter_edges(graph: JsonObject) -> Iterator[Edge]:
    """Yield the is-a edges of `graph`, and an edge to each genus of a logical definition."""
    edges = [(edge["sub"], edge["obj"]) for edge in graph.get("edges", ()) if edge["pred"] in _IS_A_PREDICATES]
    for axiom in graph.get("logicalDefinitionAxioms", ()):
        edges += [(axiom["definedClassId"], genus) for genus in axiom.get("genusIds", ())]
    return ((compress_iri(child), compress_iri(parent)) for child, parent in edges if not is_owl_builtin(parent))


def read_obo_graphs(text: str, name: str) -> Ontology:
    """Return the classes and individuals of the OBO Graphs `text`, from the file `name`."""
    ontology = Ontology("obo")
    equivalences: list[Edge] = []
    try:
        for graph in json.loads(text)["graphs"]:
            ontology.name = ontology.name or str(graph.get("id", ""))
            for node in graph.get("nodes", ()):
                _add_node(ontology, node)
            ontology.add_edges(_iter_edges(graph))
            for node_set in graph.get("equivalentNodesSets", ()):
                equivalences += pairwise(map(compress_iri, node_set.get("nodeIds", ())))
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise EpboxeError(f"{name}: not OBO Graphs JSON ({error!r:.100}); export it again") from error
    ontology.share_parents(equivalences)
    return ontology
