"""The single arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

FORMAT_HELP = "By default that of the suffix of --out, and a plain table on the screen."

CorpusArgument = Annotated[list[Path], Argument(metavar="CORPUS...", help="Files or directories of text.")]
OptionalCorpusArgument = Annotated[
    list[Path] | None, Argument(metavar="[CORPUS]...", help="Files or directories of text.")
]
ModelArgument = Annotated[Path, Argument(metavar="DIR", help="A model directory, from epboxe fit.")]
TermsArgument = Annotated[list[str] | None, Argument(metavar="[TERM]...", help="Terms to ask about.")]
TermArgument = Annotated[str | None, Argument(help="The term of one pair.")]
HypernymArgument = Annotated[str | None, Argument(help="Its hypernym.")]

Base = Annotated[
    str | None, Option(metavar="IRI", help="Resolves relative IRIs, and starts the IRIs of terms that have none.")
]
Device = Annotated[str, Option(help="The torch device, such as cpu or cuda.")]
Encoder = Annotated[str | None, Option(metavar="NAME", help="A sentence-transformers model; '' for none.")]
Language = Annotated[str, Option(metavar="CODE", help="The language of the corpus and the terms.")]
MinProbability = Annotated[float | None, Option(min=0, max=1, metavar="P", help="Leave out less likely answers.")]
ModelOutput = Annotated[Path, Option("--out", metavar="DIR", help="The model directory to write.")]
PatternFile = Annotated[
    Path | None, Option("--patterns", metavar="FILE", help="More patterns, one a line, like 'Y such as X'.")
]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Read the corpus on this Dask scheduler's workers.")]
Seed = Annotated[int, Option(min=0, metavar="N", help="The random seed.")]
TableFormat = Annotated[
    Literal["table", "tsv", "csv", "xlsx", "jsonl", "json"] | None, Option("--format", help=FORMAT_HELP)
]
TopK = Annotated[int, Option("--top", min=1, metavar="K", help="Answers for each term.")]
VectorFile = Annotated[Path | None, Option("--vectors", metavar="FILE", help="Vectors in word2vec or GloVe format.")]
VocabularyFile = Annotated[
    Path | None, Option("--vocab", metavar="FILE", help="The terms to look for, one a line; else found in the text.")
]
Workers = Annotated[int | None, Option(min=1, metavar="N", help="Cores to use; all by default.")]
