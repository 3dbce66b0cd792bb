"""How long a run will take, extrapolated from short probes of its parts."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from workbench.common.stopwatch import Stopwatch
from workbench.data import Dataset


class Part(NamedTuple):
    """A share of a run, which costs `times` as much as calling `probe`.

    A probe should take a second at most, and keep nothing. Parts of one name are added up.
    """

    name: str
    probe: Callable[[], object]
    times: float


def seconds_by_part(parts: Iterable[Part]) -> dict[str, float]:
    """Return the processor seconds to expect."""
    seconds: dict[str, float] = defaultdict(float)
    for part in parts:
        if part.name not in seconds:
            part.probe()  # the first call pays for imports, which the run does only once
        with Stopwatch() as watch:
            part.probe()
        seconds[part.name] += part.times * (watch.wall if watch.cpu is None else watch.cpu)
    return dict(seconds)


def few_labels(data: Dataset, n: int) -> Dataset:
    """Keep at most n labels for a probe, evenly spaced from the rare to the common ones."""
    places = ((np.arange(n) + 0.5) * data.n_labels / n).astype(int)
    labels = np.unique(np.argsort(data.Y.sum(axis=0), kind="stable")[places])
    return replace(data, Y=data.Y[:, labels], label_names=[data.label_names[label] for label in labels])


def duration(seconds: float) -> str:
    units = ((72 * 3600, 24 * 3600, "day"), (5400, 3600, "hour"), (90, 60, "minute"), (0, 1, "second"))
    size, unit = next((size, unit) for least, size, unit in units if seconds >= least)
    number = max(round(seconds / size), 1)
    return f"{number} {unit}{'s' * (number != 1)}"
