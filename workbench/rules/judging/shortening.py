"""The order in which a smaller model takes up a model's rules."""

import heapq

import numpy as np

from workbench.data.dataset import Dataset
from workbench.rules.application import covered_examples
from workbench.rules.arrays import RuleArrays


def order_of_need(rules: RuleArrays, train: Dataset) -> np.ndarray:
    """Return the rules' positions, the default rule first. `train` is their encoded training data.

    A rule that builds on the earlier ones keeps its place. In a list whose order does not matter, the next
    rule is the one that saves the most further mistakes per condition.
    """
    if rules.additive:
        return np.arange(len(rules))
    default, others = len(rules) - 1, rules[:-1]
    says_default = others.scores == rules.heads()[default, others.labels]
    if says_default.any() or rules.stops is not None or rules.tests_labels().any():
        return np.roll(np.arange(len(rules)), 1)
    return np.array([default, *_greedily(others, train)])


def _greedily(rules: RuleArrays, train: Dataset) -> list[int]:
    """A rule is rated again when its turn comes, and waits if it has fallen behind the next one."""
    covered, lengths = covered_examples(rules, train.X), np.maximum(rules.body_lengths(), 1)
    open_weights = np.nan_to_num(2.0 * train.Y - 1) * train.weights[:, None]  # 0 once a rule has decided

    def rating(rule: int) -> tuple[float, int]:
        head = slice(rules.head_starts[rule], rules.head_starts[rule + 1])
        saved = open_weights[np.ix_(covered[rule], rules.labels[head])].sum(axis=0) @ (
            2 * rules.scores[head] - 1
        )
        return -saved / lengths[rule], rule

    queue, order = sorted(map(rating, range(len(rules)))), []
    while queue:
        rule = heapq.heappop(queue)[1]
        if queue and (now := rating(rule)) > queue[0]:
            heapq.heappush(queue, now)
            continue
        order.append(rule)
        labels = rules.labels[rules.head_starts[rule] : rules.head_starts[rule + 1]]
        open_weights[np.ix_(covered[rule], labels)] = 0
    return order
