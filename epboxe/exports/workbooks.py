"""Tables as xlsx. A workbook stores each cell's type, so text needs no apostrophe to stay text."""

import io
import traceback
from contextlib import suppress
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZipFile

from epboxe.core.errors import EpboxeError
from epboxe.core.storage import PathLike
from epboxe.core.terms import Decision
from epboxe.exports.text_tables import Rows
from epboxe.spreadsheets.cells import escape_formula, format_cell, unescape_formula

MAX_ROWS = 1_048_576
MAX_CELL_CHARACTERS = 32_767
_MAX_COLUMN_WIDTH = 80
_COLUMN_PADDING = 4
_WIDTH_SAMPLE_ROWS = 500


def _encode_text(text: str) -> str:
    "Return the content of the cell for `text`. The reader removes one apostrophe, in case the workbook began as CSV."
    if unescape_formula(text) != text:
        text = escape_formula(text)
    return text.encode(errors="backslashreplace").decode()


def check_workbook_limits(rows: Rows, out: PathLike) -> None:
    "Raise if a sheet cannot hold `rows`, which would be truncated without an error; `out` is for the message."
    if len(rows) > MAX_ROWS:
        raise EpboxeError(f"{out}: {len(rows) - 1:,} rows are more than a sheet holds: write CSV or TSV")
    for row_number, row in enumerate(rows, 1):
        for name, value in zip(rows[0], row):
            if isinstance(value, str) and len(_encode_text(value)) > MAX_CELL_CHARACTERS:
                problem = f"{name!r} has {len(value):,} characters, and a cell holds {MAX_CELL_CHARACTERS:,}"
                raise EpboxeError(f"{out}, row {row_number}: {problem}: shorten it, or write CSV or TSV")


def _fill_sheet(workbook: Any, rows: Rows) -> None:
    "Add a sheet with `rows` to `workbook`, with a frozen header and a drop-down list in a `decision` column."
    sheet = workbook.add_worksheet("epboxe")
    header_style = workbook.add_format({"bold": True})
    literal_style = workbook.add_format({"quote_prefix": True})  # the cell stays text when it is edited
    sheet.freeze_panes(1, 0)
    for column_index, column in enumerate(zip(*rows[:_WIDTH_SAMPLE_ROWS])):
        width = _COLUMN_PADDING + max(len(format_cell(value)) for value in column)
        sheet.set_column(column_index, column_index, min(_MAX_COLUMN_WIDTH, width))
        if column[0] == "decision":
            validation = {"validate": "list", "source": [decision.value for decision in Decision]}
            sheet.data_validation(1, column_index, max(1, len(rows) - 1), column_index, validation)
    for row_index, row in enumerate(rows):
        for column_index, value in enumerate(row):
            if not isinstance(value, str):
                sheet.write(row_index, column_index, value)
            elif value:
                text = _encode_text(value)
                style = literal_style if escape_formula(text) != text else None
                sheet.write_string(row_index, column_index, text, style if row_index else header_style)


def build_workbook(rows: Rows, archive_comment: str = "") -> bytes:
    "Return `rows`, the header first, as an xlsx file whose zip archive has `archive_comment`."
    import xlsxwriter  # type: ignore[import-untyped]

    content = io.BytesIO()
    with TemporaryDirectory() as temporary_directory:
        # This mode stores text in its cell. openpyxl would misread `_xHHHH_` escapes in a shared table of strings.
        workbook = xlsxwriter.Workbook(content, {"constant_memory": True, "tmpdir": temporary_directory})
        try:
            _fill_sheet(workbook, rows)
            workbook.close()
        except (OSError, xlsxwriter.exceptions.FileCreateError) as error:
            for sheet in workbook.worksheets():
                with suppress(OSError):  # or the full disk would be reported again when Python closes the file
                    sheet.row_data_fh.close()
            cause = error if isinstance(error, OSError) else error.args[0]
            traceback.clear_frames(cause.__traceback__)  # so that the archive is closed before its buffer is
            raise cause from None
    with ZipFile(content, "a") as archive:
        archive.comment = archive_comment.encode()
    return content.getvalue()
