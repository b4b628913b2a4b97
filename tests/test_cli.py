"""The commands, as a user types them."""

import csv
import json
import os
import subprocess
import sys
from importlib.metadata import version

import pytest
from typer.main import get_command

from epboxe.cli import app

COMMANDS = get_command(app).commands
CONSOLE_SCRIPT = "from epboxe.cli import console; console()"


def parse_tsv(text):
    return [line.split("\t") for line in text.splitlines()]


def run_python(script, *arguments, **options):
    options.setdefault("stdout", subprocess.PIPE)
    command = [sys.executable, "-c", script, *arguments]
    return subprocess.run(command, stderr=subprocess.PIPE, encoding="utf-8", **options)


def test_demo_ranks_the_sample_terms(run):
    assert run("demo").splitlines()[1].split()[:3] == ["vocal", "jazz", "1"]


def test_mine_writes_pairs_as_tsv(run):
    header, *rows = parse_tsv(run("mine corpus.txt --vocab vocabulary.txt"))
    assert header[:3] == ["hyponym", "hypernym", "count"]
    assert ["vocal jazz", "genre"] in [row[:2] for row in rows]


def test_review_decisions_change_the_next_fit(run, tmp_path):
    run("fit corpus.txt --terms terms.txt --out model")
    assert "vocal jazz" in run("coverage model")
    run("review model --top 2 --out review.csv")
    review_path = tmp_path / "review.csv"
    with review_path.open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    rejected_row, accepted_row = rows[:2]
    rejected_row["decision"] = "no"
    accepted_row["decision"] = "yes"
    with review_path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=";").writerows([rows[0].keys(), *(row.values() for row in rows)])
    assert "review.csv" in run("review model --out review.csv")

    run("fit corpus.txt --terms terms.txt --train pairs.tsv --train review.csv --out model")
    predictions = json.loads(run("discover model --format json", "vocal jazz"))
    assert (predictions[0]["hypernym"], predictions[0]["known"]) == (accepted_row["hypernym"], True)
    assert rejected_row["hypernym"] not in [prediction["hypernym"] for prediction in predictions]
    assert "corpus.txt, line" in run("explain model oboe")


def test_tree_uses_glosses_and_its_output_can_be_trained_on(run, tmp_path):
    run("fit corpus.txt --train pairs.tsv --out model")
    edges = [row[:2] for row in parse_tsv(run("tree model genre jazz bebop --format tsv"))]
    assert edges == [["term", "parent"], ["genre", ""], ["jazz", "genre"], ["bebop", "jazz"]]
    run("glosses --terms terms.txt --corpus-of model --out sheet.xlsx")
    run("tree model --terms sheet.xlsx --add-parents --out tree.ttl")
    assert 'skos:definition "Vocal jazz is a genre' in (tmp_path / "tree.ttl").read_text()
    assert "tree.ttl" in run("tree model jazz --known tree.ttl --out tree.ttl")
    assert run("fit corpus.txt --train tree.ttl --out model") == ""


def test_semeval_output_has_a_line_for_each_input_line_and_can_be_scored(run, tmp_path):
    run("fit corpus.txt --train pairs.tsv --out model")
    (tmp_path / "queries.txt").write_text("oboe\tConcept\n\noboe\tConcept\njazz\tConcept")
    run("discover model --terms queries.txt --format semeval --out predictions.txt")
    lines = (tmp_path / "predictions.txt").read_text().splitlines()
    assert len(lines) == 4
    assert lines[:3] == [lines[0], "", lines[0]]
    (tmp_path / "gold.txt").write_text("\n".join(line.split("\t")[0] or "genre" for line in lines))
    assert json.loads(run("score gold.txt predictions.txt --format json"))["2018"]["MRR"] == 75


@pytest.mark.parametrize(
    "command, expected_message",
    [
        ("fit missing.txt --out model", "missing.txt"),
        ("fit pairs.tsv --out model", "a table, not running text"),
        ("fit corpus.txt --train corpus.txt --out model", "corpus.txt"),
        ("fit corpus.txt --vocab corpus.txt --out model", "corpus.txt"),
        ("fit corpus.txt --out corpus.txt", "corpus.txt"),
        ("fit corpus.txt --out .", "corpus.txt"),
        ("fit corpus.txt --encoding klingon --out model", "not an encoding"),
        ("fit corpus.txt --sheet 2 --out model", "the file of --terms"),
        ("fit corpus.txt --label-column Name --out model", "the first file of --train"),
        ("mine corpus.txt --out corpus.txt", "corpus.txt"),
        ("mine corpus.txt --out corpus.txt --force", "would replace the input"),
        ("mine . --out terms.txt --force", "terms.txt"),
        ("place pairs.tsv ska --with terms.txt --out terms.txt --force", "would replace the input"),
        ("discover . jazz", "not a model"),
        ("score pairs.tsv terms.txt", "one line for each term"),
        ("reproduce 3C", "no task '3C'"),
        ("reproduce trees-en --method ep", "no method 'ep' of trees-en"),
        ("tree . jazz", "not a model"),
        ("fit-tree --train missing.tsv --out model", "missing.tsv"),
        ("glosses jazz", "a source of glosses"),
        ("patterns corpus.txt --train pairs.tsv --symmetric similar", "--symmetric is for --verbs"),
    ],
)
def test_user_error_gives_one_line_and_changes_no_file(run, tmp_path, command, expected_message):
    original_files = {path: path.read_bytes() for path in tmp_path.iterdir()}
    message = run(command)
    assert message.startswith("epboxe: ")
    assert expected_message in message
    assert "\n" not in message
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == original_files


@pytest.mark.parametrize(
    "command",
    [
        "mine corpus.txt",
        "discover model oboe --format semeval",
        "tree genre jazz --encoder=",
        "place pairs.tsv zydeco --encoder=",
        "place pairs.tsv --train review.csv --format kgcl --base https://example.org/music/",
        "patterns corpus.txt --train pairs.tsv",
    ],
)
def test_force_replaces_a_foreign_file(run, tmp_path, command):
    if "model" in command.split():
        run("fit corpus.txt --out model")
    (tmp_path / "review.csv").write_text("term,parent,decision\nzydeco,genre,accepted\n")
    output_path = tmp_path / "output.txt"
    output_path.write_text("My own notes.\n")
    assert "--force" in run(f"{command} --out output.txt")
    assert output_path.read_text() == "My own notes.\n"
    assert run(f"{command} --out output.txt --force") == ""
    assert "notes" not in output_path.read_text(encoding="utf-8").splitlines()[0]


@pytest.mark.parametrize("command", ["fit-tree", "fit-detector"])
def test_directory_with_decisions_is_refused_before_training(run, tmp_path, command):
    (tmp_path / "review.csv").write_text("term,hypernym,decision\nska,genre,accepted\n")
    run("fit corpus.txt --train review.csv --out model")
    assert "decisions, which would be lost" in run(f"{command} --train missing.tsv --out model")


def test_every_command_with_an_output_file_has_force():
    for name, command in COMMANDS.items():
        metavars = {flag: parameter.metavar for parameter in command.params for flag in parameter.opts}
        assert metavars.get("--out") != "FILE" or "--force" in metavars, name


HIERARCHY_COLUMNS = "--id-column Ref --label-column Wording --parent-column Above"


@pytest.fixture
def hierarchy_table(tmp_path):
    """Write tools.csv, a hierarchy whose header has no standard column name."""
    (tmp_path / "tools.csv").write_text("Ref,Above,Wording\n1,,tool\n2,1,saw\n3,1,hammer\n4,2,bow saw\n")


def test_place_reads_the_named_columns(run, hierarchy_table):
    assert "--label-column" in run("place tools.csv --encoder=", "coping saw")
    [proposal] = json.loads(run(f"place tools.csv {HIERARCHY_COLUMNS} --encoder= --top 1 --format json", "coping saw"))
    assert (proposal["parent"], str(proposal["parent_id"])) == ("saw", "2")


def test_tree_reads_the_named_columns(run, hierarchy_table):
    rows = parse_tsv(run(f"tree tool hammer --known tools.csv {HIERARCHY_COLUMNS} --encoder= --format tsv"))
    edges = [(row["term"], row["parent"]) for row in (dict(zip(rows[0], cells)) for cells in rows[1:])]
    assert ("hammer", "tool") in edges


def test_tree_adds_a_single_term_to_a_known_hierarchy(run):
    assert "zydeco" in run("tree zydeco --known pairs.tsv --encoder=")
    assert "not a model" in run("tree modle --known pairs.tsv --terms terms.txt")


def test_fit_reads_the_named_columns(run, hierarchy_table):
    assert run(f"fit corpus.txt --train tools.csv --train pairs.tsv {HIERARCHY_COLUMNS} --out model") == ""
    predictions = json.loads(run("discover model --format json", "bow saw"))
    assert "saw" in [prediction["hypernym"] for prediction in predictions if prediction["known"]]


def test_place_reads_the_files_of_with(run, tmp_path):
    (tmp_path / "main.obo").write_text("[Term]\nid: T:1\nname: tool\n\n[Term]\nid: T:2\nname: saw\nis_a: T:1\n")
    (tmp_path / "drills.obo").write_text("[Term]\nid: T:3\nname: drill\nis_a: T:1\n")
    (tmp_path / "review.csv").write_text("term,parent,decision\nhand drill,drill,accepted\n")
    stanza = run("place main.obo --with drills.obo --train review.csv --format obo")
    assert "id: T:4\n" in stanza
    assert "is_a: T:3" in stanza


def test_base_resolves_relative_iris(run, tmp_path):
    (tmp_path / "tools.ttl").write_text(
        "@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .\n"
        '<#tool> rdfs:label "tool" .\n<#saw> rdfs:label "saw" ; rdfs:subClassOf <#tool> .\n'
    )
    (tmp_path / "review.csv").write_text("term,parent,decision\nbow saw,saw,accepted\n")
    assert "--base" in run("place tools.ttl --train review.csv --format robot")
    base = "https://tools.example/t#"
    assert f"{base}saw" in run(f"place tools.ttl --train review.csv --format robot --base {base}")
    assert f"{base}saw" in run(f"tree tool saw --known tools.ttl --encoder= --format owl --base {base}")


def test_score_agrees_with_the_official_scorers(run, data):
    with (data / "scorer-checks/expected.tsv").open() as file:
        for row in csv.DictReader(file, delimiter="\t"):
            scores = json.loads(run("score --format json", data / row.pop("gold"), data / row.pop("predictions")))
            scorer_name = row.pop("scorer")
            expected = {metric: float(value) for metric, value in row.items()}
            assert scores[scorer_name] == pytest.approx(expected, abs=0.001)


def test_reproduce_shows_stored_semeval_runs_without_data(run, monkeypatch):
    monkeypatch.delenv("EPBOXE_DATA", raising=False)
    rows = [line.split()[:4] for line in run("reproduce 2B").splitlines()]
    assert ["2B", "ep-boxe", "quoted", "official"] in rows
    assert ["2B", "ep-boxe", "ours", "music"] in rows


def test_reproduce_shows_stored_hypenet_and_verb_runs_without_data(run, monkeypatch):
    monkeypatch.delenv("EPBOXE_DATA", raising=False)
    output = run("reproduce hypenet-lex verbs")
    assert "extended-encoder" in output
    assert "happens-before" in output
    assert "datasets.rar" in run("reproduce hypenet-lex --fresh --corpus corpus.txt")
    assert "--corpus is for" in run("reproduce 2B --fresh --corpus corpus.txt")


def test_discover_imports_neither_torch_nor_gensim(run):
    run("fit corpus.txt --train pairs.tsv --method ep-boxe --out model")
    script = """
import sys, epboxe
epboxe.Discoverer.load("model").discover("oboe")
print({"torch", "gensim"} & set(sys.modules))
"""
    assert run_python(script).stdout == "set()\n"


def test_help_imports_no_heavy_library():
    script = f"""
import atexit, sys
atexit.register(lambda: print({{"numpy", "pandas", "scipy", "torch"}} & set(sys.modules), file=sys.stderr))
{CONSOLE_SCRIPT}
"""
    process = run_python(script, "place", "--help")
    assert process.stdout.startswith("Usage: epboxe place")
    assert process.stderr == "set()\n"


def test_version(run):
    assert run("--version") == f"epboxe {version('epboxe')}\n"


def test_console_script_writes_its_output_and_runs_exit_handlers(run, tmp_path):
    process = run_python(f"import atexit; atexit.register(open, 'exited', 'w'); {CONSOLE_SCRIPT}", "mine", "corpus.txt")
    assert (process.returncode, process.stdout, process.stderr) == (0, run("mine corpus.txt"), "")
    assert (tmp_path / "exited").exists()


def test_console_script_exits_with_status_1_after_a_user_error(tmp_path):
    process = run_python(CONSOLE_SCRIPT, "mine", "missing.txt", cwd=tmp_path)
    assert process.returncode == 1
    assert "no such file" in process.stderr


@pytest.mark.skipif(os.name == "nt", reason="Windows reports a closed pipe as another error")
def test_closed_output_pipe_gives_no_message(run):
    read_descriptor, write_descriptor = os.pipe()
    os.close(read_descriptor)
    with os.fdopen(write_descriptor, "wb") as closed_pipe:
        assert run_python(CONSOLE_SCRIPT, "terms", "corpus.txt", "--top", "1", stdout=closed_pipe).stderr == ""


def test_make_pairs_needs_force_for_a_directory_that_is_not_empty(run, tmp_path):
    assert run("make-pairs --train pairs.tsv --out split") == ""
    assert "there already" in run("make-pairs --train pairs.tsv --out split")
    assert run("make-pairs --train pairs.tsv --out split --force") == ""
    assert "would replace the input" in run("make-pairs --train split/train.tsv --out split --force")


def test_detector_is_trained_and_classifies_pairs(run, tmp_path):
    pytest.importorskip("en_core_web_sm", reason="needs spaCy's pipeline: python -m spacy download en_core_web_sm")
    run("make-pairs corpus.txt --train pairs.tsv --out split")
    run("fit-detector corpus.txt --train pairs.tsv --model integrated --out detector")
    lines = run("detect detector --pairs split/test.tsv --corpus corpus.txt --format tsv").splitlines()
    assert len(lines) == len((tmp_path / "split" / "test.tsv").read_text(encoding="utf-8-sig").splitlines())
    prediction = json.loads(run("detect detector --corpus corpus.txt --format jsonl", "vocal jazz", "genre"))
    assert prediction["is_hypernym"]
    assert "vocal jazz" in prediction["sentence"].lower()

    assert "--corpus" in run("detect detector ska genre")
    assert "--pairs" in run("detect detector ska")
    assert "would replace the input" in run("detect detector --pairs pairs.tsv --corpus corpus.txt --out corpus.txt")
    assert "a Detector, not a Discoverer" in run("discover detector ska")
    assert "a Detector, not a" in run("tree detector ska genre")
    (tmp_path / "blank.txt").write_text("\n")
    assert "is empty" in run("detect detector ska genre --corpus blank.txt")
    (tmp_path / "other.txt").write_text("Nothing here.")
    assert "no paths to learn" in run("fit-detector other.txt --train pairs.tsv --out other")


def test_learned_noun_patterns_extend_mining(run, tmp_path):
    run("patterns corpus.txt --train pairs.tsv --out learned.txt")
    assert len(run("mine corpus.txt --patterns learned.txt")) > len(run("mine corpus.txt"))
    assert "would replace" in run("patterns corpus.txt --train pairs.tsv --out pairs.tsv")
    run("patterns corpus.txt --train pairs.tsv --out learned.xlsx")
    assert (tmp_path / "learned.xlsx").read_bytes().startswith(b"PK")


def test_learned_verb_patterns_label_new_pairs(run, tmp_path):
    (tmp_path / "steps.txt").write_text("To buy or sell. To rise or fall. To win or lose. To come or go.")
    (tmp_path / "known.csv").write_text("buy,sell,contrary\nfall,rise,contrary\nwin,lose,contrary\n")
    (tmp_path / "new.tsv").write_text("go\tcome\n")
    run("patterns steps.txt --verbs --train known.csv --symmetric contrary --out verbs.csv")
    assert "go\tcome\tcontrary" in run("label-verbs steps.txt --pairs new.tsv --patterns verbs.csv --format tsv")


def test_term_argument_is_never_read_as_a_file(run, caplog):
    run("fit corpus.txt --train pairs.tsv --out model")
    rows = parse_tsv(run("discover model terms.txt robots.txt --format tsv"))[1:]
    assert {row[0] for row in rows} == {"terms.txt", "robots.txt"}
    assert "with --terms" in caplog.text


@pytest.mark.parametrize("command", ["fit", "fit-tree", "fit-detector", "reproduce"])
def test_method_option_has_the_same_name(run, command):
    assert "--method" in run(f"{command} --help")


def test_every_parameter_has_help_text():
    for name, command in COMMANDS.items():
        assert [parameter.name for parameter in command.params if not parameter.help] == [], name
