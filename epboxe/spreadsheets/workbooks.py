"""From an xlsx workbook to the rows of its sheets."""

import io
import warnings
import zipfile
from collections.abc import Iterator
from typing import Any

from epboxe.core.errors import EpboxeError
from epboxe.core.terms import casefold_label
from epboxe.spreadsheets.cells import Row, format_cell
from epboxe.spreadsheets.limits import MAX_CELL_COUNT, MAX_ROW_COUNT, MAX_TABLE_BYTES, check_limit


def _iter_value_rows(content: bytes, name: str) -> Iterator[tuple[str, int, tuple[Any, ...]]]:
    """Yield the sheet title, row number and values of each row of a workbook, with the hidden sheets last."""
    from openpyxl import load_workbook

    # `zipfile` never returns more of a member than its declared size.
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        byte_count = sum(member.file_size for member in archive.infolist())
    check_limit(byte_count, MAX_TABLE_BYTES, "bytes after decompression", name)
    workbook = load_workbook(io.BytesIO(content), read_only=True, data_only=True)
    for sheet in sorted(workbook.worksheets, key=lambda sheet: sheet.sheet_state != "visible"):
        sheet.reset_dimensions()  # some programs store too small a size
        yield sheet.title, 0, ()  # an empty sheet keeps its position too
        for row_number, values in enumerate(sheet.iter_rows(values_only=True), 1):
            yield sheet.title, row_number, values


def _collect_sheets(content: bytes, name: str) -> dict[str, list[Row]]:
    """Return the rows of each sheet as text, checking the limits as they are read."""
    from openpyxl.utils.escape import unescape

    sheets: dict[str, list[Row]] = {}
    cell_count = 0
    character_count = 0  # a shared string is stored once, however many cells use it
    for row_count, (title, row_number, values) in enumerate(_iter_value_rows(content, name)):
        cells = ["" if value is None else unescape(format_cell(value)) for value in values]
        cell_count += len(cells)
        character_count += sum(map(len, cells))
        check_limit(row_count, MAX_ROW_COUNT, "rows", name)
        check_limit(cell_count, MAX_CELL_COUNT, "cells", name)
        check_limit(character_count, MAX_TABLE_BYTES, "characters", name)
        rows = sheets.setdefault(title, [])
        if row_number:
            rows.append((row_number, cells))
    return sheets


def split_workbook(content: bytes, name: str) -> dict[str, list[Row]]:
    """Return the rows of each sheet of the workbook `content` by title. `name` is the file's, for messages."""
    try:
        # openpyxl warns of styles and extensions that it drops, and none of them holds a value.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            return _collect_sheets(content, name)
    except EpboxeError:
        raise
    except Exception as error:  # a damaged workbook can fail in the zip, the XML or any of their parts
        raise EpboxeError(f"{name} is damaged or is not an xlsx workbook: save it as xlsx or CSV UTF-8") from error


def find_sheet_title(titles: list[str], sheet: str | int, name: str) -> str:
    """Return the one of `titles` that `sheet` selects in the workbook `name`, by title or by number from 1."""
    titles_by_key = {str(number): title for number, title in enumerate(titles, 1)}
    titles_by_key |= {casefold_label(title): title for title in titles}
    key = casefold_label(str(sheet))
    if key not in titles_by_key:
        raise EpboxeError(f"{name} has no sheet {sheet!r}: pick one of {', '.join(map(repr, titles))}")
    return titles_by_key[key]
