import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

import workbench as wb
from workbench.data.schema import as_dataset
from workbench.learners.auto import candidates as auto_candidates
from workbench.learners.auto.blend import blend_weights, summed_rules
from workbench.learners.auto.decisions import TARGETS
from workbench.learners.boomer.predictor import Predictor
from workbench.rules.application import covered_examples, summed_scores


@pytest.fixture(scope="module")
def yeast():
    return wb.load("yeast", split="train").subset(range(600)), wb.load("yeast", split="test")


@pytest.fixture(scope="module")
def model(yeast):
    return wb.AutoBoomer(max_rules=150, random_state=0).fit(yeast[0])


def test_each_target_is_served_better_than_by_the_default_boomer(model, yeast):
    train, test = yeast
    plain = wb.Boomer(random_state=0).fit(train).predict(test)
    for target in TARGETS:
        score = wb.measures.get(target)
        gain = score(test.Y, model.set_params(target=target).predict(test)) - score(test.Y, plain)
        assert gain < 0 if score.lower_is_better else gain > 0


def test_missing_labels_cost_little_and_are_not_taken_for_zeros(model, yeast):
    train, test = yeast
    Y = np.where(np.random.default_rng(0).random(train.Y.shape) < 0.3, np.nan, train.Y)
    holed = wb.AutoBoomer(max_rules=150, random_state=0).fit(train, Y)
    assert holed.predict_proba(test).mean() == pytest.approx(test.Y.mean(), abs=0.02)
    for target in TARGETS:
        ours, whole = (
            wb.measures.get(target)(test.Y, m.set_params(target=target).predict(test)) for m in (holed, model)
        )
        assert ours == pytest.approx(whole, rel=0.06)


@pytest.mark.parametrize("n_rows", [5, 40])
@pytest.mark.parametrize("labels", [[0, 0], [0, np.nan], [1, np.nan]])
def test_constant_and_unknown_labels_give_a_model_that_can_be_saved(labels, n_rows, tmp_path):
    X = np.arange(n_rows)[:, None]
    wb.AutoBoomer(max_rules=5).fit(X, np.tile(labels, (n_rows, 1))).save(tmp_path / "model.json")
    assert (wb.load_model(tmp_path / "model.json").predict(X) == np.nan_to_num(labels)).all()


def test_the_model_is_one_list_of_rules_that_explains_its_scores(model, yeast):
    test = yeast[1]
    scores = model.decision_function(test)
    assert_allclose(
        covered_examples(model.rules_, test.X).T @ np.nan_to_num(model.rules_.heads()), scores, atol=1e-9
    )
    assert_allclose(model.explain(test, row=3).contributions.sum(), scores[3], atol=1e-9)
    assert not model.rules_[0].body
    assert len({frozenset(rule.body) for rule in model.rules_}) == len(model.rules_)


def test_a_loaded_model_predicts_and_reports_the_same(model, yeast, tmp_path):
    model.save(tmp_path / "auto.json")
    loaded = wb.load_model(tmp_path / "auto.json")
    assert_array_equal(loaded.predict_proba(yeast[1]), model.predict_proba(yeast[1]))
    for target in TARGETS:
        ours, theirs = (m.set_params(target=target) for m in (model, loaded))
        assert_array_equal(ours.predict(yeast[1]), theirs.predict(yeast[1]))
        assert ours.report() == theirs.report() and f"For {target} it predicts" in ours.report()


@pytest.mark.parametrize(
    "edit",
    [
        lambda state: state["predictor"]["offsets"].pop(),
        lambda state: state["decisions"]["micro_f1"].update(threshold=7),
        lambda state: state["choices"][0]["parameters"].update(loss="none"),
    ],
)
def test_an_inconsistent_file_is_a_clear_error(model, tmp_path, edit):
    path = tmp_path / "auto.json"
    model.save(path)
    document = json.loads(path.read_text())
    edit(document["state"])
    path.write_text(json.dumps(document))
    with pytest.raises(ValueError, match=r"auto\.json"):
        wb.load_model(path)


def test_one_seed_gives_one_model_at_any_thread_count(yeast):
    data = yeast[0].subset(range(100))
    one, two = (wb.AutoBoomer(max_rules=20, random_state=1, n_jobs=n).fit(data) for n in (1, 2))
    assert list(one.rules_) == list(two.rules_) and one.decisions_ == two.decisions_


def test_a_spent_time_limit_still_gives_a_model_and_says_so(yeast):
    model = wb.AutoBoomer(time_limit=1e-3, random_state=0).fit(yeast[0])
    assert len(model.choices_) == 1 and model.choices_[0]["parameters"]["n_rules"] <= 250
    assert np.isfinite(model.predict_proba(yeast[1])).all()
    assert ("cut short" in model.report()) != model.choices_[0]["refitted"]


def test_too_few_examples_are_not_tuned_on():
    model = wb.AutoBoomer().fit(wb.load("weather").subset(range(5)))
    assert "Nothing was tuned" in model.report()


def test_the_inner_folds_hold_out_what_they_do_not_train_on():
    data = as_dataset(np.arange(50.0)[:, None], np.arange(50)[:, None] % [2, 3] == 0)
    parts = auto_candidates.InnerFolds.of(data, seed=0).parts
    assert all(sorted([*training.X[:, 0], *held.X[:, 0]]) == list(range(50)) for training, held in parts)
    assert sorted(np.concatenate([held.X[:, 0] for _, held in parts])) == list(range(50))


def test_the_blend_finds_true_log_odds_and_drops_noise():
    rng = np.random.default_rng(0)
    truth, noise = rng.normal(0, 2, (2, 4000, 3))
    Y = rng.random(truth.shape) < expit(truth)
    assert_allclose(blend_weights(np.array([2 * truth, noise]), Y, np.ones(4000)), [0.5, 0], atol=0.03)


def test_summed_rules_score_as_their_parts_do():
    data = wb.load("weather")
    parts = [wb.Boomer(head=h, n_rules=30, random_state=0).fit(data).rules_ for h in ("single", "complete")]
    rules = summed_rules(parts, np.array([0.25, 2]))
    expected = 0.25 * summed_scores(parts[0], data.X) + 2 * summed_scores(parts[1], data.X)
    assert_allclose(summed_scores(rules, data.X), expected, atol=1e-12)
    assert len(rules) < 60


def test_the_predictor_follows_its_formula():
    labelsets, offsets = np.array([[0, 0], [1, 0], [1, 1]], dtype=np.uint8), np.array([0.3, -1, 0.5])
    scores = np.random.default_rng(0).normal(size=(20, 2))
    joint = np.exp(offsets + 0.7 * scores @ labelsets.T)
    joint /= joint.sum(axis=1, keepdims=True)
    predictor = Predictor("label-wise", labelsets, offsets, sharpness=0.7, labelset_share=0.25)
    assert_allclose(predictor.marginals(scores), 0.25 * joint @ labelsets + 0.75 * expit(scores))
    assert_array_equal(predictor.predict(scores, "mode"), labelsets[joint.argmax(axis=1)])


@pytest.mark.parametrize(("n_examples", "n_candidates"), [(2900, 7), (3100, 8)])
def test_the_default_boomer_competes_on_larger_data(n_examples, n_candidates):
    X = np.random.default_rng(0).random((n_examples, 3))
    model = wb.AutoBoomer(max_rules=3, random_state=0).fit(X, X[:, :2] > 0.5)
    assert len(model.choices_) == n_candidates
    assert ("auto" in model.report().splitlines()[2].split()[2]) == (n_candidates == 8)
