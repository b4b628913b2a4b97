"""The base class of every benchmark, and the job that times and stores one run or study."""

import subprocess
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

from joblib import cpu_count

from epboxe.core.cache import hash_code
from epboxe.core.errors import log
from epboxe.core.progress import stage_seconds, time_stage
from epboxe.core.storage import PathLike, hash_values, read_json, write_json
from epboxe.exports import write_rows
from epboxe.provenance import PROVENANCE_KEY


class RunResult(NamedTuple):
    "The output of one run or study."

    record: dict[str, Any]  # the content of the JSON file: settings and metrics
    predictions: Iterable[Sequence[str]] = ()  # the rows of the text file


def run_timed(compute: Callable[[], RunResult]) -> RunResult:
    "Call `compute`, and add the duration of each stage to its record, unless that has its own `seconds`."
    stage_seconds.clear()
    with time_stage("total"):
        record, predictions = compute()
    seconds = {stage: round(duration, 1) for stage, duration in stage_seconds.items()}
    return RunResult({"seconds": seconds} | record, predictions)


def _get_commit() -> str:
    "Return the Git commit of the package's checkout, or an empty string if it was installed from a wheel."
    checkout = Path(str(files("epboxe"))).parent
    if not (checkout / ".git").exists():
        return ""
    return subprocess.run(["git", "rev-parse", "HEAD"], cwd=checkout, capture_output=True, text=True).stdout.strip()


@dataclass
class Benchmark(ABC):
    "A task with its data."

    task: str
    corpus_paths: Sequence[PathLike] = ()  # the user's text, for a task that accepts one
    device: str = "cpu"

    @cached_property
    def corpus_name(self) -> str:
        "The name of the corpus, which is also the directory of its results."
        return "own"

    @abstractmethod
    def hash_data(self) -> str:
        "Return a hash of the task's data."

    def check_data(self) -> None:  # noqa: B027 (most tasks need no check)
        "Raise `EpboxeError` if the task's data is unavailable, so that the task is skipped."

    @cached_property
    def fingerprint(self) -> str:
        "A hash of the package's code and the task's data, which decides whether a finished job is reused."
        return hash_values(hash_code("."), self.hash_data())


@dataclass(frozen=True)
class Job:
    "One run or study of a benchmark, not yet computed."

    benchmark: Benchmark
    name: str  # `METHOD/seedN` or `studies/STUDY`
    provenance: dict[str, Any]
    compute: Callable[[], RunResult]

    def run(self, output_directory: PathLike) -> None:
        """Compute the result and write it to `TASK/CORPUS/NAME.json` and `.txt` in `output_directory`.

        A result that is already there, from the same code, data and provenance, is reused, so that an interrupted
        command resumes.
        """
        task, corpus_name = self.benchmark.task, self.benchmark.corpus_name
        path = Path(output_directory, task, corpus_name, f"{self.name}.json")
        identity = {"fingerprint": self.benchmark.fingerprint, PROVENANCE_KEY: self.provenance}
        if path.is_file() and identity.items() <= read_json(path).items():
            return
        log.info(f"{task} on the {corpus_name} corpus: {self.name}")
        metadata = {"task": task, "corpus": corpus_name, "commit": _get_commit(), **identity}
        record, predictions = run_timed(self.compute)
        # The record marks the job as finished, so an old one must not survive beside new predictions.
        path.unlink(missing_ok=True)
        if predictions:
            write_rows(predictions, path.with_suffix(".txt"), force=True)
        environment = {"date": f"{datetime.now(UTC):%Y-%m-%d}", "cores": cpu_count()}
        write_json(path, metadata | environment | record, indent=None)
