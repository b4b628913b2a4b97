"""The content of one cell: typed values as text, lists of values, and escapes for spreadsheet programs."""

import ast
import json
import re
from collections.abc import Iterable
from typing import Any, TypeIs

type Row = tuple[int, list[str]]  # the row's number in its file, from 1, and its cells

IDENTIFIER = re.compile(r"\d+|[A-Za-z]+[:_]?\d{3,}|https?://\S+")
SEMEVAL_TYPES = {"Concept", "Entity"}
_MISSING_VALUES = ("None", "nan", "<NA>", "NaT")


def is_list(value: object) -> TypeIs[Iterable[Any]]:
    """Return whether `value` is a collection of values, such as a list or a one-dimensional array."""
    return isinstance(value, list | tuple | set | frozenset) or getattr(value, "ndim", 0) == 1


def format_cell(value: object) -> str:
    """Return `value` as the text that a spreadsheet shows; the items of a list are joined by `|`.

    The number 808.0 becomes "808". Only a missing value is blank: the string "nan" is a word.
    """
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if is_list(value):
        return "|".join(map(format_cell, value))
    text = str(value)
    return "" if text in _MISSING_VALUES else text.removesuffix(".0")


_LIST_ITEM = re.compile(r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|-?\d++(?:\.0)?""")
_LIST_LITERAL = re.compile(rf"\[\s*+(?:(?:{_LIST_ITEM.pattern})\s*+(?:,\s*+|(?=\])))*+\]")


def parse_list_literal(cell: str) -> list[str] | None:
    """Return the items of a flat JSON or Python list that is written in `cell`, or None if it holds anything else."""
    if not _LIST_LITERAL.fullmatch(cell):
        return None
    try:
        items = [json.loads(item) if item[0] == '"' else ast.literal_eval(item) for item in _LIST_ITEM.findall(cell)]
    except ValueError, SyntaxError:
        return None
    return [text for item in items if (text := format_cell(item).strip())]


def split_at(cell: str, separator: str) -> list[str]:
    """Return the non-blank parts of `cell` between occurrences of `separator`, stripped."""
    return [text for part in cell.split(separator) if (text := part.strip())]


def split_cell(cell: str) -> tuple[str, ...]:
    """Return the distinct items of a `cell` that lists several.

    The cell is a JSON or Python list, or is split at `|`, or else at `;`, or else at a comma that a space follows,
    which leaves `1,2-diol` whole.
    """
    items = parse_list_literal(cell)
    if items is None:
        items = split_at(cell, next((separator for separator in "|;" if separator in cell), ", "))
    return tuple(dict.fromkeys(items))


_FORMULA = r"\s*[=+\-@]|[\t\r]"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
# Text that a spreadsheet converts to a number, a date or a Boolean. Short plain integers survive the conversion.
_VALUE = rf"(?![1-9]\d{{0,10}}$|0$)(?:[$.]?\d[\d\-/:.,%e ]*|{_MONTH}[ -]?\d+|\d+[ -]?{_MONTH}|true|false)$"
_EXECUTED_TEXT = re.compile(rf"{_FORMULA}|'+(?:{_FORMULA}|{_VALUE})", re.IGNORECASE)
_CONVERTED_TEXT = re.compile(rf"'*(?:{_FORMULA}|{_VALUE})", re.IGNORECASE)


def escape_formula(text: str, values: bool = True) -> str:
    """Return `text` after an apostrophe if a spreadsheet would execute it or, with `values`, convert it.

    A spreadsheet that opens a CSV file executes `=1+1`, shortens `007` and converts `1-2` or `SEPT2` to a date. Text
    that already looks escaped gets one more apostrophe, so `unescape_formula` is the exact inverse, while
    `'Round Midnight` and `'39` pass through both unchanged.
    """
    pattern = _CONVERTED_TEXT if values else _EXECUTED_TEXT
    return "'" + text if pattern.match(text) else text


def unescape_formula(text: str) -> str:
    """Return the string that `escape_formula` turned into `text`."""
    return text[1:] if text.startswith("'") and _CONVERTED_TEXT.match(text) else text
