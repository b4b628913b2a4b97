"""Tables that are read row for row, with repeats: pairs to classify, verb pairs and verb patterns."""

from collections.abc import Iterable, Sequence

import pandas as pd

from epboxe.core.errors import EpboxeError
from epboxe.core.storage import PathLike
from epboxe.spreadsheets.columns import find_named_columns
from epboxe.spreadsheets.headerless import reject_prose
from epboxe.spreadsheets.headers import MAX_HEADER_POSITION
from epboxe.spreadsheets.loading import load_table
from epboxe.spreadsheets.table import Table

type RowSource = PathLike | pd.DataFrame | Iterable[Sequence[str | None]]


def _promote_named_header(table: Table, names: Sequence[str]) -> Table:
    """Return `table` with the first row that has all `names` as its header, if it has no header yet."""
    if table.header:
        return table
    candidates = table.filled_rows[:MAX_HEADER_POSITION] if table.is_file else table.title_rows
    for number, cells in candidates:
        if len(find_named_columns(cells, names)) == len(names):
            return table.promote_header(number)
    return table


def read_columns(source: RowSource, required: Sequence[str], optional: Sequence[str] = ()) -> list[tuple[str, ...]]:
    """Return the `required` and then the `optional` cells of each row of `source`; only an optional one may be blank.

    A header may name the columns in any order. Without one, the first columns are the required ones.
    """
    table = _promote_named_header(load_table(source, required[0]), required)
    names = [*required, *optional]
    expected_columns = f"the columns are {', '.join(required)}"
    if table.header:
        columns = find_named_columns(table.header, names)
        if missing_names := [name for name in required if name not in columns]:
            raise EpboxeError(f"{table.name}: the header has no {missing_names[0]!r} column: {expected_columns}")
    else:
        columns = {name: index for index, name in enumerate(required)}
        reject_prose(table, ", ".join(required))
    rows = []
    for number, record in table.iter_records(columns, uniform_width=not table.header):
        if not all(record[name] for name in required):
            hint = f"{expected_columns}, with one separator and no title, or under a header"
            raise table.make_error(number, f"a cell is missing: {hint}")
        rows.append(tuple(table.validate_term(number, record.get(name, "")) for name in names))
    if table.is_file and not rows:
        raise EpboxeError(f"{table.name} holds no rows: {expected_columns}")
    return rows
