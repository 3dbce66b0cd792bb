"""Checks against MEKA itself. They skip without Java or the jars."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import workbench as wb
from workbench.data.schema import as_dataset
from workbench.interop import MEKA_MEASURES, JavaError, Meka, meka_scores, read_meka, write_folds
from workbench.interop.meka_output import parse_output

pytestmark = pytest.mark.slow
BR = "meka.classifiers.multilabel.BR"


@pytest.mark.parametrize(
    ("model", "run"), [(Meka("BR", "J48"), "br"), (Meka("RAkEL", options="-k 3 -M 4"), "rakel")]
)
def test_scores_are_those_of_the_recorded_runs(meka, garden, samples, model, run):
    train, test = garden
    [recorded] = read_meka(samples / "meka" / f"{run}.out", threshold=0.5).folds()
    model = pickle.loads(pickle.dumps(model.fit(replace(train, X=sparse.csr_array(train.X)))))
    scores = model.predict_proba(test)
    assert_allclose(scores, recorded.scores, atol=0.0005)
    if run == "br":
        printed = {
            name: read_meka(samples / "meka/br.out").folds()[0].recorded[name] for name in MEKA_MEASURES
        }
        assert meka_scores(test, scores >= 0.5, scores).to_dict() == pytest.approx(printed, abs=0.000501)
    assert_array_equal(model.predict(test.X[2:3]), recorded.predictions[2:3])  # no threshold is tuned


def test_meka_in_compare_equals_meka_on_the_written_folds(meka, samples, tmp_path):
    data = wb.load(samples / "meka/garden.arff")
    data = replace(data, ids={"plant": np.array([f"p{row}" for row in range(90)], dtype=object)})
    ours = wb.compare({"ours": Meka("BR", base="JRip")}, [data], folds=2, n_jobs=1, progress=False)
    for number, (train, test) in enumerate(write_folds(data, tmp_path, 2)):
        options = f"-threshold 0.5 -verbosity {(5, 11)[number]} -W weka.classifiers.rules.JRip".split()
        (tmp_path / f"results-{number}.txt").write_text(meka.run(BR, "-t", train, "-T", test, *options))
    for inside, outside in (ours + read_meka(tmp_path)).paired("garden", "ours", "BR(JRip)"):
        assert_array_equal(inside.predictions, outside.predictions)


@pytest.mark.parametrize(("classifier", "threshold"), [("LC", "0.5"), ("BR", "PCutL"), ("BR", "PCut1")])
def test_measures_equal_mekas_with_many_labels_and_ties(meka, classifier, threshold):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 3))
    data = as_dataset(X, X @ rng.normal(size=(3, 17)) + rng.normal(size=(300, 17)) > 1.5)
    options = ["-t", meka.write(data, "data"), "-threshold", threshold, "-verbosity", "17"]
    (path := meka.folder / "out").write_text(meka.run(f"meka.classifiers.multilabel.{classifier}", *options))
    [fold] = read_meka(path, threshold="meka").folds()
    printed = parse_output(path.read_text(), path).numbers
    expected = pytest.approx({name: printed[name] for name in MEKA_MEASURES}, abs=0.000501)
    assert meka_scores(fold.truth, fold.predictions, fold.scores).to_dict() == expected


def test_a_meta_method_takes_a_meka_classifier_as_its_base(meka, garden):
    train, test = garden
    model = Meka("BaggingML", "CC", options="-I 3", base_options="-W weka.classifiers.rules.JRip").fit(train)
    assert (model.predict(test) == test.Y).mean() > 0.8


def test_clr_decides_by_its_neutral_label(meka, garden):
    """That label has a vote from each label that binary relevance does not predict."""
    train, test = (as_dataset(part.X, part.Y[:, [0, 1, 2, 3, 3]]) for part in garden)  # one pair never votes
    neutral = (Meka("MULAN", options="-S BR").fit(train).predict_proba(test) <= 0.5).sum(1, keepdims=True)
    votes = 5 * Meka("MULAN", options="-S CLR", threshold=0).fit(train).decision_function(test)
    assert_array_equal(Meka("MULAN", options="-S CLR").fit(train).predict(test), votes.round() >= neutral)


def test_mulans_label_powerset_is_not_inverted_when_it_is_unsure(meka):
    Y = np.repeat([[1, 0, 0], [0, 1, 0], [0, 0, 1]], [4, 3, 3], axis=0)
    model = Meka("MULAN", "ZeroR", options="-S LP").fit(np.zeros((10, 1)), Y)
    assert model.predict([[0]]).tolist() == [[1, 0, 0]]


def test_missing_labels_are_never_taken_for_irrelevant(meka):
    X, Y = np.zeros((12, 1)), np.array([[np.nan, 1]] * 5 + [[1, np.nan]] * 4 + [[1, 1]] * 2 + [[0, 0]])
    assert_allclose(Meka("BR", "ZeroR").fit(X, Y).predict_proba(X[:1]), [[7 / 9, 8 / 10]])  # Laplace's
    assert Meka("CC").fit(X, Y).predict(X[:1]).all()
    with pytest.warns(UserWarning, match="the 3 of 12 examples"):
        assert Meka("LC").fit(X, Y).predict(X[:1]).all()


def test_a_single_label(meka, garden):
    train, test = garden
    model = Meka().fit(train.X, train.Y[:, 0])
    assert (model.predict(test.X) == test.Y[:, 0]).mean() > 0.7 and model.predict_proba(test.X).shape == (
        30,
        2,
    )
    with pytest.raises(ValueError, match="at least two labels"):
        Meka("LC").fit(train.X, train.Y[:, 0])


def test_labels_that_rakel_left_out_are_named(meka, garden):
    with pytest.warns(UserWarning, match="never predicts"):
        Meka("RAkEL", options="-k 2 -M 1").fit(garden[0])


def test_mekas_complaint_is_passed_on(meka, garden):
    with pytest.raises(JavaError, match="Illegal options: -Z"):  # MEKA exits with status 0 here
        Meka(options=["-Z"]).fit(garden[0])
