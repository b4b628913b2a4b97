"""The options that each benchmarked method passes to the public call that it measures."""

from typing import Any

from epboxe.embeddings.checkpoints import MINILM, MPNET

BENCHMARK_ENCODER = MPNET

_PLUS_OPTIONS: dict[str, dict[str, Any]] = {
    "plus": {},
    "plus-encoder": {"encoder": BENCHMARK_ENCODER},
    "plus-no-wordnet": {"without": ["WordNet"]},
    "plus-no-labels": {"train": None},
    "plus-no-labels-no-wordnet": {"train": None, "without": ["WordNet"]},
}

# Options of `fit_tree_scorer` by task and method. A list under `warm_up` is searched on the development trees.
_UNTRAINED_TREE_OPTIONS: dict[str, dict[str, Any]] = {"shipped": {}, "head-word": {}, "star-given-root": {}}
TREE_OPTIONS: dict[str, dict[str, dict[str, Any]]] = {
    "trees-en": {
        "network": {},
        "network-small": {"encoder": MINILM, "cloze": ""},
        "chrrm": {"scorer": "chrrm", "learning_rate": 2e-4, "warm_up": [0.05, 0.3]},
        **_UNTRAINED_TREE_OPTIONS,
    },
    "trees-zh": {"network": {}, "chrrm": {"scorer": "chrrm"}, **_UNTRAINED_TREE_OPTIONS},
}

# Options of `Detector.fit` by method.
DETECTOR_OPTIONS: dict[str, dict[str, Any]] = {
    "path": {"model": "path"},
    "distributional": {"model": "distributional"},
    "integrated": {"model": "integrated"},
    "extended": {},
    "extended-encoder": {"encoder": BENCHMARK_ENCODER},
    "extended-encoder-no-paths": {"encoder": BENCHMARK_ENCODER, "paths": False},
}


def get_fit_options(method: str) -> dict[str, Any]:
    "Return the arguments of `Discoverer.fit` for `method`, the name of a row of the SemEval results."
    from epboxe.embeddings.corpus_vectors import Word2VecSettings

    if method in ("ep-literal", "boxe-literal", "ep-boxe-literal"):
        tuned_method = method.removesuffix("-literal")
        return get_fit_options(tuned_method) | _get_literal_options(tuned_method)
    if method in _PLUS_OPTIONS:
        return {"method": "plus"} | _PLUS_OPTIONS[method]
    if method == "ep":  # EP defaults to count vectors, but the paper uses word2vec
        return {"method": method, "vectors": Word2VecSettings()}
    return {"method": method}


def _get_literal_options(method: str) -> dict[str, Any]:
    "Return the options that make `method` (`ep`, `boxe` or `ep-boxe`) follow the paper's text literally."
    from epboxe.methods.paper.extended_patterns import AS_WRITTEN
    from epboxe.methods.paper.settings import LITERAL

    if method == "ep":
        return dict(AS_WRITTEN)
    if method == "boxe":
        return dict(LITERAL)
    return LITERAL | {"reading": AS_WRITTEN, "normalisation": ("range", "range"), "weight": 1}
