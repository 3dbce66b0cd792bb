import operator

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import workbench as wb
from workbench._core.features.coded import CONDITION
from workbench.data.schema import Schema
from workbench.rules import RuleSet
from workbench.rules.application import covered_examples, deciding_entries, summed_scores
from workbench.rules.building import build_rules

TESTS = (operator.le, operator.gt, operator.eq, operator.ne)
FORMS = (np.array, np.asfortranarray, np.float32, sparse.csr_array)


def random_case(rng, n_rows, n_labels, additive):
    X = rng.choice([-1.5, -1, 0, 0, 0, 1, 2, np.nan], size=(n_rows, 4))
    lengths = rng.integers(4, size=rng.integers(12))
    conditions = np.zeros(lengths.sum(), dtype=CONDITION)
    conditions["feature"] = rng.integers(4 if additive else 4 + n_labels, size=len(conditions))
    conditions["comparison"] = rng.integers(4, size=len(conditions))
    conditions["value"] = rng.choice([-1, -0.5, 0, 1, 5], size=len(conditions))
    on_label = conditions["feature"] >= 4
    conditions["comparison"][on_label], conditions["value"][on_label] = (
        2,
        rng.integers(2, size=on_label.sum()),
    )
    shape = len(lengths), n_labels
    heads = rng.normal(size=shape) if additive else rng.integers(2, size=shape).astype(float)
    heads[rng.random(shape) < rng.choice([0, 0.5, 0.9])] = np.nan
    schema = Schema(list("abcd"), [None] * 4, [f"y{k}" for k in range(n_labels)])
    coverage = rng.integers(100, size=len(lengths))
    (rules, labels), starts = np.nonzero(~np.isnan(heads)), np.append(0, lengths.cumsum())
    entries = np.searchsorted(rules, range(len(starts))), labels.astype(np.int32), heads[rules, labels]
    # Not built: the kernels are tried with any operator on any feature.
    return X, RuleSet(schema, additive, starts, conditions, *entries, coverage)


def satisfies(rules, rule, values):
    body = rules.conditions[rules.body_starts[rule] : rules.body_starts[rule + 1]]
    return all(
        not np.isnan(values[c["feature"]]) and TESTS[c["comparison"]](values[c["feature"]], c["value"])
        for c in body
    )


cases = given(
    st.integers(0, 10**6), st.sampled_from([1, 63, 64, 130]), st.integers(1, 18), st.sampled_from(FORMS)
)


@cases
def test_scores_are_the_sum_of_the_covering_heads(seed, n_rows, n_labels, form):
    X, rules = random_case(np.random.default_rng(seed), n_rows, n_labels, additive=True)
    covered = np.array([satisfies(rules, rule, x) for rule in range(len(rules)) for x in X]).reshape(
        -1, n_rows
    )
    np.testing.assert_array_equal(covered_examples(rules, form(X)), covered)
    np.testing.assert_allclose(
        summed_scores(rules, form(X)), covered.T @ np.nan_to_num(rules.heads()), atol=1e-12
    )


@cases
def test_a_decision_list_follows_algorithm_3(seed, n_rows, n_labels, form):
    X, rules = random_case(np.random.default_rng(seed), n_rows, n_labels, additive=False)
    expected = np.full((n_rows, n_labels), np.nan)
    for x, predicted in zip(X, expected, strict=True):
        for rule, head in enumerate(rules.heads()):
            if satisfies(rules, rule, np.append(x, predicted)):
                predicted[np.isnan(predicted)] = head[np.isnan(predicted)]
    np.testing.assert_array_equal(np.append(rules.scores, np.nan)[deciding_entries(rules, form(X))], expected)


@pytest.mark.parametrize(("n_features", "n_thresholds"), [(2, 15), (2, 16), (2, 70), (300, 2)])
@pytest.mark.parametrize("form", FORMS)
def test_many_thresholds_and_many_features(n_features, n_thresholds, form):
    rng = np.random.default_rng(0)
    X = rng.choice([*range(-1, n_thresholds + 1), np.nan], size=(150, n_features))
    conditions = np.zeros(n_features * n_thresholds, dtype=CONDITION)
    conditions["feature"], conditions["value"] = np.divmod(np.arange(len(conditions)), n_thresholds)
    conditions["comparison"], conditions["above"] = rng.integers(2, size=len(conditions)), n_thresholds
    schema = Schema([f"x{j}" for j in range(n_features)], [None] * n_features, ["y"])
    ones = np.ones(len(conditions), dtype=int)
    rules = build_rules(
        schema, conditions, np.arange(len(ones) + 1), ones[:, None] * 1.0, ones, additive=True
    )
    expected = [TESTS[c["comparison"]](X[:, c["feature"]], c["value"]) for c in conditions]
    np.testing.assert_array_equal(covered_examples(rules, form(X)), expected)


def test_rules_that_were_applied_cannot_be_changed_behind_their_predictions():
    data = wb.load("weather")
    model = wb.Boomer(n_rules=5, random_state=0).fit(data)
    model.predict(data)
    for array in (model.rules_.scores, model.rules_.conditions["value"]):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 1
