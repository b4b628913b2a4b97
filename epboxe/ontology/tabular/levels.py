"""A column for each level: filled on every row, or indented, so that a blank cell on the left repeats the one above."""

from collections.abc import Sequence
from functools import partial

from epboxe.core.terms import casefold_label
from epboxe.ontology.tabular.path_trees import PathRow, append_labels, convert_paths
from epboxe.ontology.tabular.roles import ColumnRoles
from epboxe.ontology.tabular.rows import ConceptRow, Layout, RowParser, iter_accepted_rows
from epboxe.spreadsheets.columns import normalize_column_name
from epboxe.spreadsheets.level_names import Level
from epboxe.spreadsheets.table import Table

_LEAF_KEYS = ("product", "productname", "itemname", "title")
_DETAIL_ROLES = ("term", "id", "definition", "synonyms", "type", "obsolete", "decision", "language")

type _Step = tuple[str, str]  # the label and the ID at one level; both are empty if the row skips the level


def is_parent_child_pair(roles: ColumnRoles, levels: Sequence[Level]) -> bool:
    """Return whether `levels` are two columns like `Category, Subcategory` that hold an edge a row.

    They do unless a label column follows them or blank cells indent them. A subcategory may then be a category too.
    """
    table = roles.table
    if len(levels) != 2 or any(level.id_index is not None for level in levels):
        return False
    parent_index, child_index = (level.label_index for level in levels)
    has_leaf_column = roles.get_index("term") not in (None, parent_index, child_index) or _find_leaf_indices(roles)
    if has_leaf_column or not normalize_column_name(table.header[child_index]).startswith("sub"):
        return False
    parents = set(table.get_cells(parent_index))
    children = set(table.get_cells(child_index))
    return "" not in children and ("" not in parents or bool(parents & children))


def _find_leaf_indices(roles: ColumnRoles) -> list[int]:
    """Return the columns without a role whose names, such as "Product", make them the last level."""
    return [index for index in roles.find_unassigned() if normalize_column_name(roles.get_name(index)) in _LEAF_KEYS]


def _list_indices(levels: Sequence[Level]) -> list[int]:
    """Return the indices of the label and ID columns of `levels`."""
    return [index for level in levels for index in level if index is not None]


def _add_unnamed_levels(table: Table, levels: Sequence[Level]) -> list[Level]:
    """Return `levels` and the unnamed columns after them whose cells are alone in their rows, as deeper levels."""
    levels = list(levels)
    for index in range(levels[-1].label_index + 1, table.column_count):
        rows = [cells for _, cells in table.filled_rows if index < len(cells) and cells[index]]
        is_named = index < len(table.header) and table.header[index]
        if is_named or not rows or any(any(cells[:index]) for cells in rows):
            break
        levels.append(Level(index))
    return levels


def _complete_steps(steps: list[_Step], previous_steps: list[_Step], row: ConceptRow) -> list[_Step]:
    """Return the `steps` of `row` up to the last filled one, with the leading blanks taken from `previous_steps`."""
    filled_depths = [depth for depth, (label, _) in enumerate(steps) if label]
    first_depth = filled_depths[0]
    if first_depth > len(previous_steps):
        problem = f"{steps[first_depth][0]!r} is at level {first_depth + 1}, but no row above is at level {first_depth}"
        raise row.make_error(f"{problem}: fill in its parent")
    steps = previous_steps[:first_depth] + steps[first_depth : filled_depths[-1] + 1]
    for depth in range(first_depth + 1, min(len(steps), len(previous_steps))):
        if not steps[depth][0] and previous_steps[depth][0] and steps[:depth] == previous_steps[:depth]:
            problem = f"the blank level {depth + 1} may repeat {previous_steps[depth][0]!r} or be skipped"
            raise row.make_error(f"{problem}: fill it in, or move the cells after it to the left")
    return steps


def _make_path(steps: list[_Step], row: ConceptRow) -> PathRow:
    """Return the path of `steps`, without skipped levels and without a label that only pads a short branch."""
    labels: list[str] = []
    ids = []
    for label, step_id in steps:
        is_padding = bool(labels) and not step_id and casefold_label(label) == casefold_label(labels[-1])
        if label and not is_padding:
            labels.append(label)
            ids.append(step_id)
    return PathRow(labels, row, ids)


def _read_level_rows(roles: ColumnRoles, levels: Sequence[Level]) -> list[ConceptRow]:
    """Return the concepts of a table with the columns `levels`. The other cells describe a row's last level."""
    used_indices = [column.index for role in _DETAIL_ROLES for column in roles.get_columns(role)]
    roles.table.warn_of_unused_columns((), _list_indices(levels) + used_indices)
    parser = RowParser(roles)
    paths = []
    steps: list[_Step] = []
    for number, cells in iter_accepted_rows(roles):
        row = parser.parse_row(number, cells)
        row_steps = [(cells[index], "" if id_index is None else cells[id_index]) for index, id_index in levels]
        if any(label for label, _ in row_steps):
            steps = _complete_steps(row_steps, steps, row)
        elif not row.labels:
            continue
        paths.append(_make_path(steps, row))
    return convert_paths(append_labels(paths), merge_repeated_subtrees=True)


def make_level_layout(roles: ColumnRoles, levels: Sequence[Level]) -> Layout:
    """Return the layout of a table with the columns `levels`, top level first."""
    levels = _add_unnamed_levels(roles.table, levels)
    roles.claim_columns(_list_indices(levels))
    if roles.get_index("term") is None and len(leaf_indices := _find_leaf_indices(roles)) == 1:
        roles.assign_role("term", leaf_indices[0])
    last_name = roles.format_columns("term") or repr(roles.get_name(levels[-1].label_index))
    description = f"a table of levels from column {roles.get_name(levels[0].label_index)!r} down to {last_name}"
    return Layout(roles.table, description, partial(_read_level_rows, roles, levels))
