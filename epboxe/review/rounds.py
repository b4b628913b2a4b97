"""Applying rounds of review, files or data frames of proposals with decisions, to a batch of requests."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from epboxe.core.errors import EpboxeError, log
from epboxe.core.terms import Decision, Pair, casefold_label
from epboxe.ontology.labels import is_same_label, make_bucket_key
from epboxe.review.batch import Parent, Request, RequestBatch, format_reference
from epboxe.review.corrections import PlacementRow, apply_corrections, match_requests, split_homonyms
from epboxe.spreadsheets.columns import normalize_column_name
from epboxe.spreadsheets.decisions import DecisionParser
from epboxe.spreadsheets.table import Table
from epboxe.tables.review_tables import parse_review_rows, resolve_decision_column
from epboxe.tables.term_lists import parse_term_rows

# The columns of proposals, by role and by name. Any other is a reviewer's own.
_PROPOSAL_ROLES = ("term", "hypernym", "parent_id", "decision", "id", "definition", "synonyms")
_PROPOSAL_NAMES = ("rank", "probability", "status", "path", "siblings", "reason", "sense")


class _DecidedRow(NamedTuple):
    row: PlacementRow
    decision: Decision
    request: Request
    parent: Parent | None  # None until a later round lists the request that the row names


def _find_note_columns(table: Table) -> list[str]:
    "Return the names of the columns that a reviewer added to `table`."
    used_indices = {column.index for role in _PROPOSAL_ROLES for column in table.get_columns(role)}
    return [
        name
        for index, name in enumerate(table.header)
        if name and index not in used_indices and normalize_column_name(name) not in _PROPOSAL_NAMES
    ]


def _parse_rows(table: Table, parser: DecisionParser) -> Iterator[PlacementRow]:
    "Yield the rows of the review `table` that have a term."
    columns = resolve_decision_column(table, table.columns)
    names = [normalize_column_name(name) for name in table.header]
    if "sense" in names:
        columns["sense"] = names.index("sense")
    term_rows = {row.number: row for row in parse_term_rows(table)}
    note_columns = _find_note_columns(table)
    for number, cells, decision in parse_review_rows(table, columns, parser):
        if number in term_rows:
            yield PlacementRow(
                table=table,
                number=number,
                term=term_rows[number].term,
                decision=decision,
                parent_label=cells.get("hypernym", ""),
                parent_id=cells.get("parent_id", ""),
                status=cells.get("status", ""),
                sense=cells.get("sense", ""),
                notes={name: term_rows[number].cells[name] for name in note_columns},
            )


def _group_by_label(rows: Sequence[PlacementRow]) -> list[list[PlacementRow]]:
    "Return `rows` in groups whose labels name one term, in the order of their first rows."
    groups: list[list[PlacementRow]] = []
    groups_by_bucket: dict[str, list[list[PlacementRow]]] = {}
    for row in rows:
        bucket = groups_by_bucket.setdefault(make_bucket_key(row.term.label), [])
        group = next((group for group in bucket if is_same_label(group[0].term.label, row.term.label)), None)
        if group is None:
            bucket.append([row])
            groups.append(bucket[-1])
        else:
            group.append(row)
    return groups


def _resolve_concept(batch: RequestBatch, row: PlacementRow, concept_id: str, label: str) -> str:
    "Return `concept_id`, the parent in `row`, unless it is obsolete or the row's parent `label` contradicts it."
    description = batch.label_index.format_concepts([concept_id])
    if batch.ontology.concepts[concept_id].obsolete and row.decision is Decision.ACCEPTED:
        raise row.make_error(f"the parent {description} is obsolete: choose another")
    concept_label = batch.ontology.get_display_label(concept_id)
    is_obsolete = batch.ontology.concepts[concept_id].obsolete  # its label has usually changed since the proposal
    if label and not is_obsolete and casefold_label(label) != casefold_label(concept_label):
        raise row.make_error(f"the parent is {label!r}, but its ID is that of {description}: clear one of the two")
    return concept_id


def _find_parent_requests(batch: RequestBatch, label: str, reference: str) -> list[Request]:
    "Return the requests with `label` that `reference`, a cell under `parent_id`, may mean; either may be blank."
    requests = batch.find_requests(label) if label else batch.requests
    if not reference:
        return [request for request in requests if request.term.label == label] or requests
    return [
        request
        for request in requests
        if reference in request.former_ids
        or reference == request.term.id
        or is_same_label(reference, format_reference(request.term.label, request.sense))
    ] or [request for request in requests if is_same_label(reference, request.term.label)]


def _resolve_parent(batch: RequestBatch, row: PlacementRow, child: Request) -> Parent | None:
    "Return the concept or request that `row` names as a parent of `child`, by label or ID; None if there is none."
    label, parent_id, concepts = row.parent_label, row.parent_id, batch.ontology.concepts
    if parent_id in concepts:
        return _resolve_concept(batch, row, parent_id, label)
    concept_ids = [] if parent_id else batch.label_index.find_ids(label)
    if not parent_id and not concept_ids and label in concepts:
        return _resolve_concept(batch, row, label, "")
    requests = _find_parent_requests(batch, label, parent_id)
    if concept_ids:
        requests = [request for request in requests if request.is_confirmed_new and request is not child]
    if len(concept_ids) + len(requests) == 1:
        return concept_ids[0] if concept_ids else requests[0]
    if not concept_ids and not requests:
        return None
    options = [batch.label_index.format_concepts(concept_ids)] if concept_ids else []
    options += [f"the request {format_reference(request.term.label, request.sense)!r}" for request in requests]
    raise row.make_error(f"the parent may be {' and '.join(options)}: write its ID under parent_id")


def _update_request(batch: RequestBatch, request: Request, rows: Sequence[PlacementRow]) -> None:
    "Record the notes in `rows` on `request`, and whether the reviewer confirmed it as another meaning of its name."
    for row in rows:
        for name, cell in row.notes.items():
            cells = request.notes.setdefault(name, {})
            parent = row.parent_label, row.parent_id
            cells[parent] = cell or cells.get(parent, "")
        if row.decision is Decision.ACCEPTED and (row.status == "exists" or row.sense):
            request.is_confirmed_new = True
            request.sense = request.sense or row.sense
            batch.assign_sense(request, start=2)


def _read_round(batch: RequestBatch, tables: Sequence[Table], parser: DecisionParser) -> list[_DecidedRow]:
    "Add the requests and corrections in `tables`, the sheets of one review, to `batch`, and return the decided rows."
    for table in tables:
        if "term" not in table.columns or not table.is_review:
            raise EpboxeError(f"{table.name} is no review file: it needs the columns term, parent and decision")
    rows = [row for table in tables for row in _parse_rows(table, parser)]
    row_requests: list[tuple[PlacementRow, Request]] = []
    overridden_labels = []
    for label_rows in _group_by_label(rows):
        groups = split_homonyms(label_rows)
        for group, request in zip(groups, match_requests(batch, groups)):
            if apply_corrections(request, group):
                overridden_labels.append(request.term.label)
            _update_request(batch, request, group)
            row_requests += [(row, request) for row in group]
    if overridden_labels:
        problem = f"{len(overridden_labels):,} term(s) have another ID, definition or synonyms than in the term sheet"
        log.warning(f"{tables[0].name}: {problem}, such as {overridden_labels[0]!r}; the review's are used")
    return [
        _DecidedRow(row, row.decision, request, _resolve_parent(batch, row, request))
        for row, request in row_requests
        if row.decision
    ]


def _build_pairs(batch: RequestBatch, decided_rows: Sequence[_DecidedRow]) -> Iterator[Pair]:
    "Yield the `decided_rows` of one round as pairs of node keys, and raise if two of its sheets contradict each other."
    last_rows: dict[tuple[str, str], PlacementRow] = {}
    for row, decision, request, known_parent in decided_rows:
        parent = known_parent or _resolve_parent(batch, row, request)
        if parent is None:
            name = row.parent_id or row.parent_label
            raise row.make_error(f"the parent {name!r} is neither in the ontology nor a request: check it")
        if parent is request and decision is Decision.ACCEPTED:
            raise row.make_error(f"{row.term.label!r} is accepted as its own parent: choose another")
        parent_key = parent if isinstance(parent, str) else parent.key
        last_row = last_rows.get((request.key, parent_key), row)
        if last_row.table is not row.table and last_row.decision is not decision:
            problem = f"{row.term.label!r} is {decision} here, but {last_row.decision} in {last_row.table.name}"
            raise row.make_error(f"{problem}, row {last_row.number}: clear one of the two")
        last_rows[request.key, parent_key] = row
        yield Pair.from_decision(request.key, parent_key, decision)


def apply_rounds(batch: RequestBatch, rounds: Sequence[Sequence[Table]]) -> None:
    "Add the requests, corrections and decisions of `rounds`, each the sheets of a review, to `batch` in their order."
    parser = DecisionParser()
    decided_rounds = [_read_round(batch, tables, parser) for tables in rounds]
    batch.decisions = batch.decisions.merge(pair for rows in decided_rounds for pair in _build_pairs(batch, rows))
    batch.has_reviews |= bool(rounds)
