"""A dataset in figures (thesis section 3.2), as a table, and as it shows in a notebook."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from workbench.common import html
from workbench.common.listing import listing, shortened
from workbench.data.dataset import Dataset, dense

_NAMES_SHOWN = 8
_NAME_LENGTH = 40


def label_statistics(data: Dataset) -> pd.DataFrame:
    examples = (data.Y == 1).sum(axis=0)
    missing = np.isnan(data.Y).sum(axis=0)
    table = pd.DataFrame({"examples": examples}, index=pd.Index(data.label_names, name="label"))
    table["frequency"] = table.examples / (data.n_examples - missing)
    table["imbalance_ratio"] = table.examples.max() / table.examples.where(examples > 0)
    table["missing"] = missing
    return table


def characteristics(data: Dataset) -> pd.Series:
    """Missing labels are left out, and for labelsets so are their examples. Weights are not used."""
    labels = label_statistics(data)
    stored = data.X if isinstance(data.X, np.ndarray) else data.X.data
    complete = data.Y[~np.isnan(data.Y).any(axis=1)] == 1
    known_cells = data.Y.size - labels.missing.sum()
    n_nominal = sum(values is not None for values in data.categories)
    figures = {
        "examples": data.n_examples,
        "numeric_attributes": data.n_features - n_nominal,
        "nominal_attributes": n_nominal,
        "labels": data.n_labels,
        "feature_sparsity": 100 - 100 * _share(np.count_nonzero(stored), data.n_examples * data.n_features),
        "label_sparsity": 100 - 100 * _share(labels.examples.sum(), known_cells),
        "mean_imbalance_ratio": float(labels.imbalance_ratio.mean()),
        "cardinality": _share(complete.sum(), len(complete)),
        "distinct_labelsets": len(set(map(bytes, np.packbits(complete, axis=1)))),
        "labels_without_examples": int((labels.examples == 0).sum()),
        "missing_feature_values": int(np.isnan(stored).sum()),
        "missing_label_values": int(labels.missing.sum()),
    }
    return pd.Series(figures, dtype=object, name=data.name)  # as objects, counts stay whole numbers


def _share(part: Any, whole: Any) -> float:
    return float(part / whole) if whole else np.nan


def to_frame(data: Dataset) -> pd.DataFrame:
    columns: list[Any] = list(data.ids.values())
    for column, values in zip(dense(data.X).T, data.categories, strict=True):
        if values is not None:
            column = pd.Categorical.from_codes(np.nan_to_num(column, nan=-1).astype(int), pd.Index(values))
        columns.append(column)
    frame = pd.DataFrame(dict(enumerate([*columns, *data.Y.T])))
    return frame.set_axis([*data.ids, *data.feature_names, *data.label_names], axis="columns")


def to_html(data: Dataset) -> str:
    figures = characteristics(data)
    frequencies = label_statistics(data).frequency.sort_values(ascending=False, kind="stable")
    kinds = f"{figures.numeric_attributes:,} numeric, {figures.nominal_attributes:,} nominal"
    storage = "" if isinstance(data.X, np.ndarray) else ", stored sparse"
    rows = {
        f"{data.n_features:,} features": f"{_some(data.feature_names)} ({kinds}{storage})",
        f"{data.n_labels:,} labels": _some(list(frequencies.index), frequencies.tolist()),
    }
    if figures.distinct_labelsets:
        rows[f"{figures.distinct_labelsets:,} labelsets"] = f"{figures.cardinality:.2f} labels per example"
    if figures.missing_feature_values or figures.missing_label_values:
        rows["Missing"] = (
            f"{figures.missing_feature_values:,} feature values, "
            f"{figures.missing_label_values:,} label values"
        )
    if data.ids:
        rows["Identifiers"] = _some(list(data.ids))
    if (data.weights != 1).any():
        rows["Weights"] = f"{data.weights.min():g} to {data.weights.max():g}"
    table = html.table(
        [], [[html.tag("b", head, style="white-space:nowrap"), html.join(rows[head])] for head in rows]
    )
    return html.display(table, title=f"{shortened(data.name, _NAME_LENGTH)}: {data.n_examples:,} examples")


def _some(names: Sequence[str], shares: Sequence[float] = ()) -> str:
    shown = [shortened(name, _NAME_LENGTH) for name in names]
    for index, share in enumerate(shares[:_NAMES_SHOWN]):
        shown[index] += "" if np.isnan(share) else f"\N{NO-BREAK SPACE}({share:.0%})"
    return listing(shown, _NAMES_SHOWN)
