"""The parser for each format of document, and the cache of its results."""

import io
import json
import zipfile
from contextlib import suppress
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from xml.parsers.expat import ExpatError

import xxhash

from epboxe.core.cache import get_cache_directory, hash_code, report_cache_errors
from epboxe.core.errors import EpboxeError
from epboxe.core.storage import get_temporary_path, hash_values
from epboxe.documents.blocks import Block, BlockKind, Span, SpanKind
from epboxe.documents.compression import ExpansionLimitError, check_expansion
from epboxe.documents.pdf import extract_pdf_text
from epboxe.documents.xml_articles import parse_xml_article

MARKDOWN_SUFFIXES = {".md", ".markdown", ".mdx", ".qmd", ".rmd"}
HTML_SUFFIXES = {".html", ".htm", ".xhtml"}
XML_SUFFIXES = {".xml", ".nxml"}
TEXT_MARKUP_SUFFIXES = {*MARKDOWN_SUFFIXES, *HTML_SUFFIXES, ".rst", ".tex"}  # in the encoding of the corpus
DOCUMENT_SUFFIXES = {*TEXT_MARKUP_SUFFIXES, *XML_SUFFIXES, ".docx", ".pdf"}
_PARSER_LIBRARIES = "beautifulsoup4 docutils mammoth markdown-it-py mdit-py-plugins pylatexenc pypdfium2".split()

type Content = list[Block] | str  # a PDF has no markup, so it gives plain text


def _parse_word(data: bytes) -> list[Block]:
    """Return the blocks of the Word file `data`, which Mammoth converts to HTML with the footnotes at the end.

    The file has no lines, so the blocks are numbered as in a text with a blank line between them.
    """
    import mammoth

    from epboxe.documents.html import parse_html

    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = archive.infolist()
    # Word uses no other methods, and zipfile would decompress them past a member's declared size.
    if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
        raise zipfile.BadZipFile("a member is neither stored nor deflated")
    check_expansion(sum(member.file_size for member in members), len(data), "a Word file")
    ignore_images = mammoth.images.img_element(lambda _: {})
    blocks = parse_html(mammoth.convert_to_html(io.BytesIO(data), convert_image=ignore_images).value, is_page=False)
    return [block._replace(line=2 * index + 1, line_starts=()) for index, block in enumerate(blocks)]


def _parse_text_markup(source: str, suffix: str) -> list[Block]:
    """Return the blocks of `source`, whose format has `suffix`. Only the libraries for that format are imported."""
    if suffix in MARKDOWN_SUFFIXES:
        from epboxe.documents.markdown import parse_markdown

        return parse_markdown(source, is_mdx=suffix == ".mdx")
    if suffix == ".rst":
        from epboxe.documents.rst import parse_rst

        return parse_rst(source)
    if suffix == ".tex":
        from epboxe.documents.latex import parse_latex

        return parse_latex(source)
    from epboxe.documents.html import parse_html

    return parse_html(source)


def parse_document(data: bytes, suffix: str, source: str) -> Content:
    """Return the content of the document `data`, whose `suffix` is in `DOCUMENT_SUFFIXES`; messages cite `source`.

    A format in `TEXT_MARKUP_SUFFIXES` must be given as UTF-8.
    """
    is_text = suffix in TEXT_MARKUP_SUFFIXES or suffix in XML_SUFFIXES
    hint = "correct it, or rename it to .txt to read it as plain text" if is_text else "save it again or remove it"
    try:
        if suffix in TEXT_MARKUP_SUFFIXES:
            return _parse_text_markup(data.decode(), suffix)
        if suffix in XML_SUFFIXES:
            return parse_xml_article(data)
        return extract_pdf_text(data) if suffix == ".pdf" else _parse_word(data)
    except ExpansionLimitError:
        raise
    except RecursionError as error:
        raise EpboxeError(f"{source}: the markup is nested too deeply; {hint}") from error
    except Exception as error:  # each format's parser has its own exception types
        reason = f" ({error})" if isinstance(error, ExpatError) else ""
        raise EpboxeError(f"{source}: not a readable {suffix} file{reason}; {hint}") from error


def _load_content(path: Path) -> Content:
    """Read the content that was written to `path` as JSON."""
    content = json.loads(path.read_bytes())
    if isinstance(content, str):
        return content
    blocks = []
    for kind, text, line, span_rows, level, line_starts in content:
        spans = tuple(Span(SpanKind(span_kind), start, end) for span_kind, start, end in span_rows)
        blocks.append(Block(BlockKind(kind), text, line, spans, level, tuple(line_starts)))
    return blocks


class DocumentCache:
    """Parsed documents by the hash of their bytes, for one pass over a corpus. A fit makes several passes."""

    @cached_property
    def _directory(self) -> Path:
        return get_cache_directory("documents", hash_values(hash_code(), list(map(version, _PARSER_LIBRARIES))))

    def get_or_parse(self, data: bytes, suffix: str, source: str) -> Content:
        """Return the result of `parse_document`, from the cache unless its file is missing or damaged."""
        path = self._directory / f"{xxhash.xxh3_128_hexdigest(data)}{suffix}.json"
        with suppress(OSError, ValueError, TypeError):
            return _load_content(path)
        content = parse_document(data, suffix, source)
        with report_cache_errors():
            temporary_path = get_temporary_path(path)
            temporary_path.write_text(json.dumps(content), encoding="ascii")
            temporary_path.replace(path)
        return content
