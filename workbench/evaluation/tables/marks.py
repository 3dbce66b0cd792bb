"""Marks for learners that differ significantly from a control."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from workbench.common.listing import listing
from workbench.evaluation.fold_table import FoldTable
from workbench.evaluation.quantities import Wanted, quantity
from workbench.evaluation.significance import holm, t_test, wilcoxon
from workbench.evaluation.significance.ranking import check_learner
from workbench.evaluation.significance.statements import check_alpha

SYMBOLS = {"better": "◦", "worse": "•"}


class Marks(NamedTuple):
    """Holm's p-values and "better", "worse" or "", laid out as the scores. NaN where nothing was tested."""

    p_values: pd.DataFrame
    outcomes: pd.DataFrame


class Control(NamedTuple):
    name: str
    alpha: float

    def check(self, table: pd.DataFrame) -> None:
        check_alpha(self.alpha)
        check_learner(table, self.name)

    def on_each_dataset(self, results: FoldTable, measure: Wanted, means: pd.DataFrame) -> Marks:
        """Test on the folds of each dataset, wherever the corrected resampled t-test applies."""
        p_values = pd.DataFrame(np.nan, means.index, means.columns)
        for dataset in means.index:
            tested = {}
            for learner in means.columns.drop(self.name):
                try:
                    tested[learner] = t_test(results, measure, learner, self.name, dataset).p_value
                except ValueError:  # such as one split, or other folds; `untested` names them
                    continue
            p_values.loc[dataset, list(tested)] = holm(list(tested.values()))
        is_better = means.lt(means[self.name], axis="index") == quantity(measure).lower_is_better
        return self._marks(p_values, is_better)

    def over_datasets(self, table: pd.DataFrame, lower_is_better: bool) -> Marks | None:
        """Test over all rows, and return one."""
        if self.name not in table or min(table.shape) < 2 or table.isna().any(axis=None):
            return None
        pairs = wilcoxon(table, lower_is_better, control=self.name).pairs.set_index("second")
        is_better = pairs["rank_sum_second"] > pairs["rank_sum_first"]
        return self._marks(pairs[["p_holm"]].T, is_better.to_frame().T)

    def untested(self, means: pd.DataFrame, marks: Marks) -> list[tuple[str, str]]:
        lacking = (means.notna() & marks.p_values.isna()).drop(columns=self.name)
        return [(lacking.index[row], lacking.columns[column]) for row, column in np.argwhere(lacking)]

    def notes(self, label: str, tests: list[str], untested: list[tuple[str, str]]) -> list[str]:
        notes = [
            f"Significantly better ({SYMBOLS['better']}) or worse ({SYMBOLS['worse']}) than {label} at "
            f"α = {self.alpha:g}, with Holm's correction over the learners: {'; '.join(tests)}."
        ]
        if untested:
            datasets, learners = (
                listing(dict.fromkeys(own), 12, " and ") for own in zip(*untested, strict=True)
            )
            notes.append(f"Not tested, for lack of several folds shared with it: {learners}, on {datasets}.")
        return notes

    def _marks(self, p_values: pd.DataFrame, is_better: pd.DataFrame) -> Marks:
        words = np.where(p_values < self.alpha, np.where(is_better, "better", "worse"), "")
        return Marks(p_values, pd.DataFrame(words, p_values.index, p_values.columns))
