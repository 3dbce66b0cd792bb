"""What a model knows about its data, and how any accepted input becomes a `Dataset`."""

import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from workbench.common.listing import listing
from workbench.data.dataset import Dataset
from workbench.data.matching import lenient_recoder, mismatch, new_categories, recoder
from workbench.data.matrices import (
    Matrix,
    check_shape,
    check_values,
    checked_labels,
    float_matrix,
    is_huge,
    map_columns,
    take_columns,
    weight_vector,
)
from workbench.data.opening import DataError
from workbench.data.tables.cells import Cells, respelled
from workbench.data.tables.columns import (
    Categories,
    Column,
    all_columns,
    column_names,
    feature_sources,
    word_of,
)
from workbench.data.tables.features import Choices, Features, read_features
from workbench.data.tables.labels import label_columns
from workbench.data.tables.words import with_words

_BY_POSITION = "position"  # names the columns of a table that was an array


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
    decisions : tuple of Column
        The roles and types of the columns, if the training data was a table.
    """

    feature_names: list[str]
    categories: list[Categories]
    label_names: list[str]
    named: bool = True
    decisions: tuple[Column, ...] = field(default=(), compare=False)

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
        return cls(list(data.feature_names), categories, list(data.label_names), named, data.decisions)

    @cached_property
    def inputs(self) -> dict[str, Column]:
        """The columns that a raw row has, by name: those that give features, and the identifiers."""
        ids = [column.name for column in self.decisions if column.role == "id"]
        columns = all_columns(self.decisions, self.feature_names, self.categories, (), ids)
        return {column.name: column for column in columns if column.role != "label"}

    @property
    def label_columns(self) -> list[Column]:
        """The columns that held the labels: one each, or tags."""
        tags = [column for column in self.decisions if column.type == "tags"]
        return tags or [Column(name, "label", "category") for name in self.label_names]

    @cached_property
    def sources(self) -> list[str]:
        """Per feature, the column that it comes from."""
        return feature_sources(self.feature_names, self.categories)

    def feature_type(self, feature: int) -> str:
        """Return number, date (in milliseconds since 1970), category, ordered (as `categories`) or word."""
        return "word" if self.word(feature) else self.inputs[self.feature_names[feature]].type

    @cached_property
    def is_ordered(self) -> np.ndarray:
        """A flag per feature: whether its categories have an order."""
        ordered = {column.name for column in self.decisions if column.type == "ordered"}
        if not ordered:
            return np.zeros(len(self.feature_names), dtype=bool)
        pairs = zip(self.feature_names, self.categories, strict=True)
        return np.array([values is not None and name in ordered for name, values in pairs])

    def word(self, feature: int) -> tuple[str, str] | None:
        """Return the text column and the word that a feature stands for, if it does."""
        return word_of(self.feature_names[feature], self.categories[feature])

    @cached_property
    def choices(self) -> Choices:
        """What makes a table be read as the training data was."""
        categories = dict(zip(self.feature_names, self.categories, strict=True))
        return Choices(trained=self.inputs, categories=categories)

    def unused_columns(self, needed: Iterable[int] | None) -> set[str]:
        """Return the columns that give none of the `needed` features; None stands for all."""
        return set() if needed is None else set(self.sources) - {self.sources[f] for f in needed}

    def with_categories_of(self, data: Dataset, ordered_too: bool = True) -> "Schema":
        """Return the schema in which the new categories of `data` follow the known ones."""
        own = dict(zip(respelled(data.feature_names, self.feature_names), data.categories, strict=True))
        categories = [
            (*known, *new_categories(own.get(name) or (), known))
            if known and (ordered_too or not is_ordered)
            else known
            for name, known, is_ordered in zip(
                self.feature_names, self.categories, self.is_ordered, strict=True
            )
        ]
        return replace(self, categories=categories)

    def to_dict(self) -> dict[str, Any]:
        """Return the schema as plain values that JSON can hold."""
        return {
            "feature_names": list(self.feature_names),
            "categories": [None if values is None else list(values) for values in self.categories],
            "label_names": list(self.label_names),
            "named": self.named,
            "columns": [{key: value for key, value in asdict(c).items() if value} for c in self.decisions],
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
        try:
            decisions = tuple(Column(**{"name": ""} | column) for column in fields.get("columns", ()))
        except TypeError:
            raise ValueError("The schema's columns must each have a name, a role and a type.") from None
        names = list(fields["feature_names"]), list(fields["label_names"])
        return cls(names[0], categories, names[1], fields["named"], decisions)

    def encode(self, X: Any, model: str = "the model", needed: Iterable[int] | None = None) -> Matrix:
        """Return the features of X in the order and with the category indices of the training data.

        A table's columns are found by name and read as they were in training, and others are ignored. A
        category that is new becomes -1. If only some features are `needed`, the rest may be absent or
        unreadable, and are then missing. An array of numbers is taken by position, and holds category indices
        already. The result may share memory with X.
        """
        if isinstance(X, Dataset):
            by_name = self.named or self.sources != self.feature_names
            found = _features_of(self._with_all_words(X))
        elif isinstance(X := _table_or_matrix(X), pd.DataFrame | pd.Series):
            by_name, found = True, self._read(X, model, self.unused_columns(needed))
        else:
            by_name, found = False, Features(float_matrix(X), [], [None] * X.shape[1])
        matrix, categories = float_matrix(found.X), found.categories
        if not by_name:
            self._check_width(matrix.shape[1], len(self.feature_names), model)
        elif found.feature_names != self.feature_names:
            order = self._positions(found, needed)
            matrix = take_columns(matrix, order)
            categories = [
                categories[at] if at >= 0 else own for at, own in zip(order, self.categories, strict=True)
            ]
        # A model fitted on `data.X` knows the indices of a Dataset's categories as numbers.
        if categories != self.categories and (by_name or (isinstance(X, Dataset) and any(self.categories))):
            pairs = enumerate(zip(self.feature_names, categories, self.categories, strict=True))
            unused = self.unused_columns(needed)
            recoders = {
                f: (lenient_recoder if name in unused else recoder)(name, given, known)
                for f, (name, given, known) in pairs
                if given != known
            }
            matrix = map_columns(matrix, recoders)
        check_values(matrix, self.feature_names, self.categories)
        return matrix

    def _with_all_words(self, data: Dataset) -> Dataset:
        """A test set that was loaded by itself may have other words, or may have taken its text for codes."""
        if self.sources == self.feature_names:
            return data
        own = set(data.feature_names)
        pairs = zip(self.feature_names, self.sources, strict=True)
        lacking = dict.fromkeys(source for name, source in pairs if name != source and name not in own)
        return with_words(
            data, [name for name in lacking if name in data.texts or name in data.ids or name in own]
        )

    def _read(self, table: pd.DataFrame | pd.Series, model: str, unused: set[str]) -> Features:
        cells = Cells.of(pd.DataFrame(table), "X")
        is_named = (
            table.name in self.inputs if isinstance(table, pd.Series) else table.columns.name != _BY_POSITION
        )
        if not is_named or not self.named:
            used = list(dict.fromkeys(self.sources))
            names = used if len(cells.names) == len(used) else list(self.inputs)
            self._check_width(len(cells.names), len(names), model)
            cells = replace(cells, names=names)
        cells = cells.respelled(self.inputs)
        if any(
            name != source and name in cells.columns
            for name, source in zip(self.feature_names, self.sources, strict=True)
        ):
            return read_features(
                cells, cells.names, Choices(features=cells.names)
            )  # the words have a column each
        wanted = [name for name in cells.names if name in self.inputs and self.inputs[name].role == "feature"]
        others = {name: np.empty(0) for name in cells.names if name not in self.inputs}
        return replace(read_features(cells, wanted, replace(self.choices, unused=unused)), ids=others)

    def _positions(self, found: Features, needed: Iterable[int] | None) -> list[int]:
        """Return where each feature is, in the terms of `take_columns`."""
        names = respelled(found.feature_names, self.feature_names)
        _check_distinct(names, "The names of features")
        position = {name: at for at, name in enumerate(names)}
        texts = {*found.texts, *feature_sources(names, found.categories)} - set(names)
        order = [
            position.get(name, -1 if source in texts else -2)
            for name, source in zip(self.feature_names, self.sources, strict=True)
        ]
        required = range(len(order)) if needed is None else needed
        if missing := list(
            dict.fromkeys(self.sources[feature] for feature in required if order[feature] == -2)
        ):
            for name in set(missing) & set(found.ids):
                was = "nominal" if self.choices.categories.get(name) else "numeric"
                raise ValueError(
                    f"{name!r} is a string attribute or an identifier here, but in training it was a {was} "
                    "feature. Declare it so, or load a table with like=."
                )
            given = dict.fromkeys([*feature_sources(names, found.categories), *found.ids])
            raise mismatch("feature", missing, [name for name in given if name not in self.inputs])
        return order

    @staticmethod
    def _check_width(given: int, expected: int, model: str) -> None:
        if given != expected:
            raise ValueError(
                f"X has {given} features, but {model} is expecting {expected} features as input."
            )

    def align_labels(self, Y: np.ndarray, names: Sequence[str]) -> np.ndarray:
        """Return the columns of Y, which bear these names, in the order of the training data."""
        names = respelled(names, self.label_names)
        _check_distinct(names, "The names of labels")
        position, known = {name: at for at, name in enumerate(names)}, set(self.label_names)
        if known != set(names):
            missing = [name for name in self.label_names if name not in position]
            raise mismatch("label", missing, [name for name in names if name not in known])
        return Y[:, [position[name] for name in self.label_names]]


def as_dataset(X: Any, Y: Any = None, sample_weight: Any = None) -> Dataset:
    """Check any accepted form of data, and return it as a `Dataset`.

    Parameters
    ----------
    X : Dataset, array, list of rows, list of texts, sparse matrix or DataFrame
        The columns of a table get their roles and types as in `load`. NaN and None are missing values.
        Float arrays are not copied, and sparse matrices stay sparse.
    Y : array, list, sparse matrix, DataFrame or Series, optional
        0 or 1 per example and label; NaN for a missing one. Needed unless X is a Dataset.
    sample_weight : array, optional
        Takes the place of a Dataset's own weights.
    """
    found = _features_of(X) if isinstance(X, Dataset) else _training_features(_table_or_matrix(X))
    matrix, categories = found.X, found.categories
    n_rows, n_features = matrix.shape
    if not n_rows or not n_features:
        empty = "feature" if n_rows else "sample"
        raise ValueError(f"Found 0 {empty}(s) (shape={matrix.shape}) while a minimum of 1 is required.")
    if isinstance(X, pd.DataFrame | pd.Series) and isinstance(Y, pd.DataFrame | pd.Series):
        _check_same_rows(X.index, Y.index)
    labels, label_names = named_labels(X, Y)
    if len(labels) != n_rows:
        raise ValueError(f"X has {n_rows} rows, but Y has {len(labels)}.")
    if sample_weight is None and isinstance(X, Dataset):
        sample_weight = X.weights
    schema = Schema(found.feature_names, categories, label_names or column_names(range(labels.shape[1]), "y"))
    check_values(matrix, schema.feature_names, categories)
    weights = weight_vector(sample_weight, n_rows)
    fields: dict[str, Any] = vars(found) | {
        "Y": labels,
        "label_names": schema.label_names,
        "weights": weights,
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
        Y, names = _frame_labels(frame, may_be_words=Y.ndim == 2), column_names(frame.columns, "y")
    Y = Y.toarray() if sparse.issparse(Y) else _array(Y, "Y")
    if np.ma.isMaskedArray(Y):
        Y = np.ma.filled(Y.astype(np.float64), np.nan)
    Y = Y[:, None] if Y.ndim == 1 else Y
    if Y.ndim != 2 or not Y.shape[1] or (names is not None and len(names) != Y.shape[1]):
        raise ValueError(f"Y must have a row per example and a column per label, but its shape is {Y.shape}.")
    if Y.dtype.kind == "c":
        raise ValueError("Complex data not supported: labels must be 0 or 1.")
    if Y.dtype.kind not in "biuf":
        Y = _frame_labels(pd.DataFrame(Y), may_be_words=False)
    return checked_labels(Y, names or column_names(range(Y.shape[1]), "y")), names


def _frame_labels(frame: pd.DataFrame, may_be_words: bool) -> np.ndarray:
    """Read a table of labels, in which a missing one becomes NaN."""
    with suppress(TypeError, ValueError):
        is_whole = all(isinstance(dtype, np.dtype) and dtype.kind in "biu" for dtype in frame.dtypes)
        Y = frame.to_numpy(np.int64) if is_whole else frame.astype(object).to_numpy(float, na_value=np.nan)
        if not may_be_words or not (Y == -1).any():
            return Y
    problem = "labels must be 0 or 1, or False or True."
    if may_be_words:
        cells = replace(Cells.of(frame, "y"), names=column_names(frame.columns, "y"))
        try:
            return label_columns(cells, cells.names).Y
        except DataError as error:
            problem = str(error)
    raise ValueError(
        f"Unknown label type: {problem} MultiLabelBinarizer converts classes or sets of labels, and "
        "workbench.load(frame, labels=...) reads a column of tags."
    )


def _features_of(data: Dataset) -> Features:
    matrix = float_matrix(data.X)
    if not matrix.shape[1] == len(data.feature_names) == len(data.categories):
        raise ValueError(f"Dataset {data.name!r} needs a name and categories for each column of its X.")
    categories = [None if values is None else tuple(values) for values in data.categories]
    return Features(matrix, list(data.feature_names), categories, data.ids, data.texts, data.decisions)


def _training_features(X: Any) -> Features:
    if not isinstance(X, pd.DataFrame | pd.Series) or not X.size:
        matrix = float_matrix(np.empty(X.shape) if isinstance(X, pd.DataFrame) else X)
        return Features(matrix, column_names(range(matrix.shape[1]), "x"), [None] * matrix.shape[1])
    is_text = isinstance(X, pd.Series)
    cells = Cells.of(X.to_frame(X.name or "text") if is_text else X, "X")
    found = read_features(cells, cells.names, Choices(text=cells.names if is_text else ()))
    if found.ids:
        warnings.warn(
            f"Identifiers are not learned from: {listing(map(repr, found.ids))}. To learn from one, pass "
            "workbench.load(frame, labels=..., features=[...]).",
            stacklevel=2,
        )
    return replace(found, X=float_matrix(found.X))


def _table_or_matrix(X: Any) -> Any:
    """Return a Series of texts, a DataFrame for anything else with text in it, or a matrix of numbers."""
    if isinstance(X, pd.DataFrame) or sparse.issparse(X):
        return X
    if isinstance(X, list) and X and all(isinstance(row, dict) for row in X):
        return pd.DataFrame(X)
    array = _array(X, "X")
    if array.dtype.kind not in "OUT":
        check_shape(array.shape)
        return array
    if array.ndim == 1 and pd.api.types.infer_dtype(array.astype(object)) == "string":
        return X if isinstance(X, pd.Series) else pd.Series(array, dtype=object)
    check_shape(array.shape)
    return pd.DataFrame(array.astype(object), dtype=object).rename_axis(columns=_BY_POSITION)


def _array(values: Any, what: str) -> np.ndarray:
    if np.ma.isMaskedArray(values):
        return values
    if isinstance(values, str):
        raise ValueError(f"{what} is the text {values!r}. Read a dataset with workbench.load first.")
    if isinstance(values, dict):
        raise ValueError(f"{what} is a dict. Make a DataFrame of it: pd.DataFrame([row]) for a single row.")
    if isinstance(values, list | tuple) and any(isinstance(value, str) for value in values[:10]):
        return np.array(values, dtype=object)  # else each text would be padded to the longest
    try:
        array = np.asarray(values)
    except ValueError:
        advice = " workbench.load(frame, labels=...) reads a column of tags." if what == "Y" else ""
        raise ValueError(f"The rows of {what} differ in length.{advice}") from None
    # NumPy rounds the whole numbers of a list as soon as one value is a float, or makes text of them.
    is_rounded = isinstance(values, list | tuple) and array.dtype.kind == "f" and is_huge(array)
    return np.asarray(values, dtype=object) if is_rounded or array.dtype.kind == "U" else array


def is_reordered(one: pd.Index, other: pd.Index) -> bool:
    """Whether two tables have the same rows in different orders."""
    return not one.equals(other) and one.is_unique and len(one) == len(other) and bool(one.isin(other).all())


def _check_same_rows(of_x: pd.Index, of_y: pd.Index) -> None:
    if is_reordered(of_x, of_y):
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
