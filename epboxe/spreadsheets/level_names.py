"""Column names that state the levels of a hierarchy, such as `Level 1, Level 2` or `Category, Subcategory`."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from epboxe.spreadsheets.columns import normalize_column_name

# Schemes whose levels have names of their own, top level first.
_NAMED_SCHEMES = (
    "domain kingdom phylum subphylum class subclass order suborder superfamily family subfamily tribe genus species"
    " subspecies".split(),
    "segment family class subclass commodity brick".split(),  # UNSPSC and GS1
    "sector subsector industrygroup industry subindustry".split(),
    "section division department group class subclass category subcategory product item".split(),
)
_MIN_NAMED_LEVELS = 3  # two such words may be a pair of terms
_GROUP_WORDS = (  # each has a narrower level with the prefix "sub"
    "category categories cat topic class type group section subject theme sector industry family department domain"
    " field area discipline heading term concept division segment level".split()
)
_ORDINAL_SERIES = (
    "top",
    "first second third fourth fifth sixth",
    "1st 2nd 3rd 4th 5th 6th",
    "one two three four five six",
    "i ii iii iv v vi",
)
_ORDINALS = {word: str(number) for series in _ORDINAL_SERIES for number, word in enumerate(series.split(), 1)}
_LEVEL_WORD = re.compile("level|lvl|tier|category|ebene|niveau|nivel|^(?:cat|l|lv|depth|layer)$")
_QUALIFIED_NAME = re.compile("(.+?)(id|code|name|title|label)?")
_LEVEL_STEM = re.compile(r"(?:main|top(?!ic))?((?:sub)*)(\D*)(\d{0,2})(\D*)")

type _Rank = tuple[int, int]  # the number of "sub" prefixes or the position in a scheme, then the number in the name
type _Series = dict[_Rank, dict[str, int]]  # column indices by rank and qualifier


class Level(NamedTuple):
    """The columns of one level."""

    label_index: int
    id_index: int | None = None


def _normalize_level_name(name: str) -> str:
    """Return the normalized column `name`, with a digit for its ordinal: "Second level" becomes "2level"."""
    if re.search("level|tier", name, re.IGNORECASE):
        words = re.findall(r"[^\W_]+", name.lower())
        if not any(word.isdecimal() for word in words):
            name = " ".join(_ORDINALS.get(word, word) for word in words)
    return normalize_column_name(name)


def _make_level(indices: dict[str, int]) -> Level | None:
    """Return the level whose column `indices` are keyed by qualifier; None if it has IDs and no labels."""
    id_index = indices.get("id", indices.get("code"))
    for qualifier in "name", "title", "label":
        if qualifier in indices:
            return Level(indices[qualifier], indices.get("") if id_index is None else id_index)
    return Level(indices[""], id_index) if "" in indices else None


def _iter_series(header: Sequence[str]) -> Iterator[_Series]:
    """Yield each group of cells in `header` whose names form a series of levels."""
    series_by_word: dict[str, _Series] = defaultdict(lambda: defaultdict(dict))
    schemes: list[_Series] = [defaultdict(dict) for _ in _NAMED_SCHEMES]
    for index, name in enumerate(header):
        qualified_name = _QUALIFIED_NAME.fullmatch(_normalize_level_name(name))
        if qualified_name is None:
            continue
        stem, qualifier = qualified_name.groups("")
        if parts := _LEVEL_STEM.fullmatch(stem):
            rank = (parts[1].count("sub"), int(parts[3] or -1))
            series_by_word[parts[2] + parts[4]][rank].setdefault(qualifier, index)
        for level_names, series in zip(_NAMED_SCHEMES, schemes):
            if stem in level_names:
                series[level_names.index(stem), 0].setdefault(qualifier, index)
    for word, series in series_by_word.items():
        if word in _GROUP_WORDS and len({prefix_count for prefix_count, _ in series}) > 1:
            yield series
        elif _LEVEL_WORD.search(word):
            yield {rank: indices for rank, indices in series.items() if rank[1] >= 0}
    yield from (series for series in schemes if len(series) >= _MIN_NAMED_LEVELS)


def find_levels(header: Sequence[str]) -> list[Level]:
    """Return the longest series of level columns in `header`, top level first; empty if it has fewer than two."""
    candidates = [
        [level for rank in sorted(series) if (level := _make_level(series[rank]))] for series in _iter_series(header)
    ]
    levels = max(candidates, key=len, default=[])
    return levels if len(levels) > 1 else []
