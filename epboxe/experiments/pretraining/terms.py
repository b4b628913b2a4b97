"""Training and validation of the ranker behind `terms`."""

import csv
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from epboxe.core.storage import Array
from epboxe.discovery.concepts import make_concept_key
from epboxe.discovery.domain_terms import TermRanker
from epboxe.discovery.phrase_counts import MAX_PHRASES, add_counts, count_shard_phrases
from epboxe.discovery.termhood_features import TERMHOOD_FEATURES, build_termhood_context
from epboxe.documents.blocks import Block, SpanKind
from epboxe.documents.corpus import Passage
from epboxe.experiments.pretraining.glossaries import MANUALS, GlossarySet, load_articles, load_glossary_sets
from epboxe.ranking.candidates import CandidateSet, concatenate_candidate_sets
from epboxe.ranking.feature_ranker import FeatureRanker, TrainingSettings, fit_ranker
from epboxe.ranking.pipeline import RankingPipeline

_GLOSSARY_SETTINGS = TrainingSettings(penalty=100, prior_term_count=0)
_TERMHOOD_SETTINGS = TrainingSettings(penalty=60, prior_term_count=0)
_MANUAL_WEIGHT, _TEXTBOOK_WEIGHT = 8.0, 0.8  # of a set, before division by the root of its number of entries
_MIN_SCORED_USES = 5  # of a manual's entry, as in the test sets
_MIN_SCORED_TERMS = 300


class TermDataset(NamedTuple):
    """The concepts of one view of a glossary set."""

    source: GlossarySet
    view: str  # "marked", "untagged" (without tags that point at the glossary) or "plain"
    candidates: CandidateSet
    keys: list[frozenset[str]]  # the concept keys of each candidate's label and acronyms


class _Examples(NamedTuple):
    candidates: CandidateSet
    labels: Array
    weights: Array


def _remove_term_tags(block: Block) -> Block:
    """Return `block` without its term tags and the spans that overlap them."""
    tags = [span for span in block.spans if span.kind == SpanKind.TERM]
    spans = (span for span in block.spans if not any(span.start < tag.end and tag.start < span.end for tag in tags))
    return block._replace(spans=tuple(spans))


def _iter_views(shard: Sequence[Passage]) -> Iterator[tuple[str, Sequence[Passage]]]:
    """Yield `shard` with less and less markup, so that the ranker does not depend on any."""
    yield "marked", shard
    yield "untagged", [passage._replace(blocks=tuple(map(_remove_term_tags, passage.blocks))) for passage in shard]
    yield "plain", [passage._replace(blocks=()) for passage in shard]


def build_datasets(share_directory: Path) -> list[TermDataset]:
    """Return the three views of each manual in `share_directory`, and the plain view of each other set."""
    datasets = []
    for source in *load_glossary_sets(share_directory), load_articles():
        shard_views = [dict(_iter_views(shard)) for shard in source.corpus.iter_shards()]
        for view in shard_views[0] if source.name in MANUALS else ["plain"]:
            counts = add_counts([count_shard_phrases(views[view]) for views in shard_views], MAX_PHRASES)
            context = build_termhood_context(counts)
            candidates = RankingPipeline([], TERMHOOD_FEATURES).extract_features(context, context.candidates)
            names = ([concept.label, *concept.spellings, *concept.acronym_spellings] for concept in context.concepts)
            keys = [frozenset(map(make_concept_key, texts)) for texts in names]
            datasets.append(TermDataset(source, view, candidates, keys))
    return datasets


def read_termhood_labels(path: Path) -> dict[str, dict[str, bool]]:
    """Return whether each phrase in the file `path` is a term, by the name of its set and its concept key."""
    table = pd.read_csv(path, sep="\t", keep_default_na=False, quoting=csv.QUOTE_NONE)
    return {
        str(name): dict(zip(map(make_concept_key, rows["phrase"]), rows["model_label"] == "term", strict=True))
        for name, rows in table.groupby("set")
    }


def _label_by_glossary(dataset: TermDataset, set_weight: float) -> _Examples:
    """Label all concepts of `dataset` by its glossary. A long glossary counts for more, but not in proportion."""
    entry_keys = frozenset[str]().union(*dataset.source.entries)
    labels = np.array([not entry_keys.isdisjoint(keys) for keys in dataset.keys])
    return _Examples(dataset.candidates, labels, np.full(len(labels), set_weight / np.sqrt(labels.sum())))


def _label_by_model(dataset: TermDataset, labels_by_key: Mapping[str, bool]) -> _Examples:
    """Select and label the concepts of `dataset` that are in `labels_by_key`."""
    labels = {
        index: labels_by_key[key] for index, keys in enumerate(dataset.keys) for key in keys & labels_by_key.keys()
    }
    candidates = dataset.candidates.select_pairs(np.array(list(labels)))
    return _Examples(candidates, np.array(list(labels.values())), np.ones(len(labels)))


def _select_glossary_features(candidates: CandidateSet) -> CandidateSet:
    """Return `candidates` without the features that would not carry over from a few manuals to other documents.

    The statistics of single words overfit. An acronym marks an entry in a manual, but articles abbreviate everything.
    """
    features = {
        name: values
        for name, values in candidates.features.items()
        if not name.startswith("word_") and name not in ("has_acronym", "is_upper_case")
    }
    return replace(candidates, features=features)


def _fit_regression(examples: Sequence[_Examples], settings: TrainingSettings) -> FeatureRanker:
    """Fit a linear ranker on `examples`, and weight its `intercept` feature so that its scores are log-odds."""
    from scipy.optimize import brentq
    from scipy.special import expit

    candidates = concatenate_candidate_sets([part.candidates for part in examples])
    labels = np.concatenate([part.labels for part in examples])
    weights = np.concatenate([part.weights for part in examples])
    ranker = fit_ranker(candidates, labels, weights, {}, settings, seed=0)
    scores = ranker.score(candidates)
    intercept = brentq(lambda offset: weights @ (expit(scores + offset) - labels), -50, 50)
    return replace(ranker, prior={"intercept": float(intercept)})


def train_term_ranker(datasets: Sequence[TermDataset], termhood_labels: Mapping[str, Mapping[str, bool]]) -> TermRanker:
    """Train on the glossaries of `datasets` and on `termhood_labels`, as `read_termhood_labels` gives them."""
    view_counts = Counter(dataset.source.name for dataset in datasets)
    glossary_examples, termhood_examples = [], []
    for dataset in datasets:
        name = dataset.source.name
        if name in MANUALS:
            examples = _label_by_glossary(dataset, _MANUAL_WEIGHT / view_counts[name])
            glossary_examples.append(examples._replace(candidates=_select_glossary_features(examples.candidates)))
        elif dataset.source.entries:
            termhood_examples.append(_label_by_glossary(dataset, _TEXTBOOK_WEIGHT))
        if name in termhood_labels and dataset.view == "plain":
            termhood_examples.append(_label_by_model(dataset, termhood_labels[name]))
    return TermRanker(
        _fit_regression(glossary_examples, _GLOSSARY_SETTINGS), _fit_regression(termhood_examples, _TERMHOOD_SETTINGS)
    )


def compute_recall(dataset: TermDataset, scores: Array) -> float:
    """Return the share of the scored entries of `dataset` among its best concepts by `scores`.

    As in the test sets, 300 concepts count, or as many as there are entries.
    """
    min_uses = _MIN_SCORED_USES if dataset.source.name in MANUALS else 1
    entries = [entry for entry, use_count in dataset.source.entries.items() if use_count >= min_uses]
    best = np.argsort(-scores, kind="stable")[: max(_MIN_SCORED_TERMS, len(entries))]
    extracted_keys = frozenset[str]().union(*(dataset.keys[index] for index in best))
    return sum(not entry.isdisjoint(extracted_keys) for entry in entries) / len(entries)


def cross_validate_term_ranker(
    datasets: Sequence[TermDataset], termhood_labels: Mapping[str, Mapping[str, bool]], fold_count: int = 4
) -> pd.DataFrame:
    """Return the recall on each of `datasets` of a ranker that saw no set of its group, and of the frequency rule."""
    groups = list(dict.fromkeys(dataset.source.group for dataset in datasets))
    rows = []
    for fold in range(fold_count):
        held_out_groups = groups[fold::fold_count]
        training_datasets = [dataset for dataset in datasets if dataset.source.group not in held_out_groups]
        ranker = train_term_ranker(training_datasets, termhood_labels)
        for dataset in datasets:
            if dataset.source.group in held_out_groups and dataset.source.entries:
                ranker_recall = compute_recall(dataset, ranker.score(dataset.candidates))
                rule_recall = compute_recall(dataset, -dataset.candidates.get_feature("general_rank"))
                rows.append((dataset.source.name, dataset.view, ranker_recall, rule_recall))
    return pd.DataFrame(rows, columns=["set", "view", "ranker", "frequency_rule"])
