"""Progress bars and stage timers."""

import sys
import threading
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

DISPLAY_DELAY_SECONDS = 2  # a loop that ends sooner shows no bar


@cache
def _get_bar_class() -> Any:
    """Return a subclass of tqdm with a thread lock. The default lock is for processes, and starts a tracker process."""
    from tqdm import tqdm

    bar_class: Any = type("ProgressBar", (tqdm,), {})
    bar_class.set_lock(threading.RLock())
    return bar_class


def _is_live_notebook() -> bool:
    """Return whether the running cell comes from an interactive Jupyter client.

    Batch clients such as nbconvert set `allow_stdin` to false in the execute request, and would store a bar in the
    notebook's outputs.
    """
    ipython = sys.modules.get("IPython")
    kernel = getattr(ipython.get_ipython(), "kernel", None) if ipython else None
    return kernel is not None and bool(kernel.get_parent().get("content", {}).get("allow_stdin"))


def show_progress(items: Iterable[Any] | None, label: str, **tqdm_options: Any) -> Any:
    """Return a tqdm bar over `items` with the description `label`; with `items=None`, the caller updates the bar.

    The bar is drawn on standard error, and only in a terminal or a live notebook.
    """
    is_interactive = sys.stderr.isatty() or _is_live_notebook()
    return _get_bar_class()(
        items, desc=label, delay=DISPLAY_DELAY_SECONDS, leave=False, disable=not is_interactive, **tqdm_options
    )


# The total wall time of each stage in this process, which the experiments report.
stage_seconds: dict[str, float] = defaultdict(float)


@contextmanager
def time_stage(stage: str) -> Iterator[None]:
    """Add the wall time of the block to `stage_seconds[stage]`."""
    start_time = time.perf_counter()
    yield
    stage_seconds[stage] += time.perf_counter() - start_time
