"""What a rule model has learned: one example's waterfall, feature importance and label dependencies."""

from typing import Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from workbench.plots import style
from workbench.rules import RuleSet
from workbench.rules.explanation import ScoreExplanation, known_label

_UP, _DOWN = style.COLOURS[:2]


def plot_waterfall(
    explanation: ScoreExplanation, label: str | None = None, max_features: int = 10, ax: Axes | None = None
) -> Axes:
    """Draw how one label's score is built up, from the default rule over the features to the sum.

    Features beyond the `max_features` that move the score most share one bar.
    """
    _check_count(max_features, "max_features")
    scores = explanation.scores
    label = str(scores.idxmax()) if label is None else known_label(label, scores.index)
    names, steps = _steps(explanation, label, max_features)
    ends, rows = steps.cumsum(), np.arange(len(steps) + 1)
    ax = style.axes(ax, 7.5, 1.2 + 0.3 * len(rows))
    colours = [style.GREY, *np.where(steps[1:] > 0, _UP, _DOWN), style.GREY]
    widths, starts = np.append(steps, scores[label]), np.append(ends - steps, 0)
    ax.barh(rows, widths, 0.66, left=starts, color=colours)
    ax.vlines(ends, rows[:-1] + 0.33, rows[1:] - 0.33, color=style.GREY, linewidth=0.8)
    for row, width, start in zip(rows, widths, starts, strict=True):
        place = max(start, start + width), row
        text = ax.annotate(
            f"{width:+.2f}", place, (4, 0), textcoords="offset points", va="center", size="small"
        )
        text.set_bbox({"facecolor": ax.get_facecolor(), "linewidth": 0, "pad": 1})
    ax.axvline(0, color="black", linewidth=0.8, zorder=0.9)
    ax.use_sticky_edges = False
    ax.margins(x=0.12)
    _name_rows(ax, [*(style.plain(name, 40) for name in names), "Score"])
    outcome = "predicted" if explanation.predicted[label] else "not predicted"
    ax.set(title=f"{style.plain(label, 30)} is {outcome} for row {explanation.row}", xlabel="Score")
    return ax


def plot_feature_importance(
    rules: RuleSet, label: str | None = None, max_features: int = 15, ax: Axes | None = None
) -> Axes:
    """Draw the features that matter most for a label, by default on average over the labels."""
    _check_count(max_features, "max_features")
    table = rules.feature_importance()
    if label is None:
        shares = table.sum(axis=1) / max(table.any().sum(), 1)
    else:
        shares = table[known_label(label, table.columns)]
    shown = 100 * shares[shares > 0].nlargest(max_features)
    if shown.empty:
        raise ValueError(f"No rule{'' if label is None else f' for {label!r}'} tests a feature.")
    ax = style.axes(ax, 7.0, 1.2 + 0.26 * len(shown))
    bars = ax.barh(np.arange(len(shown)), shown, 0.7, color=_UP)
    ax.bar_label(bars, fmt="%.1f", padding=3, size="small")
    ax.margins(x=0.08)
    _name_rows(ax, style.plain_names(shown.index))
    ax.set(xlabel="Importance (%)", title="All labels" if label is None else style.plain(label, 40))
    return ax


def plot_label_dependencies(
    rules: RuleSet,
    source: Literal["heads", "conditions"] = "heads",
    max_labels: int = 25,
    ax: Axes | None = None,
) -> Axes:
    """Draw `rules.label_dependencies(source)` for the labels with the strongest ties."""
    _check_count(max_labels, "max_labels")
    table = rules.label_dependencies(source)
    strength = table.abs().to_numpy()
    if not strength.any():
        lack = "speaks of several labels" if source == "heads" else "tests a label"
        raise ValueError(f"No rule of this model {lack}, so its {source} reveal no dependencies.")
    kept = np.sort(np.argsort(-(strength + strength.T).sum(axis=0), kind="stable")[:max_labels])
    values, side = table.to_numpy()[np.ix_(kept, kept)], 4 + 0.08 * len(kept)
    ax = style.axes(ax, side + 1.2, side)
    image = ax.imshow(values, cmap="RdBu", vmin=-1, vmax=1, interpolation="nearest")
    # Printed in grey, the two ends of the scale look alike.
    ax.plot(*np.nonzero(values.T < -0.1), "_", color="black", markersize=4)
    ax.figure.colorbar(image, cax=ax.inset_axes((1.04, 0, 0.04, 1)), label="← opposite     alike →")
    names = style.plain_names(table.index[kept], 20)
    ax.set_xticks(range(len(kept)), names, rotation=90, fontsize="small")
    ax.set_yticks(range(len(kept)), names, fontsize="small")
    part = f" ({len(kept)} of {len(table)} labels)" if len(kept) < len(table) else ""
    ax.set_title(("Labels that share heads" if source == "heads" else "Labels as conditions") + part)
    if source == "conditions":
        ax.set(ylabel="Tested in the body", xlabel="Predicted by the head")
    return ax


def _steps(explanation: ScoreExplanation, label: str, most: int) -> tuple[list[str], np.ndarray]:
    parts: pd.Series = explanation.by_feature()[label]
    features = parts.iloc[1:][parts.iloc[1:] != 0].sort_values(key=abs, ascending=False, kind="stable")
    shown, rest = features.iloc[:most], features.iloc[most:]
    names, steps = ["Default rule", *map(explanation.value_text, shown.index)], [parts.iloc[0], *shown]
    if len(rest):
        names.append(f"{len(rest):,} other feature{'s' * (len(rest) > 1)}")
        steps.append(rest.sum())
    return names, np.array(steps)


def _name_rows(ax: Axes, names: list[str]) -> None:
    ax.set_yticks(range(len(names)), names)
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0)
    style.frame(ax, "x")


def _check_count(count: int, name: str) -> None:
    if count < 1:
        raise ValueError(f"{name} must be at least 1, not {count!r}.")
