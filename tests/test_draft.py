"""The draft that `tree` makes from documents: its added classes, their sense, and its shape."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from epboxe import Discoverer, EpboxeError, build_tree, samples
from epboxe.core.terms import Pair, Term
from epboxe.ontology.taxonomy import ROOT, Taxonomy
from epboxe.taxonomy.drafting import limit_depth
from epboxe.taxonomy.edge_ranker import EdgeRanker
from epboxe.taxonomy.settings import DRAFT_SETTINGS

MANUAL = """A daemon is a process that runs in the background. Processes such as daemons and workers have an owner.
A worker is a process that takes jobs. Restart the daemon after each change. The daemon writes a log.
A sidecar is a container that helps another. Containers such as sidecars share the network. Start the sidecar first.
The job queue holds jobs. The retry queue holds failed jobs. A queue has a name, and the queue may be empty.
A virtual machine (VM) is a host. Hosts such as the VM have an address. Every VM runs a daemon."""
TERMS = ["daemon", "worker", "sidecar", "job queue", "retry queue", Term("virtual machine", synonyms=("VM",))]


@pytest.fixture(scope="module")
def model():
    return Discoverer.fit([MANUAL], terms=TERMS)


def get_parents(tree):
    return dict(tree.frame().values[:, :2])


def test_classes_are_added_by_default_in_the_sense_of_the_documents(model):
    parents = get_parents(build_tree(model))
    expected = {"daemon": "process", "worker": "process", "sidecar": "container"}
    assert parents.items() >= (expected | {"job queue": "queue", "retry queue": "queue"}).items()
    assert all(label.lower() in MANUAL.lower() for label in parents) and "VM" not in parents


def test_a_list_gets_classes_only_on_request(model):
    assert len(build_tree(model, TERMS, encoder="").terms) == len(TERMS)
    assert len(build_tree(model, add_parents=False, encoder="").terms) == len(TERMS)
    assert get_parents(build_tree(model, TERMS, add_parents=True)) == get_parents(build_tree(model))


def test_a_synonym_is_never_a_child(model):
    parents = get_parents(build_tree(model, ["VM", "virtual machine"], add_parents=True))
    assert parents["VM"] == "host" and parents["virtual machine"] in ("host", "machine")


def test_a_term_without_evidence_stays_a_root(model):
    assert get_parents(build_tree(model, ["daemon", "zzyzx"], add_parents=True))["zzyzx"] == ""


def test_an_accepted_pair_of_the_model_is_an_edge_of_its_draft():
    reviewed_model = Discoverer.fit([MANUAL], [("job queue", "backlog")], terms=TERMS)
    parents = get_parents(build_tree(reviewed_model))
    assert (parents["job queue"], parents["daemon"]) == ("backlog", "process")


def test_a_draft_keeps_to_known_and_rejected_edges(model):
    known = [Pair("daemon", "process", accepted=False), Pair("worker", "employee")]
    parents = get_parents(build_tree(model, known=known))
    assert parents["daemon"] != "process" and parents["worker"] == "employee" and parents["sidecar"] == "container"


@pytest.mark.parametrize("options", [{"root": "topic"}, {"single": True}])
def test_a_draft_can_be_one_tree(model, options):
    parents = get_parents(build_tree(model, **options))
    assert list(parents.values()).count("") == 1 and parents["daemon"] == "process"


def test_min_probability_removes_the_less_likely_edges(model):
    threshold = float(np.median(list(build_tree(model).probabilities.values())))
    probabilities = build_tree(model, min_probability=threshold).probabilities.values()
    assert probabilities and min(probabilities) >= threshold
    with pytest.raises(EpboxeError, match="min_probability is 2"):
        build_tree(model, min_probability=2)


def test_a_term_in_another_sense_is_not_looked_up_in_wordnet(model):
    context = EdgeRanker(model, encoder="").build_context([Term("sidecar"), Term("cocktail")])
    assert context.is_looked_up.tolist() == [False, True]


def test_no_inner_edge_makes_a_catch_all_root():
    class_count, child_count = 6, 20
    parents = [ROOT] + [0] * class_count + [1 + index // child_count for index in range(class_count * child_count)]
    tree = Taxonomy([Term(str(index)) for index in range(len(parents))], parents)
    limited_tree = limit_depth(tree, csr_array(np.full((len(parents), len(parents)), 0.6)))
    assert max(limited_tree.count_descendants()) < DRAFT_SETTINGS.max_tree_share * len(parents)
    assert limited_tree.parents[class_count + 1 :] == parents[class_count + 1 :]


def test_the_draft_of_the_sample_has_a_shape():
    tree = build_tree(Discoverer.fit(samples.CORPUS))
    assert get_parents(tree).items() >= {"tango": "dance", "cool jazz": "jazz", "Mozart": "composer"}.items()
    assert max(depth for _, depth in tree.walk()) <= DRAFT_SETTINGS.max_depth
    assert tree.evidence.keys() == tree.probabilities.keys()
