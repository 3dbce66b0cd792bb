import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import workbench as wb

FEATURES = ["x", "z", "rare", "level", "colour"]
VARIANTS = [
    {},
    {"head": "single", "max_head_refinements": None},
    {"head": "partial", "l1": 0.2, "loss": "label-wise-squared-hinge"},
    {"search": "exact", "damping": False},
    {"instance_sampling": "with-replacement", "pruning": "irep", "max_labels": 2},
    {"instance_sampling": "without-replacement", "recalculate_heads": False, "calibration": "labels"},
    {"post_optimization": wb.PostOptimization(rounds=1), "beam_width": 2},
    {"post_optimization": wb.PostOptimization(rounds=1, refine_heads=True), "head": "single"},
]
COUPLED = {"loss": "example-wise", "predictor": "label-wise", "probabilities": "label-wise"}


def table(seed, n_labels=3, n=300):
    """Every label rises and falls with each feature, so rules want to bound them on both sides."""
    rng = np.random.default_rng(seed)
    x, z, level, colour = *rng.normal(size=(2, n)), rng.integers(5, size=n), rng.integers(6, size=n)
    rare, is_missing = (rng.random(n) < 0.2) * 1.0, rng.random(n) < 0.15
    signals = np.column_stack([np.sin(3 * x), abs(z) - 0.7, rare, level % 2, colour % 2, is_missing])
    Y = signals @ rng.normal(size=(6, n_labels)) + rng.normal(scale=0.3, size=(n, n_labels))
    columns = [
        np.where(is_missing, np.nan, x),
        z,
        rare,
        pd.Categorical.from_codes(level, list("edcba"), ordered=True),
        pd.Categorical.from_codes(colour - (rng.random(n) < 0.1), list("uvwxyz")),
    ]
    labels = {f"y{k}": Y[:, k] > np.median(Y[:, k]) for k in range(n_labels)}
    return wb.load(pd.DataFrame(dict(zip(FEATURES, columns, strict=True)) | labels), labels=-n_labels)


def sweep(method, data, feature, label, with_missing=False):
    """Return a label's outputs for some examples, with a row for each value that the feature is set to."""
    at = FEATURES.index(feature)
    values = np.unique(data.X[:, at])
    values = values if with_missing else values[~np.isnan(values)]
    X = np.tile(data.X[:40], (len(values), 1))
    X[:, at] = np.repeat(values, 40)
    return method(X)[:, label].reshape(len(values), 40)


@pytest.mark.parametrize("variant", [*VARIANTS, {"n_labels": 80}])
@settings(max_examples=5)
@given(
    seed=st.integers(0, 1000),
    trends=st.dictionaries(st.sampled_from(FEATURES[:4]), st.sampled_from(["rising", "falling"]), min_size=1),
    barred=st.lists(st.sampled_from(FEATURES), min_size=1, unique=True),
)
def test_a_boosted_model_keeps_its_constraints(variant, seed, trends, barred):
    variant = dict(variant)
    data = table(seed, variant.pop("n_labels", 3))
    constraints = {"monotonic": {"y0": trends, "y2": {"x": "rising"}}, "forbidden_features": {"y1": barred}}
    model = wb.Boomer(n_rules=40, random_state=seed, **constraints, **variant).fit(data)
    assert len(model.rules_) > 20
    for method in (model.decision_function, model.predict_proba):
        for feature, trend in trends.items():
            steps = np.diff(sweep(method, data, feature, 0), axis=0)
            assert (steps >= 0).all() if trend == "rising" else (steps <= 0).all()
        for feature in barred:
            assert not np.diff(sweep(method, data, feature, 1, with_missing=True), axis=0).any()


def test_without_constraints_the_sweeps_would_fail():
    data = table(0)
    steps = np.diff(
        sweep(wb.Boomer(n_rules=40, random_state=0).fit(data).decision_function, data, "x", 0), axis=0
    )
    assert steps.min() < 0 < steps.max()


@pytest.mark.parametrize(
    "learner",
    [
        wb.SeCo(),
        wb.SeCo(beam_width=2),
        wb.Boomer(n_rules=30, **COUPLED),
        wb.Boomer(n_rules=30, search="exact", label_bins=2, **COUPLED),
    ],
)
@settings(max_examples=8)
@given(seed=st.integers(0, 1000), barred=st.lists(st.sampled_from(FEATURES), min_size=1, unique=True))
def test_a_forbidden_feature_has_no_bearing_on_the_label(learner, seed, barred):
    data = table(seed)
    model = learner.set_params(forbidden_features={"y1": barred}, random_state=seed).fit(data)
    for feature in barred:
        assert not np.diff(sweep(model.predict_proba, data, feature, 1, with_missing=True), axis=0).any()


def test_a_list_keeps_the_rules_of_other_labels_and_forbids_a_text_as_a_whole():
    data = wb.load("tickets", split="test")
    free, barred = wb.SeCo().fit(data), wb.SeCo(forbidden_features={"bug": ["note", "ticket_id"]}).fit(data)
    assert_array_equal(free.predict(data)[:, 1:], barred.predict(data)[:, 1:])
    assert 'bug ← note has "crash"' in str(free.rules_)
    assert {c.feature for rule in barred.rules_ if "bug" in rule.head for c in rule.body} == {
        "product",
        "opened",
    }


@pytest.mark.parametrize("head", ["complete", "single"])
def test_the_search_spends_its_rules_on_what_is_allowed(head):
    """A search that ignored the constraints would keep choosing the leak, whose gain never falls."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(600, 2)), columns=["up", "down"])
    Y = pd.DataFrame({"y": X["up"] > X["down"]})
    X["leak"], X["against"] = Y["y"] * 1.0, Y["y"] * -1.0
    trends = {"up": "rising", "down": "falling", "against": "rising"}
    model = wb.Boomer(
        n_rules=60, head=head, max_features=None, forbidden_features={"y": ["leak"]}, monotonic={"y": trends}
    ).fit(X, Y)
    assert (model.predict(X) == Y).to_numpy().mean() > 0.96


def test_constraints_are_saved_and_hold_for_edits_and_warm_starts(tmp_path):
    data, constraints = table(0), {"monotonic": {"y0": {"x": "rising"}}, "forbidden_features": {"y1": ["z"]}}
    wb.Boomer(n_rules=20, random_state=0, **constraints).fit(data).save(tmp_path / "model.json")
    model = wb.load_model(tmp_path / "model.json")
    assert constraints.items() <= model.get_params().items()
    assert len(model.with_rules(["y0 +1, y2 -1 ← x > 0 ∧ z > 0", "y0 -1 ← x is missing"]).rules_) == 2
    for rule in ("y0 -1 ← x > 0", "y0 +1 ← 0 < x ≤ 1", "y1 +1 ← z is known"):
        with pytest.raises(ValueError, match=f"breaks a constraint on '{rule[:2]}'"):
            model.with_rules([rule])
    with pytest.raises(ValueError, match="breaks a constraint"):
        wb.SeCo(forbidden_features={"y1": ["z"]}).fit(data).learn_around(["¬y1 ← z > 0"], data)
    assert len(model.set_params(warm_start=True, n_rules=30).fit(data).rules_) == 30
    with pytest.raises(ValueError, match="breaks a constraint on 'y2'"):
        model.set_params(forbidden_features={"y2": ["x"]}).fit(data)
    with pytest.raises(ValueError, match="through labelsets"):
        model.set_params(predictor="mode").predict(data)


@pytest.mark.parametrize(
    ("learner", "message"),
    [
        (wb.Boomer(forbidden_features={"Y1": ["x"]}), "'Y1', which is not a label.*y1"),
        (wb.SeCo(forbidden_features={"y1": ["color"]}), "'color', which is not a feature.*colour"),
        (wb.SeCo(forbidden_features={"y1": ["y0"]}), "'y0', which is not a feature"),
        (wb.SeCo(forbidden_features={"y1": "x"}), "forbidden_features must be"),
        (wb.SeCo("m-estimate", forbidden_features={"y1": ["x"]}), "only the default learner"),
        (wb.Boomer(monotonic={"y1": {"x": 1}}), "'rising', 'falling'"),
        (wb.Boomer(monotonic={"y1": {"colour": "rising"}}), "no order"),
        (wb.Boomer(monotonic={"y1": {"x": "rising"}}, forbidden_features={"y1": ["x"]}), "forbidden to use"),
        (wb.Boomer(monotonic={"y1": {"x": "rising"}}, **COUPLED), "label-wise loss"),
        (wb.Boomer("example-wise", forbidden_features={"y1": ["x"]}), 'predictor="label-wise"'),
    ],
)
def test_a_constraint_that_cannot_be_kept_is_refused(learner, message):
    with pytest.raises(ValueError, match=message):
        learner.fit(table(0))
