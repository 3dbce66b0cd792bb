"""Separate-and-conquer learning of multi-label decision lists."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, Self

import numpy as np

from workbench.common.parameters import Positive, Seed
from workbench.common.supervisor import Supervisor
from workbench.data.dataset import Dataset
from workbench.learners.constraints import check_kept
from workbench.learners.decision_list import DecisionListLearner, majority_values
from workbench.learners.seco.covering import learn_by_covering
from workbench.learners.seco.heads import Heads, KlnLift, check_heads
from workbench.learners.seco.heuristics import Heuristic, as_heuristic, refuse
from workbench.learners.seco.recipe import Recipe, learn_by_recipe
from workbench.learners.seco.settings import Covering, SeCoSettings
from workbench.rules import RuleSet

LARGEST_M = 100_000  # beyond it, the search's float32 qualities cannot tell one example's difference

_PUBLISHED = {
    "heuristic": Heuristic("f-measure", counting="published"),
    "predicts": "relevant",
    "label_conditions": True,
    "published_search": True,
}
_SLIDES = {**_PUBLISHED, "covering": Covering(stop_at=0.05, removes="examples", stopping_rules=True)}
_SECTION_5_4 = {**_PUBLISHED, "covering": Covering(stop_at=0.1, removes="examples", stopping_rules=True)}
PRESETS: Mapping[str, Mapping[str, Any]] = MappingProxyType(
    {
        "default": {},
        "covering": {"heuristic": Heuristic("m-estimate")},
        "slides-single": {**_SLIDES, "heuristic": Heuristic("f-measure"), "heads": Heads("per-label")},
        "slides-multi": {**_SLIDES, "heads": Heads(retain=False, approximate=True), "empty_body": "never"},
        "decomposability": {**_SECTION_5_4, "heads": Heads("decomposable", constraints=True)},
        "relaxed-pruning": {
            **_SECTION_5_4,
            "heads": Heads("relaxed", KlnLift(), constraints=True, approximate=True),
        },
    }
)
# The parameters of chapter 5's algorithm, which the default learner has no use for.
_COVERING_ONLY = (
    *("heads", "label_conditions", "covering", "pruning", "post_optimization", "early_stopping"),
    *("instance_sampling", "sample_size", "max_features", "published_search"),
)


@dataclass(eq=False, repr=False, kw_only=True)
class SeCo(DecisionListLearner, SeCoSettings):
    """A list of readable rules, learned by separate-and-conquer (Rapp, chapter 5).

    `SeCo()` needs no tuning and gives short lists. Name a `heuristic` to get the thesis's Algorithm 1 with
    all of its variants, or take a published configuration from `SeCo.preset`. Where a parameter takes a count
    or a share, an int is a count and a float is a share.

    Parameters
    ----------
    heuristic : str, Heuristic or None, default=None
        What Algorithm 1 rates rules by. None is the default learner, which keeps the rules that save more
        mistakes than their length costs.
    predicts : {"minority", "relevant", "either"}, default="minority"
        What a head may say: each label's rarer value, so that the order of the rules does not matter; that a
        label is relevant (the thesis's +); or both values (±), which needs a `heuristic`.
    heads : Heads or None, default=None
        `Heads()` searches for multi-label heads; None is one label per head. Needs a `heuristic`.
    label_conditions : bool, default=False
        Whether bodies may test the labels that earlier rules have predicted. Needs a `heuristic`.
    n_rules : int or None, default=None
        The most rules, the default rule included.
    max_conditions : int or None, default=None
        The longest body.
    recipe : Recipe or None, default=None
        The constants of the default learner, to trade accuracy for brevity or precision for recall.
    covering : Covering or None, default=None
        When covering ends, and what becomes of covered labels. None covers all. Needs a `heuristic`.
    published_search : bool, default=False
        Searches as the published runs did: no ≠, thresholds only between different label vectors, and ties to
        more true positives. A retained head loses its lift, and `constraints` reject a body whose best
        relaxed head is mostly wrong. Needs a `heuristic`.
    empty_body : {"competes", "never", "last-resort"}, default="competes"
        Whether a rule may have no condition. "last-resort" also adds one for the first label when no rule has
        a true positive, which repeats a fault of the slides' single-label learner. Needs a `heuristic`.
    forbidden_features : dict or None, default=None
        By label, the features that its rules may not test: `{"urgent": ["plan", "note"]}`.
        Only the default learner takes it.
    min_coverage : int or float, default=1
        The fewest examples that a rule must cover.
    feature_bins : "auto", int or None, default="auto"
        Quantile bins per feature; None tries every threshold. "auto" is 16 to 128 for the default learner,
        growing with the data; 32 under example-based averaging; and otherwise None.
    beam_width : int, default=1
        Bodies of each length that the search follows up. Time grows in proportion.
    pruning : {"irep"} or None, default=None
        Grows each body on a sample, and cuts it back on the other examples. Needs a `heuristic`.
    post_optimization : PostOptimization or None, default=None
        Relearns each rule in the context of the others. Needs a `heuristic`; the default learner has its own.
    early_stopping : EarlyStopping or None, default=None
        Stops, or cuts the list back, by the Hamming loss on the holdout set. Needs a `heuristic`.
    holdout : float, default=0.2
        The share of the examples kept from training if `early_stopping` needs them.
    instance_sampling : str or None, default=None
        Grows each rule on a sample: "with-replacement", "without-replacement", "stratified-labels" or
        "stratified-labelsets". With `pruning`, None is "stratified-labels". Needs a `heuristic`.
    sample_size : int, float or None, default=None
        None draws as many examples as there are with replacement, and two thirds of them without.
    max_features : {"log2", "sqrt"}, int, float or None, default=None
        Features drawn for each refinement; None tries all. Needs a `heuristic`.
    time_limit : float or None, default=None
        Seconds after which learning stops. The model then depends on the machine's speed.
    n_jobs : int or None, default=None
        Threads; None is one and -1 is all. They are used only where they pay, and never change the model.
    random_state : int, RandomState or None, default=None
        Seeds all sampling. The default learner does not depend on it.
    progress : bool, default=True
        Shows a progress bar once a fit has taken two seconds.

    Attributes
    ----------
    rules_ : RuleSet
        The decision list, the default rule last. Each rule has its `true_positives` and `false_positives`.

    Examples
    --------
    >>> import workbench as wb
    >>> print(wb.SeCo().fit(wb.load("weather")).rules_[0])
    dontplay, eaticecream ← outlook = sunny
    """

    recipe: Recipe | None = None
    time_limit: Positive | None = None
    n_jobs: int | None = None
    random_state: Seed = None
    progress: bool = True

    @classmethod
    def preset(cls, name: str, **changes: Any) -> Self:
        """Return a published configuration, with any parameters changed. `PRESETS` lists them.

        Examples
        --------
        >>> SeCo.preset("relaxed-pruning", predicts="either", heads__lift__k=0.2).heads.lift
        KlnLift(k=0.2)
        """
        if name not in PRESETS:
            raise ValueError(f"SeCo has no preset {name!r}; choose one of {', '.join(map(repr, PRESETS))}.")
        return cls(**deepcopy(PRESETS[name])).set_params(**changes)

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if self.heuristic is None:
            used = [name for name in _COVERING_ONLY if getattr(self, name)]
            used += ["empty_body"] * (self.empty_body != "competes")
            if used := used + ['predicts="either"'] * (self.predicts == "either"):
                raise ValueError(
                    f"SeCo: {used[0]} belongs to the thesis's algorithm, and the default learner has no use "
                    'for it. Name a heuristic as well, such as heuristic="m-estimate".'
                )
            return
        heuristic, covering = as_heuristic(self.heuristic), self.covering or Covering()
        if self.heads:
            check_heads(self.heads, heuristic)
        conflicts = {
            "recipe sets the constants of the default learner, which takes no heuristic": bool(self.recipe),
            "only the default learner honours forbidden_features, and it takes no heuristic": bool(
                self.forbidden_features
            ),
            "post_optimization relearns a rule beside all others, so their order must not matter, as it does "
            'with label_conditions or predicts="either"': bool(self.post_optimization)
            and (self.label_conditions or self.predicts == "either"),
            "example-based averaging counts whole labels, so it cannot take decayed weights": (
                bool(covering.decay) and heuristic.effective_averaging == "example-based"
            ),
            'counting="published" counts a label that is set in full, so it cannot take decayed weights': (
                bool(covering.decay) and heuristic.counting == "published"
            ),
            'stopping_rules need removes="examples"': covering.stopping_rules
            and covering.removes != "examples",
            'removes="examples" decides by itself when an example leaves, and takes none back, so it '
            "excludes drop_at, decay and post_optimization": covering.removes == "examples"
            and bool(covering.drop_at or covering.decay or self.post_optimization),
            "sample_size needs instance_sampling or pruning": self.sample_size is not None
            and not (self.instance_sampling or self.pruning),
            f'above m={LARGEST_M:,} rules differ only by rounding; use "weighted-relative-accuracy"': (
                (heuristic.m or 0) > LARGEST_M
            ),
        }
        refuse("SeCo", conflicts)

    def _check_constraints(self, rules: RuleSet) -> None:
        check_kept(rules, self.forbidden_features)

    def _learns_from_missing_labels(self) -> bool:
        return True

    def _learn(self, data: Dataset, supervisor: Supervisor) -> None:
        is_published = self.covering is not None and self.covering.removes == "examples"
        if self.predicts == "relevant" or (self.predicts == "either" and is_published):
            defaults = np.zeros(data.n_labels, dtype=int)
        else:
            defaults = majority_values(data, self.recipe.gains(data.label_names, 1) if self.recipe else 1)
        settings, n_threads = SeCoSettings.of(self), self._n_threads()
        if self.heuristic is None:
            recipe = self.recipe or Recipe()
            bodies, heads = learn_by_recipe(
                recipe, settings, data, self.schema_, defaults, n_threads, supervisor
            )
            self._set_rules(bodies, heads, defaults, data)
        else:
            seed = self._draw_seed()
            bodies, heads, stops = learn_by_covering(settings, data, defaults, seed, n_threads, supervisor)
            self._set_rules(bodies, heads, defaults, data, stops)
