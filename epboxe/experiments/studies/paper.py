"""The statistics, sweeps and cross-validations behind the paper's figures and our departures from it.

The sweeps use the test split, and select nothing. Each choice that the paper leaves open is measured by
cross-validation on the training split. Every study uses one seed.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, override

import numpy as np

from epboxe.core.progress import show_progress
from epboxe.core.storage import Array
from epboxe.core.terms import Term, casefold_label
from epboxe.discovery.discoverer import Discoverer
from epboxe.discovery.prediction import predict_hypernyms
from epboxe.embeddings.vectors import Vectors
from epboxe.experiments.semeval import PAPER_METHODS, SemEvalBenchmark, get_split_terms
from epboxe.methods.baselines.crim import Crim
from epboxe.methods.baselines.simple import Adapt, LinearProjection
from epboxe.methods.paper.box_ranker import Boxes
from epboxe.methods.paper.extended_patterns import AS_WRITTEN, ExtendedPatterns, find_co_hyponyms
from epboxe.methods.paper.fusion import Fusion
from epboxe.methods.paper.settings import BoxSettings
from epboxe.patterns import HEARST
from epboxe.provenance.options import get_fit_options
from epboxe.ranking.interface import Example, HypernymMethod, RankerResources, assign_folds
from epboxe.ranking.metrics import score_predictions
from epboxe.results import PUBLISHED

type Fold = tuple[list[Example], list[Example]]  # the training and the held-out examples

_SCORER = "2018"
_FOLD_COUNT = 3
_PLOTTED_TERM_COUNT = 300
_SIZE_GRID = range(20, 121, 20)  # the paper's values of TopN and of the number of negatives
_MARGIN_GRID = range(1, 5)

# The keys are the row names in the stored studies.
_BOX_VARIANTS: dict[str, dict[str, Any]] = {
    "BoxE": {},
    "BoxE, uniform negatives": {"seen_share": 0.0},
    "BoxE, training hypernyms drawn evenly": {"hardness": 0.0},
    "BoxE, frozen vectors": {"tuning_rate": 0.0},
    "BoxE, vectors tuned at the paper's rate": {"tuning_rate": 0.001},
    "BoxE, a constant learning rate": {"cooling": False},
    "BoxE, 3,000 steps": {"steps": 3000},
    "BoxE, no dropout": {"dropout": 0.0},
    "BoxE, 300 dimensions": {"dimensions": 300},
}
_EP_VARIANTS: dict[str, dict[str, Any]] = {
    "EP": {},
    "EP, counts scaled linearly": {"scaling": "linear"},
    "EP, a true softmax": {"scaling": "softmax"},
    "EP, the head counts once": {"head_first": False},
    "EP, the head word alone": {"whole_heads": False},
    "EP, no floor on cosines": {"least_cosine": -1},
    "EP, no other spellings": {"other_spellings": 0},
    "EP, as written": AS_WRITTEN,
    "EP, no co-hyponyms": {"co_hyponyms": 0},
}
_FUSION_VARIANTS: dict[str, dict[str, Any]] = {
    "EP-BoxE": {},
    "EP-BoxE, BoxE scaled to [0, 0.5]": {"weight": 0.5},
    "EP-BoxE, BoxE scaled to [0, 1]": {"weight": 1},
    "EP-BoxE, both scaled to [0, 1]": {"normalisation": ("range", "range"), "weight": 1},
    "EP-BoxE, both divided by their best": {"normalisation": ("max", "max"), "weight": 1},
    "EP-BoxE, both divided by their sum": {"normalisation": ("sum", "sum"), "weight": 1},
    "EP-BoxE, neither normalised": {"normalisation": ("raw", "raw"), "weight": 1},
}


def count_pairs_by_pattern(resources: RankerResources, terms: Iterable[Term]) -> dict[str, dict[str, int]]:
    """Count each Hearst pattern's distinct pairs for `terms`: "plain", and "extended" through their co-hyponyms."""
    assert resources.pattern_index
    plain = {pattern.name: 0 for pattern in HEARST}
    extended = plain.copy()
    for term in terms:
        co_hyponyms = map(Term, find_co_hyponyms(resources, term))
        profiles = [resources.pattern_index.get_profile(member) for member in (term, *co_hyponyms)]
        for index, pattern in enumerate(HEARST):
            hypernyms = [set(profile.related_index[profile.pattern == index].tolist()) for profile in profiles]
            plain[pattern.name] += len(hypernyms[0])
            extended[pattern.name] += len(set().union(*hypernyms))
    return {"plain": plain, "extended": extended}


def run_corpus_study(benchmark: SemEvalBenchmark) -> dict[str, Any]:
    """Measure the sizes of the splits and the corpus of `benchmark`, and the pair counts of Figures 1 and 2."""
    # No other run on 1A needs word2vec, so it is not trained for this one.
    options = {"method": "ep"} if benchmark.task == "1A" else get_fit_options("ep")
    model = benchmark.fit(**options)
    resources, test = model.ranker.resources, benchmark.splits["test"]
    assert resources.pattern_index
    split_sizes = {name: len(split.terms) for name, split in benchmark.splits.items()}
    coverage = model.coverage(get_split_terms(benchmark.splits["training"]))
    return {
        "sizes": split_sizes | {"test pairs": sum(map(len, test.gold))},
        "concepts": 100 * test.types.count("Concept") / len(test.types),
        "tokens": resources.pattern_index.state["tokens"],
        "vocabulary": len(benchmark.inputs["vocab"]),
        "unmentioned": 100 * float((coverage["mentions"] == 0).mean()),
        "pairs": count_pairs_by_pattern(resources, model.terms),
    }


def run_example_study(benchmark: SemEvalBenchmark) -> dict[str, Any]:
    """Compute Table 6: each method's top five for *vocal jazz*, and which of ours and the paper's are correct."""
    test, term = benchmark.splits["test"], Term("vocal jazz", "Concept")
    predictions = {
        method: list(benchmark.fit(**get_fit_options(method)).discover([term], top=5)["hypernym"])
        for method in PAPER_METHODS
    }
    displayed_labels = set().union(*predictions.values(), *PUBLISHED["table 6"].values())
    gold_labels = set(map(casefold_label, test.gold[test.terms.index(term.label)]))
    return {"answers": predictions, "right": sorted(displayed_labels & gold_labels)}


def run_plane_study(benchmark: SemEvalBenchmark) -> dict[str, Any]:
    """Compute Figure 3: the points of one true and one false pair per training term, in a two-dimensional model."""
    model = benchmark.fit(method="boxe", dimensions=2, learning_rate=0.01, margin=1.0, hardness=0.0)
    boxes = model.ranker
    assert isinstance(boxes, Boxes)
    rng = np.random.default_rng(0)
    queries = boxes.project_queries([example.term for example in model.examples]) + boxes.centre
    hypernym_indices = sorted({index for example in model.examples for index in example.accepted})
    points: dict[str, list[Any]] = {"true": [], "false": []}
    for query, example in zip(queries[:_PLOTTED_TERM_COUNT], model.examples):
        candidates = {"true": example.accepted, "false": np.setdiff1d(hypernym_indices, example.accepted)}
        for label, indices in candidates.items():
            pair_points = query + boxes.points[rng.choice(np.asarray(indices))]
            points[label].append(pair_points.astype(float).round(3).tolist())
    return {"centre": boxes.centre.tolist(), "width": boxes.width.tolist(), "points": points}


def run_sweeps_study(benchmark: SemEvalBenchmark) -> dict[str, Any]:
    """Compute Figures 4 to 8: the test scores over the paper's grids of TopN, the margin and the negatives."""
    model = benchmark.fit(method="ep-boxe")
    fusion, resources = model.ranker, model.ranker.resources
    assert isinstance(fusion, Fusion)

    def score_ranker(ranker: HypernymMethod) -> dict[str, float]:
        predictions = benchmark.predict(replace(model, ranker=ranker))
        return score_predictions(benchmark.splits["test"].gold, predictions)[_SCORER]

    default_scores = score_ranker(Boxes(resources, fusion.projection, fusion.centre, fusion.width, fusion.points))
    sweeps = {"top_n": {str(top_n): score_ranker(replace(fusion, top_n=top_n)) for top_n in _SIZE_GRID}}
    for setting, grid in {"margin": _MARGIN_GRID, "negatives": _SIZE_GRID}.items():
        sweeps[setting] = {}
        for value in show_progress(grid, f"sweeping {setting}", unit="fit"):
            if value == getattr(BoxSettings, setting):
                sweeps[setting][str(value)] = default_scores
            else:
                sweeps[setting][str(value)] = score_ranker(Boxes.fit(resources, model.examples, 0, **{setting: value}))
    return sweeps


def split_examples(examples: Sequence[Example], fold_count: int) -> list[Fold]:
    """Split `examples` into the training and the held-out examples of each of `fold_count` folds."""
    fold_indices = assign_folds([example.term for example in examples], fold_count)
    folds = []
    for fold_index in range(fold_count):
        training = [examples[index] for index in np.flatnonzero(fold_indices != fold_index).tolist()]
        held_out = [examples[index] for index in np.flatnonzero(fold_indices == fold_index).tolist()]
        folds.append((training, held_out))
    return folds


def score_held_out(model: Discoverer, folds: Iterable[tuple[HypernymMethod, Sequence[Example]]]) -> dict[str, float]:
    """Score each ranker in `folds` on its held-out examples, pooled, by the 2018 scorer; `model` has the candidates."""
    labels = model.ranker.resources.vocabulary.labels
    gold, predicted = [], []
    for ranker, held_out in folds:
        fold_model = replace(model, ranker=ranker, examples=[])
        for predictions in predict_hypernyms(fold_model, [example.term for example in held_out]):
            predicted.append([prediction.hypernym.label for prediction in predictions])
        gold += [[labels[index] for index in example.accepted] for example in held_out]
    return score_predictions(gold, predicted)[_SCORER]


def cross_validate(
    model: Discoverer, method: type[HypernymMethod], resources: RankerResources, **settings: Any
) -> dict[str, float]:
    """Cross-validate `method`, fitted with `resources` and `settings`, on the examples of `model`."""
    folds = split_examples(model.examples, _FOLD_COUNT)
    return score_held_out(
        model, ((method.fit(resources, training, **settings), held_out) for training, held_out in folds)
    )


class _UncomposedVectors(Vectors):
    @override
    def compose_vector(self, key: str) -> Array:
        return np.zeros(self.matrix.shape[1], np.float32)


def remove_composed_vectors(resources: RankerResources) -> RankerResources:
    """Return `resources` in which a term that the corpus lacks gets no vector from its words."""
    assert resources.vectors
    return replace(resources, vectors=_UncomposedVectors(**resources.vectors.get_state()))


def run_readings_study(benchmark: SemEvalBenchmark) -> dict[str, Any]:
    """Cross-validate BoxE's default training, and each alternative reading of the paper."""
    model = benchmark.fit(**get_fit_options("ep"))
    resources = model.ranker.resources
    rows = {
        name: cross_validate(model, Boxes, resources, **settings)
        for name, settings in show_progress(_BOX_VARIANTS.items(), "cross-validating boxes", unit="reading")
    }
    rows["BoxE, no composed vectors"] = cross_validate(model, Boxes, remove_composed_vectors(resources))
    return {"rows": rows}


def run_scoring_study(benchmark: SemEvalBenchmark) -> dict[str, Any]:
    """Score the variants of EP, which needs no folds, and cross-validate those of its fusion with BoxE."""
    model = benchmark.fit(**get_fit_options("ep"))
    resources = model.ranker.resources
    rankers = {name: ExtendedPatterns(resources, **settings) for name, settings in _EP_VARIANTS.items()}
    rankers["EP, no composed vectors"] = ExtendedPatterns(remove_composed_vectors(resources))
    rows = {name: score_held_out(model, [(ranker, model.examples)]) for name, ranker in rankers.items()}

    folds = split_examples(model.examples, _FOLD_COUNT)
    box_folds = [(Boxes.fit(resources, training), held_out) for training, held_out in folds]
    for name, settings in _FUSION_VARIANTS.items():
        fusion_folds = [(Fusion(resources, **boxes.get_state(), **settings), held_out) for boxes, held_out in box_folds]
        rows[name] = score_held_out(model, fusion_folds)
    return {"rows": rows}


def run_baselines_study(benchmark: SemEvalBenchmark) -> dict[str, Any]:
    """Cross-validate our baselines with and without what they add to the published systems."""
    model = benchmark.fit(**get_fit_options("ep"))
    composed = model.ranker.resources
    uncomposed = remove_composed_vectors(composed)
    variants: dict[str, tuple[type[HypernymMethod], RankerResources, dict[str, Any]]] = {
        "Adapt": (Adapt, composed, {}),
        "Adapt, no composed vectors": (Adapt, uncomposed, {}),
        "vTE": (LinearProjection, composed, {}),
        "vTE, no ridge": (LinearProjection, composed, {"ridge": 1e-4}),
        "vTE, no composed vectors": (LinearProjection, uncomposed, {}),
        "CRIM": (Crim, composed, {}),
        "CRIM, uniform negatives": (Crim, composed, {"seen_share": 0}),
        "CRIM, no composed vectors": (Crim, uncomposed, {}),
    }
    rows = {
        name: cross_validate(model, method, resources, **settings)
        for name, (method, resources, settings) in show_progress(variants.items(), "cross-validating", unit="baseline")
    }
    return {"rows": rows}
