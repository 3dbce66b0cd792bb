"""A model's answers for new rows, as a table beside the rows' identifiers."""

from pathlib import Path

import numpy as np
import pandas as pd

from workbench import measures
from workbench.common.files import write_text
from workbench.data import Dataset, write_arff_table
from workbench.evaluation.tables.escaping import spreadsheet

HEADLINE_MEASURES = tuple(map(measures.get, ("hamming_loss", "subset_01_loss", "micro_f1")))


def prediction_table(
    data: Dataset, values: np.ndarray, scores: np.ndarray | None = None, kind: str = "score"
) -> pd.DataFrame:
    """Return the identifiers, a column of `values` per label, and then its scores as `label kind`."""
    parts = [pd.DataFrame(data.ids, range(len(values))), pd.DataFrame(values, columns=data.label_names)]
    if scores is not None:
        taken = {*data.ids, *data.label_names}
        while not taken.isdisjoint(names := [f"{label} {kind}" for label in data.label_names]):
            kind += "_"
        parts.append(pd.DataFrame(scores, columns=names))
    return pd.concat(parts, axis="columns")


def csv_text(table: pd.DataFrame) -> str:
    """No name or identifier can run as a spreadsheet's formula."""
    cells = table.apply(lambda column: column if column.dtype.kind in "iuf" else column.map(spreadsheet))
    return cells.rename(columns=spreadsheet).to_csv(index=False, lineterminator="\n")


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Write a `prediction_table` as CSV or ARFF, by the path's suffix."""
    if path.suffix.lower() == ".csv":
        write_text(path, csv_text(table))
    else:
        labels = dict.fromkeys(table.select_dtypes("integer"), pd.CategoricalDtype([0, 1]))
        write_arff_table(table.astype(labels), path, "Predictions")


def headline_scores(truth: np.ndarray, predictions: np.ndarray) -> dict[str, float]:
    """Return the usual measures by title, or none if no true label is known."""
    if np.isnan(truth).all():
        return {}
    return {measure.title: measure(truth, predictions.reshape(truth.shape)) for measure in HEADLINE_MEASURES}
