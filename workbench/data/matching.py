"""Finding the names and categories of the training data in later input."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence

import numpy as np
import pandas as pd

from workbench.common.listing import listing
from workbench.data.matrices import check_values
from workbench.data.tables.cells import loosely
from workbench.data.tables.columns import Categories

UNSEEN = -1  # the index of a category that the training data did not have


def mismatch(what: str, missing: Sequence[str], extra: Sequence[str]) -> ValueError:
    faults = {"missing": missing, "not seen in training": extra}
    found = [f"{fault}: {listing(map(repr, names))}" for fault, names in faults.items() if names]
    return ValueError(f"The {what}s differ from those of the training data; {'; '.join(found)}.")


def category_positions(given: Sequence[str], known: Sequence[str]) -> list[int]:
    """Find each category as it is spelled, else in another letter case, else as the same number."""
    exact, loose, numeric = (
        unique_keys(known, str),
        unique_keys(known, loosely),
        unique_keys(known, as_number),
    )
    return [
        exact.get(value, loose.get(loosely(value), numeric.get(as_number(value), UNSEEN))) for value in given
    ]


def new_categories(given: Sequence[str], known: Sequence[str]) -> list[str]:
    if given == known:
        return []
    return [value for value, at in zip(given, category_positions(given, known), strict=True) if at == UNSEEN]


def unique_keys(values: Sequence[str], key: Callable[[str], Hashable]) -> dict[Hashable, int]:
    keys = list(map(key, values))
    times = Counter(keys)
    return {key: at for at, key in enumerate(keys) if key is not None and times[key] == 1}


def as_number(text: str) -> float | None:
    """The number that a category stands for, so that 1, 1.0, True and 'TRUE' find each other."""
    try:
        return float({"false": "0", "true": "1"}.get(text.lower(), text))
    except ValueError:
        return None


def recoder(name: str, given: Categories, known: Categories) -> Callable[[np.ndarray], np.ndarray]:
    """Return the function that turns a column coded by `given` into one coded by `known`."""

    def from_numbers(column: np.ndarray) -> np.ndarray:
        by_number, missing = unique_keys(known or (), as_number), np.isnan(column)
        if known and not by_number and not missing.all():
            raise ValueError(
                f"Feature {name!r} holds numbers, but in training it held {listing(map(repr, known))}."
            )
        return np.where(missing, np.nan, pd.Series(column).map(by_number).fillna(UNSEEN))

    if given is None:
        return from_numbers
    table = [as_number(value) for value in given] if known is None else category_positions(given, known)
    if None in table:
        raise ValueError(
            f"Feature {name!r} holds {given[list(table).index(None)]!r}, but it must be numeric."
        )  # type: ignore[arg-type]
    lookup = np.array([*table, np.nan, np.nan if known is None else UNSEEN], dtype=np.float64)

    def from_indices(column: np.ndarray) -> np.ndarray:
        check_values(column[:, None], [name], [given])
        return lookup[np.nan_to_num(column, nan=len(table)).astype(np.intp)]

    return from_indices


def lenient_recoder(name: str, given: Categories, known: Categories) -> Callable[[np.ndarray], np.ndarray]:
    """Like `recoder`, but a column of the wrong type becomes missing."""

    def recode(column: np.ndarray) -> np.ndarray:
        try:
            return recoder(name, given, known)(column)
        except ValueError:
            return np.full(len(column), np.nan)

    return recode
