"""Results as the table that Weka's Experimenter analyses."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from workbench.evaluation.fold_table import KEYS, FoldTable
from workbench.evaluation.protocols import distinct_splits, split_means

# Weka takes higher for better, so each loss in [0, 1] gets its complement beside it.
ACCURACIES = {
    "hamming_loss": "hamming_accuracy",
    "subset_01_loss": "subset_accuracy",
    "ranking_loss": "ranking_accuracy",
    "one_error": "top_label_accuracy",
}
_SIZES = {"n_train": "Number_of_training_instances", "n_test": "Number_of_testing_instances"}


def experimenter_table(results: FoldTable) -> pd.DataFrame:
    """Return a row per split: six key columns, the two sizes, then measures, times and model sizes."""
    _check_testable(results)
    scores = _once_per_split(results)
    first = {learner: results.folds(learner=learner)[0] for learner in results.learners}
    options = {learner: _options(fold.parameters) for learner, fold in first.items()}
    ours = {name: fold.versions.get("workbench", "unknown") for name, fold in first.items()}
    keys = {
        "Key_Dataset": scores.pop("dataset"),
        "Key_Run": scores.pop("run"),
        "Key_Fold": scores.pop("fold"),
        "Key_Scheme": (learners := scores.pop("learner")),
        "Key_Scheme_options": learners.map(options),
        "Key_Scheme_version_ID": learners.map(ours),
    }
    columns: dict[str, Any] = {name: pd.Categorical(key, key.unique()) for name, key in keys.items()}
    columns |= {weka_name: scores.pop(name) for name, weka_name in _SIZES.items()}
    scores = scores.dropna(axis="columns", how="all")
    if "subset_01_loss" in scores:
        columns["Percent_correct"] = 100 * (1 - scores["subset_01_loss"])  # the Analyse tab opens on it
    for name, values in scores.items():
        columns[str(name)] = values
        if name in ACCURACIES:
            columns[ACCURACIES[str(name)]] = 1 - values
    return pd.DataFrame(columns)


def _once_per_split(results: FoldTable) -> pd.DataFrame:
    """Average the runs that repeat a split, because Weka's t-test would count each of them."""
    scores = results.scores.drop(columns="error")
    names = scores.columns.drop(KEYS)
    values, firsts, means = scores[names].to_numpy(float), [], []
    for (dataset, learner), rows in scores.groupby(KEYS[:2], sort=False).groups.items():
        splits = distinct_splits(results.folds(dataset, learner))
        firsts += [rows[own[0]] for own in splits]
        means.append(split_means(values[rows], splits))
    keys = scores.loc[firsts, KEYS].reset_index(drop=True)
    return keys.join(pd.DataFrame(np.concatenate(means), columns=names))


def _check_testable(results: FoldTable) -> None:
    """Weka pairs rows by run and fold number alone, and skips gaps and unknown sizes without a word."""
    results.require_complete()
    if not results.learners:
        raise ValueError("There are no results to write.")
    for dataset in results.datasets:
        for learner in results.learners[1:] or results.learners:
            results.paired(dataset, results.learners[0], learner)
    for fold in results.folds():
        if fold.n_train is None or fold.n_test is None:
            raise ValueError(
                f"The numbers of training and test examples are unknown for {fold}. Without them Weka "
                "drops the correction of its t-test; write `results.scores` to a CSV file instead."
            )


def _options(parameters: Mapping[str, Any]) -> str:
    plain = {name: value for name, value in parameters.items() if isinstance(value, int | float | str)}
    return " ".join(f"{name}={value}" for name, value in plain.items() if name != "class") or "default"
