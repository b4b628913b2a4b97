"""The simplest rule that could do the job of `terms`, to be measured beside it."""

import numpy as np

from epboxe.discovery.phrase_counts import count_phrases
from epboxe.discovery.termhood_features import build_termhood_context, compute_salience
from epboxe.documents.corpus import Corpus, CorpusSource


def extract_terms_by_frequency(corpus: CorpusSource, top_k: int) -> list[str]:
    """Return the labels of the best `top_k` concepts of `corpus` by log frequency times log ratio to general text."""
    context = build_termhood_context(count_phrases(Corpus.from_source(corpus)))
    best = np.argsort(-compute_salience("general", context), kind="stable")[:top_k]
    return [context.concepts[index].label for index in best]
