"""JSON objects that hold their children, as d3 and tree widgets keep them: `{"name": ..., "children": [...]}`."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from epboxe.ontology.model import Text
from epboxe.ontology.tabular.path_trees import PathRow, convert_paths
from epboxe.ontology.tabular.rows import ConceptRow, Layout
from epboxe.spreadsheets.cells import format_cell, split_cell
from epboxe.spreadsheets.columns import find_columns
from epboxe.spreadsheets.json_records import parse_document
from epboxe.spreadsheets.table import Table

_CHILD_FIELDS = "children", "subcategories", "narrower"
_NESTED_OBJECTS = re.compile(rf'"(?:{"|".join(_CHILD_FIELDS)})"\s*:\s*\[\s*\{{')
_OTHER_LABEL_FIELDS = "title", "text"


def _iter_paths(nodes: Sequence[Any], steps: Sequence[str], table: Table) -> Iterator[PathRow]:
    """Yield the paths of `nodes` and of their descendants, below `steps`. `table` counts the objects as its rows."""
    for node in nodes:
        number = len(table.rows) + 1
        table.rows.append((number, []))
        node = node if isinstance(node, dict) else {"name": node}
        fields = [field for field in node if field not in _CHILD_FIELDS]
        cells = {role: format_cell(node[fields[index]]) for role, index in find_columns(fields).items()}
        label = cells.get("term") or next((format_cell(node[name]) for name in _OTHER_LABEL_FIELDS if name in node), "")
        if not label:
            location = f"under {steps[-1]!r}" if steps else "at the top"
            raise table.make_error(number, f"an object {location} has no label: give it a 'name' or a 'label'")
        row = ConceptRow(table, number, cells.get("id", ""))
        row.definitions = [Text(cells["definition"])] if cells.get("definition") else []
        row.synonyms = [Text(synonym) for synonym in split_cell(cells.get("synonyms", ""))]
        yield PathRow([*steps, label], row)
        for field in _CHILD_FIELDS:
            children = node.get(field) or []
            yield from _iter_paths(children if isinstance(children, list) else [children], [*steps, label], table)


def _read_tree(text: str, table: Table) -> list[ConceptRow]:
    document = parse_document(text, table.name)
    roots = document if isinstance(document, list) else [document]
    return convert_paths(_iter_paths(roots, [], table), merge_repeated_subtrees=True)


def find_json_tree(text: str, name: str) -> Layout | None:
    """Return the layout of the JSON `text`, the content of the file `name`, if its objects nest; None otherwise."""
    if not _NESTED_OBJECTS.search(text):
        return None
    table = Table(name, [])
    return Layout(table, "nested JSON objects", partial(_read_tree, text, table))
