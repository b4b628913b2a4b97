"""Commands that arrange terms in a taxonomy, train a tree scorer and write glosses."""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option, Typer

from epboxe.cli import options
from epboxe.cli.groups import expand_option_groups
from epboxe.cli.inputs import HierarchyOptions, TermOptions
from epboxe.cli.outputs import OutputOptions, check_model_output
from epboxe.core.errors import EpboxeError, log

commands = Typer()


def _split_model_argument(arguments: list[str], allow_single_term: bool) -> tuple[Path | None, list[str]]:
    """Split the `arguments` of `tree` into the optional model directory and the term labels.

    The first is a model directory if it is an existing directory, has the form of a path, or, unless
    `allow_single_term`, is the only argument. So a misspelled directory is an error instead of a tree of one term.
    """
    if not arguments:
        return None, []
    first_argument, *other_arguments = arguments
    has_path_form = first_argument.startswith((".", "/", "~")) and "/" in first_argument
    if has_path_form or Path(first_argument).is_dir() or not (other_arguments or allow_single_term):
        return Path(first_argument), other_arguments
    return None, arguments


@commands.command("tree")
@expand_option_groups
def build_taxonomy(
    *,
    arguments: Annotated[
        list[str] | None,
        Argument(metavar="[DIR] [TERM]...", help="A model directory, if you have one, and the terms to arrange."),
    ] = None,
    term_options: TermOptions,
    root: Annotated[str | None, Option(metavar="TERM", help="Make one tree under this term.")] = None,
    single: Annotated[bool, Option("--single", help="Make one tree even where a forest fits better.")] = False,
    known_paths: Annotated[
        list[Path] | None, Option("--known", metavar="FILE", help="An ontology, or edges to keep or to refuse.")
    ] = None,
    add_parents: Annotated[
        bool | None,
        Option("--add-parents/--no-add-parents", help="Add the classes that the terms need; on if none are named."),
    ] = None,
    min_probability: Annotated[float | None, Option(metavar="P", help="Make no edge that is less likely.")] = None,
    sentences: Annotated[bool, Option("--sentences", help="Quote each edge's sentence; HTML always does.")] = False,
    output_format: Annotated[
        Literal["text", "tsv", "skos", "owl", "svg", "html"] | None,
        Option("--format", help="By default that of the suffix of --out, and text on the screen."),
    ] = None,
    output: OutputOptions,
    base: options.Base = None,
    language: Annotated[str | None, Option(metavar="CODE", help="Of the labels; by default the model's.")] = None,
    encoder: options.Encoder = None,
    hierarchy: HierarchyOptions,
    device: options.Device = "cpu",
) -> None:
    """Arrange terms in a taxonomy; by default, the terms of the model's corpus.

    --with and the options for a hierarchy table apply to the first --known file.
    """
    from epboxe import build_tree
    from epboxe.core.serialization import read_summary
    from epboxe.ontology import writing

    allow_single_term = bool(known_paths) and term_options.terms_path is None
    model_directory, labels = _split_model_argument(arguments or [], allow_single_term)
    output.check_path(model_directory, term_options.terms_path, *(known_paths or ()), *(hierarchy.extra_paths or ()))
    model_settings = read_summary(model_directory)["settings"] if model_directory else {}
    language = (language or model_settings.get("language", "en")).replace("_", "-")
    writing.check_base_and_language(base or writing.BASE, language)
    writing.resolve_tree_format(output_format, output.output_path)
    terms = term_options.read_terms(labels)
    known_sources = hierarchy.read_pair_sources(known_paths, language, base)
    if terms and not model_directory:
        log.info(f"no model directory is named, so the shipped ranker alone arranges the {len(terms):,} term(s)")
    taxonomy = build_tree(
        model_directory,
        terms,
        root=root,
        known=known_sources or None,
        single=single,
        add_parents=add_parents,
        language=language,
        encoder=encoder,
        min_probability=min_probability,
        device=device,
    )
    writing.write_tree(
        taxonomy,
        output_format,
        output.output_path,
        base or writing.BASE,
        language,
        sentences=sentences,
        force=output.force,
    )


@commands.command("fit-tree")
@expand_option_groups
def train_tree_scorer(
    *,
    train_names: Annotated[
        list[str],
        Option("--train", metavar="FILE", help="Pairs or an ontology; or trees-en or trees-zh, the public trees."),
    ],
    model_directory: options.ModelOutput,
    method: Annotated[Literal["network", "chrrm"], Option(help="Our network, or a cross-encoder.")] = "network",
    encoder: Annotated[str | None, Option(metavar="NAME", help="A Hugging Face encoder.")] = None,
    cloze: Annotated[
        str | None, Option(metavar="NAME", help="The network's masked language model; '' for none.")
    ] = None,
    glosses_path: Annotated[
        Path | None, Option("--glosses", metavar="FILE", help="A term sheet with definitions to train with.")
    ] = None,
    epochs: Annotated[int | None, Option(min=1, metavar="N", help="Passes over the training trees.")] = None,
    language: options.Language = "en",
    hierarchy: HierarchyOptions,
    seed: options.Seed = 0,
    device: options.Device = "cpu",
) -> None:
    """Train a scorer for the tree command.

    --with and the options for a hierarchy table apply to the first --train file.
    """
    from epboxe import fit_tree_scorer, save_tree_scorer

    train_paths = [Path(name) for name in train_names]
    check_model_output(model_directory, *train_paths, *(hierarchy.extra_paths or ()), glosses_path, kind="tree_scorer")
    scorer_options: dict[str, Any] = {"encoder": encoder, "cloze": cloze, "epochs": epochs}
    scorer_options = {name: value for name, value in scorer_options.items() if value is not None}
    sources = hierarchy.read_pair_sources(train_paths, language)
    # A single name stays a string, since it may name a public data set.
    is_single_name = len(sources) == 1 and isinstance(sources[0], Path)
    train = train_names[0] if is_single_name else sources
    scorer = fit_tree_scorer(train, method, glosses_path, language, seed, device, **scorer_options)
    save_tree_scorer(scorer, model_directory)
    log.info(f"saved the scorer in {model_directory}")


@commands.command("glosses")
@expand_option_groups
def write_glosses(
    *,
    labels: options.TermsArgument = None,
    term_options: TermOptions,
    language_model: Annotated[
        str | None, Option("--model", metavar="NAME", help="A language model, local or at --endpoint.")
    ] = None,
    endpoint: Annotated[str | None, Option(metavar="URL", help="The base URL of an OpenAI-compatible API.")] = None,
    model_directory: Annotated[
        Path | None, Option("--corpus-of", metavar="DIR", help="Take sentences from this model's corpus.")
    ] = None,
    output_format: options.TableFormat = None,
    output: OutputOptions,
    device: options.Device = "cpu",
) -> None:
    """Write a term sheet with a definition for each term, from a corpus or a language model."""
    from epboxe.discovery.discoverer import Discoverer
    from epboxe.glosses import add_corpus_glosses, build_term_sheet, generate_glosses

    table_format = output.resolve_table_format(output_format, stdout_format="tsv")
    output.check_path(term_options.terms_path, model_directory)
    terms = term_options.read_terms(labels)
    if endpoint and not language_model:
        raise EpboxeError("--endpoint needs the name of one of its models: add --model NAME")
    if terms is None or not (language_model or model_directory):
        raise EpboxeError("name some terms, and a source of glosses: --model NAME or --corpus-of DIR")
    if model_directory and (pattern_index := Discoverer.load(model_directory).ranker.resources.pattern_index):
        terms = add_corpus_glosses(terms, pattern_index)
    if language_model:
        terms = generate_glosses(terms, language_model, endpoint, device)
    output.write_table(build_term_sheet(terms), table_format)
