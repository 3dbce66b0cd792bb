"""A Dataset from the columns of a CSV file or a DataFrame."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from workbench.data.dataset import Dataset
from workbench.data.labels import HOW_TO_NAME, Labels, label_positions, listed
from workbench.data.opening import DataError
from workbench.data.schema import Schema
from workbench.data.tables.columns import Cells, TextColumn, milliseconds
from workbench.data.tables.frames import column_names, frame_matrix
from workbench.data.tables.labels import labels_in_columns

_ID_NAMES = ("", "id", "unnamed: 0")
_ID_ROWS = 20  # from this many rows on, text that never repeats identifies them


@dataclass(frozen=True)
class TableOptions:
    ids: str | Sequence[str] = ()
    nominal: str | Sequence[str] = ()
    separator: str | None = None
    decimal: str | None = None
    tag_separator: str | None = None


def frame_table(frame: pd.DataFrame) -> Cells:
    if frame.empty:
        raise ValueError("The DataFrame is empty.")
    columns = [column.reset_index(drop=True) for _, column in frame.items()]
    return Cells(column_names(frame.columns, "x"), columns, "DataFrame")


def read_table(table: Cells, labels: Labels | None, options: TableOptions, like: Schema | None) -> Dataset:
    if options.decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.' or ',', not {options.decimal!r}.")
    asked = [*listed(labels), *listed(options.ids), *listed(options.nominal)]
    table = _respelled(table, [*asked, *like.label_names, *like.feature_names] if like else asked)
    if labels is None and like is None:
        columns = ", ".join(map(repr, table.names[:20])) + (", ..." if len(table.names) > 20 else "")
        raise DataError(f"which of the columns ({columns}) are labels? {HOW_TO_NAME}", table.source)
    if labels is None:
        labels = like.label_names if like and set(like.label_names) & set(table.names) else []
    # An unnamed first column is the index that pandas or R wrote, and does not count.
    skip = int(table.names[0] == "")
    positions = [skip + i for i in label_positions(labels, table.names[skip:], table.source)]
    Y, label_names = labels_in_columns(
        table, positions, options.tag_separator, like.label_names if like else None
    )
    others = sorted(set(range(len(table.names))) - set(positions))
    features, ids = _Typing(table, options, like).read(others)
    X, categories = frame_matrix(pd.DataFrame(features), False) if features else (np.empty((len(Y), 0)), [])
    X = np.array(X, order="C") if isinstance(X, np.ndarray) else X
    return Dataset(X, Y, list(features), label_names, categories, np.ones(len(Y)), ids=ids)


def _respelled(table: Cells, wanted: list[str]) -> Cells:
    """Give columns the letter case in which they were asked for, and check their names."""
    own, folded = set(table.names), Counter(name.casefold() for name in table.names)
    spellings = {name.casefold(): name for name in wanted if name not in own and folded[name.casefold()] == 1}
    names = [spellings.get(name.casefold(), name) for name in table.names]
    if "" in names[1:]:
        raise DataError(f"the column after {names[names.index('', 1) - 1]!r} has no name.", table.source)
    name, times = Counter(names).most_common(1)[0]
    if times > 1:
        raise DataError(f"{times} columns are named {name!r}.", table.source)
    return replace(table, names=names)


class _Typing:
    """Decides for each column whether it holds numbers, categories or identifiers."""

    def __init__(self, table: Cells, options: TableOptions, like: Schema | None) -> None:
        self._table, self._decimal = table, options.decimal
        self._ids = set(label_positions(listed(options.ids), table.names, table.source))
        self._nominal = set(label_positions(listed(options.nominal), table.names, table.source))
        self._trained = (
            dict(zip(like.feature_names, like.categories, strict=True)) if like and like.named else {}
        )

    def read(self, positions: list[int]) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        features, ids = {}, {}
        for position in positions:
            name, values = self._table.names[position], self._feature(position)
            if values is not None:
                features[name] = values
            else:
                column = TextColumn(self._table, position)
                ids[name or "index"] = column.expand(
                    {word: word for word in column.words if word}, None, object
                )
        return features, ids

    def _feature(self, position: int) -> Any:
        """Return a column's numbers or categories, or None if it identifies the rows."""
        name, cells = self._table.names[position], self._table.columns[position]
        if position in self._ids:
            return None
        known = self._trained.get(name)
        if position in self._nominal or (known and not _is_typed(cells)):
            return TextColumn(self._table, position).categorical(known or (), exact=True)
        if name.casefold() in _ID_NAMES and name not in self._trained:
            return None
        if _is_typed(cells):
            return milliseconds(cells) if pd.api.types.is_datetime64_any_dtype(cells) else cells
        column = TextColumn(self._table, position)
        if readings := column.readings():
            return self._choose(column, readings)
        if (dates := column.dates()) is not None:
            return dates
        if self._trained and name not in self._trained:
            return None
        column.refuse_spoilt_numbers()
        is_unique = len(column.present) == len(cells) >= _ID_ROWS
        return None if is_unique and not self._trained else column.categorical()

    def _choose(self, column: TextColumn, readings: dict[str, np.ndarray]) -> np.ndarray:
        """Settle whether 1,234 and 1.234 are near one or above a thousand."""
        if self._decimal and self._decimal not in readings:
            word = next(word for word in column.present if "." in word or "," in word)
            raise column.fault(word, f"is not a number with the decimal mark {self._decimal!r}.")
        first, *second = readings.values()
        if not second or np.array_equal(first, second[0], equal_nan=True):
            return first
        if mark := self._decimal:
            return readings[mark]
        word = next(word for word in column.present if "." in word or "," in word)
        has_comma = any("," in word for word in column.present)
        if not has_comma and self._table.separator in (",", None):
            return readings["."]
        if len(self._marks) == 1:
            return readings[next(iter(self._marks))]
        if not has_comma and not self._marks and self._table.separator != ";":
            return readings["."]
        raise column.fault(
            word, "may have a decimal mark or a thousands mark. Pass decimal='.' or decimal=','."
        )

    @cached_property
    def _marks(self) -> set[str]:
        """The decimal marks that other columns show beyond doubt."""
        text = [i for i, cells in enumerate(self._table.columns) if not _is_typed(cells)]
        readings = (TextColumn(self._table, position).readings() for position in text)
        return {mark for reading in readings if len(reading) == 1 for mark in reading}


def _is_typed(cells: Any) -> bool:
    """Whether this is a DataFrame's column that already says what it holds."""
    if not isinstance(cells, pd.Series):
        return False
    return pd.api.types.infer_dtype(cells) not in ("string", "mixed", "mixed-integer", "date", "datetime")
