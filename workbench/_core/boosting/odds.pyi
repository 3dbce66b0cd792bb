import numpy as np

from workbench._core.boosting.gradients import Gradients

class OddsGradients(Gradients):
    def __init__(
        self, Y: np.ndarray, weights: np.ndarray, n_threads: int = 1, n_buckets: int = 0
    ) -> None: ...
