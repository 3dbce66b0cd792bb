"""Multi-label rule learning heuristics (section 5.2), and the properties that let a search be pruned."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from numpy.typing import ArrayLike

from workbench._core.covering.heuristics import (
    HEURISTIC_NAMES,
    heuristic_parameter,
    heuristic_properties,
    heuristic_values,
)
from workbench.common.parameters import OneOf, Options, Range, check_parameters

HeuristicName = Annotated[str, OneOf(HEURISTIC_NAMES)]
Parameter = Annotated[float, Range(0, 10**9)]


@dataclass
class Heuristic(Options):
    """How candidate rules are rated. Where a learner takes one of these, a name alone will do too.

    Parameters
    ----------
    name : str, default="m-estimate"
        "precision", "recall", "hamming-accuracy", "f-measure", "m-estimate", "laplace",
        "weighted-relative-accuracy" or "subset-accuracy".
    m : float or None, default=None
        Of the m-estimate; None is 16. At 0 it is precision, and larger values prefer general rules.
    beta : float or None, default=None
        Of the F-measure; None is 0.5. At 0 it is precision, and larger values prefer general rules.
    averaging : {"micro", "label-based", "example-based", "macro"} or None, default=None
        Whether there is one confusion matrix, or one per label, per example, or per example and label.
        None is "example-based" for subset accuracy, and "micro" otherwise.
    evaluation : {"rule-dependent", "rule-independent"}, default="rule-dependent"
        Whether only the labels in the head count, or also the others, as if predicted irrelevant.
    counting : {"thesis", "slides", "published"} or None, default=None
        A label of an uncovered example is a false negative if the head would have been right (the thesis),
        or if it is relevant (the slides). None is "slides" for rule-independent evaluation, else "thesis".
        "published" is what the runs of both did: as the slides, but a label that is set still counts, except
        in a covered example that has no open label of the head.
    """

    name: HeuristicName = "m-estimate"
    m: Parameter | None = None
    beta: Parameter | None = None
    averaging: Literal["micro", "label-based", "example-based", "macro"] | None = None
    evaluation: Literal["rule-dependent", "rule-independent"] = "rule-dependent"
    counting: Literal["thesis", "slides", "published"] | None = None

    def __call__(
        self, correct: ArrayLike, incorrect: ArrayLike, missed: ArrayLike, avoided: ArrayLike
    ) -> np.ndarray:
        """Rate confusion matrices, given as C_correct, C_incorrect, U_correct and U_incorrect. 0/0 is 0."""
        return heuristic_values(as_heuristic(self).name, self.parameter, correct, incorrect, missed, avoided)

    @property
    def parameter(self) -> float:
        """The value of m or beta that is in effect."""
        name, default = heuristic_parameter(self.name)
        return default if getattr(self, name, None) is None else float(getattr(self, name))

    @property
    def effective_averaging(self) -> str:
        return self.averaging or ("example-based" if self.name == "subset-accuracy" else "micro")

    @property
    def is_independent(self) -> bool:
        return self.evaluation == "rule-independent"

    def safe_searches(self, lifted: bool = False) -> tuple[str, ...]:
        """Return the searches that always find a best multi-label head, the fastest first."""
        is_quotient, is_shifted_quotient, is_linear = heuristic_properties(as_heuristic(self).name)
        averaging = self.effective_averaging
        if self.is_independent:  # the best head of each size is a prefix where each label adds a fixed gain
            has_prefixes, is_decomposable = averaging != "example-based" or is_linear, False
        else:
            has_prefixes = averaging == "label-based"
            is_decomposable = has_prefixes or averaging == "macro" or (averaging == "micro" and is_quotient)
        is_prunable = not lifted and (has_prefixes or is_decomposable)
        is_safe = {
            "decomposable": is_decomposable and not lifted,
            "relaxed": has_prefixes or is_prunable,
            "anti-monotonic": is_prunable or (not lifted and averaging == "micro" and is_shifted_quotient),
            "exhaustive": True,
        }
        return tuple(search for search in is_safe if is_safe[search])


def as_heuristic(given: str | Heuristic) -> Heuristic:
    """Accept a name too, and refuse the combinations that have no meaning."""
    heuristic = given if isinstance(given, Heuristic) else Heuristic(given)
    check_parameters(heuristic)
    name, averaging = heuristic.name, heuristic.effective_averaging
    conflicts = {
        **{
            f"{name!r} has no parameter {parameter}": getattr(heuristic, parameter) is not None
            and heuristic_parameter(name)[0] != parameter
            for parameter in ("m", "beta")
        },
        'subset accuracy judges whole examples, so it needs averaging="example-based"': (
            name == "subset-accuracy" and averaging != "example-based"
        ),
        f"weighted relative accuracy is always 0 within one example, so {averaging} averaging rates all "
        "rules alike": name == "weighted-relative-accuracy" and averaging in ("example-based", "macro"),
        'rule-independent evaluation needs counting="slides": the thesis counts only the labels in a head': (
            heuristic.is_independent and heuristic.counting == "thesis"
        ),
    }
    refuse("Heuristic", conflicts)
    return heuristic


def refuse(owner: str, conflicts: dict[str, bool]) -> None:
    """Raise a ValueError with the first of these messages that applies."""
    for message, applies in conflicts.items():
        if applies:
            raise ValueError(f"{owner}: {message}.")
