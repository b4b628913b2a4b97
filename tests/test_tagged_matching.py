"""Tagged matching: term boundaries, attachment, negation, plurals, acronyms, and models of normalizer version 1."""

from pathlib import Path

import pytest

from epboxe import Discoverer, mine
from epboxe.patterns import HEARST
from epboxe.text.english import set_normalizer_version
from epboxe.text.match_keys import make_match_key

ROOT = Path(__file__).parents[1]


def mine_pairs(text, vocab=None):
    """Return the pairs that `mine` finds in `text` with the vocabulary `vocab`, as "hyponym > hypernym"."""
    table = mine([text], vocab, workers=1)
    return {f"{hyponym} > {hypernym}" for hyponym, hypernym in zip(table["hyponym"], table["hypernym"])}


def test_precision_and_recall_on_the_mining_cases_are_at_least_90_percent():
    cases = [line.split("\t") for line in (ROOT / "data/mining_cases.tsv").read_text().splitlines()[1:]]
    gold_pairs = (pair.split(" > ") for *_, cell in cases for pair in cell.lower().split("; ") if pair)
    # Each gold pair is a set of equally correct forms.
    expected = [{f"{term} > {hypernym}" for hypernym in hypernyms.split("|")} for term, hypernyms in gold_pairs]
    mined = {pair.lower() for pair in mine_pairs("\n\n".join(sentence for _, sentence, _ in cases))}
    false_positives = mined.difference(*expected)
    false_negatives = [forms for forms in expected if forms.isdisjoint(mined)]
    assert len(false_positives) <= len(mined) / 10
    assert len(false_negatives) <= len(expected) / 10


@pytest.mark.parametrize(
    "text, expected",
    [
        ("Naples is a port. The pons is a structure.", {"Naples > port", "pons > structure"}),
        ("Hearing aids are devices. AIDS is a disease.", {"hearing aid > device", "AIDS > disease"}),
        ("We run systems such as Windows. A window is an opening.", {"Windows > system", "window > opening"}),
        ("We use languages such as F#, C++ and .NET.", {"F# > language", "C++ > language", ".NET > language"}),
        ("Use tools such as :func:`os.stat` and `git gc`.", {"os.stat > tool", "git gc > tool"}),
        ("`__file__` is a string. A shapefile is a file.", {"__file__ > string", "shapefile > file"}),
        ("Experts doubt that coral is a plant. If it rains, the tent is a shelter.", set()),
    ],
)
def test_labels_keep_the_spelling_of_the_text(text, expected):
    assert mine_pairs(text) == expected


def test_a_compound_does_not_count_for_its_head():
    text = "We saw fish such as the sea horse. We ate snacks such as hot dogs. We sell devices such as hearing aids."
    assert mine_pairs(text, ["fish", "horse", "snack", "dog", "device", "AIDS"]) == set()
    assert mine_pairs(text, ["fish", "horse", "sea horse"]) == {"sea horse > fish"}


def test_a_coordinated_modifier_resolves_to_a_vocabulary_term():
    text = "They grow staples such as brown and white rice."
    assert mine_pairs(text, ["staple", "brown", "brown rice"]) == {"brown rice > staple"}


@pytest.mark.parametrize("text", ["It is a myth that the koala is a bear.", "It is a myth that koalas are bears."])
def test_a_denied_statement_is_not_evidence(text):
    model = Discoverer.fit([text], vocab=["koala", "bear"])
    assert model.coverage(["koala"])["patterns"].tolist() == [0]
    assert not model.explain("koala", "bear")[0].sentences


def test_an_acronym_has_the_pairs_of_its_long_form():
    texts = ["We used magnetic resonance imaging (MRI).", "Magnetic resonance imaging is a technique."]
    assert mine(texts)[["hypernym", "synonym"]].to_numpy().tolist() == [["technique", "MRI"]]
    [evidence] = Discoverer.fit(texts, vocab=["technique", "genre"]).explain("MRI", "technique")
    assert [sentence.text for sentence in evidence.sentences] == texts[1:]


def test_method_ep_uses_only_the_six_hearst_patterns():
    texts = ["Fabrics (e.g., linen) are dyed.", "Fabrics such as denim are dyed."]
    model = Discoverer.fit(texts, vocab=["fabric", "linen", "denim"], method="ep")
    assert model.ranker.patterns == len(HEARST)
    assert model.discover(["linen", "denim"])["term"].tolist() == ["denim"]


def test_fullwidth_brackets_do_not_break_mining():
    assert mine_pairs("Pipes are tubes. A tube（AB）or a pipe（水）will do.") == {"pipe > tube"}


@pytest.mark.parametrize("term", ["AIDS", "hearing aids", "CDs", "CMS", "Naples", "cacti", "iOS", "aids dementia"])
def test_make_match_key_is_idempotent(term):
    assert make_match_key(make_match_key(term)) == make_match_key(term)


def test_an_old_model_keeps_its_normalizer_version_when_saved_again(tmp_path):
    old_model = Discoverer.load(ROOT / "tests/models/format-1/plurals")
    old_model.save(tmp_path / "model")
    terms = ["Naples", "pons", "thief"]
    assert Discoverer.load(tmp_path / "model").discover(terms).equals(old_model.discover(terms))
    with set_normalizer_version(1):
        assert make_match_key("Naples") == "naple"
    assert make_match_key("Naples") == "naples" and "naple" in old_model.ranker.resources.vocabulary.keys
