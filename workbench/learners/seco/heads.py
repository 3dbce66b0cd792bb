"""Multi-label heads (section 5.4): the lift functions, and the choice of a search."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np

from workbench.common.parameters import Count, Options, Positive, Range
from workbench.learners.seco.heuristics import Heuristic, refuse

FEW_HEADS = 2_500  # up to here a search of exponential cost is chosen unasked
MAX_HEADS = 20_000

Predicts = Literal["minority", "relevant", "either"]


@dataclass
class KlnLift(Options):
    """The lift 1 + k ln(size) of (5.14).

    Parameters
    ----------
    k : float, default=0.14
        Larger values give larger heads, and fewer rules.
    """

    k: Annotated[float, Range(0, 1000)] = 0.14

    def __call__(self, n_labels: int) -> np.ndarray:
        """Return the lift of each size of head from 1 to `n_labels`."""
        return 1 + self.k * np.log(np.arange(1, n_labels + 1))


@dataclass
class PeakLift(Options):
    """The lift of (5.15), which rises up to one size of head and falls after it.

    Parameters
    ----------
    peak : int, default=2
        The size of head that is lifted most.
    lift : float, default=1.1
        The lift at the peak.
    curvature : float, default=1.0
        1 gives straight slopes; larger values also lift the sizes far from the peak.
    """

    peak: Count = 2
    lift: Annotated[float, Range(1, 1000)] = 1.1
    curvature: Positive = 1.0

    def __call__(self, n_labels: int) -> np.ndarray:
        """Return the lift of each size of head from 1 to `n_labels`."""
        sizes = np.arange(1, n_labels + 1)
        foot = np.where(sizes <= self.peak, 1, n_labels)
        height = np.divide(sizes - foot, self.peak - foot, out=np.ones(n_labels), where=sizes != self.peak)
        return 1 + height ** (1 / self.curvature) * (self.lift - 1)


@dataclass
class Heads(Options):
    """How the head of each candidate body is found. `Heads()` allows several labels in a head.

    Parameters
    ----------
    search : str, default="auto"
        "auto" is the fastest search that is safe for the heuristic. "single" keeps to one label. So does
        "per-label", which grows a whole rule for each label and value, and keeps the best. "decomposable"
        joins the best single labels if they tie, and "relaxed" is Algorithm 5. "anti-monotonic" and
        "exhaustive" take time exponential in the number of labels.
    lift : KlnLift, PeakLift or None, default=None
        Rewards larger heads. Without one, most heads have a single label.
    retain : bool, default=True
        Keeps the head that is found for the first condition. False searches anew for each, as the slides do.
    constraints : bool, default=False
        A rule must be right at least as often as it is wrong. Section 5.4's other constraint, that each
        prediction gets a label right that no earlier rule covers, always holds.
    approximate : bool, default=False
        Allows a search that may miss the best head under this heuristic.
    """

    search: Literal[
        "auto", "single", "per-label", "decomposable", "relaxed", "anti-monotonic", "exhaustive"
    ] = "auto"
    lift: KlnLift | PeakLift | None = None
    retain: bool = True
    constraints: bool = False
    approximate: bool = False


def check_heads(heads: Heads, heuristic: Heuristic) -> None:
    """Refuse a search that does not suit the lift or the heuristic."""
    safe = heuristic.safe_searches(heads.lift is not None)
    conflicts = {
        f"a lift rewards larger heads, which search={heads.search!r} does not rate; use 'relaxed'": (
            heads.lift is not None
            and heads.search in ("single", "per-label", "decomposable", "anti-monotonic")
        ),
        f"search={heads.search!r} may miss the best head under {_described(heuristic)}. Choose one of "
        f"{', '.join(map(repr, safe))}, or set approximate=True": (
            heads.search not in ("auto", "single", "per-label", *safe) and not heads.approximate
        ),
    }
    refuse("Heads", conflicts)


def count_heads(n_labels: int, predicts: str) -> int:
    return int((3 if predicts == "either" else 2) ** n_labels - 1)


def choose_search(heads: Heads, heuristic: Heuristic, n_labels: int, predicts: str) -> str:
    """Resolve "auto", and refuse an exhaustive search among too many heads."""
    n_heads = count_heads(n_labels, predicts)
    if heads.search == "exhaustive" and n_heads > MAX_HEADS:
        raise ValueError(
            f"Heads: {n_labels} labels allow more than the {MAX_HEADS:,} heads of an exhaustive search."
        )
    if heads.search != "auto":
        return heads.search
    search = heuristic.safe_searches(heads.lift is not None)[0]
    if search in ("decomposable", "relaxed") or n_heads <= FEW_HEADS:
        return search
    if not heads.approximate:
        raise ValueError(
            f"Heads: only an {search} search is safe under {_described(heuristic)}"
            f"{' with a lift' if heads.lift else ''}, and {n_labels} labels are too many for it. Use "
            "averaging='label-based', or set approximate=True for relaxed pruning as section 5.4 does."
        )
    return "relaxed"


def core_arguments(heads: Heads, heuristic: Heuristic, n_labels: int, predicts: str) -> dict[str, Any]:
    """Return how the core's statistics are to rate heads and search for them."""
    search, averaging = choose_search(heads, heuristic, n_labels, predicts), heuristic.effective_averaging
    search = "single" if search == "per-label" else search  # the grower tries each head in turn
    rates_singles = search == "single" or (search == "decomposable" and not heads.retain)
    if rates_singles and averaging == "example-based" and not heuristic.is_independent:
        averaging = "macro"  # the same for one label, and much faster
    return {
        "heuristic": heuristic.name,
        "parameter": heuristic.parameter,
        "averaging": averaging,
        "independent": heuristic.is_independent,
        "counts_relevance": heuristic.is_independent or heuristic.counting in ("slides", "published"),
        "counts_set": heuristic.counting == "published",
        "search": search,
        "lifts": np.ones(n_labels) if heads.lift is None else heads.lift(n_labels),
        "either": predicts == "either",
        "needs_majority": heads.constraints,
    }


def _described(heuristic: Heuristic) -> str:
    return f"{heuristic.evaluation} {heuristic.name} with {heuristic.effective_averaging} averaging"
