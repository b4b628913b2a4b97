"""Load stored runs, studies and published figures."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np

from epboxe.core.errors import EpboxeError
from epboxe.core.storage import Array, PathLike, read_json
from epboxe.provenance import explain_outdated

_PACKAGE_DIRECTORY = Path(str(files("epboxe")))
_WHEEL_RESULTS = _PACKAGE_DIRECTORY / "stored"  # a wheel ships the JSON files of data/results here
STORED = _WHEEL_RESULTS if _WHEEL_RESULTS.is_dir() else _PACKAGE_DIRECTORY.parent / "data" / "results"
PUBLISHED = read_json(_PACKAGE_DIRECTORY / "published.json")
HEADLINE = ("MRR", "MAP", "P@5")  # the metrics that the tables show
CORPORA = {"2A": "medical", "2B": "music", "1A": "general"}  # the corpus of the project's runs, by task
# The display name of each SemEval method.
NAMES = {row["method"]: row["system"] for row in PUBLISHED["rows"] if row["method"]} | {
    "ep": "EP, tuned",
    "boxe": "BoxE, tuned",
    "ep-boxe": "EP-BoxE, tuned",
    "frequent-by-type": "Most frequent, by type",
    "ep-literal": "EP, as written",
    "boxe-literal": "BoxE, as written",
    "ep-boxe-literal": "EP-BoxE, as written",
    "plus": "EP-BoxE+",
    "plus-encoder": "EP-BoxE+ with an encoder",
    "plus-no-wordnet": "EP-BoxE+ without WordNet",
    "plus-no-labels": "EP-BoxE+ without labels",
    "plus-no-labels-no-wordnet": "EP-BoxE+ without labels or WordNet",
}


@dataclass(frozen=True)
class Runs:
    "The runs of one method on one corpus."

    task: str
    corpus: str
    method: str
    origin: str  # "ours" for the project's runs, and "yours" for the user's
    records: list[Any]  # the content of each seed's JSON file

    @property
    def source(self) -> str:
        "The `origin`, followed by `outdated` if any of the runs is."
        return f"{self.origin}, outdated" if any(map(explain_outdated, self.records)) else self.origin

    def per_term(self, metric: str, scorer: str = "2018") -> Array:
        "Return `metric` under `scorer` for each test term, averaged over the seeds: shape (terms,)."
        return np.mean([record["per_term"][scorer][metric] for record in self.records], axis=0)

    def mean(self, metric: str, scorer: str = "2018") -> float:
        "Return `metric` under `scorer`, averaged over the test terms and the seeds."
        return float(np.mean([record["scores"][scorer][metric] for record in self.records]))


def _get_result_directories(user_directory: PathLike | None) -> dict[Path, str]:
    "Return the project's directory of results, then `user_directory` if that is another, each with its origin."
    directories = {STORED.resolve(): "ours"}
    if user_directory is not None:
        directories.setdefault(Path(user_directory).resolve(), "yours")
    return directories


def find_runs(task: str, method: str, out: PathLike | None = None) -> list[Runs]:
    "Return the runs of `method` on `task`, an item for each corpus: the project's, then those in the directory `out`."
    all_runs = []
    for root, origin in _get_result_directories(out).items():
        for directory in sorted(root.glob(f"{task}/*/{method}")):
            if records := [read_json(path) for path in sorted(directory.glob("seed*.json"))]:
                all_runs.append(Runs(task, directory.parent.name, method, origin, records))
    return all_runs


def study(task: str, name: str, out: PathLike | None = None) -> Any:
    "Return the results and `corpus` of the study `name` of `task`: from the directory `out`, or else the project's."
    for root in reversed(_get_result_directories(out)):
        if paths := sorted(root.glob(f"{task}/*/studies/{name}.json")):
            record = read_json(paths[-1])
            return record["figures"] | {"corpus": record["corpus"]}
    raise EpboxeError(f"no {name} study of {task} is stored; run epboxe reproduce {task} --fresh --study {name}")


def outdated(tasks: Sequence[str], out: PathLike | None = None) -> dict[str, list[str]]:
    "Return the names of the outdated runs and studies of `tasks` by reason: those in `out`, then the project's."
    names_by_reason: dict[str, list[str]] = {}
    for root, origin in reversed(_get_result_directories(out).items()):
        owner = "our" if origin == "ours" else "your"
        for path in sorted(path for task in tasks for path in root.glob(f"{task}/*/*/*.json")):
            record = read_json(path)
            if reason := explain_outdated(record):
                name = f"{owner} {record['task']} {record.get('method', path.stem)}"
                names_by_reason.setdefault(reason, []).append(name)
    return {reason: list(dict.fromkeys(names)) for reason, names in names_by_reason.items()}


def quoted(task: str, method: str) -> list[float] | None:
    "Return the published MRR, MAP and P@5 on `task`, or `None`. `method` is our name for a system, or its own."
    for row in PUBLISHED["rows"]:
        if method in (row["method"], row["system"]):
            return row["scores"].get(task)
    return None
