"""Speed studies of repeated work: mining, refits after a small change, fits with many labels, and the encoder."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from epboxe.core.progress import show_progress
from epboxe.embeddings.checkpoints import MINILM, MPNET, load_sentence_transformer
from epboxe.embeddings.encoder import Encoder
from epboxe.experiments.semeval import SemEvalBenchmark
from epboxe.experiments.speed.mining import read_last_lines, write_plain_corpus
from epboxe.experiments.speed.timing import Measurement, time_call, time_command, time_python, time_script
from epboxe.exports import write_rows
from epboxe.text.wordnet import load_wordnet

_TEXT_BYTES = 60_000_000
_FILE_COUNT = 600
_LABELLED_TERM_COUNTS = 1000, 4000, 50_000
_HYPERNYM_DEPTH = 3
_ENCODED_TERM_COUNT = 2048
_COMPARED_TERM_COUNT = 256

_MINE_COMMAND = "mine texts --vocab vocab.txt --out pairs.tsv"
_FIT_COMMAND = "fit texts --vocab vocab.txt --terms terms.txt --out model"
_SPLIT_SCRIPT = "import glob\nfor path in glob.glob('texts/*'):\n for line in open(path): line.lower().split()"


def _write_inputs(benchmark: SemEvalBenchmark, directory: Path) -> None:
    "Write the end of the corpus of `benchmark` as many small files in `directory`, with its vocabulary and terms."
    lines = read_last_lines(write_plain_corpus(benchmark, directory / "whole.txt"), _TEXT_BYTES).splitlines(
        keepends=True
    )
    (directory / "texts").mkdir()
    for file_index, line_indices in enumerate(np.array_split(np.arange(len(lines)), _FILE_COUNT)):
        text = "".join(lines[line_indices[0] : line_indices[-1] + 1])
        (directory / "texts" / f"{file_index:03}.txt").write_text(text, encoding="utf-8")
    write_rows([[term] for term in benchmark.inputs["vocab"]], directory / "vocab.txt")
    write_rows([[term] for term in benchmark.splits["training"].terms], directory / "terms.txt")


def _write_labels(path: Path, term_count: int) -> None:
    "Write `term_count` random nouns of WordNet to `path`, each with its hypernyms up to three levels above."
    wordnet = load_wordnet()
    noun_of_synset = wordnet.senses.argmax(axis=0)
    pairs = [
        (wordnet.labels[noun], wordnet.labels[noun_of_synset[synset]])
        for noun in np.random.default_rng(0).permutation(len(wordnet.keys))[:term_count]
        for synset in wordnet.find_ancestors(wordnet.keys[noun], _HYPERNYM_DEPTH)
    ]
    write_rows([("term", "hypernym"), *pairs], path)


def _time_refits(directory: Path) -> dict[str, Measurement]:
    "Measure mining and fitting in `directory`, first with an empty cache and then after each small change."
    rows = {"floor: lower-case and split": time_script(_SPLIT_SCRIPT, directory)}
    rows["mine"] = time_command(_MINE_COMMAND, directory)
    rows["first fit"] = time_command(_FIT_COMMAND, directory)
    rows["refit, nothing changed"] = time_command(_FIT_COMMAND, directory)
    (directory / "texts" / "300a.txt").write_text("Genres such as ska began in Jamaica.\n" * 9, encoding="utf-8")
    rows["mine, one document added"] = time_command(_MINE_COMMAND, directory)
    rows["refit, one document added"] = time_command(_FIT_COMMAND, directory)
    for term, relation in ("late vocal jazz", "lacks"), ("blazing guitar solo", "mentions"):
        with (directory / "terms.txt").open("a", encoding="utf-8") as file:
            file.write(f"{term}\n")
        rows[f"refit, one term added that the text {relation}"] = time_command(_FIT_COMMAND, directory)
    return rows


def _time_labelled_fits(directory: Path) -> dict[str, Measurement]:
    "Measure fits in `directory` with many labels. The labels come from WordNet, so it is excluded from the sources."
    rows = {}
    for term_count in show_progress(_LABELLED_TERM_COUNTS, "timing fits", unit="fit"):
        _write_labels(directory / f"{term_count}.tsv", term_count)
        call = f"Discoverer.fit('texts', '{term_count}.tsv', 'vocab.txt', 'terms.txt', without=['WordNet'])"
        rows[f"refit, {term_count:,} labelled terms"] = time_python("from epboxe import Discoverer", call, directory)
    return rows


def run_refit_study(benchmark: SemEvalBenchmark) -> dict[str, Any]:
    "Return the seconds and megabytes of each command, run in order with one cache on 60 MB of `benchmark`'s corpus."
    with TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        _write_inputs(benchmark, directory)
        rows = _time_refits(directory) | _time_labelled_fits(directory)
    return {"rows": {name: {"s": row["s"], "MB": row["MB"]} for name, row in rows.items()}}


def _compare_encoders(model_name: str, terms: list[str]) -> dict[str, float]:
    "Compare `Encoder` in its fastest dtype with plain float32 sentence-transformers, for `model_name` on `terms`."
    encode = Encoder(model_name, dtype="auto").encode
    encode_with_peer = partial(load_sentence_transformer(model_name).encode, normalize_embeddings=True)
    # This also loads both models before the timing starts.
    cosines = np.vecdot(encode(terms[:_COMPARED_TERM_COUNT]), encode_with_peer(terms[:_COMPARED_TERM_COUNT]))
    peer_rate = len(terms) / time_call(partial(encode_with_peer, terms))
    rate = len(terms) / time_call(partial(encode, terms))
    return {"epboxe": rate, "peer": peer_rate, "times the peer": rate / peer_rate, "least cosine": float(cosines.min())}


def run_encoder_study(benchmark: SemEvalBenchmark) -> dict[str, Any]:
    "Return each encoder's terms per second on 2,048 candidates of `benchmark`, and its least cosine with the peer."
    terms = np.random.default_rng(0).permutation(benchmark.inputs["vocab"])[:_ENCODED_TERM_COUNT].tolist()
    return {"rows": {name.partition("/")[2]: _compare_encoders(name, terms) for name in (MINILM, MPNET)}}
