import numpy as np
import pytest

import workbench as wb
from workbench.experiments.curves import size_curve as curves
from workbench.widgets import RulesPanel, Study
from workbench.widgets.state.models.revision import Revision
from workbench.widgets.state.models.rules import RuleBrowser
from workbench.widgets.state.models.training import Rows, Training

TICKETS = wb.data.make_tickets(400)
LABELS = list(TICKETS)[-4:]


def learned(study, learner="list"):
    browser = RuleBrowser.of(study)
    browser.learn(study, learner, next(iter(study.datasets)))
    browser.job.wait()
    assert browser.job.error == ""
    return browser, browser.current(study)


@pytest.fixture
def study():
    TICKETS.to_csv("tickets.csv", index=False)
    study = Study([], {"list": wb.SeCo(), "boost": wb.Boomer(n_rules=12)}, store=None)
    study.add_dataset("tickets.csv", labels=LABELS)
    return study


@pytest.fixture(scope="module")
def sides():
    data = wb.load(TICKETS, labels=LABELS)
    return data.subset(np.arange(300)), data.subset(np.arange(300, 400))


@pytest.fixture(scope="module")
def revision(sides):
    return Revision.of(wb.SeCo().fit(sides[0]), Rows.handed_in(*sides))


def opened(tmp_path, dataset, settings=""):
    TICKETS.assign(customer=np.arange(400) % 23).to_csv("all.csv", index=False)
    TICKETS[:300].to_csv("old.csv", index=False)
    TICKETS[300:].to_csv("new.csv", index=False)
    text = f"{settings}\n[learners.list]\nlearner = 'seco'\n[datasets.mine]\nlabels = {LABELS}\n{dataset}"
    (tmp_path / "study.toml").write_text(text)
    return Study("study.toml", store=None)


@pytest.mark.parametrize("place", ["dataset", "study"])
def test_no_group_is_on_both_sides(tmp_path, place):
    own, shared = ("groups = 'customer'", "")[:: 1 if place == "dataset" else -1]
    study = opened(tmp_path, f"source = 'all.csv'\n{own}", shared)
    rows, code = learned(study)[1].rows, {"wb": wb}
    exec(study.calls["rules"], code)
    np.testing.assert_array_equal(code["train"].ids["ticket_id"], TICKETS["ticket_id"][rows.training])
    assert len(rows.held_out) and set(rows.held_out % 23).isdisjoint(rows.training % 23)
    assert "No group is on both sides" in str(rows) and rows.sides["train"].groups is not None


def test_a_test_file_is_what_is_held_out_and_its_change_is_noticed(tmp_path):
    study = opened(tmp_path, "source = 'old.csv'\ntest = 'new.csv'")
    RuleBrowser.of(study).holds_out = False
    browser, revision = learned(study)
    assert revision.rows.sides["test"].ids["ticket_id"].tolist() == TICKETS["ticket_id"][300:].tolist()
    assert revision.model.rules_[-1].coverage == 300
    TICKETS[350:].to_csv("new.csv", index=False)
    assert browser.current(study) is None
    assert len(learned(study)[1].rows.held_out) == 50


def test_folds_of_the_study_that_follow_time_are_kept(tmp_path):
    folds = [[list(range(100)), list(range(100, 200))], [list(range(200)), list(range(200, 300))]]
    rows = Training(opened(tmp_path, "source = 'old.csv'", f"folds = {folds}"), "list", "mine").rows(True)
    assert [rows.training.tolist(), rows.held_out.tolist()] == folds[1]


@pytest.mark.parametrize("learner", ["list", "boost"])
def test_edits_give_the_figures_of_the_code_that_is_shown(study, learner):
    browser, first = learned(study, learner)
    score = " +2" * (learner == "boost")
    edited = (
        first.switched(1).rewritten(2, f"churn{score} <- survey <= 1").added(f"bug{score} <- seats > 150")
    )
    browser.adopt(study, edited)
    code = {"wb": wb}
    exec(study.calls["rules"], code)
    model, train, test = code["model"], code["train"], first.rows.sides["test"]
    assert (train.n_examples, test.n_examples) == (320, 80)
    assert set(train.ids["ticket_id"]).isdisjoint(test.ids["ticket_id"])
    assert list(model.rules_) == list(browser.model.rules_)
    assert edited.scores["test"]["Hamming loss"] == np.mean(model.predict(test) != test.Y)
    quality, figures = model.rule_quality(train, test).to_frame(), edited.table.dropna(subset="number")
    np.testing.assert_allclose(figures.iloc[:, 1:], quality[figures.columns[1:]])
    assert [line.status for line in edited.lines[:4]] == ["added", "", "off", "edited"]
    assert edited.is_optimistic and not first.is_optimistic and edited.history[0] is first


def test_a_rule_switched_off_and_on_gives_the_model_as_learned(revision):
    off = revision.switched(0)
    assert off.scores["test"]["Hamming loss"] > revision.scores["test"]["Hamming loss"]
    assert off.switched(0).model is revision.model


@pytest.mark.parametrize(
    ("at", "text", "complaint"),
    [
        (0, "bug <- wiat > 3", "^'bug <- wiat > 3': the model has no feature 'wiat'"),
        (0, "bug <- {}", "Only the default rule"),
        (0, "", "Write one rule"),
        (0, "bug <- wait > 3\nchurn <- wait > 4", "Write one rule"),
        ("default", "bug <- wait > 3", "Add this as a new rule"),
    ],
)
def test_a_faulty_edit_is_refused(revision, at, text, complaint):
    with pytest.raises(ValueError, match=complaint):
        revision.rewritten(len(revision.lines) - 1 if at == "default" else at, text)


def test_a_long_head_is_offered_whole():
    data = wb.data.make_synthetic("independent", n_examples=60, n_labels=10, random_state=0)
    revision = Revision.of(wb.Boomer(n_rules=2, head="complete").fit(data), Rows.handed_in(data, None))
    text = revision.lines[1].full_text
    assert "more" not in text and len(revision.added(text).model.rules_[0].head) == 10


@pytest.mark.usefixtures("unpainted")
def test_the_slider_gives_the_curves_models_and_the_curve_sees_no_held_out_row(study, monkeypatch):
    monkeypatch.setattr("workbench.experiments.runners.can_be_cancelled", lambda: False)  # no worker to start
    compared, compare = [], curves.compare
    monkeypatch.setattr(curves, "compare", lambda *a, **k: compared.append(a[1]) or compare(*a, **k))
    browser, revision = learned(study)
    browser.measure_sizes(revision, "hamming_loss")
    browser.sizing.wait()
    curve = browser.curves["hamming_loss"]
    assert set(compared[0].ids["ticket_id"]) == set(TICKETS["ticket_id"][revision.rows.training])
    for size in curve.table.index[[0, 2, -1]]:
        assert list(revision.cut(size).model.rules_) == list(curve.model(size).rules_)
    panel, sizes = RulesPanel(study), curve.table.index
    browser.adopt(study, revision.cut(sizes[-1]).switched(0).switched(1))
    panel.view.value = "Size"
    assert panel.sizes.size.value < sizes[-1] and "2 switched off" in RulesPanel(study).text.value
    assert learned(study, "boost")[0].curves == {}


def test_rules_of_an_earlier_choice_are_not_shown(study):
    panel = RulesPanel(study)
    browser, revision = learned(study)
    for control, other in ((panel.learner, "boost"), (panel.holds_out, False)):
        before, control.value = control.value, other
        assert browser.current(study) is None and "another choice" in panel.status.value
        control.value = before
        assert browser.current(study) is revision
    study.add_learner("list", wb.SeCo(n_rules=2), replacing="list")
    assert browser.current(study) is None


def test_the_panel_says_where_its_figures_come_from(revision, sides):
    panel = RulesPanel(revision.model, *sides)
    assert "Held out: 100 others" in panel.scores.value and "optimistic" not in panel.scores.value
    panel.table.lines[2].children[1].click()
    panel.card.switch.click()
    assert list(map(str, panel.model.rules_)) == [
        str(r) for at, r in enumerate(revision.model.rules_) if at != 2
    ]
    assert "optimistic" in panel.scores.value and panel.message.value == ""
    panel.undo.click()
    assert panel.model is revision.model and "optimistic" not in panel.scores.value
    alone = RulesPanel(revision.model, sides[0]).scores.value
    assert "300 given rows" in alone and "held" not in alone.lower()
