"""What a rule model has learned: one example's waterfall, feature importance and label dependencies."""

from typing import Literal

import numpy as np
from matplotlib.axes import Axes

from workbench.plots import style
from workbench.plots.bars import name_rows
from workbench.rules import RuleSet
from workbench.rules.explanation import ScoreExplanation, known_label


def plot_waterfall(
    explanation: ScoreExplanation, label: str | None = None, max_features: int = 10, ax: Axes | None = None
) -> Axes:
    """Draw how one label's score is built up, from the default rule over the features to the sum.

    Features beyond the `max_features` that move the score most share one bar.
    """
    return explanation.plot(label, max_features, ax)


def plot_feature_importance(
    rules: RuleSet, label: str | None = None, max_features: int = 15, ax: Axes | None = None
) -> Axes:
    """Draw the features that matter most for a label, by default on average over the labels."""
    style.check_count(max_features, "max_features")
    table = rules.feature_importance()
    if label is None:
        shares = table.sum(axis=1) / max(table.any().sum(), 1)
    else:
        shares = table[known_label(label, table.columns)]
    shown = 100 * shares[shares > 0].nlargest(max_features)
    if shown.empty:
        raise ValueError(f"No rule{'' if label is None else f' for {label!r}'} tests a feature.")
    names = style.plain_names(shown.index, 40)
    ax = style.axes(ax, 7.0, 1.2 + style.row_height(names) * len(shown))
    bars = ax.barh(np.arange(len(shown)), shown, 0.7, color=style.COLOURS[0])
    ax.bar_label(bars, fmt="%.1f", padding=3, size="small")
    ax.margins(x=0.08)
    name_rows(ax, names)
    ax.set(xlabel="Importance (%)", title="All labels" if label is None else style.plain(label, 40))
    return ax


def plot_label_dependencies(
    rules: RuleSet,
    source: Literal["heads", "conditions"] = "heads",
    max_labels: int = 25,
    ax: Axes | None = None,
) -> Axes:
    """Draw `rules.label_dependencies(source)` for the labels with the strongest ties."""
    style.check_count(max_labels, "max_labels")
    table = rules.label_dependencies(source)
    strength = table.abs().to_numpy()
    if not strength.any():
        lack = "speaks of several labels" if source == "heads" else "tests a label"
        raise ValueError(f"No rule of this model {lack}, so its {source} reveal no dependencies.")
    kept = np.sort(np.argsort(-(strength + strength.T).sum(axis=0), kind="stable")[:max_labels])
    names = style.plain_names(table.index[kept], 40)
    values, side = table.to_numpy()[np.ix_(kept, kept)], style.matrix_side(names, 4 + 0.08 * len(kept))
    ax = style.axes(ax, side + 1.2, side)
    style.draw_matrix(ax, values, "← opposite     alike →", cmap="RdBu", vmin=-1, vmax=1)
    ax.set_xticks(range(len(kept)), names, rotation=90, fontsize="small")
    ax.set_yticks(range(len(kept)), names, fontsize="small")
    part = f" ({len(kept)} of {len(table)} labels)" if len(kept) < len(table) else ""
    ax.set_title(("Labels that share heads" if source == "heads" else "Labels as conditions") + part)
    if source == "conditions":
        ax.set(ylabel="Tested in the body", xlabel="Predicted by the head")
    return ax
