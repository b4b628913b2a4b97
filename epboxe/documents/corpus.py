"""Files, directories, archives and Python iterables, streamed as shards of text.

A corpus is never held in memory whole. It is read as passages, each of which records its source and line. Passages are
grouped into shards of up to about two megabytes, the unit of work for one core.
"""

import io
import json
import math
import os
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from copy import copy
from dataclasses import dataclass
from itertools import islice
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from typing import IO, NamedTuple

import regex

from epboxe.core.errors import EpboxeError, log
from epboxe.core.progress import show_progress
from epboxe.core.storage import PathLike, hash_file, hash_values
from epboxe.documents.blocks import BLOCK_SEPARATOR, Block, join_block_texts
from epboxe.documents.compression import (
    DECOMPRESSION_ERRORS,
    ExpansionLimitError,
    get_content_suffix,
    iter_tar_files,
    open_decompressed,
    read_within_limit,
)
from epboxe.documents.decoding import decode_blocks
from epboxe.documents.files import JSON_LINES_SUFFIXES, READABLE_SUFFIXES, is_hidden, is_path_like, iter_corpus_files
from epboxe.documents.formats import DOCUMENT_SUFFIXES, TEXT_MARKUP_SUFFIXES, XML_SUFFIXES, DocumentCache
from epboxe.documents.hyphenation import join_hyphenated_words
from epboxe.documents.records import iter_json_lines, iter_json_records
from epboxe.documents.typography import normalize_typography
from epboxe.documents.xml_articles import is_xml_article

SHARD_SIZE = 1 << 21  # characters
MAX_SHARD_PASSAGES = 200_000  # bounds a shard of empty records, which never reaches SHARD_SIZE
MAX_ARCHIVE_DEPTH = 10

# In order of preference: between paragraphs, certain sentences, probable sentences, lines and words. (?r) searches
# backwards.
_BOUNDARIES = [
    regex.compile("(?r)" + pattern) for pattern in (r"\n\s?\n", r" [.!?]\n|\p{Ll}{5}[.!?]\s", r"[.!?]\s", r"\n", r"\s")
]


class Passage(NamedTuple):
    """A piece of text that starts and ends between sentences."""

    source: str
    line: int  # where it starts in `source`
    text: str
    is_record: bool = False  # all of it is on that one line, as in JSON Lines
    blocks: tuple[Block, ...] = ()  # of a document with markup; `text` is then their texts, with blank lines between


def _find_passage_end(text: str) -> int:
    """Return the best offset at which to split `text` in the last sixteenth of its first `SHARD_SIZE` characters."""
    for boundary in _BOUNDARIES:
        if match := boundary.search(text, SHARD_SIZE * 15 // 16, SHARD_SIZE):
            return match.end()
    return SHARD_SIZE


def _clean_text(text: str) -> str:
    """Return the plain `text` without the traces of typesetting, and with the same lines."""
    return join_hyphenated_words(normalize_typography(text))


def _split_passages(chunks: Iterable[str], source: str, line: int = 1, is_record: bool = False) -> Iterator[Passage]:
    """Split the concatenation of `chunks`, which starts at `line` of `source`, into passages that fit a shard."""
    text = ""
    for chunk in chunks:
        text += chunk
        while len(text) > SHARD_SIZE:
            end = _find_passage_end(text)
            yield Passage(source, line, _clean_text(text[:end]), is_record)
            if not is_record:
                line += text.count("\n", 0, end)
            text = text[end:]
    yield Passage(source, line, _clean_text(text), is_record)


def _group_blocks(blocks: Iterable[Block], source: str) -> Iterator[Passage]:
    """Group the `blocks` of the document `source` into passages that fit a shard."""
    groups: list[list[Block]] = []
    group_size = SHARD_SIZE
    for block in blocks:
        if group_size + len(block.text) > SHARD_SIZE:
            groups.append([])
            group_size = 0
        groups[-1].append(block)
        group_size += len(block.text) + len(BLOCK_SEPARATOR)
    for group in groups:
        if len(group[0].text) > SHARD_SIZE:  # a text without paragraphs, split at its lines
            text = "\n".join(map(str.strip, group[0].split_lines()))
            yield from _split_passages([text], source, group[0].line)
        else:
            yield Passage(source, group[0].line, join_block_texts(group), blocks=tuple(group))


def _split_records(records: Iterable[tuple[int, str]], source: str) -> Iterator[Passage]:
    """Yield the passages of `records`, the line numbers and texts of `source`."""
    for line, text in records:
        yield from _split_passages([text], source, line, is_record=True)


def _is_shard_boundary(passage: Passage, shard_size: int) -> bool:
    """Return whether a shard of `shard_size` characters should end with `passage`.

    This is content-defined chunking: a hash of the passage decides, with a probability proportional to its length. So
    an inserted document moves few boundaries, and the other shards stay cached.
    """
    if shard_size >= SHARD_SIZE:
        return True
    if shard_size < SHARD_SIZE // 8:
        return False
    uniform_hash = zlib.crc32(passage.text[-200:].encode("utf-8", "replace")) / 2**32
    return uniform_hash * SHARD_SIZE < 2 * len(passage.text)


@dataclass(frozen=True)
class _FileReader:
    """Reads the passages of one file on disk, including those in the archives that it contains."""

    field: str
    encoding: str
    stored_size: int  # of the file, in bytes
    documents: DocumentCache
    warn: Callable[[str], None]

    def iter_passages(self, stream: IO[bytes], source: str, name: str, archive_depth: int = 0) -> Iterator[Passage]:
        """Read `stream` in the format of the file name `name`, citing `source`; it is in `archive_depth` archives."""
        stream = open_decompressed(stream, name)
        suffix = get_content_suffix(name)
        if suffix == ".tar":
            yield from self._iter_archive(stream, source, archive_depth + 1)
        elif suffix in DOCUMENT_SUFFIXES:
            data = read_within_limit(stream, self.stored_size, "a document")
            yield from self._iter_document(data, suffix, source, is_archived=archive_depth > 0)
        elif suffix == ".json":
            content = self._decode_bytes(read_within_limit(stream, self.stored_size, "a JSON file"), source)
            yield from _split_records(iter_json_records(content, self.field, source), source)
        else:
            chunks = decode_blocks(stream, source, self.encoding, SHARD_SIZE)
            if suffix in JSON_LINES_SUFFIXES:
                yield from _split_records(iter_json_lines(chunks, self.field, source, self.stored_size), source)
            else:
                yield from _split_passages(chunks, source)

    def _iter_document(self, data: bytes, suffix: str, source: str, is_archived: bool) -> Iterator[Passage]:
        if suffix in XML_SUFFIXES and not is_xml_article(data):
            if is_archived:
                self.warn(f"skipped {source}, which is not a JATS or DocBook document")
            else:
                self.warn(f"{source}: not a JATS or DocBook document, so it is read as plain text, with its tags")
                yield from _split_passages([self._decode_bytes(data, source)], source)
            return
        if suffix in TEXT_MARKUP_SUFFIXES:
            data = self._decode_bytes(data, source).encode()
        content = self.documents.get_or_parse(data, suffix, source)
        if suffix in (".pdf", ".docx") and not (content.strip() if isinstance(content, str) else content):
            self.warn(f"{source}: no text in it (a scan needs OCR first)")
        yield from _split_passages([content], source) if isinstance(content, str) else _group_blocks(content, source)

    def _decode_bytes(self, data: bytes, source: str) -> str:
        return "".join(decode_blocks(io.BytesIO(data), source, self.encoding))

    def _iter_archive(self, stream: IO[bytes], source: str, archive_depth: int) -> Iterator[Passage]:
        if archive_depth > MAX_ARCHIVE_DEPTH:
            raise EpboxeError(f"{source}: archives are nested more than {MAX_ARCHIVE_DEPTH} deep; extract them first")
        for name, content in iter_tar_files(stream):
            if is_hidden(PurePath(name)):
                continue
            suffix = get_content_suffix(name)
            if not suffix or suffix in READABLE_SUFFIXES:
                yield from self.iter_passages(content, f"{source}/{name}", name, archive_depth)
            else:
                self.warn(f"skipped {source}/{name}, which is not text or a document")


class Corpus:
    """Running text from files and directories, or from an iterable of strings.

    A string is a path. An iterable holds either paths or texts, and its first item decides which. So a mistyped file
    name is an error rather than a one-word corpus, and a later text that happens to name a file is still a text.
    """

    def __init__(
        self,
        sources: PathLike | Iterable[PathLike],  # a path, or an iterable of paths or of texts
        field: str = "text",  # the field of a JSON or JSON Lines record that holds its text
        encoding: str = "utf-8",  # of every text format except XML, which declares its own
    ) -> None:
        try:
            "".encode(encoding)
        except LookupError as error:
            raise EpboxeError(f"{encoding!r} is not an encoding; try utf-8, utf-16 or cp1252") from error
        self.field = field
        self.encoding = encoding
        self._extra_passages: list[Passage] = []
        self._warnings: set[str] = set()
        skipped_suffixes: Counter[str] = Counter()
        if isinstance(sources, str | os.PathLike):
            self.files = list(iter_corpus_files(Path(sources).expanduser(), skipped_suffixes))
        else:
            self.files = self._collect_files(sources, skipped_suffixes)
        if skipped_suffixes:
            counts = ", ".join(f"{count} {suffix}" for suffix, count in skipped_suffixes.most_common())
            log.warning(f"skipped {skipped_suffixes.total()} files that are not text or documents ({counts})")
        if not self.files:
            suffixes = ", ".join(sorted(READABLE_SUFFIXES))
            raise EpboxeError(f"the corpus holds no file to read; the readable suffixes are {suffixes}")

    def _collect_files(self, items: Iterable[PathLike], skipped_suffixes: Counter[str]) -> list[tuple[str, Path]]:
        """List the files among `items`, and spool the texts to a file, since an iterator can be read only once."""
        self._spool_directory = TemporaryDirectory()
        spool_path = Path(self._spool_directory.name, "texts.jsonl")
        files: list[tuple[str, Path]] = []
        strings_are_paths = False
        with spool_path.open("w", encoding=self.encoding) as spool:
            for item_number, item in enumerate(items, 1):
                if item_number == 1:
                    strings_are_paths = is_path_like(item)
                if not isinstance(item, str | os.PathLike):
                    raise EpboxeError(f"corpus, item {item_number}: a {type(item).__name__}, not a text or a path")
                if isinstance(item, os.PathLike) or strings_are_paths:
                    files += iter_corpus_files(Path(item).expanduser(), skipped_suffixes)
                else:
                    spool.write(json.dumps({self.field: item}) + "\n")
        if spool_path.stat().st_size:
            files.append(("texts", spool_path))
        return files

    @classmethod
    def from_source(cls, source: CorpusSource) -> Corpus:
        """Return `source` if it is a corpus, or else the corpus of `source` with the default options."""
        return source if isinstance(source, Corpus) else cls(source)

    @classmethod
    def append_texts(cls, corpus: Corpus | None, source: str, texts: Iterable[str]) -> Corpus:
        """Return a copy of `corpus`, which may be `None`, that ends with `texts` under the source name `source`."""
        extended = copy(corpus or cls([""]))
        extended._extra_passages = [Passage(source, line, text, is_record=True) for line, text in enumerate(texts, 1)]
        return extended

    def compute_hash(self) -> str:
        """Return a hash of the files' names and contents, the reading options and any appended texts."""
        file_hashes = [(source, hash_file(path)) for source, path in self.files]
        return hash_values(file_hashes, self.field, self.encoding, self._extra_passages)

    def _warn_once(self, message: str) -> None:
        """Log `message`, unless an earlier pass over the corpus did."""
        if message not in self._warnings:
            self._warnings.add(message)
            log.warning(message)

    def _iter_file_passages(self, source: str, path: Path, documents: DocumentCache) -> Iterator[tuple[Passage, int]]:
        """Yield each passage of the file `path`, named `source`, with the number of bytes read since the last one."""
        try:
            reader = _FileReader(self.field, self.encoding, path.stat().st_size, documents, self._warn_once)
            with path.open("rb") as file:
                offset = 0
                for passage in reader.iter_passages(file, source, path.name):
                    yield passage, file.tell() - offset
                    offset = file.tell()
        except ExpansionLimitError as error:
            raise EpboxeError(f"{path}: {error}; decompress it, split it or convert it to plain text") from error
        except (*DECOMPRESSION_ERRORS, RecursionError) as error:  # tarfile recurses on chained headers
            raise EpboxeError(f"{path}: truncated or unreadable ({error}); fetch it again") from error

    def iter_passages(self) -> Iterator[Passage]:
        """Yield all the prose in order, and show a progress bar."""
        documents = DocumentCache()
        total_size = sum(path.stat().st_size for _, path in self.files)
        with show_progress(None, "reading the corpus", total=total_size, unit="B", unit_scale=True) as progress_bar:
            for source, path in self.files:
                for passage, byte_count in self._iter_file_passages(source, path, documents):
                    progress_bar.update(byte_count)
                    yield passage
        yield from self._extra_passages

    def iter_sample_passages(self, max_files: int) -> Iterator[Passage]:
        """Yield the first passages of up to `max_files` evenly spaced files, about one shard of text in all."""
        documents = DocumentCache()
        files = self.files[:: math.ceil(len(self.files) / max_files)]
        for source, path in files:
            remaining_size = SHARD_SIZE // len(files)
            for passage, _ in islice(self._iter_file_passages(source, path, documents), MAX_SHARD_PASSAGES):
                yield Passage(passage.source, passage.line, passage.text[:remaining_size])
                remaining_size -= len(passage.text)
                if remaining_size <= 0:
                    break

    def iter_shards(self) -> Iterator[list[Passage]]:
        """Yield the passages in order, grouped into shards. Raise `EpboxeError` if there is no text."""
        shard: list[Passage] = []
        shard_size = 0
        has_text = False
        for passage in self.iter_passages():
            has_text = has_text or bool(passage.text.strip())
            shard.append(passage)
            shard_size += len(passage.text)
            if len(shard) >= MAX_SHARD_PASSAGES or _is_shard_boundary(passage, shard_size):
                yield shard
                shard = []
                shard_size = 0
        if not has_text:
            raise EpboxeError("the corpus is empty: its files hold no text")
        if shard:
            yield shard


type CorpusSource = PathLike | Iterable[PathLike] | Corpus
