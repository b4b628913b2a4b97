"""The tree benchmarks: train a scorer on the public trees, and score the development and test trees.

No root is given, and each term set becomes a single tree. Each method is reported beside its baseline, a flat star
under the root that it predicts.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from epboxe.core.progress import show_progress
from epboxe.core.storage import PathLike, hash_values
from epboxe.core.terms import Term
from epboxe.datasets.trees import load_trees
from epboxe.experiments.benchmark import Benchmark, RunResult
from epboxe.methods.trees.decoding import decode_tree
from epboxe.ontology.taxonomy import ROOT, TREE_METRICS, Taxonomy, compare_trees
from epboxe.provenance.options import TREE_OPTIONS
from epboxe.results import PUBLISHED, find_runs
from epboxe.taxonomy.edge_ranker import EdgeRanker
from epboxe.taxonomy.scorers import fit_tree_scorer
from epboxe.text.match_keys import find_head_phrases, make_match_key

RULES = "head-word", "star-given-root"
_ANCESTOR_F1_INDEX = TREE_METRICS.index("ancestor F1")

type ParentPredictor = Callable[[Taxonomy], list[int]]


class TreeBenchmark(Benchmark):
    "One of the public sets of trees."

    @cached_property
    def corpus_name(self) -> str:
        "The name of the directory of its results."
        return "wordnet"

    def hash_data(self) -> str:
        "Return a hash of the training trees."
        return hash_values([repr(tree.taxonomy) for tree in load_trees(self.task, "train")])


def apply_head_word_rule(terms: Sequence[Term], root: int | None = None) -> list[int]:
    """Return the parent index of each of `terms`: its longest head phrase that is a term, or else `root`.

    `root` defaults to the parentless term with the most children, and among those the shortest.
    """
    key_indices: dict[str, int] = {}
    for index, term in enumerate(terms):
        key_indices.setdefault(make_match_key(term.label), index)
    heads = [
        next((key_indices[head] for head in find_head_phrases(term.label) if head in key_indices), ROOT)
        for term in terms
    ]
    if root is None:
        parentless = [index for index, head in enumerate(heads) if head == ROOT]
        root = max(parentless, key=lambda index: (heads.count(index), -len(terms[index].label)))
    parents = [root if head == ROOT else head for head in heads]
    parents[root] = ROOT
    return parents


def build_flat_star(term_count: int, root: int) -> list[int]:
    "Return the parent indices of `term_count` terms that are all directly under `root`."
    return [ROOT if index == root else root for index in range(term_count)]


def compute_mean_scores(trees: Sequence[Taxonomy], predictions: Sequence[Sequence[int]]) -> dict[str, float]:
    "Return the mean metrics of `predictions` against `trees`, with the root accuracy and the stars' ancestor F1."
    rows = []
    for tree, parents in zip(trees, predictions, strict=True):
        root = list(parents).index(ROOT)
        root_accuracy = 100 if tree.parents[root] == ROOT else 0
        star_f1 = compare_trees(tree.parents, build_flat_star(len(parents), root))[_ANCESTOR_F1_INDEX]
        rows.append([*compare_trees(tree.parents, parents), root_accuracy, star_f1])
    return dict(zip([*TREE_METRICS, "right root", "star"], np.mean(rows, axis=0).tolist()))


def _build_untrained_predictor(benchmark: TreeBenchmark, method: str) -> ParentPredictor:
    "Return the predictor of `method`: one of `RULES`, or the pretrained ranker without WordNet."
    if method == "head-word":
        return lambda tree: apply_head_word_rule(tree.terms)
    if method == "star-given-root":
        return lambda tree: build_flat_star(len(tree.terms), tree.parents.index(ROOT))
    ranker = EdgeRanker(None, benchmark.task.removeprefix("trees-"), device=benchmark.device, use_wordnet=False)

    def predict_parents(tree: Taxonomy) -> list[int]:
        # Two nodes may share a label, and `build_tree` would merge them.
        scores = ranker.score_edges(tree.terms)
        return decode_tree(scores._replace(edges=scores.edges.clip(0)), single=True).tolist()

    return predict_parents


class _SplitResult(NamedTuple):
    seconds: float
    scores: dict[str, float]
    per_tree: list[float]  # ancestor F1
    rows: list[list[str]]  # tree, node and parent


def _evaluate_split(task: str, split: str, predict_parents: ParentPredictor) -> _SplitResult:
    start = time.process_time()
    public_trees = load_trees(task, split)
    gold_trees = [tree.taxonomy for tree in public_trees]
    predictions = [predict_parents(tree) for tree in show_progress(gold_trees, split, unit="tree")]
    seconds = time.process_time() - start
    rows, per_tree = [], []
    for (tree_id, nodes, gold_tree), parents in zip(public_trees, predictions):
        edges = sorted((node, ROOT if parent == ROOT else nodes[parent]) for node, parent in zip(nodes, parents))
        rows += [[str(tree_id), str(node), str(parent)] for node, parent in edges]
        per_tree.append(round(compare_trees(gold_tree.parents, parents)[_ANCESTOR_F1_INDEX], 4))
    return _SplitResult(seconds, compute_mean_scores(gold_trees, predictions), per_tree, rows)


class _Trial(NamedTuple):
    "A method under one choice of the options that are searched."

    choice: dict[str, Any]
    settings: dict[str, Any]
    predict_parents: ParentPredictor
    training_seconds: float
    development: _SplitResult


def _run_trial(benchmark: TreeBenchmark, method: str, seed: int, choice: dict[str, Any]) -> _Trial:
    if method == "shipped" or method in RULES:
        predictor = _build_untrained_predictor(benchmark, method)
        return _Trial(choice, {}, predictor, 0.0, _evaluate_split(benchmark.task, "dev", predictor))
    start = time.process_time()
    options = TREE_OPTIONS[benchmark.task][method] | choice
    scorer = fit_tree_scorer(benchmark.task, seed=seed, device=benchmark.device, **options)
    training_seconds = time.process_time() - start

    def predict_parents(tree: Taxonomy) -> list[int]:
        return decode_tree(scorer.score_terms(tree.terms), single=True).tolist()

    development = _evaluate_split(benchmark.task, "dev", predict_parents)
    return _Trial(choice, asdict(scorer.settings), predict_parents, training_seconds, development)


def run_method(benchmark: TreeBenchmark, method: str, seed: int) -> RunResult:
    "Train and score `method` with `seed`. The development trees select the warm-up. Times are CPU seconds."
    warm_ups = TREE_OPTIONS[benchmark.task][method].get("warm_up", [])
    choices = [{"warm_up": warm_up} for warm_up in warm_ups] or [{}]
    trials = [_run_trial(benchmark, method, seed, choice) for choice in choices]
    best = max(trials, key=lambda trial: trial.development.scores["ancestor F1"])
    development = best.development
    test = _evaluate_split(benchmark.task, "test", best.predict_parents)
    record = {
        "settings": best.settings,
        "device": benchmark.device,
        "seconds": {"dev": development.seconds, "test": test.seconds, "training": best.training_seconds},
        "scores": {"dev": development.scores, "test": test.scores},
        "per_tree": {"dev": development.per_tree, "test": test.per_tree},
        "tried": [trial.choice | trial.development.scores for trial in trials if trial.choice],
    }
    return RunResult(record, development.rows + test.rows)


def build_overview(
    tasks: Sequence[str], methods: Sequence[str] | None = None, out: PathLike | None = None
) -> pd.DataFrame:
    """Return a row for each split of each set of runs of `tasks`, stored or in the directory `out`.

    Without `methods`, the table has every method and the published figures.
    """
    rows = []
    for task in tasks:
        if not methods:
            rows += [{"task": task, "from": "quoted", **row} for row in PUBLISHED["trees"][task]]
        for method in methods or TREE_OPTIONS[task]:
            for runs in find_runs(task, method, out):
                for split in "dev", "test":
                    metrics = [record["scores"][split] | {"CPU s": record["seconds"][split]} for record in runs.records]
                    means = pd.DataFrame(metrics).mean().round(1).to_dict()
                    rows.append({"task": task, "system": runs.method, "from": runs.source, "split": split, **means})
    return pd.DataFrame(rows, columns=["task", "system", "from", "split", *TREE_METRICS, "right root", "star", "CPU s"])
