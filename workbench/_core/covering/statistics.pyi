import numpy as np

from workbench._core.features.coded import CodedFeatures
from workbench._core.induction.statistics import Statistics

AVERAGINGS: tuple[str, ...]
SEARCHES: tuple[str, ...]

class CoveringStatistics(Statistics):
    def __init__(
        self,
        Y: np.ndarray,
        weights: np.ndarray,
        *,
        heuristic: str,
        parameter: float,
        averaging: str,
        independent: bool,
        counts_relevance: bool,
        search: str,
        lifts: np.ndarray,
        either: bool,
        flipped: np.ndarray,
        defaults: np.ndarray,
        needs_fresh: bool = True,
        needs_majority: bool = False,
        decay: float = 0,
        drop_at: int | None = None,
        stop_at: float = 0,
        training: np.ndarray | bool = True,
        label_features: CodedFeatures | None = None,
        n_threads: int = 1,
    ) -> None: ...
    def interrupt(self) -> None: ...
    def trace(
        self, covered: np.ndarray, is_open: np.ndarray, most_heads: int
    ) -> tuple[dict[tuple[tuple[int, int], ...], tuple[float, float]], tuple[tuple[int, int], ...]]: ...
