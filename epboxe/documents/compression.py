"""Decompression by file suffix, and the limit on how far content may expand in memory.

Plain text is streamed, so it needs no limit. The limit applies to content that must be held whole: a document, a JSON
file, a line of JSON Lines or the header of a tar member.
"""

import bz2
import gzip
import io
import lzma
import tarfile
import zlib
from collections.abc import Buffer, Callable, Iterator
from pathlib import PurePath
from typing import IO, Any

from epboxe.core.errors import EpboxeError

MAX_EXPANSION_BYTES = 100_000_000
DECOMPRESSION_ERRORS = (EOFError, OSError, lzma.LZMAError, tarfile.TarError, zlib.error)  # raised by a damaged file

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".tgz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_BLOCK_SIZE = 1 << 20


class ExpansionLimitError(EpboxeError):
    """Content exceeds its stored size by more than `MAX_EXPANSION_BYTES`. The caller adds the file's name."""


def check_expansion(expanded_size: int, stored_size: int, description: str) -> None:
    """Raise `ExpansionLimitError` if the content `description` grew too far from `stored_size` to `expanded_size`."""
    if expanded_size - stored_size > MAX_EXPANSION_BYTES:
        raise ExpansionLimitError(f"{description} expands by more than {MAX_EXPANSION_BYTES / 1e6:g} MB in memory")


def open_decompressed(stream: IO[bytes], name: str) -> IO[bytes]:
    """Return `stream`, wrapped in a decompressor if the file name `name` has a compression suffix."""
    opener = _OPENERS.get(PurePath(name).suffix.lower())
    return opener(stream) if opener else stream


def get_content_suffix(name: str) -> str:
    """Return the lower-case suffix of the file name `name` after decompression: `.tar` for `a.tgz`.

    Sphinx publishes its sources with `.txt` appended, so `a.rst.txt` has the suffix `.rst`.
    """
    path = PurePath(name.lower().replace(".tgz", ".tar.gz"))
    if path.suffix in _OPENERS:
        path = path.with_suffix("")
    if path.name.endswith((".rst.txt", ".md.txt")):
        path = path.with_suffix("")
    return path.suffix


def read_within_limit(stream: IO[bytes], stored_size: int, description: str) -> bytes:
    """Read all of `stream`, the content `description` of a file of `stored_size` bytes, or fail at the limit."""
    content = io.BytesIO()
    while block := stream.read(_BLOCK_SIZE):
        content.write(block)
        check_expansion(content.tell(), stored_size, description)
    return content.getvalue()


class _HeaderLimitedStream(io.RawIOBase):
    """The tar `stream`, with a limit on the bytes read between members, since `tarfile` reads a header whole."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self._bytes_read = 0
        self._member_size = 0

    def start_member(self, member: tarfile.TarInfo) -> None:
        """Reset the count, and allow for the content of `member` before the next header."""
        self._bytes_read = 0
        self._member_size = member.size if member.isfile() and not member.issparse() else 0

    def readinto(self, buffer: Buffer) -> int:
        view = memoryview(buffer)
        data = self._stream.read(len(view))
        self._bytes_read += len(data)
        check_expansion(self._bytes_read, self._member_size, "a tar header")
        view[: len(data)] = data
        return len(data)


def iter_tar_files(stream: IO[bytes]) -> Iterator[tuple[str, IO[bytes]]]:
    """Yield the name and the content of each regular file in the tar `stream`; read each before the next."""
    limited_stream = _HeaderLimitedStream(stream)
    # With `stream`, tarfile does not accumulate the members that it has passed.
    with tarfile.open(fileobj=limited_stream, mode="r|", stream=True) as archive:  # type: ignore[call-overload]
        for member in archive:
            limited_stream.start_member(member)
            if member.isfile():
                yield member.name, archive.extractfile(member)
    while stream.read(_BLOCK_SIZE):  # a decompressor verifies the length and the checksum only at the end
        pass
