"""Algorithm 6: wires the core's parts together as the settings say, and runs them."""

from functools import partial
from numbers import Integral
from random import Random

import numpy as np
from scipy import sparse

from workbench._core.boosting.constraints import Constraints, Direction
from workbench._core.boosting.gradients import Gradients, SurrogateLoss
from workbench._core.boosting.odds import OddsGradients
from workbench._core.boosting.statistics import BoostingStatistics, TimedStatistics
from workbench._core.features.coded import CONDITION, CodedFeatures, Cover, Operator
from workbench._core.features.coding import code_features
from workbench._core.induction.growing import Grower
from workbench._core.induction.inducer import Inducer
from workbench._core.induction.search import Search
from workbench.common.parameters import count_of
from workbench.common.supervisor import Supervisor
from workbench.data.dataset import Dataset
from workbench.data.schema import Schema
from workbench.data.splits.folds import hold_out
from workbench.learners.assembly import assemble, post_optimize
from workbench.learners.base import nominal_flags, weight_unit
from workbench.learners.boomer.defaults import Plan, choose_bins, choose_plan, reweighs
from workbench.learners.boomer.instruments import current_instruments
from workbench.learners.boomer.labelsets import completed, known_labelsets
from workbench.learners.boomer.predictor import Predictor
from workbench.learners.boomer.renewing import GuidedInducer, LeadingInducer, RenewingInducer
from workbench.learners.boomer.settings import BoostingSettings
from workbench.learners.constraints import directions
from workbench.learners.sampling import make_sampler
from workbench.rules import RuleSet
from workbench.rules.application import summed_scores
from workbench.rules.building import build_rules

LEAST_L2 = 1e-6  # stands in for zero, so that a vanishing Hessian divides nothing by nothing
LARGEST_PENALTY = 1e30
LONGEST_FOR_ODDS = 15  # score in a given rule; half of the margins that odds can tell apart


def boost(
    settings: BoostingSettings,
    data: Dataset,
    schema: Schema,
    seed: int,
    n_threads: int,
    supervisor: Supervisor,
    earlier: RuleSet | None = None,
    are_fixed: bool = False,
) -> tuple[RuleSet, dict[int, float]]:
    """Return the rules, which continue the `earlier` ones, and the holdout loss by number of rules.

    If those `are_fixed`, they are never relearned, and get a default rule before them if they have none.
    """
    is_held_out = _held_out(settings, data, seed)
    trends = directions(schema, settings.forbidden_features, settings.monotonic)
    features = _code(settings, data, _ordered(settings, schema, trends), earlier, n_threads)
    plan = choose_plan(settings, data, features)
    constraints = None if trends is None else Constraints(trends, n_threads)
    statistics = _statistics(settings, plan, data, ~is_held_out, constraints, earlier, n_threads)
    inducer = _inducer(settings, plan, data, features, statistics, seed, ~is_held_out)
    holdout = Cover(features, is_held_out) if settings.early_stopping else None

    def learn() -> dict[int, float]:
        has_default = earlier and (not are_fixed or (np.diff(earlier.body_starts) == 0).any())
        if settings.default_rule and not has_default:
            head = statistics.default_head(inducer.grower.sampler.training)
            inducer.add(np.empty(0, dtype=CONDITION), head, is_new=True)
        if earlier:
            for body, head in zip(
                np.split(earlier.conditions, earlier.body_starts[1:-1]), earlier.heads(), strict=True
            ):
                inducer.add(body, head)
        first_free = inducer.n_rules if are_fixed else int(settings.default_rule)
        losses = assemble(inducer, plan.n_rules, settings.early_stopping, holdout)
        post_optimize(inducer, settings.post_optimization, first=first_free)
        return losses

    losses = supervisor.run(learn, inducer.interrupt, lambda: inducer.n_rules, plan.n_rules)
    if isinstance(statistics, TimedStatistics):
        current_instruments().seconds.update(statistics.seconds())
    return build_rules(schema, *inducer.export(), additive=True), losses


def fit_predictor(settings: BoostingSettings, data: Dataset, seed: int, rules: RuleSet) -> Predictor:
    """Return the predictor for the rules that `boost` has learned with the same arguments."""
    n_incomplete = int(np.isnan(data.Y).any(axis=1).sum())
    Y = completed(data.Y, summed_scores(rules, data.X)) if n_incomplete else data.Y
    predictor = Predictor.for_loss(settings.loss, known_labelsets(Y, data.weights), n_incomplete)
    return calibrated(predictor, settings, data, seed, rules)


def calibrated(
    predictor: Predictor, settings: BoostingSettings, data: Dataset, seed: int, rules: RuleSet
) -> Predictor:
    if not settings.calibration:
        return predictor
    held = data.subset(_held_out(settings, data, seed))
    scores = summed_scores(rules, held.X)
    return predictor.calibrated(scores, held, settings.calibration, settings.probabilities)


def _held_out(settings: BoostingSettings, data: Dataset, seed: int) -> np.ndarray:
    if settings.early_stopping or settings.calibration:
        return hold_out(data, settings.holdout, settings.holdout_sampling, seed)
    return np.zeros(data.n_examples, dtype=bool)


def _ordered(
    settings: BoostingSettings, schema: Schema, trends: sparse.csr_array | None
) -> np.ndarray | None:
    """The thesis knows no order of categories, so the exact search follows one only where it is told to."""
    if settings.search == "fast":
        return schema.is_ordered
    if trends is None:
        return None
    has_trend = ((trends == Direction.RISING) + (trends == Direction.FALLING)).sum(axis=1) > 0
    return schema.is_ordered & has_trend


def _code(
    settings: BoostingSettings,
    data: Dataset,
    ordered: np.ndarray | None,
    earlier: RuleSet | None,
    n_threads: int,
) -> CodedFeatures:
    is_exact, bins = settings.search == "exact", choose_bins(settings, data)
    if bins is not None:
        bins = int(bins) if isinstance(bins, Integral) else float(bins)
    cuts = earlier.conditions[earlier.conditions["comparison"] <= Operator.ABOVE] if earlier else None
    return code_features(
        data.X,
        nominal_flags(data),
        data.weights,
        ordered=ordered,
        expressive=not is_exact,
        bins=bins,
        binning=settings.feature_binning,
        allow_columns=not is_exact
        or settings.head == "single"
        or SurrogateLoss(settings.loss).is_decomposable,
        is_dense=current_instruments().dense_search,
        cuts=None if cuts is None else (cuts["feature"], cuts["value"]),
        n_threads=n_threads,
    )


def _suits_odds(settings: BoostingSettings, earlier: RuleSet | None) -> bool:
    """The exact search keeps its rounding, and so its rules. Long steps that cancel need their scores."""
    has_short_steps = settings.damping and not (earlier and np.abs(earlier.scores).max() > LONGEST_FOR_ODDS)
    return settings.loss == "label-wise" and settings.search == "fast" and has_short_steps


def _statistics(
    settings: BoostingSettings,
    plan: Plan,
    data: Dataset,
    is_training: np.ndarray,
    constraints: Constraints | None,
    earlier: RuleSet | None,
    n_threads: int,
) -> BoostingStatistics:
    n_labels = data.Y.shape[1]
    # Dividing the weights and the penalties by one number leaves the rules as they are.
    unit = weight_unit(data.weights)
    weights = np.maximum(data.weights / unit, 1e-30)
    size = 1 if settings.head == "single" else settings.head_size
    head_size = None if size is None else min(count_of(size, n_labels), n_labels)
    if is_training.all() and _suits_odds(settings, earlier):
        gradients: Gradients = OddsGradients(data.Y, weights, n_threads, plan.n_buckets)
    else:
        loss = SurrogateLoss(settings.loss)
        gradients = Gradients(loss, data.Y, weights * is_training, n_threads, plan.n_buckets)
    is_timed = current_instruments().times_phases
    if is_timed and n_threads > 1:
        raise ValueError("The phases of a fit can be timed on one thread only.")
    label_bins, bin_share = _label_bins(settings.label_bins, n_labels)
    return (TimedStatistics if is_timed else BoostingStatistics)(
        gradients,
        data.Y,
        weights,
        l1=min(settings.l1 / unit, LARGEST_PENALTY),
        l2=min(max(plan.l2 / unit, LEAST_L2), LARGEST_PENALTY),
        shrinkage=plan.shrinkage,
        head_size=head_size,
        head_threshold=settings.head_threshold if settings.head == "partial" and not head_size else 0,
        label_bins=label_bins,
        bin_share=bin_share,
        exact=settings.search == "exact",
        damping=settings.damping,
        # A rule is relearned for its own labels, and one that is constrained or edited may lack some.
        reweighs=reweighs(settings) or settings.post_optimization is not None,
        noise=plan.noise / unit,
        weight_unit=unit,
        constraints=constraints,
    )


def _sketch(gradients: Gradients, plan: Plan, seed: int, n_rules: int) -> None:
    if plan.n_buckets:
        chance = Random(seed << 32 | n_rules)  # NumPy's generators take longer to seed than a small sketch
        gradients.sketch_with(np.array(chance.choices((-1, 1), k=gradients.n_labels)))


def _label_bins(bins: float | None, n_labels: int) -> tuple[tuple[int, int], float]:
    """Return the number of negative and of positive bins, and the share that divides them anew, or 0."""
    if bins is None:
        return (0, 0), 0
    if current_instruments().bins_by_sign and not isinstance(bins, Integral):
        return (count_of(bins, n_labels), 1), bins
    total = int(bins) if isinstance(bins, Integral) else 2 * count_of(bins, n_labels)
    return (min(total - total // 2, n_labels), min(total // 2, n_labels)), 0


def _inducer(
    settings: BoostingSettings,
    plan: Plan,
    data: Dataset,
    features: CodedFeatures,
    statistics: BoostingStatistics,
    seed: int,
    is_training: np.ndarray,
) -> Inducer:
    sampler = make_sampler(
        features,
        data,
        seed,
        training=is_training,
        instance_sampling=settings.instance_sampling,
        sample_size=settings.sample_size,
        pruning=settings.pruning,
        max_features=plan.max_features,
        retained_features=settings.retained_features or (),
        max_labels=settings.max_labels,
        label_sampling=settings.label_sampling,
        glimpse_size=plan.glimpse_size,
        n_favoured=plan.n_favoured,
    )
    has_one_head = plan.glimpse_size and settings.head == "complete"  # retaining it would only cost a pass
    grower = Grower(
        Search(features, statistics, count_of(settings.min_coverage, sampler.training.size)),
        sampler,
        max_conditions=plan.max_conditions,
        max_head_refinements=None if has_one_head else settings.max_head_refinements,
        min_gain=plan.min_gain,
        min_contrast=plan.min_contrast / weight_unit(data.weights),
        broad_discount=plan.broad_discount,
        beam_width=settings.beam_width,
        resample_in_beam=settings.resample_in_beam,
    )
    options = {
        "irep": settings.pruning == "irep",
        "recalculate_heads": settings.recalculate_heads,
        "skips_zeros": settings.search == "fast",
    }
    sketch = partial(_sketch, statistics.gradients, plan, seed)
    if plan.has_leads:
        return LeadingInducer(grower, features, sketch, shrinkage=plan.shrinkage, **options)
    if plan.is_guided:
        return GuidedInducer(grower, features, sketch, **options)
    return RenewingInducer(grower, sketch, **options) if plan.n_buckets else Inducer(grower, **options)
