"""Wittgenstein, the RIPPER without a pre-sorted search that Table 7.1 times. It is optional."""

import warnings
from importlib.util import find_spec
from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from workbench.data import Dataset
from workbench.data.dataset import dense


def has_wittgenstein() -> bool:
    return find_spec("wittgenstein") is not None


class Wittgenstein(BaseEstimator):
    """Learns `rule_sets_` by label, with the package's defaults. A constant label gets none."""

    def fit(self, data: Dataset) -> Self:
        from wittgenstein import RIPPER

        table = pd.DataFrame(dense(data.X), columns=data.feature_names)
        nominal = [name for name, kinds in zip(data.feature_names, data.categories, strict=True) if kinds]
        table[nominal] = table[nominal].astype(str)  # it would cut numbers into intervals
        self.rule_sets_ = {}
        for label, y in zip(data.label_names, data.Y.T, strict=True):
            if np.ptp(y):
                model = RIPPER(random_state=0)
                with warnings.catch_warnings(action="ignore"):  # of each label for which it finds no rule
                    model.fit(table, y.astype(int), pos_class=1)
                self.rule_sets_[label] = model.ruleset_
        return self
