"""A row for a concept and its parents or children: ID and parent ID, pairs of labels, ROBOT and SKOS sheets."""

import re
from dataclasses import replace
from functools import partial

from epboxe.core.errors import EpboxeError
from epboxe.core.terms import casefold_label
from epboxe.ontology.tabular.expressions import has_marked_restriction
from epboxe.ontology.tabular.references import is_expression_column, is_id_like
from epboxe.ontology.tabular.roles import ColumnRoles, HierarchyColumns
from epboxe.ontology.tabular.rows import ConceptRow, Layout, Reference, RowParser, iter_accepted_rows
from epboxe.spreadsheets.cells import split_cell
from epboxe.spreadsheets.columns import Column, is_plural_name, normalize_column_name
from epboxe.spreadsheets.headerless import check_pair_order, reject_prose
from epboxe.spreadsheets.table import Table

_ID_NAME = re.compile("(?:id|identifier|code|key|iri|uri|curie|notation|number|no|nr|slug)$")
_LIST_PUNCTUATION = re.compile(r"""[|;,\[\]"' ]+""")
_CLASS_TYPES = ("", "class", "owlclass", "concept", "skosconcept", "rdfsclass")
_INDIVIDUAL_TYPES = ("individual", "namedindividual", "owlindividual", "owlnamedindividual")
_OTHER_ENTITY_TYPE = re.compile(
    "(?:owl|rdfs?)?(?:(?:object|data|datatype|annotation)property|datatype)|skos(?:ordered)?collection|skosconceptscheme"
)


def _count_matches(table: Table, index: int, names: set[str]) -> int:
    """Return how many of `names` are cells of the column `index`."""
    return len(names.intersection(table.get_cells(index)))


def _list_reference_names(roles: ColumnRoles) -> set[str]:
    """Return the cells of the preferred column of parents or children, and the IDs that they may list."""
    column = next(column for role in ("parent_id", "hypernym", "children") for column in roles.get_columns(role))
    cells = set(roles.table.get_cells(column.index))
    names = {name.removesuffix(".0") for name in _LIST_PUNCTUATION.split("|".join(cells))}
    return (cells | names) - {""}


def _select_id_column(roles: ColumnRoles) -> None:
    """Give the role `id` to the column that the parents refer to, among those with a name like an ID's."""
    table = roles.table
    if roles.options.id is not None or table.directives:
        return
    default_index = roles.get_index("id")
    candidates = [
        index
        for index, name in enumerate(table.header)
        if roles.get_role(index) in ("", "id") and _ID_NAME.search(normalize_column_name(name))
        if not normalize_column_name(name).startswith(("parent", "broader"))
    ]
    if not set(candidates) - {default_index}:
        return
    names = _list_reference_names(roles)
    parent_name = normalize_column_name(roles.format_columns("parent_id") or roles.format_columns("hypernym"))

    def rank_candidate(index: int) -> tuple[int, bool, bool]:
        is_named_by_parent = parent_name.endswith(normalize_column_name(table.header[index]))
        return _count_matches(table, index, names), is_named_by_parent, index == default_index

    best_index = max(candidates, key=rank_candidate)
    label_index = roles.get_index("term")
    label_count = 0 if label_index is None else _count_matches(table, label_index, names)
    if _count_matches(table, best_index, names) > label_count:
        roles.assign_role("id", best_index)


def _find_unnamed_id_error(roles: ColumnRoles) -> EpboxeError | None:
    """Return the error for a table with no ID column whose parents are IDs or another column's keys; else None."""
    table = roles.table
    columns = roles.get_columns("hypernym")
    label_index = roles.get_index("term")
    if roles.get_index("id") is not None or not columns or label_index is None:
        return None
    parents = set(table.get_cells(columns[0].index)) - {""}
    if not parents or _count_matches(table, label_index, parents):
        return None
    problem = f"the column {columns[0].name!r} holds IDs"
    first_number = next(number for number, cells in table.iter_rows() if cells[columns[0].index])
    for index in roles.find_unassigned():
        cells = table.get_cells(index)
        is_key = len(set(cells)) == len(cells) and cells != table.get_cells(columns[0].index)
        if is_key and 2 * _count_matches(table, index, parents) > len(parents):
            name = roles.get_name(index)
            return table.make_error(first_number, f"{problem} from the column {name!r}: give --id-column {name!r}")
    if columns[0].key != "hypernym" and all(is_id_like(parent.lstrip("-")) for parent in parents):
        hint = f"name the column that defines them with --id-column, one of {table.format_column_names()}"
        return table.make_error(first_number, f"{problem}: {hint}")
    return None


def _find_merged_cell_error(roles: ColumnRoles) -> EpboxeError | None:
    """Return the error for a table like `Category, Item` with a blank category, which may repeat the one above."""
    table = roles.table
    category_index = roles.get_index("hypernym")
    label_index = roles.get_index("term")
    if (
        not roles.has_weak_parent_column
        or category_index is None
        or label_index is None
        or label_index < category_index
    ):
        return None
    categories = table.get_cells(category_index)
    if "" not in categories[1:] or not categories[0] or _count_matches(table, label_index, set(categories) - {""}):
        return None
    number = next(number for number, cells in table.iter_rows() if not cells[category_index])
    problem = f"the blank {roles.get_name(category_index)!r} may repeat the cell above or mean no parent"
    return table.make_error(number, f"{problem}: fill it in, or give --level-column or --parent-column")


def _find_column_error(roles: ColumnRoles) -> EpboxeError | None:
    """Return the error for a column of parents that cannot be read as it stands, or None."""
    return _find_unnamed_id_error(roles) or _find_merged_cell_error(roles)


class _EdgeParser:
    """Reads a concept with its parents and children from the columns that `roles` gives."""

    def __init__(self, roles: ColumnRoles) -> None:
        self._row_parser = RowParser(roles)
        self._parent_id_columns = roles.get_columns("parent_id")
        self._parent_columns = roles.get_columns("hypernym")
        self._children_columns = roles.get_columns("children")
        self._class_type_index = roles.get_index("class_type")
        self._type_columns = roles.get_columns("entity_type") or roles.get_columns("type")

    def _parse_parents(self, cells: list[str]) -> list[Reference]:
        """Return the parent IDs in `cells` or, if there are none, the parent labels."""
        columns = self._parent_columns
        if self._class_type_index is not None and cells[self._class_type_index].lower() == "disjoint":
            columns = [column for column in columns if column.key not in ("C %", "CI")]
        labels = [Reference(cells[column.index], column) for column in columns if cells[column.index]]
        ids = [Reference(cells[column.index], column) for column in self._parent_id_columns if cells[column.index]]
        if len(ids) == len(labels) == 1 and not re.search("[|;,]", ids[0].cell):
            return [ids[0]._replace(label=labels[0].cell)]
        return ids or labels

    def _apply_entity_type(self, row: ConceptRow, cell: str, column: Column) -> None:
        """Record in `row` whether the `cell` of a type `column` makes it an individual, or no concept at all."""
        entity_type = normalize_column_name(cell)
        if _OTHER_ENTITY_TYPE.fullmatch(entity_type):
            row.is_concept = False
        elif entity_type in _INDIVIDUAL_TYPES:
            row.is_individual = True
        elif column.key == "TYPE" and entity_type not in _CLASS_TYPES:  # ROBOT: the class of an individual
            row.is_individual = True
            row.parents = [*row.parents, Reference(cell, replace(column, key="TYPE %"))]

    def parse_row(self, number: int, cells: list[str]) -> ConceptRow:
        """Return the concept and the references in the `cells` of the row `number`."""
        row = self._row_parser.parse_row(number, cells)
        row.parents = self._parse_parents(cells)
        if self._children_columns:
            row.children = [
                Reference(cells[column.index], column) for column in self._children_columns if cells[column.index]
            ]
        for column in self._type_columns:
            self._apply_entity_type(row, cells[column.index], column)
        return row


def _read_edge_rows(roles: ColumnRoles) -> list[ConceptRow]:
    """Return the concepts of a table that has a label and parents or children a row."""
    if error := _find_column_error(roles):
        raise error
    parser = _EdgeParser(roles)
    rows = []
    for number, cells in iter_accepted_rows(roles):
        row = parser.parse_row(number, cells)
        if row.id or row.labels:
            rows.append(row)
        elif row.parents or row.children:
            raise row.make_error("a parent stands here with no term: fill the term in on every row")
    return rows


def _needs_defined_terms(table: Table, label_index: int, parent_column: Column) -> bool:
    """Return whether a cell of `parent_column` splits correctly only with the table's own labels at hand.

    A pair table splits every cell under a plural name and none under a singular one, and knows no class expressions.
    """
    cells = {casefold_label(cell) for cell in set(table.get_cells(parent_column.index)) if re.search("[|;,'_:]", cell)}
    labels = set(map(casefold_label, set(table.get_cells(label_index)))) if cells else set()
    is_plural = is_plural_name(parent_column.name)
    for cell in cells:
        if cell in labels:
            if is_plural and len(split_cell(cell)) > 1:
                return True
            continue
        parts = split_cell(cell)
        lists_labels = len(parts) > 1 and labels.issuperset(parts)
        if has_marked_restriction(cell) or (lists_labels and not is_plural):
            return True
    return False


def _is_plain_pairs(roles: ColumnRoles) -> bool:
    """Return whether a table is no more than pairs of labels under the names that any pair table has."""
    table = roles.table
    label_index = roles.get_index("term")
    columns = roles.get_columns("hypernym")
    if len(columns) != 1 or label_index is None or table.directives or is_expression_column(columns[0]):
        return False
    if (label_index, columns[0].index) != (table.columns.get("term"), table.columns.get("hypernym")):
        return False
    id_index = roles.get_index("id")
    parents = set(table.get_cells(columns[0].index))
    if id_index is not None:
        refers_to_ids = _count_matches(table, id_index, _list_reference_names(roles)) > 0
        if "" in parents or refers_to_ids or roles.get_columns("parent_id") or all(map(is_id_like, parents)):
            return False
    if roles.get_columns("children") or roles.get_columns("obsolete"):
        return False
    return not _needs_defined_terms(table, label_index, columns[0])


def _is_skos_sheet(roles: ColumnRoles) -> bool:
    """Return whether a table is a sheet of concepts from VocExcel or xls2rdf."""
    label_keys = [column.key for column in roles.get_columns("term")]
    id_keys = [column.key for column in roles.get_columns("id")]
    if id_keys and "skospreflabel" in label_keys:
        return True
    return bool(id_keys) and id_keys[0] in ("conceptiri", "concepturi") and bool(label_keys)


def _describe_layout(roles: ColumnRoles) -> str:
    """Return which columns hold the IDs, labels, parents and children, for the summary of what was read."""
    columns_by_content = {
        "IDs": roles.format_columns("id"),
        "labels": roles.format_columns("term"),
        "parents": roles.format_columns("parent_id", "hypernym"),
        "children": roles.format_columns("children"),
    }
    parts = [f"{content} in {columns}" for content, columns in columns_by_content.items() if columns]
    return f"{'a ROBOT template' if roles.table.directives else 'a table'} with {', '.join(parts)}"


def find_edge_layout(roles: ColumnRoles) -> Layout | None:
    """Return the layout of a table with columns for labels and for parents or children; None if it lacks one."""
    table = roles.table
    is_skos = _is_skos_sheet(roles)
    if not roles.has_parent_column and not is_skos:
        return None
    roles.infer_label_column()
    if roles.has_parent_column:
        _select_id_column(roles)
    if roles.get_index("term") is None:
        return None
    is_plain_pairs = not is_skos and _is_plain_pairs(roles) and _find_column_error(roles) is None
    return Layout(table, _describe_layout(roles), partial(_read_edge_rows, roles), is_plain_pairs, is_skos)


def _read_bare_pairs(table: Table) -> list[ConceptRow]:
    """Return the concepts of a table of two columns and no header, after the checks that training pairs get."""
    reject_prose(table, "term, parent")
    if table.is_file:
        check_pair_order(table, [row for row in table.filled_rows if len(row[1]) > 1])
    return _read_edge_rows(ColumnRoles(replace(table, header=["term", "parent"]), HierarchyColumns()))


def find_bare_pair_layout(table: Table) -> Layout | None:
    """Return the layout of a table that has no header and two columns, a term and its parent."""
    if table.header or table.column_count != 2:
        return None
    return Layout(table, "pairs of a term and its parent", partial(_read_bare_pairs, table), is_plain_pairs=True)
