"""Benchmark data: downloads from a loopback server, the data directory, and the real files."""

import bz2
import errno
import hashlib
import json
import lzma
import os
from itertools import islice
from types import SimpleNamespace

import pytest
from loopback import hold_closed_port, run_server
from nltk import Tree

from epboxe import samples
from epboxe.core.errors import EpboxeError
from epboxe.datasets import semeval
from epboxe.datasets.downloads import download_file, split_sentence_lines, strip_tags
from epboxe.datasets.semeval import (
    TASKS,
    BenchmarkCorpus,
    Split,
    find_corpus,
    get_default_corpus,
    load_split,
    load_vocabulary,
)
from epboxe.datasets.trees import match_tree, parse_noun_synsets

TERM_FILE = "trial/data/2B.music.trial.data.txt"
GOLD_FILE = "trial/gold/2B.music.trial.gold.txt"
RELEASE_FILES = {
    TERM_FILE: "oboe\tstray field\tConcept\nBjörk\tEntity".encode(),
    GOLD_FILE: b"woodwind\tinstrument\t\nsinger",
    "vocabulary/2B.music.vocabulary.txt": b"nan\nnull\nn/a\nwoodwind\n",
}
PIECES = [
    [[["Jazz", "NN"]], ["swings", "VBZ"], [".", "."], [["The", "DT"], ["oboe", "NN"]]],
    [["cries", "VBZ"], ["``", "``"], ["hélas", "FW"], ["!", "."]],
    [["''", "''"], ["The", "DT"], ["end", "NN"]],
]
REBUILT_TEXT = "Jazz swings .\nThe oboe cries `` hélas ! ''\nThe end\n"


def compute_sha256(content):
    return hashlib.sha256(content).hexdigest()


def write_file(path, content=b""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A loopback server of synthetic files, a manifest that points at it, an empty cache and no data directory."""
    pieces = {f"piece{index}": json.dumps(piece).encode() for index, piece in enumerate(PIECES)}
    server = SimpleNamespace(files=RELEASE_FILES | pieces, requested_names=[])

    def build_response(request):
        name = request.path.removeprefix("/")
        server.requested_names.append(name)
        return (200, server.files[name]) if name in server.files else (404, b"")

    with run_server(build_response) as (url, _):
        server.url = f"{url}/"
        manifest = semeval.load_manifest()
        checksums = {name: compute_sha256(content) for name, content in RELEASE_FILES.items()}
        manifest["release"].update(url=server.url, sha256=checksums)
        manifest["tasks"]["2B"]["corpora"]["music"].update(
            url=server.url + "piece{piece}", pieces=len(PIECES), sha256={"0": compute_sha256(pieces["piece0"])}
        )
        monkeypatch.setattr(semeval, "load_manifest", lambda: manifest)
        monkeypatch.setenv("EPBOXE_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("EPBOXE_DATA", raising=False)
        yield server


@pytest.fixture
def data_directory(server, tmp_path, monkeypatch):
    """An empty directory that EPBOXE_DATA names."""
    directory = tmp_path / "data"
    directory.mkdir()
    monkeypatch.setenv("EPBOXE_DATA", str(directory))
    return directory


def test_split_is_downloaded_once(server):
    expected = Split(["oboe", "Björk"], ["Concept", "Entity"], [["woodwind", "instrument"], ["singer"]])
    assert load_split("2B", "trial") == load_split("2B", "trial") == expected
    assert server.requested_names == [TERM_FILE, GOLD_FILE]


def test_vocabulary_keeps_words_that_look_like_missing_values(server):
    assert load_vocabulary("2B") == ["nan", "null", "n/a", "woodwind"]


def test_data_directory_takes_precedence_and_is_read_only(server, data_directory):
    gold_path = write_file(data_directory / "semeval2018-task9" / GOLD_FILE, b"reed\r\nperson\r\n")
    assert load_split("2B", "trial").gold == [["reed"], ["person"]]
    assert server.requested_names == [TERM_FILE]
    assert [path for path in data_directory.rglob("*") if path.is_file()] == [gold_path]


def test_gold_file_with_wrong_line_count_is_rejected(data_directory):
    write_file(data_directory / "semeval2018-task9" / GOLD_FILE, b"reed\n")
    with pytest.raises(EpboxeError, match="gold.txt has 1 lines for 2"):
        load_split("2B", "trial")


def test_download_with_wrong_checksum_is_rejected_and_not_cached(server):
    server.files[TERM_FILE] = b"other\tConcept"
    with pytest.raises(EpboxeError, match="data.txt does not match its checksum"):
        load_split("2B", "trial")
    server.files[TERM_FILE] = RELEASE_FILES[TERM_FILE]
    assert load_split("2B", "trial").terms == ["oboe", "Björk"]


def test_connection_error_is_reported_in_one_line(server, tmp_path):
    message = r"\Acould not download .*check the connection.*\Z"
    with hold_closed_port() as url, pytest.raises(EpboxeError, match=message):
        download_file(f"{url}/file", None, tmp_path / "file")


def test_login_page_is_not_cached_as_data(server, tmp_path):
    url, path = server.url + "verbs", tmp_path / "verbs.txt"
    server.files["verbs"] = b"\n<!DOCTYPE html><p>Sign in"
    with pytest.raises(EpboxeError, match="a web page instead of the data"):
        download_file(url, None, path)
    path.write_bytes(server.files["verbs"])
    server.files["verbs"] = b"hop skip"
    assert download_file(url, None, path).read_bytes() == b"hop skip"


def test_full_cache_error_names_the_cache_directory(server, tmp_path, monkeypatch):
    def raise_disk_full(*args, **kwargs):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr("pooch.Pooch.fetch", raise_disk_full)
    with pytest.raises(EpboxeError, match="EPBOXE_CACHE") as error:
        load_vocabulary("2B")
    assert str(tmp_path / "cache") in str(error.value)


def test_sentence_line_includes_trailing_punctuation():
    words = ["Who", "wrote", "``", "Help", "!", "''", "?", "Mostly", "Lennon", "."]
    assert list(split_sentence_lines(words)) == ["Who wrote `` Help ! '' ?", "Mostly Lennon ."]


def test_music_corpus_is_rebuilt_once(server, tmp_path):
    corpus = find_corpus("2B")
    assert (corpus.name, corpus.public) == ("music", True)
    assert [path.read_text(encoding="utf-8") for path in corpus.paths] == [REBUILT_TEXT]
    assert find_corpus("2B") == corpus
    assert sorted(server.requested_names) == ["piece0", "piece1", "piece2"]
    assert list(tmp_path.rglob("*.txt")) == corpus.paths


@pytest.mark.parametrize(
    ("response", "message"),
    [
        (None, "HTTP 404"),
        (b"<html>Sign in</html>", "a web page"),
        (b'[["cut', "tagged words"),
        (b"[1]", "tagged words"),
    ],
)
def test_rebuild_resumes_after_invalid_piece(server, response, message):
    valid_piece = server.files.pop("piece2")
    if response:
        server.files["piece2"] = response
    with pytest.raises(EpboxeError, match=f"piece2 .*{message}"):
        find_corpus("2B")
    server.files["piece2"] = valid_piece
    server.requested_names.clear()
    assert find_corpus("2B").paths[0].read_text(encoding="utf-8") == REBUILT_TEXT
    assert server.requested_names == ["piece2"]


@pytest.mark.parametrize("subdirectory", [".", "corpora"])
def test_official_archive_is_preferred_to_substitute(data_directory, subdirectory):
    substitute = write_file(data_directory / "corpora/medical/notes.txt")
    write_file(data_directory / "corpora/medical/.DS_Store")
    assert get_default_corpus("2A") == "medical"
    archive = write_file(data_directory / subdirectory / "2A_med_pubmed_tokenized.tar.gz")
    assert find_corpus("2A") == BenchmarkCorpus("official", [archive], True)
    assert find_corpus("2A", "medical") == BenchmarkCorpus("medical", [substitute], False)


@pytest.mark.parametrize(("task", "name"), [("2A", None), ("1A", "general"), ("2B", "official")])
def test_missing_corpus_error_has_download_instructions(server, task, name):
    with pytest.raises(EpboxeError, match=rf"\A.*download {task}_\w+.tar.gz in a browser from https.*EPBOXE_DATA.*\Z"):
        find_corpus(task, name)
    assert server.requested_names == []


def test_unknown_names_are_rejected(server):
    with pytest.raises(EpboxeError, match="no task '2C': choose one of 2A, 2B, 1A"):
        load_split("2C", "test")
    with pytest.raises(EpboxeError, match="no split 'dev'"):
        load_split("2B", "dev")
    with pytest.raises(EpboxeError, match="no corpus 'medical': choose official or music"):
        find_corpus("2B", "medical")


def test_missing_data_directory_is_rejected(server, tmp_path, monkeypatch):
    monkeypatch.setenv("EPBOXE_DATA", str(tmp_path / "absent"))
    with pytest.raises(EpboxeError, match="absent, which is not a directory"):
        load_vocabulary("2B")


def test_bracketed_tree_is_matched_to_synsets():
    synsets = parse_noun_synsets("1 05 n 01 dog 0 001 ~ 2 n 0000 | a pet\n2 05 n 01 guide_dog 0 000 | a dog that leads")
    assert match_tree(Tree.fromstring("(dog guide_$_dog)"), "1", synsets) == [("1", ""), ("2", "1")]
    assert match_tree(Tree.fromstring("(dog poodle)"), "1", synsets) == []


def test_sample_hypernyms_are_candidates_and_query_terms_are_unlabelled():
    pairs = [line.split("\t") for line in samples.PAIRS.read_text(encoding="utf-8").splitlines()[1:]]
    query_terms = [line.split("\t")[0] for line in samples.TERMS.read_text(encoding="utf-8").splitlines()]
    assert {hypernym for _, hypernym, _ in pairs} <= set(samples.VOCABULARY.read_text(encoding="utf-8").splitlines())
    assert {term for term, _, _ in pairs}.isdisjoint(query_terms)


def test_manifest_checksums_match_real_files(data):
    release = semeval.load_manifest()["release"]
    assert len(release["sha256"]) == 7 * len(TASKS)  # terms and gold of three splits, and a vocabulary
    for name, checksum in release["sha256"].items():
        assert compute_sha256((data / release["folder"] / name).read_bytes()) == checksum, name


@pytest.mark.parametrize(
    ("task", "term_count", "training_pair_count", "trial_pair_count", "vocabulary_size"),
    [("2A", 500, 3256, 101, 93_888), ("2B", 500, 5455, 355, 69_118), ("1A", 1500, 11_779, 200, 218_753)],
)
def test_real_splits_have_official_sizes(
    data, task, term_count, training_pair_count, trial_pair_count, vocabulary_size
):
    training, trial = load_split(task, "training"), load_split(task, "trial")
    assert len(training.terms) == term_count
    assert set(training.types + trial.types) <= {"Concept", "Entity"}
    assert [sum(map(len, split.gold)) for split in (training, trial)] == [training_pair_count, trial_pair_count]
    assert len(load_vocabulary(task)) == vocabulary_size


def test_first_real_piece_rebuilds_start_of_music_corpus(data):
    piece_path = data / "corpora/music-upstream-sample/2B_music_bioreviews_tokenized_0.txt.xz"
    if not piece_path.exists():
        pytest.skip(f"needs {piece_path}")
    piece = lzma.decompress(piece_path.read_bytes())
    assert compute_sha256(piece) == semeval.load_manifest()["tasks"]["2B"]["corpora"]["music"]["sha256"]["0"]
    *lines, partial_line = split_sentence_lines(strip_tags(json.loads(piece)))
    with bz2.open(data / "corpora/music/part-0.txt.bz2", "rt", encoding="utf-8") as corpus:
        assert lines == [line.rstrip("\n") for line in islice(corpus, len(lines))]
        assert next(corpus).startswith(partial_line)
