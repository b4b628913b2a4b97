"""The `Ontology` graph, and `Taxonomy`."""

import random

import networkx as nx
import pytest

from epboxe.core.terms import Pair, Term
from epboxe.ontology import to_svg
from epboxe.ontology.iris import OBO, compress_iri, expand_id
from epboxe.ontology.model import Ontology, Text, select_by_language
from epboxe.ontology.taxonomy import ROOT, Taxonomy, build_taxonomy_from_pairs, compare_trees, split_into_subtrees

MUSIC = Taxonomy([*map(Term, ["music", "jazz", "bebop", "folk"])], [ROOT, 0, 1, 0])


def build_random_graph(seed, is_cyclic):
    generator = random.Random(seed)
    edges = [generator.sample(range(25), 2) for _ in range(45)]
    edges = edges if is_cyclic else [sorted(edge) for edge in edges]
    return Ontology.from_edges((str(child), str(parent)) for child, parent in edges)


def test_exact_language_tag_comes_before_related_and_missing_tags():
    texts = [Text("plain"), Text("颜色", "zh-Hans"), Text("顏色", "zh-Hant"), Text("colour", "en-GB")]
    assert select_by_language(texts, "zh-Hant") == ["顏色", "颜色", "plain"]
    assert select_by_language(texts, "en") == ["colour", "plain"]


def test_obo_ids_and_iris_convert_both_ways():
    assert expand_id("ENVO:03600045") == OBO + "ENVO_03600045"
    assert compress_iri(OBO + "ENVO_03600045") == "ENVO:03600045"
    assert expand_id("jazz") == ""


def test_traversals_list_the_nearest_first_and_follow_new_edges():
    ontology = Ontology.from_edges([("c", "b"), ("b", "a"), ("b", "b"), ("c", "b")])
    assert ontology.get_edges() == [("c", "b"), ("b", "a")]
    assert ontology.get_ancestors("c") == ["b", "a"]
    assert ontology.get_descendants("a") == ["b", "c"]
    ontology.add_edge("d", "a")
    assert ontology.get_descendants("a") == ["b", "d", "c"]
    assert ontology.get_ancestors("c", "d", "unknown") == ["b", "a"]
    assert ontology.find_cycle() == []


@pytest.mark.parametrize("seed", range(10))
def test_removing_redundant_edges_gives_the_transitive_reduction(seed):
    ontology = build_random_graph(seed, is_cyclic=False)
    expected = set(nx.transitive_reduction(nx.DiGraph(ontology.get_edges())).edges)
    ontology.remove_redundant_edges()
    assert set(ontology.get_edges()) == expected


@pytest.mark.parametrize("is_cyclic", [False, True])
@pytest.mark.parametrize("seed", range(10))
def test_parent_map_matches_its_definition_with_obsolete_concepts(seed, is_cyclic):
    ontology = build_random_graph(seed, is_cyclic)
    for concept in list(ontology.concepts.values())[::6]:
        concept.obsolete = True
    expected = {}
    for concept_id in ontology.get_live_ids():
        parents = ontology.get_live_parents(concept_id)
        implied = {ancestor for parent in parents for ancestor in ontology.get_ancestors(parent)}
        expected[concept_id] = [parent for parent in parents if parent not in implied] or parents
    assert list(ontology.get_parent_map(drop_redundant=True).items()) == list(expected.items())


def test_deep_hierarchy_with_many_parents_reduces_to_a_chain():
    size = 3000
    ontology = Ontology.from_edges(
        (str(child), str(parent)) for child in range(size) for parent in range(max(0, child - 10), child)
    )
    parents = ontology.get_parent_map(drop_redundant=True)
    assert all(parents[str(index)] == [str(index - 1)] for index in range(1, size))


def test_obsolete_concept_passes_its_children_up_and_keeps_its_id_reserved():
    ontology = Ontology.from_edges([("c", "old"), ("old", "a"), ("c", "b")])
    ontology.concepts["old"].obsolete = True
    assert ontology.get_root_path("c") == ["b", "c"]
    ontology.remove_obsolete_concepts()
    assert ontology.get_edges() == [("c", "b"), ("c", "a")]
    assert ontology.reserved_ids == {"old"}


def test_pairs_join_concepts_by_label_and_only_their_own_redundant_edges_go():
    ontology = Ontology.from_edges([("2", "1"), ("3", "2"), ("3", "1")])
    for concept_id, label in {"1": "music", "2": "jazz", "3": "bebop"}.items():
        ontology.concepts[concept_id].labels.append(Text(label))
    pairs = [Pair("Bird", "Bebop", "Entity"), Pair("Bird", "music"), Pair("jazz", "folk", accepted=False)]
    ontology.remove_redundant_edges(ontology.add_pairs(pairs))
    assert ontology.get_edges() == [("2", "1"), ("3", "2"), ("3", "1"), ("Bird", "3")]
    assert ontology.get_term("Bird") == Term("Bird", "Entity", "Bird")


def test_equivalence_with_an_ancestor_closes_no_cycle():
    ontology = Ontology.from_edges([("c", "b"), ("b", "a"), ("a", "root")])
    ontology.share_parents([("c", "a")])
    assert ontology.get_edges() == [("c", "b"), ("b", "a"), ("a", "root")]


def test_summary_shortens_a_long_path():
    ontology = Ontology.from_edges((str(index + 1), str(index)) for index in range(11))
    assert ontology.format_summary() == (
        "12 concepts (0 obsolete, 0 imported) and 11 edges; from the root: 0 > 1 > 2 > 3 > … > 8 > 9 > 10 > 11"
    )


def test_selected_terms_go_under_their_nearest_selected_ancestor():
    assert MUSIC.select_terms([2, 0]).parents == [1, ROOT]


def test_deepest_hypernym_becomes_the_parent():
    pairs = [Pair("bebop", "music"), Pair("bebop", "jazz"), Pair("jazz", "music"), Pair("folk", "music")]
    assert repr(build_taxonomy_from_pairs(pairs)) == repr(MUSIC) == "music\n  folk\n  jazz\n    bebop"


def test_subtrees_share_no_edge():
    labels = [subtree.frame()["term"].tolist() for subtree in split_into_subtrees(MUSIC, 3)]
    assert labels == [["music", "folk", "jazz"], ["jazz", "bebop"]]


def test_tree_metrics_count_ancestors_and_edges():
    assert compare_trees(MUSIC.parents, [ROOT, 0, 0, 0]) == pytest.approx([100, 75, 600 / 7, 200 / 3])


def test_svg_escapes_labels():
    assert "R&amp;B singer" in to_svg(build_taxonomy_from_pairs([Pair("R&B singer", "musician")]))


def test_symbols_that_differ_in_case_are_different_terms_of_a_taxonomy():
    taxonomy = build_taxonomy_from_pairs([Pair("CO", "gas"), Pair("Co", "metal")])
    assert repr(taxonomy) == "gas\n  CO\nmetal\n  Co"
