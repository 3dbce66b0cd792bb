"""Algorithm 6: wires the core's parts together as a `Boomer`'s parameters say, and runs them."""

from numbers import Integral
from typing import TYPE_CHECKING

import numpy as np

from workbench._core.boosting.gradients import Gradients, SurrogateLoss
from workbench._core.boosting.statistics import BoostingStatistics
from workbench._core.features.coded import CONDITION, CodedFeatures, Cover
from workbench._core.features.coding import code_features
from workbench._core.induction.growing import Grower
from workbench._core.induction.inducer import Inducer
from workbench._core.induction.search import Search
from workbench.common.parameters import count_of
from workbench.common.supervisor import Supervisor
from workbench.data.dataset import Dataset
from workbench.learners.assembly import assemble, post_optimize
from workbench.learners.base import nominal_flags, weight_unit
from workbench.learners.boomer.labelsets import known_labelsets
from workbench.learners.boomer.predictor import Predictor
from workbench.learners.sampling import hold_out, make_sampler
from workbench.rules import RuleSet
from workbench.rules.application import summed_scores

if TYPE_CHECKING:
    from workbench.learners.boomer.learner import Boomer

FAST_BINS = 32
LEAST_L2 = 1e-6  # stands in for zero, so that a vanishing Hessian divides nothing by nothing
LARGEST_PENALTY = 1e30


def boost(
    model: "Boomer", data: Dataset, earlier: RuleSet | None, supervisor: Supervisor
) -> tuple[RuleSet, Predictor, dict[int, float]]:
    """Return the rules, which continue the `earlier` ones, their predictor, and the holdout losses."""
    is_held_out = np.zeros(len(data.Y), dtype=bool)
    if model.early_stopping or model.calibration:
        is_held_out = hold_out(data.Y, model.holdout, model.holdout_sampling, model.seed_)
    features = _code(model, data, earlier)
    statistics = _statistics(model, data, ~is_held_out)
    inducer = _inducer(model, data, features, statistics, ~is_held_out)
    holdout = Cover(features, is_held_out) if model.early_stopping else None

    def learn() -> dict[int, float]:
        if earlier:
            for body, head in zip(
                np.split(earlier.conditions, earlier.body_starts[1:-1]), earlier.heads(), strict=True
            ):
                inducer.add(body, head)
        elif model.default_rule:
            head = statistics.default_head(inducer.grower.sampler.training)
            inducer.add(np.empty(0, dtype=CONDITION), head, is_new=True)
        losses = assemble(inducer, model.n_rules, model.early_stopping, holdout)
        post_optimize(inducer, model.post_optimization, first=int(model.default_rule))
        return losses

    losses = supervisor.run(learn, inducer.interrupt, lambda: inducer.n_rules, model.n_rules)
    rules = RuleSet.from_core(model.schema_, True, *inducer.export())
    predictor = Predictor(model.loss, known_labelsets(data.Y, data.weights))
    if model.calibration:
        held = data.subset(np.flatnonzero(is_held_out))
        scores = summed_scores(rules, held.X)
        predictor = predictor.calibrated(scores, held.Y, held.weights, model.calibration, model.probabilities)
    return rules, predictor, losses


def _code(model: "Boomer", data: Dataset, earlier: RuleSet | None) -> CodedFeatures:
    is_exact, bins = model.search == "exact", model.feature_bins
    if bins is not None:
        bins = int(bins) if isinstance(bins, Integral) else float(bins)
    return code_features(
        data.X,
        nominal_flags(data),
        data.weights,
        bins=bins or (None if is_exact else FAST_BINS),
        binning=model.feature_binning,
        allow_columns=not is_exact or model.head == "single" or SurrogateLoss(model.loss).is_decomposable,
        cuts=(earlier.conditions["feature"], earlier.conditions["value"]) if earlier else None,
        n_threads=model._n_threads(),
    )


def _statistics(model: "Boomer", data: Dataset, is_training: np.ndarray) -> BoostingStatistics:
    n_labels = data.Y.shape[1]
    # Dividing the weights and the penalties by one number leaves the rules as they are.
    unit = weight_unit(data.weights)
    weights = np.maximum(data.weights / unit, 1e-30)
    size = 1 if model.head == "single" else model.head_size
    head_size = None if size is None else min(count_of(size, n_labels), n_labels)
    return BoostingStatistics(
        Gradients(SurrogateLoss(model.loss), data.Y, weights * is_training, model._n_threads()),
        data.Y,
        weights,
        l1=min(model.l1 / unit, LARGEST_PENALTY),
        l2=min(max(model.l2 / unit, LEAST_L2), LARGEST_PENALTY),
        shrinkage=model.shrinkage,
        head_size=head_size,
        head_threshold=model.head_threshold if model.head == "partial" and not head_size else 0,
        label_bins=_label_bins(model.label_bins, n_labels),
        exact=model.search == "exact",
        damping=model.damping,
        reweighs=model.instance_sampling == "with-replacement" or model.max_labels is not None,
    )


def _label_bins(bins: float | None, n_labels: int) -> tuple[int, int]:
    """Return the number of negative and of positive bins."""
    if bins is None:
        return 0, 0
    total = int(bins) if isinstance(bins, Integral) else 2 * count_of(bins, n_labels)
    return min(total - total // 2, n_labels), min(total // 2, n_labels)


def _min_gain(model: "Boomer", data: Dataset) -> float:
    if model.min_gain is not None or model.search == "exact":
        return model.min_gain or 0
    # What a threshold gains by chance stays the same as examples are added, while a rule's quality grows.
    return 50 / max(np.minimum(data.weights, 1e30).sum(), 1000)


def _inducer(
    model: "Boomer",
    data: Dataset,
    features: CodedFeatures,
    statistics: BoostingStatistics,
    is_training: np.ndarray,
) -> Inducer:
    sampler = make_sampler(
        features,
        data,
        model.seed_,
        training=is_training,
        instance_sampling=model.instance_sampling,
        sample_size=model.sample_size,
        max_features=model.max_features,
        retained_features=model.retained_features or (),
        max_labels=model.max_labels,
        label_sampling=model.label_sampling,
    )
    grower = Grower(
        Search(features, statistics, count_of(model.min_coverage, sampler.training.size)),
        sampler,
        max_conditions=model.max_conditions,
        max_head_refinements=model.max_head_refinements,
        min_gain=_min_gain(model, data),
        beam_width=model.beam_width,
        resample_in_beam=model.resample_in_beam,
    )
    return Inducer(grower, irep=model.pruning == "irep", recalculate_heads=model.recalculate_heads)
