"""Checks on a table with no recognized header, whose columns are read by position."""

import re
from collections.abc import Mapping, Sequence

from epboxe.core.errors import log
from epboxe.core.terms import casefold_label
from epboxe.spreadsheets.cells import IDENTIFIER, SEMEVAL_TYPES, Row
from epboxe.spreadsheets.columns import WEAK_ROLES, find_columns, infer_role, normalize_column_name
from epboxe.spreadsheets.table import Table

SAMPLE_ROW_COUNT = 200
_MAX_TERM_WORDS = 10
_MIN_SENTENCE_WORDS = 5
_MAX_TYPE_WORDS = 3
_MIN_FAN_OUT_ROWS = 4
_PAIR_HEADER_WORDS = (
    "source target from to head tail subject object class group genus entity x y word1 word2 term1 term2".split()
)
_REMARK_WORDS = "note notes comment comments remark remarks count frequency reference references".split()
_PAIR_HEADER_HINT = "add a first row that names the columns 'term' and 'hypernym'"


def is_sentence(words: list[str]) -> bool:
    """Return whether `words` are too many for a term, or end like a sentence."""
    return len(words) > _MAX_TERM_WORDS or (len(words) >= _MIN_SENTENCE_WORDS and words[-1][-1] in ".!?")


def reject_prose(table: Table, header: str) -> None:
    """Raise if most of the first rows of the file `table` are sentences: a corpus would yield a term a sentence.

    `header` is the header row that the message suggests.
    """
    lines = [(number, " ".join(cells).split()) for number, cells in table.filled_rows[:SAMPLE_ROW_COUNT] if cells[0]]
    prose_numbers = [number for number, words in lines if is_sentence(words)]
    if table.is_file and 2 * len(prose_numbers) > len(lines):
        hint = f"give it as the corpus or, if it is a table, add the header row '{header}'"
        raise table.make_error(prose_numbers[0], f"this reads like running text or has too many columns: {hint}")


def reject_false_types(table: Table, types: Mapping[int, str], header: str) -> None:
    """Raise unless `types`, the last cells by row number, are a few short names.

    Definitions, synonyms or further hypernyms in that column are more varied. `header` is the row to suggest.
    """
    custom_types = {number: text for number, text in types.items() if text and text.capitalize() not in SEMEVAL_TYPES}
    if not custom_types:
        return
    distinct_types = set(custom_types.values())
    is_varied = len(distinct_types) > max(2, len(types) / 3) or len(distinct_types) == len(custom_types) < len(types)
    if is_varied or any(len(text.split(" ")) > _MAX_TYPE_WORDS for text in distinct_types):
        number, text = next(iter(custom_types.items()))
        hint = f"add a header row that names the columns, like '{header}'"
        raise table.make_error(number, f"with no header, {text[:40]!r} would be read as a type: {hint}")


def _reject_possible_header(table: Table, first_row: Row, labels: list[str]) -> None:
    """Raise if a cell of `first_row` is a column name that occurs nowhere else in `labels`."""
    number, cells = first_row
    for cell in cells[:2]:
        is_column_name = (
            bool(find_columns([cell]).keys() - WEAK_ROLES) or normalize_column_name(cell) in _PAIR_HEADER_WORDS
        )
        if is_column_name and labels.count(casefold_label(cell)) == 1:
            hint = f"{_PAIR_HEADER_HINT}, in place of any other header"
            raise table.make_error(number, f"{cell!r} may be a column's name or a term: {hint}")


def check_pair_order(table: Table, rows: Sequence[Row]) -> None:
    """Raise if `rows`, each of two cells or more, may start with a header or may not have their terms first.

    A term that contains all words of its hypernym confirms the order, and so does a shared hypernym. Without either,
    a warning says how the first row is read.
    """
    if not rows:
        return
    number, first_cells = rows[0]
    terms = [casefold_label(cells[0]) for _, cells in rows]
    hypernyms = [casefold_label(cells[1]) for _, cells in rows]
    _reject_possible_header(table, rows[0], terms + hypernyms)
    if len(rows) > 1 and all(map(IDENTIFIER.fullmatch, terms)) and not all(map(IDENTIFIER.fullmatch, hypernyms)):
        raise table.make_error(number, f"the first column seems to hold IDs: {_PAIR_HEADER_HINT}")
    word_sets = [(set(term.split()), set(hypernym.split())) for term, hypernym in zip(terms, hypernyms)]
    forward_count = sum(term_words > hypernym_words for term_words, hypernym_words in word_sets)
    backward_count = sum(term_words < hypernym_words for term_words, hypernym_words in word_sets)
    fans_out = (
        len(rows) >= _MIN_FAN_OUT_ROWS and len(set(hypernyms)) >= 0.9 * len(rows) and len(set(terms)) <= len(rows) / 2
    )
    if backward_count > forward_count or (fans_out and not forward_count):
        problem = f"the hypernyms seem to stand first, as in {first_cells[0][:40]!r}"
        raise table.make_error(number, f"{problem}: {_PAIR_HEADER_HINT}")
    if not forward_count and len(set(hypernyms)) == len(hypernyms):
        reading = f"with no header, {first_cells[0][:40]!r} is read as a kind of {first_cells[1][:40]!r}"
        log.warning("%s, row %d: %s: if it is not, %s", table.name, number, reading, _PAIR_HEADER_HINT)


def _is_structured(cell: str) -> bool:
    """Return whether `cell` is a number, an ID or a SemEval type, none of which is a column name."""
    return cell in SEMEVAL_TYPES or bool(IDENTIFIER.fullmatch(cell) or re.fullmatch(r"[A-Z]?[\d.,-]+", cell))


def resolve_first_row(table: Table) -> Table:
    """Return `table`, whose columns a user picked by number, with its first row as the header if it is one.

    The row is data if a cell of it is a number or an ID, or recurs in its column. Otherwise it is a header if a cell
    is a column name, or stands above a column of numbers or IDs. With no evidence it is data, and a warning says so.
    """
    if table.header or not table.is_file or not table.filled_rows:
        return table
    (number, first_cells), *other_rows = table.filled_rows[:SAMPLE_ROW_COUNT]
    has_header_evidence = False
    for index, cell in enumerate(first_cells):
        cells_below = [cells[index] for _, cells in other_rows if index < len(cells) and cells[index]]
        if _is_structured(cell) or cell in cells_below:
            return table
        is_column_name = bool(find_columns([cell]) or infer_role(cell)) or normalize_column_name(cell) in _REMARK_WORDS
        has_header_evidence |= is_column_name or (bool(cells_below) and all(map(_is_structured, cells_below)))
    if has_header_evidence and len(first_cells) > 1:
        log.info("%s: row %d is taken as the header", table.name, number)
        return table.promote_header(number)
    hint = "if it is the header, pick the column by its name"
    log.warning("%s: row %d, %s, is read as data: %s", table.name, number, table.format_column_names(), hint)
    return table
