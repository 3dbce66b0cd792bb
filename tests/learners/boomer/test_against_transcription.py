"""The exact search against Algorithms 6 to 8, transcribed in plain float64 NumPy."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import workbench as wb
from workbench.learners.boomer.instruments import Instruments

TESTS = {"≤": np.less_equal, ">": np.greater, "=": np.equal, "≠": np.not_equal}
TIE = 4e-6


def derivatives(loss, Y, scores):
    """(6.17), (6.18), and (6.24) to (6.26)."""
    y = np.nan_to_num(2.0 * Y - 1)
    e = np.exp(-y * scores) * ~np.isnan(Y)
    identity = np.eye(Y.shape[1])
    if loss == "label-wise":
        return -y * e / (1 + e), (e / (1 + e) ** 2)[:, :, None] * identity
    g = -y * e / (1 + e.sum(axis=1, keepdims=True))
    return g, np.abs(g)[:, :, None] * identity - g[:, :, None] * g[:, None, :]


@dataclass
class Transcription:
    loss: str = "label-wise"
    head: str = "complete"
    head_size: int | None = None
    label_bins: float | None = None
    l1: float = 0.0
    l2: float = 1.0
    shrinkage: float = 0.3
    min_coverage: int = 1
    max_conditions: int | None = None
    n_rules: int = 6

    def find_head(self, g, H, labels=None):
        """Algorithms 7 and 11; returns the labels, all scores, and minus the objective."""
        g = np.sign(g) * np.maximum(np.abs(g) - self.l1, 0)
        alone = -g / (np.diag(H) + self.l2)
        if labels is None:
            size = {"complete": len(g), "single": 1, "partial": self.head_size}[self.head]
            labels = np.sort(np.argsort((g * alone).round(9), kind="stable")[:size])
        active = [k for k in labels if self.l1 == 0 or g[k] != 0]
        groups = self.bins(alone, active) if self.label_bins else [[k] for k in active]
        A = np.zeros((len(groups), len(groups)))
        for m, rows in enumerate(groups):
            for q, columns in enumerate(groups):
                A[m, q] = (H[rows, rows] + self.l2).sum() if m == q else H[np.ix_(rows, columns)].sum()
        b = np.array([g[group].sum() for group in groups])
        solution = np.linalg.solve(A, -b)
        scores = np.zeros(len(g))
        for group, score in zip(groups, solution, strict=True):
            scores[group] = score
        return labels, scores, -(b @ solution + solution @ A @ solution / 2)

    def bins(self, criteria, labels):
        groups = {}
        for sign in (-1, 1):
            members = [k for k in labels if np.sign(criteria[k]) == sign]
            n_bins = self.label_bins // 2 or np.ceil(self.label_bins * len(members))
            for k in members:
                width = np.ptp(criteria[members]) / n_bins
                index = min((criteria[k] - criteria[members].min()) // width, n_bins - 1) if width else 0
                groups.setdefault((sign, index), []).append(k)
        return list(groups.values())

    def conditions(self, data, covered):
        for feature, column in enumerate(data.X.T):
            known = ~np.isnan(column)
            values = np.unique(column[covered & known])
            nominal = data.categories[feature] is not None
            for value in values if nominal else (values[:-1] + values[1:]) / 2:
                for operator in "=≠" if nominal else "≤>":
                    yield (feature, operator, value), covered & known & TESTS[operator](column, value)

    def refine_rule(self, data, g, H):
        """Algorithm 8. Of equally good conditions the most general wins, and then the first."""
        body, covered, labels, quality = [], np.ones(len(g), dtype=bool), None, -1.0
        while len(body) != self.max_conditions:
            candidates = [
                (condition, rows, *self.find_head(g[rows].sum(axis=0), H[rows].sum(axis=0), labels))
                for condition, rows in self.conditions(data, covered)
                if self.min_coverage <= rows.sum() < covered.sum()
            ]
            best = max((candidate[-1] for candidate in candidates), default=-1)
            if best <= quality + TIE * abs(quality):
                break
            ties = [candidate for candidate in candidates if candidate[-1] >= best * (1 - TIE)]
            condition, covered, labels, _, quality = max(ties, key=lambda candidate: candidate[1].sum())
            body.append(condition)
        return body, covered, labels

    def fit(self, data):
        """Algorithm 6."""
        rules, scores = [], np.zeros(data.Y.shape)
        for t in range(self.n_rules):
            g, H = derivatives(self.loss, data.Y, scores)
            g, H = g * data.weights[:, None], H * data.weights[:, None, None]
            everything = [], np.ones(len(g), dtype=bool), np.arange(g.shape[1])
            body, covered, labels = self.refine_rule(data, g, H) if t else everything
            head = self.find_head(g[covered].sum(axis=0), H[covered].sum(axis=0), labels)[1]
            head *= self.shrinkage if t else 1
            scores[covered] += head
            rules.append((body, covered.sum(), {data.label_names[k]: head[k] for k in labels}))
        return rules, scores


def without_redundancy(body, data):
    """The conditions as a model reports them."""
    kept = []
    for feature, operator, value in body:
        categories = data.categories[feature]
        if operator == "≠" and len(categories) == 2:
            operator, value = "=", 1 - value
        name, implied = data.feature_names[feature], {"=": "≠", "≠": None}.get(operator, operator)
        kept = [condition for condition in kept if condition[:2] != (name, implied)]
        kept.append((name, operator, categories[int(value)] if categories else pytest.approx(value)))
    return kept


def check(data, **parameters):
    reference = Transcription(**parameters)
    rules, scores = reference.fit(data)
    model = wb.Boomer(**vars(reference), search="exact", max_features=None, damping=False).fit(data)
    for rule, (body, coverage, head) in zip(model.rules_, rules, strict=True):
        # Between neighbouring floats, a bound may read as one on the upper of them.
        found = [(c.feature, {"<": "≤", "≥": ">"}.get(c.operator, c.operator), c.value) for c in rule.body]
        assert found == without_redundancy(body, data)
        assert rule.coverage == coverage
        assert rule.head == pytest.approx(head, abs=1e-4)
    np.testing.assert_allclose(model.decision_function(data), scores, atol=3e-4)


@pytest.mark.parametrize("loss", ["label-wise", "example-wise"])
@pytest.mark.parametrize(
    ("n_labels", "parameters"),
    [
        (1, {}),
        (3, {}),
        (8, {}),
        (19, {"n_rules": 2}),
        (4, {"head": "single"}),
        (10, {"head": "partial", "head_size": 3}),
        (3, {"l1": 0.4, "l2": 0.1, "shrinkage": 1.0}),
        (3, {"min_coverage": 15, "max_conditions": 2}),
    ],
)
def test_the_exact_search_yields_the_transcribed_rules(mixed, loss, n_labels, parameters):
    check(mixed(n=70, n_labels=n_labels), loss=loss, **parameters)


@pytest.mark.parametrize(("n_labels", "label_bins"), [(11, 2), (11, 6), (17, 16), (11, 0.04), (11, 0.32)])
def test_label_binning_yields_the_transcribed_rules(mixed, n_labels, label_bins):
    data = mixed(n=60, n_labels=n_labels)
    weights = np.random.default_rng(0).uniform(0.5, 2, 60)  # so that no criterion falls on a bin's edge
    with Instruments(bins_by_sign=True).in_use():
        check(replace(data, weights=weights), loss="example-wise", label_bins=label_bins, n_rules=4)


@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"head": "single"},
        {"loss": "example-wise"},
        {"loss": "example-wise", "head": "partial", "head_size": 3},
        {"loss": "example-wise", "label_bins": 2},
        {"loss": "example-wise", "label_bins": 6},
    ],
)
@pytest.mark.filterwarnings("ignore:.*missing labels")
def test_missing_labels_yield_the_transcribed_rules(mixed, parameters):
    data, rng = mixed(n=70, n_labels=9), np.random.default_rng(0)
    Y = np.where(rng.random(data.Y.shape) < 0.3, np.nan, data.Y)
    check(replace(data, Y=Y, weights=rng.uniform(0.5, 2, 70)), n_rules=4, **parameters)


def test_more_thresholds_than_fit_a_byte_or_a_batch(mixed):
    check(mixed(n=1100), n_rules=3, max_conditions=3)


@settings(max_examples=20)
@given(st.integers(0, 10**6), st.sampled_from(["label-wise", "example-wise"]), st.integers(1, 9))
def test_any_weighted_data_yields_the_transcribed_rules(mixed, seed, loss, n_labels):
    weights = np.random.default_rng(seed).uniform(0.2, 30, 30)
    check(replace(mixed(seed, 30, n_labels, missing=0.2), weights=weights), loss=loss, n_rules=4)
