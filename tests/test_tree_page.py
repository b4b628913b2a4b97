"""The evidence of edges in each output format, and the HTML page in a real browser."""

import shutil
from dataclasses import replace

import pytest
from rdflib import RDFS, SKOS, Graph

from epboxe import Discoverer, EpboxeError, build_tree, write_tree
from epboxe.core.terms import Term
from epboxe.ontology.taxonomy import ROOT, EdgeBasis, EdgeEvidence, Taxonomy

MARKUP = '</script><img src="missing.png"> & <b>$title</b>'
TREE = Taxonomy(
    [
        Term("genre"),
        Term("jazz", synonyms=("Jass",), definition="Music that swings."),
        Term("bébop"),
        Term("instrument"),
        Term(MARKUP, id=MARKUP, synonyms=(MARKUP,), definition=MARKUP),
        Term("x" * 200),
    ],
    [ROOT, 0, 1, ROOT, 3, ROOT],
    probabilities={1: 0.9, 2: 0.4, 4: 0.6},
    evidence={
        1: EdgeEvidence(EdgeBasis.STATED, "Jazz is a genre from Louisiana.", "a.md, line 3", ((0, 4), (10, 15))),
        2: EdgeEvidence(EdgeBasis.INFERRED),
        4: EdgeEvidence(EdgeBasis.STATED, MARKUP, MARKUP, ((1, 5),)),
    },
)
QUOTATION = 'stated: "Jazz is a genre from Louisiana." (a.md, line 3)'


def test_an_edge_has_the_sentence_that_states_it(tmp_path):
    (tmp_path / "a.txt").write_text("Fendles are loud.\n\nBlorp is a\nfendle from Mars.\n")
    model = Discoverer.fit(tmp_path / "a.txt", encoder="")
    tree = build_tree(model, ["blorp", "third wave blorp", "fendle"], encoder="")
    rows = tree.frame(sentences=True).set_index("term")
    assert list(tree.frame()) == ["term", "parent"]
    assert list(rows.loc["blorp"])[:3] == ["fendle", "stated", "Blorp is a fendle from Mars."]
    assert rows.loc["blorp", "source"].endswith("a.txt, line 3")
    assert list(rows.loc["third wave blorp"]) == ["blorp", "head noun", "", ""]
    assert [tree.evidence[0].sentence[start:end] for start, end in tree.evidence[0].spans] == ["Blorp", "fendle"]


@pytest.mark.parametrize("name", ["a.txt", "a.tsv", "a.csv", "a.ttl", "a.owl"])
def test_sentences_are_written_only_on_request(tmp_path, name):
    for sentences in True, False, True:  # each output replaces the last
        write_tree(TREE, out=tmp_path / name, sentences=sentences)
        assert ("from Louisiana" in (tmp_path / name).read_text()) == sentences


@pytest.mark.parametrize("name, predicate", [("a.ttl", SKOS.editorialNote), ("a.owl", RDFS.comment)])
def test_a_sentence_is_a_note_in_rdf(tmp_path, name, predicate):
    write_tree(TREE, out=tmp_path / name, sentences=True)
    assert QUOTATION in map(str, Graph().parse(tmp_path / name).objects(None, predicate))


def test_a_page_replaces_only_an_unchanged_page(tmp_path):
    path = tmp_path / "draft.html"
    write_tree(TREE, out=path)
    write_tree(replace(TREE, evidence={}), out=path)
    path.write_text(path.read_text().replace("jazz", "my note"))
    with pytest.raises(EpboxeError, match="--force"):
        write_tree(TREE, out=path)
    assert "my note" in path.read_text()
    with pytest.raises(EpboxeError, match="would hold skos, not html"):
        write_tree(TREE, "skos", tmp_path / "other.html")


@pytest.fixture(scope="module")
def browser():
    executable = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not executable:
        pytest.skip("needs a browser: install chromium")
    sync_api = pytest.importorskip("playwright.sync_api")
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable)


@pytest.fixture
def open_page(browser, tmp_path):
    """Return a function that opens a taxonomy's page. The test fails if the page makes a request or logs an error."""
    path, problems, pages = tmp_path / "draft.html", [], []

    def open_taxonomy(taxonomy=TREE, **options):
        write_tree(taxonomy, out=path)
        page = browser.new_page(offline=True, **options)
        page.on("request", lambda request: request.url == path.as_uri() or problems.append(request.url))
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.goto(path.as_uri())
        pages.append(page)
        return page

    yield open_taxonomy
    for page in pages:
        page.close()
    assert problems == []


def get_visible_labels(page):
    return page.locator(".label:visible").all_text_contents()


def get_focused_label(page):
    return page.locator(":focus .label").text_content()


def test_the_mouse_folds_and_opens_evidence(open_page):
    page = open_page()
    page.get_by_role("button", name="Collapse all").click()
    assert get_visible_labels(page) == ["genre", "instrument", "x" * 200]
    page.get_by_role("button", name="Terms under genre").click()
    assert "jazz" in get_visible_labels(page) and not page.locator("blockquote:visible").count()
    page.get_by_text("jazz", exact=True).click()
    assert page.locator("blockquote:visible b").all_text_contents() == ["Jazz", "genre"]
    assert page.get_by_text("a.md, line 3").is_visible() and page.get_by_text("Music that swings.").is_visible()


def test_search_shows_matches_under_their_ancestors_and_restores_the_folding(open_page):
    page = open_page()
    page.get_by_role("button", name="Collapse all").click()
    for query, expected in ("BEBOP", ["genre", "jazz", "bébop"]), ("jass", ["genre", "jazz"]), ("louisiana", []):
        page.get_by_role("searchbox").fill(query)
        assert get_visible_labels(page) == expected
    assert page.get_by_role("status").text_content() == "0 terms match"
    page.get_by_label("Evidence").check()
    assert get_visible_labels(page) == ["genre", "jazz"] and page.locator("blockquote:visible").count() == 1
    page.keyboard.press("Escape")
    assert get_visible_labels(page) == ["genre", "instrument", "x" * 200]


def test_the_keyboard_searches_moves_folds_and_opens_evidence(open_page):
    page = open_page()
    page.keyboard.type("/beb\n")
    assert get_focused_label(page) == "bébop"
    steps = [("Escape", "bébop"), ("ArrowLeft", "jazz"), ("ArrowLeft", "jazz"), ("ArrowDown", "instrument")]
    steps += [("Home", "genre"), ("ArrowRight", "jazz"), ("Enter", "jazz")]
    for key, expected in steps:
        page.keyboard.press(key)
        assert get_focused_label(page) == expected
    assert "bébop" not in get_visible_labels(page) and page.get_by_text("a.md, line 3").is_visible()


def test_markup_in_terms_and_sentences_stays_text(open_page):
    page = open_page()
    page.get_by_role("searchbox").fill("<img src")
    assert get_visible_labels(page) == ["instrument", MARKUP]
    assert page.locator("blockquote").last.text_content() == MARKUP and not page.locator("img").count()


def test_a_deep_tree_fits_a_phone(open_page):
    chain = Taxonomy([Term(f"level {depth} " + "y" * 50) for depth in range(30)], list(range(ROOT, 29)))
    for taxonomy in TREE, chain:
        page = open_page(taxonomy, viewport={"width": 360, "height": 700}, has_touch=True, is_mobile=True)
        page.get_by_label("Evidence").tap()
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        page.locator(".fold").first.tap()
        assert len(get_visible_labels(page)) < len(taxonomy.terms)


def test_a_large_tree_opens_at_its_top_level_and_is_whole_without_javascript(open_page):
    tree = Taxonomy([Term(f"term {index}") for index in range(100)], [ROOT, ROOT, *[0, 1] * 49])
    assert get_visible_labels(open_page(tree)) == ["term 0", "term 1"]
    assert len(get_visible_labels(open_page(tree, java_script_enabled=False))) == 100
