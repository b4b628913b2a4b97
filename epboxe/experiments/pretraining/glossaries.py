"""Manuals and textbooks with their authors' glossaries, from which the term ranker learns.

The manuals are the HTML pages of Debian 12's documentation packages, under `/usr/share` or wherever the packages were
unpacked. The textbooks are OpenStax's, from the medical corpus. No document set includes its own glossary.
"""

import lzma
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from bs4 import BeautifulSoup

from epboxe.core.errors import EpboxeError
from epboxe.datasets.semeval import find_local_data
from epboxe.discovery.concepts import make_concept_key
from epboxe.documents.corpus import Corpus
from epboxe.text.tokens import Kind, tokenize_text


class Manual(NamedTuple):
    """The narrative pages of a Debian package."""

    package: str
    directory: str  # under /usr/share
    page_patterns: str  # glob patterns without the suffix, separated by spaces
    glossary: str = "glossary.html"


class GlossarySet(NamedTuple):
    """Documents and their glossary."""

    name: str
    group: str  # the sets of one book are held out together
    corpus: Corpus
    entries: dict[frozenset[str], int]  # the concept keys of each entry that the documents use, and its uses


MANUALS = {
    "apache": Manual("apache2-doc", "doc/apache2-doc/manual/en", "* howto/* misc/* rewrite/* ssl/* vhosts/*"),
    "celery": Manual("python-celery-doc", "doc/python-celery-doc/html", "userguide/* getting-started/*"),
    "django": Manual("python-django-doc", "doc/python-django-doc/html", "topics/* topics/db/* topics/http/* intro/*"),
    "ganeti": Manual("ganeti-doc", "doc/ganeti/html", "admin install walkthrough security design-2* design-[c-o]*"),
    "gimp": Manual("gimp-help-en", "gimp/2.0/help/en", "gimp-concepts* gimp-using* gimp-tool* gimp-image* gimp-layer*"),
    "git": Manual("git-doc", "doc/git-doc", "git[a-z]* git-[bcmr]*", "gitglossary.html"),
    "gnucash": Manual("gnucash-docs", "doc/gnucash-docs/gnucash-guide-en", "*", "gnc-gloss.html"),
    "postgresql": Manual(
        "postgresql-doc-15",
        "doc/postgresql-doc-15/html",
        "tutorial* ddl* dml* queries* indexes* sql-syntax* sql-expr* runtime* wal* storage* manag* backup* continuous*"
        " logical-* rules* mvcc* transaction* routine* warm* hot* xfunc* trigger* role* database* monitoring*",
    ),
    "python": Manual("python3.11-doc", "doc/python3.11/html", "reference/* tutorial/* howto/* faq/*"),
    "sphinx": Manual("sphinx-doc", "doc/sphinx-doc/html", "usage/**/* development/**/* tutorial/*"),
    "sqlalchemy": Manual(
        "python-sqlalchemy-doc",
        "doc/python-sqlalchemy-doc/html",
        "tutorial/* faq/* orm/session_[bst]* orm/*relationship* orm/cascades orm/inheritance* orm/declarative_*"
        " orm/mapping_styles orm/join_conditions orm/persistence* core/pooling",
    ),
    "varnish": Manual(
        "varnish-doc", "doc/varnish/html", "users-guide/* tutorial/* reference/v*", "glossary/index.html"
    ),
    "xapian": Manual("xapian-doc", "doc/xapian-doc", "*"),
    "xarray": Manual("python-xarray-doc", "doc/python-xarray-doc/html", "user-guide/*", "user-guide/terminology.html"),
}
TEXTBOOK_FILE = "openstax.txt.xz"
TEXTBOOK_LINES = {  # of `TEXTBOOK_FILE`; each range is one set
    "anatomy": [(0, 1000), (2000, 3000), (4500, 7500)],
    "psychology": [(14000, 14800), (15000, 16800)],
    "nutrition": [(17200, 18200)],
    "public_health": [(20500, 21500)],
    "nursing": [(24000, 27000)],
    "pharmacology": [(31500, 33000)],
}
ARTICLE_FILE, _ARTICLE_LINE_COUNT = "craft.txt.xz", 450
_MAX_ENTRY_WORDS = 4
_KEY_TERM_LINE = re.compile(r"([^:.]{2,60}): [a-z(].*\.$")
_VARIANT_SEPARATOR = re.compile(r"[()¶]|, | / ")


def parse_entry(title: str) -> frozenset[str]:
    """Return the concept keys of a glossary entry's `title`. A bracket counts only if it holds an acronym."""
    first, *others = (part.strip() for part in _VARIANT_SEPARATOR.split(title))
    variants = [first, *(text for text in others if text.isupper() or first.isupper())]
    return frozenset(filter(None, map(make_concept_key, variants)))


def _build_set(name: str, group: str, corpus: Corpus, entries: Iterable[frozenset[str]]) -> GlossarySet:
    """Return the set of `corpus` with those of `entries` that it uses, counted without the extractor's grammar."""
    tokens = tokenize_text("\n\n".join(passage.text for passage in corpus.iter_passages()).encode())
    words = [tokens.words[word_id] or "." for word_id in tokens.word_id[tokens.kind != Kind.QUOTE].tolist()]
    key_counts = Counter(
        "".join(words[start : start + length])
        for length in range(1, _MAX_ENTRY_WORDS + 1)
        for start in range(len(words))
    )
    use_counts = {entry: sum(key_counts[key] for key in entry) for entry in entries}
    return GlossarySet(name, group, corpus, {entry: count for entry, count in use_counts.items() if count})


def load_manual(name: str, share_directory: Path) -> GlossarySet:
    """Load the entry `name` of `MANUALS` from `share_directory`."""
    manual = MANUALS[name]
    directory = share_directory / manual.directory
    glossary_path = directory / manual.glossary
    if not glossary_path.exists():
        raise EpboxeError(f"{glossary_path} is missing: install Debian's package {manual.package}")
    pages = {path for pattern in manual.page_patterns.split() for path in directory.glob(f"{pattern}.html")}
    titles = BeautifulSoup(glossary_path.read_bytes(), "html.parser").find_all("dt")
    entries = [parse_entry(" ".join(title.get_text().split())) for title in titles]
    return _build_set(name, name, Corpus(sorted(pages - {glossary_path})), entries)


def _read_medical_lines(name: str, line_count: int | None = None) -> list[str]:
    """Return the first `line_count` lines, by default all, of the file `name` of the medical corpus."""
    path = find_local_data(f"corpora/medical/{name}")
    if path is None:
        raise EpboxeError(f"corpora/medical/{name} is missing: set EPBOXE_DATA to the directory that holds it")
    with lzma.open(path, "rt", encoding="utf-8") as file:
        return [line.rstrip("\n") for line in islice(file, line_count)]


def iter_textbooks() -> Iterator[GlossarySet]:
    """Yield the sets of `TEXTBOOK_LINES`. A book lists a key term only once, so each set has those of all books."""
    lines = _read_medical_lines(TEXTBOOK_FILE)
    entries = [parse_entry(match[1]) for match in map(_KEY_TERM_LINE.match, lines) if match]
    for book, ranges in TEXTBOOK_LINES.items():
        for start, stop in ranges:
            prose = [line for line in lines[start:stop] if not _KEY_TERM_LINE.match(line)]
            yield _build_set(f"{book}_{start}", book, Corpus(["\n\n".join(prose)]), entries)


def load_glossary_sets(share_directory: Path) -> list[GlossarySet]:
    """Load the manuals from `share_directory`, and the textbooks."""
    return [*(load_manual(name, share_directory) for name in MANUALS), *iter_textbooks()]


def load_articles() -> GlossarySet:
    """Load a few research articles. They have model-labelled terms and no glossary."""
    lines = _read_medical_lines(ARTICLE_FILE, _ARTICLE_LINE_COUNT)
    return GlossarySet("craft", "craft", Corpus(["\n\n".join(lines)]), {})
