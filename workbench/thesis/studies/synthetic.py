"""Section 6.6: four kinds of boosted rules under three kinds of label dependence."""

from collections.abc import Iterator
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

import workbench as wb
from workbench.data.named.synthetic import Dependence
from workbench.thesis.claims import Claim, SideBySide, listed
from workbench.thesis.drawing import draw_curves, drop_legend, panels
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


def boomer_variants(**settings: Any) -> dict[str, Any]:
    """Return the four learners of section 6.6."""
    shared = AS_PUBLISHED | {"instance_sampling": "with-replacement", "progress": False} | settings
    return {name: wb.Boomer(**variant, **shared) for name, variant in VARIANTS.items()}


class Synthetic(Reproduction):
    """Figures 6.1 and 6.2."""

    name = "synthetic"
    title = "Section 6.6: synthetic data"
    full_core_hours = 0.03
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
            train, test = (
                wb.data.make_synthetic(kind, self.setup["examples"], random_state=s) for s in (0, 1)
            )
            for name, learner in boomer_variants().items():
                jobs[kind, name] = partial(wb.loss_trajectories, {name: learner}, train, test, stages)
        return self.tabulate(jobs, ["dependence", "variant"]).drop(columns="variant")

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
            paths = self.trajectories[self.trajectories.dependence == kind]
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

    def _final(self) -> pd.DataFrame:
        return self.trajectories.groupby(["dependence", "learner"], sort=False)[LOSSES].last()

    def _rules_to_converge(self, kind: str) -> pd.Series:
        """Count the rules that make nine tenths of the way from the default rule to the lowest loss."""
        paths = self.trajectories[self.trajectories.dependence == kind]
        losses = paths.pivot(index="n_rules", columns="learner", values="subset_01_loss")
        return (losses <= 0.1 * losses.iloc[0] + 0.9 * losses.min()).idxmax()[list(VARIANTS)]

    def _claims(self) -> Iterator[Claim]:
        final = 100 * self._final().subset_01_loss

        def better(statement: str, values: pd.Series, pairs: list[tuple[str, str]], digits: int = 2) -> Claim:
            unit = "subset 0/1 loss" if digits else "rules for 90% of the fall in subset 0/1 loss"
            holds = all(values[first] < values[second] for first, second in pairs)
            return Claim(statement, holds, f"{unit}: {listed(values, digits)}")

        single_first = [(f"{loss} single", f"{loss} multi") for loss in ("l.w.", "ex.w.")]
        yield better(
            "With independent labels, single-label rules end lower.", final["independent"], single_first
        )
        yield Claim(
            "Under marginal dependence all variants end alike (within 2 points).",
            bool(np.ptp(final["marginal"]) < 2),
            f"subset 0/1 loss: {listed(final['marginal'])}",
        )
        speed = self._rules_to_converge("marginal")
        yield better("There, multi-label rules converge sooner.", speed, [p[::-1] for p in single_first], 0)
        yield Claim(
            "There, ex.w. multi needs two rules after the default rule, and ex.w. single six.",
            bool(speed["ex.w. multi"] <= 3 and speed["ex.w. single"] <= 7),
            f"with the default rule: {listed(speed[['ex.w. multi', 'ex.w. single']], 0)}",
        )
        yield better(
            "Under conditional dependence the example-wise loss ends lower.",
            final["conditional"],
            [(f"ex.w. {head}", f"l.w. {head}") for head in ("single", "multi")],
        )
