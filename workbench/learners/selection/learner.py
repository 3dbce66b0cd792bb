"""Section 5.3: rules are drawn from random forests, selected by covering, and filtered."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from itertools import compress
from typing import Annotated, Any, Literal, Self

import numpy as np
from sklearn.base import clone

from workbench.common.parameters import Count, Range, Seed, Share
from workbench.common.supervisor import Supervisor
from workbench.common.threads import map_in_threads
from workbench.data.dataset import Dataset
from workbench.learners.decision_list import DecisionListLearner, majority_values
from workbench.learners.seco.heuristics import Heuristic, HeuristicName, as_heuristic, refuse
from workbench.learners.selection.forests import CandidatePool
from workbench.learners.selection.selecting import Selected, Selection, select_for_label
from workbench.rules.storage import numbers, whole_numbers, with_nulls


@dataclass(eq=False, repr=False)
class RuleSelection(DecisionListLearner):
    """Single-label rules that a heuristic selects from a large pool of candidates (Rapp, section 5.3).

    The pool does not depend on the heuristic or on `phi`, so `fit_grid` studies many of those at once.

    Parameters
    ----------
    heuristic : str or Heuristic, default="m-estimate"
        Selects and filters the rules. Small values of m or beta favour precision, and large ones recall.
    phi : float, default=0.3
        The share of the selected rules that filtering keeps: the best on the whole training data, and of
        equally good ones those with more true positives or fewer conditions. 1.0 gives the highest recall.
    n_candidates : int, default=30_000
        The fewest distinct candidates to generate, if the data allows as many. The thesis has 300,000.
    threshold : float or None, default=None
        Keeps the rules of at least this quality instead of the share `phi`.
    n_trees : int, default=10
        Trees in each forest.
    max_depth : int, default=8
        Each round grows, for each label, a forest of each depth up to this, and one without a limit.
    pool : {"paths", "published"}, default="paths"
        "published" draws the candidates as the thesis's runs did: with a branch per nominal value, and only
        a path's first condition on each feature. It searches longer where new candidates are scarce.
    n_jobs : int or None, default=None
        Threads; None is one and -1 is all. They never change the model.
    random_state : int, RandomState or None, default=None
        Seeds the forests.
    progress : bool, default=True
        Shows a progress bar once a fit has taken two seconds.

    Attributes
    ----------
    rules_ : RuleSet
        Each label's rules in the order of their selection, and the default rule last.
    qualities_ : array
        The heuristic of each rule but the default one, on the whole training data.
    n_candidates_ : int
        The size of the pool.

    Examples
    --------
    >>> import workbench as wb
    >>> learner = wb.RuleSelection(n_trees=2, random_state=0)
    >>> heuristics = [wb.Heuristic("m-estimate", m=m) for m in (0, 16, 256)]
    >>> models = learner.fit_grid(wb.load("weather"), heuristics=heuristics, phis=[1.0, 0.5])
    >>> models[2][1].heuristic.m, models[2][1].phi
    (256, 0.5)
    """

    heuristic: HeuristicName | Heuristic = "m-estimate"
    _: KW_ONLY
    phi: Share = 0.3
    n_candidates: Annotated[int, Range(1, 10**7)] = 30_000
    threshold: Annotated[float, Range(-1, 1)] | None = None
    n_trees: Count = 10
    max_depth: Annotated[int, Range(0, 100)] = 8
    pool: Literal["paths", "published"] = "paths"
    n_jobs: int | None = None
    random_state: Seed = None
    progress: bool = True

    def fit_grid(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        *,
        heuristics: Sequence[str | Heuristic],
        phis: Sequence[float],
    ) -> list[list[Self]]:
        """Return a fitted copy for each heuristic (the rows) and each phi, all from one pool of candidates.

        Each is the model that `fit` gives with its parameters. This learner itself stays as it is.
        """
        template = clone(self).set_params(threshold=None)
        grid = [[clone(template).set_params(heuristic=h, phi=phi) for phi in phis] for h in heuristics]
        for model in [template, *(model for row in grid for model in row)]:
            model._check_parameters()
        data = template._training_data(X, y, sample_weight)
        supervisor = Supervisor(type(self).__name__, self.progress, None)
        size, selections = template._select(data, list(map(as_heuristic, heuristics)), supervisor)
        if supervisor.interruption:
            raise supervisor.interruption
        for row, selected in zip(grid, selections, strict=True):
            for model in row:
                model._adopt(template.schema_, template._flat_target)
                model._filter(selected, size, data)
        return grid

    def _check_parameters(self) -> None:
        super()._check_parameters()
        heuristic = as_heuristic(self.heuristic)
        message = (
            "candidates have one label each and are rated on its confusion matrix, so the heuristic must be "
            "rule-dependent, with micro or label-based averaging"
        )
        is_unfit = heuristic.is_independent or heuristic.effective_averaging in ("example-based", "macro")
        refuse("RuleSelection", {message: is_unfit})

    def _learns_from_missing_labels(self) -> bool:
        return True

    def _learn(self, data: Dataset, supervisor: Supervisor) -> None:
        size, (selected,) = self._select(data, [as_heuristic(self.heuristic)], supervisor)
        self._filter(selected, size, data)

    def _select(
        self, data: Dataset, heuristics: list[Heuristic], supervisor: Supervisor
    ) -> tuple[int, list[Selection]]:
        """Return the size of the pool, and the rules that each heuristic selects from it."""
        n_threads, n_candidates, seed = self._n_threads(), self.n_candidates, self._draw_seed()
        pool = CandidatePool(
            data, majority_values(data), self.n_trees, self.max_depth, self.pool == "published"
        )
        supervisor.run(
            lambda: pool.fill(n_candidates, seed, n_threads),
            done=pool.__len__,
            total=n_candidates,
            unit="candidates",
        )
        by_label: list[list[list[Selected]]] = []

        def select_for(label: int) -> list[list[Selected]]:
            return select_for_label(label, pool, data, heuristics, supervisor.stopped)

        def select() -> None:
            by_label.extend(map_in_threads(select_for, range(data.n_labels), n_threads=n_threads))

        supervisor.run(select, done=by_label.__len__, total=data.n_labels, unit="labels")
        return len(pool), [Selection(lists) for lists in zip(*by_label, strict=True)]

    def _filter(self, selection: Selection, n_candidates: int, data: Dataset) -> None:
        if self.threshold is None:
            kept = list(compress(selection.rules, selection.best_share(self.phi)))
        else:
            kept = [rule for rule in selection.rules if rule.quality >= self.threshold]
        defaults = majority_values(data)
        labels = [rule.label for rule in kept]
        heads = np.full((len(kept), data.n_labels), np.nan)
        heads[range(len(kept)), labels] = 1 - defaults[labels]
        self._set_rules([rule.conditions for rule in kept], heads, defaults, data)
        self.qualities_, self.n_candidates_ = np.array([rule.quality for rule in kept]), n_candidates

    def _follow_edit(self, origins: np.ndarray) -> None:
        self.qualities_ = np.append(self.qualities_, np.nan)[origins[:-1]]  # a new rule has none

    def _state(self) -> dict[str, Any]:
        return {
            **super()._state(),
            "qualities": with_nulls(self.qualities_),
            "candidates": [self.n_candidates_],
        }

    def _restore(self, state: dict[str, Any]) -> None:
        super()._restore(state)
        self.qualities_ = numbers(state, "qualities", len(self.rules_) - 1, np.nan)
        self.n_candidates_ = int(whole_numbers(state, "candidates", 1)[0])
