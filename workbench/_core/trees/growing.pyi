import numpy as np

from workbench._core.trees.features import TreeFeatures
from workbench._core.trees.tree import Tree

class Grower:
    def __init__(
        self,
        features: TreeFeatures,
        classes: np.ndarray,
        *,
        n_features: int | None = None,
        n_drawn: int | None = None,
        max_depth: int | None = None,
        min_leaf: float = 0,
        min_gain: float = 0,
        keeps_missing: bool = True,
        by_value: bool = False,
    ) -> None: ...
    def grow(self, weights: np.ndarray, rng: np.random.Generator) -> tuple[Tree, np.ndarray]: ...
