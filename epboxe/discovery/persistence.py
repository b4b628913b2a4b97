"""A fitted `Model` to and from a model directory, which stands alone: it needs neither the corpus nor the cache.

Review decisions are the user's costliest data, so they outlive a refit into the same directory.
"""

from collections.abc import Sequence
from dataclasses import astuple
from typing import Any

from epboxe.core.errors import log
from epboxe.core.serialization import check_replaceable, read_decision_rows, read_model, write_model
from epboxe.core.storage import PathLike
from epboxe.core.terms import Term
from epboxe.discovery.methods import get_method_class
from epboxe.discovery.model import Model, update_decisions
from epboxe.embeddings.encoder import Encoder
from epboxe.embeddings.vectors import Vectors
from epboxe.patterns.pattern_index import PatternIndex
from epboxe.ranking.interface import Example, RankerResources, Vocabulary
from epboxe.review.decisions import DecisionSet


def _deserialize_term(row: Sequence[Any]) -> Term:
    label, term_type, term_id, synonyms, definition = row
    return Term(label, term_type, term_id, tuple(synonyms), definition)


def read_saved_decisions(path: PathLike) -> DecisionSet:
    """Return the decisions of the `Discoverer` at `path`; none if there is no model, or one of another kind."""
    return DecisionSet.from_rows(read_decision_rows(path))


def _adopt_saved_decisions(model: Model, path: PathLike) -> None:
    """Add to `model` the decisions at `path` that it has neither made itself nor withdrawn."""
    if decisions := read_saved_decisions(path).withdraw([*model.review_decisions, *model.withdrawn_pairs]):
        log.warning(f"kept {len(decisions):,} decisions of the model in {path}; give them to fit to learn from them")
        update_decisions(model, list(decisions))


def save_model(model: Model, path: PathLike) -> None:
    """Write `model` to the directory `path`. Only a model is ever replaced, and its decisions are kept."""
    check_replaceable(path)
    _adopt_saved_decisions(model, path)
    resources, vocabulary = model.ranker.resources, model.vocabulary
    terms = {
        "labels": vocabulary.labels,
        "keys": vocabulary.keys,
        "details": [(index, astuple(term)) for index, term in vocabulary.details.items()],
        "examples": [(astuple(example.term), example.accepted, example.rejected) for example in model.examples],
        "candidate_count": model.candidate_count,
        "query_terms": list(map(astuple, model.terms)),
        "extracted_terms": list(map(astuple, model.extracted_terms)),
        "decisions": model.review_decisions.to_rows(),
    }
    parts: dict[str, dict[str, Any]] = {"terms": terms, "ranker": model.ranker.get_state()}
    if resources.pattern_index:
        parts["counts"] = resources.pattern_index.state
    if resources.vectors:
        parts["vectors"] = resources.vectors.get_state()
    summary = {
        "method": model.method,
        "settings": model.settings,
        "normalizer_version": model.normalizer_version,
        "encoder_dtype": resources.encoder.dtype if resources.encoder else None,
    }
    write_model(path, summary, parts)


def load_model[ModelType: Model](model_class: type[ModelType], path: PathLike, device: str) -> ModelType:
    """Open the model at `path` as a `model_class`; `device` is for its encoder, if it has one."""
    summary, parts = read_model(path)
    terms, settings = parts["terms"], summary["settings"]
    details = {index: _deserialize_term(row) for index, row in terms["details"]}
    resources = RankerResources(
        Vocabulary(terms["labels"], terms["keys"], details),
        PatternIndex(parts["counts"]) if "counts" in parts else None,
        Vectors(**parts["vectors"]) if "vectors" in parts else None,
        language=settings["language"],
        device=device,
    )
    if settings["encoder"]:
        resources.encoder = Encoder(settings["encoder"], device, summary["encoder_dtype"], is_optional=False)
    return model_class(
        method=summary["method"],
        ranker=get_method_class(summary["method"]).from_state(resources, parts["ranker"]),
        examples=[Example(_deserialize_term(row), accepted, rejected) for row, accepted, rejected in terms["examples"]],
        terms=list(map(_deserialize_term, terms["query_terms"])),
        candidate_count=terms["candidate_count"],
        settings=settings,
        review_decisions=DecisionSet.from_rows(terms["decisions"]),
        extracted_terms=list(map(_deserialize_term, terms["extracted_terms"])),
        normalizer_version=summary["normalizer_version"],
    )
