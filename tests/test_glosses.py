"""Glosses from a term sheet, a corpus, a loopback endpoint and a tiny local model."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from loopback import hold_closed_port, run_server

from epboxe import EpboxeError, samples
from epboxe.core.storage import load_state
from epboxe.core.terms import Term
from epboxe.documents.corpus import Corpus
from epboxe.glosses import PROMPT, add_corpus_glosses, add_sheet_glosses, build_term_sheet, generate_glosses
from epboxe.patterns import HEARST
from epboxe.patterns.mining import mine_corpus
from epboxe.patterns.pattern_index import PatternIndex
from epboxe.tables.term_lists import read_terms

TINY_BERT = Path(__file__).parent / "models" / "trees-1" / "bert"

pytestmark = pytest.mark.usefixtures("empty_cache")


def build_completion(content, finish_reason="stop"):
    return 200, {"choices": [{"message": {"content": content}, "finish_reason": finish_reason}]}


def generate_gloss(response):
    """Return the gloss of one term from a server that always sends `response`."""
    with run_server(lambda _: response) as (url, _):
        return generate_glosses([Term("oboe")], "model", url)[0].definition


def test_sheet_fills_only_blank_definitions():
    sheet = pd.DataFrame({"term": ["Oboe", "tuba"], "definition": ["a woodwind", "a horn"]})
    terms = add_sheet_glosses([Term("oboe"), Term("ska"), Term("tuba", definition="brass")], sheet)
    assert [term.definition for term in terms] == ["a woodwind", "", "brass"]
    with pytest.raises(EpboxeError, match="no glosses"):
        add_sheet_glosses(terms, ["oboe"])


def test_term_sheet_round_trips():
    terms = [Term("oboe", definition="a woodwind", synonyms=("hautboy", "hautbois")), Term("ska")]
    assert list(build_term_sheet(terms)) == ["term", "synonyms", "definition"]
    assert read_terms(build_term_sheet(terms)) == terms


def test_corpus_gloss_is_a_defining_sentence():
    index = PatternIndex(load_state(mine_corpus(Corpus(samples.CORPUS), ["vocal jazz", "genre"], HEARST)))
    defined, unknown = add_corpus_glosses([Term("vocal jazz"), Term("zqxv")], index)
    assert defined.definition.startswith("Vocal jazz is a genre")
    assert unknown.definition == ""


def test_endpoint_glosses_are_cached_as_they_arrive():
    def build_response(request):
        return (404, {}) if b"trombone" in request.body else build_completion("A\nthing.")

    with run_server(build_response) as (url, requests):
        with pytest.raises(EpboxeError, match="HTTP 404"):
            generate_glosses([Term("oboe"), Term("trombone")], "model", url)
        terms = generate_glosses([Term("oboe"), Term("ska", definition="Mine.")], "model", url)
    assert [term.definition for term in terms] == ["A thing.", "Mine."]
    prompts = [json.loads(request.body)["messages"][0]["content"] for request in requests]
    assert prompts == [PROMPT.format("oboe"), PROMPT.format("trombone")]


@pytest.mark.parametrize(("api_key", "expected"), [("", "Bearer none"), ("test-key\n", "Bearer test-key")])
def test_only_the_epboxe_key_is_sent(api_key, expected, monkeypatch, tmp_path):
    for name in "OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID":
        monkeypatch.setenv(name, "not for this server")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: not for this server")
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login me password secret")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.setenv("EPBOXE_API_KEY", api_key)
    with run_server(lambda _: build_completion("A thing.")) as (url, requests):
        generate_glosses([Term("oboe")], "model", url)
    [request] = requests
    assert request.headers["Authorization"] == expected
    assert "not for" not in str(request.headers)


@pytest.mark.parametrize(
    ("suffix", "expected_path"),
    [
        ("/v1", "/v1/chat/completions"),
        ("/v1/", "/v1/chat/completions"),
        ("/openai/deployments/a?api-version=1", "/openai/deployments/a/chat/completions?api-version=1"),
        ("/v1/chat/completions?a=b/", "/v1/chat/completions?a=b/"),
        ("?a=b", "/chat/completions?a=b"),
    ],
)
def test_chat_path_precedes_the_query(suffix, expected_path):
    with run_server(lambda _: build_completion("A thing.")) as (url, requests):
        generate_glosses([Term("oboe")], "model", url + suffix)
    assert [request.path for request in requests] == [expected_path]


@pytest.mark.parametrize("finish_reason", ["stop", "eos", "eos_token", "end_turn", "stop_sequence", "STOP", "", None])
def test_complete_reply_is_kept(finish_reason):
    assert generate_gloss(build_completion("A woodwind", finish_reason)) == "A woodwind"


@pytest.mark.parametrize(
    ("content", "finish_reason", "expected"),
    [
        ("<think>Hm. A horn?</think>\nA woodwind", "stop", "A woodwind"),
        ("Hm.</think>A woodwind.", "stop", "A woodwind."),
        ("<think>Well then. Perhaps", "length", ""),
        ("A woodwind. It has a dou", "length", "A woodwind."),
        ("A woodwind. It has a dou", "MAX_TOKENS", "A woodwind."),
        ("A woodwind with a dou", "content_filter", ""),
        (None, "stop", ""),
        ([{"type": "text", "text": "A wood"}, {"type": "text", "text": "wind."}], "stop", "A woodwind."),
        ([{"type": "thinking", "thinking": [{"text": "Hm."}]}, {"type": "text", "text": "A reed."}], "stop", "A reed."),
        ([{"type": "reasoning", "text": "Hm."}, "A reed."], "stop", "A reed."),
    ],
)
def test_gloss_excludes_reasoning_and_truncated_sentences(content, finish_reason, expected):
    assert generate_gloss(build_completion(content, finish_reason)) == expected


@pytest.mark.parametrize(
    ("response", "message"),
    [
        ((429, {}), r"\(HTTP 429\): its rate limit"),
        ((401, {"error": {"message": "bad key test-key"}}), r"bad key \[EPBOXE_API_KEY\]\): check EPBOXE_API_KEY"),
        ((404, {"error": "model 'x' not found"}), r"\(HTTP 404: model 'x' not found\)"),
        ((400, {"object": "error", "message": "too long"}), r"\(HTTP 400: too long\)"),
        ((422, {"detail": "no such field"}), r"\(HTTP 422: no such field\)"),
        ((500, b"out of\nmemory\x1b" + b"x" * 999), r"\(HTTP 500: out of memory x{286}\)"),
        ((200, {"error": {"message": "overloaded"}}), r"\(not a chat completion: overloaded\)"),
        ((200, b'{"choi'), "not a chat completion.*the address"),
        (build_completion(7), "not a chat completion"),
    ],
)
def test_error_quotes_the_server_and_names_the_fix(response, message, monkeypatch):
    monkeypatch.setenv("EPBOXE_API_KEY", "test-key")
    with pytest.raises(EpboxeError, match=message):
        generate_gloss(response)


def test_connection_error_does_not_quote_the_query():
    with hold_closed_port() as url, pytest.raises(EpboxeError, match="ConnectionError.*the address") as error_info:
        generate_glosses([Term("oboe")], "model", f"{url}/v1?key=test-key")
    assert "test-key" not in str(error_info.value)


def test_local_model_gives_a_gloss_only_if_it_stops(tmp_path):
    import torch
    import transformers

    endless_directory = shutil.copytree(TINY_BERT, tmp_path / "endless")
    vocabulary = transformers.AutoTokenizer.from_pretrained(TINY_BERT).get_vocab()
    sizes = {"vocab_size": len(vocabulary), "n_embd": 16, "n_layer": 1, "n_head": 2}
    config = transformers.GPT2Config(bos_token_id=2, eos_token_id=None, tie_word_embeddings=False, **sizes)
    torch.manual_seed(1)
    transformers.GPT2LMHeadModel(config).save_pretrained(endless_directory)
    assert generate_glosses([Term("gut")], str(endless_directory))[0].definition == ""

    stopping_directory = shutil.copytree(endless_directory, tmp_path / "stopping")
    transformers.GenerationConfig(eos_token_id=list(range(8, len(vocabulary)))).save_pretrained(stopping_directory)
    for term in generate_glosses([Term("kut"), Term("kim kar kut")], str(stopping_directory)):
        assert term.definition
        assert set(term.definition.split()) <= {token for token in vocabulary if not token.startswith("[")}
