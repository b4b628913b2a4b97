"""Training of the ranker that `discover` ships with.

The data is encyclopaedic text, clustered into subjects and labelled from WordNet and from the HypeNET pairs, and the
definitions of seven ontologies. No term of SemEval-2018 Task 9 is a training term, nor any noun that WordNet has under
one of `EXCLUDED_CLASSES`. WordNet is both a feature and the source of the labels, so it is hidden for two training
terms in three. The datasets vary in size and in their sources, so that the ranker works with any that a user has.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import eye_array

from epboxe.core.progress import show_progress
from epboxe.core.sparse import Sparse, build_sparse_rows, select_top_per_row
from epboxe.core.storage import Array
from epboxe.core.terms import Term
from epboxe.datasets.semeval import SPLITS, TASKS, get_data_file, load_split
from epboxe.discovery.fitting import FitInputs, FitOptions, build_defining_sentence, build_resources
from epboxe.discovery.plus.candidate_index import CandidateIndex, build_candidate_index
from epboxe.discovery.plus.features import FEATURE_PIPELINE, DiscoveryContext
from epboxe.discovery.plus.out_of_distribution import (
    compute_evidence_strengths,
    compute_no_evidence_penalty,
    fit_evidence_weights,
    sample_negative_terms,
)
from epboxe.discovery.plus.settings import SETTINGS
from epboxe.discovery.plus.term_evidence import extract_term_features
from epboxe.documents.corpus import Corpus, CorpusSource
from epboxe.embeddings.checkpoints import MINILM
from epboxe.embeddings.encoder import Encoder
from epboxe.experiments.hypenet import load_pairs
from epboxe.ontology.model import Ontology
from epboxe.ontology.reading import read_ontology
from epboxe.patterns import build_pattern_set
from epboxe.patterns.candidates import find_terms
from epboxe.ranking.calibration import Calibrator
from epboxe.ranking.candidates import CandidateSet, concatenate_candidate_sets
from epboxe.ranking.feature_ranker import FeatureRanker, TrainingSettings, fit_tree_ranker
from epboxe.ranking.interface import RankerResources, Vocabulary
from epboxe.text.match_keys import make_match_key, split_identifier
from epboxe.text.wordnet import load_wordnet

ONTOLOGIES = "envo-2021.obo psi-ms-2021.obo so.json pato-simple.owl edam.owl physh.ttl schemaorg.ttl".split()
EXCLUDED_CLASSES = (
    "music,musician,musical organization,musical instrument,album,song,single,ill health,drug,medicine,medical care,"
    "medical procedure,medical science,health professional,symptom,body part"
).split(",")
_ENCODER = Encoder(MINILM, dtype="auto")
_TERM_LOOKUP_MATRICES = "wordnet_ancestors_of_term", "wordnet_near_ancestors_of_term", "wordnet_synonyms"
_PATTERN_LABEL_RATE = 0.4  # the labels miss many pairs that the text states, so this share of them counts as true


class RankingDataset(NamedTuple):
    """The candidates of some training terms."""

    candidates: CandidateSet
    labels: Array  # whether each pair is true
    evidence_strengths: Array  # of the terms
    negative_strengths: Array  # of some shuffled terms and common words


@cache
def load_benchmark_keys() -> set[str]:
    """Return the match keys of all terms of SemEval-2018 Task 9."""
    return {make_match_key(term) for task in TASKS for split in SPLITS for term in load_split(task, split).terms}


@cache
def _load_excluded_keys() -> set[str]:
    wordnet = load_wordnet()
    class_synsets = wordnet.build_noun_matrix([[label] for label in EXCLUDED_CLASSES]) @ wordnet.senses
    is_excluded = select_top_per_row(class_synsets, 2).sum(axis=0) > 0
    for _ in range(15):
        is_excluded |= wordnet.parent_matrix @ is_excluded > 0
    return load_benchmark_keys() | {wordnet.keys[row] for row in np.flatnonzero(wordnet.senses @ is_excluded > 0.1)}


@cache
def load_hypenet_hypernyms() -> dict[str, list[str]]:
    """Return the hypernyms of each key in HypeNET's training pairs, unless the key or one of them is excluded."""
    hypernyms = defaultdict[str, list[str]](list)
    for pair in load_pairs("hypenet-rnd", "train"):
        term_hypernyms = hypernyms[make_match_key(pair.term)]
        if pair.accepted:
            term_hypernyms.append(make_match_key(pair.hypernym))
    return {key: keys for key, keys in hypernyms.items() if keys and _load_excluded_keys().isdisjoint([key, *keys])}


@cache
def _compute_ancestor_weights() -> Sparse:
    """Return, for each synset, a weight for itself and for its ancestors, which halves at each level."""
    wordnet = load_wordnet()
    identity = eye_array(wordnet.parent_matrix.shape[0], dtype=np.float32, format="csr")
    start, *levels = wordnet.propagate_upward(identity, SETTINGS.wordnet_levels)
    return sum((level.sign() * 0.5**height for height, level in enumerate(levels, 1)), start).tocsr()


def draw_labels(index: CandidateIndex, keys: Sequence[str], random: np.random.Generator) -> Sparse:
    """Return a one for each hypernym of each of `keys`, shape (keys, candidates).

    Senses are drawn by their weights in the corpus. Far and very general ancestors are drawn less often, as people
    seldom list them.
    """
    wordnet, features = load_wordnet(), index.wordnet
    assert features
    senses = select_top_per_row(wordnet.build_noun_matrix([[key] for key in keys]) @ features.noun_synsets, 3)
    senses.data = (random.random(senses.nnz) < 2 * senses.data).astype(np.float32)
    hypenet_nouns = wordnet.build_noun_matrix([load_hypenet_hypernyms().get(key, []) for key in keys])
    hypenet_synsets = hypenet_nouns @ select_top_per_row(features.noun_synsets, 1)

    synsets = ((senses @ wordnet.parent_matrix + hypenet_synsets.sign()) @ _compute_ancestor_weights()).tocsr()
    synsets.data = np.minimum(synsets.data, 1) ** 0.12 * np.clip((wordnet.depths[synsets.indices] - 2.5) / 2, 0, 1)
    labels = (synsets @ features.candidate_synsets.power(0.3).T).tocsr()
    labels.data = (random.random(labels.nnz) < labels.data).astype(np.float32)
    labels.eliminate_zeros()
    return labels


def _build_dataset(
    index: CandidateIndex, terms: Sequence[Term], labels: Sparse, is_looked_up: Array, seed: int
) -> RankingDataset:
    """Return the dataset of `terms`; WordNet's own entry for a term is used only where `is_looked_up`."""
    term_features = extract_term_features(index, terms, cache=True)
    scores = term_features.candidate_scores
    for name in scores.keys() & _TERM_LOOKUP_MATRICES:
        scores[name] = (scores[name] * is_looked_up[:, None]).tocsr()
    candidates = FEATURE_PIPELINE.extract_features(DiscoveryContext(index, term_features))
    negative_features = extract_term_features(index, sample_negative_terms(index.resources, terms, seed, 10))
    return RankingDataset(
        candidates,
        candidates.lookup_scores(labels) > 0,
        compute_evidence_strengths(term_features, {}),
        compute_evidence_strengths(negative_features, {}),
    )


def _adjust_labels(dataset: RankingDataset, random: np.random.Generator) -> RankingDataset:
    """Make half the head words true, as WordNet overlooks them, and a fifth of the unused words false."""
    features = dataset.candidates.features
    keep_draws, head_draws = random.random((2, len(dataset.labels)))
    usage = features["candidate_hyponym_count"] + features["candidate_compound_count"]
    is_retained = keep_draws < 0.8 + 0.2 * usage / max(np.quantile(usage, 0.9), 0.1)
    return dataset._replace(labels=(dataset.labels & is_retained) | ((features["head"] > 0) & (head_draws < 0.5)))


def sample_keys(
    subject: RankerResources, background: RankerResources, count: int, random: np.random.Generator
) -> list[str]:
    """Return `count` training keys; those commoner in `subject` than in `background` are likelier, as are phrases."""
    assert subject.pattern_index and background.pattern_index
    nouns, hypenet_keys = load_wordnet().rows, load_hypenet_hypernyms()
    keys = [key for key in subject.pattern_index.keys if key in nouns or key in hypenet_keys]
    keys = [key for key in keys if key not in _load_excluded_keys()]
    subject_counts = np.array([subject.pattern_index.count_mentions(Term(key)) or 0 for key in keys])
    background_counts = np.array([background.pattern_index.count_mentions(Term(key)) or 0 for key in keys])
    weights = (subject_counts + 0.05) / (np.maximum(background_counts, subject_counts) + 3)
    weights *= np.where([" " in key for key in keys], 2, 1)
    weights *= np.log(2 + subject_counts) * np.where([key in nouns for key in keys], 1, 3)
    return [keys[row] for row in random.choice(len(keys), min(count, len(keys)), False, weights / weights.sum())]


def _iter_variant_datasets(
    resources: RankerResources, keys: Sequence[str], random: np.random.Generator
) -> Iterator[RankingDataset]:
    """Yield datasets for `keys`: eight in ten with all evidence, one with no WordNet, and one with no corpus."""
    resources = replace(resources, encoder=_ENCODER if random.random() < 0.3 else None)
    index = build_candidate_index(resources)
    labels = draw_labels(index, keys, random)
    no_wordnet = replace(index, state={name: array for name, array in index.state.items() if name != "sense_weights"})
    no_corpus = build_candidate_index(replace(resources, pattern_index=None, vectors=None))
    labelled_rows = np.flatnonzero(np.diff(labels.indptr))
    groups = np.split(labelled_rows, [len(labelled_rows) * 8 // 10, len(labelled_rows) * 9 // 10])
    for variant, rows in zip((index, no_wordnet, no_corpus), groups):
        terms, is_looked_up = [Term(keys[row]) for row in rows.tolist()], random.random(len(rows)) < 1 / 3
        dataset = _build_dataset(variant, terms, labels[rows], is_looked_up, int(random.integers(1000)))
        yield _adjust_labels(dataset, random)


def cluster_paragraphs(paragraphs: Sequence[str], cluster_count: int) -> list[list[str]]:
    """Return `paragraphs` in up to `cluster_count` subjects, without the clusters on music or medicine."""
    from sklearn.cluster import KMeans
    from sklearn.decomposition import TruncatedSVD
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.preprocessing import normalize

    vectorizer = TfidfVectorizer(max_features=20_000, stop_words="english", token_pattern="[a-z]{3,}", binary=True)
    bags = vectorizer.fit_transform(paragraphs)
    vectors = normalize(TruncatedSVD(100, random_state=0).fit_transform(bags))
    clusters = KMeans(cluster_count, random_state=0).fit_predict(vectors)
    columns = vectorizer.vocabulary_
    excluded_columns = [columns[word] for word in ("music", "band", "album", "disease") if word in columns]
    excluded_shares = np.bincount(clusters, bags[:, excluded_columns].getnnz(axis=1) > 0) / np.bincount(clusters)
    return [
        [paragraphs[row] for row in np.flatnonzero(clusters == cluster).tolist()]
        for cluster in np.flatnonzero(excluded_shares < 0.15)
    ]


def _mine_paragraphs(
    paragraphs: Sequence[str], vocabulary_terms: list[Term] | None, query_terms: Sequence[Term] = ()
) -> RankerResources:
    inputs = FitInputs(Corpus.from_source(["\n\n".join(paragraphs)]), (), vocabulary_terms, list(query_terms))
    return build_resources(inputs, build_pattern_set(None), FitOptions())[0]


def iter_text_datasets(text: CorpusSource, subject_count: int = 16, term_count: int = 300) -> Iterator[RankingDataset]:
    """Yield datasets from `text`, which has a paragraph on each line: from all of it, and from each subject."""
    corpus, random, wordnet = Corpus.from_source(text), np.random.default_rng(0), load_wordnet()
    paragraphs = [line for passage in corpus.iter_passages() for line in passage.text.splitlines() if len(line) > 40]
    all_terms = find_terms(corpus, build_pattern_set(None), None)
    all_terms += map(Term, [*wordnet.labels, *load_hypenet_hypernyms()])
    background = _mine_paragraphs(paragraphs, all_terms)
    subjects = [paragraphs, *cluster_paragraphs(paragraphs, subject_count)]
    for subject in show_progress(subjects, "building datasets", unit="subject"):
        is_whole_text = subject is paragraphs
        resources = background if is_whole_text else _mine_paragraphs(subject, all_terms)
        assert resources.pattern_index
        is_mentioned = resources.pattern_index.state["mentions"] >= (4 if is_whole_text else 1)
        mentioned_keys = [resources.pattern_index.keys[row] for row in np.flatnonzero(is_mentioned)]
        vocabulary = Vocabulary().with_terms(
            map(Term, mentioned_keys + wordnet.find_common_hypernyms(mentioned_keys, 3))
        )

        keys = sample_keys(resources, background, 6 * term_count if is_whole_text else term_count, random)
        yield from _iter_variant_datasets(replace(resources, vocabulary=vocabulary), keys, random)
        if not is_whole_text:  # the same subject, with the patterns and vectors of the whole text behind it
            keys = sample_keys(resources, background, term_count // 2, random)
            yield next(_iter_variant_datasets(replace(background, vocabulary=vocabulary), keys, random))

        # A small corpus with no vocabulary, as a new user has.
        rows = random.permutation(len(subject))[: int(random.choice([300, 1000, 3000]))]
        sample = [subject[row] for row in rows]
        keys = sample_keys(
            _mine_paragraphs(sample, list(map(Term, mentioned_keys))), background, term_count // 2, random
        )
        yield from _iter_variant_datasets(_mine_paragraphs(sample, None, list(map(Term, keys))), keys, random)


def _find_near_ancestors(ontology: Ontology, concept_id: str) -> set[str]:
    ancestor_ids, level = set[str](), {concept_id}
    for _ in range(SETTINGS.wordnet_levels - 1):
        level = {parent_id for child_id in level for parent_id in ontology.get_live_parents(child_id)}
        ancestor_ids |= level
    return ancestor_ids


def iter_ontology_datasets(ontology: Ontology, term_count: int = 720) -> Iterator[RankingDataset]:
    """Yield datasets for `term_count` concepts of `ontology`, with its definitions as the corpus."""
    random = np.random.default_rng(0)
    terms = {
        term.id: Term(split_identifier(term.label), term.type, definition=term.definition)
        for term in map(ontology.get_term, ontology.get_live_ids())
    }
    defined_terms = [term for term in terms.values() if term.definition]
    texts = [build_defining_sentence(term) if random.random() < 1 / 3 else term.definition for term in defined_terms]
    resources = _mine_paragraphs(texts, [Term(term.label) for term in terms.values()])

    eligible_ids = [
        concept_id
        for concept_id, term in terms.items()
        if term.label.count(" ") < 3 and make_match_key(term.label) not in _load_excluded_keys()
    ]
    query_ids, label_rows = [eligible_ids[row] for row in random.permutation(len(eligible_ids))[:term_count]], []
    for concept_id in query_ids:
        labels = (terms[ancestor_id].label for ancestor_id in _find_near_ancestors(ontology, concept_id))
        label_rows.append({index: 1 for index in map(resources.vocabulary.find_index, labels) if index is not None})
    label_matrix = build_sparse_rows(label_rows, len(resources.vocabulary))

    variants = [(None, True), (None, True), (None, True), (_ENCODER, True), (None, False), (_ENCODER, False)]
    for (encoder, use_wordnet), rows in zip(variants, np.array_split(np.arange(len(query_ids)), len(variants))):
        index = build_candidate_index(replace(resources, encoder=encoder), use_wordnet=use_wordnet)
        query_terms = [Term(terms[query_ids[row]].label) for row in rows]
        yield _build_dataset(index, query_terms, label_matrix[rows], np.ones(len(rows)), 0)


def build_datasets(text: CorpusSource) -> list[RankingDataset]:
    """Return the datasets of the encyclopaedic `text` and of `ONTOLOGIES`."""
    datasets = list(iter_text_datasets(text))
    for name in ONTOLOGIES:
        datasets += iter_ontology_datasets(read_ontology(get_data_file(f"ontologies/{name}.xz")))
    return datasets


def train_discovery_ranker(datasets: Sequence[RankingDataset]) -> dict[str, Any]:
    """Return the content of the shipped file, trained on `datasets` and calibrated over three folds of them."""
    offsets = np.cumsum([0, *(len(dataset.evidence_strengths) for dataset in datasets)])
    candidates = concatenate_candidate_sets(
        [
            dataset.candidates.map_terms(np.arange(start, end))
            for dataset, start, end in zip(datasets, offsets, offsets[1:])
        ]
    )
    features, labels = candidates.features, np.concatenate([dataset.labels for dataset in datasets])
    is_stated = features["definition_patterns"] + features["example_patterns"] > 0
    label_rates = _PATTERN_LABEL_RATE * np.where(is_stated, features["patterns_relative"], 0)
    labels |= np.random.default_rng(0).random(len(labels)) < label_rates

    def fit_subset(mask: Array) -> FeatureRanker:
        ranker = fit_tree_ranker(candidates.select_pairs(mask), labels[mask], TrainingSettings())
        return replace(ranker, prior={"candidate_is_canonical_spelling": 4.0})

    # Seven datasets in a row come from one subject or ontology, and stay in one fold.
    folds, scores = np.searchsorted(offsets, candidates.term_indices, "right") // 7 % 3, np.zeros(len(labels))
    for fold in show_progress(range(3), "learning to rank", unit="fold"):
        scores[folds == fold] = fit_subset(folds != fold).score(candidates.select_pairs(folds == fold))
    strengths = np.concatenate([dataset.evidence_strengths for dataset in datasets])
    weights = fit_evidence_weights(strengths, np.concatenate([dataset.negative_strengths for dataset in datasets]))
    calibrator = Calibrator.fit(
        scores + compute_no_evidence_penalty(strengths, weights)[candidates.term_indices], labels
    )
    ranker = fit_subset(np.ones(len(labels), bool))
    return {"ranker": asdict(ranker), "calibrator": asdict(calibrator), "evidence_weights": weights}
