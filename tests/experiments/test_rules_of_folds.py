import numpy as np
import pytest
from numpy.testing import assert_array_equal

import workbench as wb
from workbench.cli import main
from workbench.data.splits.folds import split
from workbench.rules.judging.recurrence import recurrence


@pytest.fixture(scope="module")
def tickets():
    return wb.load("tickets", split="test").subset(range(600))


@pytest.fixture(scope="module")
def seco(tickets):
    return wb.SeCo().fit(tickets)


def test_kept_models_come_back_from_the_store_and_predict_as_they_did(tickets, tmp_path):
    learners = {
        "rules": wb.Tuned(wb.Boomer(), {"n_rules": [3, 5]}, folds=2),
        "br": wb.baselines.BinaryRelevance(),
    }
    without = wb.compare(learners, tickets, 2, store=tmp_path)
    with pytest.raises(ValueError, match="keep_models"):
        without.models()
    for computed in ([2, 0], [0, 0]):
        results = wb.compare(learners, tickets, 2, store=tmp_path, keep_models=True)
        assert results.reuse["computed"].tolist() == computed
    loaded = wb.load_results(tmp_path)
    for model, fold in zip(loaded.models(), loaded.folds(learner="rules"), strict=True):
        assert_array_equal(model.predict_proba(tickets.subset(fold.test_rows)), fold.scores)


def test_a_planted_rule_recurs_and_an_invented_one_does_not(tickets, seco):
    results = wb.compare(wb.SeCo(), tickets, 3, keep_models=True)
    asked = seco.with_rules(
        ['billing <- note has "invoice"', 'bug <- note has "invoice"', "bug <- seats > 90"]
    )
    assert results.recurring_rules(tickets, of=asked)["folds"].tolist() == [3, 0, 0]
    families = results.recurring_rules(tickets)
    assert families.query("body == 'note has \"invoice\"'")[["head", "identical"]].values.tolist() == [
        ["billing", 3]
    ]


def test_rules_are_alike_by_the_examples_that_they_cover_and_leave(tickets, seco):
    def row(asked, *learned):
        models = [seco.with_rules([f"bug <- seats > {bound}"]).rules_ for bound in learned]
        return recurrence(models, tickets, 0.8, seco.with_rules([f"bug <- seats > {asked}"]).rules_).iloc[0]

    seats = tickets.to_frame()["seats"]
    assert row(100, 100, 105, 160)[["folds", "identical"]].tolist() == [2, 1]
    assert row(150, 160)["overlap"] == pytest.approx((seats > 160).sum() / (seats > 150).sum())
    assert row(2, 10)["overlap"] == pytest.approx((seats <= 2).sum() / (seats <= 10).sum())


def test_the_report_shows_the_rules(tickets):
    page = wb.plots.report_html(wb.compare(wb.SeCo(), tickets, 2), "hamming_loss")
    assert "billing ← note has &quot;invoice&quot;" in page and "held-out" in page


@pytest.mark.parametrize(
    "learner", [wb.SeCo(), wb.SeCo.preset("slides-single", n_rules=8), wb.Boomer(n_rules=8)]
)
def test_a_size_curve_runs_from_the_default_rule_to_the_whole_model(tickets, learner):
    curve = wb.size_curve(learner, tickets, folds=2)
    table = curve.table
    assert table["held_out"][0] == pytest.approx(tickets.Y.mean())
    assert table["held_out"].iloc[-1] < table["held_out"][0]
    for size in table.index[:: len(table) // 3]:
        model = curve.model(size)
        assert (model.rules_.n_conditions, len(model.rules_)) == (size, table["n_rules"][size])
        assert wb.measures.hamming_loss(tickets.Y, model.predict(tickets)) == pytest.approx(
            table["training"][size]
        )
    assert len(curve.model(n_rules=3).rules_) == 3 and curve.model().rules_.n_conditions == curve.suggested
    assert len(curve.plot(wb.plots.blank_axes()).lines) == 3 and "standard_error" in curve._repr_html_()


def test_each_fold_is_cut_down_by_its_training_rows_alone(tickets):
    losses = []
    for part in split(tickets, 2):
        train, test = tickets.subset(part.train), tickets.subset(part.test)
        model = wb.SeCo().fit(train)
        smallest = [model.with_rules([rule]) for rule in model.rules_[:-1]]
        start = (train.Y == 1).sum()
        best = max(
            smallest, key=lambda m: (start - (m.predict(train) != train.Y).sum()) / m.rules_.n_conditions
        )
        best = best if best.rules_.n_conditions == 1 else model.with_rules([])
        losses.append(wb.measures.hamming_loss(test.Y, best.predict(test)))
    assert wb.size_curve(wb.SeCo(), tickets, folds=2).table["held_out"][1] == pytest.approx(np.mean(losses))


def test_the_trajectory_of_a_list_is_that_of_its_smaller_models(tickets, seco):
    path = wb.loss_trajectories(wb.SeCo(), tickets, tickets).set_index("n_rules")["hamming_loss"]
    assert path.index[[0, -1]].tolist() == [1, len(seco.rules_)]
    assert path[4] == wb.measures.hamming_loss(tickets.Y, wb.SeCo(n_rules=4).fit(tickets).predict(tickets))


def test_fit_reports_what_cross_validation_does(tmp_path, capsys):
    command = [
        "fit",
        "weather",
        "--learner",
        "seco",
        "-o",
        str(tmp_path / "model.json"),
        "--force",
        "--folds",
    ]
    assert main([*command, "2"]) == 0
    loss = wb.compare(wb.SeCo(), "weather", 2).table("hamming_loss").iloc[0, 0]
    assert f"{100 * loss:.2f} ±" in capsys.readouterr().out.partition("Held-out quality")[2]
    assert main([*command, "0"]) == 0 and "Held-out" not in capsys.readouterr().out
    assert main([*command, "11"]) == 0 and "No held-out quality" in capsys.readouterr().err
