"""The container of a reviewer's decisions, and the constraints that they put on predictions."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import astuple, dataclass
from functools import cached_property
from typing import Any, Self

from epboxe.core.terms import Decision, Pair, casefold_label
from epboxe.ontology.model import Ontology
from epboxe.tables.pair_tables import PairSource, merge_pairs, read_pairs
from epboxe.text.match_keys import make_match_key

type KeyFunction = Callable[[str], str]


def make_node_key(label: str) -> str:
    "Return the match key of `label`, or `label` itself if it has no word."
    return make_match_key(label) or label


@dataclass
class _DecisionGraph:
    hypernyms: dict[Decision, dict[str, list[str]]]  # by decision and node key of the term
    accepted_edges: Ontology  # whose IDs are the node keys
    hypernym_labels: dict[str, str]  # the first spelling of each hypernym


class DecisionSet:
    """An immutable, ordered set of decided pairs, in which the last decision on a pair wins.

    `label_key` tells which of `pairs` are the same pair. The constraints are computed on a graph whose nodes are the
    `node_key` of the labels, which by default is the key under which candidates are matched in text.
    """

    def __init__(
        self,
        pairs: Iterable[Pair] = (),
        *,
        label_key: KeyFunction = casefold_label,
        node_key: KeyFunction = make_node_key,
    ) -> None:
        self.label_key = label_key
        self.node_key = node_key
        self._pairs = merge_pairs(pairs, label_key)

    @classmethod
    def read(cls, sources: PairSource | None, *, language: str = "en") -> Self:
        "Read `sources`, the earliest round first, as `read_pairs` does; `language` selects an ontology's labels."
        return cls(() if sources is None else read_pairs(sources, language=language))

    @classmethod
    def from_rows(cls, rows: Iterable[Iterable[Any]]) -> Self:
        "Load the `rows` of a saved model: term, hypernym, type, accepted and, optionally, too_general."
        return cls(Pair(*row) for row in rows)

    def to_rows(self) -> list[tuple[Any, ...]]:
        "Return the JSON-compatible rows that `from_rows` loads."
        return [astuple(pair) for pair in self]

    def __iter__(self) -> Iterator[Pair]:
        return iter(self._pairs.values())

    def __len__(self) -> int:
        return len(self._pairs)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, DecisionSet) and self._pairs == other._pairs

    def __repr__(self) -> str:
        counts = ", ".join(f"{len(self.select_pairs(decision))} {decision}" for decision in Decision)
        return f"DecisionSet({counts})"

    def _make_pair_key(self, term: str, hypernym: str) -> tuple[str, str]:
        return self.label_key(term), self.label_key(hypernym)

    def merge(self, later_pairs: Iterable[Pair]) -> Self:
        "Return a set in which `later_pairs` are added, and override the earlier decisions on the same pairs."
        return type(self)([*self, *later_pairs], label_key=self.label_key, node_key=self.node_key)

    def withdraw(self, pairs: Iterable[Pair]) -> Self:
        "Return a set without any decision on `pairs`."
        withdrawn_keys = {self._make_pair_key(pair.term, pair.hypernym) for pair in pairs}
        remaining_pairs = (pair for key, pair in self._pairs.items() if key not in withdrawn_keys)
        return type(self)(remaining_pairs, label_key=self.label_key, node_key=self.node_key)

    def select_pairs(self, *decisions: Decision) -> list[Pair]:
        "Return the pairs that have one of `decisions`."
        return [pair for pair in self if pair.decision in decisions]

    def get_decision(self, term: str, hypernym: str) -> Decision | None:
        "Return the explicit decision on the labels `term` and `hypernym`, or None."
        pair = self._pairs.get(self._make_pair_key(term, hypernym))
        return None if pair is None else pair.decision

    @cached_property
    def _graph(self) -> _DecisionGraph:
        hypernyms: dict[Decision, dict[str, list[str]]] = {decision: defaultdict(list) for decision in Decision}
        hypernym_labels: dict[str, str] = {}
        for pair in self:
            hypernym_key = self.node_key(pair.hypernym)
            hypernyms[pair.decision][self.node_key(pair.term)].append(hypernym_key)
            hypernym_labels.setdefault(hypernym_key, pair.hypernym)
        edges = [(key, parent) for key, parents in hypernyms[Decision.ACCEPTED].items() for parent in parents]
        return _DecisionGraph(hypernyms, Ontology.from_edges(edges), hypernym_labels)

    def get_hypernym_label(self, key: str) -> str:
        "Return the first spelling of the hypernym whose node key is `key`."
        return self._graph.hypernym_labels[key]

    def get_hypernyms(self, keys: Iterable[str], *decisions: Decision) -> list[str]:
        "Return the node keys of the hypernyms that have one of `decisions` for a term in `keys`."
        edges = self._graph.hypernyms
        return [hypernym for key in keys for decision in decisions for hypernym in edges[decision].get(key, ())]

    def find_ancestors(self, keys: Iterable[str]) -> list[str]:
        "Return the node keys `keys`, followed by their ancestors along accepted pairs, the nearest first."
        keys = dict.fromkeys(keys)
        return [*keys, *self._graph.accepted_edges.get_ancestors(*keys)]

    def find_descendants(self, keys: Iterable[str]) -> list[str]:
        "Return the node keys `keys`, followed by their descendants along accepted pairs, the nearest first."
        keys = dict.fromkeys(keys)
        return [*keys, *self._graph.accepted_edges.get_descendants(*keys)]

    def find_excluded(self, keys: Iterable[str]) -> set[str]:
        """Return the node keys that must not be proposed as hypernyms of the term whose node keys are `keys`.

        Is-a is transitive and antisymmetric. If a cello is a string instrument, a string instrument is no cello. If a
        cello is no genre, then neither a cello nor a string instrument is a genre or any kind of genre. A hypernym that
        is too general is excluded for its own term only, and its descendants remain candidates.
        """
        keys = list(keys)
        descendants = self.find_descendants(keys)
        false_hypernyms = self.find_descendants(self.get_hypernyms(descendants, Decision.REJECTED))
        return {*descendants, *false_hypernyms, *self.get_hypernyms(keys, Decision.TOO_GENERAL)}

    def find_cycle(self) -> list[str]:
        "Return the node keys along one cycle of accepted pairs, each a child of the next; empty if there is none."
        return self._graph.accepted_edges.find_cycle()
