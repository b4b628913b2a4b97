"""Shared fixtures: isolated caches, the benchmark data directory and an in-process command runner."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from epboxe import samples
from epboxe.cli import main
from epboxe.core.errors import log


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Point EPBOXE_CACHE to a directory that the whole session shares, instead of the user's cache."""
    cache_directory = tmp_path_factory.mktemp("cache")
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setenv("EPBOXE_CACHE", str(cache_directory))
        yield cache_directory


@pytest.fixture
def empty_cache(tmp_path_factory, monkeypatch):
    """Point EPBOXE_CACHE, for one test, to a directory that does not exist yet and has a non-ASCII name."""
    cache_directory = tmp_path_factory.mktemp("empty") / "caché"
    monkeypatch.setenv("EPBOXE_CACHE", str(cache_directory))
    return cache_directory


@pytest.fixture(scope="session")
def data():
    """Return the directory that EPBOXE_DATA names, or skip the test."""
    if not os.environ.get("EPBOXE_DATA"):
        pytest.skip("needs the benchmark data: set EPBOXE_DATA to its directory")
    return Path(os.environ["EPBOXE_DATA"]).expanduser().resolve()


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Return a function that runs a command in this process, in `tmp_path`, which holds a copy of the sample files.

    The function splits `command` at whitespace and appends `arguments` unsplit. It returns the standard output on
    success, and otherwise the one-line error message or the exit status.
    """
    shutil.copytree(samples.CORPUS.parent, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(log, "handlers", [])

    def run_command(command, *arguments):
        monkeypatch.setattr(sys, "argv", ["epboxe", *command.split(), *map(str, arguments)])
        log.handlers.clear()  # `main` adds a handler at each call
        with pytest.raises(SystemExit) as exit_info:
            main()
        return exit_info.value.code or capsys.readouterr().out

    yield run_command
    log.setLevel("NOTSET")
