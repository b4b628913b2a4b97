"""The parallel map on local processes."""

import os
import signal
import subprocess
import sys
import time
import warnings

import psutil
import pytest
from joblib import Parallel, delayed

from epboxe import EpboxeError
from epboxe.core.workers import map_in_order


def test_results_are_in_input_order():
    assert list(map_in_order(abs, range(-10, 10), workers=2)) == list(map(abs, range(-10, 10)))


def test_joblib_works_after_a_map():
    assert list(map_in_order(abs, range(-5, 0), workers=2)) == [5, 4, 3, 2, 1]
    assert Parallel(n_jobs=2)(delayed(abs)(value) for value in (-1, -2)) == [1, 2]


@pytest.mark.skipif(os.name == "nt", reason="needs SIGKILL")
def test_killed_worker_gives_one_line_and_the_next_map_works():
    with pytest.raises(EpboxeError, match="fewer --workers"):
        list(map_in_order(signal.raise_signal, [signal.SIGKILL] * 4, workers=2))
    assert list(map_in_order(abs, [-1] * 4, workers=2)) == [1] * 4


def test_replaced_worker_gives_no_warning_and_leaves_no_warning_filter():
    def grow_worker(index):
        """Retain more memory than loky tolerates, for longer than the interval between its checks."""
        if hasattr(sys, "retained_bytes"):
            sys.retained_bytes = b"x" * 350_000_000
            time.sleep(1.1)
        else:
            sys.retained_bytes = b""
        return os.getpid()

    with warnings.catch_warnings(record=True, action="always") as caught_warnings:
        filters = list(warnings.filters)
        process_ids = set(map_in_order(grow_worker, range(5), workers=2))
        assert warnings.filters == filters
    assert len(process_ids) > 2
    assert caught_warnings == []


@pytest.mark.parametrize("start_method", ["spawn"] if os.name == "nt" else ["spawn", "forkserver"])
def test_script_without_a_main_guard_runs_once(tmp_path, start_method):
    script_path = tmp_path / "script.py"
    script_path.write_text(f"""
import multiprocessing
from epboxe.core.storage import hash_values
from epboxe.core.workers import map_in_order
multiprocessing.set_start_method({start_method!r})
print(list(map_in_order(hash_values, range(4), workers=2)) == list(map(hash_values, range(4))))
""")
    process = subprocess.run([sys.executable, script_path], capture_output=True, text=True)
    assert (process.stdout, process.stderr) == ("True\n", "")


def test_failure_in_the_consumer_stops_the_workers():
    results = map_in_order(lambda index: os.getpid(), range(100), workers=2)
    process_id = next(results)
    with pytest.raises(KeyboardInterrupt):
        results.throw(KeyboardInterrupt())
    assert not psutil.pid_exists(process_id)
