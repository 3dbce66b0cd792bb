"""Where work runs: here, in worker processes, or on a Dask cluster."""

import os
import queue
import signal
import tempfile
import threading
import time
import uuid
import warnings
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import suppress
from typing import Any

import psutil
from joblib.externals.loky import ProcessPoolExecutor
from tqdm import tqdm

from workbench.common.cancelling import POLL_SECONDS, can_be_cancelled, raise_if_cancelled

_THREAD_VARIABLES = ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMEXPR", "NUMBA")
_ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in _THREAD_VARIABLES} | {
    "VECLIB_MAXIMUM_THREADS": "1"
}


class Call:
    """A function to run under a name. Its `shared` arguments, such as a dataset, go to a cluster once."""

    def __init__(self, name: Any, function: Callable[..., Any], *shared: Any) -> None:
        self.name, self.function, self.shared = name, function, shared


Finished = Generator[tuple[Any, Any], None, None]


def run_calls(calls: Iterator[Call], n_workers: int, client: Any = None) -> Finished:
    """Yield each call's name with its result as it finishes; from a worker, with its error instead.

    Cancelling or closing the generator stops the work. Only a process can be stopped whatever it runs, so
    work that can be cancelled gets one.
    """
    if client is not None:
        return _on_cluster(calls, client)
    if n_workers > 1 or can_be_cancelled():
        return _in_processes(calls, max(n_workers, 1))
    return ((call.name, call.function(*call.shared)) for call in calls)


def _in_processes(calls: Iterator[Call], n_workers: int) -> Finished:
    """Give each worker a joblib pool of its own, so that a crash costs only the call that caused it."""
    idle: list[ProcessPoolExecutor] = []
    busy: dict[Future[Any], tuple[Any, ProcessPoolExecutor]] = {}
    starts: dict[ProcessPoolExecutor, Future[int]] = {}
    # A killed learner cannot remove its temporary files, so they go where we can.
    scratch = tempfile.TemporaryDirectory(prefix="workbench-", ignore_cleanup_errors=True)
    environment = {"TMPDIR": scratch.name} | (_ONE_THREAD if n_workers > 1 else {})
    try:
        while True:
            raise_if_cancelled()
            while len(busy) < n_workers and (call := next(calls, None)):
                pool = idle.pop() if idle else _start_pool(environment)
                if pool not in starts:
                    starts[pool] = pool.submit(os.getpid)
                busy[pool.submit(call.function, *call.shared)] = call.name, pool
            if not busy:
                return
            for future in wait(busy, POLL_SECONDS, FIRST_COMPLETED).done:
                name, pool = busy.pop(future)
                error = future.exception()
                if isinstance(error, BrokenExecutor):
                    pool.shutdown(kill_workers=True)
                    _require_own_crash(error, starts.pop(pool))
                else:
                    idle.append(pool)
                yield name, future.result() if error is None else error
    finally:
        for pool in [*(pool for _, pool in busy.values()), *idle]:
            pool.shutdown(kill_workers=True)
        scratch.cleanup()


def _require_own_crash(error: BaseException, start: Future[int]) -> None:
    """A call is not to blame if its worker never started, or was told to end, as by Jupyter's restart."""
    if start.exception() or "SIGTERM" in str(error):  # loky gives the signal only in words
        raise ChildProcessError(
            "A worker process was stopped from outside, or could not start. Run again to resume."
        ) from error


def _start_pool(environment: dict[str, str]) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, initializer=_follow_parent, initargs=(os.getpid(),), env=environment)


def _follow_parent(parent: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it if it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    tqdm.set_lock(threading.RLock())  # its own lock is a semaphore, which a killed worker would leak
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()


def _end_with(parent: int) -> None:
    # Not `os.getppid`, which on Windows goes on naming a parent that has died.
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(parent)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    for child in psutil.Process().children(recursive=True):  # such as Java
        with suppress(psutil.Error):
            child.kill()
    os._exit(1)


def _on_cluster(calls: Iterator[Call], client: Any) -> Finished:
    sent: dict[int, Any] = {}
    running: dict[Any, Any] = {}
    done: queue.SimpleQueue[Any] = queue.SimpleQueue()
    try:
        for call in calls:
            raise_if_cancelled()
            sent |= {id(value): _send(client, value) for value in call.shared if id(value) not in sent}
            shared = (sent[id(value)] for value in call.shared)
            future = client.submit(
                _Opaque.call, _Opaque(call.function), *shared, key=f"call-{uuid.uuid4().hex}"
            )
            running[future] = call.name
            future.add_done_callback(done.put)
        while running:
            raise_if_cancelled()
            try:
                future = done.get(timeout=POLL_SECONDS)
            except queue.Empty:
                continue
            try:
                result = future.result()
            except Exception as error:
                result = error
            yield running.pop(future), result
    finally:
        if running and client.status == "running":
            client.cancel(list(running))


class _Opaque:
    """Dask takes dataclasses apart in search of its own objects; this keeps one whole."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def opened(self) -> Any:
        return self.value

    def call(self, *arguments: Any) -> Any:
        return self.value(*arguments)


def _send(client: Any, value: Any) -> Any:
    """As a task, unlike scattered data, a dataset outlives its workers and can wait for the first one."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        return client.submit(_Opaque.opened, _Opaque(value), key=f"dataset-{uuid.uuid4().hex}")
