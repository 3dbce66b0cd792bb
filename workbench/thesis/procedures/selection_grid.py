"""The jobs of section 5.3: one pool of candidate rules, and many selections from it."""

from collections.abc import Iterator, Sequence
from functools import partial
from threading import Event
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

import workbench as wb
from workbench.data import Dataset
from workbench.learners.decision_list import majority_values
from workbench.learners.selection.forests import CandidatePool
from workbench.learners.selection.selecting import Selection, select_for_label
from workbench.measures import evaluate
from workbench.thesis.estimating import Part, few_labels

TARGETS = ("micro_f1", "hamming_loss", "subset_01_loss")
MICRO = ("micro_precision", "micro_recall", "micro_f1")
MAX_DEPTH = 8
SEED = 0

Grid = Sequence[tuple[str, float, Sequence[float]]]  # a parameter's name, its value, and the values of phi


def heuristic_with(parameter: str, value: float) -> Any:
    """Return the F-measure for "beta", and the m-estimate for any other name."""
    if parameter != "beta":
        return wb.Heuristic("m-estimate", m=value)
    return wb.Heuristic("recall") if np.isinf(value) else wb.Heuristic("f-measure", beta=value)


def grow_pool(train: Dataset, n_candidates: int, n_trees: int) -> CandidatePool:
    pool = CandidatePool(train, majority_values(train), n_trees, MAX_DEPTH, as_published=True)
    pool.fill(n_candidates, SEED, n_threads=1)
    return pool


def select(pool: CandidatePool, train: Dataset, grid: Grid) -> list[Selection]:
    heuristics = [heuristic_with(parameter, value) for parameter, value, _ in grid]
    by_label = [select_for_label(label, pool, train, heuristics, Event()) for label in range(train.n_labels)]
    return [Selection(lists) for lists in zip(*by_label, strict=True)]


def grid_scores(train: Dataset, test: Dataset, grid: Grid, n_candidates: int, n_trees: int) -> pd.DataFrame:
    """Measure in percent what `RuleSelection(pool="published")` predicts, without building its models.

    The `inverted_` measures count the absence of a label that
    most examples have. Rules predict a label's rarer value, so that is the same as inverting it in the data.
    """
    selections = select(grow_pool(train, n_candidates, n_trees), train, grid)
    defaults, is_common = majority_values(train), np.vstack([train.Y, test.Y]).mean(axis=0) > 0.5
    return pd.DataFrame(
        {"parameter": parameter, "value": float(value)} | row
        for selection, (parameter, value, phis) in zip(selections, grid, strict=True)
        for row in filtered_scores(selection, phis, test, defaults, is_common)
    )


def filtered_scores(
    selection: Selection, phis: Sequence[float], test: Dataset, defaults: np.ndarray, is_common: np.ndarray
) -> Iterator[dict[str, float]]:
    rules, examples = selection.covers(test.X).nonzero()
    for phi in phis:
        is_kept, is_covered = selection.best_share(phi), np.zeros(test.Y.shape, dtype=bool)
        fires = is_kept[rules]
        is_covered[examples[fires], selection.labels[rules[fires]]] = True
        predictions = defaults ^ is_covered
        inverted = evaluate(test.Y ^ is_common, predictions ^ is_common, measures=MICRO)
        scores = evaluate(test.Y, predictions, measures=TARGETS)
        scores |= {f"inverted_{name}": score for name, score in inverted.items()}
        n_rules = int(is_kept.sum())
        sizes = {"rules": n_rules, "conditions": selection.lengths[is_kept].sum() / max(n_rules, 1)}
        yield {"phi": phi} | _in_percent(scores) | sizes


def held_out_scores(learner: Any, train: Dataset, test: Dataset) -> pd.DataFrame:
    predictions = clone(learner).fit(train).predict(test)
    return pd.DataFrame([_in_percent(evaluate(test.Y, predictions, measures=TARGETS))])


def rules_of_label(
    learner: Any, train: Dataset, test: Dataset, label: str, settings: Sequence[tuple[float, float]]
) -> pd.DataFrame:
    """Return one label's rules under each pair of m and phi, with the measures of the whole model."""
    if label not in train.label_names:
        raise ValueError(f"{train.name} has no label {label!r}.")
    heuristics = [heuristic_with("m", m) for m, _ in settings]
    grid, rows = learner.fit_grid(train, heuristics=heuristics, phis=[phi for _, phi in settings]), []
    for place, (m, phi) in enumerate(settings):
        model = grid[place][place]
        scores = _in_percent(evaluate(test.Y, model.predict(test), measures=MICRO[:2]))
        rules = [str(rule) for rule in model.rules_[:-1] if label in rule.head]
        shared = {"m": m, "φ": phi, "rules": len(rules)} | scores
        rows += [shared | {"rule": rule} for rule in rules or ["(no rule)"]]
    return pd.DataFrame(rows)


def probes(
    train: Dataset,
    test: Dataset,
    grid: Grid,
    n_candidates: int,
    n_trees: int,
    n_pools: int,
    n_heuristics: int,
) -> Iterator[Part]:
    """Scale up one round of forests for a few labels, and the selections from it."""
    few, held = few_labels(train, 6), few_labels(test, 6)
    pool = grow_pool(few, 1, n_trees)
    size = max(n_candidates / max(len(pool), 1), train.n_labels / few.n_labels)
    # The same seed finds the same bodies again, which leaves the pool as it is.
    yield Part("growing candidates", lambda: pool.add_round(np.random.default_rng(SEED), 1), n_pools * size)
    yield Part("selecting", partial(select, pool, few, grid), n_heuristics / len(grid) * size)
    (selection,), defaults = select(pool, few, grid[:1]), majority_values(few)
    yield Part(
        "measuring",
        lambda: list(filtered_scores(selection, grid[0][2], held, defaults, defaults == 1)),
        n_heuristics,
    )


def _in_percent(scores: dict[str, float]) -> dict[str, float]:
    return {name: 100 * score for name, score in scores.items()}
