"""The table of proposed parents that a reviewer marks, and that the next round reads back."""

import json
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import pandas as pd

from epboxe.core.terms import Decision
from epboxe.review.batch import Request, RequestBatch
from epboxe.spreadsheets.cells import split_cell

COLUMNS = "term rank parent parent_id probability status path siblings reason term_id definition synonyms".split()
_SUMMARY_COLUMNS = "term sense rank parent parent_id probability reason".split()


class ProposalRow(NamedTuple):
    "The columns of a row from `rank` to `reason`."

    rank: int | None = None
    parent: str = ""
    parent_id: str = ""
    probability: float | None = None
    status: str = "new"
    path: str = ""
    siblings: str = ""
    reason: str = ""


def _format_path(batch: RequestBatch, concept_id: str) -> str:
    return " > ".join(map(batch.ontology.get_display_label, batch.ontology.get_root_path(concept_id)))


def _build_decided_rows(batch: RequestBatch, request: Request, references: Mapping[Request, str]) -> list[ProposalRow]:
    "Return the rows of `request` if it exists or is accepted, and otherwise none."
    if request.existing_ids:
        reason = f"already there as {batch.label_index.format_concepts(request.existing_ids)}"
        return [ProposalRow(status="exists", path=_format_path(batch, request.existing_ids[0]), reason=reason)]
    rows = []
    for rank, parent in enumerate(batch.get_parents(request, Decision.ACCEPTED), 1):
        if isinstance(parent, Request):
            label, parent_id, path = parent.term.label, references[parent], ""
        else:
            label, parent_id, path = batch.ontology.get_display_label(parent), parent, _format_path(batch, parent)
        rows.append(ProposalRow(rank, label, parent_id, 1.0, "accepted", path, reason="accepted in review"))
    return rows


def _format_synonyms(synonyms: Sequence[str]) -> str:
    "Return `synonyms` in the plainest form that `split_cell` reads back unchanged."
    for cell in "|".join(synonyms), "|".join(synonyms) + "|":
        if split_cell(cell) == tuple(synonyms):
            return cell
    return json.dumps(synonyms, ensure_ascii=False)


def _distribute_notes(notes: Mapping[tuple[str, str], str], rows: Sequence[ProposalRow]) -> list[str]:
    """Return the cell of a reviewer's column for each of a request's `rows`; `notes` has them by parent (label, ID).

    A value that all of the request's rows had stays on all. A note on a parent that is no longer proposed moves to the
    first row, after that parent's label.
    """
    if len(notes) > 1 and len(set(notes.values())) == 1:
        return [next(iter(notes.values())) for _ in rows]
    row_notes: list[list[str]] = [[] for _ in rows]
    for (label, parent_id), note in notes.items():
        matches = (row.parent_id == parent_id if parent_id else row.parent == label for row in rows)
        row_index = next((index for index, is_match in enumerate(matches) if is_match), None)
        if row_index is None and note:
            row_notes[0].append(f"{label}: {note}" if label and len(notes) > 1 else note)
        elif row_index is not None and note:
            row_notes[row_index].append(note)
    # A note that an earlier round has moved already is part of a later one.
    return [
        "; ".join(note for note in dict.fromkeys(cell) if not any(note != other and note in other for other in cell))
        for cell in row_notes
    ]


def build_proposal_table(batch: RequestBatch, proposals: Mapping[Request, Sequence[ProposalRow]]) -> pd.DataFrame:
    """Return the `COLUMNS` for each request of `batch`, with `proposals` for those that are still open.

    A `sense` column follows if a label has several meanings, and then any columns that reviewers have added.
    """
    references = batch.build_references()
    note_columns = list(dict.fromkeys(name for request in batch.requests for name in request.notes))
    records = []
    for request in batch.requests:
        term = request.term
        rows = _build_decided_rows(batch, request, references) or proposals.get(request)
        rows = rows or [ProposalRow(status="unsure", reason="no parent is likely enough")]
        notes = [_distribute_notes(request.notes.get(name, {}), rows) for name in note_columns]
        details = term.id, term.definition, _format_synonyms(term.synonyms), request.sense
        records += [(term.label, *row, *details, *row_notes) for row, *row_notes in zip(rows, *notes)]
    table = pd.DataFrame(records, columns=[*COLUMNS, "sense", *note_columns])
    if not any(request.sense for request in batch.requests):
        table = table.drop(columns="sense")
    return table.astype({"rank": "Int64", "probability": float})


def add_decision_column(proposals: pd.DataFrame) -> pd.DataFrame:
    "Return `proposals` with a `decision` column, which is blank but for the rows that an earlier round accepted."
    table = proposals.copy()
    decisions = [Decision.ACCEPTED.value if status == "accepted" else "" for status in table["status"]]
    table.insert(COLUMNS.index("status"), "decision", decisions)
    return table


def get_summary_columns(proposals: pd.DataFrame) -> list[str]:
    "Return the columns of `proposals` that fit on a screen."
    return [name for name in _SUMMARY_COLUMNS if name in proposals]
