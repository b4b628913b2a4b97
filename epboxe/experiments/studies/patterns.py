"""Whether learned patterns or dependency paths help discovery, by cross-validation on the SemEval training splits."""

import time
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from epboxe.core.progress import show_progress
from epboxe.core.storage import Array
from epboxe.discovery.fitting import FitOptions, build_resources, read_inputs
from epboxe.discovery.model import list_example_pairs
from epboxe.discovery.plus.method import Plus, fit_plus
from epboxe.experiments.semeval import SemEvalBenchmark
from epboxe.experiments.studies.paper import score_held_out, split_examples
from epboxe.methods.hypenet.paths import find_paths
from epboxe.methods.paper.extended_patterns import ExtendedPatterns
from epboxe.methods.pattern_learning.learned_patterns import build_noun_table, select_noun_patterns
from epboxe.methods.pattern_learning.pattern_scores import PatternSettings
from epboxe.patterns import ADDITIONAL_PATTERNS, HEARST, Pattern, build_pattern_set, parse_pattern
from epboxe.patterns.pattern_index import PatternIndex
from epboxe.ranking.candidates import compute_ranks
from epboxe.ranking.interface import Example, HypernymMethod, RankerResources, Vocabulary, assign_folds

_FOLD_COUNT = 3
_RERANKED_COUNT = 20
LEARNING_VARIANTS: dict[str, dict[str, Any]] = {
    "learned": {},
    "learned, summed score": {"ranking": "summed"},
    "learned, best 30": {"top": 30},
    "learned, no cap": {"cap": 0},
    "learned, no wildcards": {"wildcards": False},
}

type FitFunction = Callable[[RankerResources, Sequence[Example]], HypernymMethod]
type Variant = tuple[FitFunction, list[list[Pattern]]]  # with the patterns of each fold


def select_patterns(resources: RankerResources, patterns: Collection[Pattern]) -> RankerResources:
    """Return `resources` with the counts of enumerations and of `patterns` alone."""
    assert resources.pattern_index
    state, cues = resources.pattern_index.state, {pattern.cues for pattern in patterns}
    # Enumerations have the pattern index -1, which selects the last entry.
    is_selected = np.array([*(pattern.cues in cues for pattern in resources.pattern_index.patterns), True])
    row_mask = is_selected[state["pattern"]]
    columns = {name: state[name][row_mask] for name in ("other", "pattern", "count", "example")}
    row_bounds = np.append(0, np.cumsum(row_mask))[state["rows"]]
    return replace(resources, pattern_index=PatternIndex(state | columns | {"rows": row_bounds}))


def find_hearst_name(template: str) -> str:
    """Return the name of the Hearst pattern with the words of `template`; empty if there is none."""
    return next((pattern.name for pattern in HEARST if parse_pattern(template).cues[0] in pattern.cues), "")


def _list_accepted_pairs(examples: Sequence[Example], vocabulary: Vocabulary) -> list[tuple[str, str]]:
    return [(pair.term, pair.hypernym) for pair in list_example_pairs(examples, vocabulary) if pair.accepted]


def _build_variants(templates: Mapping[str, list[list[str]]], pattern_count: int) -> dict[str, Variant]:
    """Return the rows of the study, from the learned `templates` of each of `LEARNING_VARIANTS` in each fold."""
    fit_weighted = partial(ExtendedPatterns.fit, patterns=pattern_count)
    hearst, built_in = [HEARST] * _FOLD_COUNT, [HEARST + ADDITIONAL_PATTERNS] * _FOLD_COUNT
    learned = {
        name: [build_pattern_set(fold, include_additional=False) for fold in folds] for name, folds in templates.items()
    }

    def fit_unweighted(resources: RankerResources, examples: Sequence[Example]) -> HypernymMethod:
        return ExtendedPatterns(resources, patterns=pattern_count)

    return {
        "EP, six patterns": (ExtendedPatterns.fit, hearst),
        "EP, six patterns, weighted": (fit_weighted, hearst),
        "EP, built-in further patterns, weighted": (fit_weighted, built_in),
        "EP, learned, not weighted": (fit_unweighted, learned["learned"]),
        **{f"EP, {name}": (fit_weighted, patterns) for name, patterns in learned.items()},
        "plus, built-in patterns": (Plus.fit, built_in),
        "plus, learned too": (Plus.fit, list(map(build_pattern_set, templates["learned"]))),
    }


def run_learned_patterns_study(benchmark: SemEvalBenchmark) -> dict[str, Any]:
    """Return the patterns that the training pairs give, and the held-out scores of EP and `plus` with and without."""
    model, inputs = benchmark.fit(method="ep"), benchmark.inputs
    folds, all_pairs = (
        split_examples(model.examples, _FOLD_COUNT),
        _list_accepted_pairs(model.examples, model.vocabulary),
    )
    hits = build_noun_table(
        inputs["corpus"], all_pairs, [*inputs["vocab"], *(term.label for term in model.terms)], True
    )
    fold_pairs = [_list_accepted_pairs(training, model.vocabulary) for training, _ in folds]
    templates = {
        name: [list(select_noun_patterns(hits, pairs, PatternSettings(**options))["pattern"]) for pairs in fold_pairs]
        for name, options in LEARNING_VARIANTS.items()
    }

    # One pass mines every pattern, and each variant selects its own.
    all_templates = sorted({template for variant in templates.values() for fold in variant for template in fold})
    all_patterns = [*HEARST, *ADDITIONAL_PATTERNS, *map(parse_pattern, all_templates)]
    distinct_patterns = list({pattern.cues: pattern for pattern in all_patterns}.values())
    resources, _, _ = build_resources(read_inputs(**inputs), distinct_patterns, FitOptions())
    variants, rows = _build_variants(templates, len(all_patterns)), {}
    for name, (fit_method, fold_patterns) in show_progress(variants.items(), "cross-validating", unit="variant"):
        methods = (
            (fit_method(select_patterns(resources, patterns), training), held_out)
            for patterns, (training, held_out) in zip(fold_patterns, folds, strict=True)
        )
        rows[name] = score_held_out(model, methods)
    table = select_noun_patterns(hits, all_pairs, PatternSettings()).drop(columns="relation").round(3)
    return {"rows": rows, "patterns": table.assign(Hearst=table["pattern"].map(find_hearst_name)).to_dict("records")}


def _cross_validate_paths(paths: Sequence[dict[str, int]], labels: Array, folds: Array) -> Array:
    """Return each pair's log-odds from HypeNET's path network, trained on the `paths` of the other `folds`."""
    from epboxe.core.devices import set_seed
    from epboxe.methods.hypenet import path_network
    from epboxe.methods.hypenet.settings import MODELS

    scores = np.zeros(len(paths))
    for fold in np.unique(folds):
        training_rows, test_rows = np.flatnonzero(folds != fold).tolist(), np.flatnonzero(folds == fold).tolist()
        training_paths = [paths[row] for row in training_rows]
        vocabularies = path_network.build_edge_vocabularies({path for counts in training_paths for path in counts})
        lemma_embeddings = np.zeros((len(vocabularies[0]), path_network.EDGE_SIZES[0]))
        with set_seed(0, "cpu"):
            ranker = path_network.PathEnsemble(MODELS["path"], vocabularies, dimensions=0)
            candidates = path_network.build_path_candidates(training_paths)
            ranker.fit(candidates, labels[training_rows], lemma_embeddings, seed=0)
        scores[test_rows] = ranker.score(path_network.build_path_candidates([paths[row] for row in test_rows]))
    return scores


def run_path_scores_study(benchmark: SemEvalBenchmark) -> dict[str, Any]:
    """Return the cross-validated scores of `plus`, of paths alone and of both, in ranking the same 20 candidates."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import PredefinedSplit, cross_val_predict

    model = benchmark.fit(method="ep")
    _, validation = fit_plus(model.ranker.resources, model.examples)
    assert validation
    order = np.lexsort((-validation.scores, validation.candidates.term_indices))
    top_pairs = order[
        compute_ranks(validation.scores[order], validation.candidates.term_indices[order]) <= _RERANKED_COUNT
    ]
    candidates, labels = validation.candidates.select_pairs(top_pairs), validation.labels[top_pairs]
    terms = [validation.examples[index].term for index in candidates.term_indices]
    pairs = [(term.label, model.vocabulary.labels[index]) for term, index in zip(terms, candidates.candidate_indices)]

    start_time = time.perf_counter()
    paths = [pair_paths.paths for pair_paths in find_paths(benchmark.inputs["corpus"], pairs)]
    seconds, folds = time.perf_counter() - start_time, assign_folds(terms, 5)
    path_scores, has_path = _cross_validate_paths(paths, labels, folds), np.array(list(map(bool, paths)))
    features = np.c_[validation.scores[top_pairs], path_scores, has_path]
    tie_breakers = np.random.default_rng(0).normal(0, 1e-6, len(paths))  # or pairs with no path keep the order of plus
    scores_by_name = {
        "plus": validation.scores[top_pairs],
        "paths alone": path_scores + tie_breakers,
        "plus with path scores": cross_val_predict(
            LogisticRegression(), features, labels, cv=PredefinedSplit(folds), method="decision_function"
        ),
    }
    rows = {
        name: replace(validation, candidates=candidates, scores=scores).compute_metrics()
        for name, scores in scores_by_name.items()
    }
    return {
        "rows": rows,
        "pairs with a path, %": 100 * float(has_path.mean()),
        "seconds to find the paths": round(seconds),
    }
