import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import workbench as wb

SAMPLES = Path(__file__).parent


@pytest.fixture(scope="module")
def weather():
    return wb.load("weather", split="train")


@pytest.fixture(scope="module")
def saved(weather, tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "model.json"
    wb.Boomer("example-wise", n_rules=4, calibration="both", random_state=0).fit(weather).save(path)
    return path


@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"loss": "example-wise", "head": "partial", "calibration": "both", "predictor": "f1"},
        {
            "early_stopping": wb.EarlyStopping(patience=None),
            "retained_features": ["Att3"],
            "l2": np.float64(2),
        },
    ],
)
def test_a_loaded_model_is_the_same_bit_for_bit(tmp_path, parameters):
    train, test = wb.load("yeast", split="train").subset(range(300)), wb.load("yeast", split="test")
    model = wb.Boomer(n_rules=40, random_state=0, **parameters).fit(train)
    model.save(tmp_path / "model.json")
    loaded = wb.load_model(tmp_path / "model.json")
    assert loaded.get_params() == model.get_params()
    assert list(loaded.rules_) == list(model.rules_)
    assert loaded.holdout_losses_ == model.holdout_losses_
    for method in ("predict", "predict_proba", "decision_function", "predict_labelset_proba"):
        np.testing.assert_array_equal(getattr(loaded, method)(test), getattr(model, method)(test))


def test_a_flat_target_survives(weather, tmp_path):
    model = wb.SeCo().fit(weather.X, weather.Y[:, 1])
    model.save(tmp_path / "model.json")
    loaded = wb.load_model(tmp_path / "model.json")
    np.testing.assert_array_equal(loaded.predict(weather.X), model.predict(weather.X), strict=True)
    assert loaded.explain(weather.X, 1).predicted.tolist() == [model.predict(weather.X)[1]]


def test_names_and_categories_survive(tmp_path):
    frame = pd.DataFrame({'größe "x"': [1.0, 2, 3, 4] * 5, "</b>": ["a\n", "ü", "a\n", "="] * 5})
    model = wb.Boomer(n_rules=9, random_state=0).fit(frame, pd.DataFrame({"¬y": frame["</b>"] == "ü"}))
    model.save(tmp_path / "model.json")
    loaded = wb.load_model(tmp_path / "model.json")
    assert loaded.schema_ == model.schema_
    np.testing.assert_array_equal(loaded.predict_proba(frame.iloc[:, ::-1]), model.predict_proba(frame))


@pytest.mark.parametrize("name", ["boomer", "auto-boomer", "seco", "seco-relaxed", "rule-selection"])
@pytest.mark.parametrize("version", ["version-1", "version-2"])
def test_stored_files_still_open(name, version):
    model = wb.load_model(SAMPLES / version / f"{name}.json")
    expected = np.loadtxt(SAMPLES / "version-1" / f"{name}.txt")  # the same models
    np.testing.assert_allclose(model.predict_proba(wb.load("weather", split="test")), expected, rtol=1e-12)


def edited(saved, tmp_path, edit):
    document = json.loads(saved.read_text())
    edit(document)
    (tmp_path / "edited.json").write_text(json.dumps(document))
    return tmp_path / "edited.json"


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda d: d["rules"]["features"].__setitem__(0, 4), "'features' holds 4, which is out of the range"),
        (lambda d: d["rules"]["labels"].__setitem__(0, -1), "'labels' holds -1"),
        (lambda d: d["rules"]["labels"].__setitem__(0, 1), "names a label twice"),
        (lambda d: d["rules"]["scores"].pop(), "'scores' has 15 items where 16 are needed"),
        (lambda d: d["rules"]["scores"].__setitem__(0, float("nan")), "not finite"),
        (lambda d: d["rules"]["value"].__setitem__(0, 1e9), "does not suit its feature"),
        (lambda d: d.update(version=3), "version 3; update the package"),
        (lambda d: d.update(learner="load"), "not a rule learner"),
        (lambda d: d["parameters"].update(predictor="best"), "predictor must be"),
        (lambda d: d.pop("state"), "lacks 'state'"),
    ],
)
def test_an_inconsistent_file_is_a_clear_error(saved, tmp_path, edit, message):
    with pytest.raises(ValueError, match=f"edited.json.*{message}"):
        wb.load_model(edited(saved, tmp_path, edit))


@pytest.mark.parametrize("keep", [0, 0.5, 0.999])
def test_a_truncated_file_is_a_clear_error(saved, tmp_path, keep):
    text = saved.read_text().rstrip()
    (tmp_path / "cut.json").write_text(text[: int(keep * len(text))])
    with pytest.raises(ValueError, match="cut short"):
        wb.load_model(tmp_path / "cut.json")


@settings(max_examples=150)
@given(
    st.randoms(use_true_random=False),
    st.sampled_from([None, -1, 2**40, 10**400, 0.5, 3, "x", [], {}, [[1]], True]),
)
def test_any_changed_value_is_refused_or_harmless(saved, weather, random, value):
    def change_one_value(node):
        key = random.choice(list(node) if isinstance(node, dict) else range(len(node)))
        if isinstance(node[key], dict | list) and node[key] and random.random() < 0.85:
            change_one_value(node[key])
        else:
            node[key] = value

    try:
        model = wb.load_model(edited(saved, saved.parent, change_one_value))
    except ValueError as error:
        assert "edited.json" in str(error)
    else:
        assert np.isfinite(model.predict_proba(weather.X)).all()
        assert str(model.rules_)
