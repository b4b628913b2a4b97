"""CHRRM's settings, the parts of our network, and two whole taxonomies. Settings are tried on training trees alone."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from epboxe.core.cache import get_or_build_entry
from epboxe.core.errors import EpboxeError, log
from epboxe.core.storage import hash_values, read_json, write_json
from epboxe.core.terms import casefold_label
from epboxe.datasets.trees import load_trees
from epboxe.embeddings.checkpoints import BERT_CHINESE, FLAN_T5_SMALL
from epboxe.experiments.benchmark import Benchmark
from epboxe.experiments.pretraining.taxonomy import TAXONOMIES, load_gold_edges
from epboxe.experiments.trees import apply_head_word_rule, build_flat_star, compute_mean_scores
from epboxe.glosses import generate_glosses
from epboxe.methods.trees.decoding import decode_tree, find_best_forest
from epboxe.ontology.taxonomy import ROOT, Taxonomy
from epboxe.taxonomy.building import build_tree
from epboxe.taxonomy.scorers import CHINESE, add_glosses, get_scorer_class

PAPER_GRID: dict[str, tuple[Any, ...]] = {
    "encoder": (BERT_CHINESE, "hfl/chinese-roberta-wwm-ext-large", "hfl/chinese-lert-large", "hfl/chinese-xlnet-mid"),
    "learning_rate": (5e-6, 1e-5, 1.5e-5, 2e-5, 5e-5),
    "warm_up": (0, 0.05),
    "epsilon": (1e-8, 1e-6),
}


class _HeldOutScores(NamedTuple):
    full_decoder: dict[str, float]
    arborescence: dict[str, float]  # Chu-Liu-Edmonds alone


def _score_held_out(
    benchmark: Benchmark, scorer_name: str, trees: Sequence[Taxonomy], step: int, options: Mapping[str, Any]
) -> _HeldOutScores:
    """Return, through the cache, the scores on every `step`th of `trees` after training on the rest with `options`."""

    def write_scores(directory: Path) -> None:
        from epboxe.methods.trees.network import TreeNetwork

        held_out, training = trees[::step], [tree for index, tree in enumerate(trees) if index % step]
        scorer = get_scorer_class(scorer_name).fit(training, 0, benchmark.device, **options)
        score_terms = (
            partial(scorer.score_terms, use_cache=True) if isinstance(scorer, TreeNetwork) else scorer.score_terms
        )
        all_scores = [score_terms(tree.terms) for tree in held_out]
        decoded = [decode_tree(scores, True).tolist() for scores in all_scores]
        arborescences = [find_best_forest(scores.edges, scores.roots, True).tolist() for scores in all_scores]
        write_json(
            directory / "scores.json", [compute_mean_scores(held_out, parents) for parents in (decoded, arborescences)]
        )

    log.info(f"{scorer_name} with {dict(options) or 'its defaults'}")
    content = [(term.label, term.definition) for tree in trees for term in tree.terms]
    key = hash_values(benchmark.fingerprint, scorer_name, content, options)
    return _HeldOutScores(*read_json(get_or_build_entry("tree-studies", key, write_scores) / "scores.json"))


def _load_training_trees(benchmark: Benchmark, with_oracle_glosses: bool = False) -> list[Taxonomy]:
    return [tree.taxonomy for tree in load_trees(benchmark.task, "train", with_oracle_glosses)]


def _select_smallest(trees: Sequence[Taxonomy]) -> list[Taxonomy]:
    return sorted(trees, key=lambda tree: len(tree.terms))[:60]


def run_chrrm_study(benchmark: Benchmark) -> dict[str, Any]:
    """Return CHRRM's scores on a third of the 60 smallest training trees, with one setting changed at a time."""
    trees = _select_smallest(_load_training_trees(benchmark))
    oracle_trees = _select_smallest(_load_training_trees(benchmark, with_oracle_glosses=True))
    generated_trees = add_glosses(trees, partial(generate_glosses, model=FLAN_T5_SMALL, device=benchmark.device))
    base_options, gloss_options = {"epochs": 3, "learning_rate": 5e-5}, {"glosses": True, "max_tokens": 48}
    variants: dict[str, tuple[list[Taxonomy], dict[str, Any]]] = {
        "MiniLM-L6, learning rate 5e-5, warm-up 0.05, epsilon 1e-8": (trees, {}),
        **{f"learning rate {rate}": (trees, {"learning_rate": float(rate)}) for rate in ("1e-5", "2e-4")},
        **{f"warm-up {share}": (trees, {"warm_up": share}) for share in (0, 0.3)},
        "epsilon 1e-6": (trees, {"epsilon": 1e-6}),
        "DistilBERT": (trees, {"encoder": "distilbert/distilbert-base-uncased"}),
        "glosses from Flan-T5 small": (generated_trees, gloss_options),
        "oracle glosses from WordNet": (oracle_trees, gloss_options),
    }
    rows = {
        name: _score_held_out(benchmark, "chrrm", variant_trees, 3, base_options | options).full_decoder
        for name, (variant_trees, options) in variants.items()
    }
    return {"rows": rows}


def run_paper_grid_study(benchmark: Benchmark) -> dict[str, Any]:
    """Return CHRRM's scores for every combination in `PAPER_GRID`, on a held-out quarter of the training trees."""
    if benchmark.device == "cpu":
        raise EpboxeError("the paper's grid fine-tunes 80 models, most of them large: give --device cuda")
    trees, rows = _load_training_trees(benchmark), {}
    for values in product(*PAPER_GRID.values()):
        options = CHINESE["chrrm"] | dict(zip(PAPER_GRID, values)) | {"negatives": None, "epochs": 3}
        rows[", ".join(map(str, values))] = _score_held_out(benchmark, "chrrm", trees, 4, options).full_decoder
    return {"rows": rows}


def run_network_study(benchmark: Benchmark) -> dict[str, Any]:
    """Return the scores of a single network on a held-out quarter of the training trees, with each part left out."""
    trees = _load_training_trees(benchmark)
    variants: dict[str, dict[str, Any]] = {
        "all parts": {},
        "no masked language model": {"cloze": ""},
        "no layers over the term set": {"layers": 0},
        "no loss over trees": {"tree_loss": False},
    }
    scores = {
        name: _score_held_out(benchmark, "network", trees, 4, {"members": 1} | options)
        for name, options in variants.items()
    }
    rows = {name: held_out_scores.full_decoder for name, held_out_scores in scores.items()}
    return {"rows": rows | {"Chu-Liu-Edmonds alone": scores["all parts"].arborescence}}


def score_edges(tree: Taxonomy, gold_edges: set[tuple[str, str]]) -> dict[str, float]:
    """Return the precision, recall and F1 of the edges of `tree` against `gold_edges`, times 100."""
    edges = {(casefold_label(term), casefold_label(parent)) for term, parent, *_ in tree.frame().values if parent}
    hit_count = len(edges & gold_edges)
    return {
        "precision": 100 * hit_count / len(edges),
        "recall": 100 * hit_count / len(gold_edges),
        "edge F1": 200 * hit_count / (len(edges) + len(gold_edges)),
    }


def run_taxonomies_study(benchmark: Benchmark) -> dict[str, Any]:
    """Return the edge scores on the two `TAXONOMIES` under their given roots, beside two rules."""
    rows = {}
    for root in TAXONOMIES:
        gold_edges = load_gold_edges(root)
        labels = sorted({label for edge in gold_edges for label in edge})
        default_tree = build_tree(None, labels, root, device=benchmark.device)
        terms, root_index = default_tree.terms, default_tree.parents.index(ROOT)
        trees = {
            "shipped ranker": default_tree,
            "without looking in WordNet": build_tree(None, labels, root, wordnet=False, device=benchmark.device),
            "without an encoder": build_tree(None, labels, root, encoder=""),
            "head-word rule": Taxonomy(terms, apply_head_word_rule(terms, root_index)),
            "flat star": Taxonomy(terms, build_flat_star(len(terms), root_index)),
        }
        for name, tree in trees.items():
            rows[f"{root}, {name}"] = score_edges(tree, gold_edges)
            if tree.probabilities:
                rows[f"{root}, {name}"]["mean probability"] = 100 * float(np.mean(list(tree.probabilities.values())))
    return {"rows": rows}
