"""The parser of decision cells, the decision set with its constraints, and the identity rule of terms."""

import json

import pandas as pd
import pytest

from epboxe import Discoverer, EpboxeError, read_ontology, samples
from epboxe.core.terms import Decision, Pair, Term
from epboxe.ontology.labels import LabelIndex, is_same_label, normalize_label
from epboxe.review.decisions import DecisionSet
from epboxe.tables import read_pairs

ACCEPTED, REJECTED, TOO_GENERAL = Decision
STRINGS = [Pair("cello", "string instrument"), Pair("string instrument", "instrument"), Pair("jazz", "genre")]


def make_review(*marks):
    return pd.DataFrame({"term": "tern", "hypernym": ["bird", "fish", "animal"][: len(marks)], "decision": marks})


@pytest.mark.parametrize(
    ("marks", "expected"),
    [
        (("✓", "x"), [ACCEPTED, REJECTED]),
        (("yes", "X"), [ACCEPTED, REJECTED]),
        (("✔️", "❌"), [ACCEPTED, REJECTED]),
        (("x", ""), [ACCEPTED]),
        (("x", "no"), [ACCEPTED, REJECTED]),
        (("ok", "x", "Too General"), [ACCEPTED, REJECTED, TOO_GENERAL]),
    ],
)
def test_marks_are_parsed_in_the_context_of_their_column(marks, expected):
    assert [pair.decision for pair in read_pairs(make_review(*marks))] == expected


def test_an_ambiguous_x_is_refused():
    with pytest.raises(EpboxeError, match="row 3: 'x' may be a check mark or a cross"):
        read_pairs(make_review("yes", "no", "x"))
    with pytest.raises(EpboxeError, match="row 2: 'x' may be a check mark or a cross"):
        read_pairs([make_review("✓", "x"), make_review("", "x")])


def test_a_prefilled_acceptance_does_not_turn_x_into_a_cross():
    statuses = ["accepted", "new"]
    assert all(pair.accepted for pair in read_pairs(make_review("accepted", "x").assign(status=statuses)))
    with pytest.raises(EpboxeError, match="row 1: 'x' may be"):
        read_pairs(make_review("x", "").assign(status=statuses))


@pytest.mark.parametrize(("row", "message"), [(("", "bird"), "no term"), (("gull", ""), "no parent")])
def test_an_accepted_row_with_a_blank_cell_is_refused(row, message):
    review = pd.DataFrame([("tern", "bird"), row], columns=["term", "hypernym"]).assign(decision="yes")
    with pytest.raises(EpboxeError, match=f"row 2: .*{message}"):
        read_pairs(review)


def test_the_root_of_a_reviewed_tree_needs_no_parent():
    review = pd.DataFrame({"term": ["bird", "tern"], "parent": ["", "bird"], "decision": "yes"})
    assert read_pairs(review) == [Pair("tern", "bird")]


def test_an_ontology_object_is_a_source_of_pairs():
    ontology = read_ontology(pd.DataFrame({"term": ["tern", "bird"], "parent": ["bird", "animal"]}))
    expected = [Pair("bird", "animal"), Pair("tern", "bird"), Pair("tern", "animal")]
    assert read_pairs(ontology) == expected
    assert read_pairs([ontology, ("cod", "fish")]) == [*expected, Pair("cod", "fish")]


def test_the_last_round_wins_and_decisions_can_be_withdrawn():
    decisions = DecisionSet.read([make_review("yes", "yes", "no"), make_review("", "no", "too general")])
    assert [pair.decision for pair in decisions] == [ACCEPTED, REJECTED, TOO_GENERAL]
    assert decisions.merge([Pair("Tern", "FISH")]).get_decision("tern", "fish") is ACCEPTED
    assert decisions.withdraw([Pair("tern", "Fish")]).get_decision("tern", "fish") is None


def test_saved_rows_of_both_lengths_load():
    assert list(DecisionSet.from_rows([["tern", "fish", "", False]])) == [Pair("tern", "fish", accepted=False)]
    decisions = DecisionSet.read(make_review("yes", "no", "too general"))
    assert DecisionSet.from_rows(json.loads(json.dumps(decisions.to_rows()))) == decisions


def test_a_rejection_excludes_the_descendants_of_the_hypernym():
    decisions = DecisionSet([*STRINGS, Pair("cello", "genre", accepted=False)])
    assert decisions.find_ancestors(["cello"]) == ["cello", "string instrument", "instrument"]
    assert decisions.find_excluded(["instrument"]) == {"instrument", "string instrument", "cello", "genre", "jazz"}


def test_too_general_excludes_only_the_hypernym_and_only_for_its_term():
    decisions = DecisionSet([*STRINGS, Pair.from_decision("viola", "instrument", TOO_GENERAL), Pair("viola", "viol")])
    assert decisions.find_excluded(["viola"]) == {"viola", "instrument"}
    assert decisions.find_excluded(["viol"]) == {"viol", "viola"}


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("hot springs", "Hot-Spring"),
        ("MedicalClinics", "medical_clinic"),
        ("Crohn’s disease", "Crohn's Disease"),
        ("Statue Of Liberty", "statue of liberty"),
        ("CD4-positive T cells", "CD4 positive T-cell"),
        ("Ca²⁺ channel", "Ca2+ channel"),
        ("mRNAs", "mRNA"),
        ("U.S. state", "US state"),
    ],
)
def test_spellings_of_one_term_have_one_key(first, second):
    assert normalize_label(first) == normalize_label(second)


@pytest.mark.parametrize(("first", "second"), [("HOT SPRING", "hot spring"), ("cd4 t cell", "CD4 T cell")])
def test_a_label_in_uniform_case_matches_any_case(first, second):
    assert is_same_label(first, second)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("cucurbit[7]uril", "cucurbit[6]uril"),
        ("CO", "Co"),
        ("CO poisoning", "Co poisoning"),
        ("CoCl2", "COCl2"),
        ("CD4- T cell", "CD4 T cell"),
        ("CD4-CD8+ T cell", "CD4 CD8+ T cell"),
        ("(-)-menthol", "(+)-menthol"),
        ("-10 signal", "10 signal"),
        ("AIDS", "aids"),
        ("CAT", "cat"),
        (".NET", "NET"),
        ("C++", "C"),
        ("5'-UTR", "5-UTR"),
    ],
)
def test_different_terms_stay_apart(first, second):
    assert not is_same_label(first, second)


def test_the_label_index_finds_a_concept_by_another_spelling():
    index = LabelIndex(read_ontology(samples.PAIRS))
    assert index.find_existing(Term("Woodwind-Instruments")) == ["woodwind instrument"]
    assert index.find_existing(Term("zydeco")) == []


@pytest.mark.parametrize(("decision", "is_child_suggested"), [("too general", True), ("rejected", False)])
def test_a_saved_discoverer_tells_too_general_from_rejected(tmp_path, decision, is_child_suggested):
    review = pd.DataFrame({"term": ["marimba"], "hypernym": "instrument", "decision": decision})
    pairs = [("percussion instrument", "instrument"), ("drum", "percussion instrument"), ("jazz", "genre")]
    Discoverer.fit(train=[*pairs, review], method="frequent").save(tmp_path / "model")
    model = Discoverer.load(tmp_path / "model")
    hypernyms = set(model.discover(["marimba"], top=10)["hypernym"])
    assert "instrument" not in hypernyms and ("percussion instrument" in hypernyms) == is_child_suggested
    assert model.decisions()["decision"].tolist() == [decision]
