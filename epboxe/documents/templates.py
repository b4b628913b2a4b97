"""Replaces the template tags in Markdown by their visible text: Hugo shortcodes, Jinja, Liquid and MDX components.

No template is evaluated. Sites define their own tags, so a tag is judged by its name and its attributes. The result has
the same lines as the source.
"""

import html
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import regex

from epboxe.documents.blocks import PLACEHOLDER
from epboxe.documents.edits import Edit, apply_edits

# The bounds keep the search linear in a text with many tags that are never closed.
_TAG = regex.compile(
    r"""(?xms)
      (?P<code>      ^[ \t>]*+(?P<fence>`{3,}+|~{3,}+)(?!\{)[^`\n]*+\n.{0,20000}?^[ \t>]*+(?P=fence)
                   | (?<!`)(?P<ticks>`{1,2}+)(?!`)[^\n]{1,500}?(?<!`)(?P=ticks)(?!`) )
    | (?P<comment>   \{\{[<%-]?\s*+/\*.{0,2000}?\*/\s*+[>%-]?\}\} | \{/\*.{0,2000}?\*/\} | \{\#\s.{0,2000}?\#\} )
    | (?P<shortcode> \{\{[<%]\s*+(?P<slash>/?)\s*+(?P<name>[\w./-]*+)(?P<arguments>.{0,2000}?)[>%]\}\} )
    | (?P<statement> \{%-?\s*+(?P<slash>end_?|/|)(?P<name>[\w-]*+)(?P<arguments>.{0,2000}?)%\} )
    | (?P<variable>  \{\{[^{}]{0,300}+\}\} )
    | (?P<component> <(?P<slash>/?)(?P<name>[A-Z][a-z][\w.]*+)
                     (?P<arguments>(?:\s(?:[^<>{}"]|"[^"]{0,500}+"|(?&expression)){0,1000}+)?/?)> )
    (?(DEFINE)(?P<expression>\{(?:[^{}]{1,2000}+|\{(?:[^{}]{1,2000}+|\{[^{}]{0,2000}+\}){0,50}+\}){0,50}+\}))
    """
)
_ATTRIBUTE = re.compile(r"""(?:(?P<name>[\w.-]+)\s*=\s*)?(?:"(?P<double>[^"]*)"|'(?P<single>[^']*)'|(?P<bare>\S+))""")
_NON_PROSE_NAME = re.compile(r"code|highlight|comment|math|tex$|mermaid|diagram|output|terminal|console|todo", re.I)
_TERM_NAME = re.compile(r"gloss|(?<![a-z])term(?!inal)|tooltip|abbr|dfn", re.I)
_LINK_NAME = re.compile(r"link|ref(?![a-z])|url", re.I)
_TEXT_ATTRIBUTES = "text", "label", "caption", "title"
_LINE_START = regex.compile(r"(?r)(?:\A|\n)[ \t>]*")
_LINE_END = re.compile(r"[ \t]*(?:\n|\Z)")


class _Tag(NamedTuple):
    syntax: str  # the name of its group in `_TAG`
    name: str
    is_closing: bool
    attributes: dict[str, str]  # the first positional argument has an empty name
    start: int
    end: int


def _parse_attributes(arguments: str) -> dict[str, str]:
    attributes: dict[str, str] = {}
    for match in _ATTRIBUTE.finditer(arguments.rstrip("/- ")):
        attributes.setdefault((match["name"] or "").lower(), match["double"] or match["single"] or match["bare"] or "")
    return attributes


def _iter_tags(source: str) -> Iterator[_Tag]:
    """Yield the tags of `source` that are outside its code spans and fences."""
    for match in _TAG.finditer(source):
        if not match["code"]:
            attributes = _parse_attributes(match["arguments"] or "")
            yield _Tag(match.lastgroup or "", match["name"] or "", bool(match["slash"]), attributes, *match.span())


def _pair_tags(tags: list[_Tag]) -> dict[int, int]:
    """Map the index of each of `tags` that is closed to the index of its closing tag."""
    open_indices = defaultdict(list)
    closing_indices = {}
    for index, tag in enumerate(tags):
        if not tag.is_closing:
            open_indices[tag.name].append(index)
        elif open_indices[tag.name]:
            closing_indices[open_indices[tag.name].pop()] = index
    return closing_indices


def _encloses_code(tag: _Tag) -> bool:
    return bool(_NON_PROSE_NAME.search(tag.name)) or any(name.endswith(("lang", "language")) for name in tag.attributes)


def _is_term_tag(tag: _Tag) -> bool:
    return bool(_TERM_NAME.search(tag.name)) or any(name.startswith("term") for name in tag.attributes)


def _format_visible_text(tag: _Tag) -> str:
    """Return the text that the unpaired `tag` shows, as inline HTML, or the empty string if it is unknown."""
    text = next((tag.attributes[name] for name in _TEXT_ATTRIBUTES if name in tag.attributes), "")
    element = "a href" if _LINK_NAME.search(tag.name) else "span"
    if _is_term_tag(tag):
        identifier = next((value for name, value in tag.attributes.items() if name.startswith("term")), "")
        text = text or re.sub("[_-]", " ", identifier or tag.attributes.get("", ""))
        element = "dfn"
    if not text or "{" in text:
        return ""
    return f"<{element}>{html.escape(' '.join(text.split()), quote=False)}</{element.split()[0]}>"


def _format_tag(source: str, tag: _Tag, is_paired: bool) -> str:
    """Return what replaces `tag` in `source`; `is_paired` is true for an opening tag that is closed."""
    is_alone = _LINE_START.match(source, 0, tag.start) and _LINE_END.match(source, tag.end)
    if tag.syntax == "comment":
        return ""
    if is_paired or tag.is_closing:
        if _TERM_NAME.search(tag.name) and not is_alone:
            return "</dfn>" if tag.is_closing else "<dfn>"
        return ""
    if text := _format_visible_text(tag):
        return text
    is_control_statement = tag.syntax == "statement" and not _LINK_NAME.search(tag.name)
    return "" if is_alone or is_control_statement else PLACEHOLDER


def replace_template_tags(source: str) -> str:
    """Return the Markdown `source` with the visible text of each template tag in place of the tag."""
    tags = list(_iter_tags(source))
    closing_indices = _pair_tags(tags)
    edits: list[Edit] = []
    for index, tag in enumerate(tags):
        if edits and tag.start < edits[-1].end:
            continue
        if index in closing_indices and _encloses_code(tag):
            end, replacement = tags[closing_indices[index]].end, ""
        else:
            end, replacement = tag.end, _format_tag(source, tag, index in closing_indices)
        newlines = "\n" * source.count("\n", tag.start, end)
        if newlines and replacement:  # inside an empty element, so that the sentence continues
            newlines = "<span" + newlines.replace("\n", "\nwrap") + "></span>"
        edits.append(Edit(tag.start, end, replacement + newlines))
    return apply_edits(source, edits)
