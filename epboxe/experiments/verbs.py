"""The verb benchmark: learned against published patterns, on VerbOcean pairs that neither was tuned on.

VerbOcean (Chklovski and Pantel, 2004) lists verb pairs with the relations that its patterns matched on the web. Both
sets of patterns get their thresholds from the training pairs. Every variant of the settings is scored on the
validation pairs, which selected the defaults; only the defaults are scored on the test pairs.
"""

import re
import zlib
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import cached_property
from statistics import fmean
from typing import Any

import numpy as np
import pandas as pd

from epboxe.core.cache import get_cache_root
from epboxe.core.storage import Array, PathLike, hash_values
from epboxe.datasets.downloads import download_file
from epboxe.datasets.semeval import TASKS, BenchmarkCorpus, find_corpus, find_local_data, has_corpus, load_manifest
from epboxe.documents.corpus import Corpus
from epboxe.experiments.benchmark import Benchmark, RunResult
from epboxe.methods.pattern_learning.hit_table import HitTable, TermPair, reverse_pairs
from epboxe.methods.pattern_learning.surface_patterns import parse_surface_pattern
from epboxe.methods.pattern_learning.verb_relations import (
    NO_RELATION,
    SYMMETRIC,
    VERB_SETTINGS,
    RelationRow,
    add_thresholds,
    apply_patterns,
    build_verb_table,
    list_both_orders,
    mark_related_pairs,
    select_verb_patterns,
)
from epboxe.ranking.metrics import compute_detection_scores
from epboxe.results import PUBLISHED, find_runs

METHODS = ("published", "learned")
RELATIONS = ("similar", "stronger-than", "opposite-of", "can-result-in", "happens-before")
VARIANTS: dict[str, dict[str, Any]] = {
    "default": {},
    "summed score in place of the odds ratio": {"ranking": "summed"},
    "product in place of the sum": {"symmetric": "product"},
    "no cap": {"cap": 0},
    "a cap of 3": {"cap": 3},
    "no wildcards": {"wildcards": False},
    "4 patterns a relation": {"top": 4},
    "100 patterns a relation": {"top": 100},
}

_SPLIT_BY_BUCKET = ("train", "train", "train", "validation", "test")
_MIN_HIT_COUNTS = (0, 1, 10)


def split_verbs(text: str) -> dict[str, list[RelationRow]]:
    """Parse `text`, VerbOcean's file, and split its rows 3:1:1 into "train", "validation" and "test".

    Both orders of a pair are in the same split. The labels `unk` and `low-vol` mean that a pair has no relation.
    """
    splits: dict[str, list[RelationRow]] = {name: [] for name in _SPLIT_BY_BUCKET}
    for x, relation, y in re.findall(r"(?m)^([^#\n]+) \[(.+)\] (.+) ::", text):
        bucket = zlib.crc32(" ".join(sorted([x, y])).encode()) % len(_SPLIT_BY_BUCKET)
        splits[_SPLIT_BY_BUCKET[bucket]].append((x, y, relation if relation in RELATIONS else NO_RELATION))
    return splits


class VerbBenchmark(Benchmark):
    """VerbOcean's pairs, with the user's text or else the corpus of every SemEval task that is available."""

    @cached_property
    def _corpora(self) -> list[BenchmarkCorpus]:
        return [] if self.corpus_paths else [find_corpus(task) for task in TASKS if has_corpus(task)]

    @cached_property
    def corpus_name(self) -> str:
        """The name of the corpus, which is also the directory of its results."""
        return "+".join(sorted(corpus.name for corpus in self._corpora)) or "own"

    @cached_property
    def corpus(self) -> Corpus:
        """The text in which the patterns are counted."""
        return Corpus(self.corpus_paths or [path for corpus in self._corpora for path in corpus.paths])

    @cached_property
    def splits(self) -> dict[str, list[RelationRow]]:
        """The training, validation and test rows."""
        url = load_manifest()["verbocean"]["url"]
        name = f"verbocean/{url.rpartition('/')[2]}"
        path = find_local_data(f"{name}.gz", name) or download_file(url, None, get_cache_root() / "data" / name)
        return split_verbs("".join(passage.text for passage in Corpus(path, encoding="latin-1").iter_passages()))

    def hash_data(self) -> str:
        """Return a hash of the pairs and the text."""
        return hash_values(self.splits, self.corpus.compute_hash())

    @cached_property
    def hit_table(self) -> HitTable:
        """The hits of all pairs, for the published patterns and the candidates of the training pairs."""
        published = [parse_surface_pattern(template)[0] for _, template in PUBLISHED["verbs"]["patterns"]]
        rows = [row for split in self.splits.values() for row in split]
        return build_verb_table(self.corpus, rows, self.splits["train"], published, None)


def score_relations(gold_rows: Sequence[RelationRow], predictions: pd.DataFrame) -> dict[str, dict[str, float]]:
    """Score `predictions` on the ordered pairs of `gold_rows`, for each relation and as their "mean".

    The metrics are precision, recall, F1, and the F1 of predicting the relation for every pair.
    """
    pairs = list_both_orders(gold_rows)
    predicted_rows = list(zip(predictions["x"], predictions["y"], predictions["relation"], strict=True))
    scores = {}
    for relation in RELATIONS:
        y_true = mark_related_pairs(pairs, gold_rows, relation, relation in SYMMETRIC)
        y_pred = mark_related_pairs(pairs, predicted_rows, relation, relation in SYMMETRIC)
        baseline = compute_detection_scores(y_true, np.ones_like(y_true))["F1"]
        scores[relation] = compute_detection_scores(y_true, y_pred) | {"always yes": baseline}
    means = {metric: fmean(metrics[metric] for metrics in scores.values()) for metric in scores[RELATIONS[0]]}
    return scores | {"mean": means}


def _select_patterns(benchmark: VerbBenchmark, method: str, **options: Any) -> pd.DataFrame:
    """Return the patterns of `method` with their thresholds; `options` override `VERB_SETTINGS`."""
    settings = replace(VERB_SETTINGS, **options)
    if method == "learned":
        return select_verb_patterns(benchmark.hit_table, benchmark.splits["train"], SYMMETRIC, settings)
    published = pd.DataFrame(PUBLISHED["verbs"]["patterns"], columns=["relation", "pattern"])
    return add_thresholds(published, benchmark.hit_table, benchmark.splits["train"], SYMMETRIC, settings.symmetric)


def _validate_variants(benchmark: VerbBenchmark, method: str) -> dict[str, dict[str, float]]:
    """Return the mean validation scores of each of `VARIANTS` that applies to `method`."""
    rows = benchmark.splits["validation"]
    pairs = list_both_orders(rows)
    scores = {}
    for name, options in VARIANTS.items():
        # Published patterns are not ranked, so only the symmetric combination can vary for them.
        if method == "learned" or set(options) <= {"symmetric"}:
            predictions = apply_patterns(benchmark.hit_table, pairs, _select_patterns(benchmark, method, **options))
            scores[name] = score_relations(rows, predictions)["mean"]
    return scores


def _score_by_hit_count(
    gold_rows: Sequence[RelationRow], predictions: pd.DataFrame, pairs: Sequence[TermPair], hit_counts: Array
) -> dict[str, dict[str, float]]:
    """Return the mean scores on the `pairs` whose `hit_counts` reach each of `_MIN_HIT_COUNTS`."""
    scores = {}
    for min_count in _MIN_HIT_COUNTS:
        frequent_pairs = {pair for pair, count in zip(pairs, hit_counts, strict=True) if count >= min_count}
        if frequent_pairs:
            means = score_relations([row for row in gold_rows if row[:2] in frequent_pairs], predictions)["mean"]
            scores[str(min_count)] = {"share of pairs": len(frequent_pairs) / len(pairs)} | means
    return scores


def run_method(benchmark: VerbBenchmark, method: str, seed: int) -> RunResult:
    """Select the patterns of `method`, label the test pairs of `benchmark` and score them; `seed` has no effect."""
    table, test_rows = benchmark.hit_table, benchmark.splits["test"]
    patterns = _select_patterns(benchmark, method)
    pairs = list_both_orders(test_rows)
    predictions = apply_patterns(table, pairs, patterns)
    hit_counts = (table.hits[table.find_rows(pairs)] + table.hits[table.find_rows(reverse_pairs(pairs))]).sum(axis=1)
    record = {
        "by hits": _score_by_hit_count(test_rows, predictions, pairs, hit_counts),
        "settings": asdict(VERB_SETTINGS),
        "pairs": len(pairs) // 2,
        "pairs with a hit": float(np.mean(hit_counts > 0)),
        "scores": score_relations(test_rows, predictions),
        "validation": _validate_variants(benchmark, method),
        "patterns": patterns.round(4).to_dict("records"),
    }
    related = predictions[predictions["relation"] != NO_RELATION].round(6).astype(str)
    return RunResult(record, [list(related.columns), *related.to_numpy().tolist()])


def build_overview(
    tasks: Sequence[str], methods: Sequence[str] | None = None, output_directory: PathLike | None = None
) -> pd.DataFrame:
    """Tabulate each relation's test scores for `methods`, from the stored runs and those in `output_directory`."""
    run_groups = [runs for method in methods or METHODS for runs in find_runs(tasks[0], method, output_directory)]
    rows = [
        {"relation": relation, "patterns": runs.method, "from": runs.source, "corpus": runs.corpus}
        | runs.records[0]["scores"][relation]
        for relation in (*RELATIONS, "mean")
        for runs in run_groups
    ]
    return pd.DataFrame(rows).round(3)
