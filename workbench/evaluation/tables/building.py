"""Tables of scores with ranks, the best in bold, in the style of Table 6.1."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from workbench.evaluation.fold_table import FoldTable, chosen_measures, one_dataset
from workbench.evaluation.origin import described, repeated_data
from workbench.evaluation.quantities import Quantity, Wanted, quantity
from workbench.evaluation.significance.ranking import checked, ranks
from workbench.evaluation.significance.statements import rank_text
from workbench.evaluation.tables.formatted import Cell, FormattedTable, Row, Section
from workbench.evaluation.tables.notes import table_notes

_GAP = Cell("–")


def score_table(
    results: FoldTable,
    measures: Wanted | Iterable[Wanted] | None = None,
    *,
    deviations: bool = False,
    digits: int | None = None,
) -> FormattedTable:
    """Tabulate mean scores: a section per measure, a row per dataset and a column per learner.

    A learner with failed or missing folds leaves a gap and a note, and that dataset is not ranked.

    Parameters
    ----------
    results : Results
    measures : str, Measure or a list of them, optional
        By default the main measures. Costs such as "fit_time" work too.
    deviations : bool, default=False
        Add the standard deviation over folds.
    digits : int, optional
        Decimal places. Ranks always follow the unrounded values.
    """
    parts, wanted = [], chosen_measures(results, measures)
    for measure in wanted:
        means = results.table(measure, strict=False)
        spread = results.deviations(measure, strict=False) if deviations else None
        parts.append(_section(means, spread, quantity(measure), digits))
    sections, frames = zip(*parts, strict=True)
    notes = results.problems()
    if any(_GAP in row.cells for section in sections for row in section.rows):
        notes.append("A dash marks a value that is missing on some fold. A row with a dash is not ranked.")
    notes += [*filter(None, [repeated_data(means)]), *table_notes(results, wanted)]
    return FormattedTable(
        ["Dataset", *results.learners], list(sections), pd.concat(frames, ignore_index=True), notes
    )


def ranked_table(
    table: pd.DataFrame, lower_is_better: bool | None = None, *, title: str = "", digits: int = 2
) -> FormattedTable:
    """Lay out any scores as `score_table` does, from a row per dataset and a column per learner.

    Only a table from `results.table` knows whether lower is better; any other must be told.
    """
    table = checked(table)
    shown = described(table, lower_is_better, title)
    section, frame = _section(table, None, shown, digits)
    notes = [note for note in (repeated_data(table), shown.convention) if note]
    return FormattedTable(["Dataset", *map(str, table.columns)], [section], frame, notes)


def summary_table(
    results: FoldTable,
    dataset: str | None = None,
    measures: Wanted | Iterable[Wanted] | None = None,
    *,
    deviations: bool = True,
    digits: int | None = None,
) -> FormattedTable:
    """Tabulate one dataset: a row per learner, and a column of mean ± deviation per measure.

    By default the main measures are followed by the fit time and the number of rules, where known.
    """
    results = results.select(datasets=[one_dataset(results, dataset)])
    wanted = chosen_measures(results, measures)
    costs = [name for name in ("fit_time", "n_rules") if measures is None and _any_value(results, name)]
    header, columns = ["Learner"], []
    frame = pd.DataFrame({"learner": results.learners})
    for measure in [*wanted, *costs]:
        shown, means = quantity(measure), results.table(measure, strict=False).iloc[0]
        frame[shown.name] = means.to_numpy()
        if measure in costs:
            cells = _cells(means, None, shown, None, means * np.nan)
        else:
            spread = results.deviations(measure, strict=False).iloc[0] if deviations else None
            cells = _cells(means, spread, shown, digits, _ranks_among_known(means, shown))
            if spread is not None:
                frame[f"{shown.name} deviation"] = spread.to_numpy()
        header.append(shown.heading)
        columns.append([cell._replace(rank="") for cell in cells])
    rows = [Row(name, cells) for name, *cells in zip(results.learners, *columns, strict=True)]
    return FormattedTable(
        header, [Section("", rows)], frame, [*results.problems(), *table_notes(results, wanted)]
    )


def _any_value(results: FoldTable, cost: str) -> bool:
    return bool(results.table(cost, strict=False).notna().any(axis=None))


def _ranks_among_known(means: pd.Series, shown: Quantity) -> pd.Series:
    known = means.dropna()
    if len(known) < 2:  # without a rival, nobody is the best
        return means * np.nan
    return ranks(known.to_frame().T, shown.lower_is_better).iloc[0].reindex(means.index)


def _section(
    means: pd.DataFrame, spread: pd.DataFrame | None, shown: Quantity, digits: int | None
) -> tuple[Section, pd.DataFrame]:
    complete = means.dropna() if means.shape[1] > 1 else means.iloc[:0]
    ranked = (complete if complete.empty else ranks(complete, shown.lower_is_better)).reindex(means.index)
    rows = [
        Row(
            str(name),
            _cells(values, None if spread is None else spread.loc[name], shown, digits, ranked.loc[name]),
        )
        for name, values in means.iterrows()
    ]
    if min(means.shape) > 1 and not repeated_data(means):
        overall = ranked.mean(skipna=False)
        cells = [_GAP if np.isnan(r) else Cell(rank_text(r), best=r == overall.min()) for r in overall]
        rows.append(Row("Mean rank", cells, is_summary=True))
    numbers = [pd.DataFrame({"measure": shown.name, "dataset": means.index}, index=means.index), means]
    if spread is not None:
        numbers.append(spread.add_suffix(" deviation"))
    frame = pd.concat([*numbers, ranked.add_suffix(" rank")], axis="columns").reset_index(drop=True)
    return Section(shown.heading, rows), frame


def _cells(
    means: pd.Series, spread: pd.Series | None, shown: Quantity, digits: int | None, ranked: pd.Series
) -> list[Cell]:
    places = shown.digits if digits is None else digits
    cells = []
    for learner, mean in means.items():
        text, rank = f"{mean * shown.scale:.{places}f}", ranked[learner]
        if spread is not None and not np.isnan(spread[learner]):
            text += f" ± {spread[learner] * shown.scale:.{places}f}"
        cell = Cell(text, "" if np.isnan(rank) else f"{rank:g}", rank == ranked.min())
        cells.append(_GAP if np.isnan(mean) else cell)
    return cells
