"""The job that section 5.4 and the slides share: fit a decision list, and describe it."""

from time import process_time
from typing import Any

import pandas as pd
from sklearn.base import clone

from workbench.data import Dataset
from workbench.measures import evaluate

MEASURES = ("micro_f1", "macro_f1", "example_f1", "hamming_loss", "subset_01_loss")
PREDICTS = {"+": "relevant", "±": "either"}


def describe_fit(learner: Any, train: Dataset, test: Dataset) -> pd.DataFrame:
    """Return one row: test measures, processor seconds, and a list's characteristics and rules."""
    start = process_time()
    model = clone(learner).fit(train)
    row: dict[str, Any] = {"seconds": process_time() - start}
    row |= evaluate(test.Y, model.predict(test), measures=MEASURES)
    if hasattr(model, "characteristics"):
        rules = model.rules_[:-1]
        row |= model.characteristics().to_dict()
        row["head_labels"] = [list(rule.head) for rule in rules]
        row["texts"] = [f"{rule}  ({rule.true_positives:g}, {rule.false_positives:g})" for rule in rules]
        row["labels_per_head"] = len(rules.labels) / max(len(rules), 1)
    return pd.DataFrame([row])
