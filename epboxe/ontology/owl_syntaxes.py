"""Conversion of OWL's own syntaxes (functional, Manchester and OWL/XML) to RDF/XML, with py-horned-owl."""

import io
import re
from collections.abc import Iterator
from typing import Literal
from xml.etree import ElementTree

from epboxe.ontology.formats import OntologyFormat
from epboxe.ontology.iris import OWL, RDF, RDFS, XML_BASE, XSD, has_scheme
from epboxe.ontology.limits import check_depths

OWL_SYNTAXES: dict[OntologyFormat, Literal["ofn", "omn", "owx"]] = {
    OntologyFormat.FUNCTIONAL: "ofn",
    OntologyFormat.MANCHESTER: "omn",
    OntologyFormat.OWL_XML: "owx",
}
# OWL 2 predeclares these, but py-horned-owl does not.
_STANDARD_PREFIXES = {"owl": OWL, "rdf": RDF, "rdfs": RDFS, "xsd": XSD}


def _declare_standard_prefixes(text: str, template: str) -> str:
    """Return `text` after a declaration, in the form of `template`, of each standard prefix that it lacks.

    They go on the first line, so that errors keep their line numbers.
    """
    declared_prefixes = set(re.findall(r"Prefix\s*[(:]\s*(\w+):", text))
    declarations = [
        template.format(prefix, iri) for prefix, iri in _STANDARD_PREFIXES.items() if prefix not in declared_prefixes
    ]
    return " ".join([*declarations, text])


def _parse_xml(text: str, name: str) -> ElementTree.Element:
    """Return the root of the XML `text`, from the file `name`, with its entities expanded and its depth checked."""
    elements = []

    def iter_depths() -> Iterator[int]:
        depth = 0
        for event, element in ElementTree.iterparse(io.StringIO(text), ("start", "end")):
            depth += 1 if event == "start" else -1
            if depth == 0:
                elements.append(element)
            yield depth

    check_depths(iter_depths(), name)
    return elements[0]


def _normalize_owl_xml(text: str, name: str, default_base: str) -> str:
    """Return the OWL/XML `text` without entities, with absolute IRIs and with the standard prefixes.

    OWLAPI writes a relative IRI by cutting off the base, and reads it by concatenation: `/Dog` under
    `http://ex.org/o` is `http://ex.org/o/Dog`. `default_base` applies if the file `name` gives no base.
    """
    root = _parse_xml(text, name)
    prefixes = {element.get("name"): element.get("IRI") for element in root.iterfind("{*}Prefix")}
    base = root.attrib.pop(XML_BASE, "") or prefixes.get("") or root.get("ontologyIRI") or default_base

    def resolve_iri(iri: str) -> str:
        if has_scheme(iri):
            return iri
        return (base.removesuffix(iri[0]) if iri.startswith(("#", "/")) else base) + iri

    for element in root.iter():
        element.tag = element.tag.removeprefix(f"{{{OWL}}}")
        if "IRI" in element.attrib:
            element.set("IRI", resolve_iri(element.attrib["IRI"]))
        if element.tag == "IRI":
            element.text = resolve_iri((element.text or "").strip())
    for prefix, namespace in _STANDARD_PREFIXES.items():
        if prefix not in prefixes:
            root.insert(0, ElementTree.Element("Prefix", name=prefix, IRI=namespace))
    root.set("xmlns", OWL)
    return ElementTree.tostring(root, "unicode")


def _describe_parser_error(message: str, text: str) -> str:
    """Return the line and the cause in py-horned-owl's `message` about `text`, which is a dump of its error object."""
    if match := re.search(r"line_col: \w+\(\((\d+)", message):
        return f"a syntax error in line {match[1]}"
    if match := re.search(r'"([^"]+)", ByteSpan\((\d+)\.\.(\d+)', message):
        return f"{match[1]}: {text.encode()[int(match[2]) : int(match[3])].decode(errors='replace')}"
    return message


def convert_to_rdf_xml(text: str, file_format: OntologyFormat, name: str, base: str) -> tuple[str, dict[str, str]]:
    """Return `text` as RDF/XML, and its prefixes. No import is fetched.

    `file_format` is one of `OWL_SYNTAXES`, `name` is the file's, and `base` is for relative IRIs. Invalid text raises
    `SyntaxError` or `ValueError`.
    """
    from pyhornedowl import open_ontology_from_string

    if file_format is OntologyFormat.OWL_XML:
        text = _normalize_owl_xml(text, name, base)
    else:
        template = "Prefix({}:=<{}>)" if file_format is OntologyFormat.FUNCTIONAL else "Prefix: {}: <{}>"
        text = _declare_standard_prefixes(text, template)
    try:
        ontology = open_ontology_from_string(text, OWL_SYNTAXES[file_format])
    except ValueError as error:
        raise ValueError(_describe_parser_error(str(error), text)) from error
    return ontology.save_to_string("rdf"), dict(iter(ontology.prefix_mapping))
