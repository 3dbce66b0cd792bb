"""The features as all trees of one fit share them."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from workbench._core.features.coded import CodedFeatures
from workbench._core.features.coding import code_features


class TreeFeatures(NamedTuple):
    coded: CodedFeatures
    by_row: sparse.csr_array  # the codes of the entries once more, for nodes that hold few of the examples


def tree_features(
    X: np.ndarray | sparse.csr_array, nominal: np.ndarray, weights: np.ndarray, n_bins: int
) -> TreeFeatures:
    """Code X with at most about `n_bins` quantile bins for each numeric feature."""
    coded = code_features(X, nominal, weights, bins=n_bins)
    info = coded.descriptions
    starts = np.append(0, np.where(info["is_column"], 0, info["n_items"]).cumsum())
    codes, rows = (np.asarray(part)[: starts[-1]] for part in (coded.entry_codes, coded.entry_rows))
    return TreeFeatures(coded, sparse.csc_array((codes, rows, starts), shape=X.shape).tocsr())
