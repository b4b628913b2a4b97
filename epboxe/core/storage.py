"""Atomic writes, pickle-free state directories and content hashes."""

import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal

import numpy as np
import xxhash
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]
PathLike = str | os.PathLike[str]
TRAINED_DIRECTORY = Path(str(files("epboxe") / "trained"))  # the pretrained models that ship with the package

# Windows cannot rename a directory that holds a memory-mapped file, so a loaded model could not be saved in place.
_MMAP_MODE: Literal["r"] | None = None if os.name == "nt" else "r"


def remove_path(path: Path) -> None:
    """Delete the file or directory `path`, if it exists."""
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


def _get_backup_path(path: Path) -> Path:
    return path.with_name(f".{path.name}.replaced")


def restore_backup(path: Path) -> None:
    """Restore the directory `path` if `write_atomically` was interrupted after renaming it to its backup path."""
    backup_path = _get_backup_path(path)
    if not path.exists() and backup_path.is_dir():
        backup_path.rename(path)


def get_temporary_path(path: Path) -> Path:
    """Return an unused hidden path beside `path`. Its name holds the process ID, for `remove_stale_temporaries`."""
    return path.with_name(f".epboxe-{os.getpid()}-{uuid.uuid4().hex[:8]}.draft{path.suffix}")


def remove_stale_temporaries(directory: Path) -> None:
    """Delete the temporary paths in `directory` whose process no longer exists."""
    from psutil import pid_exists

    for temporary_path in directory.glob(".epboxe-*.draft*"):
        process_id = temporary_path.name.split("-")[1]
        if process_id.isdecimal() and not pid_exists(int(process_id)):
            remove_path(temporary_path)


@contextmanager
def write_atomically(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path to create as a file or a directory, which replaces `path` if the block succeeds.

    An existing `path` keeps its permissions, and is unchanged if the block fails. A directory cannot be renamed over
    another, so the old one is first renamed to a backup, which `restore_backup` recovers if the process dies between
    the two renames. Temporary paths that killed processes left beside `path` are deleted.
    """
    target = Path(path).resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    remove_stale_temporaries(target.parent)
    temporary_path = get_temporary_path(target)
    backup_path = _get_backup_path(target)
    try:
        # The target may be private, so its replacement is private until it gets the target's permissions.
        if target.is_dir():
            temporary_path.mkdir(0o700)
        elif target.exists():
            temporary_path.touch(0o600)
        yield temporary_path
        if target.exists():
            shutil.copymode(target, temporary_path)
        if temporary_path.is_dir() and target.is_dir():
            remove_path(backup_path)
            target.rename(backup_path)
        temporary_path.replace(target)
        remove_path(backup_path)
    finally:
        restore_backup(target)
        remove_path(temporary_path)


def write_json(path: PathLike, value: Any, indent: int | None = 1) -> None:
    """Write `value` atomically to `path` as UTF-8 JSON; `indent` is that of `json.dumps`."""
    with write_atomically(path) as temporary_path:
        temporary_path.write_text(json.dumps(value, ensure_ascii=False, indent=indent) + "\n", encoding="utf-8")


def read_json(path: PathLike) -> Any:
    """Read the UTF-8 JSON file `path`."""
    return json.loads(Path(path).read_bytes())


def save_state(directory: Path, state: Mapping[str, Any]) -> None:
    """Write each array of `state` to `directory` as `<key>.npy`, and all other values to `state.json`."""
    directory.mkdir(parents=True, exist_ok=True)
    json_values = {}
    for name, value in state.items():
        if isinstance(value, np.ndarray):
            np.save(directory / f"{name}.npy", value, allow_pickle=False)
        else:
            json_values[name] = value
    write_json(directory / "state.json", json_values, indent=None)


def load_state(directory: Path, file_paths: Iterable[Path] | None = None) -> dict[str, Any]:
    """Read the state that `save_state` wrote to `directory`, with its arrays memory-mapped except on Windows.

    If `file_paths` is given, `.npy` files that it does not list are ignored.
    """
    state = read_json(directory / "state.json")
    for path in file_paths or directory.iterdir():
        if path.parent == directory and path.suffix == ".npy":
            state[path.stem] = np.asarray(np.load(path, _MMAP_MODE))
    return state


@contextmanager
def open_array_writer(path: Path, dtype: DTypeLike) -> Iterator[Callable[[Array], None]]:
    """Create the one-dimensional `.npy` file `path` of type `dtype`, and yield a function that appends an array."""
    header = np.lib.format.header_data_from_array_1_0(np.zeros(0, dtype))
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header)  # NumPy pads the header so that any length fits
        data_offset = file.tell()

        def append_array(array: Array) -> None:
            file.write(np.ascontiguousarray(array, dtype).data)

        yield append_array
        element_count = (file.tell() - data_offset) // np.dtype(dtype).itemsize
        file.seek(0)
        np.lib.format.write_array_header_1_0(file, header | {"shape": (element_count,)})


def hash_values(*values: Any) -> str:
    """Return a hash of the JSON-serializable `values`, as 32 hexadecimal digits."""
    return xxhash.xxh3_128_hexdigest(json.dumps(values, sort_keys=True).encode())


def hash_file(path: Path) -> str:
    """Return a hash of the bytes of the file `path`, as 32 hexadecimal digits."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()
