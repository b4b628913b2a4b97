"""Which files belong to a corpus."""

import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path, PurePath

from epboxe.core.errors import EpboxeError
from epboxe.documents.compression import DECOMPRESSION_ERRORS, get_content_suffix, open_decompressed
from epboxe.documents.formats import DOCUMENT_SUFFIXES, XML_SUFFIXES
from epboxe.documents.xml_articles import HEAD_SIZE, is_xml_article

JSON_LINES_SUFFIXES = {".jsonl", ".ndjson"}
# `.json` is absent, since most such files in a directory are not records of text. It is read if it is named.
READABLE_SUFFIXES = {".txt", ".text", ".tar", *JSON_LINES_SUFFIXES, *DOCUMENT_SUFFIXES}
_TABLE_SUFFIXES = {".csv", ".tsv", ".xlsx", ".xls"}
_MAX_PATH_LENGTH = 249


def is_hidden(path: PurePath) -> bool:
    """Return whether a component of `path` is a dotfile or a Microsoft Office lock file."""
    return any(part.startswith((".", "~$")) and part != ".." for part in path.parts)


def is_path_like(item: object) -> bool:
    """Return whether `item` is a path object, or a string that names an existing file or looks like a path."""
    if not isinstance(item, str):
        return isinstance(item, os.PathLike)
    if not 0 < len(item) <= _MAX_PATH_LENGTH or "\n" in item or "\0" in item:
        return False
    has_directory = "/" in item and " " not in item
    return get_content_suffix(item) in READABLE_SUFFIXES or has_directory or os.access(item, os.F_OK)


def _is_readable(path: Path) -> bool:
    """Return whether the file `path` holds text or a document. Most XML files in a directory hold data."""
    suffix = get_content_suffix(path.name)
    if suffix not in XML_SUFFIXES:
        return suffix in READABLE_SUFFIXES
    try:
        with path.open("rb") as file:
            return is_xml_article(open_decompressed(file, path.name).read(HEAD_SIZE))
    except DECOMPRESSION_ERRORS:
        return True  # so that reading it reports the error


def iter_corpus_files(path: Path, skipped_suffixes: Counter[str]) -> Iterator[tuple[str, Path]]:
    """Yield the source name and the path of the file `path`, or of each readable file in the directory `path`.

    A source name omits the directories above `path`, since it is stored in models. The other files of a directory are
    counted in `skipped_suffixes`.
    """
    if path.is_dir():
        for file_path in sorted(path.rglob("*")):
            relative_path = file_path.relative_to(path)
            if not file_path.is_file() or is_hidden(relative_path):
                continue
            if _is_readable(file_path):
                yield (path.resolve().name / relative_path).as_posix(), file_path
            else:
                skipped_suffixes[file_path.suffix or "no suffix"] += 1
    elif not path.is_file():
        raise EpboxeError(f"{str(path)[:200]!r}: no such file or directory; from Python, give texts in a list")
    elif get_content_suffix(path.name) in _TABLE_SUFFIXES:
        raise EpboxeError(f"{path}: a table, not running text; give pairs with --train and terms with --terms")
    else:
        yield path.name, path
