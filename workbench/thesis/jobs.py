"""Stored, parallel work for the experiments that are not a plain comparison of learners."""

import json
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any

import joblib
import pandas as pd
from tqdm.auto import tqdm

from workbench.common.files import write_text
from workbench.data import Dataset
from workbench.experiments.identity import Description, data_digest, digest

FORMAT = {"format": "workbench-thesis-table", "version": 1}

Job = partial[pd.DataFrame]


def run_jobs(
    jobs: Mapping[Any, Job], folder: Path | None, n_jobs: int | None, client: Any, progress: bool
) -> dict[Any, pd.DataFrame]:
    """Return each job's table: from the folder if it is there, and otherwise computed and put there."""
    paths = {name: folder / f"{job_key(job)}.json" for name, job in jobs.items()} if folder else {}
    tables = {name: table for name, path in paths.items() if (table := read_table(path)) is not None}
    due = {name: job for name, job in jobs.items() if name not in tables}
    with closing(_finished(due, n_jobs, client)) as finished:  # type: ignore[type-var]
        for name, table in tqdm(finished, total=len(due), unit="job", disable=not progress, leave=False):
            tables[name] = table
            if folder:
                write_text(paths[name], json.dumps({**FORMAT, "columns": table.to_dict("list")}))
    return {name: tables[name] for name in jobs}


def job_key(job: Job) -> str:
    """Digest a job's data, learners and package versions, and the file that its function stands in."""
    arguments = [data_digest(value) if isinstance(value, Dataset) else value for value in job.args]
    description = Description([job.func, arguments, job.keywords])
    source = Path(job.func.__code__.co_filename).read_text(encoding="utf-8")
    return digest(description.parameters, description.versions, source)


def read_table(path: Path) -> pd.DataFrame | None:
    """Return None for a table that is absent, damaged or of another version, so that it is computed."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        content = json.loads(path.read_text(encoding="utf-8"))
        if all(content[key] == value for key, value in FORMAT.items()):
            return pd.DataFrame(content["columns"])
    return None


def _finished(jobs: Mapping[Any, Job], n_jobs: int | None, client: Any) -> Iterator[tuple[Any, pd.DataFrame]]:
    if client is None:
        parallel = joblib.Parallel(n_jobs or 1, return_as="generator_unordered")
        yield from parallel(joblib.delayed(_run)(name, job) for name, job in jobs.items())
        return
    from distributed import as_completed

    futures = [client.submit(partial(_run, name, job), pure=False) for name, job in jobs.items()]
    try:
        yield from (future.result() for future in as_completed(futures))
    finally:
        client.cancel(futures)


def _run(name: Hashable, job: Callable[[], pd.DataFrame]) -> tuple[Hashable, pd.DataFrame]:
    return name, job()
