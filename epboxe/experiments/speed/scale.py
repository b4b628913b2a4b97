"""The time and memory of the mining pass on synthetic text whose vocabulary keeps growing.

A sentence has 25 words of five letters. One in 50 starts with *A or other B*, and a third of those terms are new, so
ten times the text has ten times the terms. No vocabulary is given. Real text has about ten times as many cues per word.
"""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from epboxe.core.errors import require_extra
from epboxe.core.progress import show_progress
from epboxe.core.storage import Array, read_json, write_json
from epboxe.documents.corpus import Corpus, Passage
from epboxe.experiments.benchmark import Benchmark
from epboxe.experiments.speed.timing import time_python
from epboxe.patterns import HEARST
from epboxe.patterns.mining import run_pass

_LETTERS = np.frombuffer(b"bcfhjkmnpqtvwxzaoui", np.uint8)
_WORD_LENGTH = 5
_TERM_LENGTH = 6
_COMMON_WORD_COUNT = 20_000
_RECURRING_TERM_COUNT = 100_000
_NEW_TERM_PROBABILITY = 1 / 3
_SENTENCE_WORD_COUNT = 25
_PASSAGE_SENTENCE_COUNT = 10_000
_CUE_INTERVAL = 50  # sentences
_METRICS_FILE_NAME = "metrics.json"


def _encode_words(word_ids: Array, length: int) -> Array:
    """Write each of `word_ids` as `length` digits in the alphabet `_LETTERS`; shape (*word_ids.shape, length)."""
    return _LETTERS[word_ids[..., None] // len(_LETTERS) ** np.arange(length) % len(_LETTERS)]


def _generate_statements(generator: np.random.Generator, passage_index: int) -> Array:
    """Return the bytes of "A or other Bs is in " for each cue of passage `passage_index`; shape (cues, 30)."""
    cue_count = _PASSAGE_SENTENCE_COUNT // _CUE_INTERVAL
    is_new = generator.random((cue_count, 2)) < _NEW_TERM_PROBABILITY
    new_ids = _RECURRING_TERM_COUNT + is_new.size * passage_index + np.arange(is_new.size).reshape(is_new.shape)
    term_ids = np.where(is_new, new_ids, generator.integers(_RECURRING_TERM_COUNT, size=is_new.shape))
    terms = _encode_words(term_ids, _TERM_LENGTH)
    cue, ending = (np.tile(np.frombuffer(text, np.uint8), (cue_count, 1)) for text in (b" or other ", b"s is in "))
    return np.hstack([terms[:, 0], cue, terms[:, 1], ending])


class SyntheticCorpus(Corpus):
    """A deterministic corpus of `token_count` generated words. It has no files, so it cannot be cached."""

    def __init__(self, token_count: int) -> None:
        self.token_count = token_count

    def iter_passages(self) -> Iterator[Passage]:
        """Generate the passages."""
        generator = np.random.default_rng(0)
        common_words = np.full((_COMMON_WORD_COUNT, _WORD_LENGTH + 1), ord(" "), np.uint8)
        common_words[:, :-1] = _encode_words(
            np.arange(_COMMON_WORD_COUNT) * 97, _WORD_LENGTH
        )  # spread over all letters
        for passage_index in range(self.token_count // (_PASSAGE_SENTENCE_COUNT * _SENTENCE_WORD_COUNT)):
            skewed_ranks = generator.random((_PASSAGE_SENTENCE_COUNT, _SENTENCE_WORD_COUNT)) ** 4
            word_ids = (_COMMON_WORD_COUNT * skewed_ranks).astype(int)
            sentences = common_words.take(word_ids, axis=0).reshape(_PASSAGE_SENTENCE_COUNT, -1)
            sentences[:, -1] = ord(".")
            statements = _generate_statements(generator, passage_index)
            sentences[::_CUE_INTERVAL, : statements.shape[1]] = statements
            yield Passage("generated", 1, sentences.tobytes().replace(b".", b".\n").decode())


def mine_synthetic_corpus(token_count: int) -> None:
    """Mine `token_count` generated words into the working directory, and write the metrics of the pass there."""
    run_pass(SyntheticCorpus(token_count), None, HEARST, Path())
    resource = require_extra("resource", "bench")
    metrics = {
        "terms": len(np.load("codes.npy", mmap_mode="r")),
        "pairs": len(np.load("other.npy", mmap_mode="r")),
        "driver's peak MB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000,
    }
    write_json(_METRICS_FILE_NAME, metrics)


def run_merge_study(benchmark: Benchmark) -> dict[str, Any]:
    """Measure the pass on 100 million tokens and on a billion, on Linux. The data of `benchmark` is not used."""
    rows = {}
    for token_count in show_progress((10**8, 10**9), "mining generated text", unit="size"):
        with TemporaryDirectory() as directory_name:
            directory = Path(directory_name)
            setup = f"from {__name__} import mine_synthetic_corpus"
            measurement = time_python(setup, f"mine_synthetic_corpus({token_count})", directory)
            times = {"s": measurement["s"], "driver's processor s": measurement["processor s"]}
            rows[f"{token_count:,}"] = read_json(directory / _METRICS_FILE_NAME) | times
    return {"rows": rows}
