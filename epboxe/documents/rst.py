"""The prose of reStructuredText, with Sphinx's roles and directives.

Docutils parses the structure but runs no directive, so a document cannot make it read a file or a URL. Each directive
is turned into a comment beforehand, and its body is parsed separately. A role is read from its source text, since
docutils does not know those of Sphinx.
"""

import re
from collections.abc import Iterable
from functools import cache
from typing import Any

from docutils import nodes
from docutils.frontend import get_default_settings
from docutils.parsers.rst import Parser
from docutils.utils import new_document

from epboxe.documents.blocks import PLACEHOLDER, Block, BlockKind, SpanKind
from epboxe.documents.builder import BlockBuilder, Markup, Role
from epboxe.documents.directives import DirectiveKind, classify_directive, get_object_name, remove_options, resolve_role

_DIRECTIVE = re.compile(r"(?<!\S)(\.\. +(?:\|[^|\n]+\| +)?[\w:.+-]+? ?)::(?!\S)")
# Of the same length as the colons, since a directive may be in a table.
_DISABLED_DIRECTIVE = re.compile(r"(?P<name>[\w:.+-]+) ?;;(?P<argument>.*)\n?(?P<body>(?s:.*))")
_ROLE = re.compile(r"(?::(?P<prefix>[\w:.+-]+):)?`(?!`)(?P<content>.+)`(?::(?P<suffix>[\w:.+-]+):)?", re.DOTALL)
_SUBSTITUTION = re.compile(r"^ *\.\. +\|(?P<name>[^|\n]+)\| +replace:: +(?P<text>.{1,200})$", re.MULTILINE)
_OTHER_LINE_BREAKS = re.compile("[\v\f\x1c-\x1e\x85\u2028\u2029]")  # docutils would count these as lines
_SILENT = 5  # above the level of every message

_ROLES: dict[type[nodes.Node], Role] = {
    **dict.fromkeys([nodes.bullet_list, nodes.enumerated_list, nodes.definition_list, nodes.option_list], Markup.LIST),
    **dict.fromkeys([nodes.emphasis, nodes.strong], SpanKind.EMPHASIS),
    **dict.fromkeys([nodes.definition, nodes.description], BlockKind.DEFINITION),
    **dict.fromkeys([nodes.term, nodes.option_group], BlockKind.TERM),
    **dict.fromkeys([nodes.literal, nodes.option_string], SpanKind.CODE),
    **dict.fromkeys([nodes.problematic, nodes.option], Markup.INLINE),
    nodes.list_item: BlockKind.LIST_ITEM,
    nodes.entry: BlockKind.TABLE_CELL,
    nodes.title: BlockKind.HEADING,
    nodes.reference: SpanKind.LINK,
    nodes.target: SpanKind.TERM,
}
_NON_PROSE_NODES = (
    nodes.citation,
    nodes.citation_reference,
    nodes.classifier,
    nodes.doctest_block,
    nodes.field_name,
    nodes.footnote_reference,
    nodes.label,
    nodes.literal_block,
    nodes.option_argument,
    nodes.substitution_definition,
    nodes.system_message,
)


@cache
def _get_settings() -> Any:
    settings = get_default_settings(Parser)
    settings.report_level = settings.halt_level = _SILENT
    settings.file_insertion_enabled = settings.raw_enabled = False
    settings.line_length_limit = float("inf")
    return settings


class _Fragment:
    """Adds `source`, a document or the body of a directive that starts at `first_line` of the file, to `builder`."""

    def __init__(self, builder: BlockBuilder, substitutions: dict[str, str], source: str, first_line: int) -> None:
        self._builder, self._substitutions, self._first_line = builder, substitutions, first_line
        self._lines = source.split("\n")
        self._line_index = 0  # every directive before this one of `_lines` has been read
        self._roles = _ROLES
        self._section_depth = 0
        self._document = new_document("", _get_settings())
        Parser().parse(source, self._document)

    def add_body(self) -> None:
        self._add_nodes(self._document.children)

    def add_inline_text(self) -> None:
        """Add the first paragraph to the current block."""
        for paragraph in self._document.children[:1]:
            self._add_nodes(paragraph.children)

    def add_table(self) -> None:
        """Add the body of a `list-table`, whose list items are cells."""
        self._roles = _ROLES | {nodes.bullet_list: Markup.CONTAINER, nodes.list_item: BlockKind.TABLE_CELL}
        self.add_body()

    def _add_nodes(self, children: Iterable[nodes.Node]) -> None:
        for node in children:
            if isinstance(node, nodes.Text):
                self._builder.add_text(node.astext())
            elif isinstance(node, nodes.comment):
                self._add_comment(node.astext())
            elif isinstance(node, nodes.Element) and not isinstance(node, _NON_PROSE_NODES):
                self._add_element(node)

    def _add_element(self, element: nodes.Element) -> None:
        builder = self._builder
        if isinstance(element, nodes.paragraph | nodes.term | nodes.line | nodes.title) and element.line:
            line_number = element.line - 1 if isinstance(element, nodes.title) else element.line  # of the underline
            self._line_index = line_number - 1
            builder.line = self._first_line + self._line_index
        end_line = builder.line + str(element.rawsource).count("\n")
        if isinstance(element, nodes.Inline) and (role := _ROLE.fullmatch(element.rawsource)):
            builder.add_element(*resolve_role(role["prefix"] or role["suffix"] or "", role["content"]))
        elif isinstance(element, nodes.substitution_reference):
            self._add_substitution(element["refname"])
        elif element.children:
            is_section = isinstance(element, nodes.section)
            self._section_depth += is_section
            with builder.enter_element(self._roles.get(type(element), Markup.CONTAINER), max(self._section_depth, 1)):
                self._add_nodes(element.children)
            self._section_depth -= is_section
        if isinstance(element, nodes.Inline) and element.children:  # the target may be on another line
            builder.line = end_line

    def _add_substitution(self, name: str) -> None:
        """Add the replacement for `name`. Substitutions inside it are not expanded, so they cannot multiply."""
        if name in self._substitutions:
            _Fragment(self._builder, {}, self._substitutions[name], self._builder.line).add_inline_text()
        else:
            self._builder.add_text(PLACEHOLDER)

    def _add_comment(self, comment: str) -> None:
        """Add the prose of `comment` if it is a disabled directive. Docutils does not record where a comment starts."""
        directive = _DISABLED_DIRECTIVE.fullmatch(comment)
        if not directive:
            return
        heading = comment.partition("\n")[0]
        line_indices = range(self._line_index, len(self._lines))
        line_index = next((index for index in line_indices if heading in self._lines[index]), self._line_index)
        self._line_index = line_index + comment.count("\n") + 1
        self._builder.line = self._first_line + line_index
        with self._builder.enter_element(Markup.CONTAINER):
            self._add_directive(classify_directive(directive["name"]), directive["argument"].strip(), directive["body"])

    def _parse_fragment(self, source: str, first_line: int) -> _Fragment:
        return _Fragment(self._builder, self._substitutions, source, first_line)

    def _add_directive(self, kind: DirectiveKind, argument: str, body: str) -> None:
        builder, line = self._builder, self._builder.line
        if kind is DirectiveKind.NON_PROSE:
            return
        if kind is DirectiveKind.ADMONITION:
            self._parse_fragment(f"{argument}\n{remove_options(body)}", line).add_body()
            return
        # The argument and the options extend to the first blank line.
        header, _, content = f"\n{body}".partition("\n\n")
        content_line = line + header.count("\n") + 2
        if kind is DirectiveKind.TITLED and argument:
            with builder.enter_element(BlockKind.HEADING, self._section_depth + 1):
                self._parse_fragment(argument, line).add_inline_text()
        if not content:
            return
        if kind is DirectiveKind.OBJECT:
            with builder.enter_element(Markup.LIST):
                with builder.enter_element(BlockKind.TERM):
                    builder.add_element(SpanKind.CODE, get_object_name(argument))
                with builder.enter_element(BlockKind.DEFINITION):
                    self._parse_fragment(content, content_line).add_body()
        elif kind is DirectiveKind.GLOSSARY:
            self._add_glossary(content, content_line)
        elif kind is DirectiveKind.LIST_TABLE:
            self._parse_fragment(content, content_line).add_table()
        else:
            self._parse_fragment(content, content_line).add_body()

    def _add_glossary(self, content: str, first_line: int) -> None:
        """Add the entries in `content`. Unlike a definition list, an entry may have several terms."""
        line = first_line
        with self._builder.enter_element(Markup.LIST):
            for entry in re.split(r"\n(?=\S)", content):
                term, _, definition = entry.partition("\n")
                if not term.startswith(".."):
                    self._builder.line = line
                    with self._builder.enter_element(BlockKind.TERM):
                        self._parse_fragment(term.partition(" : ")[0], line).add_inline_text()
                    with self._builder.enter_element(BlockKind.DEFINITION):
                        self._parse_fragment(definition, line + 1).add_body()
                line += entry.count("\n") + 1


def parse_rst(source: str) -> list[Block]:
    """Return the blocks of the reStructuredText `source`."""
    source = _OTHER_LINE_BREAKS.sub(" ", source)
    substitutions = {match["name"]: match["text"] for match in _SUBSTITUTION.finditer(source)}
    builder = BlockBuilder()
    _Fragment(builder, substitutions, _DIRECTIVE.sub(r"\1;;", source), 1).add_body()
    return builder.get_blocks()
