"""Which call made a dataset, so that a study can name its source. A subset or a changed copy has none."""

import zlib
from pathlib import Path
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from workbench.common.files import StrPath
from workbench.data.dataset import Dataset


class Provenance(NamedTuple):
    source: StrPath
    options: dict[str, Any]  # those that were given; `like` is another Provenance
    folder: Path  # the working directory at the time


_KNOWN: WeakKeyDictionary[Dataset, tuple[Provenance, int]] = WeakKeyDictionary()


def remember(data: Dataset, source: StrPath, options: dict[str, Any]) -> None:
    given = {name: value for name, value in options.items() if value is not None}
    if "like" in given:
        given["like"] = provenance(given["like"])
    _KNOWN[data] = Provenance(source, given, Path.cwd()), _checksum(data)


def provenance(data: object) -> Provenance | None:
    """Return the call that gives this dataset, unless it has been changed in place since."""
    if not isinstance(data, Dataset) or data not in _KNOWN:
        return None
    origin, checksum = _KNOWN[data]
    return origin if checksum == _checksum(data) else None


def _checksum(data: Dataset) -> int:
    X, total = data.X, zlib.crc32(ascii([data.feature_names, data.label_names]).encode())
    for array in (*([X] if isinstance(X, np.ndarray) else [X.data, X.indices]), data.Y, data.weights):
        total = zlib.crc32(array.ravel("K").data, total)
    return total
