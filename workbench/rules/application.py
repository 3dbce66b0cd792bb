"""Applies rules to a feature matrix that their schema has encoded (section 4.4)."""

from collections.abc import Iterator
from weakref import WeakKeyDictionary

import numpy as np

from workbench._core.apply.decisions import decide
from workbench._core.apply.matching import HeadScores, Matcher
from workbench.data.dataset import Dataset, Matrix
from workbench.rules.arrays import RuleArrays

PARALLEL_WORK = 2_000_000  # examples times rules below which threads do not pay
RULES_PER_CHUNK = 128

# Arranging a model costs far more than applying it to a row, so it is done once. Its arrays are then frozen.
_MATCHERS: WeakKeyDictionary[RuleArrays, Matcher] = WeakKeyDictionary()
_HEADS: WeakKeyDictionary[RuleArrays, HeadScores] = WeakKeyDictionary()


def covered_examples(rules: RuleArrays, X: Matrix) -> np.ndarray:
    """Return, for each rule, a flag per example that satisfies its body."""
    words = _coverage_words(rules, X) if rules.additive else _walk_list(rules, X)[0]
    return _flags(words, X.shape[0])


def covered_in_chunks(rules: RuleArrays, X: Matrix) -> Iterator[tuple[slice, np.ndarray]]:
    """Yield `covered_examples` for a few additive rules at a time, with their positions."""
    for start in range(0, len(rules), RULES_PER_CHUNK):
        chunk = slice(start, start + RULES_PER_CHUNK)
        yield chunk, covered_examples(rules[chunk], X)


def summed_scores(rules: RuleArrays, X: Matrix, n_threads: int = 1) -> np.ndarray:
    """Return each example's scores under additive rules (6.3)."""
    n_threads = n_threads if X.shape[0] * len(rules) >= PARALLEL_WORK else 1
    return _matcher(rules, X).scores(X, _head_scores(rules), n_threads)


def deciding_entries(rules: RuleArrays, X: Matrix) -> np.ndarray:
    """Return, per example and label, which entry of a decision list's heads sets it; -1 if none does.

    An entry is an index into `rules.scores`. This is Algorithm 3.
    """
    return _walk_list(rules, X)[1]


def count_decisions(rules: RuleArrays, data: Dataset) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each rule's coverage, and the weight that each entry of a head decides rightly and wrongly.

    The list must end in a default rule. A missing label is neither right nor wrong.
    """
    _, entries, coverage = _walk_list(rules, data.X)
    right, wrong = np.zeros((2, len(rules.scores)))
    for deciding, truth in zip(entries.T, data.Y.T, strict=True):
        predicted = rules.scores[deciding]
        right += np.bincount(deciding, data.weights * (truth == predicted), len(right))
        wrong += np.bincount(deciding, data.weights * (truth == 1 - predicted), len(wrong))
    return coverage, right, wrong


def _walk_list(rules: RuleArrays, X: Matrix) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the examples that each rule covers as bits, the deciding entries, and the rules' coverage."""
    covered, on_label = _coverage_words(rules, X), rules.conditions["feature"] >= X.shape[1]
    tests = rules.conditions[on_label]
    stops = np.empty(0) if rules.stops is None else rules.stops[: len(rules) - rules.has_default_rule]
    return covered, *decide(
        covered,
        X.shape[0],
        len(rules.schema.label_names),
        np.append(0, on_label.cumsum())[rules.body_starts],
        (2 * (tests["feature"] - X.shape[1]) + tests["value"]).astype(np.int64),
        rules.head_starts,
        (2 * rules.labels + rules.scores).astype(np.int64),
        stops.astype(np.uint8),
    )


def _coverage_words(rules: RuleArrays, X: Matrix) -> np.ndarray:
    return _matcher(rules, X).coverage(X)


def _matcher(rules: RuleArrays, X: Matrix) -> Matcher:
    """Match the conditions on features, and leave those on labels to the caller."""
    if X.shape[1] != len(rules.schema.feature_names):
        raise ValueError(
            f"X has {X.shape[1]} features, but the rules have {len(rules.schema.feature_names)}."
        )
    if rules not in _MATCHERS:
        rules.conditions.flags.writeable = False
        wanted = rules.conditions["feature"] < X.shape[1]
        conditions, starts = rules.conditions[wanted], np.append(0, wanted.cumsum())[rules.body_starts]
        features, comparisons, values = (conditions[name] for name in ("feature", "comparison", "value"))
        is_ranked = rules.schema.is_ordered[features]
        _MATCHERS[rules] = Matcher(X.shape[1], starts, features, comparisons, values, is_ranked)
    return _MATCHERS[rules]


def _head_scores(rules: RuleArrays) -> HeadScores:
    if rules not in _HEADS:
        rules.scores.flags.writeable = False
        is_broad = 2 * rules.coverage > rules.coverage.max(initial=0)
        n_labels = len(rules.schema.label_names)
        _HEADS[rules] = HeadScores(rules.head_starts, rules.labels, rules.scores, n_labels, is_broad)
    return _HEADS[rules]


def _flags(words: np.ndarray, n_examples: int) -> np.ndarray:
    as_bytes = words.astype("<u8", copy=False).view(np.uint8)
    return np.unpackbits(as_bytes, axis=-1, count=n_examples, bitorder="little").view(bool)
