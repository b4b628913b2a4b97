"""Strict decoding of text files.

No encoding is guessed: an invalid byte is an error that names its file and line.
"""

import codecs
import io
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from epboxe.core.errors import EpboxeError

_ENCODING_HINT = "if it is text, save it as UTF-8 or name its encoding (--encoding cp1252, --encoding utf-16)"


def decode_blocks(stream: IO[bytes], source: str, encoding: str, block_size: int = -1) -> Iterator[str]:
    """Decode `stream` from `encoding`, `block_size` bytes at a time, with universal newlines and no UTF-8 BOM.

    Error messages cite `source`.
    """
    codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(codec)(), translate=True)
    line = 1
    while True:
        block = stream.read(block_size)
        try:
            text = decoder.decode(block, final=not block)
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                line += error.object.count(b"\n", 0, error.start)
            raise EpboxeError(f"{source}, line {line}: a byte that is not {encoding}; {_ENCODING_HINT}") from error
        if "\0" in text:
            line += text.count("\n", 0, text.index("\0"))
            raise EpboxeError(
                f"{source}, line {line}: a zero byte, so this is binary or not {encoding}; {_ENCODING_HINT}"
            )
        line += text.count("\n")
        yield text
        if not block:
            return


def read_text(path: Path) -> str:
    """Return the content of the UTF-8 file `path`."""
    if not path.is_file():
        raise EpboxeError(f"{path}: no such file")
    with path.open("rb") as file:
        return "".join(decode_blocks(file, str(path), "utf-8"))
