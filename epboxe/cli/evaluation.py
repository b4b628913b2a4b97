"""Commands that score predictions, and show or rerun the experiments."""

import json
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, Typer

from epboxe.core.errors import EpboxeError

commands = Typer()

DEFAULT_TASKS = ("2A", "2B")


def _read_aligned_rows(gold_path: Path, predictions_path: Path) -> tuple[list[list[str]], list[list[str]]]:
    """Read the gold and predicted hypernyms of each term, ignoring blank lines after the last gold row."""
    from epboxe.spreadsheets.parsing import read_rows

    gold_rows = read_rows(gold_path)
    predicted_rows = read_rows(predictions_path)
    while gold_rows and not gold_rows[-1]:
        gold_rows.pop()
    if predicted_rows and predicted_rows[0][:3] == ["term", "rank", "hypernym"]:
        raise EpboxeError(f"{predictions_path}: a table of answers; write it with epboxe discover --format semeval")
    term_count = len(gold_rows)
    if not term_count or len(predicted_rows) < term_count or any(predicted_rows[term_count:]):
        raise EpboxeError(
            f"{gold_path} has {term_count} lines and {predictions_path} has {len(predicted_rows)}: "
            "both need one line for each term"
        )
    return gold_rows, predicted_rows[:term_count]


@commands.command("score")
def print_scores(
    gold_path: Annotated[
        Path, Argument(metavar="GOLD", help="The gold hypernyms: a line for each term, separated by tabs.")
    ],
    predictions_path: Annotated[
        Path, Argument(metavar="PREDICTIONS", help="The answers in the same format, the best first.")
    ],
    output_format: Annotated[
        Literal["table", "json"], Option("--format", help="For reading, or for a program.")
    ] = "table",
) -> None:
    """Score predictions in SemEval's format under both official scorers."""
    import pandas as pd

    from epboxe.exports import write_table
    from epboxe.ranking.metrics import score_predictions

    scores = score_predictions(*_read_aligned_rows(gold_path, predictions_path))
    if output_format == "json":
        print(json.dumps(scores))
    else:
        write_table(pd.DataFrame(scores).T.round(3).reset_index(names="scorer"), "table")


@commands.command("reproduce")
def reproduce_results(
    tasks: Annotated[
        list[str] | None,
        Argument(
            metavar="[TASK]...",
            help="2A, 2B, 1A, trees-en, trees-zh, hypenet-rnd, hypenet-lex, verbs or placement; else 2A and 2B.",
        ),
    ] = None,
    methods: Annotated[
        list[str] | None, Option("--method", help="Only this method; 'all' adds plus and the baselines.")
    ] = None,
    fresh: Annotated[bool, Option("--fresh", help="Compute from the corpus instead of reading stored runs.")] = False,
    output_directory: Annotated[Path, Option("--out", metavar="DIR", help="The directory of your runs.")] = Path(
        "runs"
    ),
    seed_count: Annotated[int, Option("--seeds", min=1, metavar="N", help="Seeds to run with --fresh.")] = 1,
    studies: Annotated[
        list[str] | None, Option("--study", help="With --fresh, run this study instead; or 'all'.")
    ] = None,
    corpus_paths: Annotated[
        list[Path] | None, Option("--corpus", metavar="PATH", help="Your own text, for HypeNET and verbs.")
    ] = None,
    device: Annotated[str, Option(help="The torch device for trees and HypeNET.")] = "cpu",
) -> None:
    """Show the published results beside ours."""
    from epboxe import experiments
    from epboxe.exports import write_table

    if studies and not fresh:
        raise EpboxeError("--study runs with --fresh; the stored studies are on the documentation's pages")
    if corpus_paths and not fresh:
        raise EpboxeError("--corpus is for runs with --fresh")
    tasks = tasks or list(DEFAULT_TASKS)
    if fresh:
        experiments.run(
            tasks,
            methods,
            seed_count,
            output_directory,
            studies=studies or (),
            corpus=corpus_paths or (),
            device=device,
        )
    if not studies:
        for table in experiments.overviews(tasks, methods, output_directory):
            write_table(table, "table")
