"""Upgrades of a saved `Discoverer` to the current format. Detectors and tree scorers need none.

Format 2 added the normalizer version, review decisions and the pretrained ranker. Format 3 names features, arrays and
fields by snake_case identifiers, and adds the sense ranker and the details of extracted terms.
The tables here record what released models hold, so they never change.
"""

from collections.abc import Mapping
from typing import Any

type State = dict[str, Any]

_REPRESENTATIONS = {
    "letters": "char_ngrams",
    "words": "words",
    "head": "head_word",
    "shape": "shape",
    "vector": "vector",
    "head vector": "head_vector",
    "first vector": "first_word_vector",
    "encoding": "encoding",
    "meaning": "wordnet_hypernyms",
    "stated": "pattern_hypernyms",
    "borrowed": "propagated_hypernyms",
    "type": "type",
}
_CONDITIONS = {"itself": "self", "head": "head", "inside": "inner_words", "patterns": "patterns"}
_WORDNET_SEEDS = {
    "term": "term",
    "head": "head",
    "hypernyms": "hypernyms",
    "co-hyponyms": "co_hyponyms",
    "neighbours": "neighbors",
    "co-hyponyms' hypernyms": "co_hyponym_hypernyms",
    "neighbours' hypernyms": "neighbor_hypernyms",
    "near encodings": "encoding_neighbors",
}
_SPACES = "vector", "encoding"
_SCORE_MATRICES = {
    **_CONDITIONS,
    "beginning": "prefix",
    "ending": "suffix",
    "definitions": "definition_patterns",
    "examples": "example_patterns",
    "further patterns": "additional_patterns",
    "listed with": "enumerations",
    "hypernym heads": "hypernym_heads",
    "co-hyponym": "co_hyponyms",
    "through co-hyponyms": "propagated_from_co_hyponyms",
    "through heads": "propagated_from_heads",
    "through neighbours": "propagated_from_neighbors",
    "through hypernyms": "propagated_from_hypernyms",
    "WordNet synonyms": "wordnet_synonyms",
    "votes": "ridge_labels",
    "near terms": "knn_labels",
    "divided votes": "ridge_labels_normalized",
    "divided near terms": "knn_labels_normalized",
    "above ending": "labels_above_suffix",
    "above co-hyponyms": "labels_above_co_hyponyms",
    "above borrowed": "labels_above_propagated",
    "above votes": "labels_above_ridge_labels",
    **{f"WordNet over {old}": f"wordnet_ancestors_of_{new}" for old, new in _WORDNET_SEEDS.items()},
    **{f"WordNet just over {old}": f"wordnet_near_ancestors_of_{new}" for old, new in _WORDNET_SEEDS.items()},
    **{f"votes by {old}": f"knn_labels_by_{new}" for old, new in _REPRESENTATIONS.items()},
    **{
        f"{relation} {old}": f"labels_{relation}_{new}"
        for relation in ("above", "below", "given")
        for old, new in _CONDITIONS.items()
    },
    **{f"near {space}": f"{space}_neighbors" for space in _SPACES},
    **{f"above near {space}": f"labels_above_nearest_by_{space}" for space in _SPACES},
    **{f"near centre of {space}": f"near_label_centroid_by_{space}" for space in _SPACES},
}
_FEATURES: dict[str, str | None] = {
    **{
        old + old_suffix: new + new_suffix
        for old, new in _SCORE_MATRICES.items()
        for old_suffix, new_suffix in (("", ""), (", relative", "_relative"), (", best", "_max"))
    },
    "beginning, best": None,  # in head-first languages; it was never computed, and so was read as zero
    **{f"{space} cosine with term": f"{space}_cosine_with_term" for space in _SPACES},
    **{f"{space} cosine with centre": f"{space}_cosine_with_centroid" for space in _SPACES},
    **{f"votes spilt narrowly by {space}": f"smoothed_labels_narrow_by_{space}" for space in _SPACES},
    **{f"votes spilt widely by {space}": f"smoothed_labels_wide_by_{space}" for space in _SPACES},
    **{f"nearest by {old}": f"max_similarity_by_{new}" for old, new in _REPRESENTATIONS.items()},
    "vector cosine with head": "vector_cosine_with_head",
    "candidate's mentions": "candidate_mention_count",
    "candidate's hyponyms": "candidate_hyponym_count",
    "candidate's hypernyms": "candidate_hypernym_count",
    "candidate's compounds": "candidate_compound_count",
    "candidate's words": "candidate_word_count",
    "candidate's plain spelling": "candidate_is_canonical_spelling",
    "candidate's senses": "candidate_sense_count",
    "candidate's uses": "candidate_wordnet_frequency",
    "candidate's kinds": "candidate_wordnet_descendants",
    "candidate's depth": "candidate_wordnet_depth",
    "candidate's share of the vocabulary": "candidate_vocabulary_share",
    "candidate's share of the stated": "candidate_mined_hypernym_share",
    "term's words": "term_word_count",
    "term's plural shape": "term_is_plural",
    "frequency": "label_frequency",
    "of the main type": "term_has_majority_type",
    "general": "pretrained_score",
}
_ARRAYS = {
    "facts": "candidate_statistics",
    "upward": "hypernym_graph",
    "shortlist": "frequent_candidates",
    "vector": "embeddings.vector",
    "encoding": "embeddings.encoding",
    "sense shares": "sense_weights",
    "nouns": "wordnet_nouns",
    "meaning facts": "wordnet_statistics",
    "typing": "type_classifier_weights",
    "depths": "ancestor_counts",
    "gold": "labels",
    "inverse": "kernel_inverse",
    **{f"view.{old}": f"representation.{new}" for old, new in _REPRESENTATIONS.items()},
    **{f"clue.{old}": f"candidate_scores.{new}" for old, new in _CONDITIONS.items()},
}
_SPARSE_SUFFIXES = "", ".data", ".indices", ".indptr", ".shape"
_ARRAY_KEYS = {
    f"stored.{old}{suffix}": f"stored.{new}{suffix}" for old, new in _ARRAYS.items() for suffix in _SPARSE_SUFFIXES
}


def _migrate_feature_ranker(state: Mapping[str, Any]) -> State:
    return {
        "prior": {_FEATURES[name]: weight for name, weight in state["prior"].items()},
        "columns": [_FEATURES[name] for name in state["names"]],
        **{field: state[field] for field in ("weights", "means", "trees")},
        "decimals": state.get("decimals"),  # format 1 did not round its features
    }


def _migrate_plus(state: Mapping[str, Any]) -> State:
    knots, log_odds = state["curve"] or ([], [])
    return {
        "ranker": _migrate_feature_ranker(state["scorer"]),
        "pretrained_ranker": _migrate_feature_ranker(state["general"]) if state.get("general") else None,
        "calibrator": {"knots": knots, "log_odds": log_odds},
        "evidence_weights": state.get("doubt", []),
        "without": state["without"],
        "reference_types": state["types"],
        "kernel_weights": {_REPRESENTATIONS[name]: weight for name, weight in state["weights"].items()},
        "quality": state["quality"],
        "sense_ranker": None,
        "language_model": "",
        **{_ARRAY_KEYS[key]: array for key, array in state.items() if key.startswith("stored.")},
    }


def _list_example_pairs(state: Mapping[str, Any]) -> list[list[Any]]:
    """Return the training pairs in the terms `state`, as rows of term, hypernym, type and accepted."""
    return [
        [label, state["labels"][index], term_type, is_accepted]
        for (label, term_type, *_), accepted_indices, rejected_indices in state["examples"]
        for indices, is_accepted in ((accepted_indices, True), (rejected_indices, False))
        for index in indices
    ]


def migrate_terms(state: State, version: int) -> State:
    """Return the `terms` part `state` of a `Discoverer` of format `version`, in the current format."""
    if version >= 3:
        return state
    return {
        **{field: state[field] for field in ("labels", "keys", "details", "examples")},
        "candidate_count": state["offered"],
        "query_terms": state["asked"],
        # These formats stored only labels, and took one in title case for the name of an individual.
        "extracted_terms": [
            [label, "Entity" if label.istitle() else "", "", [], ""] for label in state.get("found", [])
        ],
        # Format 1 did not tell review decisions from other training pairs, so there every pair counts as one.
        "decisions": state["decided"] if "decided" in state else _list_example_pairs(state),
    }


def migrate_discoverer(summary: State, parts: dict[str, State], version: int) -> tuple[State, dict[str, State]]:
    """Return the `summary` and the `parts` of a `Discoverer` of format `version`, in the current format."""
    if version >= 3:
        return summary, parts
    migrated_summary = {
        "method": summary["method"],
        "settings": summary["settings"],
        "normalizer_version": summary.get("folding", 1),
        "encoder_dtype": "auto" if "folding" in summary else "float32",
    }
    ranker = _migrate_plus(parts["ranker"]) if summary["method"] == "plus" else parts["ranker"]
    return migrated_summary, parts | {"terms": migrate_terms(parts["terms"], version), "ranker": ranker}
