import json
import linecache
import shutil
import uuid
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.tree import DecisionTreeClassifier

import workbench as wb
from workbench.experiments import store as store_module
from workbench.experiments.comparison import FailedFoldsWarning
from workbench.experiments.identity import Description
from workbench.experiments.store import Store

SAMPLE = Path(__file__).parent / "store-v1"
CHECK = 1  # the stored fold of an outside learner that is fitted again


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store"


def test_a_store_returns_all_that_was_kept(data, store):
    learners = {"z/../<tree>": DecisionTreeClassifier(), "a": DecisionTreeClassifier(max_depth=1)}
    results = wb.compare(learners, {"ü: 1": data}, 2, repeats=2, store=store)
    loaded = wb.load_results(store)
    pd.testing.assert_frame_equal(loaded.scores, results.scores)
    for fold, again in zip(results.folds(), loaded.folds(), strict=True):
        np.testing.assert_equal(vars(again), vars(fold))


def test_an_interrupted_run_resumes(data, store, Probe, log, numbers):
    def interrupt(fold, _):
        if fold.fold == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        wb.compare(Probe(log.path), data, 5, store=store, on_fold=interrupt)
    with pytest.raises(ValueError, match="only 2 of 5 folds"):
        wb.load_results(store).table()
    resumed = wb.compare(Probe(log.path), data, 5, store=store)
    assert len(log) == 5 + CHECK
    pd.testing.assert_frame_equal(numbers(resumed), numbers(wb.compare(Probe(), data, 5)))


def test_only_what_is_new_is_computed(data, store, Probe, log):
    def compare(learners, **options):
        wb.compare(learners, data, 2, store=store, versions=dict.fromkeys(learners, "1"), **options)

    compare({"a": Probe(log.path)})
    compare({"b": Probe(log.path, after=1), "a": Probe(log.path, n_jobs=2)})
    assert len(log) == 4
    compare({"renamed": Probe(log.path)}, repeats=2)
    assert len(log) == 6
    assert wb.load_results(store).learners == ["b", "a", "renamed"]


def test_no_change_reuses_a_stale_result(data, store, Probe, log, monkeypatch):
    def fits(data=data, with_mean=True, **options):
        before = len(log)
        learner = make_pipeline(StandardScaler(with_mean=with_mean), Probe(log.path))
        wb.compare(learner, data, 2, store=store, **{"stratify": None} | options)
        return len(log) - before

    X, Y = data.X.copy(), data.Y.copy()
    X[30, 2] += 1e-12
    Y[30, 1] ^= 1
    assert (fits(), fits()) == (2, CHECK)
    assert fits(replace(data, X=X)) == fits(replace(data, Y=Y)) == 2
    assert fits(groups=np.arange(60) // 2) == 2
    assert fits(with_mean=False) == fits(random_state=1) == fits(stratify="labelset") == 2
    for package in (wb, sklearn):
        monkeypatch.setattr(package, "__version__", "99.0")
        assert fits() == 2


def test_changed_weights_are_changed_data(data, store, Staged, log):
    for weights in (data.weights, 2 * data.weights):
        wb.compare(Staged(log=log.path), replace(data, weights=weights), 2, store=store)
    assert len(log) == 4


def defined(source):
    """Define `learner` as a notebook cell would."""
    namespace = {
        "__name__": "notebook",
        "Tree": DecisionTreeClassifier,
        "Apply": FunctionTransformer,
        "np": np,
    }
    name = f"<cell {uuid.uuid4()}>"
    linecache.cache[name] = len(source), None, f"{source}\n".splitlines(keepends=True), name
    exec(compile(source, name, "exec"), namespace)
    return Description(namespace["learner"]).parameters


@pytest.mark.parametrize(
    "cell",
    [
        "learner = Apply(lambda X: X + {})",
        "learner = Apply((lambda k: lambda X: X + k)({}))",
        "learner = Apply(kw_args=dict(big=np.arange(5000) == 2000 + {}))",
        "learner = Tree(random_state=np.random.RandomState({}))",
        "class Mine(Tree):\n  def fit(self, X, Y): return super().fit(X * {}, Y)\nlearner = Mine()",
        "class Base(Tree):\n  def cut(self): return {}\nclass Mine(Base): pass\nlearner = Mine()",
    ],
)
def test_edited_code_and_hidden_parameters_are_noticed(cell):
    assert defined(cell.format(1)) == defined("\n\n" + cell.format(1)) != defined(cell.format(2))


def test_a_parameter_too_tangled_to_read_is_never_reused():
    tangle = []
    tangle.append(tangle)
    learner = FunctionTransformer(kw_args={"tangle": tangle})
    assert Description(learner).json != Description(learner).json


def test_a_frozen_model_is_known_by_what_it_learned(make_data):
    def described(seed):
        data = make_data(seed=seed)
        return Description(FrozenEstimator(DecisionTreeClassifier(random_state=0).fit(data.X, data.Y)))

    assert described(0).parameters != described(1).parameters


def test_loading_never_mixes_old_and_new_under_one_name(make_data, store):
    both = {"a": make_data(seed=0), "b": make_data(seed=1)}
    wb.compare({"tree": DecisionTreeClassifier(max_depth=1)}, both, 2, store=store)
    wb.compare({"tree": DecisionTreeClassifier(max_depth=2)}, {"a": both["a"]}, 2, store=store)
    with pytest.warns(UserWarning, match="changed since: 'tree' on 'b'"):
        assert wb.load_results(store).table(strict=False)["tree"].isna().to_dict() == {"a": False, "b": True}
    wb.compare({"other": DecisionTreeClassifier()}, {"a": both["b"]}, 2, store=store)
    with pytest.warns(UserWarning, match="'tree' on 'a'"):
        assert not wb.load_results(store).folds(learner="tree")


def test_a_failure_is_stored_and_tried_again(data, store, Probe, log):
    learner = Probe(log.path, "fail once")
    with pytest.warns(FailedFoldsWarning):
        wb.compare(learner, data, 3, store=store)
    assert wb.load_results(store).failures["error"].tolist() == ["RuntimeError: no <luck>"]
    assert not wb.compare(learner, data, 3, store=store).problems()
    assert not wb.load_results(store).problems()
    assert len(log) == 4 + CHECK


@pytest.mark.parametrize("damage", ["cut", "empty", "pickle", "huge"])
def test_a_damaged_fold_is_computed_again(data, store, Probe, log, damage, monkeypatch):
    wb.compare(Probe(log.path), data, 2, store=store)
    file = next(store.glob("folds/*.npz"))
    if damage == "pickle":
        np.savez(file, **dict(np.load(file)) | {"truth": np.array([[print]], dtype=object)})
    elif damage == "huge":
        monkeypatch.setattr(store_module, "MAX_FOLD_BYTES", 10**5)
        np.savez_compressed(file, **dict(np.load(file)) | {"test_rows": np.zeros(10**5)})
    else:
        file.write_bytes(file.read_bytes()[: 500 if damage == "cut" else 0])
    with pytest.warns(UserWarning, match="damaged"):
        assert wb.load_results(store).progress == (1, 2)
    with pytest.warns(UserWarning, match="damaged"):
        wb.compare(Probe(log.path), data, 2, store=store)
    assert (len(log), wb.load_results(store).progress) == (3 + CHECK, (2, 2))


def test_no_flipped_bit_escapes_or_changes_a_fold(store):
    (fold, _) = wb.compare(DecisionTreeClassifier(max_depth=1), "weather", 2).folds()
    opened, key = Store(store, create=True), "0" * 32
    opened.write(key, fold)
    (file,) = store.glob("folds/*")
    content, n_refused = file.read_bytes(), 0
    directory = content.index(b"PK\x01\x02")  # which no checksum covers, so more of its bits are tried
    for bit in [*range(0, 8 * directory, 199), *range(8 * directory, 8 * len(content), 3)]:
        flipped = bytearray(content)
        flipped[bit // 8] ^= 1 << bit % 8
        file.write_bytes(flipped)
        with warnings.catch_warnings(action="ignore"):
            stored = opened.read(key)
        n_refused += stored is None
        if stored:
            for name in ("truth", "predictions", "scores", "test_rows"):
                assert np.array_equal(getattr(stored.fold, name), getattr(fold, name))
    assert n_refused > 300


def test_different_protocols_are_not_ranked_together(data, store):
    wb.compare({"plain": DecisionTreeClassifier()}, data, 5, store=store)
    wb.compare({"other seed": DecisionTreeClassifier()}, data, 5, store=store, random_state=1)
    wb.compare({"grouped": DecisionTreeClassifier()}, data, 5, groups=np.arange(60) // 3, store=store)
    table = wb.load_results(store).table(strict=False)
    assert table.index.tolist() == ["data (5 folds)", "data (5 folds of 20 groups)"]
    assert table.notna().to_numpy().tolist() == [[True, True, False], [False, False, True]]


def test_a_store_of_version_1_can_be_added_to(store):
    shutil.copytree(SAMPLE, store)
    wb.compare({"same": wb.SeCo()}, "weather", 2, store=store)
    assert wb.load_results(store).table().columns.tolist() == ["tree", "tuned", "same"]
    wb.compare({"other": wb.SeCo()}, "weather", 3, store=store)
    assert wb.load_results(store).datasets == ["weather (2 folds)", "weather (3 folds)"]


@pytest.mark.parametrize("version", [1, 2])
def test_each_version_stays_readable(version):
    results = wb.load_results(SAMPLE.with_name(f"store-v{version}"))
    (fold, _) = results.folds("weather", "tree")
    np.testing.assert_array_equal(fold.truth, wb.load("weather").Y[fold.test_rows])
    assert results.values("hamming_loss", "weather", "tree")[0] == (fold.truth != fold.predictions).mean()
    assert [fold.bootstrap for fold in results.folds(learner="tuned")] == [True, True]


def test_what_is_not_a_store_is_refused(store):
    with pytest.raises(ValueError, match="holds no results"):
        wb.load_results(store)
    shutil.copytree(SAMPLE, store)
    entry = next(store.glob("entries/*.json"))
    entry.write_text(json.dumps(json.loads(entry.read_text()) | {"folds": [[1, 1, "../elsewhere"]]}))
    with pytest.raises(ValueError, match=f"{entry.name} is damaged"):
        wb.load_results(store)
    for header, message in [
        ('{"format": "workbench-results", "version": 3}', "version 3"),
        ("[]", "damaged"),
    ]:
        (store / "store.json").write_text(header)
        with pytest.raises(ValueError, match=message):
            wb.load_results(store)
