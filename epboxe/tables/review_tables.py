"""The one parser of review tables: which column holds the decisions, and what each row decides."""

from collections.abc import Mapping
from typing import NamedTuple

from epboxe.core.errors import log
from epboxe.core.terms import Decision, casefold_label
from epboxe.spreadsheets.columns import COLUMNS, normalize_column_name
from epboxe.spreadsheets.decisions import DECISION_WORDS, DecisionParser, is_true, normalize_mark
from epboxe.spreadsheets.table import Table

# Columns of epboxe's own outputs, whose small numbers and booleans are no decisions.
_OUTPUT_COLUMNS = frozenset(
    "known count line sentences mentions cohyponyms hyponymid hypernymid parentid evidence source"
    " sense path siblings reason".split()
)
_PLACEMENT_STATUSES = frozenset(["new", "exists", "accepted", "unsure"])
# Names under which a column is the decision column if it holds only marks.
_LABEL_COLUMNS = frozenset("label labels gold truth target y valid keep ok status relation answer review".split())
_UNSUPPORTED_MARKS = "ja nein oui non si sí good bad keep drop positive negative pos neg maybe ? + - valid invalid"
_ALL_MARKS = frozenset([*DECISION_WORDS, *_UNSUPPORTED_MARKS.split()])


class ReviewRow(NamedTuple):
    "A row of a table of pairs or proposals."

    number: int
    cells: dict[str, str]  # by role
    decision: Decision | None


def _read_marks(table: Table, column_index: int, title: str) -> dict[int, str]:
    "Return the normalized non-blank cells of a column, by row number, without repetitions of its `title`."
    return {
        row_number: normalize_mark(cells[column_index])
        for row_number, cells in table.filled_rows
        if column_index < len(cells) and cells[column_index] not in ("", title)
    }


def _resembles_decisions(name: str, marks: Mapping[int, str], row_count: int) -> bool:
    "Return whether the column `name`, with `marks` in some of its `row_count` rows, may hold decisions."
    distinct_marks = set(marks.values())
    if distinct_marks == {"1"} and len(marks) == row_count:
        return False
    is_count = all(map(str.isdecimal, distinct_marks)) and not distinct_marks <= _ALL_MARKS
    is_mostly_marks = 2 * sum(mark in _ALL_MARKS for mark in marks.values()) > len(marks)
    is_categorical = 1 < len(distinct_marks) <= max(2, len(marks) / 2)
    return (is_mostly_marks and not is_count) or (name in _LABEL_COLUMNS and is_categorical)


def resolve_decision_column(table: Table, columns: Mapping[str, int]) -> dict[str, int]:
    """Return `columns`, the column index of each role, with the role `decision` if a column holds decisions.

    A false pair must never be learned as true, so a column of marks is never ignored. It is the decision column if its
    name says so, and is refused otherwise, since a check mark under `wrong` or `obsolete` means the opposite.
    """
    columns = dict(columns)
    widths = [len(cells) for _, cells in table.filled_rows]
    for column_index in sorted(set(range(max(widths, default=0))) - set(columns.values())):
        title = table.header[column_index] if column_index < len(table.header) else ""
        name = normalize_column_name(title)
        marks = _read_marks(table, column_index, title)
        if not marks or name in _OUTPUT_COLUMNS or name in COLUMNS["decision"].split():
            continue
        if name == "status" and "decision" in columns and set(marks.values()) <= _PLACEMENT_STATUSES:
            continue
        if "decision" not in columns and name in _LABEL_COLUMNS and set(marks.values()) <= DECISION_WORDS.keys():
            columns["decision"] = column_index
        elif _resembles_decisions(name, marks, len(widths)):
            row_number = next((number for number, mark in marks.items() if not is_true(mark)), min(marks))
            problem = f"{marks[row_number][:40]!r} in column {title or column_index + 1!r} looks like a decision"
            hint = "name it 'decision' and mark each row accepted or rejected, or delete the column"
            raise table.make_error(row_number, f"{problem}: {hint}")
    return columns


def parse_review_rows(
    table: Table, columns: Mapping[str, int], parser: DecisionParser, *, allow_roots: bool = False
) -> list[ReviewRow]:
    """Return the rows of `table`, whose `columns` include `term` and `decision`, with the decisions of `parser`.

    A row that has a decision is guaranteed a term, and a hypernym or a parent ID. With `allow_roots`, an accepted row
    may lack the parent if its term is the parent in another row, as in a reviewed tree; that row decides nothing.
    """
    names = [normalize_column_name(title) for title in table.header]
    if "status" in names and names.index("status") != columns["decision"]:
        columns = {**columns, "status": names.index("status")}
    records = list(table.iter_records(columns))
    decisions = parser.parse_column(
        {row_number: cells["decision"] for row_number, cells in records},
        table.make_error,
        prefilled_rows={row_number for row_number, cells in records if cells.get("status") == Decision.ACCEPTED},
    )
    root_labels = {casefold_label(cells.get("hypernym", "")) for _, cells in records} if allow_roots else set()
    rows = []
    for row_number, cells in records:
        decision = decisions.get(row_number)
        has_parent = bool(cells.get("hypernym") or cells.get("parent_id"))
        if decision and not cells["term"] and has_parent:
            raise table.make_error(row_number, f"the row is marked {decision} but has no term: fill it in on every row")
        if decision and not has_parent:
            if cells["term"] and casefold_label(cells["term"]) not in root_labels:
                _report_missing_parent(table, row_number, cells["term"], decision)
            decision = None
        rows.append(ReviewRow(row_number, cells, decision))
    return rows


def _report_missing_parent(table: Table, row_number: int, term: str, decision: Decision) -> None:
    "Raise for an acceptance of `term` with no parent, which would be lost; warn of any other such `decision`."
    problem = f"{term!r} is marked {decision} but has no parent"
    if decision is Decision.ACCEPTED:
        raise table.make_error(row_number, f"{problem}: fill one in, or clear the decision")
    log.warning(table.make_error(row_number, f"{problem}, so the row decides nothing"))
