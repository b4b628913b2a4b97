"""The prose of an article or a book in JATS (PubMed Central's XML) or DocBook.

Expat reads no DTD and no external entity unless it is given a handler for them, and it limits the expansion of internal
entities. Its events need no recursion, so any depth of nesting is read.
"""

import html.entities
import re
from xml.parsers import expat

from epboxe.documents.blocks import PLACEHOLDER, Block, BlockKind, SpanKind
from epboxe.documents.builder import BlockBuilder, Markup, Role

_ROOT_TAGS = "article pmc-articleset book book-part-wrapper chapter part appendix section sect1 refentry glossary"
_FIRST_ELEMENT = re.compile(r"<!--.*?-->|<!DOCTYPE[^>\[]*(?:\[.*?\]\s*)?>|<(?:\w+:)?(?P<tag>[\w-]+)", re.DOTALL)
HEAD_SIZE = 1 << 16  # the bytes in which the root element must start

_TAGS_BY_ROLE: dict[Role, str] = {
    BlockKind.HEADING: "article-title book-title subtitle title",
    BlockKind.LIST_ITEM: "list-item listitem",
    BlockKind.TERM: "term",
    BlockKind.DEFINITION: "def glossdef",
    BlockKind.TABLE_CELL: "td th entry",
    SpanKind.LINK: "ext-link link ulink",
    SpanKind.EMPHASIS: "bold emphasis italic",
    SpanKind.CODE: "classname command constant envar filename function literal monospace option parameter type varname",
    SpanKind.TERM: "firstterm glossterm kwd",
    Markup.LIST: "def-list glosslist itemizedlist list orderedlist variablelist",
    Markup.CONTAINER: "abstract caption p para refpurpose sec section simpara tr",
    Markup.SUPERSCRIPT: "sup superscript",
    Markup.MATH: "inline-formula inlineequation math",
}
_ROLES = {tag: role for role, tags in _TAGS_BY_ROLE.items() for tag in tags.split()}
_NON_PROSE_BLOCK_TAGS = set(
    "ack alt-title author authorgroup bibliography code contrib-group disp-formula equation journal-meta label"
    " legalnotice object-id permissions preformat processing-meta programlisting ref-list screen synopsis".split()
)
_METADATA_TAGS = {"article-meta", "book-meta", "book-part-meta", "front-stub"}
_PROSE_METADATA_TAGS = {"abstract", "book-title-group", "kwd-group", "title-group"}
_NON_PROSE_INLINE_TAGS = {"alt-text", "annotation", "footnote", "indexterm", "remark", "strike", "tex-math"}
_NOTE_REFERENCES = {"aff", "bibr", "fn", "table-fn"}
_SECTION_TAGS = {"sec", "section", "sect1", "sect2", "sect3"}
_ENTRY_ROLES = {("glossentry", "glossterm"): BlockKind.TERM, ("varlistentry", "listitem"): BlockKind.DEFINITION}


def is_xml_article(head: bytes) -> bool:
    """Return whether the XML file that starts with `head` has the root element of an article or a book."""
    text = head[:HEAD_SIZE].replace(b"\0", b"").decode("latin-1")  # UTF-16 has a zero byte beside each ASCII one
    root_tag = next((match["tag"] for match in _FIRST_ELEMENT.finditer(text) if match["tag"]), "")
    return root_tag in _ROOT_TAGS.split()


class _ArticleReader:
    """Passes the events of `parser` to `builder`."""

    def __init__(self, parser: expat.XMLParserType, builder: BlockBuilder) -> None:
        self._parser, self._builder = parser, builder
        self._open_tags = [""]
        self._section_depth = 0
        self._skipped_depth = 0  # the open elements from the outermost one that is no prose
        parser.StartElementHandler = self._start_element
        parser.EndElementHandler = self._end_element
        parser.CharacterDataHandler = self._add_text
        parser.SkippedEntityHandler = self._add_entity

    def _start_element(self, qualified_tag: str, attributes: dict[str, str]) -> None:
        tag = qualified_tag.rpartition(":")[2]
        if self._skipped_depth or tag in _NON_PROSE_INLINE_TAGS or attributes.get("ref-type") in _NOTE_REFERENCES:
            if tag == "tex-math":
                self._add_text(PLACEHOLDER)
            self._skipped_depth += 1
        elif tag in _NON_PROSE_BLOCK_TAGS or (
            self._open_tags[-1] in _METADATA_TAGS and tag not in _PROSE_METADATA_TAGS
        ):
            self._builder.end_block()
            self._skipped_depth += 1
        else:
            if tag in ("kwd", "break"):
                self._builder.end_block()
            role = _ENTRY_ROLES.get((self._open_tags[-1], tag)) or _ROLES.get(tag, Markup.INLINE)
            self._section_depth += tag in _SECTION_TAGS
            self._open_tags.append(tag)
            self._builder.open_element(role, self._section_depth + 1)
            if tag == "xref" and "linkend" in attributes:  # DocBook generates its text
                self._add_text(PLACEHOLDER)

    def _end_element(self, _qualified_tag: str) -> None:
        if self._skipped_depth:
            self._skipped_depth -= 1
        else:
            self._section_depth -= self._open_tags.pop() in _SECTION_TAGS
            self._builder.close_element()

    def _add_text(self, text: str) -> None:
        if not self._skipped_depth:
            self._builder.line = self._parser.CurrentLineNumber
            self._builder.add_text(text)

    def _add_entity(self, name: str, _is_parameter: bool) -> None:
        """Add the entity `name`, which the unread DTD defines. The DTDs define the same characters as HTML."""
        self._add_text(html.entities.html5.get(f"{name};", PLACEHOLDER))


def parse_xml_article(data: bytes) -> list[Block]:
    """Return the blocks of the XML document `data`, which declares its own encoding."""
    parser, builder = expat.ParserCreate(), BlockBuilder()
    parser.UseForeignDTD(True)  # so that an undefined entity is skipped instead of being an error
    _ArticleReader(parser, builder)
    parser.Parse(data, True)
    return builder.get_blocks()
