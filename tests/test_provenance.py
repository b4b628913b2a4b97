"""When a stored run or study counts as outdated, and what the message says."""

import copy
import shutil
import subprocess
import sys

import pytest

from epboxe import results
from epboxe.core.storage import TRAINED_DIRECTORY, read_json
from epboxe.embeddings.checkpoints import MODEL_REVISIONS, MPNET
from epboxe.experiments.registry import EXPERIMENTS
from epboxe.methods.paper.settings import LITERAL
from epboxe.provenance import PROVENANCE_KEY, explain_outdated, get_run_provenance, get_study_provenance, records
from epboxe.provenance.methods import METHOD_VERSIONS, describe_method
from epboxe.provenance.studies import STUDY_DEPENDENCIES

ALL_RUNS = [(task, method) for task, experiment in EXPERIMENTS.items() for method in experiment.methods]


def make_run_record(task, method):
    return {"task": task, "method": method, PROVENANCE_KEY: get_run_provenance(task, method)}


def make_study_record(task, study):
    return {"task": task, PROVENANCE_KEY: get_study_provenance(task, study)}


@pytest.fixture
def package_copy(tmp_path, monkeypatch):
    """A copy of the package's data files, which provenance reads instead of the originals."""
    for name in ("trained", "english"):
        shutil.copytree(records.PACKAGE_DIRECTORY / name, tmp_path / name)
    monkeypatch.setattr(records, "PACKAGE_DIRECTORY", tmp_path)
    return tmp_path


# The stored results of 0.2.0 that the pages name as such. Remove one from here when it is recomputed.
PLUS_STUDIES = "ablation", "calibration", "curve", "learned-patterns", "path-scores", "small", "vectors"
OUTDATED_RESULTS = {
    "1A": ("plus-encoder", "plus-no-labels", "plus-no-labels-no-wordnet"),
    "2A": ("plus-encoder", *PLUS_STUDIES),
    "2B": (
        *("plus-encoder", *PLUS_STUDIES),
        *("speed-answers", "speed-encoder", "speed-features", "speed-fresh", "speed-million", "speed-refits"),
    ),
}


def test_stored_results_are_current_unless_listed():
    outdated_names = {name for names in results.outdated(list(EXPERIMENTS)).values() for name in names}
    assert outdated_names == {f"our {task} {name}" for task, names in OUTDATED_RESULTS.items() for name in names}


def test_checking_does_not_import_torch():
    script = (
        "import sys; from epboxe import results; from epboxe.experiments.registry import EXPERIMENTS; "
        "results.outdated(list(EXPERIMENTS)); print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"


def test_every_registered_method_has_a_version():
    assert {describe_method(task, method).algorithm for task, method in ALL_RUNS} == set(METHOD_VERSIONS)


def test_every_registered_study_has_provenance():
    studies = [(task, study) for task, experiment in EXPERIMENTS.items() for study in experiment.studies]
    assert {get_study_provenance(task, study)["study"] for task, study in studies} == set(STUDY_DEPENDENCIES)


def test_every_trained_file_is_recorded_by_some_method():
    recorded_names = {name for task, method in ALL_RUNS for name in get_run_provenance(task, method)["files"]}
    # These choose and arrange a corpus's terms, whereas every benchmark gives its terms.
    recorded_names |= {"trained/phrases.npz", "trained/term_ranker.json", "trained/draft_ranker.json"}
    assert {f"trained/{path.name}" for path in TRAINED_DIRECTORY.iterdir()} <= recorded_names


def test_settings_include_defaults_and_overrides():
    settings = get_run_provenance("2B", "ep-boxe-literal")["settings"]
    assert (settings["boxes"]["margin"], settings["boxes"]["dimensions"]) == (2.0, 300)
    assert (settings["ep"]["co_hyponyms"], settings["ep"]["scaling"]) == (5, "softmax")
    assert (settings["fusion"]["top_n"], settings["fusion"]["normalisation"]) == (100, ["range", "range"])
    assert settings["word2vec"]["window"] == 5


@pytest.mark.parametrize(("task", "scorer"), [("trees-en", "network"), ("trees-zh", "network"), ("trees-zh", "chrrm")])
def test_tree_settings_equal_those_that_the_scorer_reported(task, scorer):
    reported = read_json(results.STORED / task / "wordnet" / scorer / "seed0.json")["settings"]
    settings = get_run_provenance(task, scorer)["settings"][scorer]
    assert settings["encoder"]["name"] == reported["encoder"]
    for name in ("language", "learning_rate", "epochs"):
        assert settings[name] == reported[name]


def test_changed_setting_is_named_and_affects_only_its_methods(monkeypatch):
    literal_run, tuned_run = make_run_record("2B", "boxe-literal"), make_run_record("2B", "boxe")
    monkeypatch.setitem(LITERAL, "steps", 10)
    assert explain_outdated(literal_run) == "the setting boxes.steps was 3000 and is now 10"
    assert explain_outdated(tuned_run) == ""


def test_added_and_removed_settings_are_named():
    record = make_run_record("2B", "boxe")
    boxes = record[PROVENANCE_KEY]["settings"]["boxes"]
    boxes["gamma"] = boxes.pop("margin")
    assert explain_outdated(record) == "the setting boxes.gamma no longer exists; the setting boxes.margin is new"


def test_long_list_of_differences_is_truncated():
    record = make_run_record("2B", "boxe")
    setting_count = len(record[PROVENANCE_KEY]["settings"].pop("boxes"))
    assert explain_outdated(record).endswith(f"is new; and {setting_count - 3} more")


def test_changed_model_revision_is_named(monkeypatch):
    record = make_run_record("2B", "plus-encoder")
    monkeypatch.setitem(MODEL_REVISIONS, MPNET, "other")
    assert "the setting fit.encoder.revision was" in explain_outdated(record)


def test_changed_trained_file_affects_only_methods_that_read_it(package_copy):
    plus_run, ep_run = make_run_record("2B", "plus"), make_run_record("2B", "ep")
    study = make_study_record("2B", "ablation")
    (package_copy / "trained/wordnet.npz").write_bytes(b"retrained")
    assert explain_outdated(plus_run) == explain_outdated(study) == "the file epboxe/trained/wordnet.npz has changed"
    assert explain_outdated(ep_run) == ""


def test_line_ends_of_data_files_are_ignored(package_copy):
    record = make_run_record("2B", "ep")
    path = package_copy / "english/hearst.txt"
    path.write_text(path.read_text(encoding="utf-8"), encoding="utf-8", newline="\r\n")
    assert explain_outdated(record) == ""


def test_study_is_outdated_by_its_version_and_by_its_methods():
    record = make_study_record("2B", "sweeps")
    old_study, old_method = copy.deepcopy(record), copy.deepcopy(record)
    old_study[PROVENANCE_KEY]["version"] = 0
    old_method[PROVENANCE_KEY]["methods"]["ep-boxe"]["settings"]["fusion"]["top_n"] = 50
    assert explain_outdated(record) == ""
    assert explain_outdated(old_study).startswith("the study version was 0")
    assert explain_outdated(old_method) == "the setting fusion.top_n was 50 and is now 100"


def test_run_of_removed_method_is_outdated():
    assert explain_outdated(make_run_record("verbs", "learned") | {"method": "other"}) == (
        "there is no method 'other' of verbs"
    )
