"""scikit-multilearn's label powerset, with missing labels and without its loops over examples."""

from typing import Any

import numpy as np
from scipy import sparse
from skmultilearn import problem_transform

from workbench.data.matrices import dense


class Powerset(problem_transform.LabelPowerset):
    """The class of a row with a missing label is missing; the library would take that label for relevant.

    `labelsets_` has a row for each class.
    """

    def transform(self, y: Any) -> np.ndarray:
        labels = dense(y)
        classes, complete = np.full(len(labels), np.nan), ~np.isnan(labels).any(axis=1)
        relevant = labels[complete] == 1
        packed = np.ascontiguousarray(np.packbits(relevant, axis=1))
        _, firsts, kinds = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), True, True)
        # The library numbers labelsets as they first appear, so it needs to see each only once.
        order = np.argsort(firsts)
        self.labelsets_ = sparse.csr_matrix(relevant[firsts[order]], dtype=np.int64)
        classes[complete] = super().transform(self.labelsets_)[np.argsort(order)][kinds]
        return classes

    def inverse_transform(self, y: np.ndarray) -> sparse.csr_matrix:
        return self.labelsets_[y]
