"""Progress bars, for a terminal or a notebook and never for a log."""

from typing import Any

from tqdm.auto import tqdm


def progress_bar(shown: bool, **options: Any) -> tqdm:
    """Return a bar that vanishes when it is closed. The options are tqdm's."""
    # With None, tqdm writes only to a terminal. Its widget for Jupyter takes None for False.
    return tqdm(disable=None if shown else True, leave=False, **options)
