"""The graph of concepts that every ontology, thesaurus and category tree is read into."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple, Self

from epboxe.core.terms import Pair, Term, casefold_label, is_entity
from epboxe.ontology.graphs import Edge, group_connected_nodes, select_most_specific, traverse_breadth_first
from epboxe.ontology.iris import IRI, OBO, OBO_DEFINITION, OBO_SYNONYM, compress_iri, expand_id, get_id_space

MAX_LABELS_IN_MESSAGE = 8

_TAGS_WITH_SCRIPT = {"zh-tw": "zh-hant-tw", "zh-hk": "zh-hant-hk", "zh-cn": "zh-hans-cn", "zh-sg": "zh-hans-sg"}
_INEXACT_TAG_DISTANCE = 5
_UNTAGGED_DISTANCE = 10


class Text(NamedTuple):
    """A label, synonym or definition with its language tag, which is empty if the file gives none."""

    value: str
    language: str = ""


def _split_language_tag(tag: str) -> list[str]:
    normalized_tag = tag.lower().replace("_", "-")
    return _TAGS_WITH_SCRIPT.get(normalized_tag, normalized_tag).split("-")


def _compute_language_distance(tag: str, language: str) -> int | None:
    """Return how far `tag` is from the requested `language`, or None if it is another language."""
    subtags = _split_language_tag(tag)
    requested_subtags = _split_language_tag(language)
    if subtags == requested_subtags:
        return 0
    if subtags[0] != requested_subtags[0]:
        return None if tag else _UNTAGGED_DISTANCE
    matches = [subtag == requested for subtag, requested in zip(subtags, requested_subtags)]
    conflict_penalty = 0 if all(matches) else 1
    return _INEXACT_TAG_DISTANCE - sum(matches) + conflict_penalty


def select_by_language(texts: Iterable[Text], language: str) -> list[str]:
    """Return the distinct values of the `texts` that are in `language` or untagged.

    The exact tag comes first, then a narrower or wider one (`en-GB` for `en`), then any other of the same language,
    and last the texts with no tag.
    """
    distances = [(_compute_language_distance(text.language, language), text.value) for text in texts]
    matches = [(distance, value) for distance, value in distances if distance is not None]
    return list(dict.fromkeys(value for _, value in sorted(matches, key=lambda match: match[0])))


@dataclass
class Concept:
    """A class, a SKOS concept or an individual."""

    id: str  # a CURIE for OBO, else the IRI or the file's own ID, else the label
    iri: str = ""
    labels: list[Text] = field(default_factory=list)
    synonyms: list[Text] = field(default_factory=list)  # exact synonyms
    related: list[Text] = field(default_factory=list)  # broad, narrow and related synonyms, and hidden labels
    definitions: list[Text] = field(default_factory=list)
    parents: list[str] = field(default_factory=list)  # IDs, by is-a edges only
    obsolete: bool = False
    individual: bool = False
    imported: bool = False  # it belongs to another ontology

    def merge_annotations(self, other: Concept) -> None:
        """Append the texts of `other` that this concept lacks, and take over its IRI and flags."""
        self.iri = self.iri or other.iri
        self.labels = list(dict.fromkeys(self.labels + other.labels))
        self.synonyms = list(dict.fromkeys(self.synonyms + other.synonyms))
        self.related = list(dict.fromkeys(self.related + other.related))
        self.definitions = list(dict.fromkeys(self.definitions + other.definitions))
        self.obsolete |= other.obsolete
        self.individual |= other.individual


@dataclass(repr=False)
class Ontology:
    """A directed graph of concepts by ID, so two concepts that share a label stay apart.

    The order of `concepts`, and of each one's parents, is that of the file; rankings depend on it. Change edges
    through the methods, which keep the index of children current.
    """

    kind: str = "table"  # `obo`, `owl`, `skos` or `table`
    concepts: dict[str, Concept] = field(default_factory=dict)
    language: str = "en"  # of the labels to show
    name: str = ""  # its own name or IRI, or that of its concept scheme
    reserved_ids: set[str] = field(default_factory=set)  # IDs and IRIs in use for anything but a concept
    prefixes: dict[str, str] = field(default_factory=dict)  # the namespace of each declared prefix
    definition_property: str = OBO_DEFINITION
    synonym_property: str = OBO_SYNONYM
    source_format: str = ""  # such as `Turtle`, for messages
    has_relative_iris: bool = False  # some IDs are relative IRIs, which had no base; their `iri` is empty
    unread_imports: list[str] = field(default_factory=list)  # IRIs of imports that no local file provided
    _children: dict[str, list[str]] | None = field(default=None, init=False, compare=False)

    # Construction

    @classmethod
    def from_edges(cls, edges: Iterable[Edge]) -> Self:
        """Return the graph of `edges`, given as (child ID, parent ID). Its concepts have no labels."""
        ontology = cls()
        ontology.add_edges(edges)
        return ontology

    def add_concept(self, concept_id: str) -> Concept:
        """Return the concept `concept_id`, which is added if it is new."""
        if concept_id not in self.concepts:
            self.concepts[concept_id] = Concept(concept_id, self.get_iri(concept_id))
        return self.concepts[concept_id]

    def add_edge(self, child_id: str, parent_id: str) -> None:
        """Add an is-a edge from `child_id` to `parent_id`, and any new concept. A loop or a repeat adds no edge."""
        parent_ids = self.add_concept(child_id).parents
        self.add_concept(parent_id)
        if parent_id != child_id and parent_id not in parent_ids:
            parent_ids.append(parent_id)
            self._children = None

    def add_edges(self, edges: Iterable[Edge]) -> list[Edge]:
        """Add `edges` as `add_edge` does, in linear time, and return those that are new."""
        parent_sets: dict[str, set[str]] = {}
        new_edges = []
        for child_id, parent_id in edges:
            child = self.add_concept(child_id)
            self.add_concept(parent_id)
            if child_id not in parent_sets:
                parent_sets[child_id] = {child_id, *child.parents}
            if parent_id not in parent_sets[child_id]:
                parent_sets[child_id].add(parent_id)
                child.parents.append(parent_id)
                new_edges.append((child_id, parent_id))
        self._children = None
        return new_edges

    def add_pairs(self, pairs: Iterable[Pair], normalize: Callable[[str], str] = casefold_label) -> list[Edge]:
        """Add an edge for each accepted pair of `pairs`, and return the edges that are new.

        A label refers to the first concept whose label is equal under `normalize`. Any other label becomes a
        concept, with the label as its ID.
        """
        ids_by_label = self.index_labels(normalize)

        def resolve_label(label: str) -> Concept:
            concept_id = ids_by_label.setdefault(normalize(label), label)
            return self.concepts.setdefault(concept_id, Concept(concept_id, labels=[Text(label)]))

        edges = []
        for pair in pairs:
            if pair.accepted:
                child = resolve_label(pair.term)
                child.individual |= is_entity(Term(pair.term, pair.type))
                edges.append((child.id, resolve_label(pair.hypernym).id))
        return self.add_edges(edges)

    def merge(self, other: Ontology) -> None:
        """Add the concepts, edges, reserved IDs and prefixes of `other` after this ontology's own.

        Concepts with the same ID or IRI become one, so `ENVO:00000022` in OBO meets its IRI in OWL.
        """
        ids_by_iri = {concept.iri: concept.id for concept in self.concepts.values() if concept.iri}
        merged_ids = {}
        for concept in other.concepts.values():
            merged_id = ids_by_iri.get(concept.iri) or self._choose_id(concept)
            merged_ids[concept.id] = merged_id
            self.concepts.setdefault(merged_id, Concept(merged_id, imported=concept.imported))
            self.concepts[merged_id].merge_annotations(concept)
        self.add_edges((merged_ids[child_id], merged_ids[parent_id]) for child_id, parent_id in other.get_edges())
        self.reserved_ids |= other.reserved_ids
        self.prefixes = other.prefixes | self.prefixes
        self.has_relative_iris |= other.has_relative_iris
        self.unread_imports += other.unread_imports

    def _choose_id(self, concept: Concept) -> str:
        """Return the ID that `concept` of another ontology takes in the style of this one."""
        if self.kind == "obo":
            return compress_iri(concept.id)
        if self.kind in ("owl", "skos"):
            return concept.iri or concept.id
        return concept.id

    def share_parents(self, equivalences: Iterable[Edge]) -> None:
        """Give each live concept the parents of the concepts that `equivalences`, pairs of IDs, make equivalent to it.

        An edge that is implied already, or that would close a cycle, is not added. A concept with neither a label nor
        an edge is only a mapping to another vocabulary, and is left out.
        """
        linked_ids = {concept_id for edge in self.get_edges() for concept_id in edge}
        live_ids = {
            live_id for live_id in self.get_live_ids() if self.concepts[live_id].labels or live_id in linked_ids
        }
        for group in group_connected_nodes(equivalences):
            member_ids = dict.fromkeys(concept_id for concept_id in group if concept_id in live_ids)
            parent_ids = dict.fromkeys(parent for member in member_ids for parent in self.concepts[member].parents)
            lineages = {parent: {parent, *self.get_ancestors(parent)} for parent in parent_ids}
            for member_id in member_ids:
                ancestor_ids = set(self.get_ancestors(member_id))
                self.add_edges(
                    (member_id, parent_id)
                    for parent_id, lineage in lineages.items()
                    if parent_id not in ancestor_ids and lineage.isdisjoint(member_ids)
                )

    def remove_edges(self, edges: Iterable[Edge]) -> None:
        """Remove those of `edges` that exist."""
        removed_edges = set(edges)
        for child_id in {child_id for child_id, _ in removed_edges} & self.concepts.keys():
            child = self.concepts[child_id]
            child.parents = [parent_id for parent_id in child.parents if (child_id, parent_id) not in removed_edges]
        self._children = None

    def remove_redundant_edges(self, candidate_edges: Iterable[Edge] | None = None) -> None:
        """Remove the edges that a longer path implies; with `candidate_edges`, only those among them."""
        redundant_edges = set(self.find_redundant_edges())
        self.remove_edges(redundant_edges if candidate_edges is None else redundant_edges.intersection(candidate_edges))

    def remove_obsolete_concepts(self) -> None:
        """Remove the obsolete concepts, reserve their IDs, and move their children to their live parents."""
        live_parents = self.get_parent_map()
        self.reserved_ids |= self.concepts.keys() - live_parents.keys()
        self.concepts = {concept_id: self.concepts[concept_id] for concept_id in live_parents}
        for concept_id, parent_ids in live_parents.items():
            self.concepts[concept_id].parents = parent_ids
        self._children = None

    def mark_imported_concepts(self, main_ids: Iterable[str] = ()) -> None:
        """Set `imported` on the concepts outside the ontology's own ID space.

        That is the ID space that its name gives, or else the most frequent one among the labelled concepts of
        `main_ids`, the main file's; among all labelled concepts if there are none.
        """
        id_spaces = {concept.id: get_id_space(concept.id) for concept in self.concepts.values() if concept.labels}
        if not id_spaces or self.kind not in ("obo", "owl"):
            return
        main_id_space = re.split(r"[/#.-]", self.name.lower().removeprefix(OBO))[0]
        if not main_id_space or main_id_space not in id_spaces.values():
            counts = Counter(id_spaces[concept_id] for concept_id in main_ids if concept_id in id_spaces)
            main_id_space, _ = (counts or Counter(id_spaces.values())).most_common(1)[0]
        for concept in self.concepts.values():
            concept.imported = get_id_space(concept.id) != main_id_space

    # Concepts

    def get_iri(self, concept_id: str) -> str:
        """Return the IRI of `concept_id`, which need not be in the ontology, or `""` if it has none."""
        if concept_id in self.concepts and self.concepts[concept_id].iri:
            return self.concepts[concept_id].iri
        prefix, colon, local_id = concept_id.partition(":")
        if colon and prefix in self.prefixes and not IRI.fullmatch(concept_id):
            return self.prefixes[prefix] + local_id
        if self.kind == "obo" and re.fullmatch(r"\w+:[\w.-]+", concept_id):
            return expand_id(concept_id) or f"{OBO}{prefix}_{local_id}"
        return expand_id(concept_id)

    def get_label(self, concept_id: str) -> str:
        """Return the label of `concept_id` in the ontology's language, or `""` if it has none."""
        return next(iter(select_by_language(self.concepts[concept_id].labels, self.language)), "")

    def get_display_label(self, concept_id: str) -> str:
        """Return the label of `concept_id` in the ontology's language, or else in any language, or else its ID."""
        labels = self.concepts[concept_id].labels
        return self.get_label(concept_id) or (labels[0].value if labels else concept_id)

    def get_term(self, concept_id: str) -> Term:
        """Return `concept_id` as a term, with its display label, and the synonyms and definition of the language."""
        concept = self.concepts[concept_id]
        label = self.get_display_label(concept_id)
        names = select_by_language([*concept.labels, *concept.synonyms], self.language)
        return Term(
            label=label,
            type="Entity" if concept.individual else "",
            id=concept_id,
            synonyms=tuple(name for name in names if name != label),
            definition=next(iter(select_by_language(concept.definitions, self.language)), ""),
        )

    def get_live_ids(self) -> list[str]:
        """Return the IDs of the concepts that are not obsolete."""
        return [concept.id for concept in self.concepts.values() if not concept.obsolete]

    def index_labels(self, normalize: Callable[[str], str] = casefold_label) -> dict[str, str]:
        """Return the ID of the first concept for each display label, keyed by `normalize(label)`."""
        return {normalize(self.get_display_label(concept_id)): concept_id for concept_id in reversed(self.concepts)}

    # Graph queries

    def get_edges(self) -> list[Edge]:
        """Return every edge as (child ID, parent ID)."""
        return [(concept.id, parent_id) for concept in self.concepts.values() for parent_id in concept.parents]

    def get_parents(self, concept_id: str) -> list[str]:
        """Return the stated parents of `concept_id`; none if it is not in the ontology."""
        return self.concepts[concept_id].parents if concept_id in self.concepts else []

    def get_children(self, concept_id: str) -> list[str]:
        """Return the children of `concept_id`; none if it is not in the ontology."""
        if self._children is None:
            self._children = {}
            for child_id, parent_id in self.get_edges():
                self._children.setdefault(parent_id, []).append(child_id)
        return self._children.get(concept_id, [])

    def get_live_parents(self, concept_id: str) -> list[str]:
        """Return the parents of `concept_id`, with each obsolete one replaced by its own live parents."""

        def get_parents_to_visit(visited_id: str) -> list[str]:
            concept = self.concepts[visited_id]
            return concept.parents if concept.obsolete or visited_id == concept_id else []

        visited_ids = traverse_breadth_first([concept_id], get_parents_to_visit)[1:]
        return [visited_id for visited_id in visited_ids if not self.concepts[visited_id].obsolete]

    def get_parent_map(self, drop_redundant: bool = False) -> dict[str, list[str]]:
        """Return the live parents of each live concept; with `drop_redundant`, not those above another parent."""
        live_parents = {concept_id: self.get_live_parents(concept_id) for concept_id in self.get_live_ids()}
        return select_most_specific(self._get_adjacency(), live_parents) if drop_redundant else live_parents

    def get_ancestors(self, *concept_ids: str) -> list[str]:
        """Return the ancestors of any of `concept_ids`, nearest first and without `concept_ids` themselves."""
        return traverse_breadth_first(concept_ids, self.get_parents)[len(set(concept_ids)) :]

    def get_descendants(self, *concept_ids: str) -> list[str]:
        """Return the descendants of any of `concept_ids`, nearest first and without `concept_ids` themselves."""
        return traverse_breadth_first(concept_ids, self.get_children)[len(set(concept_ids)) :]

    def get_root_path(self, concept_id: str) -> list[str]:
        """Return the IDs from a root down to `concept_id`, along first parents, live ones before obsolete ones."""
        path = {concept_id: None}
        while parent_ids := [parent_id for parent_id in self.concepts[concept_id].parents if parent_id not in path]:
            concept_id = min(parent_ids, key=lambda parent_id: self.concepts[parent_id].obsolete)
            path[concept_id] = None
        return list(reversed(path))

    def get_topological_order(self) -> list[str]:
        """Return all IDs, parents before their children. Raises `graphlib.CycleError` if `find_cycle` finds one."""
        return list(TopologicalSorter(self._get_adjacency()).static_order())

    def find_cycle(self) -> list[str]:
        """Return the IDs along one cycle, each a child of the next and the first repeated last; none if acyclic."""
        try:
            TopologicalSorter(self._get_adjacency()).prepare()
        except CycleError as error:
            return list(reversed(error.args[1]))
        return []

    def find_redundant_edges(self) -> list[Edge]:
        """Return the edges whose parent is also an ancestor of another parent of the same child."""
        adjacency = self._get_adjacency()
        direct_parents = select_most_specific(adjacency, adjacency)
        direct_edges = {(child_id, parent_id) for child_id in adjacency for parent_id in direct_parents[child_id]}
        return [edge for edge in self.get_edges() if edge not in direct_edges]

    def _get_adjacency(self) -> dict[str, list[str]]:
        return {concept_id: concept.parents for concept_id, concept in self.concepts.items()}

    # Messages

    def format_cycle(self, cycle: list[str], get_label: Callable[[str], str] | None = None) -> str:
        """Return the start of `cycle`, a result of `find_cycle`, as display labels or those of `get_label`."""
        return " → ".join(map(get_label or self.get_display_label, cycle[:MAX_LABELS_IN_MESSAGE]))

    def format_summary(self) -> str:
        """Return one line with the counts and one path from a root, which shows a hierarchy that is upside down."""
        child_ids = [concept_id for concept_id in self.get_live_ids() if self.concepts[concept_id].parents]
        if not child_ids:
            return repr(self)
        leaf_ids = [concept_id for concept_id in child_ids if not self.get_children(concept_id)] or child_ids
        example_id = min(leaf_ids, key=lambda leaf_id: self.concepts[leaf_id].imported)
        labels = [self.get_display_label(concept_id) for concept_id in self.get_root_path(example_id)]
        if len(labels) > MAX_LABELS_IN_MESSAGE:
            end_count = MAX_LABELS_IN_MESSAGE // 2
            labels = [*labels[:end_count], "…", *labels[-end_count:]]
        return f"{self!r}; from the root: {' > '.join(labels)}"

    def __repr__(self) -> str:
        concepts = self.concepts.values()
        edge_count = sum(len(concept.parents) for concept in concepts)
        obsolete_count = sum(concept.obsolete for concept in concepts)
        imported_count = sum(concept.imported for concept in concepts)
        return (
            f"{len(concepts):,} concepts ({obsolete_count:,} obsolete, {imported_count:,} imported) "
            f"and {edge_count:,} edges"
        )
