"""Python's own threads, for work that releases the GIL."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import Any, TypeVar

Result = TypeVar("Result")


def map_in_threads(
    function: Callable[..., Result], *arguments: Iterable[Any], n_threads: int
) -> Iterator[Result]:
    """Like `map`, in the same order. Whatever cancels the caller also reaches the function.

    Unlike an OpenMP team, the threads end with the call, and are there on every platform.
    """
    calls = list(zip(*arguments, strict=True))
    if min(n_threads, len(calls)) <= 1:
        yield from (function(*call) for call in calls)
        return
    context = copy_context()
    with ThreadPoolExecutor(n_threads) as pool:
        yield from pool.map(lambda call: context.copy().run(function, *call), calls)
