"""Pattern discovery, for nouns and for verbs."""

import numpy as np
import pandas as pd
import pytest

from epboxe import (
    Corpus,
    Discoverer,
    EpboxeError,
    label_verbs,
    learn_patterns,
    learn_verb_patterns,
    mine,
    samples,
    write_table,
)
from epboxe.experiments.verbs import score_relations, split_verbs
from epboxe.methods.pattern_learning.learned_patterns import format_pattern_file
from epboxe.methods.pattern_learning.pattern_scores import PatternSettings, rank_patterns
from epboxe.methods.pattern_learning.surface_patterns import parse_surface_pattern
from epboxe.methods.pattern_learning.verb_relations import build_verb_table, compute_association, read_verb_patterns
from epboxe.patterns import HEARST, parse_pattern
from epboxe.results import PUBLISHED

NOUN_PAIRS = [("oboe", "woodwind"), ("ska", "genre"), ("tango", "dance"), ("sonata", "piece"), ("cello", "instrument")]
VERB_PAIRS = [("buy", "sell"), ("write", "record"), ("marry", "divorce"), ("rise", "fall")]
VERB_TEXTS = ["He bought and later sold it.", "She wrote and later recorded it.", "They married and later divorced."]
VERB_ROWS = [(x, y, "happens-before") for x, y in VERB_PAIRS]


def count_hits(texts, pairs, templates):
    """Return the hit table of the verb `pairs` and the patterns `templates` in `texts`."""
    patterns = [parse_surface_pattern(template)[0] for template in templates]
    return build_verb_table(Corpus(texts), pairs, [], patterns, workers=1)


def test_learned_patterns_are_accepted_by_mine_and_fit(tmp_path):
    texts = [f"The {x} belongs among {y}s." for x, y in NOUN_PAIRS] + [f"We like {x} and {y}." for x, y in NOUN_PAIRS]
    learned = learn_patterns(texts, NOUN_PAIRS)
    assert list(learned["pattern"]) == ["X belong among Y"]
    new_texts = ["The tuba belongs among horns."]
    assert mine(new_texts).empty
    assert list(mine(new_texts, patterns=learned)["hypernym"]) == ["horn"]

    pattern_path = tmp_path / "patterns.txt"
    pattern_path.write_text(format_pattern_file(learned))
    for method in ("ep", "plus"):
        Discoverer.fit(new_texts, vocab=["horn", "tuba"], method=method, patterns=pattern_path).save(tmp_path / method)
        [evidence] = Discoverer.load(tmp_path / method).explain("tuba", "horn")
        assert evidence.score > 0
        assert evidence.sentences[0].pattern == "L1"


def test_hearst_patterns_are_recovered_from_the_sample():
    cues = {parse_pattern(template).cues[0] for template in learn_patterns(samples.CORPUS, samples.PAIRS)["pattern"]}
    assert {"P1", "P2", "P3"} <= {pattern.name for pattern in HEARST if cues.intersection(pattern.cues)}


def test_wildcard_is_learned_where_words_vary_and_matches_any_word():
    adverbs = ["surely", "never", "often", "once", "also"]
    texts = [f"The {x} was {adverb} among {y}s." for (x, y), adverb in zip(NOUN_PAIRS, adverbs, strict=True)]
    learned = learn_patterns(texts, NOUN_PAIRS)
    assert list(learned["pattern"]) == ["X was * among Y"]
    assert list(mine(["A tuba was not among horns. A lute was, among harps."], patterns=learned)["hyponym"]) == ["tuba"]
    with pytest.raises(EpboxeError, match="no pattern joins"):
        learn_patterns(texts, NOUN_PAIRS, wildcards=False)


@pytest.mark.parametrize("template", [template for _, template in PUBLISHED["verbs"]["patterns"]])
def test_published_pattern_matches_inflected_verbs(template):
    fillers = {"Xed": "bought", "Yed": "sold", "Ying": "selling", "X": "buy", "Y": "sell", "*": "it", " ie ": " i.e. "}
    text = f"We {template} car."
    for placeholder, word in fillers.items():
        text = text.replace(placeholder, word)
    table = count_hits([text], [("buy", "sell")], [template])
    _, hits = compute_association(table, [("buy", "sell"), ("sell", "buy")], [template])
    assert hits.tolist() == [1, 0]


def test_hits_require_the_verb_form_and_one_sentence():
    texts = ["He buys and sells.", "They buy and sell.", "We buy and. Sell it.", "It bought and sold."]
    expected = {"X and Y": 1, "Xs and Ys": 1, "Xed and Yed": 1, "Xing and Ying": 0}
    pairs = [("buy", "sell")]
    table = count_hits(texts, pairs, expected)
    assert {template: compute_association(table, pairs, [template])[1][0] for template in expected} == expected


def test_association_score_equals_its_formula():
    texts = ["We buy or sell."] * 3 + ["We sell or buy."] * 2 + ["We rise or fall.", "It is to buy, to buy, to sell."]
    table, pairs = count_hits(texts, VERB_PAIRS, ["X or Y"]), [("buy", "sell")]
    expected_hits = 6 * (3 / 4) * (2 / 4)
    assert compute_association(table, pairs, ["X or Y"])[0] == pytest.approx(3 / (expected_hits + 1))
    assert compute_association(table, pairs, ["Y or X"])[0] == 0
    assert compute_association(table, pairs, ["X or Y"], "sum")[0] == pytest.approx(5 / (2 * expected_hits + 1))
    assert compute_association(table, pairs, ["X or Y"], "product")[0] == pytest.approx(6 / (2 * expected_hits + 1))


def test_pattern_scores_equal_their_formulas_for_each_cap():
    texts = ["We buy then sell."] * 5 + ["We write then record.", "We marry then divorce.", "We sell then buy."]
    table = count_hits([*texts, "We give then take."], VERB_PAIRS, ["X then Y"])

    def compute_score(**options):
        [ranked] = rank_patterns(table, VERB_PAIRS[:3], ["buy"], False, PatternSettings(smoothing=0, **options))
        return ranked.score

    assert [compute_score(cap=cap) for cap in (0, 2, 1)] == [7 / 2, 4 / 2, 3 / 2]
    assert compute_score(cap=0, ranking="summed") == 7 / (table.pattern_totals[0] + 1)


@pytest.mark.parametrize("table_format", ["tsv", "csv", "xlsx", "jsonl"])
def test_new_pairs_are_labelled_in_the_order_of_their_relation(tmp_path, table_format):
    texts = [*VERB_TEXTS, "It rose and later fell."]
    pattern_path = tmp_path / f"patterns.{table_format}"
    write_table(learn_verb_patterns(texts, VERB_ROWS[:3]), table_format, pattern_path)
    labels = label_verbs(texts, [("Fall", "rise"), ("rise", "fall"), ("hop", "skip")], pattern_path)
    assert labels.iloc[:, :3].to_numpy().tolist() == [["rise", "Fall", "happens-before"], ["hop", "skip", "none"]]


def test_pattern_whose_pairs_share_one_verb_is_dropped():
    texts = [f"They have been {participle}." for participle in ("sold", "bought", "written", "married")]
    with pytest.raises(EpboxeError, match="no pattern joins"):
        learn_verb_patterns(texts, [(verb, "have", "stronger-than") for verb in ("sell", "buy", "write", "marry")])


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (("X and Z",), "one X and one Y"),
        (("X Y",), "0 between"),
        (("X a b c d e Y",), "5 between"),
        (("X * Y",), "beside a fixed word"),
        (("X * * but Y",), r"one '\*'"),
        (("* X or Y",), "between X and Y"),
        (("X (a|b) Y",), "alternatives"),
        (("X or Y", "yes"), "symmetric must be .* not 'yes'"),
        (("X or Y", "sum", "-1"), "threshold must be .* not '-1'"),
        (("X or Y", "sum", "high"), "threshold must be .* not 'high'"),
    ],
)
def test_invalid_verb_pattern_is_reported_with_its_cause(row, message):
    columns = ["relation", "pattern", "symmetric", "threshold"]
    with pytest.raises(EpboxeError, match=f"the verb pattern .*{message}"):
        read_verb_patterns(pd.DataFrame([dict(zip(columns, ("similar", *row)))]))


@pytest.mark.parametrize(
    ("setting", "value"), [("ranking", "best"), ("symmetric", "mean"), ("top", 0), ("cap", -1), ("smoothing", -0.5)]
)
def test_invalid_setting_is_reported_with_its_value(setting, value):
    with pytest.raises(EpboxeError, match=f"{setting} must be .* not {value!r}"):
        PatternSettings(**{setting: value})


def test_both_orders_of_a_pair_are_in_one_split():
    lines = [f"v{index} [happens-before] w{index} :: 1\nw{index} [unk] v{index} :: 1\n" for index in range(200)]
    splits = split_verbs("# a [comment] line :: 1\n" + "".join(lines))
    assert sum(map(len, splits.values())) == 400
    for rows in splits.values():
        assert rows
        assert {(y, x) for x, y, _ in rows} == {(x, y) for x, y, _ in rows}


def test_relations_are_scored_over_ordered_pairs():
    predictions = label_verbs(VERB_TEXTS, VERB_PAIRS, [("happens-before", "Xed and later Yed")])
    scores = score_relations(VERB_ROWS, predictions)["happens-before"]
    assert np.allclose([scores["P"], scores["R"], scores["always yes"]], [1, 0.75, 2 / 3])


def test_name_after_its_class_is_mined_and_learned():
    text = (
        "We heard jazz guitarist Eric Clapton and Sting. The singers Ella Fitzgerald and Sade came. A rock band left."
    )
    mined = mine([text], patterns=["Y X"])
    expected = {"Eric Clapton": "jazz guitarist", "Ella Fitzgerald": "singer", "Sade": "singer"}
    assert dict(zip(mined["hyponym"], mined["hypernym"])) == expected
    pairs = [("Eric Clapton", "guitarist"), ("Sade", "singer"), ("Max Roach", "drummer")]
    learned = learn_patterns([f"We met {role} {name}." for name, role in pairs], pairs)
    assert list(learned["pattern"]) == ["Y X"]


def test_weights_rank_a_precise_pattern_above_a_frequent_one():
    names = [f"{consonant}{vowel}ta" for consonant in "bdfgklmn" for vowel in "aeiou"]
    texts = [f"The {name} belongs among drums." for name in names]
    texts += [f"The {name} near doors came {adverb}." for name in names for adverb in ("then", "too")]
    options = {"vocab": ["drum", "door", *names], "method": "ep", "patterns": ["X belongs among Y", "X near Y"]}
    weighted = Discoverer.fit(texts, [(name, "drum") for name in names[1:]], **options)
    assert list(weighted.discover(names[0])["hypernym"]) == ["drum"]
    assert "door" in set(Discoverer.fit(texts, **options).discover(names[0])["hypernym"])
