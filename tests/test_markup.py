"""The blocks, spans and lines that each markup parser produces, and what it leaves out."""

import logging
import tarfile

import docx
import pytest

from epboxe import Corpus, EpboxeError, mine
from epboxe.documents import corpus, formats
from epboxe.documents.blocks import BlockKind, SpanKind
from epboxe.documents.edits import Edit, apply_edits, move_offsets
from epboxe.documents.formats import parse_document


def parse_blocks(source, suffix):
    return parse_document(source.encode(), suffix, f"test{suffix}")


def parse_texts(source, suffix):
    return [block.text for block in parse_blocks(source, suffix)]


def mine_lines(path):
    """Return the line of the evidence for each pair that is mined from `path`."""
    return {(row.hyponym, row.hypernym): row.line for row in mine(path, workers=1).itertuples()}


# One document in every format. Each also has code, a comment and a formula that must not be read.
DOCUMENTS = {
    ".md": """---
title: Sailing
weight: 3
---
<!-- Widgets such as foo and bar. -->
Boats such as *dinghies*, [ketches](k.html
"A title") and `Laser2` are light.
The yawl is a boat.

```python
# Widgets such as foo and bar.
```

$$ x = y $$

Common knots include:

- bowlines
- hitches

jib
: A sail that is set before the mast.

| Rope | Use |
|---|---|
""",
    ".rst": """Sailing
=======

.. Widgets such as foo and bar.

Boats such as *dinghies*, `ketches
<k.html>`_ and :class:`~fleet.Laser2` are light.
The yawl is a boat.

.. code-block:: python

   # Widgets such as foo and bar.

.. math:: x = y

Common knots include:

- bowlines
- hitches

jib
   A sail that is set before the mast.

==== ===
Rope Use
==== ===
""",
    ".html": """<!doctype html><title>Sailing | The site</title>
<nav><p>Widgets such as foo and bar.</p></nav>
<h1>Sailing<a class="headerlink" href="#s">#</a></h1>
<!-- Widgets such as
foo and bar. -->
<p>Boats such as <em>dinghies</em>, <a
href="k.html">ketches</a> and <code>Laser2</code> are light.
The yawl is a boat.
<pre>
# Widgets such as foo and bar.
</pre>

<div class="math">x = y</div>


<p>Common knots include:
<ul>
<li>bowlines
<li><p>hitches
</ul>
<dl><dt>jib
<dd>A sail that is set before the mast.</dl>
<table><tr><th>Rope<th>Use</table>
""",
    ".xml": """<?xml version="1.0"?>
<!DOCTYPE article PUBLIC "-//NLM//DTD JATS (Z39.96) Journal Publishing DTD v1.3//EN" "JATS.dtd">
<article><front><journal-meta><journal-title>Widgets</journal-title></journal-meta>
<article-meta><title-group><article-title>Sailing</article-title></title-group></article-meta></front>
<body><!-- Widgets such as foo and bar. -->
<p>Boats such as <italic>dinghies</italic><xref ref-type="bibr">1</xref>, <ext-link
>ketches</ext-link> and&nbsp;<monospace>Laser2</monospace> [<xref ref-type="bibr">2</xref>] are light.
The yawl is a boat.</p>
<code>
# Widgets such as foo and bar.
</code>

<disp-formula><tex-math>x = y</tex-math></disp-formula>


<p>Common knots include:<list>
<list-item><label>a</label><p>bowlines</p></list-item>
<list-item><p>hitches</p></list-item>
</list></p>

<def-list><def-item><term>jib</term>
<def><p>A sail that is set before the mast.</p></def></def-item></def-list>
<table><tr><th>Rope</th><th>Use</th></tr></table></body>
<back><ref-list><ref><article-title>Widgets such as foo and bar</article-title></ref></ref-list></back></article>
""",
    ".tex": r"""\documentclass{article}
\usepackage{hyperref}
\title{Sailing}
\begin{document}\maketitle
% Widgets such as foo and bar.
Boats such as \emph{dinghies}~\cite{smith}, \href{k.html}%
{ketches} and \texttt{Laser2}\footnote{A note.} are light.
The yawl is a boat.

\begin{verbatim}
# Widgets such as foo and bar. {
\end{verbatim}

\[ x = y \]

Common knots include:
\begin{itemize}
\item bowlines
\item hitches
\end{itemize}
\begin{description}\item[jib]
A sail that is set before the mast.
\end{description}
\begin{tabular}{ll} Rope & Use \\ \end{tabular}
\end{document}
""",
}


@pytest.mark.parametrize("suffix", DOCUMENTS)
def test_every_format_gives_the_same_blocks_and_spans(suffix):
    blocks = parse_blocks(DOCUMENTS[suffix], suffix)
    assert [(block.kind, block.level, block.text) for block in blocks] == [
        (BlockKind.HEADING, 1, "Sailing"),
        (BlockKind.PARAGRAPH, 0, "Boats such as dinghies, ketches and `Laser2` are light. The yawl is a boat."),
        (BlockKind.PARAGRAPH, 0, "Common knots include:"),
        (BlockKind.LIST_ITEM, 1, "bowlines"),
        (BlockKind.LIST_ITEM, 1, "hitches"),
        (BlockKind.TERM, 1, "jib"),
        (BlockKind.DEFINITION, 1, "A sail that is set before the mast."),
        (BlockKind.TABLE_CELL, 0, "Rope"),
        (BlockKind.TABLE_CELL, 0, "Use"),
    ]
    expected_spans = [(SpanKind.EMPHASIS, "dinghies"), (SpanKind.LINK, "ketches"), (SpanKind.CODE, "Laser2")]
    assert list(blocks[1].iter_span_texts()) == expected_spans


@pytest.mark.parametrize("suffix", DOCUMENTS)
def test_every_format_gives_the_same_pairs_and_cites_the_line_of_the_file(tmp_path, suffix):
    path = tmp_path / f"sailing{suffix}"
    path.write_text(DOCUMENTS[suffix])
    assert mine_lines(path) == {
        **{(boat, "boat"): 6 for boat in ("dinghy", "ketch", "Laser2")},
        ("yawl", "boat"): 8,
        **{(knot, "knot"): 16 for knot in ("bowline", "hitch")},
        ("jib", "sail"): 21,
    }


def test_a_word_file_keeps_its_headings_lists_and_emphasis(tmp_path):
    document = docx.Document()
    document.add_heading("Sailing")
    document.add_paragraph("Common ").add_run("knots:").bold = True
    document.add_paragraph("bowlines", style="List Bullet")
    document.save(tmp_path / "a.docx")
    blocks = next(Corpus(tmp_path / "a.docx").iter_passages()).blocks
    assert [block.kind for block in blocks] == [BlockKind.HEADING, BlockKind.PARAGRAPH, BlockKind.LIST_ITEM]
    assert [block.line for block in blocks] == [1, 3, 5]
    assert list(blocks[1].iter_span_texts()) == [(SpanKind.EMPHASIS, "knots:")]


MARKDOWN_CASES = {
    "TOML front matter": (
        '+++\ntitle = "Keels"\ndescription = "On keels."\ndraft = true\n+++\n',
        ["Keels", "On keels."],
    ),
    "JSON front matter": ('{\n"title": "Keels",\n"layout": "page"\n}\nText.', ["Keels", "Text."]),
    "malformed front matter": ("---\ntitle: a: b: [\n---\nText.", ["Text."]),
    "two rules": ("---\nA keel is a fin.\n\n---\nText.", ["A keel is a fin.", "Text."]),
    "shortcode text": ('Use {{< tip text="a jib" id="x1" >}} here.', ["Use a jib here."]),
    "wrapped shortcode": ('Use {{< tip\n  text="a jib"\n>}} here.', ["Use a jib here."]),
    "wrapped shortcode without text": ('Use {{< param\n"version"\n>}} here.', ["Use □ here."]),
    "shortcode in a link": ('See [the keel]({{< ref "keel.md" >}}).', ["See the keel."]),
    "paired shortcode": ("{{% note %}}\nMind the boom.\n{{% /note %}}", ["Mind the boom."]),
    "code shortcode": ("{{< highlight go >}}\nvar boom int\n{{< /highlight >}}\nText.", ["Text."]),
    "Liquid": ("{% if a %}Sail {{ site.name }}.{% endif %}{% comment %}No.{% endcomment %}{# No. #}", ["Sail □."]),
    "tag in code": ("Write `{% comment %}` first, and `{% endcomment %}` last.", ["Write □ first, and □ last."]),
    "MyST role": ("A {term}`keel <fin>` is a {class}`~boat.Part`{cite}`smith`.", ["A keel is a `Part`."]),
    "MyST directive": ("```{note}\n:class: tip\nMind the boom.\n```\n```{code-cell}\nboom\n```", ["Mind the boom."]),
    "colon fences": ("::::{note}\nMind it.\n:::{math}\nxy\n:::\n::::\n:::tip\nDuck.\n:::", ["Mind it.", "Duck."]),
    "MkDocs": ('!!! note "Title"\n    Mind the boom.\n\n=== "Linux"\n\n    Duck.', ["Mind the boom.", "Duck."]),
    "GitHub alert": ("> [!NOTE]\n> Mind the ~~mast~~ boom.", ["Mind the boom."]),
    "footnote": ("A keel[^1] helps [@smith].\n\n[^1]: It is heavy.", ["A keel helps.", "It is heavy."]),
    "attributes": ("# Keels {#keels}\n\nText.\n{: .note}", ["Keels", "Text."]),
    "inline HTML": ("CO<sub>2</sub> and <del>tar</del>salt<sup>3</sup>.", ["CO2 and salt."]),
    "maths": (
        r"With $x + y$, $k$-means and $\beta$-lactam cost $5 or $6.",
        ["With □, k-means and β-lactam cost $5 or $6."],
    ),
    "code": ("Call `fit(X, y)` with `'auto'`, not `a = b + 1`.", ["Call `fit` with `auto`, not □."]),
    "URL and image": ("See https://example.org/a_b. ![A badge](b.svg)", ["See □."]),
    "hyphenation": ("A double-\nreed instru-\nment.", ["A double-reed instrument."]),
    "emoji and section number": ('## 2.1. Keels :sailboat: { id="k" }', ["Keels"]),
    "hard break": ("One line  \nand another.", ["One line and another."]),
}
MDX_CASES = {
    "statements": ("import Tabs from '@theme/Tabs';\nexport const a = {\n  b: 1,\n};\n\nText.", ["Text."]),
    "components": (
        '<Tabs items={["a", {b: 1}]}>\n  <Tab>\n    Mind the *boom*.\n  </Tab>\n</Tabs>',
        ["Mind the boom."],
    ),
    "expressions": ("Sail {props.name} now.{/* No. */}", ["Sail □ now."]),
}
RST_CASES = {
    "roles": (
        ":ref:`Keels <k>` and :ref:`k` or :py:func:`boat.tack` (:pep:`8`).",
        ["Keels and □ or `boat.tack` (PEP 8)."],
    ),
    "footnotes": ("A keel [1]_ helps [Smith]_.\n\n.. [1] It is heavy.", ["A keel helps.", "It is heavy."]),
    "literal block": ("Like this::\n\n   boom = 1\n\n>>> boom\n1", ["Like this:"]),
    "admonition": (
        ".. note:: Mind\n   the boom.\n\n   .. tip::\n      :class: a\n\n      Duck.",
        ["Mind the boom.", "Duck."],
    ),
    "unknown directive": (
        ".. dropdown:: Rigging\n   :open:\n\n   Duck.\n\n.. box:: a1\n\n   Jump.",
        ["Rigging", "Duck.", "Jump."],
    ),
    "no prose": (".. toctree::\n\n   keels\n\n.. image:: a.png\n   :alt: Keel\n\n.. ipython:: python\n\n   boom", []),
    "object": (
        ".. py:function:: tack(angle)\n\n   Turns.\n\n   :param angle: The angle.",
        ["`tack`", "Turns.", "The angle."],
    ),
    "substitution": ("A |hull| or |other|.\n\n.. |hull| replace:: *hull* |hull|", ["A hull □ or □."]),
    "glossary": (".. glossary::\n   :sorted:\n\n   jib\n   foresail\n      A sail.", ["jib", "foresail", "A sail."]),
    "broken markup": ("Keels\n===\n\nA *keel is a fin.", ["Keels ===", "A *keel is a fin."]),
}
HTML_CASES = {
    "boilerplate": (
        '<div class="site-navbar">Home</div><div id="cookie-consent">Cookies</div><div role="dialog">Join</div>'
        '<p hidden>Old</p><p style="display: none">Older</p><button>Copy</button><p>Text.</p><footer>Legal</footer>',
        ["Text."],
    ),
    "main element": ("<p>Site</p><main><p>Text.</p></main><p>Adverts</p>", ["Text."]),
    "misleading names": (
        '<div class="page-sidebar"><h1>Keels</h1><section id="menu"><p>Text.</p></section></div>',
        ["Keels", "Text."],
    ),
    "hidden tab": ('<div role="tabpanel" hidden>Text.</div>', ["Text."]),
    "title only": ("<title>Keels</title><p>Text.", ["Keels", "Text."]),
    "word parts": (
        "<p><del>elm</del><ins>oak</ins>, box<wbr>wood, rho&shy;de and \ufb01r.",
        ["oak, boxwood, rhode and fir."],
    ),
    "signature": ('<dl><dt id="a"><em>class</em> <span class="descname">Keel</span>(depth)</dt></dl>', ["`Keel`"]),
}
XML_CASES = {
    "formula": (
        "<article><p>If <inline-formula><tex-math>x+y</tex-math></inline-formula> holds.</p></article>",
        ["If □ holds."],
    ),
    "metadata and citations": (
        "<article><front><article-meta><volume>Suppl</volume><abstract><p>Keels<sup><xref ref-type='bibr'>1</xref>,"
        "<xref ref-type='bibr'>2</xref></sup> help.</p></abstract></article-meta></front></article>",
        ["Keels help."],
    ),
    "DocBook": (
        "<chapter><title>Keels</title><para>Use <literal>fin</literal>.</para><screen>boom</screen></chapter>",
        ["Keels", "Use `fin`."],
    ),
}
LATEX_CASES = {
    "symbols": (r"Caf\'e \& CO$_2$, 5\% of $x^2$ -- see~\ref{a}.", ["Café & CO2, 5% of □ – see □."]),
    "macros": (r"\newcommand{\tool}{Zorb}\def\a{\a\a} \tool\ has a \unknown{keel}\a.", ["Zorb has a keel."]),
    "deleted text": ("A \\sout{mast}keel.\\iffalse No. \\fi\n\\begin{comment}No.\\end{comment}", ["A keel."]),
    "comment before a blank line": ("One. % No.\n\nTwo.", ["One.", "Two."]),
    "unbalanced braces": (r"A \emph{keel is a fin.", ["A keel is a fin."]),
}
CASES = {".md": MARKDOWN_CASES, ".mdx": MDX_CASES, ".rst": RST_CASES, ".html": HTML_CASES}
CASES |= {".xml": XML_CASES, ".tex": LATEX_CASES}


@pytest.mark.parametrize("suffix, name", [(suffix, name) for suffix, cases in CASES.items() for name in cases])
def test_only_the_visible_prose_is_read(suffix, name):
    source, expected_texts = CASES[suffix][name]
    assert parse_texts(source, suffix) == expected_texts


@pytest.mark.parametrize(
    "suffix, name", [(suffix, name) for suffix in (".md", ".mdx", ".rst") for name in CASES[suffix]]
)
def test_removed_markup_does_not_move_later_lines(suffix, name):
    source, _ = CASES[suffix][name]
    assert parse_blocks(f"{source}\n\nThe end.", suffix)[-1].line == source.count("\n") + 3


@pytest.mark.parametrize(
    "suffix, source",
    [
        (".md", 'A {{< glossary term="spinnaker-pole" >}}.'),
        (".md", "A {% term %}spinnaker pole{% endterm %}."),
        (".md", "A {term}`spinnaker pole`."),
        (".rst", "A :dfn:`spinnaker pole`."),
        (".html", "A <dfn>spinnaker pole</dfn>."),
        (".tex", r"A \gls{spinnaker pole}."),
    ],
)
def test_a_marked_term_is_a_span(suffix, source):
    [block] = parse_blocks(source, suffix)
    assert list(block.iter_span_texts()) == [(SpanKind.TERM, "spinnaker pole")]


def test_source_lines_are_cited_in_nested_directives_and_after_multibyte_text(tmp_path):
    path = tmp_path / "a.rst.txt"
    path.write_text(
        ".. note::\n\n   Ééééééééééééééé ok.\n   Oak is a tree.\n   More.\n\n"
        ".. note::\n\n   .. tip::\n\n      Rye is a grain."
    )
    assert mine_lines(path) == {("oak", "tree"): 4, ("rye", "grain"): 11}


@pytest.mark.parametrize(
    "suffix, source",
    [
        (".rst", ".. include:: PATH\n\n.. raw:: html\n   :file: PATH\n\n.. csv-table::\n   :file: PATH\n\nText."),
        (".md", '```{include} PATH\n```\n{% include "PATH" %}\n{{< readfile "PATH" >}}\n\nText.'),
        (".md", "---\nkey: !!python/object/apply:builtins.open [PATH, w]\n---\nText."),
        (".tex", r"\input{PATH}\include{PATH}Text."),
        (".xml", '<!DOCTYPE article [<!ENTITY a SYSTEM "PATH">]><article><p>Text.&a;</p></article>'),
        (".html", '<iframe src="PATH"></iframe><object data="PATH"></object>Text.'),
    ],
)
def test_a_document_cannot_include_another_file(tmp_path, suffix, source):
    path = tmp_path / "other.txt"
    path.write_text("Other words.")
    assert parse_texts(source.replace("PATH", str(path)), suffix) == ["Text."]
    assert path.read_text() == "Other words."


def test_xml_entities_cannot_expand_exponentially():
    entities = "".join(f'<!ENTITY e{index + 1} "{f"&e{index};" * 10}">' for index in range(9))
    with pytest.raises(EpboxeError, match="test.xml: not a readable .xml file .*amplification"):
        parse_blocks(f'<!DOCTYPE article [<!ENTITY e0 "{"word " * 200}">{entities}]><article>&e9;</article>', ".xml")


@pytest.mark.parametrize(
    "suffix, source",
    [(".md", "> " * 3000 + "Text."), (".rst", "- " * 3000 + "Text."), (".tex", "{" * 3000 + "Text.")],
    ids=["Markdown", "reStructuredText", "LaTeX"],
)
def test_markup_that_is_nested_too_deeply_is_refused(suffix, source):
    with pytest.raises(EpboxeError, match=f"test{suffix}: the markup is nested too deeply"):
        parse_blocks(source, suffix)


@pytest.mark.parametrize("suffix, tag", [(".html", "div"), (".xml", "article")])
def test_html_and_xml_are_read_at_any_depth(suffix, tag):
    assert parse_texts(f"<{tag}>" * 5000 + "Text." + f"</{tag}>" * 5000, suffix) == ["Text."]


def test_malformed_xml_is_refused_with_its_line():
    with pytest.raises(EpboxeError, match="mismatched tag: line 2"):
        parse_blocks("<article>\n<p>Text.</article>", ".xml")


def test_xml_that_is_not_an_article_is_skipped_unless_it_is_named(tmp_path, caplog):
    directory = tmp_path / "site"
    directory.mkdir()
    (directory / "a.md").write_text("Text.")
    (directory / "sitemap.xml").write_text("<urlset>Data</urlset>")
    with tarfile.open(tmp_path / "site.tar", "w") as archive:
        archive.add(directory, "site")
    with caplog.at_level(logging.WARNING, "epboxe"):
        for source in directory, tmp_path / "site.tar":
            assert [passage.text for passage in Corpus(source).iter_passages()] == ["Text."]
        assert next(Corpus(directory / "sitemap.xml").iter_passages()).text == "<urlset>Data</urlset>"
    assert "1 .xml" in caplog.text and "skipped site.tar/site/sitemap.xml" in caplog.text
    assert "read as plain text" in caplog.text


def test_a_document_is_parsed_once_until_it_or_its_cache_file_changes(tmp_path, monkeypatch, empty_cache):
    parsed_sources = []

    def record_parse(data, suffix, source):
        parsed_sources.append(source)
        return parse_document(data, suffix, source)

    monkeypatch.setattr(formats, "parse_document", record_parse)
    path = tmp_path / "a.md"
    path.write_text(DOCUMENTS[".md"])
    passages = list(Corpus(path).iter_passages())
    assert list(Corpus(path).iter_passages()) == passages and len(parsed_sources) == 1
    [cache_path] = empty_cache.glob("documents/*/*.json")
    cache_path.write_text("[[")
    assert list(Corpus(path).iter_passages()) == passages and len(parsed_sources) == 2
    path.write_text("Other text.")
    assert next(Corpus(path).iter_passages()).text == "Other text."


@pytest.mark.parametrize("separator", ["\n\n", "\n"], ids=["paragraphs", "one paragraph"])
def test_a_document_larger_than_a_shard_keeps_its_lines(tmp_path, monkeypatch, separator):
    monkeypatch.setattr(corpus, "SHARD_SIZE", 500)
    path = tmp_path / "a.md"
    path.write_text(f"Nothing happens here.{separator}" * 100 + "Oak is a tree.")
    assert max(len(passage.text) for passage in Corpus(path).iter_passages()) <= 500
    assert mine_lines(path) == {("oak", "tree"): 100 * len(separator) + 1}


def test_offsets_follow_the_edits_of_their_text():
    edits = [Edit(0, 2, ""), Edit(4, 7, "_")]
    assert apply_edits("  ab   cd", edits) == "ab_cd"
    assert move_offsets([0, 2, 4, 5, 7, 9], edits) == [0, 0, 2, 3, 3, 5]
