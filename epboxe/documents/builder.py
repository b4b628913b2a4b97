"""Builds blocks from the events of a parser. The rules for inline markup are the same for all formats."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from epboxe.documents.blocks import PLACEHOLDER, Block, BlockKind, Span, SpanKind
from epboxe.documents.edits import Edit, apply_edits, move_offsets
from epboxe.documents.footnotes import CONTEXT_LENGTH, is_footnote_marker
from epboxe.documents.hyphenation import iter_hyphenation_edits
from epboxe.documents.typography import iter_typography_edits


class Markup(Enum):
    """The roles of elements that become neither a block nor a span."""

    CONTAINER = auto()  # separates blocks; the first paragraph of a list item inside it is still the list item
    LIST = auto()  # a container that raises the level
    INLINE = auto()  # only its text counts
    SUPERSCRIPT = auto()
    MATH = auto()  # inline, in LaTeX notation or as plain symbols


type Role = BlockKind | SpanKind | Markup

_INLINE_ROLES = {*SpanKind, Markup.INLINE, Markup.SUPERSCRIPT, Markup.MATH}

_MAX_NAME_LENGTH = 60
_CODE_NAME = re.compile(r"""(['"]?)(?P<name>[\w.$@#/:+~-]+(?: [^\W\d][\w.-]*){0,2})(?:\([^()]*\))?\1""")
_SYMBOL = re.compile(r"[\s{_^]*(?P<symbol>\\[A-Za-z]+|[^\W_]{1,2})(?:_?\{?(?P<index>\d))?(?P<charge>[+-])?[\s}]*")
_WORD_CONTINUATION = re.compile(r"[-‐]?[^\W\d_]")
_LINKED_MARKER = re.compile(r"\[[^\]]{1,12}\]|(?P<number>[\d*†‡,–-]+)")
_BACKLINKS = ("↑", "↩", "↩︎", "¶")
_URL_OR_TEMPLATE_TAG = re.compile(r"""\b(?:https?|ftp)://[^\s<>`]*[^\s<>`.,;:!?)\]'"]|\{[{%][^{}]{0,200}[%}]\}""")
_SECTION_NUMBER = re.compile(r"\A(?:\d+\.)+\d* ")
_INVISIBLE = re.compile("[\xad\u200b\u2060\ufeff]+")
# What a dropped citation leaves: empty brackets, or a space before a punctuation mark.
_CITATION_REMAINS = re.compile(r" (?:\[[ ,;–-]*\]|\([ ,;–-]*\)|(?=[,.;](?!\S)))")
_IRREGULAR_SPACE = re.compile(r"\A\s+|\s+\Z|\s{2,}|[^\S ]")
_LETTER = re.compile(r"[^\W\d_]")


class _Range(NamedTuple):
    """An inline element, as offsets into the text of its block."""

    role: Role
    start: int
    end: int


def _format_code(code: str) -> str:
    """Return the inline `code` in backticks if it names a thing, such as `max_depth` or `fit(X)`, or a placeholder."""
    match = _CODE_NAME.fullmatch(" ".join(code.split()))
    if match and len(match["name"]) <= _MAX_NAME_LENGTH and _LETTER.search(match["name"]):
        return f"`{match['name']}`"
    return PLACEHOLDER


def _format_math(formula: str, text_before: str, text_after: str) -> str:
    r"""Return the symbol `formula` if it is part of a word, as in `$\beta$-lactam` and `CO$_2$`, or a placeholder."""
    match = _SYMBOL.fullmatch(formula)
    if not match or not (text_before[-1:].isalnum() or _WORD_CONTINUATION.match(text_after)):
        return PLACEHOLDER
    symbol = match["symbol"]
    if symbol.startswith("\\"):
        from pylatexenc.latex2text import LatexNodes2Text

        symbol = LatexNodes2Text().latex_to_text(symbol)
    return f"{symbol}{match['index'] or ''}{match['charge'] or ''}" if symbol.isalnum() else PLACEHOLDER


def _is_linked_marker(link_text: str, text_before: str, text_after: str) -> bool:
    """Return whether `link_text` marks a note: it is in brackets, or is a number or symbol attached to a word."""
    if link_text in _BACKLINKS:
        return True
    match = _LINKED_MARKER.fullmatch(link_text)
    if not match or (match["number"] and not text_before[-1:].strip()):
        return False
    return is_footnote_marker(text_before, link_text, text_after)


def _get_replacement(text: str, element: _Range) -> str | None:
    """Return what replaces the inline `element` of `text`, or `None` if its content stays."""
    role, start, end = element
    content = text[start:end]
    text_before, text_after = text[max(start - CONTEXT_LENGTH, 0) : start], text[end : end + CONTEXT_LENGTH]
    if role is SpanKind.CODE:
        return _format_code(content)
    if role is Markup.MATH:
        return _format_math(content, text_before, text_after)
    if role is Markup.SUPERSCRIPT:
        has_only_separators = not content.strip(",;– ")  # between citations that the parser dropped
        return "" if has_only_separators or is_footnote_marker(text_before, content, text_after) else None
    if role is SpanKind.LINK and _is_linked_marker(content, text_before, text_after):
        return ""
    return None


def _iter_element_edits(text: str, elements: Iterable[_Range]) -> Iterator[Edit]:
    """Yield the edits for the inline `elements` of `text`. The outermost element that is replaced wins."""
    replaced_end = 0
    for element in sorted(elements, key=lambda element: (element.start, -element.end)):
        if element.start >= replaced_end and (replacement := _get_replacement(text, element)) is not None:
            yield Edit(element.start, element.end, replacement)
            replaced_end = element.end


def _iter_matches(pattern: re.Pattern[str], text: str, replacement: str) -> Iterator[Edit]:
    return (Edit(*match.span(), replacement) for match in pattern.finditer(text))


def _iter_space_edits(text: str) -> Iterator[Edit]:
    for match in _IRREGULAR_SPACE.finditer(text):
        is_outer = match.start() == 0 or match.end() == len(text)
        yield Edit(*match.span(), "" if is_outer else " ")


def _trim_span(text: str, span: Span) -> Span:
    """Move the ends of `span` inside any spaces and backticks that enclose its part of `text`."""
    content = text[span.start : span.end]
    stripped_content = content.strip()
    if stripped_content.count("`") == 2 and stripped_content[0] == stripped_content[-1] == "`":
        stripped_content = stripped_content[1:-1]
    start = span.start + content.find(stripped_content)
    return Span(span.kind, start, start + len(stripped_content))


@dataclass
class _Draft:
    """The text of a block as the parser reports it."""

    parts: list[str] = field(default_factory=list)
    length: int = 0
    elements: list[_Range] = field(default_factory=list)
    line: int = 0  # of the first character that is not a space
    line_starts: list[int] = field(default_factory=list)

    def append_text(self, text: str, line: int) -> None:
        """Append `text`, which is all on `line` of the file."""
        if not text.isspace():
            self.line = self.line or line
            self.line_starts += [self.length] * (line - self.line - len(self.line_starts))
        self.parts.append(text)
        self.length += len(text)

    def build_block(self, kind: BlockKind, level: int) -> Block | None:
        """Return the block of `kind` and `level`, or `None` if no prose remains."""
        text = "".join(self.parts)
        elements = [element for element in self.elements if text[element.start : element.end].strip()]
        offsets = [*self.line_starts, *(offset for _, start, end in elements for offset in (start, end))]
        steps: tuple[Callable[[], Iterable[Edit]], ...] = (
            lambda: _iter_element_edits(text, elements),
            lambda: _iter_matches(_URL_OR_TEMPLATE_TAG, text, PLACEHOLDER),
            lambda: iter_hyphenation_edits(text),
            lambda: _iter_matches(_INVISIBLE, text, ""),
            lambda: iter_typography_edits(text),
            lambda: _iter_space_edits(text),
            lambda: _iter_matches(_CITATION_REMAINS, text, ""),
            lambda: _iter_matches(_SECTION_NUMBER, text, "") if kind is BlockKind.HEADING else (),
        )
        for iter_edits in steps:
            if edits := list(iter_edits()):
                text, offsets = apply_edits(text, edits), move_offsets(offsets, edits)
        if not _LETTER.search(text):
            return None
        line_starts, bounds = offsets[: len(self.line_starts)], offsets[len(self.line_starts) :]
        spans = {
            _trim_span(text, Span(role, start, end))
            for (role, _, _), start, end in zip(elements, bounds[::2], bounds[1::2])
            if isinstance(role, SpanKind) and _LETTER.search(text, start, end)
        }
        ordered_spans = sorted(spans, key=lambda span: (span.start, -span.end, span.kind))
        return Block(kind, text, self.line, tuple(ordered_spans), level, tuple(line_starts))


class BlockBuilder:
    """Collects the blocks of one document.

    A parser opens and closes elements, adds their text, and sets `line` wherever it knows the line of the file. An
    inline element ends with its block.
    """

    def __init__(self) -> None:
        self.line = 1
        self._blocks: list[Block] = []
        self._draft = _Draft()
        self._next_kind = BlockKind.PARAGRAPH
        self._heading_rank = 1
        self._list_depth = 0
        self._open_elements: list[tuple[Role, _Draft, int]] = []  # with the draft and the offset at which each began

    def add_text(self, text: str) -> None:
        """Add `text` to the current block. Its newlines advance `line`."""
        for part in re.split(r"(?<=\n)", text) if "\n" in text else [text]:
            if part:
                self._draft.append_text(part, self.line)
                self.line += part.endswith("\n")

    def open_element(self, role: Role, heading_rank: int = 1) -> None:
        """Start an element with `role`; `heading_rank` applies if it is a heading."""
        if role not in _INLINE_ROLES:
            self.end_block()
            self._heading_rank = heading_rank if role is BlockKind.HEADING else self._heading_rank
        if isinstance(role, BlockKind):
            self._next_kind = role
        elif role is Markup.LIST:
            self._list_depth += 1
        self._open_elements.append((role, self._draft, self._draft.length))

    def close_element(self) -> None:
        """End the innermost open element."""
        role, draft, start = self._open_elements.pop()
        if role in _INLINE_ROLES:
            if draft is self._draft and role is not Markup.INLINE:
                draft.elements.append(_Range(role, start, draft.length))
            return
        self.end_block()
        if isinstance(role, BlockKind):
            self._next_kind = BlockKind.PARAGRAPH
        elif role is Markup.LIST:
            self._list_depth -= 1

    @contextmanager
    def enter_element(self, role: Role, heading_rank: int = 1) -> Iterator[None]:
        """Keep an element open for the `with` block; see `open_element`."""
        self.open_element(role, heading_rank)
        yield
        self.close_element()

    def add_element(self, role: Role, text: str) -> None:
        """Add an element with `role` that contains only `text`."""
        with self.enter_element(role):
            self.add_text(text)

    def end_block(self) -> None:
        """End the current block, if it has any text."""
        if not self._draft.parts:
            return
        draft, self._draft = self._draft, _Draft()
        level = self._heading_rank if self._next_kind is BlockKind.HEADING else self._list_depth
        if draft.line and (block := draft.build_block(self._next_kind, level)):
            self._blocks.append(block)
            if self._next_kind is not BlockKind.TABLE_CELL:
                self._next_kind = BlockKind.PARAGRAPH

    def get_blocks(self) -> list[Block]:
        """End the current block, and return all blocks."""
        self.end_block()
        return self._blocks
