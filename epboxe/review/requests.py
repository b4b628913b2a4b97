"""Loading the requests for new terms together with their reviews, and finding those that exist already."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any
from zipfile import is_zipfile

import pandas as pd

from epboxe.core.errors import EpboxeError, log
from epboxe.core.storage import PathLike
from epboxe.core.terms import Decision, Term, casefold_label
from epboxe.ontology.model import MAX_LABELS_IN_MESSAGE, Ontology
from epboxe.review.batch import Request, RequestBatch
from epboxe.review.rounds import apply_rounds
from epboxe.spreadsheets.columns import normalize_column_name
from epboxe.spreadsheets.loading import is_frame, is_path, load_tables
from epboxe.spreadsheets.table import Table
from epboxe.tables.term_lists import TermSource, parse_term_rows, read_term_rows, warn_if_file

type ReviewSource = PathLike | pd.DataFrame

_REQUEST_ROLES = ("term", "type", "id", "synonyms", "definition")
_REQUESTED_PARENT_COLUMN = re.compile("categor|suggested|proposed|requested")


def _is_review_of_parents(table: Table) -> bool:
    "Return whether `table` is a review, as opposed to a request sheet with columns like `category` and `approved`."
    if not table.is_review:
        return False
    names = {role: normalize_column_name(table.header[index]) for role, index in table.columns.items()}
    return (
        names["decision"].startswith("decision")
        or "parent_id" in names
        or not _REQUESTED_PARENT_COLUMN.match(names["hypernym"])
    )


def _add_listed_term(batch: RequestBatch, term: Term) -> None:
    "Add `term` to `batch`, or merge it into the request that has its label and no other definition."
    for request in batch.find_requests(term.label):
        first = request.term
        if first.definition and term.definition and casefold_label(first.definition) != casefold_label(term.definition):
            continue
        if casefold_label(first.label) != casefold_label(term.label):
            hint = "if they are two terms, give each its own definition"
            log.warning(f"{term.label!r} is taken for a repeat of {first.label!r}: {hint}")
        if first.id and term.id and first.id != term.id:
            log.warning(f"{term.label!r} has the IDs {first.id!r} and {term.id!r}: the first is kept")
        request.term = replace(
            first,
            type=first.type or term.type,
            id=first.id or term.id,
            synonyms=tuple(dict.fromkeys(first.synonyms + term.synonyms)),
            definition=first.definition or term.definition,
        )
        return
    batch.add_request(term).is_listed = True


def _read_term_source(
    source: TermSource, sheet: str | int | None, column: str | int | None
) -> tuple[list[Term], list[Table]]:
    "Return the terms that `source` lists, and those of its tables that are reviews instead."
    if isinstance(source, os.PathLike) and column is None and is_zipfile(source):
        tables = load_tables(source, sheet)
        if review_tables := [table for table in tables if _is_review_of_parents(table)]:
            term_tables = [table for table in tables if "term" in table.columns and not _is_review_of_parents(table)]
            for table in term_tables:
                table.warn_of_unused_columns(_REQUEST_ROLES)
            return [row.term for table in term_tables for row in parse_term_rows(table)], review_tables
    table, rows = read_term_rows(source, sheet=sheet, column=column)
    label_indices = [] if column is None else [table.find_column(column)]
    if not _is_review_of_parents(table):
        table.warn_of_unused_columns(_REQUEST_ROLES, label_indices)
        return [row.term for row in rows], []
    if label_indices and label_indices != [table.columns.get("term")]:
        raise EpboxeError(f"{table.name} is a review file, whose terms are under 'term': leave out --column")
    return [], [table]


def _load_review_tables(source: ReviewSource) -> list[Table]:
    "Return the sheets of `source` that have a decision column, or else its first, which `apply_rounds` refuses."
    tables = load_tables(source)
    review_tables = [table for table in tables if "decision" in table.columns] or tables[:1]
    for table in tables:
        if not any(table is review_table for review_table in review_tables):
            log.warning(f"{table.name} is not read: it has no header with a 'decision' column")
    return review_tables


def _check_acyclic(batch: RequestBatch) -> None:
    if cycle := batch.decisions.find_cycle():
        labels = " → ".join(batch.get_request(key).term.label for key in cycle[:MAX_LABELS_IN_MESSAGE])
        raise EpboxeError(f"the accepted rows hold a cycle, {labels}: reject one of them")


def _is_imported_as(batch: RequestBatch, request: Request, concept_id: str) -> bool:
    "Return whether `concept_id`, which has the label of `request`, already has all of its accepted parents."
    ontology = batch.ontology
    parents = set(batch.get_parents(request, Decision.ACCEPTED))
    if not request.is_confirmed_new:
        return parents <= set(ontology.get_ancestors(concept_id))
    definitions = {request.term.definition, ontology.get_term(concept_id).definition} - {""}
    return parents <= set(ontology.get_parents(concept_id)) and len(definitions) <= 1


def _find_existing_concepts(batch: RequestBatch) -> None:
    "Set the `existing_ids` of each request. An accepted one exists only if an earlier import has added it."
    for request in batch.requests:
        if not batch.is_accepted(request):
            request.existing_ids = batch.label_index.find_existing(request.term)
    for request in batch.sort_accepted_requests():
        concept_ids = batch.label_index.find_ids(request.term.label)
        request.existing_ids = [concept_id for concept_id in concept_ids if _is_imported_as(batch, request, concept_id)]


def _drop_unlisted_requests(batch: RequestBatch) -> None:
    "Keep, of the requests that only a review names, those in an accepted pair: the listed ones may go under them."
    accepted_pairs = batch.decisions.select_pairs(Decision.ACCEPTED)
    accepted_keys = {key for pair in accepted_pairs for key in (pair.term, pair.hypernym)}
    batch.requests = [request for request in batch.requests if request.is_listed or request.key in accepted_keys]


def load_requests(
    ontology: Ontology,
    terms: TermSource | None = None,  # a list, a DataFrame or a `Path`, which may be a review; a string is one term
    train: ReviewSource | Sequence[ReviewSource] | None = None,  # reviews, the earliest round first
    *,
    labels: Iterable[str] = (),  # more terms, which precede those of `terms`
    sheet: str | int | None = None,  # of the workbook `terms`
    column: str | int | None = None,  # of `terms`, with the labels
) -> RequestBatch:
    "Return the requests in `labels` and `terms`, or else those of the reviews, with all decisions and corrections."
    labels = [*labels, terms] if isinstance(terms, str) else list(labels)
    for label in labels:
        warn_if_file(label)
    listed_terms = [row.term for row in read_term_rows(labels).rows]
    sources: Any = [train] if is_path(train) or is_frame(train) else train or []
    rounds = [_load_review_tables(source) for source in sources]
    lists_all_reviewed = False
    if terms is not None and not isinstance(terms, str):
        source_terms, review_tables = _read_term_source(terms, sheet, column)
        listed_terms += source_terms
        if review_tables:
            rounds.append(review_tables)
            lists_all_reviewed = True
    elif sheet is not None or column is not None:
        raise EpboxeError("--sheet and --column choose from the file of --terms: name that file")

    batch = RequestBatch(ontology)
    for term in listed_terms:
        _add_listed_term(batch, term)
    apply_rounds(batch, rounds)
    _check_acyclic(batch)
    _find_existing_concepts(batch)
    if listed_terms and not lists_all_reviewed:
        _drop_unlisted_requests(batch)
    if not batch.requests:
        raise EpboxeError("there are no terms to place: name some, or give a file with --terms")
    return batch
