"""Both tree scorers on a tiny BERT, and the public trees."""

import io
import shutil
import zipfile
from itertools import groupby
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from loopback import run_server

from epboxe import Discoverer, EpboxeError, build_tree, experiments, fit_tree_scorer, results, save_tree_scorer
from epboxe.core.storage import read_json
from epboxe.core.terms import Term
from epboxe.datasets.semeval import load_manifest
from epboxe.datasets.trees import load_trees
from epboxe.experiments.trees import apply_head_word_rule, build_overview, compute_mean_scores
from epboxe.glosses import build_term_sheet
from epboxe.methods.trees import chrrm
from epboxe.ontology.taxonomy import ROOT, TREE_METRICS, Taxonomy
from epboxe.provenance.options import TREE_OPTIONS
from epboxe.spreadsheets.parsing import read_rows
from epboxe.taxonomy.scorers import load_tree_scorer

MODELS = Path(__file__).parent / "models"
TINY_BERT = str(MODELS / "trees-1" / "bert")  # one random layer; its vocabulary has WORDS
WORDS = [f"{onset}{rhyme}" for onset in "bdgk" for rhyme in ("ar", "el", "im", "op", "ut")]
PAIRS = [(f"{modifier} {head}", head) for head in WORDS[:12] for modifier in WORDS[12:17]]
LABELS = ["kim kut", "kut", "gut kut", "kar kut"]
TERMS = list(map(Term, LABELS))
EXPECTED_PARENTS = [1, ROOT, 1, 1]
SCORERS = ["network", "chrrm"]


def build_options(scorer, model=TINY_BERT, **overrides):
    """Return options of `fit_tree_scorer` that train `scorer` on `model` in seconds."""
    if scorer == "network":
        return {"scorer": scorer, "encoder": model, "cloze": model, "members": 1, "layers": 1} | overrides
    return {"scorer": scorer, "encoder": model, "epochs": 12, "learning_rate": 0.01} | overrides


@pytest.mark.parametrize("options", [build_options("network"), build_options("chrrm", dtype="float32")], ids=SCORERS)
def test_scorer_learns_and_round_trips(options, tmp_path):
    scorer = fit_tree_scorer(PAIRS, seed=1, **options)
    assert build_tree(scorer, LABELS, single=True).parents == EXPECTED_PARENTS
    edges = scorer.score_terms(TERMS).edges
    assert np.allclose(scorer.score_terms(TERMS[::-1]).edges[::-1, ::-1], edges, atol=1e-3)
    assert build_tree(scorer, LABELS, root="kim kut", known=[("kut", "gut kut")]).parents[:2] == [ROOT, 2]
    with pytest.raises(EpboxeError, match="only a Discoverer"):
        build_tree(scorer, LABELS, add_parents=True)

    save_tree_scorer(scorer, tmp_path / "model")
    assert "_name_or_path" not in (tmp_path / "model/scorer/state.json").read_text()
    loaded = load_tree_scorer(tmp_path / "model")
    assert loaded.settings == scorer.settings
    assert np.allclose(loaded.score_terms(TERMS).edges, edges)
    assert build_tree(tmp_path / "model", ["kut"]).parents == [ROOT]
    with pytest.raises(EpboxeError, match="a tree scorer"):
        Discoverer.load(tmp_path / "model")


def test_chrrm_learns_in_the_default_dtype():
    scorer = fit_tree_scorer(PAIRS, seed=1, **build_options("chrrm"))
    assert build_tree(scorer, LABELS, single=True).parents == EXPECTED_PARENTS


@pytest.mark.parametrize("fixture_name", ["trees-1", "trees-2"])
@pytest.mark.parametrize("scorer", SCORERS)
def test_released_scorer_gives_its_recorded_scores(scorer, fixture_name, monkeypatch):
    monkeypatch.chdir(MODELS / fixture_name)  # the network's settings name the relative directory "bert"
    monkeypatch.setattr(chrrm, "has_native_bfloat16", lambda device: False)  # the scores were recorded in float32
    edges = load_tree_scorer(scorer).score_terms(TERMS).edges
    assert np.allclose(edges, read_json(f"{scorer}.json"), atol=1e-3)


def test_interrupted_fine_tuning_resumes_with_the_same_result(monkeypatch):
    options = build_options("chrrm", epochs=2)
    total_steps, checkpoint_step, interrupted_step = 12, 5, 8
    monkeypatch.setattr(chrrm, "_CHECKPOINT_STEPS", checkpoint_step)
    uninterrupted = fit_tree_scorer(PAIRS, **options)
    compute_loss = chrrm.binary_cross_entropy_with_logits
    step_count = 0

    def compute_loss_or_interrupt(*arguments):
        nonlocal step_count
        step_count += 1
        if step_count == interrupted_step:
            raise KeyboardInterrupt
        return compute_loss(*arguments)

    monkeypatch.setattr(chrrm, "binary_cross_entropy_with_logits", compute_loss_or_interrupt)
    with pytest.raises(KeyboardInterrupt):
        fit_tree_scorer(PAIRS, **options)
    resumed = fit_tree_scorer(PAIRS, **options)
    assert step_count == interrupted_step + total_steps - checkpoint_step
    assert np.allclose(resumed.score_terms(TERMS).edges, uninterrupted.score_terms(TERMS).edges, atol=1e-6)


def test_scorer_trained_with_glosses_reads_definitions(caplog):
    sheet = build_term_sheet([Term(term, definition=f"a {head}") for term, head in PAIRS])
    scorer = fit_tree_scorer(PAIRS, glosses=sheet, **build_options("chrrm", epochs=1))
    without_gloss = scorer.score_terms([Term("kut"), Term("kim")]).edges
    with_gloss = scorer.score_terms([Term("kut"), Term("kim", definition="a kut")]).edges
    assert scorer.settings.glosses
    assert not np.allclose(without_gloss, with_gloss)
    build_tree(scorer, LABELS)
    assert "4 terms have none" in caplog.text


@pytest.mark.parametrize("scorer", SCORERS)
def test_empty_encoder_name_is_rejected(scorer):
    with pytest.raises(EpboxeError, match="name is empty"):
        fit_tree_scorer(PAIRS, scorer=scorer, encoder="")


def save_in_bfloat16(model_class, directory):
    shutil.copytree(TINY_BERT, directory)
    model_class.from_pretrained(TINY_BERT).to(torch.bfloat16).save_pretrained(directory)
    return str(directory)


def test_checkpoint_without_a_masked_head_is_rejected(tmp_path):
    model = save_in_bfloat16(transformers.BertModel, tmp_path / "bert")
    with pytest.raises(EpboxeError, match="name a masked language model, or give --cloze ''"):
        fit_tree_scorer(PAIRS, **build_options("network", model))


@pytest.mark.parametrize("scorer", SCORERS)
def test_checkpoint_in_half_precision_trains(scorer, tmp_path):
    model = save_in_bfloat16(transformers.BertForMaskedLM, tmp_path / "bert")
    save_tree_scorer(fit_tree_scorer(PAIRS, **build_options(scorer, model, epochs=1)), tmp_path / "scorer")
    assert len(build_tree(tmp_path / "scorer", LABELS).terms) == 4
    with pytest.raises(EpboxeError, match="try --device cpu"):
        load_tree_scorer(tmp_path / "scorer", "cuda:99").score_terms(TERMS)


@pytest.fixture
def upstream_trees(monkeypatch):
    """Serve a miniature of the files from which the public trees are built."""
    synsets = [
        "1 05 n 01 bar 0 000 | a pub",
        '2 05 n 02 bar 0 rod 0 002 ~ 3 n 0000 ~i 5 n 0000 | a rod; "an iron bar"',
        "3 05 n 01 del_bar 0 001 ~ 4 n 0000 | a short bar",
        "4 05 n 01 kut 0 000 | a short del bar",
        "5 05 n 01 gim 0 000 | a long bar",
    ]
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("wordnet/data.noun", "\n".join(["  1 the licence", *synsets]))
    chinese = "# cow\n2-n\tcmn:lemma\t棒\n2-n\tcmn:lemma\t杆\n4-n\tcmn:lemma\t短\n5-n\tcmn:lemma\t长棒"
    files = dict.fromkeys(["train", "dev", "test"], b"(bar gim (del_$_bar kut))\n")
    files |= {"wordnet": buffer.getvalue(), "chinese": chinese.encode()}
    monkeypatch.delenv("EPBOXE_DATA", raising=False)
    with run_server(lambda request: (200, files[request.path[1:]])) as (url, _):
        manifest = load_manifest() | {"trees": {"files": {name: f"{url}/{name}" for name in files}}}
        monkeypatch.setattr("epboxe.datasets.trees.load_manifest", lambda: manifest)
        yield


def test_public_trees_are_built_from_upstream(upstream_trees):
    [(tree_id, _, english)] = load_trees("trees-en", "dev", oracle=True)
    [chinese] = load_trees("trees-zh", "test")
    assert (repr(english), tree_id) == ("bar\n  del bar\n    kut\n  gim", 1)
    assert Term("bar", definition="a rod") in english.terms
    assert repr(chinese.taxonomy) == "棒\n  长棒"


def test_new_run_is_stored_and_listed(upstream_trees, tmp_path, monkeypatch):
    monkeypatch.setitem(TREE_OPTIONS, "trees-en", {"chrrm": build_options("chrrm")})
    experiments.run(["trees-en"], ["chrrm"], 1, tmp_path)
    rows = read_rows(tmp_path / "trees-en/wordnet/chrrm/seed0.txt")
    assert [row[:2] for row in rows[3:5]] == [["1", "3"], ["2", "0"]]
    [table] = experiments.overviews(["trees-en"], ["chrrm"], tmp_path)
    # The stored runs are outdated under the options that this test substitutes.
    assert list(table["from"]) == ["ours, outdated"] * 2 + ["yours"] * 2


def test_head_word_rule_attaches_terms_to_their_heads():
    terms = list(map(Term, ["cat", "guide dog", "dog", "small guide dog"]))
    assert apply_head_word_rule(terms) == [2, 2, ROOT, 1]
    assert apply_head_word_rule(terms, root=0) == [ROOT, 2, 0, 1]


def test_perfect_prediction_scores_100():
    chain = Taxonomy([*map(Term, "abc")], [ROOT, 0, 1])
    expected = dict.fromkeys([*TREE_METRICS, "right root"], 100) | {"star": 80}
    assert compute_mean_scores([chain], [chain.parents]) == expected


def test_overview_quotes_the_published_figures():
    assert 66.7 in set(build_overview(["trees-en"])["ancestor F1"])


def read_stored_parents(path):
    """Return the parent node of each node of each tree in the predictions file `path`."""
    rows = [list(map(int, row)) for row in read_rows(path)]
    return {
        tree_id: {node: parent for _, node, parent in tree_rows}
        for tree_id, tree_rows in groupby(rows, lambda row: row[0])
    }


def test_stored_predictions_give_their_stored_scores(data):
    paths = sorted(results.STORED.glob("trees-*/*/*/seed*.txt"))
    assert paths
    for path in paths:
        record = read_json(path.with_suffix(".json"))
        stored_parents = read_stored_parents(path)
        for split, expected in record["scores"].items():
            trees = load_trees(record["task"], split)
            predictions = []
            for tree_id, nodes, _ in trees:
                indices = {node: index for index, node in enumerate(nodes)} | {ROOT: ROOT}
                predictions.append([indices[stored_parents[tree_id][node]] for node in nodes])
            assert compute_mean_scores([tree.taxonomy for tree in trees], predictions) == pytest.approx(expected)
