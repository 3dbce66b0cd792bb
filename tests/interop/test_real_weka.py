"""Checks against Weka itself. They skip without Java or the jars."""

import base64
import pickle
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.dummy import DummyClassifier

import workbench as wb
from workbench.baselines import BinaryRelevance, ClassifierChain, LabelPowerset
from workbench.data import read_arff_table
from workbench.evaluation.significance import t_test
from workbench.interop import JavaError, Meka, Weka, jrip_configurations, read_meka

pytestmark = pytest.mark.slow

TEXT = st.text(max_size=6) | st.text(" ,{}%'\"\\?\t\n\r@:aé\u00a0", max_size=4)


@st.composite
def datasets(draw):
    names = draw(st.lists(TEXT, min_size=5, max_size=5, unique=True))
    values = tuple(draw(st.lists(TEXT, min_size=1, max_size=4, unique=True)))
    index = st.sampled_from([np.nan, *range(len(values))])
    label, weight = st.sampled_from([0, 1, np.nan]), st.floats(0, 1e300) | st.just(1.0)
    row = st.tuples(label, label, st.floats(allow_infinity=False), index, weight)
    table = np.array(draw(st.lists(row, min_size=1, max_size=4)), dtype=float)
    ids = {names[2]: np.array([draw(TEXT) for _ in table], dtype=object)}
    return wb.Dataset(
        table[:, 2:4], table[:, :2], names[3:], names[:2], [None, values], table[:, 4], draw(TEXT), ids
    )


def decoded(word):
    if word.startswith("s"):
        return base64.b64decode(word[1:]).decode()
    return None if word == "NaN" else float.fromhex(word)


def as_lists(data):
    def named(index, values):
        return None if np.isnan(index) else values[int(index)]

    [(id_name, ids)], rows = data.ids.items(), []
    for weight, labels, text, (number, index) in zip(data.weights, data.Y, ids, data.X, strict=True):
        features = [None if np.isnan(number) else number, named(index, data.categories[1])]
        rows.append([weight, *(named(label, "01") for label in labels), text, *features])
    return [[*data.label_names, id_name, *data.feature_names], *rows]


def test_weka_reads_our_files_to_the_same_values(weka):
    expected = {}

    @given(datasets())
    def write(data):
        for form in (False, True):
            path = weka.folder / f"{len(expected)}.arff"
            data.to_arff(path, sparse=form, xml=False)
            expected[path] = as_lists(data)

    write()
    output = weka.run(str(Path(__file__).with_name("ArffDump.java")), *expected)
    for dump, table in zip(output.split("file ")[1:], expected.values(), strict=True):
        assert [[decoded(word) for word in line.split()] for line in dump.splitlines()] == table
    assert len(expected) >= 60


def test_wekas_corrected_t_test_agrees_with_ours(weka, samples):
    learners = {"BR": BinaryRelevance(), "prior": BinaryRelevance(DummyClassifier())}
    data, path = wb.load(samples / "meka/garden.arff"), weka.folder / "results.arff"
    results = wb.compare(learners, [data], folds=4, n_jobs=1, progress=False)
    results.to_arff(path)
    p_value = t_test(results, "hamming_loss", "BR", "prior").p_value
    column = list(read_arff_table(path)).index("hamming_accuracy") + 1

    def wins(alpha):
        options = f"-D 1 -R 2 -F 3 -G 4,5,6 -c {column} -b 1 -S {alpha:.12f}".split()
        output = weka.run("weka.experiment.PairedCorrectedTTester", "-t", path, *options)
        return re.search(r"\((\d)/(\d)/(\d)\)", output).groups()

    # Weka prints no p-value, but its verdict must turn at ours.
    assert wins(p_value * 0.999) == ("0", "1", "0")
    assert wins(p_value * 1.001) == ("0", "0", "1")


@pytest.mark.parametrize(("model", "run"), [(Weka("J48"), "br"), (ClassifierChain(Weka("J48")), "cc")])
def test_j48_predicts_as_in_the_recorded_meka_runs(weka, garden, samples, model, run):
    [recorded] = read_meka(samples / "meka" / f"{run}.out").folds()
    if run == "cc":  # MEKA shuffles its chain
        order = re.search(r"Additional Info +\[(.*)\]", (samples / "meka/cc.out").read_text())[1]
        model.set_params(order=[int(label) for label in order.split(",")])
    assert_array_equal(model.fit(garden[0]).predict(garden[1]), recorded.predictions)


def test_weka_as_the_base_of_a_label_powerset(weka, meka, garden):
    train, test = garden
    model = LabelPowerset(Weka("NaiveBayes")).fit(replace(train, X=sparse.csr_array(train.X)))
    assert_array_equal(model.predict(test), Meka("LC", "NaiveBayes").fit(train).predict(test))


def test_weights_odd_names_and_unseen_categories(weka):
    X = pd.DataFrame({"class": ["a", "b"] * 7, "it's 100%": 1.5, "größe": np.nan, "{x}": True})
    Y = np.column_stack([np.arange(14) < 7, np.ones(14)])
    model = pickle.loads(pickle.dumps(Weka("ZeroR").fit(X, Y, 1 + 2 * Y[:, 0])))
    unseen = X.assign(**{"class": "c"})
    assert_allclose(model.predict_proba(unseen), [[22 / 30, 1]] * 14)  # 21 of 28, and Laplace's 1 of 2


@pytest.mark.parametrize(
    "model",
    [
        Weka("OneR"),
        Meka("BR", "OneR"),
        Meka("CC", options="-W weka.classifiers.rules.OneR"),
        Meka("EnsembleML", "LC", base_options="-W weka.classifiers.rules.OneR"),
        Meka("LC"),
        Meka("BaggingML"),
        Meka("BPNN"),
        Meka("MULAN", options="-S LP"),
    ],
    ids=str,
)
def test_weights_count_even_if_the_classifier_ignores_them(weka, meka, model):
    y = np.arange(60) < 20
    model.fit(np.arange(60)[:, None] % 2, np.column_stack([y, ~y]), np.where(y, 20, 1))
    assert model.predict([[0], [1]]).tolist() == [[1, 0]] * 2


def test_the_jrip_configurations_differ_as_in_table_5_1(weka):
    data = wb.load("yeast").subset(range(300))
    texts = {
        name: m.fit(data.X[:, :20], data.Y[:, 0]).description_ for name, m in jrip_configurations().items()
    }
    errors = {name: sum(map(float, re.findall(r"class=1 .*/(.*)\)", text))) for name, text in texts.items()}
    assert len(set(texts.values())) == 3
    assert errors["R1"] < errors["R2"]  # unpruned rules are grown until they are pure


def test_wekas_complaint_is_passed_on(weka, garden):
    with pytest.raises(JavaError, match=r"Illegal options: -Z$"):
        Weka("JRip", "-Z").fit(garden[0])
