"""The m and phi of each fold of Table 5.1."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from workbench.common.files import StrPath
from workbench.thesis.procedures.selection_grid import TARGETS

Settings = dict[tuple[str, int], dict[str, tuple[float, float]]]  # m and phi by dataset and fold, and target
_KEYS = ["dataset", "fold", "target"]
_SHORT_TARGETS = dict(zip(TARGETS, ("micro_f1", "hamming", "subset"), strict=True))


def mean_of_best(inner: pd.DataFrame) -> Settings:
    """Choose from the scores of the inner folds as the author did: the mean of all settings that tie."""
    settings: Settings = defaultdict(dict)
    for (dataset, fold), rows in inner.groupby(_KEYS[:2]):
        means = rows.groupby(["value", "phi"])[list(TARGETS)].mean().round(9)
        for target, scores in means.items():
            best = scores.min() if str(target).endswith("loss") else scores.max()
            m, phi = np.mean(means.index[scores == best].tolist(), axis=0).tolist()
            settings[dataset, fold][target] = m, phi
    return settings


def read_settings(path: StrPath, datasets: Sequence[str], n_folds: int) -> Settings:
    """Read the columns dataset, fold (from 1), target ("micro_f1", "hamming" or "subset"), m and phi."""
    if not Path(path).expanduser().is_file():
        raise ValueError(f"tuning must be 'nested' or the path of a CSV file, not {str(path)!r}.")
    table = pd.read_csv(path, usecols=[*_KEYS, "m", "phi"]).set_index(_KEYS)[["m", "phi"]]
    rows = dict(zip(table.index, table.to_numpy(float).tolist(), strict=True))
    settings: Settings = defaultdict(dict)
    for dataset, fold, target in product(datasets, range(1, n_folds + 1), TARGETS):
        key = dataset.removesuffix("-mulan"), fold, _SHORT_TARGETS[target]
        m, phi = rows.get(key, (np.nan, np.nan))
        if not (m >= 0 and 0 < phi <= 1):
            raise ValueError(f"{path} has no m of at least 0 and phi in (0, 1] for {key}.")
        settings[dataset, fold][target] = m, phi
    return settings
