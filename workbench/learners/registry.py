"""The ready-made learners, by the names that commands, widgets and files know them by.

An entry only names its class, so that listing the learners imports none of them.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

import workbench

# The classes whose model is `rules_`, and which a model file can therefore hold.
RULE_LEARNERS = ("Boomer", "SeCo", "RuleSelection", "AutoBoomer")


@dataclass(frozen=True)
class Entry:
    """A learner on offer.

    Attributes
    ----------
    title : str
        What tables call it.
    purpose : str
        When to choose it.
    maker : str
        A public class or function, as it is written after `wb.`.
    arguments : dict
        What the maker is called with.
    """

    title: str
    purpose: str
    maker: str
    arguments: Mapping[str, Any] = field(default_factory=dict)

    @property
    def learns_rules(self) -> bool:
        return self.maker.partition(".")[0] in RULE_LEARNERS

    @property
    def needs_meka(self) -> bool:
        return self.maker == "interop.Meka"

    def make(self, **parameters: Any) -> Any:
        """Return a new estimator, with any parameters changed."""
        return attrgetter(self.maker)(workbench)(**self.arguments).set_params(**parameters)


def _seco(preset: str, purpose: str) -> Entry:
    return Entry(f"SeCo {preset}", purpose, "SeCo.preset", {"name": preset})


def _baseline(title: str, purpose: str, kind: str, **arguments: Any) -> Entry:
    """It is left unseeded, so that the seed of a comparison applies."""
    return Entry(title, purpose, f"baselines.{kind}", {"random_state": None, **arguments})


def _meka(classifier: str, base: str, purpose: str) -> Entry:
    arguments = {"classifier": classifier, "base": base}
    return Entry(f"MEKA {classifier}({base})", purpose, "interop.Meka", arguments)


LEARNERS: dict[str, Entry] = {
    "boomer": Entry("BOOMER label-wise", "Boosted rules that aim at Hamming loss.", "Boomer"),
    "boomer-example-wise": Entry(
        "BOOMER example-wise",
        "Boosted rules that aim at subset 0/1 loss.",
        "Boomer",
        {"loss": "example-wise"},
    ),
    "boomer-small": Entry(
        "BOOMER small",
        "Few, short rules with one label each, for reading.",
        "Boomer",
        {"head": "single", "n_rules": 50, "max_conditions": 3, "max_features": None},
    ),
    "boomer-exact": Entry(
        "BOOMER exact", "Every threshold, as in the thesis. Slow.", "Boomer", {"search": "exact"}
    ),
    "auto-boomer": Entry(
        "AutoBoomer", "Boosted rules that tune themselves for a measure. Slow.", "AutoBoomer"
    ),
    "seco": Entry("SeCo", "A short decision list, by separate-and-conquer.", "SeCo"),
    "seco-covering": _seco("covering", "The thesis's Algorithm 1 with the m-estimate."),
    "seco-slides-single": _seco("slides-single", "One label per head, and label conditions."),
    "seco-slides-multi": _seco("slides-multi", "Multi-label heads, and label conditions."),
    "seco-decomposability": _seco("decomposability", "Multi-label heads by decomposability (section 5.4)."),
    "seco-relaxed-pruning": _seco("relaxed-pruning", "Larger heads by relaxed pruning (section 5.4)."),
    "rule-selection": Entry(
        "Rule selection", "Rules picked from random forests (section 5.3).", "RuleSelection"
    ),
    "br": _baseline("BR", "Binary relevance: a classifier per label.", "BinaryRelevance"),
    "lp": _baseline("LP", "Label powerset: each labelset is a class.", "LabelPowerset"),
    "cc": _baseline("CC", "Classifier chain: each label also sees the earlier ones.", "ClassifierChain"),
    "rakel": _baseline("RAkEL", "Label powersets on random subsets of the labels, which vote.", "RAkEL"),
    "rakel-disjoint": _baseline(
        "RAkEL disjoint", "Label powersets on a random partition of the labels.", "RAkEL", disjoint=True
    ),
    "pruned-sets": _baseline("PS", "Pruned sets: a label powerset of the common labelsets.", "PrunedSets"),
    "ecc": _baseline("ECC", "An ensemble of classifier chains in random orders.", "EnsembleOfChains"),
    "ebr": _baseline("EBR", "An ensemble of binary relevance models.", "EnsembleOfBinaryRelevance"),
    "eps": _baseline("EPS", "An ensemble of pruned sets.", "EnsembleOfPrunedSets"),
    "random-forest": _baseline("Random forest", "A forest of multi-label trees (RF-PCT).", "RandomForest"),
    "random-forest-per-label": _baseline(
        "Random forest per label", "A forest for each label (RF-BR).", "RandomForest", per_label=True
    ),
    "ml-knn": Entry("ML-kNN", "Bayes' rule on the labels of the nearest neighbours.", "baselines.MLkNN"),
    "homer": _baseline("HOMER", "A tree of classifiers over clusters of labels, for many labels.", "HOMER"),
    "clr": _baseline(
        "CLR", "Calibrated label ranking: a classifier per pair of labels.", "CalibratedLabelRanking"
    ),
    "meka-br-j48": _meka("BR", "J48", "MEKA's binary relevance with C4.5 trees."),
    "meka-br-jrip": _meka("BR", "JRip", "MEKA's binary relevance with RIPPER."),
    "meka-cc-j48": _meka("CC", "J48", "MEKA's classifier chain with C4.5 trees."),
}


def entry(name: str) -> Entry:
    """Return the entry of this name, in any letter case."""
    if name.lower() not in LEARNERS:
        raise ValueError(f"There is no learner {name!r}. Choose from {', '.join(LEARNERS)}.")
    return LEARNERS[name.lower()]


def make(name: str, /, **parameters: Any) -> Any:
    """Return a new estimator, such as `make("boomer", n_rules=50)`."""
    return entry(name).make(**parameters)


def public_name(name: str) -> str | None:
    """Return how a class of this package is written after `wb.`, or None if it has no such class."""
    for prefix in ("", "baselines.", "interop."):
        module = getattr(workbench, prefix[:-1]) if prefix else workbench
        if name in module.__all__:
            return prefix + name
    return None


def class_named(name: str) -> type | None:
    """Return the package's own estimator class that a file names. Nothing else is ever imported."""
    found = attrgetter(path)(workbench) if (path := public_name(name)) else None
    return found if isinstance(found, type) and hasattr(found, "get_params") else None
