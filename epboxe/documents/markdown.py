"""The prose of Markdown: CommonMark with the extensions of GitHub, MkDocs, MyST, Pandoc and MDX.

Markdown may contain any HTML, so it is converted to HTML and read as such. Each element is written on the line that it
has in the source.
"""

import re
from collections.abc import Sequence
from functools import cache
from html import escape

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.admon import admon_plugin
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.myst_role import myst_role_plugin

from epboxe.documents.blocks import PLACEHOLDER, Block, SpanKind
from epboxe.documents.builder import Markup, Role
from epboxe.documents.directives import DirectiveKind, classify_directive, get_object_name, remove_options, resolve_role
from epboxe.documents.front_matter import split_front_matter
from epboxe.documents.html import parse_html
from epboxe.documents.templates import replace_template_tags

MAX_NESTING = 100  # of lists, quotations and directives; a list and its item count as two
_TAGS: dict[Role, str] = {
    SpanKind.LINK: "a",
    SpanKind.EMPHASIS: "em",
    SpanKind.CODE: "code",
    SpanKind.TERM: "dfn",
    Markup.SUPERSCRIPT: "sup",
    Markup.MATH: "math",
    Markup.INLINE: "span",
}
_DIRECTIVE = re.compile(r"\{(?P<name>[\w:-]+)[^}]*\}(?P<argument>.*)")
_EMOJI = re.compile(r"(?<![\w:])(?::[a-z][\w+-]{2,40}:)+(?![\w:])")
_YAML_OPTIONS = re.compile(r"\A---\n(?:.*\n)*?---\n")

# Syntax of other dialects, and what replaces it before parsing. Every replacement keeps the lines.
_REWRITES = [
    (re.compile(pattern, re.MULTILINE), replacement)
    for pattern, replacement in [
        (r"^([ \t]*)===[+!]? (?=\")", r"\1!!! tab "),  # a MkDocs tab, whose content is indented like code
        (r"^\[\^[^\]\s]+\]:[ \t]*", "<span></span>"),  # the label of a footnote
        (r"\[\^[^\]\s]{1,40}\]|\[-?@[^\]\n]{1,200}\](?![(\[])", ""),  # a reference to a footnote; a Pandoc citation
        (r"(?<=>)[ \t]*\[![A-Za-z]+\]", ""),  # the kind of a GitHub alert
        (r"\{(?::|[ \t]*(?:[#.][A-Za-z]|[a-z]+=))[^{}\n]{0,200}\}", ""),  # attributes: {#anchor}, {: .note}
        (r"^\([\w.:/-]+\)=[ \t]*$|^% .*|^\[TOC\]$|^\*\[[^\]\n]+\]:.*", ""),  # a target, a comment, an abbreviation
    ]
]
_COLON_FENCE = re.compile(r"^(?P<indent>[ \t]*)(?P<fence>:{3,}) ?(?P<info>.*)$", re.MULTILINE)
_MDX_EXPRESSION = re.compile(r"\{[^{}\n]*\}")
_MDX_STATEMENT = re.compile(
    r"^(?:import (?:[\w*{][^;'\"]{0,500} from )?['\"]|export (?:const|default|function) ).*(?:\n.+)*", re.MULTILINE
)


def _convert_colon_fences(source: str) -> str:
    """Turn the MyST colon fences of `source` into tilde fences. Other `:::` lines enclose prose, and are removed."""
    closing_fences: list[str] = []

    def convert_fence(match: re.Match[str]) -> str:
        if not match["info"].strip():
            return match["indent"] + closing_fences.pop() if closing_fences else ""
        closing_fences.append("~" * len(match["fence"]) if _DIRECTIVE.match(match["info"]) else "")
        return match["indent"] + closing_fences[-1] + match["info"] if closing_fences[-1] else ""

    return _COLON_FENCE.sub(convert_fence, source)


def _mark_line_end(state: StateInline, silent: bool) -> bool:
    """An inline rule that consumes nothing, but records the offset of each newline, since tokens have no positions."""
    if not silent and state.src[state.pos] == "\n":
        state.push("line_end", "", 0).meta = {"offset": state.pos}
    return False


@cache
def _get_parser(is_mdx: bool) -> MarkdownIt:
    # Past its own limit, the parser would drop text in silence; `_HtmlWriter` raises an error before that.
    parser = MarkdownIt("commonmark", {"maxNesting": MAX_NESTING + 2}).enable(["table", "strikethrough"])
    parser.use(deflist_plugin).use(admon_plugin).use(myst_role_plugin).use(amsmath_plugin)
    parser.use(dollarmath_plugin, allow_space=False, allow_digits=False, double_inline=True)
    parser.inline.ruler.before("newline", "line_end", _mark_line_end)
    return parser.disable("code") if is_mdx else parser  # in MDX, indented text is prose


class _HtmlWriter:
    """Converts Markdown to HTML with the same line numbers, using `parser`."""

    def __init__(self, parser: MarkdownIt) -> None:
        self.parts: list[str] = []
        self._parser = parser
        self._line = 1
        self._depth = 0  # of directives
        self._environment: dict[str, object] = {}  # holds the link definitions

    def _write(self, html: str) -> None:
        self.parts.append(html)
        self._line += html.count("\n")

    def _write_element(self, role: Role, text: str) -> None:
        tag = _TAGS[role]
        self._write(f"<{tag}{' href' if tag == 'a' else ''}>{escape(text)}</{tag}>")

    def move_to_line(self, line: int) -> None:
        self._write("\n" * (line - self._line))

    def write_text_block(self, tag: str, text: str) -> None:
        """Write the inline Markdown `text` as the element `tag`."""
        self._write(f"<{tag}>")
        self._write_inline(self._parser.parseInline(text, self._environment)[0])
        self._write(f"</{tag}>")

    def write_blocks(self, source: str, first_line: int = 1) -> None:
        """Write the Markdown `source`, which starts at `first_line` of the file."""
        tokens = self._parser.parse(source, self._environment)
        for token, previous in zip(tokens, [None, *tokens]):
            if token.level + self._depth >= MAX_NESTING:
                raise RecursionError
            if token.map:
                self.move_to_line(first_line + token.map[0])
            if token.type == "inline":
                if not (previous and previous.type == "admonition_title_open"):
                    self._write_inline(token)
            elif token.type == "html_block":
                self._write(token.content)
            elif token.nesting:
                self._write(f"<{token.tag}>" if token.nesting > 0 else f"</{token.tag}>")
            elif token.type == "fence" and (directive := _DIRECTIVE.match(token.info.strip())):
                self._write_directive(classify_directive(directive["name"]), directive["argument"], token.content)
            else:
                self._write("<hr>")

    def _write_directive(self, kind: DirectiveKind, argument: str, body: str) -> None:
        if kind is DirectiveKind.NON_PROSE:
            return
        body = remove_options(_YAML_OPTIONS.sub(lambda options: "\n" * options[0].count("\n"), body))
        if kind is DirectiveKind.TITLED:
            self.write_text_block("h6", argument)
        if kind is DirectiveKind.OBJECT:
            self._write(f"<dl><dt><code>{escape(get_object_name(argument))}</code></dt><dd>")
        elif kind is DirectiveKind.GLOSSARY:  # a term with an indented definition, as in reStructuredText
            body = re.sub(r"^([^\s:].*\n)[ \t]+", r"\1: ", body, flags=re.MULTILINE)
        first_line = argument if kind is DirectiveKind.ADMONITION else ""
        self._depth += 1
        self.write_blocks(f"{first_line}\n{body}", self._line)
        self._depth -= 1
        if kind is DirectiveKind.OBJECT:
            self._write("</dd></dl>")

    def _write_inline(self, inline: Token) -> None:
        line, offset = self._line, 0
        children: Sequence[Token] = inline.children or []
        for token in children:
            if token.type == "line_end":
                line += inline.content.count("\n", offset, token.meta["offset"] + 1)
                offset = token.meta["offset"] + 1
                self.move_to_line(line)
            elif token.type == "text":
                self._write(escape(_EMOJI.sub("", token.content).replace("\n", " ")))
            elif token.type == "hardbreak":
                self._write("<br>")
            elif token.type == "html_inline":
                self._write(token.content)
            elif token.type == "code_inline":
                self._write_element(SpanKind.CODE, token.content)
            elif token.type == "myst_role":
                self._write_element(*resolve_role(token.meta["name"], token.content))
            elif token.type.startswith("math_inline"):
                self._write_element(Markup.MATH, token.content)
            elif token.nesting:
                self._write(f"<{token.tag} href>" if token.nesting > 0 else f"</{token.tag}>")


def parse_markdown(source: str, is_mdx: bool = False) -> list[Block]:
    """Return the blocks of the Markdown `source`, or of MDX if `is_mdx`."""
    fields, source = split_front_matter(source)
    source = replace_template_tags(source)
    if is_mdx:
        source = _MDX_STATEMENT.sub(lambda statement: "\n" * statement[0].count("\n"), source)
    for pattern, replacement in _REWRITES:
        source = pattern.sub(replacement, source)
    if is_mdx:
        source = _MDX_EXPRESSION.sub(PLACEHOLDER, source)
    writer = _HtmlWriter(_get_parser(is_mdx))
    for name, field in sorted(fields.items(), key=lambda item: item[1].line):
        writer.move_to_line(field.line)
        writer.write_text_block("h1" if name == "title" else "p", replace_template_tags(field.text))
    writer.write_blocks(_convert_colon_fences(source))
    return parse_html("".join(writer.parts), is_page=False)
