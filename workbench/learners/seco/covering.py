"""Algorithm 1: wires the core's parts together as the settings say, and runs them."""

import numpy as np

from workbench._core.covering.growing import CoveringGrower
from workbench._core.covering.statistics import CoveringStatistics
from workbench._core.features.coded import CodedFeatures, Cover
from workbench._core.features.coding import code_features
from workbench._core.induction.inducer import Inducer
from workbench._core.induction.search import Search
from workbench.common.parameters import count_of
from workbench.common.supervisor import Supervisor
from workbench.data.dataset import Dataset
from workbench.data.splits.folds import hold_out
from workbench.learners.assembly import assemble, post_optimize
from workbench.learners.base import nominal_flags
from workbench.learners.sampling import make_sampler
from workbench.learners.seco.heads import Heads, core_arguments
from workbench.learners.seco.heuristics import as_heuristic
from workbench.learners.seco.settings import Covering, SeCoSettings

SINGLE_HEADS = Heads("single")
EXAMPLE_BASED_BINS = 32  # there each threshold costs a pass over the distinct label vectors
NO_LIMIT = 2**31 - 1


def learn_by_covering(
    settings: SeCoSettings,
    data: Dataset,
    defaults: np.ndarray,
    seed: int,
    n_threads: int,
    supervisor: Supervisor,
) -> tuple[list[np.ndarray], np.ndarray, list[bool]]:
    """Return the bodies, heads and stop flags of the rules that precede a default rule with these values."""
    heads, covering = settings.heads or SINGLE_HEADS, settings.covering or Covering()
    arguments = core_arguments(
        heads, as_heuristic(settings.heuristic or ""), data.n_labels, settings.predicts
    )
    is_held_out = np.zeros(data.n_examples, dtype=bool)
    if settings.early_stopping:
        is_held_out = hold_out(data, settings.holdout, "stratified-labels", seed)
    automatic_bins = EXAMPLE_BASED_BINS if arguments["averaging"] == "example-based" else None
    features = code_features(
        data.X,
        nominal_flags(data),
        data.weights,
        bins=settings.bins(automatic_bins),
        n_label_features=data.n_labels if settings.label_conditions else 0,
    )
    flipped = defaults * (settings.predicts == "minority")
    statistics = CoveringStatistics(
        data.Y,
        data.weights,
        flipped=flipped,
        defaults=defaults,
        decay=covering.decay,
        drop_at=None if covering.drop_at is None else count_of(float(covering.drop_at), data.n_labels),
        stop_at=covering.stop_at,
        training=~is_held_out,
        label_features=features if settings.label_conditions else None,
        n_threads=n_threads,
        removes_examples=covering.removes == "examples",
        stopping_rules=covering.stopping_rules,
        published_search=settings.published_search,
        **arguments,
    )
    inducer = _inducer(settings, data, features, statistics, seed, ~is_held_out, flipped)
    n_rules = settings.n_rules - 1 if settings.n_rules else None

    def learn() -> None:
        assemble(
            inducer,
            NO_LIMIT if n_rules is None else n_rules,
            settings.early_stopping,
            Cover(features, is_held_out),
        )
        post_optimize(inducer, settings.post_optimization)

    def interrupt() -> None:
        inducer.interrupt()  # first, so that the result of a search that was cut short is never kept
        statistics.interrupt()

    supervisor.run(learn, interrupt, lambda: inducer.n_rules, n_rules)
    conditions, starts, learned_heads, _ = inducer.export()
    return np.split(conditions, starts[1:])[:-1], learned_heads, statistics.stops[: inducer.n_rules]


def _inducer(
    settings: SeCoSettings,
    data: Dataset,
    features: CodedFeatures,
    statistics: CoveringStatistics,
    seed: int,
    is_training: np.ndarray,
    flipped: np.ndarray,
) -> Inducer:
    heads = settings.heads or SINGLE_HEADS
    sampler = make_sampler(
        features,
        data,
        seed,
        training=is_training,
        instance_sampling=settings.instance_sampling or ("stratified-labels" if settings.pruning else None),
        sample_size=settings.sample_size,
        pruning=settings.pruning,
        max_features=settings.max_features,
    )
    min_coverage = count_of(settings.min_coverage, sampler.training.size)
    values = [1 - flipped, flipped] if settings.predicts == "either" else [1 - flipped]
    grower = CoveringGrower(
        Search(features, statistics, min_coverage, negations=not settings.published_search),
        sampler,
        statistics.has_left,
        labelsets=_labelset_numbers(data.Y) if settings.published_search else None,
        heads=_single_heads(values, data.n_labels) if heads.search == "per-label" else None,
        last_resort=_single_heads(values, 1)[0] if settings.empty_body == "last-resort" else None,
        max_conditions=settings.max_conditions,
        max_head_refinements=1 if heads.retain else None,
        beam_width=settings.beam_width,
        allow_empty_body=settings.empty_body != "never",
    )
    return Inducer(grower, irep=settings.pruning == "irep")


def _labelset_numbers(Y: np.ndarray) -> np.ndarray:
    states = np.where(np.isnan(Y), 2, Y).astype(np.uint8)
    return np.unique(states, axis=0, return_inverse=True)[1].ravel().astype(np.int32)


def _single_heads(values: list[np.ndarray], n_labels: int) -> np.ndarray:
    """Return a head for each of the first `n_labels` labels and each of its values."""
    speaks = np.eye(n_labels, len(values[0]), dtype=bool)
    return np.vstack([np.where(speaks, value, np.nan) for value in values], dtype=np.float32)
