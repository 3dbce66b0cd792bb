"""The job that section 5.4 and the slides share: fit a decision list, and describe it."""

from time import process_time
from typing import Any

import pandas as pd
from sklearn.base import clone

from workbench.data import Dataset
from workbench.measures import evaluate

# The thesis counts 0/0 as 1, so a label that is neither relevant nor predicted has a perfect F1.
MEASURES = ("micro_f1", "macro_f1_empty_1", "example_f1", "hamming_loss", "subset_01_loss")
PREDICTS = {"+": "relevant", "±": "either"}


def describe_fit(learner: Any, train: Dataset, test: Dataset) -> pd.DataFrame:
    """Return one row: test measures, processor seconds, and a list's characteristics and rules."""
    start = process_time()
    model = clone(learner).fit(train)
    row: dict[str, Any] = {"seconds": process_time() - start}
    row |= evaluate(test.Y, model.predict(test), measures=MEASURES)
    row["macro_f1"] = row.pop("macro_f1_empty_1")  # its name in the printed tables
    if hasattr(model, "characteristics"):
        rules = model.rules_[:-1]
        row |= model.characteristics().to_dict()
        row["head_labels"] = [list(rule.head) for rule in rules]
        row["texts"] = [f"{rule}  ({rule.true_positives:g}, {rule.false_positives:g})" for rule in rules]
        row["labels_per_head"] = len(rules.labels) / max(len(rules), 1)
    return pd.DataFrame([row])
