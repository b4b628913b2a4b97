"""The running text of a PDF, without footnote markers, page numbers and running heads.

PDFium returns the text of a page in content order, which keeps columns apart. A PDF does not mark superscripts, so they
are inferred from the bounding box of each number or symbol that follows a word.
"""

from collections import Counter
from contextlib import closing
from typing import TYPE_CHECKING, NamedTuple

import regex

from epboxe.documents.compression import check_expansion
from epboxe.documents.footnotes import CONTEXT_LENGTH, is_footnote_marker

if TYPE_CHECKING:
    from pypdfium2 import PdfTextPage

_SUPERSCRIPT_CANDIDATE = regex.compile(
    r"(?<=\S)(?<!\d)\s{0,2}(?P<marker>(?:\d+|[*†‡§¶]+)(?:[,–-]\d+)*\+?)(?:\r\n(?=[ ,.;:)]))?"
)
_LINE = regex.compile(r"\S[^\r\n]*")
# PDFium substitutes \x02 or \ufffe for a hyphen at the end of a line.
_LINE_END_HYPHEN = regex.compile("[\x02\ufffe]\n?")
_OUTER_NUMBER = regex.compile(r"^\d+\r\n|(?<=[\n\x02\ufffe])\d+\s*$")

# As fractions of the height of the preceding character.
_MIN_SUPERSCRIPT_RISE = 0.2
_MAX_SUPERSCRIPT_HEIGHT = 0.95
_MIN_SPACE_WIDTH = 0.15


class _Box(NamedTuple):
    """The bounding box of a character, in page coordinates."""

    left: float
    bottom: float
    right: float
    top: float

    @property
    def height(self) -> float:
        return self.top - self.bottom


def _get_character_box(page: PdfTextPage, text: str, offset: int) -> _Box:
    """Return the box of the character at `offset` in `text`, the text of `page`; empty for a generated character."""
    from pypdfium2.raw import FPDFText_GetCharIndexFromTextIndex

    utf16_offset = len(text[:offset].encode("utf-16-le")) // 2
    character_index = FPDFText_GetCharIndexFromTextIndex(page, utf16_offset)
    return _Box(*page.get_charbox(character_index, loose=True)) if character_index >= 0 else _Box(0, 0, 0, 0)


def _is_superscript(box: _Box, base: _Box) -> bool:
    """Return whether `box` is next to the preceding character's box `base`, and is raised and smaller."""
    is_raised = _MIN_SUPERSCRIPT_RISE * base.height < box.bottom - base.bottom < base.height
    return is_raised and box.height < _MAX_SUPERSCRIPT_HEIGHT * base.height and abs(box.left - base.right) < base.height


def _remove_footnote_markers(page: PdfTextPage, text: str) -> str:
    """Remove the markers from `text`, the text of `page`, and the spurious whitespace around other superscripts."""

    def replace_candidate(match: regex.Match[str]) -> str:
        base = _get_character_box(page, text, match.start() - 1)
        box = _get_character_box(page, text, match.start("marker"))
        if not _is_superscript(box, base):
            return match[0]
        space = " " if box.left - base.right > _MIN_SPACE_WIDTH * base.height else ""
        text_before = text[max(match.start() - CONTEXT_LENGTH, 0) : match.start()] + space
        text_after = text[match.end() : match.end() + CONTEXT_LENGTH]
        return "" if is_footnote_marker(text_before, match["marker"], text_after) else space + match["marker"]

    return _SUPERSCRIPT_CANDIDATE.sub(replace_candidate, text)


def _mask_numbers(line: str) -> str:
    """Strip `line` and replace each number by 0, so that a running head is the same on every page."""
    return regex.sub(r"\d+", "0", line.strip())


def _find_margin_lines(page: PdfTextPage, text: str) -> set[str]:
    """Return the masked lines of `text` in the top and bottom rows of `page`, where a gap separates that row."""
    lines = [(line[0], _get_character_box(page, text, line.start())) for line in _LINE.finditer(text)]
    margin_lines: set[str] = set()
    for direction in 1, -1:  # towards the top, then towards the bottom
        edge, line_height = max(((direction * box.bottom, box.height) for _, box in lines), default=(0, 0))
        distances = [(line, edge - direction * box.bottom) for line, box in lines]
        nearby = [(line, distance) for line, distance in distances if distance < 2 * line_height]
        if all(distance < line_height / 2 for _, distance in nearby):
            margin_lines.update(_mask_numbers(line) for line, _ in nearby)
    return margin_lines


def extract_pdf_text(data: bytes) -> str:
    """Return the text of the PDF `data`.

    Page numbers and running heads would otherwise land inside sentences. They are the margin lines that are a number,
    or that recur on another page apart from their digits.
    """
    from pypdfium2 import PdfDocument

    pages: list[tuple[list[str], set[str]]] = []
    character_count = 0
    with closing(PdfDocument(data)) as document:
        for page in document:
            with closing(page):
                text_page = page.get_textpage()
                text = text_page.get_text_range()
                character_count += len(text)
                check_expansion(character_count, len(data), "the text of a PDF")
                body = _OUTER_NUMBER.sub("", _remove_footnote_markers(text_page, text))
                pages.append((body.split("\r\n"), _find_margin_lines(text_page, text)))
    margin_counts = Counter(line for _, margin_lines in pages for line in margin_lines)
    running_lines = {"0", *(line for line, count in margin_counts.items() if count > 1)}
    body_lines: list[str] = []
    for lines, margin_lines in pages:
        dropped_lines = margin_lines & running_lines
        body_lines += [line for line in lines if _mask_numbers(line) not in dropped_lines]
    return _LINE_END_HYPHEN.sub("-\n", "\n".join(body_lines))
