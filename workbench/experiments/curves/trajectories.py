"""How test losses fall as rules are added (Figure 6.2)."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from workbench.common.seeding import seeded
from workbench.data.dataset import Dataset
from workbench.data.splits.duplicates import refuse_overlap, row_ids
from workbench.data.splits.folds import is_count
from workbench.data.tables.words import with_training_words
from workbench.experiments import fitting
from workbench.experiments.inputs import aligned, as_loaded, named_learners
from workbench.experiments.tuning.tuned import prefixes_are_models, staged
from workbench.measures import Measure, evaluate, get


def loss_trajectories(
    learners: Any,
    train: Any,
    test: Any,
    stages: Sequence[int] | None = None,
    measures: Sequence[str | Measure] = ("hamming_loss", "subset_01_loss"),
    random_state: int = 0,
) -> pd.DataFrame:
    """Fit each learner once, and measure it on the test set after each number of rules.

    A decision list's first rules are not the smaller model, nor are those of a boosted one with calibration,
    early stopping or post-optimisation. There each number is fitted on its own.

    Parameters
    ----------
    learners : dict of {name: estimator}, or list of estimators
        They need the parameter `n_rules`, as `Boomer` and `SeCo` have.
    train, test : name, path, Dataset or (X, Y)
        Give the training set twice for training losses.
    stages : list of int, optional
        Numbers of rules; the largest replaces the learners' `n_rules`. By default 1, 2, 4, ... and each
        learner's own number.
    measures : list of str or Measure
    random_state : int, default=0
        Seeds the learners that are unseeded.

    Returns
    -------
    DataFrame
        The columns `learner`, `n_rules` and one per measure, as `wb.plots.plot_trajectories` draws them.
    """
    if stages is not None and not (len(stages) and all(is_count(stage, 1) for stage in stages)):
        raise ValueError(f"stages must be whole numbers of at least 1, not {stages!r}.")
    named, wanted = named_learners(learners), [get(measure) for measure in measures]
    for name, learner in named.items():
        if not hasattr(learner, "n_rules"):
            raise ValueError(f"{name!r} has no trajectory, because it has no parameter n_rules.")
    with_scores = any(measure.needs != "predictions" for measure in wanted)
    train = with_training_words(as_loaded(train))
    test = aligned(as_loaded(test), train)
    if test.n_examples != train.n_examples:  # else training losses may be wanted
        train_ids, test_ids = row_ids(train.X, test.X)
        refuse_overlap(train_ids, test_ids, train.name)
    rows = []
    for name, learner in named.items():
        learner = seeded(learner, random_state)
        for count, predictions, scores in _answers(learner, train, test, stages, with_scores):
            values = evaluate(test.Y, predictions, scores, measures=wanted)
            rows.append({"learner": name, "n_rules": count, **values})
    return pd.DataFrame(rows)


def _answers(
    learner: Any, train: Dataset, test: Dataset, stages: Sequence[int] | None, with_scores: bool
) -> Iterator[tuple[int, np.ndarray, np.ndarray | None]]:
    """Yield each number of rules with its predictions and scores."""

    def fitted(n_rules: Any) -> Any:
        fitting.fit(model := clone(learner).set_params(n_rules=n_rules), train)
        return model

    largest = fitted(learner.n_rules if stages is None else int(max(stages)))
    size = largest.n_rules if is_count(largest.n_rules, 1) else len(largest.rules_)
    counts = _doubling(size) if stages is None else sorted(set(map(int, stages)))
    X = fitting.inputs(largest, test)
    if prefixes_are_models(learner):
        yield from staged(largest, X, counts, with_scores)
        return
    for count in counts:
        model = largest if count == size else fitted(count)
        yield count, model.predict(X), fitting.checked_scores(model, X, test.Y.shape) if with_scores else None


def _doubling(n_rules: int) -> list[int]:
    return sorted({n_rules, *(2**power for power in range(int(n_rules).bit_length()))})
