"""How many rules are needed: a cross-validated measure against the number of conditions."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

import workbench
from workbench import measures
from workbench.common import html
from workbench.common.files import StrPath
from workbench.common.listing import counted
from workbench.common.seeding import seeded
from workbench.data.dataset import Dataset
from workbench.data.splits.folds import is_count, split, with_groups
from workbench.evaluation.quantities import quantity
from workbench.experiments.comparison import compare
from workbench.experiments.inputs import as_loaded
from workbench.learners.base import RuleLearner
from workbench.rules.judging.shortening import order_of_need

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_SIZES = 30  # at which a larger model is measured, evenly on a logarithmic scale


class Shortener:
    """Cuts a fitted model down, by what its training data says alone."""

    def __init__(self, model: RuleLearner, train: Dataset) -> None:
        self._model, self.train = model, model._encoded(train)
        self._order = order_of_need(model.rules_, self.train)
        self.conditions = model.rules_.body_lengths()[self._order].cumsum()  # of 1, 2, ... rules

    def fitting_in(self, n_conditions: Any) -> Any:
        return np.searchsorted(self.conditions, n_conditions, "right")

    def kept(self, n_rules: int) -> np.ndarray:
        """Return the positions of the rules that a model of this many has."""
        return np.sort(self._order[:n_rules])

    def model(self, n_rules: int) -> RuleLearner:
        kept = self.kept(n_rules)
        return self._model._with(self._model.rules_.take(kept), kept)._renewed(self.train)


@dataclass(frozen=True, eq=False, repr=False)
class SizeCurve:
    """What `size_curve` returns.

    Attributes
    ----------
    table : DataFrame
        A row per size, indexed by `n_conditions`: `n_rules` with the default rule, the measure's mean over
        the folds as `held_out`, its `standard_error`, and its value on the `training` data.
    measure : Measure
    """

    table: pd.DataFrame
    measure: measures.Measure
    _shortener: Shortener

    @property
    def suggested(self) -> int:
        """The fewest conditions whose mean is within one standard error of the best mean."""
        losses = self.table["held_out"] * (1 if self.measure.lower_is_better else -1)
        margin = np.nan_to_num(self.table["standard_error"][losses.idxmin()])
        return int((losses <= losses.min() + margin).idxmax())

    def model(self, n_conditions: int | None = None, *, n_rules: int | None = None) -> Any:
        """Return the model of all the data, cut to at most this size; by default to the `suggested` one."""
        if n_rules is None:
            if not is_count(size := self.suggested if n_conditions is None else n_conditions, 0):
                raise ValueError(f"n_conditions must be a whole number from 0, not {size!r}.")
            return self._shortener.model(self._shortener.fitting_in(size))
        if n_conditions is not None or not is_count(n_rules, 1):
            raise ValueError("Give either n_conditions, or n_rules as a whole number of at least 1.")
        return self._shortener.model(n_rules)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the measure against the number of conditions, and mark the suggested size."""
        return workbench.plots.curves.draw_size_curve(self.table, self.measure, self.suggested, ax)

    def _display(self) -> tuple[str, pd.DataFrame]:
        shown, n_rules = quantity(self.measure), self.table["n_rules"][self.suggested]
        size = f"{counted(n_rules, 'rule')} with {counted(self.suggested, 'condition')}"
        title = f"{shown.heading} by size. The least within one standard error of the best: {size}."
        values = self.table[["held_out", "standard_error", "training"]] * shown.scale
        return title, self.table[["n_rules"]].join(values.map(f"{{:.{shown.digits}f}}".format)).reset_index()

    def __repr__(self) -> str:
        title, table = self._display()
        return f"{title}\n{table.to_string(index=False)}"

    def _repr_html_(self) -> str:
        title, table = self._display()
        return html.display(html.table(list(table), table.to_numpy().tolist(), range(5)), title=title)


def size_curve(
    learner: Any,
    data: Any,
    measure: str | measures.Measure = "hamming_loss",
    folds: Any = 5,
    *,
    groups: Any = None,
    random_state: int = 0,
    n_jobs: int | None = None,
    store: StrPath | None = None,
    progress: bool = True,
) -> SizeCurve:
    """Cross-validate a rule learner at every size, for the price of one fit per fold and one on all rows.

    Each model is cut down without a look at its test rows. Boosted rules keep their order. A list keeps the
    rules that save the most training mistakes per condition, or its first ones if their order matters.

    Parameters
    ----------
    learner : SeCo, Boomer or another rule learner
        Its own parameters set the largest size.
    data : name, path, Dataset or (X, Y)
    measure : str or Measure, default="hamming_loss"
    folds, groups, random_state, n_jobs, store, progress
        As for `compare`.

    Examples
    --------
    >>> import workbench as wb
    >>> curve = wb.size_curve(wb.SeCo(), "weather", folds=2)
    >>> curve.model(n_conditions=1).rules_.n_conditions
    1
    """
    if not isinstance(learner, RuleLearner):
        raise ValueError(f"size_curve needs a rule learner such as wb.SeCo(), not {learner!r}.")
    learner._check_parameters()
    measure, data = measures.get(measure), with_groups(as_loaded(data, groups=groups), groups)
    options: dict[str, Any] = {"n_jobs": n_jobs, "store": store, "progress": progress}
    parts = split(data, folds, random_state=random_state)
    # A splitter might not give the same folds twice.
    folds = folds if is_count(folds, 2) else [(part.train, part.test) for part in parts]
    results = compare(learner, data, folds, random_state=random_state, keep_models=True, **options)
    results.require_complete()
    whole = Shortener(seeded(learner, random_state).set_params(progress=progress).fit(data), data)
    sizes = np.unique(np.append(0, whole.conditions))
    if len(sizes) > MOST_SIZES:
        wanted = np.geomspace(sizes[1], sizes[-1], MOST_SIZES - 1).round()
        sizes = np.unique(np.append(0, sizes[np.searchsorted(sizes, wanted)]))

    def curve(shortener: Shortener, rows: Dataset) -> list[float]:
        models = (shortener.model(n_rules) for n_rules in shortener.fitting_in(sizes))
        return [measure.of(model._outcome(rows, measure)) for model in models]

    curves = []
    for model, part in zip(results.models(), parts, strict=True):
        test = model._aligned(data.subset(part.test))
        curves.append(curve(Shortener(model, data.subset(part.train)), test))
    held_out = pd.DataFrame(curves, columns=sizes)
    if held_out.isna().to_numpy().all():
        raise ValueError(f"{measure.name} is undefined on every fold.")
    table = {
        "n_rules": whole.fitting_in(sizes),
        "held_out": held_out.mean(),
        "standard_error": held_out.sem(),
        "training": curve(whole, whole.train),
    }
    return SizeCurve(pd.DataFrame(table).rename_axis("n_conditions"), measure, whole)
