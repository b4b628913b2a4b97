"""From accepted proposals to a file that adds the new terms to the ontology."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from epboxe.core.errors import EpboxeError, log
from epboxe.core.storage import PathLike
from epboxe.core.terms import Decision, Term
from epboxe.exports import write_text
from epboxe.exports.formats import get_suffix
from epboxe.exports.text_tables import CONTROL_CHARACTER
from epboxe.ontology.identifiers import IdAllocator
from epboxe.ontology.import_files import kgcl, obo, robot, skos
from epboxe.ontology.import_files.document import Addition, ImportDocument
from epboxe.ontology.model import Ontology
from epboxe.ontology.rdf_writing import RDF_SYNTAXES, check_base_and_language, write_triples
from epboxe.ontology.reading import OntologySource, read_ontology
from epboxe.review.batch import Request, RequestBatch, format_reference
from epboxe.review.requests import ReviewSource, load_requests
from epboxe.spreadsheets.cells import format_cell
from epboxe.tables.term_lists import TermSource

# The suffixes that each format may have, its usual one first.
IMPORT_FORMATS = {
    "robot": (".tsv",),
    "kgcl": (".kgcl",),
    "kgcl-java": (".kgcl",),
    "obo": (".obo",),
    "skos": tuple(suffix for suffix in RDF_SYNTAXES if suffix != ".owl"),
}
MIN_UNREVIEWED_PROBABILITY = 0.5  # exclusive: a proposal that nobody reviewed must be likelier right than wrong


def resolve_import_format(format: str | None, out: PathLike | None) -> str | None:
    "Return the import format that `format` or else the suffix of `out` names, or None. `.tsv` alone means proposals."
    suffix = get_suffix(out)
    if not format:
        return next((name for name in ("kgcl", "obo", "skos") if suffix in IMPORT_FORMATS[name]), None)
    if format not in IMPORT_FORMATS:
        return None
    if suffix not in ("", ".txt", *IMPORT_FORMATS[format]):
        raise EpboxeError(f"{out} would hold {format}, not {suffix[1:]}: end the name in {IMPORT_FORMATS[format][0]}")
    return format


def check_import_options(ontology: Ontology, format: str, first_id: str | None = None, base: str | None = None) -> None:
    "Raise, before any long computation, if `first_id` or `base` cannot give IDs for an import file in `format`."
    check_base_and_language(base, ontology.language)
    has_iris = not ontology.has_relative_iris and any(map(ontology.get_iri, ontology.concepts))
    if base is None and not has_iris and not (format == "obo" and ontology.kind == "obo"):
        problem = "relative IRIs" if ontology.has_relative_iris else "no IRIs"
        raise EpboxeError(f"the ontology has {problem}, and an import file needs full ones: give their start as --base")
    IdAllocator(ontology, first_id, base)


def _format_labels(labels: Iterable[str]) -> str:
    return ", ".join(map(repr, dict.fromkeys(labels)))


def _check_name_is_free(batch: RequestBatch, request: Request) -> None:
    "Raise if the accepted `request` has a concept's label or synonym, unless a reviewer confirmed that it is new."
    index, label = batch.label_index, request.term.label
    concept_ids = index.find_ids(label) or index.find_ids(label, "synonym")
    if concept_ids and not request.is_confirmed_new:
        problem = f"{label!r} is accepted, but is already there as {index.format_concepts(concept_ids)}"
        hint = "clear the decision or, to add another meaning of that name, write 2 in a column 'sense'"
        raise EpboxeError(f"{problem}: {hint}")
    if concept_ids := index.find_existing(request.term):
        log.warning(f"{label!r} is added although {index.format_concepts(concept_ids)} is there")


def _select_new_requests(batch: RequestBatch) -> list[Request]:
    "Return the accepted requests of `batch` that the ontology lacks, parents before their children."
    accepted_requests = batch.sort_accepted_requests()
    if not accepted_requests:
        raise EpboxeError("no row is accepted: write accepted in the decision column of the rows to import")
    new_requests = [request for request in accepted_requests if not request.existing_ids]
    imported_labels = _format_labels(request.term.label for request in accepted_requests if request.existing_ids)
    if not new_requests:
        raise EpboxeError(f"there is nothing to import: the accepted terms are there already, {imported_labels}")
    if imported_labels:
        log.warning(f"left out, since they are there already under their accepted parents: {imported_labels}")
    for request in new_requests:
        _check_name_is_free(batch, request)
    return new_requests


def _reserve_requested_ids(requests: Sequence[Request], allocator: IdAllocator) -> dict[Request, str]:
    "Return the valid IDs that `requests` bring, as the ontology writes them; raise if one is in use."
    requested_ids = {}
    invalid_ids: list[str] = []
    for request in requests:
        term = request.term
        concept_id = allocator.resolve_id(term.id) if term.id else None
        if concept_id is None:
            invalid_ids += filter(None, [term.id])
        elif allocator.reserve_id(concept_id):
            requested_ids[request] = concept_id
        else:
            raise EpboxeError(f"the ID {term.id} is in use already: give {term.label!r} a free one, or none")
    if invalid_ids:
        log.warning(f"new IDs replace these, which are no IDs of this ontology: {_format_labels(invalid_ids)}")
    return requested_ids


def build_additions(batch: RequestBatch, first_id: str | None = None, base: str | None = None) -> list[Addition]:
    "Return the accepted new terms of `batch` with their IDs and parents; `first_id` and `base` as in `IdAllocator`."
    requests = _select_new_requests(batch)
    allocator = IdAllocator(batch.ontology, first_id, base)
    requested_ids = _reserve_requested_ids(requests, allocator)
    additions: dict[Request, Addition] = {}

    def get_parent_term(parent: str | Request) -> Term:
        if isinstance(parent, str):
            return batch.ontology.get_term(parent)
        if parent not in additions:
            problem = f"{parent.term.label!r} is accepted as a parent, but has none itself"
            raise EpboxeError(f"{problem}: accept a row for it")
        return additions[parent].term

    for request in requests:
        parents = [get_parent_term(parent) for parent in batch.get_parents(request, Decision.ACCEPTED)]
        concept_id = requested_ids.get(request) or allocator.allocate_id(request.term.label, parents[0].id)
        additions[request] = Addition(replace(request.term, id=concept_id), parents)
    allocated_ids = [addition.term.id for request, addition in additions.items() if request not in requested_ids]
    if allocated_ids and allocator.follows_highest_id:
        hint = "if editors have ID ranges, give --first-id"
        log.info(f"new IDs follow the highest in use, as {allocated_ids[0]} does: {hint}")
    return list(additions.values())


def _check_texts(document: ImportDocument, out: PathLike | None) -> None:
    "Raise if a text of `document` would reach `out` only in an escaped form, which would change it."
    encoding = (sys.stdout.encoding or "utf-8") if out is None else "utf-8"
    for description, text in document.iter_texts():
        if match := CONTROL_CHARACTER.search(text):
            raise EpboxeError(f"{description} holds the control character {match[0]!r}: delete it")
        if text.encode(encoding, "replace").decode(encoding) != text:
            raise EpboxeError(f"{description} cannot be written to standard output in {encoding}: use --out")


def write_accepted_terms(
    batch: RequestBatch,
    format: str,
    out: PathLike | None = None,
    *,
    first_id: str | None = None,
    base: str | None = None,
    force: bool = False,
) -> None:
    "Write the accepted requests of `batch` in `format`, a key of `IMPORT_FORMATS`; the rest as in `write_additions`."
    check_import_options(batch.ontology, format, first_id, base)
    document = ImportDocument(batch.ontology, build_additions(batch, first_id, base), base)
    _check_texts(document, out)
    if format == "robot":
        write_text(robot.format_template(document), out, force, recognizer=robot.is_template)
    elif format == "obo":
        write_text(obo.format_stanzas(document), out, force, recognizer=obo.is_stanza_list)
    elif format == "skos":
        write_triples(skos.build_triples(document), out, force)
    else:
        text = kgcl.format_changes(document, "java" if format == "kgcl-java" else "python")
        write_text(text, out, force, recognizer=kgcl.is_change_list)
    log.info(f"wrote {len(document.additions):,} new terms")


def _drop_orphans(rows: pd.DataFrame, ontology: Ontology) -> pd.DataFrame:
    "Return `rows` without those whose parent is a request that has no row, directly or through other requests."
    while True:
        senses = map(format_cell, rows["sense"]) if "sense" in rows else ("" for _ in rows["term"])
        references = {
            *map(format_reference, rows["term"], senses, strict=True),
            *map(format_cell, rows.get("term_id", ())),
        }
        has_parent = [
            parent_id in references or parent_id in ontology.concepts
            for parent_id in map(format_cell, rows["parent_id"])
        ]
        if all(has_parent):
            return rows
        rows = rows[has_parent]


def accept_first_proposals(proposals: pd.DataFrame, ontology: Ontology) -> pd.DataFrame:
    "Return the rows of the unreviewed `proposals` to import: each term's first one, if it is probable enough."
    if missing_columns := {"term", "rank", "parent_id", "probability", "status"}.difference(proposals):
        problem = f"proposals has no 'decision' column, and lacks the columns {sorted(missing_columns)} of `place`"
        raise EpboxeError(f"{problem}: add the decisions, or pass the whole table")
    is_likely = (proposals["rank"].fillna(0) == 1) & (proposals["probability"] > MIN_UNREVIEWED_PROBABILITY)
    proposals = proposals.reset_index(drop=True)
    is_selected = is_likely.to_numpy(bool) | (proposals["status"] == "accepted")
    rows = _drop_orphans(proposals[is_selected], ontology)
    first_rows = proposals[proposals["rank"].fillna(1) == 1]
    omitted = first_rows.drop(index=rows.index, errors="ignore")
    exists = omitted["status"] == "exists"
    reasons = []
    if not exists.all():
        threshold = f"a probability above {MIN_UNREVIEWED_PROBABILITY}"
        reasons.append(f"for review, with no parent of {threshold}: {_format_labels(omitted['term'][~exists])}")
    if exists.any():
        reasons.append(f"as already there: {_format_labels(omitted['term'][exists])}")
    omissions = "".join(f"; left out {reason}" for reason in reasons)
    if rows.empty:
        raise EpboxeError(f"there is nothing to import{omissions}")
    log.warning(f"nothing was reviewed, so each term goes under its first proposal{omissions}")
    return rows.assign(decision=Decision.ACCEPTED.value)


def write_additions(
    ontology: OntologySource,
    proposals: ReviewSource | Sequence[ReviewSource],  # rounds of review, or the unreviewed data frame of `place`
    format: str | None = None,  # `robot`, `kgcl`, `kgcl-java`, `obo` or `skos`; by default, as the suffix of `out` says
    out: PathLike | None = None,  # standard output if None
    *,
    terms: TermSource | None = None,  # the term sheet, for the IDs, definitions and synonyms that the reviews lack
    first_id: str | None = None,  # the first of your own range of IDs
    base: str | None = None,  # the start of the IRIs, for a table that has none or RDF with relative ones
    language: str = "en",  # of the terms
    force: bool = False,  # replace `out` even if it was changed or is not an output of epboxe
) -> None:
    "Write the accepted proposals as a file to import; of unreviewed ones, each first proposal above one half."
    import_format = resolve_import_format(format, out)
    if import_format is None:
        raise EpboxeError(f"choose the format of the import file: {', '.join(IMPORT_FORMATS)}")
    check_base_and_language(base, language)
    loaded_ontology = read_ontology(ontology, language, base=base)
    reviews: Any = proposals
    if isinstance(proposals, pd.DataFrame) and "decision" not in proposals:
        reviews = accept_first_proposals(proposals, loaded_ontology)
    batch = load_requests(loaded_ontology, terms, reviews)
    write_accepted_terms(batch, import_format, out, first_id=first_id, base=base, force=force)
