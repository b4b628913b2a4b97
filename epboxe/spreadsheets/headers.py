"""Which row of a table is its header.

Column names are ordinary words too: a music vocabulary may start with `label`, and its pairs with `label, company`.
So a row is a header only on firm evidence:

- It names two roles or two levels, or the column that the user picked, or a ROBOT directive row follows it.
- It is the first row of several cells, and has `term`, `hyponym`, `hypernym`, `path` or names like `Code, Title`.
- It is a lone name on the first row. In a spreadsheet format any name of the term column counts, and a title may
  precede it; in a plain list only `term` and `terms` count.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from epboxe.spreadsheets.cells import SEMEVAL_TYPES, Row
from epboxe.spreadsheets.columns import (
    LABEL_NAMES,
    WEAK_ROLES,
    find_columns,
    find_parent_column_pair,
    infer_role,
    is_directive_row,
    normalize_column_name,
)
from epboxe.spreadsheets.level_names import find_levels

MAX_HEADER_POSITION = 10  # among the filled rows
_MAX_NAME_CHARACTERS = 200
_METADATA_KEY = re.compile(r"(?i:@?prefix)|[a-z]+:[a-z][A-Za-z]+(?:@[\w-]+)?")  # above an xls2rdf header


def _iter_candidates(rows: Iterable[Row]) -> Iterator[Row]:
    """Yield the non-blank cells of each of `rows` that is early enough to be a header."""
    position = 0
    for number, cells in rows:
        filled_cells = [cell.strip()[:_MAX_NAME_CHARACTERS] for cell in cells if cell.strip()]
        if filled_cells:
            yield number, filled_cells
            if not _METADATA_KEY.fullmatch(filled_cells[0]):
                position += 1
        if position == MAX_HEADER_POSITION:
            return


def _is_lone_header(row: Row, rows_above: Sequence[Row], is_spreadsheet: bool) -> bool:
    """Return whether `row`, which has one cell, is the header of a list of terms."""
    number, cells = row
    name = normalize_column_name(cells[0])
    if not is_spreadsheet:
        return not rows_above and name in ("term", "terms")
    if "term" not in find_columns(cells) or len(rows_above) > 1:
        return False
    if not rows_above:
        return True
    title_number, title_cells = rows_above[0]
    return len(title_cells) == 1 and (title_number < number - 1 or name == "term")


def is_header(cells: Sequence[str], is_first: bool = True) -> bool:
    """Return whether several `cells` are column names. `is_first` says that no row of several cells precedes them."""
    roles = find_columns(cells).keys()
    if len(cells) == 2 and cells[-1] in SEMEVAL_TYPES and "id" not in roles:
        return False
    if len(roles - WEAK_ROLES) > 1:
        return True
    if find_levels(cells) and (is_first or len(cells) > 2 or cells[0][-1:].isdecimal()):
        return True
    if not is_first:
        return False
    if any(normalize_column_name(cell) in ("term", "hyponym", "hypernym", "path") for cell in cells):
        return True
    return _has_hierarchy_names(cells)


def _has_hierarchy_names(cells: Sequence[str]) -> bool:
    """Return whether `cells` are names like `Code, Title`, `Name, Path` or `Topic, Parent topic`."""
    names = set(map(normalize_column_name, cells))
    if not names.isdisjoint(LABEL_NAMES) and not names.isdisjoint(["parent", "parents", "broader", "superclass"]):
        return True
    roles = {next(iter(find_columns([cell])), "") or infer_role(cell) for cell in cells}
    has_structure = not roles.isdisjoint(["id", "parent_id", "path", "children"])
    return (has_structure and len(roles - {""}) > 1) or find_parent_column_pair(cells) is not None


def find_header(rows: Iterable[Row], column_name: str | None, is_spreadsheet: bool) -> int | None:
    """Return the number of the header among `rows`, or None if there is none.

    With a `column_name`, the header is the first row that has it. `is_spreadsheet` is false for a plain text list.
    """
    candidates = list(_iter_candidates(rows))
    for index, (number, cells) in enumerate(candidates):
        rows_above = candidates[:index]
        next_cells = candidates[index + 1][1] if index + 1 < len(candidates) else []
        if column_name is not None:
            is_match = normalize_column_name(column_name) in map(normalize_column_name, cells)
        elif len(cells) == 1:
            is_title = is_header(next_cells, is_first=False)  # as "Concepts" is, above VocExcel's header
            is_match = not is_title and _is_lone_header((number, cells), rows_above, is_spreadsheet)
        else:
            is_first = all(len(title_cells) == 1 for _, title_cells in rows_above)
            is_match = is_directive_row(next_cells) or is_directive_row(cells) or is_header(cells, is_first)
        if is_match:
            return number
    return None
