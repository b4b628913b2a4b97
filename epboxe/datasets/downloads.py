"""Download a file with a checksum, and rebuild a corpus from the tagged pieces of it that are online.

The only copy of the music corpus that a script can fetch was tagged, chunked and cut into pieces, which lost its line
breaks. A piece is a JSON list of `[word, tag]` items and of noun phrases, which are lists of such items.
"""

import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from epboxe.core.cache import get_or_build_entry, report_cache_errors
from epboxe.core.errors import EpboxeError, log
from epboxe.core.progress import show_progress
from epboxe.core.storage import hash_values, read_json, write_atomically

_SNIFFED_BYTE_COUNT = 1000
_BOM_AND_WHITESPACE = b"\xef\xbb\xbf \t\r\n"
_DOWNLOAD_THREAD_COUNT = 4
_SENTENCE_TERMINATORS = frozenset(".!?")
_TRAILING_PUNCTUATION = _SENTENCE_TERMINATORS | {"''", "'", ")", "]"}


def _is_html_file(path: Path) -> bool:
    "Return whether `path` is a web page, such as a proxy's login page. No data file starts with a tag."
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(_SNIFFED_BYTE_COUNT).lstrip(_BOM_AND_WHITESPACE).startswith(b"<")


@report_cache_errors()
def download_file(url: str, sha256: str | None, path: Path) -> Path:
    """Download `url` to `path`, check it against `sha256` unless that is `None`, and return `path`.

    The file appears only once it is complete. If it already exists with the expected checksum, no request is made.
    """
    import pooch
    import requests

    pooch.get_logger().setLevel("WARNING")  # it would log a line for each of hundreds of files
    fetcher = pooch.create(path.parent, "", registry={path.name: sha256}, urls={path.name: url}, retry_if_failed=1)
    if _is_html_file(path):
        path.unlink()
    hint = "run again, or set EPBOXE_DATA to a directory that has the data"
    try:
        fetcher.fetch(path.name)
    except requests.RequestException as error:
        reason = type(error).__name__ if error.response is None else f"HTTP {error.response.status_code}"
        raise EpboxeError(f"could not download {url} ({reason}): check the connection and {hint}") from error
    except ValueError as error:
        raise EpboxeError(f"{url} does not match its checksum: {hint}") from error
    if _is_html_file(path):
        path.unlink()
        raise EpboxeError(f"{url} returned a web page instead of the data: log in to the network, then run again")
    return path


def strip_tags(piece: Sequence[Any]) -> list[str]:
    "Return the words of `piece`, without their tags and phrase boundaries."
    words = []
    for item in piece:
        tagged_words = [item] if isinstance(item[0], str) else item
        words += [word for word, _ in tagged_words]
    return words


def split_sentence_lines(words: Iterable[str]) -> Iterator[str]:
    "Join `words` into a line per sentence. A line ends after `.`, `!` or `?` and any closing punctuation after it."
    line: list[str] = []
    is_terminated = False
    for word in words:
        if is_terminated and word not in _TRAILING_PUNCTUATION:
            yield " ".join(line)
            line = []
            is_terminated = False
        line.append(word)
        is_terminated = is_terminated or word in _SENTENCE_TERMINATORS
    if line:
        yield " ".join(line)


def _download_piece(source: Mapping[str, Any], directory: Path, piece_index: int) -> Path:
    "Write the words of piece `piece_index` of `source` to a file in `directory`, unless it exists; return its path."
    path = directory / f"{piece_index}.txt"
    if path.exists():
        return path
    url = source["url"].format(piece=piece_index)
    tagged_path = download_file(url, source["sha256"].get(str(piece_index)), path.with_suffix(".json"))
    try:
        text = " ".join(strip_tags(read_json(tagged_path)))
    except (ValueError, TypeError, LookupError) as error:
        raise EpboxeError(f"{url} is not a list of tagged words: run again to download it anew") from error
    finally:
        tagged_path.unlink()
    with write_atomically(path) as temporary_path:
        temporary_path.write_text(text, encoding="utf-8")
    return path


def _build_corpus(source: Mapping[str, Any], output_directory: Path) -> None:
    "Download the pieces of `source`, and join them into `corpus.txt` in `output_directory`."
    log.info("downloading the corpus (%s); an interrupted download resumes", source["size"])
    piece_directory = output_directory.with_name("pieces")  # outside `output_directory`, which a failure deletes
    piece_directory.mkdir(exist_ok=True)
    with ThreadPoolExecutor(_DOWNLOAD_THREAD_COUNT) as executor:
        downloads = executor.map(partial(_download_piece, source, piece_directory), range(source["pieces"]))
        paths = list(show_progress(downloads, "downloading", total=source["pieces"]))
    # Pieces end in the middle of sentences, so the lines are made from one stream of words.
    words = (word for path in show_progress(paths, "joining") for word in path.read_text(encoding="utf-8").split())
    with (output_directory / "corpus.txt").open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(line + "\n" for line in split_sentence_lines(words))
    shutil.rmtree(piece_directory)


def rebuild_corpus(source: Mapping[str, Any]) -> Path:
    """Return the path of the corpus that `source` describes, which is downloaded and rebuilt in the cache once.

    `source` has a `url` with a `{piece}` field, the number of `pieces`, the known `sha256` by piece, and a `size` to
    display. Each piece is reduced to its words as it arrives, so the tagged text is never all on disk.
    """
    key = hash_values(source["url"], source["pieces"])
    return get_or_build_entry("corpora", key, partial(_build_corpus, source)) / "corpus.txt"
