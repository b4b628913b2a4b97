"""The texts in JSON and JSON Lines files. A record is a string, or an object with its text in one field."""

import json
from collections.abc import Iterable, Iterator

from epboxe.core.errors import EpboxeError
from epboxe.documents.compression import check_expansion


def _iter_lines(blocks: Iterable[str], stored_size: int) -> Iterator[str]:
    """Split the concatenation of `blocks`, from a file of `stored_size` bytes, into lines."""
    partial_line = ""
    for block in blocks:
        *lines, partial_line = (partial_line + block).split("\n")
        yield from lines
        check_expansion(len(partial_line), stored_size, "a line of JSON Lines")
    yield partial_line


def _get_record_text(record: object, field: str, source: str, line: int) -> str:
    """Return `record` itself or its `field`, with null as empty text; error messages cite `source` and `line`."""
    text = record[field] if isinstance(record, dict) and field in record else record
    if not isinstance(text, str | None):
        raise EpboxeError(f"{source}, line {line}: no text in a field {field!r}; name the field with --field")
    return text or ""


def iter_json_lines(blocks: Iterable[str], field: str, source: str, stored_size: int) -> Iterator[tuple[int, str]]:
    """Yield the line number and the text in `field` of each record in `blocks`, skipping blank lines.

    `blocks` are the content of `source`, whose file has `stored_size` bytes.
    """
    for line_number, line in enumerate(_iter_lines(blocks, stored_size), 1):
        try:
            record = json.loads(line.strip() or "null")
        except (ValueError, RecursionError) as error:
            raise EpboxeError(
                f"{source}, line {line_number}: not JSON, or truncated; write one object on each line"
            ) from error
        if record is not None:
            yield line_number, _get_record_text(record, field, source, line_number)


def iter_json_records(content: str, field: str, source: str) -> Iterator[tuple[int, str]]:
    """Yield the number and the text in `field` of each record in `content`, the content of the file `source`.

    `content` is one record, a list of records, or JSON Lines.
    """
    try:
        value = json.loads(content)
    except (ValueError, RecursionError) as error:
        if getattr(error, "msg", "") != "Extra data":
            raise EpboxeError(f"{source}, line {getattr(error, 'lineno', 1)}: not JSON, or truncated") from error
        yield from iter_json_lines([content], field, source, len(content))
        return
    for number, record in enumerate(value if isinstance(value, list) else [value], 1):
        yield number, _get_record_text(record, field, source, number)
