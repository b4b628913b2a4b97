"""`Discoverer`, the public face of a fitted `Model`. Its methods only pass their arguments on."""

from collections.abc import Iterable, Sequence
from typing import Self

import pandas as pd

from epboxe.core.errors import EpboxeError
from epboxe.core.storage import PathLike
from epboxe.core.terms import Term
from epboxe.discovery.explanation import Explanation, explain_pairs
from epboxe.discovery.fitting import FitOptions, fit_model, read_inputs
from epboxe.discovery.model import Model, update_decisions
from epboxe.discovery.persistence import load_model, save_model
from epboxe.discovery.prediction import build_pair_table, build_prediction_table
from epboxe.discovery.reports import build_coverage_table, build_decision_table, build_review_table, select_decisions
from epboxe.documents.corpus import CorpusSource
from epboxe.embeddings.corpus_vectors import VectorSettings
from epboxe.tables.pair_tables import PairSource
from epboxe.tables.term_lists import TermSource


class Discoverer(Model):
    "Finds the hypernyms of terms. Make one with `Discoverer.fit` or `Discoverer.load`."

    @classmethod
    def fit(
        cls,
        corpus: CorpusSource | None = None,  # files, directories or texts
        train: PairSource | None = None,  # a path, a DataFrame, tuples, or a list of these; a later one wins
        vocab: TermSource | None = None,  # the candidate hypernyms; else found in the corpus, pairs and `terms`
        terms: TermSource | None = None,  # those that will be asked about, so that they get vectors of their own
        method: str = "plus",  # EP-BoxE+, one of the paper's methods or a baseline
        *,
        vectors: PathLike | VectorSettings | None = None,  # a word2vec or GloVe file, or how to train them
        encoder: str | None = None,  # a sentence-transformers model, for `plus`
        language_model: str | None = None,  # a masked model to read sentences; "" for none; ModernBERT by default
        patterns: PathLike | Iterable[str] | None = None,  # your own patterns, besides the built-in ones
        language: str = "en",  # of the text; also picks the labels of an ontology
        decisions: PairSource | None = None,  # from an earlier model; only a newer decision overrules one
        seed: int = 0,  # of every random choice
        workers: int | None = None,  # all cores by default
        scheduler: str | None = None,  # the address of a Dask scheduler, to read the corpus on its workers
        device: str = "cpu",  # for torch
        **settings: object,  # passed to the method
    ) -> Self:
        "Mine a corpus and learn from training pairs; either may be missing."
        options = FitOptions(
            method, vectors, encoder, patterns, language, seed, workers, scheduler, device, language_model
        )
        return fit_model(cls, read_inputs(corpus, train, vocab, terms, language, decisions), options, settings)

    @classmethod
    def load(
        cls,
        path: PathLike,  # a model directory, of this release or an earlier one
        device: str = "cpu",  # for the model's encoder and language model, if it has them
    ) -> Self:
        "Open a saved model."
        return load_model(cls, path, device)

    def save(
        self,
        path: PathLike,  # a new or empty directory, or one that holds only a model
    ) -> None:
        "Write the model to a directory that stands alone. The decisions of a model that is replaced are kept."
        save_model(self, path)

    def __repr__(self) -> str:
        term_count = sum(bool(example.accepted) for example in self.examples)
        return f"Discoverer({self.method}: {self.candidate_count:,} candidates, {term_count:,} training terms)"

    @property
    def quality(self) -> dict[str, float]:
        "The cross-validated scores of `plus` on its own training pairs; empty if there were too few."
        return dict(getattr(self.ranker, "quality", {}))

    def discover(
        self,
        terms: TermSource,  # a term, a list of terms, a DataFrame of term and type, or the `Path` of a file
        top: int = 15,  # answers for each term
        candidates: TermSource | None = None,  # rank only these; they need not be in the vocabulary
        min_probability: float | None = None,  # leave out answers that are less likely
    ) -> pd.DataFrame:
        "A table of `term rank hypernym score probability known`, with IDs where the term sheets had them."
        return build_prediction_table(self, terms, top, candidates, min_probability)

    def score_pairs(
        self,
        pairs: pd.DataFrame | Iterable[Sequence[str]],  # (term, hypernym) tuples, or a DataFrame that starts with them
    ) -> pd.DataFrame:
        "A table of `term hypernym score probability known`, a row for each pair; any two terms may be given."
        return build_pair_table(self, pairs)

    def explain(
        self,
        term: str | Term,  # the hyponym
        hypernym: str | Sequence[str] | None = None,  # one or several; by default the term's best answers
        top: int = 5,  # answers to explain, if no hypernym is given
    ) -> Explanation:
        "The evidence for a pair, or for each of the term's best answers."
        return explain_pairs(self, term, hypernym, top)

    def review(
        self,
        terms: TermSource | None = None,  # by default those announced at `fit`, or else the corpus's own
        top: int = 5,  # suggestions for each term
        min_probability: float | None = None,  # leave out suggestions that are less likely
    ) -> pd.DataFrame:
        "New suggestions with their evidence and a blank `decision`."
        return build_review_table(self, terms, top, min_probability)

    def decisions(
        self,
        term: str | None = None,  # only the decisions on this term
        hypernym: str | None = None,  # only those on this hypernym
    ) -> pd.DataFrame:
        "A table of `term hypernym type decision`: the review decisions that the model keeps."
        return build_decision_table(select_decisions(self, term, hypernym))

    def withdraw(
        self,
        term: str,  # whose decisions to take back
        hypernym: str | None = None,  # only the decision on this hypernym
    ) -> pd.DataFrame:
        "Take back the decisions on a term or on one pair, and give their table."
        if not (pairs := select_decisions(self, term, hypernym)):
            subject = repr(term) if hypernym is None else f"{term!r} and {hypernym!r}"
            raise EpboxeError(f"the model has no decision on {subject}")
        update_decisions(self, [], pairs)
        return build_decision_table(pairs)

    def coverage(
        self,
        terms: TermSource | None = None,  # by default those announced at `fit`, or else the corpus's own
    ) -> pd.DataFrame:
        "How much the corpus says about each term, and what its answers rest on."
        return build_coverage_table(self, terms)
