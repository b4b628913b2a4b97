"""A path a row, such as `Music > Jazz > Bebop`: alone on its line, or in a column beside others."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from epboxe.core.terms import normalize_whitespace
from epboxe.ontology.tabular.path_trees import PathRow, append_labels, convert_paths
from epboxe.ontology.tabular.references import is_id_like
from epboxe.ontology.tabular.roles import ColumnRoles, HierarchyColumns
from epboxe.ontology.tabular.rows import ConceptRow, Layout, Reference, RowParser, iter_accepted_rows
from epboxe.spreadsheets.cells import parse_list_literal, split_at
from epboxe.spreadsheets.columns import Column, find_columns, infer_role
from epboxe.spreadsheets.headerless import SAMPLE_ROW_COUNT
from epboxe.spreadsheets.loading import find_header_line, get_sample_lines
from epboxe.spreadsheets.parsing import SEPARATORS, split_lines, split_table, unquote_cell
from epboxe.spreadsheets.table import Table

# `>` between two steps, but not `->`, `>=` or a comparison such as `age > 65`.
_ARROW = re.compile(r"[^\s>=-] ?[>»›] ?(?![\d.,]+(?:\s|$))[^\s>=]")
_ARROW_SEPARATORS = (" > ", ">", "»", "›")
# Labels hold these too, and `→` may point at the parent, so they count only in a column that is named as a path.
_OTHER_SEPARATORS = ("→", "::", "|", "\\", " / ", "/", ";")
_ID_PREFIX = re.compile(r"(\d+|gid://\S+) [-:] (.*)")  # as in Google's and Shopify's product taxonomies
_NUMBER = re.compile(r"[\d.,% -]*")
_MIN_PATH_SHARE = 1 / 3  # the other rows may be roots


def _has_arrows(cells: Sequence[str]) -> bool:
    """Return whether enough of the non-blank `cells` have an arrow between two steps."""
    cells = [cell for cell in cells if cell and not cell.startswith("#")]
    return sum(bool(_ARROW.search(cell)) for cell in cells) >= _MIN_PATH_SHARE * len(cells) > 0


def _is_bracketed(cell: str) -> bool:
    return cell.startswith("[") and cell.endswith("]")


def _find_step_separator(cells: Sequence[str]) -> str:
    """Return the separator of the steps in the path column `cells`; `[` for lists in brackets."""
    if 2 * sum(map(_is_bracketed, cells)) > sum(map(bool, cells)):
        return "["
    text = "\n".join(cells)
    for separator in (" -> ", " >> ", *_ARROW_SEPARATORS, *_OTHER_SEPARATORS):
        if sum(separator in cell for cell in cells) >= max(1, _MIN_PATH_SHARE * sum(map(bool, cells))):
            return separator
    return next((separator for separator in (*_ARROW_SEPARATORS, *_OTHER_SEPARATORS, ".") if separator in text), ">")


def _split_path(cell: str, separator: str) -> list[str]:
    """Return the steps of the path `cell`."""
    if separator == "[":
        return parse_list_literal(cell) or split_at(cell.removeprefix("[").removesuffix("]"), ",")
    if separator == " > ":
        cell = cell.removesuffix(" >")
    return split_at(cell, separator)


def _has_shared_steps(cells: Sequence[str]) -> bool:
    """Return whether two different paths among `cells` start with the same step."""
    separator = _find_step_separator(cells)
    first_steps = [steps[0] for cell in set(cells) if (steps := _split_path(cell, separator))]
    return len(set(first_steps)) < len(first_steps)


def _find_column_separator(lines: Sequence[str]) -> str | None:
    """Return the separator between the paths and another column in most `lines`, or None if the paths are alone.

    In a label, a comma has a space after it (`Food, Beverages`) or is part of a chemical name (`1,2-diol`).
    """
    for separator in map(re.escape, SEPARATORS):
        boundary = re.compile(rf"{separator}(?! |\d+-)|^\d+{separator} |{separator} *[\d.]+$")
        if 2 * sum(bool(boundary.search(line)) for line in lines) > len(lines):
            return separator[-1]
    return None


def parse_path_lines(text: str, name: str) -> Table | None:
    """Return the table of `text` if it has no header and its lines hold paths; None otherwise.

    The general reader would split a path list at the commas in its labels.
    """
    lines = [line.strip() for line in get_sample_lines(text) if line.strip() and not line.startswith("#")]
    if not _has_arrows(list(map(normalize_whitespace, lines))) or find_header_line(text, name) is not None:
        return None
    separator = _find_column_separator(lines)
    if separator is None:
        rows = [(number, [unquote_cell(line.strip())]) for number, line in enumerate(split_lines(text, name), 1)]
    else:
        rows = split_table(text, separator, name)
    rows = [(number, cells) for number, cells in rows if cells and not cells[0].startswith("#")]
    return Table(name, rows, separator=separator)


def find_path_index(roles: ColumnRoles) -> int | None:
    """Return the column that holds paths, by its name or else by its arrows; None if there is none."""
    table = roles.table
    if (index := roles.get_index("path")) is not None:
        return index
    if len(named_indices := roles.find_unassigned("path")) == 1:
        return named_indices[0]
    indices = []
    for index in range(table.column_count):
        cells = table.get_cells(index, SAMPLE_ROW_COUNT)
        is_free = roles.get_role(index) in ("", "term", "hypernym")
        if is_free and _has_arrows(cells) and (table.column_count == 1 or _has_shared_steps(cells)):
            indices.append(index)
    return indices[0] if len(indices) == 1 else None


def _name_columns(table: Table, path_index: int) -> Table:
    """Return `table`, which has no known header, with its first row as the header or else with generated names."""
    number, first_cells = table.filled_rows[0]
    cells = table.get_cells(path_index)
    separator = _find_step_separator(cells)
    is_step = len(_split_path(cells[0], separator)) > 1 or any(cell.startswith(cells[0]) for cell in cells[1:])
    if not is_step and any(find_columns([cell]) or infer_role(cell) for cell in first_cells):
        return table.promote_header(number)
    names = [""] * table.column_count
    names[path_index] = "path"
    for index in set(range(table.column_count)) - {path_index}:
        other_cells = [cell for cell in table.get_cells(index) if cell]
        is_identifier = all(map(is_id_like, other_cells))
        if index == 0 and is_identifier and len(set(other_cells)) == len(cells):
            names[index] = "id"
        elif not is_identifier and not all(map(_NUMBER.fullmatch, other_cells)):
            problem = f"column {path_index + 1} holds paths, and column {index + 1} may hold labels or anything else"
            raise table.make_error(number, f"{problem}: add a header row, or give --path-column and --label-column")
    widths = {len(raw_cells) for _, raw_cells in table.rows if len(raw_cells) > 1 and any(raw_cells)}
    return replace(table, header=names[: max(min(widths, default=1), path_index + 1)])


def _convert_id_paths(paths: Sequence[PathRow], column: Column) -> list[ConceptRow]:
    """Return the rows of `paths` whose steps are IDs, as in `1/4/9`, each under the last ID that is not its own."""
    rows = []
    for steps, row, _ in paths:
        ancestor_ids = steps[:-1] if steps and steps[-1] == row.id else steps
        rows.append(replace(row, parents=[Reference(parent_id, column) for parent_id in ancestor_ids[-1:]]))
    return rows


def _has_id_steps(paths: Sequence[PathRow]) -> bool:
    """Return whether the steps of `paths` are the IDs of labelled rows."""
    ids = {path.row.id for path in paths if path.row.labels and path.row.id != path.row.label}
    steps = {step for path in paths for step in path.steps}
    return 2 * len(steps & ids) > len(steps)


def _read_path_rows(roles: ColumnRoles, path_index: int) -> list[ConceptRow]:
    """Return the concepts of a table whose column `path_index` holds paths."""
    if not roles.table.header and not roles.options.named_columns:
        roles = ColumnRoles(_name_columns(roles.table, path_index), HierarchyColumns())
    table = roles.table
    roles.claim_columns([path_index])
    for role in "id", "term":
        if roles.get_index(role) is None and len(indices := roles.find_unassigned(role)) == 1:
            roles.assign_role(role, indices[0])
    parser = RowParser(roles)
    separator = _find_step_separator(table.get_cells(path_index))
    paths = []
    for number, cells in iter_accepted_rows(roles):
        row = parser.parse_row(number, cells)
        cell = cells[path_index]
        if not row.id and (match := _ID_PREFIX.fullmatch(cell)):
            row.id, cell = match.groups()
        paths.append(PathRow(_split_path(cell, separator), row))
    if _has_id_steps(paths):
        return _convert_id_paths(paths, Column(path_index, roles.get_name(path_index), "parent_id"))
    return convert_paths(append_labels(paths))


def make_path_layout(roles: ColumnRoles, path_index: int) -> Layout:
    """Return the layout of a table whose column `path_index` holds paths."""
    table = roles.table
    description = "a list of paths" if table.column_count == 1 else f"paths in column {roles.get_name(path_index)!r}"
    return Layout(table, description, partial(_read_path_rows, roles, path_index))
