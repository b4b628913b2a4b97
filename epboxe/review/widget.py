"""A notebook widget to decide on suggestions. The decisions are a data frame, and the widget is a view of it."""

from collections.abc import Callable
from functools import partial
from html import escape
from pathlib import Path
from typing import Any

import pandas as pd

from epboxe.core.errors import EpboxeError, require_extra
from epboxe.core.storage import PathLike, hash_file
from epboxe.core.terms import Decision, casefold_label
from epboxe.exports import escape_control_characters, get_format_from_suffix, write_table
from epboxe.spreadsheets.cells import format_cell
from epboxe.spreadsheets.decisions import DecisionParser, parse_decision

# The label of each decision's button, and its style while it is selected.
_BUTTONS = {
    Decision.ACCEPTED: ("Accept", "success"),
    Decision.REJECTED: ("Reject", "danger"),
    Decision.TOO_GENERAL: ("Too general", "warning"),
}


def _get_column(frame: pd.DataFrame, *names: str) -> list[str]:
    "Return the text of the first of the columns `names` that `frame` has; blank cells if it has none."
    for name in names:
        if name in frame:
            return [format_cell(value) for value in frame[name]]
    return [""] * len(frame)


def _parse_decisions(frame: pd.DataFrame) -> list[Decision | None]:
    "Return the decision that each row of `frame` already has."
    statuses = _get_column(frame, "status")
    decisions = DecisionParser().parse_column(
        dict(enumerate(_get_column(frame, "decision"), 1)),
        lambda row_number, problem: EpboxeError(f"the DataFrame, row {row_number}: {problem}"),
        prefilled_rows={row_number for row_number, status in enumerate(statuses, 1) if status == Decision.ACCEPTED},
    )
    return [decisions.get(row_number) for row_number in range(1, len(frame) + 1)]


def _format_suggestion(row: pd.Series[Any]) -> str:
    "Return `row` as HTML. Its text comes from the corpus and is escaped; the CSS classes disable Jupyter's `$` math."
    term, hypernym, evidence, source = (
        escape(escape_control_characters(format_cell(row.get(name, row.get(alternative)))))
        for name, alternative in [("term", ""), ("hypernym", "parent"), ("evidence", "reason"), ("source", "path")]
    )
    probability = f" ({float(row['probability']):.0%})" if format_cell(row.get("probability")) else ""
    return (
        '<div class="tex2jax_ignore mathjax_ignore" style="line-height: 1.4; margin-bottom: 0.5em">'
        f"{term} → <b>{hypernym}</b>{probability}<br><small>{evidence} <i>{source}</i></small></div>"
    )


class Review:
    """The suggestions in `frame`, to be marked accepted, rejected or too general, `page_size` rows at a time.

    Only the widget needs `ipywidgets`; `mark` and `save` work without it. A second click on a button clears the mark.
    """

    def __init__(self, frame: pd.DataFrame, page_size: int = 10) -> None:
        if "term" not in frame or ("hypernym" not in frame and "parent" not in frame):
            raise EpboxeError(f"frame needs the columns 'term' and 'hypernym' or 'parent', and has {list(frame)}")
        if page_size < 1:
            raise EpboxeError(f"page_size must be 1 or more, not {page_size}")
        self._frame = frame.reset_index(drop=True)
        self._decisions = _parse_decisions(frame)
        self._terms = _get_column(frame, "term")
        self._senses = _get_column(frame, "sense")
        self._hypernyms = [casefold_label(label) for label in _get_column(frame, "hypernym", "parent")]
        self._parent_ids = [casefold_label(parent_id) for parent_id in _get_column(frame, "parent_id")]
        self._saved_hashes: dict[Path, str] = {}
        self._page_size = page_size
        self._page_index = 0
        self._view: _PageView | None = None

    @property
    def frame(self) -> pd.DataFrame:
        "A copy of the suggestions with the decisions so far, to pass as `train`."
        return self._frame.assign(decision=[str(decision or "") for decision in self._decisions])

    def mark(
        self,
        term: str,
        hypernym: str,  # a label, or a parent's ID
        decision: str | bool | None,  # `accepted`, `rejected`, `too general` or a synonym; blank clears the mark
        *,
        sense: int | str | None = None,  # the value under `sense`, where several requests have the label `term`
    ) -> None:
        "Record a decision on one suggestion."
        parsed_decision = parse_decision(format_cell(decision))
        for row_index in self._find_rows(term, hypernym, format_cell(sense)):
            self._decisions[row_index] = parsed_decision
        self._refresh_view()

    def _find_rows(self, term: str, hypernym: str, sense: str) -> list[int]:
        "Return the indices of the rows of one suggestion, or raise if there is no such suggestion or several."
        term_key, hypernym_key = casefold_label(term), casefold_label(hypernym)
        term_rows = [
            index
            for index, label in enumerate(self._terms)
            if casefold_label(label) == term_key and sense in ("", self._senses[index])
        ]
        term_rows = [index for index in term_rows if self._terms[index] == term] or term_rows
        rows = [
            index
            for index in term_rows
            if hypernym_key and hypernym_key in (self._hypernyms[index], self._parent_ids[index])
        ]
        if not rows:
            raise EpboxeError(f"{hypernym!r} is not among the suggestions for {term!r}: check the spelling")
        if len({(self._terms[index], self._senses[index]) for index in rows}) > 1:
            raise EpboxeError(f"several terms have the label {term!r}: pass the exact spelling, or sense=")
        if len({self._parent_ids[index] for index in rows}) > 1:
            raise EpboxeError(f"several parents of {term!r} have the label {hypernym!r}: pass the parent's ID")
        return rows

    def save(self, path: PathLike) -> None:
        "Write a review file to `path`. Decisions in an existing file are replaced only if this review wrote them."
        format = get_format_from_suffix(path)
        if format is None:
            raise EpboxeError(f"{path}: end the name in .xlsx, .csv, .tsv or .jsonl")
        file = Path(path).resolve()
        is_own_file = file.is_file() and self._saved_hashes.get(file) == hash_file(file)
        write_table(self.frame, format, path, force=is_own_file)
        self._saved_hashes[file] = hash_file(file)

    @property
    def widget(self) -> Any:
        "The `ipywidgets` view: a line for each suggestion on the page, then the pager. It is built on first use."
        if self._view is None:
            self._view = _PageView(self._page_size, self._toggle_decision, self._change_page)
            self._refresh_view()
        return self._view.box

    def _toggle_decision(self, line_index: int, decision: Decision) -> None:
        row_index = self._page_index * self._page_size + line_index
        self._decisions[row_index] = None if self._decisions[row_index] is decision else decision
        self._refresh_view()

    def _change_page(self, step: int) -> None:
        last_page_index = (len(self._frame) - 1) // self._page_size
        self._page_index = max(0, min(self._page_index + step, last_page_index))
        self._refresh_view()

    def _refresh_view(self) -> None:
        if self._view is not None:
            self._view.render_page(self._frame, self._decisions, self._page_index * self._page_size, repr(self))

    def __repr__(self) -> str:
        counts = [
            f"{self._decisions.count(decision)} {decision}"
            for decision in Decision
            if decision is not Decision.TOO_GENERAL or decision in self._decisions
        ]
        return f"{len(self._decisions)} suggestions: {', '.join(counts)}"

    def _repr_mimebundle_(self, **options: Any) -> Any:
        return {**self.widget._repr_mimebundle_(**options), "text/plain": repr(self)}


class _PageView:
    "The controls of one page of `page_size` lines, which are refilled for each page however long the review is."

    def __init__(
        self, page_size: int, on_decision: Callable[[int, Decision], None], on_page_change: Callable[[int], None]
    ) -> None:
        widgets = require_extra("ipywidgets", "notebook")

        def create_button(label: str, callback: Callable[[], None]) -> Any:
            button = widgets.Button(description=label, layout={"width": "8.5em", "flex": "none"})
            button.on_click(lambda _button: callback())
            return button

        self.lines = []
        for line_index in range(page_size):
            buttons = [
                create_button(label, partial(on_decision, line_index, decision))
                for decision, (label, _) in _BUTTONS.items()
            ]
            self.lines.append(widgets.HBox([*buttons, widgets.HTML()]))
        previous_button = create_button("Previous", partial(on_page_change, -1))
        next_button = create_button("Next", partial(on_page_change, 1))
        self.pager = widgets.HBox([previous_button, next_button, widgets.Label()])
        self.box = widgets.VBox()

    def render_page(self, frame: pd.DataFrame, decisions: list[Decision | None], start: int, summary: str) -> None:
        "Show the rows of `frame` from index `start`, with their `decisions`, and `summary` in the pager."
        row_indices = range(start, min(start + len(self.lines), len(frame)))
        for row_index, line in zip(row_indices, self.lines):
            *buttons, description = line.children
            for button, (decision, (_, style)) in zip(buttons, _BUTTONS.items()):
                is_selected = decisions[row_index] is decision
                button.button_style = style if is_selected else ""
                button.icon = "check" if is_selected else ""
            description.value = _format_suggestion(frame.iloc[row_index])
        previous_button, next_button, status = self.pager.children
        previous_button.disabled = start == 0
        next_button.disabled = row_indices.stop == len(frame)
        status.value = f"{min(start + 1, row_indices.stop)}–{row_indices.stop} of {summary}"
        self.box.children = [*self.lines[: len(row_indices)], self.pager]
