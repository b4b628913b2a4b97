"""Training of the ranker that `place` ships with, on held-out leaves of ontologies that no benchmark scores."""

import numpy as np

from epboxe.datasets.semeval import get_data_file
from epboxe.embeddings.checkpoints import MINILM
from epboxe.ontology.reading import read_ontology
from epboxe.placement.features import FEATURE_PIPELINE
from epboxe.placement.ontology_index import build_ontology_index
from epboxe.placement.ranker import PlacementRanker, hold_out_leaves
from epboxe.ranking.candidates import CandidateSet, concatenate_candidate_sets

ONTOLOGIES = "so.json.xz", "pato-simple.owl.xz", "symp-edit.owl.xz", "schemaorg.ttl.xz"


def train_placement_ranker(leaf_count: int = 1000) -> PlacementRanker:
    """Return a ranker from `leaf_count` leaves of each of `ONTOLOGIES`, and a third as many without definitions.

    Each ontology is a fold, so the calibrator sees the scores of a ranker that was trained only on the others.
    """
    parts, labels, folds = list[CandidateSet](), [], []
    for fold, name in enumerate(ONTOLOGIES):
        index = build_ontology_index(read_ontology(get_data_file(f"ontologies/{name}")), MINILM)
        for with_definitions, max_count in (True, leaf_count), (False, leaf_count // 3):
            candidates, is_parent = hold_out_leaves(index, FEATURE_PIPELINE, with_definitions, max_count=max_count)
            parts.append(candidates.map_terms(np.arange(leaf_count) + leaf_count * len(parts)))
            labels.append(is_parent)
            folds.append(np.full(len(is_parent), fold))
    candidates = concatenate_candidate_sets(parts)
    return PlacementRanker.fit(candidates, np.concatenate(labels), np.concatenate(folds), {"genus": 1.0})
