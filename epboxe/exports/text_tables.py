"""Tables as text: for a terminal, TSV, CSV, JSON Lines and JSON. Each formatter takes the header as its first row."""

import csv
import io
import json
import math
import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from epboxe.spreadsheets.cells import escape_formula, format_cell

if TYPE_CHECKING:
    import pandas as pd

type Rows = list[list[Any]]

_SIGNIFICANT_DIGITS = 6  # so that a small probability does not become zero
_MAX_EXACT_INTEGER = 1e15
# Escape sequences that a terminal obeys, marks that reverse the direction of writing, and what XML forbids.
CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def escape_control_characters(text: str) -> str:
    "Return `text` with each control character but tab and line feed in JSON's notation, which keeps JSON valid."
    return CONTROL_CHARACTER.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def _convert_value(value: Any) -> Any:
    "Return `value` as a string, a number, a boolean or None. A whole number stays whole even if it is a float."
    if isinstance(value, str | int):
        return value
    if not isinstance(value, float):
        return format_cell(value) or None
    if not math.isfinite(value):
        return None
    if value.is_integer() and abs(value) < _MAX_EXACT_INTEGER:
        return int(value)
    return float(f"{value:.{_SIGNIFICANT_DIGITS}g}")


def convert_frame(frame: pd.DataFrame) -> Rows:
    "Return the header and the rows of `frame` as the plain values that every format starts from."
    rows = frame.to_dict("split", index=False)["data"]
    return [[str(name) for name in frame.columns], *([_convert_value(value) for value in row] for row in rows)]


def format_single_line(value: object) -> str:
    "Return the text of `value` with a space for each run of tabs and line breaks."
    return re.sub(r"[\t\r\n]+", " ", format_cell(value))


def _align_column(name: str, values: Sequence[Any]) -> list[str]:
    "Return `name` and `values` padded to one display width; numbers are aligned right."
    from rich.cells import cell_len

    is_numeric = all(value is None or type(value) in (int, float) for value in values)
    if is_numeric and any(isinstance(value, float) for value in values):
        values = [None if value is None else f"{value:.3f}" for value in values]
    cells = [escape_control_characters(format_single_line(value)) for value in (name, *values)]
    width = max(map(cell_len, cells))
    paddings = ["".ljust(width - cell_len(cell)) for cell in cells]
    return [padding + cell if is_numeric else cell + padding for cell, padding in zip(cells, paddings)]


def format_terminal_table(rows: Rows) -> str:
    "Return `rows` without empty columns, never wrapped or cut, so that every term can be copied and found by grep."
    columns = [
        _align_column(name, values)
        for name, *values in zip(*rows)
        if not values or any(value not in (None, "") for value in values)
    ]
    return "".join("  ".join(cells).rstrip() + "\n" for cells in zip(*columns))


def _escape_formulas(rows: Rows) -> Rows:
    """Return `rows` with an apostrophe before text that a spreadsheet would evaluate.

    A review is saved again by that spreadsheet, so text that would become a number or a date is escaped too.
    """
    is_review = "decision" in rows[0]
    return [[escape_formula(value, is_review) if isinstance(value, str) else value for value in row] for row in rows]


def join_csv_cells(rows: Sequence[Sequence[str]]) -> str:
    "Return the cells of `rows` in the CSV dialect that epboxe writes."
    text = io.StringIO()
    # With "\n" as the line end, the csv module would leave a cell with a lone "\r" unquoted.
    csv.writer(text, lineterminator="\n").writerows([re.sub(r"\r\n?", "\n", cell) for cell in row] for row in rows)
    return text.getvalue()


def format_csv(rows: Rows) -> str:
    "Return `rows` as CSV for a spreadsheet."
    return join_csv_cells([[format_cell(value) for value in row] for row in _escape_formulas(rows)])


def _quote_tsv_cell(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"' if cell.lstrip().startswith('"') else cell


def format_tsv(rows: Rows) -> str:
    "Return `rows` as TSV for a script, a row a line. Only a review, which a spreadsheet opens, has escaped formulas."
    if "decision" in rows[0]:
        rows = _escape_formulas(rows)
    return "".join("\t".join(_quote_tsv_cell(format_single_line(value)) for value in row) + "\n" for row in rows)


def format_json_lines(rows: Rows) -> str:
    "Return `rows` as one JSON object a line."
    records = (dict(zip(rows[0], row)) for row in rows[1:])
    return "".join(escape_control_characters(json.dumps(record, ensure_ascii=False)) + "\n" for record in records)


def format_json(rows: Rows) -> str:
    "Return `rows` as a JSON list of objects."
    return "[" + format_json_lines(rows).rstrip().replace("\n", ",\n ") + "]\n"


TEXT_FORMATTERS: dict[str, Callable[[Rows], str]] = {
    "table": format_terminal_table,
    "tsv": format_tsv,
    "csv": format_csv,
    "jsonl": format_json_lines,
    "json": format_json,
}
