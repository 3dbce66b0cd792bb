"""The lattice of a body's heads (Figure 5.5; slides 3.9 to 3.11)."""

from typing import TYPE_CHECKING

import pandas as pd

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LOOKS = {"best": ("#F0C987", "-"), "rated": ("#CFE5F5", "-"), "pruned": ("white", ":")}


def draw_lattice(ax: "Axes", lattice: pd.DataFrame, title: str) -> None:
    """Draw what `wb.head_lattice` returns as a tree. Pruned heads are dotted, and the result is bold."""
    is_leaf = ~lattice.index.isin(lattice.parent)
    places = dict(zip(lattice.index[is_leaf], range(is_leaf.sum()), strict=True))
    across: dict[str, float] = dict(places)
    for head in [*lattice.index[~is_leaf][::-1], "∅"]:
        across[head] = pd.Series(across)[lattice.index[lattice.parent == head]].mean()
    ax.text(across["∅"], 0, "∅", ha="center", va="center", bbox={"boxstyle": "round", "facecolor": "white"})
    for head, row in lattice.iterrows():
        colour, dashes = _LOOKS["best" if row.best else "rated" if row.rated else "pruned"]
        ends = [across[row.parent], across[head]], [1 - row.n_labels, -row.n_labels]
        ax.plot(*ends, dashes, color="#666666", linewidth=1)
        value = f"{row.quality:.2f}" + (f" → {row.lifted:.3f}" if row.lifted > row.quality + 1e-6 else "")
        ax.text(
            across[head],
            -row.n_labels,
            f"{head.replace(', ', chr(10) if len(head) > 16 else ', ')}\n{value}",
            ha="center",
            va="center",
            size=7.5,
            weight="bold" if row.best else "normal",
            bbox={"boxstyle": "round", "facecolor": colour, "edgecolor": "#666666", "linestyle": dashes},
        )
    ax.set(xlim=(-0.6, len(places) - 0.4), ylim=(-lattice.n_labels.max() - 0.6, 0.3))
    ax.set_title(f"{title}: {lattice.rated.sum()} of {len(lattice)} heads are rated", fontsize="medium")
    ax.set_axis_off()
