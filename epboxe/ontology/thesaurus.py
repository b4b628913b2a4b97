"""An ontology as the term-hypernym pairs that `--train` takes."""

import os

from epboxe.core.errors import EpboxeError, log
from epboxe.core.terms import MAX_TERM_CHARACTERS
from epboxe.ontology.graphs import traverse_breadth_first
from epboxe.ontology.limits import MAX_ANCESTOR_PAIRS
from epboxe.ontology.model import Ontology
from epboxe.ontology.reading import OntologySource, read_ontology


def _sum_depths(ontology: Ontology) -> int:
    """Return the sum of the concepts' distances from a root: a lower bound on the ancestor pairs, in linear time."""
    depths = {concept.id: 0 for concept in ontology.concepts.values() if not concept.parents}
    for concept_id in traverse_breadth_first(depths, ontology.get_children):
        for child_id in ontology.get_children(concept_id):
            depths.setdefault(child_id, depths[concept_id] + 1)
    return sum(depths.values())


def _check_pair_count(pair_count: int, name: str) -> None:
    if pair_count > MAX_ANCESTOR_PAIRS:
        raise EpboxeError(
            f"{name}: its terms and their ancestors make more than the limit of {MAX_ANCESTOR_PAIRS:,} pairs: "
            "give one branch of it"
        )


def read_ancestor_pairs(source: OntologySource, language: str = "en") -> list[tuple[str, str, str]]:
    """Return the term, hypernym and term type of each pair in the ontology `source`, with labels in `language`.

    A term is paired with every ancestor, nearest first, since each is a hypernym. A concept that is obsolete or has
    no label is in no pair, but its descendants keep its ancestors.
    """
    ontology = read_ontology(source, language)
    name = str(source) if isinstance(source, str | os.PathLike) else "the ontology"
    _check_pair_count(_sum_depths(ontology), name)
    live_concepts = [concept for concept in ontology.concepts.values() if not concept.obsolete]
    labels = {concept.id: ontology.get_label(concept.id) for concept in live_concepts}
    labels = {concept_id: label for concept_id, label in labels.items() if 0 < len(label) <= MAX_TERM_CHARACTERS}
    if skipped_count := sum(1 for concept in live_concepts if concept.parents and concept.id not in labels):
        log.warning(f"{name}: skipped {skipped_count:,} terms with no usable label in {ontology.language!r}")
    class_type = "Concept" if any(concept.individual for concept in live_concepts) else ""
    pairs: list[tuple[str, str, str]] = []
    for concept_id, label in sorted(labels.items()):
        term_type = "Entity" if ontology.concepts[concept_id].individual else class_type
        ancestor_ids = ontology.get_ancestors(concept_id)
        pairs += [(label, labels[ancestor_id], term_type) for ancestor_id in ancestor_ids if ancestor_id in labels]
        _check_pair_count(len(pairs), name)
    return pairs
