"""Progress, time limits, cancelling and Ctrl-C for a fit."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextvars import Context, ContextVar
from dataclasses import dataclass, field
from typing import Any

from workbench.common.cancelling import POLL_SECONDS, Cancelled, cancelled_by, is_cancelled
from workbench.common.progress import progress_bar

QUIET_SECONDS = 2.0  # shorter fits show no progress bar

_enclosing: ContextVar["Supervisor | None"] = ContextVar("enclosing", default=None)


@dataclass
class Supervisor:
    """Runs the core on a thread of its own, so that this one can show progress and answer Ctrl-C.

    Ctrl-C, the caller's cancelling and the time limit all come to the same: `is_cancelled()` turns true
    within the work, which then returns what it has.
    """

    name: str
    progress: bool
    time_limit: float | None
    started: float = field(default_factory=time.monotonic)
    interruption: KeyboardInterrupt | None = None  # to be raised once the model is complete
    stopped: threading.Event = field(default_factory=threading.Event)
    _interrupts: list[Callable[[], None]] = field(default_factory=list)

    def run(
        self,
        work: Callable[[], Any],
        interrupt: Callable[[], None] = lambda: None,
        done: Callable[[], int] = lambda: 0,
        total: int | None = None,
        unit: str = "rules",
    ) -> Any:
        """Return what `work` returns; `done` counts its progress.

        Compiled code cannot ask `is_cancelled`, so `interrupt` tells it. A fit within the work of another,
        as AutoBoomer makes them, stays on that thread and stops with it, without raising.
        """
        if enclosing := _enclosing.get():
            return enclosing._do(work, interrupt)
        outcome: Future[Any] = Future()
        finished = threading.Lock()  # Ctrl-C cannot leave the wait for a bare lock half done
        finished.acquire()

        def do_work() -> None:
            if outcome.set_running_or_notify_cancel():
                try:
                    outcome.set_result(self._do_apart(work, interrupt))
                except BaseException as error:
                    outcome.set_exception(error)
            finished.release()

        try:
            self._check_cancelled()
            threading.Thread(target=do_work).start()
            self._watch(finished, done, total, unit)
        except BaseException as error:
            self._cancel()
            if not isinstance(error, KeyboardInterrupt):
                raise
            self.interruption = error
        never_started = outcome.cancel()
        return self._do_apart(work, interrupt) if never_started else outcome.result()

    def _do_apart(self, work: Callable[[], Any], interrupt: Callable[[], None]) -> Any:
        """Only `stopped` may cancel the work, so that a model is never cut short without our knowing."""
        context = Context()
        context.run(_enclosing.set, self)
        return context.run(self._do, work, interrupt)

    def _do(self, work: Callable[[], Any], interrupt: Callable[[], None]) -> Any:
        self._interrupts.append(interrupt)
        try:
            if self.stopped.is_set():
                interrupt()
            with cancelled_by(self.stopped):
                return work()
        finally:
            self._interrupts.remove(interrupt)

    def _watch(self, finished: Any, done: Callable[[], int], total: int | None, unit: str) -> None:
        bar = None
        try:
            while not finished.acquire(timeout=POLL_SECONDS):
                self._check_cancelled()
                elapsed = time.monotonic() - self.started
                if self.time_limit is not None and elapsed > self.time_limit:
                    self._cancel()
                if bar is None and self.progress and elapsed > QUIET_SECONDS:
                    bar = progress_bar(True, desc=self.name, total=total, initial=done(), unit=f" {unit}")
                if bar is not None:
                    bar.update(done() - bar.n)
        finally:
            if bar is not None:
                bar.close()

    def _check_cancelled(self) -> None:
        if is_cancelled():
            self.interruption = Cancelled()
            self._cancel()

    def _cancel(self) -> None:
        self.stopped.set()
        for interrupt in list(self._interrupts):
            interrupt()
