"""The numbers that the panels on results show."""

import numpy as np
import pandas as pd

from workbench import measures
from workbench.evaluation.fold import COSTS
from workbench.evaluation.quantities import quantity
from workbench.evaluation.scope import rankable
from workbench.evaluation.significance import ranks
from workbench.experiments.results import Results


def measure_choices(results: Results) -> dict[str, str]:
    """Return {title: name} of the measures that all learners have, and of the costs that any has."""
    available, folds = set(results.measure_names), results.folds()
    names = [m.name for m in dict.fromkeys([*measures.MAIN, *measures.ALL]) if m.name in available]
    names += [cost for cost in COSTS if any(getattr(fold, cost) is not None for fold in folds)]
    return {quantity(name).title: name for name in names}


def leaderboard(results: Results, measure: str, dataset: str | None) -> pd.DataFrame:
    """Return a row per learner for one dataset, or for all. Nothing is ranked while a learner lacks folds."""
    shown = quantity(measure)
    chosen = results if dataset is None else results.select([dataset])
    means = chosen.table(measure, strict=False)
    ranked = row_ranks(means, measure)
    if dataset is None:
        overall = ranked.loc[rankable(means).index].mean(skipna=False)
        return pd.concat([overall.rename("Mean rank"), (shown.scale * means).T], axis="columns")
    columns = {"Rank": ranked.iloc[0], shown.heading: shown.scale * means.iloc[0]}
    if (deviations := chosen.deviations(measure, strict=False).iloc[0]).notna().any():
        columns["Deviation"] = shown.scale * deviations
    for cost in ("fit_time", "n_rules", "n_conditions"):
        if (values := chosen.table(cost, strict=False).iloc[0]).notna().any():
            columns.setdefault(quantity(cost).heading, values)
    return pd.DataFrame(columns)


def row_ranks(scores: pd.DataFrame, measure: str) -> pd.DataFrame:
    """Rank the learners, which are the columns, within each row that has no gap."""
    numbered = scores.reset_index(drop=True)
    complete = numbered[rankable(scores).columns].dropna()
    ranked = complete if complete.empty else ranks(complete, quantity(measure).lower_is_better)
    return ranked.reindex_like(numbered).set_axis(scores.index)


def fold_scores(results: Results, measure: str, dataset: str) -> pd.DataFrame:
    """Return a row per fold and a column per learner, with gaps for folds that have not finished."""
    columns = {}
    for learner in results.learners:
        folds = results.folds(dataset, learner)
        alone = (Results([fold]).table(measure, strict=False).iloc[0, 0] for fold in folds)
        whole = results.select([dataset], [learner])
        complete = whole.table(measure, strict=False).notna().all(axis=None)
        values = whole.values(measure, dataset, learner) if complete else alone
        columns[learner] = dict(zip([(fold.run, fold.fold) for fold in folds], values, strict=True))
    keys = sorted({key for column in columns.values() for key in column})
    several_runs = any(run > 1 for run, _ in keys)
    table = pd.DataFrame(
        [[column.get(key, np.nan) for column in columns.values()] for key in keys],
        [f"{run} / {fold}" if several_runs else str(fold) for run, fold in keys],
        list(columns),
    )
    return (quantity(measure).scale * table).rename_axis("Run / fold" if several_runs else "Fold")


def label_scores(results: Results, learner: str, dataset: str) -> pd.DataFrame:
    """Return a row per label, in percent."""
    table = results.per_label(learner, dataset)
    titles = {"error": "Error", "precision": "Precision", "recall": "Recall", "f1": "F1", "auroc": "AUROC"}
    shares = {f"{title} (%)": 100 * table[name] for name, title in titles.items() if name in table}
    n_runs = len({fold.run for fold in results.folds(dataset, learner)})
    return pd.DataFrame({"Examples": table["support"] / n_runs, **shares}).rename_axis("Label")


def complete_part(results: Results) -> tuple[Results, list[str]]:
    """Return the results of the learners that have every fold, and the names of the others."""
    lacking = [name for name in results.learners if results.select(learners=[name]).problems()]
    if lacking == results.learners:
        raise ValueError("No learner has all its folds yet. Let the run finish, or press Run to resume it.")
    return results.select(learners=[name for name in results.learners if name not in lacking]), lacking


def cell_progress(results: Results) -> pd.DataFrame:
    """Return (finished, failed, planned) folds, with a row per learner and a column per dataset."""

    def counts(dataset: str, learner: str) -> tuple[int, int, int]:
        ended, planned = results.select([dataset], [learner]).progress
        finished = len(results.folds(dataset, learner))
        return finished, ended - finished, planned

    columns = {d: [counts(d, learner) for learner in results.learners] for d in results.datasets}
    return pd.DataFrame(columns, results.learners)
