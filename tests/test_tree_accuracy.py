"""A floor under the shipped edge ranker, on subtrees of an ontology that it was neither trained nor calibrated on."""

import numpy as np
import pytest

from epboxe import build_tree
from epboxe.experiments.pretraining.taxonomy import load_ontology_tree, sample_subtrees
from epboxe.experiments.trees import apply_head_word_rule
from epboxe.ontology.taxonomy import ROOT


@pytest.fixture(scope="module")
def trees(data):
    subtrees = sample_subtrees(load_ontology_tree("symp-edit.owl"), 1500, np.random.default_rng(0))
    return [tree for tree in subtrees if tree.parents.count(ROOT) == 1]


def compute_parent_accuracy(trees, predict_parents):
    matches = [
        predicted == expected
        for tree in trees
        for predicted, expected in zip(predict_parents(tree), tree.parents, strict=True)
        if expected != ROOT
    ]
    return 100 * np.mean(matches)


# Each floor is about two points under what the code gives. Raise it when the code gains.
@pytest.mark.parametrize(("encoder", "floor"), [(None, 47.5), ("", 42.5)])
def test_the_edge_ranker_keeps_its_accuracy(trees, encoder, floor):
    def predict_parents(tree):
        labels = [term.label for term in tree.terms]
        return build_tree(None, labels, labels[tree.parents.index(ROOT)], encoder=encoder).parents

    accuracy = compute_parent_accuracy(trees, predict_parents)
    baseline = compute_parent_accuracy(trees, lambda tree: apply_head_word_rule(tree.terms, tree.parents.index(ROOT)))
    assert accuracy > max(floor, baseline), (accuracy, baseline)
