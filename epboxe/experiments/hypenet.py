"""The HypeNET benchmarks: fit a `Detector` on a split of the data, and score the test pairs.

The pairs are those of Shwartz, Goldberg and Dagan (2016). They come as a RAR archive, which the user unpacks into the
data directory. The text is any dump of Wikipedia as plain text or JSON Lines, named with `--corpus`. Ours is the
`general` corpus and, for paths only, further sentences that were selected because they contain a pair.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from epboxe.core.errors import EpboxeError
from epboxe.core.storage import Array, PathLike, hash_values
from epboxe.core.terms import Pair
from epboxe.datasets.semeval import find_local_data, load_manifest
from epboxe.documents.corpus import Corpus
from epboxe.embeddings.corpus_vectors import Word2VecSettings, train_vectors
from epboxe.embeddings.encoder import Encoder
from epboxe.embeddings.vectors import Vectors
from epboxe.experiments.benchmark import Benchmark, RunResult
from epboxe.methods.hypenet.paths import PairPaths, find_paths
from epboxe.patterns import HEARST
from epboxe.patterns.mining import mine_corpus
from epboxe.provenance.options import BENCHMARK_ENCODER, DETECTOR_OPTIONS
from epboxe.ranking.metrics import compute_detection_scores, find_best_threshold
from epboxe.results import PUBLISHED, find_runs
from epboxe.spreadsheets.parsing import read_rows
from epboxe.text.match_keys import make_match_key

if TYPE_CHECKING:
    from epboxe.methods.hypenet.detector import Detector

DATASET_DIRECTORIES = {"hypenet-rnd": "dataset_rnd", "hypenet-lex": "dataset_lex"}
METHODS = ("y-lookup", "y-encoder", *DETECTOR_OPTIONS)
_POSITIVE_RATE = 0.2  # the prior of the look-up baseline: the data has four negatives for each positive
_MIN_PAIRS_PER_PATH = 20
_REPORTED_PATH_COUNT = 12
_FREQUENT_HYPERNYM_COUNT = 3


def load_pairs(task: str, split: str) -> list[Pair]:
    "Return the pairs of `task` in `split`, which is `train`, `val` or `test`, one for each line of its file."
    relative_path = f"{DATASET_DIRECTORIES[task]}/{split}.tsv"
    path = find_local_data(f"hypenet/{relative_path}", relative_path)
    if path is None:
        url = load_manifest()["hypenet"]["url"]
        raise EpboxeError(f"{task} needs {relative_path}: unpack {url} into the directory that EPBOXE_DATA names")
    rows = read_rows(path)
    for row_number, row in enumerate(rows, 1):
        if len(row) != 3 or row[2] not in ("True", "False"):
            raise EpboxeError(f"{path}, row {row_number}: expected x, y and True or False; restore the file")
    return [Pair(term, hypernym, accepted=label == "True") for term, hypernym, label in rows]


def _get_term_pairs(pairs: Sequence[Pair]) -> list[tuple[str, str]]:
    return [(pair.term, pair.hypernym) for pair in pairs]


def _get_labels(pairs: Sequence[Pair]) -> Array:
    return np.array([pair.accepted for pair in pairs])


class PairBenchmark(Benchmark):
    "A split of the HypeNET data, with our Wikipedia text or the user's."

    @cached_property
    def corpus_name(self) -> str:
        "The name of the directory of its results."
        return "own" if self.corpus_paths else "wikipedia"

    @cached_property
    def splits(self) -> dict[str, list[Pair]]:
        "The training, validation and test pairs."
        return {split: load_pairs(self.task, split) for split in ("train", "val", "test")}

    def _open_corpus(self, *default_names: str) -> Corpus:
        paths = self.corpus_paths or [path for name in default_names if (path := find_local_data(f"corpora/{name}"))]
        if not paths:
            raise EpboxeError(f"{self.task} needs Wikipedia text, and ours is not published: name yours with --corpus")
        return Corpus(paths)

    @cached_property
    def corpus(self) -> Corpus:
        "The text in which paths are found."
        return self._open_corpus("general", "pair-sentences")

    @cached_property
    def vectors(self) -> Vectors:
        "word2vec vectors in which the terms of both data sets are single tokens; training reads no labels."
        pairs = [pair for task in DATASET_DIRECTORIES for split in self.splits for pair in load_pairs(task, split)]
        keys = {make_match_key(term) for pair in _get_term_pairs(pairs) for term in pair}
        return train_vectors(mine_corpus(self._open_corpus("general"), keys, HEARST), Word2VecSettings())

    def hash_data(self) -> str:
        "Return a hash of the pairs and the text."
        return hash_values([repr(pairs) for pairs in self.splits.values()], self.corpus.compute_hash())


def score_by_hypernym(method: str, training_pairs: Sequence[Pair], pairs: Sequence[Pair]) -> Array:
    """Score `pairs` by their hypernym alone, with a baseline that learns from `training_pairs`.

    The `method` "y-lookup" counts the hypernym's labels, and "y-encoder" is a logistic regression on its encoding.
    """
    if method == "y-lookup":
        counts = Counter((pair.hypernym, pair.accepted) for pair in training_pairs)
        positive_counts = np.array([counts[pair.hypernym, True] for pair in pairs])
        negative_counts = np.array([counts[pair.hypernym, False] for pair in pairs])
        return (positive_counts + _POSITIVE_RATE) / (positive_counts + negative_counts + 1)
    from sklearn.linear_model import LogisticRegression

    encoder = Encoder(BENCHMARK_ENCODER, is_optional=False)
    regression = LogisticRegression(alpha=0.1, max_iter=300)
    regression.fit(encoder.encode_cached([pair.hypernym for pair in training_pairs]), _get_labels(training_pairs))
    return regression.predict_proba(encoder.encode_cached([pair.hypernym for pair in pairs]))[:, 1]


def find_best_paths(detector: Detector, benchmark: PairBenchmark) -> list[dict[str, Any]]:
    "Return the paths that `detector` scores highest alone, among those of 20 or more labelled pairs of `benchmark`."
    pairs = benchmark.splits["train"] + benchmark.splits["val"]
    labels_by_path = defaultdict(list)
    for pair, pair_paths in zip(pairs, find_paths(benchmark.corpus, _get_term_pairs(pairs)), strict=True):
        for path in pair_paths.paths:
            labels_by_path[path].append(pair.accepted)
    paths = [path for path, labels in labels_by_path.items() if len(labels) >= _MIN_PAIRS_PER_PATH]
    scored = detector.trained.predict([("x", "y")] * len(paths), lambda _: [PairPaths({path: 1}, {}) for path in paths])
    rows = []
    for probability, path in sorted(zip(scored.probabilities.tolist(), paths), reverse=True)[:_REPORTED_PATH_COUNT]:
        labels = labels_by_path[path]
        rows.append({"path": path, "probability": probability, "pairs": len(labels), "true": float(np.mean(labels))})
    return rows


def compute_hypernym_metrics(pairs: Sequence[Pair], predictions: Array) -> dict[str, Any]:
    "Return the mean F1 of `predictions` over the true hypernyms of `pairs`, and F1 without the three most frequent."
    labels = _get_labels(pairs)
    hypernyms = np.array([pair.hypernym for pair in pairs])

    def compute_f1(mask: Array) -> float:
        return compute_detection_scores(labels[mask], predictions[mask])["F1"]

    positive_counts = Counter(hypernyms[labels].tolist())
    frequent_hypernyms = [hypernym for hypernym, _ in positive_counts.most_common(_FREQUENT_HYPERNYM_COUNT)]
    is_frequent = np.isin(hypernyms, frequent_hypernyms)
    return {
        "commonest": frequent_hypernyms,
        "their share of true pairs": float(is_frequent[labels].mean()),
        "F1 without them": compute_f1(~is_frequent),
        "mean F1 over hypernyms": float(np.mean([compute_f1(hypernyms == hypernym) for hypernym in positive_counts])),
    }


def _run_detector(benchmark: PairBenchmark, method: str, seed: int) -> tuple[Array, dict[str, Any]]:
    "Return the test predictions of the detector `method`, and its entries of the record."
    from epboxe.methods.hypenet.detector import Detector

    training, validation, test = benchmark.splits.values()
    options = DETECTOR_OPTIONS[method]
    detector = Detector.fit(
        benchmark.corpus, training, validation, vectors=benchmark.vectors, seed=seed, device=benchmark.device, **options
    )
    predictions = detector.detect(_get_term_pairs(test), benchmark.corpus)["is_hypernym"].to_numpy()
    return predictions, {
        "settings": asdict(detector.settings) | options,
        "threshold": detector.threshold,
        "validation": detector.quality,
        "best paths": find_best_paths(detector, benchmark) if method == "path" else [],
    }


def _run_baseline(benchmark: PairBenchmark, method: str) -> tuple[Array, dict[str, Any]]:
    "Return the test predictions of the baseline `method`, and its entries of the record."
    training, validation, test = benchmark.splits.values()
    validation_scores, test_scores = np.split(score_by_hypernym(method, training, validation + test), [len(validation)])
    threshold = find_best_threshold(_get_labels(validation), validation_scores)
    return test_scores > threshold, {"threshold": threshold}


def run_method(benchmark: PairBenchmark, method: str, seed: int) -> RunResult:
    "Fit `method` with `seed`, and score it on the test pairs of `benchmark`: on all, and on those with a path."
    if method in DETECTOR_OPTIONS:
        predictions, record = _run_detector(benchmark, method, seed)
    else:
        predictions, record = _run_baseline(benchmark, method)
    test = benchmark.splits["test"]
    labels = _get_labels(test)
    has_path = np.array([bool(pair_paths.paths) for pair_paths in find_paths(benchmark.corpus, _get_term_pairs(test))])
    record["scores"] = {
        "all": compute_detection_scores(labels, predictions),
        "with a path": compute_detection_scores(labels[has_path], predictions[has_path]),
    }
    record["with a path"] = {"pairs": float(has_path.mean()), "true pairs": float(has_path[labels].mean())}
    record["by hypernym"] = compute_hypernym_metrics(test, predictions)
    return RunResult(record, [[str(prediction)] for prediction in predictions])


def build_overview(
    tasks: Sequence[str], methods: Sequence[str] | None = None, out: PathLike | None = None
) -> pd.DataFrame:
    """Return a row for each published figure of `tasks`, and for each set of runs, stored or in the directory `out`.

    The metrics are means over the seeds, on all pairs and on those with a path. `methods` defaults to all.
    """
    rows = []
    for task in tasks:
        for method in methods or METHODS:
            if published := PUBLISHED["hypenet"][task].get(method):
                rows.append([task, method, "quoted", "all of Wikipedia", None, *published, None, None, None])
            for runs in find_runs(task, method, out):
                means = [runs.mean(metric, subset) for subset in ("all", "with a path") for metric in ("P", "R", "F1")]
                rows.append([task, method, runs.source, runs.corpus, len(runs.records), *np.round(means, 3)])
    columns = ["task", "method", "from", "corpus", "seeds", "P", "R", "F1", "P, path", "R, path", "F1, path"]
    return pd.DataFrame(rows, columns=columns).astype({"seeds": "Int64"})
