"""The prose of a web page. Markdown and Word files are converted to HTML and read here too."""

import re
from collections.abc import Iterator

from bs4 import BeautifulSoup
from bs4.element import NavigableString, PageElement, PreformattedString, Tag

from epboxe.documents.blocks import Block, BlockKind, SpanKind
from epboxe.documents.builder import BlockBuilder, Markup, Role

_HEADING_TAGS = [f"h{rank}" for rank in range(1, 7)]
_CONTAINER_TAGS = (
    "address article aside blockquote body caption center details div fieldset figcaption figure footer form header hr"
    " legend main nav p pre section summary table tr"
).split()
_ROLES: dict[str, Role] = {
    **dict.fromkeys(_CONTAINER_TAGS, Markup.CONTAINER),
    **dict.fromkeys([*_HEADING_TAGS, "title"], BlockKind.HEADING),
    **dict.fromkeys(["ul", "ol", "dl"], Markup.LIST),
    **dict.fromkeys(["td", "th"], BlockKind.TABLE_CELL),
    **dict.fromkeys(["b", "strong", "i", "em"], SpanKind.EMPHASIS),
    **dict.fromkeys(["code", "tt", "kbd", "samp", "var"], SpanKind.CODE),
    "li": BlockKind.LIST_ITEM,
    "dt": BlockKind.TERM,
    "dd": BlockKind.DEFINITION,
    "dfn": SpanKind.TERM,
    "sup": Markup.SUPERSCRIPT,
    "math": Markup.MATH,
}
_TERM_CLASSES = {"dfn", "firstterm", "glossterm", "std-term"}  # of Sphinx and DocBook
_MATH_CLASSES = {"math", "katex", "MathJax", "arithmatex", "mwe-math-element"}

_NON_PROSE_TAGS = set(
    "annotation audio button canvas datalist del dialog footer iframe menu nav noscript object pre rp rt s script"
    " search select strike style svg template textarea video".split()
)
_NON_PROSE_ARIA_ROLES = set(
    "alertdialog banner button contentinfo dialog doc-backlink doc-bibliography doc-noteref doc-toc menu menubar"
    " navigation search tablist toolbar".split()
)
_LAYOUT_TAGS = {"aside", "div", "header", "ol", "section", "table", "ul"}
_BOILERPLATE_NAME = re.compile(
    r"(?!(?:has|with|no|show|hide)[_-])(?:[\w-]*[_-]|sphinx|nav|doc|top|side)?"
    r"(?:nav|navbar|navbox|navigation|navheader|menu|sidebar|breadcrumbs?|footer|pagination|toc|toctree-wrapper"
    r"|(?:cookies?|consent|gdpr)[_-]*(?:banner|bar|box|consent|dialog|modal|notice|popup))",
    re.IGNORECASE,
)
_NON_PROSE_CLASSES = {"headerlink", "viewcode-link", "mw-editsection", "skip-link", "admonition-title", "mermaid"}
_HIDDEN_STYLE = re.compile(r"display\s*:\s*none")


def _is_hidden(element: Tag) -> bool:
    """Return whether no reader sees `element`. An inactive tab and a folded section are one click away."""
    if element.get("role") == "tabpanel" or element.get("hidden") == "until-found":
        return False
    return element.has_attr("hidden") or bool(_HIDDEN_STYLE.search(str(element.get("style", ""))))


def _is_boilerplate(element: Tag, classes: list[str]) -> bool:
    """Return whether the attributes of `element`, which has `classes`, mark a menu, a dialog or a footer."""
    if element.get("role") in _NON_PROSE_ARIA_ROLES or element.has_attr("aria-modal"):
        return True
    if element.name not in _LAYOUT_TAGS:
        return False
    # The ID of a section is made from its heading, which may well be "The context menu".
    is_section = element.name == "section" or any(name.startswith(("sect", "chapter")) for name in classes)
    names = classes if is_section else [*classes, str(element.get("id", ""))]
    return any(map(_BOILERPLATE_NAME.fullmatch, names))


def _find_content_ancestors(page: BeautifulSoup) -> set[int]:
    """Return the `id` of each element of `page` around its main content, which is never boilerplate."""
    content = page.find("main") or page.find(role="main") or page.find("article")
    landmarks = [content] if content else page.find_all("h1", limit=2)[-1:]  # the first may be the site's name
    return {id(element) for landmark in landmarks for element in (landmark, *landmark.parents)}


def _is_prose(element: Tag, content_ancestors: set[int]) -> bool:
    """Return whether `element` may hold prose; see `_find_content_ancestors`."""
    if id(element) in content_ancestors:
        return True
    if element.name in _NON_PROSE_TAGS:
        return False
    if not element.attrs:
        return True
    classes = element.get_attribute_list("class")
    is_display_math = element.name == "div" and not _MATH_CLASSES.isdisjoint(classes)
    if is_display_math or not _NON_PROSE_CLASSES.isdisjoint(classes):
        return False
    return not _is_hidden(element) and not _is_boilerplate(element, classes)


def _get_role(element: Tag) -> Role:
    """Return the role of `element`, by its tag and, for an inline element, by its classes."""
    role = _ROLES.get(element.name, Markup.INLINE)
    if not element.attrs or not (role is Markup.INLINE or role is SpanKind.EMPHASIS):
        return role
    classes = element.get_attribute_list("class")
    if not _TERM_CLASSES.isdisjoint(classes):
        return SpanKind.TERM
    if not _MATH_CLASSES.isdisjoint(classes):
        return Markup.MATH
    if "descname" in classes:
        return SpanKind.CODE
    return SpanKind.LINK if element.name == "a" and element.has_attr("href") else role


def _iter_children(element: Tag) -> Iterator[PageElement]:
    """Return the children of `element`; of the signature of a function in a Sphinx page, only the name."""
    name = element.find(class_="descname", recursive=False) if element.name == "dt" and element.attrs else None
    return iter([name] if name else element.contents)


def _find_roots(page: BeautifulSoup) -> list[Tag]:
    """Return the elements of `page` to read. The title repeats the first heading and adds the name of the site."""
    if page.title and page.find(_HEADING_TAGS):
        page.title.decompose()
    main_elements = page.find_all(lambda element: element.name == "main" or element.get("role") == "main")
    return main_elements if len(main_elements) == 1 else [page]


def parse_html(source: str, is_page: bool = True) -> list[Block]:
    """Return the blocks of the HTML `source`. Only a complete page (`is_page`) has a title and a main element."""
    # The comment keeps Beautiful Soup from warning about text that looks like a file name or like XML.
    page = BeautifulSoup(f"<!---->{source}", "html.parser")
    content_ancestors = _find_content_ancestors(page) if is_page else set()
    builder = BlockBuilder()
    builder.open_element(Markup.CONTAINER)
    # An explicit stack, since pages can be nested beyond the recursion limit.
    stack: list[Iterator[PageElement]] = [iter(_find_roots(page) if is_page else [page])]
    while stack:
        node = next(stack[-1], None)
        if node is None:
            stack.pop()
            builder.close_element()
        elif isinstance(node, PreformattedString):  # a comment or a declaration
            builder.line += node.count("\n")
        elif isinstance(node, NavigableString):
            builder.add_text(str(node))
        elif isinstance(node, Tag):
            builder.line = node.sourceline or builder.line
            role = _get_role(node)
            builder.open_element(role, int(node.name[1]) if node.name in _HEADING_TAGS else 1)
            if node.name == "br":
                builder.add_text(" ")
            if _is_prose(node, content_ancestors):
                stack.append(_iter_children(node))
            else:
                builder.close_element()
                builder.line += sum(text.count("\n") for text in node.find_all(string=True))
    return builder.get_blocks()
