"""A floor under the default method, on a slice of the medical training data."""

import pytest

from epboxe import Discoverer
from epboxe.datasets.semeval import find_corpus, load_split, load_vocabulary
from epboxe.ranking.metrics import score_predictions


@pytest.fixture(scope="module")
def held_out_map(data):
    """MAP on 200 training terms, after a fit on the corpus's smallest files and some other training terms."""
    split, vocabulary = load_split("2A", "training"), load_vocabulary("2A")
    files = sorted(find_corpus("2A", "medical").paths, key=lambda path: (path.stat().st_size, path.name))[:3]

    def measure_map(labelled, method="plus"):
        pairs = [(term, hypernym) for term, gold in zip(split.terms[:labelled], split.gold) for hypernym in gold]
        model = Discoverer.fit(files, pairs, vocabulary, split.terms, method, seed=0, language_model="")
        answers = model.discover(split.terms[300:]).groupby("term")["hypernym"].agg(list)
        return score_predictions(split.gold[300:], [answers.get(term, []) for term in split.terms[300:]])["2018"]["MAP"]

    return measure_map


# Each floor is about two points under what the code gives. Raise it when the code gains.
@pytest.mark.parametrize(("labelled", "floor"), [(300, 58), (0, 42.5)])
def test_the_default_method_keeps_its_accuracy(held_out_map, labelled, floor):
    assert held_out_map(labelled) > floor
