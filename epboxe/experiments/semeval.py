"""Fit a method on a SemEval-2018 task through `Discoverer`, and score the test split.

A model is fitted as a user would fit it: on the corpus, the training pairs and the vocabulary, with the terms of all
splits as `terms` so that they get vectors. The gold hypernyms of the test split are read only for scoring.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from epboxe.core.progress import time_stage
from epboxe.core.terms import Term, casefold_label
from epboxe.datasets.semeval import (
    SPLITS,
    Split,
    find_corpus,
    get_default_corpus,
    has_corpus,
    load_split,
    load_vocabulary,
)
from epboxe.discovery.discoverer import Discoverer
from epboxe.discovery.prediction import Prediction, predict_hypernyms
from epboxe.documents.corpus import Corpus
from epboxe.experiments.benchmark import Benchmark, RunResult
from epboxe.provenance.methods import describe_method
from epboxe.provenance.options import get_fit_options
from epboxe.ranking.metrics import METRICS, SCORERS, compute_term_scores, score_predictions
from epboxe.results import HEADLINE

PAPER_METHODS = ("ep", "boxe", "ep-boxe")

_RELIABILITY_BIN_COUNT = 10
_MENTION_BIN_EDGES = (1, 20)
_MENTION_BIN_NAMES = ("0 mentions", "1 to 19", "20 or more")


def get_split_terms(split: Split) -> list[Term]:
    "Return the terms of `split`, with their types."
    return [Term(label, term_type) for label, term_type in zip(split.terms, split.types, strict=True)]


def _get_hypernym_labels(predictions: Iterable[Sequence[Prediction]]) -> list[list[str]]:
    return [[prediction.hypernym.label for prediction in term_predictions] for term_predictions in predictions]


class SemEvalBenchmark(Benchmark):
    "A task of SemEval-2018 Task 9, with its corpus."

    @cached_property
    def corpus_name(self) -> str:
        "`official` if that corpus is available, and otherwise the name of the rebuilt corpus or the substitute."
        return get_default_corpus(self.task)

    @cached_property
    def splits(self) -> dict[str, Split]:
        "The training, trial and test splits, by name."
        return {name: load_split(self.task, name) for name in SPLITS}

    @cached_property
    def inputs(self) -> dict[str, Any]:
        "The data arguments of `Discoverer.fit`."
        training = self.splits["training"]
        return {
            "corpus": Corpus(find_corpus(self.task).paths),
            "train": [
                (term, hypernym, term_type)
                for term, term_type, hypernyms in zip(training.terms, training.types, training.gold)
                for hypernym in hypernyms
            ],
            "vocab": load_vocabulary(self.task),
            "terms": [term for split in self.splits.values() for term in get_split_terms(split)],
        }

    def fit(self, **options: Any) -> Discoverer:
        "Fit a model on the task. `options` are passed to `Discoverer.fit`, and override `inputs`."
        return Discoverer.fit(**self.inputs | options)

    def predict(self, model: Discoverer) -> list[list[str]]:
        "Return the labels of the 15 best hypernyms that `model` predicts for each test term."
        return _get_hypernym_labels(predict_hypernyms(model, get_split_terms(self.splits["test"])))

    def hash_data(self) -> str:
        "Return a hash of the corpus."
        return self.inputs["corpus"].compute_hash()

    def check_data(self) -> None:
        "Raise `EpboxeError`, with download instructions, if the corpus is missing and no script can download it."
        if not has_corpus(self.task):
            find_corpus(self.task)


def _measure_memorization(training: Split, test: Split, predictions: Sequence[Sequence[str]]) -> dict[str, float]:
    "Measure how far `predictions`, and the gold hypernyms of `test`, repeat the hypernyms of `training`."
    training_hypernyms = {casefold_label(hypernym) for gold in training.gold for hypernym in gold}
    predicted_rows = [list(map(casefold_label, row)) for row in predictions]
    predicted_labels = [label for row in predicted_rows for label in row]
    gold_pairs = [(casefold_label(hypernym), row) for gold, row in zip(test.gold, predicted_rows) for hypernym in gold]
    is_seen = np.array([hypernym in training_hypernyms for hypernym, _ in gold_pairs])
    is_predicted = np.array([hypernym in row for hypernym, row in gold_pairs])
    seen_prediction_rate = np.mean([label in training_hypernyms for label in predicted_labels])
    return {
        "distinct answers": len(set(predicted_labels)),
        "answers seen in training, %": 100 * float(seen_prediction_rate),
        "gold seen in training, %": 100 * float(is_seen.mean()),
        "seen gold found, %": 100 * float(is_predicted[is_seen].sum() / max(int(is_seen.sum()), 1)),
        "unseen gold found, %": 100 * float(is_predicted[~is_seen].sum() / max(int((~is_seen).sum()), 1)),
    }


def _group_terms(model: Discoverer, test: Split) -> dict[str, list[str]]:
    "Return the group of each term of `test`: by its type, and by its number of mentions in the corpus of `model`."
    pattern_index = model.ranker.resources.pattern_index
    assert pattern_index is not None  # a benchmark always has a corpus
    mention_counts = [pattern_index.count_mentions(term) or 0 for term in get_split_terms(test)]
    bin_indices = np.searchsorted(_MENTION_BIN_EDGES, mention_counts, side="right")
    return {"type": test.types, "mentions": [_MENTION_BIN_NAMES[index] for index in bin_indices]}


def compute_reliability_curve(probabilities: Sequence[float], labels: Sequence[bool]) -> list[list[float]]:
    "Return the mean probability, the rate of true `labels` and the count in each non-empty tenth of `probabilities`."
    y_prob, y_true = np.array(probabilities), np.array(labels)
    bin_indices = np.minimum(y_prob * _RELIABILITY_BIN_COUNT, _RELIABILITY_BIN_COUNT - 1).astype(int)
    masks = [bin_indices == index for index in np.unique(bin_indices)]
    return [[y_prob[mask].mean(), y_true[mask].mean(), int(mask.sum())] for mask in masks]


def _measure_reliability(predictions: Sequence[Sequence[Prediction]], test: Split) -> list[list[float]]:
    "Return the reliability curve of `predictions` against the gold hypernyms of `test`."
    probabilities, labels = [], []
    for term_predictions, gold in zip(predictions, test.gold):
        gold_labels = set(map(casefold_label, gold))
        for prediction in term_predictions:
            probabilities.append(prediction.probability)
            labels.append(casefold_label(prediction.hypernym.label) in gold_labels)
    return compute_reliability_curve(probabilities, labels)


def _score_each_term(test: Split, predictions: Sequence[Sequence[str]]) -> dict[str, dict[str, list[float]]]:
    "Return the score of `predictions` for each term of `test`, by scorer and headline metric."
    scores = {scorer: compute_term_scores(test.gold, predictions, scorer).round(4) for scorer in SCORERS}
    return {
        scorer: {metric: term_scores[:, METRICS.index(metric)].tolist() for metric in HEADLINE}
        for scorer, term_scores in scores.items()
    }


def run_method(benchmark: SemEvalBenchmark, method: str, seed: int) -> RunResult:
    """Fit `method` on `benchmark` with `seed`, predict the test split and score it.

    The record also holds what the results pages cannot compute without the data: the groups of the test terms, and the
    overlap of the predictions with the training hypernyms.
    """
    test = benchmark.splits["test"]
    model = benchmark.fit(seed=seed, **get_fit_options(method))
    with time_stage("ranking"):
        predictions = list(predict_hypernyms(model, get_split_terms(test)))
    labels = _get_hypernym_labels(predictions)
    record = {
        "settings": describe_method(benchmark.task, method).settings,
        "scores": score_predictions(test.gold, labels),
        "quality": model.quality,
        "reliability": _measure_reliability(predictions, test) if model.method == "plus" else [],
        "memory": _measure_memorization(benchmark.splits["training"], test, labels),
        "known terms": sum(any(prediction.known for prediction in row) for row in predictions),
        "groups": _group_terms(model, test),
        "per_term": _score_each_term(test, labels),
    }
    return RunResult(record, labels)
