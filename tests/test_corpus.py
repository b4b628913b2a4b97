"""Reading corpus files in all supported formats, the limits on decompression, and the shard cache."""

import bz2
import gzip
import io
import json
import lzma
import signal
import tarfile
import threading
import tracemalloc
import zipfile

import docx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure

from epboxe import EpboxeError, samples
from epboxe.core.cache import get_cache_root
from epboxe.core.storage import hash_file, load_state
from epboxe.documents import compression, corpus
from epboxe.documents.corpus import Corpus
from epboxe.patterns import HEARST, merging, mining
from epboxe.patterns.mined_pairs import mine
from epboxe.patterns.mining import mine_corpus, run_pass

TEXT = "An opening line.\nThe étude is a composition.\n\nShe likes genres such as ska.\n"
EXPECTED_ROWS = [("ska", "genre", 4), ("étude", "composition", 2)]


def mine_rows(source, **corpus_options):
    """Return the (hyponym, hypernym, line) rows that `mine` finds in `source`."""
    table = mine(Corpus(source, **corpus_options))
    return list(table[["hyponym", "hypernym", "line"]].itertuples(index=False, name=None))


def build_tar(data, member_name="corpus/text.txt", mode="w:gz"):
    """Return a tar archive, written in `mode`, whose one member `member_name` holds `data`."""
    member = tarfile.TarInfo(member_name)
    member.size = len(data)
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=mode) as archive:
        archive.addfile(member, io.BytesIO(data))
    return buffer.getvalue()


def build_docx(text):
    """Return a Word file with the one paragraph `text`."""
    document = docx.Document()
    document.add_paragraph(text)
    buffer = io.BytesIO()
    document.save(buffer)
    return buffer.getvalue()


def hash_directory(directory):
    return {path.name: hash_file(path) for path in directory.iterdir()}


def format_test_id(parameter):
    return parameter if isinstance(parameter, str) else ""


@pytest.fixture
def mined_shards(monkeypatch):
    """Use small shards, and record each shard that is mined in this process."""
    shards = []
    mine_shard = mining.mine_shard

    def record_shard(passages, miner):
        shards.append(passages)
        return mine_shard(passages, miner)

    monkeypatch.setattr(corpus, "SHARD_SIZE", 2000)
    monkeypatch.setattr(mining, "mine_shard", record_shard)
    return shards


COMPRESSORS = {"a.txt.gz": gzip.compress, "a.txt.bz2": bz2.compress, "a.txt.xz": lzma.compress, "a.tar.gz": build_tar}


@pytest.mark.parametrize(
    "name, data, encoding",
    [
        ("a.txt", TEXT.encode(), "utf-8"),
        ("A.MD", TEXT.encode("utf-8-sig"), "utf-8"),
        ("windows.txt", TEXT.replace("\n", "\r\n").encode("cp1252"), "cp1252"),
        ("mac.txt", TEXT.replace("\n", "\r").encode(), "utf-8"),
        ("wide.txt", TEXT.encode("utf-16"), "utf-16"),
        ("spaces.txt", TEXT.replace(" ", "\xa0").encode(), "utf-8"),
        ("decomposed.txt", TEXT.replace("é", "e\u0301").encode(), "utf-8"),
        ("no-suffix", TEXT.rstrip().encode(), "utf-8"),
        *[(name, compress(TEXT.encode()), "utf-8") for name, compress in COMPRESSORS.items()],
    ],
    ids=format_test_id,
)
def test_encoding_and_compression_do_not_change_the_pairs(tmp_path, name, data, encoding):
    (tmp_path / name).write_bytes(data)
    assert mine_rows(tmp_path / name, encoding=encoding) == EXPECTED_ROWS


def test_json_lines_and_iterables_give_the_same_pairs(tmp_path):
    path = tmp_path / "a.jsonl"
    lines = TEXT.splitlines()
    path.write_text("".join(json.dumps({"body": line or None}) + "\n" for line in lines))
    assert mine_rows(path, field="body") == mine_rows(lines) == mine_rows(iter(lines)) == EXPECTED_ROWS
    with pytest.raises(EpboxeError, match="a.jsonl, line 1: no text in a field 'text'"):
        mine_rows(path)


def test_passages_record_their_source_and_line():
    assert next(Corpus(samples.CORPUS).iter_passages())[:2] == ("corpus.txt", 1)
    passages = Corpus(["Bebop is a style of jazz.", "A fugue is a composition."]).iter_passages()
    assert [(passage.source, passage.line) for passage in passages] == [("texts", 1), ("texts", 2)]


def test_a_directory_of_documents_is_read(tmp_path):
    html = "<h1>Notes</h1><p><b>Ska</b> is a <a href='x'>genre</a>.</p><script>A is a b</script>"
    (tmp_path / "a.html").write_text(html)
    (tmp_path / "b.docx").write_bytes(build_docx("The oboe is an instrument."))
    figure = Figure()
    figure.text(0.1, 0.5, "The tango is a dance.")
    figure.savefig(tmp_path / "c.pdf")
    assert [row[:2] for row in mine_rows(tmp_path)] == [("oboe", "instrument"), ("ska", "genre"), ("tango", "dance")]
    (tmp_path / "b.docx").write_bytes(b"not a document")
    with pytest.raises(EpboxeError, match="b.docx: not a readable"):
        mine_rows(tmp_path)


def test_unsupported_files_in_a_directory_are_skipped_and_counted(tmp_path, caplog):
    (tmp_path / "texts" / "deep").mkdir(parents=True)
    (tmp_path / "texts" / "deep" / "a.txt").write_text(TEXT, encoding="utf-8")
    for name in "a.png", "b.png", "terms.xlsx", "._a.txt":
        (tmp_path / "texts" / name).write_bytes(b"\0\xff")
    assert set(mine(tmp_path / "texts")["file"]) == {"texts/deep/a.txt"}
    assert "skipped 3 files" in caplog.text and "2 .png" in caplog.text


@pytest.mark.parametrize(
    "name, data, message",
    [
        ("a.txt", b"", "the corpus is empty"),
        ("a.txt", b" \n\n", "the corpus is empty"),
        ("a.txt", TEXT.encode("cp1252"), "a.txt, line 2: a byte that is not utf-8"),
        ("a.txt", TEXT.encode("utf-16"), "--encoding utf-16"),
        ("a.bin", b"ELF\0\0\1", "a.bin, line 1: a zero byte"),
        ("a.csv", b"term,hypernym", "a table, not running text"),
        ("a.jsonl", b'{"text": "a"}\n{"text"', "a.jsonl, line 2: not JSON"),
        ("a.txt.gz", b"plain text", "truncated or unreadable"),
        *[
            (name, compress(TEXT.encode() * 50)[:-6], "truncated or unreadable")
            for name, compress in COMPRESSORS.items()
        ],
    ],
    ids=format_test_id,
)
def test_an_invalid_file_raises_an_error_that_names_the_cause(tmp_path, name, data, message):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(EpboxeError, match=message):
        mine_rows(tmp_path / name)


@pytest.mark.parametrize("name", ["no_such_file.txt", "no such directory/my notes.txt", "data/texts"])
def test_a_missing_path_in_a_list_is_not_treated_as_text(name):
    with pytest.raises(EpboxeError, match="no such file"):
        Corpus([name])


def test_a_later_text_that_names_a_file_is_treated_as_text():
    assert mine_rows(["Genres such as ska.", str(samples.CORPUS), "index.html"]) == [("ska", "genre", 1)]


@settings(derandomize=True, deadline=None, database=None, max_examples=50)
@given(st.lists(st.text("ab .\né", max_size=200), max_size=6))
def test_passages_preserve_the_text_and_count_lines(blocks):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(corpus, "SHARD_SIZE", 64)
        passages = list(corpus._split_passages(blocks, "a"))
    text = ""
    for passage in passages:
        assert passage.line == text.count("\n") + 1
        text += passage.text
    assert text == "".join(blocks)


def test_a_line_of_a_hundred_megabytes_is_streamed(tmp_path):
    path = tmp_path / "line.txt"
    filler = "Nothing that happened afterwards interested anybody whatsoever. " * 1600
    with path.open("w") as file:
        for index in range(1000):
            file.write(f"{filler}Tools such as saw{index} exist. ")
    assert path.stat().st_size > 100_000_000
    assert sorted(mine_rows(path)) == sorted((f"saw{index}", "tool", 1) for index in range(1000))


# Limits on decompression. The limit is lowered to 1 MB, and the inputs expand to 64 MB.

MEGABYTE_OF_TEXT = b"A plain sentence is here once. " * 32_768
MAX_PEAK_BYTES = 32_000_000


def repeat_gzip(data, count=64):
    """Return a gzip file whose content is `data`, `count` times."""
    return gzip.compress(data) * count


def build_tar_with_long_header():
    header = tarfile.TarInfo("././@LongLink")
    header.type = tarfile.GNUTYPE_LONGNAME
    header.size = 64 * len(MEGABYTE_OF_TEXT)
    return gzip.compress(header.tobuf()) + repeat_gzip(MEGABYTE_OF_TEXT)


@pytest.fixture
def get_peak_bytes(monkeypatch):
    """Lower the expansion limit, and trace memory allocations; call the result to get their peak."""
    monkeypatch.setattr(compression, "MAX_EXPANSION_BYTES", 1_000_000)
    tracemalloc.start()
    yield lambda: tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()


@pytest.mark.parametrize(
    "name, data, description",
    [
        ("a.html.gz", repeat_gzip(MEGABYTE_OF_TEXT), "a document"),
        ("a.pdf.gz", repeat_gzip(MEGABYTE_OF_TEXT), "a document"),
        ("a.json.gz", repeat_gzip(MEGABYTE_OF_TEXT), "a JSON file"),
        ("a.jsonl.gz", repeat_gzip(MEGABYTE_OF_TEXT), "a line of JSON Lines"),
        ("member.tar.gz", build_tar(repeat_gzip(MEGABYTE_OF_TEXT), "a.html.gz"), "a document"),
        ("header.tar.gz", build_tar_with_long_header(), "a tar header"),
        ("a.docx", build_docx("A plain sentence. " * 100_000), "a Word file"),
    ],
    ids=format_test_id,
)
def test_content_that_is_held_whole_is_refused_at_the_expansion_limit(
    tmp_path, get_peak_bytes, name, data, description
):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(EpboxeError, match=f"{name}: {description} expands by more than 1 MB"):
        list(Corpus(tmp_path / name).iter_passages())
    assert get_peak_bytes() < MAX_PEAK_BYTES


@pytest.mark.parametrize(
    "name, data, expected_length",
    [
        ("a.txt.gz", repeat_gzip(MEGABYTE_OF_TEXT), 64 * len(MEGABYTE_OF_TEXT)),
        ("a.jsonl.gz", repeat_gzip((b'"' + b"a" * 50_000 + b'"\n') * 20), 64_000_000),
        ("member.tar.gz", build_tar(MEGABYTE_OF_TEXT * 3), 3 * len(MEGABYTE_OF_TEXT)),
        ("skipped.tar.gz", build_tar(MEGABYTE_OF_TEXT * 3, "a.png"), 0),
        ("padding.tar.gz", build_tar(b"Some text.") + repeat_gzip(bytes(1_000_000)), 10),
        ("uncompressed.json", b'"' + MEGABYTE_OF_TEXT * 2 + b'"', 2 * len(MEGABYTE_OF_TEXT)),
    ],
    ids=format_test_id,
)
def test_other_content_is_read_past_the_expansion_limit(tmp_path, get_peak_bytes, name, data, expected_length):
    (tmp_path / name).write_bytes(data)
    assert sum(len(passage.text) for passage in Corpus(tmp_path / name).iter_passages()) == expected_length
    assert get_peak_bytes() < MAX_PEAK_BYTES


def test_a_word_file_with_a_bzip2_member_is_refused(tmp_path):
    path = tmp_path / "a.docx"
    path.write_bytes(build_docx("The oboe is an instrument."))
    with zipfile.ZipFile(path, "a", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("word/extra.xml", "<a/>")
    with pytest.raises(EpboxeError, match="a.docx: not a readable"):
        mine_rows(path)


def test_archives_are_read_up_to_the_nesting_limit(tmp_path):
    path = tmp_path / "a.tar"
    data = build_tar(TEXT.encode(), mode="w")
    for _ in range(corpus.MAX_ARCHIVE_DEPTH - 1):
        data = build_tar(data, "inner.tar", mode="w")
    path.write_bytes(data)
    assert mine_rows(path) == EXPECTED_ROWS
    path.write_bytes(build_tar(data, "inner.tar", mode="w"))
    with pytest.raises(EpboxeError, match="nested more than 10 deep"):
        mine_rows(path)


def test_empty_records_do_not_accumulate_in_one_shard(monkeypatch):
    monkeypatch.setattr(corpus, "MAX_SHARD_PASSAGES", 100)
    texts = [""] * 250 + ["Genres such as ska."]
    assert [len(shard) for shard in Corpus(texts).iter_shards()] == [100, 100, 51]
    assert mine_rows(texts) == [("ska", "genre", 251)]


# Workers and the cache


def test_a_changed_file_is_mined_again(tmp_path):
    path = tmp_path / "a.txt"
    for term in "ska", "dub":
        path.write_text(f"Genres such as {term}.")
        assert mine_rows(path) == [(term, "genre", 1)]


def test_the_result_does_not_depend_on_the_worker_count(tmp_path, monkeypatch):
    monkeypatch.setattr(corpus, "SHARD_SIZE", 4000)
    for workers in 1, 2:
        directory = tmp_path / str(workers)
        directory.mkdir()
        run_pass(Corpus(samples.CORPUS), ["genre", "jazz", "vocal jazz", "bebop"], HEARST, directory, workers)
    assert hash_directory(tmp_path / "1") == hash_directory(tmp_path / "2")


def test_a_decoding_error_late_in_a_parallel_run_is_reported(tmp_path, monkeypatch):
    monkeypatch.setattr(corpus, "SHARD_SIZE", 4000)
    (tmp_path / "a.txt").write_bytes(b"A plain line of text.\n" * 9000 + b"\xff")
    with pytest.raises(EpboxeError, match="line 9001"):
        mine(tmp_path / "a.txt", workers=2)


def test_a_new_document_invalidates_only_nearby_shards(tmp_path, mined_shards):
    for index, line in enumerate(samples.CORPUS.read_text(encoding="utf-8").splitlines()):
        (tmp_path / f"{index:03}.txt").write_text(line, encoding="utf-8")
    old_pairs = mine(tmp_path, workers=1)
    assert len(mined_shards) > 8

    mined_shards.clear()
    (tmp_path / "050a.txt").write_text("Genres such as zouk came later.")
    new_pairs = mine(tmp_path, workers=1)
    assert 1 <= len(mined_shards) <= 3
    assert set(new_pairs.hyponym) - set(old_pairs.hyponym) == {"zouk"}

    for shard_path in get_cache_root().glob("shards/*/*.npz"):  # truncated shards must be mined again
        shard_path.write_bytes(shard_path.read_bytes()[:-40])
    (tmp_path / "050a.txt").write_text("Genres such as zouk came later.\n")
    assert mine(tmp_path, workers=1).equals(new_pairs)


@pytest.mark.usefixtures("empty_cache")
@pytest.mark.parametrize(
    "new_key, mention_count", [("late vocal funk", 0), ("zouk", 1), ("brown rice", 1), ("rock & roll", 1)]
)
def test_reusing_shards_after_a_vocabulary_change_equals_a_fresh_pass(tmp_path, mined_shards, new_key, mention_count):
    extra_texts = ["Genres such as zouk and rock & roll came later.", "Foods such as brown and white rice are cheap."]
    texts = Corpus(samples.CORPUS.read_text(encoding="utf-8").splitlines() + extra_texts)
    keys = ["genre", "jazz", "food"]
    old_directory = mine_corpus(texts, keys, HEARST, workers=1)
    shard_count = len(mined_shards)

    mined_shards.clear()
    new_directory = mine_corpus(texts, [*keys, new_key], HEARST, workers=1)
    assert len(mined_shards) == (shard_count if "&" in new_key else mention_count)  # punctuation prevents reuse
    has_new_pairs = len(load_state(new_directory)["other"]) > len(load_state(old_directory)["other"])
    assert has_new_pairs == (mention_count > 0)

    run_pass(texts, sorted([*keys, new_key]), HEARST, tmp_path, workers=1)
    assert hash_directory(tmp_path) == hash_directory(new_directory)


def test_an_interrupt_during_a_merge_query_is_raised_as_keyboard_interrupt(tmp_path):
    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background run inherits SIG_IGN
    try:
        with pytest.raises(KeyboardInterrupt), merging._open_database(tmp_path, 1) as database:
            threading.Timer(0.5, signal.raise_signal, [signal.SIGINT]).start()
            list(database.iter_batches("select sum(hash(range)) from range(100000000000)"))
    finally:
        signal.signal(signal.SIGINT, previous_handler)
    assert list(tmp_path.iterdir()) == []
