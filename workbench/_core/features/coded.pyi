from enum import IntEnum

import numpy as np

FEATURE: np.dtype
CONDITION: np.dtype

class Operator(IntEnum):
    AT_MOST = 0
    ABOVE = 1
    EQUAL = 2
    UNEQUAL = 3
    KNOWN = 4
    MISSING = 5
    IN = 6
    NOT_IN = 7
    ALSO = 8

class CodedFeatures:
    def keep_by_row(self) -> None: ...
    n_rows: int
    n_features: int
    splittable: np.ndarray
    descriptions: np.ndarray
    entry_rows: memoryview
    entry_codes: memoryview
    has_sets: bool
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
    def members_of(self, number: int) -> list[int]: ...
    def number_set(self, feature: int, members: list[int]) -> int: ...

class Cover:
    size: int
    def __init__(self, features: CodedFeatures, members: np.ndarray | None = None) -> None: ...
    def members(self) -> np.ndarray: ...
