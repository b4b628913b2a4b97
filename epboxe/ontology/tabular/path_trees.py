"""From root-to-concept paths, which path columns, level columns and outlines all give, to concepts with IDs."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import NamedTuple

from epboxe.core.errors import log
from epboxe.core.terms import casefold_label
from epboxe.ontology.labels import is_same_label
from epboxe.ontology.model import Text
from epboxe.ontology.tabular.rows import ConceptRow
from epboxe.spreadsheets.limits import MAX_HIERARCHY_DEPTH, check_limit


class PathRow(NamedTuple):
    """A path, and the row that describes its last step."""

    steps: Sequence[str]
    row: ConceptRow
    step_ids: Sequence[str] = ()  # the ID of each step, if the layout has them


@dataclass(eq=False)
class _Node:
    """One position in the tree of all paths."""

    label: str
    key: str
    parent: _Node | None
    first_row: ConceptRow  # the first row whose path passes through it
    id: str = ""
    rows: list[ConceptRow] = field(default_factory=list)  # those whose path ends here
    children: dict[str, _Node] = field(default_factory=dict)

    def format_path(self) -> str:
        """Return the labels from the root to this node."""
        labels = []
        node: _Node | None = self
        while node is not None:
            labels.append(node.label)
            node = node.parent
        return " > ".join(reversed(labels))


def _make_slug(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.casefold())


def append_labels(paths: Sequence[PathRow]) -> list[PathRow]:
    """Return `paths` extended by their rows' labels, unless most already end in them.

    In `Boots | Clothing > Shoes` the path is the parent's; in `Shoes | clothing/shoes` it is the concept's own.
    """
    labelled_paths = [path for path in paths if path.row.labels]
    own_path_count = sum(
        bool(path.steps) and _make_slug(path.steps[-1]) == _make_slug(path.row.label) for path in labelled_paths
    )
    has_own_paths = 2 * own_path_count > len(labelled_paths)
    extended_paths = []
    for path in paths:
        if path.row.labels and not (has_own_paths and path.steps):
            path = path._replace(steps=[*path.steps, path.row.label])
        if path.steps:
            extended_paths.append(path)
    return extended_paths


def _assign_id(node: _Node, concept_id: str, row: ConceptRow, extra_rows: list[ConceptRow]) -> None:
    """Give `node` the `concept_id` of `row`. A second ID for one path is reserved through `extra_rows`."""
    if not node.id:
        node.id = concept_id
    elif concept_id and concept_id != node.id:
        extra_rows.append(ConceptRow(row.table, row.number, concept_id, is_concept=False))
        if len(extra_rows) == 1:
            message = "%s, row %d: %r has the IDs %r and %r: of a repeated path, the first ID is kept"
            log.warning(message, row.table.name, row.number, node.format_path(), node.id, concept_id)


def _build_nodes(paths: Iterable[PathRow], extra_rows: list[ConceptRow]) -> list[_Node]:
    """Return the nodes of the tree of `paths`, in order of first occurrence."""
    spellings: dict[str, list[str]] = defaultdict(list)

    def get_spellings(label: str) -> list[str]:
        return spellings[casefold_label(unicodedata.normalize("NFKC", label))]

    @cache
    def get_key(label: str) -> str:
        """Return the first spelling of `label`, which differs from it at most in insignificant case."""
        known_spellings = get_spellings(label)
        known_spellings.append(label)
        return next(other for other in known_spellings if other == label or is_same_label(other, label))

    nodes = []
    roots: dict[str, _Node] = {}
    for steps, row, step_ids in paths:
        check_limit(len(steps), MAX_HIERARCHY_DEPTH, "levels", row.table.name)
        node = None
        for depth, label in enumerate(steps):
            siblings = roots if node is None else node.children
            key = get_key(label)
            if key not in siblings and depth < len(steps) - 1:  # like a parent cell, an ancestor matches in any case
                key = next((other for other in get_spellings(label) if other in siblings), key)
            if key not in siblings:
                siblings[key] = _Node(row.table.validate_term(row.number, label), key, node, row)
                nodes.append(siblings[key])
            node = siblings[key]
            if depth < len(step_ids):
                _assign_id(node, step_ids[depth], row, extra_rows)
        if node is not None:
            _assign_id(node, row.id, row, extra_rows)
            node.rows.append(row)
    return nodes


def _is_unfolded_graph(nodes: Sequence[_Node]) -> bool:
    """Return whether `nodes` print a graph as a tree: a subtree is repeated, and each label has the same children."""
    child_keys: dict[str, set[str]] = {}
    repeats_subtree = False
    for node in nodes:
        repeats_subtree |= node.key in child_keys and bool(node.children)
        if child_keys.setdefault(node.key, set(node.children)) != node.children.keys():
            return False
    return repeats_subtree


def convert_paths(paths: Iterable[PathRow], merge_repeated_subtrees: bool = False) -> list[ConceptRow]:
    """Return a concept for each step of `paths`, under the step before it.

    A concept with no ID has its label as the ID. A label under two paths is two concepts, each with its path as the ID.
    A thesaurus instead prints a concept under each of its parents, with its whole subtree: with
    `merge_repeated_subtrees`, a file that does so throughout has one concept for each label.
    """
    extra_rows: list[ConceptRow] = []
    nodes = _build_nodes(paths, extra_rows)
    given_ids = {node.id for node in nodes} - {""}
    is_graph = merge_repeated_subtrees and not given_ids and _is_unfolded_graph(nodes)
    key_counts = Counter(node.key for node in nodes)
    rows = []
    for node in nodes:
        if is_graph:
            node.id = node.key
        elif not node.id:
            node.id = node.label if key_counts[node.key] == 1 and node.label not in given_ids else node.format_path()
        parent_ids = [] if node.parent is None else [node.parent.id]
        labels = next((row.labels for row in node.rows if row.labels), [Text(node.label)])
        for row in node.rows or [ConceptRow(node.first_row.table, node.first_row.number)]:
            rows.append(replace(row, id=node.id, labels=labels, parent_ids=parent_ids))
    return rows + extra_rows
