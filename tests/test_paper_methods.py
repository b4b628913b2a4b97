"""The paper's methods and the baselines against reference implementations, and the studies that measure them."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array

from epboxe import Discoverer, EpboxeError
from epboxe.core.terms import Term
from epboxe.discovery.sample_inputs import load_sample_examples, load_sample_resources
from epboxe.experiments.speed.models import compare_tree_speeds
from epboxe.experiments.studies.paper import count_pairs_by_pattern, remove_composed_vectors, split_examples
from epboxe.methods.baselines.inclusion import SiegeSettings, compute_balanced_inclusion, count_cooccurrences
from epboxe.methods.paper.box_distance import compute_pair_distance, compute_point_to_box_distance
from epboxe.methods.paper.box_search import BoxSearch
from epboxe.methods.paper.extended_patterns import normalize_counts
from epboxe.methods.paper.fusion import normalize_scores


@pytest.fixture
def points_and_corners():
    """Random points, and the lower and the upper corner of a random box for each."""
    rng = np.random.default_rng(0)
    lower = rng.normal(size=(200, 16))
    points = rng.normal(size=(200, 16)) * 2
    return points, lower, lower + rng.exponential(2, size=(200, 16))


@pytest.mark.parametrize("convert", [np.asarray, torch.tensor])
def test_distance_equals_the_two_branches_of_equation_7(points_and_corners, convert):
    points, lower, upper = points_and_corners
    offsets, width = points - (lower + upper) / 2, upper - lower + 1
    is_inside = (lower <= points) & (points <= upper)
    kappa = 0.5 * (width - 1) * (width - 1 / width)
    expected = np.where(is_inside, abs(offsets) / width, abs(offsets) * width - kappa)
    assert 0.1 < is_inside.mean() < 0.9
    assert np.allclose(compute_point_to_box_distance(convert(offsets), convert(width)), expected)


def test_distance_equals_that_of_pykeen(points_and_corners, tmp_path, monkeypatch):
    monkeypatch.setenv("PYSTOW_HOME", str(tmp_path))  # importing PyKEEN creates its data directories
    from pykeen.nn.modules import BoxEInteraction

    points, lower, upper = map(torch.tensor, points_and_corners)
    distances = compute_point_to_box_distance(points - (lower + upper) / 2, upper - lower + 1)
    assert torch.allclose(distances, BoxEInteraction.point_to_box_distance(points, lower, upper), rtol=0, atol=1e-9)


def assert_search_is_exact(points, width, queries, top_k):
    """Compare the `top_k` results of `BoxSearch` for each of `queries` with brute force."""
    for query, ranking in zip(queries, BoxSearch(points, width).find_nearest(queries, top_k), strict=True):
        scores = 1 / (1 + compute_pair_distance(points + query, width))
        assert np.allclose(ranking.scores, np.sort(scores)[::-1][:top_k], rtol=1e-6)
        assert np.allclose(ranking.scores, scores[ranking.candidates], rtol=1e-6)


@settings(derandomize=True, deadline=None, database=None, max_examples=80)
@given(st.integers(0, 10**6), st.integers(1, 1500), st.integers(1, 120), st.floats(0, 8), st.floats(0.01, 10))
def test_search_equals_brute_force(seed, candidate_count, top_k, max_side_length, scale):
    rng = np.random.default_rng(seed)
    points = (scale * rng.normal(size=(candidate_count, 2, 6))).astype(np.float32)
    points[::7] = points[0]  # ties
    width = (1 + max_side_length * rng.random((2, 6))).astype(np.float32)
    assert_search_is_exact(points, width, -points[:3] * 0.9, top_k)


def test_search_is_exact_with_more_queries_and_dimensions_than_principal_directions():
    rng = np.random.default_rng(0)
    scales = np.where(np.arange(4000) % 9, 0.1, 0.5)  # every ninth candidate is an outlier
    points = (rng.normal(size=(4000, 2, 40)) * scales[:, None, None]).astype(np.float32)
    width = (1 + rng.random((2, 40))).astype(np.float32)
    assert_search_is_exact(points, width, -points[:80] + np.float32(0.05), 20)


def test_ep_follows_section_3_1(tmp_path):
    vectors_path = tmp_path / "vectors.txt"
    vectors_path.write_text("free_ska 1 0\ndub 1 0\nsoca 1 0\ngenre 1 0\nstyle 3 4\nska 4 3\nsound 1 0\n")
    texts = [
        "We heard free ska, dub and soca.",
        "Dub is a genre. Soca is a genre. Genres such as dub are loud.",
        "Free ska is a style. Soca is a dance. Dub was a sound.",
    ]
    vocabulary = ["dub", "soca", "genre", "style", "ska", "sound"]
    model = Discoverer.fit(texts, vocab=vocabulary, method="ep", vectors=vectors_path, scaling="linear")
    predictions = model.discover("free ska")
    scores = dict(zip(predictions["hypernym"], predictions["score"]))
    assert scores == pytest.approx({"genre": 1.0, "ska": 0.8, "style": (0.05 + 0.95 / 3) * 0.6})


@pytest.mark.parametrize(
    ("scores", "normalization", "expected"),
    [
        ([3, 1], "raw", [3, 1]),
        ([3, 1], "range", [1, 0]),
        ([3, 3], "range", [1, 1]),
        ([4, 1], "max", [1, 0.25]),
        ([3, 1], "sum", [0.75, 0.25]),
        ([], "range", []),
    ],
)
def test_score_normalizations(scores, normalization, expected):
    assert normalize_scores(np.array(scores, float), normalization).tolist() == expected


@pytest.mark.parametrize(("normalize", "setting"), [(normalize_counts, "scaling"), (normalize_scores, "normalisation")])
def test_unknown_normalization_is_an_error(normalize, setting):
    with pytest.raises(EpboxeError, match=f"{setting} must be .* not 'rnage'"):
        normalize(np.ones(2), "rnage")


def test_balapinc_equals_its_formula():
    weights, relevance = csr_array([[2.0], [0], [1]]), csr_array([[2 / 3], [0], [1 / 3]])
    scores = compute_balanced_inclusion(np.array([1, 0]), np.array([3.0, 1]), weights, relevance, np.array([3.0]))
    apinc, lin = (1 / 2 * 2 / 3) / 2, 3 / 7
    assert scores == pytest.approx([np.sqrt(apinc * lin)])


@pytest.mark.parametrize("window_size", [1, 2, 3])
def test_context_windows_do_not_span_lines(tmp_path, window_size):
    text_path = tmp_path / "text.txt"
    text_path.write_text("ska free_jazz\ndub\n")
    counts = count_cooccurrences(text_path, ["ska", "free jazz", "dub"], SiegeSettings(window_size=window_size))
    assert counts.toarray().tolist() == [[0, 1, 0], [1, 0, 0], [0, 0, 0]]


def test_co_hyponyms_increase_the_pair_counts():
    counts = count_pairs_by_pattern(load_sample_resources(), [Term("vocal jazz"), Term("oboe")])
    assert sum(counts["extended"].values()) > sum(counts["plain"].values())


def test_each_example_is_held_out_in_one_fold():
    examples = load_sample_examples()
    folds = split_examples(examples, 3)
    for example in examples:
        assert sum(example in held_out for _, held_out in folds) == 1
        assert sum(example in training for training, _ in folds) == 2


def test_ablation_removes_the_vector_of_an_unseen_phrase():
    resources, terms = load_sample_resources(), [Term("oboe jazz")]
    assert resources.embed_terms(terms).any()
    assert not remove_composed_vectors(resources).embed_terms(terms).any()


def test_tree_speed_study_checks_both_decoders_and_reports_each():
    assert set(compare_tree_speeds(8)) == {"epboxe", "peer", "times the peer"}
