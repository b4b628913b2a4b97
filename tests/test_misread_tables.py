"""Tables that could give false training pairs are read correctly, or refused with the row and a hint."""

import json
from functools import partial

import numpy as np
import pandas as pd
import pytest
from table_files import write_file

from epboxe import EpboxeError, write_table
from epboxe.core.terms import Pair
from epboxe.tables import read_pairs, read_terms

EXPECTED_PAIRS = [Pair("sloop", "boat"), Pair("sloop", "vessel"), Pair("tern", "bird")]


@pytest.fixture
def save_table(tmp_path):
    return partial(write_file, tmp_path, name="pairs.csv")


@pytest.mark.parametrize("name", ["label", "Correct", "is_hypernym", "verdict", "gold"])
@pytest.mark.parametrize(
    "decision_words", [("True", "False"), ("1", "0"), ("1.0", "0.0"), ("WAHR", "FALSCH"), ("yes", "no")]
)
def test_a_boolean_column_gives_decisions(save_table, name, decision_words):
    path = save_table(f"term,hypernym,{name}\ntern,bird,{decision_words[0]}\ntern,fish,{decision_words[1]}\n")
    expected = [Pair("tern", "bird"), Pair("tern", "fish", accepted=False)]
    assert read_pairs(path) == read_pairs(pd.read_csv(path)) == expected


def test_a_decision_column_overrides_the_predictions_of_detect():
    predictions = pd.DataFrame({"term": "tern", "hypernym": ["bird", "fish"], "is_hypernym": [False, True]})
    predictions = predictions.assign(probability=[0.4, 0.6], known=False, sentences=[0, 1])
    assert [pair.accepted for pair in read_pairs(predictions)] == [False, True]
    assert [pair.accepted for pair in read_pairs(predictions.assign(decision=["yes", "no"]))] == [True, False]


ROWS = [{"term": "sloop", "hypernyms": ["boat", "vessel"]}, {"term": "tern", "hypernyms": ["bird"]}]


@pytest.mark.parametrize(
    "text",
    [
        "parent, item\nboat, sloop\nvessel, sloop\nbird, tern",
        "Category;Name\nboat;sloop\nvessel;sloop\nbird;tern",
        "term,hypernym,depth,relation\nsloop,boat,1,is a\nsloop,vessel,2,is a\ntern,bird,0,is a",
        "term\tparents\nsloop\tboat | vessel\ntern\tbird",
        'term,hypernyms\nsloop,"boat, vessel"\ntern,bird',
        "\n".join(map(json.dumps, ROWS)),
        json.dumps(ROWS, indent=2),
        json.dumps([["sloop", ["boat", "vessel"]], ["tern", "bird"]]),
    ],
)
def test_other_table_shapes_give_the_same_pairs(save_table, text):
    assert read_pairs(save_table(text)) == EXPECTED_PAIRS


def test_lists_of_hypernyms_from_python():
    arrays = pd.DataFrame({"term": ["sloop", "tern"], "hypernym": [np.array(["boat", "vessel"]), "bird"]})
    assert read_pairs(pd.DataFrame(ROWS)) == read_pairs(arrays) == EXPECTED_PAIRS


def test_an_unmatched_quote_in_tsv_joins_no_rows(save_table):
    pairs = read_pairs(save_table('term\thypernym\n"sloop\tboat\ntern\tbird\nsingle 12"\trecord\n'))
    assert [pair.hypernym for pair in pairs] == ["boat", "bird", "record"]


@pytest.mark.parametrize(
    ("read_function", "text", "message"),
    [
        (read_pairs, "term,hypernym,Anna\ntern,bird,yes\ntern,fish,no", "row 3: 'no' in column 'Anna' looks like a"),
        (read_pairs, "term,hypernym,wrong?\ntern,bird,\ntern,fish,x", "row 3: 'x' in column 'wrong.'.*'decision'"),
        (read_pairs, "term\thypernym\ntern\tbird\tyes\ntern\tfish\tno", "row 3: 'no' in column 3"),
        (read_pairs, "term,hypernym,label\ntern,bird,hyper\ntern,wing,mero", "row 2: 'hyper' in column 'label'"),
        (read_pairs, "term,hypernym,decision,Ben\ntern,fish,yes,no", "row 2: 'no' in column 'Ben'"),
        (read_pairs, "term,hypernym,score,probability\ntern,fish,-2,0.01", "nobody has judged"),
        (read_pairs, "parent,thing\nboat,sloop", "row 1: 'parent' may be a column's name.*add a first row"),
        (read_pairs, "source,target\nsloop,boat", "row 1: 'source' may be a column's name"),
        (read_pairs, "boat,sloop\nboat,ketch\nbird,tern\nbird,gull", "row 1: the hypernyms seem to stand first"),
        (read_pairs, "boat,sailing boat\ntern,bird", "row 1: the hypernyms seem to stand first"),
        (read_pairs, "1\tsloop\tboat\n2\ttern\tbird", "row 1: the first column seems to hold IDs"),
        (read_pairs, "sloop\tboat\tvessel\ntern\tbird\tanimal\nelm\ttree\tplant", "'vessel' would be read as a type"),
        (read_pairs, 'term,hypernym\n"sloop,boat\ntern,bird\nsingle 12",record', "row 2: .*quote"),
        (read_pairs, 'term,hypernym,note\nsloop,boat,"old\ntern,bird,\nelm,tree,12"', "row 2: .*quote"),
        (read_pairs, "term\thypernym\nsloop\tboat\ntern,bird", "row 3: ',' stands where the other rows have"),
        (read_pairs, "term,hypernym\nsloop,boat\ntern\tbird", "row 3: .* stands where the other rows have ','"),
        (read_pairs, '{"term": "tern", "hypernym": {"label": "bird"}}', "row 1: a list or an object"),
        (read_pairs, '[{"term": "tern",\n "hypernym": "bi', "row 2: not JSON, or cut short"),
        (read_terms, "term\tdefinition\nsloop\tA boat\ntern;A bird", "row 3: ';' stands where"),
        (read_terms, "sloop\tA boat with one mast\ntern\tA bird", "row 1: with no header, .* would be read as a type"),
        (read_terms, '["tern", "\\ud800"]', "row 2: .* no text"),
    ],
)
def test_an_ambiguous_table_is_refused(save_table, read_function, text, message):
    with pytest.raises(EpboxeError, match=message):
        read_function(save_table(text))


def test_decisions_on_a_second_sheet_are_not_ignored(tmp_path):
    table = pd.DataFrame({"term": ["tern"], "hypernym": "fish", "decision": ""})
    with pd.ExcelWriter(tmp_path / "review.xlsx") as workbook:
        table.to_excel(workbook, sheet_name="new", index=False)
        table.assign(decision="no").to_excel(workbook, sheet_name="done", index=False)
    with pytest.raises(EpboxeError, match="'new' and 'done' could both"):
        read_pairs(tmp_path / "review.xlsx")


def test_json_output_is_valid_json(tmp_path):
    write_table(pd.DataFrame({"term": ["a\nb", "c"], "rank": [1, 2]}), "json", tmp_path / "a.json")
    assert json.loads((tmp_path / "a.json").read_text()) == [{"term": "a\nb", "rank": 1}, {"term": "c", "rank": 2}]


def test_a_suffix_gets_its_format_or_is_refused(run, tmp_path):
    run("mine corpus.txt --out r.json")
    assert len(read_pairs(tmp_path / "r.json")) == len(json.loads((tmp_path / "r.json").read_text())) > 50
    for command in "mine corpus.txt", "discover none jazz", "review none", "patterns corpus.txt --train pairs.tsv":
        for name in "r.xls", "r.owl", "r.tsv.gz":
            assert "cannot be ." in run(f"{command} --out {name}") and not (tmp_path / name).exists()
    assert "would hold csv, not xlsx" in run("mine corpus.txt --format csv --out r.xlsx")
    assert "not json" in run("discover none jazz --format semeval --out s.json")


def test_an_unconfirmed_column_order_logs_a_warning(save_table, caplog):
    read_pairs(save_table("sloop,boat\nketch,boat"))
    assert not caplog.text
    read_pairs(save_table("boat,sloop\nbird,tern"))
    assert "row 1: with no header, 'boat' is read as a kind of 'sloop'" in caplog.text
