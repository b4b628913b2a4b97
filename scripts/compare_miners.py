"""Mines the held-out samples with one miner, and prints 100 random pairs of each as rows for data/precision.tsv.

    python scripts/compare_miners.py epboxe --software DOCS
    python scripts/compare_miners.py scispacy --software DOCS

scispaCy's detector runs with its extended patterns on en_core_web_sm; `pip install --no-deps scispacy` is enough.
The column `model_label` is left empty for labelling. The column `sentence` is only for that, and is not committed.
"""

import argparse
import random
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from text_samples import TEXT_TYPES, read_paragraphs

from epboxe import mine
from epboxe.core.progress import show_progress

SAMPLE_SIZE = 100
FIRST_PARAGRAPH_NUMBER = 2  # `mine` gets an empty text first, so that no paragraph is taken for a path


class MinedPair(NamedTuple):
    hyponym: str
    hypernym: str
    paragraph_number: int
    sentence: str


def mine_with_epboxe(paragraphs: list[str]) -> Iterator[MinedPair]:
    """Yield the pairs that `mine` finds in `paragraphs`."""
    table = mine(["", *paragraphs], workers=1)
    for row in table[["hyponym", "hypernym", "line", "sentence"]].itertuples(index=False):
        yield MinedPair(*row)


def mine_with_scispacy(paragraphs: list[str]) -> Iterator[MinedPair]:
    """Yield the pairs that scispaCy's detector finds in `paragraphs`, with the last word of each term lemmatized."""
    import spacy
    from scispacy.hyponym_detector import HyponymDetector

    nlp = spacy.load("en_core_web_sm", exclude=["ner"])
    detector = HyponymDetector(nlp, extended=True)
    documents = nlp.pipe(" ".join(paragraph.split()) for paragraph in paragraphs)
    documents = show_progress(documents, "parsing", total=len(paragraphs))
    for paragraph_number, document in enumerate(documents, FIRST_PARAGRAPH_NUMBER):
        for _, hypernym, hyponym in detector(document)._.hearst_patterns:
            labels = (span.text.removesuffix(span[-1].text) + span[-1].lemma_ for span in (hyponym, hypernym))
            yield MinedPair(*labels, paragraph_number, hyponym.sent.text)


MINERS = {"epboxe": mine_with_epboxe, "scispacy": mine_with_scispacy}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("miner", choices=list(MINERS))
    parser.add_argument("--software", type=Path, required=True, help="the directory of software documentation")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    print("miner\tcorpus\tpairs\thyponym\thypernym\tparagraph\tmodel_label\tsentence")
    for text_type in TEXT_TYPES:
        pairs_by_key: dict[tuple[str, str], MinedPair] = {}
        for pair in MINERS[options.miner](read_paragraphs(text_type, options.software, held_out=True)):
            pairs_by_key.setdefault((pair.hyponym.lower(), pair.hypernym.lower()), pair)
        for key in random.Random(options.seed).sample(sorted(pairs_by_key), SAMPLE_SIZE):
            hyponym, hypernym, paragraph_number, sentence = pairs_by_key[key]
            row = options.miner, text_type, len(pairs_by_key), hyponym, hypernym, paragraph_number, "", sentence
            print(*row, sep="\t", flush=True)


if __name__ == "__main__":
    main()
