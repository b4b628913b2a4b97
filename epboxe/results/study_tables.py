"""Tables of the stored studies. In every function, a study in the optional directory `out` replaces the project's.

A study names each variant `SYSTEM, CHANGE`, such as `EP, a true softmax`, and the unchanged system `SYSTEM`.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from epboxe.core.storage import PathLike
from epboxe.results.formatting import figures_table, format_scores
from epboxe.results.store import HEADLINE, NAMES, PUBLISHED, study


def study_table(tasks: Sequence[str], name: str, out: PathLike | None = None, system: str = "") -> pd.DataFrame:
    "Return MRR / MAP / P@5 on `tasks` for each variant in the study `name`, or only for the variants of `system`."
    columns = {}
    for task in tasks:
        study_results = study(task, name, out)
        rows = study_results["rows"]
        columns[f"{task} ({study_results['corpus']})"] = {
            variant: format_scores([row[metric] for metric in HEADLINE]) for variant, row in rows.items()
        }
        if recalls := {variant: f"{row['recall']:.1f}" for variant, row in rows.items() if "recall" in row}:
            columns[f"{task} candidate recall"] = recalls
    table = pd.DataFrame(columns).fillna("").reset_index(names="variant")
    return table[table["variant"].str.partition(",")[0] == system] if system else table


def _format_effect(rows: Mapping[str, Mapping[str, float]], variant: str) -> str:
    "Format the MRR / MAP that the unchanged system gains over `variant`, given the scores in `rows`."
    system = variant.partition(",")[0]
    return " / ".join(f"{rows[system][metric] - rows[variant][metric]:+z.1f}" for metric in ("MRR", "MAP"))


def effects(
    tasks: Sequence[str], studies: Sequence[str], changes: Mapping[str, str], out: PathLike | None = None
) -> pd.DataFrame:
    """Return the MRR / MAP that each design choice gains on `tasks`.

    `changes` maps the description of a choice to the variant without it, which is in one of `studies`.
    """
    variants = list(changes.values())
    systems, alternatives = zip(*(variant.split(", ", 1) for variant in variants))
    columns: dict[str, Sequence[str]] = {"in": systems, "ours": list(changes), "in place of": alternatives}
    for task in tasks:
        rows = {variant: row for name in studies for variant, row in study(task, name, out)["rows"].items()}
        columns[f"gain on {task}"] = [_format_effect(rows, variant) for variant in variants]
    return pd.DataFrame(columns)


def _describe_data(task: str, statistics: Mapping[str, Any]) -> dict[str, str]:
    "Format the `statistics` of the corpus study of `task`, with the paper's figures in brackets where it has them."
    cells = {name: f"{size:,}" for name, size in statistics["sizes"].items()}
    concept_percentage = f"{statistics['concepts']:.1f}%"
    if published_sizes := PUBLISHED["table 2"].get(task):
        cells = {name: f"{cell} ({published_sizes[name]:,})" for name, cell in cells.items()}
        concept_percentage += f" ({PUBLISHED['table 7'][task]}%)"
    return cells | {
        "concepts among the test terms": concept_percentage,
        "vocabulary": f"{statistics['vocabulary']:,}",
        "corpus": statistics["corpus"],
        "tokens": f"{statistics['tokens']:,}",
        "training terms that it never mentions": f"{statistics['unmentioned']:.1f}%",
    }


def data_sizes(tasks: Sequence[str], out: PathLike | None = None) -> pd.DataFrame:
    "Return the sizes of the splits and the corpus of each of `tasks`, with the paper's figures in brackets."
    columns = {task: _describe_data(task, study(task, "corpus", out)) for task in tasks}
    return pd.DataFrame(columns).reset_index(names="what")


def example_answers(out: PathLike | None = None) -> pd.DataFrame:
    "Return the paper's Table 6, quoted and measured, with the gold hypernyms in Markdown's bold."
    example = study("2B", "example", out)
    gold = example["right"]
    rows = []
    for method, measured in example["answers"].items():
        for origin, hypernyms in (("quoted", PUBLISHED["table 6"][method]), ("ours, tuned", measured)):
            cell = ", ".join(f"**{hypernym}**" if hypernym in gold else hypernym for hypernym in hypernyms)
            rows.append((NAMES[method].removesuffix(", tuned"), origin, cell))
    return pd.DataFrame(rows, columns=["system", "from", "answers"])


def speed_table(cases: Mapping[str, Mapping[str, float]]) -> pd.DataFrame:
    "Tabulate `cases`, each with its `tokens`, seconds `s` and optional `MB`, and their speeds relative to the first."
    speeds = {name: case["tokens"] / case["s"] for name, case in cases.items()}
    reference_speed = next(iter(speeds.values()))
    rows = {}
    for name, case in cases.items():
        rows[name] = {
            "tokens": case["tokens"],
            "s": case["s"],
            "tokens a second": speeds[name],
            "times the first": speeds[name] / reference_speed,
        }
        if "MB" in case:
            rows[name]["peak MB"] = case["MB"]
    return figures_table(rows, "case")


def scaled_up(cases: Mapping[str, Mapping[str, float]], tokens: float, workers: int) -> pd.DataFrame:
    "Extrapolate the measured mining of the whole corpus, in `cases`, linearly to `tokens` tokens on `workers` workers."
    sequential, parallel = cases["whole"], cases["whole, two cores"]
    # `processor s` is the CPU time of the main process, which in the parallel case only reads and merges.
    driver_minutes = parallel["processor s"] / 60
    shard_minutes = (sequential["processor s"] - parallel["processor s"]) / 60
    costs = {
        "mining the shards: core-minutes": shard_minutes,
        f"the same on {workers} workers: minutes": shard_minutes / workers,
        "reading, sending and merging, on your machine: core-minutes": driver_minutes,
        "sentences and their index in the model: GB": sequential["window MB"] / 1000,
        "joined text in the cache: GB": sequential["joined MB"] / 1000,
    }
    return figures_table({name: cost * tokens / sequential["tokens"] for name, cost in costs.items()}, "what", 0)
