"""The cache rebuilds corrupt entries, keeps to its size limit and reports a directory that it cannot write to."""

import errno
import os
import shutil
import stat
import subprocess
import sys
from importlib.resources import files

import pytest

from epboxe import Discoverer, EpboxeError, samples
from epboxe.core import cache
from epboxe.core.storage import hash_values
from epboxe.embeddings.corpus_vectors import Word2VecSettings

KEY = "a" * 32


def fit_sample():
    return Discoverer.fit(samples.CORPUS, vocab=samples.VOCABULARY)


def build_entry(key, byte_count=100_000):
    return cache.get_or_build_entry("test", key, lambda directory: (directory / "a").write_bytes(bytes(byte_count)))


def memoize_constant(value, key=KEY):
    return cache.memoize_batch("test", key, ["oboe"], lambda texts: [value], 1)


@pytest.mark.parametrize(
    "corrupt",
    [lambda content: content[:-9], lambda content: content[:-9] + bytes(9), lambda content: b""],
    ids=["truncated", "overwritten", "empty"],
)
def test_corrupt_entry_is_rebuilt(empty_cache, corrupt):
    expected = fit_sample().discover("oboe")
    paths = [path for path in empty_cache.rglob("entry/*") if path.stem in ("state", "matrix", "count")]
    assert paths
    for path in paths:
        content = path.read_bytes()
        path.unlink()  # the first model still maps the old file
        path.write_bytes(corrupt(content))
    assert fit_sample().discover("oboe").equals(expected)


def test_empty_result_is_not_memoized(empty_cache):
    assert [memoize_constant(value) for value in ("", "first", "second")] == [[""], ["first"], ["first"]]


def test_corrupt_memo_table_is_rebuilt(empty_cache):
    memoize_constant("first")
    next(empty_cache.rglob("*.sqlite")).write_bytes(b"garbage" * 999)
    assert memoize_constant("second") == ["second"]


def test_eviction_deletes_least_recently_used_entries_and_no_other_files(empty_cache, monkeypatch):
    monkeypatch.setenv("EPBOXE_CACHE_GB", "0.001")
    user_file = empty_cache / "notes" / "project" / "a.txt"
    user_file.parent.mkdir(parents=True)
    user_file.write_text("not an entry")
    entries = []
    for index in range(30):
        build_entry(hash_values(0))
        entries.append(build_entry(hash_values(index)))
    assert 6 <= sum(entry.exists() for entry in entries) <= 10
    assert entries[0].exists()
    assert not entries[1].exists()
    assert user_file.exists()


@pytest.mark.parametrize("key", [KEY + "-quick", "organization/model@revision"])
def test_size_limit_counts_entries_whose_key_is_not_a_plain_hash(empty_cache, monkeypatch, key):
    monkeypatch.setenv("EPBOXE_CACHE_GB", "0.001")
    memoize_constant(bytes(2_000_000), key)
    for index in range(8):
        build_entry(hash_values(index), byte_count=10)
    assert sum(path.stat().st_size for path in empty_cache.rglob("*") if path.is_file()) < 1_000_000


def test_invalid_size_limit_is_named(empty_cache, monkeypatch):
    monkeypatch.setenv("EPBOXE_CACHE_GB", "10GB")
    with pytest.raises(EpboxeError, match="EPBOXE_CACHE_GB is '10GB'"):
        build_entry(KEY)


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX permissions")
def test_new_cache_directory_is_private(empty_cache):
    build_entry(KEY)
    assert stat.S_IMODE(empty_cache.stat().st_mode) == 0o700


def test_cache_directory_that_cannot_be_created_is_named(run, tmp_path, monkeypatch):
    cache_directory = tmp_path / "terms.txt" / "cache"
    monkeypatch.setenv("EPBOXE_CACHE", str(cache_directory))
    message = run("mine corpus.txt")
    assert f"cache directory {cache_directory} " in message
    assert "EPBOXE_CACHE" in message


@pytest.mark.parametrize("error_number", [errno.EACCES, errno.EROFS])
@pytest.mark.parametrize("use_cache", [lambda: build_entry(KEY), lambda: memoize_constant("a")], ids=["entry", "memo"])
def test_read_only_cache_is_named(empty_cache, monkeypatch, error_number, use_cache):
    def refuse_write(path, *arguments):  # permission bits would not stop a test that runs as root
        raise OSError(error_number, os.strerror(error_number), str(path))

    use_cache()
    monkeypatch.setattr("pathlib.Path.touch", refuse_write)
    with pytest.raises(EpboxeError, match=f"{empty_cache.name} .{os.strerror(error_number)}.: set EPBOXE_CACHE"):
        use_cache()


@pytest.mark.parametrize(
    "statement",
    [
        "cache.get_or_build_entry('test', 'key', lambda directory: (directory / 'a').write_bytes(bytes(99_999)))",
        "cache.get_or_build_entry('test', 'key', lambda directory: numpy.save(directory / 'a', numpy.zeros(99_999)))",
        "cache.memoize_batch('test', 'key', ['oboe'], lambda texts: [bytes(99_999)], 1)",
    ],
    ids=["file", "array", "memo"],
)
def test_full_cache_is_named(empty_cache, statement):
    pytest.importorskip("resource", reason="needs a POSIX limit on file sizes")
    script = f"""
import resource, numpy
from epboxe.core import cache, errors
resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))
try:
    {statement}
except errors.EpboxeError as error:
    print(error)
"""
    message = subprocess.check_output([sys.executable, "-B", "-X", "utf8", "-c", script], encoding="utf-8")
    assert f"cache directory {empty_cache} " in message
    assert "EPBOXE_CACHE" in message


def test_unreadable_input_is_not_reported_as_a_cache_error(empty_cache, tmp_path):
    with pytest.raises(FileNotFoundError, match="missing.txt"):
        cache.get_or_build_entry("test", KEY, lambda directory: (tmp_path / "missing.txt").read_text())


@pytest.mark.parametrize("source, is_hashed", [("core/terms.py", True), ("text/tokens.py", True), ("plots.py", False)])
def test_code_hash_covers_the_sources_of_mining(tmp_path, monkeypatch, source, is_hashed):
    package_copy = tmp_path / "epboxe"
    shutil.copytree(files("epboxe"), package_copy, ignore=shutil.ignore_patterns("*.npz", "__pycache__", "trained"))
    monkeypatch.setattr(cache, "files", lambda package: package_copy)
    original_hash = cache.hash_code()
    (package_copy / source).write_text("# changed")
    assert (cache.hash_code() != original_hash) == is_hashed


def test_word2vec_trains_in_a_cache_with_a_non_ascii_path(empty_cache, monkeypatch):
    # gensim's file-based training cannot open such a path on Windows.
    monkeypatch.setattr("gensim.models.Word2Vec._train_epoch_corpusfile", None)
    model = Discoverer.fit(samples.CORPUS, method="ep", vectors=Word2VecSettings(dimensions=8))
    assert model.ranker.resources.vectors.matrix.shape[1] == 8
