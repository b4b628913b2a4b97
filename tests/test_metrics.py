"""The SemEval scorers, bootstrap intervals and the paired test."""

import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from epboxe.core.errors import EpboxeError
from epboxe.ranking.metrics import METRICS, bootstrap_interval, compute_term_scores, run_paired_test, score_predictions

words = st.sampled_from("abcdefghijklmnopqrst")
golds = st.lists(words, min_size=1, unique=True)


def read_rows(path):
    return [line.strip().split("\t") for line in path.read_text(encoding="utf-8").splitlines()]


def test_agrees_with_the_official_scorers(data):
    with (data / "scorer-checks/expected.tsv").open(encoding="utf-8") as file:
        checks = list(csv.DictReader(file, delimiter="\t"))
    assert checks
    for check in checks:
        scores = score_predictions(read_rows(data / check["gold"]), read_rows(data / check["predictions"]))[
            check["scorer"]
        ]
        assert scores == pytest.approx({metric: float(check[metric]) for metric in METRICS}, abs=0.001), check


@given(golds)
def test_the_gold_itself_scores_100(gold):
    assert compute_term_scores([gold], [gold]).tolist() == [[100] * len(METRICS)]


@given(golds, st.lists(words))
def test_the_2018_scorer_never_reads_higher(gold, answers):
    old, new = compute_term_scores([gold], [answers], "2018"), compute_term_scores([gold], [answers], "2019")
    assert (old >= 0).all() and (old <= new).all() and (new <= 100).all()


def test_the_list_is_cut_before_repeats_are_dropped():
    assert score_predictions([["jazz"]], [["rock"] * 14 + ["Jazz"]])["2019"]["MRR"] == 50
    assert score_predictions([["jazz"]], [["rock"] * 15 + ["Jazz"]])["2019"]["MRR"] == 0


def test_no_answers_and_no_gold_score_zero():
    assert compute_term_scores([["jazz"], []], [[], ["jazz"]]).tolist() == [[0] * len(METRICS)] * 2


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: score_predictions([["jazz"]], []), "0 lines of predictions for 1 of gold"),
        (lambda: score_predictions([], []), "no terms"),
        (lambda: compute_term_scores([["jazz"]], [["jazz"]], "2020"), "no scorer '2020'"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(EpboxeError, match=message):
        call()


def test_the_interval_matches_the_normal_approximation_and_repeats():
    values = np.random.default_rng(1).normal(40, 20, 500)
    margin = 1.96 * values.std() / np.sqrt(len(values))
    assert bootstrap_interval(values) == pytest.approx((values.mean() - margin, values.mean() + margin), abs=0.1)
    assert bootstrap_interval(values, seed=3) == bootstrap_interval(values, seed=3)


def test_the_paired_test_is_exact_on_few_terms():
    assert run_paired_test([2, 3, 4, 5, 6], [1, 1, 1, 1, 1]) == pytest.approx(2 / 2**5)
    assert run_paired_test([1, 2, 3], [1, 2, 3]) == 1
