"""What each classifier of MEKA 1.9.9 means by its scores. Its source says that; its reports do not."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Self

import numpy as np

# Methods around another multi-label classifier. These average its scores, add them up or hand them on,
_COMBINING = (
    "BaggingML BaggingMLdup BaggingMLUpdateable EnsembleML RandomSubspaceML MLRF DeepML EM CM "
    "FilteredClassifier MultiSearch"
)
# and these take them for probabilities, from which they make scores of their own.
_CONSUMING = "HOMER ERFH MBR SubsetMapper DBPNN MLCBMaD PLST Maniac"
_ROUNDING = 1e-6  # by how much a sum of probabilities may leave [0, 1]


class Scores(Enum):
    PROBABILITIES = auto()  # or 0 and 1, where the method gives only its decision
    VOTES = auto()  # counts, out of a number that follows from the options
    SUBSET_VOTES = auto()  # RAkEL's counts, out of the subsets that hold the label
    PAIR_VOTES = auto()  # CLR's wins against the other labels and a neutral one, divided by the labels
    RANKS = auto()  # they order the labels, but no fixed value parts the relevant from the others
    TOP_LABELSET = auto()  # p for the labels of the likeliest labelset and 1 - p for the others, at any p


@dataclass(frozen=True)
class Method:
    """A classifier with its own options, and the base learner if one is named."""

    name: str
    options: tuple[str, ...] = ()
    base: "Method | None" = None

    @classmethod
    def parse(cls, name: str, words: Sequence[str], is_meka: bool = True) -> Self:
        """Take a command line apart. Weka's classifiers stay whole, as some use -W for other things."""
        words = tuple(words)
        end = words.index("--") if "--" in words else len(words)
        if not is_meka or "-W" not in words[: max(0, end - 1)]:
            return cls(name, words)
        at = words.index("-W")
        base_is_meka = cls(name).wraps_meka or words[at + 1].startswith("meka.")
        base = cls.parse(words[at + 1], words[end + 1 :], base_is_meka)
        return cls(name, words[:at] + words[at + 2 : end], base)

    @property
    def words(self) -> list[str]:
        """The command line after the class name."""
        return [*self.options, *(["-W", self.base.name, "--", *self.base.words] if self.base else [])]

    @property
    def short_name(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def wraps_meka(self) -> bool:
        return self.is_any(f"{_COMBINING} {_CONSUMING}")

    @property
    def passes_scores_on(self) -> bool:
        """Whether any scores will do for a base. EM and CM also train on theirs, as on probabilities."""
        return self.is_any(_COMBINING) and not self.is_any("EM CM")

    def is_any(self, names: str) -> bool:
        return self.short_name.lower() in names.lower().split()

    def option(self, flag: str, default: str) -> str:
        return self.options[self.options.index(flag) + 1] if flag in self.options[:-1] else default

    def layers(self) -> Iterator["Method"]:
        """Yield this method, and the multi-label classifiers within it."""
        yield self
        if self.base and (self.wraps_meka or self.base.name.startswith("meka.")):
            yield from self.base.layers()

    @property
    def scores(self) -> Scores:
        if self.is_any(_COMBINING):
            return self._combined_scores()
        if self.is_any("MULAN"):
            variant = self.option("-S", "RAkEL1")
            has_other_nodes = variant.lower().endswith((".binaryrelevance", ".classifierchain"))
            if variant == "LP" or (variant.startswith("HOMER") and not has_other_nodes):
                return Scores.TOP_LABELSET
            return {"CLR": Scores.PAIR_VOTES, "BPMLL": Scores.RANKS}.get(variant, Scores.PROBABILITIES)
        if "aram" in self.short_name.lower():
            return Scores.RANKS
        if self.is_any("FW"):
            return Scores.VOTES
        if self.is_any("RAkEL"):
            return Scores.SUBSET_VOTES
        return Scores.RANKS if self.is_any("RT RTUpdateable") else Scores.PROBABILITIES

    def _combined_scores(self) -> Scores:
        searches = self.is_any("MultiSearch")  # for options, on which the number of votes depends
        default = Scores.SUBSET_VOTES if searches else Scores.PROBABILITIES
        inner = self.base.scores if self.base else default
        if inner in (Scores.SUBSET_VOTES, Scores.PAIR_VOTES) or (searches and inner is Scores.VOTES):
            return Scores.RANKS
        return Scores.VOTES if self.is_any("RandomSubspaceML") and inner is Scores.PROBABILITIES else inner

    def most_votes(self, n_labels: int) -> int:
        """Return the highest score that a label can get, where the options decide that."""
        if self.is_any("FW"):
            return max(1, n_labels - 1)
        each = self.base.most_votes(n_labels) if self.base and self.is_any(_COMBINING) else 1
        return each * int(self.option("-I", "10")) if self.is_any("RandomSubspaceML") else each

    def shares(self, scores: np.ndarray, voters: np.ndarray | None) -> np.ndarray:
        """Return probabilities as they are, and votes as shares of those possible. `voters` are RAkEL's."""
        shares = scores / (self.most_votes(scores.shape[1]) if voters is None else np.maximum(voters, 1))
        if not (abs(shares - 0.5) <= 0.5 + _ROUNDING).all():
            raise ValueError(
                f"the scores run from {scores.min():g} to {scores.max():g}, so they are no probabilities, "
                "and what they mean is not known"
            )
        return np.clip(shares, 0, 1)


def pair_margins(scores: np.ndarray, n_pairs: int | None = None) -> np.ndarray:
    """Recover CLR's own decision: a value is positive if the label has the votes of the neutral label.

    MULAN does not print those, but they are all the votes that the others lack. Only `n_pairs` of the labels
    vote, those that differ in the training data. If that number is unknown, the largest possible is taken.
    """
    n_labels = scores.shape[1]
    votes = np.rint(scores * n_labels)
    totals = votes.sum(axis=1, keepdims=True)
    if n_pairs is None:
        n_pairs = min(n_labels * (n_labels - 1) // 2, int(totals.min()))
    return (votes - (n_pairs + n_labels - totals) + 0.5) / n_labels
