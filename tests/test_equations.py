"""The paper's equations, each against a value that is derived by scalar arithmetic."""

from math import exp, log, sqrt

import numpy as np
import pytest
import torch

from epboxe import Discoverer
from epboxe.core.terms import Term
from epboxe.embeddings.vectors import Vectors
from epboxe.methods.paper.box_distance import compute_pair_distance, compute_point_to_box_distance
from epboxe.methods.paper.box_ranker import Boxes
from epboxe.methods.paper.box_training import BoxModel, compute_sampling_loss
from epboxe.methods.paper.boxes import project_hypernyms, project_vectors
from epboxe.methods.paper.extended_patterns import AS_WRITTEN, find_co_hyponyms, normalize_counts
from epboxe.methods.paper.fusion import fuse_rankings, normalize_scores
from epboxe.ranking.candidates import Ranking
from epboxe.ranking.interface import RankerResources, Vocabulary

BASE_MATRIX = [[1.0, 2.0], [0.0, 1.0]]
BUMP_MATRIX = [[0.0, -1.0], [3.0, 0.0]]
PROJECTION = np.array([BASE_MATRIX, BUMP_MATRIX])


@pytest.fixture
def ep_inputs(tmp_path):
    """Arguments of `Discoverer.fit` for EP, with two-dimensional word vectors."""
    vectors_path = tmp_path / "vectors.txt"
    vectors_path.write_text("free_ska 2 0\ndub 3 4\nsoca 4 3\nrap 0 1\ngenre 1 0\nstyle -3 4\nska 4 3\n")
    texts = [
        "We heard free ska, dub and rap.",
        "They like free ska, dub and soca.",
        "Dub is a genre. Soca is a genre.",
        "Dub is a style.",
    ]
    return {"corpus": texts, "vocab": ["dub", "soca", "genre", "style", "ska"], "method": "ep", "vectors": vectors_path}


def test_equations_1_and_2_multiply_frequency_by_cosine(ep_inputs):
    co_hyponyms = find_co_hyponyms(Discoverer.fit(**ep_inputs).ranker.resources, Term("free ska"), top_k=2)
    assert co_hyponyms == pytest.approx({"dub": 2 * 0.6, "soca": 0.8})


def test_step_8_as_written_uses_a_softmax(ep_inputs):
    predictions = Discoverer.fit(**ep_inputs, **AS_WRITTEN).discover("free ska")
    scores = dict(zip(predictions["hypernym"], predictions["score"]))
    single_count = 0.05 + 0.95 / exp(1)
    assert scores == pytest.approx({"genre": 1.0, "ska": single_count * 0.8, "style": single_count * -0.6})


def test_step_8_tuned_scales_log_counts():
    assert normalize_counts(np.array([1.0, 3.0]), "log") == pytest.approx([0.05 + 0.95 * log(2) / log(4), 1])


def test_equations_3_and_4_project_a_word_vector():
    assert project_vectors(np.array([[1.0, 2.0]]), PROJECTION).tolist() == [[[5, 2], [-2, 3]]]


def test_equations_5_and_6_add_the_bump_of_the_other_term():
    query, candidate = [[1.0, 0.0]], [[0.0, 1.0]]
    expected = [[[1 - 1, 0 + 0], [2 + 0, 1 + 3]]]
    points = project_vectors(np.array(query), PROJECTION) + project_hypernyms(np.array(candidate), PROJECTION)
    assert points.tolist() == expected

    model = BoxModel(torch.zeros(1, 2), 2)
    model.projection.data = torch.tensor([BASE_MATRIX, BUMP_MATRIX])
    points = model.project_queries(torch.tensor(query)) + model.project_candidates(torch.tensor(candidate))
    assert points.tolist() == expected


def test_equation_7_inside_and_outside_a_box():
    kappa = 0.5 * 2 * (3 - 1 / 3)  # of a box from -1 to 1
    distances = compute_point_to_box_distance(np.array([0, -0.5, 1, -2.0]), np.array(3.0))
    assert distances == pytest.approx([0, 0.5 / 3, 1 / 3, 2 * 3 - kappa])


def test_equation_8_sums_two_norms():
    assert compute_pair_distance(np.array([[3.0, 4.0], [5.0, -12.0]]), np.ones((2, 2))) == pytest.approx(5 + 13)


def test_box_ranker_follows_equations_3_to_8():
    vectors = Vectors(["dub", "genre"], np.eye(2, dtype=np.float32), np.ones(2))
    resources = RankerResources(Vocabulary().with_terms([Term("genre")]), vectors=vectors)
    centres = np.array([[1.0, 1.0], [-1.0, 0.0]])  # the two points of the pair are (0, 0) and (2, 4)
    boxes = Boxes(resources, PROJECTION, centres, np.ones((2, 2)), np.zeros((0, 2, 2)))
    expected = pytest.approx([1 / (sqrt(2) + 5 + 1)])
    assert boxes.score(Term("dub"), np.array([0])) == expected
    assert boxes.rank([Term("dub")], 1)[0].scores == expected


def compute_log_sigmoid(value):
    return -log(1 + exp(-value))


def test_equation_9_averages_over_the_negatives():
    loss = compute_sampling_loss(torch.tensor([0.5]), torch.tensor([[1.0, 5.0]]), torch.ones(1), margin=2)
    expected = -compute_log_sigmoid(1.5) - (compute_log_sigmoid(-1) + compute_log_sigmoid(3)) / 2
    assert loss.item() == pytest.approx(expected)


def test_fusion_adds_normalized_scores():
    normalized = Ranking(np.array([0, 1, 2]), normalize_scores(np.array([9.0, 7.0, 1.0]), "range"))
    fused = fuse_rankings([normalized, Ranking(np.array([1, 3]), np.array([0.4, 0.2]))])
    assert fused.candidates.tolist() == [1, 0, 3, 2]
    assert fused.scores == pytest.approx([0.75 + 0.4, 1, 0.2, 0])
