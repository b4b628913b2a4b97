"""Model directories: released formats, damage, and interrupted saves."""

import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from epboxe import Discoverer, EpboxeError, samples
from epboxe.core import cache, storage

MODELS = Path(__file__).parent / "models"
SAMPLE_MODELS = "default", "unlabelled"  # fitted on the bundled sample


@pytest.fixture(scope="module")
def model():
    return Discoverer.fit(samples.CORPUS, samples.PAIRS, samples.VOCABULARY)


@pytest.fixture
def model_directory(model, tmp_path):
    model.save(tmp_path / "model")
    return tmp_path / "model"


def has_same_answers(model_directory, model):
    return Discoverer.load(model_directory).discover("vocal jazz").equals(model.discover("vocal jazz"))


@pytest.mark.parametrize(
    "saved_directory", sorted(MODELS.glob("format-*/*/")), ids=lambda path: f"{path.parent.name}-{path.name}"
)
def test_models_of_every_released_format_open_whole(saved_directory, tmp_path):
    expected = pd.read_json(saved_directory.with_suffix(".jsonl"), lines=True)
    Discoverer.load(saved_directory).save(tmp_path / "migrated")
    for model in map(Discoverer.load, (saved_directory, tmp_path / "migrated")):
        answers = model.discover(list(expected["term"].unique()), top=3)
        assert list(answers["hypernym"]) == list(expected["hypernym"])
        for column in {"score", "probability"}.intersection(expected):
            assert np.allclose(answers[column], expected[column], atol=1e-3, equal_nan=True)
        term = "vocal jazz" if saved_directory.name in SAMPLE_MODELS else "bebop"
        [evidence] = model.explain(term, "genre")
        assert evidence.sentences[0].text.startswith(f"{term.capitalize()} is a genre")
        assert sum(evidence.shares.values()) == pytest.approx(evidence.score, abs=1e-2)


def test_a_model_stands_alone(tmp_path, monkeypatch):
    monkeypatch.setenv("EPBOXE_CACHE", str(tmp_path / "cache"))
    corpus = Path(shutil.copy(samples.CORPUS, tmp_path))
    model = Discoverer.fit(corpus, samples.PAIRS, ["genre", "jazz"])
    expected = str(model.explain("vocal jazz"))
    model.save(tmp_path / "model")
    del model
    corpus.unlink()
    shutil.rmtree(tmp_path / "cache")
    moved = (tmp_path / "model").rename(tmp_path / "moved")
    assert str(Discoverer.load(moved).explain("vocal jazz")) == expected and "«" in expected
    for path in filter(Path.is_file, moved.rglob("*")):
        assert path.suffix == ".json" or np.load(path, allow_pickle=False).dtype != object
        assert str(tmp_path).encode() not in path.read_bytes()


def test_any_damaged_or_missing_file_is_named(model_directory):
    for path in [path for path in model_directory.rglob("*") if path.is_file()][::5]:
        data = path.read_bytes()
        for damaged in data[:-2], data[:-3] + bytes([data[-3] ^ 1]) + data[-2:]:
            path.write_bytes(damaged)
            with pytest.raises(EpboxeError, match=path.name):
                Discoverer.load(model_directory)
        path.unlink()
        with pytest.raises(EpboxeError, match=path.name):
            Discoverer.load(model_directory)
        path.write_bytes(data)


def test_a_newer_format_is_refused(model_directory, model):
    manifest = json.loads((model_directory / "model.json").read_text())
    (model_directory / "model.json").write_text(json.dumps(manifest | {"epboxe_format": 99}))
    with pytest.raises(EpboxeError, match="format 99 is newer"):
        Discoverer.load(model_directory)
    with pytest.raises(EpboxeError, match="choose another"):
        model.save(model_directory)


def test_only_a_model_is_replaced(model_directory, model, tmp_path):
    Discoverer.load(model_directory).save(model_directory)
    assert has_same_answers(model_directory, model)
    (model_directory / "review.csv").write_text("my work")
    (tmp_path / "other").mkdir()
    (tmp_path / "other" / "model.json").write_text("{}")
    for target in model_directory, tmp_path / "other", tmp_path, model_directory / "review.csv":
        with pytest.raises(EpboxeError, match="choose another"):
            model.save(target)
    assert (model_directory / "review.csv").read_text() == "my work"


def test_a_full_disk_leaves_the_old_model_and_no_cache_entry(model_directory, model, monkeypatch):
    def raise_disk_full(*args, **options):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(storage, "write_json", raise_disk_full)
        with pytest.raises(OSError):
            model.save(model_directory)
        with pytest.raises(EpboxeError, match="cache directory"):
            Discoverer.fit(["Ska is a fresh genre."])
    assert has_same_answers(model_directory, model) and list(model_directory.parent.iterdir()) == [model_directory]
    assert "fresh genre" in set(Discoverer.fit(["Ska is a fresh genre."]).discover("ska")["hypernym"])


@pytest.mark.parametrize("step", ["numpy.save", "pathlib.Path.replace"])
def test_a_killed_save_leaves_the_old_model(model_directory, model, step):
    script = f"""
import numpy, os, pathlib, sys
from epboxe import Discoverer
model, real = Discoverer.load(sys.argv[1]), {step}
{step} = lambda path, *rest, **more: real(path, *rest, **more) if path.suffix == ".json" else os._exit(9)
model.save(sys.argv[1])
"""
    assert subprocess.run([sys.executable, "-c", script, model_directory]).returncode == 9
    assert has_same_answers(model_directory, model)


def test_runs_that_share_a_cache_build_an_entry_once():
    build_calls = []

    def build_entry(model_directory):
        build_calls.append(model_directory)
        (model_directory / "value").write_text("whole")

    with ThreadPoolExecutor(4) as pool:
        entries = list(pool.map(lambda _: cache.get_or_build_entry("test", "shared", build_entry), range(8)))
    assert len(build_calls) == 1 and {(entry / "value").read_text() for entry in entries} == {"whole"}
