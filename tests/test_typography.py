"""Ligatures, footnote markers, chemical names and text in another language."""

import logging

import pytest

from epboxe import Corpus, mine
from epboxe.documents.language import check_language
from epboxe.documents.typography import normalize_typography
from epboxe.text.phrases import Phrases
from epboxe.text.tokens import tokenize_text


@pytest.mark.parametrize(
    "text, expected",
    [
        ("saﬀron, ﬁgs and truﬄes", "saffron, figs and truffles"),
        ("tin¹, lead²˒³ and iron¹²⁻¹⁴.⁵", "tin, lead and iron."),
        ("tin† and lead⁽²⁾", "tin and lead"),
        ("ﬁgs¹ﬂow", "figsflow"),
    ],
)
def test_ligatures_and_footnote_markers_are_normalized(text, expected):
    assert normalize_typography(text) == expected


@pytest.mark.parametrize("text", ["5 cm³ or 10⁶ kg/m²", "R² and χ²", "Ca²⁺ and ¹⁴C", "3 min⁻¹", "½ of H₂O"])
def test_meaningful_superscripts_are_kept(text):
    assert normalize_typography(text) == text


@pytest.mark.parametrize("suffix", [".txt", ".md", ".html"])
def test_typeset_text_gives_the_terms_of_clean_text(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    path.write_text("Spices such as saﬀron¹, cumin† and mace²˒³ are dear.")
    assert set(mine(path)["hyponym"]) == {"saffron", "cumin", "mace"}


CHEMICAL_NAMES = [
    "3-(diethylamino)propanol",
    "2-[(2-aminoethyl)amino]ethanol",
    "1-(4-chlorophenyl)-2-propanol",
    "2-amino-N,N-dimethylacetamide",
    "benzo[a]pyrene",
    "imidazo[1,2-a]pyridine",
    "(2S,3R)-threonine",
    "(+)-catechin",
    "4,4'-methylenedianiline",
    "[18F]fluorodeoxyglucose",
]
MULTIWORD_NAMES = ["iron(III) oxide", "bis(2-ethylhexyl) phthalate", "2-(acetyloxy)benzoic acid"]


@pytest.mark.parametrize("has_vocabulary", [False, True])
def test_a_chemical_name_is_one_term(has_vocabulary):
    names = CHEMICAL_NAMES + MULTIWORD_NAMES
    vocabulary = [*names, "compound", "aniline", "ethanol", "propanol", "pyrene"] if has_vocabulary else None
    pairs = mine([f"Compounds such as {name} and aniline were tested." for name in names], vocabulary)
    assert set(pairs["hyponym"]) == {*names, "aniline"}


@pytest.mark.parametrize(
    "text, expected",
    [
        *[(f"(the {name}).", [name]) for name in CHEMICAL_NAMES],
        ("the virus (HIV)-infected cells", ["virus", "infected cells", "HIV"]),
        ("tin,lead", ["tin", "lead"]),
    ],
)
def test_only_the_punctuation_of_a_chemical_name_is_inside_a_phrase(text, expected):
    data = text.encode()
    tokens = tokenize_text(data)
    phrases = Phrases(tokens)
    spans = [(phrases.order[start], phrases.order[end - 1]) for start, end in zip(phrases.start[:-1], phrases.end)]
    assert [data[tokens.start[first] : tokens.end[last]].decode() for first, last in spans] == expected


def test_a_full_stop_in_a_code_span_ends_no_sentence():
    assert set(mine(["Classes such as `numbers.Real` and `numbers.Complex` are abstract."])["hyponym"]) == {
        "numbers.Real",
        "numbers.Complex",
    }


GERMAN = "Die Eiche ist ein Laubbaum. Bäume wie Buchen und Birken wachsen in unseren Wäldern."
CHINESE = "橡树是一种树。山毛榉和桦树等树木生长在我们的森林里。"
ENGLISH = "Soil holds bacteria such as Bacillus subtilis and Pseudomonas putida, which feed on roots."


@pytest.mark.parametrize(
    "texts, language, expected_code",
    [
        ([GERMAN], "en", "de"),
        ([CHINESE], "en-GB", "zh"),
        ([ENGLISH, ENGLISH, GERMAN], "en", "de"),
        ([ENGLISH], "zh", "en"),
        ([ENGLISH], "en_US", None),
        ([GERMAN], "de-AT", None),
        ([CHINESE], "zh-Hans", None),
        ([*[ENGLISH] * 9, GERMAN], "en", None),
        (["Die Eiche."], "en", None),
        ([GERMAN], "tlh", None),
    ],
)
def test_text_in_another_language_gets_one_warning(caplog, texts, language, expected_code):
    corpus = Corpus(texts)
    with caplog.at_level(logging.WARNING, "epboxe"):
        check_language(corpus, language)
        check_language(corpus, language)
    assert len(caplog.messages) == (1 if expected_code else 0)
    assert all(f"seems to be in {expected_code!r}" in message for message in caplog.messages)


def test_mine_names_a_foreign_file_unless_it_has_custom_patterns(tmp_path, caplog):
    (tmp_path / "wald.md").write_text(GERMAN)
    with caplog.at_level(logging.WARNING, "epboxe"):
        mine(tmp_path / "wald.md", patterns=["X ist ein Y"])
        assert not caplog.messages
        mine(tmp_path / "wald.md")
    assert "wald.md seems to be in 'de'" in caplog.text
