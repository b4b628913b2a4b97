"""Term lists and pair tables as people save them."""

import csv
import datetime
import gzip
import io
import lzma
import unicodedata
import zipfile
from compression import bz2, zstd
from functools import partial

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from table_files import build_workbook, format_delimited, write_file

from epboxe.core.errors import EpboxeError
from epboxe.core.terms import MAX_TERM_CHARACTERS, Pair, Term, casefold_label, normalize_whitespace
from epboxe.ontology import read_ontology
from epboxe.spreadsheets import json_records, parsing, workbooks
from epboxe.spreadsheets.cells import escape_formula, format_cell, split_cell, unescape_formula
from epboxe.spreadsheets.columns import find_columns
from epboxe.spreadsheets.limits import MAX_HIERARCHY_DEPTH, MAX_JSON_DEPTH
from epboxe.spreadsheets.loading import load_tables
from epboxe.spreadsheets.parsing import find_separator, read_bytes, read_rows
from epboxe.tables.pair_tables import read_pairs
from epboxe.tables.records import read_columns
from epboxe.tables.term_lists import read_term_rows, read_terms

PAIRS = [
    ("1,2-diol", "alcohol"),
    ("NA", "null"),
    ("R&B", "genre"),
    ("Ménière’s disease", "disorder"),
    ('12" single', "record"),
    ("'Round Midnight", "song"),
    ("808", "drum machine"),
]
TERMS = [term for term, _ in PAIRS]
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]
seeded_settings = settings(derandomize=True, database=None, deadline=None, max_examples=100)


@pytest.fixture(scope="module")
def save_table(tmp_path_factory):
    return partial(write_file, tmp_path_factory.mktemp("tables"))


def get_labels(terms):
    return [term.label for term in terms]


def get_error_message(read_function, *arguments, **options):
    with pytest.raises(EpboxeError) as error_info:
        read_function(*arguments, **options)
    assert "\n" not in str(error_info.value)
    return str(error_info.value)


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize(
    "leading_rows", [[], [("term", "hypernym")], [("Pairs, by topic",), (), (" Hyponym", "HYPERNYM ")]]
)
def test_pairs_in_each_encoding_and_separator(save_table, encoding, separator, leading_rows):
    rows = [
        *leading_rows,
        *PAIRS[:3],
        (),
        ("", ""),
        *PAIRS[3:],
        (" r&b ", "genre  "),
        ("Ménière's disease", "disorder"),
    ]
    assert read_pairs(save_table(format_delimited(rows, separator), "pairs.csv", encoding)) == [
        Pair(*pair) for pair in PAIRS
    ]


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_lists_in_each_encoding_and_line_ending(save_table, encoding, line_end):
    assert get_labels(read_terms(save_table(line_end.join(["", *TERMS, " ", " na "]), encoding=encoding))) == TERMS


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("word", ["é", "café", "µg", "40 °C", "Crohn’s", "œdema", "a–b"])
def test_encoding_is_detected_from_one_accented_character(save_table, word, encoding):
    assert get_labels(read_terms(save_table(word, encoding=encoding))) == [word]


def test_both_unicode_forms_give_one_term(save_table):
    assert get_labels(read_terms(save_table(unicodedata.normalize("NFD", "Björk\n") + "Björk"))) == ["Björk"]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.txt", "1,2-diol\n1,3-diol", ["1,2-diol", "1,3-diol"]),
        ("a.txt", "Davis, Miles\nMonk, Thelonious", ["Davis, Miles", "Monk, Thelonious"]),
        ("a.csv", '"1,2-diol"\nethanol', ["1,2-diol", "ethanol"]),
        ("a.csv", "Term\n1,2-diol\nethanol", ["1,2-diol", "ethanol"]),
        ("a.txt", '"Weird Al" Yankovic\n"open\n12" single', ['"Weird Al" Yankovic', '"open', '12" single']),
        ("a.txt", "label\nname\nterm", ["label", "name", "term"]),
        ("a.txt", "Term\nname", ["name"]),
        ("a.csv", "Label\nname", ["name"]),
        ("a.csv", "My list\n\nLabel\njazz", ["jazz"]),
        ("a.csv", "jazz\nlabel\nrecord", ["jazz", "label", "record"]),
        ("a.txt", "term\tConcept\nlabel\tConcept", ["term", "label"]),
        ("a.txt", "rock and roll\nrock-and-roll\nRock and Roll", ["rock and roll", "rock-and-roll"]),
        ("a.csv", "1,2-diol;Concept\nNas;Entity", ["1,2-diol", "Nas"]),
        ("a.md", "| ID | Label |\n|---|---|\n| 1 | jazz |", ["jazz"]),
    ],
)
def test_header_detection_in_term_lists(save_table, name, text, expected):
    assert get_labels(read_terms(save_table(text, name))) == expected


def test_a_title_with_no_header_is_reported(save_table, caplog):
    assert read_pairs(save_table("My pairs\nMay\n\na\tb\nc\td")) == [Pair("a", "b"), Pair("c", "d")]
    assert len(read_terms(save_table("My terms\na\tConcept\nb\tEntity\nc\tConcept"))) == 4
    assert "above row 4" in caplog.text and "'My terms' has no type" in caplog.text


def test_types_and_keep_lines(save_table):
    path = save_table("quinine\tantiarrhythmic agent\tConcept\n\nAspirin\tEntity\naspirin\n\n")
    quinine, aspirin = Term("quinine", "Concept"), Term("Aspirin", "Entity")
    assert read_terms(path) == [quinine, aspirin]
    assert read_terms(path, keep_lines=True) == [quinine, Term(""), aspirin, Term("aspirin")]


SHEET = [
    ["ID", "Label", "Synonyms", "Definition"],
    [7, "1,2-diol", "glycol; vicinal diol", "Two\nlines, quoted"],
    [8, 808],
]
SHEET_TERMS = [Term("1,2-diol", "", "7", ("glycol", "vicinal diol"), "Two lines, quoted"), Term("808", id="8")]


@pytest.mark.parametrize("separator", ",;\t|")
def test_term_sheet_as_text(save_table, separator):
    assert read_terms(save_table(format_delimited(SHEET, separator))) == SHEET_TERMS


def test_sheet_and_column(save_table):
    path = save_table(
        build_workbook(Notes=[["Read me"]], Terms=[["Title"], [], *SHEET], French=[["Nom", "Note"], ["diol"]]), "a.xlsx"
    )
    assert read_terms(path) == read_terms(path, sheet="terms") == read_terms(path, sheet=2, column="2") == SHEET_TERMS
    assert get_labels(read_terms(path, sheet="French", column="nom")) == ["diol"]
    assert "'Notes', 'Terms', 'French'" in get_error_message(read_terms, path, sheet="German")
    assert "has no column 'Name'" in get_error_message(read_terms, path, sheet="Terms", column="Name")


def test_a_repeated_label_keeps_its_synonyms_and_reports_its_second_id(save_table, caplog):
    path = save_table("id,label,synonyms\nA,cold,coryza\nB,Cold,chill")
    assert read_terms(path) == [Term("cold", id="A", synonyms=("coryza", "chill"))]
    assert "'A' and 'B'" in caplog.text


def test_a_term_that_became_a_date_is_refused(save_table):
    path = save_table(build_workbook(Terms=[["term"], [datetime.datetime(2020, 9, 2)]]), "a.xlsx")
    assert "row 2: a spreadsheet turned" in get_error_message(read_terms, path)


def test_terms_from_python():
    detailed_term = Term("jazz", "Concept", "G:1", ("jass",), "A genre")
    assert read_terms([" term ", ("Nas", "Entity"), detailed_term, "JAZZ"]) == [
        Term("term"),
        Term("Nas", "Entity"),
        detailed_term,
    ]
    assert get_labels(read_terms(pd.Series(["nan", None, 808.0], dtype=object))) == ["nan", "808"]
    assert read_terms(pd.DataFrame({"Type": ["Entity"], "Term": ["Nas"]})) == [Term("Nas", "Entity")]
    assert read_terms(pd.DataFrame([("Nas", "Entity")])) == [Term("Nas", "Entity")]
    assert get_labels(read_terms(iter(["a", "", "a", ""]), keep_lines=True)) == ["a", "", "a", ""]
    assert read_terms([]) == []


def test_pairs_from_python():
    expected = [Pair("bebop", "jazz"), Pair("bebop", "genre")]
    rows = [("bebop", "jazz"), ("bebop", "genre")]
    frames = [pd.DataFrame(rows), pd.DataFrame(rows, columns=["term", "hypernym"])[["hypernym", "term"]]]
    for source in [rows, iter(rows), expected, [expected[0], rows[1]], {"bebop": ["jazz", "genre"]}, frames, *frames]:
        assert read_pairs(source) == expected
    assert read_pairs({"bebop": "jazz"}) == expected[:1]
    assert read_pairs([Pair("a", "b", "Entity", False)]) == [Pair("a", "b", "Entity", False)]
    assert read_pairs([]) == []


def test_decisions_and_later_files(save_table):
    first = save_table("a\tb\tEntity\na\tc\na\td", "first.tsv")
    second = save_table("Term;Hypernym;Decision\nA;b;No\na;c;\na;e;x\na;f;FALSE", "second.csv")
    expected = [
        Pair("a", "b", "Entity", False),
        Pair("a", "c"),
        Pair("a", "d"),
        Pair("a", "e"),
        Pair("a", "f", "", False),
    ]
    assert read_pairs([first, second]) == expected
    assert read_pairs([second, first])[0] == Pair("A", "b", "Entity")


def test_mined_pairs_and_pairs_that_look_like_a_header(save_table):
    assert read_pairs(save_table("hyponym\thypernym\tcount\tpatterns\nbebop\tjazz\t3\tsuch as")) == [
        Pair("bebop", "jazz")
    ]
    assert read_pairs(save_table("label,company\nindie label,label"))[0] == Pair("label", "company")


PROSE = "Bebop is a style of jazz.\nIt is fast, and it is hard to play.\nSwing, blues and ragtime came first.\n"


@pytest.mark.parametrize(
    ("read_function", "content", "expected_cause"),
    [
        (read_terms, "", "holds no terms"),
        (read_terms, "term\n\n", "holds no terms"),
        (read_terms, PROSE, "running text"),
        (read_terms, "a\n" + "x" * (MAX_TERM_CHARACTERS + 1), "row 2"),
        (read_terms, "," * 100_000, "100,000 characters"),
        (read_terms, bytes(range(256)), "not text"),
        (read_terms, b"PK\3\4 cut short", "damaged"),
        (read_terms, "HP:0001\tfever\nHP:0002\tcough", "no known header"),
        (read_terms, "jazz,Concept\nNas,Entity", "never split on commas"),
        (read_terms, "Concept\tjazz\nEntity\tNas", "types stand where"),
        (read_terms, "term,type\n1,2-diol", "row 2: a comma seems to cut"),
        (read_terms, "id,definition\n1,x", "no column 'term'"),
        (read_terms, '{"term": "a"}\n[1]', "row 2: not a JSON object"),
        (read_pairs, "\n\n", "holds no pairs"),
        (read_pairs, PROSE, "running text"),
        (read_pairs, "jazz\nbebop", "one column"),
        (read_pairs, "jazz\tConcept\nNas\tEntity", "no hypernyms"),
        (read_pairs, "ID,Label\n1,jazz", "no 'hypernym' column"),
        (
            read_pairs,
            "ID,Label,Parent\nG:001,jazz,\nG:002,bebop,G:009",
            "row 3: the ID 'G:009' in column 'Parent' is not defined",
        ),
        (read_pairs, "a\tb\tc\td", "add a header row"),
        (read_pairs, "a\tb\tno", "add a header row"),
        (read_pairs, "a\tb\nc\td\ne,f", "row 3: a term or a hypernym is missing"),
        (read_pairs, "1,2-diol,alcohol", "comma inside a term"),
        (read_pairs, "term,hypernym\n1,2-diol,alcohol", "row 2: 3 cells"),
        (read_pairs, 'term,hypernym\n"a,b\nc,d', "row 2: a cell has no clear end"),
        (read_pairs, "term,hypernym,decision\na,b,yes\na,c,maybe", "row 3: the decision 'maybe'"),
        (read_pairs, "term\trank\thypernym\tscore\na\t1\tb\t0.5", "add a 'decision' column"),
    ],
    ids=lambda value: value.__name__ if callable(value) else repr(value[:20]),
)
def test_invalid_file_raises_a_one_line_error(save_table, read_function, content, expected_cause):
    message = get_error_message(read_function, save_table(content))
    assert "table.txt" in message and expected_cause in message


@pytest.mark.parametrize("read_function", [read_terms, read_pairs, read_rows])
def test_directory_or_missing_file_raises(tmp_path, read_function):
    assert "is a directory" in get_error_message(read_function, tmp_path)
    assert "absent.txt" in get_error_message(read_function, tmp_path / "absent.txt")


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("line_end", ["", "\r\n"])
def test_semeval_rows(save_table, encoding, line_end):
    path = save_table('café\t"b\t\r\n\r\nterm' + line_end, encoding=encoding)
    assert read_rows(path) == [["café", '"b'], [], ["term"]]


term_strategy = (
    st.text("abcé’'\"&,;|-/ 12", min_size=1, max_size=12)
    .map(normalize_whitespace)
    .filter(lambda text: any(map(str.isalpha, text)) and unescape_formula(text) == text)
)


@seeded_settings
@given(
    st.lists(
        st.tuples(term_strategy, term_strategy),
        min_size=1,
        max_size=6,
        unique_by=lambda pair: tuple(map(casefold_label, pair)),
    ),
    st.sampled_from(",;\t"),
    st.sampled_from(ENCODINGS),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_pairs_round_trip_through_any_dialect(save_table, pairs, separator, encoding, quoting):
    text = format_delimited([("Term", "Hypernym"), *pairs], separator, quoting=quoting)
    assert read_pairs(save_table(text, encoding=encoding)) == [Pair(*pair) for pair in pairs]


@seeded_settings
@given(st.lists(term_strategy.filter(lambda word: word[0] != '"'), min_size=1, max_size=6), st.sampled_from(ENCODINGS))
def test_a_list_is_never_split(save_table, terms, encoding):
    assert get_labels(read_terms(save_table("\n".join(terms), encoding=encoding), keep_lines=True)) == terms


@seeded_settings
@given(st.binary(max_size=60) | st.lists(st.sampled_from([*',;\t|\n"{ a1', "term", "hypernym", "id"])).map("".join))
def test_any_file_is_read_or_refused_in_one_line(save_table, content):
    for read_function in read_terms, read_pairs:
        try:
            assert read_function(save_table(content))
        except EpboxeError as error:
            assert "table.txt" in str(error) and "\n" not in str(error)


@pytest.mark.parametrize(
    ("task", "term_count", "word_count"),
    [("1A.english", 1500, 218_753), ("2A.medical", 500, 93_888), ("2B.music", 500, 69_118)],
)
def test_semeval_files(data, task, term_count, word_count):
    root = data / "semeval2018-task9"
    path = root / "vocabulary" / f"{task}.vocabulary.txt"
    vocabulary = get_labels(read_terms(path, keep_lines=True))
    assert len(vocabulary) == word_count and vocabulary == [
        normalize_whitespace(line) for line in path.read_text("utf-8").splitlines()
    ]
    terms_path = root / "training" / "data" / f"{task}.training.data.txt"
    gold_path = root / "training" / "gold" / f"{task}.training.gold.txt"
    training = read_terms(terms_path, keep_lines=True)
    assert len(training) == len(read_rows(gold_path)) == term_count
    assert {term.type for term in training} <= {"Concept", "Entity"}
    for wrong_path in path, terms_path, gold_path:
        assert wrong_path.name in get_error_message(read_pairs, wrong_path)


def test_cells_as_text():
    assert [format_cell(value) for value in [808.0, 1.5, float("nan"), None, "nan"]] == ["808", "1.5", "", "", "nan"]
    assert [find_separator(line) for line in ["1,2-diol;alcohol", '"a; b",c', "jazz"]] == [";", ",", "\t"]
    assert find_columns(["ID", "Preferred Label", "Notes", "synonym(s)"]) == {"term": 1, "id": 0, "synonyms": 3}


@pytest.mark.parametrize("text", ["=1+1", "'=1+1", "007", "1-2", "SEPT2", "808", "'39", "'Round Midnight"])
def test_unescape_formula_inverts_escape_formula(text):
    assert unescape_formula(escape_formula(text)) == text


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("1,2-diol, glycol", ("1,2-diol", "glycol")),
        ("a, b; c", ("a, b", "c")),
        ("""["a, b", 'c']""", ("a, b", "c")),
        ("[18F]FDG", ("[18F]FDG",)),
        ("[]", ()),
    ],
)
def test_split_cell(cell, expected):
    assert split_cell(cell) == expected


def test_records_are_read_by_column_name(save_table):
    path = save_table("Relation;X;Y\nsimilar;hop;skip", "verbs.csv")
    frame = pd.DataFrame({"Y": ["skip"], "Relation": ["similar"], "X": ["hop"]})
    for source in path, frame:
        assert read_columns(source, ["x", "y", "relation"]) == [("hop", "skip", "similar")]


KETCH = Term("ketch", "", "B:7", ("dandy",), "A boat with two masts.")
KETCH_CELLS = ["B:7", "ketch", "dandy", "A boat with two masts."]


@pytest.mark.parametrize(
    "header_rows",
    [
        [["Ontology ID", "Preferred term label", "Alternative term", "Textual definition"]],
        [["Terms"], ["ID*", "Label (required)", "Exact synonym", "definition@en"]],
        [["Key", "Wording", "Also", "Meaning"], ["ID", "LABEL", "A alternative term SPLIT=|", "A IAO:0000115"]],
    ],
)
@pytest.mark.parametrize("column", [None, 2])
def test_request_sheet_headers(save_table, caplog, header_rows, column):
    rows = [*header_rows, KETCH_CELLS]
    for content in format_delimited(rows, "\t"), build_workbook(Requests=rows):
        assert read_terms(save_table(content, "requests.tsv"), column=column) == [KETCH]
    assert "not used" not in caplog.text


def test_all_synonym_columns_are_read(save_table):
    rows = [["term", "Synonym 1", "Synonym 2", "Alternative term"], ["ketch", "dandy", "yawl", "smack\nbawley"]]
    assert set(read_terms(save_table(build_workbook(Terms=rows)))[0].synonyms) == {"dandy", "yawl", "smack", "bawley"}


def test_unused_columns_are_named(save_table, caplog):
    read_terms(save_table("term,Meaning,Empty,count,Requester\nketch,A boat.,,3,Ann"))
    assert caplog.messages[-1].endswith("these columns are not used: 'Meaning', 'Requester'")


@pytest.mark.parametrize(
    ("text", "has_warning"),
    [
        ("Bateau\tNotes\nketch\told\nsloop\tnew", False),
        ("Bateau,Longueur\nketch,12\nsloop,9", False),
        ("ketch,12\nsloop,9", False),
        ("ketch\tboat\nsloop\tboat", False),
        ("ketch\told\nsloop\tnew", True),
    ],
)
def test_a_column_picked_by_number_excludes_the_header(save_table, caplog, text, has_warning):
    assert get_labels(read_terms(save_table(text), column=1)) == ["ketch", "sloop"]
    assert ("is read as data" in caplog.text) == has_warning


def test_term_rows_are_not_merged_and_keep_their_cells(save_table):
    rows = read_term_rows(save_table("term,definition,Owner\nCO,A gas.,Ann\nCo,A metal.,\nCO,A state.,Ben")).rows
    assert [(row.number, row.term.label, row.term.definition, row.cells["Owner"]) for row in rows] == [
        (2, "CO", "A gas.", "Ann"),
        (3, "Co", "A metal.", ""),
        (4, "CO", "A state.", "Ben"),
    ]


def test_load_tables_returns_every_filled_sheet(save_table):
    review = [["term", "parent", "decision"], ["ketch", "boat", "yes"]]
    tables = load_tables(save_table(build_workbook(Terms=[["term"], ["ketch"]], Empty=[], Done=review)))
    assert [table.is_review for table in tables] == [False, True]


@pytest.mark.parametrize("module", [gzip, bz2, lzma, zstd])
def test_compressed_tables_are_read_up_to_the_limit(save_table, module):
    content = module.compress(b"term,parent\n" + b"ketch,boat\n" * 1000)
    assert read_pairs(save_table(content)) == [Pair("ketch", "boat")]
    assert "exceeds the limit of 5,000 bytes" in get_error_message(read_bytes, save_table(content), 5000)
    assert "is damaged" in get_error_message(read_terms, save_table(content[:-12]))


@pytest.mark.parametrize("depth", [MAX_JSON_DEPTH + 1, 100_000])
@pytest.mark.parametrize("read_function", [read_terms, read_pairs, read_ontology])
def test_deeply_nested_json_is_refused(save_table, read_function, depth):
    path = save_table('{"term": "a", "parent": "b", "synonyms": ' + "[" * depth + "]" * depth + "}")
    message = get_error_message(read_function, path)
    assert "table.txt" in message and "nest" in message


@pytest.mark.parametrize(
    "text",
    [
        " > ".join(["a"] * (MAX_HIERARCHY_DEPTH + 1)),
        "\n".join("\t" * depth + "a" for depth in range(MAX_HIERARCHY_DEPTH + 1)),
    ],
    ids=["path", "outline"],
)
def test_a_hierarchy_past_the_depth_limit_is_refused(save_table, text):
    assert "table.txt exceeds the limit of 200 levels" in get_error_message(read_ontology, save_table(text))


@pytest.mark.parametrize(
    ("module", "limit", "unit", "content"),
    [
        (parsing, "MAX_ROW_COUNT", "rows", "a\n" * 60),
        (parsing, "MAX_CELL_COUNT", "cells", "term,type\na" + "," * 60),
        (json_records, "MAX_CELL_COUNT", "cells", "\n".join(f'{{"field{index}": 1}}' for index in range(8))),
        (workbooks, "MAX_ROW_COUNT", "rows", build_workbook(Terms=[["a"], *[[]] * 60, ["b"]])),
        (workbooks, "MAX_CELL_COUNT", "cells", build_workbook(Terms=[{"CZ": "a"}])),
    ],
    ids=["text rows", "text cells", "JSON fields", "sparse rows", "sparse columns"],
)
def test_a_table_past_a_size_limit_is_refused(save_table, monkeypatch, module, limit, unit, content):
    monkeypatch.setattr(module, limit, 50)
    assert f"table.txt exceeds the limit of 50 {unit}" in get_error_message(read_terms, save_table(content))


def test_a_workbook_that_expands_past_the_limit_is_refused(save_table, monkeypatch):
    content = io.BytesIO(build_workbook(Terms=[["term"], ["ketch"]]))
    with zipfile.ZipFile(content, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/media/blank.bin", bytes(200_000))
    monkeypatch.setattr(workbooks, "MAX_TABLE_BYTES", 100_000)
    assert "exceeds the limit of 100,000 bytes" in get_error_message(read_terms, save_table(content.getvalue()))
