"""How a test's outcome is put into words and HTML."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import pandas as pd

from workbench.common import html
from workbench.common.listing import first_lines, listing
from workbench.evaluation.scope import Scope

MAX_ROWS = 21  # all pairs of seven learners


class Verdict(ABC):
    """A test that prints as one plain statement, and in a notebook adds its figures."""

    scope: Scope

    @abstractmethod
    def verdict(self, alpha: float = 0.05) -> str:
        """Say in words what the test found at the significance level `alpha`."""

    @abstractmethod
    def _details(self, alpha: float) -> tuple[pd.DataFrame, str]:
        """Return the figures behind the verdict, and a note on them."""

    def to_html(self, alpha: float = 0.05, max_rows: int | None = MAX_ROWS) -> str:
        """Return the verdict and the figures behind it as a piece of HTML."""
        return self.details_html(alpha, max_rows, html.tag("p", self.verdict(alpha)))

    def details_html(self, alpha: float, max_rows: int | None = None, above: str = "") -> str:
        frame, note = self._details(alpha)
        rows = [
            [f"{c:.3g}" if isinstance(c, float) else c for c in row] for row in frame.itertuples(index=False)
        ]
        table = html.table(list(frame), first_lines(rows, max_rows))
        return html.display(above, table, notes=[note])

    def _scoped(self, statement: str) -> str:
        return " ".join([statement, *self.scope.left_out, *self.scope.credit()])

    def _repr_html_(self) -> str:
        return self.to_html()

    def __repr__(self) -> str:
        return self.verdict()


def check_alpha(alpha: float) -> None:
    if not 0 < alpha < 1:
        raise ValueError(f"The significance level alpha must lie between 0 and 1, not {alpha!r}.")


def regarding(title: str) -> str:
    """Return " in micro F1" for the title "Micro F1", and nothing for no title."""
    return f" in {in_sentence(title)}" if title else ""


def in_sentence(title: str) -> str:
    is_proper_noun = title.startswith(("Hamming", "Jaccard")) or not title[1:2].islower()
    return title if is_proper_noun else title[0].lower() + title[1:]


def in_words(items: Sequence[object]) -> str:
    return listing(items, last=" and ")


def rank_text(mean_rank: float) -> str:
    return f"{mean_rank + 1e-9:.2f}"  # mean ranks often end in 5, and papers round 4.125 up


def p_text(p_value: float, alpha: float = 0.05) -> str:
    """Round to two digits, or to as many as it takes to stay on the same side of `alpha`."""
    texts = (f"{p_value:.{digits}g}" for digits in range(2, 18))
    return next(text for text in texts if (float(text) < alpha) == (p_value < alpha))
