"""The tokenizer and the pattern matcher, mostly through `mine`."""

import lzma
import textwrap
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nltk.tokenize import MWETokenizer, NLTKWordTokenizer

from epboxe import Discoverer, EpboxeError, samples
from epboxe.experiments.speed.mining import measure_pass
from epboxe.experiments.speed.scale import SyntheticCorpus
from epboxe.patterns import read_patterns
from epboxe.patterns.mined_pairs import mine
from epboxe.text.english import to_singular
from epboxe.text.lexicon import Lexicon, is_in_sorted, join_terms
from epboxe.text.match_keys import make_match_key
from epboxe.text.tokens import Kind, tokenize_text

deterministic = settings(derandomize=True, deadline=None, max_examples=60, database=None)


def mine_pairs(text, vocab=None, **options):
    """Return the lower-case (hyponym, hypernym) pairs that `mine` finds in `text` with the vocabulary `vocab`."""
    table = mine([text + "\n\n"], vocab, **options)
    return {(hyponym.lower(), hypernym.lower()) for hyponym, hypernym in zip(table["hyponym"], table["hypernym"])}


def make_pairs(hypernym, *hyponyms):
    return {(hyponym, hypernym) for hyponym in hyponyms}


@pytest.mark.parametrize(
    "text, expected",
    [
        ("Bebop is a style.", make_pairs("style", "bebop")),
        ("The oboe is an instrument.", make_pairs("instrument", "oboe")),
        ("She likes genres such as ska, dub and reggae.", make_pairs("genre", "ska", "dub", "reggae")),
        ("Oboes, flutes, or other woodwinds will do.", make_pairs("woodwind", "oboe", "flute")),
        (
            "Such instruments as violins, cellos, and the harp are old.",
            make_pairs("instrument", "violin", "cello", "harp"),
        ),
        ("Many dances, especially the tango, are hard.", make_pairs("dance", "tango")),
        ("Antibiotics, including penicillin, kill bacteria.", make_pairs("antibiotic", "penicillin")),
        ("Drugs (such as aspirin or ibuprofen) relieve pain.", make_pairs("drug", "aspirin", "ibuprofen")),
        ("Bebop (born 1945) is a very famous kind of jazz.", make_pairs("jazz", "bebop")),
        ("Asthma is a chronic and painful disease.", make_pairs("painful disease", "asthma")),
        ("Nina is a singer and pianist, and people love her.", {("nina", "singer"), ("nina", "pianist")}),
        ("Symptoms of gout such as pain are common.", make_pairs("symptom", "pain")),
        ("Vitamin A is a nutrient.", make_pairs("nutrient", "vitamin a")),
        ("Germs such as E. coli are common.", make_pairs("germ", "e. coli")),
        ("**Bebop** is a [style](https://example.org/a_b).", make_pairs("style", "bebop")),
        ("It is heard on 200 stations, including CHUO.", make_pairs("station", "chuo")),
        ("Type 2 diabetes is a disease.", make_pairs("disease", "type 2 diabetes")),
        ("Chagas disease is a tropical disease.", make_pairs("tropical disease", "chagas disease")),
        ("Composers such as J. S. Bach are rare.", make_pairs("composer", "j. s. bach")),
        ("Germs such as S. aureus are common.", make_pairs("germ", "s. aureus")),
        ("Music, including jazz, heals.", make_pairs("music", "jazz")),
        ("We listen to all kinds of music, including jazz.", make_pairs("music", "jazz")),
        ("These are seen in the disease, including fatigue.", set()),
        ("The cause of gout is a crystal.", set()),
        ("This album is a classic.", set()),
        ("Problems such as a lack of iron.", make_pairs("problem", "lack of iron")),
    ],
)
def test_built_in_patterns_give_the_expected_pairs(text, expected):
    assert mine_pairs(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "We like many genres. Such as jazz.",
        "We like genres such as. Jazz came later.",
        "They played jazz! And other genres followed.",
        "They played jazz\n\nand other genres",
        "# Jazz\nis a genre.",
        "Jazz is.A genre.",
    ],
)
def test_no_match_crosses_a_sentence_end(text):
    assert mine_pairs(text) == set()


def test_a_list_ends_at_a_line_break():
    assert mine_pairs("we like genres such as jazz\nrock and pop are loud\nso is punk") == make_pairs("genre", "jazz")


def test_every_match_of_a_sentence_is_found():
    text = "Genres such as ska need horns such as trumpets, and the trombone is an instrument."
    assert mine_pairs(text) == {("ska", "genre"), ("trumpet", "horn"), ("trombone", "instrument")}


@pytest.mark.parametrize(
    "text", ["such as", "is a", "and other", ", and", "a", "(", "Y such", "such as jazz", "jazz is a"]
)
def test_a_cue_at_the_text_boundary_gives_no_pair(text):
    assert mine_pairs(text) == set()


def test_a_match_may_span_the_whole_text():
    assert mine_pairs("genres such as jazz") == mine_pairs("jazz and other genres") == make_pairs("genre", "jazz")


def test_a_vocabulary_term_is_never_split():
    title = "Symphony of the Thousand Voices in the Key of E"
    vocab = ["genre", "work", "rock", "roll", "rock and roll", "R&B", "1,2-diol", "alcohol", title]
    text = f"Genres such as rock-and-roll and R & B. Works including the {title}. A 1,2-diol is an alcohol."
    expected = make_pairs("genre", "rock and roll", "r&b") | {(title.lower(), "work"), ("1,2-diol", "alcohol")}
    assert mine_pairs(text, vocab) == expected


def test_a_phrase_resolves_to_the_longest_vocabulary_term():
    text = "Modern vocal jazz is a popular music genre."
    assert mine_pairs(text, ["jazz", "vocal jazz", "genre", "music genre"]) == {("vocal jazz", "music genre")}
    assert mine_pairs(text, ["jazz", "genre"]) == {("jazz", "genre")}


def test_a_duplicate_sentence_counts_once():
    table = mine(["Ska is a genre. SKA IS A GENRE. Ska is a genre from Jamaica. Genres such as ska."] * 3)
    assert table[["count", "patterns"]].values.tolist() == [[3, "P1:2 P2:1"]]


def test_a_custom_pattern_is_matched():
    assert mine_pairs("Ska counts among the genres.", patterns=["among: X counts among Y"]) == make_pairs(
        "genre", "ska"
    )


@pytest.mark.parametrize(
    "line, cause",
    [
        ("X Y", "a word must stand"),
        ("X (is Y", "stray"),
        ("X is", "one X"),
        ("X" + " (a|b)" * 8 + " Y", "256 expansions"),
    ],
)
def test_a_malformed_pattern_is_reported_with_its_line(line, cause):
    with pytest.raises(EpboxeError, match=f"line 2: .*{cause}"):
        read_patterns(["# a comment", line])


def test_an_unseen_term_has_the_counts_it_would_have_in_the_vocabulary():
    vocab = ["genre", "jazz", "style", "bebop", "swing", "instrument", "hard bop"]
    for term in "vocal jazz", "cool jazz", "double bass":
        models = (Discoverer.fit(samples.CORPUS, vocab=vocab, terms=terms, method="ep") for terms in ([term], None))
        stored, remined = (model.coverage([term])[["patterns", "co_hyponyms"]].iloc[0].tolist() for model in models)
        assert stored == remined and sum(stored) > 0


def test_long_lists_and_lines_are_not_truncated():
    items = [f"item{index}" for index in range(12_000)]
    assert mine_pairs(f"Tools such as {', '.join(items)} and saws.") == make_pairs("tool", *items, "saw")
    assert mine_pairs("," * 100_000 + " , " * 100_000 + "jazz and other genres") == make_pairs("genre", "jazz")


def test_no_line_of_the_joined_text_is_too_long_for_gensim():
    tokens = tokenize_text(b"free jazz word " * 20_000)
    lines = join_terms(tokens, Lexicon.from_keys(["free jazz"]).find_hits(tokens)).decode().splitlines()
    assert max(len(line.split()) for line in lines) <= 10_000
    assert " ".join(lines).split() == ["free_jazz", "word"] * 20_000


@pytest.mark.parametrize("width", [30, 55, 72, 100])
def test_hard_wrapped_text_gives_the_same_pairs(width):
    text = samples.CORPUS.read_text(encoding="utf-8")
    wrapped = "\n".join(textwrap.fill(line, width) for line in text.splitlines())
    assert mine_pairs(wrapped) == mine_pairs(text)


def test_wrapping_real_text_changes_under_one_pair_in_a_hundred(data):
    with lzma.open(data / "corpora/medical/wikipedia_en.txt.xz", "rt", encoding="utf-8") as file:
        lines = file.read(900_000).splitlines()
    unwrapped_pairs = mine_pairs("\n".join(lines))
    wrapped_pairs = mine_pairs("\n".join(textwrap.fill(line, 72) for line in lines))
    assert len(unwrapped_pairs ^ wrapped_pairs) < len(unwrapped_pairs) / 100


def list_word_keys(text):
    tokens = tokenize_text(text.encode())
    return [tokens.words[word_id] for word_id in tokens.word_id[tokens.kind <= Kind.COMMA]]


def test_raw_and_nltk_tokenized_text_give_the_same_tokens():
    extra = ["I didn't like Miles's 1,200 (or so) \"lost\" tapes; they're dull, aren't they?"]
    for sentence in [*samples.CORPUS.read_text(encoding="utf-8").replace(". ", ".\n").splitlines(), *extra]:
        assert list_word_keys(sentence) == list_word_keys(" ".join(NLTKWordTokenizer().tokenize(sentence)))


NOUNS = st.sampled_from(["ska", "dub", "oboe", "harp", "tango", "étude", "polka", "zither"])
UNAMBIGUOUS_NOUNS = dict(
    zip("ska dub harp tango étude polka".split(), "viola tuba cello bassoon sonata ukulele".split())
)
PHRASES = st.lists(NOUNS, min_size=1, max_size=4).map(" ".join)


@deterministic
@given(st.lists(PHRASES, max_size=8), st.lists(NOUNS, min_size=1, max_size=30))
def test_joining_agrees_with_nltk(terms, text):
    tokens = tokenize_text(" ".join(text).encode())
    joined = join_terms(tokens, Lexicon.from_keys(terms).find_hits(tokens)).decode().split()
    assert joined == MWETokenizer([term.split() for term in terms]).tokenize(text)


@deterministic
@given(
    st.lists(PHRASES, min_size=1, max_size=6, unique=True),
    st.sampled_from(
        ["We sell gadgets such as {}.", "We sell such gadgets as {}.", "Old gadgets, including {}, are here."]
    ),
    st.sampled_from([" and ", ", and ", " or "]),
    st.booleans(),
)
def test_every_item_of_a_list_is_found(items, template, conjunction, has_vocabulary):
    if not has_vocabulary:  # only a vocabulary can show that "dub" in "and dub zither" is not a verb
        items = [" ".join(UNAMBIGUOUS_NOUNS.get(word, word) for word in item.split()) for item in items]
    if len(items) == 2:
        conjunction = conjunction.lstrip(",")
    text = template.format(", ".join(items[:-1]) + conjunction + items[-1] if len(items) > 1 else items[0])
    # The match classifier may reject such an unnatural sentence.
    with patch("epboxe.patterns.miner.exceeds_threshold", return_value=True):
        assert mine_pairs(text, [*items, "gadget"] if has_vocabulary else None) == make_pairs("gadget", *items)


@deterministic
@given(
    st.lists(
        st.sampled_from([*"such as is a and other , . ( ) \" ' - 's of kind jazz é 中".split(), "\n"])
        | st.text(max_size=4)
    )
)
def test_any_text_is_matched_without_error_and_offsets_are_in_bounds(parts):
    text = "word " + " ".join(parts).replace("\0", "")
    tokens = tokenize_text(text.encode())
    assert tokens.kind[0] == tokens.kind[-1] == Kind.END
    assert np.all(tokens.start <= tokens.end) and tokens.end.max() <= len(text.encode())
    assert all(hyponym != "" for hyponym, _ in mine_pairs(text))


@pytest.mark.parametrize(
    "first, second",
    [("Hip-Hop", "hip hop"), ("café", "cafe\u0301s"), ("Crohn’s disease", "crohn 's diseases"), ("ﬂute", "FLUTES")],
)
def test_spelling_variants_have_the_same_match_key(first, second):
    assert make_match_key(first) == make_match_key(second)


def test_singular_nouns_that_end_in_s_are_unchanged():
    for word in "virus blues bass diagnosis diabetes species jazz".split():
        assert to_singular(word) == word


def test_ansi_color_codes_are_not_part_of_a_word():
    table = mine(["\x1b[1;32mBebop\x1b[0m is a \x1b[4mgenre\x1b[0m."])
    assert table[["hyponym", "hypernym"]].to_numpy().tolist() == [["bebop", "genre"]]


@pytest.mark.parametrize("size", [1, 50, 5000])
def test_is_in_sorted_agrees_with_numpy_isin(size):
    codes = np.random.default_rng(size).integers(1 << 64, size=3 * size + 3000, dtype=np.uint64)
    codes[:2] = 0, 1
    for members in (codes[:size], codes[1 : size + 1]):
        assert np.array_equal(is_in_sorted(np.sort(members), codes), np.isin(codes, members))


def test_the_speed_benchmark_runs_a_pass_in_a_new_process():
    assert measure_pass(samples.CORPUS, None)["tokens"] > 1000


def test_the_synthetic_corpus_has_one_pair_in_fifty_sentences():
    [passage] = SyntheticCorpus(250_000).iter_passages()
    assert 150 < len(mine(passage.text.splitlines())) <= 200
