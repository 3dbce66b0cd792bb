"""The in-memory form of a multi-label dataset."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from workbench.common.files import StrPath

if TYPE_CHECKING:
    import pandas as pd

Matrix: TypeAlias = np.ndarray | sparse.csr_array


def dense(matrix: Matrix) -> np.ndarray:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


def label_matrix(values: np.ndarray, missing: np.ndarray) -> np.ndarray:
    """Return `Dataset.Y` for 0/1 values. It is 32 bits wide, so that `Y.T @ Y` does not overflow."""
    if missing.any():
        return np.ascontiguousarray(np.where(missing, np.nan, values), dtype=float)
    return np.ascontiguousarray(values, dtype=np.int32)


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

    def characteristics(self) -> "pd.Series":
        """Return the figures of the thesis's Tables 3.1 and 3.2. Sparsities are percentages."""
        from workbench.data.summary import characteristics

        return characteristics(self)

    def label_statistics(self) -> "pd.DataFrame":
        """Return a row per label: its examples, frequency, imbalance ratio and missing values."""
        from workbench.data.summary import label_statistics

        return label_statistics(self)

    def to_frame(self) -> "pd.DataFrame":
        """Return identifiers, features and labels as one dense table, with nominal values by name."""
        from workbench.data.summary import to_frame

        return to_frame(self)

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
        from workbench.data.arff.writer import write_dataset

        as_sparse = not isinstance(self.X, np.ndarray) if sparse is None else sparse
        write_dataset(self, Path(path).expanduser(), as_sparse, xml)

    def __repr__(self) -> str:
        storage = "" if isinstance(self.X, np.ndarray) else " (sparse)"
        return (
            f"<Dataset {self.name!r}: {self.n_examples:,} examples, {self.n_features:,} features{storage}, "
            f"{self.n_labels:,} labels>"
        )

    def _repr_html_(self) -> str:
        from workbench.data.summary import to_html

        return to_html(self)
