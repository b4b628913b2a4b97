"""The one shape of every list and table: a header that may be empty, column roles and numbered rows."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from epboxe.core.errors import EpboxeError, log
from epboxe.core.terms import MAX_TERM_CHARACTERS, normalize_whitespace
from epboxe.spreadsheets.cells import Row, unescape_formula
from epboxe.spreadsheets.columns import (
    Column,
    describe_columns,
    index_roles,
    is_directive,
    is_directive_row,
    is_plural_name,
    normalize_column_name,
)
from epboxe.spreadsheets.limits import MAX_CELL_COUNT, check_limit

_FOREIGN_SEPARATOR = re.compile(r"\t|(?<=\D)[,;|]|[,;|](?=\D)")
_SPLIT_CHEMICAL_NAME = re.compile(r"\d+\t\d+-[^\W\d]")  # two cells of `1,2-diol`, joined by a tab
_CONVERTED_TERM = re.compile(r"\d{4}-\d\d-\d\d 00:00:00|#(?:NAME\?|VALUE!|REF!|DIV/0!)")
_LINE_BREAK = re.compile(r"[,;|]? ?\n\s*")
_SURROGATE = re.compile("[\ud800-\udfff]")
_MAX_LISTED_COLUMNS = 12
# Columns that epboxe writes beside terms. They are no request data, so ignoring them needs no warning.
_OUTPUT_COLUMNS = (
    "rank score probability status path siblings reason count variants mentions patterns cohyponyms head restson"
    " evidence source sentence sentences file line known hyponymid hypernymid".split()
)


@dataclass
class Table:
    """A list or table from any source."""

    name: str  # of the source, for messages
    rows: list[Row]  # below the header, as they were split
    header: list[str] = field(default_factory=list)
    separator: str | None = None  # of a text file
    is_file: bool = True  # a file may have been given for the wrong option, so more is checked
    has_escapes: bool = True  # in a format that spreadsheets open, where an apostrophe may escape a cell
    directives: list[str] = field(default_factory=list)  # the second row of a ROBOT template
    title_rows: list[Row] = field(default_factory=list)  # above the header
    header_number: int = 0

    def promote_header(self, header_number: int) -> Self:
        """Return a copy whose header is the row `header_number`, and whose directives are a ROBOT row below it."""
        all_rows = self.title_rows + self.rows
        header = next((cells for number, cells in all_rows if number == header_number), [])
        rows = [row for row in all_rows if row[0] > header_number]
        directives = []
        next_index = next((index for index, (_, cells) in enumerate(rows) if any(map(str.strip, cells))), None)
        if next_index is not None and is_directive_row(rows[next_index][1]):
            directives = rows[next_index][1]
            rows = rows[next_index + 1 :]
            if self.separator:  # ROBOT's CSV parser reads a backslash as an escape
                rows = [(number, [cell.replace("\\\\", "\\") for cell in cells]) for number, cells in rows]
        elif is_directive_row(header) and any("%" in cell for cell in header):
            directives = header
        names = [normalize_whitespace(cell) for cell in header]
        return replace(
            self,
            rows=rows,
            header=names + directives[len(names) :],
            directives=directives,
            title_rows=[row for row in all_rows if row[0] < header_number],
            header_number=header_number,
        )

    @cached_property
    def role_columns(self) -> list[Column]:
        """The columns that have a role; within a role, the preferred one comes first."""
        return describe_columns(self.header, self.directives)

    @property
    def columns(self) -> dict[str, int]:
        """The index of the preferred column of each role."""
        return index_roles(self.role_columns)

    def get_columns(self, role: str, role_columns: Sequence[Column] | None = None) -> list[Column]:
        """Return the columns to read for `role`: the preferred one, and its other languages or numbered repeats.

        All columns of synonyms are read, and so are all that have a ROBOT directive for the role. `role_columns`
        replaces the table's own roles.
        """
        role_columns = self.role_columns if role_columns is None else role_columns
        columns = [column for column in role_columns if column.role == role]
        if role == "synonyms":
            return columns
        return [column for column in columns if column.key == columns[0].key or self.has_directive(column.index)]

    def has_directive(self, index: int) -> bool:
        """Return whether the column `index` has a ROBOT directive."""
        return index < len(self.directives) and is_directive(self.directives[index])

    def get_cells(self, index: int, max_count: int | None = None) -> list[str]:
        """Return the cell at `index` of each data row, or of the first `max_count`."""
        return [cells[index] if index < len(cells) else "" for _, cells in self._data_rows[:max_count]]

    def find_column(self, column: str | int) -> int:
        """Return the index of the `column` that a user picked by name or by number from 1."""
        names = [normalize_column_name(name) for name in self.header]
        if isinstance(column, str) and not column.isdecimal():
            name = normalize_column_name(column)
            if name in names:
                return self.header.index(column) if column in self.header else names.index(name)
        elif 1 <= int(column) <= self.column_count:
            return int(column) - 1
        raise EpboxeError(f"{self.name} has no column {column!r}: pick one of {self.format_column_names()}")

    @cached_property
    def column_count(self) -> int:
        """The number of cells in the header or in the widest row."""
        column_count = max([len(self.header), *(len(cells) for _, cells in self.filled_rows)])
        check_limit(column_count * len(self.filled_rows), MAX_CELL_COUNT, "cells", self.name)
        return column_count

    def format_column_names(self, indices: Collection[int] | None = None) -> str:
        """Return the quoted names of all columns or of those at `indices`. With no header, the first row gives them."""
        names = self.header or next((cells for _, cells in self.filled_rows), [])
        selected = [
            repr(names[index][:40]) if index < len(names) and names[index] else str(index + 1)
            for index in (range(len(names)) if indices is None else indices)
        ]
        omitted_count = len(selected) - _MAX_LISTED_COLUMNS
        return ", ".join(selected[:_MAX_LISTED_COLUMNS]) + (f" and {omitted_count} more" if omitted_count > 0 else "")

    @property
    def is_review(self) -> bool:
        """Whether the table has parents and a column for decisions on them."""
        return "decision" in self.columns and not self.columns.keys().isdisjoint(["hypernym", "parent_id"])

    @property
    def is_ranking(self) -> bool:
        """Whether the table holds ranked suggestions with no column for decisions."""
        return len(self.columns.keys() & {"rank", "score", "probability"}) > 1 and "decision" not in self.columns

    def make_error(self, row_number: int, problem: str) -> EpboxeError:
        """Return the exception that reports `problem` in the row `row_number`."""
        return EpboxeError(f"{self.name}, row {row_number}: {problem}")

    def _check_split(self, row_number: int, cells: list[str], term_indices: list[int]) -> None:
        """Raise if the `cells` of a text file's row were not split where its writer meant."""
        if self.separator is None:
            return
        is_unsplit = len(cells) == 1 and len(self.header) > 1
        if is_unsplit and (match := _FOREIGN_SEPARATOR.search(cells[0].strip().replace(self.separator, ""))):
            problem = f"{match[0]!r} stands where the other rows have {self.separator!r}"
            hint = f"separate its cells by {self.separator!r} too, or end it with one if it is a single cell"
            raise self.make_error(row_number, f"{problem}: {hint}")
        for index in term_indices:
            if index < len(cells) and "\n" in cells[index].strip() and self.separator in cells[index]:
                hint = 'delete it, or double it inside "quotes"'
                raise self.make_error(row_number, f"a quote joins this row to the next: {hint}")

    @cached_property
    def filled_rows(self) -> list[Row]:
        """The rows that hold anything, with normalized whitespace and without trailing blank cells.

        In a column that lists values, a line break separates them and becomes `|`.
        """
        columns = self.columns
        term_indices = [columns[role] for role in ("term", "hypernym") if role in columns] or [0, 1]
        list_indices = [
            column.index
            for column in self.role_columns
            if column.role in ("synonyms", "parent_id", "children")
            or (column.role == "hypernym" and is_plural_name(column.name))
        ]
        rows = []
        for number, raw_cells in self.rows:
            self._check_split(number, raw_cells, term_indices)
            cells = [normalize_whitespace(cell) if cell else "" for cell in raw_cells]
            for index in list_indices:
                if index < len(cells) and "\n" in raw_cells[index]:
                    cells[index] = normalize_whitespace(_LINE_BREAK.sub("|", raw_cells[index].strip()))
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                rows.append((number, cells))
        return rows

    @cached_property
    def _trimmed_header(self) -> list[str]:
        """The header without its trailing blank cells."""
        return self.header[: max((index + 1 for index, name in enumerate(self.header) if name), default=0)]

    def _is_decoration(self, cells: list[str]) -> bool:
        """Return whether `cells` repeat the header, as in joined files, or underline it, as in Markdown."""
        if len(self.header) > 1 and cells[0] == self.header[0] and cells == self._trimmed_header:
            return True
        return self.separator == "|" and not "".join(cells).strip("-:")

    @cached_property
    def _data_rows(self) -> list[Row]:
        """The filled rows that are no decoration, unescaped."""
        rows = [row for row in self.filled_rows if not self._is_decoration(row[1])]
        if not self.has_escapes:
            return rows
        return [
            (number, [unescape_formula(cell) for cell in cells] if "'" in "".join(cells) else cells)
            for number, cells in rows
        ]

    def iter_rows(self, uniform_width: bool = False, term_index: int | None = None) -> Iterator[Row]:
        """Yield the data rows, unescaped and padded to `column_count` cells.

        A row wider than the header has a separator inside a cell, and raises. With `uniform_width`, so does a row
        wider than the narrowest. `term_index` is the column of terms, if the header does not name it.
        """
        width = len(self.header) or self.column_count
        if uniform_width:
            width = min((len(cells) for _, cells in self.filled_rows), default=0)
        if term_index is None:
            term_index = self.columns.get("term", 0)
        for number, cells in self._data_rows:
            if len(cells) > width and self.separator in (",", ";", "|"):
                hint = f'put "quotes" around a cell that holds a {self.separator!r}, or name every column'
                raise self.make_error(number, f"{len(cells)} cells in a table of {width}: {hint}")
            if self.separator == "," and _SPLIT_CHEMICAL_NAME.match("\t".join(cells[term_index : term_index + 2])):
                raise self.make_error(number, 'a comma seems to cut a term in two: put "quotes" around the term')
            yield number, cells + [""] * (self.column_count - len(cells))

    def iter_records(
        self, columns: Mapping[str, int] | None = None, uniform_width: bool = False
    ) -> Iterator[tuple[int, dict[str, str]]]:
        """Yield the number of each row of `iter_rows` and its cells by role.

        `columns` maps roles to indices, and is the table's own mapping by default.
        """
        columns = self.columns if columns is None else columns
        for number, cells in self.iter_rows(uniform_width, columns.get("term", 0)):
            yield number, {role: cells[index] if index < len(cells) else "" for role, index in columns.items()}

    def validate_term(self, row_number: int, text: str) -> str:
        """Return `text`, a cell of the row `row_number`, if it can be a term; raise otherwise."""
        if len(text) > MAX_TERM_CHARACTERS:
            problem = f"{text[:30]!r}... has {len(text):,} characters, and a term may have {MAX_TERM_CHARACTERS}"
            hint = "shorten it or, if this is running text, give it as the corpus"
            raise self.make_error(row_number, f"{problem}: {hint}")
        if _SURROGATE.search(text):
            raise self.make_error(row_number, f"{text[:30]!r} holds bytes that are no text: type it again")
        if self.is_file and _CONVERTED_TERM.fullmatch(text):
            hint = "format the cell as text and retype it"
            raise self.make_error(row_number, f"a spreadsheet turned a term into {text}: {hint}")
        return text

    def report_header(self) -> None:
        """Log which row is the header, if it may be a term or a row above it may be data."""
        width = sum(map(bool, self.header))
        if self.header_number and width == 1:
            log.info("%s: row %d, %r, is taken as the header", self.name, self.header_number, "".join(self.header))
        elif self.header_number and any(sum(map(bool, cells)) >= width for _, cells in self.title_rows):
            message = "%s: row %d is taken as the header, and the rows above it are skipped"
            log.warning(message, self.name, self.header_number)

    def warn_of_unused_columns(self, used_roles: Collection[str], used_indices: Collection[int] = ()) -> None:
        """Name the non-blank columns of a file that have none of `used_roles` and are not at `used_indices`."""
        if not self.is_file or not self.header:
            return
        ignored_indices = {column.index for role in used_roles for column in self.get_columns(role)}
        ignored_indices.update(used_indices)
        ignored_indices.update(
            index for index, name in enumerate(self.header) if normalize_column_name(name) in _OUTPUT_COLUMNS
        )
        filled_indices = {index for _, cells in self.iter_rows() for index, cell in enumerate(cells) if cell}
        if unused_indices := sorted(filled_indices - ignored_indices):
            log.warning("%s: these columns are not used: %s", self.name, self.format_column_names(unused_indices))
