"""Choosing a learner's parameters from a grid or from distributions, without peeking at the test rows."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid, ParameterSampler
from sklearn.pipeline import Pipeline

from workbench import measures
from workbench.common.seeding import seeded
from workbench.data.dataset import Dataset
from workbench.data.splits.folds import is_count, split
from workbench.data.tables.words import with_shared_words
from workbench.experiments import fitting
from workbench.experiments.tuning.wrapper import Wrapper
from workbench.learners.routing import final_step
from workbench.measures import Measure, Outcome

Candidate = dict[str, Any]
_DEPEND_ON_ALL_RULES = ("calibration", "early_stopping", "post_optimization", "time_limit")
_DRAWS_PER_CANDIDATE = 50  # after so many, a small range of whole numbers has nothing new to give


class Tuned(Wrapper):
    """A learner whose parameters are picked from a grid or from a sample, for `compare` or on its own.

    Values of `n_rules` cost one fit between them: the largest model is cut short by staged prediction.
    With calibration, early stopping or post-optimisation that would be another model, so each is fitted.

    Parameters
    ----------
    estimator : estimator
    grid : dict of lists, or list of such dicts
        The values to try, as for scikit-learn's `GridSearchCV`. Of equally good ones the first wins.
        With `n_candidates`, a distribution of `scipy.stats` may stand in place of a list.
    measure : str or Measure, default="hamming_loss"
        What to optimise.
    method : {"nested", "bbc"}, default="nested"
        How `compare` estimates the tuned learner. "nested" cross-validates within each training fold.
        "bbc" is bootstrap bias corrected cross-validation (section 6.6): it fits the grid once per fold and
        so is about `folds` times cheaper, but has bootstrap iterations in place of folds and allows no
        paired t-test. `fit` itself always cross-validates.
    folds : int or splitter, default=3
        The inner folds. More make the choice steadier on small datasets.
    n_bootstraps : int, default=100
        Iterations of "bbc".
    keep_scores : bool, default=False
        Whether "bbc" keeps every candidate's scores, at 8 bytes per candidate, example and label. Set it to
        get ranking measures. It is implied if `measure` needs scores.
    random_state : int, optional
        Seeds the inner folds, the sample of candidates, and any candidate that is unseeded.
    n_candidates : int, optional
        Try only so many distinct candidates, drawn at random, to give several learners an equal budget.
        "nested" draws them anew in each fold, and "bbc" once for all folds of a run.

    Attributes
    ----------
    best_params_ : dict
    best_estimator_ : estimator
        Fitted on all of the training data.
    cv_results_ : DataFrame
        A row per candidate: its parameters, and its mean `measure` over the inner folds.
    """

    def __init__(
        self,
        estimator: Any,
        grid: Mapping[str, Any] | Sequence[Mapping[str, Any]],
        measure: str | Measure = "hamming_loss",
        method: Literal["nested", "bbc"] = "nested",
        folds: Any = 3,
        n_bootstraps: int = 100,
        keep_scores: bool = False,
        random_state: int | None = None,
        n_candidates: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.grid = grid
        self.measure = measure
        self.method = method
        self.folds = folds
        self.n_bootstraps = n_bootstraps
        self.keep_scores = keep_scores
        self.random_state = random_state
        self.n_candidates = n_candidates

    def candidates(self) -> list[Candidate]:
        """Check the settings, and return each combination of the grid's values, or the sample of them."""
        measures.get(self.measure)
        if self.method not in ("nested", "bbc"):
            raise ValueError(f"method must be 'nested' or 'bbc', not {self.method!r}.")
        if not is_count(self.n_bootstraps, 1):
            raise ValueError(f"n_bootstraps must be a whole number of at least 1, not {self.n_bootstraps!r}.")
        if self.n_candidates is not None and not is_count(self.n_candidates, 1):
            raise ValueError(f"n_candidates must be a whole number of at least 1, not {self.n_candidates!r}.")
        try:
            candidates = _candidates(self.grid, self.n_candidates, self.random_state or 0)
        except TypeError as error:
            raise ValueError(str(error)) from None
        if not candidates:
            raise ValueError("The grid is empty.")
        self._configured(candidates[0])
        return candidates

    def drawn(self, seed: int) -> Self:
        """Return the learner with its sample of candidates as a fixed grid. Its own seed goes first."""
        if self.n_candidates is None:
            return self
        seed = seed if self.random_state is None else self.random_state
        candidates = clone(self).set_params(random_state=seed).candidates()
        grid = [{name: [value] for name, value in candidate.items()} for candidate in candidates]
        return clone(self).set_params(grid=grid, n_candidates=None)

    @property
    def best_estimator_(self) -> Any:
        return self.estimator_

    def _train(self, data: Dataset) -> None:
        """Cross-validate the grid and fit the best candidate."""
        seed = self._seed()
        fixed = self.drawn(seed)
        candidates, measure = fixed.candidates(), measures.get(self.measure)
        splits = split(data, self.folds, random_state=seed)
        values = np.empty((len(candidates), len(splits)))
        for column, part in enumerate(splits):
            train, test = with_shared_words(data.subset(part.train), data.subset(part.test))
            for row, predictions, scores, _ in fixed.try_grid(train, test, measure.needs != "predictions"):
                values[row, column] = measure.of(Outcome(test.Y, predictions, scores))
        means = pd.DataFrame(values).mean(axis="columns").to_numpy()
        self.cv_results_ = pd.DataFrame(candidates).assign(**{measure.name: means})
        self.best_params_ = candidates[best(means, measure)]
        self._fit_inner(self._configured(self.best_params_), data)

    def try_grid(
        self, train: Dataset, test: Dataset, with_scores: bool
    ) -> Iterator[tuple[int, np.ndarray, np.ndarray | None, Any]]:
        """Yield each candidate's position, its predictions and scores for `test`, and the model fitted."""
        candidates = self.candidates()
        for positions, key in self._sharing_a_fit(candidates):
            stages = sorted({int(candidates[p][key]) for p in positions}) if key else []
            model = self._configured(candidates[positions[0]] | ({key: stages[-1]} if key else {}))
            fitting.fit(model, train)
            X, shape = fitting.inputs(model, test), test.Y.shape
            if not key:
                scores = fitting.checked_scores(model, X, shape) if with_scores else None
                yield positions[0], fitting.checked_predictions(model.predict(X), shape), scores, model
                continue
            for stage, predictions, scores in staged(model, X, stages, with_scores):
                for position in (p for p in positions if candidates[p][key] == stage):
                    yield position, fitting.checked_predictions(predictions, shape), scores, model

    def _bootstrap_draws(self, seed: int) -> Callable[..., np.ndarray]:
        """Return the function of `(n, size)` that draws the positions of a bootstrap sample."""
        return np.random.default_rng(seed).integers

    def _configured(self, candidate: Candidate) -> Any:
        model = clone(self.estimator).set_params(**clone(candidate, safe=False))
        return model if self.random_state is None else seeded(model, self.random_state)

    def _sharing_a_fit(self, candidates: list[Candidate]) -> list[tuple[list[int], str | None]]:
        """Group the candidates that differ only in their number of rules, and name that parameter."""
        groups: dict[Any, list[int]] = {}
        key = f"{final_step(self.estimator)[0]}n_rules"
        for position, candidate in enumerate(candidates):
            shares = is_count(candidate.get(key), 1) and prefixes_are_models(self._configured(candidate))
            others = tuple((name, _identity(value)) for name, value in candidate.items() if name != key)
            groups.setdefault(others if shares else position, []).append(position)
        return [(positions, key if len(positions) > 1 else None) for positions in groups.values()]


def _candidates(grid: Any, n_candidates: int | None, seed: int) -> list[Candidate]:
    spaces = [
        space for space in (grid if isinstance(grid, Sequence) else [grid]) if isinstance(space, Mapping)
    ]
    sampled = [name for space in spaces for name, values in space.items() if hasattr(values, "rvs")]
    if n_candidates is None:
        if sampled:
            raise ValueError(f"{sampled[0]} has a distribution, so say how many to draw with n_candidates.")
        return list(ParameterGrid(grid))
    # Lists alone are sampled without replacement. With a distribution, repeats would waste the budget.
    n_draws = n_candidates * _DRAWS_PER_CANDIDATE if sampled else min(n_candidates, len(ParameterGrid(grid)))
    distinct: dict[Any, Candidate] = {}
    for draw in ParameterSampler(grid, n_draws, random_state=seed) if n_draws else ():
        candidate = {name: v.item() if isinstance(v, np.generic) else v for name, v in draw.items()}
        distinct.setdefault(tuple((name, _identity(value)) for name, value in candidate.items()), candidate)
        if len(distinct) == n_candidates:
            break
    return list(distinct.values())


def _identity(value: Any) -> Any:
    return (type(value), value) if np.isscalar(value) else id(value)


def prefixes_are_models(model: Any) -> bool:
    """Whether the model's first n rules are what it would learn with `n_rules=n`."""
    last = final_step(model)[1]
    return hasattr(last, "staged_predict") and not any(
        getattr(last, name, None) for name in _DEPEND_ON_ALL_RULES
    )


def staged(
    model: Any, X: Any, stages: Sequence[int], with_scores: bool
) -> Iterator[tuple[int, np.ndarray, np.ndarray | None]]:
    """Yield each number of rules with the predictions and probabilities of the model cut short there."""
    while isinstance(model, Pipeline):
        X, model = model[:-1].transform(X) if len(model) > 1 else X, model[-1]
    scores = model.staged_predict_proba(X, stages) if with_scores else [None] * len(stages)
    yield from zip(stages, model.staged_predict(X, stages), scores, strict=True)


def best(values: np.ndarray, measure: Measure) -> int:
    """Return the position of the best value; the first of those that differ only by rounding."""
    if np.isnan(values).all():
        raise ValueError(f"{measure.name} is undefined for every candidate, so none can be chosen.")
    return int(np.nanargmin(np.round(values if measure.lower_is_better else -values, 12)))
