"""Which rules recur over models that were learned from different rows."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from workbench.rules.application import covered_examples
from workbench.rules.arrays import RuleArrays
from workbench.rules.judging.tally import ratio
from workbench.rules.rule import Rule

FIRST_BOOSTED = (
    300  # later rules only correct what these have left, and each pair of rules costs a comparison
)
_BYTES_PER_CHUNK = 1024  # of each cover, unpacked at once
_COLUMNS = ["rule", "head", "body", "folds", "share", "identical", "overlap"]


class _Claim(NamedTuple):
    """What one rule says of one label."""

    model: int
    position: int
    rule: Rule
    covered: np.ndarray  # a bit per example


def recurrence(
    models: Sequence[RuleArrays], data: Any, overlap: float, of: RuleArrays | None
) -> pd.DataFrame:
    """See `Results.recurring_rules`."""
    if not 0 < overlap <= 1:
        raise ValueError(f"overlap must be above 0 and at most 1, not {overlap!r}.")
    learned, asked = _claims(models, data), None if of is None else _claims([of], data)
    rows = []
    for says, claims in (learned if asked is None else asked).items():
        others = learned[says]
        alike, owners = _overlaps(claims, others, data.n_examples), np.array([c.model for c in others])
        best = np.transpose([alike[:, owners == at].max(axis=1, initial=0) for at in range(len(models))])
        n_folds, is_listed = (best >= overlap).sum(axis=1), np.zeros(len(claims), bool)
        # Of rules that are alike, the one that recurs most, and is nearest to the others, speaks for all.
        for at in np.lexsort([-best.sum(axis=1), -n_folds]):
            if asked is None:
                if is_listed[at]:
                    continue
                is_listed |= alike[at] >= overlap
            claim, counts = claims[at], (n_folds[at], n_folds[at] / len(models), (best[at] == 1).sum())
            rows.append(
                (claim.position, claim.rule.head_text, claim.rule.body_text, *counts, best[at].mean())
            )
    table = pd.DataFrame(rows, columns=_COLUMNS)
    if asked is not None:
        return table.set_index("rule").sort_index(kind="stable")
    return table.drop(columns="rule").sort_values(["folds", "overlap"], ascending=False, ignore_index=True)


def _claims(models: Sequence[RuleArrays], data: Any) -> dict[tuple[str, bool], list[_Claim]]:
    """Sort the rules by label and direction. A boosted rule counts for the label of its largest score."""
    claims = defaultdict(list)
    for model, rules in enumerate(models):
        rules = rules[:FIRST_BOOSTED] if rules.additive else rules
        covered = np.packbits(covered_examples(rules, rules.encode(data)), axis=1)
        for position, rule in enumerate(rules):
            entries = list(rule.head.items()) if rule.body else []
            for label, value in sorted(entries, key=lambda e: -abs(e[1]))[: 1 if rules.additive else None]:
                own = replace(rule, head={label: value})
                claims[label, value > 0].append(_Claim(model, position, own, covered[position]))
    return claims


def _overlaps(first: list[_Claim], second: list[_Claim], n_examples: int) -> np.ndarray:
    """Return the Jaccard index of each pair's covers, or of what they leave out if that is lower.

    Otherwise any two rules that cover nearly everything would be alike.
    """
    both, sizes = np.zeros((len(first), len(second))), np.zeros((len(first), len(second)))
    for start in range(0, len(first[0].covered) if second else 0, _BYTES_PER_CHUNK):
        ours, theirs = (
            np.unpackbits([c.covered[start : start + _BYTES_PER_CHUNK] for c in claims], axis=1).astype(
                np.float32
            )
            for claims in (first, second)
        )
        both += ours @ theirs.T
        sizes += np.add.outer(ours.sum(axis=1), theirs.sum(axis=1))
    either = sizes - both
    return np.minimum(ratio(both, either, 0), ratio(n_examples - either, n_examples - both, 1))
