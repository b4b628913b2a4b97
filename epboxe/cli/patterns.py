"""Commands that learn lexical patterns and apply the patterns for verb relations."""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option, Typer

from epboxe.cli import options
from epboxe.cli.groups import expand_option_groups
from epboxe.cli.inputs import CorpusOptions, HierarchyOptions
from epboxe.cli.outputs import OutputOptions
from epboxe.core.errors import EpboxeError

commands = Typer()


@commands.command("patterns")
@expand_option_groups
def write_learned_patterns(
    *,
    corpus_paths: options.CorpusArgument,
    train_paths: Annotated[
        list[Path], Option("--train", metavar="FILE", help="Hypernym pairs; with --verbs, rows of x, y, relation.")
    ],
    verbs: Annotated[bool, Option("--verbs", help="Learn patterns for relations between verbs.")] = False,
    vocabulary_path: Annotated[
        Path | None, Option("--vocab", metavar="FILE", help="Further noun terms to tell apart.")
    ] = None,
    symmetric_relations: Annotated[
        list[str] | None,
        Option("--symmetric", metavar="NAME", help="A symmetric relation; else similar and opposite-of."),
    ] = None,
    top_k: Annotated[
        int | None, Option("--top", min=1, metavar="K", help="Patterns for a relation: 60, or 30 for verbs.")
    ] = None,
    ranking: Annotated[
        Literal["odds", "summed"], Option(help="By the odds ratio, or by the share of all hits.")
    ] = "odds",
    cap: Annotated[int, Option(min=0, metavar="N", help="The most hits that one pair adds; 0 for no limit.")] = 1,
    wildcards: Annotated[bool, Option(help="Let * stand for any one word of a pattern.")] = True,
    language: options.Language = "en",
    corpus_options: CorpusOptions,
    hierarchy: HierarchyOptions,
    output_format: options.TableFormat = None,
    output: OutputOptions,
    workers: options.Workers = None,
) -> None:
    """Learn the patterns that signal a relation: a file for fit and mine, or with --verbs a table for label-verbs.

    --with and the options for a hierarchy table apply to the first --train file.
    """
    from epboxe.exports import get_format_from_suffix, write_text
    from epboxe.methods.pattern_learning.learned_patterns import format_pattern_file, learn_patterns
    from epboxe.methods.pattern_learning.verb_relations import SYMMETRIC, learn_verb_patterns, read_relations

    if verbs and (vocabulary_path or hierarchy.is_used):
        raise EpboxeError("--vocab, --with and the options for a hierarchy table are for nouns: omit them or --verbs")
    if symmetric_relations and not verbs:
        raise EpboxeError("--symmetric is for --verbs: add that option, or omit this one")
    table_format = output.resolve_table_format(output_format)
    corpus = corpus_options.open_corpus(corpus_paths, output.output_path)
    output.check_path(*train_paths, *(hierarchy.extra_paths or ()), vocabulary_path)
    learning_options: dict[str, Any] = {"ranking": ranking, "cap": cap, "wildcards": wildcards, "workers": workers}
    if top_k is not None:
        learning_options["top"] = top_k

    if verbs:
        relations = [row for path in train_paths for row in read_relations(path)]
        table = learn_verb_patterns(corpus, relations, symmetric_relations or SYMMETRIC, **learning_options)
    else:
        sources = hierarchy.read_pair_sources(train_paths, language)
        table = learn_patterns(corpus, sources, vocabulary_path, language=language, **learning_options)

    if verbs or output_format or get_format_from_suffix(output.output_path):
        output.write_table(table, table_format)
    else:
        write_text(format_pattern_file(table), output.output_path, force=output.force, comment="# {}")


@commands.command("label-verbs")
@expand_option_groups
def label_verb_pairs(
    *,
    corpus_paths: options.CorpusArgument,
    pairs_path: Annotated[Path, Option("--pairs", metavar="FILE", help="Two verbs on each row.")],
    patterns_path: Annotated[
        Path, Option("--patterns", metavar="FILE", help="From epboxe patterns --verbs, or written by hand.")
    ],
    corpus_options: CorpusOptions,
    output_format: options.TableFormat = None,
    output: OutputOptions,
    workers: options.Workers = None,
) -> None:
    """Find the relations of verb pairs."""
    from epboxe import label_verbs

    table_format = output.resolve_table_format(output_format)
    corpus = corpus_options.open_corpus(corpus_paths, output.output_path)
    output.check_path(pairs_path, patterns_path)
    output.write_table(label_verbs(corpus, pairs_path, patterns_path, workers), table_format)
