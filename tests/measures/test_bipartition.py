from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn import metrics
from sklearn.pipeline import make_pipeline

import workbench as wb
from workbench import measures

AVERAGES = {"micro": "micro", "macro": "macro", "example": "samples"}


def test_losses_and_f_measures_match_scikit_learn(make_outcome):
    Y, P, _, weights = make_outcome(0, 30, 5)
    P[:, 0] = Y[:, 0] = P[0] = Y[0] = 0
    ours = measures.evaluate(Y, P, sample_weight=weights)
    assert ours["hamming_loss"] == pytest.approx(metrics.hamming_loss(Y, P, sample_weight=weights))
    assert ours["subset_01_loss"] == pytest.approx(metrics.zero_one_loss(Y, P, sample_weight=weights))
    for average, theirs in AVERAGES.items():
        options = {"average": theirs, "sample_weight": weights}
        assert ours[f"{average}_f1"] == pytest.approx(
            metrics.f1_score(Y, P, zero_division=np.nan if average == "macro" else 1, **options)
        )
        for measure, reference in [
            (measures.precision(average, empty=0), metrics.precision_score),
            (measures.recall(average, empty=0), metrics.recall_score),
            (measures.jaccard(average, empty=0), metrics.jaccard_score),
            (measures.f_beta(0.5, average, empty=0), partial(metrics.fbeta_score, beta=0.5)),
        ]:
            assert measure(Y, P, sample_weight=weights) == pytest.approx(
                reference(Y, P, zero_division=0, **options)
            )


@given(st.integers(0, 10**6), st.integers(1, 8), st.integers(1, 5))
def test_missing_cells_are_left_out(make_outcome, seed, n_examples, n_labels):
    Y, P, _, _ = make_outcome(seed, n_examples, n_labels, missing=0.4)
    cells = [(i, j) for i in range(n_examples) for j in range(n_labels) if not np.isnan(Y[i, j])]
    groups = {
        "micro": [cells],
        "macro": [[c for c in cells if c[1] == j] for j in range(n_labels)],
        "example": [[c for c in cells if c[0] == i] for i in range(n_examples)],
    }
    expected = {
        "hamming_loss": [Y[c] != P[c] for c in cells],
        "subset_01_loss": [any(Y[c] != P[c] for c in row) for row in groups["example"] if row],
    }
    for average, parts in groups.items():
        for part in filter(None, parts):
            true, said = {c for c in part if Y[c]}, {c for c in part if P[c]}
            if average == "macro" and not true | said:
                continue
            sizes = {"precision": len(said), "recall": len(true), "jaccard": len(true | said)}
            for name, size in (sizes | {"f1": (len(true) + len(said)) / 2}).items():
                value = len(true & said) / size if size else true == said
                expected.setdefault(f"{average}_{name}", []).append(value)
    if cells:
        expected.setdefault("macro_f1", [1])
    ours = measures.evaluate(Y, P)
    for name, values in expected.items():
        assert ours[name] == pytest.approx(np.mean(values) if values else np.nan, nan_ok=True)


@pytest.mark.parametrize(("empty", "expected"), [(1, 0.75), (0, 0.25), (np.nan, 0.5)])
def test_empty_truth_with_empty_prediction(empty, expected):
    Y, P = [[0, 0, 0], [1, 1, 0]], [[0, 0, 0], [1, 0, 1]]
    assert measures.f_beta(1, "example", empty=empty)(Y, P) == expected


@pytest.mark.parametrize(
    ("name", "expected"), [("macro_f1", 1 / 2), ("macro_f1_empty_0", 1 / 3), ("macro_f1_empty_1", 2 / 3)]
)
def test_a_label_that_is_absent_and_never_predicted(name, expected):
    measure = measures.get(name)
    assert measure([[1, 0, 0]], [[1, 1, 0]]) == pytest.approx(expected)
    assert measure.title.startswith("Macro F1") and measure.title in measure.convention


@given(st.integers(0, 10**6), st.integers(1, 4), st.integers(1, 6))
def test_a_perfect_prediction_scores_one(seed, n_examples, n_labels):
    Y = np.random.default_rng(seed).random((n_examples, n_labels)) < 0.15
    for average in AVERAGES:
        for metric in ("f1", "precision", "recall", "jaccard"):
            assert measures.get(f"{average}_{metric}")(Y, Y) == 1


def test_extreme_betas_are_precision_and_recall(make_outcome):
    Y, P, _, _ = make_outcome(1, 20, 4)
    assert measures.f_beta(0, "example")(Y, P) == pytest.approx(measures.example_precision(Y, P))
    assert measures.f_beta(np.inf, "example")(Y, P) == pytest.approx(measures.example_recall(Y, P))


def test_containers_give_the_same_value(make_outcome):
    Y, P, _, _ = make_outcome(2, 20, 3)
    expected = measures.macro_f1(Y, P)
    truth, said = (pd.DataFrame(values, columns=list("abc")) for values in (Y, P))
    assert measures.macro_f1(sparse.csr_array(Y), sparse.csc_matrix(P)) == expected
    assert measures.macro_f1(Y.astype(bool), P.astype(np.uint8).tolist()) == expected
    assert measures.macro_f1(truth, said[["c", "a", "b"]]) == expected
    assert measures.hamming_loss(pd.DataFrame([[True, None]], dtype="boolean"), [[0, 0]]) == 1


def test_named_labels_are_matched_by_name():
    data = wb.data.make_synthetic("independent", 80)
    data = replace(data, label_names=list("abcdef"))
    turned = replace(data, Y=data.Y[:, ::-1], label_names=data.label_names[::-1])
    model = wb.Boomer(n_rules=10, random_state=0).fit(data)
    said = pd.DataFrame(model.predict(data), columns=data.label_names)
    expected = measures.hamming_loss(data.Y, said.to_numpy())
    assert measures.hamming_loss(turned.Y, said) > expected + 0.1  # without names, only positions are left
    assert measures.hamming_loss(turned, said) == measures.hamming_loss(said, turned) == expected
    assert measures.hamming_loss(model, turned) == expected > 0
    assert measures.hamming_loss(model, turned.X, turned) == -expected
    frame = pd.DataFrame(turned.Y, columns=turned.label_names)
    assert measures.hamming_loss(make_pipeline(model), data.X, frame) == -expected
    assert measures.log_loss(model, turned) == pytest.approx(measures.log_loss(model, data))
    assert measures.per_label(turned, said).sort_index().equals(measures.per_label(data, said))
    assert measures.hamming_loss(data, pd.DataFrame(said.to_numpy())) == expected
    with pytest.raises(ValueError, match="do not match by name: 'A', 'a'"):
        measures.hamming_loss(data, said.rename(columns={"a": "A"}))


@pytest.mark.parametrize(
    ("Y", "P", "message"),
    [
        ([[1, 0]], [[1, 0, 0]], "shape"),
        ([1, 0], [1, 0], "a row per example"),
        ([[1, -1]], [[1, 0]], "true labels must be 0 or 1"),
        ([[1, 0]], [[0.9, 0.2]], "predictions must be 0 or 1"),
        ([[1, 0]], [[1, np.nan]], "NaN"),
        ([["yes", "no"]], [[1, 0]], "matrix of numbers"),
    ],
)
def test_bad_input_is_named(Y, P, message):
    with pytest.raises(ValueError, match=message):
        measures.hamming_loss(Y, P)


def test_per_label_table():
    Y, P = [[1, np.nan, 0], [1, np.nan, 1], [0, np.nan, np.nan]], [[1, 1, 0], [0, 1, 1], [1, 0, 1]]
    table = measures.per_label(Y, P, P, label_names=["a", "b", "c"])
    assert table.loc["a", "support":"tn"].tolist() == [2, 1, 1, 1, 0]
    assert table.loc["c", "support":"tn"].tolist() == [1, 1, 0, 0, 1]
    np.testing.assert_allclose(table["f1"], [0.5, np.nan, 1])
    np.testing.assert_allclose(table["auroc"], [0.25, np.nan, 1])
    assert table["f1"].mean() == measures.macro_f1(Y, P)
