"""What holds for every learner of decision lists: weights, layouts, files, interruption and odd input."""

import json
import threading
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

import workbench as wb
from workbench.common.supervisor import Supervisor
from workbench.learners import base
from workbench.learners.seco import recipe

LEARNERS = {
    "default": lambda: wb.SeCo(),
    "covering": lambda: wb.SeCo("m-estimate"),
    "relaxed": lambda: wb.SeCo.preset("relaxed-pruning", predicts="either"),
    "subset": lambda: wb.SeCo("subset-accuracy", heads=wb.Heads(), label_conditions=True),
    "sampled": lambda: wb.SeCo(
        "laplace",
        pruning="irep",
        instance_sampling="with-replacement",
        max_features=3,
        beam_width=2,
        post_optimization=wb.PostOptimization(),
        random_state=0,
    ),
    "selection": lambda: wb.RuleSelection(n_candidates=1, n_trees=2, max_depth=0, random_state=0),
}


@pytest.fixture(params=LEARNERS)
def learner(request):
    return LEARNERS[request.param]


def test_dense_and_sparse_input_give_one_model(reference, learner):
    data = reference.make_data(0, weights="real")
    dense = learner().fit(data).rules_
    assert len(dense) > 1 and str(dense) == str(
        learner().fit(replace(data, X=sparse.csr_array(data.X))).rules_
    )


@pytest.mark.parametrize("name", ["default", "covering", "selection"])
def test_threads_do_not_change_the_model(monkeypatch, name):
    monkeypatch.setattr(base, "available_threads", lambda: 3)
    monkeypatch.setattr(recipe, "PARALLEL_WORK", 0)
    data = wb.load("yeast").subset(range(300))
    limit = {"n_rules": 8} if name == "covering" else {}
    one, three = (LEARNERS[name]().set_params(n_jobs=n, **limit).fit(data).rules_ for n in (1, 3))
    assert str(one) == str(three)


@pytest.mark.parametrize("name", ["default", "covering"])
def test_a_weight_counts_an_example_that_often(reference, name):
    data = reference.make_data(1, n=200)
    counts = np.random.default_rng(0).integers(0, 4, 200)
    weighted = LEARNERS[name]().set_params(n_rules=6).fit(data, sample_weight=counts)
    repeated = LEARNERS[name]().set_params(n_rules=6).fit(data.subset(np.repeat(range(200), counts)))
    assert_array_equal(weighted.predict_proba(data), repeated.predict_proba(data))
    assert_array_equal(weighted.rules_.true_positives, repeated.rules_.true_positives)


def test_weights_that_sum_to_one_are_not_taken_for_a_single_example(reference, learner):
    data = reference.make_data(2, n=128)
    plain, scaled = learner().fit(data), learner().fit(data, sample_weight=np.full(128, 1 / 128))
    assert_array_equal(plain.predict_proba(data), scaled.predict_proba(data))


def test_a_saved_model_is_the_same_bit_for_bit(reference, learner, tmp_path):
    data = reference.make_data(3, weights="real")
    model = learner().fit(data)
    model.save(tmp_path / "model.json")
    loaded = wb.load_model(tmp_path / "model.json")
    assert loaded.get_params() == model.get_params() and list(loaded.rules_) == list(model.rules_)
    assert_array_equal(loaded.predict_proba(data), model.predict_proba(data))


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (lambda file: file["rules"]["precisions"].pop(), "'precisions' has"),
        (lambda file: file["rules"]["precisions"].__setitem__(0, 2), "outside 0 to 1"),
        (lambda file: file["rules"]["body_lengths"].reverse(), "default rule"),
    ],
)
def test_an_inconsistent_file_is_refused(tmp_path, damage, reason):
    wb.SeCo().fit(wb.load("weather")).save(path := tmp_path / "model.json")
    damage(file := json.loads(path.read_text()))
    path.write_text(json.dumps(file))
    with pytest.raises(ValueError, match=reason):
        wb.load_model(path)


@pytest.mark.parametrize(
    "model",
    [wb.SeCo(), wb.SeCo("m-estimate", heads=wb.Heads("exhaustive")), wb.RuleSelection(n_candidates=10**7)],
    ids=["default", "exhaustive", "selection"],
)
@pytest.mark.parametrize("has_started", [False, True])
def test_ctrl_c_leaves_a_usable_model(monkeypatch, model, has_started):
    def start_and_interrupt(thread):
        monkeypatch.setattr(threading.Thread, "start", start)
        if has_started:
            start(thread)
        raise KeyboardInterrupt

    def run_once_interrupted(supervisor, work, interrupt=lambda: None, *rest, **options):
        """The work waits for the interrupt, so that a busy machine cannot let it run ahead."""

        def wait_and_work():
            assert interrupted.wait(60)
            return work()

        return run(supervisor, wait_and_work, lambda: (interrupt(), interrupted.set()), *rest, **options)

    data, interrupted = wb.load("yeast"), threading.Event()
    start, run = threading.Thread.start, Supervisor.run
    monkeypatch.setattr(Supervisor, "run", run_once_interrupted)
    monkeypatch.setattr(threading.Thread, "start", start_and_interrupt)
    with pytest.raises(KeyboardInterrupt):
        model.fit(data)
    assert model.predict(data).shape == data.Y.shape and len(model.rules_) < 20
    assert has_started or len(model.rules_) == 1


RNG = np.random.default_rng(0)
X, Y = RNG.normal(size=(40, 3)), RNG.integers(2, size=(40, 2))
ODD_INPUT = {
    "one example": (X[:1], Y[:1], None),
    "one feature and label": (X[:, :1], Y[:, :1], None),
    "constant labels": (X, np.tile([0, 1], (40, 1)), None),
    "constant features": (np.ones((40, 2)), Y, None),
    "no stored value": (sparse.csr_array((40, 3)), Y, None),
    "all missing": (np.full((40, 2), np.nan), Y, None),
    "a missing column": (np.column_stack([np.full(40, np.nan), X]), Y, None),
    "huge values": (np.sign(X) * 1.7e308 / (1 + abs(X)), Y, None),
    "tiny values": (np.round(X * 3) * 5e-324, Y, None),
    "huge weights": (X, Y, np.full(40, 1e300)),
    "tiny weights": (X, Y, np.full(40, 1e-310)),
    "uneven weights": (X, Y, 10.0 ** RNG.integers(-200, 200, 40)),
    "zero weights": (X, Y, np.arange(40) % 2),
    "strided": (np.broadcast_to(X.astype(np.float32).T[:, ::-1].T, X.shape), np.asfortranarray(Y), None),
}


@pytest.mark.parametrize("case", ODD_INPUT)
def test_odd_input_trains(learner, case, tmp_path):
    X, Y, weights = ODD_INPUT[case]
    model = learner().fit(X, Y, weights)
    probabilities = model.predict_proba(X)
    assert probabilities.shape == Y.shape and ((probabilities >= 0) & (probabilities <= 1)).all()
    model.save(tmp_path / "model.json")
    assert_array_equal(wb.load_model(tmp_path / "model.json").predict(X), model.predict(X))
