import numpy as np

from workbench._core.features.coded import CodedFeatures
from workbench._core.induction.statistics import ModelStatistics

class CoveringStatistics(ModelStatistics):
    stops: list[bool]
    has_left: memoryview
    def __init__(
        self,
        Y: np.ndarray,
        weights: np.ndarray,
        *,
        flipped: np.ndarray,
        defaults: np.ndarray,
        decay: float = 0,
        drop_at: int | None = None,
        stop_at: float = 0,
        training: np.ndarray | bool = True,
        label_features: CodedFeatures | None = None,
        n_threads: int = 1,
        removes_examples: bool = False,
        stopping_rules: bool = False,
        counts_set: bool = False,
        published_search: bool = False,
        **head_options: object,
    ) -> None: ...
    def interrupt(self) -> None: ...
    def trace(
        self, covered: np.ndarray, is_open: np.ndarray
    ) -> tuple[dict[tuple[tuple[int, int], ...], tuple[float, float]], tuple[tuple[int, int], ...]]: ...
