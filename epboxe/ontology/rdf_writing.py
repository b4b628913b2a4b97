"""Terms as RDF triples, and triples as text."""

import json
import re
from collections.abc import Iterable, Iterator
from urllib.parse import quote

from epboxe.core.errors import EpboxeError
from epboxe.core.storage import PathLike
from epboxe.core.terms import Term, casefold_label
from epboxe.exports import escape_control_characters, write_text
from epboxe.exports.formats import get_suffix
from epboxe.exports.protection import CHECKSUM_PLACEHOLDER
from epboxe.ontology.iris import IRI, OBO_IN_OWL, OWL, RDF, RDFS, SKOS
from epboxe.ontology.model import Text

type Triple = tuple[str, str, str | Text]  # a node whose name starts with `_:` is blank

RDF_SYNTAXES = {
    **dict.fromkeys([".ttl", ".skos", ".n3", ".trig"], "ttl"),
    **dict.fromkeys([".rdf", ".owl", ".xml"], "rdf"),
    **dict.fromkeys([".nt", ".nq"], "nt"),
    ".jsonld": "jsonld",
}
PREFIXES = {"owl": OWL, "rdf": RDF, "rdfs": RDFS, "skos": SKOS, "oboInOwl": OBO_IN_OWL}
XML_COMMENT = "<!-- {} -->"
_LANGUAGE_TAG = re.compile(r"[A-Za-z]{2,8}(-[A-Za-z0-9]{1,8})*")


def check_base_and_language(base: str | None, language: str) -> None:
    "Raise unless `base` is None or an IRI, and `language` is a language tag."
    if base is not None and not IRI.fullmatch(base):
        raise EpboxeError(f"the base {base!r} is not an IRI; write one like https://example.org/taxonomy/")
    if not _LANGUAGE_TAG.fullmatch(language):
        raise EpboxeError(f"{language!r} is not a language tag; write one like en or zh-Hans")


def build_iri(base: str, name: str) -> str:
    """Return the IRI under `base` of `name`, an ID or a label that has no IRI of its own.

    All but letters, digits and `-_~` is percent-encoded, so any name gives a valid IRI and two never give the same.
    """
    separator = "" if base.endswith(("/", "#", ":", "_")) else "/"
    return base + separator + quote(name, safe="").replace(".", "%2E")


def describe_term(iri: str, term: Term, language: str, label_property: str = SKOS + "prefLabel") -> Iterator[Triple]:
    "Yield the label, synonyms and definition of `term`, tagged with `language`, and its ID, as triples about `iri`."
    synonyms = [synonym for synonym in term.synonyms if casefold_label(synonym) != casefold_label(term.label)]
    annotations = {label_property: [term.label], SKOS + "altLabel": synonyms, SKOS + "definition": [term.definition]}
    for predicate, texts in annotations.items():
        yield from ((iri, predicate, Text(text, language)) for text in texts if text and text != iri)
    if term.id and term.id != iri:
        yield iri, SKOS + "notation", Text(term.id)


def serialize_triples(triples: Iterable[Triple], syntax: str = "ttl") -> str:
    "Return `triples` as text in `syntax`, a value of `RDF_SYNTAXES`."
    import pyoxigraph as rdf

    def create_node(name: str) -> rdf.NamedNode | rdf.BlankNode:
        try:
            return rdf.BlankNode(name.removeprefix("_:")) if name.startswith("_:") else rdf.NamedNode(name)
        except ValueError as error:
            raise EpboxeError(f"{name!r} is not a valid IRI ({error}): correct that ID") from error

    def create_object(value: str | Text) -> rdf.NamedNode | rdf.BlankNode | rdf.Literal:
        if isinstance(value, Text):
            return rdf.Literal(escape_control_characters(value.value), language=value.language or None)
        return create_node(value)

    statements = [
        rdf.Triple(create_node(subject), rdf.NamedNode(predicate), create_object(value))
        for subject, predicate, value in triples
    ]
    content = rdf.serialize(statements, format=rdf.RdfFormat.from_extension(syntax), prefixes=PREFIXES)
    return (content or b"").decode().rstrip() + "\n"


def write_triples(triples: Iterable[Triple], out: PathLike | None, force: bool = False) -> None:
    "Write `triples` in the syntax that the suffix of `out` names, by default Turtle; `force` replaces any file."
    syntax = RDF_SYNTAXES.get(get_suffix(out), "ttl")
    text = serialize_triples(triples, syntax)
    if syntax == "jsonld":
        # JSON has no comments, but a JSON-LD processor drops a key that the context does not define.
        nodes = json.loads(text)
        nodes[-1]["generator"] = CHECKSUM_PLACEHOLDER
        write_text(json.dumps(nodes, ensure_ascii=False) + "\n", out, force)
    else:
        write_text(text, out, force, comment=XML_COMMENT if syntax == "rdf" else "# {}")
