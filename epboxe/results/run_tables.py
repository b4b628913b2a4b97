"""Tables of the SemEval runs. In every function, `out` is an optional directory of the user's own runs."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from epboxe.core.storage import Array, PathLike
from epboxe.ranking.metrics import bootstrap_interval, run_paired_test
from epboxe.results.formatting import format_scores
from epboxe.results.store import CORPORA, HEADLINE, NAMES, PUBLISHED, Runs, find_runs, quoted

_SCORERS = ("2018", "2019")
_MIN_SHOWN_P_VALUE = 0.001


def _iter_runs(task: str, methods: Sequence[str], user_directory: PathLike | None) -> Iterator[Runs]:
    for method in methods:
        yield from find_runs(task, method, user_directory)


def _format_system_name(runs: Runs) -> str:
    "Return the display name of the method of `runs`, with their source and corpus unless they are ours and current."
    name, source = NAMES[runs.method], runs.source
    return name if source == "ours" else f"{name} ({source}: {runs.corpus})"


def _format_interval(term_scores: Array) -> str:
    "Format the mean of `term_scores` with its 95% bootstrap interval."
    low, high = bootstrap_interval(term_scores)
    return f"{term_scores.mean():.1f} [{low:.1f}, {high:.1f}]"


def _format_gain(term_scores: Array, baseline_scores: Array) -> str:
    "Format the mean of `term_scores` minus `baseline_scores`, with the p-value of a paired test."
    p_value = run_paired_test(term_scores, baseline_scores)
    significance = f"p < {_MIN_SHOWN_P_VALUE}" if p_value < _MIN_SHOWN_P_VALUE else f"p = {p_value:.3f}"
    return f"{(term_scores - baseline_scores).mean():+z.1f} ({significance})"


def overview(tasks: Sequence[str], methods: Sequence[str] | None = None, out: PathLike | None = None) -> pd.DataFrame:
    "Return a row for each published figure and each set of runs of `methods` (by default all) on `tasks`."
    score_columns = {f"{metric} {scorer}": (metric, scorer) for scorer in _SCORERS for metric in HEADLINE}
    rows: list[dict[str, Any]] = []
    for task, method in product(tasks, methods or NAMES):
        labels = {"task": task, "method": method}
        if published_scores := quoted(task, method):  # these all used the 2018 scorer
            rows.append(
                {**labels, "from": "quoted", "corpus": "official", **dict(zip(score_columns, published_scores))}
            )
        for runs in find_runs(task, method, out):
            scores = {column: round(runs.mean(metric, scorer), 2) for column, (metric, scorer) in score_columns.items()}
            rows.append({**labels, "from": runs.source, "corpus": runs.corpus, "seeds": len(runs.records), **scores})
    columns = ["task", "method", "from", "corpus", "seeds", *score_columns]
    return pd.DataFrame(rows, columns=columns).astype({"seeds": "Int64"})


def comparison(task: str, methods: Sequence[str], out: PathLike | None = None) -> pd.DataFrame:
    """Return the published scores of `methods` on `task` beside the measured ones, with 95% bootstrap intervals.

    `methods` may include published systems that have no runs. A dagger marks a system that the paper lacks.
    """
    paper_systems = {row["method"] or row["system"] for row in PUBLISHED["rows"] if "paper" in row["source"]}
    rows = []
    for method in methods:
        published_name = method.removesuffix("-literal")
        marker = "" if published_name in paper_systems else " †"
        published = {"quoted: MRR / MAP / P@5": format_scores(quoted(task, published_name), 2)}
        method_runs = find_runs(task, method, out)
        if not method_runs:
            rows.append({"system": NAMES.get(method, method) + marker} | published)
        for runs in method_runs:
            measured = {f"ours: {metric}": _format_interval(runs.per_term(metric)) for metric in HEADLINE}
            measured["ours, 2019 scorer"] = format_scores([runs.mean(metric, "2019") for metric in HEADLINE])
            rows.append({"system": _format_system_name(runs) + marker} | published | measured)
    return pd.DataFrame(rows).fillna("")


def gains(tasks: Sequence[str], pairs: Sequence[tuple[str, str]], out: PathLike | None = None) -> pd.DataFrame:
    """Return the gain on `tasks` of the first method over the second in each of `pairs`, with a paired test over terms.

    Only runs of the same origin and corpus are compared.
    """
    rows = []
    for task, (method, baseline) in product(tasks, pairs):
        for runs, baseline_runs in product(find_runs(task, method, out), find_runs(task, baseline, out)):
            if (runs.corpus, runs.origin) != (baseline_runs.corpus, baseline_runs.origin):
                continue
            row = {"task": task, "gain of": _format_system_name(runs), "over": NAMES[baseline]}
            for metric in HEADLINE:
                row[metric] = _format_gain(runs.per_term(metric), baseline_runs.per_term(metric))
            rows.append(row)
    return pd.DataFrame(rows)


def by_group(task: str, methods: Sequence[str], grouping: str, out: PathLike | None = None) -> pd.DataFrame:
    "Return MRR / MAP / P@5 of `methods` on `task` for each group of test terms. `grouping` is `type` or `mentions`."
    rows = []
    for runs in _iter_runs(task, methods, out):
        term_groups = np.array(runs.records[0]["groups"][grouping])
        row = {"system": _format_system_name(runs)}
        for group, term_count in zip(*np.unique(term_groups, return_counts=True)):
            scores = [runs.per_term(metric)[term_groups == group].mean() for metric in HEADLINE]
            row[f"{group} ({term_count} terms)"] = format_scores(scores)
        rows.append(row)
    return pd.DataFrame(rows).fillna("")


def recorded(tasks: Sequence[str], methods: Sequence[str], part: str, out: PathLike | None = None) -> pd.DataFrame:
    "Return the median over seeds of one `part` of the records of `methods` on `tasks`, such as `memory` or `quality`."
    rows = []
    for task in tasks:
        for runs in _iter_runs(task, methods, out):
            medians = pd.DataFrame([record[part] for record in runs.records]).median().round(1)
            rows.append({"task": task, "system": _format_system_name(runs)} | medians.to_dict())
    return pd.DataFrame(rows)


def headlines(tasks: Sequence[str], methods: Sequence[str]) -> pd.DataFrame:
    "Return MRR / MAP / P@5 on `tasks` under the 2018 scorer: the paper's EP-BoxE, then our runs of `methods`."
    rows = {"EP-BoxE, quoted from the paper": [format_scores(quoted(task, "ep-boxe")) for task in tasks]}
    for method in methods:
        # Without the suffix, CRIM's row would be taken for its published figures.
        name = f"{NAMES[method]}, our run" if method == "crim" else NAMES[method]
        rows[name] = [
            format_scores([runs.mean(metric) for runs in find_runs(task, method) for metric in HEADLINE])
            for task in tasks
        ]
    return pd.DataFrame(rows, [f"{CORPORA[task]} ({task})" for task in tasks]).T.reset_index(names="system")
