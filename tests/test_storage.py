"""Atomic writes and state directories."""

import os
import stat
import subprocess
import sys

import numpy as np
import pytest

from epboxe import Discoverer, samples
from epboxe.core import storage


@pytest.fixture(scope="module")
def model():
    return Discoverer.fit(samples.CORPUS, vocab=samples.VOCABULARY)


def test_failed_write_leaves_the_target_unchanged(tmp_path):
    path = tmp_path / "note.txt"
    path.write_text("old")
    with pytest.raises(OSError, match="disk is full"), storage.write_atomically(path) as temporary_path:
        temporary_path.write_text("half of the new")
        raise OSError("the disk is full")
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_next_write_deletes_the_temporary_directory_of_a_killed_process(tmp_path):
    script = """
import sys, psutil
from epboxe.core.storage import write_atomically
with write_atomically(sys.argv[1]) as temporary_path:
    temporary_path.mkdir()
    psutil.Process().kill()
"""
    subprocess.run([sys.executable, "-c", script, tmp_path / "model"])
    assert len(list(tmp_path.iterdir())) == 1
    storage.write_json(tmp_path / "a.json", [])
    assert list(tmp_path.iterdir()) == [tmp_path / "a.json"]


def test_state_round_trip(tmp_path):
    storage.save_state(tmp_path, {"terms": ["jazz"], "counts": np.array([3])})
    state = storage.load_state(tmp_path)
    assert {name: list(value) for name, value in state.items()} == {"terms": ["jazz"], "counts": [3]}


def test_array_writer_concatenates_and_converts(tmp_path):
    with storage.open_array_writer(tmp_path / "a.npy", np.int16) as append_array:
        for values in [1, 2], [], [3]:
            append_array(np.array(values))
    array = np.load(tmp_path / "a.npy")
    assert (array.tolist(), array.dtype) == ([1, 2, 3], np.int16)


def test_arrays_are_not_memory_mapped_on_windows(tmp_path, monkeypatch):
    storage.save_state(tmp_path, {"counts": np.array([3])})
    monkeypatch.setattr(storage, "_MMAP_MODE", None)
    counts = storage.load_state(tmp_path)["counts"]
    assert counts.flags.writeable
    assert not isinstance(counts.base, np.memmap)


def test_unlisted_array_in_a_model_directory_is_ignored(model, tmp_path):
    model.save(tmp_path / "model")
    for part_name in "ranker", "vectors":
        (tmp_path / "model" / part_name / "matrix (copy).npy").write_bytes(b"not an array")
    assert Discoverer.load(tmp_path / "model").discover("oboe").equals(model.discover("oboe"))


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX permissions")
def test_saving_preserves_the_permissions_of_a_model_directory(model, tmp_path):
    (tmp_path / "model").mkdir(0o700)
    for _ in range(2):
        model.save(tmp_path / "model")
    assert stat.S_IMODE((tmp_path / "model").stat().st_mode) == 0o700
