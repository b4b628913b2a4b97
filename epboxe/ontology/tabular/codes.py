"""Nested codes, each of which starts with its parent's: `11`, `111` as in NAICS, or `A01`, `A01.111` as in MeSH."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial

from epboxe.ontology.tabular.roles import ColumnRoles
from epboxe.ontology.tabular.rows import ConceptRow, Layout, RowParser, iter_accepted_rows
from epboxe.spreadsheets.cells import split_at
from epboxe.spreadsheets.columns import normalize_column_name
from epboxe.spreadsheets.limits import MAX_HIERARCHY_DEPTH, check_limit

_CODE = re.compile(r"[A-Z]{1,3}|[A-Za-z]{0,3}\d[A-Za-z\d]*(?:[.-][A-Za-z\d]+)*")
_CODE_NAME = re.compile("(?:codes?|notation|treenumbers?|treecodes?|wbs)$")
_RANGE = re.compile(r"(\d\d)-(\d\d)")  # NAICS has the sector 31-33
_MAX_CODE_CHARACTERS = 5 * MAX_HIERARCHY_DEPTH


def _split_codes(cell: str, suffix: str) -> list[str]:
    """Return the codes in `cell` without `suffix`. A MeSH heading has a tree number for each of its positions."""
    return [code.removesuffix(suffix) for code in split_at(cell.replace(";", "|"), "|")]


def _find_code_suffix(cells: list[str]) -> str:
    """Return what follows the codes in `cells`: `.0` if all were saved as floats, or else an optional dot."""
    return ".0" if all(cell.endswith(".0") for cell in cells if cell) else "."


def _is_segmented(codes: Collection[str]) -> bool:
    """Return whether each level of `codes` adds a dot and a segment, so that `1.10` is a sibling of `1.1`.

    In NACE and ICD, whose codes have one dot after a stem of fixed width, each level adds a character instead.
    """
    suffixes_by_stem = defaultdict(set)
    for code in codes:
        stem, dot, suffix = code.partition(".")
        if "." in suffix:
            return True
        if dot:
            suffixes_by_stem[stem].add(suffix)
    if not suffixes_by_stem:
        return False
    stem_widths = set(map(len, suffixes_by_stem))
    is_counted = all(
        suffixes == {str(count) for count in range(1, len(suffixes) + 1)} for suffixes in suffixes_by_stem.values()
    )
    return is_counted or len(stem_widths) > 1 or stem_widths == {1}


def _iter_prefixes(code: str, by_segment: bool) -> Iterator[str]:
    """Yield the codes that the parent of `code` may have, the nearest first."""
    if not by_segment:
        yield from (code[:length] for length in range(len(code) - 1, 0, -1))
    elif "." in code:
        stem = code.rpartition(".")[0]
        yield stem
        yield stem + ".0"  # a numbering may write its top level as 1.0
    elif code[0].isalpha():
        yield code[0]  # MeSH's category A, above A01


def find_parent_codes(codes: Collection[str]) -> tuple[dict[str, str], list[str]]:
    """Return the parent of each of `codes` that has one, and the codes whose parent is missing."""
    by_segment = _is_segmented(codes)
    codes_by_prefix = {code: code for code in codes}
    ranges = {code: match for code in codes if (match := _RANGE.fullmatch(code))}
    for code, match in ranges.items():
        codes_by_prefix |= {f"{prefix:02}": code for prefix in range(int(match[1]), int(match[2]) + 1)}
    parents = {}
    for code in codes:
        candidates = (codes_by_prefix.get(prefix) for prefix in _iter_prefixes(code, by_segment))
        if parent := next((candidate for candidate in candidates if candidate not in (None, code)), None):
            parents[code] = parent
    roots = [code for code in codes if code not in parents and code not in ranges]
    if by_segment:
        min_dot_count = min(code.removesuffix(".0").count(".") for code in codes)
        return parents, [code for code in roots if code.removesuffix(".0").count(".") > min_dot_count]
    # The top level is the shortest codes that have children. Shorter ones, such as NACE's letters, are roots too.
    top_length = min((len(code) for code in parents.values() if code not in ranges), default=0)
    top_length = 2 if ranges else top_length
    return parents, [code for code in roots if len(code) > top_length]


def _is_serial(codes: Collection[str]) -> bool:
    """Return whether `codes` count rows, so that `12` only seems to be under `1`."""
    if not all(code.isdecimal() and code[0] != "0" for code in set(codes) - {"0"}):
        return False
    numbers = [int(code) for code in codes]
    return 2 * len(numbers) > max(numbers) - min(numbers) + 1


def _has_nested_codes(roles: ColumnRoles, index: int) -> bool:
    """Return whether the cells of the column `index` are codes that nest.

    Dotted codes prove that by their form. Others could be IDs that start alike by chance, so their column must be
    named as codes or, with no header, every code must have its parent.
    """
    cells = roles.table.get_cells(index)
    suffix = _find_code_suffix(cells)
    codes = list(dict.fromkeys(code for cell in cells for code in _split_codes(cell, suffix)))
    if not codes or not all(len(code) <= _MAX_CODE_CHARACTERS and _CODE.fullmatch(code) for code in codes):
        return False
    parents, orphans = find_parent_codes(codes)
    if len(parents) <= len(orphans) or _is_serial(codes):
        return False
    if any("." in code for code in parents):
        return True
    if roles.table.header:
        return _CODE_NAME.search(normalize_column_name(roles.get_name(index))) is not None
    return not orphans and min(map(len, codes)) > 1


def find_code_index(roles: ColumnRoles) -> int | None:
    """Return the only column that holds nested codes, or None."""
    table = roles.table
    if not table.header and table.column_count != 2:
        return None
    free_indices = [index for index in range(table.column_count) if roles.get_role(index) in ("", "id", "path")]
    indices = [index for index in free_indices if _has_nested_codes(roles, index)]
    if len(indices) != 1:
        return None
    if not table.header and all(map(_CODE.fullmatch, filter(None, table.get_cells(1 - indices[0])))):
        return None  # pairs of codes
    return indices[0]


def link_codes(coded_rows: list[tuple[str, ConceptRow]]) -> list[ConceptRow]:
    """Return the rows of `coded_rows`, each under the concept of its parent code. A row with no ID gets its code."""
    rows_by_code: dict[str, ConceptRow] = {}
    for code, row in coded_rows:
        check_limit(len(code), _MAX_CODE_CHARACTERS, "characters in a code", row.table.name)
        row.id = row.id or code
        first_row = rows_by_code.setdefault(code, row)
        if first_row.id != row.id:
            raise row.make_error(f"the code {code!r} is repeated from row {first_row.number}: give each its own code")
    parents, orphans = find_parent_codes(rows_by_code) if rows_by_code else ({}, [])
    if parents and orphans:
        hint = "add a row for its parent, or format the column as text if it lost a leading or trailing zero"
        raise rows_by_code[orphans[0]].make_error(f"the parent of the code {orphans[0]!r} is not defined: {hint}")
    return [
        replace(row, parent_ids=[rows_by_code[parents[code]].id] if code in parents else []) for code, row in coded_rows
    ]


def _read_code_rows(roles: ColumnRoles, code_index: int) -> list[ConceptRow]:
    """Return the concepts of a table whose column `code_index` holds nested codes."""
    parser = RowParser(roles)
    suffix = _find_code_suffix(roles.table.get_cells(code_index))
    coded_rows = []
    for number, cells in iter_accepted_rows(roles):
        row = parser.parse_row(number, cells)
        codes = _split_codes(cells[code_index], suffix)
        if row.labels and not codes:
            raise row.make_error(f"{row.label!r} has no code: fill it in, or delete the row")
        coded_rows += [(code, row) for code in codes]
    return link_codes(coded_rows)


def make_code_layout(roles: ColumnRoles, code_index: int) -> Layout | None:
    """Return the layout of a table whose column `code_index` holds nested codes; None if it has no label column."""
    table = roles.table
    roles.claim_columns([code_index])
    roles.infer_label_column()
    if roles.get_index("term") is None and table.column_count == 2:
        roles.assign_role("term", 1 - code_index)
    if roles.get_index("term") is None:
        return None
    description = f"nested codes in column {roles.get_name(code_index)!r}, labels in {roles.format_columns('term')}"
    return Layout(table, description, partial(_read_code_rows, roles, code_index))
