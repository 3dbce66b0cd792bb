"""Work that goes on in the background, and failures put into words."""

import logging
import threading
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from traitlets import Bool, HasTraits, Unicode

from workbench.common.cancelling import Cancelled, cancelled_by

logger = logging.getLogger("workbench.widgets")


def sentence(error: BaseException) -> str:
    """Say what went wrong. Our ValueErrors already say what to do; anything else names its place."""
    logger.debug("A panel's action failed", exc_info=error)
    if isinstance(error, OSError) and error.filename:
        return f"Cannot use {error.filename}: {error.strerror}. Check the path and its permissions."
    if isinstance(error, ValueError | OSError):
        return str(error)
    if isinstance(error, MemoryError):
        return "There is not enough memory for this. Choose less data or fewer processes."
    last = traceback.extract_tb(error.__traceback__)[-1:]
    place = "".join(f" in {Path(frame.filename).name}, line {frame.lineno}" for frame in last)
    return f"Unexpected {type(error).__name__}{place}: {error}. Run its code in a cell to see more."


@contextmanager
def noting_warnings() -> Iterator[list[str]]:
    """Collect what this thread warns its user of, which Jupyter would show far from the panel."""
    notes: list[str] = []
    listening, usual = [threading.get_ident()], warnings.showwarning

    def show(message: Warning | str, category: type[Warning], *place: Any, **options: Any) -> None:
        if threading.get_ident() in listening and issubclass(category, UserWarning):
            notes.append(str(message))
        else:
            usual(message, category, *place, **options)

    with warnings.catch_warnings():
        warnings.simplefilter("always", UserWarning)
        warnings.showwarning = show
        try:
            yield notes
        finally:
            listening.clear()  # another thread's catch_warnings may put this hook back


class Job(HasTraits):
    """Runs one piece of work at a time on a thread, and keeps its error as a sentence."""

    busy = Bool(False)
    error = Unicode("")

    def __init__(self) -> None:
        super().__init__()
        self._thread: threading.Thread | None = None
        self.cancelled = threading.Event()

    def start(self, work: Callable[[], object]) -> None:
        if self.busy:
            raise ValueError("This is still at work. Wait for it to finish, or cancel it.")
        self.cancelled.clear()
        self.error, self.busy = "", True
        self._thread = threading.Thread(target=self._run, args=(work,), daemon=True)
        self._thread.start()

    def wait(self) -> None:
        """Return when the work has ended."""
        if self._thread:
            self._thread.join()

    def cancel(self) -> None:
        self.cancelled.set()

    def _run(self, work: Callable[[], object]) -> None:
        try:
            with cancelled_by(self.cancelled):
                work()
        except Cancelled:
            pass
        except Exception as error:
            self.error = sentence(error)
        finally:
            self.busy = False
