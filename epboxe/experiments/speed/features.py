"""Time every feature through Python and through the command line, on a small input and on one ten times its size."""

import os
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np

from epboxe.core.progress import show_progress
from epboxe.core.storage import load_state
from epboxe.experiments.benchmark import run_timed
from epboxe.experiments.semeval import PAPER_METHODS, SemEvalBenchmark, run_method
from epboxe.experiments.speed.mining import read_last_lines, write_plain_corpus
from epboxe.experiments.speed.timing import Measurement, time_command, time_python, time_script
from epboxe.experiments.verbs import VerbBenchmark
from epboxe.exports import write_rows

SCALES = {"small": 1, "large": 10}
# The sizes of the small input.
_CORPUS_BYTES = 1_000_000
_LONG_CORPUS_BYTES = 5_000_000  # for mining and pattern learning
_TRAINING_TERM_COUNT = 50
_CANDIDATE_COUNT = 6900
_QUERY_COUNT = 100
_SCORED_LINE_COUNT = 500

_PREDICTIONS_PER_LINE = 15
_BATCH_QUERY_COUNT = 500
_SINGLE_QUERY_COUNT = 100
_REPEAT_COUNT = 3
_MILLION = 1_000_000


def write_inputs(benchmark: SemEvalBenchmark, corpus_path: Path, directory: Path, scale: int) -> None:
    """Create `directory` with the input files of `FEATURES`, at `scale` times the size of the small input.

    The text is the end of `corpus_path`. Terms and pairs come from the training split and the vocabulary of
    `benchmark`. Noun patterns are learned from all training pairs at every scale.
    """
    directory.mkdir()
    (directory / "corpus.txt").write_text(read_last_lines(corpus_path, scale * _CORPUS_BYTES), encoding="utf-8")
    (directory / "long.txt").write_text(read_last_lines(corpus_path, scale * _LONG_CORPUS_BYTES), encoding="utf-8")
    training = benchmark.splits["training"]
    vocabulary = np.random.default_rng(0).permutation(benchmark.inputs["vocab"]).tolist()
    training_terms = training.terms[: scale * _TRAINING_TERM_COUNT]
    pairs = [(term, hypernym) for term, gold in zip(training_terms, training.gold) for hypernym in gold]
    hypernyms = [hypernym for _, hypernym in pairs]
    query_terms = vocabulary[: scale * _QUERY_COUNT]
    verb_relations = VerbBenchmark("verbs", [corpus_path]).splits["train"]
    # Every second gold hypernym, padded with arbitrary candidates.
    predictions = [[*gold[::2], *vocabulary[:_PREDICTIONS_PER_LINE]][:_PREDICTIONS_PER_LINE] for gold in training.gold]
    tables: dict[str, Iterable[Sequence[str]]] = {
        "train.tsv": [("term", "hypernym"), *pairs],
        "seeds.tsv": [("term", "hypernym"), *(row[:2] for row in benchmark.inputs["train"])],
        "vocab.txt": [[term] for term in vocabulary[: scale * _CANDIDATE_COUNT] + sorted(set(hypernyms))],
        "terms.txt": [[term] for term in query_terms],
        "pairs.tsv": [("term", "hypernym"), *zip(query_terms, cycle(hypernyms))],
        "verbs.tsv": [("x", "y", "relation"), *verb_relations[:: SCALES["large"] // scale]],
        "gold.txt": islice(cycle(training.gold), scale * _SCORED_LINE_COUNT),
        "answers.txt": islice(cycle(predictions), scale * _SCORED_LINE_COUNT),
    }
    for name, rows in tables.items():
        write_rows(rows, directory / name)


class TimedFeature(NamedTuple):
    "One operation, as Python code and as a command."

    setup: str  # Python code that is not timed
    statement: str
    command: str = ""  # the arguments of `epboxe`; empty if there is no such command


def _make_fit_feature(method: str) -> TimedFeature:
    return TimedFeature(
        "from epboxe import Discoverer",
        f"Discoverer.fit('corpus.txt', 'train.tsv', 'vocab.txt', method='{method}').save('{method}')",
        f"fit corpus.txt --train train.tsv --vocab vocab.txt --method {method} --out {method}",
    )


_LOAD_MODEL = (
    "from epboxe import Discoverer, read_terms; model = Discoverer.load('plus'); terms = read_terms('terms.txt')"
)
# These run in order, and each interface has its own cache: the first fit pays for mining and for the vectors, and the
# later ones reuse both.
FEATURES = {
    "mine": TimedFeature("from epboxe import mine", "mine('long.txt')", "mine long.txt"),
    "first fit, plus": _make_fit_feature("plus"),
    "refit, plus": _make_fit_feature("plus"),
    "refit, ep": _make_fit_feature("ep"),
    "load": TimedFeature("from epboxe import Discoverer", "Discoverer.load('plus')"),
    "save": TimedFeature(_LOAD_MODEL, "model.save('copy')"),
    "discover": TimedFeature(_LOAD_MODEL, "model.discover(terms)", "discover plus --terms terms.txt"),
    "explain, one term": TimedFeature(_LOAD_MODEL, "model.explain('bebop')", "explain plus bebop"),
    "review": TimedFeature(_LOAD_MODEL, "model.review(terms)", "review plus --terms terms.txt"),
    "terms": TimedFeature("from epboxe import extract_terms", "extract_terms('corpus.txt')", "terms corpus.txt"),
    "score": TimedFeature(
        "from epboxe.ranking.metrics import score_predictions; from epboxe.spreadsheets.parsing import read_rows",
        "score_predictions(read_rows('gold.txt'), read_rows('answers.txt'))",
        "score gold.txt answers.txt",
    ),
    "tree": TimedFeature(
        f"{_LOAD_MODEL}; from epboxe import build_tree", "build_tree(model, terms)", "tree plus --terms terms.txt"
    ),
    "fit a detector": TimedFeature(
        "from epboxe import Detector",
        "Detector.fit('corpus.txt', 'train.tsv', vectors='vectors.txt').save('detector')",
        "fit-detector corpus.txt --train train.tsv --vectors vectors.txt --out detector",
    ),
    "detect": TimedFeature(
        "from epboxe import Detector; model = Detector.load('detector')",
        "model.detect('pairs.tsv', 'corpus.txt')",
        "detect detector --pairs pairs.tsv --corpus corpus.txt",
    ),
    "patterns, nouns": TimedFeature(
        "from epboxe import learn_patterns",
        "learn_patterns('long.txt', 'seeds.tsv')",
        "patterns long.txt --train seeds.tsv",
    ),
    "patterns, verbs": TimedFeature(
        "from epboxe import learn_verb_patterns",
        "learn_verb_patterns('long.txt', 'verbs.tsv')",
        "patterns long.txt --train verbs.tsv --verbs",
    ),
}


def _export_vectors(directory: Path) -> None:
    "Write the vectors of the model `ep` in `directory` as a GloVe file, so that the detector need not train any."
    vectors = load_state(directory / "ep" / "vectors")
    rows = zip(vectors["keys"], vectors["matrix"].round(4).astype(str).tolist(), strict=True)
    text = "".join(f"{key.replace(' ', '_')} {' '.join(values)}\n" for key, values in rows)
    (directory / "vectors.txt").write_text(text, encoding="utf-8")


def _time_feature(feature: TimedFeature, directory: Path) -> dict[str, float]:
    "Return the seconds of `feature` in `directory` for each interface, and the higher peak memory."
    measurements = {"Python": time_python(feature.setup, feature.statement, directory, "python")}
    if feature.command:
        measurements["command"] = time_command(feature.command, directory)
    seconds = {f"{interface} s": measurement["s"] for interface, measurement in measurements.items()}
    return seconds | {"MB": max(measurement["MB"] for measurement in measurements.values())}


def run_feature_speed_study(benchmark: SemEvalBenchmark) -> dict[str, Any]:
    "Time each of `FEATURES` at each of `SCALES`, on inputs taken from `benchmark`."
    rows: dict[str, dict[str, float]] = {name: {} for name in FEATURES}
    with TemporaryDirectory() as temporary_directory:
        corpus_path = write_plain_corpus(benchmark, Path(temporary_directory, "whole.txt"))
        for size, scale in SCALES.items():
            directory = Path(temporary_directory, size)
            write_inputs(benchmark, corpus_path, directory, scale)
            for name, feature in show_progress(FEATURES.items(), f"timing on the {size} input", unit="feature"):
                if name == "fit a detector":
                    _export_vectors(directory)
                for column, value in _time_feature(feature, directory).items():
                    rows[name][f"{size}, {column}"] = value
    return {"rows": rows}


def _measure_median_latency(measure: Callable[[], Measurement], term_count: int = 1) -> dict[str, float]:
    "Repeat `measure`, and return the milliseconds for each of `term_count` terms and the memory of the median run."
    measurements = sorted((measure() for _ in range(_REPEAT_COUNT)), key=lambda measurement: measurement["s"])
    median = measurements[_REPEAT_COUNT // 2]
    return {"ms": 1000 * median["s"] / term_count, "MB": median["MB"]}


def run_query_speed_study(benchmark: SemEvalBenchmark) -> dict[str, Any]:
    "Time the start-up of the package, and queries to the default model of `benchmark`."
    with TemporaryDirectory() as temporary_directory:
        directory = Path(temporary_directory)
        benchmark.fit().save(directory / "plus")
        terms = np.random.default_rng(0).choice(benchmark.inputs["vocab"], _BATCH_QUERY_COUNT, replace=False)
        write_rows([[term] for term in terms], directory / "terms.txt")
        warm_up = f"{_LOAD_MODEL}; model.discover('bebop'); terms = [term.label for term in terms]"
        single_queries = f"for term in terms[:{_SINGLE_QUERY_COUNT}]: model.discover(term)"
        rows = {
            "python -c 'import epboxe'": _measure_median_latency(partial(time_script, "import epboxe", directory)),
            "epboxe --help": _measure_median_latency(partial(time_command, "--help", directory)),
            "epboxe discover, one term": _measure_median_latency(
                partial(time_command, "discover plus bebop", directory)
            ),
            f"once loaded, a term of {_BATCH_QUERY_COUNT} asked together": _measure_median_latency(
                partial(time_python, warm_up, "model.discover(terms)", directory), _BATCH_QUERY_COUNT
            ),
            "once loaded, a term asked alone": _measure_median_latency(
                partial(time_python, warm_up, single_queries, directory), _SINGLE_QUERY_COUNT
            ),
        }
    return {"rows": rows}


def _extend_vocabulary(directory: Path, max_size: int) -> int:
    "Add the bigrams and trigrams of the corpus in `directory` to its vocabulary, up to `max_size`; return the size."
    vocabulary_path = directory / "vocab.txt"
    vocabulary = vocabulary_path.read_text(encoding="utf-8").splitlines()
    words = [word for word in (directory / "corpus.txt").read_text(encoding="utf-8").lower().split() if word.isalpha()]
    phrases = (" ".join(words[start : start + length]) for length in (2, 3) for start in range(len(words) - length))
    candidates = list(dict.fromkeys([*vocabulary, *phrases]))[:max_size]
    write_rows(([candidate] for candidate in candidates), vocabulary_path, force=True)
    return len(candidates)


def run_million_candidates_study(benchmark: SemEvalBenchmark) -> dict[str, Any]:
    "Time fitting and querying with a million candidates, on the large input taken from `benchmark`."
    rows = {}
    with TemporaryDirectory() as temporary_directory:
        corpus_path = write_plain_corpus(benchmark, Path(temporary_directory, "whole.txt"))
        directory = Path(temporary_directory, "large")
        write_inputs(benchmark, corpus_path, directory, SCALES["large"])
        candidate_count = _extend_vocabulary(directory, _MILLION)
        for name, method in {"first fit, plus": "plus", "refit, ep-boxe": "ep-boxe"}.items():
            rows[name] = time_command(_make_fit_feature(method).command, directory)
            rows[f"discover 1,000 terms, {method}"] = time_command(f"discover {method} --terms terms.txt", directory)
    return {"candidates": candidate_count, "rows": rows}


def run_cold_cache_study(benchmark: SemEvalBenchmark) -> dict[str, Any]:
    """Time each stage of a whole run on `benchmark` from an empty cache, and score it.

    `plus` runs first and mines the corpus. The paper's methods reuse that, and the first of them trains word2vec.
    """
    benchmark.hash_data()  # loads the inputs, so that any download goes to the user's cache and is not timed
    rows, scores = {}, {}
    with TemporaryDirectory() as cache_directory, patch.dict(os.environ, EPBOXE_CACHE=cache_directory):
        for method in ("plus", *PAPER_METHODS):
            record = run_timed(partial(run_method, benchmark, method, 0)).record
            rows[method] = record["seconds"]
            scores[method] = record["scores"]["2018"]
    return {"rows": rows, "scores": scores}
