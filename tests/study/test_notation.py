import tomllib
from functools import partial

import numpy as np
import pytest
import tomli_w
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.model_selection import GridSearchCV, RepeatedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import workbench as wb
from workbench.experiments.identity import Description
from workbench.experiments.study_file.building import Builder
from workbench.experiments.study_file.describing import describe, is_complete
from workbench.learners import registry
from workbench.study.importing import Importer


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    builder = Builder(Importer(tmp_path_factory.mktemp("empty")))
    return lambda text: builder.value(tomllib.loads(text))


SPACE = {"l2": stats.loguniform(0.1, 9), "n_rules": stats.randint(5, 9), "shrinkage": stats.beta(2, b=3)}
OBJECTS = [
    *(entry.make() for entry in registry.LEARNERS.values()),
    wb.baselines.RAkEL(),
    wb.SeCo.preset("relaxed-pruning", heads__lift=wb.PeakLift(3)),
    wb.baselines.BinaryRelevance(RandomForestClassifier(max_features=None, class_weight={0: 1, 1: 5})),
    make_pipeline(TfidfVectorizer(ngram_range=(1, 2)), SelectKBest(chi2), wb.SeCo()),
    make_pipeline(FunctionTransformer(partial(np.round, decimals=1)), wb.Boomer(max_features=None)),
    wb.Tuned(wb.Boomer(), SPACE, wb.measures.micro_f1.name, folds=RepeatedKFold(n_splits=2), n_candidates=2),
    wb.Tuned(wb.Boomer(), [{"early_stopping": [None, wb.EarlyStopping(3)]}, {"l2": range(3)}]),
    GridSearchCV(KNeighborsClassifier(), {"p": np.array([1, 2])}),
]


@pytest.mark.parametrize("made", OBJECTS, ids=lambda made: type(made).__name__)
def test_what_is_written_is_read_as_the_same_learner(read, made):
    assert Description(read(tomli_w.dumps(describe(made)))).json == Description(made).json


WORDS = st.sampled_from(["none", "None", "learner", "call", "text", "items", "tuple", "uniform", "x"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=3) | WORDS,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.tuples(inner, inner)
        | st.dictionaries(WORDS | st.integers(0, 2), inner, max_size=3)
    ),
    max_leaves=6,
)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(VALUES)
def test_any_plain_value_survives(read, value):
    assert read(tomli_w.dumps({"v": describe(value)})) == {"v": value}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('learner = "Boomer"\nearly_stopping.patience = 5', wb.Boomer(early_stopping=wb.EarlyStopping(5))),
        ('learner = "boomer"\nmax_features = "none"', wb.Boomer(max_features=None)),
        (
            'learner = "seco-relaxed-pruning"\nheads.lift.k = 0.2',
            wb.SeCo.preset("relaxed-pruning", heads__lift__k=0.2),
        ),
        (
            'learner = "seco-relaxed-pruning"\nheads.lift.peak = 3',
            wb.SeCo.preset("relaxed-pruning", heads__lift=wb.PeakLift(3)),
        ),
        ('learner = "meka"\nclassifier = "CC"\nbase = "J48"', wb.interop.Meka("CC", "J48")),
        (
            'learner = "br"\nbase = "sklearn.neighbors:KNeighborsClassifier"\nbase__weights = "none"',
            registry.make("br", base=KNeighborsClassifier(weights="none")),
        ),
        (
            'learner = "pipeline"\n'
            'steps = [{ call = "sklearn.preprocessing:StandardScaler" }, { learner = "seco" }]',
            make_pipeline(StandardScaler(), wb.SeCo()),
        ),
        (
            'learner = "tuned"\nestimator = { learner = "boomer", early_stopping = {} }\nn_candidates = 2\n'
            "grid = { early_stopping.patience = { integers = [2, 4] }, l2 = { uniform = [1, 3] } }",
            wb.Tuned(
                wb.Boomer(early_stopping=wb.EarlyStopping()),
                {"early_stopping__patience": stats.randint(2, 5), "l2": stats.uniform(1, 2)},
                n_candidates=2,
            ),
        ),
    ],
)
def test_the_short_forms(read, text, expected):
    assert Description(read(text)).json == Description(expected).json


def test_what_only_python_had_is_marked_and_refused(tmp_path):
    class Local(KNeighborsClassifier):
        pass

    changed = wb.load("weather")
    changed.Y[0] = 1 - changed.Y[0]
    datasets = {"whole": wb.load("weather"), "part": wb.load("weather").subset(range(8)), "changed": changed}
    learners = {
        "local": Local(1),
        "piped": make_pipeline(FunctionTransformer(lambda X: X), KNeighborsClassifier(1)),
    }
    (study,) = wb.compare(learners, datasets, 2, progress=False).studies
    assert [is_complete(table) for table in study.content["datasets"].values()] == [True, False, False]
    assert not any(map(is_complete, study.content["learners"].values()))
    assert study.content["learners"]["local"]["n_neighbors"] == 1 and "only in Python" in study.text
    study.save(tmp_path / "study.toml")
    with pytest.raises(ValueError, match=r"learners\.local: This was not recorded: .*Local"):
        wb.run_study(tmp_path / "study.toml")
