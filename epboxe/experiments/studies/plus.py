"""Studies of EP-BoxE+: ablation, learning curve, a small corpus, the kind of vectors, and calibration.

All but the calibration use the training split alone.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from string import ascii_lowercase
from typing import Any

import numpy as np

from epboxe.core.progress import show_progress
from epboxe.core.terms import Term, casefold_label
from epboxe.discovery.discoverer import Discoverer
from epboxe.discovery.plus.method import Plus, fit_plus
from epboxe.discovery.plus.settings import ENCODER, SOURCES
from epboxe.discovery.prediction import predict_hypernyms
from epboxe.embeddings.corpus_vectors import CountSettings, Word2VecSettings
from epboxe.embeddings.encoder import Encoder
from epboxe.experiments.semeval import SemEvalBenchmark, compute_reliability_curve, get_split_terms
from epboxe.experiments.studies.paper import score_held_out, split_examples
from epboxe.patterns.mined_pairs import mine
from epboxe.provenance.options import BENCHMARK_ENCODER
from epboxe.ranking.interface import RankerResources
from epboxe.ranking.metrics import score_predictions
from epboxe.text.match_keys import find_head_phrases, make_match_key

_SMALL_CORPUS_WORDS, _SMALL_CORPUS_LABELS, _BLOCK_LINES = 200_000, 20, 50


def run_ablation_study(benchmark: SemEvalBenchmark) -> dict[str, Any]:
    """Return the cross-validated quality that `fit` reports on `benchmark`, with each source left out in turn."""
    model = benchmark.fit(method="ep")
    resources, encoder = model.ranker.resources, Encoder(BENCHMARK_ENCODER, dtype="auto")
    variants: dict[str, tuple[RankerResources, list[str]]] = {
        "all sources": (resources, []),
        **{f"without {source}": (resources, [source]) for source in SOURCES if source != ENCODER},
        "no corpus": (RankerResources(model.vocabulary), []),
        "with an encoder": (replace(resources, encoder=encoder), []),
        "an encoder and no corpus": (RankerResources(model.vocabulary, encoder=encoder), []),
    }
    rows = {
        name: Plus.fit(variant, model.examples, without=without).quality
        for name, (variant, without) in show_progress(variants.items(), "leaving sources out", unit="fit")
    }
    return {"rows": rows}


def run_curve_study(benchmark: SemEvalBenchmark) -> dict[str, Any]:
    """Return the held-out scores on `benchmark` by the number of labelled terms."""
    model, random = benchmark.fit(method="ep"), np.random.default_rng(0)
    folds = [
        ([training[index] for index in random.permutation(len(training))], held_out)
        for training, held_out in split_examples(model.examples, 3)
    ]
    max_size, rows = min(len(training) for training, _ in folds), {}
    sizes = [size for size in (0, 5, 10, 20, 50, 100) if size < max_size] + [max_size]
    for size in show_progress(sizes, "learning curve", unit="size"):
        methods = [(fit_plus(model.ranker.resources, training[:size])[0], held_out) for training, held_out in folds]
        rows[str(size)] = score_held_out(model, methods)
    return {"rows": rows}


def apply_head_and_hearst_rule(texts: list[str], terms: list[Term]) -> list[list[str]]:
    """Return for each of `terms` its head word, and then the hypernyms mined from `texts`, by count."""
    pairs, hypernyms = mine(texts), defaultdict[str, list[str]](list)
    for hyponym, hypernym in zip(pairs["hyponym"], pairs["hypernym"]):
        hypernyms[make_match_key(hyponym)].append(hypernym)
    return [
        list(dict.fromkeys(find_head_phrases(term.label)[-1:] + hypernyms[make_match_key(term.label)]))
        for term in terms
    ]


def _sample_texts(benchmark: SemEvalBenchmark, word_count: int, seed: int) -> list[str]:
    """Return blocks of lines with `word_count` words in all, drawn evenly from the corpus of `benchmark`."""
    random, blocks = np.random.default_rng(seed), []
    for passage in benchmark.inputs["corpus"].iter_passages():
        lines = passage.text.splitlines()
        starts = random.integers(len(lines) + 1, size=len(passage.text) // 200_000)
        blocks += ["\n".join(lines[start : start + _BLOCK_LINES]) for start in starts]
    blocks = [blocks[index] for index in random.permutation(len(blocks))]
    return blocks[: int(np.searchsorted(np.cumsum([len(block.split()) for block in blocks]), word_count)) + 1]


def run_small_corpus_study(benchmark: SemEvalBenchmark, sample_count: int = 3) -> dict[str, Any]:
    """Return scores on the unlabelled training terms that a small sample mentions, pooled over `sample_count`."""
    training = benchmark.splits["training"]
    gold_by_label, gold, answers = dict(zip(training.terms, training.gold)), [], defaultdict[str, list[list[str]]](list)
    for seed in range(sample_count):
        texts = _sample_texts(benchmark, _SMALL_CORPUS_WORDS, seed)
        unlabelled = Discoverer.fit(texts, terms=get_split_terms(training))
        terms = [term for term, count in zip(unlabelled.terms, unlabelled.coverage()["mentions"]) if count]
        terms = [terms[index] for index in np.random.default_rng(seed).permutation(len(terms))]
        labelled_terms, query_terms = terms[:_SMALL_CORPUS_LABELS], terms[_SMALL_CORPUS_LABELS:]
        pairs = [(term.label, hypernym) for term in labelled_terms for hypernym in gold_by_label[term.label]]
        models = {
            "default, no labels": unlabelled,
            "no labels and no WordNet": Discoverer.fit(texts, terms=unlabelled.terms, without=["WordNet"]),
            "default, 20 labels": Discoverer.fit(texts, pairs, terms=unlabelled.terms),
        }
        gold += [gold_by_label[term.label] for term in query_terms]
        answers["head word, then Hearst counts"] += apply_head_and_hearst_rule(texts, query_terms)
        for name, model in models.items():
            for predictions in predict_hypernyms(model, query_terms):
                answers[name].append([prediction.hypernym.label for prediction in predictions])
    return {"terms": len(gold), "rows": {name: score_predictions(gold, rows)["2018"] for name, rows in answers.items()}}


def run_vectors_study(benchmark: SemEvalBenchmark) -> dict[str, Any]:
    """Return the cross-validated quality on `benchmark` with each kind of vectors."""
    variants = {"counted": CountSettings(), "word2vec": Word2VecSettings()}
    return {"rows": {name: benchmark.fit(vectors=settings).quality for name, settings in variants.items()}}


def measure_calibration_error(
    model: Discoverer, terms: Sequence[Term], gold: Sequence[Sequence[str]], top_k: int
) -> float:
    """Return the calibration error of `model` against `gold`, over the best `top_k` answers for each of `terms`."""
    probabilities, labels = [], []
    for predictions, hypernyms in zip(predict_hypernyms(model, terms, top_k), gold, strict=True):
        for prediction in predictions:
            probabilities.append(prediction.probability)
            labels.append(casefold_label(prediction.hypernym.label) in map(casefold_label, hypernyms))
    bins = compute_reliability_curve(probabilities, labels)
    return sum(abs(mean_probability - accuracy) * count for mean_probability, accuracy, count in bins) / len(labels)


def generate_random_terms(count: int) -> list[Term]:
    """Return `count` strings of one or two words of random letters."""
    random = np.random.default_rng(0)
    words = ["".join(random.choice(list(ascii_lowercase), random.integers(4, 10))) for _ in range(2 * count)]
    return [Term(" ".join(words[2 * index : 2 * index + 1 + index % 2])) for index in range(count)]


def run_calibration_study(benchmark: SemEvalBenchmark) -> dict[str, Any]:
    """Return the error with all labelled terms and with 30, on test terms alone and mixed with random strings."""
    full_model, test, rows = benchmark.fit(), benchmark.splits["test"], {}
    indices = np.random.default_rng(0).permutation(len(full_model.examples))[:30].tolist()
    few_examples = [full_model.examples[index] for index in indices]
    small_model = replace(full_model, ranker=Plus.fit(full_model.ranker.resources, few_examples), examples=few_examples)
    terms, random_terms = get_split_terms(test), generate_random_terms(len(test.terms) // 2)
    mixed_terms, mixed_gold = terms + random_terms, test.gold + [[] for _ in random_terms]
    for model in full_model, small_model:
        assert isinstance(model.ranker, Plus)
        no_penalty = replace(model, ranker=replace(model.ranker, evidence_weights=()))
        rows[f"{len(model.examples)} labelled terms"] = {
            "test terms, top 15": measure_calibration_error(model, terms, test.gold, 15),
            "mixed, top 15": measure_calibration_error(model, mixed_terms, mixed_gold, 15),
            "mixed, top 1": measure_calibration_error(model, mixed_terms, mixed_gold, 1),
            "mixed, top 15, no doubt": measure_calibration_error(no_penalty, mixed_terms, mixed_gold, 15),
        }
    return {"rows": rows}
