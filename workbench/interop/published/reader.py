"""A paper's table as `Results`: which way it runs, what it measures, and on which scale."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from workbench import measures
from workbench.common.files import StrPath
from workbench.data.catalogue import entries
from workbench.data.opening import DataError
from workbench.evaluation import reported
from workbench.evaluation.fold import COSTS, Fold, Reported
from workbench.evaluation.quantities import Quantity, Wanted, quantity
from workbench.evaluation.reported import name_key
from workbench.evaluation.weka_table import ACCURACIES
from workbench.experiments.results import Results
from workbench.interop.published.grid import read_grid
from workbench.interop.published.printed import Printed, read_printed

_DATASETS = re.compile(r"data|corpus|benchmark|problem", re.IGNORECASE)
_LEARNERS = re.compile(r"method|algorithm|learner|classifier|model|approach", re.IGNORECASE)
_USUAL_LEARNERS = {"br", "cc", "lp", "ecc", "ebr", "eps", "clr", "rakel", "mlknn", "homer", "boomer", "seco"}


class Reading(NamedTuple):
    """A measure as papers print it. Ours is `offset + sign * theirs`."""

    measure: Wanted
    offset: int = 0
    sign: int = 1


_READINGS = {
    **{name_key(words): Reading(m.name) for m in measures.BY_NAME.values() for words in (m.title, m.name)},
    **{name_key(accuracy): Reading(loss, 1, -1) for loss, accuracy in ACCURACIES.items()},
    "hammingscore": Reading("hamming_loss", 1, -1),
    "exactmatch": Reading("subset_01_loss", 1, -1),
    "coveragefrom0": Reading("coverage", 1),
    "coveragefrom1": Reading("coverage"),
}
_UNCLEAR = {
    "accuracy": "Papers mean 'example_jaccard', 'subset_accuracy' or 'hamming_accuracy' by it: name one.",
    "coverage": "Papers count from the top label as 0 or as 1: name 'coverage_from_0' or 'coverage_from_1'.",
    **{
        name_key(cost): "Another machine's times cannot be ranked."
        for cost in COSTS
        if cost.endswith("_time")
    },
}


def read_published(
    table: StrPath | pd.DataFrame,
    measure: Wanted,
    *,
    source: str | None = None,
    percent: bool | None = None,
    datasets: Literal["rows", "columns"] | None = None,
    check: bool = True,
    sheet: str | None = None,
    separator: str | None = None,
) -> Results:
    """Read one measure of several learners on several datasets, as a paper prints it.

    Add the outcome to your own results to rank and test over the datasets that both have. Its learners are
    marked as reported, and never paired by fold.

    Parameters
    ----------
    table : str, Path or DataFrame
        CSV, TSV, Excel, Markdown, text with spaces, or one plain LaTeX tabular.
        Cells may be empty, "DNF", "19.4%",
        "0.194 ± 0.010" or "0.194 (2)". Rows and columns of averages are left out.
    measure : str or Measure
        What the table prints. "hamming_accuracy" and "subset_accuracy" are turned into their losses.
    source : str, optional
        How tables and the report cite it. By default the file's name.
    percent : bool, optional
        Whether 19.4 stands for 0.194. By default it does if any score exceeds 1 or has a percent sign.
    datasets : {"rows", "columns"}, optional
        By default the names or printed ranks tell, or the results that it is added to; else rows.
    check : bool, default=True
        Refuse scores that seem to have another scale, direction or convention than was said, also when they
        are added to other results.
    sheet, separator : str, optional
        As for `load`.
    """
    if datasets not in (None, "rows", "columns"):
        raise ValueError(f"datasets must be 'rows' or 'columns', not {datasets!r}.")
    reading = _reading(measure)
    shown = quantity(reading.measure)
    given = table if isinstance(table, pd.DataFrame) else Path(table).expanduser()
    where = given if isinstance(given, Path) else "The table"
    printed = read_printed(
        *read_grid(given, sheet, separator),
        lambda title: _fits(_named(title), reading),
        shown.unit == "%",
        where,
    )
    side = datasets or _side_of_datasets(printed)
    printed = printed.transposed() if side == "columns" else printed
    scale = _scale(printed, shown, percent, where)
    assumed = [reported.ROWS] * (side is None)
    if check:
        for doubt in _doubts(printed, scale, reading, shown, percent is None):
            raise DataError(f"{doubt} If all is as it should be, pass check=False.", where)
        if shown.unit == "%" and percent is None and not _says_percent(printed):
            assumed += [reported.PERCENT] if scale > 1 else [reported.SHARES] * shown.lower_is_better
        assumed += [reported.DIRECTION] * (shown.name in ACCURACIES)
        assumed += [reported.CONVENTION] * (f"{shown.name}_empty_0" in measures.BY_NAME)
    cited = source or (given.name if isinstance(given, Path) else "a published table")
    # Rounded, 19.4% and 1 - 0.806 are the same number as 0.194, and so tie with it.
    values = np.round(reading.offset + reading.sign * printed.values / scale, 12)
    folds = []
    for (row, column), value in np.ndenumerate(values):
        score, deviation = (
            {} if np.isnan(number) else {shown.name: float(number)}
            for number in (value, printed.deviations[row, column] / scale)
        )
        origin = Reported(cited, deviation, {shown.name: tuple(assumed)})
        folds.append(Fold(printed.rows[row], printed.columns[column], recorded=score, reported=origin))
    return Results(folds)


def _reading(measure: Wanted) -> Reading:
    if not isinstance(measure, str):
        return Reading(measure.name if measures.BY_NAME.get(measure.name) is measure else measure)
    if advice := _UNCLEAR.get(name_key(measure)):
        raise ValueError(f"A published {measure!r} cannot be taken as it is. {advice}")
    if name_key(measure) not in _READINGS and measure not in COSTS:
        measures.get(measure)  # which lists the names
    return _READINGS.get(name_key(measure), Reading(measure))


def _named(heading: str) -> Reading | None:
    """Return the measure that a heading names, if any."""
    found = [words for words in _READINGS if words in name_key(heading) and words != "coverage"]
    return _READINGS[max(found, key=len)] if found else None


def _fits(named: Reading | None, reading: Reading) -> bool:
    """A heading need not say how empty labels count."""
    if named is None or named.sign != reading.sign:
        return False
    return str(named.measure).partition("_empty")[0] == quantity(reading.measure).name.partition("_empty")[0]


def _side_of_datasets(printed: Printed) -> str | None:
    known, sides = {name_key(name) for name in entries()}, []
    for own in (printed, printed.transposed()):
        by_name = sum(name_key(name) in known for name in own.rows)
        by_name += sum(name_key(name) in _USUAL_LEARNERS for name in own.columns)
        rising, falling = _agreement(own)
        sides.append((by_name, (rising > 0) != (falling > 0)))
    # A corner such as "Method \ Dataset" names the rows first.
    corner = [
        match.start() if (match := words.search(printed.corner)) else np.inf
        for words in (_DATASETS, _LEARNERS)
    ]
    rows, columns = ((names, -place, ranks) for (names, ranks), place in zip(sides, corner, strict=True))
    return None if rows == columns else "rows" if rows > columns else "columns"


def _agreement(printed: Printed) -> tuple[int, int]:
    """Count the pairs within rows whose printed rank rises with the score, and those where it falls."""
    products = [
        np.subtract.outer(v, v) * np.subtract.outer(r, r)
        for v, r in zip(printed.values, printed.ranks, strict=True)
    ]
    return sum(int((own > 0).sum()) for own in products), sum(int((own < 0).sum()) for own in products)


def _says_percent(printed: Printed) -> bool:
    return "%" in printed.heading or bool(printed.in_percent.any())


def _scale(printed: Printed, shown: Quantity, percent: bool | None, where: object) -> int:
    highest = np.nanmax(printed.values)
    if shown.unit != "%":
        if percent or printed.in_percent.any():
            raise DataError(f"{shown.name} is no share, so it cannot be in percent.", where)
        return 1
    if percent is False and printed.in_percent.any():
        raise DataError("its scores have percent signs, but percent=False was passed.", where)
    scale = 100 if percent or (percent is None and (highest > 1 or _says_percent(printed))) else 1
    if highest > scale:
        raise DataError(
            f"it holds {highest:g}, but {shown.name} is at most {scale}{'%' * (scale > 1)}.", where
        )
    return scale


def _doubts(printed: Printed, scale: int, reading: Reading, shown: Quantity, guessed: bool) -> Iterator[str]:
    lower_is_better = shown.lower_is_better == (reading.sign > 0)
    named = _named(printed.heading)
    if named and not _fits(named, reading):
        yield f"it is headed {printed.heading!r}, which is not the measure that was named."
    if not named and lower_is_better and re.search("accuracy", printed.heading, re.IGNORECASE):
        yield f"it is headed {printed.heading!r}, but a loss was named. Do you mean 'subset_accuracy'?"
    rising, falling = _agreement(printed)
    if (falling > 3 * rising) if lower_is_better else (rising > 3 * falling):
        best = "highest" if lower_is_better else "lowest"
        yield f"its ranks put the {best} score first, which does not fit the measure that was named."
    if shown.name in ("hamming_loss", "ranking_loss"):
        middle = np.nanmedian(printed.values)
        if reading.offset + reading.sign * middle / scale > 0.5:
            other = ACCURACIES[shown.name] if lower_is_better else shown.name
            advice = ", or percent=True" * (scale == 1 and lower_is_better)
            yield f"about {middle:g} would be worse than guessing. Do you mean measure={other!r}{advice}?"
    if scale > 1 and guessed:
        for name, values, signed in zip(printed.rows, printed.values, printed.in_percent, strict=True):
            small, large = values[(values > 0) & (values <= 1) & ~signed], values[(values > 1) | signed]
            # A loss may be under 1% on a whole dataset, but a score that is to be high may not.
            if len(small) and (25 * small.min() < np.median(large) if len(large) else not lower_is_better):
                yield (
                    f"it seems to mix percentages with shares, such as {small.min():g} on {name!r}. "
                    "Give all one scale, or pass percent=True."
                )
