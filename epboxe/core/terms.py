"""The term, the pair and the decision that every command reads, and the normalization of their text."""

import unicodedata
from dataclasses import dataclass
from enum import StrEnum
from typing import Self

MAX_TERM_CHARACTERS = 300
_ENTITY_TYPES = ("entity", "individual", "instance")


@dataclass(frozen=True)
class Term:
    "A term as its user wrote it, with the other fields of its row in a term sheet."

    label: str
    type: str = ""  # such as Concept or Entity
    id: str = ""
    synonyms: tuple[str, ...] = ()
    definition: str = ""


class Decision(StrEnum):
    "A reviewer's decision on a pair. Each value is the text that a review file holds."

    ACCEPTED = "accepted"
    REJECTED = "rejected"  # false, and therefore false for every descendant of the hypernym too
    TOO_GENERAL = "too general"  # true but not useful: the hypernym is excluded, and its descendants are not


@dataclass(frozen=True)
class Pair:
    """A term and a hypernym, with the user's decision on them.

    Saved models store the fields as a row, in this order; rows without `too_general` load with its default.
    """

    term: str
    hypernym: str
    type: str = ""  # of the term
    accepted: bool = True
    too_general: bool = False  # only if `accepted` is False

    @classmethod
    def from_decision(cls, term: str, hypernym: str, decision: Decision, type: str = "") -> Self:
        "Build the pair of `term` and `hypernym` that carries `decision`."
        return cls(term, hypernym, type, decision is Decision.ACCEPTED, decision is Decision.TOO_GENERAL)

    @property
    def decision(self) -> Decision:
        "The decision that `accepted` and `too_general` encode."
        if self.accepted:
            return Decision.ACCEPTED
        return Decision.TOO_GENERAL if self.too_general else Decision.REJECTED


def normalize_whitespace(text: str) -> str:
    "Return `text` in composed Unicode form, with single spaces."
    return " ".join(unicodedata.normalize("NFC", text).split())


def normalize_apostrophes(text: str) -> str:
    "Return `text` with ASCII apostrophes in place of typographic ones."
    return text.replace("’", "'").replace("‘", "'").replace("ʼ", "'")


def casefold_label(text: str) -> str:
    """Return `text` without differences of case, whitespace, Unicode form and apostrophe.

    This is the key of a repeated row and of a candidate. `ontology.labels` decides whether two labels name one term.
    """
    return normalize_apostrophes(normalize_whitespace(text).casefold())


def is_entity(term: Term) -> bool:
    "Return whether `term` names an individual, which can have a parent but no children."
    return term.type.casefold() in _ENTITY_TYPES
