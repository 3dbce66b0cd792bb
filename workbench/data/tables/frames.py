"""DataFrames, and arrays with text in them, as a feature matrix with its categories."""

from collections.abc import Iterable, Iterator
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from workbench.data.matrices import Matrix, float_matrix, sparse_from_columns

Categories = tuple[str, ...] | None
_NUMBERS = {"integer", "floating", "mixed-integer-float", "decimal", "empty"}
_MANY_NUMERALS = 20


class UnusableColumn(ValueError, TypeError):
    """A column holds neither numbers nor categories. scikit-learn expects a TypeError here."""


def column_names(columns: Iterable[Any], prefix: str) -> list[str]:
    return [f"{prefix}{name}" if isinstance(name, Integral) else str(name) for name in columns]


def frame_matrix(frame: pd.DataFrame, training: bool) -> tuple[Matrix, list[Categories]]:
    """Code each text, categorical or Boolean column as the indices of its categories."""
    if all(isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in frame.dtypes):
        return float_matrix(frame.to_numpy()), [None] * frame.shape[1]
    categories: list[Categories] = []

    def columns() -> Iterator[np.ndarray]:
        for name, column in frame.items():
            values, found = _code_column(str(name), column, training)
            categories.append(found)
            yield values

    if any(isinstance(dtype, pd.SparseDtype) for dtype in frame.dtypes):
        return sparse_from_columns(columns(), len(frame)), categories
    X = np.empty(frame.shape, order="F")
    for feature, values in enumerate(columns()):
        X[:, feature] = values
    return X, categories


def _code_column(name: str, column: pd.Series, training: bool) -> tuple[np.ndarray, Categories]:
    if isinstance(column.dtype, pd.SparseDtype):
        if pd.isna(column.dtype.fill_value):
            raise ValueError(
                f"Column {name!r} is sparse and its omitted values are NaN, which may mean 0 or missing. "
                "Call fillna(0) or sparse.to_dense(), or pass the SciPy matrix itself."
            )
        column = column.sparse.to_dense()
    kind = pd.api.types.infer_dtype(column, skipna=True)
    if kind in _NUMBERS or (kind != "categorical" and column.isna().all()):
        return column.to_numpy(dtype=np.float64, na_value=np.nan), None
    if kind == "boolean":
        return column.to_numpy(dtype=np.float64, na_value=np.nan), ("False", "True")
    if kind not in ("categorical", "string"):
        raise UnusableColumn(
            f"Column {name!r} holds {kind} values. Each argument must be a string throughout its column, "
            "or a number throughout: convert it with pd.to_numeric or astype('category')."
        )
    coded = pd.Categorical(column)
    categories = tuple(_text(value) for value in coded.categories)
    if len(set(categories)) < len(categories):
        raise ValueError(f"Column {name!r} has categories that read alike, such as 1 and '1'.")
    if training and kind == "string":
        _refuse_numbers_as_text(name, categories)
    return np.where(coded.codes < 0, np.nan, coded.codes), categories


def _text(value: Any) -> str:
    # pandas turns whole numbers into floats as soon as one is missing.
    is_whole_float = isinstance(value, Real) and not isinstance(value, Integral) and float(value).is_integer()
    return str(int(value) if is_whole_float else value)


def _refuse_numbers_as_text(name: str, categories: tuple[str, ...]) -> None:
    """One stray '?' or a decimal comma makes pandas read measurements as text, which are no categories."""
    numbers = pd.to_numeric(pd.Series(categories).str.replace(",", "."), errors="coerce").dropna()
    if 2 * len(numbers) > len(categories) and (len(numbers) > _MANY_NUMERALS or (numbers % 1 > 0).any()):
        raise ValueError(
            f"Column {name!r} holds numbers as text, such as {categories[numbers.index[0]]!r}. "
            "Convert it with pd.to_numeric, or with astype('category') if they are categories."
        )


def frame_labels(frame: pd.DataFrame) -> np.ndarray:
    """Read a table of labels, in which a missing one becomes NaN."""
    if all(isinstance(dtype, np.dtype) and dtype.kind in "biu" for dtype in frame.dtypes):
        return frame.to_numpy(dtype=np.int64)
    Y = np.empty(frame.shape)
    for label, (name, column) in enumerate(frame.items()):
        try:
            Y[:, label] = column.astype(object).to_numpy(dtype=np.float64, na_value=np.nan)
        except (TypeError, ValueError) as error:
            raise ValueError(
                f"Unknown label type: label {name!r} must hold 0 or 1, or False or True ({error}). "
                "MultiLabelBinarizer converts classes or sets of labels."
            ) from None
    return Y
