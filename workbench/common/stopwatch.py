"""Wall-clock time and processor time side by side."""

import multiprocessing
import os
import threading
import time
from contextlib import suppress
from typing import ClassVar, Self

import psutil


class Stopwatch:
    """Times a `with` block, and then holds `wall` and `cpu` in seconds.

    `cpu` sums all threads, child processes that have ended, such as Java, and pools of workers that live on.
    It is None where it cannot be known: if another thread was timing too, as in a Dask worker with several
    threads, and on Windows, which keeps no account of children that have ended.
    """

    wall: float
    cpu: float | None
    _running: ClassVar[set["Stopwatch"]] = set()
    _lock = threading.Lock()

    def __enter__(self) -> Self:
        self._thread, self._is_alone = threading.get_ident(), True
        with self._lock:
            for other in self._running:
                if other._thread != self._thread:
                    self._is_alone = other._is_alone = False
            self._running.add(self)
        self._began = _processor_seconds(), time.perf_counter()
        return self

    def __exit__(self, *_: object) -> None:
        self.wall = time.perf_counter() - self._began[1]
        used = max(_processor_seconds() - self._began[0], 0.0)
        with self._lock:
            self._running.remove(self)
        self.cpu = used if self._is_alone and os.name != "nt" else None


def _processor_seconds() -> float:
    workers = 0.0
    for child in multiprocessing.active_children():
        with suppress(psutil.Error):
            workers += sum(psutil.Process(child.pid).cpu_times()[:4])  # its own children's too
    times = os.times()
    return time.process_time() + times.children_user + times.children_system + workers
