import numpy as np

from workbench._core.induction.sampling import Sampler
from workbench._core.induction.search import Search
from workbench._core.induction.statistics import Statistics

class Grower:
    search: Search
    sampler: Sampler
    statistics: Statistics
    def __init__(
        self,
        search: Search,
        sampler: Sampler,
        *,
        max_conditions: int | None = None,
        max_head_refinements: int | None = 1,
        min_gain: float = 0,
        min_contrast: float = 0,
        broad_discount: float = 1,
        beam_width: int = 1,
        resample_in_beam: bool = False,
        allow_empty_body: bool = False,
    ) -> None: ...
    def survey(self, features: np.ndarray, key: int) -> np.ndarray: ...
