"""Training a tree scorer, CHRRM or the tree network, on the public trees or a user's own, and saving it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any, ClassVar, Protocol, Self

from epboxe.core.errors import EpboxeError, import_class, log
from epboxe.core.serialization import read_model, write_model
from epboxe.core.storage import PathLike
from epboxe.core.terms import Term
from epboxe.datasets.trees import TREE_TASKS, load_trees
from epboxe.embeddings.checkpoints import BERT_CHINESE, MULTILINGUAL_MINILM, resolve_model_name
from epboxe.glosses import add_sheet_glosses
from epboxe.methods.trees.decoding import TreeScores
from epboxe.ontology.taxonomy import Taxonomy, build_taxonomy_from_pairs, split_into_subtrees
from epboxe.tables.pair_tables import PairSource, read_pairs
from epboxe.tables.term_lists import TermSource

SCORERS = {"network": "methods.trees.network.TreeNetwork", "chrrm": "methods.trees.chrrm.Chrrm"}
# The scorers' own defaults are English. For a language other than these two, the user names the models.
CHINESE: dict[str, dict[str, Any]] = {
    "network": {"encoder": MULTILINGUAL_MINILM, "cloze": BERT_CHINESE, "prompt": "{}是一种[MASK]。"},
    "chrrm": {"encoder": BERT_CHINESE, "template": "{}是一种{}", "learning_rate": 2e-5},
}


class TreeScorer(Protocol):
    """What `Chrrm` and `TreeNetwork` share."""

    max_terms: ClassVar[int]

    @property
    def settings(self) -> Any: ...

    @classmethod
    def fit(cls, trees: Sequence[Taxonomy], seed: int = 0, device: str = "cpu", **options: Any) -> Self: ...

    def score_terms(self, terms: Sequence[Term]) -> TreeScores: ...

    def get_state(self) -> dict[str, Any]: ...

    @classmethod
    def from_state(cls, state: Mapping[str, Any], device: str = "cpu") -> Self: ...


def get_scorer_class(name: str) -> type[TreeScorer]:
    """Return the class of the scorer `name`, one of `SCORERS`."""
    return import_class(name, SCORERS, "tree scorer")


def load_training_trees(train: PairSource, language: str = "en") -> list[Taxonomy]:
    """Return the training trees of the public set `train`, or the subtrees of its pairs with labels in `language`."""
    if isinstance(train, str) and train in TREE_TASKS:
        return [tree.taxonomy for tree in load_trees(train, "train")]
    if not (trees := split_into_subtrees(build_taxonomy_from_pairs(read_pairs(train, language=language)))):
        raise EpboxeError("there is no accepted pair to learn trees from")
    return trees


def add_glosses(trees: Sequence[Taxonomy], define_terms: Callable[[list[Term]], list[Term]]) -> list[Taxonomy]:
    """Return `trees` with the glosses that one call of `define_terms` gives all their terms."""
    terms = iter(define_terms([term for tree in trees for term in tree.terms]))
    return [replace(tree, terms=[next(terms) for _ in tree.terms]) for tree in trees]


def fit_tree_scorer(
    train: PairSource = "trees-en",  # `trees-en`, `trees-zh`, or your own pairs in any form that `Discoverer.fit` takes
    scorer: str = "network",  # or `chrrm`
    glosses: TermSource | None = None,  # a term sheet with definitions, to train the gloss form
    language: str = "en",  # picks the labels of a SKOS file
    seed: int = 0,  # of every random choice
    device: str = "cpu",  # for torch
    **settings: object,  # those of `NetworkSettings` or `ChrrmSettings`
) -> TreeScorer:
    """Train a scorer for `build_tree`."""
    scorer_class, trees = get_scorer_class(scorer), load_training_trees(train, language)
    if scorer == "chrrm" and "cloze" in settings:
        raise EpboxeError("only the network asks a masked language model: leave out --cloze")
    if glosses is not None:
        trees = add_glosses(trees, lambda terms: add_sheet_glosses(terms, glosses))
        settings["glosses"] = True
    settings |= {name: resolve_model_name(str(settings[name])) for name in ("encoder", "cloze") if settings.get(name)}
    log.info(f"training on {len(trees):,} trees of {sum(len(tree.terms) for tree in trees):,} terms")
    if isinstance(train, str) and train == "trees-zh":
        language = "zh"
    defaults = CHINESE[scorer] if language.startswith("zh") else {}
    return scorer_class.fit(trees, seed, device, **defaults | settings | {"language": language})


def save_tree_scorer(
    scorer: TreeScorer,  # from `fit_tree_scorer`
    path: PathLike,  # a new or empty directory, or one that holds only a model with no review decisions
) -> None:
    """Write a scorer as a model directory."""
    name = next(name for name, class_path in SCORERS.items() if class_path.endswith(type(scorer).__name__))
    write_model(path, {"tree_scorer": name, "settings": asdict(scorer.settings)}, {"scorer": scorer.get_state()})


def load_tree_scorer(path: PathLike, device: str = "cpu") -> TreeScorer:
    """Open the scorer that is saved at `path`, on `device`."""
    summary, parts = read_model(path, "tree_scorer")
    return get_scorer_class(summary["tree_scorer"]).from_state(parts["scorer"], device)
