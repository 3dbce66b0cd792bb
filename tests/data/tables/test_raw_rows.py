"""A model takes rows as they were written, and no test row has a say in it."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.ensemble import RandomForestClassifier

import workbench as wb

N = 120
rng = np.random.default_rng(0)
WORDS = ["invoice", "crash", "hello", "please", "help", "today", "again", "thanks", "login", "slow"]
NOTES = pd.Series([" ".join(rng.choice(WORDS, 5)) for _ in range(N)])
X = pd.DataFrame(
    {
        "ticket_no": rng.permutation(N) + 1000,
        "note": NOTES,
        "opened": pd.Timestamp("2024-01-01") + pd.to_timedelta(30 * rng.integers(10, size=N), "D"),
        "plan": rng.choice(["Free", "Pro"], N),
        "unused": 1.0,
    }
)
Y = pd.DataFrame(
    {"billing": NOTES.str.contains("invoice"), "late": X.opened > "2024-06-01", "vip": X.plan == "Pro"}
).astype(int)
TABLE = X.join(Y)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "model.json"
    wb.SeCo().fit(wb.load(TABLE, labels=-3)).save(path)
    return wb.load_model(path)


def test_fit_decides_as_load_does(model):
    with pytest.warns(UserWarning, match="not learned from: 'ticket_no'"):
        assert str(wb.SeCo().fit(X, Y).rules_) == str(model.rules_)


def test_rules_speak_of_words():
    rules = str(wb.SeCo().fit(NOTES.rename("note"), Y[["billing"]]).rules_).splitlines()
    assert rules[0] in ('billing ← note has "invoice"', '¬billing ← note lacks "invoice"')
    model = wb.Boomer(n_rules=30, random_state=0).fit(list(NOTES), Y[["billing"]])
    assert 'text lacks "invoice"' in str(model.rules_)
    assert model.predict(["An INVOICE, please!", "a new word"]).tolist() == [[1], [0]]


@pytest.mark.parametrize(
    "rows",
    [
        X,
        TABLE.iloc[:, ::-1].assign(extra=[{}] * N),
        X.drop(columns=["ticket_no", "unused"]).rename(columns=str.upper),
        X.assign(plan=X.plan.str.lower(), note=NOTES.str.upper() + " unheard-of!"),
        X.assign(opened=X.opened.dt.strftime("%d.%m.%Y")),
        X.assign(opened=X.opened.dt.date, plan=X.plan.astype("category")),
        X.to_numpy(),
        *(X.assign(unused=[cell] + [1] * (N - 1)) for cell in ("see mail", np.inf, "1,234", {})),
    ],
)
def test_a_saved_model_takes_raw_rows(model, rows, tmp_path):
    assert_array_equal(model.predict(rows), Y)
    if isinstance(rows, pd.DataFrame):
        rows.to_csv(tmp_path / "new.csv", index=False)
        assert_array_equal(model.predict(wb.load(tmp_path / "new.csv", like=model)), Y)


def test_an_unused_column_may_have_been_loaded_as_another_type(model):
    assert_array_equal(model.predict(wb.load(TABLE.assign(unused="none yet"), labels=-3)), Y)


def test_single_rows_are_read_as_in_training(model):
    rows = [X.iloc[[row]].assign(note=word) for row, word in enumerate(["invoice", None, "123"])]
    assert [model.predict(row)[0, 0] for row in rows] == [1, 0, 0]
    assert model.predict(wb.load(rows[0].join(Y), labels=-3))[0, 0] == 1  # where the note is a category
    assert 'note has "invoice"' in str(model.explain(rows[0].drop(columns="unused"))).replace("lacks", "has")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (X.drop(columns="note"), "missing: 'note'"),
        (X.assign(opened=pd.to_numeric(X.opened)), "'opened' holds numbers, but in training it held dates"),
        (X.assign(opened="soon"), "'soon' in column 'opened' is not a date"),
    ],
)
def test_what_a_rule_needs_is_demanded(model, rows, message):
    with pytest.raises(ValueError, match=message):
        model.predict(rows)


def test_a_unit_must_be_that_of_training():
    model = wb.SeCo().fit(pd.DataFrame({"mass": ["1 kg", "2 kg", "8 kg", "9 kg"]}), [[0], [0], [1], [1]])
    assert model.schema_.encode(pd.DataFrame({"mass": ["7 kg", "3"]})).tolist() == [[7], [3]]
    with pytest.raises(ValueError, match="'7 lb' in column 'mass'"):
        model.predict(pd.DataFrame({"mass": ["7 lb"]}))


def with_other_words(rows):
    notes = [f"a{row} a{row + 1} zz {note}" if row in rows else note for row, note in enumerate(NOTES)]
    return wb.load(TABLE.assign(note=notes), labels=-3)


@pytest.mark.parametrize("learner", [wb.Boomer(n_rules=20, random_state=0), wb.SeCo()])
def test_the_words_of_other_rows_do_not_reach_a_fit(learner):
    train = np.arange(80)
    models = [learner.fit(with_other_words(rows).subset(train)).rules_ for rows in ((), range(80, N))]
    assert str(models[0]) == str(models[1]) and models[0].schema == models[1].schema


def test_words_survive_an_arff_file(model, tmp_path):
    wb.load(TABLE, labels=-3).to_arff(tmp_path / "a.arff")
    data = wb.load(tmp_path / "a.arff")
    assert data.columns.type["note"] == "text"
    assert_array_equal(model.predict(data), Y)
    assert_array_equal(model.predict(data.to_frame()), Y)


def test_dates_and_orders_survive_an_arff_file(tmp_path):
    data = wb.load(TABLE.assign(plan=pd.Categorical(X.plan, ordered=True)), labels=-3)
    data.to_arff(tmp_path / "a.arff")
    again = wb.load(tmp_path / "a.arff")
    assert list(again.columns.type[["opened", "plan"]]) == ["date", "ordered"]
    assert str(wb.SeCo().fit(again).rules_) == str(wb.SeCo().fit(data).rules_)


def test_to_frame_gives_the_texts_back():
    frame = wb.load(TABLE, labels=-3).subset([5, 2]).to_frame()
    assert list(frame) == list(TABLE) and list(frame.note) == [NOTES[5], NOTES[2]]


def test_the_words_of_other_test_rows_do_not_reach_a_foreign_estimator():
    scores = []

    class Forest(RandomForestClassifier):
        def predict(self, X):
            scores.append(self.predict_proba(X)[0][:20])
            return super().predict(X)

    for rows in (), range(100, N):
        folds = [(np.arange(80), np.arange(80, N))]
        wb.compare([Forest(5, random_state=0)], with_other_words(rows), folds=folds, progress=False)
    assert_array_equal(scores[0], scores[-1])


def test_a_test_set_with_other_words_is_scored_by_those_of_training():
    train, test = wb.load(TABLE[:80], labels=-3), wb.load(TABLE.assign(note=NOTES + " aaa")[80:], labels=-3)
    results = wb.compare([wb.SeCo()], [(train, test)], progress=False)
    assert results.table("hamming_loss").iloc[0, 0] == 0


@pytest.mark.parametrize(
    ("body", "message"), [("note is missing", "is free text"), ("ticket_no > 5", "is an identifier")]
)
def test_a_rule_on_a_column_that_is_no_feature_is_told_so(model, body, message):
    with pytest.raises(ValueError, match=message):
        model.with_rules([f"vip <- {body}"])
