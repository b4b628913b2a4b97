"""The command that places new terms in an existing ontology, and writes the import file."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option, Typer

from epboxe.cli import options
from epboxe.cli.groups import expand_option_groups
from epboxe.cli.inputs import CorpusOptions, HierarchyOptions, TermOptions
from epboxe.cli.outputs import OutputOptions

if TYPE_CHECKING:
    import pandas as pd

commands = Typer()


def _write_proposals(proposals: pd.DataFrame, table_format: str, output: OutputOptions) -> None:
    """Write `proposals`: a summary for the screen, a review file for spreadsheets, and all columns otherwise."""
    from epboxe.review.proposal_tables import add_decision_column, get_summary_columns

    if table_format == "table":
        proposals = proposals[get_summary_columns(proposals)]
    elif table_format in ("csv", "xlsx"):
        proposals = add_decision_column(proposals)
    output.write_table(proposals, table_format)


@commands.command("place")
@expand_option_groups
def place_terms(
    *,
    ontology_path: Annotated[Path, Argument(metavar="ONTOLOGY", help="OBO, OWL, SKOS, a table or an outline.")],
    labels: options.TermsArgument = None,
    term_options: TermOptions,
    corpus_paths: Annotated[
        list[Path] | None, Option("--corpus", metavar="PATH", help="Text that mentions the terms.")
    ] = None,
    train_paths: Annotated[
        list[Path] | None, Option("--train", metavar="FILE", help="Earlier proposals, with decisions.")
    ] = None,
    top_k: options.TopK = 5,
    min_probability: options.MinProbability = None,
    output_format: Annotated[
        Literal["table", "tsv", "csv", "xlsx", "jsonl", "json", "robot", "kgcl", "kgcl-java", "obo", "skos"] | None,
        Option("--format", help="Proposals as a table, or a file to import."),
    ] = None,
    output: OutputOptions,
    first_id: Annotated[str | None, Option(metavar="ID", help="The first ID to assign in an import file.")] = None,
    base: options.Base = None,
    language: Annotated[str, Option(metavar="CODE", help="Of the terms, and of the labels to use.")] = "en",
    encoder: options.Encoder = None,
    corpus_options: CorpusOptions,
    hierarchy: HierarchyOptions,
    seed: options.Seed = 0,
    device: options.Device = "cpu",
) -> None:
    """Propose parents for new terms in an existing ontology."""
    from epboxe.placement.proposals import place_batch
    from epboxe.review import additions
    from epboxe.review.requests import load_requests

    corpus = corpus_options.open_corpus(corpus_paths, output.output_path) if corpus_paths else None
    output.check_path(ontology_path, *(hierarchy.extra_paths or ()), term_options.terms_path, *(train_paths or ()))
    import_format = additions.resolve_import_format(output_format, output.output_path)
    file_format = import_format or output.resolve_table_format(output_format)
    ontology = hierarchy.read_ontology(ontology_path, language.replace("_", "-"), base)
    batch = load_requests(
        ontology,
        term_options.terms_path,
        train_paths,
        labels=labels or (),
        sheet=term_options.sheet,
        column=term_options.column,
    )
    id_options: dict[str, Any] = {"first_id": first_id, "base": base}
    if import_format and batch.has_reviews:
        additions.write_accepted_terms(batch, import_format, output.output_path, force=output.force, **id_options)
        return
    if import_format:
        additions.check_import_options(ontology, import_format, **id_options)
    proposals = place_batch(
        batch, corpus, top_k, min_probability=min_probability, encoder=encoder, seed=seed, device=device
    )
    if import_format:
        additions.write_additions(
            ontology, proposals, import_format, output.output_path, force=output.force, **id_options
        )
    else:
        _write_proposals(proposals, file_format, output)
