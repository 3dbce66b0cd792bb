"""What a study remembers of its run, and how it shows one that is going on."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from workbench.common.study_file import Table

_PAUSE_SECONDS = 1.0


@dataclass(frozen=True)
class Ran:
    """What the results on show came from. It is empty if they were handed in."""

    content: Table = field(default_factory=dict)  # of the study file
    digests: dict[str, str] = field(default_factory=dict)  # of the datasets
    code: str = ""


@contextmanager
def at_a_pace(show: Callable[[], None]) -> Iterator[None]:
    """Call `show` now and then on a thread of its own, so that it never holds up the block, and after it."""
    finished = threading.Event()

    def repeat() -> None:
        while not finished.wait(_PAUSE_SECONDS):
            show()

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join()
        show()
