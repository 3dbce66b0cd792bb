"""What the experiments of chapters 7 and 8 need of a fit, and a user does not."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Self


@dataclass(frozen=True)
class Instruments:
    """Changes the fits of `Boomer` that this thread starts while they are `in_use`.

    Attributes
    ----------
    dense_search : bool
        Visit every covered example, and not only those that lack a feature's commonest value (Table 7.2).
    bins_by_sign : bool
        Take a share in `label_bins` as the author's program does: of the labels that have the sign in
        the candidate at hand, and not of all labels. That makes about half as many bins.
    times_phases : bool
        Write to `seconds` how long the last fit took for "evaluation" and for "summing" (Figure 8.3).
    """

    dense_search: bool = False
    bins_by_sign: bool = False
    times_phases: bool = False
    seconds: dict[str, float] = field(default_factory=dict)

    @contextmanager
    def in_use(self) -> Iterator[Self]:
        token = _current.set(self)
        try:
            yield self
        finally:
            _current.reset(token)


_current: ContextVar[Instruments | None] = ContextVar("instruments", default=None)


def current_instruments() -> Instruments:
    return _current.get() or Instruments()
