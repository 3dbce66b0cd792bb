"""Missing labels, for the methods that learn from one label or one labelset at a time."""

import warnings
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from workbench.common.listing import listing
from workbench.data.dataset import Dataset

ON_COMPLETE_ROWS = "learned from the rows that have every label"  # as a report puts it


def never_known_as_irrelevant(data: Dataset) -> Dataset:
    """A label that no row has is never predicted, and must not make every labelset incomplete."""
    never_known = np.isnan(data.Y).all(axis=0)
    return replace(data, Y=np.where(never_known, 0, data.Y)) if never_known.any() else data


def count_complete_rows(
    data: Dataset, learner: str, subsets: Sequence[Sequence[int]] | None = None
) -> list[int]:
    """Return how many rows have all labels of each subset, and tell the user if that is not all of them."""
    known, counts = ~np.isnan(data.Y), []
    advice = "BinaryRelevance, ClassifierChain and the rule learners use every known label."
    for subset in subsets or [range(data.n_labels)]:
        counts.append(int(known[:, subset].all(axis=1).sum()))
        if not counts[-1]:
            names = listing(repr(data.label_names[label]) for label in subset)
            raise ValueError(f"{learner} needs whole labelsets, but no example has all of {names}. {advice}")
    if min(counts) < data.n_examples:
        used = " to ".join(f"{count:,}" for count in sorted({min(counts), max(counts)}))
        who, which = ("each model", "all of its labels") if subsets else ("it", "every label")
        warnings.warn(
            f"{learner} needs whole labelsets, so {who} learned from the {used} of {data.n_examples:,} "
            f"examples that have {which}. {advice}",
            stacklevel=1,
        )
    return counts


def complete_rows(data: Dataset, learner: str) -> Dataset:
    """Return the rows that have every label, and tell the user if that is not all of them."""
    if count_complete_rows(data, learner) == [data.n_examples]:
        return data
    return data.subset(~np.isnan(data.Y).any(axis=1))
