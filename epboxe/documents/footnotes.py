"""Distinguishes footnote and citation markers from other superscripts.

A marker is dropped, since *thiamine³* is *thiamine*. A superscript is kept in an exponent, a unit, an ordinal, a charge
or an isotope.
"""

import regex

_MARKER = r"(?:\[[^\]]*\]|\(?(?:\d+|[a-z]\b|[*†‡§¶]+)\)?)"
_MARKER_LIST = regex.compile(rf"\s*+{_MARKER}(?:[\s,;–-]*+{_MARKER})*+\s*")
_EXPONENT_BASE = regex.compile(r"(?r)\b(?:\d+|[cdkmnµμ]?[msx]|ft|yd)$")  # a number, a unit or x
_VARIABLE = regex.compile(r"(?r)(?:\b\p{L}|\b(?i:chi|eta))$")  # *R²* and *chi²* are squares
_MAX_ELEMENT_SYMBOL_LENGTH = 2
CONTEXT_LENGTH = 20  # the characters on each side of a superscript that `is_footnote_marker` needs


def is_footnote_marker(text_before: str, superscript: str, text_after: str) -> bool:
    """Return whether `superscript`, between `text_before` and `text_after`, marks a footnote or a citation."""
    if not _MARKER_LIST.fullmatch(superscript):
        return False
    if not superscript.isdecimal():
        return True
    if superscript == "2" and _VARIABLE.match(text_before):
        return False
    next_word = regex.split(r"\W", text_after, maxsplit=1)[0]
    precedes_element = text_after[:1].isupper() and len(next_word) <= _MAX_ELEMENT_SYMBOL_LENGTH
    is_mass_number = precedes_element and not text_before[-1:].strip()
    return not is_mass_number and not _EXPONENT_BASE.match(text_before)
