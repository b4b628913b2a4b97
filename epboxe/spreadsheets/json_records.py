"""From JSON Lines or a JSON list to field names and rows of values."""

import json
import re
from typing import Any

from epboxe.core.errors import EpboxeError
from epboxe.spreadsheets.limits import MAX_CELL_COUNT, MAX_JSON_DEPTH, MAX_ROW_COUNT, check_limit
from epboxe.spreadsheets.parsing import split_lines

_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]++|\\.)*+"?|([\[{])|([\]}])')


def is_json(text: str) -> bool:
    """Return whether `text` starts like a JSON object, or like a list of objects, lists or strings."""
    return re.match(r'\s*(\{\s*"|\[\s*[{\["])', text) is not None


def _check_nesting(text: str, name: str) -> None:
    """Raise if the JSON `text` is nested too deeply or holds too many values, before a parser builds them."""
    check_limit(text.count(",") + text.count("[") + text.count("{"), MAX_CELL_COUNT, "values", name)
    depth = 0
    for match in _STRING_OR_BRACKET.finditer(text):
        if match[1]:
            depth += 1
            check_limit(depth, MAX_JSON_DEPTH, "levels of nesting", name)
        elif match[2]:
            depth = max(depth - 1, 0)


def _parse_json(text: str, name: str, first_line_number: int = 1) -> Any:
    """Return the value of the JSON `text`, which starts at `first_line_number` of the file `name`."""
    try:
        return json.loads(text)
    except ValueError as error:
        line_number = first_line_number + getattr(error, "lineno", 1) - 1
        hint = "write one object a line, or one list"
        raise EpboxeError(f"{name}, row {line_number}: not JSON, or cut short: {hint}") from error


def parse_document(text: str, name: str) -> Any:
    """Return the value of `text`, the whole of the JSON file `name`, within the limits on nesting and size."""
    _check_nesting(text, name)
    return _parse_json(text, name)


def split_records(text: str, name: str) -> tuple[list[str], list[tuple[int, Any]]]:
    """Return the field names and the numbered rows of values in `text`. A list of plain values has no field names."""
    _check_nesting(text, name)
    if text.lstrip().startswith("["):
        records = list(enumerate(_parse_json(text, name), 1))
        check_limit(len(records), MAX_ROW_COUNT, "rows", name)
        if not any(isinstance(record, dict) for _, record in records):
            return [], records
    else:
        numbered_lines = enumerate(split_lines(text, name), 1)
        records = [(number, _parse_json(line, name, number)) for number, line in numbered_lines if line.strip()]
    for number, record in records:
        if not isinstance(record, dict):
            raise EpboxeError(f"{name}, row {number}: not a JSON object: write one object a row")
    fields = list(dict.fromkeys(field for _, record in records for field in record))
    check_limit(len(fields) * len(records), MAX_CELL_COUNT, "cells", name)
    return fields, [(number, [record.get(field) for field in fields]) for number, record in records]
