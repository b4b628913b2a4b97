"""Commands that mine a corpus, fit a `Discoverer` and query it."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, Typer

from epboxe.cli import options
from epboxe.cli.groups import expand_option_groups
from epboxe.cli.inputs import CorpusOptions, HierarchyOptions, TermOptions
from epboxe.cli.outputs import OutputOptions, check_model_output
from epboxe.core.errors import EpboxeError, log

commands = Typer()


@commands.command("demo")
def run_demo() -> None:
    """Fit a model on the bundled music sample and show its answers."""
    from epboxe import samples
    from epboxe.discovery.discoverer import Discoverer
    from epboxe.exports import write_table

    log.info("fitting on the bundled sample, which is small and model-written")
    model = Discoverer.fit(samples.CORPUS, samples.PAIRS, samples.VOCABULARY, samples.TERMS)
    write_table(model.discover(samples.TERMS, top=3), "table")
    print(f"\n{model.explain('vocal jazz', top=2)}")


@commands.command("mine")
@expand_option_groups
def mine_pairs(
    *,
    corpus_paths: options.CorpusArgument,
    vocabulary_path: options.VocabularyFile = None,
    output_format: options.TableFormat = None,
    output: OutputOptions,
    patterns_path: options.PatternFile = None,
    corpus_options: CorpusOptions,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
) -> None:
    """List the pairs that a corpus states."""
    from epboxe.patterns.mined_pairs import mine

    table_format = output.resolve_table_format(output_format, stdout_format="tsv")
    corpus = corpus_options.open_corpus(corpus_paths, output.output_path)
    output.check_path(vocabulary_path, patterns_path)
    output.write_table(mine(corpus, vocabulary_path, patterns_path, workers, scheduler), table_format)


@commands.command("terms")
@expand_option_groups
def list_terms(
    *,
    corpus_paths: options.CorpusArgument,
    top_k: Annotated[int, Option("--top", min=1, metavar="K", help="How many terms to list.")] = 200,
    output_format: options.TableFormat = None,
    output: OutputOptions,
    corpus_options: CorpusOptions,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
) -> None:
    """List a corpus's own domain terms, best first."""
    from epboxe import extract_terms

    table_format = output.resolve_table_format(output_format)
    corpus = corpus_options.open_corpus(corpus_paths, output.output_path)
    output.check_path()
    output.write_table(extract_terms(corpus, top_k, workers, scheduler), table_format)


@commands.command("fit")
@expand_option_groups
def fit_model(
    *,
    model_directory: options.ModelOutput,
    corpus_paths: options.OptionalCorpusArgument = None,
    train_paths: Annotated[
        list[Path] | None, Option("--train", metavar="FILE", help="Pairs, an ontology or a review; a later file wins.")
    ] = None,
    vocabulary_path: options.VocabularyFile = None,
    term_options: TermOptions,
    method: Annotated[str, Option(help="plus, ep, boxe, ep-boxe, or a baseline.")] = "plus",
    vectors_path: options.VectorFile = None,
    encoder: Annotated[str | None, Option(metavar="NAME", help="A sentence-transformers model, for plus.")] = None,
    language_model: Annotated[
        str | None,
        Option(
            metavar="NAME", help="A masked model that reads the terms' sentences; '' for none. ModernBERT by default."
        ),
    ] = None,
    patterns_path: options.PatternFile = None,
    language: options.Language = "en",
    corpus_options: CorpusOptions,
    hierarchy: HierarchyOptions,
    seed: options.Seed = 0,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    device: options.Device = "cpu",
) -> None:
    """Learn from a corpus and training pairs, and save a model.

    --with and the options for a hierarchy table apply to the first --train file.
    """
    from epboxe.core.serialization import DISCOVERER
    from epboxe.discovery.discoverer import Discoverer
    from epboxe.discovery.persistence import read_saved_decisions

    check_model_output(
        model_directory,
        *(corpus_paths or ()),
        *(train_paths or ()),
        *(hierarchy.extra_paths or ()),
        vocabulary_path,
        term_options.terms_path,
        vectors_path,
        patterns_path,
        kind=DISCOVERER,
    )
    model = Discoverer.fit(
        corpus_options.open_corpus(corpus_paths) if corpus_paths else None,
        hierarchy.read_pair_sources(train_paths, language) or None,
        vocabulary_path,
        term_options.read_terms(),
        method,
        vectors=vectors_path,
        encoder=encoder,
        language_model=language_model,
        patterns=patterns_path,
        language=language,
        seed=seed,
        workers=workers,
        scheduler=scheduler,
        device=device,
        decisions=read_saved_decisions(model_directory),
    )
    model.save(model_directory)
    if model.terms and (absent_count := int((model.coverage()["mentions"] == 0).sum())):
        log.info(f"the corpus never mentions {absent_count:,} of your {len(model.terms):,} terms; see epboxe coverage")
    log.info(f"saved {model} in {model_directory}")


@commands.command("discover")
@expand_option_groups
def discover_hypernyms(
    *,
    model_directory: options.ModelArgument,
    labels: options.TermsArgument = None,
    term_options: TermOptions,
    top_k: options.TopK = 15,
    min_probability: options.MinProbability = None,
    output_format: Annotated[
        Literal["table", "tsv", "csv", "xlsx", "jsonl", "json", "semeval"] | None,
        Option("--format", help=options.FORMAT_HELP),
    ] = None,
    output: OutputOptions,
    device: options.Device = "cpu",
) -> None:
    """Rank the hypernyms of terms."""
    from epboxe.discovery.discoverer import Discoverer
    from epboxe.discovery.prediction import predict_hypernyms
    from epboxe.exports import write_rows

    is_semeval = output_format == "semeval"
    table_format = output.resolve_table_format("tsv" if is_semeval else output_format)
    output.check_path(model_directory, term_options.terms_path)
    terms = term_options.read_terms(labels, keep_lines=is_semeval)
    if terms is None:
        raise EpboxeError("no terms to ask about: name some, or give a file with --terms")
    model = Discoverer.load(model_directory, device)
    if is_semeval:
        rankings = predict_hypernyms(model, terms, top_k, min_probability=min_probability)
        rows = ([prediction.hypernym.label for prediction in ranking] for ranking in rankings)
        write_rows(rows, output.output_path, force=output.force)
    else:
        output.write_table(model.discover(terms, top_k, min_probability=min_probability), table_format)


@commands.command("explain")
def explain_pair(
    model_directory: options.ModelArgument,
    term: Annotated[str, Argument(help="The term to explain.")],
    hypernym: Annotated[str | None, Argument(help="One candidate; else the best answers.")] = None,
    top_k: options.TopK = 5,
    device: options.Device = "cpu",
) -> None:
    """Show the evidence for a pair, or for each of a term's best answers."""
    from epboxe.discovery.discoverer import Discoverer

    print(Discoverer.load(model_directory, device).explain(term, hypernym, top_k))


@commands.command("coverage")
@expand_option_groups
def show_coverage(
    *,
    model_directory: options.ModelArgument,
    labels: options.TermsArgument = None,
    term_options: TermOptions,
    output_format: options.TableFormat = None,
    output: OutputOptions,
) -> None:
    """Show what the corpus says about each term; by default, about those given to fit."""
    from epboxe.discovery.discoverer import Discoverer

    table_format = output.resolve_table_format(output_format)
    output.check_path(model_directory, term_options.terms_path)
    model = Discoverer.load(model_directory)
    output.write_table(model.coverage(term_options.read_terms(labels)), table_format)


@commands.command("review")
@expand_option_groups
def write_review(
    *,
    model_directory: options.ModelArgument,
    labels: options.TermsArgument = None,
    term_options: TermOptions,
    top_k: options.TopK = 5,
    min_probability: options.MinProbability = None,
    output_format: options.TableFormat = None,
    output: OutputOptions,
    device: options.Device = "cpu",
) -> None:
    """Write suggestions with their evidence, to be marked and given back to fit as --train."""
    from epboxe.discovery.discoverer import Discoverer

    table_format = output.resolve_table_format(output_format, stdout_format="csv")
    output.check_path(model_directory, term_options.terms_path)
    model = Discoverer.load(model_directory, device)
    output.write_table(model.review(term_options.read_terms(labels), top_k, min_probability), table_format)


@commands.command("decisions")
@expand_option_groups
def manage_decisions(
    *,
    model_directory: options.ModelArgument,
    term: options.TermArgument = None,
    hypernym: options.HypernymArgument = None,
    withdraw: Annotated[bool, Option("--withdraw", help="Take back those on the term, or on the pair.")] = False,
    output_format: options.TableFormat = None,
    output: OutputOptions,
) -> None:
    """Show the review decisions that a model keeps, or withdraw some."""
    from epboxe.discovery.discoverer import Discoverer

    table_format = output.resolve_table_format(output_format)
    output.check_path(model_directory)
    model = Discoverer.load(model_directory)
    if not withdraw:
        output.write_table(model.decisions(term, hypernym), table_format)
        return
    if term is None:
        raise EpboxeError("name the term whose decisions to withdraw; to start with none, fit into a new directory")
    withdrawn_decisions = model.withdraw(term, hypernym)
    output.write_table(withdrawn_decisions, table_format)
    model.save(model_directory)
    log.info(f"withdrew {len(withdrawn_decisions):,}; the ranking of other terms forgets them at the next fit")
