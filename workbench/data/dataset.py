"""The in-memory form of a multi-label dataset."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

Matrix = np.ndarray | sparse.csr_array


@dataclass(frozen=True, eq=False)
class Dataset:
    """Features, labels and their names."""

    X: Matrix  # float, dense or CSR; a nominal value is its index and a missing one is NaN
    Y: np.ndarray  # dense 0/1 integers; floats with NaN when some labels are missing
    feature_names: list[str]
    label_names: list[str]
    categories: list[tuple[str, ...] | None]  # per feature; None for a numeric one
    weights: np.ndarray
    name: str = "data"

    def subset(self, rows: ArrayLike) -> "Dataset":
        rows = np.asarray(rows)
        return replace(self, X=self.X[rows], Y=self.Y[rows], weights=self.weights[rows])
