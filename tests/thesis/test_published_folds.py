import numpy as np
import pandas as pd
import pytest

from workbench.thesis.procedures.published_folds import DEPENDENCE_SEED, RULE_SELECTION_SEED, published_folds


def test_the_first_rows_of_birds_are_tested_in_the_authors_folds():
    for seed, expected in ((RULE_SELECTION_SEED, [8, 2, 9]), (DEPENDENCE_SEED, [10, 3, 10])):
        folds = published_folds(645, seed)
        assert [fold.fold for row in range(3) for fold in folds if row in fold.test] == expected
        assert [len(fold.test) for fold in folds] == [65] * 5 + [64] * 5
        assert all(sorted([*fold.train, *fold.test]) == list(range(645)) for fold in folds)
    with pytest.raises(ValueError, match="3 examples"):
        published_folds(3, 1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("study", "seed"), [("rule-selection", RULE_SELECTION_SEED), ("dependence", DEPENDENCE_SEED)]
)
def test_every_row_is_in_its_published_fold(data_folder, study, seed):
    path = data_folder.parent / "thesis" / "published" / f"{study}-folds.csv"
    if not path.exists():
        pytest.skip("the authors' folds are not at hand")
    for _, rows in pd.read_csv(path).groupby("dataset"):
        for fold in published_folds(len(rows), seed):
            assert np.sort(fold.test).tolist() == sorted(rows.row[rows.fold == fold.fold])
