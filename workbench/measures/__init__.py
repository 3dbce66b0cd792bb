"""Losses and scores of multi-label predictions.

Each takes the true labels and the predictions or scores, with a row per example and a column per label.
Cells whose true label is missing (NaN) are left out.
"""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from workbench.measures import bipartition, ranking
from workbench.measures.families import binomial, f_beta, jaccard, polynomial, precision, recall
from workbench.measures.measure import Measure, scores_of
from workbench.measures.outcome import Average, Outcome
from workbench.measures.owa import binomial_loss, owa_loss, polynomial_loss

hamming_loss = Measure("hamming_loss", "Hamming loss", True, bipartition.hamming_loss)
subset_01_loss = Measure("subset_01_loss", "Subset 0/1 loss", True, bipartition.subset_01_loss)

micro_f1 = f_beta(1, "micro")
macro_f1 = f_beta(1, "macro")
example_f1 = f_beta(1, "example")
micro_precision = precision("micro")
macro_precision = precision("macro")
example_precision = precision("example")
micro_recall = recall("micro")
macro_recall = recall("macro")
example_recall = recall("example")
micro_jaccard = jaccard("micro")
macro_jaccard = jaccard("macro")
example_jaccard = jaccard("example")
macro_f1_empty_0 = f_beta(1, "macro", empty=0)  # as in scikit-learn and MEKA

ranking_loss = Measure("ranking_loss", "Ranking loss", True, ranking.ranking_loss, "scores")
one_error = Measure("one_error", "One-error", True, ranking.one_error, "scores")
coverage = Measure("coverage", "Coverage", True, ranking.coverage, "scores", is_fraction=False)
average_precision = Measure(
    "average_precision", "Average precision", False, ranking.average_precision, "scores"
)
micro_auroc = Measure("micro_auroc", "Micro AUROC", False, ranking.micro_auroc, "scores")
macro_auroc = Measure("macro_auroc", "Macro AUROC", False, ranking.macro_auroc, "scores")
micro_average_precision = Measure(
    "micro_average_precision", "Micro average precision", False, ranking.micro_average_precision, "scores"
)
macro_average_precision = Measure(
    "macro_average_precision",
    "Macro average precision",
    False,
    ranking.macro_average_precision,
    "scores",
    convention="Macro average precision leaves out a label without relevant examples.",
)
log_loss = Measure("log_loss", "Log loss", True, ranking.log_loss, "probabilities", is_fraction=False)

ALL: tuple[Measure, ...] = tuple(value for value in list(globals().values()) if isinstance(value, Measure))
MAIN: tuple[Measure, ...] = (hamming_loss, subset_01_loss, example_f1, micro_f1, macro_f1)
_OTHER_CONVENTIONS = [
    family(average, empty=empty)
    for family in (partial(f_beta, 1), precision, recall, jaccard)
    for average in get_args(Average)
    for empty in (0, 1, np.nan)
]
BY_NAME = {measure.name: measure for measure in (*_OTHER_CONVENTIONS, *ALL)}

__all__ = [
    "ALL",
    "MAIN",
    "Measure",
    "Outcome",
    "binomial",
    "binomial_loss",
    "evaluate",
    "f_beta",
    "get",
    "jaccard",
    "owa_loss",
    "per_label",
    "polynomial",
    "polynomial_loss",
    "precision",
    "recall",
    "scores_of",
]
__all__ += [measure.name for measure in ALL]


def get(measure: str | Measure) -> Measure:
    """Return the measure of that name. A `Measure` is returned as it is."""
    if isinstance(measure, Measure):
        return measure
    if measure not in BY_NAME:
        raise ValueError(f"There is no measure {measure!r}. Choose from {', '.join(m.name for m in ALL)}.")
    return BY_NAME[measure]


def evaluate(
    Y: Any,
    P: Any,
    scores: Any = None,
    *,
    sample_weight: ArrayLike | None = None,
    measures: Iterable[str | Measure] = ALL,
) -> dict[str, float]:
    """Evaluate many measures at once. Those that need absent scores or probabilities are NaN."""
    outcome = Outcome(Y, P, scores)
    weights = outcome.weights(sample_weight)
    return {
        measure.name: measure.formula(outcome, weights) if outcome.has(measure.needs) else np.nan
        for measure in map(get, measures)
    }


def per_label(
    Y: Any,
    P: Any,
    scores: Any = None,
    *,
    label_names: Sequence[str] | None = None,
    sample_weight: ArrayLike | None = None,
) -> pd.DataFrame:
    """Return a row per label: its confusion matrix and measures, and from scores AUROC and average precision.

    A label that is neither relevant nor predicted has no precision, recall, F1 or Jaccard index.
    """
    outcome = Outcome(Y, P, scores)
    weights = outcome.weights(sample_weight)
    counts, _ = outcome.counts("macro", weights)
    tp, fp, fn, cells = counts if sample_weight is not None else (count.astype(int) for count in counts)
    columns = {"support": tp + fn, "tp": tp, "fp": fp, "fn": fn, "tn": cells - tp - fp - fn}
    columns["error"] = bipartition.error_rate(counts)
    metrics: dict[str, bipartition.Metric] = {
        "precision": bipartition.precision,
        "recall": bipartition.recall,
        "f1": bipartition.f_beta,
        "jaccard": bipartition.jaccard,
    }
    for name, metric in metrics.items():
        columns[name] = np.where(bipartition.is_empty(counts), np.nan, metric(counts))
    if scores is not None:
        columns["auroc"], columns["average_precision"] = ranking.areas_per_label(outcome, weights)
    own_names = getattr(Y, "label_names", getattr(Y, "columns", range(len(cells))))
    names = pd.Index(own_names if label_names is None else label_names, name="label")
    if len(names) != len(cells):
        raise ValueError(f"There are {len(cells)} labels but {len(names)} label names.")
    return pd.DataFrame(columns, index=names)
