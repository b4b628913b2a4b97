"""A PDF, a Word file or a web page gives the same pairs as its text in a plain file."""

import json
import re
from itertools import batched, cycle, product

import docx
import pytest
from reportlab.lib.enums import TA_JUSTIFY
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import BaseDocTemplate, Frame, PageTemplate, Paragraph, Table

from epboxe import Corpus, EpboxeError, mine
from epboxe.documents import compression
from epboxe.documents.footnotes import is_footnote_marker
from epboxe.documents.html import parse_html
from epboxe.documents.hyphenation import join_hyphenated_words

HYPERNYMS = [("a", "mineral"), ("a", "sailing vessel"), ("an", "instrument"), ("a", "preservative")]
HYPONYMS = [
    "".join(syllables)
    for syllables in product(["bar", "cor", "dal", "fen", "gor", "hal"], "aeio", ["mite", "nol", "rin", "tine"])
]
# A caret stands where a document has a citation marker.
TEMPLATES = [
    "In the old days many travellers wrote about {hypernym}s such as {first}^ and {second}.^",
    "The {first}^ is {article} {hypernym}, and the {second} is not.",
]
SENTENCES = [
    template.format(first=first, second=second, article=article, hypernym=hypernym)
    for (first, second), (template, (article, hypernym)) in zip(
        batched(HYPONYMS, 2, strict=True), cycle(product(TEMPLATES, HYPERNYMS))
    )
]
PARAGRAPHS = [" ".join(sentences) for sentences in batched(SENTENCES, 4, strict=True)]
TABLE = [["Sample", "Weight", "Origin"], *([f"S{index}", f"{index}.5", "north"] for index in range(5))]


def mine_pairs(source):
    return set(mine(source)[["hyponym", "hypernym"]].itertuples(index=False, name=None))


def read_first_passage(path):
    return next(Corpus(path).iter_passages()).text


@pytest.fixture(scope="module")
def expected_pairs():
    """The pairs of the paragraphs as plain text."""
    pairs = mine_pairs([paragraph.replace("^", "") for paragraph in PARAGRAPHS])
    assert len(pairs) == 72
    return pairs


@pytest.mark.parametrize("marker", ["3", "12,14", "*"])
def test_a_two_column_pdf_with_a_table_and_running_heads_gives_the_same_pairs(tmp_path, expected_pairs, marker):
    def draw_margins(canvas, document):
        canvas.drawString(40, 380, "Journal of Old Things")
        canvas.drawString(200, 15, f"Page {document.page}")

    style = ParagraphStyle("body", fontName="Times-Roman", fontSize=10, leading=12, alignment=TA_JUSTIFY, spaceAfter=6)
    story = [Paragraph(text.replace("^", f"<super>{marker}</super>"), style) for text in PARAGRAPHS]
    document = BaseDocTemplate(str(tmp_path / "a.pdf"), pagesize=(420, 400))
    columns = [Frame(left, 30, 185, 330) for left in (20, 215)]
    document.addPageTemplates(PageTemplate(frames=columns, onPage=draw_margins))
    document.build([*story[:3], Table(TABLE), *story[3:]])
    assert document.page > 1
    assert mine_pairs(tmp_path / "a.pdf") == expected_pairs


def test_a_pdf_with_kerned_spaces_and_tex_hyphenation_is_read(tmp_path):
    canvas = Canvas(str(tmp_path / "a.pdf"))
    for row, line in enumerate(["The crumhorn is a double-", "reed instru-", "ment from the early days."]):
        kerned_words = ")-333(".join(line.split())
        canvas.addLiteral(f"BT /F1 10 Tf 50 {700 - 12 * row} Td [({kerned_words})] TJ ET")
    canvas.save()
    text = read_first_passage(tmp_path / "a.pdf")
    assert " ".join(text.replace("-\n", "-").split()) == "The crumhorn is a double-reed instrument from the early days."


def test_a_pdf_whose_text_exceeds_the_expansion_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(compression, "MAX_EXPANSION_BYTES", 10_000)
    canvas = Canvas(str(tmp_path / "a.pdf"))
    for _ in range(10):
        for row in range(60):
            canvas.drawString(10, 800 - 12 * row, "A plain sentence. " * 5)
        canvas.showPage()
    canvas.save()
    with pytest.raises(EpboxeError, match="a.pdf: the text of a PDF expands by more than 0.01 MB"):
        read_first_passage(tmp_path / "a.pdf")


def test_a_word_file_with_superscripts_and_a_table_gives_the_same_pairs(tmp_path, expected_pairs):
    document = docx.Document()
    for text in PARAGRAPHS:
        paragraph = document.add_paragraph()
        for part in re.split(r"(\^)", text.replace("instrument", "instru\xadment")):
            paragraph.add_run(part.replace("^", "7")).font.superscript = part == "^"
    for row, cell_texts in zip(document.add_table(len(TABLE), 3).rows, TABLE):
        for cell, text in zip(row.cells, cell_texts):
            cell.text = text
    document.save(tmp_path / "a.docx")
    assert mine_pairs(tmp_path / "a.docx") == expected_pairs


@pytest.mark.parametrize(
    "marker",
    [
        "<sup>4</sup>",
        '<sup><a href="#c">[a]</a></sup>',
        '<a href="#n"><sup>1,2</sup></a>',
        '<a href="#n">5</a>',
        "<sup>[<i>citation needed</i>]</sup>",
    ],
)
def test_a_web_page_with_citations_gives_the_same_pairs(tmp_path, expected_pairs, marker):
    body = "".join(f"<p>{text.replace('^', marker).replace('mineral', 'min&shy;eral')}</p>" for text in PARAGRAPHS)
    (tmp_path / "a.html").write_text(f"<!doctype html><nav>Home is a link.</nav>{body}<!-- A draft is a note. -->")
    assert mine_pairs(tmp_path / "a.html") == expected_pairs


def test_html_blocks_become_paragraphs_and_inline_elements_are_joined():
    page = "<h1>Notes</h1><p>Vitamins such as <b>thia</b>mine<sup><a href='#n'>3</a></sup>\n help.<!-- draft --></p>"
    assert [block.text for block in parse_html(page)] == ["Notes", "Vitamins such as thiamine help."]


def test_superscripts_and_subscripts_inside_terms_are_kept(tmp_path):
    page = "<p>Ca<sup>2+</sup>, CO<sub>2</sub>, <sup>14</sup>C, 5 cm<sup>3</sup>, 4<sup>th</sup></p>"
    (tmp_path / "a.html").write_text(page)
    assert read_first_passage(tmp_path / "a.html") == "Ca2+, CO2, 14C, 5 cm3, 4th"


@pytest.mark.parametrize(
    "text_before, superscript, text_after, expected",
    [
        ("such as thiamine", "3,4", " and", True),
        ("niacin.", "[citation needed]", "", True),
        ("4 cm", "2", "", False),
        ("Ca", "2+", "", False),
        ("with ", "14", "C ", False),
        ("4", "th", "", False),
    ],
)
def test_footnote_markers_are_distinguished_from_other_superscripts(text_before, superscript, text_after, expected):
    assert is_footnote_marker(text_before, superscript, text_after) == expected


@pytest.mark.parametrize(
    "text, expected",
    [
        ("a pneumo-\nthorax is", "a pneumothorax\nis"),
        ("an anti\xad\n  body", "an antibody\n"),
        ("a well-\nknown tune", "a well-\nknown tune"),
        ("brown-\nand white-rot", "brown-\nand white-rot"),
        ("zorb-ball or zorb-\nball", "zorb-ball or zorb-\nball"),
        ("an ELE-\nMENT of", "an ELEMENT\nof"),
        ("Epstein-\nBarr", "Epstein-\nBarr"),
        ("a double-\nreed instru-\nment, like the bas\xadsoon", "a double-\nreed instrument,\nlike the bassoon"),
    ],
)
def test_line_end_hyphens_are_removed_only_inside_a_word(text, expected):
    assert join_hyphenated_words(text) == expected


RECORDS = [
    {"title": "A title is a name.", "text": text} for text in ("The \u00e9tude is a piece.", "Birds such as\nterns.")
]


@pytest.mark.parametrize(
    "content",
    [json.dumps(RECORDS, indent=1), "\n".join(map(json.dumps, RECORDS)), json.dumps([row["text"] for row in RECORDS])],
    ids=["objects", "lines", "strings"],
)
def test_a_json_corpus_is_read_as_records(tmp_path, content):
    (tmp_path / "a.json").write_text(content)
    assert mine_pairs(tmp_path / "a.json") == {("étude", "piece"), ("tern", "bird")}


@pytest.mark.parametrize("content, message", [(json.dumps(RECORDS)[:-9], "truncated"), ('{"docs": []}', "--field")])
def test_an_invalid_json_corpus_is_refused(tmp_path, content, message):
    (tmp_path / "a.json").write_text(content)
    with pytest.raises(EpboxeError, match=message):
        mine_pairs(tmp_path / "a.json")
