"""The one parser of decision cells, for pair tables, reviews of placements and the review widget."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

from epboxe.core.errors import EpboxeError, log
from epboxe.core.terms import Decision, casefold_label

# The second line of each is how spreadsheets in other languages save a boolean.
_TRUE_WORDS = "accepted accept yes y true t 1 1.0 ok correct right approved ✓ ✔ ✅ ☑".split()
_TRUE_WORDS += "wahr vrai verdadero vero verdadeiro waar".split()
_FALSE_WORDS = "rejected reject no n false f 0 0.0 -1 wrong incorrect ✗ ✘ ❌ ✖".split()
_FALSE_WORDS += "falsch faux falso onwaar".split()
_X_MARK = "x"  # a check mark on its own, and a cross next to another mark of acceptance
_EMOJI_SELECTOR = "\ufe0f"
_DECISION_HINT = "write accepted, rejected or too general, or leave it blank"

DECISION_WORDS: dict[str, Decision] = {
    **dict.fromkeys([*_TRUE_WORDS, _X_MARK], Decision.ACCEPTED),
    **dict.fromkeys(_FALSE_WORDS, Decision.REJECTED),
    **dict.fromkeys(["too general", "too_general", "too-general", "too broad", "too vague"], Decision.TOO_GENERAL),
}

type ErrorFactory = Callable[[int, str], EpboxeError]  # from a row number and a problem, as `Table.make_error`


def normalize_mark(cell: str) -> str:
    "Return `cell` in the form of the keys of `DECISION_WORDS`."
    return casefold_label(cell.replace(_EMOJI_SELECTOR, ""))


def is_true(cell: str) -> bool:
    "Return whether `cell` of a boolean column, such as `obsolete`, is set."
    return DECISION_WORDS.get(normalize_mark(cell)) is Decision.ACCEPTED


def parse_decision(cell: str) -> Decision | None:
    "Parse one `cell` without the context of its column; None if it is blank."
    mark = normalize_mark(cell)
    if mark and mark not in DECISION_WORDS:
        raise EpboxeError(f"the decision {cell[:40]!r} is not clear: {_DECISION_HINT}")
    return DECISION_WORDS.get(mark)


@dataclass
class DecisionParser:
    "Parses the decision columns of tables that are read together, in which `x` must have one meaning."

    x_decision: Decision | None = None  # the meaning of `x` in the columns parsed so far

    def parse_column(
        self, cells: Mapping[int, str], make_error: ErrorFactory, prefilled_rows: Collection[int] = ()
    ) -> dict[int, Decision]:
        """Return the decision of each non-blank cell of `cells`, by row number.

        `prefilled_rows` are the rows that epboxe wrote as accepted: they do not show which marks the reviewer uses.
        """
        decisions = {}
        for row_number, cell in cells.items():
            try:
                decision = parse_decision(cell)
            except EpboxeError as error:
                raise make_error(row_number, str(error)) from None
            if decision is not None:
                decisions[row_number] = decision
        x_rows = {row_number for row_number in decisions if normalize_mark(cells[row_number]) == _X_MARK}
        if not x_rows:
            return decisions
        other_decisions = {
            decision
            for row_number, decision in decisions.items()
            if row_number not in x_rows and (row_number not in prefilled_rows or decision is not Decision.ACCEPTED)
        }
        x_decision = _infer_x_decision(other_decisions, replaces_acceptance=not x_rows.isdisjoint(prefilled_rows))
        if x_decision is None or self.x_decision not in (None, x_decision):
            raise make_error(min(x_rows), "'x' may be a check mark or a cross here: write accepted or rejected")
        if x_decision is Decision.REJECTED:
            log.warning(make_error(min(x_rows), "'x' is read as rejected, since other rows have a mark of acceptance"))
        self.x_decision = x_decision
        return decisions | dict.fromkeys(x_rows, x_decision)


def _infer_x_decision(other_decisions: set[Decision], replaces_acceptance: bool) -> Decision | None:
    """Infer the meaning of `x` from the `other_decisions` that the reviewer wrote in its column; None if ambiguous.

    `replaces_acceptance` is whether an `x` was written over a prefilled acceptance.
    """
    if Decision.ACCEPTED in other_decisions:
        return None if Decision.REJECTED in other_decisions else Decision.REJECTED
    return None if replaces_acceptance else Decision.ACCEPTED
