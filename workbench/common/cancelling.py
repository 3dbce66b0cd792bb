"""The one way to cancel: run the work within `cancelled_by(event)`, and set the event from any thread.

Work that takes long asks `is_cancelled`, or calls `raise_if_cancelled`, between its steps.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Event

POLL_SECONDS = 0.05  # how often to ask while waiting for a thread or a process

_events: ContextVar[tuple[Event, ...]] = ContextVar("events", default=())


class Cancelled(KeyboardInterrupt):
    """Ends cancelled work as Ctrl-C would: no `except Exception` takes it for a failure."""


@contextmanager
def cancelled_by(event: Event | None) -> Iterator[None]:
    """Let the event cancel the work within the block. The events of enclosing blocks still do."""
    before = _events.set(_events.get() + (() if event is None else (event,)))
    try:
        yield
    finally:
        _events.reset(before)


@contextmanager
def not_cancelled() -> Iterator[None]:
    """Let the block run to its end, for short work that turns a cancelled fit into a usable model."""
    before = _events.set(())
    try:
        yield
    finally:
        _events.reset(before)


def can_be_cancelled() -> bool:
    return bool(_events.get())


def is_cancelled() -> bool:
    return any(event.is_set() for event in _events.get())


def raise_if_cancelled() -> None:
    if is_cancelled():
        raise Cancelled
