"""A corpus's own terms, and what a model knows with no labels."""

import numpy as np
import pytest

from epboxe import Discoverer, EpboxeError, extract_terms, read_terms, samples
from epboxe.core.terms import Pair
from epboxe.discovery.concepts import is_term_text, make_concept_key
from epboxe.discovery.domain_terms import find_glossary_terms
from epboxe.discovery.phrase_counts import count_phrases
from epboxe.documents.corpus import Corpus
from epboxe.experiments.pretraining.glossaries import parse_entry
from epboxe.experiments.pretraining.taxonomy import load_scored_keys, load_wordnet_tree, sample_subtrees
from epboxe.experiments.terms import extract_terms_by_frequency
from epboxe.text.lexicon import hash_phrase
from epboxe.text.match_keys import make_match_key

TEXTS = [
    f"In case {n}, the arterial stent was seen by magnetic resonance imaging (MRI). The MRI of week {n} showed two "
    f"arterial stents, and for {n} days the people had a good time."
    for n in range(40)
]


def write_markdown(directory, text):
    path = directory / "manual.md"
    path.write_text(text, encoding="utf-8")
    return path


def test_terms_come_with_counts_and_variants():
    table = extract_terms(TEXTS).set_index("term")
    assert set(table.index[:2]) == {"arterial stent", "magnetic resonance imaging"}
    assert list(table.loc["arterial stent", ["count", "variants"]]) == [80, "arterial stents"]
    assert list(table.loc["magnetic resonance imaging", ["count", "variants"]]) == [120, "MRI"]
    assert "MRI" not in table.index


def test_the_frequency_rule_prefers_phrases_that_general_text_lacks():
    labels = extract_terms_by_frequency(TEXTS, 100)
    assert labels.index("arterial stent") < labels.index("people")


def test_boilerplate_does_not_make_a_term():
    once, often = (extract_terms(TEXTS + ["Close the cookie banner."] * times) for times in (1, 500))
    assert once[["term", "score"]].equals(often[["term", "score"]])


@pytest.mark.parametrize("text", ["!!! ???", "and of the", "爵士乐是一种音乐。"])
def test_text_with_no_terms_gives_an_empty_table(text):
    table = extract_terms([text])
    assert list(table.columns) == ["term", "count", "variants", "score", "definition"] and table.empty
    assert find_glossary_terms(Corpus([text])) == []


@pytest.mark.parametrize(
    "template",
    [
        "# {0}\n\nPut the *{0}* on the [{0}](rack.md) list.",
        "Then add the <dfn>{0}</dfn> to it.",
        "A {0} is a unit that holds samples.",
        "Such a unit is called a {0}.",
    ],
)
@pytest.mark.parametrize(("marked_word", "other_word"), [("tray", "basket"), ("basket", "tray")])
def test_markup_or_a_definition_outranks_an_equally_frequent_word(tmp_path, template, marked_word, other_word):
    text = "".join(f"On day {day} we cleaned the {word}.\n\n" for day in range(8) for word in (other_word, marked_word))
    text += template.format(marked_word) + "\n\n"
    text += "".join(f"On day {day} we dried the {other_word}.\n\n" for day in range(template.count("{0}")))
    labels = list(extract_terms(write_markdown(tmp_path, text))["term"])
    assert labels.index(marked_word) < labels.index(other_word)


def test_a_tagged_term_needs_no_noun_phrase(tmp_path):
    path = write_markdown(tmp_path, "Pages are shared by <dfn>copy on write</dfn> until one of the users changes them.")
    assert extract_terms(path, top=1)["term"].tolist() == ["copy on write"]


def test_a_verb_that_takes_articles_is_a_noun():
    text = "Each commit has a parent. The commit graph lists them, and a new commit extends the commit graph."
    assert {"commit", "commit graph"} <= {term.label for term in find_glossary_terms(Corpus([text]))}


@pytest.mark.parametrize(
    "variants",
    [
        ("ring buffer", "RingBuffers", "ring-buffer", "ring_buffer"),
        ("data set", "dataset"),
        ("time series", "timeseries"),
        ("colour model", "color models"),
        ("tokenisation", "tokenization"),
        ("haemoglobin", "hemoglobin"),
        ("optical fibre", "optical fiber"),
    ],
)
def test_variants_form_one_term(variants):
    texts = [f"In run {run} we measured the {variant} again." for run in range(3) for variant in variants]
    table = extract_terms(texts)
    [row] = table[table["term"].map(make_concept_key) == make_concept_key(variants[0])].itertuples()
    assert {row.term, *row.variants.split("|")} == set(variants) and row.count == len(texts)


@pytest.mark.parametrize("labels", [("filling", "filing"), ("tour", "tor"), ("poet", "pet"), ("C++", "C")])
def test_similar_words_are_no_variants(labels):
    assert make_concept_key(labels[0]) != make_concept_key(labels[1])


def test_an_acronym_does_not_join_a_symbol_in_another_case():
    texts = ["We kept a health balance (HB).", *(f"On day {day} the Hb was low." for day in range(9))]
    variants = extract_terms(texts).set_index("term")["variants"]
    assert "Hb" in variants.index and variants["health balance"] == ""


def test_a_term_that_is_always_plural_keeps_its_plural():
    labels = set(extract_terms([f"Model {number} is fitted by weighted squares." for number in range(20)])["term"])
    assert "weighted squares" in labels and "weighted square" not in labels


def test_markup_residue_and_version_numbers_are_no_terms():
    texts = [
        f'The scheduler of v1.{minor} is in the href of <a href="/docs/setup/index">it</a>.' for minor in range(30)
    ]
    labels = list(extract_terms(texts)["term"])
    assert labels[0] == "scheduler" and not [label for label in labels if "href" in label or "v1" in label]
    assert is_term_text("IPv6 address") and is_term_text("5-fold validation")


@pytest.mark.parametrize(
    ("sentence", "is_definition"),
    [
        ("A ledger is a book of accounts.", True),
        ("In accounting, a ledger is a book of accounts.", True),
        ("Ledgers are books of accounts.", True),
        ("Such a book is known as a ledger.", True),
        ("The ledger is empty at first.", False),
        ("The owner of a ledger is a clerk.", False),
        ("A ledger is a good example of this.", False),
        ("Create a user called `ledger` for this.", False),
    ],
)
def test_the_definition_is_a_defining_sentence(sentence, is_definition):
    table = extract_terms([f"Open the ledger first. {sentence} Then close the ledger."]).set_index("term")
    assert table.loc["ledger", "definition"] == (sentence if is_definition else "")


def test_a_definition_list_gives_a_definition(tmp_path):
    path = tmp_path / "manual.html"
    path.write_text("<dl><dt>Ledger</dt><dd>A book of accounts. It has pages.</dd></dl><p>Open the ledger.</p>")
    assert extract_terms(path).set_index("term").loc["ledger", "definition"] == "Ledger: A book of accounts."


def test_a_capitalized_term_with_articles_is_a_class():
    texts = [f"In step {step} we run a Workflow on Debian, and the Workflow ends." for step in range(9)]
    types = {term.label: term.type for term in find_glossary_terms(Corpus(texts))}
    assert (types["Workflow"], types["Debian"]) == ("", "Entity")


def test_the_number_of_counted_phrases_is_bounded():
    counts = count_phrases(Corpus(TEXTS), max_phrases=5)
    assert len(counts.uses) == 5 and len(counts.spellings) <= 10
    assert counts.uses.loc[hash_phrase("mri"), "count"] == 80


def test_foreign_text_gets_a_warning(caplog):
    extract_terms(["Die Pumpe wird vor dem Betrieb mit Wasser gefüllt und danach an das Stromnetz angeschlossen."])
    assert "not in the language 'en'" in caplog.text


def test_a_glossary_entry_has_its_acronym_and_no_gloss():
    assert parse_entry("Write-ahead log (WAL)") == {"writeaheadlog", "wal"}
    assert parse_entry("Analyze (operation)") == {"analyze"}


def test_a_top_below_one_is_refused():
    with pytest.raises(EpboxeError, match="1 term or more"):
        extract_terms(TEXTS, top=0)


def test_the_list_of_terms_is_a_term_sheet(run, tmp_path):
    run("terms corpus.txt --top 9 --out found.xlsx")
    assert [term.label for term in read_terms(tmp_path / "found.xlsx")] == list(
        extract_terms(samples.CORPUS, 9)["term"]
    )


@pytest.mark.parametrize("suffix", ["tsv", "csv", "xlsx"])
def test_a_term_sheet_keeps_variants_and_definitions(run, tmp_path, suffix):
    definition = "A ring buffer (RB) is a queue of fixed size."
    write_markdown(tmp_path, f"{definition} Each RingBuffer has a cursor. The RB wraps around.")
    run(f"terms manual.md --out terms.{suffix}")
    term = {term.label: term for term in read_terms(tmp_path / f"terms.{suffix}")}["ring buffer"]
    assert (set(term.synonyms), term.definition) == ({"RB", "RingBuffer"}, definition)


def test_wordnet_is_a_source_that_can_be_left_out():
    options = {"corpus": ["A heron stood there."], "vocab": ["bird", "tool", "liquid"]}
    [evidence] = Discoverer.fit(**options).explain("heron", top=1)
    assert (evidence.hypernym, evidence.wordnet) == ("bird", "heron")
    assert max(evidence.shares, key=evidence.shares.get) == "WordNet" and evidence.shares["WordNet"] > 0
    [evidence] = Discoverer.fit(**options, without=["WordNet"]).explain("heron", "bird")
    assert not evidence.wordnet and "WordNet" not in evidence.shares


def test_a_string_that_nothing_knows_gets_a_low_probability_with_no_labels():
    model = Discoverer.fit(samples.CORPUS)
    assert model.discover("vocal jazz")["probability"].max() > 0.5
    assert not (model.discover("zqxv")["probability"] > 0.15).any()


def test_a_review_does_not_condemn_what_it_did_not_show():
    plain = Discoverer.fit(samples.CORPUS, vocab=samples.VOCABULARY)
    firsts = plain.discover([f"{word} jazz" for word in "cool hot free modal acid dark soft big".split()], top=1)
    decisions = [Pair(term, "jazz") for term in firsts["term"]] + [
        Pair(term, "oboe", "", False) for term in firsts["term"]
    ]
    reviewed = Discoverer.fit(samples.CORPUS, decisions, samples.VOCABULARY)
    before, after = (
        model.score_pairs([("oboe", "woodwind instrument")])["probability"][0] for model in (plain, reviewed)
    )
    assert after > before / 2


def test_no_scored_term_is_a_training_term(data):
    training_keys = {
        make_match_key(term.label)
        for tree in sample_subtrees(load_wordnet_tree(), 3000, np.random.default_rng(0))
        for term in tree.terms
    }
    assert len(training_keys) > 2000 and training_keys.isdisjoint(load_scored_keys())
