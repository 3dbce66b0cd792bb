"""The heads of one body, and which of them a search looks at (Figure 5.5, and the slides' lattice)."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from workbench._core.covering.statistics import CoveringStatistics
from workbench.common.parameters import check_parameters
from workbench.data.dataset import Dataset
from workbench.data.schema import as_dataset
from workbench.learners.seco.heads import Heads, check_heads, core_arguments
from workbench.learners.seco.heuristics import Heuristic, as_heuristic, refuse


def head_lattice(
    Y: Any,
    covered: ArrayLike,
    heuristic: str | Heuristic,
    heads: Heads | None = None,
    *,
    predicts: Literal["relevant", "either"] = "relevant",
    open_labels: ArrayLike | None = None,
) -> pd.DataFrame:
    """Rate every head for one body, with the code that `SeCo` runs.

    Parameters
    ----------
    Y : Dataset, or array or DataFrame of 0 and 1
        A missing label (NaN) counts for nothing.
    covered : array of bool
        The examples that the body covers.
    heuristic : str or Heuristic
    heads : Heads, optional
        The search and the lift. Here `constraints` switches both constraints of section 5.4.
    predicts : {"relevant", "either"}, default="relevant"
    open_labels : array of bool like Y, optional
        The label weights of section 5.1: False where an earlier rule has covered a label.

    Returns
    -------
    DataFrame
        A row per head, in depth-first order and indexed by its text. `head` maps labels to values, `parent`
        is the text of the head without its last label, `quality` and `lifted` are before and after the lift,
        `rated` says whether the search rated the head or pruned it, and `best` marks the search's result.
    """
    data = Y if isinstance(Y, Dataset) else as_dataset(np.zeros((np.shape(Y)[0], 1)), Y)
    rating, heads = as_heuristic(heuristic), heads or Heads()
    is_covered = np.asarray(covered, dtype=bool)
    is_open = (
        np.ones(data.Y.shape, dtype=bool) if open_labels is None else np.asarray(open_labels, dtype=bool)
    )
    check_parameters(heads)
    check_heads(heads, rating)
    conflicts = {
        f"covered needs a flag for each of the {data.n_examples} examples": is_covered.shape
        != data.Y.shape[:1],
        f"open_labels needs the shape {data.Y.shape} of the labels": is_open.shape != data.Y.shape,
        'predicts must be "relevant" or "either"': predicts not in ("relevant", "either"),
    }
    refuse("head_lattice", conflicts)

    def trace(heads: Heads) -> Any:
        zeros = np.zeros(data.n_labels, dtype=int)
        arguments = core_arguments(heads, rating, data.n_labels, predicts)
        statistics = CoveringStatistics(
            data.Y, data.weights, flipped=zeros, defaults=zeros, needs_fresh=heads.constraints, **arguments
        )
        return statistics.trace(is_covered, is_open)

    def text(head: tuple[tuple[int, int], ...]) -> str:
        return ", ".join("¬" * (not value) + data.label_names[label] for label, value in head) or "∅"

    qualities, _ = trace(replace(heads, search="exhaustive", constraints=False))
    rated, best = trace(heads)
    rows = [
        (
            {data.label_names[k]: v for k, v in head},
            len(head),
            text(head[:-1]),
            *pair,
            head in rated,
            head == best,
        )
        for head, pair in qualities.items()
    ]
    columns = ["head", "n_labels", "parent", "quality", "lifted", "rated", "best"]
    return pd.DataFrame(rows, index=list(map(text, qualities)), columns=columns)
