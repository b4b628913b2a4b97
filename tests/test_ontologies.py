"""The readers of OBO, OWL and SKOS files, their imports and limits, and trees that extend an ontology."""

import bz2
import gzip
import json
import logging
import lzma
import random
import re

import pandas as pd
import pronto
import pyhornedowl
import pytest
from rdflib import OWL, RDF, RDFS, SKOS, Graph, Literal, URIRef

from epboxe import Discoverer, EpboxeError, build_tree, read_ontology, samples, write_tree
from epboxe.ontology import limits
from epboxe.ontology.iris import OBO, compress_iri
from epboxe.ontology.model import Ontology, Text
from epboxe.ontology.reading import is_ontology
from epboxe.ontology.tabular import HierarchyColumns
from epboxe.ontology.taxonomy import build_taxonomy_from_pairs
from epboxe.ontology.thesaurus import read_ancestor_pairs
from epboxe.tables import read_pairs
from epboxe.taxonomy import building

MUSIC_OBO = r"""format-version: 1.2
ontology: mus
import: http://example.org/never-fetched.obo

[Term]
id: MUS:0000001
name: genre
is_a: BFO:0000001

[Term]
id: BFO:0000001
name: entity
[Term]
id: MUS:0000002
name: jazz
def: "A \"swung\" genre ! of {sorts}." [broken xref, with spaces]
synonym: "jass" EXACT []
synonym: "swing" NARROW []
is_a: MUS:0000001 {source="x"} ! genre

[Term]
id: MUS:0000003
name: rock
is_a: MUS:0000001

[Term]
id: MUS:0000004
name: jazz rock
intersection_of: MUS:0000002
intersection_of: influenced_by MUS:0000009
is_a: MUS:0000003
relationship: part_of MUS:0000009

[Term]
id: MUS:0000005
name: rock
is_a: BFO:0000001

[Term]
id: MUS:0000006
name: obsolete ragtime
is_obsolete: true
alt_id: MUS:0000007

[Typedef]
id: part_of
name: part of
"""
PREFIXES = """@prefix : <urn:x:> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix xl: <http://www.w3.org/2008/05/skos-xl#> . @prefix iso: <http://purl.org/iso25964/skos-thes#> .
@prefix obo: <http://purl.obolibrary.org/obo/> .
"""
CLASSES = """:a a owl:Class; rdfs:label "genre"@en-GB . :b001 a owl:Class; rdfs:subClassOf :a .
:c a owl:Class; rdfs:label "bebop"; owl:equivalentClass [ owl:intersectionOf (:b001 [ owl:someValuesFrom :d ]) ];
   rdfs:subClassOf [ a owl:Restriction; owl:onProperty :partOf; owl:someValuesFrom :d ], [ owl:unionOf (:d :e) ] .
:d a owl:Class; rdfs:label "city" . :e a owl:Class; rdfs:label "old"; owl:deprecated true; rdfs:subClassOf :a ."""
RDF_XML = f'<rdf:RDF xmlns:rdf="{RDF}" xmlns:rdfs="{RDFS}" xmlns:owl="{OWL}">%s</rdf:RDF>'
OWL_XML = f'<Ontology xmlns="{OWL}" %s>%s</Ontology>'
CATALOG = '<catalog xmlns="urn:oasis:names:tc:entity:xmlns:xml:catalog">%s</catalog>'


@pytest.fixture
def write_file(tmp_path):
    def write(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    return write


@pytest.fixture
def read_turtle(write_file):
    return lambda text, **options: read_ontology(write_file("a.ttl", PREFIXES + text), **options)


def get_edges(ontology):
    return set(ontology.get_edges())


def get_label_edges(ontology):
    return {tuple(map(ontology.get_display_label, edge)) for edge in ontology.get_edges()}


def get_label_pairs(path, **options):
    return [(pair.term, pair.hypernym) for pair in read_pairs(path, **options)]


# OBO


def test_obo_with_broken_clauses_is_read(write_file):
    ontology = read_ontology(write_file("mus.obo", MUSIC_OBO))
    concepts = ontology.concepts
    jazz = ontology.get_term("MUS:0000002")
    assert concepts["MUS:0000004"].parents == ["MUS:0000002", "MUS:0000003"]
    assert (jazz.definition, jazz.synonyms) == ('A "swung" genre ! of {sorts}.', ("jass",))
    assert [key for key in concepts if ontology.get_label(key) == "rock"] == ["MUS:0000003", "MUS:0000005"]
    assert [concept.id for concept in concepts.values() if concept.imported] == ["BFO:0000001"]
    assert concepts["MUS:0000006"].obsolete
    assert ontology.reserved_ids == {"MUS:0000007", "MUS:0000009", "part_of", "influenced_by"}


@pytest.mark.parametrize("compress", [gzip.compress, lzma.compress, lambda content: bz2.compress(content, 1)])
def test_compressed_file_with_windows_line_ends_reads_the_same(write_file, tmp_path, compress):
    (tmp_path / "download").write_bytes(compress(MUSIC_OBO.replace("\n", "\r\n").encode("utf-8-sig")))
    assert read_ontology(tmp_path / "download") == read_ontology(write_file("mus.obo", MUSIC_OBO))


@pytest.mark.parametrize(
    "value, expected",
    [
        ("hot spring ! a comment", "hot spring"),
        ("hot spring! a comment", "hot spring"),
        ("hot spring {source=PMID:1}", "hot spring"),
        ('hot spring{source="a{b}", note="c} ! d"}! comment', "hot spring"),
        (r"X\!Tandem \{a=b\}", "X!Tandem {a=b}"),
        ("N-{2-[methyl]ethyl}amine {x}", "N-{2-[methyl]ethyl}amine {x}"),
        ("(?<=K)(?!P) ! an enzyme", "(?<=K)(?!P)"),
    ],
)
def test_obo_comments_and_modifiers_are_no_part_of_a_name(write_file, value, expected):
    ontology = read_ontology(write_file("a.obo", f"[Term]\nid: W:2!spring\nname: {value}\nis_a: W:1{{a=b}}\n"))
    assert ontology.get_label("W:2") == expected
    assert ontology.get_edges() == [("W:2", "W:1")]


def test_obo_accepts_no_break_spaces_and_names_a_line_without_a_tag(write_file, caplog):
    text = "[Term]\nid:\xa0W:2\nname:\xa0hot\xa0spring\nis_a:\xa0W:1\nis_a W:0\n"
    assert get_label_edges(read_ontology(write_file("a.obo", text))) == {("hot spring", "W:1")}
    assert "skipped 1 lines that are not 'tag: value': 'is_a W:0'" in caplog.text


def test_obo_conditional_parents_and_owl_thing_give_no_edge(write_file):
    text = """[Term]\nid: W:1\nname: water\nis_a: owl:Thing
    [Term]\nid: W:2\nname: pond\nis_a: W:1\nis_a: W:3 {gci_filler="T:7", gci_relation="part_of"} ! habitat
    [Term]\nid: W:3\nname: habitat\nis_obsolete: true! merged
    [Term]\nid: W:4\nname: pool\nequivalent_to: W:2"""
    ontology = read_ontology(write_file("a.obo", text))
    assert get_edges(ontology) == {("W:2", "W:1"), ("W:4", "W:1")}
    assert ontology.get_live_ids() == ["W:1", "W:2", "W:4"]


@pytest.mark.parametrize("preamble", [{}, {"@context": {"obo": OBO}}])
def test_obo_graphs_give_is_a_edges_and_genera(write_file, preamble):
    first, second, third, fourth, relation = (f"{OBO}MUS_{digit}" for digit in "12345")
    deprecation = {"basicPropertyValues": [{"pred": str(OWL.deprecated), "val": "true"}]}
    graph = {
        "nodes": [
            *({"id": iri, "lbl": iri[-1], "type": "CLASS"} for iri in (first, second, third)),
            {"id": fourth, "type": "CLASS", "meta": deprecation},
            {"id": relation, "lbl": "part of", "type": "PROPERTY"},
        ],
        "edges": [
            {"sub": second, "pred": "is_a", "obj": first},
            {"sub": third, "pred": relation, "obj": first},
            {"sub": fourth, "pred": "rdfs:subClassOf", "obj": first},
        ],
        "logicalDefinitionAxioms": [{"definedClassId": third, "genusIds": [second]}],
    }
    ontology = read_ontology(write_file("mus.json", json.dumps(preamble | {"graphs": [graph]})))
    assert get_edges(ontology) == {("MUS:2", "MUS:1"), ("MUS:3", "MUS:2"), ("MUS:4", "MUS:1")}
    assert ontology.concepts["MUS:4"].obsolete
    assert ontology.reserved_ids == {"MUS:5"}


# OWL and SKOS


@pytest.mark.parametrize("syntax", ["turtle", "xml", "pretty-xml", "nt", "json-ld"])
def test_rdf_syntax_is_detected_under_the_owl_suffix(write_file, syntax):
    path = write_file("mus.owl", Graph().parse(data=PREFIXES + CLASSES).serialize(format=syntax))
    expected = {("urn:x:b001", "urn:x:a"), ("urn:x:c", "urn:x:b001"), ("urn:x:e", "urn:x:a")}
    assert get_edges(read_ontology(path)) == expected
    assert get_label_pairs(path) == [("bebop", "genre")]
    assert syntax in ("nt", "json-ld") or read_ontology(path).prefixes["owl"] == str(OWL)


def test_json_ld_is_detected_when_the_context_is_not_first(write_file):
    nodes = [{"@id": "urn:b", "s:prefLabel": "pond", "s:broader": {"@id": "urn:a"}}]
    document = {"id": "urn:scheme", "@context": {"s": str(SKOS), "id": "@id"}, "@graph": nodes}
    assert ("urn:b", "urn:a") in get_edges(read_ontology(write_file("a.json", json.dumps(document))))


def test_manchester_syntax_needs_no_standard_prefixes(write_file):
    text = """# written in Protégé
    Prefix: : <urn:x:>
    Ontology: <urn:o> <urn:o:1>
    ObjectProperty: feeds
    Class: Water
    Class: Spring
        Annotations:
            Annotations: rdfs:comment "a note (on the label"
            rdfs:label "spring"@en,
            rdfs:comment "Where some water emerges."
        SubClassOf: Water, feeds some Pond
    Class: Hot_spring
        EquivalentTo: Spring and (feeds only (not Pond))"""
    ontology = read_ontology(write_file("a.owl", text))
    assert get_label_edges(ontology) == {("spring", "Water"), ("Hot spring", "spring")}
    assert ontology.get_term("urn:x:Spring").definition == "Where some water emerges."
    assert ontology.prefixes[""] == "urn:x:"
    assert "urn:x:feeds" in ontology.reserved_ids


@pytest.mark.parametrize("separator", ["/", "#"])
def test_owl_xml_resolves_iris_as_owlapi_does(write_file, separator):
    axioms = f"""<Prefix name="" IRI="&o;{separator}"/>
    <SubClassOf><Class IRI="{separator}Pond"/><Class abbreviatedIRI=":Water"/></SubClassOf>
    <AnnotationAssertion><AnnotationProperty abbreviatedIRI="rdfs:label"/><IRI>{separator}Pond</IRI>
    <Literal xml:lang="en">pond &amp; pool</Literal></AnnotationAssertion>"""
    prolog = '<?xml version="1.0"?>\n<!DOCTYPE Ontology [\n<!ENTITY o "http://ex.org/o" >\n]>\n'
    ontology = read_ontology(write_file("a.owl", prolog + OWL_XML % ('xml:base="http://ex.org/o"', axioms)))
    assert ontology.get_edges() == [(f"http://ex.org/o{separator}Pond", f"http://ex.org/o{separator}Water")]
    assert get_label_edges(ontology) == {("pond & pool", "Water")}


@pytest.mark.parametrize(
    "axioms",
    [
        ":pool owl:equivalentClass :pond . :tarn owl:equivalentClass [ owl:intersectionOf (:pond []) ] .",
        ":pond owl:equivalentClass :pool . [ owl:intersectionOf (:pond []) ] owl:equivalentClass :tarn .",
    ],
)
def test_equivalent_class_shares_ancestors_on_either_side(read_turtle, axioms):
    ontology = read_turtle(':pond rdfs:subClassOf :water . :pool rdfs:label "pool" . ' + axioms)
    assert get_label_edges(ontology) == {("pond", "water"), ("pool", "water"), ("tarn", "pond")}


def test_functional_syntax_gives_the_genus_of_an_intersection(write_file):
    text = """Prefix(:=<urn:w:>) Ontology(
        EquivalentClasses(ObjectIntersectionOf(:Spring ObjectSomeValuesFrom(:hasQuality :Hot)) :HotSpring))"""
    assert get_label_edges(read_ontology(write_file("a.ofn", text))) == {("HotSpring", "Spring")}


def test_unlabelled_class_takes_its_local_name_unless_it_is_foreign_or_a_code(read_turtle):
    ontology = read_turtle(
        """:a rdfs:label "pond"; rdfs:subClassOf :Still_water, :C0042 . :b rdfs:label "lake"; rdfs:subClassOf :a .
        :c rdfs:label "tarn"; rdfs:subClassOf :b; owl:equivalentClass <http://other.example/Tarn> .
        <http://other.example/Tarn> a owl:Class ."""
    )
    assert sorted(map(ontology.get_label, ontology.concepts)) == ["", "", "Still water", "lake", "pond", "tarn"]
    assert ontology.concepts["http://other.example/Tarn"].parents == []


@pytest.mark.parametrize(
    "name, declaration",
    [
        ("definition", ""),
        ("P1", ':P1 rdfs:label "Definition"@en .'),
        ("gloss", ":gloss rdfs:subPropertyOf :text . :text rdfs:subPropertyOf skos:definition ."),
    ],
)
def test_definition_under_a_custom_property_beats_a_comment(read_turtle, name, declaration):
    text = f':pond a owl:Class; rdfs:subClassOf :water; rdfs:comment "To do."@en; :{name} "Still water." .'
    ontology = read_turtle(text + declaration)
    assert ontology.get_term("urn:x:pond").definition == "Still water."
    assert ontology.definition_property == f"urn:x:{name}"


def test_skos_and_iso_25964_relations_give_is_a_edges(read_turtle):
    ontology = read_turtle(
        """:saw skos:broader :tool; xl:hiddenLabel [ xl:literalForm "sow" ] .
        :hacksaw iso:broaderGeneric :saw; skos:broaderTransitive :saw, :tool . :blade iso:broaderPartitive :saw .
        :tool iso:narrowerGeneric :drill; skos:narrowerTransitive :awl; skos:narrower :by_size .
        :by_size a skos:Collection; skos:member :mallet ."""
    )
    assert ontology.kind == "skos"
    expected = {("hacksaw", "saw"), *((child, "tool") for child in ("saw", "drill", "awl", "mallet"))}
    assert get_label_edges(ontology) == expected
    assert ontology.concepts["urn:x:saw"].related == [Text("sow")]


def test_skos_xl_labels_are_selected_by_exact_language_tag(write_file):
    text = """:a skos:prefLabel "音乐"@zh-Hans, "音樂"@zh-Hant, "Musik"@de; skos:narrower :b .
    :b xl:prefLabel [ xl:literalForm "爵士樂"@zh-Hant ]; xl:altLabel [ xl:literalForm "爵士"@zh-Hant ] ."""
    path = write_file("mus.ttl", PREFIXES + text)
    for language in "zh-Hant", "zh-TW":
        assert get_label_pairs(path, language=language) == [("爵士樂", "音樂")]
    assert read_ontology(path, "zh-Hant").get_term("urn:x:b").synonyms == ("爵士",)
    with pytest.raises(EpboxeError, match="one of de, zh-han"):
        read_ontology(path)


@pytest.mark.parametrize(
    "text",
    [
        RDF_XML % '<owl:Class rdf:ID="pond"><rdfs:subClassOf rdf:resource="#water"/></owl:Class>',
        OWL_XML % ("", '<SubClassOf><Class IRI="#pond"/><Class IRI="#water"/></SubClassOf>'),
        f"@prefix : <#> . :pond <{RDFS.subClassOf}> :water .",
    ],
)
def test_relative_iris_resolve_against_base_or_stay_relative(write_file, caplog, text):
    path = write_file("a.owl", text)
    resolved = read_ontology(path, base="https://my.example/w#")
    assert resolved.get_edges() == [("https://my.example/w#pond", "https://my.example/w#water")]
    assert not resolved.has_relative_iris and "--base" not in caplog.text
    unresolved = read_ontology(path)
    assert unresolved.get_edges() == [("#pond", "#water")]
    assert unresolved.has_relative_iris and "--base" in caplog.text
    assert [(concept.iri, concept.imported) for concept in unresolved.concepts.values()] == [("", False)] * 2


# Several files


def format_functional_ontology(name, axioms):
    return f"Prefix(obo:=<{OBO}>) Ontology(<http://ex.org/{name}> {axioms})"


def test_catalog_resolves_nested_and_cyclic_imports(write_file, caplog):
    main_axioms = """Import(<http://ex.org/part>) Import(<http://ex.org/remote>) Import(<http://ex.org/missing>)
        SubClassOf(obo:W_2 obo:W_1) AnnotationAssertion(rdfs:label obo:W_2 "pond")"""
    part_axioms = "Import(<http://ex.org/main>) Import(<http://ex.org/imports/x.obo>) SubClassOf(obo:W_3 obo:W_2)"
    path = write_file("main.owl", format_functional_ontology("main", main_axioms))
    write_file("my parts/part.owl", format_functional_ontology("part", part_axioms))
    write_file("mirror/x.obo", "[Term]\nid: X:1\nname: thing\n[Term]\nid: X:2\nname: matter\nis_a: X:1\n")
    entries = """<group xml:base="my%20parts/"><uri name="http://ex.org/part" uri="part.owl"/></group>
        <uri name="http://ex.org/missing" uri="missing.owl"/>
        <rewriteURI uriStartString="http://ex.org/imports/" rewritePrefix="mirror/"/>"""
    write_file("catalog-v001.xml", CATALOG % entries)
    ontology = read_ontology(path)
    edges = {tuple(map(compress_iri, edge)) for edge in ontology.get_edges()}
    assert edges == {("W:2", "W:1"), ("W:3", "W:2"), ("X:2", "X:1")}
    assert [concept.id for concept in ontology.concepts.values() if concept.imported] == [OBO + "X_1", OBO + "X_2"]
    assert sorted(ontology.unread_imports) == ["http://ex.org/missing", "http://ex.org/remote"]
    assert "http://ex.org/remote (nothing is downloaded" in caplog.text
    assert re.search(r"http://ex.org/missing \(there is no file .*missing.owl", caplog.text)


def test_invalid_import_or_catalog_is_named_and_the_rest_is_read(write_file, caplog):
    write_file("part.obo", "[Term]\nname: no ID\n")
    write_file("catalog-v001.xml", "<catalog>")
    ontology = read_ontology(write_file("a.obo", "import: part.obo\n" + MUSIC_OBO))
    assert ontology.unread_imports == ["part.obo", "http://example.org/never-fetched.obo"]
    assert "has no id" in caplog.text and "not a readable XML catalog" in caplog.text


def test_extra_files_join_by_iri_and_satisfy_imports(write_file):
    main_path = write_file("mus.obo", MUSIC_OBO)
    extra_text = """<http://example.org/never-fetched.obo> a owl:Ontology . obo:MUS_0000011 a owl:ObjectProperty .
    obo:MUS_0000010 rdfs:subClassOf obo:MUS_0000002 ."""
    extra_files = [
        write_file("new.ttl", PREFIXES + extra_text),
        write_file("labels.ttl", PREFIXES + 'obo:MUS_0000010 rdfs:label "bebop" .'),
        write_file("more.csv", "id,term,parent_id\nMUS:0000012,hard bop,MUS:0000010\n"),
        main_path,
    ]
    ontology = read_ontology(main_path, extra_files=extra_files)
    labels = list(map(ontology.get_label, ontology.get_root_path("MUS:0000012")))
    assert labels == ["entity", "genre", "jazz", "bebop", "hard bop"]
    assert ontology.unread_imports == []
    assert OBO + "MUS_0000011" in ontology.reserved_ids


def test_extra_files_leave_a_given_ontology_unchanged(write_file):
    ontology = read_ontology(write_file("mus.obo", MUSIC_OBO))
    extra_path = write_file("new.obo", "[Term]\nid: MUS:0000010\nname: bebop\nis_a: MUS:0000002\n")
    merged = read_ontology(ontology, extra_files=[extra_path])
    assert get_edges(merged) - get_edges(ontology) == {("MUS:0000010", "MUS:0000002")}


# Tables


@pytest.mark.parametrize(
    "text",
    [
        "ID,Name,Parent ID\n1,music,\n2,rock,1\n3,stone,0\n4,rock,3\n",
        "Class ID,Preferred Label,Parents\n1,music,http://www.w3.org/2002/07/owl#Thing\n2,rock,1\n3,stone,\n4,rock,3\n",
        "term\tparent\tid\nmusic\t\t1\nrock\tMusic\t2\nstone\t\t3\nrock\tstone\t4\n",
        "# version 1\n1 - music\n2 - music > rock\n3 - stone\n4 - stone\xa0>\xa0rock\n",
    ],
)
def test_tables_and_paths_keep_homonyms_apart(write_file, text):
    path = write_file("tree.txt", text)
    assert get_edges(read_ontology(path)) == {("2", "1"), ("4", "3")}
    pairs = {(term, hypernym.lower()) for term, hypernym in get_label_pairs(path)}
    assert pairs == {("rock", "music"), ("rock", "stone")}


@pytest.mark.parametrize(
    "text, message",
    [
        ("term\tdefinition\njazz\tA genre.\n", "'term' and 'parent'"),
        ("id\tterm\tparent\n1\trock\t\n2\trock\t\n3\tpunk\trock\n", "row 4: the parent 'rock' may be 1 or 2"),
    ],
)
def test_invalid_table_is_refused_with_the_cause(write_file, text, message):
    with pytest.raises(EpboxeError, match=message):
        read_ontology(write_file("a.tsv", text))


# Messages


def test_summary_names_the_format_and_a_path_from_the_root(write_file, caplog):
    caplog.set_level(logging.INFO, "epboxe")
    read_ontology(write_file("mus.obo", MUSIC_OBO))
    expected = "7 concepts (1 obsolete, 1 imported) and 6 edges; from the root: entity > genre > jazz > jazz rock"
    assert f"mus.obo as OBO: {expected}" in caplog.text


def test_cycle_is_named_in_a_warning(caplog):
    ontology = read_ontology(pd.DataFrame({"term": ["a", "b", "c"], "parent": ["b", "a", "a"]}))
    assert "a → b → a" in caplog.text
    assert ontology.get_root_path("c") == ["b", "a", "c"]


@pytest.mark.parametrize(
    "name, text, message",
    [
        ("a.obo", "[Term]\nname: jazz\n", "has no id"),
        ("a.obo", "", "no concept has a parent"),
        ("a.owl", "<?xml version='1.0'?><html><p>", "not RDF/XML"),
        ("a.owl", "Prefix(:=<urn:x:>) Ontology(SubClassOf(", "not OWL functional"),
        ("a.owl", "Prefix: : <urn:x:>\nClass: A SubClassOf: (", "not Manchester syntax .a syntax error in line 2"),
        ("a.owl", "Prefix(:=<urn:x:>) Ontology(SubClassOf(:a my:b))", "undefined prefix: my:b"),
        ("a.owl", OWL_XML % ("", "<SubClassOf>"), "not OWL/XML"),
        ("a.json", '{"graphs": [{"nodes": 3}]}', "not OBO Graphs"),
    ],
)
def test_invalid_file_is_refused_with_the_cause(write_file, name, text, message):
    with pytest.raises(EpboxeError, match=f"{name}: .*{message}"):
        read_ontology(write_file(name, text))


def test_options_that_do_not_apply_are_refused(write_file):
    path = write_file("mus.obo", MUSIC_OBO)
    with pytest.raises(EpboxeError, match="is OBO, not a table"):
        read_ontology(path, columns=HierarchyColumns(label="Name"))
    with pytest.raises(EpboxeError, match="'my base' is not an IRI"):
        read_ontology(path, base="my base")


@pytest.mark.parametrize("header", ["Ontology (source),term,hypernym", "Prefix: any,term,hypernym"])
def test_table_whose_header_resembles_owl_is_no_ontology(write_file, header):
    assert not is_ontology(write_file("a.csv", f"{header}\nx,jazz,music\n"))


# Limits

NESTED_ENTITIES = '<!ENTITY e0 "water">' + "".join(
    f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(7)
)


@pytest.mark.parametrize(
    "declarations, body",
    [
        (NESTED_ENTITIES, RDF_XML % ""),
        (NESTED_ENTITIES, OWL_XML % ('ontologyIRI="&e7;"', "")),
        (f'<!ENTITY e "{"x" * 10_000}">', RDF_XML % f"<owl:Class><rdfs:label>{'&e;' * 2000}</rdfs:label></owl:Class>"),
    ],
    ids=["unused", "OWL/XML", "repeated"],
)
def test_entity_expansion_past_the_limit_is_refused(write_file, declarations, body):
    with pytest.raises(EpboxeError, match="a.owl: its XML entities expand to more than the limit of 10,000,000"):
        read_ontology(write_file("a.owl", f"<!DOCTYPE x [{declarations}]>{body}"))


def test_decompressed_size_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MIN_DECOMPRESSED_BYTES", 2**20)
    (tmp_path / "a.obo.gz").write_bytes(gzip.compress(MUSIC_OBO.encode() + b"\n" * 2**21))
    with pytest.raises(EpboxeError, match=r"a\.obo\.gz.*(limit|more than)"):
        read_ontology(tmp_path / "a.obo.gz")


MANCHESTER_FRAME = "Prefix: : <urn:x:> Ontology: Class: pond SubClassOf: water %s"
# The frame of a valid file, and the opening, innermost and closing text of one nested construct.
NESTED_CONSTRUCTS = {
    "functional": (
        "Prefix(:=<urn:x:>) Ontology(SubClassOf(:pond :water) SubClassOf(:pond %s))",
        ("ObjectComplementOf(", ":ice", ")"),
    ),
    "Manchester parentheses": (MANCHESTER_FRAME % ", %s", ("(", "ice", ")")),
    "Manchester restrictions": (MANCHESTER_FRAME % ", %s", ("near some ", "ice", "")),
    "Manchester annotations": (MANCHESTER_FRAME % "Annotations: %s", ("Annotations: ", 'note "a"', ' note "b"')),
    "OWL/XML": (
        OWL_XML
        % (
            'xml:base="urn:x:"',
            '<SubClassOf><Class IRI="pond"/><Class IRI="water"/></SubClassOf><SubClassOf><Class IRI="pond"/>%s'
            "</SubClassOf>",
        ),
        ("<ObjectComplementOf>", '<Class IRI="ice"/>', "</ObjectComplementOf>"),
    ),
    "JSON-LD": (
        f'{{"@id": "urn:x:pond", "{RDFS.subClassOf}": {{"@id": "urn:x:water"}}, "urn:p": %s}}',
        ('{"urn:p": ', '"]}"', "}"),
    ),
    "OBO Graphs": (
        '{"graphs": [{"nodes": [{"id": "pond", "lbl": "pond"}], "edges": [{"sub": "pond", "pred": "is_a", '
        '"obj": "water"}], "meta": %s}]}',
        ("[", "", "]"),
    ),
    "Turtle": (PREFIXES + ":pond rdfs:subClassOf :water; :p %s .", ("<<( :a :b ", ":c", " )>>")),
    "RDF/XML": (
        RDF_XML % '<owl:Class rdf:about="urn:x:pond"><rdfs:subClassOf rdf:resource="urn:x:water"/>%s</owl:Class>',
        ('<rdf:rest rdf:parseType="Resource">', "", "</rdf:rest>"),
    ),
}


@pytest.mark.parametrize("construct", NESTED_CONSTRUCTS)
def test_nesting_is_read_below_the_limit_and_refused_above_it(write_file, construct):
    frame, (opening, innermost, closing) = NESTED_CONSTRUCTS[construct]
    limit = limits.MAX_RDF_NESTING_DEPTH if construct in ("Turtle", "RDF/XML") else limits.MAX_NESTING_DEPTH

    def read_nested(depth):
        return read_ontology(write_file("a.owl", frame % (opening * depth + innermost + closing * depth)))

    assert ("pond", "water") in get_label_edges(read_nested(limit // 2 - 5))
    with pytest.raises(EpboxeError, match=f"a.owl: its nesting is deeper than the limit of {limit:,} levels"):
        read_nested(50_000)


def test_long_flat_manchester_lists_are_not_taken_for_nesting(write_file):
    parents = ", near some ice" * 300
    annotations = ", ".join(f'Annotations: source "a", source "(" note "{index}"@en' for index in range(300))
    text = MANCHESTER_FRAME % f"{parents} Annotations: {annotations} " + 'Annotations: note "a" ' * 300
    assert get_label_edges(read_ontology(write_file("a.omn", text))) == {("pond", "water")}


def test_too_many_ancestor_pairs_are_refused():
    chain = Ontology.from_edges((str(index + 1), str(index)) for index in range(10_000))
    with pytest.raises(EpboxeError, match="more than the limit of 20,000,000 pairs"):
        read_ancestor_pairs(chain)


# Round trips and real files

LABEL_FRAGMENTS = ["pond", "Crohn's", '5" pipe', "a!b", "{x=y}", "C:\\new", "<R&B>", "爵士", "(or", "#1", "some"]


def build_random_hierarchy(seed):
    """Return the label and definition of each ID, and the edges."""
    generator = random.Random(seed)
    ids = [f"TST:{index:07}" for index in range(generator.randint(2, 30))]
    texts = {key: [" ".join(generator.choices(LABEL_FRAGMENTS, k=size)) for size in (2, 5)] for key in ids}
    edges = {(ids[index], parent) for index in range(1, len(ids)) for parent in generator.choices(ids[:index], k=2)}
    return texts, edges


def serialize_obo(texts, edges):
    lines = ["format-version: 1.4"]
    for key, values in texts.items():
        label, definition = (re.sub(r'[\\"!{}]', r"\\\g<0>", value) for value in values)
        lines += ["[Term]", f"id: {key}", f"name: {label}", f'def: "{definition}" []']
        lines += [f"is_a: {parent} ! a comment" for child, parent in edges if child == key]
    return "\n".join(lines)


def serialize_hierarchy(texts, edges, syntax):
    iris = {key: OBO + key.replace(":", "_") for key in texts}
    if syntax == "obo":
        return serialize_obo(texts, edges)
    if syntax == "obo-graphs":
        nodes = [
            {"id": iris[key], "lbl": label, "meta": {"definition": {"val": definition}}}
            for key, (label, definition) in texts.items()
        ]
        links = [{"sub": iris[child], "pred": "is_a", "obj": iris[parent]} for child, parent in edges]
        return json.dumps({"graphs": [{"nodes": nodes, "edges": links}]})
    node_type, label_property, edge_property = (
        (SKOS.Concept, SKOS.prefLabel, SKOS.broader) if syntax == "skos" else (OWL.Class, RDFS.label, RDFS.subClassOf)
    )
    graph = Graph()
    graph.add((URIRef("urn:x:o"), RDF.type, OWL.Ontology))
    graph.add((SKOS.definition, RDF.type, OWL.AnnotationProperty))
    for key, (label, definition) in texts.items():
        graph.add((URIRef(iris[key]), RDF.type, node_type))
        graph.add((URIRef(iris[key]), label_property, Literal(label, "en")))
        graph.add((URIRef(iris[key]), SKOS.definition, Literal(definition)))
    for child, parent in edges:
        graph.add((URIRef(iris[child]), edge_property, URIRef(iris[parent])))
    if syntax in ("ofn", "omn", "owx"):
        return pyhornedowl.open_ontology_from_string(graph.serialize(format="xml"), "rdf").save_to_string(syntax)
    return graph.serialize(format="turtle" if syntax == "skos" else syntax)


@pytest.mark.parametrize("syntax", ["obo", "obo-graphs", "turtle", "skos", "nt", "xml", "json-ld", "ofn", "omn", "owx"])
def test_random_hierarchy_survives_a_round_trip(write_file, syntax):
    for seed in range(10):
        texts, edges = build_random_hierarchy(seed)
        ontology = read_ontology(write_file("hierarchy", serialize_hierarchy(texts, edges, syntax)))
        terms = map(ontology.get_term, ontology.concepts)
        assert {compress_iri(term.id): [term.label, term.definition] for term in terms} == texts
        assert {tuple(map(compress_iri, edge)) for edge in ontology.get_edges()} == edges


def test_real_files_open(data):
    paths = list((data / "ontologies").glob("*.xz"))
    assert paths
    for path in paths:
        assert len(read_ontology(path).get_edges()) > 800


@pytest.mark.parametrize("name", ["training/cgi-lithology.ttl.xz", "schemaorg.ttl.xz"])
def test_real_turtle_has_the_edges_that_rdflib_finds(data, name):
    path = data / "ontologies" / name
    graph = Graph().parse(data=lzma.decompress(path.read_bytes()))
    edges = graph.subject_objects(RDFS.subClassOf | SKOS.broader | ~SKOS.narrower)
    expected = {(str(child), str(parent)) for child, parent in edges if parent not in RDFS}
    assert get_edges(read_ontology(path)) == expected


@pytest.mark.parametrize("name", ["aio", "hao"])
def test_real_obo_has_the_concepts_and_edges_that_a_count_finds(data, name):
    path = data / "ontologies" / "training" / f"{name}.obo.xz"
    text = lzma.decompress(path.read_bytes()).decode()
    stanzas = [stanza for stanza in text.split("\n[") if stanza.startswith("Term]")]
    parent_sets = [set(re.findall(r"\n(?:is_a|intersection_of): (\S+)(?= !|\n)", stanza)) for stanza in stanzas]
    ontology = read_ontology(path)
    assert len(ontology.concepts) == len(stanzas)
    assert len(ontology.get_edges()) == sum(map(len, parent_sets))


# Trees that extend an ontology


@pytest.fixture(scope="module")
def model():
    return Discoverer.fit(samples.CORPUS, samples.PAIRS, samples.VOCABULARY, samples.TERMS)


def test_tree_keeps_known_edges_and_marks_added_ones(write_file, tmp_path, model):
    known_path = write_file("mus.obo", MUSIC_OBO)
    tree = build_tree(model, ["vocal jazz", "Jazz"], known=known_path)
    table = tree.frame(marks=True)
    known_rows = table[(table["added"] == "") & (table["parent"] != "")]
    added_rows = table[table["added"] == "yes"]
    assert set(zip(known_rows["term_id"], known_rows["parent_id"])) == get_edges(read_ontology(known_path))
    assert added_rows[["term", "parent_id"]].values.tolist() == [["vocal jazz", "MUS:0000002"]]
    assert "vocal jazz (added)" in repr(tree) and "(also under rock)" in repr(tree)
    write_tree(tree, out=tmp_path / "tree.owl")
    parents = pronto.Ontology(str(tmp_path / "tree.owl"))["MUS:0000004"].superclasses(1, False)
    assert {parent.id for parent in parents} == {"MUS:0000002", "MUS:0000003"}
    annotated_parents = set(Graph().parse(tmp_path / "tree.owl").objects(None, OWL.annotatedTarget))
    assert annotated_parents == {URIRef(OBO + "MUS_0000002")}


def test_root_joins_known_trees_by_added_edges(write_file, model):
    known_path = write_file("tree.txt", "music > rock\nstone > rock\n")
    table = build_tree(model, ["music"], root="thing", known=known_path).frame(marks=True)
    assert sorted(table["term"][table["added"] == "yes"]) == ["music", "stone"]
    assert sorted(table["parent"][table["term"] == "rock"]) == ["music", "stone"]


@pytest.mark.parametrize("suffix, syntax", [("nt", "nt"), ("xml", "xml"), ("n3", "n3"), ("jsonld", "json-ld")])
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_output_suffix_selects_the_syntax(tmp_path, model, suffix, syntax):
    write_tree(build_tree(model, ["jazz", "vocal jazz"]), out=tmp_path / f"a.{suffix}")
    assert len(list(Graph().parse(tmp_path / f"a.{suffix}", format=syntax).subject_objects(SKOS.broader))) == 1


@pytest.mark.parametrize("output_format, name", [(None, "a.obo"), (None, "a.png"), ("skos", "a.csv"), ("tsv", "a.ttl")])
def test_output_suffix_of_another_format_is_refused(tmp_path, model, output_format, name):
    with pytest.raises(EpboxeError, match=name):
        write_tree(build_tree(model, ["jazz"]), output_format, tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_term_limit_is_checked_before_and_after_adding_parents(model, monkeypatch):
    monkeypatch.setattr(building.EdgeRanker, "max_terms", 2)
    with pytest.raises(EpboxeError, match="with the added parents, are more than the 2"):
        build_tree(model, ["oboe", "vocal jazz"], add_parents=True)
    monkeypatch.setattr(building, "predict_hypernyms", lambda *_: pytest.fail("ranked too many terms"))
    with pytest.raises(EpboxeError, match="3 terms are more than the 2"):
        build_tree(model, ["oboe", "jazz", "ska"], add_parents=True)


def test_model_trained_on_an_ontology_ranks_the_nearest_hypernym_first(write_file, tmp_path):
    colours = "red blue green black white pink grey brown".split()
    paths = [
        f"thing > animal > {group} > {kind} > {colour} {kind}"
        for group, kinds in {"bird": ["finch", "owl", "gull"], "fish": ["shark", "eel", "cod"]}.items()
        for kind in kinds
        for colour in colours
    ]
    pairs = read_pairs(write_file("zoo.txt", "\n".join(paths)))
    write_tree(build_taxonomy_from_pairs(pairs), out=tmp_path / "zoo.owl")
    Discoverer.fit(train=tmp_path / "zoo.owl").save(tmp_path / "model")
    for term in "golden owl", "red owl":
        predictions = Discoverer.load(tmp_path / "model").discover(term, top=4)
        assert predictions["hypernym"].tolist() == ["owl", "bird", "animal", "thing"]
