"""The benchmark, methods and studies of every task."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from epboxe import results
from epboxe.core.storage import PathLike
from epboxe.experiments import hypenet, placement, semeval, trees, verbs
from epboxe.experiments.benchmark import Benchmark, RunResult
from epboxe.experiments.speed import features, mining, models, refits, scale
from epboxe.experiments.speed import placement as placement_speed
from epboxe.experiments.studies import paper, patterns, plus
from epboxe.experiments.studies import trees as tree_studies
from epboxe.provenance.options import TREE_OPTIONS

type Study = Callable[[Any], dict[str, Any]]  # from the task's benchmark to the metrics to store


@dataclass(frozen=True)
class Experiment:
    "How the runs and studies of a task are computed and displayed."

    benchmark_class: type[Benchmark]
    run_method: Callable[[Any, str, int], RunResult]  # takes the benchmark, a method name and a seed
    build_overview: Callable[[Sequence[str], Sequence[str] | None, PathLike | None], pd.DataFrame]
    methods: Sequence[str]
    default_methods: Sequence[str] = ()  # what runs if no method is named; empty means all of `methods`
    deterministic_methods: Sequence[str] = ()  # these draw no random numbers, so they run with one seed
    accepts_corpus: bool = False  # whether the user may supply the text
    studies: Mapping[str, Study] = field(default_factory=dict)


_SEMEVAL = Experiment(
    semeval.SemEvalBenchmark,
    semeval.run_method,
    results.overview,
    methods=list(results.NAMES),
    default_methods=semeval.PAPER_METHODS,
    deterministic_methods=("ep", "ep-literal", "plus-no-labels", "plus-no-labels-no-wordnet"),
)
_DOMAIN_STUDIES: dict[str, Study] = {
    "corpus": paper.run_corpus_study,
    "sweeps": paper.run_sweeps_study,
    "readings": paper.run_readings_study,
    "scoring": paper.run_scoring_study,
    "baselines": paper.run_baselines_study,
    "ablation": plus.run_ablation_study,
    "curve": plus.run_curve_study,
    "small": plus.run_small_corpus_study,
    "vectors": plus.run_vectors_study,
    "calibration": plus.run_calibration_study,
    "learned-patterns": patterns.run_learned_patterns_study,
    "path-scores": patterns.run_path_scores_study,
}
_MUSIC_STUDIES: dict[str, Study] = {
    "example": paper.run_example_study,
    "plane": paper.run_plane_study,
    "speed-pass": mining.run_pass_study,
    "speed-models": models.run_model_speed_study,
    "speed-features": features.run_feature_speed_study,
    "speed-answers": features.run_query_speed_study,
    "speed-million": features.run_million_candidates_study,
    "speed-refits": refits.run_refit_study,
    "speed-encoder": refits.run_encoder_study,
    "speed-merge": scale.run_merge_study,
    "speed-fresh": features.run_cold_cache_study,
}
_TREES = Experiment(
    trees.TreeBenchmark,
    trees.run_method,
    trees.build_overview,
    methods=(),
    deterministic_methods=("shipped", *trees.RULES),
)
_HYPENET = Experiment(
    hypenet.PairBenchmark,
    hypenet.run_method,
    hypenet.build_overview,
    methods=hypenet.METHODS,
    deterministic_methods=("y-lookup", "y-encoder"),
    accepts_corpus=True,
)

EXPERIMENTS: dict[str, Experiment] = {
    "2A": replace(_SEMEVAL, studies=_DOMAIN_STUDIES),
    "2B": replace(_SEMEVAL, studies=_DOMAIN_STUDIES | _MUSIC_STUDIES),
    "1A": replace(_SEMEVAL, studies={"corpus": _DOMAIN_STUDIES["corpus"]}),
    "trees-en": replace(
        _TREES,
        methods=list(TREE_OPTIONS["trees-en"]),
        studies={
            "chrrm": tree_studies.run_chrrm_study,
            "network": tree_studies.run_network_study,
            "taxonomies": tree_studies.run_taxonomies_study,
        },
    ),
    "trees-zh": replace(
        _TREES, methods=list(TREE_OPTIONS["trees-zh"]), studies={"paper-grid": tree_studies.run_paper_grid_study}
    ),
    "placement": Experiment(
        placement.PlacementBenchmark,
        placement.run_method,
        placement.build_overview,
        methods=placement.METHODS,
        deterministic_methods=("genus", "suffix"),
        studies={
            "speed-place": placement_speed.run_place_speed_study,
            "speed-growth": placement_speed.run_growth_study,
        },
    ),
    "hypenet-rnd": _HYPENET,
    "hypenet-lex": _HYPENET,
    "verbs": Experiment(
        verbs.VerbBenchmark,
        verbs.run_method,
        verbs.build_overview,
        methods=verbs.METHODS,
        deterministic_methods=verbs.METHODS,
        accepts_corpus=True,
    ),
}
