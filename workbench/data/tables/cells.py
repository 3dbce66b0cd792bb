"""The cells of a table, whatever it was read from, and the distinct values of a column."""

import json
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from workbench.common.listing import shortened
from workbench.data.opening import DataError
from workbench.data.tables.columns import column_names

MAX_CELLS = 200_000_000
MISSING = frozenset({"", "?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "\\N"})
COLLECTIONS = (list, tuple, set, frozenset, np.ndarray, dict)
MANY = 20  # rows that show whether values repeat, and values that are too many for a handful of classes
_SAMPLE = 500  # cells that tell what a column looks like


@dataclass(frozen=True)
class Cells:
    """Named columns. Those of a CSV file are numbers where that is beyond doubt, and else text.

    Attributes
    ----------
    rows : ndarray
        The number of each row in the source, which `place` turns into words for a message.
    typed : bool
        Whether a categorical column was declared so, rather than stored so to save memory.
    separator, decimal : str, optional
        The marks that a CSV file showed.
    """

    frame: pd.DataFrame
    names: list[str]
    source: object
    rows: np.ndarray
    place: Callable[[int], str] = "row {}".format
    typed: bool = True
    separator: str | None = None
    decimal: str | None = None

    @classmethod
    def of(cls, frame: pd.DataFrame, source: object = "DataFrame") -> "Cells":
        return cls(frame, column_names(frame.columns, "x"), source, np.arange(len(frame)))

    @cached_property
    def columns(self) -> dict[str, pd.Series]:
        for name, times in Counter(self.names).most_common(1):
            if times > 1:
                raise DataError(f"{times} columns are named {name!r}; rename the repeated ones.", self.source)
        return dict(zip(self.names, (column for _, column in self.frame.items()), strict=True))

    def where(self, row: int) -> str:
        return f"{self.source}, {self.place(self.rows[row])}"

    @cached_property
    def thinned(self) -> "Cells":
        """Rows from all over the table."""
        step = len(self.rows) // (4 * _SAMPLE) + 1
        return replace(self, frame=self.frame.iloc[::step], rows=self.rows[::step])

    def texts(self, name: str) -> np.ndarray:
        """Return each row's cell as text, or None if it is empty."""
        column = self.columns[name]
        if pd.api.types.infer_dtype(column, skipna=True) != "string":
            return Values(self, name).texts()
        texts = column.str.strip()  # cell by cell, since identifiers do not repeat
        return texts.where(texts != "").to_numpy(object, na_value=None)

    def without(self, dropped: np.ndarray) -> "Cells":
        return replace(self, frame=self.frame[~dropped], rows=self.rows[~dropped]) if dropped.any() else self

    def respelled(self, wanted: Iterable[str]) -> "Cells":
        return replace(self, names=respelled(self.names, wanted))


def respelled(names: Sequence[str], wanted: Iterable[str]) -> list[str]:
    """Give names the letter case in which they were asked for, where only one can be meant."""
    wanted, own = set(wanted), set(names)
    if not (absent := wanted - own):
        return list(names)
    times = Counter(loosely(name) for name in [*(own - wanted), *absent])
    spellings = {loosely(name): name for name in absent if times[loosely(name)] == 2}
    return [name if name in wanted else spellings.get(loosely(name), name) for name in names]


def loosely(word: str) -> str:
    """Return what spellings have in common that differ only in case, width, spaces or a full stop."""
    return " ".join(unicodedata.normalize("NFKC", word).casefold().split()).rstrip(".")


class Values:
    """A column as its distinct values in text, so that nothing is done once per cell.

    Attributes
    ----------
    words : ndarray of str
        The values, stripped. The last is the empty one.
    codes : ndarray
        For each row, the position of its word.
    """

    def __init__(self, cells: Cells, name: str) -> None:
        self.cells, self.name = cells, name
        column = cells.columns[name]
        try:
            codes, found = pd.factorize(column)
        except (TypeError, NotImplementedError):  # lists cannot be hashed
            codes, found = pd.factorize(column.map(as_text))
        words = found.tolist()
        words = list(map(str.strip if set(map(type, words)) == {str} else as_text, words))
        if not all(map(str.isascii, words)):
            words = [unicodedata.normalize("NFC", word) for word in words]
        self.codes, self.words = codes, np.array([*words, ""], dtype=object)

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes % len(self.words), minlength=len(self.words))

    @cached_property
    def filled(self) -> np.ndarray:
        """Which of the words are not a sign for a missing value."""
        return ~np.fromiter(map(MISSING.__contains__, self.words), bool, len(self.words))

    @cached_property
    def present(self) -> list[str]:
        return self.words[self.filled].tolist()

    @cached_property
    def n_filled(self) -> int:
        return int(self.counts[self.filled].sum())

    @cached_property
    def sample(self) -> list[str]:
        """Filled cells from all over the column."""
        codes = self.codes[self.filled[self.codes]]
        return self.words[codes[:: len(codes) // _SAMPLE + 1]].tolist()

    def is_mostly(self, test: Callable[[str], Any]) -> bool:
        """Whether at least half of the filled cells pass the test."""
        passed = sum(times for word, times in Counter(self.sample).items() if test(word))
        return passed > 0 and 2 * passed >= len(self.sample)

    def expand(self, meanings: Mapping[str, Any]) -> np.ndarray:
        """Return for each row the number that its word means, or NaN."""
        return np.array([meanings.get(word, np.nan) for word in self.words], dtype=float)[self.codes]

    def texts(self) -> np.ndarray:
        """Return the word of each row, or None for an empty cell."""
        return np.where(self.words == "", np.array(None), self.words)[self.codes]

    def fault(self, word: str, problem: str) -> DataError:
        row = int(np.argmax((self.words == word)[self.codes]))
        return DataError(f"{shortened(word, 80)!r} in column {self.name!r} {problem}", self.cells.where(row))


def as_text(value: Any) -> str:
    """Write a cell as a CSV file would hold it."""
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, dict):
        return json.dumps({as_text(k): v for k, v in value.items()}, default=str, ensure_ascii=False)
    if isinstance(value, COLLECTIONS):
        items = [item if isinstance(item, dict) else as_text(item) for item in value]
        items = sorted(items, key=str) if isinstance(value, set | frozenset) else items
        return json.dumps(items, default=str, ensure_ascii=False)
    if pd.isna(value):
        return ""
    # pandas turns whole numbers into floats as soon as one is missing.
    return str(int(value) if isinstance(value, float | np.floating) and value.is_integer() else value)


def check_size(n_cells: int, source: object) -> None:
    if n_cells > MAX_CELLS:
        raise DataError(f"a table may have at most {MAX_CELLS:,} cells.", source)
