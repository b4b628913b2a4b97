"""Written tables keep text as text and never cost the user a file."""

import csv
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from openpyxl import load_workbook

from epboxe import write_tree
from epboxe.core.errors import EpboxeError
from epboxe.core.terms import Term, casefold_label, normalize_whitespace
from epboxe.exports import (
    check_not_input,
    check_output_path,
    escape_control_characters,
    get_format_from_suffix,
    write_rows,
    write_table,
    write_text,
)
from epboxe.ontology.taxonomy import ROOT, Taxonomy
from epboxe.spreadsheets.parsing import read_rows
from epboxe.tables.pair_tables import read_pairs

FILE_FORMATS = ["csv", "tsv", "xlsx", "jsonl", "json"]
FORMULAS = ["=1+1", "+x", "@x", "-x"]
VALUES = ["007", "1-2", "1e5", "SEPT2", "TRUE", "3.10"]
AWKWARD_TERMS = [
    *FORMULAS,
    *VALUES,
    "<script>",
    "[red]",
    "'Round Midnight",
    "'39",
    "'=x",
    "NA",
    "nan",
    "1,2-diol",
    "a;b",
]
AWKWARD_TERMS += ['"Heroes"', '12" single', "a\x1b[31mb", "_x001B_", "#N/A", "爵士乐", "Crohn’s", "term"]


def make_review(terms, decision="accepted"):
    evidence = 'Said "so",\tthen;\r\nleft'
    return pd.DataFrame(
        {"term": terms, "rank": 1, "hypernym": terms, "score": 0.5, "decision": decision, "evidence": evidence}
    )


def read_csv_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("format", FILE_FORMATS)
@settings(derandomize=True, database=None, deadline=None, max_examples=30)
@given(
    st.lists(
        st.text("a01=+-@'\",;|_\\ é\x1b", max_size=6).map(normalize_whitespace).filter(bool),
        min_size=1,
        max_size=5,
        unique_by=casefold_label,
    )
)
@example(AWKWARD_TERMS)
def test_terms_come_back_unchanged(tmp_path_factory, format, terms):
    path = tmp_path_factory.mktemp("review") / f"review.{format}"
    write_table(make_review(terms), format, path)
    assert [(pair.term, pair.hypernym) for pair in read_pairs(path)] == [(term, term) for term in terms]


def test_csv_gives_a_spreadsheet_nothing_to_run_or_convert(tmp_path):
    write_table(make_review(FORMULAS + VALUES).assign(score=-0.5), "csv", path := tmp_path / "review.csv")
    assert path.read_bytes().startswith(b"\xef\xbb\xbfterm,")
    assert [(row[0], row[3]) for row in read_csv_rows(path)[1:]] == [("'" + term, "-0.5") for term in FORMULAS + VALUES]


def test_a_review_survives_being_saved_again(tmp_path):
    terms = [term for term in AWKWARD_TERMS if term != "爵士乐"]
    write_table(make_review(terms, ""), "csv", path := tmp_path / "review.csv")
    header, *rows = read_csv_rows(path)
    with path.open("w", encoding="cp1252", newline="") as file:
        csv.writer(file, delimiter=";").writerows([header, *([*row[:3], "0,5", "No", row[5]] for row in rows)])
    write_table(make_review(terms, ""), "xlsx", workbook_path := tmp_path / "review.xlsx")
    workbook = load_workbook(workbook_path)
    for cell in workbook.active["E"][1:]:
        cell.value = "rejected"
    workbook.save(workbook_path)
    for saved_path in path, workbook_path:
        assert [(pair.term, pair.accepted) for pair in read_pairs(saved_path)] == [(term, False) for term in terms]


def test_an_escaped_csv_may_be_saved_as_a_workbook(tmp_path):
    write_table(make_review(FORMULAS + VALUES), "csv", path := tmp_path / "review.csv")
    header, *rows = read_csv_rows(path)
    pd.DataFrame(rows, columns=header).to_excel(tmp_path / "review.xlsx", index=False)
    assert [pair.term for pair in read_pairs(tmp_path / "review.xlsx")] == FORMULAS + VALUES


def test_workbook_cells_are_text_and_decisions_have_a_drop_down(tmp_path):
    write_table(make_review(AWKWARD_TERMS, ""), "xlsx", tmp_path / "review.xlsx")
    sheet = load_workbook(tmp_path / "review.xlsx").active
    assert {cell.data_type for cell in sheet["A"]} == {"s"}
    assert (sheet["A2"].value, sheet["D2"].value, sheet.freeze_panes) == ("=1+1", 0.5, "A2")
    [choices] = sheet.data_validations.dataValidation
    assert (choices.formula1, str(choices.sqref)) == (
        '"accepted,rejected,too general"',
        f"E2:E{len(AWKWARD_TERMS) + 1}",
    )
    assert sheet.column_dimensions["A"].width > len("'Round Midnight")


@pytest.mark.parametrize("format", ["table", "tsv", "csv", "jsonl"])
def test_a_terminal_gets_no_control_characters(capsys, format):
    write_table(pd.DataFrame({"term": ["[red]<script>", "a\x1b[2J\x9b\u202eb"]}), format)
    output = capsys.readouterr().out
    assert (
        "[red]<script>" in output
        and r"a\u001b[2J\u009b\u202eb" in output
        and escape_control_characters(output) == output
    )


def test_numbers_and_missing_values(capsys):
    frame = pd.DataFrame({"rank": [1], "score": np.float32([0.1]), "small": 1.23456789e-9, "p": np.nan, "known": True})
    frame = frame.assign(note=None, count=pd.array([None], dtype="Int64"))
    write_table(frame, "tsv")
    assert capsys.readouterr().out.splitlines()[1] == "1\t0.1\t1.23457e-09\t\tTrue\t\t"
    write_table(frame, "jsonl")
    assert list(json.loads(capsys.readouterr().out).values()) == [1, 0.1, 1.23457e-9, None, True, None, None]


def test_the_terminal_table_lines_up_wide_characters(capsys):
    write_table(pd.DataFrame({"term": ["爵士乐", "ska"], "score": [1.0, 0.25], "probability": None}), "table")
    assert capsys.readouterr().out == "term    score\n爵士乐  1.000\nska     0.250\n"


@pytest.mark.parametrize("format", FILE_FORMATS)
def test_only_an_unmarked_review_is_replaced(tmp_path, format):
    path = tmp_path / f"review.{format}"
    for frame in make_review(["a"])[:0], make_review(["a"], ""), make_review(["b", "c"], ["", "not sure"]):
        write_table(frame, format, path)
    marked = path.read_bytes()
    for write in (lambda: write_table(make_review(["d"], ""), format, path)), (lambda: write_text("d", path)):
        with pytest.raises(EpboxeError, match="may hold decisions"):
            write()
    assert path.read_bytes() == marked


def write_result(path, hypernym, **options):
    """Write an output of the kind that the name of `path` stands for."""
    if path.stem == "tree":
        write_tree(Taxonomy([Term(hypernym), Term("bebop")], [ROOT, 0], probabilities={1: 0.9}), out=path, **options)
    elif path.stem == "semeval":
        write_rows([[hypernym, "music"], [], ["bird", "animal"]], path, **options)
    elif path.stem == "patterns":
        write_text(f"L1: X, a {hypernym} Y\n", path, comment="# {}", **options)
    else:
        frame = pd.DataFrame({"term": ["bebop"], "rank": 1, "hypernym": hypernym, "probability": 0.9})
        write_table(frame, get_format_from_suffix(path) or "table", path, **options)


OUTPUT_NAMES = [f"answers.{suffix}" for suffix in (*FILE_FORMATS, "txt")] + ["semeval.txt", "patterns.txt"]
OUTPUT_NAMES += [f"tree.{suffix}" for suffix in ("txt", "tsv", "ttl", "nt", "owl", "jsonld", "svg")]


@pytest.mark.parametrize("name", OUTPUT_NAMES)
def test_an_unchanged_output_is_replaced_on_a_fresh_machine(tmp_path, monkeypatch, name):
    write_result(tmp_path / name, "jazz")
    (tmp_path / "checkout").mkdir()
    path = (tmp_path / name).copy_into(tmp_path / "checkout")
    monkeypatch.setenv("EPBOXE_CACHE", str(tmp_path / "fresh cache"))
    check_output_path(path)
    write_result(path, "genre")
    assert path.read_bytes() != (tmp_path / name).read_bytes()


@pytest.mark.parametrize("name", OUTPUT_NAMES)
@pytest.mark.parametrize(
    "text", ["my notes\n", "term\thypernym\nska\tgenre\n", "music\n  jazz\n", "a\tb\tc\nd\ne\tf\n", '{"term": "ska"}\n']
)
def test_a_file_of_the_user_is_replaced_only_by_force(tmp_path, name, text):
    (path := tmp_path / name).write_text(text)
    with pytest.raises(EpboxeError, match="is there already.*--force"):
        write_result(path, "jazz")
    assert path.read_text() == text
    write_result(path, "jazz", force=True)
    assert path.read_bytes() != text.encode()


@pytest.mark.parametrize("name", ["patterns.txt", "tree.ttl", "tree.nt", "tree.owl", "tree.jsonld", "tree.svg"])
def test_any_edit_protects_a_file_with_a_checksum(tmp_path, name):
    write_result(path := tmp_path / name, "jazz")
    path.write_bytes(path.read_bytes().replace(b"jazz", b"funk"))
    with pytest.raises(EpboxeError, match="is there already"):
        check_output_path(path)


def test_saving_from_a_spreadsheet_or_adding_a_column_protects_a_table(tmp_path):
    paths = [tmp_path / f"answers.{suffix}" for suffix in ("xlsx", "csv", "tsv")]
    for path in paths:
        write_result(path, "jazz")
    load_workbook(paths[0]).save(paths[0])
    paths[1].write_bytes(paths[1].read_bytes().replace(b"\n", b"\r\n"))
    pd.read_csv(paths[2], sep="\t").assign(note="ask Ana").to_csv(paths[2], sep="\t", index=False)
    for path in paths:
        with pytest.raises(EpboxeError, match="is there already"):
            write_result(path, "genre")


def test_a_cell_that_a_workbook_would_truncate_is_refused(tmp_path):
    frame = pd.DataFrame({"term": ["a", "b"], "definition": ["x" * 32_767, "x" * 32_768]})
    with pytest.raises(EpboxeError, match="row 3: 'definition' has 32,768 characters"):
        write_table(frame, "xlsx", tmp_path / "terms.xlsx")
    write_table(frame[:1], "xlsx", tmp_path / "terms.xlsx")
    assert len(load_workbook(tmp_path / "terms.xlsx").active["B2"].value) == 32_767


def test_a_full_disk_leaves_the_old_file(tmp_path, monkeypatch):
    write_text("old", path := tmp_path / "answers.tsv")

    def fail_to_write(self, *_, **__):
        self.write_text("half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fail_to_write)
    with pytest.raises(EpboxeError, match="No space left"):
        write_table(make_review(["a"]), "tsv", path, force=True)
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]


def test_invalid_destinations_are_refused(tmp_path):
    for format, out, message in [
        ("xlsx", None, "--out"),
        ("pdf", None, "no format"),
        ("csv", tmp_path, "is a directory"),
    ]:
        with pytest.raises(EpboxeError, match=message):
            write_table(make_review(["a"]), format, out)


def test_semeval_rows_keep_their_lines(tmp_path):
    write_rows(rows := [["=a", '"b'], [], ["c"], []], tmp_path / "predictions.txt")
    assert read_rows(tmp_path / "predictions.txt") == rows


def test_the_suffix_names_the_format():
    assert [get_format_from_suffix(out) for out in ["a.CSV", Path("a.xlsx"), "a.txt", None]] == [
        "csv",
        "xlsx",
        None,
        None,
    ]


def test_inputs_are_never_replaced(tmp_path):
    model, texts = tmp_path / "model", tmp_path / "texts"
    for file in model / "model.json", texts / "a.txt":
        file.parent.mkdir()
        file.touch()
    (tmp_path / "link.txt").hardlink_to(texts / "a.txt")
    for out in texts / "a.txt", model / ".." / "texts", tmp_path / "link.txt", model / "new.tsv", model:
        with pytest.raises(EpboxeError):
            check_not_input(out, [None, model, texts / "a.txt"])
    check_not_input(texts / "new.tsv", [model, texts])


def test_importing_loads_no_heavy_library():
    code = "import sys, epboxe.exports; print(*{'rich', 'openpyxl', 'pandas', 'bs4'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
