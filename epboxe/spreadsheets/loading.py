"""The one loader: a file, a data frame or a list as tables."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from epboxe.core.errors import EpboxeError, log
from epboxe.spreadsheets.cells import Row, format_cell, is_list
from epboxe.spreadsheets.columns import find_columns
from epboxe.spreadsheets.headers import find_header, is_header
from epboxe.spreadsheets.json_records import is_json, split_records
from epboxe.spreadsheets.limits import MAX_CELL_COUNT, check_limit
from epboxe.spreadsheets.parsing import (
    SEPARATORS,
    ZIP_SIGNATURE,
    decode_text,
    find_separator,
    read_bytes,
    remove_code_fence,
    split_list,
    split_table,
)
from epboxe.spreadsheets.table import Table
from epboxe.spreadsheets.workbooks import find_sheet_title, split_workbook

_SAMPLE_LINE_COUNT = 200
_SAMPLE_LINE_CHARACTERS = 5000
_TYPED_LINE = re.compile(r';[ "]*(Concept|Entity)[ "]*$')


def is_path(source: object) -> bool:
    """Return whether `source` names a file."""
    return isinstance(source, str | os.PathLike)


def is_frame(source: object) -> bool:
    """Return whether `source` is a pandas DataFrame, without importing pandas."""
    return hasattr(source, "itertuples")


def _expand_hypernyms(values: list[Any], hypernym_index: int | None) -> list[list[Any]]:
    """Return a copy of the row `values` for each item of a list at `hypernym_index`."""
    if hypernym_index is None or hypernym_index >= len(values) or not is_list(values[hypernym_index]):
        return [values]
    hypernyms = list(values[hypernym_index]) or [""]
    return [[*values[:hypernym_index], hypernym, *values[hypernym_index + 1 :]] for hypernym in hypernyms]


def _build_value_table(name: str, header: list[str], items: Iterable[tuple[int, Any]], is_file: bool) -> Table:
    """Return a table of numbered Python or JSON `items`. A list of hypernyms gives a row for each."""
    table = Table(name, [], header, is_file=is_file, has_escapes=False)
    columns = table.columns if header else {"term": 0, "hypernym": 1}
    term_indices = [columns[role] for role in ("term", "hypernym") if role in columns]
    children_index = columns.get("children")
    for number, item in items:
        for values in _expand_hypernyms(list(item) if is_list(item) else [item], columns.get("hypernym")):
            terms = [values[index] for index in term_indices if index < len(values)]
            if children_index is not None and is_list(values[children_index]):
                terms += values[children_index]
            if any(is_list(term) or isinstance(term, Mapping) for term in terms):
                raise table.make_error(number, "a list or an object stands for a term: give its text alone")
            table.rows.append((number, list(map(format_cell, values))))
            if is_file:
                check_limit(len(table.rows) * len(values), MAX_CELL_COUNT, "cells", name)
    return table


def _build_table(name: str, rows: list[Row], header_number: int | None, separator: str | None = None) -> Table:
    """Return the table of `rows` whose header, if it has one, is the row `header_number`."""
    table = Table(name, rows, separator=separator)
    return table if header_number is None else table.promote_header(header_number)


def get_sample_lines(text: str) -> list[str]:
    """Return the first lines of `text`, from which its header, separator and layout are determined."""
    lines = text.split("\n", _SAMPLE_LINE_COUNT)[:_SAMPLE_LINE_COUNT]
    return [line[:_SAMPLE_LINE_CHARACTERS] for line in lines]


def find_header_line(text: str, name: str, column_name: str | None = None) -> int | None:
    """Return the number of the header line of `text`, the content of the file `name`, or None if it has none."""
    # The separator is not known yet, so the lines are split at all of them.
    lines = enumerate(get_sample_lines(text), 1)
    rows = [(number, re.split(f"[{SEPARATORS}]", line.replace('"', ""))) for number, line in lines]
    is_spreadsheet = not {".csv", ".tsv"}.isdisjoint(Path(name.lower()).suffixes[-2:])
    return find_header(rows, column_name, is_spreadsheet)


def parse_text(text: str, name: str, column_name: str | None = None, is_term_list: bool = False) -> Table:
    """Return the table in `text`, the content of the file `name`. The other parameters are those of `load_table`.

    The separator is taken from one line, the header if there is one, so titles and ragged rows cannot confuse it.
    """
    if is_json(text):
        return _build_value_table(name, *split_records(text, name), is_file=True)
    header_number = find_header_line(text, name, column_name)
    lines = get_sample_lines(text)
    filled_lines = [line for line in lines if line.strip()] or [""]
    if header_number is None and is_term_list and not all(map(_TYPED_LINE.search, filled_lines)):
        return Table(name, split_list(text, name), separator="\t")
    separator = find_separator(lines[header_number - 1] if header_number else filled_lines[len(filled_lines) // 2])
    return _build_table(name, split_table(text, separator, name), header_number, separator)


def parse_workbook(content: bytes, name: str, sheet: str | int | None, column_name: str | None = None) -> list[Table]:
    """Return a table for each non-empty sheet of the workbook `content`, or only for `sheet`."""
    sheets = split_workbook(content, name)
    titles = list(sheets) if sheet is None else [find_sheet_title(list(sheets), sheet, name)]
    return [
        _build_table(f"{name}, sheet {title!r}", sheets[title], find_header(sheets[title], column_name, True))
        for title in titles
        if any(any(cells) for _, cells in sheets[title])
    ]


def convert_frame(frame: Any, column_name: str | None = None) -> Table:
    """Return the DataFrame `frame` as a table. Column names that name no role are not a header but a title row 0."""
    names = [str(name) for name in frame.columns]
    has_role = not find_columns(names).keys().isdisjoint(["term", "hypernym", "decision", "id", "path"])
    has_header = bool(column_name) or has_role or is_header(names)
    items = enumerate(frame.itertuples(index=False, name=None), 1)
    table = _build_value_table("the DataFrame", names if has_header else [], items, is_file=False)
    table.title_rows = [(0, names)]
    return table.promote_header(0) if has_header else table


def _parse_source(source: Any, sheet: str | int | None, column_name: str | None, is_term_list: bool) -> list[Table]:
    """Return the tables of `source`: one for each sheet of a workbook, and exactly one for anything else."""
    if is_frame(source):
        return [convert_frame(source, column_name)]
    if not is_path(source):
        return [_build_value_table("the list", [], enumerate(source, 1), is_file=False)]
    name = str(source)
    content = read_bytes(source)
    if content.startswith(ZIP_SIGNATURE):
        return parse_workbook(content, name, sheet, column_name) or [Table(name, [])]
    return [parse_text(remove_code_fence(decode_text(content, name)), name, column_name, is_term_list)]


def format_sheet_titles(tables: Iterable[Table]) -> str:
    """Return the quoted sheet titles of `tables`, for a message."""
    return " and ".join(table.name.rpartition(", sheet ")[2] for table in tables)


def load_tables(source: Any, sheet: str | int | None = None) -> list[Table]:
    """Return every non-empty sheet of the workbook `source` or only `sheet`, or the one table of another source."""
    tables = _parse_source(source, sheet, None, is_term_list=False)
    for table in tables:
        table.report_header()
    return tables


def load_table(
    source: Any, role: str, sheet: str | int | None = None, column: str | None = None, is_term_list: bool = False
) -> Table:
    """Return `source`, which is a path, a DataFrame or an iterable of values or rows, as one table.

    Of a workbook, `sheet` is read, or else the first sheet with a column for `role` or with the name `column`. Pairs
    on several sheets are refused, since the decisions might be on the other. With `is_term_list`, a text file with no
    header is split at tabs only.
    """
    tables = _parse_source(source, sheet, column, is_term_list)
    candidates = [table for table in tables if (table.header if column else role in table.columns)] or tables
    if len(candidates) > 1 and role == "hypernym":
        problem = f"the sheets {format_sheet_titles(candidates[:2])} could both hold the pairs"
        raise EpboxeError(f"{source}: {problem}: save each that you mean as a file")
    if len(candidates) > 1:
        log.warning("reading %s, the first of %d sheets that could be meant", candidates[0].name, len(candidates))
    candidates[0].report_header()
    return candidates[0]
