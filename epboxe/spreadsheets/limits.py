"""Size limits on input tables. They are far above real files, and bound the time and memory of a damaged one."""

from epboxe.core.errors import EpboxeError

MAX_TABLE_BYTES = 256 * 2**20  # after decompression
MAX_ROW_COUNT = 5_000_000
MAX_CELL_COUNT = 20_000_000  # blank cells included
MAX_JSON_DEPTH = 20
MAX_HIERARCHY_DEPTH = 200


def check_limit(count: int, limit: int, unit: str, name: str) -> None:
    """Raise if the file `name` has a `count` of `unit` (such as "rows") that exceeds `limit`."""
    if count > limit:
        raise EpboxeError(f"{name} exceeds the limit of {limit:,} {unit}: check that it is the right file, or split it")
