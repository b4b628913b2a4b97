"""Writing a table or a text to standard output, or atomically to a file."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

from epboxe.core.errors import EpboxeError
from epboxe.core.storage import PathLike, write_atomically
from epboxe.exports.formats import FORMATS, check_format
from epboxe.exports.protection import (
    CHECKSUM_PLACEHOLDER,
    Recognizer,
    check_output_path,
    check_overwrite,
    insert_checksum,
)
from epboxe.exports.text_tables import TEXT_FORMATTERS, convert_frame, escape_control_characters, format_single_line
from epboxe.exports.workbooks import build_workbook, check_workbook_limits
from epboxe.spreadsheets.cells import format_cell

if TYPE_CHECKING:
    import pandas as pd


@contextmanager
def _report_write_errors(out: PathLike) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        hint = "close it in other programs, and check the directory and the free space"
        raise EpboxeError(f"cannot write {out} ({error.strerror}): {hint}") from error


def _write_file(
    content: bytes, out: PathLike, force: bool, recognizer: Recognizer | None = None, *, is_table: bool = False
) -> None:
    "Replace `out` by `content` in one step, if `force` is set or `check_overwrite` permits it."
    content = insert_checksum(content)
    with _report_write_errors(out):
        check_output_path(out, force=True)
        if not force:
            check_overwrite(out, content, recognizer, is_table=is_table)
        with write_atomically(out) as temporary_path:
            temporary_path.write_bytes(content)


def write_text(
    text: str, out: PathLike | None, force: bool = False, *, comment: str = "", recognizer: Recognizer | None = None
) -> None:
    """Write `text` to the file `out`, or to standard output if that is None; `force` replaces any existing file.

    So that a later run can replace the file, pass the format's syntax of a `comment`, such as `"# {}"`, which adds a
    last line with a checksum. For a format without comments, pass a `recognizer` of its outputs.
    """
    if out is None:
        encoding = sys.stdout.encoding or "utf-8"
        sys.stdout.write(escape_control_characters(text).encode(encoding, "backslashreplace").decode(encoding))
        return
    if comment:
        text += comment.format(CHECKSUM_PLACEHOLDER) + "\n"
    _write_file(text.encode(errors="backslashreplace"), out, force, recognizer)


def write_table(
    frame: pd.DataFrame,
    format: str,  # one of `FORMATS`
    out: PathLike | None = None,  # standard output if None
    *,
    force: bool = False,  # replace `out` even if it holds decisions or is not an output of epboxe
) -> None:
    "Write `frame`, without its index, as a terminal table, TSV, CSV, xlsx, JSON Lines or JSON."
    if format not in FORMATS:
        raise EpboxeError(f"there is no format {format!r}: choose one of {', '.join(FORMATS)}")
    check_format(format, out)
    rows = convert_frame(frame)
    is_review = "decision" in rows[0]
    if out is None or format == "table":
        recognizer = partial(_has_header, header=rows[0])
        write_text(TEXT_FORMATTERS[format](rows), out, force, recognizer=recognizer)
    elif format == "xlsx":
        check_workbook_limits(rows, out)
        has_decisions = is_review and any(map(format_cell, frame["decision"]))
        with _report_write_errors(out):
            content = build_workbook(rows, "" if has_decisions else CHECKSUM_PLACEHOLDER)
        _write_file(content, out, force)
    else:
        # Excel takes a file for UTF-8 only if it starts with a byte-order mark.
        encoding = "utf-8-sig" if format == "csv" or (format == "tsv" and is_review) else "utf-8"
        _write_file(TEXT_FORMATTERS[format](rows).encode(encoding, "backslashreplace"), out, force, is_table=True)


def _has_header(text: str, header: Sequence[str]) -> bool:
    "Return whether `text` is a terminal table whose columns are among `header`; an empty column is not written."
    names = [name.strip() for name in text.partition("\n")[0].split("  ") if name]
    return len(names) > 1 and set(names) <= set(header)


def _is_prediction_file(text: str, line_count: int) -> bool:
    """Return whether `text` holds SemEval predictions for `line_count` terms.

    Most lines of predictions are filled up to the limit of answers, whereas the lines of a gold file vary in length.
    """
    lines = text.removesuffix("\n").split("\n")
    tab_counts = Counter(line.count("\t") for line in lines if line)
    max_tab_count = max(tab_counts, default=0)
    return len(lines) == line_count and max_tab_count > 0 and 2 * tab_counts[max_tab_count] > tab_counts.total()


def write_rows(rows: Iterable[Sequence[str]], out: PathLike | None = None, force: bool = False) -> None:
    "Write SemEval's format, a line of tab-separated hypernyms for each of `rows`. See `write_text`."
    check_format("tsv", out)
    lines = ["\t".join(map(format_single_line, row)) + "\n" for row in rows]
    write_text("".join(lines), out, force, recognizer=partial(_is_prediction_file, line_count=len(lines)))
