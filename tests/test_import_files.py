"""Import files, read back by independent parsers: their IDs, their escapes, and what they refuse."""

import random
import re
import warnings
from collections import defaultdict
from dataclasses import dataclass, field

import fastobo
import pandas as pd
import pronto
import pytest
from rdflib import RDF, SKOS, Graph, Literal, URIRef

from epboxe import EpboxeError, write_additions, write_table

OBO = "http://purl.obolibrary.org/obo/"
WATERS = """format-version: 1.2
ontology: wat

[Term]
id: WAT:0000001
name: water body
alt_id: WAT:0000006

[Term]
id: WAT:0000002
name: lake
is_a: WAT:0000001

[Term]
id: WAT:0000003
name: spring
synonym: "fount" EXACT []
is_a: WAT:0000001

[Typedef]
id: WAT:0000004
name: drains into
"""
TURTLE_PREFIXES = f"""@prefix owl: <http://www.w3.org/2002/07/owl#> . @prefix skos: <{SKOS}> . @prefix obo: <{OBO}> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . @prefix e: <https://energy.test/onto/> .
"""
ENERGY = """e:EN_00000001 a owl:Class; rdfs:label "plant"@en .
e:EN_00000002 a owl:Class; rdfs:label "lake"@en; rdfs:subClassOf e:EN_00000001 .
e:EN_00000003 a owl:ObjectProperty; rdfs:label "feeds"@en ."""
THESAURUS = """e:scheme a skos:ConceptScheme . e:water a skos:Concept; skos:prefLabel "Gewässer"@de, "water"@en .
e:lake a skos:Concept; skos:prefLabel "See"@de, "lake"@en; skos:broader e:water ."""


@pytest.fixture
def waters(tmp_path):
    (tmp_path / "waters.obo").write_text(WATERS)
    return tmp_path / "waters.obo"


@pytest.fixture
def save_turtle(tmp_path):
    def save(text):
        (tmp_path / "ontology.ttl").write_text(TURTLE_PREFIXES + text, encoding="utf-8")
        return tmp_path / "ontology.ttl"

    return save


@pytest.fixture
def export(capsys):
    def export_text(ontology, review, format, **options):
        write_additions(ontology, review, format, **options)
        return capsys.readouterr().out

    return export_text


def accept_terms(*labels, parent="lake", **columns):
    return pd.DataFrame({"term": labels, "parent": parent, "decision": "accepted", **columns})


def parse_kgcl(text):
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # kgcl-schema uses old LinkML calls
        from kgcl_schema.grammar.parser import parse

        return parse(text)


def parse_opencsv(text):
    """Split TSV as opencsv does: a quote opens a quoted field anywhere in a cell, and a backslash escapes."""
    rows, cell, is_quoted, index = [[]], "", False, 0
    while index < len(text):
        character, next_character = text[index], text[index + 1 : index + 2]
        escaped_characters = {"\\": ('"', "\\"), '"': ('"',)}.get(character, ())
        if next_character in escaped_characters and (is_quoted or cell):
            cell += next_character
            index += 1
        elif character == '"':
            is_quoted = not is_quoted
        elif character in "\t\n" and not is_quoted:
            rows[-1].append(cell)
            cell = ""
            if character == "\n":
                rows.append([])
        elif character != "\\":
            cell += character
        index += 1
    assert not is_quoted
    return rows[:-1]


@dataclass
class ParsedTerm:
    label: str = ""
    definition: str = ""
    synonyms: set = field(default_factory=set)
    parent_ids: set = field(default_factory=set)


def to_curie(name):
    return str(name).removeprefix(OBO).replace("WAT_", "WAT:")


def read_obo(path):
    merged_path = path.with_name("merged.obo")
    merged_path.write_text(WATERS + path.read_text(encoding="utf-8"), encoding="utf-8")
    ontology = pronto.Ontology(str(merged_path), threads=1, encoding="utf-8")
    return {
        term.id: ParsedTerm(
            term.name,
            str(term.definition or ""),
            {synonym.description for synonym in term.synonyms},
            {parent.id for parent in term.superclasses(1, with_self=False)},
        )
        for term in (ontology[str(frame.id)] for frame in fastobo.load(str(path), threads=1))
    }


def read_skos(path):
    graph = Graph().parse(path)
    return {
        to_curie(node): ParsedTerm(
            str(graph.value(node, SKOS.prefLabel)),
            str(graph.value(node, SKOS.definition) or ""),
            set(map(str, graph.objects(node, SKOS.altLabel))),
            set(map(to_curie, graph.objects(node, SKOS.broader))),
        )
        for node in graph.subjects(RDF.type, SKOS.Concept)
    }


def read_robot(path):
    _, directives, *rows = parse_opencsv(path.read_text(encoding="utf-8"))
    terms = defaultdict(ParsedTerm)
    for row in rows:
        cells = dict(zip(directives, row, strict=True))
        assert cells["ID"].startswith(OBO)  # ROBOT does not know the prefix WAT
        term = terms[to_curie(cells["ID"])]
        term.label = cells["LABEL"]
        term.definition += cells["A IAO:0000115"]
        term.synonyms |= {cells["A oboInOwl:hasExactSynonym"]} - {""}
        term.parent_ids |= {to_curie(cells["SC %"])} - {""}
    return terms


def read_python_kgcl(path):
    terms = defaultdict(ParsedTerm)
    for change in parse_kgcl(path.read_text(encoding="utf-8")):
        match type(change).__name__:
            case "NodeCreation":
                terms[change.about_node].label = change.name
            case "NewTextDefinition":
                terms[change.about_node].definition = change.new_value
            case "NewSynonym":
                terms[change.about_node].synonyms.add(change.new_value)
            case change_type:
                assert change_type == "PlaceUnder"
                terms[change.subject].parent_ids.add(change.object)
    return terms


def read_java_kgcl(path):
    """Parse by the rules of KGCL-Java's grammar, in which a backslash escapes an apostrophe or a backslash."""
    terms = defaultdict(ParsedTerm)
    for line in path.read_text(encoding="utf-8").splitlines():
        tokens = re.findall(r"'(?:\\['\\]|[^'\\])*'|\S+", line)
        match [re.sub(r"\\(.)", r"\1", token[1:-1]) if token[0] == "'" else token for token in tokens]:
            case ["create", "class", node, label]:
                terms[node].label = label
            case ["add", "definition", definition, "to", node]:
                terms[node].definition = definition
            case ["create", "exact", "synonym", synonym, "for", node]:
                terms[node].synonyms.add(synonym)
            case ["create", "edge", node, "rdfs:subClassOf", parent]:
                terms[node].parent_ids.add(parent)
            case _:
                pytest.fail(f"not a statement: {line}")
    return terms


READERS = {
    "obo": (".obo", read_obo),
    "skos": (".ttl", read_skos),
    "robot": (".tsv", read_robot),
    "kgcl": (".kgcl", read_python_kgcl),
    "kgcl-java": (".kgcl", read_java_kgcl),
}
AWKWARD_LABELS = ['12" pool', '"Blue" lagoon', "a\\b", "end\\", "pool ! deep", "pool {x=1}", "CO", "Co", "CD4- T cell"]
AWKWARD_LABELS += ["CD4 T cell", "cucurbit[6]uril", "cucurbit[7]uril", "1,2-diol", "a;b", "a|b", "湖泊", "-10 signal"]
AWKWARD_LABELS += ["007", "NA", "<b>#1 & more", "Ménière’s pool", "Crohn's pool", "=pool", "SEPT2", '50% \\"brine']
CONCEPT_IDS = {"water body": "WAT:0000001", "lake": "WAT:0000002", "spring": "WAT:0000003"}
USED_IDS = {*CONCEPT_IDS.values(), "WAT:0000004", "WAT:0000006"}
MARK_STYLES = [("accepted", "rejected"), ("yes", "no"), ("✓", "✗"), ("TRUE", "FALSE")]


class ReviewSimulation:
    """Random rounds of review on awkward labels, with the state that an import file must have after them."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.labels = self.random.sample(AWKWARD_LABELS, 5)
        self.decisions = {}
        self.accepted_terms = {}
        self.rounds = [self.simulate_round(number) for number in range(self.random.randint(1, 4))]
        orphans = {parent for _, parent in self.get_edges()} - {label for label, _ in self.get_edges()}
        final_orphans = sorted(orphans - CONCEPT_IDS.keys()) or self.labels[:1]
        undecided_rows = pd.DataFrame({"term": self.labels, "parent": "spring", "decision": ""})
        self.rounds.append(pd.concat([accept_terms(*final_orphans), undecided_rows]))
        self.decisions |= {(label, "lake"): True for label in final_orphans}

    def simulate_round(self, round_number):
        accepted_mark, rejected_mark = self.random.choice(MARK_STYLES)
        rows = []
        for index in self.random.sample(range(len(self.labels)), 3):
            label = self.labels[index]
            term_id = self.random.choice(["", "", f"WAT:{100 * (round_number + 1) + index:07}"])
            synonym = f"{self.random.choice(AWKWARD_LABELS).replace('|', '/')} {round_number}"
            definition = f"A {self.random.choice(AWKWARD_LABELS)} in round {round_number}."
            for parent in self.random.sample([*CONCEPT_IDS, *self.labels[:index]], 3):
                mark = self.random.choice([accepted_mark, accepted_mark, rejected_mark, "too general", ""])
                if mark:
                    self.decisions[label, parent] = mark == accepted_mark
                if mark == accepted_mark:
                    earlier_id, *_ = self.accepted_terms.get(label, [""])
                    self.accepted_terms[label] = (term_id or earlier_id, definition, {synonym})
                    rows.append((label, parent, mark, term_id, definition, synonym + "|"))
                else:
                    rows.append((label, parent, mark, "", "Superseded." if label in self.accepted_terms else "", ""))
        return pd.DataFrame(rows, columns=["term", "parent", "decision", "term_id", "definition", "synonyms"])

    def get_edges(self):
        return {pair for pair, is_accepted in self.decisions.items() if is_accepted}

    def get_expected_terms(self):
        """Return the ID (blank for any), the definition and the synonyms of each exported label."""
        return {label: self.accepted_terms.get(label, ("", "", set())) for label, _ in self.get_edges()}

    def is_refused(self, format):
        terms = self.get_expected_terms().items()
        texts = [text for label, (_, definition, synonyms) in terms for text in (label, definition, *synonyms)]
        if format == "kgcl":
            return any("'" in text for text in texts)
        return format == "robot" and any(text.startswith("=") for text in texts)


@pytest.mark.parametrize("seed", range(25))
def test_every_format_holds_exactly_the_accepted_edges(waters, tmp_path, seed):
    simulation = ReviewSimulation(seed)
    review_paths = []
    for number, review in enumerate(simulation.rounds):
        table_format = simulation.random.choice(["csv", "tsv", "xlsx", "jsonl"])
        review_paths.append(tmp_path / f"round{number}.{table_format}")
        write_table(review, table_format, review_paths[-1])
    expected_terms = simulation.get_expected_terms()
    for format, (suffix, read_terms) in READERS.items():
        out = tmp_path / f"new-{format}{suffix}"
        if simulation.is_refused(format):
            with pytest.raises(EpboxeError, match="--format .*obo"):
                write_additions(waters, review_paths, format, out)
            continue
        write_additions(waters, review_paths, format, out)
        terms = read_terms(out)
        labels = {term_id: label for label, term_id in CONCEPT_IDS.items()}
        labels |= {term_id: term.label for term_id, term in terms.items()}
        edges = {(term.label, labels[parent_id]) for term in terms.values() for parent_id in term.parent_ids}
        assert edges == simulation.get_edges()
        assert len(terms) == len(expected_terms) and USED_IDS.isdisjoint(terms)
        for term_id, term in terms.items():
            expected_id, definition, synonyms = expected_terms[term.label]
            assert (term_id, term.definition, term.synonyms) == (expected_id or term_id, definition, synonyms)


def find_obo_ids(text):
    return re.findall(r"(?m)^id: (.*)", text)


def test_new_ids_skip_typedefs_properties_and_merged_ids(waters, save_turtle, export):
    assert find_obo_ids(export(waters, accept_terms("tarn", "mere"), "obo")) == ["WAT:0000005", "WAT:0000007"]
    text = export(save_turtle(ENERGY), accept_terms("tarn"), "obo")
    assert find_obo_ids(text) == ["https://energy.test/onto/EN_00000004"]


@pytest.mark.parametrize("term_id", ["TBD", "NTR 12", "NTR:12", "2", "?"])
def test_a_placeholder_id_is_replaced(waters, export, caplog, term_id):
    assert find_obo_ids(export(waters, accept_terms("tarn", term_id=term_id), "obo")) == ["WAT:0000005"]
    assert repr(term_id) in caplog.text


@pytest.mark.parametrize("term_id", ["WAT:0000002", "WAT_0000002", "wat:0000004", OBO + "WAT_0000006"])
def test_an_id_in_use_is_refused_in_any_notation(waters, term_id):
    with pytest.raises(EpboxeError, match=f"{term_id} is in use"):
        write_additions(waters, accept_terms("tarn", term_id=term_id), "obo")


def test_a_requested_id_is_normalized_and_given_once(waters, export):
    review = accept_terms("tarn", "mere", term_id=["", "WAT_0000005"])
    assert find_obo_ids(export(waters, review, "obo")) == ["WAT:0000007", "WAT:0000005"]
    with pytest.raises(EpboxeError, match="in use already: give 'mere'"):
        write_additions(waters, review.assign(term_id=["WAT:0000005", "WAT_0000005"]), "obo")


@pytest.mark.parametrize("first_id", ["EN_00390000", "EN:00390000", "e:EN_00390000"])
def test_the_first_id_takes_the_namespace_of_the_ontology(save_turtle, export, first_id):
    _, _, row = parse_opencsv(export(save_turtle(ENERGY), accept_terms("tarn"), "robot", first_id=first_id))
    assert row[:3] == ["https://energy.test/onto/EN_00390000", "tarn", "https://energy.test/onto/EN_00000002"]


@pytest.mark.parametrize("first_id", ["XY_00390000", "XY:00390000", "EN 12", "EN_"])
def test_a_first_id_without_a_namespace_is_refused(save_turtle, first_id):
    with pytest.raises(EpboxeError, match="the first ID"):
        write_additions(save_turtle(ENERGY), accept_terms("tarn"), "robot", first_id=first_id)


@pytest.mark.parametrize("format", READERS)
def test_no_namespace_is_invented(save_turtle, export, format):
    table = pd.DataFrame({"term": ["lake"], "parent": ["water body"]})
    relative = save_turtle(
        '<#water> a owl:Class; rdfs:label "water" . <#lake> rdfs:label "lake"; rdfs:subClassOf <#water> .'
    )
    for ontology, base, expected_iri in (
        (table, "https://geo.test/", "/tarn"),
        (relative, "https://geo.test/o", "#tarn"),
    ):
        with pytest.raises(EpboxeError, match="--base"):
            write_additions(ontology, accept_terms("tarn"), format)
        text = export(ontology, accept_terms("tarn"), format, base=base)
        assert base.rstrip("/") + expected_iri in text and "example.org" not in text


def test_robot_gets_a_curie_only_for_a_prefix_that_it_knows(tmp_path, export):
    (tmp_path / "envo.obo").write_text(WATERS.replace("WAT:", "ENVO:").replace("wat\n", "envo\n"))
    _, directives, row = parse_opencsv(export(tmp_path / "envo.obo", accept_terms("tarn"), "robot"))
    assert directives == ["ID", "LABEL", "SC %", "A IAO:0000115", "A oboInOwl:hasExactSynonym", ""]
    assert row == ["ENVO:0000005", "tarn", "ENVO:0000002", "", "", "lake"]


def test_inch_marks_and_backslashes_survive_the_reader_of_robot(waters, export):
    definitions = ['Under 12" deep.', "See C:\\maps\\.", 'Over 30" deep.']
    rows = parse_opencsv(export(waters, accept_terms("tarn", "mere", "loch", definition=definitions), "robot"))
    assert [row[3] for row in rows[2:]] == definitions


def test_robot_keeps_language_tags_and_the_vocabulary_of_a_thesaurus(save_turtle, export):
    review = accept_terms("Bergsee", parent="See", definition="Ein See im Gebirge.")
    _, directives, row = parse_opencsv(export(save_turtle(THESAURUS), review, "robot", language="de"))
    assert dict(zip(directives, row)) == {
        "ID": "https://energy.test/onto/Bergsee",
        "AL skos:prefLabel@de": "Bergsee",
        "AI skos:broader": "https://energy.test/onto/lake",
        "AL skos:definition@de": "Ein See im Gebirge.",
        "AL skos:altLabel@de": "",
        "": "See",
        "TYPE": "skos:Concept",
        "AI skos:inScheme": "https://energy.test/onto/scheme",
    }
    assert parse_opencsv(export(save_turtle(ENERGY), accept_terms("tarn"), "robot"))[1][1] == "AL rdfs:label@en"


def test_python_kgcl_gets_declared_prefixes_and_language_tags(save_turtle, export):
    creation, edge = parse_kgcl(export(save_turtle(ENERGY), accept_terms("tarn"), "kgcl"))
    assert (creation.about_node, creation.name, creation.language) == ("e:EN_00000004", "tarn", "en")
    assert edge.object == "e:EN_00000002"
    thesaurus = save_turtle(THESAURUS.replace("e:lake", "e:7f3a-09c1"))
    assert parse_kgcl(export(thesaurus, accept_terms("tarn"), "kgcl"))[1].object == "e:7f3a-09c1"


@pytest.mark.parametrize(
    ("label", "format", "message"),
    [
        ("=SUM(A1)", "robot", "formula.*obo or skos"),
        ("+cmd|x", "robot", "formula"),
        ("Crohn's pool", "kgcl", "apostrophe.*kgcl-java"),
        ("red\x1bpool", "obo", "control character"),
    ],
)
def test_a_label_that_the_format_would_change_is_refused(waters, label, format, message):
    with pytest.raises(EpboxeError, match=message):
        write_additions(waters, accept_terms(label), format)


@pytest.mark.filterwarnings("ignore:ConjunctiveGraph is deprecated")  # in the JSON-LD parser of rdflib
@pytest.mark.parametrize("suffix", [".ttl", ".rdf", ".nt", ".jsonld"])
def test_skos_is_written_in_the_syntax_of_the_suffix(waters, tmp_path, suffix):
    write_additions(waters, accept_terms("tarn", synonyms="maar, a caldera|"), out=tmp_path / f"new{suffix}")
    with (tmp_path / f"new{suffix}").open("rb") as file:
        syntax = {".ttl": "turtle", ".rdf": "xml", ".nt": "nt", ".jsonld": "json-ld"}[suffix]
        graph = Graph().parse(file, format=syntax)
    assert graph.value(URIRef(OBO + "WAT_0000005"), SKOS.altLabel) == Literal("maar, a caldera", "en")


def test_a_term_that_an_earlier_round_imported_is_not_exported_again(waters, export):
    first_round, second_round = accept_terms("tarn"), accept_terms("alpine tarn", parent="tarn", parent_id="tarn")
    waters.write_text(WATERS + export(waters, first_round, "obo"))
    text = export(waters, [first_round, second_round], "obo")
    assert text == "\n[Term]\nid: WAT:0000007\nname: alpine tarn\nis_a: WAT:0000005 ! tarn\n"
    with pytest.raises(EpboxeError, match="nothing to import.*'tarn'"):
        write_additions(waters, first_round, "obo")


@pytest.mark.parametrize("label", ["Springs", "fount"])
def test_an_existing_name_is_added_only_on_purpose(waters, export, label):
    with pytest.raises(EpboxeError, match="already there as 'spring'"):
        write_additions(waters, accept_terms(label), "obo")
    for confirmation in {"status": "exists"}, {"sense": 2}:
        assert f"name: {label}\n" in export(waters, accept_terms(label, **confirmation), "obo")


def test_unreviewed_proposals_are_exported_only_above_one_half(waters, export, caplog):
    rows = [("tarn", "lake", "WAT:0000002", 0.9), ("moss ball", "lake", "WAT:0000002", 0.08)]
    rows += [("big moss ball", "moss ball", "moss ball", 0.9), ("alpine tarn", "tarn", "tarn", 0.6)]
    proposals = pd.DataFrame(rows, columns=["term", "parent", "parent_id", "probability"]).assign(rank=1, status="new")
    assert re.findall("name: (.*)", export(waters, proposals, "obo")) == ["tarn", "alpine tarn"]
    assert "'moss ball', 'big moss ball'" in caplog.text
    with pytest.raises(EpboxeError, match="nothing to import.*'tarn'"):
        write_additions(waters, proposals.assign(probability=0.5), "obo")


@pytest.mark.parametrize("format", READERS)
def test_an_import_file_is_replaced_unless_it_was_extended(waters, tmp_path, empty_cache, format):
    out = tmp_path / f"new{READERS[format][0]}"
    for label in "tarn", "mere":
        write_additions(waters, accept_terms(label, definition="A lake.", synonyms="llyn"), format, out)
    out.write_text(out.read_text() + "a note\n")
    with pytest.raises(EpboxeError, match="--force"):
        write_additions(waters, accept_terms("loch"), format, out)
    write_additions(waters, accept_terms("loch"), format, out, force=True)
    assert [term.label for term in READERS[format][1](out).values()] == ["loch"]
