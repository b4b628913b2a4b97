"""Replacements in a text, and where they move the offsets into it."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple


class Edit(NamedTuple):
    """A replacement of the characters from `start` up to `end`."""

    start: int
    end: int
    replacement: str


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    """Return `text` after the `edits`, which are in order and do not overlap."""
    parts = []
    offset = 0
    for start, end, replacement in edits:
        parts += [text[offset:start], replacement]
        offset = end
    return "".join([*parts, text[offset:]])


def move_offsets(offsets: Iterable[int], edits: Sequence[Edit]) -> list[int]:
    """Return the `offsets` into a text as they are after its `edits`; one inside an edit moves to the edit's end."""
    starts = [edit.start for edit in edits]
    shifts = list(accumulate((len(replacement) - (end - start) for start, end, replacement in edits), initial=0))
    moved_offsets = []
    for offset in offsets:
        edit_count = bisect_left(starts, offset)
        previous_end = edits[edit_count - 1].end if edit_count else 0
        moved_offsets.append(max(offset, previous_end) + shifts[edit_count])
    return moved_offsets
