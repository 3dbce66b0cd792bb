"""How test losses fall as rules are added (Figure 6.2)."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from workbench.common.seeding import seeded
from workbench.data.splits import is_count
from workbench.data.tables.words import with_training_words
from workbench.experiments import fitting
from workbench.experiments.inputs import aligned, as_loaded, named_learners
from workbench.experiments.tuning import prefixes_are_models, staged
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

    With calibration, early stopping or post-optimisation a model's first rules are not the smaller model,
    so each number is fitted on its own.

    Parameters
    ----------
    learners : dict of {name: estimator}, or list of estimators
        They need `n_rules` and `staged_predict`, as `Boomer` has.
    train, test : name, path, Dataset or (X, Y)
        Give the training set twice for training losses.
    stages : list of int, optional
        Numbers of rules; the largest replaces the learners' `n_rules`. By default 1, 2, 4, ... and each
        learner's own `n_rules`.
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
        if not (hasattr(learner, "staged_predict") and hasattr(learner, "n_rules")):
            raise ValueError(
                f"{name!r} has no trajectory, because it cannot predict with only its first rules."
            )
    with_scores = any(measure.needs != "predictions" for measure in wanted)
    train = with_training_words(as_loaded(train))
    test = aligned(as_loaded(test), train)
    rows = []
    for name, learner in named.items():
        counts = _doubling(learner.n_rules) if stages is None else sorted(set(map(int, stages)))
        for shared in [counts] if prefixes_are_models(learner) else [[count] for count in counts]:
            model = seeded(learner, random_state).set_params(n_rules=shared[-1])
            fitting.fit(model, train)
            for count, predictions, scores in staged(model, fitting.inputs(model, test), shared, with_scores):
                values = evaluate(test.Y, predictions, scores, measures=wanted)
                rows.append({"learner": name, "n_rules": count, **values})
    return pd.DataFrame(rows)


def _doubling(n_rules: int) -> list[int]:
    return sorted({n_rules, *(2**power for power in range(int(n_rules).bit_length()))})
