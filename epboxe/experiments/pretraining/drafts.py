"""Training the ranker of a draft's edges, on model-labelled hypernyms of the terms of some manuals.

No manual here is among those that the sense ranker learned from, so the `Discoverer`'s probabilities are out of sample.
"""

import csv
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from epboxe.core.storage import Array
from epboxe.core.terms import Term
from epboxe.discovery.discoverer import Discoverer
from epboxe.experiments.pretraining.glossaries import load_manual
from epboxe.ranking.calibration import Calibrator
from epboxe.ranking.candidates import CandidateSet
from epboxe.ranking.feature_ranker import build_feature_matrix
from epboxe.ranking.pipeline import RankingPipeline
from epboxe.taxonomy.draft_features import EXTRACTORS, GENERATORS, DraftContext, TermIndex
from epboxe.taxonomy.drafting import predict_parents, propose_classes

_PENALTY = 1.0
_MAX_LOG_ODDS = 4.0  # a few hundred labelled terms cannot show that an edge is likelier than 98%


def build_draft_dataset(model: Discoverer, labels: pd.DataFrame) -> tuple[CandidateSet, Array]:
    """Return the candidate edges in the draft of `model` that `labels` judges, and whether each is true.

    `labels` has a `term` and its `true_hypernyms` and `false_hypernyms`, between bars. A term that is not among the
    model's own counts as an added class.
    """
    given_index = TermIndex(model.default_terms)
    terms = model.default_terms + [Term(label) for label in labels["term"] if given_index.find_index(label) is None]
    predictions = predict_parents(model, terms, model.default_terms)
    terms += propose_classes(model, terms, predictions)
    context = DraftContext(terms, len(model.default_terms), predictions, model.ranker.resources.pattern_index)
    term_index, signs = TermIndex(terms), np.zeros((len(terms), len(terms)))
    for row in labels.to_dict("records"):
        for column, sign in ("true_hypernyms", 1), ("false_hypernyms", -1):
            indices = [term_index.find_index(label) for label in row[column].split("|") if label]
            signs[term_index.find_index(row["term"]), [index for index in indices if index is not None]] = sign
    candidates = RankingPipeline(GENERATORS, EXTRACTORS).extract_features(context)
    pair_signs = candidates.lookup_scores(csr_array(signs))
    return candidates.select_pairs(pair_signs != 0), pair_signs[pair_signs != 0] > 0


def fit_draft_ranker(datasets: list[tuple[CandidateSet, Array]]) -> dict[str, Any]:
    """Return the content of draft_ranker.json: the weights of a logistic regression on `datasets`, and a calibrator."""
    from sklearn.linear_model import LogisticRegression

    names = [extractor.name for extractor in EXTRACTORS]
    matrix = np.vstack([build_feature_matrix(candidates, names, None) for candidates, _ in datasets])
    regression = LogisticRegression(alpha=_PENALTY, solver="newton-cholesky")
    regression.fit(matrix, np.concatenate([labels for _, labels in datasets]))
    log_odds = [-_MAX_LOG_ODDS, _MAX_LOG_ODDS]
    calibrator = Calibrator([round(value - float(regression.intercept_[0]), 4) for value in log_odds], log_odds)
    weights = [round(weight, 4) for weight in regression.coef_[0].tolist()]
    return {"weights": dict(zip(names, weights, strict=True)), "calibrator": asdict(calibrator)}


def train_draft_ranker(share_directory: Path, labels_path: Path) -> dict[str, Any]:
    """Train on the labels in `labels_path`, whose manuals are installed under `share_directory`."""
    labels = pd.read_csv(labels_path, sep="\t", keep_default_na=False, quoting=csv.QUOTE_NONE)
    return fit_draft_ranker(
        [
            build_draft_dataset(Discoverer.fit(load_manual(str(name), share_directory).corpus), manual_labels)
            for name, manual_labels in labels.groupby("manual")
        ]
    )
