"""The pairs that lists and definition lists state, in `mine` and in the pattern index of a fit."""

import pytest

from epboxe import Corpus, mine
from epboxe.core.storage import load_state
from epboxe.core.terms import Term
from epboxe.patterns import build_pattern_set
from epboxe.patterns.mining import mine_corpus
from epboxe.patterns.pattern_index import PatternIndex
from epboxe.patterns.quoting import SentenceQuery, find_sentences
from epboxe.patterns.slots import parse_sentence

ITEMS = "\n\n- Oboes\n- **bass clarinets** (rare), and\n- flute: it has no reed\n"
WOODWINDS = {"oboe", "bass clarinet", "flute"}


def mine_pairs(directory, text, name="a.md"):
    (directory / name).write_text(text)
    return set(mine(directory / name, workers=1)[["hyponym", "hypernym"]].itertuples(index=False, name=None))


@pytest.mark.parametrize(
    "lead_in",
    [
        "Common woodwinds include:",
        "The woodwinds of the band include",
        "Some woodwinds include, but are not limited to, the following:",
        "The band has woodwinds such as:",
        "We sell woodwinds, for example:",
        "The following woodwinds are sold in our shops.",
        "Strings are elsewhere. Choose one of the following kinds of woodwind:",
        "The band has three woodwinds in its front rows:",
        "Examples of woodwinds are:",
        "The band needs these woodwinds:",
        "Woodwinds:",
        "## Woodwinds:",
    ],
)
def test_a_lead_in_names_the_class_of_its_items(tmp_path, lead_in):
    assert mine_pairs(tmp_path, lead_in + ITEMS) == {(woodwind, "woodwind") for woodwind in WOODWINDS}


@pytest.mark.parametrize(
    "text",
    [
        "## Woodwinds" + ITEMS,
        "The shop sells woodwinds." + ITEMS,
        "The strings do not include:" + ITEMS,
        "The two players own the following:" + ITEMS,
        "The players need:" + ITEMS,
        "We closed for three reasons:\n\n- high rents\n- low sales",
        "Do the following tasks:\n\n- Buy reeds\n- Clean the keys\n- Sell flutes",
        "The following oboes are faulty:\n\n- The first has a crack in the upper joint.\n- One is flat.",
    ],
)
def test_other_lists_state_no_pairs(tmp_path, text):
    assert mine_pairs(tmp_path, text) == set()


def test_nested_lists_belong_to_their_own_lead_ins(tmp_path):
    text = "There are two families:\n\n- Woodwinds:\n  - oboes\n  - flutes\n- Strings\n\nOther text.\n\n- drums"
    expected = {("woodwind", "family"), ("string", "family"), ("oboe", "woodwind"), ("flute", "woodwind")}
    assert mine_pairs(tmp_path, text) == expected


def test_a_compound_that_ends_like_a_verb_is_an_item(tmp_path):
    pairs = mine_pairs(tmp_path, "Supported algorithms:\n\n- k-means clustering --- fast\n- `pick`")
    assert pairs == {("k-means clustering", "algorithm"), ("pick", "algorithm")}


def test_a_code_span_is_a_name_in_a_line_without_a_full_stop():
    assert parse_sentence("Use `pick`").tags.strip(".") == "VP"


def test_a_long_list_gives_every_item(tmp_path):
    text = "Supported models:\n\n" + "".join(f"- `m{index}`\n" for index in range(70))
    assert {hyponym for hyponym, _ in mine_pairs(tmp_path, text)} == {f"m{index}" for index in range(70)}


@pytest.mark.parametrize("bullet", ["-", "•", "  *"])
def test_a_list_in_plain_text_states_pairs(tmp_path, bullet):
    text = f"Notes\n\nWe play. Common woodwinds\ninclude:\n{bullet} oboes\n{bullet} flutes\nThe end."
    assert mine_pairs(tmp_path, text, "a.txt") == {("oboe", "woodwind"), ("flute", "woodwind")}
    assert set(mine(tmp_path / "a.txt")["line"]) == {3}


@pytest.mark.parametrize(
    "entry",
    [
        "Oboe\n: A woodwind with a double reed.",
        "Oboe (plural oboes)\n: The woodwind that tunes the orchestra.",
        "Oboe\n: A kind of woodwind.",
        "Oboe\n: An oboe is a woodwind.",
        "- oboe – a woodwind with a double reed",
        "**Oboe:** A woodwind with a double reed.",
    ],
)
def test_a_definition_names_the_class_of_its_term(tmp_path, entry):
    assert mine_pairs(tmp_path, entry) == {("oboe", "woodwind")}


@pytest.mark.parametrize(
    "entry",
    [
        "pitch\n: Sets the frequency.",
        "owner\n: The address of the player.",
        "hautboy\n: A synonym for oboe.",
        "reed\n: A player must soak it.",
        "**Note:** A woodwind with a crack.",
    ],
)
def test_other_entries_state_no_pairs(tmp_path, entry):
    assert mine_pairs(tmp_path, entry) == set()


def test_several_terms_share_a_definition_and_a_lead_in(tmp_path):
    text = "<p>We sell these sizes:<dl><dt>alto<dt>tenor<dd>A saxophone for jazz.</dl>"
    assert mine_pairs(tmp_path, text, "a.html") == {
        (size, hypernym) for size in ("alto", "tenor") for hypernym in ("size", "saxophone")
    }


@pytest.mark.parametrize("vocabulary", [["woodwind", "oboe", "viola"], ["woodwind"]], ids=["known terms", "new terms"])
def test_the_pattern_index_counts_and_quotes_the_pairs(tmp_path, vocabulary):
    path = tmp_path / "band.md"
    path.write_text("# Band\n\nTwo woodwinds play:\n\n- oboes\n- flutes\n\nText.\n\nViola\n: A fiddle of middle size.")
    patterns = build_pattern_set(None)
    index = PatternIndex(load_state(mine_corpus(Corpus(path), [*vocabulary, "fiddle"], patterns, workers=1)))
    pairs = [(Term("oboe"), Term("woodwind")), (Term("viola"), Term("fiddle"))]
    for term, hypernym in pairs:
        profile = index.get_profile(term)
        assert [index.keys[related] for related in profile.related_index] == [hypernym.label]
        assert profile.sentence_count.tolist() == [1]
    [[item], [entry]] = find_sentences(index, [SentenceQuery(*pair, range(len(patterns))) for pair in pairs])
    assert item[:4] == ("Two woodwinds play: ‣ oboes ‣ flutes", "band.md", 3, "list")
    assert entry[:4] == ("Viola ≔ A fiddle of middle size.", "band.md", 10, "definition-list")
    assert (item.text[slice(*item.first)], item.text[slice(*item.second)]) == ("oboes", "woodwinds")
