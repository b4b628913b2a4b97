"""New terms in KGCL, whose Python and Java implementations read different dialects.

Python's (kgcl-schema, used by OAK) has `create node`, no escape for an apostrophe and no language tag on a definition.
Java's (KGCL-Java, used as a ROBOT plugin) has `create class` and backslash escapes.
"""

import re
from collections.abc import Iterator
from typing import Literal

from epboxe.core.errors import EpboxeError, log
from epboxe.ontology.import_files.document import ImportDocument
from epboxe.ontology.iris import OBO, compress_iri

type Dialect = Literal["python", "java"]

_CURIES = {"python": re.compile(r"\w+:[\w.%-]+", re.ASCII), "java": re.compile(r"\w+:\w+", re.ASCII)}
_TERM_STATEMENTS = re.compile(
    r"create (?:node|class) (\S+) '.*\n(?:create edge \1 \S+ \S+\n)+(?:add definition '.* to \1\n)?"
    r"(?:create exact synonym '.* for \1\n)*"
)


def _format_node(document: ImportDocument, concept_id: str, dialect: Dialect) -> str:
    "Return `concept_id` as a CURIE, or else as an IRI in angle brackets. The Python parser needs the CURIE."
    iri = document.get_iri(concept_id)
    curies = [compress_iri(iri)]
    if dialect == "python":
        prefixes = document.ontology.prefixes.items()
        curies += [f"{prefix}:{iri.removeprefix(space)}" for prefix, space in prefixes if iri.startswith(space)]
    return next(filter(_CURIES[dialect].fullmatch, curies), f"<{iri}>")


def _format_literal(text: str, language_tag: str, dialect: Dialect) -> str:
    if dialect == "java":
        text = text.replace("\\", "\\\\").replace("'", "\\'")
    return f"'{text}'@{language_tag}" if language_tag else f"'{text}'"


def _generate_statements(document: ImportDocument, dialect: Dialect) -> Iterator[str]:
    predicate = "skos:broader" if document.ontology.kind == "skos" else "rdfs:subClassOf"
    node_type = "class" if dialect == "java" else "node"
    label_tag = document.get_language_tag("labels")
    synonym_tag = document.get_language_tag("synonyms")
    definition_tag = document.get_language_tag("definitions") if dialect == "java" else ""
    for term, parents in document.additions:
        node = _format_node(document, term.id, dialect)
        yield f"create {node_type} {node} {_format_literal(term.label, label_tag, dialect)}"
        for parent in parents:
            yield f"create edge {node} {predicate} {_format_node(document, parent.id, dialect)}"
        if term.definition:
            yield f"add definition {_format_literal(term.definition, definition_tag, dialect)} to {node}"
        for synonym in term.synonyms:
            yield f"create exact synonym {_format_literal(synonym, synonym_tag, dialect)} for {node}"


def _check_python_dialect(document: ImportDocument) -> None:
    "Raise if a text of `document` has an apostrophe, and warn if an IRI has no CURIE."
    for description, text in document.iter_texts():
        if "'" in text:
            problem = f"{description} has an apostrophe, which the Python implementation of KGCL cannot read"
            raise EpboxeError(f"{problem}: write --format kgcl-java, robot, obo or skos")
    terms = (term for addition in document.additions for term in (addition.term, *addition.parents))
    nodes = (_format_node(document, term.id, "python") for term in terms)
    if node := next((node for node in nodes if node.startswith("<") and not node.startswith(f"<{OBO}")), None):
        problem = f"the ontology declares no prefix for {node}, and kgcl-schema resolves only registered namespaces"
        log.warning(f"{problem}: if this one is not, write --format kgcl-java or robot")


def format_changes(document: ImportDocument, dialect: Dialect) -> str:
    "Return `document` in `dialect`, a change a line."
    if dialect == "python":
        _check_python_dialect(document)
    return "".join(f"{statement}\n" for statement in _generate_statements(document, dialect))


def is_change_list(text: str) -> bool:
    "Return whether `text` has only the statements of `format_changes`, in its order."
    return not _TERM_STATEMENTS.sub("", text)
