"""Our baselines against MEKA's and Mulan's on the same split. They skip without Java or the jars."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.neighbors import KNeighborsClassifier

import workbench as wb
from workbench import baselines
from workbench.data.schema import as_dataset
from workbench.interop import Meka, Weka

pytestmark = pytest.mark.slow

_rng = np.random.default_rng(0)
_X = _rng.random((700, 6)).round(4) * [1, 1, 1, 1, 1, 50]
_SIGNAL = _X[:, [0, 0, 1, 1, 2, 2]] + 0.4 * _X[:, [3, 4, 3, 4, 3, 4]]
_DATA = as_dataset(_X, _SIGNAL + _rng.normal(scale=0.1, size=(700, 6)) > 0.85)
TRAIN, TEST = _DATA.subset(range(300)), _DATA.subset(range(300, 700))


@pytest.fixture(autouse=True)
def _quick_start(meka, monkeypatch):
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")


def nearest_neighbour():
    """A base learner that decides exactly as Weka's IBk does without scaling."""
    search = 'weka.core.neighboursearch.LinearNNSearch -A "weka.core.EuclideanDistance -D"'
    return KNeighborsClassifier(1), {"base": "IBk", "base_options": ["-A", search]}


def test_ml_knn_gives_mulans_probabilities():
    train = TRAIN  # Weka widens the ranges by each test example, so none may lie outside
    test = TEST.subset(((train.X.min(axis=0) <= TEST.X) & (train.X.max(axis=0) >= TEST.X)).all(axis=1))
    ours, theirs = (model.fit(train).predict_proba(test) for model in (baselines.MLkNN(), Meka("MLkNN")))
    assert_allclose(ours, theirs, atol=1e-9)


def test_clr_gives_mulans_predictions():
    base, named = nearest_neighbour()
    ours, theirs = baselines.CalibratedLabelRanking(base).fit(TRAIN), Meka("CLR", **named).fit(TRAIN)
    assert_array_equal(ours.predict(TEST), theirs.predict(TEST))
    assert_allclose((ours.predict_proba(TEST) - 0.5) * 14, theirs.decision_function(TEST) * 6)


def test_pruned_sets_give_mekas_predictions():
    base, named = nearest_neighbour()
    ours = baselines.PrunedSets(base, min_count=9, n_subsets=1).fit(TRAIN).predict(TEST)
    theirs = Meka("PS", options="-P 8 -N 1", **named).fit(TRAIN).predict(TEST)
    unpruned = baselines.LabelPowerset(base).fit(TRAIN).predict(TEST)
    assert_array_equal(ours, theirs)
    assert (unpruned != theirs).any(axis=1).mean() > 0.2


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (baselines.EnsembleOfChains(), Meka("ECC")),
        (baselines.EnsembleOfBinaryRelevance(), Meka("EBR")),
        (baselines.EnsembleOfPrunedSets(), Meka("EPS")),
        (baselines.HOMER(), Meka("MULAN -S HOMER.BalancedClustering.3.BinaryRelevance")),
        (baselines.RandomForest(per_label=True), Meka("BR(RandomForest)")),
        (baselines.RandomForest(), Meka("LP(RandomForest)")),  # MEKA has no multi-label trees
    ],
)
def test_methods_that_draw_are_as_good_as_mekas_and_mostly_agree(ours, theirs):
    own, other = (model.fit(TRAIN).predict(TEST) for model in (ours, theirs))
    assert wb.measures.hamming_loss(TEST, own) < wb.measures.hamming_loss(TEST, other) + 0.015
    assert (own == other).mean() > 0.92


@pytest.mark.parametrize("name", ["JRip", "PART"])
def test_java_rule_learners_report_their_size(weka, name):
    X = np.array([[a, b] for a in range(6) for b in range(6)] * 3, dtype=float)
    data = as_dataset(X, np.column_stack([X[:, 0] > 3, (X[:, 0] > 2) & (X[:, 1] > 2)]))
    both = [(np.arange(72), np.arange(72, 108))]
    results = wb.compare(
        {"weka": Weka(name), "meka": Meka("BR", name)}, [data], both, n_jobs=1, progress=False
    )
    expected = {"JRip": (4, 3), "PART": (5, 3)}[name]
    assert [(fold.n_rules, fold.n_conditions) for fold in results.folds()] == [expected] * 2
