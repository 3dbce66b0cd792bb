"""One learner on one fold: the unit of work, wherever it runs."""

import sys
import traceback
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import joblib
import numpy as np
import sklearn
from threadpoolctl import ThreadpoolController

from workbench.common.seeding import global_seed, parameters_named, seeded
from workbench.common.stopwatch import Stopwatch
from workbench.data.dataset import Dataset
from workbench.data.splits.folds import Split
from workbench.data.tables.words import with_shared_words
from workbench.evaluation.fold import Fold
from workbench.experiments import fitting
from workbench.experiments.identity import ALWAYS_USED, describe_values, versions_of
from workbench.experiments.tuning.bootstrap import GridFold, fit_grid
from workbench.learners.base import RuleLearner
from workbench.learners.estimator import MultiLabelClassifier
from workbench.rules.judging.quality import quality_table

REPORTED_BOOSTED, REPORTED_LISTED = 10, 100  # rules that the report shows


@dataclass(frozen=True, eq=False)
class Task:
    """All that a worker needs apart from the dataset."""

    key: str  # names the result in a store
    blank: Fold  # the fields that are known beforehand
    estimator: Any
    split: Split
    seed: int
    sklearn_config: dict[str, Any]
    keeps_model: bool = False


def run_task(task: Task, data: Dataset, one_thread: bool) -> Fold:
    """Fit and predict. A learner's error is returned in the fold, not raised."""
    try:
        _check_versions(task.blank)
        with ExitStack() as stack:
            # Sums split over threads round differently, so BLAS has one thread at any n_jobs.
            pools = _thread_pools(len(sys.modules))
            stack.enter_context(pools.limit(limits=1, user_api=None if one_thread else "blas"))
            if one_thread:
                stack.enter_context(joblib.parallel_config(backend="sequential"))
            stack.enter_context(sklearn.config_context(**task.sklearn_config))
            stack.enter_context(global_seed(task.seed))
            return _evaluate(task, _prepared(task, one_thread), data)
    except (Exception, SystemExit) as error:
        return failed(task.blank, error)


def failed(blank: Fold, error: BaseException) -> Fold:
    message = f"{type(error).__name__}: {' '.join(str(error).split())}"
    return replace(blank, error=message[:500], traceback="".join(traceback.format_exception(error)))


def _evaluate(task: Task, model: Any, data: Dataset) -> Fold:
    train, test = with_shared_words(data.subset(task.split.train), data.subset(task.split.test))
    truth = test.Y if test.Y.dtype.kind == "f" and np.isnan(test.Y).any() else test.Y.astype(np.int8)
    blank = replace(task.blank, truth=truth, missing_labels=fitting.missing_labels_in_words(model, data))
    if isinstance(blank, GridFold):
        return replace(blank, **fit_grid(model, train, test))
    with Stopwatch() as fit:
        fitting.fit(model, train)
    with Stopwatch() as prediction:
        X = fitting.inputs(model, test)
        predictions = model.predict(X)
    predictions = fitting.checked_predictions(predictions, truth.shape)
    scores = fitting.checked_scores(model, X, truth.shape)
    return replace(
        blank,
        predictions=predictions,
        scores=scores,
        scores_are_probabilities=fitting.are_probabilities(model, scores),
        fit_time=fit.wall,
        predict_time=prediction.wall,
        fit_cpu_time=fit.cpu,
        predict_cpu_time=prediction.cpu,
        chosen=describe_values(getattr(model, "best_params_", {})),
        **fitting.sizes(model),
        **_rules(task, getattr(model, "best_estimator_", model), train, test),
    )


def _rules(task: Task, model: Any, train: Dataset, test: Dataset) -> dict[str, Any]:
    """Return the fields of a `Fold` that hold a rule learner's rules."""
    if not isinstance(model, RuleLearner):
        return {}
    fields: dict[str, Any] = {"model_json": model._to_json()} if task.keeps_model else {}
    if (task.split.run, task.split.fold) == (1, 1):
        rules = model.rules_[: REPORTED_BOOSTED if model.rules_.additive else REPORTED_LISTED]
        table = quality_table(rules, {"train": model._aligned(train), "test": model._aligned(test)})
        fields["first_rules"] = table.astype(object).where(table.notna(), None).to_dict("list")
    return fields


def _prepared(task: Task, one_thread: bool) -> Any:
    model = seeded(task.estimator, task.seed)
    parameters = model.get_params()
    changes: dict[str, Any] = {}
    for name, value in (("progress", False), ("n_jobs", 1))[: 1 + one_thread]:
        for path, current in parameters_named(model, name).items():
            ours = isinstance(parameters.get(path.rpartition("__")[0], model), MultiLabelClassifier)
            # Elsewhere an unset n_jobs means one thread, or follows the limit on OpenMP.
            if ours or (name == "n_jobs" and current is not None):
                changes[path] = value
    return model.set_params(**changes)


@lru_cache(maxsize=1)
def _thread_pools(n_modules: int) -> ThreadpoolController:
    """Finding the libraries is slow, and only an import can add one."""
    return ThreadpoolController()


def _check_versions(blank: Fold) -> None:
    """A cluster with other packages would file its results under the wrong versions."""
    for package, version in versions_of(set(ALWAYS_USED)).items():
        if version != blank.versions[package]:
            raise RuntimeError(
                f"The worker has {package} {version}, but the caller has {blank.versions[package]}. "
                "Install the same packages everywhere, and restart Python after changing them."
            )
