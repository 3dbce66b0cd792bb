from threading import Event

import numpy as np

class Candidates:
    def __init__(
        self, covered: np.ndarray, lengths: np.ndarray, is_positive: np.ndarray, weights: np.ndarray
    ) -> None: ...
    def rate(self, heuristic: str, parameter: float, rules: np.ndarray) -> tuple[np.ndarray, np.ndarray]: ...
    def select(self, heuristic: str, parameter: float, stop: Event) -> np.ndarray: ...
