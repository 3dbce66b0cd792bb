"""Folds and predictions, written as MEKA writes them."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from workbench.common.files import StrPath, remove, writing
from workbench.data import write_arff_table
from workbench.data.dataset import Dataset
from workbench.data.splits.folds import split
from workbench.data.tables.words import with_shared_words
from workbench.measures import Outcome


def write_folds(
    data: Dataset,
    folder: StrPath,
    folds: Any = 10,
    *,
    stratify: str | None = "iterative",
    repeats: int = 1,
    groups: ArrayLike | None = None,
    random_state: int = 0,
    overwrite: bool = False,
) -> list[tuple[Path, Path]]:
    """Write the folds that `compare` uses for the same arguments, as `train-0.arff`, `test-0.arff`, ...

    With `repeats`, each run gets a subfolder `run-1`, `run-2`, ... Row identifiers are left out, since most
    of MEKA's learners refuse string attributes. Earlier folds in the folder are replaced only with
    `overwrite=True`. Returns the training and test path of each fold.
    """
    folder, data = Path(folder).expanduser(), replace(data, ids={})
    splits = split(data, folds, stratify, repeats, groups, random_state)
    patterns = [f"{run}{side}-[0-9]*.arff" for run in ("", "run-*/") for side in ("train", "test")]
    earlier = {path for pattern in patterns for path in folder.glob(pattern)}
    if earlier and not overwrite:
        raise FileExistsError(f"{folder} holds folds already. Choose another folder, or pass overwrite=True.")
    written = []
    with writing():
        for part in splits:
            place = folder / f"run-{part.run}" if repeats > 1 else folder
            train, test = (place / f"{side}-{part.fold - 1}.arff" for side in ("train", "test"))
            sides = with_shared_words(data.subset(part.train), data.subset(part.test))
            for examples, path in zip(sides, (train, test), strict=True):
                examples.to_arff(path, xml=False)
            written.append((train, test))
        for path in earlier.difference(*written):
            remove(path)
    return written


def write_predictions(data: Dataset, predictions: ArrayLike, path: StrPath) -> None:
    """Write the examples with the predictions in place of their labels, as MEKA's `-predictions` does."""
    replace(data, Y=Outcome(np.zeros(data.Y.shape), predictions).predicted.astype(np.int32)).to_arff(
        path, xml=False
    )


def write_scores(truth: Any, scores: ArrayLike, path: StrPath) -> None:
    """Write true labels `Y0, Y1, ...` beside scores `P0, P1, ...`, as MEKA's `-x-out-dir` does.

    `truth` is a Dataset or a label matrix, and `scores` holds probabilities or 0/1 predictions.
    """
    labels = Outcome(truth)
    values = Outcome(np.zeros(labels.known.shape), scores=scores).scores
    columns = [f"{side}{label}" for side in "YP" for label in range(values.shape[1])]
    table = np.hstack([np.where(labels.known, labels.relevant, np.nan), values])
    write_arff_table(pd.DataFrame(table, columns=columns), path, "Predictions")
