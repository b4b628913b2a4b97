"""Namespaces, and the conversion between OBO IDs and IRIs."""

import re

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
OWL = "http://www.w3.org/2002/07/owl#"
XSD = "http://www.w3.org/2001/XMLSchema#"
SKOS = "http://www.w3.org/2004/02/skos/core#"
SKOS_XL = "http://www.w3.org/2008/05/skos-xl#"
ISO_THES = "http://purl.org/iso25964/skos-thes#"
DCTERMS = "http://purl.org/dc/terms/"
OBO = "http://purl.obolibrary.org/obo/"
OBO_IN_OWL = "http://www.geneontology.org/formats/oboInOwl#"
XML_BASE = "{http://www.w3.org/XML/1998/namespace}base"  # the attribute `xml:base`, as ElementTree names it
OBO_DEFINITION = OBO + "IAO_0000115"
OBO_SYNONYM = OBO_IN_OWL + "hasExactSynonym"

IRI = re.compile(r"(?:[a-z][a-z0-9+.-]*://|urn:)[^\s<>\"{}|\\^`\x00-\x1f]+", re.IGNORECASE)
_OBO_ID = re.compile(r"[A-Za-z][A-Za-z0-9]+:[A-Z]?\d{5,}")
_OBO_IRI = re.compile(re.escape(OBO) + r"([A-Za-z][A-Za-z0-9]*)_(\w+)")


def has_scheme(iri: str) -> bool:
    """Return whether `iri` is absolute."""
    return re.match(r"[A-Za-z][A-Za-z0-9+.-]*:", iri) is not None


def expand_id(concept_id: str) -> str:
    """Return `concept_id` if it is an IRI, its IRI if it is an OBO ID such as `ENVO:00000022`, and otherwise `""`."""
    if IRI.fullmatch(concept_id):
        return concept_id
    return OBO + concept_id.replace(":", "_") if _OBO_ID.fullmatch(concept_id) else ""


def compress_iri(iri: str) -> str:
    """Return the OBO ID of `iri`, or `iri` itself if it is outside the OBO namespace."""
    match = _OBO_IRI.fullmatch(iri)
    return f"{match[1]}:{match[2]}" if match else iri


def get_id_space(concept_id: str) -> str:
    """Return the lower-case prefix of a CURIE or OBO IRI, the host of another IRI, or `""` for a local `concept_id`."""
    compressed_id = compress_iri(concept_id).lower()
    if "://" in compressed_id:
        return compressed_id.split("/")[2]
    prefix, colon, _ = compressed_id.partition(":")
    return prefix if colon else ""


def get_local_name(iri: str) -> str:
    """Return the part of `iri` after its last `/`, `#` or `:`."""
    return re.split("[/#:]", iri)[-1]
