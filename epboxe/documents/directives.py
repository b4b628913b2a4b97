"""The roles and directives of docutils and Sphinx, which reStructuredText and MyST Markdown share.

None of them is run. Projects define their own, so an unknown role is read as a reference, and an unknown directive as
prose unless its name suggests code.
"""

import re
from enum import Enum, auto

from epboxe.documents.blocks import PLACEHOLDER, SpanKind
from epboxe.documents.builder import Markup, Role

_ROLES: dict[str, Role] = {
    **dict.fromkeys(["term", "dfn", "abbr"], SpanKind.TERM),
    **dict.fromkeys(["emphasis", "strong", "guilabel", "menuselection"], SpanKind.EMPHASIS),
    **dict.fromkeys(["sup", "superscript"], Markup.SUPERSCRIPT),
    **dict.fromkeys(["sub", "subscript", "index"], Markup.INLINE),
    "math": Markup.MATH,
}
_LABEL_ROLES = {"ref", "doc", "numref", "eq", "download", "raw", "issue", "pr", "doi", "arxiv"}
_DROPPED_ROLES = {"cite", "footcite", "del", "strike"}
_TITLED_REFERENCE = re.compile(r"(?P<title>.*\S)\s*<[^<>]*>", re.DOTALL)


def resolve_role(name: str, content: str) -> tuple[Role, str]:
    """Return the role of the element that the Sphinx role `name` creates from `content`, and its visible text."""
    name_parts = name.lower().split(":")  # a domain may precede the name: "py:class"
    name = name_parts[-1]
    if not _DROPPED_ROLES.isdisjoint(name_parts):
        return Markup.INLINE, ""
    if name in ("code", "literal", "samp", "math"):
        return _ROLES.get(name, SpanKind.CODE), content
    if reference := _TITLED_REFERENCE.fullmatch(content):
        return _ROLES.get(name, SpanKind.LINK), reference["title"]
    if name in ("pep", "rfc"):
        return Markup.INLINE, f"{name.upper()} {content}"
    if name in _LABEL_ROLES:  # the visible text is a title in another file
        return Markup.INLINE, PLACEHOLDER
    if name in _ROLES:
        return _ROLES[name], content
    target = content.lstrip("!")
    return SpanKind.CODE, target.rpartition(".")[2].lstrip("~") if target.startswith("~") else target.lstrip(".")


class DirectiveKind(Enum):
    """How the argument and the body of a directive are read."""

    NON_PROSE = auto()
    ADMONITION = auto()  # the argument is the start of the body
    TITLED = auto()  # the argument is a heading
    OBJECT = auto()  # the argument is a signature, and the body its definition
    CONTAINER = auto()  # the argument is no prose
    GLOSSARY = auto()
    LIST_TABLE = auto()


_NAMES_BY_KIND = {
    DirectiveKind.ADMONITION: "attention caution danger error hint important note seealso tip warning impl-detail",
    DirectiveKind.TITLED: "admonition card dropdown grid-item-card rubric sidebar table topic",
    DirectiveKind.OBJECT: (
        "attribute class classmethod cmdoption confval coroutinefunction coroutinemethod data decorator describe enum"
        " envvar exception function macro member method object option property setting staticmethod struct type var"
    ),
    DirectiveKind.NON_PROSE: (
        "autosummary bibliography contents csv-table digraph eval-rst graph graphviz highlight image include index"
        " ipython mermaid meta parsed-literal plot productionlist raw role tikz toctree todo uml"
    ),
    DirectiveKind.GLOSSARY: "glossary",
    DirectiveKind.LIST_TABLE: "list-table",
}
_KINDS = {name: kind for kind, names in _NAMES_BY_KIND.items() for name in names.split()}
_CODE_NAME = re.compile(r"code|math|literal|test|output|console|prompt|execute|diagram|uml|^(?:r|python|bash|sql)$")
_OPTIONS = re.compile(r"(?:[ \t]*:[\w-]+:(?:[ \t].*)?(?:\n[ \t]+[^\s:].*)*(?:\n|\Z))*")
_SIGNATURE_NAME = re.compile(r"[\w.:-]+(?=\()|\A[\w.:-]+")


def classify_directive(name: str) -> DirectiveKind:
    """Return the kind of the directive `name`, which may have a domain."""
    name = name.lower().rpartition(":")[2]
    return _KINDS.get(name, DirectiveKind.NON_PROSE if _CODE_NAME.search(name) else DirectiveKind.CONTAINER)


def remove_options(body: str) -> str:
    """Return the `body` of a directive with blank lines in place of its leading `:name: value` options."""
    return _OPTIONS.sub(lambda options: "\n" * options[0].count("\n"), body, count=1)


def get_object_name(signature: str) -> str:
    """Return the name that `signature` declares: `fit` for `fit(X, y)`."""
    names = _SIGNATURE_NAME.findall(signature.partition("(")[0].strip() + ("(" if "(" in signature else ""))
    return names[-1] if names else ""
