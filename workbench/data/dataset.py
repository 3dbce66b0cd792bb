"""The in-memory form of a multi-label dataset."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from workbench.common.files import StrPath
from workbench.data import summary
from workbench.data.matrices import Matrix, dense, take_columns
from workbench.data.splits.duplicates import duplicate_share, row_ids
from workbench.data.tables.columns import Column, all_columns, feature_sources


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Features, labels and their names, as `workbench.load` returns them.

    Attributes
    ----------
    X : ndarray or csr_array of shape (n_examples, n_features)
        Floats. A nominal value is its index in `categories`, and a missing value is NaN.
    Y : ndarray of shape (n_examples, n_labels)
        0/1 integers; floats with NaN when some labels are missing.
    feature_names, label_names : list of str
    categories : list of (tuple of str or None)
        The values of each nominal feature; None for a numeric one.
    weights : ndarray of shape (n_examples,)
    name : str
        What tables and figures call the dataset.
    ids : dict of str to ndarray
        Columns that identify the examples, as text. No learner sees them.
    groups : ndarray of shape (n_examples,), optional
        A whole number per example. No split, not even one inside a learner, divides a group.
    texts : dict of str to ndarray
        Columns of free text as they were written. Each of their words is a feature.
    decisions : tuple of Column
        What reading a table decided; `columns` shows it.
    hierarchy : dict of str to tuple of str
        The parents of each label that has some. It is read and written, and no learner uses it.
    index : Index, optional
        That of the DataFrame that the rows came from. A Series of groups or weights is matched by it.
    """

    X: Matrix
    Y: np.ndarray
    feature_names: list[str]
    label_names: list[str]
    categories: list[tuple[str, ...] | None]
    weights: np.ndarray
    name: str = "data"
    ids: dict[str, np.ndarray] = field(default_factory=dict)
    groups: np.ndarray | None = None
    texts: dict[str, np.ndarray] = field(default_factory=dict)
    decisions: tuple[Column, ...] = ()
    hierarchy: dict[str, tuple[str, ...]] = field(default_factory=dict)
    index: pd.Index | None = None

    @property
    def n_examples(self) -> int:
        return self.X.shape[0]

    @property
    def n_features(self) -> int:
        return self.X.shape[1]

    @property
    def n_labels(self) -> int:
        return len(self.label_names)

    @property
    def columns(self) -> pd.DataFrame:
        """A row per column of the source, with its role, its type, and the reason for them.

        A role is feature, label or id. A type is number, date, category, ordered, text or tags.
        """
        columns = all_columns(self.decisions, self.feature_names, self.categories, self.label_names, self.ids)
        rows = [(column.role, column.type, column.reason) for column in columns]
        return pd.DataFrame(
            rows, pd.Index([c.name for c in columns], name="column"), ["role", "type", "reason"]
        )

    def subset(self, rows: ArrayLike) -> "Dataset":
        """Return the examples that row numbers or a boolean mask select."""
        rows = np.atleast_1d(rows)
        rows = rows if rows.size else rows.astype(int)
        ids, texts = ({name: cells[rows] for name, cells in of.items()} for of in (self.ids, self.texts))
        groups = None if self.groups is None else self.groups[rows]
        X, Y, weights = self.X[rows], self.Y[rows], self.weights[rows]
        index = None if self.index is None else self.index[rows]
        return replace(self, X=X, Y=Y, weights=weights, ids=ids, groups=groups, texts=texts, index=index)

    def with_features(self, positions: Sequence[int] | np.ndarray) -> "Dataset":
        """Return the same examples with the features at these positions only."""
        names = [self.feature_names[at] for at in positions]
        categories = [self.categories[at] for at in positions]
        return replace(self, X=take_columns(self.X, positions), feature_names=names, categories=categories)

    def source_column(self, name: str) -> ArrayLike:
        """Return an identifier, a text or a feature in the form that its table had."""
        for written in self.texts, self.ids:
            if name in written:
                return written[name]
        at = self.feature_names.index(name)
        return self._decoded(at, dense(self.X[:, [at]])[:, 0], {c.name: c.type for c in self.decisions})

    def _decoded(self, feature: int, values: np.ndarray, types: Mapping[str, str]) -> ArrayLike:
        kind, categories = types.get(self.feature_names[feature]), self.categories[feature]
        if categories is not None:
            codes = np.nan_to_num(values, nan=-1).astype(int)
            return pd.Categorical.from_codes(codes, pd.Index(categories), ordered=kind == "ordered")
        return (values * 1000).round().astype("datetime64[us]") if kind == "date" else values

    def characteristics(self, train: "Dataset | None" = None) -> pd.Series:
        """Return the figures of the thesis's Tables 3.1 and 3.2. Sparsities are percentages.

        `duplicated_examples` is the percentage whose features occur in another example too, or in `train`.
        """
        n_nominal = self.n_features - self.categories.count(None)
        figures = summary.characteristics(self.name, self.X, self.Y, n_nominal, self.label_statistics())
        if train and (train.feature_names, train.categories) != (self.feature_names, self.categories):
            raise ValueError("The two datasets have different features. Load this one with like=train.")
        figures["duplicated_examples"] = 100 * duplicate_share(
            *row_ids(self.X, *([train.X] if train else []))
        )
        return figures

    def label_statistics(self) -> pd.DataFrame:
        """Return a row per label: its examples, frequency, imbalance ratio and missing values."""
        return summary.label_statistics(self.Y, self.label_names)

    def to_frame(self) -> pd.DataFrame:
        """Return identifiers, features and labels as one dense table, with categories, dates and texts."""
        sources = feature_sources(self.feature_names, self.categories)
        types = {column.name: column.type for column in self.decisions}
        plain = [at for at, source in enumerate(sources) if source not in self.texts]
        values = dict(zip(plain, dense(self.X[:, plain]).T, strict=True))
        features: dict[str, ArrayLike] = {}
        for at, (name, source) in enumerate(zip(self.feature_names, sources, strict=True)):
            if at in values:
                features[name] = self._decoded(at, values[at], types)
            else:
                features[source] = self.texts[source]
        frame = pd.DataFrame(dict(enumerate([*self.ids.values(), *features.values(), *self.Y.T])))
        return frame.set_axis([*self.ids, *features, *self.label_names], axis="columns")

    def to_arff(self, path: StrPath, sparse: bool | None = None, xml: bool = True) -> None:
        """Write an ARFF file that Weka, MEKA and Mulan all read. No value is rounded.

        Parameters
        ----------
        path : str or path
            Ends in `.arff`, `.arff.gz` or `.arff.bz2`. MEKA's and Mulan's users want the first.
        sparse : bool, optional
            Whether to leave out zeros. By default, the file is sparse if `X` is.
        xml : bool, default=True
            Whether to write Mulan's list of labels beside the file. Weka and MEKA do not need it.
        """
        from workbench.data.arff.writer import Examples, write_dataset

        as_sparse = not isinstance(self.X, np.ndarray) if sparse is None else sparse
        examples = Examples(self.X, self.Y, self.ids, self.weights)
        features = zip(self.feature_names, self.categories, strict=True)
        path = Path(path).expanduser()
        write_dataset(
            path,
            self.name,
            self.label_names,
            self.hierarchy,
            features,
            self.decisions,
            examples,
            as_sparse,
            xml,
        )

    def __repr__(self) -> str:
        storage = "" if isinstance(self.X, np.ndarray) else " (sparse)"
        return (
            f"<Dataset {self.name!r}: {self.n_examples:,} examples, {self.n_features:,} features{storage}, "
            f"{self.n_labels:,} labels>"
        )

    def _repr_html_(self) -> str:
        figures, is_sparse = self.characteristics(), not isinstance(self.X, np.ndarray)
        return summary.to_html(figures, self.label_statistics(), self.columns, self.weights, is_sparse)


def in_label_order(data: Any, names: list[str] | None) -> Any:
    """Reorder a dataset that has these labels in another order. Anything else is returned as it is."""
    if not isinstance(data, Dataset) or names is None or data.label_names == names:
        return data
    position = {name: index for index, name in enumerate(data.label_names)}
    if position.keys() != set(names):
        return data
    return replace(data, Y=data.Y[:, [position[name] for name in names]], label_names=names)
