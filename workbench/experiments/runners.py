"""Where tasks run: here, in worker processes, or on a Dask cluster.

A runner yields each task with its fold as it finishes, and stops its work when cancelled or closed.
"""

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
from typing import Any

from joblib.externals.loky import ProcessPoolExecutor
from tqdm import tqdm

from workbench.data.dataset import Dataset
from workbench.evaluation.fold import Fold
from workbench.experiments.task import Task, failed, run_task

Jobs = Iterator[tuple[Task, Dataset]]
Finished = Generator[tuple[Task, Fold], None, None]

_POLL_SECONDS = 0.1
_THREAD_VARIABLES = ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMEXPR", "NUMBA")
_ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in _THREAD_VARIABLES} | {
    "VECLIB_MAXIMUM_THREADS": "1"
}


def run_here(jobs: Jobs) -> Finished:
    for task, data in jobs:
        yield task, run_task(task, data, one_thread=False)


def run_in_processes(jobs: Jobs, n_workers: int, cancelled: Callable[[], bool]) -> Finished:
    """Give each worker a joblib pool of its own, so that a crash costs only the fold that caused it."""
    idle: list[ProcessPoolExecutor] = []
    busy: dict[Future[Fold], tuple[Task, ProcessPoolExecutor]] = {}
    one_thread = n_workers > 1
    # A killed learner cannot remove its temporary files, so they go where we can.
    scratch = tempfile.TemporaryDirectory(prefix="workbench-", ignore_cleanup_errors=True)
    environment = {"TMPDIR": scratch.name} | (_ONE_THREAD if one_thread else {})
    try:
        while not cancelled():
            while len(busy) < n_workers and (job := next(jobs, None)):
                pool = idle.pop() if idle else _start_pool(environment)
                busy[pool.submit(run_task, *job, one_thread)] = job[0], pool
            if not busy:
                return
            for future in wait(busy, _POLL_SECONDS, FIRST_COMPLETED).done:
                task, pool = busy.pop(future)
                error = future.exception()
                if isinstance(error, BrokenExecutor):
                    pool.shutdown(kill_workers=True)
                else:
                    idle.append(pool)
                yield task, future.result() if error is None else failed(task.blank, error)
    finally:
        for pool in [*(pool for _, pool in busy.values()), *idle]:
            pool.shutdown(kill_workers=True)
        scratch.cleanup()


def _start_pool(environment: dict[str, str]) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, initializer=_follow_parent, initargs=(os.getpid(),), env=environment)


def _follow_parent(parent: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it if it is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    tqdm.set_lock(threading.RLock())  # its own lock is a semaphore, which a killed worker would leak
    threading.Thread(target=watch, daemon=True).start()


def run_on_cluster(jobs: Jobs, client: Any, cancelled: Callable[[], bool]) -> Finished:
    shared: dict[int, Any] = {}
    running: dict[Any, Task] = {}
    done: queue.SimpleQueue[Any] = queue.SimpleQueue()
    try:
        for task, data in jobs:
            if id(data) not in shared:
                shared[id(data)] = _send(client, data)
            key = f"fold-{uuid.uuid4().hex}"
            future = client.submit(_run_opaque, _Opaque(task), shared[id(data)], key=key)
            running[future] = task
            future.add_done_callback(done.put)
        while running and not cancelled():
            try:
                future = done.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                continue
            task = running.pop(future)
            try:
                fold = future.result()
            except Exception as error:
                fold = failed(task.blank, error)
            yield task, fold
    finally:
        if running and client.status == "running":
            client.cancel(list(running))


class _Opaque:
    """Dask takes dataclasses apart in search of its own objects; this keeps one whole."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def opened(self) -> Any:
        return self.value


def _run_opaque(task: _Opaque, data: Dataset) -> Fold:
    return run_task(task.opened(), data, one_thread=True)


def _send(client: Any, data: Dataset) -> Any:
    """As a task, unlike scattered data, a dataset outlives its workers and can wait for the first one."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        return client.submit(_Opaque.opened, _Opaque(data), key=f"dataset-{uuid.uuid4().hex}")
