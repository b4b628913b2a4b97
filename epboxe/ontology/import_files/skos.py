"""New terms as SKOS concepts."""

from collections.abc import Iterator
from dataclasses import replace

from epboxe.ontology.import_files.document import ImportDocument
from epboxe.ontology.iris import RDF, SKOS
from epboxe.ontology.rdf_writing import Triple, describe_term


def build_triples(document: ImportDocument) -> Iterator[Triple]:
    "Yield the concepts of `document`, with `skos:broader` to their parents and in the thesaurus's own scheme."
    ontology = document.ontology
    language_tag = document.get_language_tag("labels") or ontology.language
    for term, parents in document.additions:
        iri = document.get_iri(term.id)
        yield iri, RDF + "type", SKOS + "Concept"
        yield from describe_term(iri, replace(term, id="") if term.id == term.label else term, language_tag)
        yield from ((iri, SKOS + "broader", document.get_iri(parent.id)) for parent in parents)
        if ontology.kind == "skos" and ontology.name:
            yield iri, SKOS + "inScheme", document.get_iri(ontology.name)
