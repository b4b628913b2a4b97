"""Commands that make labelled pairs, train a HypeNET `Detector` and classify pairs with it."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, Typer

from epboxe.cli import options
from epboxe.cli.groups import expand_option_groups
from epboxe.cli.inputs import CorpusOptions, HierarchyOptions
from epboxe.cli.outputs import OutputOptions, check_model_output
from epboxe.core.errors import EpboxeError, log

commands = Typer()

SPLIT_NAMES = ("train", "validation", "test")
TrainFiles = Annotated[
    list[Path], Option("--train", metavar="FILE", help="Known pairs or an ontology; a later file wins.")
]


@commands.command("make-pairs")
@expand_option_groups
def write_pair_splits(
    *,
    train_paths: TrainFiles,
    output_directory: Annotated[
        Path, Option("--out", metavar="DIR", help="A new directory for train.tsv, validation.tsv and test.tsv.")
    ],
    force: Annotated[bool, Option("--force", help="Replace those files in a directory that is not empty.")] = False,
    corpus_paths: options.OptionalCorpusArgument = None,
    language: options.Language = "en",
    corpus_options: CorpusOptions,
    hierarchy: HierarchyOptions,
    seed: options.Seed = 0,
    workers: options.Workers = None,
) -> None:
    """Make true and false pairs from a taxonomy, split so that no term is in two parts.

    --with and the options for a hierarchy table apply to the first --train file.
    """
    from epboxe import make_pairs

    if output_directory.is_file():
        raise EpboxeError(f"{output_directory} is there already as a file: name a directory")
    if not force and any(output_directory.glob("*")):
        raise EpboxeError(f"{output_directory} is there already: name a new or empty directory, or add --force")
    outputs = {name: OutputOptions(output_directory / f"{name}.tsv", force) for name in SPLIT_NAMES}
    for output in outputs.values():
        output.check_path(*train_paths, *(hierarchy.extra_paths or ()), *(corpus_paths or ()))
    corpus = corpus_options.open_corpus(corpus_paths) if corpus_paths else None
    sources = hierarchy.read_pair_sources(train_paths, language)
    for name, table in make_pairs(sources, corpus, language=language, seed=seed, workers=workers).items():
        outputs[name].write_table(table, "tsv")
        true_count = (table["decision"] == "accepted").sum()
        log.info(f"{outputs[name].output_path}: {len(table):,} pairs, {true_count:,} of them true")


@commands.command("fit-detector")
@expand_option_groups
def train_detector(
    *,
    train_paths: TrainFiles,
    model_directory: options.ModelOutput,
    corpus_paths: options.OptionalCorpusArgument = None,
    validation_path: Annotated[
        Path | None, Option("--validation", metavar="FILE", help="Pairs that set the threshold.")
    ] = None,
    method: Annotated[
        Literal["extended", "path", "distributional", "integrated"],
        Option("--method", "--model", help="Our extended model, or one of HypeNET's three."),
    ] = "extended",
    vectors_path: options.VectorFile = None,
    encoder: Annotated[str | None, Option(metavar="NAME", help="A sentence-transformers model.")] = None,
    parser: Annotated[str, Option(metavar="NAME", help="A spaCy pipeline.")] = "en_core_web_sm",
    language: options.Language = "en",
    corpus_options: CorpusOptions,
    hierarchy: HierarchyOptions,
    seed: options.Seed = 0,
    workers: options.Workers = None,
    device: options.Device = "cpu",
) -> None:
    """Train HypeNET for the detect command.

    --with and the options for a hierarchy table apply to the first --train file.
    """
    input_paths = [*(corpus_paths or ()), *train_paths, *(hierarchy.extra_paths or ()), validation_path, vectors_path]
    check_model_output(model_directory, *input_paths, kind="detector")
    corpus = corpus_options.open_corpus(corpus_paths) if corpus_paths else None
    sources = hierarchy.read_pair_sources(train_paths, language)

    from epboxe import Detector  # after the checks, because it imports torch

    detector = Detector.fit(
        corpus,
        sources,
        validation_path,
        method,
        vectors=vectors_path,
        encoder=encoder,
        parser=parser,
        language=language,
        seed=seed,
        workers=workers,
        device=device,
    )
    detector.save(model_directory)
    log.info(f"saved {detector} in {model_directory}")


@commands.command("detect")
@expand_option_groups
def detect_hypernymy(
    *,
    model_directory: Annotated[Path, Argument(metavar="DIR", help="A model directory, from epboxe fit-detector.")],
    term: options.TermArgument = None,
    hypernym: options.HypernymArgument = None,
    pairs_path: Annotated[
        Path | None, Option("--pairs", metavar="FILE", help="A term and a hypernym on each row.")
    ] = None,
    corpus_paths: Annotated[
        list[Path] | None, Option("--corpus", metavar="PATH", help="Text in which to look for dependency paths.")
    ] = None,
    corpus_options: CorpusOptions,
    output_format: options.TableFormat = None,
    output: OutputOptions,
    workers: options.Workers = None,
    device: options.Device = "cpu",
) -> None:
    """Decide whether one term is a hypernym of another."""
    from epboxe.tables.records import read_columns

    table_format = output.resolve_table_format(output_format)
    has_one_source = term is None if pairs_path else hypernym is not None
    if not has_one_source:
        raise EpboxeError("name a term and a hypernym, or else a file of them with --pairs")
    corpus = corpus_options.open_corpus(corpus_paths, output.output_path) if corpus_paths else None
    output.check_path(model_directory, pairs_path)
    pairs = read_columns(pairs_path or [(term, hypernym)], ["term", "hypernym"])

    from epboxe import Detector  # after the checks, because it imports torch

    output.write_table(Detector.load(model_directory, device).detect(pairs, corpus, workers), table_format)
