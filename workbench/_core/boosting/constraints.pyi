from enum import IntEnum

import numpy as np
from scipy import sparse

class Direction(IntEnum):
    RISING = 1
    FALLING = 2
    FORBIDDEN = 3

class Constraints:
    def __init__(self, directions: sparse.csr_array, n_threads: int = 1) -> None: ...
    def find_breach(
        self, conditions: np.ndarray, body_starts: np.ndarray, signs: np.ndarray
    ) -> tuple[int, int] | None: ...
