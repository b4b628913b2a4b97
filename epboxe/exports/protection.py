"""Which existing files an output may replace: only an earlier output that holds no decisions.

The file alone decides, so the answer is the same on every machine. A format that has comments carries a checksum of
itself, which any change invalidates. Other formats are recognized by their columns and by the exact layout that epboxe
writes. Adding a column or saving from a spreadsheet changes that layout; editing rows in a text editor does not.
"""

import codecs
import csv
import io
import json
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

import xxhash

from epboxe.core.errors import EpboxeError
from epboxe.core.storage import PathLike
from epboxe.exports.formats import get_suffix
from epboxe.exports.text_tables import Rows, format_json, format_json_lines, join_csv_cells

type Recognizer = Callable[[str], bool]  # whether the text of an existing file is an output of the same writer

_CHECKSUM_PREFIX = "epboxe checksum "
_CHECKSUM_DIGITS = 16
CHECKSUM_PLACEHOLDER = _CHECKSUM_PREFIX.ljust(len(_CHECKSUM_PREFIX) + _CHECKSUM_DIGITS, "0")
_CHECKSUM = re.compile(f"{_CHECKSUM_PREFIX}[0-9a-f]{{{_CHECKSUM_DIGITS}}}".encode())
_ZIP_SIGNATURE = b"PK\3\4"

# The columns of the commands' tables: those that users write too, and those that only a command computes.
_INPUT_COLUMNS = frozenset(
    "term hyponym hypernym parent type id term_id hyponym_id hypernym_id parent_id synonyms definition sense x y"
    " relation pattern decision".split()
)
_COMPUTED_COLUMNS = frozenset(
    "rank score probability known count patterns sentence sentences file line mentions co_hyponyms head rests_on"
    " variants evidence source is_hypernym path status siblings reason added pairs others symmetric threshold"
    " hits".split()
)


def insert_checksum(content: bytes) -> bytes:
    "Return `content` with its own checksum in place of `CHECKSUM_PLACEHOLDER`, if it has that."
    checksum = _CHECKSUM_PREFIX + xxhash.xxh3_64_hexdigest(content)
    return content.replace(CHECKSUM_PLACEHOLDER.encode(), checksum.encode())


def _has_valid_checksum(content: bytes) -> bool:
    unsigned_content, checksum_count = _CHECKSUM.subn(CHECKSUM_PLACEHOLDER.encode(), content)
    return checksum_count == 1 and insert_checksum(unsigned_content) == content


class _OutputTable(NamedTuple):
    format: str
    rows: Rows  # the header first

    @property
    def has_decisions(self) -> bool:
        header = self.rows[0]
        return "decision" in header and any(row[header.index("decision")] not in ("", None) for row in self.rows[1:])


def _parse_json_table(text: str) -> _OutputTable | None:
    is_list = text.startswith("[")
    records = json.loads(text) if is_list else [json.loads(line) for line in text.removesuffix("\n").split("\n")]
    if not all(isinstance(record, dict) for record in records):
        return None
    rows = [list(records[0]) if records else [], *(list(record.values()) for record in records)]
    formatted_text = format_json(rows) if is_list else format_json_lines(rows)
    return _OutputTable("json" if is_list else "jsonl", rows) if formatted_text == text else None


def _parse_output_table(content: bytes) -> _OutputTable | None:
    "Return the table in `content` if it has exactly the layout in which epboxe writes one of its text formats."
    try:
        text = content.decode("utf-8-sig")
        if text.startswith(("{", "[")):
            return _parse_json_table(text)
        if content.startswith(codecs.BOM_UTF8) and "\t" not in text.partition("\n")[0]:
            table = _OutputTable("csv", list(csv.reader(io.StringIO(text))))
            has_layout = join_csv_cells(table.rows) == text
        else:
            table = _OutputTable("tsv", [line.split("\t") for line in text.removesuffix("\n").split("\n")])
            has_layout = text.endswith("\n") and "\r" not in text
    except ValueError, RecursionError, csv.Error:
        return None
    return table if has_layout and len(set(map(len, table.rows))) == 1 else None


def _is_replaceable_table(old_table: _OutputTable, new_table: _OutputTable | None) -> bool:
    "Return whether `old_table` is a command's output, or an earlier version of `new_table`, with no decisions."
    header = set(old_table.rows[0])
    if old_table.has_decisions:
        return False
    if not header:
        return True
    if header <= _INPUT_COLUMNS and old_table.format in ("tsv", "jsonl") and "decision" not in header:
        return False  # a term sheet or a pair table that a user wrote has the same layout
    if header <= _INPUT_COLUMNS | _COMPUTED_COLUMNS and len(header) > 1:
        return True
    return new_table is not None and new_table.format == old_table.format and new_table.rows[0] == old_table.rows[0]


def _is_never_replaceable(content: bytes, suffix: str) -> bool:
    "Return whether the file with `content` and `suffix` is protected, whatever would be written over it."
    if _CHECKSUM.search(content) or content.startswith(_ZIP_SIGNATURE):
        return not _has_valid_checksum(content)
    header_words = set(re.findall(rb"\w+", content.partition(b"\n")[0].lower()))
    if suffix in (".csv", ".json", ".jsonl") or {b"term", b"decision"} <= header_words:
        table = _parse_output_table(content)
        return table is None or table.has_decisions
    return False


def _make_overwrite_error(out: PathLike) -> EpboxeError:
    problem = "is there already, and may hold decisions or other changes that would be lost"
    return EpboxeError(f"{out} {problem}: choose another name, or replace it with --force")


def check_output_path(out: PathLike, force: bool = False) -> None:
    """Raise, before any long computation, if writing to `out` is certain to be refused.

    `force` permits replacing any regular file. `check_overwrite` completes the check once the new content is known.
    """
    file = Path(out)
    if file.exists() and not file.is_file():
        raise EpboxeError(f"{out} is a directory or a device: name a file to write")
    if force or not file.exists():
        return
    content = file.read_bytes()
    if content and _is_never_replaceable(content, get_suffix(out)):
        raise _make_overwrite_error(out)


def check_overwrite(
    out: PathLike, new_content: bytes, recognizer: Recognizer | None = None, *, is_table: bool = False
) -> None:
    """Raise unless `out` is absent, empty, equal to `new_content`, or an earlier output with no decisions.

    `recognizer` identifies the outputs of a format that is no table and has no checksum. If `new_content` `is_table`,
    it may also replace a table with the same header.
    """
    file = Path(out)
    content = file.read_bytes() if file.is_file() else b""
    if content in (b"", new_content) or _has_valid_checksum(content):
        return
    if not _is_never_replaceable(content, get_suffix(out)):
        old_table = _parse_output_table(content)
        new_table = _parse_output_table(new_content) if is_table else None
        if old_table and _is_replaceable_table(old_table, new_table):
            return
        if recognizer and recognizer(content.decode(errors="replace")):
            return
    raise _make_overwrite_error(out)


def _is_within(path: Path, directory: Path) -> bool:
    "Return whether `path` is `directory` or lies in it, under any name or link."
    return directory.exists() and any(step.exists() and step.samefile(directory) for step in (path, *path.parents))


def check_not_input(out: PathLike | None, inputs: Iterable[PathLike | None]) -> None:
    "Raise if `out` is one of `inputs`, contains one, or lies in one that is a model directory."
    if out is None:
        return
    output_path = Path(out).resolve()
    for input_name in filter(None, inputs):
        input_path = Path(input_name).resolve()
        if _is_within(input_path, output_path):
            raise EpboxeError(f"writing {out} would replace the input {input_name}: choose another name for the output")
        if (input_path / "model.json").is_file() and _is_within(output_path, input_path):
            raise EpboxeError(f"{out} lies inside the model {input_name}: write it outside that directory")
