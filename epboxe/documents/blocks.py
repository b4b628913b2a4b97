"""The structure of a document: blocks of prose with marked spans. Every parser produces this model."""

from collections.abc import Iterable, Iterator
from enum import StrEnum
from itertools import pairwise
from typing import NamedTuple

# Stands for a formula, a URL, a template variable or a longer piece of code inside a sentence. If these were removed,
# the words on either side would form false phrases.
PLACEHOLDER = "□"
BLOCK_SEPARATOR = "\n\n"


class BlockKind(StrEnum):
    """The role of a block in its document."""

    PARAGRAPH = "paragraph"
    HEADING = "heading"  # also the title of a document
    LIST_ITEM = "list item"  # the first paragraph of an item; further ones are paragraphs
    TERM = "term"  # of a definition list or a glossary
    DEFINITION = "definition"  # the first paragraph after a term
    TABLE_CELL = "table cell"


class SpanKind(StrEnum):
    """The markup around a part of a block."""

    LINK = "link"  # the text of a link or a cross-reference
    EMPHASIS = "emphasis"  # italic or bold
    CODE = "code"  # inline code that names a thing, including a reference to a class or a function
    TERM = "marked term"  # `<dfn>`, Sphinx's `:term:` and `:dfn:`, a glossary tag


class Span(NamedTuple):
    """The characters from `start` up to `end` in the text of a block. Spans may be nested."""

    kind: SpanKind
    start: int
    end: int


class Block(NamedTuple):
    """A paragraph, a heading or another unit of prose. No sentence continues from one block to the next."""

    kind: BlockKind
    text: str  # one line with single spaces; a `CODE` span keeps its backticks, which make it one name for the chunker
    line: int  # where it starts in its file
    spans: tuple[Span, ...] = ()
    level: int = 0  # a heading's rank from 1; otherwise the number of lists and definition lists around the block
    line_starts: tuple[int, ...] = ()  # for each further line of the file, the offset in `text` at which it starts

    def iter_span_texts(self) -> Iterator[tuple[SpanKind, str]]:
        """Yield the kind and the text of each span."""
        for span in self.spans:
            yield span.kind, self.text[span.start : span.end]

    def split_lines(self) -> list[str]:
        """Return the part of `text` on each line of the file, from `line` on."""
        return [self.text[start:end] for start, end in pairwise([0, *self.line_starts, len(self.text)])]


def join_block_texts(blocks: Iterable[Block]) -> str:
    """Return the texts of `blocks` with a blank line between them."""
    return BLOCK_SEPARATOR.join(block.text for block in blocks)
