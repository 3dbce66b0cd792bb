"""Progress, time limits and Ctrl-C for a fit."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any

POLL_SECONDS = 0.05
QUIET_SECONDS = 2.0  # shorter fits show no progress bar


@dataclass
class Supervisor:
    """Runs the core on a thread of its own, so that this one can show progress and answer Ctrl-C."""

    name: str
    progress: bool
    time_limit: float | None
    started: float = field(default_factory=time.monotonic)
    interruption: KeyboardInterrupt | None = None  # to be raised once the model is complete

    def run(
        self,
        work: Callable[[], Any],
        interrupt: Callable[[], None],
        done: Callable[[], int],
        total: int | None,
        unit: str = "rules",
    ) -> Any:
        """Return what `work` returns. `interrupt` must make it return soon; `done` counts its progress."""
        outcome: Future[Any] = Future()
        finished = threading.Lock()  # Ctrl-C cannot leave the wait for a bare lock half done
        finished.acquire()

        def do_work() -> None:
            if outcome.set_running_or_notify_cancel():
                try:
                    outcome.set_result(work())
                except BaseException as error:
                    outcome.set_exception(error)
            finished.release()

        bar = None
        try:
            threading.Thread(target=do_work).start()
            while not finished.acquire(timeout=POLL_SECONDS):
                elapsed = time.monotonic() - self.started
                if self.time_limit is not None and elapsed > self.time_limit:
                    interrupt()
                if bar is None and self.progress and elapsed > QUIET_SECONDS:
                    from tqdm.auto import tqdm

                    bar = tqdm(desc=self.name, total=total, initial=done(), unit=f" {unit}", leave=False)
                if bar is not None:
                    bar.update(done() - bar.n)
        except BaseException as error:
            interrupt()
            if not isinstance(error, KeyboardInterrupt):
                raise
            self.interruption = error
        finally:
            if bar is not None:
                bar.close()
        never_started = outcome.cancel()
        return work() if never_started else outcome.result()
