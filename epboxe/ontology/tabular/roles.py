"""The columns of a hierarchy table: those that the user named, then the table's own roles, then inferred ones."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from epboxe.core.errors import EpboxeError
from epboxe.spreadsheets.columns import LABEL_NAMES, Column, find_parent_column_pair, infer_role, normalize_column_name
from epboxe.spreadsheets.table import Table

_WEAK_PARENT_KEYS = ("category", "categories")  # the parent only if no other column is
_CHILD_KEYS = ("narrower", "narrowerterm")  # the label only if no other column is


@dataclass(frozen=True)
class HierarchyColumns:
    """The columns of a hierarchy table that its header does not identify, each by name or by number from 1.

    At most one of `parent`, `path`, `code` and `levels` may be given, since each selects a layout.
    """

    label: str | int | None = None  # the label of the row's concept
    id: str | int | None = None  # its ID
    parent: str | int | None = None  # the IDs or labels of its parents
    path: str | int | None = None  # its path from the root
    code: str | int | None = None  # a code that starts with its parent's code
    levels: Sequence[str | int] = ()  # a column for each level, top level first
    sheet: str | int | None = None  # a workbook's sheet

    def __post_init__(self) -> None:
        layouts = {"parent": self.parent, "path": self.path, "code": self.code, "level": self.levels or None}
        options = [f"--{name}-column" for name, column in layouts.items() if column is not None]
        if len(options) > 1:
            raise EpboxeError(f"{options[0]} and {options[1]} select different layouts: give one of them")
        if isinstance(self.levels, str) or len(self.levels) == 1:
            raise EpboxeError(f"--level-column is only {self.levels!r}: give one for each level, top level first")
        named_columns = [str(column) for column in (self.label, self.parent, *self.levels) if column is not None]
        if len(set(named_columns)) < len(named_columns):
            raise EpboxeError(f"the label, parent and level columns must differ, but are {', '.join(named_columns)}")

    @property
    def named_columns(self) -> list[str | int]:
        """All the columns that are given."""
        columns = (self.label, self.id, self.parent, self.path, self.code, *self.levels)
        return [column for column in columns if column is not None]

    @property
    def header_name(self) -> str | None:
        """A column that is given by name, and so identifies the header row."""
        return next((name for name in self.named_columns if isinstance(name, str) and not name.isdecimal()), None)


def _is_weak_parent(column: Column) -> bool:
    return column.role == "hypernym" and column.key in _WEAK_PARENT_KEYS


class ColumnRoles:
    """The columns of `table` by role. A layout claims the columns that hold its structure, and reads the others."""

    def __init__(self, table: Table, options: HierarchyColumns) -> None:
        self.table = table
        self.options = options
        self._columns = list(table.role_columns)
        self._claimed_indices: set[int] = set()
        for role, column in ("term", options.label), ("id", options.id), ("hypernym", options.parent):
            if column is not None:
                self._assign_named_column(role, table.find_column(column))

    def _assign_named_column(self, role: str, index: int) -> None:
        """Give `role` to the column `index` that the user named, and to no other."""
        if role == "hypernym":
            holds_ids = "parent_id" in (self.get_role(index), infer_role(self.get_name(index)))
            role = "parent_id" if holds_ids else role
            self.remove_roles("hypernym", "parent_id", "children")
        self.assign_role(role, index)

    def get_name(self, index: int) -> str:
        """Return the name of the column `index`, or its number if it has none."""
        header = self.table.header
        return header[index] if index < len(header) and header[index] else str(index + 1)

    def get_role(self, index: int) -> str:
        """Return the role of the column `index`; empty if it has none."""
        return next((column.role for column in self._columns if column.index == index), "")

    def get_columns(self, role: str) -> list[Column]:
        """Return the columns to read for `role`, the preferred one first."""
        return self.table.get_columns(role, self._columns)

    def get_index(self, role: str) -> int | None:
        """Return the index of the preferred column of `role`, or None."""
        return next((column.index for column in self._columns if column.role == role), None)

    def remove_roles(self, *roles: str) -> None:
        """Take `roles` from all columns."""
        self._columns = [column for column in self._columns if column.role not in roles]

    def assign_role(self, role: str, index: int) -> None:
        """Make the column `index` the only one with `role`. An ID column may have a second role."""
        self._columns = [
            column
            for column in self._columns
            if column.role != role and (column.index != index or self._can_share_column(role, column.role))
        ]
        name = self.get_name(index)
        self._columns.append(Column(index, name, role, normalize_column_name(name)))

    def _can_share_column(self, role: str, other_role: str) -> bool:
        """Return whether one column may have both roles, which is so if the user named it as label and as ID."""
        return {role, other_role} == {"id", "term"} and self.options.label is not None and self.options.id is not None

    def claim_columns(self, indices: Sequence[int]) -> None:
        """Take all roles from the columns at `indices`, which hold a layout's structure."""
        self._claimed_indices.update(indices)
        self._columns = [column for column in self._columns if column.index not in indices]

    def find_unassigned(self, inferred_role: str | None = None) -> list[int]:
        """Return the named columns that have no role, or only those whose names suggest `inferred_role`."""
        used_indices = self._claimed_indices | {column.index for column in self._columns}
        return [
            index
            for index, name in enumerate(self.table.header)
            if name
            and index not in used_indices
            and not self.table.has_directive(index)
            and inferred_role in (None, infer_role(name))
        ]

    @property
    def has_parent_column(self) -> bool:
        """Whether a column holds parents or children."""
        return any(self.get_index(role) is not None for role in ("hypernym", "parent_id", "children"))

    @property
    def has_weak_parent_column(self) -> bool:
        """Whether the only column of parents is named `category`, which may as well be a level or the label."""
        columns = [*self.get_columns("hypernym"), *self.get_columns("parent_id"), *self.get_columns("children")]
        return self.options.parent is None and bool(columns) and all(map(_is_weak_parent, columns))

    def infer_parent_columns(self) -> None:
        """Give roles to columns of parents or children with names such as "Parent category ID" or "Narrower"."""
        if self.options.parent is not None:
            return
        label_index = self.get_index("term")
        self._columns = [
            replace(column, role="children") if column.key in _CHILD_KEYS and column.index != label_index else column
            for column in self._columns
        ]
        parent_id_indices = self.find_unassigned("parent_id")
        label_indices = self.find_unassigned("hypernym")
        column_pair = find_parent_column_pair(self.table.header)
        if column_pair and not self.get_role(column_pair[1]) and column_pair[1] not in parent_id_indices:
            label_indices = [column_pair[1]]
        has_other_parents = any(self.get_columns(role) for role in ("parent_id", "children"))
        if parent_id_indices or label_indices or has_other_parents or not self.has_weak_parent_column:
            self._columns = [column for column in self._columns if not _is_weak_parent(column)]
        for role, indices in ("parent_id", parent_id_indices), ("hypernym", label_indices):
            if len(indices) == 1 and self.get_index(role) is None:
                self.assign_role(role, indices[0])

    def infer_label_column(self) -> None:
        """If no column is named like a label, take the only one that is named like "Trade title" or "Topic".

        A table of codes often has its labels under "Description", which is the last resort.
        """
        if self.get_index("term") is not None:
            return
        column_pair = find_parent_column_pair(self.table.header)
        unassigned_indices = self.find_unassigned()
        paired_indices = [index for index in unassigned_indices if column_pair and index == column_pair[0]]
        descriptions = [column.index for column in self.get_columns("definition") if column.key == "description"]
        for indices in (
            self.find_unassigned("term"),
            [index for index in paired_indices if infer_role(self.get_name(index)) != "id"],
            [index for index in unassigned_indices if normalize_column_name(self.get_name(index)) in LABEL_NAMES],
            descriptions or self.find_unassigned("definition"),
        ):
            if indices:
                if len(indices) == 1:
                    self.assign_role("term", indices[0])
                return

    def format_columns(self, *roles: str) -> str:
        """Return the quoted names of the columns with `roles`, for a message."""
        indices = [column.index for role in roles for column in self.get_columns(role)]
        return ", ".join(repr(self.get_name(index)) for index in dict.fromkeys(indices))
