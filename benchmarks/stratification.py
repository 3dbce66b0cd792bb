"""Seconds for ten stratified folds, beside the iterative-stratification package."""

from time import process_time

import numpy as np
from iterstrat.ml_stratifiers import MultilabelStratifiedKFold

from workbench.data.schema import as_dataset
from workbench.data.splits.folds import split


def seconds(function, *arguments, **keywords):
    started = process_time()
    list(function(*arguments, **keywords))
    return f"{process_time() - started:.2f}"


print("rows", "labels", "package", "ours", "grouped", sep="\t")
for n_rows, n_labels in [(2_000, 5_000), (100_000, 30)]:
    Y = np.random.default_rng(0).random((n_rows, n_labels)) < 5 / n_labels
    data, package = as_dataset(np.zeros((n_rows, 1)), Y), MultilabelStratifiedKFold(10, shuffle=True)
    grouped = seconds(split, data, groups=np.arange(n_rows) // 5)
    print(n_rows, n_labels, seconds(package.split, Y, Y), seconds(split, data), grouped, sep="\t")
