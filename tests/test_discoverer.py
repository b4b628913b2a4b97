"""Fitting, querying, explaining and reviewing a Discoverer from Python."""

import sys
import unicodedata
from pathlib import Path

import pandas as pd
import pytest
from gensim.models import KeyedVectors

from epboxe import Discoverer, EpboxeError, samples
from epboxe.embeddings import corpus_vectors, vectors
from epboxe.exports import write_table
from epboxe.patterns import mining

SHEET = pd.DataFrame(
    {
        "ID": ["T:1", "T:2", "T:3", "T:4", "T:5"],
        "Label": ["Myocardial Infarction", "Heart Disease", "Zyxomab", "Antibody", "Quuxitis"],
        "Synonyms": ["heart attack; MI", "cardiac disorder", "", "", ""],
        "Definition": ["", "", "An antibody that blocks nothing.", "", ""],
    }
)


@pytest.fixture(scope="module")
def model():
    return Discoverer.fit(samples.CORPUS, samples.PAIRS, samples.VOCABULARY, samples.TERMS)


def test_known_hypernyms_come_first(model):
    answers = model.discover("JAZZ", top=4)
    assert list(answers["hypernym"][:2]) == ["genre", "music"]
    assert list(answers["known"]) == [True, True, False, False] and list(answers["probability"][:2]) == [1, 1]
    assert set(answers["term"]) == {"JAZZ"}


def test_a_plural_or_another_type_of_a_training_term_is_not_known():
    model = Discoverer.fit(train=[("grit", "sand", "Concept")], vocab=["sand", "food"])
    for term, known in ("Grit", True), ("grits", False), (("Grit", "Entity"), False):
        assert model.discover([term])["known"].any() == known


def test_terms_and_candidates_may_be_given_in_any_form(model):
    frame = pd.DataFrame({"term": ["Sarah Vaughan"], "type": ["Entity"]})
    assert model.discover(frame).equals(model.discover("Sarah Vaughan"))
    assert list(model.discover("oboe", candidates=["novelty", "instrument"])["hypernym"]) == ["instrument", "novelty"]
    assert model.discover("oboe", min_probability=0.5)["probability"].between(0.5, 1).all()
    assert model.discover([]).empty and model.discover("oboe", candidates=[]).empty and model.score_pairs([]).empty
    assert "novelty" not in set(model.discover("musical novelty", top=100)["hypernym"])


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda model: model.discover("x" * 301), "300"),
        (lambda model: model.discover("oboe", top=0), "1 answer or more"),
        (lambda model: model.discover("oboe", min_probability=50), "between 0 and 1"),
        (lambda model: model.score_pairs(["oboe", "instrument"]), "list of"),
        (lambda model: model.explain(" "), "blank"),
        (lambda _: Discoverer.fit(samples.CORPUS, method="boxe"), "--train"),
        (lambda _: Discoverer.fit(train=samples.PAIRS, method="ep"), "needs a corpus"),
        (lambda _: Discoverer.fit(samples.CORPUS, method="best"), "no method"),
        (lambda _: Discoverer.fit(samples.CORPUS, method="ep").discover("a", min_probability=0.5), "no probabilities"),
        (lambda _: Discoverer.fit(samples.CORPUS, vectors=samples.CORPUS), "not vectors"),
        (lambda _: Discoverer.fit(samples.CORPUS, samples.PAIRS, method="boxe", device="gpu"), "device"),
        (lambda _: Discoverer.fit(), "no candidate"),
    ],
)
def test_invalid_arguments_are_named(model, call, message):
    with pytest.raises(EpboxeError, match=message):
        call(model)


def test_a_term_sheet():
    model = Discoverer.fit(["A heart attack is a cardiac disorder. Rest is a cure."], terms=SHEET)
    answers = model.discover(["myocardial infarction", "Zyxomab"], top=1, candidates=SHEET)
    assert answers[["hypernym", "term_id", "hypernym_id"]].values.tolist() == [
        ["Heart Disease", "T:1", "T:2"],
        ["Antibody", "T:3", "T:4"],
    ]
    assert "«heart attack» is a «cardiac disorder»" in str(model.explain("Myocardial Infarction", "Heart Disease"))
    assert "T:1" in str(model.explain("Myocardial Infarction", "Heart Disease"))
    coverage = model.coverage().set_index("term_id")
    assert (
        coverage.loc[["T:1", "T:3", "T:5"], "mentions"].tolist() == [1, 1, 0]
        and coverage.loc["T:5", "rests_on"] == "nothing"
    )
    assert {"term_id", "hypernym_id", "decision"} <= set(model.review().columns)


def test_a_letter_is_no_candidate():
    model = Discoverer.fit(["Vitamin D is a nutrient. Nutrients such as vitamin D matter."], terms=["vitamin D"])
    hypernyms = list(model.discover("vitamin D")["hypernym"])
    assert "nutrient" in hypernyms and "d" not in map(str.lower, hypernyms)


def test_spellings_of_one_key_stay_apart():
    pairs = [("rockabilly", "rock and roll"), ("rockabilly", "rock-and-roll")]
    model = Discoverer.fit(train=pairs, vocab=["rock and roll", "rock-and-roll"])
    assert set(model.discover("early rock and roll")["hypernym"]) == {"rock and roll", "rock-and-roll"}


def test_spans_are_characters_of_the_sentence_as_written(tmp_path):
    sentence = unicodedata.normalize("NFD", "Über 中文  “naïve” and\nDances, such as the  Zydéco Two-Step, spread!")
    (tmp_path / "notes.txt").write_text(f"First line.\n\nEarlier. {sentence} Later.", encoding="utf-8")
    [evidence] = Discoverer.fit(tmp_path / "notes.txt", vocab=["dance"]).explain("zydéco two step", "dance")
    [quote] = evidence.sentences
    assert (quote.text, quote.source, quote.line, quote.pattern) == (sentence, "notes.txt", 3, "P2")
    assert [quote.text[slice(*span)] for span in (quote.first, quote.second)] == ["Zyde\u0301co Two-Step", "Dances"]


def test_evidence_names_every_source(model):
    [evidence] = model.explain("vocal jazz", "jazz")
    assert evidence.head == "jazz" and evidence.sentences and evidence.detours and "cool jazz" in evidence.neighbours


def test_corpus_text_stays_text():
    model = Discoverer.fit(["<script>x</script> [red] \x1b[31m, ska is a genre."])
    explanation = model.explain("ska", "genre")
    assert "&lt;script&gt;" in explanation._repr_html_() and "<script>" not in explanation._repr_html_()
    assert "[red]" in str(explanation) and "\x1b" not in str(explanation)
    assert "<b onclick" not in model.explain("<b onclick=x>", "genre")._repr_html_()


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_review_comes_back_as_training_data(model, tmp_path, monkeypatch, suffix):
    table = model.review(["vocal jazz", "cello"], top=3)
    first, second, _ = table[table["term"] == "vocal jazz"]["hypernym"]
    table.loc[[0, 1], "decision"] = "rejected", "accepted"
    table.loc[3, "decision"] = "rejected"
    write_table(table, suffix, path := tmp_path / f"review.{suffix}")
    monkeypatch.setattr(mining, "run_pass", None)
    monkeypatch.setattr(corpus_vectors, "_train_count_vectors", None)
    refit = Discoverer.fit(samples.CORPUS, [samples.PAIRS, path], samples.VOCABULARY, samples.TERMS)
    answers = refit.discover("vocal jazz", top=500)
    assert first not in set(answers["hypernym"]) and (answers["hypernym"][0], answers["known"][0]) == (second, True)
    assert table["hypernym"][3] not in set(refit.discover("Cellos", top=500)["hypernym"])
    assert refit.score_pairs([("vocal jazz", first)])["probability"][0] == 0
    assert {first, second}.isdisjoint(refit.review("vocal jazz")["hypernym"])


def test_a_refit_without_a_vocabulary_reuses_the_corpus(monkeypatch):
    Discoverer.fit(samples.CORPUS, terms=samples.TERMS)
    monkeypatch.setattr(mining, "run_pass", None)
    monkeypatch.setattr(corpus_vectors, "_train_count_vectors", None)
    refit = Discoverer.fit(samples.CORPUS, [("new term", "new hypernym")], terms=samples.TERMS)
    assert refit.discover("new term")["hypernym"][0] == "new hypernym"


def test_a_changed_vocabulary_or_pattern_is_not_stale():
    text = ["Free jazz counts among the genres. Free jazz is a style."]
    assert Discoverer.fit(text, vocab=["genre"]).coverage(["free jazz"])["patterns"][0] == 0
    assert Discoverer.fit(text, vocab=["genre", "style"]).coverage(["free jazz"])["patterns"][0] == 1
    assert (
        Discoverer.fit(text, vocab=["genre", "style"], patterns=["X counts among Y"]).coverage(["free jazz"])[
            "patterns"
        ][0]
        == 2
    )


def test_binary_vectors_and_a_file_cut_short(tmp_path):
    keyed_vectors = KeyedVectors(2)
    keyed_vectors.add_vectors(["Free_Jazz", "polka"], [[3, 4], [0, 1]])
    for name in "a.bin.gz", "a.txt.gz":
        keyed_vectors.save_word2vec_format(str(tmp_path / name), binary=".bin" in name)
        loaded_vectors = vectors.read_vectors(tmp_path / name)
        assert loaded_vectors.keys == ["free jazz", "polka"] and loaded_vectors.matrix[0] == pytest.approx([0.6, 0.8])
    for text in "3 2\nska 1 0\n", "ska 1 0\ndub 1":
        (tmp_path / "a.txt").write_text(text)
        with pytest.raises(EpboxeError, match="a.txt: not vectors"):
            vectors.read_vectors(tmp_path / "a.txt")


@pytest.mark.parametrize("header", ["", "3 2\n"])
def test_a_vector_file_is_used(tmp_path, header):
    (tmp_path / "vectors.txt").write_text(f"{header}Free_Jazz 1 0\r\nbebop 1 0.1 \n\npolka 0 1\n  \n")
    model = Discoverer.fit(vocab=["polka", "bebop"], vectors=tmp_path / "vectors.txt", method="adapt")
    assert list(model.discover("free jazz")["hypernym"]) == ["bebop", "polka"]


@pytest.mark.parametrize(("settings", "workers"), [(None, (1, 2)), (corpus_vectors.Word2VecSettings(), (1, 1))])
def test_vectors_can_be_repeated(tmp_path, monkeypatch, settings, workers):
    matrices = []
    for name, cores in zip("ab", workers):
        monkeypatch.setenv("EPBOXE_CACHE", str(Path(tmp_path, name)))
        model = Discoverer.fit(samples.CORPUS, method="ep", vectors=settings, workers=cores)
        matrices.append(model.ranker.resources.vectors.matrix)
    assert (matrices[0] == matrices[1]).all()


def test_without_gensim_the_default_is_the_same_and_the_papers_methods_name_the_extra(model, tmp_path, monkeypatch):
    monkeypatch.setenv("EPBOXE_CACHE", str(tmp_path))
    monkeypatch.setitem(sys.modules, "gensim", None)
    model_without_gensim = Discoverer.fit(samples.CORPUS, samples.PAIRS, samples.VOCABULARY, samples.TERMS)
    assert model_without_gensim.discover(samples.TERMS).equals(model.discover(samples.TERMS))
    with pytest.raises(EpboxeError, match="'paper' extra.*scripts/install_gensim.py"):
        Discoverer.fit(samples.CORPUS, samples.PAIRS, method="ep-boxe")


@pytest.mark.parametrize("text", ["Jazz.", "Jazz jazz jazz.", "Jazz.\n\nSka.\n\nDub."])
def test_a_text_with_next_to_no_contexts(text):
    assert list(Discoverer.fit([text], vocab=["jazz"]).discover("free jazz")["hypernym"]) == ["jazz"]
