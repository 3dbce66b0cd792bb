"""Figures 6.3 to 6.6 rest on one small table: how many test examples have how many labels wrong."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from workbench.data import Dataset
from workbench.data.matrices import dense
from workbench.evaluation.fold import Fold
from workbench.experiments.results import Results
from workbench.interop.java import java_session
from workbench.interop.meka_output import parse_output
from workbench.thesis.procedures.published_folds import DEPENDENCE_SEED, published_folds

ONE_VOTE, MAJORITY = "", " majority"  # endings of RAkEL's names
_SEVEN_DECIMALS = 12  # as MEKA's verbosity
_DENSE_CELLS = 2**22  # J48 reads dense rows several times faster


def with_features_as_labels(data: Dataset, names: Sequence[str]) -> Dataset:
    """Put binary features in front of the labels."""
    moved, X = np.isin(data.feature_names, names), dense(data.X)
    return replace(
        replace(data, X=X).with_features(np.flatnonzero(~moved)),
        Y=np.hstack([X[:, moved].astype(data.Y.dtype), data.Y]),
        label_names=[*(name for name in data.feature_names if name in names), *data.label_names],
    )


def count_errors(name: str, truth: np.ndarray, said: Mapping[str, np.ndarray], n_scored: int) -> pd.DataFrame:
    """Count the `examples` with so many of the last labels `wrong`. The keys of `said` end the name."""
    rows = [
        (name + ending, n_scored, wrong, examples)
        for ending, predictions in said.items()
        for wrong, examples in enumerate(np.bincount((predictions != truth)[:, -n_scored:].sum(axis=1)))
        if examples
    ]
    return pd.DataFrame(rows, columns=["learner", "labels", "wrong", "examples"])


def by_votes(shares: np.ndarray) -> dict[str, np.ndarray]:
    """Return RAkEL's predictions as published, where one vote is enough, and as the method is defined."""
    return {ONE_VOTE: shares > 0, MAJORITY: shares > 0.5}


def meka_errors(
    data: Dataset, name: str, classifier: str, options: Sequence[object], n_folds: int, n_scored: int
) -> pd.DataFrame:
    """Cross-validate over J48 in one run of Java, which would otherwise start twice per fold."""
    # MEKA cuts its file into consecutive blocks, as the published folds are.
    shuffled = data.subset(
        np.concatenate([f.test for f in published_folds(data.n_examples, DEPENDENCE_SEED)])
    )
    if data.n_examples * data.n_features <= _DENSE_CELLS:
        shuffled = replace(shuffled, X=dense(shuffled.X))
    with java_session("meka") as java:
        main = f"meka.classifiers.multilabel.{classifier}"
        evaluation = ["-x", n_folds, "-threshold", 0.5, "-verbosity", _SEVEN_DECIMALS]
        printed = java.run(main, "-t", java.write(shuffled, "all"), *evaluation, *options)
    output = parse_output(printed, main)
    if output.truth is None or output.scores is None:
        raise ValueError(f"MEKA's {classifier} printed no predictions.")
    voters = output.voters
    said = {"": output.scores >= 0.5} if voters is None else by_votes(output.scores / np.maximum(voters, 1))
    return count_errors(name, output.truth, said, n_scored)


def as_results(errors: pd.DataFrame) -> Results:
    """Return one fold per dataset and learner with just these errors, which is all that an OWA loss sees."""
    folds = []
    for (dataset, learner), own in errors.reset_index().groupby(["dataset", "learner"], sort=False):
        is_wrong = np.arange(own.labels.iloc[0]) < own.wrong.to_numpy().repeat(own.examples)[:, None]
        predictions = is_wrong.astype(np.int8)
        folds.append(Fold(str(dataset), str(learner), truth=0 * predictions, predictions=predictions))
    return Results(folds)
