"""Ctrl-C and SIGTERM end a command with one line, and leave no worker process and no temporary file."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

from epboxe import samples

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")

EXIT_TIMEOUT_SECONDS = 60

# Each of these replaces the mining pass by one that prints a line when it reaches the phase to interrupt.
BUSY_WORKERS = """
def print_and_sleep(item):
    import time
    if item[0] == 1:
        print("ready", flush=True)
    time.sleep(600)

def build(directory):
    items = [(index, bytes(1_000_000)) for index in range(8)]  # larger than a pipe's buffer, as shards are
    list(map_in_order(print_and_sleep, items, workers=2))
"""
STARTING_WORKERS = """
def generate_items():
    yield from [600] * 4
    print("ready", flush=True)

def build(directory):
    list(map_in_order(time.sleep, generate_items(), workers=2))
"""
DUCKDB_QUERY = """
def build(directory):
    with duckdb.connect(config={"threads": 1}) as connection:
        threading.Timer(0.5, print, ["ready"], {"flush": True}).start()
        connection.execute("set enable_progress_bar = false; select sum(hash(range)) from range(1000000000000)")
"""


@contextmanager
def start_script(script, *arguments):
    """Start `script` in a process group of its own, and yield the process once it has printed a line."""
    preamble = """
import signal, threading, time
from epboxe.core.workers import map_in_order
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background test run passes on SIG_IGN
"""
    command = [sys.executable, "-c", preamble + script, *arguments]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, process_group=0
    ) as process:
        try:
            assert process.stdout.readline() == "ready\n"
            yield process
        except BaseException:
            os.killpg(process.pid, signal.SIGKILL)
            raise


def start_mine_command(build_definition):
    """Start `epboxe mine`, with the function `build` of `build_definition` in place of the mining pass."""
    script = f"""
import duckdb
from epboxe.cli import console
from epboxe.core.cache import get_or_build_entry
from epboxe.patterns import mined_pairs
{build_definition}
mined_pairs.mine = lambda *arguments, **options: get_or_build_entry("test", "key", build)
console()
"""
    return start_script(script, "mine", samples.CORPUS)


def wait_for_all_processes(process):
    """Return the standard error of `process`. Its workers inherit the pipes, so this also waits for their exit."""
    return process.communicate(timeout=EXIT_TIMEOUT_SECONDS)[1]


@pytest.mark.parametrize(
    "build_definition",
    [BUSY_WORKERS, STARTING_WORKERS, DUCKDB_QUERY],
    ids=["busy workers", "starting workers", "query"],
)
def test_ctrl_c_gives_one_line_and_status_130(empty_cache, build_definition):
    with start_mine_command(build_definition) as process:
        os.killpg(process.pid, signal.SIGINT)  # a terminal signals the whole group
        assert wait_for_all_processes(process) == "epboxe: interrupted\n"
    assert process.returncode == 130
    assert list(empty_cache.rglob(".epboxe-*")) == []


@pytest.mark.parametrize("send_signal", ["kill", "killpg"])
def test_sigterm_stops_the_workers_and_deletes_temporary_files(empty_cache, send_signal):
    with start_mine_command(BUSY_WORKERS) as process:
        assert list(empty_cache.rglob(".epboxe-*"))
        getattr(os, send_signal)(process.pid, signal.SIGTERM)
        assert wait_for_all_processes(process) == "epboxe: terminated\n"
    assert process.returncode == 143
    assert list(empty_cache.rglob(".epboxe-*")) == []


def test_workers_of_a_terminated_python_program_exit():
    with start_script(BUSY_WORKERS + "build(None)") as process:
        process.terminate()
        assert process.wait(EXIT_TIMEOUT_SECONDS) == -signal.SIGTERM
        assert "Traceback" not in wait_for_all_processes(process)
