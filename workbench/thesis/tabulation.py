"""The experiments that are not a plain comparison of learners: calls that each return a table."""

from collections.abc import Mapping
from contextlib import closing
from functools import partial
from typing import Any

import joblib
import pandas as pd

from workbench.common.progress import progress_bar
from workbench.data import Dataset
from workbench.experiments.identity import Description, data_digest, digest
from workbench.experiments.runners import Call, run_calls
from workbench.experiments.store import Store

Tabulation = partial[pd.DataFrame]


def tabulate(
    wanted: Mapping[Any, Tabulation], store: Store | None, n_jobs: int | None, client: Any, progress: bool
) -> dict[Any, pd.DataFrame]:
    """Return each table: from the store if it is there, and otherwise computed and put there."""
    keys = {name: key_of(tabulation) for name, tabulation in wanted.items() if store}
    tables = {n: table for n, key in keys.items() if store and (table := store.read_table(key)) is not None}
    due = [Call(name, tabulation) for name, tabulation in wanted.items() if name not in tables]
    with closing(run_calls(iter(due), min(joblib.effective_n_jobs(n_jobs), len(due)), client)) as finished:
        for name, table in progress_bar(progress, iterable=finished, total=len(due), unit="table"):
            if isinstance(table, BaseException):
                raise table
            tables[name] = table
            if store:
                store.write_table(keys[name], table)
    return {name: tables[name] for name in wanted}


def key_of(tabulation: Tabulation) -> str:
    """Digest the data, learners and package versions, and the code."""
    arguments = [data_digest(value) if isinstance(value, Dataset) else value for value in tabulation.args]
    description = Description([tabulation.func, arguments, tabulation.keywords])
    return digest(description.json, description.versions)
