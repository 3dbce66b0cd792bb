"""The usual rivals of rule learners. Most take any scikit-learn classifier as their base learner."""

from workbench.baselines.ensembles import EnsembleOfBinaryRelevance, EnsembleOfChains, EnsembleOfPrunedSets
from workbench.baselines.forest import RandomForest
from workbench.baselines.homer import HOMER
from workbench.baselines.neighbours import MLkNN
from workbench.baselines.pairwise import CalibratedLabelRanking
from workbench.baselines.transformations import (
    BinaryRelevance,
    ClassifierChain,
    LabelPowerset,
    PrunedSets,
    RAkEL,
)
from workbench.baselines.tree import PrunedTree

__all__ = [
    "HOMER",
    "BinaryRelevance",
    "CalibratedLabelRanking",
    "ClassifierChain",
    "EnsembleOfBinaryRelevance",
    "EnsembleOfChains",
    "EnsembleOfPrunedSets",
    "LabelPowerset",
    "MLkNN",
    "PrunedSets",
    "PrunedTree",
    "RAkEL",
    "RandomForest",
]
