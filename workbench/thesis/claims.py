"""What a study concludes: verdicts on the thesis's claims, and printed values beside measured ones."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from importlib import resources

import numpy as np
import pandas as pd

from workbench.common import html
from workbench.experiments.results import Results

FOLDS = "one standard deviation between folds"
_ROUNDING = 0.00501  # tables are printed with two decimals


def printed(table: str, *keys: str) -> pd.DataFrame:
    """Return a table such as "table-6.1" as it was published, indexed by these columns or by dataset."""
    with (resources.files(__package__) / "printed" / f"{table}.csv").open(encoding="utf-8") as file:
        frame = pd.read_csv(file)
    keys = keys or ("dataset",)
    return frame.fillna(dict.fromkeys(keys, "")).set_index(list(keys))


@dataclass(frozen=True)
class Text:
    """Markdown that a notebook renders and a terminal prints."""

    markdown: str

    def __repr__(self) -> str:
        return self.markdown

    def _repr_markdown_(self) -> str:
        return self.markdown


def markdown_table(head: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [" | ".join(str(cell).replace("|", r"\|") for cell in row) for row in (head, *rows)]
    return "\n".join([f"| {lines[0]} |", "|---" * len(head) + "|", *(f"| {line} |" for line in lines[1:])])


@dataclass(frozen=True)
class Claim:
    """A statement of the thesis in our words, whether the run bears it out, and the numbers that decide it.

    `holds` is None if the run cannot decide it. `our_difference` names what our implementation does
    otherwise, if that can explain a failure. A claim that is `beyond` the thesis is our own.
    """

    statement: str
    holds: bool | None
    evidence: str
    our_difference: str = ""
    beyond: bool = False

    @property
    def verdict(self) -> str:
        if self.holds is None:
            return "not testable at this scale"
        if self.holds:
            return "holds"
        return "differs in our implementation" if self.our_difference else "does not hold"


def verdict_tables(claims: Sequence[Claim]) -> str:
    """Return the thesis's claims and our own, each with its own count of verdicts."""
    parts = []
    for heading, beyond in (("Claim", False), ("Beyond the thesis", True)):
        if own := [claim for claim in claims if claim.beyond == beyond]:
            rows = [(claim.statement, f"**{claim.verdict}**", _reasons(claim)) for claim in own]
            counts = ", ".join(f"{verdict} {n}" for verdict, n in Counter(c.verdict for c in own).items())
            parts += [
                markdown_table([heading, "Verdict", "Evidence"], rows),
                f"Of these {len(own)}: {counts}.",
            ]
    return "\n\n".join(parts)


def _reasons(claim: Claim) -> str:
    is_explained = claim.our_difference and claim.holds is not None and not claim.holds
    return f"{claim.evidence}. {claim.our_difference}" if is_explained else claim.evidence


def mostly(statement: str, cases: pd.Series, unit: str = "datasets") -> Claim:
    """Decide a claim of a tendency: it must be true of more than half of the cases."""
    return Claim(statement, bool(cases.mean() > 0.5) if len(cases) else None, _tally(cases, unit))


def always(statement: str, cases: pd.Series, unit: str = "datasets") -> Claim:
    """Decide a claim without exceptions."""
    return Claim(statement, bool(cases.all()) if len(cases) else None, _tally(cases, unit))


def if_broad(claim: Claim, n_run: int, n_published: int) -> Claim:
    """Withhold the verdict on a claim about several datasets unless more than half as many were run."""
    if 2 * n_run > n_published:
        return claim
    return replace(claim, holds=None, evidence=f"{claim.evidence}, on only {n_run} of {n_published} datasets")


def _tally(cases: pd.Series, unit: str) -> str:
    if cases.empty:
        return "nothing that it speaks of was run"
    failing = [_named(key) for key, holds in cases.items() if not holds]
    exceptions = f"; not of {', '.join(failing)}" if 0 < len(failing) <= 4 and cases.any() else ""
    return f"true of {cases.sum()} of {len(cases)} {unit}{exceptions}"


def _named(key: object) -> str:
    return " / ".join(str(part) for part in key if part != "") if isinstance(key, tuple) else str(key)


def listed(values: pd.Series, digits: int = 2) -> str:
    return ", ".join(f"{_named(key)} {value:.{digits}f}" for key, value in values.items())


@dataclass(frozen=True, eq=False)
class SideBySide:
    """One printed table beside ours. Its rows are those that were run, and it may have further columns.

    Attributes
    ----------
    deviation : DataFrame, optional
        How far a value may be off by chance, as `yardstick` describes. None if that is unknown.
    """

    title: str
    published: pd.DataFrame
    measured: pd.DataFrame
    deviation: pd.DataFrame | None = None
    yardstick: str = FOLDS
    digits: int = 2

    def to_frame(self) -> pd.DataFrame:
        """Return a row per value: `published`, `measured`, `deviation` and `gap`."""
        parts = {"published": self.published, "measured": self.measured, "deviation": self.deviation}
        cells = {
            name: np.nan if part is None else part.reindex_like(self.measured).to_numpy(float).ravel()
            for name, part in parts.items()
        }
        index = pd.MultiIndex.from_product(
            [list(map(_named, self.measured.index)), list(map(_named, self.measured.columns))],
            names=["row", "column"],
        )
        frame = pd.DataFrame(cells, index=index)
        return frame.assign(gap=frame.measured - frame.published)

    def to_csv(self) -> str:
        return self.to_frame().to_csv(lineterminator="\n")

    def summary(self) -> str:
        """Say how close the two tables are."""
        both = self.to_frame().dropna(subset="gap")
        if both.empty:
            return f"{self.title}: none of the printed values was measured."
        worst = both.iloc[both.gap.abs().argmax()]
        within = f"{len(both)} values were measured"
        if self.deviation is not None:
            within = f"{len(both) - _is_off(both).sum()} of {len(both)} values lie within {self.yardstick}"
        if not both.gap.any():
            return f"{self.title}: all {len(both)} values are as printed."
        return (
            f"{self.title}: {within}. The median gap is {both.gap.abs().median():.2f}; the largest is at "
            f"{_named(worst.name)} ({self._number(worst.measured)} against {self._number(worst.published)})."
        )

    def __repr__(self) -> str:
        return f"{self._heading()}\n{self._cells().to_string()}"

    def _repr_html_(self) -> str:
        cells = self._cells()
        rows = [[_named(name), *row] for name, row in cells.iterrows()]
        table = html.table(["", *map(_named, cells.columns)], rows, range(1, cells.shape[1] + 1))
        return html.display(table, title=self._heading())

    def _heading(self) -> str:
        mark = "" if self.deviation is None else f"; † marks a gap above {self.yardstick}"
        return f"{self.title}: measured (published){mark}"

    def _cells(self) -> pd.DataFrame:
        frame = self.to_frame()
        cells = [
            self._number(ours) + ("" if np.isnan(theirs) else f" ({self._number(theirs)})") + " †" * off
            for ours, theirs, off in zip(frame.measured, frame.published, _is_off(frame), strict=True)
        ]
        return pd.DataFrame(
            np.reshape(cells, self.measured.shape), self.measured.index, self.measured.columns
        )

    def _number(self, value: float) -> str:
        if np.isnan(value):
            return "–"
        return f"{value:.{self.digits if self.digits or value == round(value) else 2}f}"


def _is_off(frame: pd.DataFrame) -> pd.Series:
    return frame.gap.abs() > frame.deviation + _ROUNDING


def scores_beside(
    title: str, table: str, results: Results, columns: Sequence[str] | None = None, yardstick: str = FOLDS
) -> SideBySide:
    """Set a printed table, whose rows are measures and datasets, beside the same means of `results`."""
    published = printed(table, "measure", "dataset")
    measures = published.index.unique("measure")
    measured, deviation = (
        100 * pd.concat({name: statistic(name, strict=False) for name in measures}, names=["measure"])
        for statistic in (results.table, results.deviations)
    )
    return SideBySide(title, published, measured.reindex(columns=columns), deviation, yardstick)
