"""What a DataFrame from `Results.table` remembers: its measure, and which rows hold the same data.

pandas hands `attrs` on through selection, but also through `1 - table`. So they hold the scores as well,
and count only while the table's cells still stand in the order of those.
"""

import json

import numpy as np
import pandas as pd

from workbench.common.listing import listing
from workbench.evaluation.quantities import Quantity


def remember(table: pd.DataFrame, shown: Quantity | None, sources: list[str]) -> pd.DataFrame:
    """Attach the measure, and for each row the dataset that it was measured on."""
    # As text, because pandas copies, compares and saves attrs with every operation.
    table.attrs["sources"] = json.dumps(dict(zip(table.index, sources, strict=True)))
    if shown is not None:
        table.attrs["measure"] = json.dumps([shown, table.to_dict("split")])
    return table


def described(table: pd.DataFrame, lower_is_better: bool | None = None, title: str = "") -> Quantity:
    """Return the direction and title of a table's scores: as told, or else as it remembers them."""
    shown = _remembered(table)
    if lower_is_better is None and shown is None:
        raise ValueError(
            "Say which scores are better: lower_is_better=True for a loss, or False for a score such as F1. "
            "Only a table from `results.table(measure)` knows, and only while its scores keep their order."
        )
    shown = shown or Quantity("", "")
    direction = shown.lower_is_better if lower_is_better is None else lower_is_better
    return Quantity(title or shown.name, title or shown.title, direction, convention=shown.convention)


def repeated_data(table: pd.DataFrame) -> str | None:
    """Return a sentence if some rows are one dataset under several protocols, and so not independent."""
    known = json.loads(table.attrs.get("sources", "{}"))
    sources = pd.Index([known.get(name, name) for name in table.index])
    if sources.is_unique:
        return None
    names = listing(map(repr, table.index[sources.duplicated(keep=False)]), last=" and ")
    return f"{names} repeat data under another protocol. Select one each to rank or test over datasets."


def _remembered(table: pd.DataFrame) -> Quantity | None:
    if "measure" not in table.attrs:
        return None
    shown, scores = json.loads(table.attrs["measure"])
    original = pd.DataFrame(**scores, dtype=np.float64)
    now = table.to_numpy(np.float64)
    if np.array_equal(now, original, equal_nan=True):  # at most renamed
        return Quantity(*shown)
    then = original.reindex(
        index=table.index.to_flat_index(), columns=table.columns.to_flat_index()
    ).to_numpy()
    both = ~np.isnan(then + now)
    then, now = then[both], now[both]
    steps = np.diff(now[np.lexsort((now, then))])
    is_same = both.any() and np.array_equal(then, now)
    is_rescaled = (
        both.any() and np.ptp(then) > 0 and steps.any() and (steps >= 0).all()
    )  # percent, or rounded
    return Quantity(*shown) if is_same or is_rescaled else None
