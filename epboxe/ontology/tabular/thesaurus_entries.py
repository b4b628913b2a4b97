"""A thesaurus printed as in ISO 25964: each term on a line, with its `BT`, `NT`, `UF` and `SN` lines below it."""

import re
from collections.abc import Iterator
from functools import partial

from epboxe.core.terms import normalize_whitespace
from epboxe.ontology.model import Text
from epboxe.ontology.tabular.rows import ConceptRow, Layout
from epboxe.spreadsheets.loading import get_sample_lines
from epboxe.spreadsheets.parsing import split_lines
from epboxe.spreadsheets.table import Table

_BROADER_TAGS = "BT", "BT1", "BTG", "BTI"
_NARROWER_TAGS = "NT", "NT1", "NTG", "NTI"
_DEFINITION_TAGS = "DEF", "SN"
# The tags that are not listed above relate terms in other ways, or across several levels.
_TAGGED_LINE = re.compile(r"([BN]T[GIP1-9]?|TT|RT|UF|USE|DEF|SN|HN|MT|SC)(?::\s*|\s+)(\S.*)")
_NOTE_TAGS = *_DEFINITION_TAGS, "HN"


def _parse_entries(text: str, table: Table) -> Iterator[tuple[int, str, list[tuple[str, str]]]]:
    """Yield the line number, the term and the tagged values of each entry in `text`.

    An indented line with no tag continues a note, or is a further value of the tag above it.
    """
    first_number, term, values = 0, "", list[tuple[str, str]]()
    for number, line in enumerate(split_lines(text, table.name), 1):
        content, is_indented = normalize_whitespace(line), line[:1].isspace()
        if not content or line.startswith("#"):
            continue
        if not is_indented:
            if term:
                yield first_number, term, values
            first_number, term, values = number, content, []
        elif term and (match := _TAGGED_LINE.fullmatch(content)):
            values.append((match[1], match[2]))
        elif not values:
            raise table.make_error(number, f"{content[:40]!r} has no tag in a thesaurus: add one such as BT or NT")
        elif values[-1][0] in _NOTE_TAGS:
            values[-1] = values[-1][0], f"{values[-1][1]} {content}"
        else:
            values.append((values[-1][0], content))
    yield first_number, term, values


def _read_entries(text: str, table: Table) -> list[ConceptRow]:
    """Return a row for each statement about a preferred term in `text`. The term of a `USE` entry is a synonym."""
    rows = []

    def add_row(number: int, label: str) -> ConceptRow:
        rows.append(ConceptRow(table, number, label, [Text(table.validate_term(number, label))]))
        return rows[-1]

    for number, term, values in _parse_entries(text, table):
        if preferred_terms := [value for tag, value in values if tag == "USE"]:
            for preferred_term in preferred_terms:
                add_row(number, preferred_term).synonyms = [Text(term)]
            continue
        row = add_row(number, term)
        row.synonyms = [Text(value) for tag, value in values if tag == "UF"]
        row.definitions = [Text(value) for tag, value in sorted(values) if tag in _DEFINITION_TAGS]
        row.parent_ids = [add_row(number, value).id for tag, value in values if tag in _BROADER_TAGS]
        for tag, value in values:
            if tag in _NARROWER_TAGS:
                add_row(number, value).parent_ids = [term]
    return rows


def find_thesaurus_layout(text: str, name: str) -> Layout | None:
    """Return the layout of `text`, the content of the file `name`, if most of its entries open with a tagged line."""
    lines = [line for line in get_sample_lines(text) if line.strip()]
    opening_lines = [
        line for previous, line in zip(lines, lines[1:]) if line[0].isspace() and not previous[0].isspace()
    ]
    tagged_count = sum(bool(_TAGGED_LINE.fullmatch(line.strip())) for line in opening_lines)
    if 2 * tagged_count <= len(opening_lines):
        return None
    table = Table(name, [])
    return Layout(table, "a thesaurus with BT and NT lines", partial(_read_entries, text, table))
