"""The prose of a LaTeX file. Nothing is run or included, and only macros without arguments are expanded, once."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from functools import cache
from typing import Any

from pylatexenc import latexwalker, macrospec
from pylatexenc.latex2text import LatexNodes2Text

from epboxe.documents.blocks import PLACEHOLDER, Block, BlockKind, SpanKind
from epboxe.documents.builder import BlockBuilder, Markup, Role

_HEADING_RANKS = {"title": 1, "part": 1, "chapter": 1, "section": 2, "subsection": 3, "subsubsection": 4}
_HEADING_RANKS |= {"frametitle": 3, "paragraph": 5, "subparagraph": 6}
# The role of the last argument, by macro. The key also has the arguments, in pylatexenc's notation.
_MACROS_BY_ROLE: dict[tuple[Role, str], str] = {
    (BlockKind.HEADING, "*[{"): " ".join(_HEADING_RANKS),
    (SpanKind.EMPHASIS, "{"): "emph textbf textit textsl",
    (SpanKind.CODE, "{"): "code path texttt",
    (SpanKind.TERM, "*[{"): "Ac Gls Glspl ac acp acrlong acrshort defn gls glspl term",
    (SpanKind.LINK, "{{"): "href",
    (SpanKind.LINK, "[{"): "hyperref",
    (Markup.SUPERSCRIPT, "{"): "textsuperscript",
    (Markup.MATH, "{"): "ensuremath",
    (Markup.CONTAINER, "[{"): "caption",
    (Markup.INLINE, "[{{"): "colorbox foreignlanguage textcolor",
    (Markup.INLINE, "{{{"): "multicolumn multirow",
    (Markup.INLINE, "{"): "mbox text textmd textnormal textrm textsc textsf textsubscript textup underline",
}
_DROPPED_MACROS = {
    "*[[{": "autocite cite citealp citep footcite nocite parencite",
    "*[{": (
        "address affiliation author bibliography bibliographystyle color comment date deleted documentclass email"
        " footnote hspace hypersetup include includegraphics index input institute label lstinputlisting lstset"
        " marginpar pagestyle sout st thanks thispagestyle todo usepackage verbatiminput vspace"
    ),
    "{{": "addtocounter addtolength markboth setcounter setlength",
    "{{{": "addcontentsline definecolor",
    "*{[[{": "DeclareMathOperator DeclareRobustCommand newcommand providecommand renewcommand",
}
_PLACEHOLDER_MACROS = "Cref autoref citeauthor citet cref eqref pageref ref textcite url".split()
_ROLES = {name: role for (role, _), names in _MACROS_BY_ROLE.items() for name in names.split()}
_DROPPED_NAMES = {name for names in _DROPPED_MACROS.values() for name in names.split()}

_LIST_ENVIRONMENTS = {"compactenum", "compactitem", "description", "enumerate", "itemize"}
_TABLE_ARGUMENTS = {"tabular": "[{", "longtable": "[{", "tabularx": "{[{", "tabular*": "{[{"}
_OTHER_ARGUMENTS = {"minipage": "[{", "multicols": "{", "subfigure": "[{", "wrapfigure": "[{{"}
_NON_PROSE_ENVIRONMENTS = (
    "align|alignat|algorithm|algorithmic|alltt|comment|displaymath|eqnarray|equation|filecontents|gather|minted"
    "|multline|thebibliography|[A-Za-z]{0,12}(?:[cC]ode|[lL]isting|picture|[vV]erbatim)"
)
# These are removed before parsing, since their braces need not be balanced. An unclosed one extends to the end.
_NON_PROSE = re.compile(
    r"(?P<escape>\\[\\%])|(?P<comment>%[^\n]*)"
    r"|\\(?:verb\*?|lstinline)(?P<delimiter>[^\w\s{\[])(?P<code>[^\n]{0,500}?)(?P=delimiter)"
    rf"|\\begin\{{(?P<environment>(?:{_NON_PROSE_ENVIRONMENTS})\*?)\}}.*?(?:\\end\{{(?P=environment)\}}|\Z)"
    r"|\\iffalse\b.*?(?:\\fi\b|\Z)|\\def\\[^{\n]{1,80}\{(?:[^{}]|\{[^{}]{0,500}\}){0,500}\}",
    re.DOTALL,
)
_SIMPLE_DEFINITION = re.compile(
    r"\\(?:newcommand\*?|def)\{?\\(?P<name>[A-Za-z]+)\}?\{(?P<body>(?:[^{}#\n]|\{[^{}#\n]{0,80}\}){1,80})\}"
)
_BODY = re.compile(r"\\begin\{document\}")
_SPECIALS = {"~": " ", "--": "–", "---": "—", "``": "“", "''": "”"}
_DECLARATIONS = {"bf", "bfseries", "em", "it", "itshape"}
_CONVERTER = LatexNodes2Text()


@cache
def _get_context() -> Any:
    """Return the argument lists of the known macros and environments."""
    arguments = {name: spec for (_, spec), names in _MACROS_BY_ROLE.items() for name in names.split()}
    arguments |= {name: spec for spec, names in _DROPPED_MACROS.items() for name in names.split()}
    arguments |= dict.fromkeys(_PLACEHOLDER_MACROS, "*[[{")
    environments = dict.fromkeys([*_LIST_ENVIRONMENTS, "figure", "figure*", "table", "table*"], "[")
    environments |= _TABLE_ARGUMENTS | _OTHER_ARGUMENTS
    context = latexwalker.get_default_latex_context_db()
    context.add_context_category(
        "prose",
        macros=[macrospec.MacroSpec(name, spec) for name, spec in arguments.items()],
        environments=[macrospec.EnvironmentSpec(name, spec) for name, spec in environments.items()],
        prepend=True,
    )
    return context


def _parse_nodes(source: str) -> list[Any]:
    nodes, _, _ = latexwalker.LatexWalker(source, _get_context(), tolerant_parsing=True).get_latex_nodes()
    return nodes


def _remove_non_prose(match: re.Match[str]) -> str:
    """Return what replaces a `match` of `_NON_PROSE`, with the same lines."""
    if match["escape"]:
        return match[0]
    if match["comment"]:
        return "%"
    if match["code"] is not None:
        return PLACEHOLDER if re.search(r"[\\{}%$]", match["code"]) else rf"\texttt{{{match['code']}}}"
    return "\\par{}" + "\n" * match[0].count("\n")


def _get_last_argument(macro: Any) -> list[Any]:
    """Return the nodes in the last argument of `macro`."""
    argument = macro.nodeargd.argnlist[-1] if macro.nodeargd and macro.nodeargd.argnlist else None
    return [] if argument is None else getattr(argument, "nodelist", [argument])


class _NodeReader:
    """Adds the nodes of `source` to `builder`. `definitions` has the body of each macro that is expanded."""

    def __init__(self, builder: BlockBuilder, source: str, definitions: dict[str, str], first_line: int = 1) -> None:
        self._builder, self._definitions, self._first_line = builder, definitions, first_line
        self._line_starts = [match.end() for match in re.finditer("\n", source)]

    def add_nodes(self, nodes: Sequence[Any]) -> None:
        for node in nodes:
            self._move_to(node)
            match node:
                case latexwalker.LatexCharsNode():
                    self._add_characters(node.chars)
                case latexwalker.LatexCommentNode() if node.comment_post_space.count("\n") > 1:
                    self._builder.end_block()
                case latexwalker.LatexSpecialsNode():
                    self._builder.add_text(_SPECIALS.get(node.specials_chars, node.specials_chars))
                case latexwalker.LatexMathNode() if node.displaytype == "inline":
                    self._builder.add_element(Markup.MATH, "".join(child.latex_verbatim() for child in node.nodelist))
                case latexwalker.LatexMathNode():
                    self._builder.end_block()
                case latexwalker.LatexGroupNode():
                    self._add_group(node.nodelist)
                case latexwalker.LatexMacroNode():
                    self._add_macro(node)
                case latexwalker.LatexEnvironmentNode():
                    self._add_environment(node.environmentname, node.nodelist)

    def _move_to(self, node: Any) -> None:
        self._builder.line = self._first_line + bisect_right(self._line_starts, node.pos)

    def _add_characters(self, text: str) -> None:
        for index, part in enumerate(re.split(r"(\n\s*\n)", text)):
            if index % 2:
                self._builder.end_block()
            self._builder.add_text(part)

    def _add_group(self, nodes: Sequence[Any]) -> None:
        """Add a group in braces, which may start with a declaration such as `\\em`."""
        declaration = getattr(nodes[0], "macroname", "") if nodes else ""
        role: Role = SpanKind.EMPHASIS if declaration in _DECLARATIONS else Markup.INLINE
        with self._builder.enter_element(SpanKind.CODE if declaration in ("tt", "ttfamily") else role):
            self.add_nodes(nodes)

    def _add_macro(self, macro: Any) -> None:
        builder, name = self._builder, macro.macroname
        if name in self._definitions:
            body = self._definitions[name]
            _NodeReader(builder, body, {}, builder.line).add_nodes(_parse_nodes(body))
            builder.add_text(" " if macro.macro_post_space else "")
        elif name in _ROLES:
            with builder.enter_element(_ROLES[name], _HEADING_RANKS.get(name, 1)):
                self.add_nodes(_get_last_argument(macro))
        elif name in _PLACEHOLDER_MACROS:
            builder.add_text(PLACEHOLDER)
        elif name in ("par", "item", "maketitle"):
            builder.end_block()
        elif name not in _DROPPED_NAMES:  # an accent or a symbol; an unknown macro has no text
            builder.add_text(_CONVERTER.macro_node_to_text(macro).replace("\n", " "))
        if getattr(macro, "macro_post_space", "").count("\n") > 1:
            builder.end_block()

    def _add_environment(self, name: str, nodes: Sequence[Any]) -> None:
        is_list = name in _LIST_ENVIRONMENTS
        with self._builder.enter_element(Markup.LIST if is_list else Markup.CONTAINER):
            if is_list:
                for item, content in _split_nodes(nodes, {"item"})[1:]:
                    self._add_item(item, content)
            elif name in _TABLE_ARGUMENTS:
                for _, content in _split_nodes(nodes, {"&", "\\"}):
                    with self._builder.enter_element(BlockKind.TABLE_CELL):
                        self.add_nodes(content)
            else:
                self.add_nodes(nodes)

    def _add_item(self, item: Any, content: Sequence[Any]) -> None:
        """Add the macro `item` and its `content`. An item with a label of words is an entry of a definition list."""
        label = _get_last_argument(item)
        is_entry = re.search(r"(?<![\\\w])\w{3}", "".join(node.latex_verbatim() for node in label))
        if is_entry:
            with self._builder.enter_element(BlockKind.TERM):
                self.add_nodes(label)
        with self._builder.enter_element(BlockKind.DEFINITION if is_entry else BlockKind.LIST_ITEM):
            self.add_nodes(content)


def _split_nodes(nodes: Sequence[Any], separators: set[str]) -> list[tuple[Any, list[Any]]]:
    """Split `nodes` at the macros and special characters `separators`; return each part with the node before it."""
    parts: list[tuple[Any, list[Any]]] = [(None, [])]
    for node in nodes:
        if getattr(node, "macroname", getattr(node, "specials_chars", "")) in separators:
            parts.append((node, []))
        else:
            parts[-1][1].append(node)
    return parts


def parse_latex(source: str) -> list[Block]:
    """Return the blocks of the LaTeX `source`, a document or an included part. Of a preamble, the title counts."""
    definitions = {match["name"]: match["body"] for match in _SIMPLE_DEFINITION.finditer(source)}
    source = _NON_PROSE.sub(_remove_non_prose, source)
    if body := _BODY.search(source):
        title = re.compile(r"\\title\b(?:\[[^\]]*\])?\{(?:[^{}]|\{[^{}]*\})*\}").search(source, 0, body.start())
        start, end = title.span() if title else (0, 0)
        preamble = (
            "\n" * source.count("\n", 0, start) + source[start:end] + "\n" * source.count("\n", end, body.start())
        )
        source = preamble + source[body.end() :].partition(r"\end{document}")[0]
    builder = BlockBuilder()
    _NodeReader(builder, source, definitions).add_nodes(_parse_nodes(source))
    return builder.get_blocks()
