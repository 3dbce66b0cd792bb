from enum import IntEnum

import numpy as np

class Binning(IntEnum):
    RANKS = 0
    QUANTILE = 1
    EQUAL_FREQUENCY = 2
    EQUAL_WIDTH = 3

class Coder:
    def __init__(
        self,
        n_rows: int,
        total_weight: int,
        binning: Binning,
        n_bins: float,
        bins_are_share: bool,
        allow_columns: bool,
        is_dense: bool = False,
    ) -> None: ...
    def code(
        self,
        values: np.ndarray,
        rows: np.ndarray | None,
        starts: np.ndarray,
        ascending: np.ndarray,
        weights: np.ndarray | None,
        nominal: np.ndarray,
        cuts: np.ndarray,
        cut_starts: np.ndarray,
    ) -> tuple[np.ndarray, ...]: ...
