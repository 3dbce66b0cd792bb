import numpy as np

from workbench._core.induction.growing import Grower
from workbench._core.induction.sampling import Sampler
from workbench._core.induction.search import Search

class CoveringGrower(Grower):
    def __init__(
        self,
        search: Search,
        sampler: Sampler,
        has_left: memoryview,
        *,
        labelsets: np.ndarray | None = None,
        heads: np.ndarray | None = None,
        last_resort: np.ndarray | None = None,
        **options: object,
    ) -> None: ...
