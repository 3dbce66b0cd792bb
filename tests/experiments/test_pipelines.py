import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, MaxAbsScaler, OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

import workbench as wb

pytestmark = pytest.mark.filterwarnings("ignore:Identifiers are not learned from")

RNG = np.random.default_rng(0)
WORDS = ["invoice", "crash", "please", "help", "today", "again", "phone", "mail", "thanks", "slow"]
NOTES = [" ".join(RNG.choice(WORDS, 5)) for _ in range(60)]
FRAME = pd.DataFrame(
    {"id": np.arange(60), "note": NOTES, "plan": RNG.choice(list("abc"), 60), "wait": RNG.random(60)},
    index=RNG.permutation(60),
)
Y = pd.DataFrame({"billing": FRAME.note.str.contains("invoice"), "late": FRAME.plan == "b"}).astype(int)
WORDS_ONLY = make_pipeline(TfidfVectorizer(), RidgeClassifier())
COLUMNS = make_pipeline(
    make_column_transformer(
        (TfidfVectorizer(), "note"), (OneHotEncoder(), ["plan"]), remainder="passthrough"
    ),
    RidgeClassifier(),
)
PICKED = make_pipeline(FunctionTransformer(lambda frame: frame["note"]), WORDS_ONLY)
UNION = make_pipeline(make_union(TfidfVectorizer(), TfidfVectorizer(analyzer="char")), RidgeClassifier())
SEARCH = GridSearchCV(WORDS_ONLY, {"ridgeclassifier__alpha": [1.0]}, cv=2)
FEATURES, TEXTS = FRAME.drop(columns="id"), FRAME.note


@pytest.mark.parametrize(
    ("pipeline", "given", "seen"),
    [
        *((model, NOTES, TEXTS) for model in (WORDS_ONLY, UNION, SEARCH)),
        *((WORDS_ONLY, texts, TEXTS) for texts in (np.array(NOTES), TEXTS, FRAME[["id", "note"]])),
        (WORDS_ONLY, [None, *NOTES[1:]], pd.Series(["", *NOTES[1:]])),
        (COLUMNS, FRAME, FEATURES),
        (PICKED, FRAME, FEATURES),
        (PICKED, FRAME.assign(odd=[1 + 2j] * 60), FEATURES),
        (COLUMNS, None, FEATURES),
    ],
)
def test_a_pipeline_gets_the_table_and_equals_a_loop_by_hand(pipeline, given, seen):
    source = wb.load(FRAME.join(Y), labels=-2) if given is None else (given, Y)
    results = wb.compare({"plain": pipeline, "tuned": wb.Tuned(pipeline, {}, folds=2)}, source, 2)
    assert len(results.folds()) == 4
    for fold in results.folds():
        train = np.setdiff1d(np.arange(60), fold.test_rows)
        model = clone(pipeline).fit(seen.iloc[train], Y.iloc[train].to_numpy())
        np.testing.assert_allclose(fold.scores, model.decision_function(seen.iloc[fold.test_rows]), atol=1e-3)


@pytest.mark.parametrize(("pipeline", "X"), [(WORDS_ONLY, TEXTS), (COLUMNS, FEATURES)])
def test_a_split_of_two_tables_serves_pipelines_and_our_learners(pipeline, X):
    train, test = (X.iloc[:40], Y.iloc[:40]), (X.iloc[40:], Y.iloc[40:])
    piped, ours = wb.compare({"piped": pipeline, "ours": wb.SeCo()}, [(train, test)]).folds()
    np.testing.assert_array_equal(piped.predictions, clone(pipeline).fit(*train).predict(test[0]))
    np.testing.assert_array_equal(ours.predictions, wb.SeCo().fit(*train).predict(test[0]))


def test_a_pipeline_of_numbers_still_gets_numbers():
    results = wb.compare(make_pipeline(MaxAbsScaler(), DecisionTreeClassifier()), (FRAME, Y), 2)
    assert results.table().iloc[0, 0] == 0


def test_a_vectorizer_is_told_to_choose_a_column():
    with pytest.raises(ValueError, match=r"'note', 'plan'.*ColumnTransformer"):
        wb.compare(WORDS_ONLY, (FRAME, Y), 2)


def test_the_store_sees_a_change_that_only_the_pipeline_can(tmp_path):
    picked = make_pipeline(make_column_transformer(("passthrough", ["id"])), RidgeClassifier())
    options = {"store": tmp_path, "versions": {"Pipeline": "1"}}
    frames = FRAME, FRAME, FRAME.assign(id=FRAME.id + 100)
    assert [wb.compare(picked, (X, Y), 2, **options).reuse["reused"][0] for X in frames] == [0, 2, 0]


@pytest.mark.parametrize(
    ("first", "X", "names"),
    [
        (TfidfVectorizer(), NOTES, {"invoice"}),
        (COLUMNS[0], FRAME, {"tfidfvectorizer__invoice", "onehotencoder__plan_b"}),
        (MaxAbsScaler(), FRAME[["plan", "wait"]], {"plan=b"}),
    ],
)
def test_a_pipelines_feature_names_reach_the_rules(first, X, names):
    tuned = wb.Tuned(make_pipeline(first, wb.SeCo()), {}, folds=2).fit(X, Y)
    model = tuned.best_estimator_[-1]
    assert names <= {condition.feature for rule in model.rules_ for condition in rule.body}
    assert (tuned.predict(X) == Y.to_numpy()).all(axis=0).any()
    assert "x1" not in str(model.rules_)


def test_naming_the_features_changes_no_prediction():
    pipeline = make_pipeline(TfidfVectorizer(), wb.Boomer(n_rules=10)).fit(NOTES, Y)
    before = pipeline.predict_proba(NOTES)
    assert "invoice" in str(wb.name_features(pipeline)[-1].rules_)
    np.testing.assert_array_equal(pipeline.predict_proba(NOTES), before)
