"""Terms from files as people save them, from data frames and from plain Python values."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd

from epboxe.core.errors import EpboxeError, log
from epboxe.core.storage import PathLike
from epboxe.core.terms import Term, casefold_label
from epboxe.spreadsheets.cells import IDENTIFIER, SEMEVAL_TYPES, Row, split_at, split_cell
from epboxe.spreadsheets.headerless import SAMPLE_ROW_COUNT, reject_false_types, reject_prose, resolve_first_row
from epboxe.spreadsheets.loading import is_frame, is_path, load_table
from epboxe.spreadsheets.table import Table

type TermSource = PathLike | pd.DataFrame | Iterable[str | Term | Sequence[str]]

_DETAIL_ROLES = ("type", "id", "synonyms", "definition")
_MAX_TITLE_ROWS = 3


class TermRow(NamedTuple):
    """One row of a list or a term sheet."""

    number: int
    term: Term
    cells: dict[str, str]  # all cells of the row by column name; empty if the table has no header


class TermSheet(NamedTuple):
    """A table and its terms, one for each row that has a label."""

    table: Table
    rows: list[TermRow]


def _check_list_columns(table: Table, sample: list[Row]) -> None:
    """Raise if the `sample` rows of a list are a table without its header, or have their types first."""
    wide_numbers = [
        number for number, cells in sample if len(cells) > 2 or (len(cells) == 2 and IDENTIFIER.fullmatch(cells[0]))
    ]
    if 2 * len(wide_numbers) > len(sample) and not all(cells[-1] in SEMEVAL_TYPES for _, cells in sample):
        hint = "name one 'term', or pick the column"
        raise table.make_error(wide_numbers[0], f"several columns and no known header: {hint}")
    if table.is_file and 2 * sum(cells[0] in SEMEVAL_TYPES for _, cells in sample) > max(2, len(sample)):
        raise table.make_error(sample[0][0], "types stand where the terms should: put the terms in the first column")


def _warn_of_title(table: Table, sample: list[Row]) -> None:
    """Warn if the first of the `sample` rows has no type, although the later ones do."""
    later_rows = sample[_MAX_TITLE_ROWS:]
    if later_rows and len(sample[0][1]) == 1 and all(len(cells) > 1 for _, cells in later_rows):
        log.warning("%s: %r has no type and is read as a term: delete it if it is a title", table.name, sample[0][1][0])


def _check_unsplit_lines(table: Table, sample: list[Row]) -> None:
    """Raise or warn if nearly all `sample` rows of a text file hold a comma or a semicolon."""
    lines = [cells[0] for _, cells in sample if len(cells) == 1 and re.search(r"\D,|,\D|,$|;", cells[0])]
    if not table.separator or len(lines) <= max(1, 0.8 * len(sample)):
        return
    hint = "a list is never split on commas or semicolons: use tabs, or add a header row that names a 'term' column"
    if table.name.lower().endswith((".csv", ".tsv")) or re.search("[,;] ?(Concept|Entity)$", lines[-1]):
        raise table.make_error(sample[0][0], f"{lines[0][:40]!r} may be one term or several cells, and {hint}")
    log.warning("%s: %r is read as one term, since %s", table.name, lines[0][:40], hint)


def _parse_list(table: Table) -> list[TermRow]:
    """Return the terms of a list, which has a term a line and optionally a tab and its type."""
    sample = [(number, [cell for cell in cells if cell]) for number, cells in table.filled_rows[:SAMPLE_ROW_COUNT]]
    _check_list_columns(table, sample)
    reject_prose(table, "term")
    _check_unsplit_lines(table, sample)
    if table.is_file:
        _warn_of_title(table, sample)
        types = {number: cells[-1] for number, cells in sample if len(cells) > 1}
        reject_false_types(table, types, "term, definition")
    rows = []
    for number, cells in table.filled_rows:
        label = table.validate_term(number, cells[0] or next(filter(None, cells)))
        has_type = len(cells) > 1 and any(cells[:-1])
        rows.append(TermRow(number, Term(label, cells[-1] if has_type else ""), {}))
    return rows


def _parse_sheet(table: Table, label_index: int) -> list[TermRow]:
    """Return the terms of a term sheet, whose labels are in the column `label_index`."""
    # If the hypernyms are picked, the ID and the other details describe the row's term and not them.
    has_details = label_index != table.columns.get("hypernym")
    columns = {role: index for role, index in table.columns.items() if has_details and index != label_index}
    synonym_columns = [
        column for column in table.get_columns("synonyms") if has_details and column.index != label_index
    ]
    rows = []
    for number, cells in table.iter_rows(term_index=label_index):
        label = table.validate_term(number, cells[label_index])
        if not label:
            continue
        synonyms: list[str] = []
        for column in synonym_columns:
            cell = cells[column.index]
            synonyms += split_at(cell, column.separator) if column.separator else split_cell(cell)
        details = {role: cells[columns[role]] for role in ("type", "id", "definition") if role in columns}
        distinct_synonyms = tuple(table.validate_term(number, synonym) for synonym in dict.fromkeys(synonyms))
        named_cells = {name: cell for name, cell in zip(table.header, cells) if name}
        rows.append(TermRow(number, Term(label, synonyms=distinct_synonyms, **details), named_cells))
    return rows


def parse_term_rows(table: Table, column: str | int | None = None) -> list[TermRow]:
    """Return the term of each row of `table`, unmerged. `column` picks the labels, by name or by number from 1."""
    if column is not None:
        return _parse_sheet(table, table.find_column(column))
    if not table.header:
        return _parse_list(table)
    if "term" not in table.columns:
        raise EpboxeError(f"{table.name} has no column 'term': pick one of {table.format_column_names()}")
    return _parse_sheet(table, table.columns["term"])


def _read_python_terms(items: list[Any], column: str | int | None) -> TermSheet:
    """Return the terms among `items`, which are strings, `Term`s and (term, type) tuples."""
    table = load_table([(item.label, item.type) if isinstance(item, Term) else item for item in items], "term")
    rows = parse_term_rows(table, column)
    for index, row in enumerate(rows):
        item = items[row.number - 1]
        if isinstance(item, Term):
            rows[index] = row._replace(term=replace(item, label=row.term.label))
    return TermSheet(table, rows)


def read_term_rows(source: TermSource, *, sheet: str | int | None = None, column: str | int | None = None) -> TermSheet:
    """Return the table of `source` and the term of each row. The parameters are those of `read_terms`.

    Nothing is merged: rows that share a label or differ only in case, such as `CO` and `Co`, stay separate.
    """
    if isinstance(column, str) and column.isdecimal():
        column = int(column)
    if isinstance(column, int) and column < 1:
        raise EpboxeError(f"there is no column {column}: columns are numbered from 1")
    if isinstance(source, Iterable) and not is_path(source) and not is_frame(source):
        return _read_python_terms(list(source), column)
    table = load_table(source, "term", sheet, column if isinstance(column, str) else None, is_term_list=column is None)
    if isinstance(column, int):
        table = resolve_first_row(table)
    rows = parse_term_rows(table, column)
    if table.is_file and not rows:
        raise EpboxeError(f"{table.name} holds no terms: write one a line, or pick the column that has them")
    return TermSheet(table, rows)


def _merge_repeats(terms: Iterable[Term], source_name: str) -> list[Term]:
    """Return the first of `terms` with each casefolded label, completed by the details of its repeats."""
    merged: dict[str, Term] = {}
    for term in terms:
        key = casefold_label(term.label)
        first = merged.setdefault(key, term)
        if first is term or first == term:
            continue
        if first.id and term.id and first.id != term.id:
            log.warning("%s: %r has the IDs %r and %r: the first is kept", source_name, term.label, first.id, term.id)
        merged[key] = replace(
            first,
            type=first.type or term.type,
            id=first.id or term.id,
            synonyms=tuple(dict.fromkeys(first.synonyms + term.synonyms)),
            definition=first.definition or term.definition,
        )
    return list(merged.values())


def read_terms(
    source: TermSource,  # a path, a DataFrame, a Series, or strings, `Term`s and (term, type) tuples
    *,
    sheet: str | int | None = None,  # a workbook's sheet, by name or by number from 1
    column: str | int | None = None,  # the column of terms, by name or by number from 1
    keep_lines: bool = False,  # one term for each row, with repeats, and `Term("")` for a blank row between others
) -> list[Term]:
    """Return the terms of a list or a term sheet, in order. A warning names the columns that are not used."""
    table, rows = read_term_rows(source, sheet=sheet, column=column)
    if column is None:
        table.warn_of_unused_columns(["term", *_DETAIL_ROLES])
    else:
        table.warn_of_unused_columns(_DETAIL_ROLES, [table.find_column(column)])
    terms = {row.number: row.term for row in rows}
    if not keep_lines:
        return _merge_repeats(terms.values(), table.name)
    last_number = max(terms) if table.is_file else len(table.rows)
    return [terms.get(number) or Term("") for number, _ in table.rows if number <= last_number]


def warn_if_file(term: str) -> None:
    """Warn that `term`, if a file has that name, is taken for a term all the same."""
    if "." in term and os.path.isfile(term):  # noqa: PTH113  (a Path would refuse some terms)
        log.warning("%r is taken as a term; give a file of terms with --terms, or in Python as a Path", term)


def to_terms(terms: TermSource) -> list[Term]:
    """Return the distinct terms of `terms`. A string is always a term, even if a file has that name."""
    if isinstance(terms, str):
        warn_if_file(terms)
        return read_terms([terms])
    return read_terms(terms)
