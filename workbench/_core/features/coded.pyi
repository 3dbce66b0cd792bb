from enum import IntEnum

import numpy as np

FEATURE: np.dtype
CONDITION: np.dtype

class Operator(IntEnum):
    AT_MOST = 0
    ABOVE = 1
    EQUAL = 2
    UNEQUAL = 3

class CodedFeatures:
    n_rows: int
    n_features: int
    splittable: np.ndarray
    descriptions: np.ndarray
    entry_rows: memoryview
    entry_codes: memoryview
    def __init__(
        self,
        n_rows: int,
        binned: bool,
        features: np.ndarray,
        low: np.ndarray,
        high: np.ndarray,
        cells: np.ndarray,
        entry_rows: np.ndarray,
        entry_codes: np.ndarray,
    ) -> None: ...

class Cover:
    size: int
    def __init__(self, features: CodedFeatures, members: np.ndarray | None = None) -> None: ...
    def members(self) -> np.ndarray: ...
