"""Tables of scores with ranks, the best in bold, in the style of Table 6.1."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from workbench.evaluation.fold_table import FoldTable, chosen_measures, one_dataset
from workbench.evaluation.origin import described, repeated_data
from workbench.evaluation.quantities import Quantity, Wanted, quantity
from workbench.evaluation.scope import Scope, rankable
from workbench.evaluation.significance import wilcoxon
from workbench.evaluation.significance.ranking import checked, row_ranks
from workbench.evaluation.significance.statements import in_sentence, rank_text
from workbench.evaluation.tables.cells import Cell, Row, Section
from workbench.evaluation.tables.formatted import FormattedTable
from workbench.evaluation.tables.marks import SYMBOLS, Control, Marks
from workbench.evaluation.tables.notes import table_notes

_GAP = Cell("–")
_ON_FOLDS = "by the corrected resampled t-test on each dataset"
_OVER_DATASETS = "beside the mean ranks, by Wilcoxon's test over the datasets"


def score_table(
    results: FoldTable,
    measures: Wanted | Iterable[Wanted] | None = None,
    *,
    deviations: bool = False,
    digits: int | None = None,
    control: str | None = None,
    alpha: float = 0.05,
) -> FormattedTable:
    """Tabulate mean scores: a section per measure, a row per dataset and a column per learner.

    A learner with failed or missing folds leaves a gap and a note, and that dataset is not ranked.
    One that has no such measure is left out of the ranking, and named.

    Parameters
    ----------
    results : Results
    measures : str, Measure or a list of them, optional
        By default the main measures. Costs such as "fit_time" work too.
    deviations : bool, default=False
        Add the standard deviation over folds.
    digits : int, optional
        Decimal places. Ranks always follow the unrounded values.
    control : str, optional
        Mark the learners that are significantly better or worse than this one, on each dataset and over all.
    alpha : float, default=0.05
        The significance level of the marks.
    """
    parts, untested, wanted = [], [], chosen_measures(results, measures)
    against, scope = None if control is None else Control(control, alpha), Scope(results.reported)
    for measure in wanted:
        means, marks = results.table(measure, strict=False), None
        spread = results.deviations(measure, strict=False) if deviations else None
        if against:
            against.check(means)
            marks = against.on_each_dataset(results, measure, means)
            untested += against.untested(means, marks)
        parts.append(_section(means, spread, quantity(measure), digits, against, marks))
    sections, frames, left_out = zip(*parts, strict=True)
    notes = results.problems()
    if notes or (not any(left_out) and any(_GAP in row.cells for own in sections for row in own.rows)):
        notes.append("A dash marks a value that is missing on some fold. A row with a dash is not ranked.")
    notes += _merged(left_out, [quantity(measure) for measure in wanted])
    if against:
        tests = [_ON_FOLDS, _OVER_DATASETS][: len(results.datasets)]
        notes += against.notes(scope.label(control), tests, [(d, scope.label(name)) for d, name in untested])
    notes += [*filter(None, [repeated_data(means)]), *table_notes(results, wanted)]
    header = ["Dataset", *scope.labels(results.learners)]
    return FormattedTable(header, list(sections), pd.concat(frames, ignore_index=True), notes)


def ranked_table(
    table: pd.DataFrame,
    lower_is_better: bool | None = None,
    *,
    title: str = "",
    digits: int = 2,
    control: str | None = None,
    alpha: float = 0.05,
) -> FormattedTable:
    """Lay out any scores as `score_table` does, from a row per dataset and a column per learner.

    Only a table from `results.table` knows whether lower is better; any other must be told.
    """
    table, against = checked(table, warn=False), None if control is None else Control(control, alpha)
    shown, scope = described(table, lower_is_better, title), Scope.of(table)
    notes = [note for note in (repeated_data(table), shown.convention) if note]
    if against:
        against.check(table)
        notes += against.notes(scope.label(control), [_OVER_DATASETS], [])
    section, frame, left_out = _section(table, None, shown, digits, against)
    header = ["Dataset", *scope.labels(table.columns)]
    return FormattedTable(header, [section], frame, [*left_out, *notes, *scope.credit()])


def summary_table(
    results: FoldTable,
    dataset: str | None = None,
    measures: Wanted | Iterable[Wanted] | None = None,
    *,
    deviations: bool = True,
    digits: int | None = None,
    control: str | None = None,
    alpha: float = 0.05,
) -> FormattedTable:
    """Tabulate one dataset: a row per learner, and a column of mean ± deviation per measure.

    By default the main measures are followed by the fit time and the number of rules, where known.
    The other parameters are those of `score_table`.
    """
    results = results.select(datasets=[one_dataset(results, dataset)])
    wanted, scope = chosen_measures(results, measures), Scope(results.reported)
    against = None if control is None else Control(control, alpha)
    known = (name for name in ("fit_time", "n_rules") if not np.isnan(results.means(name)).all())
    header, columns, untested = ["Learner"], [], []
    numbers: dict[str, Any] = {"learner": scope.labels(results.learners)}
    for measure in [*wanted, *(known if measures is None else [])]:
        shown, means, is_cost = quantity(measure), results.means(measure)[0], measure not in wanted
        numbers[shown.name], spread, outcomes = means, None, None
        if deviations and not is_cost:
            spread = numbers[f"{shown.name} deviation"] = results.spreads(measure)[0]
        if against and not is_cost:
            against.check(table := results.table(measure, strict=False))
            marks = against.on_each_dataset(results, measure, table)
            untested += against.untested(table, marks)
            numbers[f"{shown.name} p"] = marks.p_values.to_numpy()[0]
            outcomes = numbers[f"{shown.name} against control"] = marks.outcomes.to_numpy()[0]
        ranked, has_value = np.full(len(means), np.nan), ~np.isnan(means)
        if has_value.sum() > 1 and not is_cost:  # without a rival, nobody is the best
            ranked[has_value] = row_ranks(means[has_value], shown.lower_is_better)
        cells = _cells(means, spread, shown, None if is_cost else digits, ranked, outcomes)
        header.append(shown.heading)
        columns.append([cell._replace(rank="") for cell in cells])
    rows = [Row(name, cells) for name, *cells in zip(numbers["learner"], *columns, strict=True)]
    notes = results.problems()
    if against:
        notes += against.notes(scope.label(control), [_ON_FOLDS], [(d, scope.label(n)) for d, n in untested])
    notes += table_notes(results, wanted)
    return FormattedTable(header, [Section("", rows)], pd.DataFrame(numbers), notes)


def pairwise_table(
    results: FoldTable, measure: Wanted = "hamming_loss", *, alpha: float = 0.05, digits: int | None = None
) -> FormattedTable:
    """Tabulate each learner against each: the mean difference, wins, ties and losses, and Holm's p-value.

    The learners stand in the order of their mean ranks. Significant differences are bold.
    """
    shown, test = quantity(measure), wilcoxon(results.table(measure))
    texts, _, significant = test.matrix(shown if digits is None else shown._replace(digits=digits), alpha)
    names = test.scope.labels(test.order)
    titles = f"Mean difference in {in_sentence(shown.heading)}", "Wins / ties / losses", "p (Holm)"
    sections = [
        Section(
            title,
            [
                Row(name, [Cell(text, best=bold) for text, bold in zip(line, bolds, strict=True)])
                for name, line, bolds in zip(names, lines.tolist(), significant.tolist(), strict=True)
            ],
        )
        for title, lines in zip(titles, texts, strict=True)
    ]
    frame = test.pairs.assign(**{side: test.scope.labels(test.pairs[side]) for side in ("first", "second")})
    notes = [test.matrix_caption(shown, alpha), *test.scope.left_out, *table_notes(results, [measure])]
    return FormattedTable(["Learner", *names], sections, frame, notes)


def _merged(left_out: Iterable[list[str]], measures: list[Quantity]) -> list[str]:
    """Say once what all the rankings leave out, and otherwise which ranking is meant."""
    first, *others = left_out = list(left_out)
    if all(own == first for own in others):
        return first
    return [f"{shown.title}. {' '.join(own)}" for shown, own in zip(measures, left_out, strict=True) if own]


def _section(
    means: pd.DataFrame,
    spread: pd.DataFrame | None,
    shown: Quantity,
    digits: int | None,
    against: Control | None = None,
    marks: Marks | None = None,
) -> tuple[Section, pd.DataFrame, list[str]]:
    """Return the rows to show, their numbers, and what the ranking leaves out."""
    covered, label = rankable(means), Scope.of(means).label
    complete = covered.dropna() if covered.shape[1] > 1 else covered.iloc[:0]
    places = row_ranks(complete.to_numpy(), shown.lower_is_better)
    ranked = pd.DataFrame(places, complete.index, complete.columns).reindex_like(means)
    parts = {"": means, " deviation": spread, " rank": ranked}
    parts |= {" p": marks and marks.p_values, " against control": marks and marks.outcomes}
    values, spreads, ranks, _, outcomes = (
        [None] * len(means) if part is None else part.to_numpy() for part in parts.values()
    )
    rows = [
        Row(str(name), _cells(values[at], spreads[at], shown, digits, ranks[at], outcomes[at]))
        for at, name in enumerate(means.index)
    ]
    numbers = [pd.DataFrame({"measure": shown.name, "dataset": means.index}, index=means.index)]
    numbers += [p.rename(columns=label).add_suffix(suffix) for suffix, p in parts.items() if p is not None]
    frame = pd.concat(numbers, axis="columns").reset_index(drop=True)
    if min(means.shape) > 1 and not repeated_data(means):
        overall = ranked.loc[covered.index].mean(skipna=False)
        tested = against and against.over_datasets(covered, shown.lower_is_better)
        words = tested.outcomes.iloc[0] if tested else {}
        cells = [
            _GAP
            if np.isnan(r)
            else Cell(rank_text(r), "", r == overall.min(), SYMBOLS.get(words.get(name, ""), ""))
            for name, r in overall.items()
        ]
        rows.append(Row("Mean rank", cells, is_summary=True))
        if tested:
            found = {" rank": overall, " p": tested.p_values.iloc[0], " against control": words}
            last = {label(name) + suffix: v for suffix, own in found.items() for name, v in own.items()}
            frame = pd.concat(
                [frame, pd.DataFrame([{"measure": shown.name, "dataset": "Mean rank", **last}])]
            )
    return Section(shown.heading, rows), frame.reset_index(drop=True), Scope.of(covered).left_out


def _cells(
    means: Any, spread: Any, shown: Quantity, digits: int | None, ranked: Any, outcomes: Any
) -> list[Cell]:
    places, best = shown.digits if digits is None else digits, np.fmin.reduce(ranked)
    cells = []
    for at, (mean, rank) in enumerate(zip(means, ranked, strict=True)):
        text = f"{mean * shown.scale:.{places}f}"
        if spread is not None and not np.isnan(spread[at]):
            text += f" ± {spread[at] * shown.scale:.{places}f}"
        mark = "" if outcomes is None else SYMBOLS.get(outcomes[at], "")
        cell = Cell(text, "" if np.isnan(rank) else f"{rank:g}", bool(rank == best), mark)
        cells.append(_GAP if np.isnan(mean) else cell)
    return cells
