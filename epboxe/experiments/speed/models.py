"""The speed of BoxE beside PyKEEN's, and of the tree decoder beside NetworkX's, each on one thread."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from epboxe.core.errors import require_extra
from epboxe.core.terms import Term
from epboxe.experiments.semeval import SemEvalBenchmark, get_split_terms
from epboxe.experiments.speed.timing import time_call
from epboxe.methods.paper.box_ranker import Boxes
from epboxe.methods.paper.settings import BoxSettings
from epboxe.methods.trees.decoding import find_best_forest
from epboxe.provenance.options import get_fit_options
from epboxe.ranking.interface import Example, RankerResources

_TOP_K = 100
_PYKEEN_EPOCH_COUNT = 3
_PYKEEN_QUERY_COUNT = 20
_TREE_SIZES = (20, 200)


class BoxSpeed(NamedTuple):
    """The speed of one implementation of BoxE."""

    pairs_per_second: float  # in training
    milliseconds_per_term: float  # for an exact top 100


def _run_timed[Result](function: Callable[[], Result]) -> tuple[Result, float]:
    """Return the result of `function` and its wall time in seconds."""
    results: list[Result] = []
    seconds = time_call(lambda: results.append(function()))
    return results[0], seconds


def measure_pykeen_speed(examples: Sequence[Example], candidate_count: int) -> BoxSpeed:
    """Time PyKEEN's BoxE on the pairs of `examples`, with `candidate_count` entities.

    It gets our dimensions, number of negatives, loss and pairs per batch, and no tanh. It learns a free vector for
    every entity and samples negatives for each pair, where ours projects word vectors and shares a term's negatives.
    """
    import torch

    triples, models, losses, training = (
        require_extra(f"pykeen.{name}", "bench") for name in ("triples", "models", "losses", "training")
    )
    settings = BoxSettings()
    pairs = torch.tensor(
        [(row % candidate_count, 0, index) for row, example in enumerate(examples) for index in example.accepted]
    )
    factory = triples.CoreTriplesFactory.create(pairs, num_entities=candidate_count, num_relations=1)
    loss = losses.NSSALoss(margin=settings.margin, adversarial_temperature=0)
    model = models.BoxE(
        triples_factory=factory, embedding_dim=settings.dimensions, tanh_map=False, loss=loss, random_seed=0
    )
    loop = training.SLCWATrainingLoop(
        model=model,
        triples_factory=factory,
        optimizer="adam",
        negative_sampler_kwargs={"num_negs_per_pos": settings.negatives},
    )
    batch_size = len(pairs) * settings.batch // len(examples)
    training_seconds = time_call(
        lambda: loop.train(
            factory, num_epochs=_PYKEEN_EPOCH_COUNT, batch_size=batch_size, use_tqdm=False, pin_memory=False
        )
    )
    with torch.inference_mode():
        model.predict_t(pairs[:1, :2])  # warm-up
        ranking_seconds = time_call(
            lambda: [model.predict_t(pairs[[row], :2]).topk(_TOP_K) for row in range(_PYKEEN_QUERY_COUNT)]
        )
    return BoxSpeed(_PYKEEN_EPOCH_COUNT * len(pairs) / training_seconds, 1000 * ranking_seconds / _PYKEEN_QUERY_COUNT)


def compare_box_speeds(
    resources: RankerResources, examples: Sequence[Example], terms: Sequence[Term]
) -> dict[str, dict[str, float]]:
    """Time our BoxE and PyKEEN's in training on `examples` and in ranking for `terms`.

    The "floor" of ranking is one matrix product of the terms and the candidates.
    """
    boxes, training_seconds = _run_timed(lambda: Boxes.fit(resources, examples))
    pair_count = BoxSettings().count_epochs(len(examples)) * sum(len(example.accepted) for example in examples)
    boxes.rank(terms[:1], _TOP_K)  # warm-up
    ranking_seconds = time_call(lambda: boxes.rank(terms, _TOP_K))
    ours = BoxSpeed(pair_count / training_seconds, 1000 * ranking_seconds / len(terms))
    peer = measure_pykeen_speed(examples, len(resources.vocabulary))

    queries = boxes.project_queries(terms).reshape(len(terms), -1)
    candidates = boxes.points.reshape(len(boxes.points), -1)
    return {
        "BoxE training, pairs a second": {
            "epboxe": ours.pairs_per_second,
            "peer": peer.pairs_per_second,
            "times the peer": ours.pairs_per_second / peer.pairs_per_second,
        },
        "BoxE ranking, ms a term": {
            "epboxe": ours.milliseconds_per_term,
            "peer": peer.milliseconds_per_term,
            "times the peer": peer.milliseconds_per_term / ours.milliseconds_per_term,
            "floor": 1000 * time_call(lambda: queries @ candidates.T) / len(terms),
        },
    }


def compare_tree_speeds(term_count: int) -> dict[str, float]:
    """Time our Chu-Liu-Edmonds and NetworkX's, in milliseconds, on random edge scores between `term_count` terms."""
    networkx = require_extra("networkx", "bench")
    scores = np.random.default_rng(0).random((term_count, term_count)) + 1
    adjacency = scores.T.copy()
    np.fill_diagonal(adjacency, 0)
    graph = networkx.from_numpy_array(adjacency, create_using=networkx.DiGraph)

    find_best_forest(scores[:2, :2], np.zeros(2), True)  # warm-up, which imports the decoder
    parents, seconds = _run_timed(lambda: find_best_forest(scores, np.zeros(term_count), True))
    peer_tree, peer_seconds = _run_timed(lambda: networkx.maximum_spanning_arborescence(graph))
    assert all(parents[child] == parent for parent, child in peer_tree.edges), "the two decoders disagree"
    return {"epboxe": 1000 * seconds, "peer": 1000 * peer_seconds, "times the peer": peer_seconds / seconds}


def run_model_speed_study(benchmark: SemEvalBenchmark) -> dict[str, Any]:
    """Time BoxE on the training split of `benchmark`, and the tree decoder on random scores."""
    import torch
    from threadpoolctl import threadpool_limits

    model = benchmark.fit(**get_fit_options("ep"))
    terms = get_split_terms(benchmark.splits["training"])
    thread_count = torch.get_num_threads()
    try:
        with threadpool_limits(1):
            torch.set_num_threads(1)
            rows = compare_box_speeds(model.ranker.resources, model.examples, terms)
            rows |= {f"a tree of {size} terms, ms": compare_tree_speeds(size) for size in _TREE_SIZES}
    finally:
        torch.set_num_threads(thread_count)
    return {"rows": rows}
