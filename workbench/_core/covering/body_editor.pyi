from collections.abc import Iterable, Sequence

import numpy as np

from workbench._core.features.coded import CodedFeatures

class BodyEditor:
    everything: bytes
    cost: float
    def __init__(
        self,
        features: CodedFeatures,
        weights: np.ndarray,
        *,
        max_conditions: int,
        beam_width: int = 1,
        excluded: Sequence[int] = (),
    ) -> None: ...
    def start(
        self,
        is_positive: np.ndarray,
        is_negative: np.ndarray,
        *,
        gain: float,
        cost: float,
        min_coverage: int = 1,
    ) -> None: ...
    def interrupt(self) -> None: ...
    def spell_out(self, body: tuple[int, ...]) -> np.ndarray: ...
    def uncovered(self, bodies: Iterable[tuple[int, ...]]) -> bytes: ...
    def count(self, body: tuple[int, ...], examples: bytes) -> tuple[float, float]: ...
    def value(self, body: tuple[int, ...], examples: bytes) -> float: ...
    def grow(self, body: tuple[int, ...], examples: bytes, m: float) -> tuple[int, ...]: ...
    def trim(self, body: tuple[int, ...], examples: bytes) -> tuple[float, tuple[int, ...]]: ...
