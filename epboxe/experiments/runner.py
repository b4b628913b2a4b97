"""Resolve the names of tasks, methods and studies, and compute or display their results."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial
from itertools import groupby
from math import ceil

import pandas as pd

from epboxe import results
from epboxe.core.errors import EpboxeError, log
from epboxe.core.storage import PathLike, read_json
from epboxe.experiments.benchmark import Benchmark, Job, RunResult
from epboxe.experiments.registry import EXPERIMENTS
from epboxe.provenance import get_run_provenance, get_study_provenance

_GPU_STUDIES = ("paper-grid",)  # `all` leaves these out
_DEFAULT_JOB_SECONDS = 60  # the estimate for a job that has no stored result


def _resolve_tasks(names: Sequence[str]) -> list[str]:
    "Return the registered spelling of each task in `names`, ignoring case."
    tasks_by_lowercase = {task.lower(): task for task in EXPERIMENTS}
    for name in names:
        if name.lower() not in tasks_by_lowercase:
            raise EpboxeError(f"there is no task {name!r}; choose from {', '.join(EXPERIMENTS)}")
    return [tasks_by_lowercase[name.lower()] for name in names]


def _expand_name(name: str, choices: Collection[str]) -> list[str]:
    "Return the `choices` that `name` selects: itself, or the group `all` or `speed`."
    if name == "all":
        return [choice for choice in choices if choice not in _GPU_STUDIES]
    if name == "speed":
        return [choice for choice in choices if choice.startswith("speed-")]
    return [name] if name in choices else []


def _select_names(
    names: Sequence[str], choices_by_task: Mapping[str, Collection[str]], option: str
) -> dict[str, list[str]]:
    """Return the choices that `names` select for each task.

    Each name must apply to at least one task. `option` is `method` or `study`, for the error message.
    """
    all_choices = list(dict.fromkeys(choice for choices in choices_by_task.values() for choice in choices))
    for name in names:
        if not _expand_name(name, all_choices):
            hint = f"choose from {', '.join(all_choices)}" if all_choices else f"leave out --{option}"
            raise EpboxeError(f"there is no {option} {name!r} of {' or '.join(choices_by_task)}; {hint}")
    return {
        task: list(dict.fromkeys(choice for name in names for choice in _expand_name(name, choices)))
        for task, choices in choices_by_task.items()
    }


def _select_methods(tasks: Sequence[str], names: Sequence[str]) -> dict[str, list[str]]:
    return _select_names(names, {task: EXPERIMENTS[task].methods for task in tasks}, "method")


def _select_studies(tasks: Sequence[str], names: Sequence[str]) -> dict[str, list[str]]:
    return _select_names(names, {task: EXPERIMENTS[task].studies for task in tasks}, "study")


def _run_method(benchmark: Benchmark, method: str, seed: int) -> RunResult:
    record, predictions = EXPERIMENTS[benchmark.task].run_method(benchmark, method, seed)
    return RunResult({"method": method, "seed": seed} | record, predictions)


def _run_study(benchmark: Benchmark, study: str) -> RunResult:
    return RunResult({"figures": EXPERIMENTS[benchmark.task].studies[study](benchmark)})


def _plan_runs(benchmark: Benchmark, methods: Sequence[str], seed_count: int) -> list[Job]:
    "Return a job for each seed of each of `methods`, or of the task's default methods if that is empty."
    experiment = EXPERIMENTS[benchmark.task]
    jobs = []
    for method in methods or experiment.default_methods or experiment.methods:
        provenance = get_run_provenance(benchmark.task, method)
        for seed in range(1 if method in experiment.deterministic_methods else seed_count):
            compute = partial(_run_method, benchmark, method, seed)
            jobs.append(Job(benchmark, f"{method}/seed{seed}", provenance, compute))
    return jobs


def _plan_studies(benchmark: Benchmark, studies: Sequence[str]) -> list[Job]:
    "Return a job for each of `studies`."
    jobs = []
    for study in studies:
        provenance = get_study_provenance(benchmark.task, study)
        jobs.append(Job(benchmark, f"studies/{study}", provenance, partial(_run_study, benchmark, study)))
    return jobs


def _estimate_seconds(job: Job) -> float:
    "Return the time that the project's stored result of `job` took; the first seed stands for every seed."
    directory = job.name.partition("/")[0]
    name = job.name if directory == "studies" else f"{directory}/seed0"
    path = next(results.STORED.glob(f"{job.benchmark.task}/*/{name}.json"), None)
    if path is None:
        return _DEFAULT_JOB_SECONDS
    seconds = read_json(path)["seconds"]
    if not isinstance(seconds, dict):
        return seconds
    return seconds.get("total", sum(seconds.values()))


def _check_accepts_corpus(tasks: Sequence[str]) -> None:
    supported_tasks = [task for task, experiment in EXPERIMENTS.items() if experiment.accepts_corpus]
    for task in tasks:
        if task not in supported_tasks:
            raise EpboxeError(f"--corpus is for {', '.join(supported_tasks)}; task {task} has a fixed corpus")


def run(
    tasks: Sequence[str],
    methods: Sequence[str] | None = None,
    seeds: int = 1,
    out: PathLike = "runs",
    *,
    studies: Sequence[str] = (),
    corpus: Sequence[PathLike] = (),
    device: str = "cpu",
) -> None:
    """Compute runs or studies, and store them. Those that are already stored and current are skipped.

    A task whose data is unavailable is skipped with a warning; if nothing else is left to run, that is an error.

    - `tasks`: task names, such as `2B` or `trees-en`.
    - `methods`: method names, or `all`. Each runs on every task that has it. The default is the paper's methods for
      SemEval, and all methods for the other tasks.
    - `seeds`: the number of seeds for each method that draws random numbers.
    - `out`: the output directory.
    - `studies`: study names to run instead of methods. `speed` selects the speed studies, and `all` every study that
      needs no GPU.
    - `corpus`: files or directories of your own text, for the HypeNET and verb tasks.
    - `device`: the torch device.
    """
    tasks = _resolve_tasks(tasks)
    if corpus:
        _check_accepts_corpus(tasks)
    names_by_task = _select_studies(tasks, studies) if studies else _select_methods(tasks, methods or ())
    jobs: list[Job] = []
    data_errors: list[EpboxeError] = []
    for task, names in names_by_task.items():
        benchmark = EXPERIMENTS[task].benchmark_class(task, corpus, device)
        try:
            benchmark.check_data()
        except EpboxeError as error:
            data_errors.append(error)
            continue
        if studies:
            jobs += _plan_studies(benchmark, names)
        elif names or not methods:
            jobs += _plan_runs(benchmark, names, seeds)
    if data_errors and not jobs:
        raise data_errors[0]
    for data_error in data_errors:
        log.warning(f"skipped: {data_error}")
    minutes = ceil(sum(map(_estimate_seconds, jobs)) / 60)
    log.warning(f"about {minutes} min on two cores, and more for text that is not yet mined or parsed")
    for job in jobs:
        job.run(out)


def overviews(
    tasks: Sequence[str], methods: Sequence[str] | None = None, out: PathLike | None = None
) -> list[pd.DataFrame]:
    """Return the published figures beside the stored runs, and log a warning for outdated runs.

    Consecutive tasks of one kind share a table.

    - `tasks`: task names, such as `2B` or `trees-en`.
    - `methods`: the methods to show; by default all.
    - `out`: a directory of your own runs, which appear as additional rows.
    """
    methods_by_task = _select_methods(_resolve_tasks(tasks), methods or ())
    for reason, names in results.outdated(list(methods_by_task), out).items():
        log.warning(f"outdated, since {reason}: {', '.join(names)}")
    selected_tasks = [task for task, task_methods in methods_by_task.items() if task_methods or not methods]
    tables = []
    for build_overview, group in groupby(selected_tasks, lambda task: EXPERIMENTS[task].build_overview):
        task_tables = [build_overview([task], methods_by_task[task], out) for task in group]
        tables.append(pd.concat(task_tables, ignore_index=True))
    return tables
