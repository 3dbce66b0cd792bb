"""Problem transformation methods to compare rule learners with, for any scikit-learn base learner."""

from workbench.baselines.transformations import BinaryRelevance, ClassifierChain, LabelPowerset, RAkEL
from workbench.baselines.tree import PrunedTree

__all__ = ["BinaryRelevance", "ClassifierChain", "LabelPowerset", "PrunedTree", "RAkEL"]
