"""What a boosted model is learned with."""

from dataclasses import KW_ONLY, dataclass
from typing import Annotated, Literal

from workbench._core.boosting.gradients import LOSS_NAMES
from workbench.common.parameters import (
    BeamWidth,
    Count,
    InstanceSampling,
    NonNegative,
    OneOf,
    ProperShare,
    Range,
    Share,
)
from workbench.learners.assembly import EarlyStopping, PostOptimization, Settings
from workbench.learners.constraints import Forbidden, Monotonic

BinCount = Annotated[int, Range(2, 10**9)]


@dataclass(eq=False, repr=False)
class BoostingSettings(Settings):
    """The parameters that shape the model. `Boomer` inherits them, and describes them."""

    loss: Annotated[str, OneOf(LOSS_NAMES)] = "label-wise"
    _: KW_ONLY
    head: Literal["complete", "single", "partial"] = "complete"
    n_rules: Count | None = None
    shrinkage: Share | None = None
    l2: NonNegative | None = None
    search: Literal["fast", "exact"] = "fast"
    label_bins: BinCount | ProperShare | None = None
    l1: NonNegative = 0.0
    damping: bool = True
    default_rule: bool = True
    head_size: Count | Share | None = None
    head_threshold: Share = 0.1
    feature_bins: BinCount | ProperShare | None = None
    feature_binning: Literal["quantile", "equal-frequency", "equal-width"] = "quantile"
    instance_sampling: InstanceSampling | None = None
    sample_size: Count | Share | None = None
    max_features: Literal["auto", "log2", "sqrt"] | Count | Share | None = "auto"
    retained_features: list[str | int] | None = None
    forbidden_features: Forbidden | None = None
    monotonic: Monotonic | None = None
    max_labels: Count | Share | None = None
    label_sampling: Literal["random", "round-robin"] = "random"
    max_conditions: Count | None = None
    min_coverage: Count | Share = 1
    min_gain: NonNegative | None = None
    max_head_refinements: Count | None = 1
    recalculate_heads: bool = True
    beam_width: BeamWidth = 1
    resample_in_beam: bool = False
    pruning: Literal["irep"] | None = None
    early_stopping: EarlyStopping | None = None
    post_optimization: PostOptimization | None = None
    holdout: ProperShare = 0.2
    holdout_sampling: Literal["stratified-labels", "stratified-labelsets", "random"] = "stratified-labels"
    predictor: Literal["auto", "label-wise", "labelset", "marginals", "mode", "f1"] = "auto"
    threshold: ProperShare = 0.5
    probabilities: Literal["auto", "label-wise", "labelsets"] = "auto"
    calibration: Literal["labels", "labelsets", "both"] | None = None
