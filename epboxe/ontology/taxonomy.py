"""A forest of terms, and the metrics that compare two of them."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property

import numpy as np
import pandas as pd

from epboxe.core.errors import EpboxeError
from epboxe.core.storage import Array
from epboxe.core.terms import Pair, Term, casefold_label
from epboxe.exports import escape_control_characters
from epboxe.ontology.labels import normalize_label
from epboxe.ontology.model import Ontology

ROOT = -1  # the parent index of a term with no parent
TREE_METRICS = ("precision", "recall", "ancestor F1", "edge F1")


class EdgeBasis(StrEnum):
    """What supports an edge, the strongest first."""

    STATED = "stated"  # a sentence of the corpus says so
    HEAD_NOUN = "head noun"  # the term ends in its parent
    INFERRED = "inferred"  # only the ranker's other features


@dataclass(frozen=True)
class EdgeEvidence:
    """The basis of an edge, and a sentence of the corpus: one that states the edge, or else one that uses the term."""

    basis: EdgeBasis
    sentence: str = ""
    source: str = ""  # the file and line of `sentence`
    spans: tuple[tuple[int, int], ...] = ()  # the characters of `sentence` that name the term and the parent

    def format_quotation(self) -> str:
        """Return the basis, followed by any sentence and its source."""
        return f'{self.basis}: "{self.sentence}" ({self.source})' if self.sentence else str(self.basis)


@dataclass(frozen=True, repr=False)
class Taxonomy:
    """A tree or forest of terms. It prints as an indented list, with each level in alphabetical order.

    One that extends known edges keeps their additional parents too, and marks each edge that it adds. All keys and
    parents are indices into `terms`.
    """

    terms: list[Term]
    parents: list[int]  # the first parent of each term, or `ROOT`
    further: dict[int, list[int]] = field(default_factory=dict)  # additional parents, which only known edges give
    iris: dict[int, str] = field(default_factory=dict)  # of the concepts of a known ontology
    added: frozenset[int] | None = None  # if some edges were known, the terms whose edge was not
    probabilities: dict[int, float] | None = None  # the probability of each edge that a ranker chose, by its child
    evidence: dict[int, EdgeEvidence] = field(default_factory=dict)  # of those edges, if the model has a corpus

    def get_parents(self, index: int) -> list[int]:
        """Return all parents of the term at `index`; `[ROOT]` for a root."""
        return [self.parents[index], *self.further.get(index, ())]

    @cached_property
    def children(self) -> dict[int, list[int]]:
        """The children of each term and of `ROOT`, by first parents, in alphabetical order."""
        children: dict[int, list[int]] = {index: [] for index in range(ROOT, len(self.terms))}
        for index in sorted(range(len(self.terms)), key=lambda index: casefold_label(self.terms[index].label)):
            children[self.parents[index]].append(index)
        return children

    def walk(self) -> Iterator[tuple[int, int]]:
        """Yield the index and depth of each term, in preorder."""
        stack = [(index, 0) for index in reversed(self.children[ROOT])]
        while stack:
            index, depth = stack.pop()
            yield index, depth
            stack += [(child, depth + 1) for child in reversed(self.children[index])]

    def count_descendants(self) -> list[int]:
        """Return the number of terms below each term, by first parents."""
        counts = [0] * len(self.terms)
        for index, _ in reversed(list(self.walk())):
            if self.parents[index] != ROOT:
                counts[self.parents[index]] += counts[index] + 1
        return counts

    def select_terms(self, indices: Iterable[int]) -> Taxonomy:
        """Return the taxonomy of the terms at `indices`, in that order, each under its nearest ancestor among them."""
        new_indices = {int(index): new_index for new_index, index in enumerate(indices)}
        parents = []
        for index in new_indices:
            ancestor = self.parents[index]
            while ancestor != ROOT and ancestor not in new_indices:
                ancestor = self.parents[ancestor]
            parents.append(new_indices.get(ancestor, ROOT))
        return Taxonomy([self.terms[index] for index in new_indices], parents)

    def frame(self, marks: bool = False, sentences: bool = False) -> pd.DataFrame:
        """Return a row of `term` and `parent` for each edge and root, with `term_id` and `parent_id` if there are IDs.

        `marks` adds the columns `added` and `probability`, where they apply. `sentences` adds `evidence`, `sentence`
        and `source`.
        """
        edges = [(child, parent) for child, _ in self.walk() for parent in self.get_parents(child)]
        rows = []
        for child, parent in edges:
            term = self.terms[child]
            parent_term = Term("") if parent == ROOT else self.terms[parent]
            rows.append((term.label, parent_term.label, term.id, parent_term.id))
        table = pd.DataFrame(rows, columns=["term", "parent", "term_id", "parent_id"])
        if not any(term.id for term in self.terms):
            table = table[["term", "parent"]]
        if marks and self.added is not None:
            table["added"] = ["yes" if child in self.added else "" for child, _ in edges]
        if marks and self.probabilities is not None:
            table["probability"] = [round(self.probabilities.get(child, np.nan), 3) for child, _ in edges]
        if sentences:
            for column, attribute in {"evidence": "basis", "sentence": "sentence", "source": "source"}.items():
                table[column] = [str(getattr(self.evidence.get(child), attribute, "")) for child, _ in edges]
        return table

    def format_annotation(self, index: int) -> str:
        """Return the text after the label at `index`: its additional parents, if its edge was added, and how likely."""
        notes = []
        if self.further.get(index):
            notes.append("also under " + ", ".join(self.terms[parent].label for parent in self.further[index]))
        if self.added and index in self.added:
            notes.append("added")
        if self.probabilities and index in self.probabilities:
            notes.append(f"{self.probabilities[index]:.0%}")
        return "".join(f" ({note})" for note in notes)

    def format_outline(self, sentences: bool = False) -> str:
        """Return the indented list. With `sentences`, a line with an edge's evidence follows its term."""
        lines = []
        for index, depth in self.walk():
            term = self.terms[index]
            id_suffix = f" [{term.id}]" if term.id else ""
            lines.append("  " * depth + term.label + id_suffix + self.format_annotation(index))
            if sentences and index in self.evidence and self.evidence[index].sentence:
                lines.append("  " * depth + "  > " + self.evidence[index].format_quotation())
        return escape_control_characters("\n".join(lines))

    def __repr__(self) -> str:
        return self.format_outline()


def build_taxonomy_from_pairs(pairs: Sequence[Pair]) -> Taxonomy:
    """Return the taxonomy of the accepted `pairs`.

    They may list every ancestor of a term or only its parent: of several hypernyms, the deepest is the parent.
    """
    terms: dict[str, Term] = {}
    graph = Ontology()
    for pair in pairs:
        child_key = normalize_label(pair.term)
        parent_key = normalize_label(pair.hypernym)
        if pair.accepted and child_key != parent_key:
            previous_type = terms[child_key].type if child_key in terms else ""
            terms[child_key] = Term(pair.term, pair.type or previous_type)
            terms.setdefault(parent_key, Term(pair.hypernym))
            graph.add_edge(child_key, parent_key)
    if cycle := graph.find_cycle():
        labels = graph.format_cycle(cycle, lambda key: terms[key].label)
        raise EpboxeError(f"the pairs hold a cycle, {labels}: remove one of them")
    indices = {key: index for index, key in enumerate(graph.get_topological_order())}
    parents: list[int] = []
    depths = {ROOT: -1}
    for key, index in indices.items():
        parent = max((indices[parent] for parent in graph.get_parents(key)), key=depths.__getitem__, default=ROOT)
        depths[index] = depths[parent] + 1
        parents.append(parent)
    return Taxonomy([terms[key] for key in indices], parents)


def split_into_subtrees(taxonomy: Taxonomy, size: int = 50) -> list[Taxonomy]:
    """Return trees of 2 to `size` terms that hold every edge of `taxonomy` once, since scorers train on small trees."""
    pending_children = {index: deque(children) for index, children in taxonomy.children.items()}
    roots = deque(taxonomy.children[ROOT])
    subtrees = []
    while roots:
        indices = [roots.popleft()]
        for index in indices:
            while pending_children[index] and len(indices) < size:
                indices.append(pending_children[index].popleft())
        roots.extend(index for index in indices if pending_children[index])
        if len(indices) > 1:
            subtrees.append(taxonomy.select_terms(indices))
    return subtrees


def compute_ancestor_matrix(parents: Sequence[int] | Array) -> Array:
    """Return whether each column is an ancestor of each row, shape (terms, terms), from the indices of `parents`."""
    term_count = len(parents)
    # `ROOT` indexes one extra column, and is its own parent.
    is_ancestor = np.zeros((term_count, term_count + 1), bool)
    padded_parents = np.array([*parents, ROOT], int)
    ancestors = padded_parents[:-1]
    for _ in range(term_count):
        if (ancestors == ROOT).all():
            break
        is_ancestor[np.arange(term_count), ancestors] = True
        ancestors = padded_parents[ancestors]
    return is_ancestor[:, :-1]


def _compute_percentage(count: int, total: float) -> float:
    return 100 * count / total if total else 0.0


def compare_trees(gold: Sequence[int], predicted: Sequence[int]) -> list[float]:
    """Return the `TREE_METRICS` of the parent indices `predicted` against `gold`, in percent.

    Precision, recall and ancestor F1 count (term, ancestor) pairs (Bansal et al., 2014). Edge F1 counts only parents.
    """
    gold_ancestors = compute_ancestor_matrix(gold)
    predicted_ancestors = compute_ancestor_matrix(predicted)
    gold_count = int(gold_ancestors.sum())
    predicted_count = int(predicted_ancestors.sum())
    correct_count = int((gold_ancestors & predicted_ancestors).sum())
    edge_count = sum(parent != ROOT for parent in [*gold, *predicted])
    correct_edge_count = sum(
        gold_parent == predicted_parent != ROOT for gold_parent, predicted_parent in zip(gold, predicted, strict=True)
    )
    return [
        _compute_percentage(correct_count, predicted_count),
        _compute_percentage(correct_count, gold_count),
        _compute_percentage(correct_count, (predicted_count + gold_count) / 2),
        _compute_percentage(int(correct_edge_count), int(edge_count) / 2),
    ]
