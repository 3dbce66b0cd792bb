from collections.abc import Iterable, Sequence

import numpy as np
from scipy import sparse

from workbench._core.features.coded import CodedFeatures
from workbench._core.trees.tree import Tree

def find_leaves(tree: Tree, X: np.ndarray | sparse.csr_array) -> np.ndarray: ...
def bodies_of(tree: Tree, nodes: Iterable[int], first_only: bool = False) -> list[bytes]: ...
def conditions_of(features: CodedFeatures, bodies: Sequence[bytes]) -> tuple[np.ndarray, np.ndarray]: ...
