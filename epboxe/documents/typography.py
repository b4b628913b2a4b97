"""Undoes the typesetting that is part of the characters: ligatures (*ﬁ*) and footnote markers (*zinc²*, *zinc†*).

Unicode's compatibility normalization is not applied to the whole text, since it would turn *zinc²* into *zinc2* and
*10³* into *103*.
"""

import re
import unicodedata
from collections.abc import Iterator

from epboxe.documents.edits import Edit, apply_edits
from epboxe.documents.footnotes import CONTEXT_LENGTH, is_footnote_marker

_RAISED = "⁰¹²³⁴-⁹⁺⁻⁽⁾†‡"
# The leading character set lets the search skip other text quickly.
_TYPESET = re.compile(f"[ﬀ-ﬆ{_RAISED}](?:(?<![ﬀ-ﬆ])(?:[,˒–-]?[{_RAISED}])*)?")


def iter_typography_edits(text: str) -> Iterator[Edit]:
    """Yield the edits that spell out the ligatures of `text` and remove its footnote markers."""
    if text.isascii():
        return
    for match in _TYPESET.finditer(text):
        start, end = match.span()
        plain_form = unicodedata.normalize("NFKC", match[0]).replace("˒", ",")
        if plain_form.isalpha():
            yield Edit(start, end, plain_form)
            continue
        if plain_form[0].isdigit():
            plain_form = re.sub(r"(?<=\d)−(?=\d)", "-", plain_form)  # a range of citations
        text_before = text[max(start - CONTEXT_LENGTH, 0) : start]
        if is_footnote_marker(text_before, plain_form, text[end : end + CONTEXT_LENGTH]):
            yield Edit(start, end, "")


def normalize_typography(text: str) -> str:
    """Return `text` without ligatures and footnote markers, and with the same lines."""
    return apply_edits(text, iter_typography_edits(text))
