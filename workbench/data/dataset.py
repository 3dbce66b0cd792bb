"""The in-memory form of a multi-label dataset."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from workbench.common.files import StrPath
from workbench.data import summary
from workbench.data.matrices import Matrix, dense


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
        Text columns that identify the examples, such as ARFF's string attributes. No learner sees them.
    groups : ndarray of shape (n_examples,), optional
        A whole number per example. No split, not even one inside a learner, divides a group.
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

    @property
    def n_examples(self) -> int:
        return self.X.shape[0]

    @property
    def n_features(self) -> int:
        return self.X.shape[1]

    @property
    def n_labels(self) -> int:
        return len(self.label_names)

    def subset(self, rows: ArrayLike) -> "Dataset":
        """Return the examples that row numbers or a boolean mask select."""
        rows = np.atleast_1d(rows)
        rows = rows if rows.size else rows.astype(int)
        ids = {name: column[rows] for name, column in self.ids.items()}
        groups = None if self.groups is None else self.groups[rows]
        return replace(
            self, X=self.X[rows], Y=self.Y[rows], weights=self.weights[rows], ids=ids, groups=groups
        )

    def characteristics(self) -> pd.Series:
        """Return the figures of the thesis's Tables 3.1 and 3.2. Sparsities are percentages."""
        n_nominal = self.n_features - self.categories.count(None)
        return summary.characteristics(self.name, self.X, self.Y, n_nominal, self.label_statistics())

    def label_statistics(self) -> pd.DataFrame:
        """Return a row per label: its examples, frequency, imbalance ratio and missing values."""
        return summary.label_statistics(self.Y, self.label_names)

    def to_frame(self) -> pd.DataFrame:
        """Return identifiers, features and labels as one dense table, with nominal values by name."""
        columns: list[ArrayLike] = list(self.ids.values())
        for column, values in zip(dense(self.X).T, self.categories, strict=True):
            if values is not None:
                column = pd.Categorical.from_codes(
                    np.nan_to_num(column, nan=-1).astype(int), pd.Index(values)
                )
            columns.append(column)
        frame = pd.DataFrame(dict(enumerate([*columns, *self.Y.T])))
        return frame.set_axis([*self.ids, *self.feature_names, *self.label_names], axis="columns")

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
        write_dataset(
            Path(path).expanduser(), self.name, self.label_names, features, examples, as_sparse, xml
        )

    def __repr__(self) -> str:
        storage = "" if isinstance(self.X, np.ndarray) else " (sparse)"
        return (
            f"<Dataset {self.name!r}: {self.n_examples:,} examples, {self.n_features:,} features{storage}, "
            f"{self.n_labels:,} labels>"
        )

    def _repr_html_(self) -> str:
        figures, is_sparse = self.characteristics(), not isinstance(self.X, np.ndarray)
        return summary.to_html(
            figures, self.label_statistics(), self.feature_names, list(self.ids), self.weights, is_sparse
        )
