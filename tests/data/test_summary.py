from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

import workbench as wb
from workbench.data import make_synthetic


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
def test_characteristics_of_a_small_table(store):
    X = np.array([[0, 0], [np.nan, 1], [2, 0], [0, 0]])
    Y = np.array([[1, 0, 0], [1, 1, 0], [1, 0, 0], [np.nan, 0, 0]])
    data = wb.Dataset(store(X), Y, ["a", "b"], ["x", "y", "z"], [None, ("no", "yes")], np.ones(4))
    assert data.characteristics().to_dict() == pytest.approx(
        {
            "examples": 4,
            "numeric_attributes": 1,
            "nominal_attributes": 1,
            "labels": 3,
            "feature_sparsity": 100 * 5 / 8,
            "label_sparsity": 100 * 7 / 11,
            "mean_imbalance_ratio": (1 + 3) / 2,
            "cardinality": 4 / 3,
            "distinct_labelsets": 2,
            "labels_without_examples": 1,
            "missing_feature_values": 1,
            "missing_label_values": 1,
            "duplicated_examples": 50,
        }
    )
    train = wb.Dataset(X[:2], Y[:2], data.feature_names, data.label_names, data.categories, np.ones(2))
    assert data.characteristics(train).duplicated_examples == 75
    assert data.label_statistics().frequency.tolist() == [1, 0.25, 0]


def test_displays_stay_short_and_names_stay_text():
    data = make_synthetic("independent", 20, 1000)
    data = replace(data, name="<b>", label_names=[f"<script>{'x' * 500}{i}" for i in range(1000)])
    html = data._repr_html_()
    assert len(repr(data)) < 80 and len(html) < 2500
    assert "<script>" not in html and "&lt;script&gt;" in html and "and 992 more" in html


@pytest.mark.filterwarnings("error")
def test_a_dataset_without_known_labels_or_rows_can_be_shown():
    test = wb.load("weather", "test")
    assert "16 label values" in test._repr_html_() and "0 examples" in test.subset([])._repr_html_()


@pytest.mark.parametrize(
    ("dependence", "n_features", "subset_loss"),
    [("independent", 12, 0.469), ("marginal", 2, 0.469), ("conditional", 2, 0.1)],
)
def test_the_bayes_classifier_has_the_losses_of_the_thesis(dependence, n_features, subset_loss):
    data, clean = wb.load(f"synthetic-{dependence}"), make_synthetic(dependence, noise=0)
    assert data.X.shape == (10_000, n_features) and np.array_equal(data.X, clean.X)
    wrong = data.Y != clean.Y
    assert wrong.mean() == pytest.approx(0.1, abs=0.01)
    assert wrong.any(axis=1).mean() == pytest.approx(subset_loss, abs=0.015)


def test_points_fill_the_disc_and_lines_through_its_centre_label_them():
    data = make_synthetic("marginal", n_labels=1, noise=0, spread=90)
    radius = np.hypot(*data.X.T)
    assert radius.max() <= 1 and (radius < 0.5).mean() == pytest.approx(0.25, abs=0.02)
    np.testing.assert_array_equal(data.Y[:, 0], data.X.sum(axis=1) > 0)


def test_labels_are_correlated_only_where_they_should_be():
    pairs = np.triu_indices(6, 1)
    assert abs(np.corrcoef(make_synthetic("independent").Y.T)[pairs]).max() < 0.04
    assert np.corrcoef(make_synthetic("marginal").Y.T)[pairs].min() > 0.5


def test_a_seed_gives_one_sample_and_the_test_set_is_another():
    train, again, test = (wb.load("synthetic-marginal", split) for split in ("train", "train", "test"))
    assert np.array_equal(train.Y, again.Y) and not np.isin(test.X, train.X).any()
