"""Decoding, trees from a Discoverer, and the files that they are written to."""

import logging
from itertools import product
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import skosify
from hypothesis import given, settings
from hypothesis import strategies as st
from rdflib import OWL, RDF, RDFS, SKOS, Graph, Literal, URIRef

from epboxe import Discoverer, EpboxeError, build_tree, samples, write_tree
from epboxe.core.terms import Decision, Pair, Term
from epboxe.methods.trees.decoding import ANCESTOR_THRESHOLD, find_best_forest, run_hill_climbing
from epboxe.ontology.taxonomy import (
    ROOT,
    Taxonomy,
    build_taxonomy_from_pairs,
    compute_ancestor_matrix,
    split_into_subtrees,
)
from epboxe.tables.pair_tables import read_pairs

derandomized = settings(derandomize=True, deadline=None, database=None, max_examples=60)
TERMS = ["genre", "jazz", "vocal jazz", "grunge", "instrument", "woodwind instrument", "oboe", "marimba"]


def is_forest(parents):
    return not compute_ancestor_matrix(parents).diagonal().any()


@derandomized
@given(st.integers(0, 10**6), st.integers(1, 5), st.booleans(), st.sampled_from([0, 0.3]))
def test_the_best_forest_agrees_with_brute_force(seed, size, single, missing):
    random = np.random.default_rng(seed)
    table = random.normal(size=(size, size + 1)).round(1) * 3
    table[:, :-1][random.random((size, size)) < missing] = -np.inf

    def compute_objective(parents):
        total = table[range(size), parents].sum()
        return total > -np.inf, -single * list(parents).count(ROOT), round(total, 6)

    predicted = find_best_forest(table[:, :-1], table[:, -1], single)
    assert is_forest(predicted)
    assert compute_objective(predicted) == max(
        map(compute_objective, filter(is_forest, map(list, product(range(ROOT, size), repeat=size))))
    )


def generate_parents(seed, size):
    return np.array([ROOT, *np.random.default_rng(seed).integers(np.arange(1, size))])


@derandomized
@given(st.integers(0, 10**6), st.integers(2, 12))
def test_hill_climbing_keeps_a_tree_and_never_lowers_the_objective(seed, size):
    start, ancestor_probabilities = generate_parents(seed, size), np.random.default_rng(seed).random((size, size))
    predicted = run_hill_climbing(start, ancestor_probabilities, np.ones((size, size), bool))
    assert is_forest(predicted) and (predicted == ROOT).sum() == 1
    assert (ancestor_probabilities - ANCESTOR_THRESHOLD)[compute_ancestor_matrix(predicted)].sum() >= (
        ancestor_probabilities - ANCESTOR_THRESHOLD
    )[compute_ancestor_matrix(start)].sum()


@derandomized
@given(st.integers(0, 10**6), st.integers(2, 60), st.integers(2, 9))
def test_subtrees_hold_every_edge_once(seed, size, max_size):
    taxonomy = Taxonomy([Term(str(index)) for index in range(size)], generate_parents(seed, size).tolist())
    edges = [
        tuple(row) for subtree in split_into_subtrees(taxonomy, max_size) for row in subtree.frame().values if row[1]
    ]
    assert sorted(edges) == sorted(tuple(row) for row in taxonomy.frame().values if row[1])
    assert max(len(subtree.terms) for subtree in split_into_subtrees(taxonomy, max_size)) <= max_size


@pytest.fixture(scope="module")
def model():
    return Discoverer.fit(samples.CORPUS, samples.PAIRS, samples.VOCABULARY, samples.TERMS)


def predict_parents(*arguments, **options):
    return dict(build_tree(*arguments, **options).frame().values[:, :2])


def test_a_forest_where_one_tree_would_be_false(model):
    predicted = predict_parents(model, [*TERMS, "zzyzx qwerty"])
    assert [predicted[term] for term in ("vocal jazz", "jazz", "oboe")] == ["jazz", "genre", "woodwind instrument"]
    assert predicted["genre"] == predicted["instrument"] == ""
    assert predict_parents(model, TERMS[::-1]) == predict_parents(model, TERMS)


def test_a_root_or_a_single_tree(model):
    predicted = predict_parents(model, TERMS, root="Topic")
    assert [term for term in predicted if not predicted[term]] == ["Topic"] and predicted["genre"] == predicted[
        "instrument"
    ] == "Topic"
    assert predicted["vocal jazz"] == "jazz"
    assert list(predict_parents(model, TERMS, single=True).values()).count("") == 1
    assert predict_parents(model, ["oboe"]) == {"oboe": ""}


def test_known_and_rejected_edges(model):
    known = [Pair("jazz", "vocal jazz"), Pair("oboe", "woodwind instrument", accepted=False), Pair("ska", "grunge")]
    predicted = predict_parents(model, TERMS, known=known)
    assert (predicted["jazz"], predicted["oboe"], predicted["ska"]) == ("vocal jazz", "instrument", "grunge")
    assert predicted["vocal jazz"] != "jazz"
    with pytest.raises(EpboxeError, match="a cycle"):
        build_tree(model, TERMS, known=[("jazz", "genre"), ("genre", "jazz")])
    with pytest.raises(EpboxeError, match="the root 'jazz' has a known parent"):
        build_tree(model, TERMS, root="jazz", known=[("jazz", "genre")])


def test_an_entity_is_no_parent(model):
    assert "jazz" not in predict_parents(model, [("jazz", "Entity"), "vocal jazz", "genre"], single=True).values()


def test_missing_parents_are_added(model):
    predicted = predict_parents(model, ["oboe", "trombone", "vocal jazz"], add_parents=True)
    assert (predicted["oboe"], predicted["vocal jazz"], predicted["jazz"] != "") == (
        "woodwind instrument",
        "jazz",
        True,
    )
    sample_parents = predict_parents(model, samples.TERMS, add_parents=True)
    assert sample_parents["musician"] == sample_parents["instrument"] == ""
    assert (sample_parents["cello"], sample_parents["oboe"]) == ("string instrument", "woodwind instrument")
    assert set(predicted) - set(predicted.values()) == {"oboe", "trombone", "vocal jazz"}


@pytest.mark.parametrize("method", ["plus", "ep"])
def test_a_model_without_labels_adds_what_its_corpus_states(method):
    model = Discoverer.fit(["Blorp is a fendle. Dub is a fendle. Fendles such as blorp are loud."], method=method)
    terms = ["blorp", "third wave blorp", "fendle", "spoon"]
    predicted = predict_parents(model, terms, encoder="")
    assert (predicted["blorp"], predicted["third wave blorp"], predicted["fendle"]) == ("fendle", "blorp", "")
    assert predict_parents(None, terms, encoder="")["blorp"] != "fendle"


def test_no_model_is_needed_and_each_edge_has_its_probability(run):
    rows = [line.split("\t") for line in run("tree dog poodle animal sparrow bird --format tsv").splitlines()]
    assert rows[0] == ["term", "parent", "probability"]
    predicted = {term: parent for term, parent, _ in rows[1:]}
    assert predicted == {"animal": "", "bird": "animal", "dog": "animal", "poodle": "dog", "sparrow": "bird"}
    assert all(0.15 < float(probability) < 1 if parent else not probability for _, parent, probability in rows[1:])
    assert "no model" in run("tree modle --terms terms.txt")


def test_two_commands_lead_from_documents_to_a_tree(run):
    run("fit corpus.txt --out model")
    extracted_labels = [term.label for term in Discoverer.load("model").default_terms]
    edges = [line.split("\t")[:2] for line in run("tree model --format tsv").splitlines()[1:]]
    assert {term for term, _ in edges} >= set(extracted_labels)
    plain_edges = [line.split("\t")[:2] for line in run("tree model --no-add-parents --format tsv").splitlines()[1:]]
    assert sorted(term for term, _ in plain_edges) == sorted(extracted_labels)
    assert ["oboe", "woodwind instrument"] in edges and ["Chet Baker", "Baker"] not in edges


def test_too_many_terms_are_refused(model):
    with pytest.raises(EpboxeError, match="more than the 10,000"):
        build_tree(model, [f"term {index}" for index in range(10_001)])


AWKWARD_TREE = Taxonomy(
    [
        Term("music", id="http://example.org/own#m"),
        Term('R&B <b> "soul" 100%', id="G:1", synonyms=("rhythm and blues", "music"), definition="A genre."),
        Term("Édith Piaf", "Entity"),
        Term(".."),
        Term("爵士乐 a/b#c?d"),
    ],
    [ROOT, 0, 1, ROOT, 3],
)


@pytest.mark.parametrize("format, name", [("skos", "a.ttl"), ("skos", "a.rdf"), ("owl", "a.ttl"), ("owl", "a.owl")])
def test_an_export_reads_back_as_training_pairs(tmp_path, format, name):
    write_tree(AWKWARD_TREE, format, tmp_path / name, "https://example.org/base", "fr")
    pairs = read_pairs(tmp_path / name, language="fr")
    assert build_taxonomy_from_pairs(pairs).frame().equals(AWKWARD_TREE.frame().iloc[:, :2])
    assert ("Édith Piaf", "music") in {(pair.term, pair.hypernym) for pair in pairs}
    model = Discoverer.fit(train=tmp_path / name, language="fr")
    assert model.discover("Édith Piaf")["known"].sum() == 2
    with pytest.raises(EpboxeError, match="labels in 'en'"):
        read_pairs(tmp_path / name)


def test_skos_passes_skosify(tmp_path, caplog, model):
    for tree in AWKWARD_TREE, build_tree(model, TERMS):
        write_tree(tree, out=tmp_path / "tree.ttl")
        caplog.clear()
        with caplog.at_level(logging.INFO):
            validated_graph = skosify.skosify(str(tmp_path / "tree.ttl"), break_cycles=True, eliminate_redundancy=True)
        assert [record.getMessage() for record in caplog.records if record.levelno >= logging.INFO] == []
        written = Graph().parse(tmp_path / "tree.ttl")
        for predicate in SKOS.broader, SKOS.topConceptOf:
            assert set(validated_graph.subject_objects(predicate)) == set(written.subject_objects(predicate)) != set()


def test_owl_has_individuals_ids_and_synonyms(tmp_path):
    write_tree(AWKWARD_TREE, out=tmp_path / "a.owl", base="urn:x:")
    graph, genre, singer = Graph().parse(tmp_path / "a.owl"), URIRef("urn:x:G%3A1"), URIRef("urn:x:%C3%89dith%20Piaf")
    assert (
        set(graph.objects(singer, RDF.type)) == {OWL.NamedIndividual, genre}
        and (singer, RDFS.subClassOf, None) not in graph
    )
    assert graph.value(genre, RDFS.subClassOf) == URIRef("http://example.org/own#m")
    assert (
        graph.value(genre, SKOS.notation) == Literal("G:1")
        and (genre, SKOS.altLabel, Literal("rhythm and blues", "en")) in graph
    )


def test_svg_escapes_labels(tmp_path):
    write_tree(AWKWARD_TREE, out=tmp_path / "a.svg")
    assert {node.text for node in ElementTree.parse(tmp_path / "a.svg").iterfind("{*}text")} == {
        t.label for t in AWKWARD_TREE.terms
    }


def test_bad_names_and_files(tmp_path):
    repeated_id_tree = Taxonomy([Term("a", id="1"), Term("b", id="1")], [ROOT, 0])
    for tree, options, message in (
        (AWKWARD_TREE, {"base": "my base"}, "not an IRI"),
        (AWKWARD_TREE, {"language": "en us"}, "tag"),
        (repeated_id_tree, {}, "both"),
    ):
        with pytest.raises(EpboxeError, match=message):
            write_tree(tree, "skos", tmp_path / "a.ttl", **options)
    assert not list(tmp_path.iterdir())
    (tmp_path / "a.ttl").write_text("term\thypernym\n")
    with pytest.raises(EpboxeError, match="a.ttl: not Turtle"):
        read_pairs(tmp_path / "a.ttl")


def test_a_new_term_with_the_id_of_a_known_concept_is_refused(tmp_path):
    (tmp_path / "known.csv").write_text("id,name,parent_id\n1,Furniture,\n2,Chairs,1\n")
    terms = pd.DataFrame({"id": ["1", "2"], "term": ["folding chairs", "lamps"]})
    with pytest.raises(EpboxeError, match="'folding chairs' has the ID '1', which is that of .*'Furniture'"):
        build_tree(None, terms, known=tmp_path / "known.csv", encoder="")
    tree = build_tree(None, terms.assign(id=["7", "8"]), known=tmp_path / "known.csv", encoder="")
    assert {term.id for term in tree.terms} == {"1", "2", "7", "8"}


def test_a_known_table_keeps_its_ids_and_definitions(tmp_path):
    rows = "id,term,parent,definition\nT:1,vessel,,A hollow container.\nT:2,jar,vessel,A vessel of glass.\n"
    (tmp_path / "known.csv").write_text(rows)
    tree = build_tree(None, ["jam jar"], known=tmp_path / "known.csv", encoder="")
    assert Term("jar", id="T:2", definition="A vessel of glass.") in tree.terms
    assert dict(tree.frame().values[:, :2]) == {"vessel": "", "jar": "vessel", "jam jar": "jar"}


PAIR_COLUMNS = {"term": ["jar", "vessel"], "parent": ["vessel", "container"], "definition": ["Of glass.", "Hollow."]}


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", None])
@pytest.mark.parametrize("listed_terms", [["jam jar"], ["jam jar", "jar"]])
@pytest.mark.parametrize(
    "extra_columns, expected_ids",
    [
        ({}, ["", ""]),
        ({"id": ["T:2", "T:1"]}, ["T:2", ""]),
        ({"term_id": ["T:2", "T:1"], "parent_id": ["T:1", "T:0"], "decision": ["yes", "yes"]}, ["T:2", "T:0"]),
    ],
)
def test_known_pairs_keep_their_ids_and_definitions(tmp_path, suffix, listed_terms, extra_columns, expected_ids):
    known = table = pd.DataFrame(PAIR_COLUMNS | {"synonyms": ["pot", ""]} | extra_columns)
    if suffix:
        known = tmp_path / f"known{suffix}"
        (table.to_csv if suffix == ".csv" else table.to_excel)(known, index=False)
    tree = build_tree(None, listed_terms, known=known, encoder="")
    terms = {term.label: term for term in tree.terms}
    assert terms["jar"] == Term("jar", id=expected_ids[0], synonyms=("pot",), definition="Of glass.")
    assert terms["container"].id == expected_ids[1] and terms["vessel"].definition == "Hollow."
    assert dict(tree.frame().values[:, :2])["jam jar"] == "jar"


def test_a_known_data_frame_with_parent_ids_keeps_them():
    known = pd.DataFrame({"id": ["T:1", "T:2"], "term": ["vessel", "jar"], "parent_id": ["", "T:1"]})
    assert Term("jar", id="T:2") in build_tree(None, ["jam jar"], known=known, encoder="").terms


def test_two_known_terms_with_one_id_are_refused():
    with pytest.raises(EpboxeError, match="'vessel' and 'jar' have one ID, 'T:1'"):
        build_tree(None, ["jam jar"], known=pd.DataFrame(PAIR_COLUMNS | {"id": ["T:1", "T:1"]}), encoder="")


def test_labels_that_differ_in_the_case_of_a_symbol_stay_apart():
    known = [("Co", "metal"), ("metal", "substance"), ("gas", "substance")]
    parents = predict_parents(None, ["CO", "Metals"], known=known, encoder="")
    assert set(parents) == {"CO", "Co", "metal", "gas", "substance"} and parents["Co"] == "metal"


def test_a_parent_that_is_too_general_is_forbidden_but_its_child_is_not(model):
    too_general = Pair.from_decision("oboe", "instrument", Decision.TOO_GENERAL)
    terms = ["instrument", "woodwind instrument", "oboe"]
    assert predict_parents(model, terms, known=[too_general], encoder="")["oboe"] == "woodwind instrument"
    assert predict_parents(model, terms[::2], known=[too_general], encoder="")["oboe"] == ""
