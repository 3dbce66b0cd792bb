from collections.abc import Sequence

import numpy as np

from workbench._core.features.coded import CodedFeatures, Cover

class Sampler:
    training: Cover
    retained: np.ndarray
    def __init__(
        self,
        features: CodedFeatures,
        n_labels: int,
        *,
        seed: int = 0,
        training: np.ndarray | None = None,
        share: float | None = None,
        with_replacement: bool = False,
        strata: np.ndarray | None = None,
        groups: np.ndarray | None = None,
        n_features: int | None = None,
        retained: Sequence[int] = (),
        excluded: Sequence[int] = (),
        n_drawn_labels: int | None = None,
        round_robin: bool = False,
        glimpse_size: int = 0,
        n_favoured: int = 0,
    ) -> None: ...
    def draw_from(
        self, retained: np.ndarray, others: np.ndarray, leads: np.ndarray = ..., first_led: int = 0
    ) -> None: ...
