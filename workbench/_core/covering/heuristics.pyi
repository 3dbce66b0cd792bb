import numpy as np
from numpy.typing import ArrayLike

HEURISTIC_NAMES: tuple[str, ...]

def heuristic_parameter(name: str) -> tuple[str, float]: ...
def heuristic_properties(name: str) -> tuple[bool, bool, bool]: ...
def heuristic_values(
    name: str, parameter: float, tp: ArrayLike, fp: ArrayLike, fn: ArrayLike, tn: ArrayLike
) -> np.ndarray: ...
