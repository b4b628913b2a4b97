"""HypeNET: mentions, paths, distant supervision and the detector."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from torch.overrides import TorchFunctionMode

from epboxe import Corpus, Detector, Discoverer, EpboxeError, make_pairs, samples
from epboxe.core.terms import Decision, Pair
from epboxe.experiments.hypenet import build_overview, score_by_hypernym
from epboxe.methods.hypenet import paths as paths_module
from epboxe.methods.hypenet.model import build_pipeline
from epboxe.methods.hypenet.path_network import PathEnsemble, build_edge_vocabularies, build_path_candidates
from epboxe.methods.hypenet.paths import PairPaths, Word, find_paths, find_paths_between
from epboxe.methods.hypenet.settings import MODELS
from epboxe.methods.hypenet.supervision import add_ancestors, add_negatives
from epboxe.patterns.pair_sentences import MAX_SENTENCES, PairMention, find_pair_mentions
from epboxe.ranking.candidates import FeatureSchemaError
from epboxe.ranking.metrics import find_best_threshold
from epboxe.tables.pair_tables import read_pairs
from epboxe.tables.records import read_columns
from epboxe.text.match_keys import make_match_key

FIXTURES = Path(__file__).parent / "models"
IS_A_PATH = "X/NOUN/nsubj/> be/AUX/ROOT/^ Y/NOUN/attr/<"
GENRE_PAIRS = [Pair(f"style {index}", "genre") for index in range(10)]
FALSE_PAIRS = [Pair(f"left {index}", f"right {index}", accepted=False) for index in range(20)]


@pytest.fixture(scope="module")
def parser():
    pytest.importorskip("en_core_web_sm", reason="needs spaCy's pipeline: python -m spacy download en_core_web_sm")


@pytest.fixture
def vectors_path(tmp_path):
    path = tmp_path / "vectors.txt"
    path.write_text("genre 1 0\nmusic 0 1\n")
    return path


@pytest.mark.parametrize(
    ("text", "x", "y"),
    [
        ("Ünïcode — “Hard\n bop” is a   music style.", "Hard bop", "music style"),
        ("Music styles such as hard-bop came later", "hard-bop", "Music styles"),
        ("A music style & quot ; hard bop & quot ; is new.", "hard bop", "music style"),
        ("Hard bop came first, and one music style is hard bop.", "hard bop", "music style"),
    ],
)
def test_mention_spans_cover_the_terms(text, x, y):
    [[mention]] = find_pair_mentions(Corpus([text]), [("hard bop", "music style")])
    assert (mention.text[slice(*mention.x)], mention.text[slice(*mention.y)]) == (x, y)


def test_mentions_are_distinct_limited_and_within_a_sentence():
    texts = ["Ska is a genre."] * 3 + ["Dub is loud. A genre is born.", "We like vocal jazz."]
    texts += [f"Soca {'really ' * count}is a genre." for count in range(40)]
    pairs = [("ska", "genre"), ("dub", "genre"), ("vocal jazz", "jazz"), ("soca", "genre"), ("", "?")]
    assert list(map(len, find_pair_mentions(Corpus(texts), pairs))) == [1, 0, 0, MAX_SENTENCES, 0]


def test_paths_have_directions_and_satellites():
    tree = [
        Word(0, "such", "ADJ", "amod", 1),
        Word(5, "genre", "NOUN", "ROOT", 1),
        Word(12, "as", "ADP", "prep", 1),
        Word(15, "hard", "ADJ", "amod", 4),
        Word(20, "bop", "NOUN", "pobj", 2),
    ]
    paths = find_paths_between(tree, PairMention("such genres as hard bop", (15, 23), (5, 11)))
    expected = "X/NOUN/pobj/> as/ADP/prep/> Y/NOUN/ROOT/^"
    assert paths == [expected, f"{expected} such/ADJ/amod/-"]


def test_long_or_disconnected_path_is_dropped():
    chain = [Word(2 * index, "w", "NOUN", "dep", max(index - 1, 0)) for index in range(6)]
    assert find_paths_between(chain, PairMention("", (0, 1), (8, 9)))
    assert not find_paths_between(chain, PairMention("", (0, 1), (10, 11)))
    two_roots = [Word(0, "a", "X", "ROOT", 0), Word(2, "b", "X", "ROOT", 1)]
    assert not find_paths_between(two_roots, PairMention("", (0, 1), (2, 3)))


def test_only_sentences_with_a_pair_are_parsed_and_only_once(parser, monkeypatch):
    parsed_texts, parse_batch = [], paths_module._parse_batch

    def record_batch(texts, parser):
        parsed_texts.extend(texts)
        return parse_batch(texts, parser)

    monkeypatch.setattr(paths_module, "_parse_batch", record_batch)
    texts = ["The bass clarinet is a wind instrument.", "Nothing stands here."]
    [pair_paths] = find_paths(Corpus(texts), [("bass clarinet", "wind instrument")])
    find_paths(Corpus([*texts, "More text."]), [("bass clarinet", "wind instrument")])
    assert parsed_texts == texts[:1]
    assert pair_paths.sentences == {IS_A_PATH: texts[0]}


def test_paths_are_averaged_by_frequency():
    first, second = "X/N/a/> be/V/b/^ Y/N/c/<", "X/N/a/^ Y/N/c/<"
    ranker = PathEnsemble(MODELS["path"], build_edge_vocabularies([first, second] * 2), dimensions=0)
    network = ranker.members[0].eval()
    scores = ranker.score(build_path_candidates([{first: 1}, {second: 5}, {first: 3, second: 1}, {}]))
    assert scores[2] == pytest.approx(0.75 * scores[0] + 0.25 * scores[1], abs=1e-6)
    assert scores[3] == network.classifier[0].bias.item()


def test_pipeline_rejects_a_network_that_reads_other_features():
    ranker = PathEnsemble(MODELS["extended"], build_edge_vocabularies([]), dimensions=2)
    with pytest.raises(FeatureSchemaError, match="spelling"):
        replace(build_pipeline(MODELS["integrated"]), ranker=ranker)


def test_negatives_exclude_ancestors_and_rejections_are_kept():
    pairs = [Pair(f"style {index}", f"genre {index % 5}") for index in range(40)]
    pairs += [Pair(f"genre {index}", "music") for index in range(5)]
    closure = add_ancestors([*pairs, Pair("style 0", "music", accepted=False)])
    assert Pair("style 1", "music") in closure
    assert Pair("style 0", "music") not in closure
    labelled = add_negatives(closure, [("style 1", "music"), ("style 1", "style 2")])
    assert len({(pair.term, pair.hypernym) for pair in labelled}) == len(labelled)
    assert sum(not pair.accepted for pair in labelled) == 4 * sum(pair.accepted for pair in labelled)
    assert Pair("style 1", "style 2", accepted=False) in labelled


def test_cycle_adds_no_reflexive_pair():
    assert add_ancestors([Pair("a", "b"), Pair("b", "A")]) == [Pair("a", "b"), Pair("b", "A")]


def test_split_shares_no_term_between_parts():
    tables = make_pairs(samples.PAIRS, samples.CORPUS).values()
    keys = [{make_match_key(term) for term in [*table.term, *table.hypernym]} for table in tables]
    assert len(keys) == 3
    assert sum(map(len, keys)) == len(set().union(*keys))
    with pytest.raises(EpboxeError, match="leaves none"):
        make_pairs([("bebop", "jazz")])


def test_threshold_separates_separable_scores():
    assert find_best_threshold([True, False, True], [0.9, 0.2, 0.6]) == pytest.approx(0.4)
    assert find_best_threshold([True, True], [0.5, 0.5]) < 0.5


@pytest.mark.parametrize("model", MODELS)
def test_model_learns_and_round_trips(parser, model, tmp_path):
    pairs, test_terms = read_pairs(samples.PAIRS), ("bebop", "cello")
    training_pairs = [pair for pair in pairs if pair.term not in test_terms]
    test_pairs = [(pair.term, pair.hypernym) for pair in pairs if pair.term in test_terms]
    detector = Detector.fit(samples.CORPUS, training_pairs, model=model, members=1)
    queries = [*test_pairs, *(pair[::-1] for pair in test_pairs), ("jazz", "Jazz"), ("zzz", "qqq")]
    table = detector.detect(queries, samples.CORPUS)
    forward, backward = np.split(table.probability[:-2].to_numpy(), 2)
    assert forward.mean() > 2 * backward.mean()
    assert not table.is_hypernym.iloc[-2]
    assert not table.known.any()
    detector.save(tmp_path / "model")
    assert Detector.load(tmp_path / "model").detect(queries, samples.CORPUS).equals(table)
    empty_table = detector.detect([], samples.CORPUS)
    assert empty_table.empty and list(empty_table) == list(table)


def test_detector_with_an_encoder_round_trips(tmp_path):
    encoder = str(FIXTURES / "trees-1" / "bert")
    detector = Detector.fit(train=GENRE_PAIRS + FALSE_PAIRS, encoder=encoder, members=1, least_steps=2)
    detector.save(tmp_path / "model")
    queries = [("kim kut", "kut"), ("bar", "gel")]
    assert Detector.load(tmp_path / "model").detect(queries).equals(detector.detect(queries))


def test_empty_encoder_name_means_no_encoder():
    options = {"model": "distributional", "least_steps": 2}
    default, empty = (Detector.fit(samples.CORPUS, samples.PAIRS, encoder=name, **options) for name in (None, ""))
    assert empty.detect([("ska", "oboe")]).equals(default.detect([("ska", "oboe")]))


def test_no_tensor_is_float64(parser):
    """Apple's GPUs have no float64."""
    dtypes = set()

    class DtypeRecorder(TorchFunctionMode):
        def __torch_function__(self, function, types, args=(), kwargs=None):
            result = function(*args, **kwargs or {})
            if isinstance(result, torch.Tensor):
                dtypes.add(result.dtype)
            return result

    with DtypeRecorder():
        detector = Detector.fit(samples.CORPUS, samples.PAIRS, members=1, epochs=1, least_steps=1)
        detector.detect([("vocal jazz", "genre")], samples.CORPUS)
    assert torch.float32 in dtypes
    assert torch.float64 not in dtypes


def test_glove_vectors_suffice_and_decisions_override_scores(tmp_path):
    random = np.random.default_rng(0)
    lines = [
        f"{prefix}{index} {' '.join(map(str, random.normal(size=8) + offset))}\n"
        for prefix, offset in (("low", 0), ("up", 3))
        for index in range(30)
    ]
    (tmp_path / "glove.txt").write_text("".join(lines))
    train = [Pair(f"low{index}", f"up{index}") for index in range(25)] + [Pair("low0", "up1", accepted=False)]
    detector = Detector.fit(train=train, vectors=tmp_path / "glove.txt")
    table = detector.detect([("LOW0", "up1"), ("low1", "up1"), ("up28", "low28")])
    assert table[["is_hypernym", "known"]].to_numpy().tolist() == [[False, True], [True, True], [False, False]]


@pytest.mark.parametrize(("model", "expected"), [("extended", True), ("distributional", False)])
def test_only_the_extended_model_follows_chains(model, expected, vectors_path):
    chain = [Pair("zydeco", "swamp music"), Pair("swamp music", "heritage")]
    detector = Detector.fit(train=FALSE_PAIRS + GENRE_PAIRS + chain, model=model, vectors=vectors_path, least_steps=2)
    table = detector.detect([("zydeco", "heritage"), ("heritage", "zydeco")])
    assert table.known.tolist() == [expected, expected]
    assert (table.probability.tolist() == [1, 0]) == expected


def test_too_general_hypernym_is_a_true_pair(vectors_path):
    too_general = Pair.from_decision("genre", "category", Decision.TOO_GENERAL)
    detector = Detector.fit(train=[*FALSE_PAIRS, *GENRE_PAIRS, too_general], vectors=vectors_path, least_steps=2)
    assert Pair("genre", "category") in detector.trained.frequency_pairs
    assert detector.detect([("genre", "category"), ("style 1", "category")]).probability.tolist() == [1, 1]


def test_format_1_detector_gives_its_recorded_probabilities():
    detector = Detector.load(FIXTURES / "detector-1")
    pairs = [("vocal jazz", "genre"), ("genre", "vocal jazz")]
    scored = detector.trained.predict(pairs, lambda _: [PairPaths({IS_A_PATH: 1}, {}), PairPaths({}, {})])
    assert np.allclose(scored.probabilities, np.loadtxt(FIXTURES / "detector-1.txt"), atol=1e-4)
    with pytest.raises(EpboxeError, match="--corpus"):
        detector.detect(pairs)
    with pytest.raises(EpboxeError, match="a Detector, not a Discoverer"):
        Discoverer.load(FIXTURES / "detector-1")


def test_format_2_detector_gives_its_recorded_probabilities(parser):
    expected = pd.read_json(FIXTURES / "detector-2.jsonl", lines=True)
    table = Detector.load(FIXTURES / "detector-2").detect(expected[["term", "hypernym"]], samples.CORPUS)
    assert np.allclose(table.probability, expected.probability, atol=1e-4)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"train": [("a", "b")]}, "at least 10 accepted pairs, and got 1"),
        ({"corpus": None}, "needs a corpus, --vectors or --encoder"),
        ({"corpus": None, "encoder": ""}, "needs a corpus, --vectors or --encoder"),
        ({"corpus": None, "model": "integrated", "encoder": "any"}, "integrated model needs a corpus$"),
        ({"model": "lstm"}, "choose from"),
        ({"device": "abacus"}, "--device cpu"),
        ({"parser": "no_such_pipeline"}, "spacy download"),
    ],
)
def test_invalid_argument_is_named(options, message):
    with pytest.raises(EpboxeError, match=message):
        Detector.fit(**{"corpus": samples.CORPUS, "train": samples.PAIRS} | options)


@pytest.mark.parametrize(
    "text",
    [
        "hard bop\tjazz\nNA\tword\n",
        "hard bop\tjazz\tTrue\r\nNA\tword\tFalse",
        "\ufeffx;y\nhard bop;jazz\n\nNA;word\n",
        "My pairs\n\nScore,Hypernym,Term\n1,jazz,hard bop\n2,word,NA\n",
    ],
)
def test_query_pairs_are_read_in_any_layout(text, tmp_path):
    path = tmp_path / "pairs.csv"
    path.write_text(text, encoding="utf-8", newline="")
    assert read_columns(path, ["term", "hypernym"]) == [("hard bop", "jazz"), ("NA", "word")]


@pytest.mark.parametrize("text", ["", "jazz\nska\n", "a,b\n1,2-diol,alcohol\n", "term\ttype\na\tb\n"])
def test_file_without_query_pairs_is_rejected(text, tmp_path):
    path = tmp_path / "pairs.csv"
    path.write_text(text)
    with pytest.raises(EpboxeError, match="pairs.csv"):
        read_columns(path, ["term", "hypernym"])


def test_hypenet_file_is_read_as_labelled_pairs(tmp_path):
    path = tmp_path / "train.tsv"
    path.write_text("ska\tgenre\tTrue\nska\tjamaica\tFalse\n")
    assert read_pairs(path) == [Pair("ska", "genre"), Pair("ska", "jamaica", accepted=False)]


def test_lookup_baseline_scores_a_pair_by_its_hypernym():
    train = [Pair("bebop", "genre"), Pair("ska", "genre"), Pair("ska", "Jamaica", accepted=False)]
    genre, jamaica = score_by_hypernym("y-lookup", train, [Pair("oboe", "genre"), Pair("oboe", "Jamaica")])
    assert genre > 0.5 > jamaica


def test_overview_starts_with_the_published_figure():
    assert build_overview(["hypenet-lex"], ["integrated"])["F1"][0] == 0.7
