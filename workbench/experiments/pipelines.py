"""Pipelines that read a table or texts themselves, and the names that they give their features."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import sklearn  # it loads `compose`, and all linear models with it, only when that is used
from numpy.typing import ArrayLike
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import get_tags

from workbench.common.listing import listing
from workbench.data.dataset import Dataset
from workbench.data.schema import as_dataset
from workbench.learners.base import RuleLearner

Table: TypeAlias = pd.DataFrame | pd.Series  # a Series holds texts


@dataclass(frozen=True, eq=False, repr=False)
class DatasetWithTable(Dataset):
    """A dataset beside the table that it was made of, untouched."""

    table: Any = None

    def subset(self, rows: ArrayLike) -> Dataset:
        return replace(super().subset(rows), table=self.table.iloc[np.atleast_1d(rows)])  # type: ignore[call-arg]


def as_table(X: Any) -> Table | None:
    """Return a DataFrame as it is, texts as a Series, and None for anything else."""
    if isinstance(X, pd.DataFrame):
        return X
    is_flat = isinstance(X, list | tuple) or getattr(X, "ndim", None) == 1
    if not is_flat or pd.api.types.infer_dtype(X) != "string":
        return None
    return X if isinstance(X, pd.Series) else pd.Series(X, dtype=object)


def with_table(X: Any, Y: Any, learners: Sequence[Any], groups: Any = None) -> Dataset:
    """Like `as_dataset`, but keep the table for learners that read it. `groups` may name a column."""
    table, ids = as_table(X), {}
    if isinstance(table, pd.DataFrame) and isinstance(groups, str) and groups in table:
        X, ids = table.drop(columns=groups), {groups: table[groups].to_numpy()}
    readers = [reads_tables(learner) for learner in learners]
    try:
        data = as_dataset(X, Y)
    except ValueError:
        if table is None or not (readers and all(readers)):
            raise
        # No learner needs us to understand the columns. A digest of each row still reveals duplicates.
        digests = row_digests(table) % 2**50 / 2**50
        data = as_dataset(pd.DataFrame({"x0": digests}, X.index if isinstance(X, Table) else None), Y)
    index = next((part.index for part in (X, Y) if isinstance(part, Table)), None)
    data = replace(data, ids=data.ids | ids, index=index)
    return DatasetWithTable(**vars(data), table=table) if table is not None and any(readers) else data


def row_digests(table: Table) -> np.ndarray:
    return pd.util.hash_pandas_object(table.astype(str), index=False).to_numpy()


def reads_tables(model: Any) -> bool:
    """Whether a step at the model's entrance may want more than a matrix of numbers."""
    return any(map(_reads_tables, _entrances(model)))


def table_for(model: Any, data: Dataset) -> Table | None:
    """Return the rows as a table or as texts, if the model takes them so."""
    has_own = isinstance(data, DatasetWithTable) and reads_tables(model)
    if has_own or any(_reads_texts(step) or _selects_by_name(step) for step in _entrances(model)):
        return fitted_to(model, table_of(data), list(data.ids))
    return None


def table_of(data: Dataset) -> Table:
    return data.table if isinstance(data, DatasetWithTable) else data.to_frame().iloc[:, : -data.n_labels]


def fitted_to(model: Any, table: Table, ids: Sequence[str]) -> Table:
    """Leave out the identifiers that the model does not ask for, and give a vectorizer its one column."""
    if isinstance(table, pd.Series):
        return table.astype(object).fillna("")
    entrances = list(_entrances(model))
    asked = [column for step in entrances for column in _selected(step)]
    if all(isinstance(column, str) or callable(column) for column in asked):  # else positions would shift
        table = table.drop(columns=[name for name in ids if name in table and name not in asked])
    if not any(map(_reads_texts, entrances)):
        return table
    if table.shape[1] != 1:
        raise ValueError(
            f"A vectorizer reads one column of text, but the table has {listing(map(repr, table))}. "
            "Choose the column with a ColumnTransformer."
        )
    return fitted_to(model, table.iloc[:, 0], ids)


def name_features(pipeline: Pipeline, input_features: Sequence[str] | None = None) -> Pipeline:
    """Let the rules at the end of a fitted pipeline use the names that its steps give their outputs.

    scikit-learn passes a bare matrix from step to step, so the rules would speak of `x17`. `Tuned` does this
    by itself.

    Parameters
    ----------
    pipeline : Pipeline
        Changed in place, and returned.
    input_features : list of str, optional
        The names of the columns that it was fitted on, if those had none.
    """
    names: Any = input_features
    last = pipeline
    while isinstance(last, Pipeline):
        names, last = last[:-1].get_feature_names_out(names) if len(last) > 1 else names, last[-1]
    if not isinstance(last, RuleLearner):
        raise ValueError(f"The pipeline ends in a {type(last).__name__}, which has no rules.")
    if names is not None and not last.schema_.named:
        last.schema_ = replace(last.schema_, feature_names=list(map(str, names)))
        last._rules = replace(last.rules_, schema=last.schema_)
    return pipeline


def _entrances(model: Any) -> Iterator[Any]:
    """Yield the transformers to which the model hands its input as it comes."""
    if isinstance(model, Pipeline):
        yield from _entrances(next((step for _, step in model.steps if hasattr(step, "fit")), None))
    elif isinstance(model, FeatureUnion):
        for _, step in model.transformer_list:
            yield from _entrances(step)
    elif hasattr(model, "estimator"):
        yield from _entrances(model.estimator)
    elif hasattr(model, "transform"):
        yield model


def _reads_tables(step: Any) -> bool:
    if isinstance(step, sklearn.compose.ColumnTransformer | FunctionTransformer) or not type(
        step
    ).__module__.startswith("sklearn."):
        return True
    return _reads_texts(step) or get_tags(step).input_tags.categorical


def _reads_texts(step: Any) -> bool:
    return hasattr(step, "build_analyzer")


def _selects_by_name(step: Any) -> bool:
    return any(isinstance(column, str | sklearn.compose.make_column_selector) for column in _selected(step))


def _selected(step: Any) -> list[Any]:
    if not isinstance(step, sklearn.compose.ColumnTransformer):
        return []
    choices = [columns for _, _, columns in step.transformers]
    return [column for columns in choices for column in (columns if np.ndim(columns) else [columns])]
