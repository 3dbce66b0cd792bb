"""Work that goes on in the background, and failures put into words."""

import ctypes
import logging
import threading
import traceback
from collections.abc import Callable
from pathlib import Path

from traitlets import Bool, HasTraits, Unicode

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
    place = "".join(
        f" in {Path(f.filename).name}, line {f.lineno}"
        for f in traceback.extract_tb(error.__traceback__)[-1:]
    )
    return f"Unexpected {type(error).__name__}{place}: {error}. Run its code in a cell to see more."


class Job(HasTraits):
    """Runs one piece of work at a time on a thread, and keeps its error as a sentence."""

    busy = Bool(False)
    error = Unicode("")

    def __init__(self) -> None:
        super().__init__()
        self._thread: threading.Thread | None = None
        self._interruptible = False
        self._lock = threading.Lock()

    def start(self, work: Callable[[], object]) -> None:
        if self.busy:
            raise ValueError("This is still at work. Wait for it to finish, or cancel it.")
        self.error, self.busy = "", True
        self._thread = threading.Thread(target=self._run, args=(work,), daemon=True)
        self._thread.start()

    def wait(self) -> None:
        """Return when the work has ended."""
        if self._thread:
            self._thread.join()

    def interrupt(self) -> None:
        """Do to the work what Ctrl-C does to a cell."""
        with self._lock:
            if self._interruptible and self._thread and self._thread.ident:
                self._interruptible = False
                thread, error = ctypes.c_ulong(self._thread.ident), ctypes.py_object(KeyboardInterrupt)
                ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, error)

    def _run(self, work: Callable[[], object]) -> None:
        try:
            try:
                self._interruptible = True
                work()
            finally:
                with self._lock:
                    self._interruptible = False
        except KeyboardInterrupt:
            pass
        except Exception as error:
            self.error = sentence(error)
        finally:
            self.busy = False
