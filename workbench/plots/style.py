"""What all figures share: series told apart without colour, names kept as text, and saving."""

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
from workbench.common.listing import shortened, wrapped
from workbench.evaluation.fold_table import FoldTable
from workbench.evaluation.quantities import Quantity
from workbench.evaluation.scope import Scope
from workbench.evaluation.tables import escaping

# Okabe and Ito's palette for colour-blind readers, without its yellow, which vanishes in print.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
GREY = "#666666"
# The three cycles have coprime lengths, so that no combination comes round again.
_MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*", "<", ">", "p")
_DASHES = ("-", "--", "-.", ":")
_LEGEND_ROWS = 18
_MAX_LETTERS = 2000  # of a name or caption; no page has room for more
LINE_HEIGHT = 0.17  # inches


class _FittedFigure(Figure):
    """A figure that takes the size which its plot asks for."""


def blank_axes() -> Axes:
    """Return axes to pass as `ax`, on a figure that the plot sizes. Pyplot never sees it."""
    return _FittedFigure(layout="constrained").add_subplot()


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
    if ax is not None and isinstance(ax.figure, _FittedFigure):
        ax.figure.set_size_inches(width, height)
    return new_figure(width, height).add_subplot() if ax is None else ax


def axes_with_legend(ax: Axes | None, labels: Sequence[str]) -> Axes:
    return axes(ax, 5.5 + legend_width(labels), max(4.0, 1.3 + legend_height(labels)))


def legend_width(labels: Sequence[str]) -> float:
    return (0.7 + text_width(labels)) * _legend_columns(len(labels))


def legend_height(labels: Sequence[str]) -> float:
    tallest = sorted((label.count("\n") for label in labels), reverse=True)[:_LEGEND_ROWS]
    return sum(0.18 + 0.14 * n_breaks for n_breaks in tallest)


def text_width(labels: Sequence[str]) -> float:
    """Estimate the inches that the longest line of these labels takes."""
    return 0.075 * max((len(line) for label in labels for line in label.split("\n")), default=0)


def row_height(labels: Sequence[str], least: float = 0.26) -> float:
    """Return the inches per row at which these labels stay apart."""
    n_lines = 1 + max((label.count("\n") for label in labels), default=0)
    return least if n_lines == 1 else max(least, 0.09 + LINE_HEIGHT * n_lines)


def text_height(text: str) -> float:
    return LINE_HEIGHT * (text.count("\n") + 1)


def matrix_side(names: Sequence[str], least: float) -> float:
    """Return the inches that a square matrix takes with these names on two sides."""
    return max(least - 1, len(names) * row_height(names, 0.1) * 0.8) + max(1, 0.85 * text_width(names))


def draw_matrix(ax: Axes, values: np.ndarray, meaning: str, **colours: Any) -> None:
    """Draw it with a colour bar. Dashes mark negative cells, since in grey the scale's ends look alike."""
    image = ax.imshow(values, interpolation="nearest", **colours)
    if colours["vmin"] < 0:
        ax.plot(*np.nonzero(values.T < -0.1), "_", color="black", markersize=4)
    ax.figure.colorbar(image, cax=ax.inset_axes((1.04, 0, 0.04, 1)), label=meaning)


def check_count(count: int, name: str) -> None:
    if count < 1:
        raise ValueError(f"{name} must be at least 1, not {count!r}.")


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


def plain(text: object, width: int = 60) -> str:
    """Return a user's text such that matplotlib prints it as it is, wrapped at `width` letters."""
    lines = wrapped(shortened(escaping.one_line(text), _MAX_LETTERS), width)
    uses_tex = matplotlib.rcParams["text.usetex"]
    return "\n".join(escaping.latex(line) if uses_tex else line.replace("$", r"\$") for line in lines)


def plain_names(names: Iterable[object], width: int = 30) -> list[str]:
    return [plain(name, width) for name in names]


def learner_names(results: FoldTable) -> list[str]:
    """Return the learners' names as a figure shows them, with the reported ones marked."""
    return plain_names(Scope(results.reported).labels(results.learners))


def caption(sentences: Iterable[str], inches: float) -> str:
    return "\n".join(plain(sentence, int(inches / 0.075)) for sentence in sentences)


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
