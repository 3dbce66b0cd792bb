"""What section 5.4 and the slides share: their data, and the job that fits a list and describes it."""

from collections.abc import Callable
from functools import partial
from time import process_time
from typing import Any

import pandas as pd
from sklearn.base import clone

from workbench.data import Dataset
from workbench.measures import evaluate
from workbench.thesis.estimating import Part, few_labels
from workbench.thesis.procedures.discretising import DISCRETISED, discretised

# The thesis counts 0/0 as 1, so a label that is neither relevant nor predicted has a perfect F1.
MEASURES = (
    *("hamming_loss", "subset_01_loss", "example_precision", "example_recall", "example_f1"),
    *("micro_precision_empty_0", "micro_recall", "micro_f1", "macro_f1_empty_1"),
)
PREDICTS = {"+": "relevant", "±": "either"}
YEAST_TRAINING_SHARE = 1500 / 2417
_PROBED_EXAMPLES, _PROBED_LABELS = 150, 8


def published_split(name: str, load: Callable[..., Dataset]) -> tuple[Dataset, Dataset]:
    """Return the author's training and test set. Of yeast he took the full file's first rows for training."""
    if name == "yeast":
        data = load(name)
        size = round(YEAST_TRAINING_SHARE * data.n_examples)
        train, test = data.subset(range(size)), data.subset(range(size, data.n_examples))
    else:
        train, test = load(name, "train"), load(name, "test")
    return discretised(train, test) if name in DISCRETISED else (train, test)


def probe(name: str, learner: Any, train: Dataset, n_fits: float) -> Part:
    """Scale up a fit on a corner of the data. Both the number of rules and the cost of each grow with it."""
    step = -(-train.n_examples // _PROBED_EXAMPLES)
    corner = few_labels(train.subset(range(0, train.n_examples, step)), _PROBED_LABELS)
    return Part(name, partial(clone(learner).fit, corner), n_fits * (train.Y.size / corner.Y.size) ** 1.5)


def describe_fit(learner: Any, train: Dataset, test: Dataset) -> pd.DataFrame:
    """Return one row: test measures, processor seconds, and a list's characteristics and rules."""
    start = process_time()
    model = clone(learner).fit(train)
    row: dict[str, Any] = {"seconds": process_time() - start}
    measured = evaluate(test.Y, model.predict(test), measures=MEASURES)
    row |= {
        name.partition("_empty")[0]: value for name, value in measured.items()
    }  # as in the printed tables
    if hasattr(model, "characteristics"):
        rules = model.rules_[:-1]
        row |= model.characteristics().to_dict()
        row["head_labels"] = [list(rule.head) for rule in rules]
        row["texts"] = [f"{rule}  ({rule.true_positives:g}, {rule.false_positives:g})" for rule in rules]
        row["counts"] = [[rule.true_positives, rule.false_positives] for rule in rules]
        row["labels_per_head"] = len(rules.labels) / max(len(rules), 1)
    return pd.DataFrame([row])
