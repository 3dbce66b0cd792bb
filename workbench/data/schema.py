"""What a model knows about its data, and how any accepted input becomes a `Dataset`."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from workbench.data.dataset import Dataset, Matrix
from workbench.data.matrices import (
    check_shape,
    check_values,
    checked_labels,
    float_matrix,
    map_columns,
    weight_vector,
)
from workbench.data.tables.frames import Categories, column_names, frame_labels, frame_matrix

UNSEEN = -1  # the index of a category that the training data did not have


@dataclass(frozen=True)
class Schema:
    """The names and categories of the training data, against which later input is checked.

    Attributes
    ----------
    feature_names, label_names : list of str
    categories : list
        Per feature its values, or None for a numeric one.
    named : bool
        Whether the feature names came from the user. If not, features are matched by position.
    """

    feature_names: list[str]
    categories: list[Categories]
    label_names: list[str]
    named: bool = True

    def __post_init__(self) -> None:
        if len(self.categories) != len(self.feature_names):
            raise ValueError(
                f"There are {len(self.feature_names)} feature names, "
                f"but categories for {len(self.categories)} features."
            )
        _check_distinct(self.feature_names, "Feature names")
        _check_distinct(self.label_names, "Label names")
        _check_text(chain.from_iterable(filter(None, self.categories)), "Categories")
        for values, name in dict(zip(self.categories, self.feature_names, strict=True)).items():
            _check_distinct(values or (), f"The categories of {name!r}")  # once for features that share them

    @classmethod
    def of(cls, data: Dataset, named: bool = True) -> "Schema":
        """Describe a dataset."""
        categories = [None if values is None else tuple(values) for values in data.categories]
        return cls(list(data.feature_names), categories, list(data.label_names), named)

    def to_dict(self) -> dict[str, Any]:
        """Return the schema as plain values that JSON can hold."""
        return {
            "feature_names": list(self.feature_names),
            "categories": [None if values is None else list(values) for values in self.categories],
            "label_names": list(self.label_names),
            "named": self.named,
        }

    @classmethod
    def from_dict(cls, fields: Any) -> "Schema":
        """Undo `to_dict`; anything that it could not have returned is a ValueError."""
        kinds = {"feature_names": list, "categories": list, "label_names": list, "named": bool}
        for key, kind in kinds.items():
            if not isinstance(fields, dict) or not isinstance(fields.get(key), kind):
                raise ValueError(f"The schema lacks the {kind.__name__} {key!r}.")
        if not fields["feature_names"] or not fields["label_names"]:
            raise ValueError("The schema must name at least one feature and one label.")
        if not all(values is None or isinstance(values, list) for values in fields["categories"]):
            raise ValueError("The schema's categories must be a list or null for each feature.")
        categories = [None if values is None else tuple(values) for values in fields["categories"]]
        return cls(list(fields["feature_names"]), categories, list(fields["label_names"]), fields["named"])

    def encode(self, X: Any, model: str = "the model") -> Matrix:
        """Return the features of X in the order and with the category indices of the training data.

        Columns and categories are matched by name; a category that is new becomes -1. A plain array is
        taken by position, and holds category indices already. The result may share memory with X.
        """
        matrix, names, categories = _read_features(X, training=False)
        if names is not None and self.named and names != self.feature_names:
            order = _positions(self.feature_names, names, "feature")
            matrix = float_matrix(matrix[:, order])
            categories = [categories[feature] for feature in order]
        elif matrix.shape[1] != len(self.feature_names):
            raise ValueError(
                f"X has {matrix.shape[1]} features, but {model} is expecting "
                f"{len(self.feature_names)} features as input."
            )
        if categories != self.categories and self._holds_values(X, names, categories):
            pairs = enumerate(zip(self.feature_names, categories, self.categories, strict=True))
            recoders = {
                f: _recoder(name, given, known) for f, (name, given, known) in pairs if given != known
            }
            matrix = map_columns(matrix, recoders)
        check_values(matrix, self.feature_names, self.categories)
        return matrix

    def _holds_values(self, X: Any, names: list[str] | None, categories: list[Categories]) -> bool:
        """Whether X is to be matched by its values, rather than taken as the indices that it holds."""
        if isinstance(X, Dataset):  # a model fitted on `data.X` knows these very indices as numbers
            return self.named or any(self.categories)
        return names is not None or any(categories)

    def align_labels(self, Y: np.ndarray, names: Sequence[str]) -> np.ndarray:
        """Return the columns of Y, which bear these names, in the order of the training data."""
        return Y[:, _positions(self.label_names, names, "label")]


def as_dataset(X: Any, Y: Any = None, sample_weight: Any = None) -> Dataset:
    """Check any accepted form of data, and return it as a `Dataset`.

    Parameters
    ----------
    X : Dataset, array, list of rows, sparse matrix or DataFrame
        Text, categorical and Boolean columns are nominal. NaN and None are missing values.
        Float arrays are not copied, and sparse matrices stay sparse.
    Y : array, list, sparse matrix, DataFrame or Series, optional
        0 or 1 per example and label; NaN for a missing one. Needed unless X is a Dataset.
    sample_weight : array, optional
        Takes the place of a Dataset's own weights.
    """
    matrix, names, categories = _read_features(X, training=True)
    n_rows, n_features = matrix.shape
    if not n_rows or not n_features:
        empty = "feature" if n_rows else "sample"
        raise ValueError(f"Found 0 {empty}(s) (shape={matrix.shape}) while a minimum of 1 is required.")
    if isinstance(X, pd.DataFrame) and isinstance(Y, pd.DataFrame | pd.Series):
        _check_same_rows(X.index, Y.index)
    labels, label_names = named_labels(X, Y)
    if len(labels) != n_rows:
        raise ValueError(f"X has {n_rows} rows, but Y has {len(labels)}.")
    if sample_weight is None and isinstance(X, Dataset):
        sample_weight = X.weights
    schema = Schema(
        column_names(range(n_features), "x") if names is None else names,
        categories,
        label_names or column_names(range(labels.shape[1]), "y"),
    )
    check_values(matrix, schema.feature_names, categories)
    fields: dict[str, Any] = {
        "X": matrix,
        "Y": labels,
        "feature_names": schema.feature_names,
        "label_names": schema.label_names,
        "categories": categories,
        "weights": weight_vector(sample_weight, n_rows),
    }
    return replace(X, **fields) if isinstance(X, Dataset) else Dataset(**fields)


def has_names(X: Any) -> bool:
    """Whether this kind of input names its features."""
    return isinstance(X, Dataset | pd.DataFrame)


def named_labels(X: Any, Y: Any) -> tuple[np.ndarray, list[str] | None]:
    """Return Y, or else the labels of the Dataset X, as a checked array with its names if it has any."""
    names = None
    if isinstance(X, Dataset) and (Y is None or Y is X.Y):
        Y, names = X.Y, list(X.label_names)
    if Y is None:
        raise ValueError("This requires y to be passed, but the target y is None: give Y, or a Dataset.")
    if isinstance(Y, pd.DataFrame | pd.Series):
        frame = pd.DataFrame(Y)
        Y, names = frame_labels(frame), column_names(frame.columns, "y")
    Y = Y.toarray() if sparse.issparse(Y) else _array(Y, "Y")
    if np.ma.isMaskedArray(Y):
        Y = np.ma.filled(Y.astype(np.float64), np.nan)
    Y = Y[:, None] if Y.ndim == 1 else Y
    if Y.ndim != 2 or not Y.shape[1] or (names is not None and len(names) != Y.shape[1]):
        raise ValueError(f"Y must have a row per example and a column per label, but its shape is {Y.shape}.")
    if Y.dtype.kind == "c":
        raise ValueError("Complex data not supported: labels must be 0 or 1.")
    if Y.dtype.kind not in "biuf":
        Y = frame_labels(pd.DataFrame(Y))
    return checked_labels(Y, names or column_names(range(Y.shape[1]), "y")), names


def _read_features(X: Any, training: bool) -> tuple[Matrix, list[str] | None, list[Categories]]:
    if isinstance(X, Dataset):
        matrix = float_matrix(X.X)
        if not matrix.shape[1] == len(X.feature_names) == len(X.categories):
            raise ValueError(f"Dataset {X.name!r} needs a name and categories for each column of its X.")
        return matrix, list(X.feature_names), [None if c is None else tuple(c) for c in X.categories]
    if isinstance(X, pd.DataFrame):
        matrix, categories = frame_matrix(X, training)
        return matrix, column_names(X.columns, "x"), categories
    if not sparse.issparse(X):
        X = _array(X, "X")
    if X.dtype.kind in "OUT":
        check_shape(X.shape)
        matrix, categories = frame_matrix(pd.DataFrame(X.astype(object)), training)
        return matrix, None, categories
    matrix = float_matrix(X)
    return matrix, None, [None] * matrix.shape[1]


def _array(values: Any, what: str) -> np.ndarray:
    if np.ma.isMaskedArray(values):
        return values
    if isinstance(values, str):
        raise ValueError(f"{what} is the text {values!r}. Read a dataset with workbench.load first.")
    try:
        array = np.asarray(values)
    except ValueError:
        raise ValueError(f"The rows of {what} differ in length.") from None
    # NumPy turns the numbers of a list into text as soon as one value is text.
    return np.asarray(values, dtype=object) if array.dtype.kind == "U" else array


def _check_same_rows(of_x: pd.Index, of_y: pd.Index) -> None:
    if not of_x.equals(of_y) and of_x.is_unique and len(of_x) == len(of_y) and of_x.isin(of_y).all():
        raise ValueError(
            "X and Y have the same index in different orders. Pass Y.loc[X.index] to match rows by index, "
            "or Y.to_numpy() to match them by position."
        )


def _check_text(names: Iterable[str], what: str) -> None:
    if not all(issubclass(kind, str) for kind in set(map(type, names))):
        raise ValueError(f"{what} must be text.")


def _check_distinct(names: Sequence[str], what: str) -> None:
    _check_text(names, what)
    if len(set(names)) < len(names):
        raise ValueError(f"{what} must differ, but {Counter(names).most_common(1)[0][0]!r} is repeated.")


def _positions(wanted: Sequence[str], given: Sequence[str], what: str) -> list[int]:
    _check_distinct(given, f"The names of {what}s")
    position = {name: index for index, name in enumerate(given)}
    known = set(wanted)
    faults = {
        "missing": [name for name in wanted if name not in position],
        "not seen in training": [name for name in given if name not in known],
    }
    if found := [f"{fault}: {_listing(names)}" for fault, names in faults.items() if names]:
        raise ValueError(f"The {what}s differ from those of the training data; {'; '.join(found)}.")
    return [position[name] for name in wanted]


def _listing(names: Sequence[str]) -> str:
    return ", ".join(map(repr, names[:5])) + (f" and {len(names) - 5} more" if len(names) > 5 else "")


def _number(text: str) -> float | None:
    """The number that a category stands for, so that 1, 1.0, True and 'TRUE' find each other."""
    try:
        return float({"false": "0", "true": "1"}.get(text.lower(), text))
    except ValueError:
        return None


def _recoder(name: str, given: Categories, known: Categories) -> Callable[[np.ndarray], np.ndarray]:
    """Return the function that turns a column coded by `given` into one coded by `known`."""
    numbers = [_number(value) for value in known or ()]
    counts = Counter(numbers)
    by_number = {n: index for index, n in enumerate(numbers) if n is not None and counts[n] == 1}

    def from_numbers(column: np.ndarray) -> np.ndarray:
        missing = np.isnan(column)
        if known and not by_number and not missing.all():
            raise ValueError(f"Feature {name!r} holds numbers, but in training it held {_listing(known)}.")
        return np.where(missing, np.nan, pd.Series(column).map(by_number).fillna(UNSEEN))

    if given is None:
        return from_numbers
    if known is None:
        table = [_number(value) for value in given]
        if None in table:
            raise ValueError(f"Feature {name!r} holds {given[table.index(None)]!r}, but it must be numeric.")
    else:
        by_text = {value: index for index, value in enumerate(known)}
        table = [by_text.get(value, by_number.get(_number(value), UNSEEN)) for value in given]  # type: ignore[arg-type]
    lookup = np.array([*table, np.nan, np.nan if known is None else UNSEEN], dtype=np.float64)

    def from_indices(column: np.ndarray) -> np.ndarray:
        check_values(column[:, None], [name], [given])
        return lookup[np.nan_to_num(column, nan=len(table)).astype(np.intp)]

    return from_indices
