import json
import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import sparse

from workbench.data.dataset import dense
from workbench.data.one_hot import one_hot
from workbench.data.schema import Schema, as_dataset

NAN = np.nan
Y = [[0, 1], [1, 0], [1, 1]]
FRAME = pd.DataFrame(
    {
        "size": pd.array([1, None, 3], dtype="Int64"),
        "colour": ["red", None, "blue"],
        "ripe": [True, False, None],
        "grade": pd.Categorical([3, 1, 2], [3, 2, 1]),
    }
)
SCHEMA = Schema.of(as_dataset(FRAME, Y))


def test_a_frame_is_coded_by_the_kind_of_each_column():
    data = as_dataset(FRAME, Y)
    assert data.categories == [None, ("blue", "red"), ("False", "True"), ("3", "2", "1")]
    assert_array_equal(data.X, [[1, 1, 1, 0], [NAN, NAN, 0, 2], [3, 0, NAN, 1]])


def test_lists_may_mix_numbers_and_text():
    data = as_dataset([[1.5, "b"], [None, "a"], [2, "b"]], Y)
    assert data.categories == [None, ("a", "b")]
    assert_array_equal(Schema.of(data, named=False).encode([[7, "b"], [8, "c"]]), [[7, 1], [8, -1]])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("wrap", [np.asarray, lambda X: pd.DataFrame(X, copy=False)])
def test_a_large_float_x_is_not_copied(dtype, wrap):
    X = np.ones((20_000, 100), dtype)
    given, labels = wrap(X), np.zeros((len(X), 1), int)
    tracemalloc.start()
    data = as_dataset(given, labels)
    encoded = Schema.of(data).encode(given)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.shares_memory(data.X, X) and np.shares_memory(encoded, X) and peak < X.nbytes / 10


@pytest.mark.parametrize("kind", ["csr", "csc", "coo", "lil", "dok", "dia", "bsr"])
def test_every_sparse_format_becomes_canonical(kind):
    X = sparse.coo_array(([1, 2, 0, 4], ([0, 0, 1, 2], [1, 1, 0, 0])), shape=(3, 2)).asformat(kind)
    found = as_dataset(X, sparse.csr_array(Y)).X
    assert isinstance(found, sparse.csr_array) and found.indices.dtype == np.int32
    assert (found.data.tolist(), found.indices.tolist()) == ([3.0, 4.0], [1, 0])


def test_sparse_indices_out_of_range_never_reach_a_learner():
    X = sparse.csr_array(np.eye(3))
    X.indices[1] = 7
    with pytest.raises(ValueError, match="indices"):
        as_dataset(X, Y)


def test_sparse_columns_stay_sparse():
    frame = pd.DataFrame({"count": pd.arrays.SparseArray([0, 2, 0]), "colour": ["a", "b", "a"]})
    X = as_dataset(frame, Y).X
    assert X.nnz == 2 and X.toarray().tolist() == [[0, 0], [2, 1], [0, 0]]


def test_masked_values_are_missing():
    data = as_dataset(np.ma.masked_equal([[1], [9], [3]], 9), np.ma.masked_equal(Y, 0))
    assert_array_equal(data.X, [[1], [NAN], [3]])
    assert np.isnan(data.Y).sum() == 2


def test_labels_go_by_value_not_by_position():
    labels = pd.DataFrame({"a": pd.Categorical([0, 1, 1], [1, 0]), "b": pd.array([True, None, False])})
    assert_array_equal(as_dataset(FRAME, labels).Y, [[0, 1], [1, NAN], [1, 0]])


def test_sample_weight_replaces_a_datasets_weights():
    data = as_dataset(FRAME, Y, [1, 2, 3])
    assert as_dataset(data).weights.tolist() == [1, 2, 3]
    assert as_dataset(data, sample_weight=data.weights).weights.tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((FRAME,), "give Y, or a Dataset"),
        (("yeast", Y), "workbench.load"),
        (([1, 2, 3], Y), "Reshape"),
        (([[1], [2, 3], [4]], Y), "differ in length"),
        ((FRAME, Y[:2]), "3 rows, but Y has 2"),
        ((FRAME, [[1], [-1], [1]]), "'y0' is -1 in row 1"),
        ((FRAME, ["cat", "dog", "cat"]), "MultiLabelBinarizer"),
        ((FRAME, Y, [1, -1, 1]), "row 1 has -1"),
        ((FRAME, Y, [1, NAN, 1]), "row 1 has nan"),
        ((FRAME, pd.DataFrame(Y, index=[2, 1, 0])), "different orders"),
        ((FRAME[["size", "size"]], Y), "2 columns are named 'size'"),
        ((pd.DataFrame({"mm": [1.5, "n.d.", 2.5]}), Y), "row 1: 'n.d.' in column 'mm' is not a plain number"),
        ((pd.DataFrame({"mm": pd.arrays.SparseArray([NAN, 1, NAN])}), Y), "0 or missing"),
    ],
)
def test_bad_training_data(arguments, message):
    with pytest.raises(ValueError, match=message):
        as_dataset(*arguments)


def test_numbers_and_booleans_find_their_categories():
    test = pd.DataFrame({"grade": [1.0, 9.0], "ripe": [1, 0], "colour": [NAN, NAN], "size": ["1", "2.5"]})
    assert_array_equal(SCHEMA.encode(test), [[1, NAN, 1, 2], [2.5, NAN, 0, -1]])
    weka = Schema(["windy"], [("TRUE", "FALSE")], ["play"])
    assert weka.encode(pd.DataFrame({"windy": [False, True]})).tolist() == [[1], [0]]


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (FRAME.assign(colour=[0, 1, 0]), "'colour' holds numbers"),
        (FRAME.assign(size="big"), "'big' in column 'size'"),
        (FRAME.rename(columns={"size": "mass"}), "missing: 'size'; not seen in training: 'mass'"),
        ([[1, 0, 0, 3]], "'grade' is nominal"),
        ([[1, 0.5, 0, 0]], "'colour' is nominal"),
        (sparse.csr_array([[1, 0.5, 0, 0]]), "'colour' is nominal"),
    ],
)
def test_mismatches_at_prediction_name_the_feature(X, message):
    with pytest.raises(ValueError, match=message):
        SCHEMA.encode(X)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize(("value", "message"), [(np.inf, "contains infinity"), (0.5, "is nominal")])
def test_a_bad_value_is_found_in_the_last_of_many_rows(form, value, message):
    schema = Schema(["size", "flag"], [None, ("no", "yes")], ["y"])
    X = np.tile([1e308, 1], (70_000, 1))
    X[0] = np.nan
    assert schema.encode(form(X)).shape == X.shape
    X[-1, 1] = value
    with pytest.raises(ValueError, match=f"'flag' {message}"):
        schema.encode(form(X))


def test_a_model_fitted_on_a_datasets_arrays_takes_the_dataset():
    data = as_dataset(FRAME, Y)
    assert_array_equal(Schema.of(as_dataset(data.X, data.Y), named=False).encode(data), data.X)


@given(st.permutations(range(4)), st.permutations("abcd"), st.booleans(), st.integers(0, 99))
def test_any_order_of_columns_and_categories_encodes_alike(columns, values, as_sparse, seed):
    rng = np.random.default_rng(seed)
    words = rng.choice(["a", "b", "c", "d", None], size=(9, 3))
    frame = pd.DataFrame({f"f{i}": pd.Categorical(words[:, i], values) for i in range(3)}).assign(
        n=rng.random(9)
    )
    test = as_dataset(frame.iloc[:, columns], np.zeros((9, 1)))
    test = replace(test, X=sparse.csr_array(test.X)) if as_sparse else test
    encoded = Schema(list(frame), [("a", "b", "c")] * 3 + [None], ["y"]).encode(test)
    expected = [[NAN if word is None else "abc".find(word) for word in row] for row in words]
    assert sparse.issparse(encoded) == as_sparse
    assert_array_equal(dense(encoded), np.column_stack([expected, frame["n"]]))


def test_a_schema_survives_json():
    assert Schema.from_dict(json.loads(json.dumps(SCHEMA.to_dict()))) == SCHEMA


@pytest.mark.parametrize(
    "change",
    [
        {"named": 1},
        {"label_names": []},
        {"label_names": ["a", "a"]},
        {"feature_names": "abcd"},
        {"feature_names": [1, 2, 3, 4]},
        {"categories": [None]},
        {"categories": ["ab", None, None, None]},
        {"categories": [[["a"]], None, None, None]},
    ],
)
def test_a_damaged_schema_is_refused(change):
    with pytest.raises(ValueError):
        Schema.from_dict(SCHEMA.to_dict() | change)


@given(st.lists(st.sampled_from([0, 1, 2, 3, 5]), min_size=1, max_size=5), st.booleans(), st.integers(0, 99))
def test_one_hot_matches_a_loop(sizes, as_sparse, seed):
    rng = np.random.default_rng(seed)
    X = np.column_stack([rng.integers(-1, size or 9, 8) for size in sizes]).astype(float)
    X[rng.random(X.shape) < 0.2] = NAN
    expected = []
    for column, size in zip(X.T, sizes, strict=True):
        for value in range(size) if size > 2 else [1]:
            expected.append([x if np.isnan(x) or not size else x == value for x in column])
    categories = [tuple("abcde"[:size]) or None for size in sizes]
    found = one_hot(sparse.csr_array(X) if as_sparse else X, categories)
    assert sparse.issparse(found) == as_sparse
    assert_array_equal(dense(found), np.array(expected, dtype=float).T)


def test_one_hot_of_an_identifier_is_sparse():
    assert one_hot(np.arange(5000.0)[:, None], [tuple(map(str, range(5000)))]).nnz == 5000
