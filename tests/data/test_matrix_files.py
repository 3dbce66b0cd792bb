import gzip

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.io import savemat
from sklearn.datasets import dump_svmlight_file

import workbench as wb
from workbench.data import opening
from workbench.data.matrices import dense

RNG = np.random.default_rng(0)
X, Y = RNG.integers(0, 4, (9, 4)) / 2, RNG.integers(0, 2, (9, 3))


@pytest.fixture
def mat(tmp_path):
    def saved(variables, **options):
        savemat(tmp_path / "a.mat", variables, **options)
        return tmp_path / "a.mat"

    return saved


def assert_holds(data, X, Y):
    np.testing.assert_array_equal(dense(data.X), X)
    np.testing.assert_array_equal(data.Y, Y)
    assert data.X.dtype == float and (len(data.feature_names), data.n_labels) == (len(X[0]), len(Y[0]))


@pytest.mark.parametrize("saving", [{"do_compression": True}, {}, {"format": "4"}])
@pytest.mark.parametrize(
    "variables",
    [
        {"X": X, "Y": Y, "folds": np.arange(9)},
        {"data": X, "target": 2 * Y.T - 1},
        {"features": sparse.csc_array(X.T), "Labels": sparse.csc_array(Y.T.astype(float))},
        {"anything": X, "gnd": Y, "n": 9},
        {"train_data": X[:5], "train_target": Y[:5].T, "test_data": X[5:], "test_target": Y[5:].T},
        {"Xtr": X[:5], "Ytr": Y[:5], "Xte": X[5:], "Yte": Y[5:]},
    ],
)
def test_matlab_files_as_they_are_published(mat, variables, saving):
    assert_holds(wb.load(mat(variables, **saving)), X, Y)


def test_a_matlab_file_gives_its_split_its_names_and_missing_labels(mat):
    gaps, names = np.where(X[:, :3] == 1, np.nan, Y), np.array(["sun", "rain", "fog"], dtype=object)
    path = mat({"X_train": X[:4], "y_train": Y[:4], "X_test": X, "y_test": gaps, "label_names": names})
    assert_holds(test := wb.load(path, "test"), X, gaps)
    assert test.label_names == list(names)
    assert_holds(wb.load(mat({"a": X, "b": Y, "c": X + 1}), labels="b", features="c"), X + 1, Y)


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"a": X, "b": Y}, r"a \(9 × 4\), b \(9 × 3\).*labels="),
        ({"X": X, "Y": Y[:8]}, "same examples"),
        ({"X": X[:, :3].T, "Y": Y.T}, "either size"),
        ({"X": X, "Y": np.arange(9)}, "Y holds 0, 1, 2"),
        ({"X": X, "Y": np.arange(9) % 3 - 1}, "unknown label as NaN"),
        ({"all": {"X": X, "Y": Y}}, "struct"),
        ({"X": sparse.csc_array((3 * 10**6, 9)), "Y": Y}, "at most 2,000,000 features"),
        ({"X": sparse.csc_array((10**6, 2)), "Y": sparse.csc_array((10**6, 2000))}, "exceed the limit"),
    ],
)
def test_an_unclear_matlab_file_is_refused(mat, variables, message):
    with pytest.raises(ValueError, match=message):
        wb.load(mat(variables))


def test_a_damaged_new_or_overpacked_matlab_file_is_refused(mat, monkeypatch):
    whole = (path := mat({"X": X, "Y": Y}, do_compression=True)).read_bytes()
    for content in [whole[:size] for size in (0, 100, 131, 150, len(whole) - 9)] + [b"a,b\n" * 99]:
        path.write_bytes(content)
        with pytest.raises(ValueError, match=r"a\.mat: .*damaged"):
            wb.load(path)
    path.write_bytes(whole[:124] + b"\0\2IM")
    with pytest.raises(ValueError, match="-v7"):
        wb.load(path)
    monkeypatch.setattr(opening, "FREE_BYTES", 1000)
    with pytest.raises(ValueError, match="500 times its size"):
        wb.load(mat({"X": np.zeros((2000, 500)), "Y": np.zeros((2000, 2))}, do_compression=True))


@given(seed=st.integers(0, 999), zero_based=st.booleans(), name=st.sampled_from(["a.txt", "a", "a.svm"]))
def test_libsvm_files_read_back(tmp_path_factory, seed, zero_based, name):
    rng = np.random.default_rng(seed)
    X, Y = rng.integers(0, 2, (6, 4)) * rng.integers(1, 99, (6, 4)) / 8, rng.integers(0, 2, (6, 3))
    X[:, 1], X[3], Y[4] = 1, 2, 1  # or the file would not tell the sizes
    path = tmp_path_factory.mktemp("svm") / name
    dump_svmlight_file(X, Y, str(path), zero_based=zero_based, multilabel=True, comment="made up")
    assert_holds(wb.load(path), X, Y)


def test_the_extreme_classification_form_counts_from_0_and_keeps_unused_columns(tmp_path):
    (path := tmp_path / "a.txt.gz").write_bytes(gzip.compress(b"3 4 4\r\n0, 2 1:1.5\r\n 2:3\r\n1\r\n"))
    X, Y = [[0, 1.5, 0, 0], [0, 0, 3, 0], [0, 0, 0, 0]], [[1, 0, 1, 0], [0, 0, 0, 0], [0, 1, 0, 0]]
    assert_holds(wb.load(path), X, Y)


def test_a_libsvm_test_file_is_matched_by_number_and_not_by_position(write):
    train = wb.load(write("train.txt", "1,5 0:1 2:2\n7 1:3\n"))
    with pytest.warns(UserWarning, match="label9"):
        test = wb.load(write("test.txt", "5,9 1:4 8:1\n"), like=train)
    assert_holds(test, [[0, 4, 0]], [[0, 1, 0]])
    assert np.isnan(wb.load(write("new.txt", " 1:4\n"), like=train).Y).all()


def test_libsvm_counts_from_1_where_matlab_training_data_counts_from_0(write, mat):
    test = wb.load(write("test.txt", "0,1,2 1:4 3:1\n"), like=wb.load(mat({"X": X, "Y": Y})))
    assert_holds(test, [[4, 0, 1, 0]], [[1, 1, 1]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0 1:1\n\n1 3:1 2:1\n", "line 3"),
        ("0 1:1\n1 2:x\n", "line 2"),
        ("0 99999999999:1\n", "line 1"),
        ("0 9999999:1\n", "at most 2,000,000 features"),
        ("+1 1:1\n-1 2:1\n", "binary classification"),
        ("3 2 2\n0 1:1\n", "promises 3 examples"),
        ("1 2 2\n0 2:1\n", "count from 0"),
        ("900000 2 900000\n0 1:1\n", "exceed the limit"),
    ],
)
def test_a_faulty_libsvm_file_is_refused(write, text, message):
    with pytest.raises(ValueError, match=message):
        wb.load(write("a.txt", text))
