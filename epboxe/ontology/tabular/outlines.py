"""Outlines: indented lines, Markdown headings and lists, numbered lines, or a staircase of cells."""

import re
from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

from epboxe.core.errors import log
from epboxe.core.terms import normalize_whitespace
from epboxe.ontology.model import Text
from epboxe.ontology.tabular.codes import link_codes
from epboxe.ontology.tabular.path_trees import PathRow, convert_paths
from epboxe.ontology.tabular.rows import ConceptRow, Layout
from epboxe.spreadsheets.headerless import is_sentence, reject_prose
from epboxe.spreadsheets.limits import MAX_HIERARCHY_DEPTH, check_limit
from epboxe.spreadsheets.loading import find_header_line, get_sample_lines
from epboxe.spreadsheets.parsing import SEPARATORS, split_lines, unquote_cell
from epboxe.spreadsheets.table import Table

_HEADING = re.compile(r"(#{1,6}) +(\S.*?)(?: +#+)?")
_LIST_ITEM = re.compile(r"(?:[-*+•◦▪]|\d{1,3}[.)]) +(?:\[[ xX]\] +)?(\S.*)")
_NUMBERED_LINE = re.compile(r"(\d+(?:\.\d+)*)\.? +(\S.*)")
_DEFINED_ITEM = re.compile(r"\*\*([^*]+?)(?::\*\*|\*\* ?[:–—-]) +(.+)")  # **Saw**: a tool that cuts
_LINK = re.compile(r"\[([^\[\]]+)\]\([^()\s]*\)")
_EMPHASIS = re.compile(r"(\*\*|__|\*|_|`)(.+)\1")
_RULE = re.compile(r"[-=*_ ]{3,}")
_BRANCHES = re.compile(r"^[ \xa0│|]*(?:[├└]─+|[|`+\\]-{2,})[ \xa0]?", re.MULTILINE)  # as the tree command draws them
_TAB_WIDTH = 4
_LIST_OFFSET = 7  # a list item is deeper than a heading of any level


class _Item(NamedTuple):
    """One line of an outline."""

    number: int
    indentation: int  # grows with the depth, in any unit
    label: str
    definition: str = ""


def _measure_indentation(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip())].expandtabs(_TAB_WIDTH))


def _convert_items(name: str, items: Iterable[_Item]) -> list[ConceptRow]:
    """Return a concept for each of `items`, under the nearest earlier one that is indented less."""
    items = list(items)
    table = Table(name, [(item.number, [item.label]) for item in items])
    reject_prose(table, "term, parent")
    ancestors: list[_Item] = []
    paths = []
    for item in items:
        sibling = None
        while ancestors and ancestors[-1].indentation >= item.indentation:
            sibling = ancestors.pop()
        # A heading may skip a level, but a line between two indentations may belong to either.
        if sibling is not None and sibling.indentation > item.indentation >= _LIST_OFFSET:
            problem = f"{item.label[:40]!r} is indented unlike any line above it"
            raise table.make_error(item.number, f"{problem}: align it with its siblings")
        ancestors.append(item)
        check_limit(len(ancestors), MAX_HIERARCHY_DEPTH, "levels", name)
        row = ConceptRow(table, item.number, definitions=[Text(item.definition)] if item.definition else [])
        paths.append(PathRow([ancestor.label for ancestor in ancestors], row))
    return convert_paths(paths, merge_repeated_subtrees=True)


def _parse_markdown_text(number: int, indentation: int, text: str) -> _Item:
    """Return the item whose Markdown source is `text`, without its links and emphasis."""
    text = _LINK.sub(r"\1", normalize_whitespace(text))
    if match := _DEFINED_ITEM.fullmatch(text):
        return _Item(number, indentation, match[1].strip(), match[2])
    match = _EMPHASIS.fullmatch(text)
    return _Item(number, indentation, match[2] if match else text)


def _read_markdown(text: str, name: str) -> list[ConceptRow]:
    """Return the concepts of the headings and list items in `text`.

    In a file with no `#` heading, a plain line that is no sentence heads the items below it. Other lines are skipped
    with a warning.
    """
    lines = split_lines(text, name)
    has_headings = any(_HEADING.fullmatch(normalize_whitespace(line)) for line in lines if line.startswith("#"))
    items = []
    skipped_numbers = []
    for number, line in enumerate(lines, 1):
        content = normalize_whitespace(line)
        if not content or _RULE.fullmatch(content):
            continue
        indentation = _LIST_OFFSET + 2 * _measure_indentation(line)  # doubled, so that a bullet adds half a space
        if heading := _HEADING.fullmatch(content):
            items.append(_parse_markdown_text(number, len(heading[1]), heading[2]))
        elif list_item := _LIST_ITEM.fullmatch(content):
            items.append(_parse_markdown_text(number, indentation + 1, list_item[1].removesuffix(":")))
        elif not has_headings and not is_sentence(content.split()):
            items.append(_parse_markdown_text(number, indentation, content.removesuffix(":")))
        else:
            skipped_numbers.append(number)
    rows = _convert_items(name, items)
    if skipped_numbers:
        message = "%s: skipped %d line(s) that are no heading or list item, from line %d"
        log.warning(message, name, len(skipped_numbers), skipped_numbers[0])
    return rows


def _read_indented_lines(text: str, name: str) -> list[ConceptRow]:
    """Return the concepts of the lines of `text`, which tabs or spaces indent. A line after `#` is a comment."""
    items = []
    for number, line in enumerate(split_lines(text, name), 1):
        if line.strip() and not line.startswith("#"):
            if "\t" in line.strip():
                hint = "keep one label a line, or add a header row that names the columns"
                raise Table(name, []).make_error(number, f"a tab follows the label in an outline: {hint}")
            label = normalize_whitespace(unquote_cell(line.strip()))
            items.append(_Item(number, _LIST_OFFSET + _measure_indentation(line), label))
    return _convert_items(name, items)


def _read_numbered_lines(text: str, name: str) -> list[ConceptRow]:
    """Return the concepts of lines like `1.2 Saws`, with the numbers as IDs."""
    table = Table(name, [])
    coded_rows = []
    for number, line in enumerate(map(normalize_whitespace, split_lines(text, name)), 1):
        if match := _NUMBERED_LINE.fullmatch(line):
            coded_rows.append(
                (match[1], ConceptRow(table, number, labels=[Text(table.validate_term(number, match[2]))]))
            )
        elif line and not line.startswith("#"):
            raise table.make_error(number, f"{line[:40]!r} has no number in a numbered outline: add it")
    return link_codes(coded_rows)


def _is_numbered(lines: Sequence[str]) -> bool:
    """Return whether all `lines` start with a number, and one number extends another, as `1.2` does `1`."""
    numbers = [match[1] for line in lines if (match := _NUMBERED_LINE.fullmatch(line.strip())) and "\t" not in match[2]]
    return len(numbers) == len(lines) and any(number.rpartition(".")[0] in numbers for number in numbers)


def _is_indented(lines: Sequence[str]) -> bool:
    """Return whether `lines` are indented on purpose, and are not a list or a table with a stray space."""
    indentations = set(map(_measure_indentation, lines))
    has_levels = len(indentations) > 2 or max(indentations) - min(indentations) > 1
    is_table = any(all(separator in line.strip() for line in lines) for separator in ",;|")
    return has_levels and not is_table and 2 * sum("\t" in line.strip() for line in lines) < len(lines)


def _convert_branches_to_spaces(text: str) -> str:
    """Return `text` indented by spaces if most of its lines start with a drawn branch, and unchanged otherwise."""
    lines = get_sample_lines(text)
    if 2 * sum(bool(_BRANCHES.match(line)) for line in lines) <= len(lines):
        return text
    return _BRANCHES.sub(lambda match: " " * len(match[0]), text)


def find_text_outline(text: str, name: str) -> Layout | None:
    """Return the layout of `text`, the content of the file `name`, if it is an outline; None otherwise."""
    text = _convert_branches_to_spaces(text)
    sample_lines = get_sample_lines(text)
    lines = [line for line in sample_lines if line.strip()]
    content_lines = [line for line in lines if not line.startswith("#")]
    table = Table(name, [])
    if _is_numbered(content_lines):
        return Layout(table, "a numbered outline", partial(_read_numbered_lines, text, name))
    item_count = sum(bool(_LIST_ITEM.fullmatch(line.strip())) for line in content_lines)
    heading_levels = [len(match[1]) for line in lines if (match := _HEADING.fullmatch(normalize_whitespace(line)))]
    has_markup = item_count > 0 or len(set(heading_levels)) > 1
    header_number = find_header_line(text, name)
    has_header = header_number is not None and re.search(f"[{SEPARATORS}]", sample_lines[header_number - 1])
    is_indented = bool(content_lines) and not has_header and _is_indented(content_lines)
    is_mostly_markup = has_markup and 2 * (item_count + len(heading_levels)) >= len(lines)
    if is_mostly_markup or (is_indented and item_count):
        return Layout(table, "a Markdown outline", partial(_read_markdown, text, name))
    if is_indented:
        return Layout(table, "an indented outline", partial(_read_indented_lines, text, name))
    return None


def find_cell_outline(table: Table) -> Layout | None:
    """Return the layout of `table` if each row has one cell, indented by its column or by spaces; None otherwise."""
    if len(table.header) > 1 or any(sum(map(bool, cells)) > 1 for _, cells in table.filled_rows):
        return None
    raw_rows = dict(table.rows)
    items = []
    for number, cells in table.filled_rows:
        indentation = len(cells) if table.column_count > 1 else _measure_indentation(raw_rows[number][0])
        items.append(_Item(number, _LIST_OFFSET + indentation, cells[-1]))
    indentations = {item.indentation for item in items}
    is_stray_space = table.column_count == 1 and max(indentations, default=0) <= _LIST_OFFSET + 1
    if len(indentations) < 2 or is_stray_space:
        return None
    return Layout(table, "an indented outline", partial(_convert_items, table.name, items))
