"""What a fitted model says of the rows of a file."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from workbench.common.listing import listing
from workbench.data import Dataset, load
from workbench.data.schema import Schema
from workbench.data.splits.duplicates import row_ids
from workbench.experiments import fitting
from workbench.experiments.inputs import aligned
from workbench.experiments.predictions import headline_scores, prediction_table
from workbench.learners.estimator import MultiLabelClassifier
from workbench.widgets.state.wording import in_panel_words


@dataclass(frozen=True, eq=False)
class Fitted:
    """A model that is ready. `seen` are the rows that had a say in it, if they are known."""

    model: Any
    title: str
    stands: Callable[[], bool]
    seen: Dataset | None = None
    group_column: str | None = None


@dataclass(frozen=True, eq=False)
class Answer:
    """What a model says of the rows of a file. `n_seen` labelled ones are like rows that it has seen."""

    fitted: Fitted
    file: Path
    table: pd.DataFrame
    kind: str  # of its scores
    label_counts: dict[str, int]
    scores: dict[str, float]
    n_labelled: int
    n_seen: int | None
    stands: Callable[[], bool]

    def preview(self, n_rows: int, n_labels: int) -> pd.DataFrame:
        """Return the first rows with their first identifier, and their labels with scores in one column."""
        table, names = self.table.iloc[:n_rows], list(self.label_counts)
        n_ids = list(table).index(names[0])
        labels, scores = np.split(table.iloc[:, n_ids:].to_numpy(float), [len(names)], axis=1)
        texts = []
        for row, said in enumerate(labels):
            words = (
                names[at] + (f" ({scores[row, at]:.2f})" if scores.size else "") for at in said.nonzero()[0]
            )
            texts.append(listing(words, n_labels) or "(none)")
        title = f"Labels ({self.kind})" if scores.size else "Labels"
        return table.iloc[:, : min(n_ids, 1)].assign(**{title: texts}).rename_axis("Row")


def answer_for(fitted: Fitted, path: Path, options: dict[str, Any], stands: Callable[[], bool]) -> Answer:
    model, seen = fitted.model, fitted.seen
    is_ours = isinstance(model, MultiLabelClassifier)
    try:
        data = load(path, like=model if is_ours else seen, progress=False, **options)
    except ValueError as error:
        raise ValueError(in_panel_words(error, [path])) from None
    if is_ours:
        schema, X = model.schema_, fitting.inputs(model, data)
    else:
        assert seen is not None
        schema, X = Schema.of(seen), fitting.inputs(model, aligned(data, seen))
    if not data.n_examples:
        raise ValueError(f"{path.name} has no rows.")
    labels = fitting.checked_predictions(model.predict(X), data.Y.shape)
    scores = fitting.checked_scores(model, X, data.Y.shape)
    kind = "probability" if fitting.are_probabilities(model, scores) else "score"
    is_labelled, n_seen = ~np.isnan(data.Y).all(axis=1), None
    if seen is not None and is_labelled.any():
        new, old = row_ids(schema.encode(data), schema.encode(seen))
        is_seen = np.isin(new, old)
        if (column := fitted.group_column) and column in data.ids:
            is_seen |= pd.Index(data.ids[column]).isin(seen.ids[column])
        n_seen = int(is_seen[is_labelled].sum())
    return Answer(
        fitted,
        path,
        prediction_table(data, labels, scores, kind),
        kind,
        dict(zip(data.label_names, labels.sum(axis=0).tolist(), strict=True)),
        headline_scores(data.Y, labels),
        int(is_labelled.sum()),
        n_seen,
        stands,
    )
