"""The general-English phrase rates and word lists against which `terms` compares a corpus."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from epboxe.core.storage import Array
from epboxe.discovery.background import truncate_codes
from epboxe.discovery.phrase_counts import PhraseCounts, count_phrases
from epboxe.documents.corpus import Corpus
from epboxe.experiments.pretraining.glossaries import load_glossary_sets

_MAX_GENERAL_PHRASES = 5_000_000  # enough to keep every phrase of the general text
_MIN_USES = 3  # of a phrase in the general text, for its rate to be stored
_MIN_ADJECTIVE_USES = 12  # in WordNet's tagged text
_LICENCE_LINE_COUNT = 29  # at the start of WordNet's index files


def _list_everyday_adjectives(wordnet_directory: Path) -> list[str]:
    counts = Counter[str]()
    for sense_key, _, count in map(str.split, (wordnet_directory / "cntlist.rev").read_text().splitlines()):
        if "%3" in sense_key or "%5" in sense_key:  # an adjective or a satellite adjective
            counts[sense_key.partition("%")[0]] += int(count)
    return sorted(word for word, count in counts.items() if count >= _MIN_ADJECTIVE_USES)


def _list_slang_nouns(wordnet_directory: Path) -> list[str]:
    """Return the nouns whose first sense has slang, colloquialism or obscenity as its usage domain."""
    synsets = [line.partition("|")[0].split() for line in (wordnet_directory / "data.noun").read_text().splitlines()]
    domain_offsets = {fields[0] for fields in synsets if fields[4:5] in (["slang"], ["colloquialism"], ["obscenity"])}
    informal_offsets = {
        fields[0]
        for fields in synsets
        if any(pointer == ";u" and offset in domain_offsets for pointer, offset in pairwise(fields))
    }
    entries = map(str.split, (wordnet_directory / "index.noun").read_text().splitlines()[_LICENCE_LINE_COUNT:])
    return [fields[0] for fields in entries if fields[-int(fields[2])] in informal_offsets]


def _compute_rates(counts: PhraseCounts, column: str, min_uses: int) -> pd.Series:
    """Return the `column` of `counts` per million tokens, for the phrases that have at least `min_uses` in it."""
    uses = counts.uses[column]
    return 1e6 * uses[uses >= min_uses] / counts.token_count


def compute_expository_rates(expository_counts: Sequence[PhraseCounts]) -> pd.Series:
    """Return each phrase's median rate over `expository_counts`, which no single field can raise, where it is not 0."""
    rates = pd.concat([_compute_rates(counts, "distinct", 1) for counts in expository_counts])
    common_rates = rates[2 * rates.groupby(level=0).transform("size") > len(expository_counts)]
    text_indices = common_rates.groupby(level=0).cumcount()
    table = common_rates.set_axis([common_rates.index, text_indices]).unstack(fill_value=0)
    return table.reindex(columns=range(len(expository_counts)), fill_value=0).median(axis=1)


def pack_background(
    general_counts: PhraseCounts, expository_counts: Sequence[PhraseCounts], wordnet_directory: Path
) -> dict[str, Array]:
    """Return the arrays of the shipped file.

    `general_counts` are those of an encyclopaedia, `expository_counts` those of manuals and textbooks, and
    `wordnet_directory` holds WordNet 3.0's database.
    """
    general_rates = _compute_rates(general_counts, "distinct", _MIN_USES)
    tables = {
        "general_rates": general_rates,
        "nominal_rates": _compute_rates(general_counts, "nominal", _MIN_USES),
        "repeated_rates": general_rates - _compute_rates(general_counts, "short_windows", 1)[general_rates.index],
        "expository_rates": compute_expository_rates(expository_counts),
    }
    rates = pd.DataFrame(tables).fillna(0).sort_index()
    word_lists = {
        "adjectives": _list_everyday_adjectives(wordnet_directory),
        "slang": _list_slang_nouns(wordnet_directory),
    }
    return {
        "codes": truncate_codes(rates.index.to_numpy()),
        **{name: rates[name].to_numpy(np.float16) for name in tables},
        **{name: np.frombuffer(" ".join(words).encode(), np.uint8) for name, words in word_lists.items()},
    }


def build_background(text_path: Path, share_directory: Path, wordnet_directory: Path) -> dict[str, Array]:
    """Count the general text at `text_path` and the glossary sets in `share_directory`, and pack them."""
    general_counts = count_phrases(Corpus(text_path), max_phrases=_MAX_GENERAL_PHRASES)
    expository_counts = [count_phrases(source.corpus) for source in load_glossary_sets(share_directory)]
    return pack_background(general_counts, expository_counts, wordnet_directory)
