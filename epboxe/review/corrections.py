"""Which request the rows of a review are about, and which of their IDs, definitions and synonyms stand.

Proposals repeat a request's fields on each of its rows, and a reviewer may correct them in any row of any round. An
accepted row overrides other rows, a later round overrides an earlier one, and a review overrides the term sheet.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from epboxe.core.errors import EpboxeError, log
from epboxe.core.terms import Decision, Term, casefold_label
from epboxe.review.batch import Request, RequestBatch
from epboxe.spreadsheets.table import Table

CORRECTABLE_FIELDS = ("id", "definition", "synonyms")


@dataclass
class PlacementRow:
    "A row of a review of proposals."

    table: Table
    number: int
    term: Term
    decision: Decision | None
    parent_label: str
    parent_id: str
    status: str  # blank in a row that the reviewer added
    sense: str
    notes: dict[str, str]  # the reviewer's own columns

    def make_error(self, problem: str) -> EpboxeError:
        "Return the exception that reports `problem` in this row."
        return self.table.make_error(self.number, problem)


def _get_values(rows: Iterable[PlacementRow], field: str) -> list[Any]:
    "Return the non-blank values of `field` in the terms of `rows`."
    return [value for row in rows if (value := getattr(row.term, field))]


def _group_rows(rows: Iterable[PlacementRow], get_key: Callable[[PlacementRow], str]) -> list[list[PlacementRow]]:
    groups: dict[str, list[PlacementRow]] = {}
    for row in rows:
        groups.setdefault(get_key(row), []).append(row)
    return list(groups.values())


def _have_distinct_definitions(groups: Sequence[Sequence[PlacementRow]]) -> bool:
    "Return whether each of `groups` has a definition, and no two have the same."
    definitions = [set(_get_values(group, "definition")) for group in groups]
    return all(definitions) and len(set().union(*definitions)) == sum(map(len, definitions))


def _split_by_sense(rows: Sequence[PlacementRow]) -> list[list[PlacementRow]]:
    "Group `rows` by sense. A row without one joins the group with its definition or, if it has none, its spelling."
    groups = _group_rows((row for row in rows if row.sense), lambda row: row.sense)
    unmatched_rows = []
    for row in (row for row in rows if not row.sense):
        field = "definition" if row.term.definition else "label"
        matches = [group for group in groups if getattr(row.term, field) in _get_values(group, field)]
        if len(matches) > 1:
            raise row.make_error(f"{row.term.label!r} has several meanings: fill in its number under 'sense'")
        if matches:
            matches[0].append(row)
        else:
            unmatched_rows.append(row)
    return [*groups, unmatched_rows] if unmatched_rows else groups


def split_homonyms(rows: Sequence[PlacementRow]) -> list[list[PlacementRow]]:
    """Split `rows`, which have one label, into the rows of each request.

    Without a `sense`, differing definitions are a correction, unless the spellings or the accepted IDs differ too.
    """
    if any(row.sense for row in rows):
        return _split_by_sense(rows)
    by_spelling = _group_rows(rows, lambda row: row.term.label)
    if len(by_spelling) > 1 and _have_distinct_definitions(by_spelling):
        return by_spelling
    by_id = _group_rows(rows, lambda row: row.term.id)
    are_accepted = all(group[0].term.id and any(row.decision is Decision.ACCEPTED for row in group) for group in by_id)
    return by_id if are_accepted and _have_distinct_definitions(by_id) else [list(rows)]


def _has_other_sense(rows: Sequence[PlacementRow], request: Request) -> bool:
    return bool(rows[0].sense and request.sense) and rows[0].sense != request.sense


# The evidence that rows are about a request with their label, the strongest first.
_MATCH_CRITERIA: tuple[Callable[[Sequence[PlacementRow], Request], bool], ...] = (
    lambda rows, request: request.term.definition in _get_values(rows, "definition"),
    lambda rows, request: bool(request.sense) and request.sense == rows[0].sense,
    lambda rows, request: request.term.id in _get_values(rows, "id") and not _has_other_sense(rows, request),
    lambda rows, request: request.term.label in _get_values(rows, "label") and not _has_other_sense(rows, request),
    lambda rows, request: not _has_other_sense(rows, request),
)


def match_requests(batch: RequestBatch, groups: Sequence[Sequence[PlacementRow]]) -> list[Request]:
    "Return the request of `batch` for each of `groups`, the result of `split_homonyms`; one that is new is added."
    candidates = batch.find_requests(groups[0][0].term.label)
    requests: dict[int, Request] = {}
    for criterion in _MATCH_CRITERIA:
        for index, rows in enumerate(groups):
            matches = [request for request in candidates if criterion(rows, request)]
            if index not in requests and len(matches) == 1:
                requests[index] = matches[0]
                candidates.remove(matches[0])
    for index, rows in enumerate(groups):
        row = rows[0]
        if index in requests:
            continue
        if any(not _has_other_sense(rows, request) for request in candidates):
            hint = "copy the definition of the one that is meant into this row, or its number into a column 'sense'"
            raise row.make_error(f"{len(candidates)} requests have the label {row.term.label!r}: {hint}")
        requests[index] = batch.add_request(Term(row.term.label, row.term.type), row.sense)
    return [requests[index] for index in range(len(groups))]


def _select_accepted_rows(rows: Sequence[PlacementRow]) -> list[PlacementRow]:
    "Return those of `rows` that accept a parent, and that no later row on that parent overrides."
    last_rows = {(casefold_label(row.parent_label), row.parent_id): row for row in rows if row.decision}
    return [row for row in last_rows.values() if row.decision is Decision.ACCEPTED]


def _was_prefilled(request: Request, field: str, other_rows: Sequence[PlacementRow]) -> bool:
    "Return whether epboxe wrote a value of `field` in each row of `request`, so that a blank cell was cleared."
    previous_value = getattr(request.term, field)
    generated_rows = [row for row in other_rows if row.status]
    values = _get_values(generated_rows, field)
    if not generated_rows:
        return bool(previous_value) and field in request.reviewed_fields
    return len(values) == len(generated_rows) and (len(values) > 1 or values[0] == previous_value)


def _choose_accepted_value(
    request: Request, field: str, accepted_rows: Sequence[PlacementRow], other_rows: Sequence[PlacementRow]
) -> Any:
    "Return the value of `field` that `accepted_rows` give, or None. If they disagree, the one edited value stands."
    can_be_cleared = _was_prefilled(request, field, other_rows)
    rows_by_value = {
        getattr(row.term, field): row
        for row in accepted_rows
        if getattr(row.term, field) or (can_be_cleared and row.status)
    }
    other_values = _get_values(other_rows, field)
    values = list(rows_by_value)
    if len(values) > 1:
        previous_values = [*other_values, *filter(None, [getattr(request.term, field)])]
        values = [value for value in values if value not in previous_values]
        if len(values) != 1:
            first_row, *_, last_row = rows_by_value.values()
            problem = f"this row and row {first_row.number} accept {request.term.label!r} but differ in its {field}"
            hint = "make them agree or, if they are two terms, write 1 and 2 in a column 'sense'"
            raise last_row.make_error(f"{problem}: {hint}")
    if values and values[0] in other_values and len(set(other_values)) > 1:
        problem = f"the rows of {request.term.label!r} differ in its {field}, and that of this accepted row is used"
        log.warning(rows_by_value[values[0]].make_error(problem))
    return values[0] if values else None


def _choose_unaccepted_value(request: Request, field: str, rows: Sequence[PlacementRow]) -> Any:
    "Return the value of `field` that `rows` give, or None. If they disagree, the rarest new value is the edit."
    value_counts = Counter(reversed(_get_values(rows, field)))
    previous_value = getattr(request.term, field)
    value = min(value_counts, key=lambda value: (value == previous_value, value_counts[value]), default=None)
    if field not in request.accepted_fields:
        return value
    if value not in (None, previous_value):
        problem = f"{request.term.label!r} keeps the {field} that was accepted earlier: correct it in an accepted row"
        log.warning(rows[0].make_error(problem))
    return None


def apply_corrections(request: Request, rows: Sequence[PlacementRow]) -> bool:
    "Update the term of `request` from its `rows` of one round; return whether a value of the term sheet was replaced."
    accepted_rows = _select_accepted_rows(rows)
    other_rows = [row for row in rows if row.decision is not Decision.ACCEPTED]
    request.former_ids.update(filter(None, [request.term.id]), _get_values(rows, "id"))
    changes: dict[str, Any] = {"label": accepted_rows[-1].term.label} if accepted_rows else {}
    overrides_sheet = False
    for field in CORRECTABLE_FIELDS:
        rows_with_field = [row for row in accepted_rows if field in row.table.columns]
        value = _choose_accepted_value(request, field, rows_with_field, other_rows)
        if value is None:
            value = _choose_unaccepted_value(request, field, other_rows)
        else:
            request.accepted_fields.add(field)
        if value is not None:
            previous_value = getattr(request.term, field)
            overrides_sheet |= bool(previous_value) and value != previous_value and field not in request.reviewed_fields
            request.reviewed_fields.add(field)
            changes[field] = value
    request.term = replace(request.term, **changes)
    return overrides_sheet
