"""What every layout turns its rows into."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from epboxe.core.errors import EpboxeError, log
from epboxe.core.terms import Decision
from epboxe.ontology.model import Text
from epboxe.ontology.tabular.roles import ColumnRoles
from epboxe.spreadsheets.cells import Row, parse_list_literal, split_at, split_cell
from epboxe.spreadsheets.columns import Column
from epboxe.spreadsheets.decisions import DecisionParser, is_true
from epboxe.spreadsheets.table import Table

_LANGUAGE_TAG = re.compile(r"[a-z]{2}(?:-\w+)*")
_INDIVIDUAL_TYPES = ("entity", "individual", "instance", "named individual")


class Reference(NamedTuple):
    """A cell that names concepts by ID or by label."""

    cell: str
    column: Column
    label: str = ""  # the label beside an ID, which defines the concept if no row does


@dataclass(slots=True)
class ConceptRow:
    """What one row says about one concept."""

    table: Table
    number: int
    id: str = ""  # empty if the label identifies the concept
    labels: Sequence[Text] = ()
    definitions: Sequence[Text] = ()
    synonyms: Sequence[Text] = ()
    is_obsolete: bool = False
    is_individual: bool = False
    is_concept: bool = True  # false for a property or a collection, whose ID is only reserved
    parents: Sequence[Reference] = ()
    children: Sequence[Reference] = ()
    parent_ids: Sequence[str] = ()  # of parents that the layout has resolved itself

    @property
    def label(self) -> str:
        """The first label; empty if there is none."""
        return self.labels[0].value if self.labels else ""

    def make_error(self, problem: str) -> EpboxeError:
        """Return the exception that reports `problem` in this row."""
        return self.table.make_error(self.number, problem)


class Layout(NamedTuple):
    """A recognized layout of one table."""

    table: Table
    description: str  # such as "a table of levels 'Level 1', 'Level 2'"
    read_rows: Callable[[], list[ConceptRow]]
    is_plain_pairs: bool = False  # it has only a term and a parent label a row, like any training pairs
    is_skos: bool = False  # a sheet of SKOS concepts, which a workbook may continue on other sheets


def iter_accepted_rows(roles: ColumnRoles) -> Iterator[Row]:
    """Yield the data rows of a table. If it has a decision column, only the accepted ones, with a warning."""
    table = roles.table
    decision_index = roles.get_index("decision")
    rows: Iterable[Row] = table.iter_rows(term_index=roles.get_index("term"))
    if decision_index is None:
        yield from rows
        return
    name = roles.get_name(decision_index)

    def make_error(row_number: int, problem: str) -> EpboxeError:
        return table.make_error(row_number, f"{problem}; if the column {name!r} holds no decisions, rename it")

    rows = list(rows)
    decisions = DecisionParser().parse_column({number: cells[decision_index] for number, cells in rows}, make_error)
    skipped_numbers = []
    for number, cells in rows:
        if decisions.get(number) is Decision.ACCEPTED:
            yield number, cells
        else:
            skipped_numbers.append(number)
    if skipped_numbers:
        message = "%s: left out %d row(s) that the column %r does not accept, from row %d"
        log.warning(message, table.name, len(skipped_numbers), name, skipped_numbers[0])


class RowParser:
    """Reads the ID, labels, definitions, synonyms and flags of a concept from the columns that `roles` gives."""

    def __init__(self, roles: ColumnRoles) -> None:
        self._table = roles.table
        self._label_columns = roles.get_columns("term")
        self._definition_columns = roles.get_columns("definition")
        self._synonym_columns = roles.get_columns("synonyms")
        self._indices = {
            role: index
            for role in ("id", "language", "obsolete", "type")
            if (index := roles.get_index(role)) is not None
        }
        # A column that separates synonyms by `|` anywhere, as BioPortal's does, has commas only inside them.
        self._pipe_indices = {
            column.index
            for column in self._synonym_columns
            if any("|" in cells[column.index] for _, cells in self._table.filled_rows if column.index < len(cells))
        }

    def _split_synonyms(self, cell: str, column: Column) -> Sequence[str]:
        if column.separator:
            return split_at(cell, column.separator)
        if column.index in self._pipe_indices:
            return parse_list_literal(cell) or split_at(cell.replace("; ", "|"), "|")
        return split_cell(cell)

    def parse_row(self, number: int, cells: list[str]) -> ConceptRow:
        """Return the concept that the `cells` of the row `number` describe, without its parents."""
        values = {role: cells[index] for role, index in self._indices.items()}
        language = values.get("language", "")
        if not _LANGUAGE_TAG.fullmatch(language):  # a column of language names, such as "Python", tags nothing
            language = ""
        row = ConceptRow(self._table, number, values.get("id", ""))
        row.labels = [
            Text(self._table.validate_term(number, cells[column.index]), column.language or language)
            for column in self._label_columns
            if cells[column.index]
        ]
        if self._definition_columns:
            row.definitions = [
                Text(cells[column.index], column.language or language)
                for column in self._definition_columns
                if cells[column.index]
            ]
        if self._synonym_columns:
            row.synonyms = [
                Text(synonym, column.language or language)
                for column in self._synonym_columns
                if cells[column.index]
                for synonym in self._split_synonyms(cells[column.index], column)
            ]
        if values.get("obsolete"):
            row.is_obsolete = is_true(values["obsolete"])
        row.is_individual = values.get("type", "").lower() in _INDIVIDUAL_TYPES
        return row
