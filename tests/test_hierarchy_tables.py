"""Hierarchies kept as tables, workbooks, path lists and outlines."""

import csv
import io
import json
import lzma
import random
import re
from pathlib import Path

import pandas as pd
import pytest
from openpyxl import load_workbook
from table_files import build_workbook, format_delimited, write_file

from epboxe.core.errors import EpboxeError
from epboxe.ontology import read_ontology
from epboxe.ontology.tabular import HierarchyColumns, is_hierarchy, read_hierarchy
from epboxe.tables import read_pairs

BOATS = {("boat", "craft"), ("sloop", "boat"), ("raft", "craft")}


def parse_hierarchy(content, context=None, **columns):
    content = content.encode() if isinstance(content, str) else content
    return read_hierarchy(content, "tree.csv", HierarchyColumns(**columns), context)


def get_label_edges(ontology):
    return {(ontology.get_label(child), ontology.get_label(parent)) for child, parent in ontology.get_edges()}


BOAT_FILES = {
    "title above IDs and tiers": "Keys\t\t\tTiers\t\nUnique ID\tParent\tName\tTier 1\tTier 2\n"
    "5\t\tcraft\tcraft\t\n6\t5\tboat\tcraft\tboat\n7\t6\tsloop\t\t\n8\t5\traft\t\t",
    "prefixed names": "Category ID,Category Name,Parent Category ID\n1,craft,0\n2,boat,1\n3,sloop,2\n4,raft,1",
    "camel case": "nodeId,title,parentNodeId\na,craft,\nb,boat,a\nc,sloop,b\nd,raft,a",
    "category as the label": "id,category,parent\n1,craft,\n2,boat,1\n3,sloop,2\n4,raft,1",
    "paired names": "Topic,Parent topic\nboat,craft\nsloop,boat\nraft,craft",
    "float parent IDs": "id,name,parent_id\n1,craft,\n2,boat,1.0\n3,sloop,2.0\n4,raft,1.0",
    "null parent": "id,name,parent_id\n1,craft,NULL\n2,boat,1\n3,sloop,2\n4,raft,1",
    "root as its own parent": "tax_id,name,rank,parent_tax_id\n1,craft,a,1\n2,boat,b,1\n3,sloop,c,2\n4,raft,b,1",
    "parents refer to the code": "id,code,name,parent_code\n4,1,craft,\n3,2,boat,1\n2,3,sloop,2\n1,4,raft,1",
    "descriptions": "cncode,description,parent\n89,craft,TOTAL\n8903,boat,89\n890391,sloop,8903\n8907,raft,89",
    "children": "id,label,children\n1,craft,2|4\n2,boat,3\n3,sloop,\n4,raft,",
    "JSON records": json.dumps(
        [
            {"id": 1, "name": "craft", "parent_id": None},
            {"id": 2, "name": "boat", "parent_id": 1},
            {"id": 3, "name": "sloop", "parent_id": 2},
            {"id": 4, "name": "raft", "parent_id": 1},
        ]
    ),
    "Markdown table": "| id | name | parent |\n|---|---|---|\n| 1 | craft | |\n| 2 | boat | 1 |\n| 3 | sloop | 2 |\n"
    "| 4 | raft | 1 |",
    "filled levels": "Level 1,Level 2,Level 3\ncraft,boat,sloop\ncraft,raft,",
    "levels in reverse order": "L3;L2;L1\nsloop;boat;craft\n;raft;craft",
    "indented levels": "Tier 1,Tier 2,Tier 3\ncraft,,\n,boat,\n,,sloop\n,raft,",
    "merged cells": "Level 1,Level 2,Level 3\ncraft,boat,sloop\n,raft,",
    "padded levels": "Level 1,Level 2,Level 3\ncraft,boat,sloop\ncraft,raft,raft",
    "unnamed last level": "Tier 1,Tier 2,\ncraft,,\n,boat,\n,,sloop\n,raft,",
    "levels with codes": "L1 Code,L1 Name,L2 Code,L2 Name,L3 Code,L3 Name\n1,craft,2,boat,3,sloop\n1,craft,4,raft,,",
    "category and item": "Category,Subcategory,Item\ncraft,boat,sloop\ncraft,raft,",
    "category and product": "Category,Sub-category,Product\ncraft,boat,sloop\ncraft,raft,",
    "ordinal levels": "Top level,Second level,Third level\ncraft,boat,sloop\ncraft,raft,",
    "group, category and item": "Group,Category,Item\ncraft,boat,sloop\ncraft,raft,",
    "node and parent": "node,parent\nboat,craft\nsloop,boat\nraft,craft",
    "plain lines above bullets": "craft:\n  boat:\n    - sloop\n  raft:",
    "named ranks": "Family,Genus,Species\ncraft,boat,sloop\ncraft,raft,",
    "chained subtopics": "Topic,Subtopic\ncraft,boat\nboat,sloop\ncraft,raft",
    "paths": "craft > boat > sloop\ncraft > raft",
    "paths under a lone header": "Category\ncraft > boat > sloop\ncraft > raft",
    "paths after IDs": "id,path\n1,craft\n2,craft > boat\n3,craft > boat > sloop\n4,craft > raft",
    "paths before counts": "craft > boat,3\ncraft > boat > sloop,12\ncraft > raft,7",
    "paths after IDs with no header": "7\tcraft > boat > sloop\n9\tcraft > raft",
    "paths with slashes": "path,count\n/craft/boat/sloop,1\n/craft/raft,2",
    "paths in brackets": "Category code; Our Taxonomy\nc; [craft]\ns; [craft,boat,sloop]\nr; [craft,raft]",
    "paths of parents": "name,category\nsloop,craft > boat\nraft,craft",
    "paths of IDs": "id,name,path\n1,craft,1\n2,boat,1/2\n3,sloop,1/2/3\n4,raft,1/4",
    "prefix codes": "Code,Title\n48,craft\n483,boat\n4831,sloop\n487,raft",
    "codes saved as floats": "Code,Title\n48.0,craft\n483.0,boat\n4831.0,sloop\n487.0,raft",
    "code fence": "```csv\nLevel 1,Level 2,Level 3\ncraft,boat,sloop\ncraft,raft,\n```\n",
    "ROBOT remark": "A,B,C,D\nID,LABEL,SC %,ask Ann\nX:1,craft,,\nX:2,boat,X:1,\nX:3,sloop,X:2,\nX:4,raft,X:1,",
    "code range": "2030 Code,2030 Title\n48-49,craft\n483,boat\n4831,sloop\n491,raft",
    "tree numbers": "craft;J01\nboat;J01.937\nsloop;J01.937.100\nraft;J01.940",
    "one-dot codes": "code,description\n30,craft\n30.1,boat\n30.12,sloop\n30.9,raft",
    "dotted IDs": "id,name\n1,craft\n1.1,boat\n1.1.1,sloop\n1.10,raft",
    "ROBOT template": "A\tB\tC\tD\nID\tLABEL\tSC %\tSC 'part of' some %\nX:1\tcraft\t\t\nX:2\tboat\tX:1\t\n"
    "X:3\tsloop\t'boat' and ('has part' some mast)\traft\nX:4\traft\tcraft\t",
    "ROBOT export": "ID\tLABEL\tSubClass Of\nX:1\tcraft\towl:Thing\nX:2\tboat\tcraft|has part some hull\n"
    "X:3\tsloop\t'boat'|not (raft)\nX:4\traft\tcraft|boat or sloop",
    "tab outline": "craft\n\tboat\n\t\tsloop\n\traft",
    "space outline": "# exported\ncraft\n  boat\n    sloop\n\n  raft\n",
    "Markdown list": "- craft\n  - **boat**\n    * [sloop](sloop.md)\n  - raft",
    "Markdown headings": "# craft\n\n## boat\n\n1. sloop\n\n## raft",
    "numbered outline": "1. craft\n1.1 boat\n1.1.1 sloop\n1.2 raft",
    "drawn tree": "craft\n├── boat\n│   └── sloop\n└── raft",
    "ASCII tree": "craft\n|-- boat\n|   `-- sloop\n`-- raft",
    "thesaurus entries": "boat\n  BT craft\n  RT raft\n\ncraft\n  NT boat\n     raft\n  NT2 sloop\n\n"
    "sloop\n  BT: boat\n  TT: craft\n\nvessel\n  USE craft",
    "nested JSON": json.dumps(
        {"name": "craft", "children": [{"name": "boat", "children": [{"name": "sloop", "size": 2}]}, {"name": "raft"}]},
        indent=2,
    ),
    "nested JSON roots": json.dumps(
        [{"id": 1, "title": "craft", "children": [{"id": 2, "title": "boat", "children": ["sloop"]}, "raft"]}]
    ),
    "staircase of cells": "craft,,\n,boat,\n,,sloop\n,raft,",
    "workbook of paths": build_workbook(Tree=[["path"], ["craft > boat > sloop"], ["craft > raft"]]),
    "workbook with notes": build_workbook(
        Notes=[["Read me", "first"]],
        Tree=[["Level 1", "Level 2", "Level 3"], ["craft", "boat", "sloop"], [None, "raft"]],
    ),
    "workbook outline": build_workbook(Tree=[["craft"], ["   boat"], ["      sloop"], ["   raft"]]),
    "VocExcel parents": build_workbook(
        Concepts=[
            ["Concepts"],
            ["Concept IRI*", "Preferred Label*", "Parent IRIs"],
            ["v:1", "craft"],
            ["v:2", "boat", "v:1 (craft)"],
            ["v:3", "sloop", "v:2 (boat)"],
            ["v:4", "raft", "v:1"],
        ]
    ),
}


@pytest.mark.parametrize("layout", BOAT_FILES)
def test_each_layout_gives_the_same_concepts_and_training_pairs(tmp_path, layout):
    path = write_file(tmp_path, BOAT_FILES[layout])
    ontology = read_ontology(path)
    assert get_label_edges(ontology) == BOATS
    assert len(ontology.concepts) == 4
    assert {(pair.term, pair.hypernym) for pair in read_pairs(path)} == BOATS | {("sloop", "craft")}


@pytest.mark.parametrize(
    "cell", ["boat|raft", "boat; raft", "boat, raft", '["boat", "raft"]', "['boat', 'raft']", "boat\nraft"]
)
def test_several_parents_in_a_cell(tmp_path, cell):
    rows = [["term", "parents"], ["boat", "craft"], ["raft", "craft"], ["dinghy", cell]]
    path = write_file(tmp_path, format_delimited(rows, "\t"))
    assert read_ontology(path).get_parents("dinghy") == ["boat", "raft"]
    assert {"boat", "raft"} <= {pair.hypernym for pair in read_pairs(path) if pair.term == "dinghy"}


@pytest.mark.parametrize("cell", ["1|2", "1,2", "1 2", "[1, 2]", "1 (boat, small), 2 (raft)"])
def test_several_parent_ids_in_a_cell(cell):
    rows = [["id", "name", "parent_id"], [1, "boat, small", ""], [2, "raft", ""], [3, "dinghy", cell]]
    assert parse_hierarchy(format_delimited(rows)).get_parents("3") == ["1", "2"]


def test_numbered_parent_columns_are_all_read():
    assert parse_hierarchy("term,parent 1,parent 2\ndinghy,boat,raft").get_parents("dinghy") == ["boat", "raft"]


@pytest.mark.parametrize("label", ["Boats, Sailing", "search and rescue", "face value card", "a|b", "NA", "age > 65"])
def test_a_defined_parent_is_never_split_or_parsed(label):
    rows = [["ID", "LABEL", "SubClass Of"], ["X:1", label, ""], ["X:2", "sloop", label]]
    assert parse_hierarchy(format_delimited(rows)).get_edges() == [("X:2", "X:1")]


def test_a_list_of_edges_needs_no_header():
    ontology = parse_hierarchy("bebop,jazz\njazz,music\njazz rock,jazz|rock")
    assert ontology.get_ancestors("jazz rock") == ["jazz", "rock", "music"]


def test_symbols_that_differ_in_case_are_different_concepts():
    assert parse_hierarchy("term,parent\nCO,gas\nCo,metal\nGas,matter").get_ancestors("CO") == ["Gas", "matter"]
    assert set(parse_hierarchy("matter\n\tCO\n\tCo").concepts) == {"matter", "CO", "Co"}


@pytest.mark.parametrize(
    "text",
    ["Music > Guitars > Strings\nMusic > Violins > Strings", "Music\n\tGuitars\n\t\tStrings\n\tViolins\n\t\tStrings"],
)
def test_a_label_under_two_paths_is_two_concepts(text):
    assert parse_hierarchy(text).get_ancestors("Music > Violins > Strings") == ["Violins", "Music"]


def test_a_subtree_that_is_printed_under_each_parent_is_one_concept():
    ontology = parse_hierarchy("Tier 1,Tier 2,Tier 3\nbiology,genetics,genes\nmedicine,genetics,genes")
    assert ontology.get_parents("genetics") == ["biology", "medicine"]
    assert len(ontology.concepts) == 4


def test_an_ancestor_matches_in_any_case():
    assert parse_hierarchy("Art > Oils\nART > Inks").get_children("Art") == ["Oils", "Inks"]


def test_a_parent_label_with_a_comma_is_whole_in_training_pairs(tmp_path):
    path = write_file(tmp_path, "term\tparents\nBoats, Sailing\t\nsloop\tBoats, Sailing")
    assert [pair.hypernym for pair in read_pairs(path)] == ["Boats, Sailing"]


def test_obsolete_rows_are_no_training_pairs(tmp_path):
    path = write_file(tmp_path, "term,parent,obsolete\nsloop,boat,\ncog,boat,true")
    assert [pair.term for pair in read_pairs(path)] == ["sloop"]


def test_commas_in_a_path_list_belong_to_the_labels():
    ontology = parse_hierarchy("1 - Food, Drink\n2 - Food, Drink > Tea\n3 - Food, Drink > Jams, Spreads")
    assert get_label_edges(ontology) == {("Tea", "Food, Drink"), ("Jams, Spreads", "Food, Drink")}
    assert list(ontology.concepts) == ["1", "2", "3"]


def test_a_heading_with_two_tree_numbers_has_two_parents():
    ontology = parse_hierarchy("id,name,tree numbers\nD1,boat,A01\nD2,raft,A02\nD3,dinghy,A01.100|A02.300")
    assert ontology.get_parents("D3") == ["D1", "D2"]


def test_other_cells_describe_the_last_level(caplog):
    ontology = parse_hierarchy("Level 1,Level 2,ID,Definition,Synonyms,Owner\ncraft,boat,B:1,A hull.,ship|bark,Ann")
    term = ontology.get_term("B:1")
    assert (term.label, term.definition, term.synonyms) == ("boat", "A hull.", ("ship", "bark"))
    assert "not used: 'Owner'" in caplog.text


def test_thesaurus_entries_give_synonyms_and_notes():
    text = "boat\n  SN A small craft\n     with a hull.\n  UF skiff\n  BT craft\ndinghy\n  USE boat\nskiff\n  USE boat"
    term = parse_hierarchy(text).get_term("boat")
    assert (term.definition, term.synonyms) == ("A small craft with a hull.", ("skiff", "dinghy"))


def test_nested_json_gives_ids_synonyms_and_definitions():
    boat = {"id": 7, "label": "boat", "definition": "A small craft.", "synonyms": ["skiff", "dinghy"]}
    term = parse_hierarchy(json.dumps({"id": 3, "label": "craft", "children": [boat]})).get_term("7")
    assert (term.label, term.definition, term.synonyms) == ("boat", "A small craft.", ("skiff", "dinghy"))


def test_a_robot_template_gives_annotations_individuals_and_reserved_ids():
    rows = [
        ["Key", "Name", "Kind", "Under", "Also", "Text"],
        ["ID", "LABEL", "TYPE", "SC % SPLIT=;", "A IAO:0000118 SPLIT=/", "AL definition@en"],
        [],
        ["X:1", "craft", "class", "", "", ""],
        ["X:2", "boat", "", "craft;part_of some fleet", "ship, small/bark", "A \\\\ hull."],
        ["X:3", "part_of", "object property", "", "", ""],
        ["X:4", "Argo", "boat", "", "", ""],
    ]
    ontology = parse_hierarchy(format_delimited(rows))
    assert ontology.get_edges() == [("X:2", "X:1"), ("X:4", "X:2")]
    assert ontology.get_term("X:2").synonyms == ("ship, small", "bark")
    assert ontology.get_term("X:2").definition == "A \\ hull."
    assert ontology.concepts["X:4"].individual
    assert ontology.reserved_ids == {"X:3"}


def test_an_xls2rdf_workbook_is_read_across_sheets_and_languages():
    metadata = [["ConceptScheme URI", "https://example.org/v"], ["dct:title", "Boats"]]
    prefixes = [["PREFIX", name, f"https://example.org/{name}/"] for name in "abcdefghijkv"]
    header = ["URI", "skos:prefLabel@en", "skos:prefLabel@de", 'skos:altLabel@en(separator=",")', "skos:broader"]
    content = build_workbook(
        Top=[*metadata, *prefixes, [], header[:2], ["v:1", "craft"]],
        More=[*metadata, [], header, ["v:2", "boat", "Boot", "ship,bark", "https://example.org/v/1"]],
    )
    ontology = parse_hierarchy(content)
    assert (ontology.kind, ontology.get_edges()) == ("skos", [("v:2", "v:1")])
    assert ontology.concepts["v:2"].iri == "https://example.org/v/2"
    assert ontology.get_term("v:2").synonyms == ("ship", "bark")
    ontology.language = "de"
    assert ontology.get_label("v:2") == "Boot"


def test_a_vocexcel_workbook_has_a_row_for_each_language():
    content = build_workbook(
        Introduction=[["Template"]],
        Concepts=[
            ["Concepts"],
            ["Concept IRI*", "Preferred Label*", "Language Code", "Alternate Labels", "Children IRIs"],
            ["v:1", "craft", "en", None, "v:2,\nv:3"],
            ["v:2", "boat", "en", "ship, bark"],
            ["v:2", "Boot", "de"],
            ["v:3", "raft", "en"],
        ],
        Collections=[["Collection IRI", "Preferred Label", "Member IRIs"], ["v:9", "small", "v:3"]],
        Prefixes=[["Prefix", "Namespace"], ["v", "https://example.org/v/"]],
    )
    ontology = parse_hierarchy(content)
    assert ontology.get_edges() == [("v:2", "v:1"), ("v:3", "v:1")]
    assert ontology.get_term("v:2").synonyms == ("ship", "bark")
    assert ontology.prefixes == {"v": "https://example.org/v/"}


def test_a_parent_may_be_a_concept_of_another_file():
    context = parse_hierarchy("id,name,parent_id\nX:1,craft,\nX:2,boat,X:1")
    ontology = parse_hierarchy("id,name,parent\nX:3,sloop,boat\nX:4,raft,X:1", context)
    assert ontology.get_edges() == [("X:3", "X:2"), ("X:4", "X:1")]


def test_data_frames_have_the_same_layouts():
    levels = pd.DataFrame({"Level 1": "craft", "Level 2": ["boat", "raft"], "Level 3": ["sloop", None]})
    ids = pd.DataFrame({"id": [1, 2, 3, 4], "name": ["craft", "boat", "sloop", "raft"], "parent_id": [None, 1, 2, 1]})
    for frame in levels, ids:
        assert get_label_edges(read_ontology(frame)) == BOATS


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("Rang,Nom,Sous\n1,craft,\n2,boat,1\n3,sloop,2\n4,raft,1", {"id": "rang", "label": "Nom", "parent": "Sous"}),
        ("Rang,Nom,Sous\n1,craft,\n2,boat,1\n3,sloop,2\n4,raft,1", {"id": 1, "label": "2", "parent": 3}),
        ("craft,boat\nboat,sloop\ncraft,raft", {"label": 2, "parent": 1}),
        ("Oben;Mitte;Unten\ncraft;boat;sloop\ncraft;raft;", {"levels": ("Oben", "Mitte", "Unten")}),
        ("7,craft,boat,sloop\n8,craft,raft,", {"id": 1, "levels": (2, 3, 4)}),
        ("Weg,Notiz\ncraft/boat/sloop,a\ncraft/raft,b", {"path": "Weg"}),
        ("Stelle,Text\n1,craft\n11,boat\n111,sloop\n12,raft", {"code": "Stelle", "label": "Text"}),
    ],
)
def test_named_columns_select_the_layout(text, columns):
    ontology = parse_hierarchy(text, **columns)
    assert get_label_edges(ontology) == BOATS
    assert len(ontology.concepts) == 4


def test_two_sheets_with_a_hierarchy_need_an_option():
    content = build_workbook(Old=[["term", "parent"], ["boat", "raft"]], New=[["term", "parent"], ["boat", "craft"]])
    with pytest.raises(EpboxeError, match="'Old' and 'New'.*--ontology-sheet"):
        parse_hierarchy(content)
    assert parse_hierarchy(content, sheet="new").get_edges() == [("boat", "craft")]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"parent": "a", "path": "b"}, "--parent-column and --path-column"),
        ({"levels": ("a",)}, "one for each level"),
        ({"label": "a", "parent": "a"}, "must differ"),
        ({"label": "term", "parent": "Mother"}, "no column 'Mother': pick one of 'term', 'parent'"),
        ({"label": 1, "parent": 3}, "no column 3"),
    ],
)
def test_invalid_column_options_raise(columns, message):
    with pytest.raises(EpboxeError, match=message):
        parse_hierarchy("term,parent\nboat,craft", **columns)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,name,parent_id\n1,craft,\n2,boat,9", "row 3: the ID '9' in column 'parent_id' is not defined"),
        ("id,name,parent\nc,craft,\nb,boat,c\ns,sloop,bb", "row 4: the ID 'bb' in column 'parent' is not defined"),
        ("id,name,parent\nX:1,craft,\nX:2,boat,craft\nX:3,sloop,Y:7", "row 4: the ID 'Y:7'.*--with"),
        ("id,term,parent\n1,boat,3\n1,raft,3\n3,craft,", "row 3: the ID '1' is repeated, for 'boat' and for 'raft'"),
        ("Code,Title\n48,craft\n483,boat\n483,raft", "row 4: the ID '483' is repeated"),
        ("craft;J01\nboat;J01.1\nraft;J01.2\nsloop;J01.3.1", "row 4: the parent of the code 'J01.3.1' is not defined"),
        ("Handle,name,parent\nc,craft,\nb,boat,c", "row 3: .*'Handle': give --id-column"),
        ("name,parent\nboat,150\nraft,151", "row 2: the column 'parent' holds IDs"),
        ("craft,boat\ncraft,raft\ncraft,ship\nboat,sloop", "row 1: the hypernyms seem to stand first"),
        ("Level 1,Level 2,Level 3\ncraft,,\n,,sloop", "row 3: 'sloop' is at level 3"),
        ("Level 1,Level 2,Level 3\ncraft,boat,sloop\ncraft,,ketch", "row 3: the blank level 2 may repeat 'boat'"),
        ("Category,Item\nboat,sloop\n,ketch", "row 3: the blank 'Category' may repeat the cell above"),
        ("boat\n  BT craft\nraft\n  BT craft\nsloop\n  boat", "row 6: 'boat' has no tag"),
        ('{"name": "craft", "children": [{"size": 2}]}', "an object under 'craft' has no label"),
        ("craft\n    boat\n  raft", "row 3: 'raft' is indented unlike any line above"),
        ("sloop,craft > boat\nraft,craft > float", "row 1: column 2 holds paths.*--path-column"),
        ("craft > boat,3\ncraft > rafts, floats,7", "row 1: column 1 holds paths, and column 2 may"),
        ("term,parent,approved\nboat,craft,yes\nraft,craft,A. Smith", "row 3: the decision 'A. Smith'"),
    ],
)
def test_every_command_refuses_an_invalid_hierarchy(tmp_path, text, message):
    path = write_file(tmp_path, text)
    for read in read_ontology, read_pairs:
        with pytest.raises(EpboxeError, match=message):
            read(path)


@pytest.mark.parametrize(
    "text",
    [
        "Code,Title\n" + "\n".join(f"{number},boat {number}" for number in range(1, 30)),
        "id,name\n1,craft\n12,boat\n125,sloop",
        "Code,Title\n1000,craft\n1100,boat\n1110,sloop",
        "craft/boat\ncraft/raft",
        "sloop → boat\nketch → boat",
        "Oben,Mitte,Unten\ncraft,boat,sloop",
    ],
)
def test_an_unknown_layout_shows_its_columns_and_the_options(text):
    first_name = re.split("[,\n]", text)[0]
    with pytest.raises(
        EpboxeError, match=f"no hierarchy is recognized.*'{first_name}'.*--parent-column.*--level-column"
    ):
        parse_hierarchy(text)


def test_rows_that_a_decision_column_leaves_out_are_reported(caplog):
    ontology = parse_hierarchy("term,parent,approved\nboat,craft,yes\nraft,boat,no\nsloop,boat,")
    assert ontology.get_edges() == [("boat", "craft")]
    assert "left out 2 row(s)" in caplog.text


@pytest.mark.parametrize(
    "text",
    [
        "sloop\tboat\nketch\tboat",
        "sloop,boat\n  ketch,boat",
        "term,hypernym\nsloop,boat",
        "id,term,hypernym\n1,sloop,boat\n2,sloop,vessel",
        "Category,Subcategory\nboat,sloop",
        "subculture\tculture\npunk\tsubculture",
        "term,parents\nboat,craft\nraft,craft\ndinghy,boat|raft",
        "term,hypernym\nold,age > 65\nolder,age > 80",
        "1.5 ton truck\ttruck\n2.5 inch disk\tdisk",
        "1.5 ton truck,truck\n2.5 inch disk,disk",
        "term,parent,parent_id,term_id,decision\nsloop,boat,X:1,X:9,yes",
        "term,rank,parent,parent_id,probability,term_id\nsloop,1,boat,X:1,0.9,X:9",
        "term,parent,path\nsloop,boat,craft > boat\nraft,float,craft > float",
    ],
)
def test_pairs_reviews_and_rankings_are_not_hierarchies(text):
    assert not is_hierarchy(text.encode(), "pairs.csv")


# A random hierarchy in each layout

SYLLABLES = ["ka", "lo", "mé", "nu", "ri", "sto", "vü", "zen"]
LABEL_FORMS = ["{} {}", "{}-{}", "{}, {}", "{} & {}", "{}'s {}", "{} ({})", '{} "{}" x', "1,2-{}{}", "{} and {}"]


def generate_paths(seed):
    """Return the paths of a random forest in depth-first order, each as its labels and its sibling positions."""
    generator = random.Random(seed)
    labels = set()
    paths = []

    def add_children(steps, positions):
        child_count = generator.randint(2 if len(steps) < 2 else 0, 3) if len(steps) < 4 else 0
        for position in range(1, child_count + 1):
            words = ["".join(generator.choices(SYLLABLES, k=3)) for _ in range(2)]
            label = generator.choice(LABEL_FORMS).format(*words)
            if label not in labels:
                labels.add(label)
                paths.append(([*steps, label], [*positions, position]))
                add_children(*paths[-1])

    add_children([], [])
    return paths


def format_code(positions, separator=""):
    return separator.join([f"{positions[0]}0", *map(str, positions[1:])]) if positions else ""


def format_curie(positions):
    return f"ex:{format_code(positions)}" if positions else ""


def list_child_curies(paths, positions):
    return ", ".join(format_curie(other) for _, other in paths if other[:-1] == positions)


def quote_label(steps):
    return f"'{steps[-1]}'|'has part' some thing" if steps else ""


LEVELS = ["Level 1", "Level 2", "Level 3", "Level 4"]
# The header and the function from a path to its row. Their rows may come in any order.
UNORDERED_TABLES = {
    "ID and parent ID": (
        ["Unique ID", "Parent", "Name"],
        lambda steps, positions: [format_code(positions), format_code(positions[:-1]), steps[-1]],
    ),
    "labels": (["term", "parent"], lambda steps, positions: [steps[-1], "".join(steps[-2:-1])]),
    "filled levels": (LEVELS, lambda steps, positions: steps + [""] * (4 - len(steps))),
    "path column": (["count", "path", "id"], lambda steps, positions: [7, " > ".join(steps), format_code(positions)]),
    "path as a list": (["id", "path"], lambda steps, positions: [format_code(positions), json.dumps(steps)]),
    "prefix codes": (["Code", "Title"], lambda steps, positions: [format_code(positions), steps[-1]]),
    "dotted codes": (
        ["Heading name", "Tree number"],
        lambda steps, positions: [steps[-1], "T" + format_code(positions, ".")],
    ),
    "ROBOT export": (
        ["ID", "LABEL", "SubClass Of"],
        lambda steps, positions: [format_curie(positions), steps[-1], quote_label(steps[:-1])],
    ),
    "xls2rdf": (
        ["URI", "skos:prefLabel@en", "skos:broader"],
        lambda steps, positions: [format_curie(positions), steps[-1], format_curie(positions[:-1])],
    ),
}
OUTLINE_LINES = {
    "path list": lambda steps, positions: " > ".join(steps),
    "tab outline": lambda steps, positions: "\t" * (len(steps) - 1) + steps[-1],
    "space outline": lambda steps, positions: "   " * (len(steps) - 1) + steps[-1],
    "Markdown list": lambda steps, positions: "  " * (len(steps) - 1) + "- " + steps[-1],
    "Markdown headings": lambda steps, positions: "#" * len(steps) + " " + steps[-1],
    "numbered outline": lambda steps, positions: ".".join(map(str, positions)) + " " + steps[-1],
}
OTHER_TABLES = ["indented levels", "ROBOT template", "VocExcel"]


def build_rows(layout, paths, generator):
    if layout == "indented levels":
        return [LEVELS, *([""] * (len(steps) - 1) + steps[-1:] + [""] * (4 - len(steps)) for steps, _ in paths)]
    paths = generator.sample(paths, len(paths))
    if layout == "ROBOT template":
        rows = [[format_curie(positions), steps[-1], "".join(steps[-2:-1])] for steps, positions in paths]
        return [["Key", "Name", "Under"], ["ID", "LABEL", "SC %"], *rows]
    if layout == "VocExcel":
        rows = [[format_curie(positions), steps[-1], list_child_curies(paths, positions)] for steps, positions in paths]
        return [["Concepts"], ["Concept IRI*", "Preferred Label*", "Children IRIs"], *rows]
    header, build_row = UNORDERED_TABLES[layout]
    return [header, *(build_row(*path) for path in paths)]


@pytest.mark.parametrize("layout", [*UNORDERED_TABLES, *OTHER_TABLES, *OUTLINE_LINES])
def test_a_random_hierarchy_reads_back_from_each_layout(layout):
    for seed in range(20):
        paths = generate_paths(seed)
        if layout in OUTLINE_LINES:
            content = "\n".join(OUTLINE_LINES[layout](*path) for path in paths)
        else:
            rows = build_rows(layout, paths, random.Random(seed))
            content = build_workbook(Tree=rows) if seed % 4 == 3 else format_delimited(rows, ",;\t"[seed % 4])
        ontology = parse_hierarchy(content)
        assert get_label_edges(ontology) == {(steps[-1], steps[-2]) for steps, _ in paths if len(steps) > 1}, seed
        assert len(ontology.concepts) == len(paths), seed


# The guide and real files


def test_the_examples_in_the_guide_read_as_shown():
    notebook = json.loads((Path(__file__).parents[1] / "nbs/guide/04a_hierarchies.ipynb").read_text("utf-8"))
    table_rows = [line for cell in notebook["cells"] for line in cell["source"] if "<br>" in line]
    assert len(table_rows) >= 12
    for table_row in table_rows:
        _, _, example, reading, _ = re.split(r"(?<!\\)\|", table_row)
        lines = [line.replace("␣", " ") for line in re.findall("`(.+?)`", example)]
        assert len(lines) == 3
        expected_edges = {tuple(reversed(edge.strip().split(" → "))) for edge in reading.split(";")}
        assert get_label_edges(parse_hierarchy("\n".join(lines))) == expected_edges, example


def read_compressed(data, name):
    return lzma.decompress((data / "ontologies" / name).read_bytes())


def test_overture_has_a_concept_for_each_step_of_its_paths(data):
    content = read_compressed(data, "training/overture.csv.xz")
    paths = [line.partition("[")[2].rstrip("]").split(",") for line in content.decode().splitlines()[1:]]
    ontology = parse_hierarchy(content)
    assert get_label_edges(ontology) == {edge for path in paths for edge in zip(path[1:], path)}
    assert len(ontology.concepts) == len({step for path in paths for step in path})


def test_plos_has_a_concept_for_each_label(data):
    content = read_compressed(data, "training/plos.xlsx.xz")
    path, edges, labels = [], set(), set()
    for row in load_workbook(io.BytesIO(content), read_only=True).active.iter_rows(min_row=2, values_only=True):
        depth, label = next((depth, " ".join(cell.split())) for depth, cell in enumerate(row) if cell)
        path = [*path[:depth], label]
        labels.add(label)
        edges.update(zip(path[1:], path))
    ontology = parse_hierarchy(content)
    assert get_label_edges(ontology) == edges
    assert len(ontology.concepts) == len(labels)


def test_a_bioportal_export_keeps_the_order_of_its_concepts_and_parents(data):
    content = read_compressed(data, "edam-1.25.csv.xz")
    expected = [
        (row["Class ID"], [parent for parent in row["Parents"].split("|") if parent and "/owl#" not in parent])
        for row in csv.DictReader(io.StringIO(content.decode()))
    ]
    assert [(concept.id, concept.parents) for concept in parse_hierarchy(content).concepts.values()] == expected


@pytest.mark.parametrize("name", ["science", "environment"])
def test_a_semeval_taxonomy_has_an_edge_for_each_row(data, name):
    path = data / "placement" / name / "taxonomy.tsv"
    rows = list(csv.DictReader(io.StringIO(path.read_text("utf-8")), delimiter="\t"))
    ontology = read_ontology(path)
    assert list(ontology.concepts) == list(dict.fromkeys(row["term"] for row in rows))
    assert set(ontology.get_edges()) == {(row["term"], row["parent"]) for row in rows if row["parent"]}
