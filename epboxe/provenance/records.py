"""Build the provenance entry of a run or study, and compare a stored entry with the current one."""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from epboxe.core.errors import EpboxeError
from epboxe.core.storage import hash_file, hash_values
from epboxe.provenance.methods import METHOD_VERSIONS, describe_method
from epboxe.provenance.studies import get_study_dependencies

PROVENANCE_KEY = "recipe"  # in the JSON file of a run or study
PACKAGE_DIRECTORY = Path(str(files("epboxe")))
_MAX_REPORTED_DIFFERENCES = 3

type Provenance = dict[str, Any]


@cache
def _hash_data_file(path: Path, modification_time: int, size: int) -> str:
    "Hash the content of `path`, ignoring the line ends of text. `modification_time` and `size` only key the cache."
    if path.suffix in (".txt", ".json"):
        return hash_values(path.read_text(encoding="utf-8"))
    return hash_file(path)


def _hash_data_files(patterns: Sequence[str]) -> dict[str, str]:
    "Return the hash of each file that matches one of the glob `patterns`, by its path in the package."
    hashes = {}
    for pattern in patterns:
        for path in sorted(PACKAGE_DIRECTORY.glob(pattern, case_sensitive=True)):
            status = path.stat()
            name = path.relative_to(PACKAGE_DIRECTORY).as_posix()
            hashes[name] = _hash_data_file(path, status.st_mtime_ns, status.st_size)
    return hashes


def get_run_provenance(task: str, method: str) -> Provenance:
    "Return the version, settings and data files with which `method` runs on `task` today."
    description = describe_method(task, method)
    return {
        "version": METHOD_VERSIONS[description.algorithm],
        "settings": json.loads(json.dumps(description.settings)),  # as it is read back: tuples become lists
        "files": _hash_data_files(description.data_files),
    }


def get_study_provenance(task: str, study: str) -> Provenance:
    "Return the version of `study`, and the provenance on `task` of each method that it uses."
    methods, version = get_study_dependencies(study)
    return {
        "version": version,
        "study": study,
        "methods": {method: get_run_provenance(task, method) for method in methods},
    }


def _flatten_settings(settings: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    "Return the values in the nested `settings` under dotted names, such as `boxes.margin`."
    values: dict[str, Any] = {}
    for name, value in settings.items():
        if isinstance(value, dict):
            values |= _flatten_settings(value, f"{prefix}{name}.")
        else:
            values[prefix + name] = value
    return values


def _compare_settings(stored: Mapping[str, Any], current: Mapping[str, Any]) -> Iterator[str]:
    stored, current = _flatten_settings(stored), _flatten_settings(current)
    for name in {**stored, **current}:
        if name not in current:
            yield f"the setting {name} no longer exists"
        elif name not in stored:
            yield f"the setting {name} is new"
        elif stored[name] != current[name]:
            yield f"the setting {name} was {stored[name]!r} and is now {current[name]!r}"


def _compare_runs(stored: Provenance, current: Provenance) -> Iterator[str]:
    if stored["version"] != current["version"]:
        yield f"the method version was {stored['version']} and is now {current['version']}"
    yield from _compare_settings(stored["settings"], current["settings"])
    for name, file_hash in current["files"].items():
        if stored["files"].get(name) != file_hash:
            yield f"the file epboxe/{name} has changed"


def _compare_studies(stored: Provenance, current: Provenance) -> Iterator[str]:
    if stored["version"] != current["version"]:
        yield f"the study version was {stored['version']} and is now {current['version']}"
    for method, provenance in current["methods"].items():
        if method in stored["methods"]:
            yield from _compare_runs(stored["methods"][method], provenance)
        else:
            yield f"the study now also uses the method {method}"


def _find_differences(record: Mapping[str, Any]) -> Iterator[str]:
    stored = record.get(PROVENANCE_KEY, {})
    if "study" in stored:
        yield from _compare_studies(stored, get_study_provenance(record["task"], stored["study"]))
    elif isinstance(stored.get("settings"), dict):
        yield from _compare_runs(stored, get_run_provenance(record["task"], record["method"]))
    else:  # earlier releases stored a hash of the source's constants, or nothing
        yield "an earlier release of epboxe stored it without its settings objects"


def explain_outdated(record: Mapping[str, Any]) -> str:
    "Return why today's code may not reproduce `record`, a stored run or study, or an empty string if it is current."
    try:
        differences = list(dict.fromkeys(_find_differences(record)))
    except EpboxeError as error:  # the method or study has been removed
        return str(error)
    reason = "; ".join(differences[:_MAX_REPORTED_DIFFERENCES])
    omitted_count = len(differences) - _MAX_REPORTED_DIFFERENCES
    return f"{reason}; and {omitted_count} more" if omitted_count > 0 else reason
