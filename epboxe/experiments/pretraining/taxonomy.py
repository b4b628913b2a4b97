"""Training of the edge ranker and the encoder adapter that `tree` ships with.

The rankers learn from subtrees of WordNet and of `TRAINING_ONTOLOGIES`, as lists of terms to arrange, and are
calibrated on `CALIBRATION_ONTOLOGIES`. A term with the match key of a scored tree's term is left out of every list.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from epboxe.core.progress import show_progress
from epboxe.core.sparse import Sparse, scale_rows
from epboxe.core.storage import Array
from epboxe.core.terms import Term, casefold_label
from epboxe.datasets.semeval import get_data_file
from epboxe.datasets.trees import load_trees
from epboxe.embeddings.checkpoints import MINILM
from epboxe.embeddings.encoder import Encoder
from epboxe.experiments.pretraining.discovery import load_benchmark_keys
from epboxe.ontology.reading import read_ontology
from epboxe.ontology.taxonomy import ROOT, Taxonomy
from epboxe.ranking.calibration import Calibrator
from epboxe.ranking.candidates import CandidateSet, concatenate_candidate_sets
from epboxe.ranking.feature_ranker import FeatureRanker, TrainingSettings, fit_tree_ranker
from epboxe.spreadsheets.parsing import read_rows
from epboxe.tables.term_lists import read_terms
from epboxe.taxonomy.edge_evidence import EdgeContext
from epboxe.taxonomy.edge_features import STAGE1_PIPELINE
from epboxe.taxonomy.edge_ranker import EdgeRanker, build_edge_pipeline, normalize_edge_scores
from epboxe.text.match_keys import make_match_key, split_identifier
from epboxe.text.wordnet import load_wordnet

TAXONOMIES = {"science": "science_en.taxo", "environment": "environment_eurovoc_en.taxo"}
TRAINING_ONTOLOGIES = "psi-ms-2021.obo so.json pato-simple.owl edam.owl schemaorg.ttl".split()
CALIBRATION_ONTOLOGIES = "envo-2021.obo", "physh.ttl"


def load_gold_edges(name: str) -> set[tuple[str, str]]:
    """Return the edges of the taxonomy `name`, one of `TAXONOMIES`, as casefolded labels."""
    rows = read_rows(get_data_file(f"trees/{TAXONOMIES[name]}"))
    return {(casefold_label(row[1]), casefold_label(row[2])) for row in rows if row}


def _load_tree_keys(split: str) -> set[str]:
    return {make_match_key(term.label) for tree in load_trees("trees-en", split) for term in tree.taxonomy.terms}


@cache
def load_scored_keys() -> set[str]:
    """Return the match keys of the terms in the scored trees and taxonomies."""
    taxonomy_keys = {make_match_key(label) for name in TAXONOMIES for edge in load_gold_edges(name) for label in edge}
    return _load_tree_keys("dev") | _load_tree_keys("test") | taxonomy_keys


def load_ontology_tree(name: str) -> Taxonomy:
    """Return the ontology `name` of the data directory, with each concept under its first parent."""
    ontology = read_ontology(get_data_file(f"ontologies/{name}.xz"))
    parent_map = ontology.get_parent_map()
    indices = {concept_id: index for index, concept_id in enumerate(parent_map)}
    terms = [Term(split_identifier(term.label), definition=term.definition) for term in map(ontology.get_term, indices)]
    return Taxonomy(terms, [indices[parent_ids[0]] if parent_ids else ROOT for parent_ids in parent_map.values()])


def load_wordnet_tree() -> Taxonomy:
    """Return WordNet's synsets, each under its first hypernym and named by the noun that is likeliest to mean it."""
    wordnet = load_wordnet()
    noun_rows = (wordnet.senses * (1 + np.log1p(wordnet.use_counts))[:, None]).tocsc().argmax(axis=0)
    parents = np.where(np.diff(wordnet.parent_matrix.indptr), wordnet.parent_matrix.argmax(axis=1), ROOT)
    return Taxonomy([Term(wordnet.labels[row]) for row in noun_rows], parents.tolist())


class _SubtreeSampler:
    """Draws lists of terms from `taxonomy`, as users bring them: incomplete, mixed, and with unrelated terms."""

    def __init__(self, taxonomy: Taxonomy, random: np.random.Generator) -> None:
        self.taxonomy, self.random = taxonomy, random
        self.order = np.array([index for index, _ in taxonomy.walk()])  # a subtree is a run of this order
        self.sizes = np.ones(len(self.order) + 1, int)
        for index in self.order[::-1]:
            self.sizes[taxonomy.parents[index]] += self.sizes[index]
        self.root_positions = np.flatnonzero((self.sizes[self.order] >= 15) & (self.sizes[self.order] <= 1500))
        weights = self.sizes[self.order[self.root_positions]] ** 0.7
        self.root_probabilities = weights / weights.sum()

    def _sample_subtree(self, position: int, is_mixed: bool) -> Iterator[int]:
        """Yield terms of the subtree at `position`: in a mixed list without its root, else favouring inner terms."""
        size = self.sizes[self.order[position]]
        rate = min(self.random.uniform(0.5, 1.3), (80 if is_mixed else 400) / size)
        for index in self.order[position + 1 if is_mixed else position : position + size].tolist():
            probability = rate if is_mixed else rate * np.sqrt(self.sizes[index])
            if make_match_key(self.taxonomy.terms[index].label):
                is_drawn = self.random.random() < probability
                if is_drawn or index == self.order[position]:
                    yield index

    def _add_terms(self, indices: Iterable[int], indices_by_key: dict[str, int]) -> None:
        for index in indices:
            if (key := make_match_key(self.taxonomy.terms[index].label)) and key not in load_scored_keys():
                indices_by_key.setdefault(key, index)

    def sample_indices(self) -> list[int]:
        """Return the term indices of one list."""
        is_mixed, indices_by_key = self.random.random() < 0.25, dict[str, int]()
        for position in self.random.choice(self.root_positions, 4 if is_mixed else 1, p=self.root_probabilities):
            self._add_terms(self._sample_subtree(int(position), is_mixed), indices_by_key)
        unrelated_count = int(len(indices_by_key) * max(self.random.uniform(-0.6, 0.5), 0))
        self._add_terms(self.random.choice(self.order, unrelated_count).tolist(), indices_by_key)
        return list(indices_by_key.values())


def sample_subtrees(taxonomy: Taxonomy, term_count: int, random: np.random.Generator) -> Iterator[Taxonomy]:
    """Yield shuffled parts of `taxonomy` with about `term_count` terms in all, none of which is scored."""
    sampler = _SubtreeSampler(taxonomy, random)
    while term_count > 0:
        if len(indices := sampler.sample_indices()) >= 8:
            term_count -= len(indices)
            yield taxonomy.select_terms(random.permutation(indices))


class EdgeDataset(NamedTuple):
    """A list of terms, its candidate edges with their first-stage features, and which of them are true."""

    context: EdgeContext
    candidates: CandidateSet
    labels: Array


def _get_single_root(tree: Taxonomy) -> int | None:
    return tree.parents.index(ROOT) if tree.parents.count(ROOT) == 1 else None


def _label_edges(tree: Taxonomy, candidates: CandidateSet) -> Array:
    return np.array(tree.parents)[candidates.term_indices] == candidates.candidate_indices


def build_edge_dataset(tree: Taxonomy, random: np.random.Generator, is_from_wordnet: bool) -> EdgeDataset:
    """Return `tree` with or without its definitions, its root, an encoder and WordNet, as `random` draws them.

    WordNet knows the answer for a tree that `is_from_wordnet`, so there it is hidden for many terms.
    """
    rates = [0.25, 0.7, 0.8, 0.5 if is_from_wordnet else 0.85]
    has_definitions, has_root, has_encoder, has_wordnet = random.random(4) < rates
    terms = tree.terms if has_definitions else [replace(term, definition="") for term in tree.terms]
    draws = random.random(len(terms))
    lookup_rate = random.uniform(0.3, 0.8) if is_from_wordnet else 1
    encoders = [Encoder(MINILM, dtype="auto")] if has_encoder else []
    context = EdgeContext(
        terms, encoders, has_wordnet & (draws < lookup_rate), _get_single_root(tree) if has_root else None
    )
    candidates = STAGE1_PIPELINE.extract_features(context)
    return EdgeDataset(context, candidates, _label_edges(tree, candidates))


def build_edge_datasets() -> list[EdgeDataset]:
    """Return the datasets from WordNet and from `TRAINING_ONTOLOGIES`."""
    random = np.random.default_rng(0)
    trees = [(tree, True) for tree in sample_subtrees(load_wordnet_tree(), 16_000, random)]
    for name in TRAINING_ONTOLOGIES:
        trees += [(tree, False) for tree in sample_subtrees(load_ontology_tree(name), 3500, random)]
    trees = show_progress(trees, "building datasets", unit="tree")
    return [build_edge_dataset(tree, random, is_from_wordnet) for tree, is_from_wordnet in trees]


def _fit_stage(datasets: Sequence[EdgeDataset], boosting_rounds: int) -> FeatureRanker:
    settings = TrainingSettings(boosting_rounds=boosting_rounds, objective="binary", min_data_in_leaf=200)
    candidates = concatenate_candidate_sets([dataset.candidates for dataset in datasets])
    return fit_tree_ranker(candidates, np.concatenate([dataset.labels for dataset in datasets]), settings)


def _calibrate_edges(stage1_ranker: FeatureRanker, stage2_ranker: FeatureRanker) -> Calibrator:
    pipeline, random = build_edge_pipeline(stage1_ranker, stage2_ranker), np.random.default_rng(1)
    log_odds, labels = [], []
    for name in CALIBRATION_ONTOLOGIES:
        for tree in sample_subtrees(load_ontology_tree(name), 4000, random):
            context = EdgeRanker().build_context([Term(term.label) for term in tree.terms], _get_single_root(tree))
            candidates, scores, _ = pipeline.predict(context)
            log_odds.append(normalize_edge_scores(scores, candidates.term_indices))
            labels.append(_label_edges(tree, candidates))
    return Calibrator.fit(np.concatenate(log_odds), np.concatenate(labels))


def train_edge_ranker(datasets: Sequence[EdgeDataset]) -> dict[str, Any]:
    """Return the content of the shipped file. Stage 2 learns from first stages that saw the other `datasets`."""
    pipelines = [build_edge_pipeline(_fit_stage(datasets[other_half::2], 100)) for other_half in (1, 0)]
    stage2_datasets = [
        dataset._replace(candidates=pipelines[position % 2].extract_features(dataset.context, dataset.candidates))
        for position, dataset in enumerate(datasets)
    ]
    stage1_ranker, stage2_ranker = _fit_stage(datasets, 150), _fit_stage(stage2_datasets, 120)
    return {
        "stage1_ranker": asdict(stage1_ranker),
        "stage2_ranker": asdict(stage2_ranker),
        "calibrator": asdict(_calibrate_edges(stage1_ranker, stage2_ranker)),
    }


def build_adapter_targets() -> tuple[Sparse, Array]:
    """Return how much each WordNet noun should pick each other as a hypernym, and the nouns to train on.

    Those come in the order of a walk through WordNet, so that a batch holds relatives. No term of a benchmark is among
    them, nor a sense that such terms mostly stand for.
    """
    wordnet, excluded_keys = load_wordnet(), _load_tree_keys("train") | load_scored_keys() | load_benchmark_keys()
    for name in TAXONOMIES:
        requests = read_terms(get_data_file(f"placement/{name}/requests.tsv"))
        excluded_keys |= {make_match_key(term.label) for term in requests}
    is_excluded = np.array([key in excluded_keys for key in wordnet.keys])
    main_senses = wordnet.senses * (wordnet.senses >= 0.25)
    training_senses = (main_senses * ~is_excluded[:, None] * (is_excluded @ wordnet.senses < 0.3)).tocsr()

    levels = wordnet.propagate_upward(training_senses, 5)[1:]
    ancestors = sum(weight * level for weight, level in zip((1, 0.3, 0.12, 0.05, 0.02), levels))
    targets = (ancestors @ scale_rows(main_senses.T.tocsr(), main_senses.sum(axis=0))).tocsr()
    targets.eliminate_zeros()
    training_rows = np.flatnonzero(np.diff(targets.indptr))
    walk_positions = np.argsort([index for index, _ in load_wordnet_tree().walk()])
    order = np.argsort(walk_positions[training_senses.argmax(axis=1)[training_rows]], kind="stable")
    return targets, training_rows[order]


def train_encoder_adapter(step_count: int = 1500, batch_size: int = 64, device: str = "cpu") -> dict[str, Array]:
    """Return the content of the shipped adapter, after `step_count` steps of `batch_size` nouns on `device`."""
    from epboxe.embeddings.lora import train_adapter

    return train_adapter(load_wordnet().labels, *build_adapter_targets(), step_count, batch_size, device)
