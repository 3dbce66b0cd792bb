"""Section 6.6: four kinds of boosted rules under three kinds of label dependence."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

import workbench as wb
from workbench.data import Dataset
from workbench.data.named.synthetic import Dependence
from workbench.thesis.claims import Claim, SideBySide, listed
from workbench.thesis.drawing import draw_curves, drop_legend, panels
from workbench.thesis.estimating import Part
from workbench.thesis.study import AS_PUBLISHED, Reproduction

if TYPE_CHECKING:
    from matplotlib.figure import Figure

NOISE, N_LABELS = 0.1, 6
LOSSES = ["hamming_loss", "subset_01_loss"]
_SEPARATE_FLIPS = (NOISE, 1 - (1 - NOISE) ** N_LABELS)
BAYES: dict[Dependence, tuple[float, float]] = {
    "independent": _SEPARATE_FLIPS,
    "marginal": _SEPARATE_FLIPS,
    "conditional": (NOISE, NOISE),
}
VARIANTS = {
    "l.w. single": {"loss": "label-wise", "head": "single"},
    "l.w. multi": {"loss": "label-wise", "head": "complete"},
    "ex.w. single": {"loss": "example-wise", "head": "single"},
    "ex.w. multi": {"loss": "example-wise", "head": "complete"},
}
# The exact search has these anyway. The fast one would choose its own, and so be no twin.
_THESIS_DEFAULTS = {"shrinkage": 0.3, "l2": 1.0, "max_features": "log2", "min_gain": 0.0}
_OUR_ANGLES = "We had to choose the angles between the boundaries, and with smaller ones it holds."


def boomer_variants(**settings: Any) -> dict[str, Any]:
    """Return the four learners of section 6.6."""
    shared = AS_PUBLISHED | _THESIS_DEFAULTS | {"instance_sampling": "with-replacement", "progress": False}
    return {name: wb.Boomer(**variant, **shared | settings) for name, variant in VARIANTS.items()}


class Synthetic(Reproduction):
    """Figures 6.1 and 6.2."""

    name = "synthetic"
    title = "Section 6.6: synthetic data"
    saved_tables = ("trajectories",)
    setups: ClassVar = {
        "full": {"examples": 10_000, "rules": 1000},
        "laptop": {},
        "smoke": {"examples": 300, "rules": 16},
    }
    departures = (
        "The thesis gives neither the angles between the labels' boundaries nor the shrinkage and L2 weight "
        "of these curves. We use the angles of `make_synthetic`, and 0.3 and 1.",
    )

    @cached_property
    def trajectories(self) -> pd.DataFrame:
        """Test losses by kind of dependence, learner and number of rules."""
        n_rules = self.setup["rules"]
        stages = sorted(
            {*range(1, min(n_rules, 16)), *np.geomspace(1, n_rules, 40).round().astype(int).tolist()}
        )
        stages = sorted({*stages, *(2**power for power in range(n_rules.bit_length()))})
        jobs = {}
        for kind in BAYES:
            train, test = self._sample(kind, 0), self._sample(kind, 1)
            for name, learner in boomer_variants().items():
                jobs[kind, name] = partial(wb.loss_trajectories, {name: learner}, train, test, stages)
        table = self.tabulate(jobs, ["dependence", "variant"])
        return table.set_index(["dependence", "learner", "n_rules"])[LOSSES]

    def parts(self) -> Iterator[Part]:
        few = min(self.setup["rules"], 20)
        for kind in BAYES:
            for name, learner in boomer_variants(n_rules=few, random_state=0).items():
                yield Part(name, partial(learner.fit, self._sample(kind, 0)), self.setup["rules"] / few)

    def figure_6_1(self) -> "Figure":
        scores = np.linspace(-4, 4, 97)
        losses = {f"y = {y}": np.logaddexp(0, -y * scores) for y in (-1, 1)}
        figure, (ax,) = panels(1, 1, 5, 3)
        draw_curves(ax, pd.DataFrame(losses, scores), xlabel="Score", ylabel="Logistic loss (6.15)")
        return figure

    def figure_6_2(self) -> "Figure":
        """Draw the whole trajectories on the left, and their ends on the right."""
        figure, axes = panels(3, 2, 5.6, 3.5)
        for (kind, optimum), whole, end in zip(BAYES.items(), axes[::2], axes[1::2], strict=True):
            paths = self.trajectories.loc[kind].reset_index()
            wb.plots.plot_trajectories(paths, optimum=optimum, ax=whole).set_title(f"{kind.capitalize()}")
            drop_legend(whole)
            late = paths[paths.n_rules >= paths.n_rules.max() // 15]
            wb.plots.plot_trajectories(late, optimum=optimum, ax=end)
            end.set_title(f"{kind.capitalize()}, from {late.n_rules.min()} rules on")
        return figure

    def against_published(self) -> list[SideBySide]:
        """The thesis prints only the Bayes-optimal losses, which no learner is expected to reach."""
        measured = 100 * self._final().stack().unstack("learner")[list(VARIANTS)]
        optima = pd.DataFrame(BAYES, LOSSES).T.stack()
        published = 100 * pd.DataFrame(dict.fromkeys(VARIANTS, optima))
        return [SideBySide("Final losses against the Bayes-optimal ones", published, measured)]

    def _sample(self, kind: Dependence, seed: int) -> Dataset:
        return wb.data.make_synthetic(kind, self.setup["examples"], random_state=seed)

    def _final(self) -> pd.DataFrame:
        return self.trajectories.groupby(["dependence", "learner"], sort=False)[LOSSES].last()

    def _rules_to_converge(self, kind: str) -> pd.Series:
        """Count the rules that make nine tenths of the way from the default rule to the lowest loss."""
        losses = self.trajectories.loc[kind].subset_01_loss.unstack("learner")
        return (losses <= 0.1 * losses.iloc[0] + 0.9 * losses.min()).idxmax()[list(VARIANTS)]

    def _claims(self) -> Iterator[Claim]:
        final, speed = 100 * self._final(), self._rules_to_converge("marginal")

        def ends(statement: str, kind: str, holds: Callable[[pd.DataFrame], Any]) -> Claim:
            own = final.loc[kind]
            evidence = f"Hamming: {listed(own.hamming_loss)}; subset 0/1: {listed(own.subset_01_loss)}"
            return Claim(statement, bool(np.all(holds(own))), evidence)

        def lower(first: str, second: str) -> Callable[[pd.DataFrame], Any]:
            return lambda own: (
                own.filter(like=first, axis=0).to_numpy() < own.filter(like=second, axis=0).to_numpy()
            )

        def by_speed(statement: str, holds: Any, difference: str = "") -> Claim:
            evidence = (
                f"rules, with the default rule, for 90% of the fall in subset 0/1 loss: {listed(speed, 0)}"
            )
            return Claim(statement, bool(holds), evidence, difference)

        statement = "With independent labels, single-label rules end lower in both losses."
        yield ends(statement, "independent", lower("single", "multi"))
        statement = "Under marginal dependence all variants end alike (within 2 points)."
        yield ends(statement, "marginal", lambda own: own.max() - own.min() < 2)
        lw_single, lw_multi, single, multi = speed
        yield by_speed("There, multi-label rules converge sooner.", lw_multi < lw_single and multi < single)
        yield by_speed("There, ex.w. multi needs two rules after the default rule.", multi <= 3, _OUR_ANGLES)
        yield by_speed("There, ex.w. single needs six.", single <= 7)
        statement = "There, the label-wise loss takes much longer (twice the rules or more)."
        yield by_speed(statement, lw_single >= 2 * single and lw_multi >= 2 * multi)
        statement = "Under conditional dependence the example-wise loss ends lower in both losses."
        yield ends(statement, "conditional", lower("ex.w.", "l.w."))
