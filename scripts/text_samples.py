"""The three types of text on which the miner is trained and evaluated, each with a training and a held-out split."""

import os
import zlib
from pathlib import Path

from epboxe.documents.corpus import Corpus

HOLDOUT_INTERVALS = {"medical": 40, "encyclopaedic": 25, "software": 4}  # one line or file in this many is held out
TEXT_TYPES = tuple(HOLDOUT_INTERVALS)


def read_paragraphs(text_type: str, software_directory: Path, held_out: bool) -> list[str]:
    """Return the distinct paragraphs of `text_type` in the `held_out` split or the training split.

    Prose is assigned to a split by the checksum of each line, and the documentation in `software_directory` by the
    checksum of each file's name.
    """
    corpora = Path(os.environ["EPBOXE_DATA"], "corpora")
    directories = {"medical": corpora / "medical", "encyclopaedic": corpora / "general", "software": software_directory}
    is_software = text_type == "software"
    paragraphs = []
    for passage in Corpus(directories[text_type]).iter_passages():
        file_name = passage.source.partition("/")[2]
        for paragraph in passage.text.split("\n\n" if is_software else "\n"):
            checksum = zlib.crc32((file_name if is_software else paragraph).encode())
            is_held_out = checksum % HOLDOUT_INTERVALS[text_type] == 0
            if paragraph.strip() and is_held_out == held_out:
                paragraphs.append(paragraph)
    return list(dict.fromkeys(paragraphs))
