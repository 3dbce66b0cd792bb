"""How often each rule is right in some data, and how sure that figure is."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import ndtri

from workbench.data.dataset import Dataset
from workbench.rules.application import covered_examples, covered_in_chunks, deciding_entries
from workbench.rules.arrays import RuleArrays

CONFIDENCE = 0.95


class _Sums(NamedTuple):
    """Per rule. What it says of a known label counts by the example's weight, and the size of its score."""

    coverage: np.ndarray
    said: np.ndarray
    right: np.ndarray
    by_chance: np.ndarray  # what would be right, had the covered examples the labels' overall rates
    squares: np.ndarray  # of what it says about each example, or each group


def tally(rules: RuleArrays, data: Dataset) -> pd.DataFrame:
    """Return each rule's coverage, precision, its interval from low to high, and lift in encoded `data`.

    The interval is Wilson's, for Kish's effective number of examples. The labels of one example, and the
    examples of one group, count as one observation, since they may all be right or wrong together.
    """
    relevant, irrelevant = ((value == data.Y) * data.weights[:, None] for value in (1, 0))
    rates = ratio(relevant.sum(axis=0), (relevant + irrelevant).sum(axis=0), 0)
    units = np.arange(data.n_examples) if data.groups is None else pd.factorize(data.groups)[0]
    sums = (_of_scores if rules.additive else _of_list)(rules, data, relevant, irrelevant, rates, units)
    precision = ratio(sums.right, sums.said, np.nan)
    pull = ndtri((1 + CONFIDENCE) / 2) ** 2 * ratio(sums.squares, sums.said**2, np.nan)  # z² / n
    centre = (precision + pull / 2) / (1 + pull)
    reach = np.sqrt(pull * np.maximum(precision * (1 - precision), 0) + pull**2 / 4) / (1 + pull)
    figures = {
        "coverage": sums.coverage.astype(np.int64),
        "precision": precision,
        "low": (centre - reach).clip(0, 1),
        "high": (centre + reach).clip(0, 1),
        "lift": ratio(sums.right, sums.by_chance, np.nan),
    }
    return pd.DataFrame(figures)


def ratio(part: np.ndarray, whole: np.ndarray, undefined: float) -> np.ndarray:
    return np.divide(part, whole, out=np.full(part.shape, float(undefined)), where=whole != 0)


def _of_list(
    rules: RuleArrays,
    data: Dataset,
    relevant: np.ndarray,
    irrelevant: np.ndarray,
    rates: np.ndarray,
    units: np.ndarray,
) -> _Sums:
    entries, known = deciding_entries(rules, data.X), relevant + irrelevant
    rows, labels = cells = np.nonzero((entries >= 0) & (known > 0))
    owners = np.repeat(np.arange(len(rules)), np.diff(rules.head_starts))[entries[cells]]
    says_relevant, said = rules.scores[entries[cells]] == 1, known[cells]
    right = np.where(says_relevant, relevant[cells], irrelevant[cells])
    by_chance = said * np.where(says_relevant, rates[labels], 1 - rates[labels])
    by_unit = sparse.csr_array((said, (owners, units[rows])), (len(rules), data.n_examples))
    return _Sums(
        covered_examples(rules, data.X).sum(axis=1),
        np.bincount(owners, said, len(rules)),
        np.bincount(owners, right, len(rules)),
        np.bincount(owners, by_chance, len(rules)),
        by_unit.power(2).sum(axis=1),
    )


def _of_scores(
    rules: RuleArrays,
    data: Dataset,
    relevant: np.ndarray,
    irrelevant: np.ndarray,
    rates: np.ndarray,
    units: np.ndarray,
) -> _Sums:
    sums = _Sums(*np.zeros((len(_Sums._fields), len(rules))))
    membership = sparse.csr_array((np.ones(len(units)), (np.arange(len(units)), units)), (len(units),) * 2)
    known = relevant + irrelevant
    for chunk, covered in covered_in_chunks(rules, data.X):
        heads = np.nan_to_num(rules[chunk].heads())
        sizes, ones, zeros = np.abs(heads), covered @ relevant, covered @ irrelevant
        sums.coverage[chunk] = covered.sum(axis=1)
        sums.said[chunk] = (sizes * (ones + zeros)).sum(axis=1)
        sums.right[chunk] = (sizes * np.where(heads > 0, ones, zeros)).sum(axis=1)
        sums.by_chance[chunk] = (sizes * (ones + zeros) * np.where(heads > 0, rates, 1 - rates)).sum(axis=1)
        sums.squares[chunk] = (((sizes @ known.T * covered) @ membership) ** 2).sum(axis=1)
    return sums
