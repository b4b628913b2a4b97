"""A saved model: a directory that is versioned, free of pickles, checked when opened and replaced atomically.

`model.json` holds the format version, the model's summary, a checksum of every other file and one of itself. Each
part is a subdirectory with a `state.json` and a `.npy` file for each array. A change to what is saved raises
`FORMAT_VERSION`, and adds a step to `epboxe.core.migrations` and a fixture to `tests/models`.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from epboxe.core.errors import EpboxeError
from epboxe.core.migrations import migrate_discoverer, migrate_terms
from epboxe.core.storage import (
    PathLike,
    hash_file,
    hash_values,
    load_state,
    read_json,
    restore_backup,
    save_state,
    write_atomically,
    write_json,
)

FORMAT_VERSION = 3
_MANIFEST = "model.json"
_FILE_MANAGER_FILES = ".DS_Store", "Thumbs.db", "desktop.ini"


class _ModelKind(NamedTuple):
    description: str
    command: str  # that makes one


DISCOVERER = "method"
_KINDS = {  # by the key that only their summary has
    DISCOVERER: _ModelKind("a Discoverer", "epboxe fit"),
    "tree_scorer": _ModelKind("a tree scorer", "epboxe fit-tree"),
    "detector": _ModelKind("a Detector", "epboxe fit-detector"),
}


def _get_kind(summary: Mapping[str, Any]) -> str:
    return next(kind for kind in _KINDS if kind in summary)


def _list_files(directory: Path) -> list[str]:
    paths = (path for path in directory.rglob("*") if path.is_file() and path.name not in _FILE_MANAGER_FILES)
    return sorted(path.relative_to(directory).as_posix() for path in paths)


def read_summary(path: PathLike) -> dict[str, Any]:
    """Return the content of `model.json` in the directory `path`, once its version and its checksum are checked."""
    directory = Path(path)
    restore_backup(directory.resolve())
    if not (manifest_path := directory / _MANIFEST).is_file():
        raise EpboxeError(f"{directory}: not a model directory (it has no {_MANIFEST}); make one with epboxe fit --out")
    try:
        manifest: dict[str, Any] = read_json(manifest_path)
        version = int(manifest["epboxe_format"])
    except (ValueError, KeyError, TypeError) as error:
        raise EpboxeError(f"{manifest_path}: damaged, or not from epboxe; restore it or fit again") from error
    if version > FORMAT_VERSION:
        problem = f"format {version} is newer than this epboxe reads ({FORMAT_VERSION})"
        raise EpboxeError(f"{directory}: {problem}; upgrade epboxe")
    if manifest.pop("checksum", None) != hash_values(manifest):
        raise EpboxeError(f"{manifest_path}: damaged; restore the model from a copy or fit again")
    return manifest


def read_decision_rows(path: PathLike) -> list[list[Any]]:
    """Return the review decisions of the `Discoverer` at `path`; none if there is no model, or one of another kind."""
    if not Path(path, _MANIFEST).is_file() or DISCOVERER not in (summary := read_summary(path)):
        return []
    terms_path = Path(path, "terms", "state.json")
    if not terms_path.is_file() or hash_file(terms_path) != summary["files"]["terms/state.json"]:
        problem = "damaged, and it held the model's decisions"
        raise EpboxeError(f"{terms_path}: {problem}; restore it or choose another directory")
    return migrate_terms(read_json(terms_path), summary["epboxe_format"])["decisions"]


def check_replaceable(path: PathLike, kind: str = DISCOVERER) -> None:
    """Raise unless a model of `kind` can be saved at `path` with no loss of other files or of review decisions.

    `kind` is `method` for a `Discoverer`, which takes over the decisions that are there, `detector` or `tree_scorer`.
    """
    directory = Path(path)
    restore_backup(directory.resolve())
    if directory.exists() and not directory.is_dir():
        raise EpboxeError(f"{directory}: a file, and a model is a directory; choose another name")
    if directory.resolve() == Path.cwd().resolve():
        raise EpboxeError(f"{directory}: the working directory cannot become a model; name a directory inside it")
    if not directory.exists() or not any(directory.iterdir()):
        return
    try:
        model_files = {_MANIFEST, *read_summary(directory)["files"]}
    except EpboxeError as error:
        problem = "holds something other than a model that this epboxe reads"
        raise EpboxeError(f"{directory}: {problem}; choose another directory") from error
    if other_files := [name for name in _list_files(directory) if name not in model_files]:
        problem = "not part of the model, and would be lost"
        raise EpboxeError(f"{directory / other_files[0]}: {problem}; move it or choose another directory")
    if kind != DISCOVERER and (decision_count := len(read_decision_rows(directory))):
        problem = f"holds a Discoverer with {decision_count:,} decisions, which would be lost"
        raise EpboxeError(f"{directory}: {problem}; choose another directory")


def write_model(path: PathLike, summary: Mapping[str, Any], parts: Mapping[str, Mapping[str, Any]]) -> None:
    """Save `summary` and the states in `parts` at `path`. If that fails, the model that was there stays whole."""
    check_replaceable(path, _get_kind(summary))
    with write_atomically(path) as directory:
        for name, state in parts.items():
            save_state(directory / name, state)
        checksums = {name: hash_file(directory / name) for name in _list_files(directory)}
        manifest = {"epboxe_format": FORMAT_VERSION, **summary, "parts": list(parts), "files": checksums}
        write_json(directory / _MANIFEST, {**manifest, "checksum": hash_values(manifest)})


def read_model(path: PathLike, kind: str = DISCOVERER) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
    """Return the summary and the parts of the model at `path`, in the current format; raise unless it is of `kind`."""
    directory, summary = Path(path), read_summary(path)
    if kind not in summary:
        actual, expected = _KINDS[_get_kind(summary)], _KINDS[kind]
        problem = f"{actual.description}, not {expected.description}"
        raise EpboxeError(f"{directory}: {problem}; make one with {expected.command}")
    checksums, version = summary.pop("files"), summary.pop("epboxe_format")
    for name, checksum in checksums.items():
        if not (directory / name).is_file() or hash_file(directory / name) != checksum:
            raise EpboxeError(f"{directory / name}: missing or damaged; restore the model from a copy or fit again")
    paths = [directory / name for name in checksums]
    parts = {name: load_state(directory / name, paths) for name in summary.pop("parts")}
    return migrate_discoverer(summary, parts, version) if kind == DISCOVERER else (summary, parts)
