"""Features stored by example, as the conditions that few examples satisfy, such as "has this word"."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from workbench._core.features.coded import CodedFeatures

MOST_PER_ENTRY = 4  # indicators that a feature's entries may turn into, on average


class Indicators(NamedTuple):
    """Indicator i says that an example is across the boundary above `lowers[i]` from the default code."""

    features: np.ndarray
    lowers: np.ndarray
    starts: np.ndarray  # the indicators of example `row` are entries[starts[row]:starts[row + 1]]
    entries: np.ndarray


def find_indicators(coded: CodedFeatures, excluded: Sequence[int] = ()) -> Indicators:
    """Turn the features that suit it into an indicator for each boundary between two of their codes.

    Such a feature is stored as entries and never missing. It has two values, or it is like a word count:
    mostly at its lowest, and seldom high. An example with code c then has the first c of its indicators.
    """
    info = coded.descriptions
    n_entries = np.where(info["is_column"], 0, info["n_items"])
    entry_features = np.repeat(np.arange(len(info)), n_entries)
    entry_rows = np.asarray(coded.entry_rows)[: len(entry_features)]
    entry_codes = np.asarray(coded.entry_codes)[: len(entry_features)]

    is_binary = (info["n_codes"] == 2) & (info["default_code"] >= 0)
    is_seldom_high = np.bincount(entry_features, entry_codes, len(info)) <= MOST_PER_ENTRY * n_entries
    is_count = (info["default_code"] == 0) & (info["nominal"] == 0) & is_seldom_high
    suits = (n_entries > 0) & (is_binary | is_count)
    suits[entry_features[entry_codes == info["n_codes"][entry_features]]] = False  # a missing value
    suits[list(excluded)] = False

    n_indicators = np.where(suits, info["n_codes"] - 1, 0)
    first_indicator = (n_indicators.cumsum() - n_indicators).astype(np.int32)
    features, lowers = _spread(n_indicators)
    # An entry has code 0 only in a binary feature whose default is 1, and there it has the one indicator.
    entries, offsets = _spread(np.maximum(entry_codes, 1) * suits[entry_features])
    cells = entry_rows[entries], first_indicator[entry_features][entries] + offsets
    matrix = sparse.csr_array((np.ones(len(entries), dtype=bool), cells), (coded.n_rows, len(features) + 1))
    return Indicators(features, lowers, matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32))


def _spread(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each index as often as its count says, and beside it 0, 1, 2 and so on."""
    indices = np.repeat(np.arange(len(counts), dtype=np.int32), counts)
    return indices, (np.arange(len(indices)) - (counts.cumsum() - counts)[indices]).astype(np.int32)
