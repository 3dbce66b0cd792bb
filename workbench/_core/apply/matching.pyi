import numpy as np
from scipy import sparse

class HeadScores:
    def __init__(
        self, starts: np.ndarray, labels: np.ndarray, scores: np.ndarray, n_labels: int, is_broad: np.ndarray
    ) -> None: ...

class Matcher:
    def __init__(
        self,
        n_features: int,
        starts: np.ndarray,
        features: np.ndarray,
        comparisons: np.ndarray,
        values: np.ndarray,
        is_ranked: np.ndarray | bool = False,
    ) -> None: ...
    def coverage(self, X: np.ndarray | sparse.csr_array) -> np.ndarray: ...
    def scores(
        self, X: np.ndarray | sparse.csr_array, heads: HeadScores, n_threads: int = 1
    ) -> np.ndarray: ...
