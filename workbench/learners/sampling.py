"""Sets up the core's sampling (section 4.3)."""

import math
from collections.abc import Sequence

import numpy as np

from workbench._core.features.coded import CodedFeatures
from workbench._core.induction.sampling import Sampler
from workbench.common.parameters import count_of
from workbench.data.dataset import Dataset
from workbench.data.splits.folds import strata


def make_sampler(
    features: CodedFeatures,
    data: Dataset,
    seed: int,
    *,
    training: np.ndarray | None = None,
    instance_sampling: str | None = None,
    sample_size: float | None = None,
    pruning: str | None = None,
    max_features: str | float | None = None,
    retained_features: Sequence[str | int] = (),
    max_labels: float | None = None,
    label_sampling: str = "random",
    glimpse_size: int = 0,
    n_favoured: int = 0,
) -> Sampler:
    """Translate the learners' sampling parameters; `training` flags the examples that are not held out."""
    n_examples, n_features = data.X.shape
    n_training = n_examples if training is None else int(training.sum())
    with_replacement = instance_sampling == "with-replacement"
    share = None
    if instance_sampling is not None:
        size = sample_size or (1.0 if with_replacement else 2 / 3)
        share = min(count_of(size, n_training), n_training) / n_training
    return Sampler(
        features,
        data.Y.shape[1],
        seed=seed,
        training=training,
        share=share,
        with_replacement=with_replacement,
        strata=strata(data.Y, instance_sampling),
        groups=data.groups if pruning else None,  # only pruning tests on the examples that were not drawn
        n_features=None if max_features is None else count_features(max_features, n_features),
        retained=[_feature_index(feature, data.feature_names) for feature in retained_features],
        n_drawn_labels=None if max_labels is None else count_of(max_labels, data.Y.shape[1]),
        round_robin=label_sampling == "round-robin",
        glimpse_size=glimpse_size,
        n_favoured=n_favoured,
    )


def count_features(max_features: str | float, n_features: int) -> int:
    """Return how many features are drawn for each refinement."""
    if isinstance(max_features, str):
        roots = {"log2": math.log2(max(n_features - 1, 1)) + 1, "sqrt": math.sqrt(n_features)}
        return int(roots[max_features])
    return count_of(max_features, n_features)


def _feature_index(feature: str | int, names: list[str]) -> int:
    if feature not in (names if isinstance(feature, str) else range(len(names))):
        raise ValueError(f"retained_features holds {feature!r}, which is not a feature of the data.")
    return names.index(feature) if isinstance(feature, str) else int(feature)
