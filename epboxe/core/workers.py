"""An ordered parallel map: in this process, in a local process pool, or on a Dask cluster."""

import os
import signal
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple
from weakref import WeakSet

from epboxe.core.cache import hash_code
from epboxe.core.errors import EpboxeError, log, require_extra

CONNECT_TIMEOUT_SECONDS = 10.0
_IDLE_TIMEOUT_SECONDS = 60  # how long a local worker waits for the next map
_MIN_PARALLEL_ITEMS = 4  # fewer items do not repay the start of a local pool
_PENDING_ITEMS_PER_WORKER = 2  # as many as loky dispatches without waiting for a result
_DISPATCH_POLL_SECONDS = 0.01

_idle_executors: dict[int, Any] = {}  # by worker count


class _Pool(NamedTuple):
    submit: Callable[[Any], Any]  # takes an item and returns its future
    worker_count: int


def _block_stop_signals() -> None:
    """Block SIGINT and SIGTERM in this thread, and so in the processes that it starts.

    Ctrl-C and `timeout` signal the whole process group. A worker that acted on it would print a traceback, or die in
    the middle of sending a result and deadlock the pool. The parent process stops the workers instead.
    """
    if os.name == "posix":
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM})


def _exit_with_parent(parent_process_id: int) -> None:
    """Wait for the process `parent_process_id` to end, then kill this process."""
    import psutil

    with suppress(psutil.NoSuchProcess):
        psutil.Process(parent_process_id).wait()
    psutil.Process().kill()


def _initialize_worker(parent_process_id: int) -> None:
    """Make this worker ignore Ctrl-C, and end even if its parent is killed before it can stop it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Windows has no signal mask
    threading.Thread(target=_exit_with_parent, args=[parent_process_id], daemon=True).start()


def _create_executor(worker_count: int) -> Any:
    """Return a loky executor of `worker_count` processes.

    loky starts fresh interpreters without importing `__main__`, so it works in notebooks, in scripts without a main
    guard and on every platform. joblib's reusable executor is avoided, because the user's own code shares it.
    """
    from joblib.externals.loky import ProcessPoolExecutor

    return ProcessPoolExecutor(
        worker_count,
        timeout=_IDLE_TIMEOUT_SECONDS,
        initializer=_initialize_worker,
        initargs=(os.getpid(),),
        env={"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
    )


def _kill_executor(executor: Any, futures: Iterable[Future[Any]]) -> None:
    """Kill the workers of `executor` once its `futures` are dispatched; loky fails on one that is still queued."""
    for future in futures:
        while not (future.running() or future.done()):
            time.sleep(_DISPATCH_POLL_SECONDS)
    executor.shutdown(kill_workers=True)


@contextmanager
def _open_local_pool(function: Callable[[Any], Any], worker_count: int) -> Iterator[_Pool]:
    """Yield a pool that applies `function` in `worker_count` local processes.

    The processes are kept for the next map if the block succeeds, and killed if it fails or is interrupted.
    """
    executor = _idle_executors.pop(worker_count, None) or _create_executor(worker_count)
    futures: WeakSet[Future[Any]] = WeakSet()

    def submit_item(item: Any) -> Future[Any]:
        future = executor.submit(function, item)
        futures.add(future)
        return future

    try:
        # Submitting starts the workers, which inherit the signal mask of the submitting thread.
        with warnings.catch_warnings(), ThreadPoolExecutor(1, initializer=_block_stop_signals) as submitter:
            # loky replaces a worker that was idle or whose memory grew, and warns although no work is lost.
            warnings.filterwarnings("ignore", "A worker stopped while some jobs were given", UserWarning, "joblib")
            yield _Pool(lambda item: submitter.submit(submit_item, item).result(), worker_count)
    except BrokenExecutor as error:
        raise EpboxeError(
            "a worker process was killed: it may have run out of memory, so run again with fewer --workers"
        ) from error
    except BaseException:
        _kill_executor(executor, futures)
        raise
    _idle_executors[worker_count] = executor


def _check_worker_code(function: Callable[[Any], Any], client_code_hash: str) -> Callable[[Any], Any]:
    """Return `function` if this worker's code matches `client_code_hash`. Other code could count differently."""
    if hash_code() != client_code_hash:
        raise EpboxeError("a Dask worker has another version of epboxe")
    return function


def _apply_on_worker(function: Callable[[Any], Any], client_code_hash: str, item: Any) -> Any:
    """Apply `function` to `item`. Every task checks the code, because a worker can join at any time."""
    return _check_worker_code(function, client_code_hash)(item)


def _connect_to_scheduler(address: str) -> Any:
    """Return a Dask client of the scheduler at `address`."""
    distributed = require_extra("distributed", "dask")
    try:
        distributed.comm.get_address_host_port(address)  # the client would retry a malformed address until its timeout
        return distributed.Client(address, timeout=CONNECT_TIMEOUT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise EpboxeError(
            f"no Dask scheduler answers at {address}: "
            "start one with dask scheduler, and give its address like tcp://HOST:8786"
        ) from error


@contextmanager
def _open_dask_pool(function: Callable[[Any], Any], address: str) -> Iterator[_Pool]:
    """Yield a pool that applies `function` on the workers of the Dask scheduler at `address`.

    `function` is sent once. Each item is part of its task, so the workers need no access to the corpus, and the
    scheduler can reassign the task of a worker that dies.
    """
    distributed = require_extra("distributed", "dask")
    with _connect_to_scheduler(address) as client:
        if not client.nthreads():
            log.warning(f"waiting for a worker to join {address}; start one with dask worker")
            client.wait_for_workers(1)
        code_hash = hash_code()
        try:
            function_future = client.submit(partial(_check_worker_code, function, code_hash), pure=False)
            if failure := function_future.exception():
                raise EpboxeError(
                    f"the cluster at {address} cannot run the work ({str(failure)[:100]}): "
                    "install this version of epboxe on the scheduler and on every worker"
                )

            def submit_item(item: Any) -> Any:
                task = partial(_apply_on_worker, client_code_hash=code_hash, item=item)
                return client.submit(task, function_future, pure=False)

            yield _Pool(submit_item, sum(client.nthreads().values()))
        except distributed.KilledWorker as error:
            raise EpboxeError(f"the work killed several workers at {address}: give each more memory") from error
        except (CancelledError, distributed.client.ClosedClientError, distributed.comm.CommClosedError) as error:
            raise EpboxeError(f"the Dask scheduler at {address} was lost: start it and run again") from error


def map_in_order[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], workers: int | None = None, scheduler: str | None = None
) -> Iterator[Result]:
    """Yield `function(item)` for each of `items`, in order.

    `function` must be importable from a module, or be a `partial` of such a function. `workers` is the number of local
    processes, all cores by default. With the address of a Dask `scheduler`, its workers are used instead. Only a few
    items for each worker are pending at a time, so memory use does not grow with the number of items.
    """
    from joblib import cpu_count

    worker_count = workers or cpu_count()
    iterator = iter(items)
    first_items = list(islice(iterator, _MIN_PARALLEL_ITEMS))
    all_items = chain(first_items, iterator)
    if scheduler is not None:
        pool_context = _open_dask_pool(function, scheduler)
    elif worker_count > 1 and len(first_items) == _MIN_PARALLEL_ITEMS:
        pool_context = _open_local_pool(function, worker_count)
    else:
        yield from map(function, all_items)
        return
    with pool_context as pool:
        futures: deque[Any] = deque()
        for item in all_items:
            futures.append(pool.submit(item))
            if len(futures) > _PENDING_ITEMS_PER_WORKER * pool.worker_count:
                yield futures.popleft().result()
        while futures:
            yield futures.popleft().result()
