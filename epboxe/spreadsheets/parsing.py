"""From a file to its bytes, its text and the rows of a delimited table."""

import csv
import io
import re
from importlib import import_module
from pathlib import Path

from epboxe.core.errors import EpboxeError, log
from epboxe.core.storage import PathLike
from epboxe.spreadsheets.cells import Row
from epboxe.spreadsheets.limits import MAX_CELL_COUNT, MAX_ROW_COUNT, MAX_TABLE_BYTES, check_limit

SEPARATORS = "\t;|,"  # in order of preference: the rarest inside terms comes first
ZIP_SIGNATURE = b"PK\3\4"  # starts an xlsx workbook
_COMPRESSION_SIGNATURES = {
    "gzip": rb"\x1f\x8b",
    "bz2": rb"BZh[1-9](?:1AY&SY|\x17rE8P)",
    "lzma": rb"\xfd7zXZ",
    "zstd": rb"\x28\xb5\x2f\xfd",
}
_CHUNK_BYTES = 2**20
_SAMPLE_CHARACTERS = 4096
_QUOTED_CELL = re.compile(r' *"((?:[^"]|"")*+)" *')


def _read_stream(stream: io.BufferedIOBase, max_bytes: int, name: str) -> bytes:
    """Return the rest of `stream`; raise as soon as it exceeds `max_bytes`."""
    buffer = io.BytesIO()
    while chunk := stream.read(_CHUNK_BYTES):
        buffer.write(chunk)
        check_limit(buffer.tell(), max_bytes, "bytes after decompression", name)
    return buffer.getvalue()


def _decompress(content: bytes, module_name: str, max_bytes: int, name: str) -> bytes:
    """Return `content` decompressed by the standard library's `compression.<module_name>`."""
    try:
        with import_module(f"compression.{module_name}").open(io.BytesIO(content)) as stream:
            return _read_stream(stream, max_bytes, name)
    except EpboxeError:
        raise
    except Exception as error:  # each module has its own exception classes
        raise EpboxeError(f"{name}: the compressed file is damaged ({error}): fetch it again") from error


def read_bytes(path: PathLike, max_bytes: int = MAX_TABLE_BYTES) -> bytes:
    """Return the content of the file at `path`, decompressed if it is gzip, bzip2, xz or Zstandard.

    Raises `EpboxeError` if the file cannot be read or its content exceeds `max_bytes`.
    """
    if Path(path).is_dir():
        raise EpboxeError(f"{path} is a directory: name the file in it that holds the list or table")
    try:
        with Path(path).open("rb") as stream:
            content = _read_stream(stream, max_bytes, str(path))
    except OSError as error:
        raise EpboxeError(f"{path}: {error.strerror}: check the path") from error
    for module_name, signature in _COMPRESSION_SIGNATURES.items():
        if re.match(signature, content):
            return _decompress(content, module_name, max_bytes, str(path))
    return content


def _is_binary(text: str) -> bool:
    """Return whether `text` was decoded from a file that is not text."""
    sample = text[:_SAMPLE_CHARACTERS]
    control_count = len(re.findall("[\1-\10\16-\37]", sample))
    return "\0" in text or sample.startswith("%PDF") or control_count > 8 + len(sample) / 20


def decode_text(content: bytes, name: str) -> str:
    """Return `content`, the bytes of the file `name`, as text whose lines end in a line feed.

    A byte-order mark decides the encoding. Without one it is UTF-8 if the bytes are valid as such, and otherwise
    Windows-1252, which Excel writes. A statistical guess would have too little evidence in a list with one accent.
    """
    from bs4.dammit import UnicodeDammit

    decoded = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252", "latin-1"])
    text = decoded.unicode_markup or ""
    if _is_binary(text):
        raise EpboxeError(f"{name} is not text or an xlsx workbook: save it as CSV UTF-8 or xlsx")
    if decoded.original_encoding in ("windows-1252", "latin-1"):
        log.info("%s is not UTF-8 and was read as Windows-1252: if letters look wrong, save it as UTF-8", name)
    return text.replace("\r\n", "\n").replace("\r", "\n")


def remove_code_fence(text: str) -> str:
    """Return `text` with blank lines in place of a Markdown code fence that encloses all of it."""
    opening = re.match(r"(\s*)```\w* *(?=\n)", text)
    if opening is None or not text.rstrip().endswith("\n```"):
        return text
    return opening[1] + text[opening.end() :].rstrip().removesuffix("```")


def find_separator(line: str) -> str:
    """Return the separator of the cells in `line`; a tab if it is a single cell."""
    sniffer = csv.Sniffer()
    sniffer.preferred = list(SEPARATORS)
    try:
        return sniffer.sniff(line[:1000].replace("'", ""), SEPARATORS).delimiter
    except csv.Error:
        return "\t"


def unquote_cell(cell: str) -> str:
    """Return `cell` without its quotes if it is quoted as a whole."""
    match = _QUOTED_CELL.fullmatch(cell)
    return match[1].replace('""', '"') if match else cell


def split_lines(text: str, name: str, separator: str = "\t") -> list[str]:
    """Return the lines of `text`, if the file `name` is within the limits on rows and on cells between `separator`s."""
    check_limit(text.count("\n"), MAX_ROW_COUNT, "rows", name)
    check_limit(text.count(separator), MAX_CELL_COUNT, "cells", name)
    return text.split("\n")


def split_list(text: str, name: str) -> list[Row]:
    """Return a row for each line of `text`, split at tabs only. `name` is the file's, for messages."""
    return [
        (number, [unquote_cell(cell) for cell in line.split("\t")] if '"' in line else line.split("\t"))
        for number, line in enumerate(split_lines(text, name), 1)
    ]


def split_table(text: str, separator: str, name: str) -> list[Row]:
    """Return the rows of `text` under the CSV rules for `separator`, each numbered by its first line.

    A quoted cell over several lines that each look like a whole row comes from a stray quote. Tab-separated files are
    often written with no quoting at all (`"Weird Al" Yankovic`), so one that breaks the rules is split like a list.
    """
    lines = split_lines(text, name, separator)
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    rows: list[Row] = []
    line_number = 1
    separator_count = 0
    try:
        for cells in reader:
            separator_count = max(separator_count, len(cells) - 1)
            if reader.line_num > line_number and separator_count:
                spanned_lines = lines[line_number - 1 : reader.line_num]
                if all(line.count(separator) == separator_count for line in spanned_lines):
                    raise csv.Error("a quote joins it to the rows below")
            rows.append((line_number, cells))
            line_number = reader.line_num + 1
    except csv.Error as error:
        if separator == "\t":
            return split_list(text, name)
        hint = 'put the whole cell in "quotes" and double the quotes inside it, or save the table as xlsx'
        raise EpboxeError(f"{name}, row {line_number}: a cell has no clear end ({error}): {hint}") from error
    return rows


def read_rows(path: PathLike) -> list[list[str]]:
    """Return the tab-separated fields of each line of the SemEval gold or prediction file at `path`.

    These files have no header and no quoting. An empty line is a term with no answer, and gives an empty list.
    """
    lines = split_lines(decode_text(read_bytes(path), str(path)), str(path))
    if not lines[-1]:
        lines.pop()
    return [[field for cell in line.split("\t") if (field := cell.strip())] for line in lines]
