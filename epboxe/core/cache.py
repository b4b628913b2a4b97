"""The on-disk cache of expensive results.

An entry is a directory `<root>/<stage>/<key>`. The key is a hash of all inputs of the result, so a changed input never
gets a stale result. When the entries exceed `EPBOXE_CACHE_GB`, the least recently used ones are deleted, except those
that a running process has pinned. Paths that are not named like an entry are neither counted nor deleted.
"""

import errno
import os
import re
import sqlite3
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from importlib.resources import files
from itertools import batched
from pathlib import Path

import platformdirs

from epboxe.core.errors import EpboxeError
from epboxe.core.progress import show_progress
from epboxe.core.storage import hash_file, hash_values, remove_path, remove_stale_temporaries, write_atomically

MAX_CACHE_GB = 10  # the default of EPBOXE_CACHE_GB
_MAX_PINNED_ENTRIES = 6  # for each process
_SQLITE_TIMEOUT_SECONDS = 600
_ENTRY_NAME = re.compile(r"[0-9a-f]{32}(-\w+)?")  # a hash, optionally with the name of a variant
_WRITE_ERRNOS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS)
_MINING_SOURCES = ("core/terms.py", "documents", "english", "patterns", "text")

_pin_paths: deque[Path] = deque()


def _get_configured_root() -> Path:
    return Path(os.environ.get("EPBOXE_CACHE") or platformdirs.user_cache_dir("epboxe")).expanduser().absolute()


def _build_cache_error(reason: object) -> EpboxeError:
    return EpboxeError(
        f"cannot write to the cache directory {_get_configured_root()} ({reason}): "
        "set EPBOXE_CACHE to a writable directory with free space"
    )


def _is_cache_error(error: OSError) -> bool:
    """Return whether `error` comes from writing to the cache, as opposed to reading an input."""
    if isinstance(error.filename, str):
        path, root = Path(error.filename), _get_configured_root()
        return path.is_relative_to(root) or path.is_relative_to(root.resolve())
    # A failed write names no file, and NumPy reports one as a plain OSError without an errno.
    return error.errno in _WRITE_ERRNOS or (type(error) is OSError and error.errno is None)


@contextmanager
def report_cache_errors() -> Iterator[None]:
    """Convert a failure to write to the cache within the block to an `EpboxeError` that names the cache directory."""
    try:
        yield
    except OSError as error:
        if _is_cache_error(error):
            raise _build_cache_error(error.strerror or error) from error
        raise


def get_cache_root() -> Path:
    """Return the cache directory, `EPBOXE_CACHE` or the platform's default, and create it if necessary."""
    root = _get_configured_root()
    try:
        root.mkdir(0o700, parents=True, exist_ok=True)  # private, since it holds sentences of the user's corpora
    except OSError as error:
        raise _build_cache_error(error.strerror) from error
    return root


def hash_code(*extra_sources: str) -> str:
    """Return a hash of the source files that mining depends on, and of `extra_sources`.

    Each of `extra_sources` is a file or a directory, relative to the package. Line endings do not affect the hash.
    """
    package_directory = Path(str(files("epboxe")))
    paths: set[Path] = set()
    for name in (*_MINING_SOURCES, *extra_sources):
        source = package_directory / name
        paths.update([source] if source.is_file() else [*source.rglob("*.py"), *source.rglob("*.txt")])
    return hash_values([path.read_text(encoding="utf-8") for path in sorted(paths) if path.name != "_modidx.py"])


def _pin_entry(directory: Path) -> None:
    """Mark the entry `directory` as just used, and protect it from eviction with a file named after this process."""
    pin_path = directory / f"{os.getpid()}.user"
    pin_path.touch()
    os.utime(directory)
    _pin_paths.append(pin_path)
    if len(_pin_paths) > _MAX_PINNED_ENTRIES:
        oldest_pin_path = _pin_paths.popleft()
        if oldest_pin_path not in _pin_paths:
            oldest_pin_path.unlink(missing_ok=True)


def _is_pinned(directory: Path) -> bool:
    from psutil import pid_exists

    return any(pid_exists(int(pin_path.stem)) for pin_path in directory.glob("*.user"))


def _get_limit_bytes() -> float:
    gigabytes = os.environ.get("EPBOXE_CACHE_GB") or MAX_CACHE_GB
    try:
        return float(gigabytes) * 1e9
    except ValueError as error:
        raise EpboxeError(f"EPBOXE_CACHE_GB is {gigabytes!r}: set it to a number of gigabytes, like 10") from error


def _evict_entries() -> None:
    """Delete the least recently used entries beyond the size limit."""
    remaining_bytes = _get_limit_bytes()
    with suppress(FileNotFoundError):  # another process is evicting
        directories = [path for path in get_cache_root().glob("*/*/") if _ENTRY_NAME.fullmatch(path.name)]
        for directory in sorted(directories, key=os.path.getmtime, reverse=True):
            remove_stale_temporaries(directory)
            remaining_bytes -= sum(path.stat().st_size for path in directory.rglob("*"))
            if remaining_bytes < 0 and not _is_pinned(directory):
                remove_path(directory)


def get_cache_directory(stage: str, key: str) -> Path:
    """Create and pin the entry `key` of `stage`, and return its directory.

    The caller names and validates the files in it, and writes them within `report_cache_errors`.
    """
    # Eviction recognizes an entry by its name, so no key may produce another kind of name.
    name = key if _ENTRY_NAME.fullmatch(key) else hash_values(key)
    directory = get_cache_root() / stage / name
    with report_cache_errors():
        directory.mkdir(parents=True, exist_ok=True)
        _pin_entry(directory)
    return directory


def _compute_checksum(directory: Path) -> bytes:
    file_hashes = [(path.name, hash_file(path)) for path in sorted(directory.rglob("*")) if path.is_file()]
    return hash_values(file_hashes).encode()


def get_or_build_entry(stage: str, key: str, build: Callable[[Path], object]) -> Path:
    """Return the directory with the files of the entry `key` of `stage`.

    If the entry is missing or does not match its checksum, `build` is called to fill an empty directory. A file lock
    makes concurrent callers wait for the first instead of repeating its work.
    """
    from filelock import FileLock

    directory = get_cache_directory(stage, key)
    content_directory = directory / "entry"
    checksum_path = directory / "checksum"
    with report_cache_errors(), FileLock(directory / "lock"):
        is_complete = content_directory.is_dir() and checksum_path.is_file()
        if not is_complete or checksum_path.read_bytes() != _compute_checksum(content_directory):
            remove_path(content_directory)
            with write_atomically(content_directory) as temporary_directory:
                temporary_directory.mkdir()
                build(temporary_directory)
                checksum_path.write_bytes(_compute_checksum(temporary_directory))
            _evict_entries()
    return content_directory


def _fetch_or_compute[T: (str, bytes)](
    database_path: Path, stage: str, texts: Sequence[str], compute: Callable[[list[str]], Sequence[T]], batch_size: int
) -> list[T]:
    """Implement `memoize_batch` on the SQLite file `database_path`."""
    with closing(sqlite3.connect(database_path, timeout=_SQLITE_TIMEOUT_SECONDS)) as connection:
        connection.execute("create table if not exists results (text primary key, value)")
        results: dict[str, T] = {}
        for text in texts:
            results.update(connection.execute("select text, value from results where text = ?", [text]))
        missing_texts = sorted(set(texts).difference(results), key=lambda text: (len(text), text))
        batches = list(batched(missing_texts, batch_size, strict=False))
        for batch in show_progress(batches, stage, unit="batch"):
            batch_results = dict(zip(batch, compute(list(batch)), strict=True))
            non_empty_rows = [(text, value) for text, value in batch_results.items() if value]
            with connection:
                connection.executemany("insert or ignore into results values (?, ?)", non_empty_rows)
            results.update(batch_results)
    if missing_texts:
        _evict_entries()
    return [results[text] for text in texts]


def memoize_batch[T: (str, bytes)](
    stage: str, key: str, texts: Sequence[str], compute: Callable[[list[str]], Sequence[T]], batch_size: int
) -> list[T]:
    """Return the result of `compute` for each of `texts`, using a table in the entry `key` of `stage`.

    `compute` receives only the texts that the table lacks, shortest first, in batches of `batch_size`. Each batch is
    committed, so an interrupted call resumes. An empty result is not stored, and a corrupt table is rebuilt.
    """
    database_path = get_cache_directory(stage, key) / "results.sqlite"
    try:
        return _fetch_or_compute(database_path, stage, texts, compute, batch_size)
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorname", None) not in ("SQLITE_CORRUPT", "SQLITE_NOTADB"):
            raise _build_cache_error(error) from error
    database_path.unlink()
    return memoize_batch(stage, key, texts, compute, batch_size)
