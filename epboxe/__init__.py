"""Find the hypernyms of a term. The public names load on first use, so that importing the package is instant."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from epboxe.core.errors import EpboxeError
    from epboxe.discovery.discoverer import Discoverer
    from epboxe.discovery.domain_terms import extract_terms
    from epboxe.documents.corpus import Corpus
    from epboxe.exports import write_table
    from epboxe.methods.hypenet.detector import Detector
    from epboxe.methods.hypenet.supervision import make_pairs
    from epboxe.methods.pattern_learning.learned_patterns import learn_patterns
    from epboxe.methods.pattern_learning.verb_relations import label_verbs, learn_verb_patterns
    from epboxe.ontology.reading import read_ontology
    from epboxe.ontology.writing import write_tree
    from epboxe.patterns.mined_pairs import mine
    from epboxe.placement.proposals import place
    from epboxe.review import Review
    from epboxe.review.additions import write_additions
    from epboxe.tables.term_lists import read_terms
    from epboxe.taxonomy.building import build_tree
    from epboxe.taxonomy.scorers import fit_tree_scorer, save_tree_scorer

__all__ = [
    "Corpus",
    "Detector",
    "Discoverer",
    "EpboxeError",
    "Review",
    "build_tree",
    "extract_terms",
    "fit_tree_scorer",
    "label_verbs",
    "learn_patterns",
    "learn_verb_patterns",
    "make_pairs",
    "mine",
    "place",
    "read_ontology",
    "read_terms",
    "save_tree_scorer",
    "write_additions",
    "write_table",
    "write_tree",
]

_MODULES = {
    "Corpus": "documents.corpus",
    "Detector": "methods.hypenet.detector",
    "Discoverer": "discovery.discoverer",
    "EpboxeError": "core.errors",
    "Review": "review",
    "build_tree": "taxonomy.building",
    "extract_terms": "discovery.domain_terms",
    "fit_tree_scorer": "taxonomy.scorers",
    "label_verbs": "methods.pattern_learning.verb_relations",
    "learn_patterns": "methods.pattern_learning.learned_patterns",
    "learn_verb_patterns": "methods.pattern_learning.verb_relations",
    "make_pairs": "methods.hypenet.supervision",
    "mine": "patterns.mined_pairs",
    "place": "placement.proposals",
    "read_ontology": "ontology.reading",
    "read_terms": "tables.term_lists",
    "save_tree_scorer": "taxonomy.scorers",
    "write_additions": "review.additions",
    "write_table": "exports",
    "write_tree": "ontology.writing",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'epboxe' has no attribute {name!r}")
    return getattr(import_module(f"epboxe.{_MODULES[name]}"), name)
