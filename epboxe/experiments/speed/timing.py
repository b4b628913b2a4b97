"""Measure the wall time and peak memory of a command or of Python code, each in a subprocess.

A measurement is a dictionary with the seconds under `s` and the megabytes under `MB`. Memory is the resident set size
of the process and its children together. The cache is a subdirectory of the working directory, so that the caller
decides what is cached.
"""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from epboxe.core.errors import EpboxeError, require_extra

type Measurement = dict[str, float]

_SAMPLING_INTERVAL_SECONDS = 0.2
_MAX_ERROR_LENGTH = 500


def time_call(function: Callable[[], object]) -> float:
    "Return the wall time in seconds of calling `function` in this process."
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def _get_resident_bytes(process: Any) -> int:
    "Return the resident set size of the psutil `process` and its descendants, or 0 if one of them has just exited."
    with suppress(require_extra("psutil", "bench").Error):
        return sum(member.memory_info().rss for member in [process, *process.children(recursive=True)])
    return 0


def _measure_process(arguments: Sequence[str], working_directory: Path, cache_name: str) -> tuple[Measurement, str]:
    "Run `python -c` with `arguments`, and return its measurement and its standard output."
    psutil = require_extra("psutil", "bench")
    environment = os.environ | {"EPBOXE_CACHE": str(working_directory / cache_name)}
    peak_bytes = 0
    with TemporaryFile() as stdout, TemporaryFile() as stderr:
        start = time.perf_counter()
        process = psutil.Popen(
            [sys.executable, "-c", *arguments], cwd=working_directory, env=environment, stdout=stdout, stderr=stderr
        )
        while process.poll() is None:
            peak_bytes = max(peak_bytes, _get_resident_bytes(process))
            with suppress(subprocess.TimeoutExpired):
                process.communicate(timeout=_SAMPLING_INTERVAL_SECONDS)
        seconds = time.perf_counter() - start
        if process.returncode:
            stderr.seek(0)
            message = stderr.read().decode(errors="replace")[-_MAX_ERROR_LENGTH:]
            raise EpboxeError(f"a timed process exited with status {process.returncode}: {message}")
        stdout.seek(0)
        return {"s": seconds, "MB": peak_bytes / 1e6}, stdout.read().decode()


def time_script(script: str, working_directory: Path) -> Measurement:
    "Measure the Python code in `script`, run in `working_directory`, from the start of its process to the exit."
    measurement, _ = _measure_process([script], working_directory, "cache")
    return measurement


def time_command(command_line: str, working_directory: Path, cache_name: str = "cache") -> Measurement:
    """Measure a whole `epboxe` command, from the start of Python to its exit.

    `command_line` holds the arguments, separated by spaces. `cache_name` is a subdirectory of `working_directory`.
    """
    arguments = ["from epboxe.cli import console; console()", *command_line.split()]
    measurement, _ = _measure_process(arguments, working_directory, cache_name)
    return measurement


def time_python(setup: str, statement: str, working_directory: Path, cache_name: str = "cache") -> Measurement:
    """Measure the first execution of `statement`, after `setup`, which is not timed.

    The CPU time of the main process is under `processor s`. `cache_name` is a subdirectory of `working_directory`.
    """
    clocks = "time.perf_counter(), time.process_time()"
    script = "\n".join(["import time", setup, f"_start_times = {clocks}", statement, f"print(*_start_times, {clocks})"])
    measurement, output = _measure_process([script], working_directory, cache_name)
    wall_start, cpu_start, wall_end, cpu_end = map(float, output.split()[-4:])
    return measurement | {"s": wall_end - wall_start, "processor s": cpu_end - cpu_start}
