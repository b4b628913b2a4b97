"""What every hypernym method promises, and how EP-BoxE+ learns."""

import numpy as np
import pytest

from epboxe import Discoverer, samples
from epboxe.discovery.methods import METHODS
from epboxe.embeddings.checkpoints import MINILM
from epboxe.tables.pair_tables import read_pairs

SAMPLE_INPUTS = {"corpus": samples.CORPUS, "train": samples.PAIRS, "vocab": samples.VOCABULARY, "terms": samples.TERMS}
SHORT_TRAINING = {"boxe": {"steps": 150}, "ep-boxe": {"steps": 150}, "crim": {"epochs": 30}}


@pytest.mark.parametrize("method", METHODS)
def test_every_method_is_repeatable_consistent_and_saved_whole(method, tmp_path):
    model, repeated_model = (
        Discoverer.fit(**SAMPLE_INPUTS, method=method, seed=3, **SHORT_TRAINING.get(method, {})) for _ in range(2)
    )
    terms = ["vocal jazz", "oboe", "zzz never seen", "!!!"]
    answers = model.discover(terms)
    assert answers.equals(repeated_model.discover(terms))
    assert list(answers.columns) == ["term", "rank", "hypernym", "score", "probability", "known"]
    assert not (answers["term"] == answers["hypernym"]).any()
    term_answers = answers[answers["term"] == "vocal jazz"]
    assert len(term_answers) >= 3 and term_answers["score"].is_monotonic_decreasing
    assert np.allclose(model.discover("vocal jazz")["score"], term_answers["score"], atol=1e-4)
    assert np.allclose(model.score_pairs(term_answers)["score"], term_answers["score"], atol=1e-4)
    assert np.isfinite(model.score_pairs([("zzz", "no such candidate"), ("oboe", "jazz")])["score"]).all()
    assert [evidence.hypernym for evidence in model.explain("vocal jazz", top=3)] == list(term_answers["hypernym"][:3])
    model.save(tmp_path / "model")
    assert Discoverer.load(tmp_path / "model").discover(terms).equals(answers)


@pytest.mark.parametrize("method", ["ep", "ep-boxe", "plus"])
def test_the_shares_add_up_to_the_score(method):
    for evidence in Discoverer.fit(**SAMPLE_INPUTS, method=method, **SHORT_TRAINING.get(method, {})).explain(
        "vocal jazz", top=3
    ):
        assert sum(evidence.shares.values()) == pytest.approx(evidence.score, abs=1e-2)


@pytest.mark.parametrize("count", [0, 1, 4, 5, 20])
def test_plus_with_few_labels(count):
    pairs = read_pairs(samples.PAIRS)
    labelled_terms = list(dict.fromkeys(pair.term for pair in pairs))[::4][:count]
    model = Discoverer.fit(samples.CORPUS, [pair for pair in pairs if pair.term in labelled_terms])
    answers = model.discover("vocal jazz", top=4)
    assert {"jazz", "genre"} <= set(answers["hypernym"])
    probabilities = answers.set_index("hypernym")["probability"]
    assert probabilities[["jazz", "genre"]].between(0.3, 1).all() and probabilities.between(0, 1).all()
    assert (count < 5) == (not model.quality)


def generate_compounds(template):
    random = np.random.default_rng(0)
    words = ["".join(random.choice(list("bdfgkmnprtuvz"), 7)) for _ in range(300)]
    return [(template.format(head=head, other=other), head) for head, other in zip(words[:150], words[150:])], words


def test_plus_learns_that_the_head_comes_first_and_its_trees_are_saved(tmp_path):
    pairs, words = generate_compounds("{head} {other}")
    model = Discoverer.fit(train=pairs[:120], vocab=words)
    assert model.ranker.ranker.trees
    model.save(tmp_path / "model")
    answers = Discoverer.load(tmp_path / "model").discover([term for term, _ in pairs[120:]], top=1)
    assert list(answers["hypernym"]) == [head for _, head in pairs[120:]] and answers["probability"].min() > 0.9


def test_the_language_decides_where_the_head_is_without_labels(caplog):
    vocab = ["musique", "classique"]
    for language, head in ("fr", "musique"), ("en", "classique"):
        model = Discoverer.fit(["La musique classique est belle."], vocab=vocab, language=language)
        assert model.discover("musique classique")["hypernym"][0] == head
    assert "patterns are English and find little in 'fr'" in caplog.text


def test_random_labels_get_low_quality_and_low_probabilities():
    pairs, words = generate_compounds("{other}")
    random = np.random.default_rng(1)
    model = Discoverer.fit(train=[(term, words[random.integers(20)]) for term, _ in pairs[:90]], vocab=words)
    assert model.quality["MRR"] < 20
    assert model.discover([term for term, _ in pairs[90:]], top=1)["probability"].mean() < 0.2


def test_an_encoder_needs_no_corpus(tmp_path):
    model = Discoverer.fit(train=samples.PAIRS, vocab=samples.VOCABULARY, encoder=MINILM)
    model.save(tmp_path / "model")
    answers = Discoverer.load(tmp_path / "model").discover(["ukulele", "techno"], top=2)
    assert {("ukulele", "instrument"), ("techno", "genre")} <= set(zip(answers["term"], answers["hypernym"]))


def test_vectors_come_from_an_even_sample_of_a_huge_text(monkeypatch):
    texts = [f"We play {name} music number {n}." for name in ("early", "late") for n in range(300)]
    monkeypatch.setattr("epboxe.embeddings.corpus_vectors.MOST_BYTES", 5500)
    vectors = Discoverer.fit(texts, vocab=["music"], method="ep").ranker.resources.vectors
    assert [vectors.counts[vectors.rows[word]] for word in ("early", "late")] == [75, 75]


def test_each_share_goes_to_the_source_that_gave_it():
    pairs, words = generate_compounds("{other} {head}")
    model = Discoverer.fit(train=[(term, words[0]) for term, _ in pairs[:30]] + pairs[30:60], vocab=words)
    shares = model.explain(pairs[70][0], words[0])[0].shares
    assert {"patterns", "co-hyponyms", "vectors", "encoder"}.isdisjoint(shares)
    assert shares["training terms"] > 1 > shares["head word and form"]


def test_leaving_out_a_source_leaves_nothing_that_rests_on_it():
    names = Discoverer.fit(**SAMPLE_INPUTS, without=["training terms"]).ranker.ranker.columns
    assert "head" in names and not [
        name for name in names if name.startswith(("ridge", "knn", "label", "max_similarity"))
    ]
    model = Discoverer.fit(**SAMPLE_INPUTS, without=["patterns"])
    assert "patterns" not in model.explain("vocal jazz", "genre")[0].shares
    with pytest.raises(ValueError, match="no source 'pattern'"):
        Discoverer.fit(**SAMPLE_INPUTS, without=["pattern"])
