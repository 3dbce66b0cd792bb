"""The limits on a matrix file, which can declare in a few bytes more than any memory holds."""

from pathlib import Path

from workbench.data.arff.header import MAX_ATTRIBUTES
from workbench.data.labels import MAX_LABEL_CELLS
from workbench.data.opening import DataError


def check_sizes(path: Path, n_examples: int, n_features: int, n_labels: int) -> None:
    if max(n_features, n_labels) > MAX_ATTRIBUTES:
        raise DataError(f"a file may have at most {MAX_ATTRIBUTES:,} features, and as many labels.", path)
    if n_examples * max(n_labels, 1) > MAX_LABEL_CELLS:
        raise DataError(
            f"{n_examples:,} examples times {n_labels:,} labels exceed the limit of {MAX_LABEL_CELLS:,}.",
            path,
        )
