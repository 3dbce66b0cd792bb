"""The jobs of section 5.3: one pool of candidate rules, and many selections from it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

import workbench as wb
from workbench.data import Dataset
from workbench.measures import evaluate

MICRO = ("micro_precision", "micro_recall", "micro_f1")
MEASURES = ("hamming_loss", "subset_01_loss", *MICRO)
_HEURISTICS = {"m": "m-estimate", "beta": "f-measure"}


def grid_scores(
    learner: Any, train: Dataset, test: Dataset, values: Mapping[str, Sequence[float]], phis: Sequence[float]
) -> pd.DataFrame:
    """Measure a model for each value of "m" or "beta" and each phi.

    The `inverted_` measures count the absence of a label that most examples have. The learner predicts each
    label's rarer value, so this is the same as inverting such labels in the data, as the thesis does.
    """
    settings = [(parameter, value) for parameter, own in values.items() for value in own]
    heuristics = [wb.Heuristic(_HEURISTICS[parameter], **{parameter: value}) for parameter, value in settings]
    is_common, rows = train.Y.mean(axis=0) > 0.5, []
    for (parameter, value), models in zip(
        settings, learner.fit_grid(train, heuristics=heuristics, phis=phis), strict=True
    ):
        for model in models:
            predictions, n_rules = model.predict(test), len(model.rules_) - 1
            inverted = evaluate(test.Y ^ is_common, predictions ^ is_common, measures=MICRO)
            rows.append(
                {"parameter": parameter, "value": float(value), "phi": model.phi}
                | evaluate(test.Y, predictions, measures=MEASURES)
                | {f"inverted_{name}": score for name, score in inverted.items()}
                | {"rules": n_rules, "conditions": model.rules_.n_conditions / max(n_rules, 1)}
            )
    return pd.DataFrame(rows)


def held_out_scores(learner: Any, train: Dataset, test: Dataset) -> pd.DataFrame:
    return pd.DataFrame([evaluate(test.Y, clone(learner).fit(train).predict(test), measures=MEASURES)])


def rules_of_label(
    learner: Any, train: Dataset, test: Dataset, label: str, settings: Sequence[tuple[float, float]]
) -> pd.DataFrame:
    """Return the rules of the label whose name holds this text, under each pair of m and phi."""
    names = [name for name in train.label_names if label.replace(".", "_") in name.replace(".", "_")]
    if not names:
        raise ValueError(f"{train.name} has no label like {label!r}.")
    heuristics = [wb.Heuristic("m-estimate", m=m) for m, _ in settings]
    grid, rows = learner.fit_grid(train, heuristics=heuristics, phis=[phi for _, phi in settings]), []
    for (m, phi), model in zip(settings, np.diagonal(np.array(grid, dtype=object)), strict=True):
        scores = evaluate(test.Y, model.predict(test), measures=MICRO[:2])
        shared = {"m": m, "φ": phi} | {name.replace("_", " "): 100 * score for name, score in scores.items()}
        rules = [str(rule) for rule in model.rules_[:-1] if names[0] in rule.head] or ["(no rule)"]
        rows += [shared | {"rule": rule} for rule in rules]
    return pd.DataFrame(rows)
