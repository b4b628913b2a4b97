"""Requests and rounds of review: which decisions and corrections stand, and what the next round shows."""

import pandas as pd
import pytest

from epboxe import EpboxeError, read_ontology
from epboxe.core.terms import Decision, Term
from epboxe.review.additions import build_additions
from epboxe.review.proposal_tables import ProposalRow, add_decision_column, build_proposal_table
from epboxe.review.requests import load_requests

CONCEPTS = [("water body", ""), ("lake", "W:00001"), ("spring", "W:00001"), ("season", ""), ("spring", "W:00004")]
CONCEPTS += [("Co", "W:00004"), ("CD4 T cell", "W:00004"), ("pool", "W:00001")]
BANKS = [Term("bank", definition="A slope."), Term("bank", definition="A firm.")]


@pytest.fixture(scope="module")
def ontology():
    rows = [(f"W:{number:05}", label, parent_id) for number, (label, parent_id) in enumerate(CONCEPTS, 1)]
    table = pd.DataFrame(rows, columns=["id", "term", "parent_id"])
    return read_ontology(table.assign(obsolete=table["term"] == "pool"))


def make_review(*rows, columns=""):
    return pd.DataFrame(rows, columns=["term", "parent", "decision", *columns.split()])


def summarize_additions(ontology, reviews, terms=None, **options):
    additions = build_additions(load_requests(ontology, terms, reviews, **options))
    return [(term.label, term.definition, [parent.label for parent in parents]) for term, parents in additions]


def propose_round(ontology, terms, reviews=None):
    """Return the review file of a round in which each open request has the proposals lake, season and water body."""
    batch = load_requests(ontology, terms, reviews)
    proposals = {}
    for request in batch.requests:
        parent_ids = [id for id in ("W:00002", "W:00004", "W:00001") if id not in batch.get_excluded_parents(request)]
        proposals[request] = [
            ProposalRow(rank, ontology.get_label(parent_id), parent_id, 0.3)
            for rank, parent_id in enumerate(parent_ids, 1)
        ]
    return add_decision_column(build_proposal_table(batch, proposals))


def test_a_cross_beside_a_check_mark_is_a_rejection(ontology):
    review = make_review(("tarn", "lake", "✓"), ("tarn", "season", "x"))
    assert summarize_additions(ontology, review) == [("tarn", "", ["lake"])]


def test_a_later_round_overrides_decisions_and_fields(ontology):
    columns = "term_id definition synonyms"
    first = make_review(("tarn", "season", "yes", "W:00100", "A typo.", "llin"), columns=columns)
    second = make_review(
        ("tarn", "season", "no", "", "", ""), ("tarn", "lake", "yes", "W:00101", "A lake.", "llyn"), columns=columns
    )
    [(term, parents)] = build_additions(load_requests(ontology, None, [first, second]))
    assert term == Term("tarn", "", "W:00101", ("llyn",), "A lake.") and parents == [ontology.get_term("W:00002")]


def test_the_accepted_row_overrides_other_rows_and_the_sheet(ontology, caplog):
    review = make_review(("tarn", "season", "no", "Old."), ("tarn", "lake", "yes", "New."), columns="definition")
    [(term, _)] = build_additions(load_requests(ontology, [Term("tarn", id="W:00500", definition="Old.")], review))
    assert (term.id, term.definition) == ("W:00500", "New.") and "than in the term sheet" in caplog.text


def test_the_edited_one_of_two_accepted_rows_stands(ontology):
    review = propose_round(ontology, [Term("tarn", definition="Old.")]).assign(decision=["yes", "yes", ""])
    review.loc[0, "definition"] = "New."
    assert summarize_additions(ontology, review) == [("tarn", "New.", ["lake", "season"])]
    review.loc[1, "definition"] = "Newer."
    with pytest.raises(EpboxeError, match="row 2: this row and row 1 .* differ in its definition"):
        load_requests(ontology, None, review)


def test_a_cleared_cell_removes_the_value_but_an_added_row_does_not(ontology):
    terms = [Term("tarn", synonyms=("puddle",), definition="A lake.")]
    review = propose_round(ontology, terms)
    added_row = make_review(("tarn", "W:00003", "yes"))
    [request] = load_requests(ontology, terms, pd.concat([review, added_row])).requests
    assert request.term == terms[0]
    review.loc[0, ["decision", "synonyms"]] = ["yes", ""]
    [request] = load_requests(ontology, terms, review).requests
    assert request.term == Term("tarn", definition="A lake.")


def test_a_correction_without_a_decision_reaches_the_next_round(ontology):
    terms = [Term("tarn", definition="A typo.")]
    review = propose_round(ontology, terms)
    review.loc[1, "definition"] = "A lake."
    assert set(propose_round(ontology, terms, review)["definition"]) == {"A lake."}


def test_symbols_and_charges_are_new_terms_and_plurals_are_not(ontology):
    batch = load_requests(ontology, ["CO", "CD4- T cell", "Lakes", "Co", "lake"])
    assert [(request.term.label, request.existing_ids) for request in batch.requests] == [
        ("CO", []),
        ("CD4- T cell", []),
        ("Lakes", ["W:00002"]),
        ("Co", ["W:00006"]),
    ]


def test_homonyms_stay_apart_through_rounds(ontology):
    first = propose_round(ontology, BANKS)
    assert first["sense"].tolist() == ["1", "1", "1", "2", "2", "2"]
    first["decision"] = ["yes", "", "", "no", "", ""]
    second = propose_round(ontology, BANKS[::-1], first)
    assert second[["parent", "definition"]].to_numpy().tolist() == [
        ["season", "A firm."],
        ["water body", "A firm."],
        ["lake", "A slope."],
    ]
    second.loc[0, ["decision", "definition"]] = ["yes", "A company."]
    expected = [("bank", "A slope.", ["lake"]), ("bank", "A company.", ["season"])]
    assert summarize_additions(ontology, [first, second]) == expected


def test_homonyms_in_a_review_without_senses(ontology):
    rows = [("Mercury", "lake", "yes", "A planet."), ("mercury", "season", "yes", "A metal.")]
    expected = [("Mercury", "A planet.", ["lake"]), ("mercury", "A metal.", ["season"])]
    assert summarize_additions(ontology, make_review(*rows, columns="definition")) == expected
    with pytest.raises(EpboxeError, match="row 1: 2 requests have the label 'bank'"):
        load_requests(ontology, BANKS, make_review(("bank", "lake", "yes")))


def test_a_homonym_is_a_parent_by_its_sense(ontology):
    review = propose_round(ontology, BANKS).assign(decision=["yes", "", "", "", "yes", ""])
    child_review = make_review(("sand bank", "bank", "yes", ""), columns="parent_id")
    with pytest.raises(EpboxeError, match=r"may be the request 'bank \(sense 1\)' and"):
        load_requests(ontology, None, [review, child_review])
    batch = load_requests(ontology, None, [review, child_review.assign(parent_id="bank (sense 1)")])
    assert [parent.definition for parent in build_additions(batch)[-1].parents] == ["A slope."]


def test_a_confirmed_homonym_of_a_concept_stays_confirmed(ontology):
    first = propose_round(ontology, ["lake"])
    first.loc[0, ["parent", "decision"]] = ["season", "accepted"]
    assert summarize_additions(ontology, propose_round(ontology, ["lake"], first)) == [("lake", "", ["season"])]


def test_descendants_and_declined_parents_are_excluded(ontology):
    rows = [("tarn", "lake", "no"), ("tarn", "water body", "too general"), ("high tarn", "tarn", "yes")]
    batch = load_requests(ontology, ["tarn"], make_review(*rows, ("icy high tarn", "high tarn", "yes")))
    tarn, child, grandchild = batch.requests
    assert batch.get_excluded_parents(tarn) == ["W:00002", "W:00001", child, grandchild]
    assert batch.get_parents(child, Decision.ACCEPTED) == [tarn]


def test_columns_of_the_reviewer_reach_the_next_round(ontology):
    first = propose_round(ontology, ["tarn", "mere"]).assign(decision=["no", "", "", "yes", "", ""], curator="Ana")
    first["comment"] = ["too deep", "ask Ben", "", "checked", "", ""]
    second = propose_round(ontology, ["tarn", "mere"], first)
    assert second[["term", "parent", "curator", "comment"]].to_numpy().tolist() == [
        ["tarn", "season", "Ana", "lake: too deep; ask Ben"],
        ["tarn", "water body", "Ana", ""],
        ["mere", "lake", "Ana", "checked"],
    ]
    pd.testing.assert_frame_equal(propose_round(ontology, ["tarn", "mere"], [first, second]), second)


@pytest.mark.parametrize("synonyms", [("a, b",), ("a;b", "c"), ("a|b",), ('["a"]',)])
def test_synonyms_survive_the_review_file(ontology, synonyms):
    review = propose_round(ontology, [Term("tarn", synonyms=synonyms)])
    assert load_requests(ontology, None, review).requests[0].term.synonyms == synonyms


def save_workbook(path, **sheets):
    with pd.ExcelWriter(path) as writer:
        for name, table in sheets.items():
            table.to_excel(writer, sheet_name=name, index=False)
    return path


def test_decisions_on_every_sheet_are_read(ontology, tmp_path):
    ana = make_review(("tarn", "season", "rejected"), ("tarn", "lake", "accepted"))
    requests = pd.DataFrame({"term": ["tarn", "mere"], "definition": ["High.", "Low."]})
    path = save_workbook(tmp_path / "a.xlsx", requests=requests, ana=ana, ben=make_review(("mere", "lake", "yes")))
    assert summarize_additions(ontology, path) == [("tarn", "", ["lake"]), ("mere", "", ["lake"])]
    assert summarize_additions(ontology, None, path) == [("tarn", "High.", ["lake"]), ("mere", "Low.", ["lake"])]
    assert summarize_additions(ontology, None, path, sheet="ana") == [("tarn", "", ["lake"])]
    save_workbook(path, ana=ana, ben=make_review(("tarn", "lake", "no")))
    with pytest.raises(EpboxeError, match="sheet 'ben', row 2: .* but accepted in .*sheet 'ana', row 3"):
        load_requests(ontology, None, path)


def test_a_request_sheet_with_an_approved_column_is_no_review(ontology):
    batch = load_requests(ontology, pd.DataFrame({"term": ["tarn"], "category": "hydrology", "approved": "yes"}))
    assert not batch.has_reviews and [request.term for request in batch.requests] == [Term("tarn")]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([("tarn", "lake", "", "")], "no row is accepted"),
        ([("tarn", "lake", "perhaps", "")], "not clear"),
        ([("tarn", "spring", "yes", "")], "write its ID"),
        ([("tarn", "lake", "yes", "W:00003")], "clear one of the two"),
        ([("tarn", "", "yes", "W:00008")], "obsolete"),
        ([("tarn", "loch", "yes", "")], "neither in the ontology nor a request"),
        ([("tarn", "mere", "yes", ""), ("mere", "lake", "", "")], "has none itself"),
        ([("tarn", "mere", "yes", ""), ("mere", "tarn", "yes", "")], "cycle"),
        ([("tarn", "tarn", "yes", "")], "its own parent"),
        ([("tarn", "lake", "yes", ""), ("mere", "", "yes", "")], "row 2: .*no parent"),
        ([("tarn", "lake", "yes", ""), ("", "season", "yes", "")], "row 2: .*no term"),
    ],
)
def test_an_inconsistent_review_is_refused(ontology, rows, message):
    with pytest.raises(EpboxeError, match=message):
        summarize_additions(ontology, make_review(*rows, columns="parent_id"))
