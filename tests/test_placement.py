"""Placing terms: the proposals, and the way from a request sheet through review to an import file."""

import csv
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from openpyxl import load_workbook

from epboxe import EpboxeError, Review, place, read_ontology, samples
from epboxe.core.terms import Term
from epboxe.embeddings.checkpoints import MINILM
from epboxe.experiments.placement import hold_out_requests

# The name, the number of the parent (0 for none) and any more clauses of each concept.
WATERS = [
    ("water body", 0, ""),
    ("spring", 1, 'synonym: "fount" EXACT []\nsynonym: "well" RELATED []'),
    ("lake", 1, ""),
    ("hot spring", 2, ""),
    ("salt lake", 3, ""),
    ("season", 0, ""),
    ("spring", 6, ""),
    ("pond", 0, "is_obsolete: true\nalt_id: WAT:0000020"),
]
REQUESTS = [
    Term("crater lake", definition='A lake which fills a volcano\'s "crater".', synonyms=("maar, a caldera",)),
    Term("acidic crater lake", definition="A crater lake which has a low pH."),
    Term("garden pond", definition="A pond which is a small water body."),
    Term("Founts"),
]
SMALLEST_ONTOLOGY = pd.DataFrame({"term": ["jazz"], "parent": ["music"]})


@pytest.fixture
def waters(tmp_path):
    lines = ["format-version: 1.2", "ontology: wat"]
    for number, (name, parent_number, clauses) in enumerate(WATERS, 1):
        lines += ["", "[Term]", f"id: WAT:{number:07}", f"name: {name}", clauses]
        if parent_number:
            lines.append(f"is_a: WAT:{parent_number:07}")
    (tmp_path / "waters.obo").write_text("\n".join(lines) + "\n")
    return tmp_path / "waters.obo"


def get_first_parents(proposals):
    return dict(proposals.drop_duplicates("term")[["term", "parent"]].values)


def make_review(*rows):
    return pd.DataFrame(rows, columns=["term", "parent", "decision"])


def make_random_ontology(concept_count, root_count=20):
    """Return leaves whose definition opens with one root, and ends with another: their parent."""
    random = np.random.default_rng(0)
    words = ["".join(letters) for letters in random.choice(list("abcdefghiklmnop"), (concept_count, 7))]
    rows = []
    for word in words[root_count:]:
        genus, parent = random.choice(words[:root_count], 2, replace=False)
        rows.append((word, parent, f"A {genus} which is sold as {parent}."))
    return read_ontology(pd.DataFrame(rows, columns=["term", "parent", "definition"]))


def test_proposals_have_paths_reasons_and_statuses(waters):
    proposals = place(waters, [*REQUESTS, "well", "pond"], top=10, encoder="")
    assert list(proposals)[:5] == ["term", "rank", "parent", "parent_id", "probability"]
    assert get_first_parents(proposals)["acidic crater lake"] == "crater lake"
    assert "WAT:0000008" not in set(proposals["parent_id"])
    first = proposals.iloc[0]
    assert (first["parent_id"], first["path"], first["siblings"]) == ("WAT:0000003", "water body > lake", "salt lake")
    [existing] = proposals[proposals["term"] == "Founts"].itertuples()
    assert (existing.status, existing.parent) == ("exists", "") and "'spring' (WAT:0000002)" in existing.reason
    reasons = dict(proposals[["term", "reason"]].values)
    assert "loose synonym" in reasons["well"] and "obsolete" in reasons["pond"]
    assert all(values.dropna().is_monotonic_decreasing for _, values in proposals.groupby("term")["probability"])


def test_requests_never_form_a_cycle(waters):
    terms = [Term("tarn", definition="A mere which is high."), Term("mere", definition="A tarn which is low.")]
    assert get_first_parents(place(waters, terms, encoder="")) != {"tarn": "mere", "mere": "tarn"}


def test_an_accepted_descendant_is_never_proposed_as_a_parent(waters):
    review = make_review(
        ("acidic crater lake", "crater lake", "yes"), ("hot acidic crater lake", "acidic crater lake", "yes")
    )
    proposals = place(waters, REQUESTS[:1], top=20, train=review, encoder="")
    parents = set(proposals["parent"][proposals["term"] == "crater lake"])
    assert "lake" in parents and parents.isdisjoint(review["term"])


def test_a_too_general_parent_leaves_its_children_as_candidates(waters):
    review = make_review(("crater lake", "water body", "too general"))
    parents = place(waters, REQUESTS[:1], top=20, train=review, encoder="")["parent"].tolist()
    assert parents[0] == "lake" and "water body" not in parents


def test_homonyms_are_placed_separately(waters):
    terms = [Term("flash", definition="A lake over a mine."), Term("flash", definition="A season of short length.")]
    proposals = place(waters, terms, top=1, encoder="")
    assert proposals[["sense", "parent"]].to_numpy().tolist() == [["1", "lake"], ["2", "season"]]
    assert "flash" not in set(
        place(waters, [replace(term, definition=term.definition[2:]) for term in terms], encoder="")["parent"]
    )


def test_a_name_that_differs_in_a_symbol_is_new_and_no_child_of_its_namesake():
    ontology = pd.DataFrame(
        {"term": ["Co", "cucurbit[6]uril", "CD4 T cell"], "parent": ["metal", "macrocycle", "T cell"]}
    )
    proposals = place(ontology, ["CO", "cucurbit[7]uril", "CD4- T cell"], top=10, encoder="")
    assert set(proposals["status"]) == {"new"}
    namesakes = {("CO", "Co"), ("cucurbit[7]uril", "cucurbit[6]uril"), ("CD4- T cell", "CD4 T cell")}
    assert namesakes.isdisjoint(zip(proposals["term"], proposals["parent"]))


def test_a_cycle_in_the_ontology_is_tolerated():
    ontology = pd.DataFrame({"term": ["lake", "loch", "salt lake"], "parent": ["loch", "lake", "lake"]})
    assert get_first_parents(place(ontology, ["crater lake"], encoder=""))["crater lake"] in ("lake", "loch")


def test_a_convention_that_contradicts_the_pretrained_ranker_is_learned():
    requests = hold_out_requests(make_random_ontology(400), 40)
    proposals = place(requests.ontology, requests.terms, top=1, encoder="")
    hits = [parent_id in true_ids for parent_id, true_ids in zip(proposals["parent_id"], requests.parents, strict=True)]
    assert np.mean(hits) > 0.9
    assert proposals.attrs["expected"]["with definitions"]["top 1"] > 90


def test_a_corpus_sentence_is_evidence_for_a_parent():
    proposals = place(samples.PAIRS, ["marimba"], samples.CORPUS, encoder="")
    assert proposals["parent"][0].endswith("instrument") and "corpus.txt, line" in proposals["reason"][0]


def test_the_review_round_on_the_command_line(waters, run):
    def run_place(options):
        return run(f"place waters.obo --encoder= {options}")

    ontology_content = waters.read_bytes()
    pd.DataFrame([(term.label, term.definition) for term in REQUESTS], columns=["term", "definition"]).to_csv("new.csv")
    run_place("--terms new.csv --out review.xlsx")
    workbook = load_workbook("review.xlsx")
    for term, rank, _, parent_id, _, decision, *_ in workbook.active.iter_rows(min_row=2):
        if rank.value == 1 and term.value == "garden pond":
            decision.value = "rejected"
            rejected_id = parent_id.value
        elif rank.value == 1:
            decision.value = "accepted"
    workbook.save("review.xlsx")
    rows = [line.split("\t") for line in run_place("--terms new.csv --train review.xlsx --format tsv").splitlines()]
    assert [row[4:6] for row in rows if row[0] == "crater lake"] == [["1", "accepted"]]
    remaining_ids = [row[3] for row in rows if row[0] == "garden pond"]
    assert remaining_ids and rejected_id not in remaining_ids
    for options in "--terms review.xlsx", "--terms review.xlsx --sheet epboxe", "--terms new.csv --train review.xlsx":
        template = list(csv.reader(run_place(f"{options} --format robot").splitlines(), delimiter="\t"))
        assert template[1][:4] == ["ID", "LABEL", "SC %", "A IAO:0000115"]
        assert [[cell.removeprefix("http://purl.obolibrary.org/obo/") for cell in row[:3]] for row in template[2:]] == [
            ["WAT_0000009", "crater lake", "WAT_0000003"],
            ["WAT_0000010", "acidic crater lake", "WAT_0000009"],
        ]
    assert "would replace the input" in run_place("--terms new.csv --out waters.obo")
    assert "may hold decisions" in run_place("--terms new.csv --out review.xlsx")
    assert "would hold obo" in run_place("x --format obo --out a.csv")
    assert waters.read_bytes() == ontology_content


def test_the_widget_distinguishes_parents_with_one_label(waters):
    review = Review(place(waters, ["cold spring"], encoder=""))
    review.mark("cold spring", "WAT:0000002", True)
    assert review.frame["parent_id"][review.frame["decision"] == "accepted"].tolist() == ["WAT:0000002"]


@pytest.mark.parametrize("device", ["abacus", "cuda:99", "meta"])
def test_an_unknown_device_is_refused(waters, device):
    with pytest.raises(EpboxeError, match="device"):
        place(waters, ["tarn"], device=device)


def test_accuracy_on_held_out_leaves(data):
    requests = hold_out_requests(read_ontology(data / "placement" / "science" / "taxonomy.tsv"), 60)
    proposed_ids = place(requests.ontology, requests.terms, encoder=MINILM).groupby("term")["parent_id"].agg(set)
    hits = [bool(proposed_ids[term.label] & true_ids) for term, true_ids in zip(requests.terms, requests.parents)]
    assert np.mean(hits) > 0.7


@pytest.mark.parametrize("label", ["?", "爵士", "=1+1", "x" * 300, "(?<=[KR])(?!P)"])
def test_unusual_labels_in_the_smallest_ontology(label):
    proposals = place(SMALLEST_ONTOLOGY, [Term(label, definition=":")], encoder="")
    assert set(proposals["term"]) == {label} and set(proposals["parent"]) == {"jazz", "music"}


def test_a_term_with_every_parent_rejected_is_unsure():
    review = make_review(("ska", "jazz", "no"), ("ska", "music", "no"))
    assert place(SMALLEST_ONTOLOGY, train=review, encoder="")["status"].tolist() == ["unsure"]
