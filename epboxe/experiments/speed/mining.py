"""The speed of mining compared with spaCy, and of joining terms compared with NLTK and gensim.

The names of the cases and of their measurements are stored in `data/results`.
"""

import bz2
from collections.abc import Sequence
from pathlib import Path
from shutil import copyfile
from tempfile import TemporaryDirectory
from typing import Any

from epboxe.core.cache import get_or_build_entry
from epboxe.core.errors import require_extra
from epboxe.core.progress import show_progress
from epboxe.core.storage import load_state, write_json
from epboxe.documents.corpus import Corpus
from epboxe.experiments.semeval import SemEvalBenchmark
from epboxe.experiments.speed.timing import Measurement, time_call, time_python
from epboxe.patterns import HEARST
from epboxe.patterns.sentence_index import join_passages
from epboxe.text.lexicon import Lexicon, join_terms
from epboxe.text.match_keys import make_match_key
from epboxe.text.tokens import tokenize_text

_SPACY_CHARACTER_COUNT = 500_000
_GENSIM_TRAINING_LINE_COUNT = 50_000
_PASS_SETUP = """
from pathlib import Path
from epboxe.core.storage import read_json
from epboxe.documents.corpus import Corpus
from epboxe.patterns import ADDITIONAL_PATTERNS, HEARST
from epboxe.patterns.mining import run_pass
keys = read_json('keys.json')
patterns = HEARST + ADDITIONAL_PATTERNS
"""


def measure_pass(path: Path, keys: Sequence[str] | None, workers: int = 1, confident_only: bool = False) -> Measurement:
    """Measure the tokens, time, memory and output size of `run_pass` on the corpus `path` with the vocabulary `keys`.

    The time covers reading, tokenizing, joining, matching all built-in patterns, indexing and writing. The pass runs
    in a new process, so that no earlier case has filled the tokenizer's tables.
    """
    with TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        write_json(directory / "keys.json", keys)
        statement = f"run_pass(Corpus({str(path)!r}), keys, patterns, Path(), {workers=}, {confident_only=})"
        measurement = time_python(_PASS_SETUP, statement, directory)
        output_sizes = {
            f"{prefix} MB": sum(file.stat().st_size for file in directory.glob(f"{prefix}*")) / 1e6
            for prefix in ("joined", "window")
        }
        return {"tokens": load_state(directory)["tokens"]} | measurement | output_sizes


def measure_spacy(lines: Sequence[str]) -> Measurement:
    """Time spaCy's small English tagger and a `Matcher` for the six Hearst patterns on `lines`.

    The parser, the lemmatizer and the entity recognizer are disabled, in spaCy's favour.
    """
    nlp = require_extra("en_core_web_sm", "bench").load(exclude=["parser", "ner", "lemmatizer"])
    matcher = require_extra("spacy.matcher", "bench").Matcher(nlp.vocab)
    nouns = {"POS": {"IN": ["NOUN", "PROPN"]}, "OP": "+"}
    for pattern in HEARST:
        for cue in pattern.cues:
            before, between = ([{"LOWER": word} for word in words] for words in (cue.before, cue.between))
            matcher.add(pattern.name, [[*before, nouns, *between, nouns]])
    token_counts = []

    def match_lines() -> None:
        for document in nlp.pipe(lines):
            matcher(document)
            token_counts.append(len(document))

    seconds = time_call(match_lines)
    return {"tokens": sum(token_counts), "s": seconds}


def measure_joining(path: Path, keys: Sequence[str]) -> dict[str, Measurement]:
    """Time three ways of joining multi-word terms in the tokenized text file `path`, with the vocabulary `keys`.

    NLTK and gensim receive the lines in memory, and only lower-case and split them before joining.
    """
    from gensim.models.phrases import Phrases
    from nltk.tokenize import MWETokenizer

    lines = path.read_text(encoding="utf-8").splitlines()
    lexicon = Lexicon.from_keys(keys)
    tokenizer = MWETokenizer([tuple(key.split()) for key in keys if " " in key])
    phrases = Phrases(line.lower().split() for line in lines[:_GENSIM_TRAINING_LINE_COUNT]).freeze()

    def join_with_epboxe() -> None:
        for passages in Corpus(path).iter_shards():
            data, _ = join_passages(passages)
            tokens = tokenize_text(data)
            join_terms(tokens, lexicon.find_hits(tokens))

    joiners = {
        "NLTK's MWETokenizer": lambda: [" ".join(tokenizer.tokenize(line.lower().split())) for line in lines],
        "gensim's Phrases, already trained": lambda: [" ".join(phrases[line.lower().split()]) for line in lines],
        "epboxe": join_with_epboxe,
    }
    token_count = sum(line.count(" ") + 1 for line in lines)
    return {name: {"tokens": token_count, "s": time_call(joiner)} for name, joiner in joiners.items()}


def write_plain_corpus(benchmark: SemEvalBenchmark, output_path: Path) -> Path:
    """Write the corpus of `benchmark` to `output_path` as one uncompressed text file, and return that path."""

    def build_entry(directory: Path) -> None:
        with (directory / "whole.txt").open("w", encoding="utf-8") as file:
            file.writelines(passage.text for passage in benchmark.inputs["corpus"].iter_passages())

    return copyfile(get_or_build_entry("plain-text", benchmark.hash_data(), build_entry) / "whole.txt", output_path)


def read_last_lines(path: Path, byte_count: int) -> str:
    """Return the complete lines in the last `byte_count` bytes of the file `path`."""
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - byte_count, 0))
        return file.read().partition(b"\n")[2].decode()


def _join_punctuation(text: str) -> str:
    """Undo the tokenization of `text`, and put it on one line."""
    for mark in ",", ".", "!", "?", ":", ";", ")", "'s", "n't":
        text = text.replace(f" {mark}", mark)
    return text.replace("( ", "(").replace("\n", " ")


def run_pass_study(benchmark: SemEvalBenchmark) -> dict[str, Any]:
    """Measure mining and joining on the whole corpus of `benchmark`, as one plain file, and on its last tenth."""
    keys = sorted({make_match_key(label) for label in benchmark.inputs["vocab"]} - {""})
    with TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        whole_path = write_plain_corpus(benchmark, directory / "whole.txt")
        text = read_last_lines(whole_path, whole_path.stat().st_size // 10)
        tenth_path, raw_path, bz2_path = directory / "tenth.txt", directory / "raw.txt", directory / "tenth.txt.bz2"
        tenth_path.write_text(text, encoding="utf-8")
        raw_path.write_text(_join_punctuation(text), encoding="utf-8")
        bz2_path.write_bytes(bz2.compress(text.encode()))
        options_by_case: dict[str, dict[str, Any]] = {
            "whole": {"path": whole_path, "keys": keys},
            "whole, two cores": {"path": whole_path, "keys": keys, "workers": 2},
            "tenth": {"path": tenth_path, "keys": keys},
            "tenth, raw text on one line": {"path": raw_path, "keys": keys},
            "tenth, bz2": {"path": bz2_path, "keys": keys},
            "tenth, no vocabulary": {"path": tenth_path, "keys": None},
            "tenth, no vocabulary, judged as by mine": {"path": tenth_path, "keys": None, "confident_only": True},
        }
        measurements = {"spaCy tagger and Matcher": measure_spacy(text[:_SPACY_CHARACTER_COUNT].splitlines())}
        for case, options in show_progress(options_by_case.items(), "timing the pass", unit="case"):
            measurements[case] = measure_pass(**options)
        lower_bound = time_python("", "for line in open('whole.txt', encoding='utf-8'): line.split()", directory)
        measurements["floor: read and split the whole"] = {"tokens": measurements["whole"]["tokens"]} | lower_bound
        return {"pass": measurements, "joining": measure_joining(tenth_path, keys)}
