"""The stored results, their tables, and the runner on synthetic tasks."""

import ast
import tarfile
from collections import defaultdict
from dataclasses import replace
from importlib import import_module
from itertools import combinations

import numpy as np
import pytest

from epboxe import EpboxeError, experiments, plots, results, samples
from epboxe.core.storage import read_json, write_json
from epboxe.datasets.semeval import load_split
from epboxe.experiments.hypenet import load_pairs
from epboxe.experiments.registry import EXPERIMENTS
from epboxe.experiments.speed.features import FEATURES
from epboxe.experiments.speed.timing import time_command, time_python
from epboxe.exports import write_rows
from epboxe.methods.hypenet.supervision import add_negatives
from epboxe.provenance import PROVENANCE_KEY
from epboxe.provenance.methods import METHOD_VERSIONS
from epboxe.ranking.metrics import METRICS, compute_detection_scores, compute_term_scores, score_predictions
from epboxe.spreadsheets.parsing import read_rows
from epboxe.tables.pair_tables import read_pairs


def test_stored_semeval_predictions_reproduce_stored_scores(data):
    paths = sorted(results.STORED.glob("[12][AB]/*/*/seed*.txt"))
    assert len(paths) == len(list(results.STORED.glob("[12][AB]/*/*/seed*.json"))) > 0
    for path in paths:
        record, predictions = read_json(path.with_suffix(".json")), read_rows(path)
        gold = load_split(record["task"], "test").gold
        for scorer, scores in score_predictions(gold, predictions).items():
            assert scores == pytest.approx(record["scores"][scorer], abs=1e-9), path
            term_scores = compute_term_scores(gold, predictions, scorer)
            for metric, expected in record["per_term"][scorer].items():
                assert np.allclose(term_scores[:, METRICS.index(metric)], expected, atol=1e-3), path


@pytest.mark.parametrize("task", ["hypenet-rnd", "hypenet-lex"])
def test_stored_hypenet_predictions_reproduce_stored_scores(data, task):
    y_true = [pair.accepted for pair in load_pairs(task, "test")]
    paths = list(results.STORED.glob(f"{task}/*/*/seed*.txt"))
    assert paths
    for path in paths:
        y_pred = [row == ["True"] for row in read_rows(path)]
        expected = read_json(path.with_suffix(".json"))["scores"]["all"]
        assert compute_detection_scores(y_true, y_pred) == pytest.approx(expected), path


def test_overview_lists_published_figures_before_our_runs():
    [table] = experiments.overviews(["2B"], ["ep-boxe"])
    assert list(table["from"]) == ["quoted", "ours"]
    assert table["MAP 2018"][0] == 40.93


def test_each_method_applies_to_the_tasks_that_have_it():
    semeval_table, tree_table = experiments.overviews(["2b", "trees-zh"], ["ep", "chrrm"])
    assert set(zip(semeval_table["task"], semeval_table["method"])) == {("2B", "ep")}
    assert set(zip(tree_table["task"], tree_table["system"])) == {("trees-zh", "chrrm")}


@pytest.mark.parametrize(
    ("task", "options", "message"),
    [
        ("2C", {}, "no task '2C'; choose from 2A, 2B"),
        ("2B", {"methods": ["chrrm"]}, "no method 'chrrm' of 2B; choose from"),
        ("verbs", {"studies": ["all"]}, "no study 'all' of verbs; leave out --study"),
        ("2B", {"corpus": [samples.CORPUS]}, "--corpus is for hypenet-rnd, hypenet-lex, verbs; task 2B"),
    ],
)
def test_invalid_selection_is_rejected(task, options, message, tmp_path):
    with pytest.raises(EpboxeError, match=message):
        experiments.run([task], out=tmp_path, **options)


def test_pattern_pairs_plot_has_two_bars_per_pattern():
    [axes] = plots.pattern_pairs(["2B"]).axes
    assert (axes.get_xlabel(), len(axes.patches)) == ("pattern", 12)


@pytest.fixture
def synthetic_task(tmp_path, monkeypatch):
    """A data directory with the sample as task 2A, and the sample corpus as its official archive."""
    data_directory = tmp_path / "data"
    gold = defaultdict(list)
    for pair in read_pairs(samples.PAIRS):
        gold[pair.term, pair.type].append(pair.hypernym)
    terms = list(gold)
    contents = {"vocabulary/2A.medical.vocabulary.txt": samples.VOCABULARY.read_text(encoding="utf-8")}
    for split, split_terms in {"training": terms[::2], "trial": terms[1:2], "test": terms[3::2]}.items():
        contents[f"{split}/data/2A.medical.{split}.data.txt"] = "\n".join(map("\t".join, split_terms))
        contents[f"{split}/gold/2A.medical.{split}.gold.txt"] = "\n".join("\t".join(gold[term]) for term in split_terms)
    for name, text in contents.items():
        path = data_directory / "semeval2018-task9" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    with tarfile.open(data_directory / "2A_med_pubmed_tokenized.tar.gz", "w:gz") as archive:
        archive.add(samples.CORPUS, "2A_med_pubmed_tokenized.txt")
    monkeypatch.setenv("EPBOXE_DATA", str(data_directory))


@pytest.fixture
def output_directory(tmp_path):
    return tmp_path / "runs"


@pytest.fixture
def computed_methods(monkeypatch):
    """A list that records the method of each run of task 2A that is computed rather than reused."""
    methods = []
    experiment = EXPERIMENTS["2A"]

    def run_method(benchmark, method, seed):
        methods.append(method)
        return experiment.run_method(benchmark, method, seed)

    monkeypatch.setitem(EXPERIMENTS, "2A", replace(experiment, run_method=run_method))
    return methods


def list_outdated_user_results(output_directory):
    names = [name for names in results.outdated(["2A"], output_directory).values() for name in names]
    return [name for name in names if name.startswith("your ")]


def test_fresh_runs_resume_and_appear_beside_ours(synthetic_task, output_directory, computed_methods, caplog):
    experiments.run(["2A"], ["ep"], 1, output_directory)
    assert "min on two cores" in caplog.text
    experiments.run(["2A"], ["ep", "plus"], 1, output_directory)
    assert computed_methods == ["ep", "plus"]
    table = results.overview(["2A"], ["plus"], output_directory).set_index("from")
    assert table.loc["ours", "corpus"] == "medical"
    assert table.loc["yours", "corpus"] == "official"
    assert table.loc["yours", "MRR 2018"] > 80
    assert len(results.gains(["2A"], [("plus", "ep")], output_directory)) == 2


def test_outdated_run_is_marked_and_recomputed(synthetic_task, output_directory, computed_methods, monkeypatch, caplog):
    experiments.run(["2A"], ["frequent"], 1, output_directory)
    assert list_outdated_user_results(output_directory) == []
    version = METHOD_VERSIONS["frequent"]
    monkeypatch.setitem(METHOD_VERSIONS, "frequent", version + 1)
    [table] = experiments.overviews(["2A"], ["frequent"], output_directory)
    assert "yours, outdated" in set(table["from"])
    assert f"outdated, since the method version was {version} and is now {version + 1}: your 2A frequent" in caplog.text
    experiments.run(["2A"], ["frequent"], 1, output_directory)
    assert computed_methods == ["frequent", "frequent"]
    assert results.find_runs("2A", "frequent", output_directory)[-1].source == "yours"


def test_results_of_an_earlier_release_are_listed_as_outdated(output_directory, caplog):
    for name in ("2B/music/ep/seed0.json", "2B/music/studies/corpus.json"):
        legacy_provenance = {"version": 1, "settings": "7b0af26a8a77b2d76202ff39fff90f64"}
        write_json(output_directory / name, read_json(results.STORED / name) | {PROVENANCE_KEY: legacy_provenance})
    [table] = experiments.overviews(["2B"], ["ep"], output_directory)
    assert list(table["from"]) == ["quoted", "ours", "yours, outdated"]
    assert "an earlier release" in caplog.text
    assert "your 2B ep, your 2B corpus" in caplog.text


def test_task_without_corpus_is_skipped_with_instructions(synthetic_task, output_directory, caplog):
    experiments.run(["1A", "2A"], ["frequent"], 1, output_directory)
    assert [path.name for path in output_directory.iterdir()] == ["2A"]
    assert "in a browser" in caplog.text
    with pytest.raises(EpboxeError, match="1A_en_UMBC_tokenized.tar.gz in a browser"):
        experiments.run(["1A"], ["ep"], 1, output_directory)


def test_fresh_study_replaces_ours(synthetic_task, output_directory):
    experiments.run(["2A"], out=output_directory, studies=["corpus", "curve"])
    assert results.study("2A", "corpus", output_directory)["sizes"]["training"] == 45
    assert list(results.study("2A", "curve", output_directory)["rows"]) == ["0", "5", "10", "20", "30"]
    assert list_outdated_user_results(output_directory) == []


def test_hypenet_runs_on_user_corpus(tmp_path, output_directory, monkeypatch):
    pytest.importorskip("en_core_web_sm", reason="needs spaCy's pipeline: python -m spacy download en_core_web_sm")
    pairs = add_negatives(read_pairs(samples.PAIRS), [])
    for dataset in ("dataset_rnd", "dataset_lex"):
        for offset, split in enumerate(("train", "val", "test")):
            rows = [(pair.term, pair.hypernym, str(pair.accepted)) for pair in pairs[offset::3]]
            write_rows(rows, tmp_path / dataset / f"{split}.tsv")
    monkeypatch.setenv("EPBOXE_DATA", str(tmp_path))
    experiments.run(["hypenet-lex"], ["y-lookup", "path"], 1, output_directory, corpus=[samples.CORPUS])
    assert len(read_rows(output_directory / "hypenet-lex/own/path/seed0.txt")) == len(pairs[2::3])
    [table] = experiments.overviews(["hypenet-lex"], ["path"], output_directory)
    assert list(table["from"]) == ["quoted", "ours", "yours"]


def test_verb_patterns_run_on_user_corpus(tmp_path, output_directory, monkeypatch):
    verbs = [f"{consonant}{vowel}ck" for consonant in "blrs" for vowel in "aiou"]
    verb_pairs = list(combinations(verbs, 2))
    relations = [[f"{x} [happens-before] {y} :: 9"] for x, y in verb_pairs]
    write_rows(relations, tmp_path / "verbocean/verbocean.unrefined.2004-05-20.txt")
    write_rows([[f"We {x}ed and later {y}ed."] for x, y in verb_pairs], tmp_path / "corpus.txt")
    monkeypatch.setenv("EPBOXE_DATA", str(tmp_path))
    experiments.run(["verbs"], out=output_directory, corpus=[tmp_path / "corpus.txt"])
    [table] = experiments.overviews(["verbs"], None, output_directory)
    assert list(table.query("corpus == 'own' and relation == 'happens-before'")["F1"]) == [1, 1]


def test_time_python_measures_peak_memory(tmp_path):
    statement = "block = numpy.ones(25_000_000); time.sleep(0.5)"  # 200 MB, held for more than one sample
    assert time_python("import numpy", statement, tmp_path)["MB"] > 200


def test_failing_timed_command_reports_its_error(tmp_path):
    with pytest.raises(EpboxeError, match=r"(?s)exited with status \d.*no-such-command"):
        time_command("no-such-command", tmp_path)


@pytest.mark.parametrize("name", FEATURES)
def test_imports_in_timed_code_resolve(name):
    imports = [node for node in ast.parse(FEATURES[name].setup).body if isinstance(node, ast.ImportFrom)]
    assert imports
    for node in imports:
        module = import_module(node.module)
        assert [alias.name for alias in node.names if not hasattr(module, alias.name)] == []
