"""A dataset in figures (thesis section 3.2), and as it shows in a notebook."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from workbench.common import html
from workbench.common.listing import listing, shortened
from workbench.data.matrices import Matrix

_NAMES_SHOWN = 8
_NAME_LENGTH = 40
_TYPE_TITLES = {
    "number": "Numbers",
    "date": "Dates",
    "category": "Categories",
    "ordered": "Ordered",
    "text": "Text",
}


def label_statistics(Y: np.ndarray, names: Sequence[str]) -> pd.DataFrame:
    examples = (Y == 1).sum(axis=0)
    missing = np.isnan(Y).sum(axis=0)
    table = pd.DataFrame({"examples": examples}, index=pd.Index(names, name="label"))
    table["frequency"] = table.examples / (len(Y) - missing)
    table["imbalance_ratio"] = table.examples.max() / table.examples.where(examples > 0)
    table["missing"] = missing
    return table


def characteristics(name: str, X: Matrix, Y: np.ndarray, n_nominal: int, labels: pd.DataFrame) -> pd.Series:
    """Missing labels are left out, and for labelsets so are their examples. Weights are not used."""
    stored = X if isinstance(X, np.ndarray) else X.data
    complete = Y[~np.isnan(Y).any(axis=1)] == 1
    known_cells = Y.size - labels.missing.sum()
    figures = {
        "examples": len(Y),
        "numeric_attributes": X.shape[1] - n_nominal,
        "nominal_attributes": n_nominal,
        "labels": len(labels),
        "feature_sparsity": 100 - 100 * _share(np.count_nonzero(stored), len(Y) * X.shape[1]),
        "label_sparsity": 100 - 100 * _share(labels.examples.sum(), known_cells),
        "mean_imbalance_ratio": float(labels.imbalance_ratio.mean()),
        "cardinality": _share(complete.sum(), len(complete)),
        "distinct_labelsets": len(set(map(bytes, np.packbits(complete, axis=1)))),
        "labels_without_examples": int((labels.examples == 0).sum()),
        "missing_feature_values": int(np.isnan(stored).sum()),
        "missing_label_values": int(labels.missing.sum()),
    }
    return pd.Series(figures, dtype=object, name=name)  # as objects, counts stay whole numbers


def _share(part: Any, whole: Any) -> float:
    return float(part / whole) if whole else np.nan


def column_lines(columns: pd.DataFrame) -> dict[str, str]:
    """Put `Dataset.columns` in brief: the features by type, and the identifiers with their reasons."""
    features, ids = columns[columns.role == "feature"], columns[columns.role == "id"]
    lines = {
        title: _some(list(features.index[features.type == kind])) for kind, title in _TYPE_TITLES.items()
    }
    reasons = [f"{shortened(name, _NAME_LENGTH)} ({reason})" for name, reason in ids.reason.items()]
    lines["Identifiers"] = listing(reasons, _NAMES_SHOWN)
    return {title: line for title, line in lines.items() if line}


def to_html(
    figures: pd.Series, labels: pd.DataFrame, columns: pd.DataFrame, weights: np.ndarray, is_sparse: bool
) -> str:
    n_features = figures.numeric_attributes + figures.nominal_attributes
    frequencies = labels.frequency.sort_values(ascending=False, kind="stable")
    kinds = f"{figures.numeric_attributes:,} numeric, {figures.nominal_attributes:,} nominal"
    storage = ", stored sparse" * is_sparse
    rows = {
        f"{n_features:,} features": kinds + storage,
        **column_lines(columns),
        f"{len(labels):,} labels": _some(list(frequencies.index), frequencies.tolist()),
    }
    if figures.distinct_labelsets:
        rows[f"{figures.distinct_labelsets:,} labelsets"] = f"{figures.cardinality:.2f} labels per example"
    if figures.missing_feature_values or figures.missing_label_values:
        rows["Missing"] = (
            f"{figures.missing_feature_values:,} feature values, "
            f"{figures.missing_label_values:,} label values"
        )
    if (weights != 1).any():
        rows["Weights"] = f"{weights.min():g} to {weights.max():g}"
    table = html.table(
        [], [[html.tag("b", head, style="white-space:nowrap"), html.join(rows[head])] for head in rows]
    )
    return html.display(
        table, title=f"{shortened(str(figures.name), _NAME_LENGTH)}: {len(weights):,} examples"
    )


def _some(names: Sequence[str], shares: Sequence[float] = ()) -> str:
    shown = [shortened(name, _NAME_LENGTH) for name in names]
    for index, share in enumerate(shares[:_NAMES_SHOWN]):
        shown[index] += "" if np.isnan(share) else f"\N{NO-BREAK SPACE}({share:.0%})"
    return listing(shown, _NAMES_SHOWN)
