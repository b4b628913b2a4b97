"""The identity rule of terms, and the look-up of an ontology's concepts by name.

Hyphens between words, plurals and the case of ordinary words do not distinguish terms. Digits, brackets, charges and
the case of symbols do. `text.match_keys.make_match_key`, which finds a term in running text, ignores those too.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal

from epboxe.core.terms import Term, casefold_label, normalize_apostrophes
from epboxe.ontology.model import Ontology, select_by_language
from epboxe.text.match_keys import make_word_key, split_identifier

_MAX_ACRONYM_LETTERS = 3  # a longer word in upper case is taken for an ordinary word
_MAX_LISTED_CONCEPTS = 3
_SHORT_FUNCTION_WORDS = frozenset("An As At By In Is Of On Or To".split())
_CHARACTER_MAP = str.maketrans("‐‑‒–−", "-----", "®™\xad\u200b")
_WORD_HYPHEN = re.compile(r"(?<=[^\s(\-])-(?=\w)")
_SIGNED_MARKERS = re.compile(r"(?:\w+\d[+\-]){2,}")  # as in CD4-CD8+, where each hyphen is a sign
_ABBREVIATION_DOT = re.compile(r"(?<=[^\W\d])\.")
_TOKEN = re.compile(r"\w+|\S")
_PLURAL_ACRONYM = re.compile(r"(?<=[A-Z]{2})s$")


def _is_symbol(word: str) -> bool:
    "Return whether the case of `word` is significant, as in CO, Co, DNA and CoCl2."
    letters = "".join(filter(str.isalpha, word))
    if len(letters) < 2 or letters == letters.lower():
        return False
    if letters.isupper():
        return len(letters) <= _MAX_ACRONYM_LETTERS
    return len(letters) == 2 or not letters.istitle()


def _split_tokens(label: str) -> list[str]:
    "Split `label` into words and punctuation, without the hyphens that only join words."
    text = normalize_apostrophes(unicodedata.normalize("NFKC", label.translate(_CHARACTER_MAP)))
    tokens = []
    for chunk in text.split():
        if not _SIGNED_MARKERS.fullmatch(chunk):
            chunk = _WORD_HYPHEN.sub(" ", split_identifier(chunk))
        tokens += _TOKEN.findall(_ABBREVIATION_DOT.sub("", chunk))
    return tokens


@lru_cache(maxsize=1 << 16)
def normalize_label(label: str) -> str:
    "Return the identity key of `label`: two labels with the same key name the same term."
    tokens = _split_tokens(label)
    keys = []
    for token in tokens:
        is_function_word = len(tokens) > 1 and token in _SHORT_FUNCTION_WORDS
        if _is_symbol(token) and not is_function_word:
            keys.append(_PLURAL_ACRONYM.sub("", token))
        else:
            keys.append(make_word_key(token))
    return " ".join(keys) or label


def make_bucket_key(label: str) -> str:
    "Return a hash key that `label` shares with every label for which `is_same_label` holds."
    return normalize_label(label).casefold()


def _has_uniform_case(label: str) -> bool:
    "Return whether `label` is longer than a symbol and all in one case, so that its case carries no information."
    return (label.islower() or label.isupper()) and sum(map(str.isalpha, label)) > _MAX_ACRONYM_LETTERS


def is_same_label(first: str, second: str) -> bool:
    "Return whether `first` and `second` name one term. A label such as `cd4 t cell` matches symbols in any case."
    if normalize_label(first) == normalize_label(second):
        return True
    return make_bucket_key(first) == make_bucket_key(second) and any(map(_has_uniform_case, (first, second)))


type NameKind = Literal["label", "synonym", "loose synonym", "obsolete"]


class LabelIndex:
    "The concepts of `ontology` by their labels and synonyms in its language."

    def __init__(self, ontology: Ontology) -> None:
        self.ontology = ontology
        self._entries = defaultdict[tuple[NameKind, str], list[tuple[str, str]]](list)
        for concept_id, concept in ontology.concepts.items():
            kinds: tuple[NameKind, ...] = ("label", "synonym", "loose synonym")
            for kind, texts in zip(kinds, (concept.labels, concept.synonyms, concept.related)):
                for name in select_by_language(texts, ontology.language):
                    if concept.obsolete:
                        self._add_name("obsolete", name.removeprefix("obsolete "), concept_id)
                    else:
                        self._add_name(kind, name, concept_id)

    def _add_name(self, kind: NameKind, name: str, concept_id: str) -> None:
        self._entries[kind, make_bucket_key(name)].append((name, concept_id))

    def find_ids(self, name: str, kind: NameKind = "label") -> list[str]:
        "Return the IDs of the concepts that have `name` as a name of this `kind`, preferring the same spelling."
        entries = self._entries.get((kind, make_bucket_key(name)), [])
        matches = [(text, concept_id) for text, concept_id in entries if is_same_label(name, text)]
        same_spelling = [match for match in matches if casefold_label(match[0]) == casefold_label(name)]
        return list(dict.fromkeys(concept_id for _, concept_id in same_spelling or matches))

    def find_existing(self, term: Term) -> list[str]:
        "Return the IDs of the concepts that `term` is: by label, else by exact synonym, else by a synonym of `term`."
        concept_ids = self.find_ids(term.label) or self.find_ids(term.label, "synonym")
        return concept_ids or [concept_id for synonym in term.synonyms for concept_id in self.find_ids(synonym)]

    def format_concepts(self, concept_ids: Sequence[str]) -> str:
        "Return the labels and IDs of the first few of `concept_ids`, for a message."
        descriptions = []
        for concept_id in concept_ids[:_MAX_LISTED_CONCEPTS]:
            label = self.ontology.get_display_label(concept_id)
            descriptions.append(f"'{label}'" if label == concept_id else f"'{label}' ({concept_id})")
        return " and ".join(descriptions)

    def describe_name_conflict(self, label: str) -> str:
        "Return a note on the concepts that have nearly the name of a new term `label`; empty if there are none."
        if concept_ids := self.find_ids(label, "loose synonym"):
            return f"the name is a loose synonym of {self.format_concepts(concept_ids)}"
        if concept_ids := self.find_ids(label, "obsolete"):
            return f"{self.format_concepts(concept_ids)} had this name, and is obsolete"
        if entries := self._entries.get(("label", make_bucket_key(label))):
            return f"the name differs only in case from {self.format_concepts([entry[1] for entry in entries])}"
        return ""
