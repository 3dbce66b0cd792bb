"""`wb.compare`: any learners on any datasets, in one call."""

import secrets
import sys
import threading
import warnings
from collections.abc import Callable, Generator, Mapping
from contextlib import closing
from functools import partial
from numbers import Integral
from typing import Any, Literal

import joblib

from workbench.common.cancelling import Cancelled, cancelled_by
from workbench.common.files import StrPath
from workbench.common.progress import progress_bar
from workbench.common.study_file import StudyFile
from workbench.data.splits.folds import is_count, reusable
from workbench.evaluation.fold import Fold
from workbench.experiments.experiment import Experiment
from workbench.experiments.inputs import named_learners, split_datasets
from workbench.experiments.results import Results
from workbench.experiments.runners import Call, run_calls
from workbench.experiments.store import Store
from workbench.experiments.study_file.describing import describe_comparison
from workbench.experiments.task import Task, failed, run_task


class FailedFoldsWarning(UserWarning):
    """A learner failed on some folds; `Results.failures` has the errors."""


def compare(
    learners: Any,
    datasets: Any,
    folds: Any = 10,
    *,
    stratify: Literal["iterative", "labelset"] | None = "iterative",
    repeats: int = 1,
    groups: Any = None,
    train_size: float | None = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
    client: Any = None,
    store: StrPath | Store | None = None,
    versions: Mapping[str, str] | None = None,
    keep_models: bool = False,
    progress: bool = True,
    on_fold: Callable[[Fold, Results], object] | None = None,
    cancel: threading.Event | None = None,
    study: StudyFile | None = None,
) -> Results:
    """Evaluate every learner on the same folds of every dataset.

    A learner that fails on a fold is recorded with its error, and the others go on.

    Parameters
    ----------
    learners : dict of {name: estimator}, or list of estimators
        Any scikit-learn multi-label estimators. They are cloned. Wrap one in `Tuned` to search a grid.
    datasets : dataset, list of datasets, or dict of {name: dataset}
        A dataset is a catalogue name, a path, a `Dataset` or a tuple `(X, Y)`, where X may
        be a DataFrame or a list of texts. Within a list or dict, a
        tuple `(train, test)` of those is a predefined split, whatever `folds` says.
    folds : int, "predefined", splitter or list of (training rows, test rows), default=10
        "predefined" takes the published split of each named dataset, to compare with papers that use it.
    stratify : {"iterative", "labelset", None}, default="iterative"
        How a number of folds is filled. "iterative" balances each label, and suits rare labels; "labelset"
        balances whole label combinations, and suits data with few of them; None only shuffles.
    repeats : int, default=1
        Runs, each with new folds and seeds. The corrected t-test is usually run on 10 runs of 10 folds.
    groups : array, Series, str, or dict of {dataset name: groups}, optional
        Rows of one group, such as one patient's, never both train and test, not even within a learner. A name
        is that of a column of identifiers, and a Series is matched to a DataFrame's rows by its index.
    train_size : int or float, optional
        Train on only so many rows, or on this share, of each fold's training set. See `learning_curve`.
    random_state : int or None, default=0
        Seeds the folds, and every `random_state` that a learner leaves unset. None draws a new seed.
    n_jobs : int, optional
        Worker processes with one thread each; -1 is one per core. By default folds run in this process,
        where a learner may use its own threads. The numbers are the same either way.
    client : dask.distributed.Client, optional
        Run on a cluster instead.
    store : path, optional
        A folder that keeps each finished fold. Repeating the call computes only what is new or has changed,
        and one fold per dataset of each learner with code from elsewhere, to see that it still behaves alike.
    versions : dict of {learner name: str}, optional
        Spares a very costly or unseedable learner that check. Change its version whenever its behaviour does.
    keep_models : bool, default=False
        Keep each fold's model of a rule learner, in the store too, for `Results.models` and
        `Results.recurring_rules`. Other learners' models could only be pickled, so they are never kept.
    progress : bool, default=True
        Show a progress bar, and say what was reused. `Results.reuse` always tells.
    on_fold : callable, optional
        Called in this thread as `on_fold(fold, results_so_far)` for each fold, also stored and failed ones.
    cancel : threading.Event, optional
        Set it from another thread to stop running fits and get the folds that have finished. So that they
        can be stopped, fits then run in worker processes at any `n_jobs`.
    study : StudyFile, optional
        Set by `run_study`. By default the call is written out as a study, for `Results.studies`.

    Returns
    -------
    Results
    """
    if random_state is not None and not is_count(random_state, 0):
        raise ValueError(f"random_state must be a whole number from 0, or None, not {random_state!r}.")
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise ValueError(f"n_jobs must be a number of processes, -1 for all cores, or None, not {n_jobs!r}.")
    seed = secrets.randbits(31) if random_state is None else int(random_state)
    named, folds, experiment = named_learners(learners), reusable(folds), None
    if unknown := [name for name in versions or {} if name not in named]:
        raise ValueError(f"versions names {unknown}, but the learners are {list(named)}.")
    try:
        with cancelled_by(cancel):
            sources = split_datasets(
                datasets, folds, stratify, repeats, groups, seed, list(named.values()), train_size
            )
            opened = store if store is None or isinstance(store, Store) else Store(store, create=True)
            arguments = {
                "folds": folds,
                "stratify": stratify,
                "repeats": repeats,
                "train_size": train_size,
                "random_state": seed,
                "n_jobs": n_jobs,
                "store": opened and opened.folder,
                "versions": versions or None,
                "keep_models": keep_models or None,
            }
            study = study or describe_comparison(named, sources, arguments)
            experiment = Experiment(named, sources, seed, opened, versions or {}, study, keep_models)
            _carry_out(experiment, n_jobs, client, progress, on_fold)
    except Cancelled:
        if not (cancel and cancel.is_set()):
            raise
    results = experiment.results() if experiment else Results([])
    if experiment and store is not None:
        results.reuse = experiment.reuse.table()
        results.reuse.attrs["summary"] = summary = experiment.reuse.summary()
        if progress and summary:
            print(summary, file=sys.stderr)
    if len(results.failures):
        warnings.warn("\n".join(results.problems()), FailedFoldsWarning, stacklevel=2)
    return results


def _carry_out(
    experiment: Experiment,
    n_jobs: int | None,
    client: Any,
    progress: bool,
    on_fold: Callable[[Fold, Results], object] | None,
) -> None:
    with progress_bar(progress, total=len(experiment.runs), unit="fold") as bar:

        def finish(task: Task, fold: Fold) -> None:
            bar.set_description_str(f"{fold.learner} on {fold.dataset}", refresh=False)
            bar.update()
            for added in experiment.record(task, fold):
                if on_fold:
                    on_fold(added, experiment.results())

        def is_due(task: Task) -> bool:
            if fold := reuse.take(task):
                finish(task, fold)
            return fold is None

        def computed(
            tasks: list[Task], wanted: Callable[[Task], bool]
        ) -> Generator[tuple[Task, Fold], None, None]:
            n_workers = min(joblib.effective_n_jobs(n_jobs), len(tasks))
            run = partial(run_task, one_thread=client is not None or n_workers > 1)
            calls = (Call(task, partial(run, task), experiment.data(task)) for task in tasks if wanted(task))
            with closing(run_calls(calls, n_workers, client)) as finished:
                for task, outcome in finished:
                    yield task, outcome if isinstance(outcome, Fold) else failed(task.blank, outcome)

        reuse, pending = experiment.reuse, dict.fromkeys(experiment.runs)
        with closing(computed(reuse.checks(), lambda task: True)) as checks:
            for task, fold in checks:
                if not reuse.confirms(task, fold):
                    del pending[task]
                    reuse.keep(task, fold)
                    finish(task, fold)
        # Asked again at the last moment, since another process may share the store.
        with closing(computed(list(filter(is_due, pending)), is_due)) as rest:
            for task, fold in rest:
                reuse.keep(task, fold)
                finish(task, fold)
