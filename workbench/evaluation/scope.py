"""Which learners and datasets a ranking covers, and which of its scores are quoted from a paper."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Self

import pandas as pd

from workbench.common.listing import listing

REPORTED = " (reported)"


@dataclass(frozen=True)
class Scope:
    """Gaps that are nobody's failure. It travels with a table from `Results.table`, in its `attrs`.

    Attributes
    ----------
    reported : dict of {learner: source}
    lacking : list of str
        The learners that have no such measure, as BR has no number of rules.
    only_reported : list of str
        The datasets on which nothing was run.
    left_out : list of str
        Sentences that name what `rankable` has removed.
    """

    reported: Mapping[str, str] = field(default_factory=dict)
    lacking: list[str] = field(default_factory=list)
    only_reported: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, table: pd.DataFrame) -> Self:
        scope = cls(**json.loads(table.attrs.get("scope", "{}")))
        return replace(scope, reported={n: own for n, own in scope.reported.items() if n in table.columns})

    def attach(self, table: pd.DataFrame) -> pd.DataFrame:
        table.attrs["scope"] = json.dumps(asdict(self))
        return table

    def label(self, learner: object) -> str:
        """Return the name under which a learner is shown."""
        return (
            f"{str(learner).removesuffix(REPORTED)}{REPORTED}" if learner in self.reported else str(learner)
        )

    def labels(self, learners: Iterable[object]) -> list[str]:
        return list(map(self.label, learners))

    def credit(self) -> list[str]:
        """Return a sentence per source."""
        return [
            f"Reported in {source}, and not run here: "
            f"{_names(n.removesuffix(REPORTED) for n, own in self.reported.items() if own == source)}."
            for source in dict.fromkeys(self.reported.values())
        ]


def rankable(table: pd.DataFrame) -> pd.DataFrame:
    """Return a table without the gaps that its `Scope` excuses. Those from failed folds remain.

    A paper's gap costs the dataset, or else the learner if that has gaps on most of the paper's datasets.
    """
    scope = Scope.of(table)
    if not (scope.reported or scope.lacking):
        return table
    known = table.notna()
    lacking = [name for name in table.columns if name in scope.lacking and not known[name].all()]
    reported = known[list(scope.reported)]
    if table.shape[1] > len(lacking) + len(scope.reported):
        reported = reported.drop(index=scope.only_reported, errors="ignore")
    counts, n_covered = reported.sum(), reported.any(axis="columns").sum()
    lacking += counts.index[(counts == 0) | (2 * counts < n_covered)].tolist()
    rows = reported.index[reported.drop(columns=lacking, errors="ignore").all(axis="columns")]
    notes = [f"Left out of the ranking, for lack of values: {_names(scope.labels(lacking))}."] * bool(lacking)
    if others := [name for name in table.index if name not in rows]:
        notes.append(
            f"Left out of the ranking, because not every learner has a value there: {_names(others)}."
        )
    return replace(scope, left_out=[*scope.left_out, *notes]).attach(table.loc[rows].drop(columns=lacking))


def _names(names: Iterable[object]) -> str:
    return listing(names, None, " and ")
