"""Ranking by the documents' own sense of a term, and the optional language model that reads its sentences."""

import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from loopback import hold_closed_port

from epboxe import Discoverer, EpboxeError, samples
from epboxe.core.terms import Term
from epboxe.discovery import fitting
from epboxe.discovery.model import extend_vocabulary
from epboxe.discovery.plus import mentions, pretrained, sense_evidence
from epboxe.discovery.plus.method import build_context
from epboxe.discovery.plus.settings import SENSE_SETTINGS
from epboxe.documents.corpus import Corpus
from epboxe.embeddings import masked_model
from epboxe.embeddings.masked_model import MASK, MaskedModel

TINY_BERT = str(Path(__file__).parent / "models" / "trees-1" / "bert")
MANUAL = [
    "A beaver is a process that compacts the log. Each beaver runs on one machine.",
    "A cookie is a record that the server keeps for a client. The server deletes every expired cookie.",
    "Start the walrus driver before the server. The walrus driver opens the disk. Stop the walrus driver last.",
    "The server logs each restart of a mango. When the disk is full, the mango stops.",
    "A scheduler assigns work to a machine. If the scheduler fails, the process waits for a driver.",
    "The driver writes a record. The process reads the record from the log.",
]


@pytest.fixture(scope="module")
def model():
    return Discoverer.fit(MANUAL)


@pytest.fixture
def prompts(monkeypatch):
    """Replace the language model by one that calls a mango a scheduler, and return the list of its prompts."""
    received_prompts = []

    def predict_words(self, batch):
        received_prompts.extend(batch)
        return [[{"scheduler": 0.6} if "called mango" in prompt else {"thing": 0.6}] * 4 for prompt in batch]

    monkeypatch.setattr(MaskedModel, "download", lambda self: None)
    monkeypatch.setattr(MaskedModel, "predict_words", predict_words)
    yield received_prompts
    sense_evidence.is_available.cache_clear()


def get_first_answer(model, term):
    return model.discover(term, top=1).iloc[0]


@pytest.mark.parametrize("term, expected", [("beaver", "process"), ("cookie", "record"), ("walrus", "driver")])
def test_the_text_outranks_wordnet(model, term, expected):
    assert get_first_answer(model, term)["hypernym"] == expected


def test_leaving_out_mentions_switches_the_second_stage_off():
    model = Discoverer.fit(MANUAL, without=["mentions"])
    assert not model.reads_senses
    assert "driver" not in set(model.discover("walrus", top=1)["hypernym"])


@pytest.mark.parametrize("term", ["mango", "oboe", "zqxv"])
def test_a_term_without_evidence_has_no_likely_answer(model, term):
    assert model.discover(term, min_probability=0.3).empty


def test_a_sense_that_the_text_supports_keeps_its_wordnet_ancestors():
    model = Discoverer.fit([*MANUAL, "A mango is a fruit with one seed. The fruit is a food."])
    method, indices = extend_vocabulary(model, [Term("edible fruit"), Term("fruit tree")])
    context = build_context(method, [Term("mango")])
    supported, unsupported = context.sense_scores["supported_ancestors"].toarray()[0, indices]
    assert supported > 0 and unsupported == 0


def test_the_language_model_proposes_a_class_from_the_terms_sentences(prompts, tmp_path):
    Discoverer.fit(MANUAL, language_model="test/masked").save(tmp_path / "model")
    model = Discoverer.load(tmp_path / "model")
    assert get_first_answer(model, "mango")["hypernym"] == "scheduler"
    [prompt] = prompts
    assert "When the disk is full, the mango stops." in prompt and prompt.count(MASK) == 4


def test_explain_quotes_the_sentences_and_attributes_the_score(prompts):
    model = Discoverer.fit(MANUAL, language_model="test/masked")
    [evidence] = explanation = model.explain("mango", "scheduler")
    assert max(evidence.shares, key=evidence.shares.get) == "language model"
    assert sum(evidence.shares.values()) == pytest.approx(evidence.score, abs=0.02)
    assert "language model, 60% from: When the disk is full, the «mango» stops. (texts, line 4)" in str(explanation)
    assert "noun after the term: " in str(model.explain("walrus", "driver"))


def test_an_absent_term_gets_no_prompt(prompts):
    Discoverer.fit(MANUAL, language_model="test/masked").discover(["oboe", "zqxv"])
    assert prompts == []


def test_a_few_labels_keep_the_documents_sense(prompts):
    pairs = [("beaver", "process"), ("cookie", "record"), ("server", "process"), ("log", "record"), ("disk", "machine")]
    model = Discoverer.fit(MANUAL, pairs, language_model="test/masked")
    assert model.quality
    assert [get_first_answer(model, term)["hypernym"] for term in ("mango", "walrus")] == ["scheduler", "driver"]
    [evidence] = model.explain("mango", "scheduler")
    assert sum(evidence.shares.values()) == pytest.approx(evidence.score, abs=0.02)


@pytest.mark.parametrize(
    "options, expected",
    [({}, SENSE_SETTINGS.language_model), ({"language_model": ""}, ""), ({"without": ["language model"]}, "")],
)
def test_a_larger_corpus_uses_the_default_model_unless_it_is_switched_off(options, expected, prompts, monkeypatch):
    monkeypatch.setattr(fitting, "SENSE_SETTINGS", replace(SENSE_SETTINGS, min_corpus_tokens=10))
    assert Discoverer.fit(MANUAL, **options).ranker.language_model == expected


def test_the_bundled_sample_uses_no_language_model():
    assert Discoverer.fit(samples.CORPUS).ranker.language_model == ""


def test_many_labels_switch_the_second_stage_off(monkeypatch):
    monkeypatch.setattr(fitting, "SENSE_SETTINGS", replace(SENSE_SETTINGS, max_labelled_terms=1))
    assert not Discoverer.fit(MANUAL, [("beaver", "process"), ("cookie", "record")]).reads_senses


def test_a_large_corpus_keeps_the_second_stage_only_if_wordnet_does_not_fit_it(monkeypatch):
    monkeypatch.setattr(pretrained, "SENSE_SETTINGS", replace(SENSE_SETTINGS, large_corpus_tokens=10))
    assert Discoverer.fit(MANUAL, terms=["beaver", "cookie"]).reads_senses
    assert not Discoverer.fit(["A beaver is a rodent. A cookie is a cake."], terms=["beaver", "cookie"]).reads_senses


@pytest.mark.parametrize(
    "options, message",
    [({"method": "ep"}, "only plus"), ({"language": "de"}, "English corpus"), ({"without": ["mentions"]}, "without")],
)
def test_a_language_model_that_cannot_be_used_is_an_error(options, message):
    with pytest.raises(EpboxeError, match=message):
        Discoverer.fit(MANUAL, language_model=TINY_BERT, **options)


def test_predictions_are_cached(monkeypatch):
    model, prompt = MaskedModel(TINY_BERT), f"kut is a {MASK} and a {MASK}"
    [masks] = model.predict_words([prompt])
    assert len(masks) == 2 and all(0 < sum(words.values()) <= 1.01 for words in masks)
    monkeypatch.delattr(masked_model, "load_masked_model")
    assert model.predict_words([prompt]) == [masks]


def test_a_mask_in_the_text_adds_no_mask_to_the_prompt(prompts):
    Discoverer.fit([*MANUAL, f"A lemon is a {MASK} token."], language_model="test/masked").discover("lemon")
    assert prompts[0].count(MASK) == 4


def test_only_the_start_of_a_large_corpus_is_indexed_in_full(monkeypatch):
    monkeypatch.setattr(mentions, "MAX_INDEXED_CHARACTERS", len(MANUAL[0]))
    sentences = mentions.index_sentences(Corpus(MANUAL))
    assert len(sentences.search_keys("beaver")) == 2 and not len(sentences.search_keys("cookie"))


def test_without_a_network_fit_and_discover_warn_and_go_on(prompts, tmp_path):
    Discoverer.fit(MANUAL, language_model="test/masked").save(tmp_path / "model")
    script = f"""
from epboxe import Discoverer, EpboxeError
print(Discoverer.load({str(tmp_path / "model")!r}).discover("beaver")["hypernym"][0])
corpus = [f"{{text}} Step {{number}} follows." for text in {MANUAL!r} for number in range(100)]
print(repr(Discoverer.fit(corpus, workers=1).ranker.language_model))
try:
    Discoverer.fit(corpus, language_model="test/masked")
except EpboxeError as error:
    print(error)
"""
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("HF_", "SENTENCE_"))}
    with hold_closed_port() as url:
        environment |= {"HF_ENDPOINT": url, "HF_HOME": str(tmp_path)}
        process = subprocess.run(
            [sys.executable, "-c", script], env=environment, capture_output=True, text=True, timeout=600
        )
    answer, language_model, message = process.stdout.splitlines()
    assert (answer, language_model) == ("process", "''")
    assert "unreachable" in message and message.endswith("--language-model ''")
    assert process.stderr.count("ranking without the language model") == 2


@pytest.mark.parametrize(
    "definition",
    ["Such proteins are called enzymes.", "An enzyme refers to a catalyst.", "Enzymes speed up reactions."],
)
def test_a_definition_that_is_a_sentence_about_the_term_is_read_as_it_is(definition):
    assert fitting.build_defining_sentence(Term("enzyme", definition=definition)) == definition


def test_a_definition_that_only_mentions_the_term_gets_a_subject():
    term = Term("valve", definition="A device, such as a heart valve, that controls flow.")
    assert fitting.build_defining_sentence(term).startswith("valve is a device")
