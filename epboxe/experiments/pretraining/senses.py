"""Training of the second shipped stage of `discover`, which prefers the documents' sense of a term to WordNet's.

The `technical` ranker learns from the model-labelled terms in data/sense_labels.tsv. Each term has the classes that
count as right; those lists are not complete. The text of a set is expected in `<directory>/<set>/documents`, without
any glossary. All but the last set come from these packages of Debian 12:

- `apt-get download`: python3.11-doc (python-rst: reference, tutorial and howto), sphinx-doc, python-sqlalchemy-doc and
  openvswitch-doc, of which the reStructuredText under `_sources` is used; postgresql-doc-15 (without the reference
  pages), git-doc (the guides), python-django-doc (topics), python-scipy-doc (tutorial) and python-statsmodels-doc (the
  top directory), as HTML; docker-doc and nodejs-doc, as Markdown
- `apt-get source`: the Markdown manuals of cargo, hugo and prometheus
- biology-txt: lines 8,000 to 11,500 of the medical corpus's openstax.txt

The `general` ranker serves a large corpus without WordNet. It learns from encyclopaedic text, with labels drawn as for
the first stage, and so sees no term of SemEval-2018 Task 9.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from epboxe.core.errors import log
from epboxe.core.progress import show_progress
from epboxe.core.storage import Array
from epboxe.core.terms import Term
from epboxe.discovery.discoverer import Discoverer
from epboxe.discovery.plus.candidate_index import build_candidate_index
from epboxe.discovery.plus.features import DiscoveryContext
from epboxe.discovery.plus.method import Plus
from epboxe.discovery.plus.pretrained import (
    GENERAL,
    PRETRAINED_SCORE,
    TECHNICAL,
    add_sense_features,
    build_stacked_pipeline,
)
from epboxe.discovery.plus.settings import SENSE_SETTINGS, WORDNET
from epboxe.discovery.plus.term_evidence import extract_term_features
from epboxe.experiments.pretraining.discovery import draw_labels, load_hypenet_hypernyms, sample_keys
from epboxe.ranking.calibration import Calibrator
from epboxe.ranking.candidates import CandidateSet, compute_ranks
from epboxe.ranking.feature_ranker import FeatureRanker, build_feature_matrix
from epboxe.text.match_keys import make_match_key
from epboxe.text.wordnet import load_wordnet

_ABSENT_TERM_COUNT = 10  # for each set: terms of other sets that it never mentions
_GENERAL_TERM_COUNT = 220


class FeatureNames(NamedTuple):
    """The features of a second stage."""

    raw: Sequence[str]  # those that are used as they are
    rooted: Sequence[str]  # those that are used by their signed square roots


TECHNICAL_FEATURES = FeatureNames(
    f"""{PRETRAINED_SCORE} unsupported_wordnet_gain predicted_attested_head predicted_best term_is_predicted
    term_is_absent absent_term_head candidate_is_absent""".split(),
    """definition_patterns example_patterns additional_patterns hypernym_heads head supported_ancestors following_nouns
    sentence_words propagated_from_co_hyponyms candidate_compound_count vector_cosine_with_term""".split(),
)
GENERAL_FEATURES = FeatureNames(
    [PRETRAINED_SCORE, "predicted_head", "predicted_best"], ["propagated_from_co_hyponyms", "vector_cosine_with_term"]
)


class Variant(NamedTuple):
    """The sources that a user may have, and how much that case counts in training."""

    uses_wordnet: bool
    uses_language_model: bool
    weight: float


VARIANTS = Variant(True, True, 1), Variant(False, True, 0.3), Variant(True, False, 0.4), Variant(False, False, 0.1)


class SenseDataset(NamedTuple):
    """The candidates of some terms of one corpus, under one variant."""

    name: str  # of the corpus
    variant: Variant
    candidates: CandidateSet
    labels: Array  # whether each pair is true
    penalties: Array  # the no-evidence penalty of each pair


def _iter_datasets(
    name: str,
    method: Plus,
    terms: Sequence[Term],
    variants: Sequence[Variant],
    label_pairs: Callable[[CandidateSet], Array],
) -> Iterator[SenseDataset]:
    """Yield the dataset of `terms` in the corpus of `method` for each of `variants`, labelled by `label_pairs`."""
    reader, pretrained_ranker = method.index.sense_reader, method.pretrained_ranker
    assert reader and reader.language_model and pretrained_ranker
    pipeline = add_sense_features(build_stacked_pipeline(pretrained_ranker), pretrained_ranker)
    term_features = extract_term_features(method.index, terms)
    for variant in variants:
        variant_reader = reader if variant.uses_language_model else replace(reader, language_model=None)
        context = DiscoveryContext(
            replace(method.index, sense_reader=variant_reader),
            term_features,
            disabled_sources=frozenset() if variant.uses_wordnet else frozenset([WORDNET]),
        )
        candidates = pipeline.extract_features(context)
        penalties = method.compute_penalty(context, candidates)
        yield SenseDataset(name, variant, candidates, label_pairs(candidates), penalties)


def _label_pairs(method: Plus, accepted_classes: Sequence[str], candidates: CandidateSet) -> Array:
    """Return whether each candidate is among its term's `accepted_classes`, or a stated phrase that ends in one."""
    keys = method.resources.vocabulary.keys
    class_keys = [set(map(make_match_key, classes.split("|"))) for classes in accepted_classes]
    is_stated = sum(candidates.get_feature(name) for name in ("patterns", "hypernym_heads", "head")) > 0
    rows = zip(candidates.term_indices.tolist(), candidates.candidate_indices.tolist(), np.array(is_stated).tolist())
    return np.array(
        [
            (keys[index].rpartition(" ")[2] if stated else keys[index]) in class_keys[term]
            for term, index, stated in rows
        ]
    )


def iter_technical_datasets(directory: Path, labels: pd.DataFrame) -> Iterator[SenseDataset]:
    """Yield the datasets of each document set in `directory`; `labels` has the columns of data/sense_labels.tsv."""
    for name in show_progress(labels["set"].unique(), "building datasets", unit="set"):
        model = Discoverer.fit(directory / name / "documents", language_model=SENSE_SETTINGS.language_model)
        method = model.ranker
        assert isinstance(method, Plus) and method.index.sense_reader
        sentences = method.index.sense_reader.sentences
        is_absent = np.array([not len(sentences.search_keys(make_match_key(term))) for term in labels["term"]])
        absent_rows = labels[(labels["set"] != name) & is_absent].sample(_ABSENT_TERM_COUNT, random_state=0)
        rows = pd.concat([labels[labels["set"] == name], absent_rows])
        terms = [model.complete_term(Term(label)) for label in rows["term"]]
        yield from _iter_datasets(name, method, terms, VARIANTS, partial(_label_pairs, method, list(rows["accepted"])))


def iter_general_datasets(text_path: Path) -> Iterator[SenseDataset]:
    """Yield the datasets of the encyclopaedic text at `text_path`, without WordNet's features."""
    vocabulary, random = (
        [Term(label) for label in (*load_wordnet().labels, *load_hypenet_hypernyms())],
        np.random.default_rng(0),
    )
    model = Discoverer.fit(
        text_path,
        vocab=vocabulary,
        terms=vocabulary[:1],
        language_model=SENSE_SETTINGS.language_model,
        without=[WORDNET],
    )
    method = model.ranker
    assert isinstance(method, Plus)
    keys = sample_keys(method.resources, method.resources, _GENERAL_TERM_COUNT, random)
    label_matrix = draw_labels(build_candidate_index(method.resources), keys, random)
    rows = np.flatnonzero(np.diff(label_matrix.indptr))

    def label_pairs(candidates: CandidateSet) -> Array:
        is_true_head = (candidates.get_feature("head") > 0) & (random.random(len(candidates)) < 0.5)
        return is_true_head | (candidates.lookup_scores(label_matrix[rows]) > 0)

    variants = [variant for variant in VARIANTS if not variant.uses_wordnet]
    yield from _iter_datasets(GENERAL, method, [Term(keys[row]) for row in rows], variants, label_pairs)


def fit_sense_ranker(datasets: Sequence[SenseDataset], names: FeatureNames) -> FeatureRanker:
    """Return the logistic regression of the labels of `datasets` on the features `names`, without its intercept."""
    from sklearn.linear_model import LogisticRegression

    columns = [*names.raw, *names.rooted]
    matrix = np.nan_to_num(np.vstack([build_feature_matrix(dataset.candidates, columns, None) for dataset in datasets]))
    rooted_columns = matrix[:, len(names.raw) :]
    rooted_columns[:] = np.copysign(np.sqrt(np.abs(rooted_columns)), rooted_columns)
    labels = np.concatenate([dataset.labels for dataset in datasets])
    weights = np.concatenate([np.full(len(dataset.labels), dataset.variant.weight) for dataset in datasets])
    regression = LogisticRegression(solver="newton-cholesky").fit(matrix.astype(float), labels, weights)
    raw_weights, rooted_weights = np.split(regression.coef_[0].round(4), [len(names.raw)])
    prior = dict(zip(names.raw, raw_weights.tolist()))
    return FeatureRanker(prior, list(names.rooted), rooted_weights.tolist(), [0.0] * len(names.rooted))


def cross_validate_by_corpus(datasets: Sequence[SenseDataset], names: FeatureNames) -> list[Array]:
    """Return the penalized scores of each of `datasets` from a ranker over `names` that never saw its corpus."""
    rankers = {
        name: fit_sense_ranker([dataset for dataset in datasets if dataset.name != name], names)
        for name in {dataset.name for dataset in datasets}
    }
    return [rankers[dataset.name].score(dataset.candidates) + dataset.penalties for dataset in datasets]


def measure_first_answers(
    datasets: Sequence[SenseDataset], scores: Sequence[Array], calibrator: Calibrator
) -> pd.DataFrame:
    """Return, for each variant and for mentioned and absent terms, the accuracy and probability of first answers."""
    tables = []
    for dataset, pair_scores in zip(datasets, scores, strict=True):
        is_first = compute_ranks(pair_scores, dataset.candidates.term_indices) == 1
        columns = {
            "absent": dataset.candidates.get_feature("term_is_absent")[is_first],
            "accuracy": dataset.labels[is_first],
            "probability": calibrator.predict_proba(pair_scores[is_first]),
        }
        tables.append(pd.DataFrame(columns | dataset.variant._asdict()))
    groups = pd.concat(tables).groupby(["absent", "uses_wordnet", "uses_language_model"])
    return groups[["accuracy", "probability"]].mean().assign(terms=groups.size())


def _calibrate(datasets: Sequence[SenseDataset], scores: Sequence[Array]) -> Calibrator:
    return Calibrator.fit(np.concatenate(scores), np.concatenate([dataset.labels for dataset in datasets]))


def train_technical_ranker(datasets: Sequence[SenseDataset]) -> dict[str, Any]:
    """Return the saved form of the ranker for `datasets`, calibrated by leaving out one corpus at a time."""
    scores = cross_validate_by_corpus(datasets, TECHNICAL_FEATURES)
    calibrator = _calibrate(datasets, scores)
    log.info(f"first answers on held-out document sets:\n{measure_first_answers(datasets, scores, calibrator)}")
    return {"ranker": asdict(fit_sense_ranker(datasets, TECHNICAL_FEATURES)), "calibrator": asdict(calibrator)}


def train_general_ranker(datasets: Sequence[SenseDataset]) -> dict[str, Any]:
    """Return the saved form of the ranker for `datasets`. With five weights, it is calibrated on its training data."""
    ranker = fit_sense_ranker(datasets, GENERAL_FEATURES)
    calibrator = _calibrate(datasets, [ranker.score(dataset.candidates) + dataset.penalties for dataset in datasets])
    return {"ranker": asdict(ranker), "calibrator": asdict(calibrator)}


def train_sense_rankers(documents_directory: Path, labels_path: Path, text_path: Path) -> dict[str, Any]:
    """Return the content of the shipped file, from the sets in `documents_directory`, their labels and `text_path`."""
    labels = pd.read_csv(labels_path, sep="\t", keep_default_na=False)
    return {
        TECHNICAL: train_technical_ranker(list(iter_technical_datasets(documents_directory, labels))),
        GENERAL: train_general_ranker(list(iter_general_datasets(text_path))),
    }
