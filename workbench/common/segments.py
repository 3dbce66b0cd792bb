"""Flat arrays that hold segments end to end, as the bodies of rules or the rows of a sparse matrix."""

import numpy as np


def gather(firsts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Put these segments end to end. Return where each then starts, and where their items are now."""
    lengths = ends - firsts
    starts = np.append(0, lengths.cumsum())
    return starts, np.arange(starts[-1]) + np.repeat(firsts - starts[:-1], lengths)
