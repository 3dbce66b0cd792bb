import numpy as np

from workbench._core.boosting.constraints import Constraints
from workbench._core.boosting.gradients import Gradients
from workbench._core.features.coded import Cover
from workbench._core.induction.statistics import ModelStatistics

class BoostingStatistics(ModelStatistics):
    gradients: Gradients
    def __init__(
        self,
        gradients: Gradients,
        Y: np.ndarray,
        weights: np.ndarray,
        *,
        l1: float = 0,
        l2: float = 1,
        shrinkage: float = 1,
        head_size: int | None = None,
        head_threshold: float = 0,
        label_bins: tuple[int, int] = (0, 0),
        bin_share: float = 0,
        exact: bool = False,
        damping: bool = True,
        reweighs: bool = False,
        noise: float = 0,
        weight_unit: float = 1,
        constraints: Constraints | None = None,
    ) -> None: ...
    def default_head(self, training: Cover) -> np.ndarray: ...

class TimedStatistics(BoostingStatistics):
    def seconds(self) -> dict[str, float]: ...
