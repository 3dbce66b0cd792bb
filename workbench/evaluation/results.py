"""The outcome of an experiment, and what a paper makes of it."""

import numpy as np

from workbench.evaluation.fold import Fold
from workbench.evaluation.fold_table import FoldTable


class Results(FoldTable):
    """Every fold of a comparison, from which tables, tests and figures are derived on demand."""

    def paired(self, dataset: str, first: str, second: str) -> list[tuple[Fold, Fold]]:
        """Return two learners' folds side by side, or refuse if they are not known to be the same folds."""
        self.select(dataset, [first, second]).require_complete()
        ours, theirs = self.folds(dataset, first), self.folds(dataset, second)
        if any(fold.bootstrap for fold in ours + theirs):
            raise ValueError(
                "Bootstrap iterations are not folds, and a paired test over them would be wrong. "
                "Tune with method='nested', or test over several datasets."
            )
        if len(ours) != len(theirs) or not all(map(_same_rows, ours, theirs)):
            raise ValueError(
                f"The folds of {first!r} and {second!r} on {dataset!r} differ, or are not known to be the "
                "same, so a paired test would be wrong. Run both on the same folds."
            )
        return list(zip(ours, theirs, strict=True))


def _same_rows(a: Fold, b: Fold) -> bool:
    for sizes in ((a.n_train, b.n_train), (a.n_test, b.n_test)):
        if None not in sizes and sizes[0] != sizes[1]:
            return False
    if a.test_rows is not None and b.test_rows is not None:
        order_a, order_b = np.argsort(a.test_rows), np.argsort(b.test_rows)
        return np.array_equal(a.test_rows[order_a], b.test_rows[order_b]) and (
            a.truth is None
            or b.truth is None
            or np.array_equal(a.truth[order_a], b.truth[order_b], equal_nan=True)
        )
    if a.truth is not None and b.truth is not None:
        return np.array_equal(a.truth, b.truth, equal_nan=True)
    return a.split_id is not None and a.split_id == b.split_id
