"""The splits, vocabularies and corpora of SemEval-2018 Task 9, from the data directory or by download.

The task (Camacho-Collados et al., 2018) states no licence, so the project holds none of its data, only a manifest with
the URL, checksum and credit of each file. The data directory, which `EPBOXE_DATA` names, is only ever read; what it
lacks is downloaded to the cache.
"""

import json
import os
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

from epboxe.core.cache import get_cache_root
from epboxe.core.errors import EpboxeError
from epboxe.datasets.downloads import download_file, rebuild_corpus

TASKS = ("2A", "2B", "1A")
SPLITS = ("training", "trial", "test")


def load_manifest() -> Any:
    "Return the package's `manifest.json`, which lists the source of every data file."
    return json.loads((files("epboxe") / "manifest.json").read_bytes())


def _get_task_manifest(task: str) -> Any:
    if task not in TASKS:
        raise EpboxeError(f"there is no task {task!r}: choose one of {', '.join(TASKS)}")
    return load_manifest()["tasks"][task]


def find_local_data(*names: str) -> Path | None:
    "Return the first of the relative paths in `names` that exists in the data directory, or `None`."
    if not os.environ.get("EPBOXE_DATA"):
        return None
    directory = Path(os.environ["EPBOXE_DATA"]).expanduser()
    if not directory.is_dir():
        raise EpboxeError(
            f"EPBOXE_DATA names {directory}, which is not a directory: correct it, or unset it to download"
        )
    return next((directory / name for name in names if (directory / name).exists()), None)


def get_data_file(name: str) -> Path:
    "Return the path of `name` in the data directory, for a file that cannot be downloaded."
    path = find_local_data(name)
    if path is None:
        raise EpboxeError(f"this needs {name}: set EPBOXE_DATA to a directory that has it")
    return path


def _fetch_release_file(name: str) -> Path:
    "Return a local copy of the file with the path `name` in the task's official release."
    release = load_manifest()["release"]
    relative_path = f"{release['folder']}/{name}"
    if local_path := find_local_data(relative_path):
        return local_path
    return download_file(release["url"] + name, release["sha256"][name], get_cache_root() / "data" / relative_path)


@dataclass(frozen=True)
class Split:
    "The terms of a split, with the type (`Concept` or `Entity`) and the gold hypernyms of each."

    terms: list[str]
    types: list[str]
    gold: list[list[str]]


def _read_tab_separated(path: Path) -> list[list[str]]:
    "Split each line of `path` at tabs. pandas would take the vocabulary words `nan` and `null` for missing values."
    with path.open(encoding="utf-8") as file:
        return [line.strip().split("\t") for line in file]


def load_split(task: str, split: str) -> Split:
    "Load a `split` of `task`: `training`, `trial` or `test`."
    if split not in SPLITS:
        raise EpboxeError(f"there is no split {split!r}: choose one of {', '.join(SPLITS)}")
    stem = f"{_get_task_manifest(task)['name']}.{split}"
    term_path = _fetch_release_file(f"{split}/data/{stem}.data.txt")
    gold_path = _fetch_release_file(f"{split}/gold/{stem}.gold.txt")
    term_rows, gold = _read_tab_separated(term_path), _read_tab_separated(gold_path)
    if len(term_rows) != len(gold):
        mismatch = f"{gold_path} has {len(gold)} lines for {len(term_rows)} in {term_path.name}"
        raise EpboxeError(f"{mismatch}: restore both files")
    # The type is the last field: one line of the medical training data has a stray field before it.
    return Split([row[0] for row in term_rows], [row[-1] for row in term_rows], gold)


def load_vocabulary(task: str) -> list[str]:
    "Load the candidate hypernyms of `task`."
    path = _fetch_release_file(f"vocabulary/{_get_task_manifest(task)['name']}.vocabulary.txt")
    return [row[0] for row in _read_tab_separated(path) if row[0]]


@dataclass(frozen=True)
class BenchmarkCorpus:
    "The files of a task's corpus."

    name: str  # also the directory of its results
    paths: list[Path]
    public: bool  # whether anyone can obtain the text, and so refit


def _find_official_archive(task: str) -> Path | None:
    name = _get_task_manifest(task)["corpora"]["official"]["file"]
    return find_local_data(name, f"corpora/{name}")


def get_default_corpus(task: str) -> str:
    "Return the name of the default corpus of `task`: `official` if the data directory has it. Downloads nothing."
    return "official" if _find_official_archive(task) else str(_get_task_manifest(task)["fallback"])


def _find_local_corpus(task: str, name: str) -> list[Path]:
    "Return the files of the corpus `name` of `task` in the data directory, if any."
    if name == "official":
        archive = _find_official_archive(task)
        return [archive] if archive else []
    directory = find_local_data(f"corpora/{name}")
    return sorted(path for path in directory.glob("[!.]*") if path.is_file()) if directory else []


def has_corpus(task: str) -> bool:
    "Return whether the default corpus of `task` is in the data directory or can be downloaded. Downloads nothing."
    name = get_default_corpus(task)
    return "pieces" in _get_task_manifest(task)["corpora"][name] or bool(_find_local_corpus(task, name))


def find_corpus(task: str, name: str | None = None) -> BenchmarkCorpus:
    "Return the corpus `name` of `task`, or its default corpus. The music corpus is downloaded if necessary."
    sources = _get_task_manifest(task)["corpora"]
    corpus_name = name or get_default_corpus(task)
    if corpus_name not in sources:
        raise EpboxeError(f"task {task} has no corpus {corpus_name!r}: choose {' or '.join(sources)}")
    source = sources[corpus_name]
    if paths := _find_local_corpus(task, corpus_name):
        return BenchmarkCorpus(corpus_name, paths, source["public"])
    if "pieces" in source:
        return BenchmarkCorpus(corpus_name, [rebuild_corpus(source)], source["public"])
    if name in (None, "official"):
        problem = f"task {task} needs its official corpus"
    else:
        problem = f"the corpus {name!r} is not in the data directory and is not published, so use the official one"
    official = sources["official"]
    raise EpboxeError(
        f"{problem}: download {official['file']} in a browser from {official['url']} "
        "and set EPBOXE_DATA to the directory that holds it"
    )
