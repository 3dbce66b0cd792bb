"""What a decision list is learned with."""

from dataclasses import KW_ONLY, dataclass
from typing import Annotated, Literal

from workbench.common.parameters import (
    BeamWidth,
    Count,
    InstanceSampling,
    Options,
    ProperShare,
    Range,
    Share,
)
from workbench.learners.assembly import EarlyStopping, PostOptimization, Settings
from workbench.learners.constraints import Forbidden
from workbench.learners.seco.heads import Heads, Predicts
from workbench.learners.seco.heuristics import Heuristic, HeuristicName

BelowOne = Annotated[float, Range(0, 1, excludes_high=True)]


@dataclass
class Covering(Options):
    """What becomes of the labels that a rule covers, and when covering ends (section 5.1).

    Parameters
    ----------
    stop_at : float, default=0.0
        Stop once at most this share of the default rule's mistakes is uncovered (5.1). The last rules are the
        least reliable, so 0.05 to 0.3 gives a shorter list that is often more accurate. With
        `removes="examples"` it is the share of the examples that may remain.
    drop_at : float or None, default=None
        Drop an example once this share of its labels is covered.
    decay : float, default=0.0
        Weighted covering: each rule that covers a label multiplies its weight by this.
    removes : {"labels", "examples"}, default="labels"
        "examples" is the loop of the published runs. A covered example leaves once every label is set that a
        rule could get right, and is then gone for all labels. Labels that stay unset are irrelevant, unless
        the rules predict minority values.
    stopping_rules : bool, default=False
        With `removes="examples"`: if at most 1% of a rule's examples are unfinished, all leave, and the rule
        ends the list for the examples in which it sets a label. Otherwise all stay.
    """

    stop_at: BelowOne = 0.0
    drop_at: Share | None = None
    decay: BelowOne = 0.0
    removes: Literal["labels", "examples"] = "labels"
    stopping_rules: bool = False


@dataclass(eq=False, repr=False)
class SeCoSettings(Settings):
    """The parameters that shape the list. `SeCo` inherits them, and describes them."""

    heuristic: HeuristicName | Heuristic | None = None
    _: KW_ONLY
    predicts: Predicts = "minority"
    heads: Heads | None = None
    label_conditions: bool = False
    n_rules: Count | None = None
    max_conditions: Count | None = None
    covering: Covering | None = None
    published_search: bool = False
    empty_body: Literal["competes", "never", "last-resort"] = "competes"
    forbidden_features: Forbidden | None = None
    min_coverage: Count | Share = 1
    feature_bins: Literal["auto"] | Annotated[int, Range(2, 10**9)] | None = "auto"
    beam_width: BeamWidth = 1
    pruning: Literal["irep"] | None = None
    post_optimization: PostOptimization | None = None
    early_stopping: EarlyStopping | None = None
    holdout: ProperShare = 0.2
    instance_sampling: InstanceSampling | None = None
    sample_size: Count | Share | None = None
    max_features: Literal["log2", "sqrt"] | Count | Share | None = None

    def bins(self, automatic: int | None) -> int | None:
        """Resolve `feature_bins`, given what "auto" stands for."""
        if isinstance(self.feature_bins, str):
            return automatic
        return None if self.feature_bins is None else int(self.feature_bins)
