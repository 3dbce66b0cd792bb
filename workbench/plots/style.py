"""What all figures share: series told apart without colour, names kept as text, and saving."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Literal

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from workbench.common.files import StrPath, atomic_path
from workbench.evaluation.quantities import Quantity
from workbench.evaluation.tables import escaping

# Okabe and Ito's palette for colour-blind readers, without its yellow, which vanishes in print.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
GREY = "#666666"
# The three cycles have coprime lengths, so that no combination comes round again.
_MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*", "<", ">", "p")
_DASHES = ("-", "--", "-.", ":")
_LEGEND_ROWS = 18


def series_style(position: int) -> dict[str, Any]:
    return {
        "color": COLOURS[position % len(COLOURS)],
        "marker": _MARKERS[position % len(_MARKERS)],
        "linestyle": _DASHES[position % len(_DASHES)],
        "markersize": 5.5,
    }


def marker_style(position: int, size: float) -> dict[str, Any]:
    return series_style(position) | {"linestyle": "none", "markersize": size}


def new_figure(width: float, height: float) -> Figure:
    # Only here is pyplot needed: callers that bring their own axes may be in any thread.
    from matplotlib import pyplot

    return pyplot.figure(figsize=(width, height), layout="constrained")


def axes(ax: Axes | None, width: float = 7.0, height: float = 4.0) -> Axes:
    """Return the caller's axes, or new ones on a figure of this size in inches."""
    return new_figure(width, height).add_subplot() if ax is None else ax


def axes_with_legend(ax: Axes | None, labels: Sequence[str]) -> Axes:
    return axes(ax, 5.5 + legend_width(labels), 4.0)


def legend_width(labels: Sequence[str]) -> float:
    return (0.7 + text_width(labels)) * _legend_columns(len(labels))


def text_width(labels: Sequence[str]) -> float:
    """Estimate the inches that the longest of these labels takes."""
    return 0.075 * max(map(len, labels), default=0)


def frame(ax: Axes, grid: Literal["x", "y", "both"] = "both") -> None:
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(axis=grid, color="#E3E3E3", linewidth=0.7)
    ax.set_axisbelow(True)


def log_scale(ax: Axes, axis: Axis, values: Iterable[float]) -> None:
    """Use a logarithmic axis, labelled with ordinary numbers even if it spans less than a decade."""
    (ax.set_xscale if axis is ax.xaxis else ax.set_yscale)("log")
    decades = np.ptp(np.log10([value for value in values if 0 < value < np.inf] or [1]))
    axis.set_major_locator(LogLocator(subs=(1,) if decades > 2 else (1, 3) if decades > 1 else (1, 2, 5)))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter(NullFormatter())


def plain(text: object, limit: int = 60) -> str:
    """Return a user's text such that matplotlib prints it as it is, shortened in the middle."""
    line = escaping.one_line(text)
    if len(line) > limit:
        line = f"{line[: limit // 2]}…{line[-(limit - limit // 2 - 1) :]}"
    return escaping.latex(line) if matplotlib.rcParams["text.usetex"] else line.replace("$", r"\$")


def plain_names(names: Iterable[object], limit: int = 30) -> list[str]:
    """Apply `plain`, but keep names apart: by the words in which they differ, or else by their position."""
    texts = [str(name) for name in names]
    short = [plain(text, limit) for text in texts]
    for clash in [name for name, count in Counter(short).items() if count > 1]:
        words = {place: re.findall(r"[^\s,()]+", texts[place]) for place, s in enumerate(short) if s == clash}
        shared = set.intersection(*map(set, words.values()))
        for place, own in words.items():
            short[place] = plain("…".join([*own[:1], *(w for w in own[1:] if w not in shared)]), limit)
    counts = Counter(short)
    return [name if counts[name] == 1 else f"{name} [{number}]" for number, name in enumerate(short, 1)]


def axis_title(shown: Quantity) -> str:
    return plain(f"{shown.heading}, {'lower' if shown.lower_is_better else 'higher'} is better", 80)


def legend(ax: Axes, handles: Sequence[Artist], labels: Sequence[str], title: str | None = None) -> None:
    """Put a legend beside the axes if the figure makes room for it, and otherwise inside them."""
    place: dict[str, Any] = {"loc": "best"}
    if ax.figure.figure.get_layout_engine() is not None:
        place = {"loc": "upper left", "bbox_to_anchor": (1.01, 1), "frameon": False, "borderaxespad": 0}
    # The texts are set afterwards, because a label that starts with an underscore would be dropped.
    box = ax.legend(
        handles,
        ["-"] * len(labels),
        title=title,
        ncols=_legend_columns(len(labels)),
        fontsize="small",
        handlelength=2.8,
        alignment="left",
        **place,
    )
    for text, label in zip(box.get_texts(), labels, strict=True):
        text.set_text(label)


def _legend_columns(n_entries: int) -> int:
    return max(1, -(-n_entries // _LEGEND_ROWS))


def save_figure(drawn: Figure | Axes | np.ndarray, path: StrPath) -> None:
    """Save the figure of what a plot returned, in the format that the suffix names: .pdf, .svg, .png, ..."""
    figure = np.ravel(np.asarray(drawn, dtype=object))[0].figure.figure
    suffix = Path(path).suffix.lower().lstrip(".")
    if suffix not in figure.canvas.get_supported_filetypes():
        raise ValueError(f"Cannot save a figure to {path}: end the name in .pdf, .svg or .png.")
    # Publishers refuse the Type 3 fonts that matplotlib embeds by default.
    with atomic_path(path) as scratch, matplotlib.rc_context({"pdf.fonttype": 42, "ps.fonttype": 42}):
        figure.savefig(scratch, format=suffix, dpi=200, bbox_inches="tight")
