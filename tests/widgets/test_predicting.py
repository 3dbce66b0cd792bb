import runpy
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

import workbench as wb
from workbench.widgets import PredictPanel, Study
from workbench.widgets.state.models.predicting import EDITED, FILE, Predicting
from workbench.widgets.state.sources import Source

TICKETS = wb.data.make_tickets(360).rename(columns={"bug": "<b>bug</b>"}).astype({"plan": str})
LABELS = list(TICKETS)[-4:]
NEW = TICKETS[300:].drop(columns=LABELS).assign(ticket_id=["=1+1", *(f"{n:04}" for n in range(59))])


@pytest.fixture
def state():
    TICKETS[:300].to_csv("old.csv", index=False)
    NEW.iloc[:, ::-1].to_csv("new.csv", index=False)
    study = Study([], {"list": wb.SeCo(), "boost": wb.Boomer(n_rules=10)}, store=None)
    state = Predicting(study)
    state.dataset, state.rows_path = study.add_dataset("old.csv", labels=LABELS), "new.csv"
    return state


def done(state, action, *arguments):
    action(*arguments)
    state.job.wait()
    assert state.job.error == ""
    return state.answer


def learn_rules(state):
    state.browser.learn(state.study, "list", state.dataset)
    state.browser.job.wait()
    return state.browser.revision


def test_both_files_hold_identifiers_labels_and_scores_and_replace_nothing(state):
    done(state, state.predict)
    model = wb.SeCo(random_state=0).fit(wb.load("old.csv", labels=LABELS))
    Path("new-predictions.csv").write_text("mine")
    done(state, state.save_predictions, ".", ".csv")
    assert Path("new-predictions.csv").read_text() == "mine" and state.saved.path.stem == "new-predictions-2"
    csv = pd.read_csv(state.saved.path, dtype={"ticket_id": str})
    done(state, state.save_predictions, ".", ".arff")
    for table, first in ((csv, "'=1+1"), (wb.data.read_arff_table(state.saved.path), "=1+1")):
        assert list(table) == ["ticket_id", *LABELS, *(f"{label} probability" for label in LABELS)]
        assert table["ticket_id"].tolist() == [first, *NEW["ticket_id"][1:]]
        np.testing.assert_array_equal(table[LABELS].astype(int), model.predict(NEW))
        np.testing.assert_allclose(table.iloc[:, -4:], model.predict_proba(NEW))


def test_the_edited_rules_are_saved_opened_and_exported(state):
    state.browser.adopt(state.study, learn_rules(state).added("churn <- seats > 20"))
    expected = done(state, state.predict).table
    assert state.origin == EDITED and expected["churn"][NEW["seats"].to_numpy() > 20].all()
    for suffix in (".json", ".py", ".sql"):
        done(state, state.save_model, "out", suffix, "my rows")
    with closing(sqlite3.connect(":memory:")) as database:
        pd.read_csv("new.csv", dtype={"ticket_id": str}).to_sql("my rows", database)
        queried = pd.read_sql(Path("out/model.sql").read_text(), database)
    assert queried.to_dict("list") == expected[["ticket_id", *LABELS]].to_dict("list")
    predict = runpy.run_path("out/model.py")["predict"]
    assert list(map(predict, NEW.to_dict("records"))) == expected[LABELS].to_dict("records")
    state.chosen, state.model_path = FILE, "out/model.json"
    assert state.answer is None and done(state, state.predict).table.equals(expected)
    wb.SeCo(n_rules=1).fit(wb.load("old.csv", labels=LABELS)).save("out/model.json")
    assert state.answer is None and not done(state, state.predict).table.equals(expected)


@pytest.mark.parametrize(
    "change",
    [
        lambda state: setattr(state, "chosen", ("learner", "boost")),
        lambda state: setattr(state, "rows_path", "old.csv"),
        lambda state: setattr(state, "options", {"decimal": ","}),
        lambda state: NEW[:9].to_csv("new.csv", index=False),
        lambda state: TICKETS[:99].to_csv("old.csv", index=False),
        lambda state: state.study.add_learner("list", wb.SeCo(n_rules=1), replacing="list"),
        lambda state: state.study.remove_dataset(state.dataset),
    ],
)
def test_an_answer_goes_with_the_choice_that_it_was_for(state, change):
    done(state, state.predict)
    done(state, state.save_predictions, ".", ".csv")
    change(state)
    assert state.answer is state.saved is None
    with pytest.raises(ValueError, match="Press Predict again"):
        state.save_predictions(".", ".csv")


def test_rows_that_had_a_say_in_the_model_are_counted(state):
    revision = learn_rules(state)
    TICKETS.to_csv("new.csv", index=False)
    assert done(state, state.predict).n_seen == 240
    state.browser.adopt(state.study, revision.switched(0))
    assert state.answer is None and done(state, state.predict).n_seen == 300


def test_rows_of_a_group_that_was_learned_from_are_counted(state):
    table = TICKETS.assign(customer=np.arange(360) // 40)
    table[:300].to_csv("old.csv", index=False)
    table[300:].to_csv("new.csv", index=False)
    source = {"source": str(Path("old.csv").resolve()), "labels": LABELS, "groups": "customer"}
    state.dataset = state.study.add_dataset(Source.of(source, "customer"), "grouped")
    assert done(state, state.predict).n_seen == 20


def test_a_foreign_learner_gets_new_rows_in_the_columns_of_training(state, monkeypatch):
    monkeypatch.setattr("workbench.experiments.runners.can_be_cancelled", lambda: False)  # no worker to start
    state.chosen = (
        "learner",
        state.study.add_learner("tree", make_pipeline(SimpleImputer(), DecisionTreeClassifier())),
    )
    unseen = TICKETS[:1].assign(product="P99", note="never said before")
    pd.concat([unseen, TICKETS[299:200:-1]]).iloc[:, ::-1].to_csv("new.csv", index=False)
    np.testing.assert_array_equal(done(state, state.predict).table[LABELS][1:], TICKETS[299:200:-1][LABELS])
    state.save_model(".", ".json")
    state.job.wait()
    assert "Only rules" in state.job.error


def test_sql_that_cannot_say_the_model_is_refused_in_the_panels_words(state):
    state.chosen = "learner", state.study.add_learner("sets", wb.Boomer(loss="example-wise", n_rules=3))
    state.save_model("out", ".sql", "rows")
    state.job.wait()
    assert "Export Python" in state.job.error and not Path("out").exists()
    done(state, state.save_model, "out", ".sql", "rows", True, True)
    assert state.saved.path.name == "model.sql"


def test_the_panel_names_a_missing_column_and_keeps_labels_as_text(state):
    panel = PredictPanel(state.study)
    NEW.drop(columns="wait").to_csv("short.csv", index=False)
    for path in ("new.csv", "short.csv"):
        panel.rows_file.text.value = path
        panel.predict.click()
        panel.state.job.wait()
    assert "wait" in panel.message.value and panel.table.layout.display == "none"
    assert (
        "&lt;b&gt;bug" in panel.summary.value and "<b>bug" not in panel.summary.value + panel.table.body.value
    )
