"""Verdicts that must stand out from the noise between runs.

Times, ratios and gaps are tables with a row per case and a column per run. A *finding* says for each case
whether something is true of it, or holds NA if the runs cannot tell.
"""

import pandas as pd

from workbench.thesis.claims import Claim, listed

LEAST_RUNS, LEAST_SECONDS = 3, 1.0
MARGIN = 1.05  # "faster" is by more than this
RULE = (
    f"A verdict on times needs {LEAST_RUNS} runs of a second or more, each on a fold of its own, and is "
    "withheld if their ratios lie on both sides of the threshold. "
    f'"Faster" means by more than {MARGIN - 1:.0%}.'
)


def means(runs: pd.DataFrame, column: str = "seconds") -> pd.DataFrame:
    """Return the means over the folds, with a row per dataset and a column per variant."""
    table = runs[column].groupby(["dataset", "variant"]).mean().unstack()
    return table.loc[runs.index.unique("dataset"), runs.index.unique("variant")].rename_axis(columns=None)


def by_run(runs: pd.DataFrame, variant: str, column: str) -> pd.DataFrame:
    """Return a variant's values by dataset and fold."""
    own = runs[column][runs.index.get_level_values("variant") == variant].droplevel("variant").unstack("fold")
    return own.reindex(index=runs.index.unique("dataset"), columns=runs.index.unique("fold")).astype(float)


def times(runs: pd.DataFrame, variant: str, column: str = "seconds") -> pd.DataFrame:
    """As `by_run`, but missing where a run was too short."""
    is_long = by_run(runs, variant, "seconds") * by_run(runs, variant, "fits") >= LEAST_SECONDS - 1e-6
    return by_run(runs, variant, column).where(is_long)


def below_on_average(gaps: pd.DataFrame, limit: float) -> pd.Series:
    """Find the cases whose mean gap is below the limit, and those that miss it by two standard errors."""
    excess = gaps.mean(axis="columns") - limit
    is_clear = (excess < 0) | (excess >= 2 * gaps.sem(axis="columns"))
    return (excess < 0).astype("boolean").where(is_clear & (gaps.count(axis="columns") >= LEAST_RUNS))


def above(ratios: pd.DataFrame, threshold: float = MARGIN) -> pd.Series:
    """Find the cases in which every run lies above the threshold, and those in which none does."""
    is_above, is_not = ratios.min(axis="columns") > threshold, ratios.max(axis="columns") <= threshold
    return is_above.astype("boolean").where(
        (is_above | is_not) & (ratios.count(axis="columns") >= LEAST_RUNS)
    )


def in_every(statement: str, finding: pd.Series, values: pd.Series, unit: str = "datasets") -> Claim:
    """Decide a claim without exceptions. The `values` are its evidence."""
    holds = finding.all(skipna=False) if len(finding) else pd.NA
    return Claim(statement, None if holds is pd.NA else bool(holds), _evidence(finding, values, unit))


def in_most(statement: str, finding: pd.Series, values: pd.Series, unit: str = "datasets") -> Claim:
    """Decide a claim about more than half of the cases, unless the undecided ones could tip it."""
    at_least, at_most = (bool(2 * finding.fillna(guess).sum() > len(finding)) for guess in (False, True))
    holds = at_least if len(finding) and at_least == at_most else None
    return Claim(statement, holds, _evidence(finding, values, unit))


def _evidence(finding: pd.Series, values: pd.Series, unit: str) -> str:
    values = values.reindex(finding.index).dropna()
    if values.empty:
        return "nothing that it speaks of was run"
    shown = listed(values) if len(values) <= 5 else f"{values.min():.2f} to {values.max():.2f}"
    counts = f"true of {finding.sum()}, false of {(~finding).sum()} and undecided for {finding.isna().sum()}"
    return f"{counts} {unit} ({shown})"
