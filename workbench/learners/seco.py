"""Separate-and-conquer learning of multi-label decision lists."""

from typing import Annotated, Literal

from workbench.data.dataset import Dataset
from workbench.learners.base import Supervisor
from workbench.learners.decision_list import DecisionListLearner, majority_values, with_counting_weights
from workbench.learners.parameters import BeamWidth, Count, Positive, Range, Seed, Share
from workbench.learners.recipe import learn_by_recipe
from workbench.learners.seco_options import Recipe


class SeCo(DecisionListLearner):
    """A short list of readable rules, learned by separate-and-conquer (Rapp, chapter 5)."""

    def __init__(
        self,
        *,
        recipe: Recipe | None = None,
        n_rules: Count | None = None,
        max_conditions: Count | None = None,
        min_coverage: Count | Share = 1,
        feature_bins: Literal["auto"] | Annotated[int, Range(2, 10**9)] | None = "auto",
        beam_width: BeamWidth = 1,
        time_limit: Positive | None = None,
        n_jobs: int | None = None,
        random_state: Seed = None,
        progress: bool = True,
    ) -> None:
        self.recipe = recipe
        self.n_rules = n_rules
        self.max_conditions = max_conditions
        self.min_coverage = min_coverage
        self.feature_bins = feature_bins
        self.beam_width = beam_width
        self.time_limit = time_limit
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.progress = progress

    def _learn(self, data: Dataset, supervisor: Supervisor) -> None:
        defaults = majority_values(data)
        bodies, heads = learn_by_recipe(self, with_counting_weights(data), defaults, supervisor)
        self._set_rules(bodies, heads, defaults, data)
