"""Algorithm 1: wires the core's parts together as a `SeCo`'s parameters say, and runs them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import numpy as np

from workbench._core.covering.statistics import CoveringStatistics
from workbench._core.features.coded import CodedFeatures, Cover
from workbench._core.features.coding import code_features
from workbench._core.induction.growing import Grower
from workbench._core.induction.inducer import Inducer
from workbench._core.induction.search import Search
from workbench.common.parameters import Options, Range, Share, count_of
from workbench.common.supervisor import Supervisor
from workbench.data.dataset import Dataset
from workbench.learners.assembly import assemble, post_optimize
from workbench.learners.base import nominal_flags
from workbench.learners.sampling import hold_out, make_sampler
from workbench.learners.seco.heads import Heads, core_arguments
from workbench.learners.seco.heuristics import as_heuristic

if TYPE_CHECKING:
    from workbench.learners.seco.learner import SeCo

SINGLE_HEADS = Heads("single")
EXAMPLE_BASED_BINS = 32  # there each threshold costs a pass over the distinct label vectors
NO_LIMIT = 2**31 - 1

BelowOne = Annotated[float, Range(0, 1, excludes_high=True)]


@dataclass
class Covering(Options):
    """What becomes of the labels that a rule covers, and when covering ends (section 5.1).

    Parameters
    ----------
    stop_at : float, default=0.0
        Stop once at most this share of the default rule's mistakes is uncovered (5.1). The last rules are the
        least reliable, so 0.05 to 0.3 gives a shorter list that is often more accurate.
    drop_at : float or None, default=None
        Drop an example once this share of its labels is covered.
    decay : float, default=0.0
        Weighted covering: each rule that covers a label multiplies its weight by this.
    """

    stop_at: BelowOne = 0.0
    drop_at: Share | None = None
    decay: BelowOne = 0.0


def learn_by_covering(
    model: "SeCo", data: Dataset, defaults: np.ndarray, supervisor: Supervisor
) -> tuple[list[np.ndarray], np.ndarray]:
    """Return the bodies and heads of the rules that precede a default rule with these values."""
    heads, covering, seed = model.heads or SINGLE_HEADS, model.covering or Covering(), model._draw_seed()
    arguments = core_arguments(heads, as_heuristic(model.heuristic or ""), data.n_labels, model.predicts)
    is_held_out = np.zeros(data.n_examples, dtype=bool)
    if model.early_stopping:
        is_held_out = hold_out(data.Y, model.holdout, "stratified-labels", seed)
    automatic_bins = EXAMPLE_BASED_BINS if arguments["averaging"] == "example-based" else None
    features = code_features(
        data.X,
        nominal_flags(data),
        data.weights,
        bins=model._bins(automatic_bins),
        n_label_features=data.n_labels if model.label_conditions else 0,
    )
    statistics = CoveringStatistics(
        data.Y,
        data.weights,
        flipped=defaults * (model.predicts == "minority"),
        defaults=defaults,
        decay=covering.decay,
        drop_at=None if covering.drop_at is None else count_of(float(covering.drop_at), data.n_labels),
        stop_at=covering.stop_at,
        training=~is_held_out,
        label_features=features if model.label_conditions else None,
        n_threads=model._n_threads(),
        **arguments,
    )
    inducer = _inducer(model, data, features, statistics, seed, ~is_held_out)
    n_rules = model.n_rules - 1 if model.n_rules else None

    def learn() -> None:
        assemble(
            inducer,
            NO_LIMIT if n_rules is None else n_rules,
            model.early_stopping,
            Cover(features, is_held_out),
        )
        post_optimize(inducer, model.post_optimization)

    def interrupt() -> None:
        inducer.interrupt()  # first, so that the result of a search that was cut short is never kept
        statistics.interrupt()

    supervisor.run(learn, interrupt, lambda: inducer.n_rules, n_rules)
    conditions, starts, learned_heads, _ = inducer.export()
    return np.split(conditions, starts[1:])[:-1], learned_heads


def _inducer(
    model: "SeCo",
    data: Dataset,
    features: CodedFeatures,
    statistics: CoveringStatistics,
    seed: int,
    is_training: np.ndarray,
) -> Inducer:
    sampler = make_sampler(
        features,
        data,
        seed,
        training=is_training,
        instance_sampling=model.instance_sampling or ("stratified-labels" if model.pruning else None),
        sample_size=model.sample_size,
        max_features=model.max_features,
    )
    grower = Grower(
        Search(features, statistics, count_of(model.min_coverage, sampler.training.size)),
        sampler,
        max_conditions=model.max_conditions,
        max_head_refinements=1 if (model.heads or SINGLE_HEADS).retain else None,
        beam_width=model.beam_width,
        allow_empty_body=True,
    )
    return Inducer(grower, irep=model.pruning == "irep")
