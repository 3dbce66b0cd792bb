"""A grown tree."""

from typing import NamedTuple

import numpy as np


class Tree(NamedTuple):
    """Each array has an item per node. The root is node 0, and siblings are adjacent and follow their parent.

    A node holds the condition of the branch that leads to it, so it may have any number of siblings.
    """

    conditions: np.ndarray  # of CONDITION
    takes_missing: np.ndarray  # whether a missing value takes this branch too
    parents: np.ndarray
    first_children: np.ndarray  # 0 for a leaf
    weights: np.ndarray  # of the training examples that reach the node
    majorities: np.ndarray  # their heaviest class; of equally heavy ones the lowest
    majority_weights: np.ndarray
