"""New terms as `[Term]` stanzas, to append to an OBO file."""

import re
from collections.abc import Iterator

from epboxe.exports import escape_control_characters
from epboxe.ontology.import_files.document import ImportDocument
from epboxe.ontology.iris import compress_iri

_UNQUOTED_SPECIAL = re.compile(r"[\\!{}]")  # these would start a comment or a list of qualifiers
_QUOTED_SPECIAL = re.compile(r'[\\"]')
_STANZA = re.compile(
    r'\n\[Term\]\nid: \S+\nname: .+\n(?:def: ".*" \[\]\n)?(?:synonym: ".*" EXACT \[\]\n)*(?:is_a: \S+ ! .+\n)+'
)


def _escape_text(text: str, special_characters: re.Pattern[str]) -> str:
    return special_characters.sub(r"\\\g<0>", text)


def _format_id(document: ImportDocument, concept_id: str) -> str:
    return concept_id if document.ontology.kind == "obo" else compress_iri(document.get_iri(concept_id))


def _generate_lines(document: ImportDocument) -> Iterator[str]:
    for term, parents in document.additions:
        yield ""
        yield "[Term]"
        yield f"id: {_format_id(document, term.id)}"
        yield f"name: {_escape_text(term.label, _UNQUOTED_SPECIAL)}"
        if term.definition:
            yield f'def: "{_escape_text(term.definition, _QUOTED_SPECIAL)}" []'
        for synonym in term.synonyms:
            yield f'synonym: "{_escape_text(synonym, _QUOTED_SPECIAL)}" EXACT []'
        for parent in parents:
            yield f"is_a: {_format_id(document, parent.id)} ! {escape_control_characters(parent.label)}"


def format_stanzas(document: ImportDocument) -> str:
    "Return `document` as stanzas, each after a blank line."
    return "".join(f"{line}\n" for line in _generate_lines(document))


def is_stanza_list(text: str) -> bool:
    "Return whether `text` has only the clauses of `format_stanzas`. A checksum comment would break fastobo's parser."
    return not _STANZA.sub("", text)
