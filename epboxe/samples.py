"""Paths of a small music corpus with labelled pairs, which ships in the package so that examples need no download.

A language model wrote the text and labelled the pairs. The text is far richer in patterns than real text is, and no
reported figure is measured on it.
"""

from importlib.resources import files
from pathlib import Path

_SAMPLE_DIRECTORY = Path(str(files("epboxe") / "sample"))

CORPUS: Path = _SAMPLE_DIRECTORY / "corpus.txt"  # raw text, a paragraph per line
PAIRS: Path = _SAMPLE_DIRECTORY / "pairs.tsv"  # for `--train`: a table of `term`, `hypernym` and `type`
VOCABULARY: Path = _SAMPLE_DIRECTORY / "vocabulary.txt"  # for `--vocab`: every labelled hypernym, and other terms
TERMS: Path = _SAMPLE_DIRECTORY / "terms.txt"  # for `--terms`: query terms with their types; none is labelled
