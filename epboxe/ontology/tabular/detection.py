"""Which layout a table has. It is known by the user's options, by the header or by the form, and never guessed."""

from collections.abc import Sequence

import pandas as pd

from epboxe.core.errors import EpboxeError
from epboxe.ontology.iris import IRI
from epboxe.ontology.model import Ontology
from epboxe.ontology.tabular.building import build_ontology
from epboxe.ontology.tabular.codes import find_code_index, make_code_layout
from epboxe.ontology.tabular.edges import find_bare_pair_layout, find_edge_layout
from epboxe.ontology.tabular.json_trees import find_json_tree
from epboxe.ontology.tabular.levels import is_parent_child_pair, make_level_layout
from epboxe.ontology.tabular.outlines import find_cell_outline, find_text_outline
from epboxe.ontology.tabular.paths import find_path_index, make_path_layout, parse_path_lines
from epboxe.ontology.tabular.roles import ColumnRoles, HierarchyColumns
from epboxe.ontology.tabular.rows import Layout
from epboxe.ontology.tabular.thesaurus_entries import find_thesaurus_layout
from epboxe.spreadsheets.columns import normalize_column_name
from epboxe.spreadsheets.headerless import reject_prose, resolve_first_row
from epboxe.spreadsheets.json_records import is_json
from epboxe.spreadsheets.level_names import Level, find_levels
from epboxe.spreadsheets.limits import MAX_TABLE_BYTES, check_limit
from epboxe.spreadsheets.loading import convert_frame, format_sheet_titles, parse_text, parse_workbook
from epboxe.spreadsheets.parsing import ZIP_SIGNATURE, decode_text, remove_code_fence
from epboxe.spreadsheets.table import Table

_LAYOUT_HINT = (
    "name two columns 'term' and 'parent', or give --label-column with --parent-column (and --id-column) or with"
    " --code-column, or give --path-column, or a --level-column for each level"
)


def _find_named_layout(roles: ColumnRoles) -> Layout | None:
    """Return the layout that the user's path, code or level columns select."""
    options = roles.options
    find_column = roles.table.find_column
    if options.path is not None:
        return make_path_layout(roles, find_column(options.path))
    if options.code is not None:
        return make_code_layout(roles, find_column(options.code))
    return make_level_layout(roles, [Level(find_column(column)) for column in options.levels])


def _find_layout_without_parents(roles: ColumnRoles) -> Layout | None:
    """Return the layout of a table that has at most a `category` column for parents: levels, a path or codes."""
    if levels := find_levels(roles.table.header):
        if not is_parent_child_pair(roles, levels):
            return make_level_layout(roles, levels)
        roles.assign_role("hypernym", levels[0].label_index)
        roles.assign_role("term", levels[1].label_index)
        return None
    if (code_index := find_code_index(roles)) is not None and not roles.has_parent_column:
        return make_code_layout(roles, code_index)
    path_index = find_path_index(roles)
    return None if path_index is None else make_path_layout(roles, path_index)


def _find_layout(table: Table, options: HierarchyColumns) -> Layout | None:
    """Return the layout of `table`, or None if nothing identifies one. A column of parents wins over other forms."""
    if options.named_columns:
        table = resolve_first_row(table)
    roles = ColumnRoles(table, options)
    if options.path is not None or options.code is not None or options.levels:
        return _find_named_layout(roles)
    roles.infer_parent_columns()
    if not roles.has_parent_column or roles.has_weak_parent_column:
        return _find_layout_without_parents(roles) or find_edge_layout(roles) or find_cell_outline(table)
    parent_index = roles.get_index("hypernym")
    if parent_index is not None and roles.get_index("parent_id") is None and find_path_index(roles) == parent_index:
        return make_path_layout(roles, parent_index)
    return find_edge_layout(roles)


def _find_text_layout(text: str, name: str) -> Layout | None:
    """Return the layout of `text`, the content of the file `name`, if it is a hierarchy but no table."""
    if is_json(text):
        return find_json_tree(text, name)
    return find_thesaurus_layout(text, name) or find_text_outline(text, name)


def _find_layouts(
    content: bytes | pd.DataFrame, name: str, options: HierarchyColumns
) -> tuple[list[Table], list[Layout]]:
    """Return the tables in `content`, and the layouts of those that have one."""
    if not isinstance(content, bytes):
        tables = [convert_frame(content, options.header_name)]
    elif content.startswith(ZIP_SIGNATURE):
        tables = parse_workbook(content, name, options.sheet, options.header_name)
        if options.header_name:
            tables = [table for table in tables if table.header] or tables
    else:
        check_limit(len(content), MAX_TABLE_BYTES, "bytes after decompression", name)
        text = remove_code_fence(decode_text(content, name))
        path_table = None
        if not options.named_columns:
            path_table = None if is_json(text) else parse_path_lines(text, name)
            if path_table is None and (layout := _find_text_layout(text, name)):
                return [], [layout]
        tables = [path_table or parse_text(text, name, options.header_name)]
    return tables, [layout for table in tables if (layout := _find_layout(table, options))]


def _make_layout_error(tables: Sequence[Table], name: str) -> EpboxeError:
    """Return the error for `tables` with no layout, which shows the columns of the most likely one."""
    if not tables:
        return EpboxeError(f"{name} is empty: give a table of terms and their parents")
    table = max(tables, key=lambda table: (bool(table.header), len(table.filled_rows)))
    if not table.header:
        reject_prose(table, "term, parent")
    columns = "the columns are" if table.header else "the first row is"
    return EpboxeError(
        f"{table.name}: no hierarchy is recognized; {columns} {table.format_column_names()}: {_LAYOUT_HINT}"
    )


def _select_layouts(tables: Sequence[Table], layouts: Sequence[Layout], name: str) -> Sequence[Layout]:
    """Return the `layouts` to read: the only one, or all sheets of a SKOS workbook, or else headerless pairs."""
    layouts = layouts or [layout for table in tables if len(tables) == 1 and (layout := find_bare_pair_layout(table))]
    if not layouts:
        raise _make_layout_error(tables, name)
    if skos_layouts := [layout for layout in layouts if layout.is_skos]:
        return skos_layouts
    if len(layouts) > 1:
        titles = format_sheet_titles(layout.table for layout in layouts[:2])
        raise EpboxeError(f"{name}: the sheets {titles} could both hold the hierarchy: pick one with --ontology-sheet")
    if layouts[0].table.is_ranking:
        raise EpboxeError(f"{name} holds ranked suggestions, not an ontology: name the ontology's own file")
    return layouts


def _find_prefixes(tables: Sequence[Table]) -> dict[str, str]:
    """Return the prefixes of xls2rdf's `PREFIX` rows above a header, and of VocExcel's sheet of prefixes."""
    declarations = []
    for table in tables:
        is_prefix_sheet = "prefix" in format_sheet_titles([table]).lower() and len(tables) > 1
        for _, cells in table.title_rows + (table.rows if is_prefix_sheet or not table.header else []):
            if len(cells) > 2 and normalize_column_name(cells[0]) == "prefix":
                declarations.append(cells[1:3])
            elif len(cells) > 1 and is_prefix_sheet:
                declarations.append(cells[:2])
    stripped = [(prefix.strip(": "), namespace.strip("<> ")) for prefix, namespace in declarations]
    return {prefix: namespace for prefix, namespace in stripped if IRI.fullmatch(namespace)}


def read_hierarchy(
    content: bytes | pd.DataFrame, name: str, columns: HierarchyColumns | None = None, context: Ontology | None = None
) -> Ontology:
    """Return the hierarchy in a table, a workbook, a list of paths or an outline.

    `content` is a DataFrame, or the decompressed bytes of the file `name`. `columns` names the columns that the header
    does not identify. A parent may also be a concept of `context`, by ID or by label; the result then has a concept
    with only that ID. Raises `EpboxeError` if no layout is recognized, a parent ID is undefined or an ID is repeated.
    """
    tables, layouts = _find_layouts(content, name, columns or HierarchyColumns())
    selected_layouts = _select_layouts(tables, layouts, name)
    rows = []
    for layout in selected_layouts:
        if not layout.is_skos:  # a SKOS sheet has its scheme and prefixes above the header
            layout.table.report_header()
        rows += layout.read_rows()
    is_skos = selected_layouts[0].is_skos
    ontology = build_ontology(rows, _find_prefixes(tables) if is_skos else {}, context)
    ontology.source_format = selected_layouts[0].description
    if is_skos and all(concept.iri for concept in ontology.concepts.values()):
        ontology.kind = "skos"
    return ontology


def is_hierarchy(content: bytes | pd.DataFrame, name: str, sheet: str | int | None = None) -> bool:
    """Return whether `content` needs `read_hierarchy`: it has a layout, and is not plain pairs, a review or a ranking.

    `content` and `name` are as for `read_hierarchy`, and `sheet` selects a workbook's sheet.
    """
    tables, layouts = _find_layouts(content, name, HierarchyColumns(sheet=sheet))
    if any(table.is_review or table.is_ranking for table in tables):
        return False
    return any(not layout.is_plain_pairs for layout in layouts)
