"""The user's own pairs and decisions are never contradicted, overwritten or dropped."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from openpyxl import load_workbook

from epboxe import Detector, Discoverer, EpboxeError, samples, save_tree_scorer
from epboxe.tables import read_pairs
from epboxe.taxonomy.scorers import load_tree_scorer

MODELS = Path(__file__).parent / "models"


@pytest.fixture(scope="module")
def model():
    return Discoverer.fit(samples.CORPUS, samples.PAIRS, samples.VOCABULARY)


def test_a_random_string_is_improbable_and_a_real_term_is_not(model):
    assert model.discover(["zqxv", "Blorf Gnaxx", "x9q", "ウクレレ"])["probability"].max() < 0.1
    assert model.discover(["ukulele", "vocal jazz"], top=1)["probability"].min() > 0.8
    assert model.explain("zqxv", "instrument")[0].shares["lack of evidence"] < -2


@pytest.mark.parametrize("method", ["plus", "ep", "frequent"])
def test_no_answer_contradicts_a_chain_of_pairs(method):
    pairs = pd.DataFrame(
        [
            ("cello", "string instrument", "yes"),
            ("string instrument", "instrument", "yes"),
            ("instrument", "artefact", "yes"),
            ("jazz", "genre", "yes"),
            ("cello", "genre", "no"),
        ],
        columns=["term", "hypernym", "decision"],
    )
    model = Discoverer.fit(samples.CORPUS, pairs, method=method)
    assert {"instrument", "string instrument", "cello"}.isdisjoint(model.discover("artefact", top=500)["hypernym"])
    assert {"string instrument", "cello", "jazz", "genre"}.isdisjoint(
        model.discover("Instruments", top=500)["hypernym"]
    )
    answers = model.discover("cello", top=500)
    assert list(answers["hypernym"][answers["known"]]) == ["string instrument", "instrument", "artefact"]
    assert "jazz" not in set(answers["hypernym"])


def test_a_contradicted_pair_has_no_probability(model):
    assert list(model.score_pairs([("instrument", "string instrument"), ("genre", "bebop")])["probability"]) == [0, 0]


def test_three_rounds_each_with_its_own_file(run, tmp_path):
    fit_command, decisions = "fit corpus.txt --terms terms.txt --out model", {}
    run(fit_command)
    for round_index in range(3):
        run(f"review model --top 2 --out {round_index}.csv")
        table = pd.read_csv(tmp_path / f"{round_index}.csv").assign(
            decision=lambda rows: ["yes", "no"] * (len(rows) // 2)
        )
        table.to_csv(tmp_path / f"{round_index}.csv", index=False)
        decisions |= {(row.term, row.hypernym): row.decision == "yes" for row in table.itertuples()}
        run(f"{fit_command} --train {round_index}.csv")
    saved_rows = json.loads(run("decisions model --format json"))
    assert {(row["term"], row["hypernym"]): row["decision"] == "accepted" for row in saved_rows} == decisions and len(
        decisions
    ) > 30
    answers = json.loads(run("discover model --terms terms.txt --top 500 --format json"))
    known = {(row["term"], row["hypernym"]): row["known"] for row in answers}
    assert {pair: known.get(pair) for pair in decisions} == {
        pair: is_accepted or None for pair, is_accepted in decisions.items()
    }


def test_a_decision_outlasts_plain_pairs_until_it_is_changed_or_withdrawn(run, tmp_path):
    def get_known_flags():
        return {row["hypernym"]: row["known"] for row in json.loads(run("discover model bebop --format json"))}

    fit_command = "fit corpus.txt --out model --train"
    (tmp_path / "no.csv").write_text("term,hypernym,decision\nbebop,jazz,no\n")
    (tmp_path / "yes.csv").write_text("term,hypernym,decision\nbebop,jazz,yes\n")
    run(f"{fit_command} no.csv")
    run(f"{fit_command} pairs.tsv")
    assert "jazz" not in get_known_flags()
    run(f"{fit_command} yes.csv")
    assert get_known_flags()["jazz"] and not get_known_flags().get("music")
    assert "name the term" in run("decisions model --withdraw") and "no decision" in run(
        "decisions model ska --withdraw"
    )
    assert "accepted" in run("decisions model Bebop jazz --withdraw") and get_known_flags()["jazz"] is False
    run("fit corpus.txt --out model")
    assert run("decisions model --format json") == "[]\n"


def test_saving_over_a_model_keeps_its_decisions(tmp_path):
    decisions = pd.DataFrame({"term": "oboe", "hypernym": ["instrument", "reed pipe"], "decision": ["no", "yes"]})
    Discoverer.fit(samples.CORPUS, decisions).save(tmp_path / "model")
    Discoverer.fit(samples.CORPUS, samples.PAIRS).save(tmp_path / "model")
    reopened = Discoverer.load(tmp_path / "model")
    answers = reopened.discover("oboe", top=100).set_index("hypernym")
    assert answers["known"]["reed pipe"] and "instrument" not in answers.index
    refit = Discoverer.fit(samples.CORPUS, decisions=reopened.decisions())
    assert read_pairs(refit.decisions()) == read_pairs(decisions)
    (tmp_path / "model/terms/state.json").write_text("{}")
    with pytest.raises(EpboxeError, match="held the model's decisions"):
        refit.save(tmp_path / "model")


def test_the_pairs_of_a_first_format_model_outlive_a_refit(run, tmp_path):
    shutil.copytree(MODELS / "format-1/plus", tmp_path / "model")
    before = run("decisions model --format tsv")
    run("fit corpus.txt --out model")
    assert run("decisions model --format tsv") == before and before.count("accepted") > 4


@pytest.mark.parametrize("change", ["second sheet", "renamed column", "note"])
def test_a_changed_workbook_is_never_replaced(run, tmp_path, change):
    run("fit corpus.txt --terms terms.txt --out model")
    assert run("review model --out review.xlsx") == run("review model --top 1 --out review.xlsx") == ""
    book = load_workbook(path := tmp_path / "review.xlsx")
    if change == "second sheet":
        book.copy_worksheet(book.active)["H2"] = "yes"
    else:
        book.active["H1" if change == "renamed column" else "Z9"] = "mine"
    book.save(path)
    saved = path.read_bytes()
    for command in "review model", "discover model oboe", "coverage model", "mine corpus.txt":
        assert "would be lost" in run(f"{command} --out review.xlsx") and path.read_bytes() == saved


def test_a_hypernym_that_is_too_general_leaves_its_descendants(tmp_path):
    rows = [("woodwind instrument", "instrument", "accepted"), ("oboe", "instrument", "too general")]
    review = pd.DataFrame(rows, columns=["term", "hypernym", "decision"])
    Discoverer.fit(samples.CORPUS, review, samples.VOCABULARY).save(tmp_path / "model")
    model = Discoverer.load(tmp_path / "model")
    hypernyms = set(model.discover("oboe")["hypernym"])
    assert "woodwind instrument" in hypernyms and "instrument" not in hypernyms
    assert list(model.decisions("oboe")["decision"]) == ["too general"]
    assert model.score_pairs([("oboe", "instrument")])["probability"][0] == 1
    assert "too general by your review" in str(model.explain("oboe", "instrument"))


@pytest.mark.parametrize("kind", ["detector", "tree scorer"])
def test_another_kind_of_model_never_replaces_decisions(tmp_path, monkeypatch, kind):
    review = pd.DataFrame({"term": ["oboe"], "hypernym": ["instrument"], "decision": ["rejected"]})
    Discoverer.fit(samples.CORPUS, review).save(tmp_path / "model")
    monkeypatch.chdir(MODELS / "trees-2")  # the scorer names its encoder by a relative path
    with pytest.raises(EpboxeError, match="a Discoverer with 1 decisions"):
        if kind == "detector":
            Detector.load(MODELS / "detector-2").save(tmp_path / "model")
        else:
            save_tree_scorer(load_tree_scorer("network"), tmp_path / "model")
    assert len(Discoverer.load(tmp_path / "model").decisions()) == 1
