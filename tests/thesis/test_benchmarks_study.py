import numpy as np
import pandas as pd
import pytest

import workbench as wb
from workbench import thesis
from workbench.thesis.procedures import boosted_trees
from workbench.thesis.procedures.published_bootstrap import is_drawn, n_left_out, screen
from workbench.thesis.studies import benchmarks


def as_scores(table):
    values = table.rename_axis(columns="learner").stack()
    return pd.DataFrame({"last": values, "mean": values, "deviation": 1.0})


def test_the_printed_table_6_1_bears_out_its_claims_and_its_opposite_does_not():
    study = thesis.Benchmarks("full")
    study.scores = as_scores(benchmarks.PUBLISHED)
    assert [claim.holds for claim in study.claims()] == [True] * 9
    assert "all 168 values are as printed" in study.against_published()[0].summary()
    study.scores["mean"] = 100 - study.scores["mean"]
    for claim in study.claims()[1:5]:
        assert claim.verdict == "does not hold" and claim.evidence.endswith("last sample alone it holds")


def test_a_reduced_table_6_1_blames_its_reductions_and_few_datasets_decide_nothing():
    reduced, narrow = thesis.Benchmarks("full", search="fast"), thesis.Benchmarks("full", datasets=["a", "b"])
    reduced.scores = as_scores(100 - benchmarks.PUBLISHED)
    narrow.scores = reduced.scores.query("dataset in ['birds', 'scene']")
    assert reduced.claims()[1].verdict == "differs in our implementation"
    assert {claim.holds for claim in narrow.claims() if not claim.beyond} == {None}


def test_the_fast_twin_keeps_the_settings_that_the_exact_search_has_by_default():
    yeast = wb.load("yeast").subset(range(60))
    twin = thesis.Benchmarks("laptop").learners(yeast)["l.w. single"].estimator.set_params(n_rules=5)
    assert twin.search == "fast"
    plain = wb.Boomer(head="single", n_rules=5, search="exact", damping=False, random_state=0)
    plain.set_params(instance_sampling="with-replacement").fit(yeast)
    twin.set_params(search="exact", random_state=0).fit(yeast)
    assert np.array_equal(twin.decision_function(yeast), plain.decision_function(yeast))


def test_the_last_sample_is_the_authors(monkeypatch):
    assert [n_left_out(n) for n in (645, 593, 3782)] == [235, 210, 1377]
    monkeypatch.setattr(boosted_trees, "find_spec", lambda name: None)
    study = thesis.Benchmarks("smoke", datasets=["synthetic-conditional"], bootstraps=100, progress=False)
    results = study.compare(lambda data: {"rules": study.learners(data)["l.w. multi"]})
    drawn = np.random.RandomState(1).randint(40, size=(100, 40))[-1]
    assert set(results.folds()[-1].test_rows) == set(range(40)) - set(drawn)


def test_the_finalists_are_the_best_pairs_whatever_the_last_samples_test_rows_say(monkeypatch):
    monkeypatch.setattr(boosted_trees, "find_spec", lambda name: None)
    study = thesis.Benchmarks(
        "smoke", shrinkage=(1e-6, 0.5), finalists=1, examples=200, store=None, progress=False
    )
    data = study.load("synthetic-marginal")
    tuned = study.screened(data)["l.w. multi"]
    assert tuned.candidates() == [{"shrinkage": 0.5, "l2": 1.0, "n_rules": n} for n in (4, 8)]
    rated = []
    monkeypatch.setattr(tuned, "try_grid", lambda train, test, _: rated.append(test.X) or [])
    screen(tuned, data)
    assert len(rated[0]) > 50 and not np.isin(rated[0], data.X[~is_drawn(200)]).any()


def test_the_exact_search_repeats_the_rules_with_the_pair_that_was_chosen(monkeypatch):
    monkeypatch.setattr(boosted_trees, "find_spec", lambda name: None)
    names = ["synthetic-marginal"]
    study = thesis.Benchmarks("smoke", datasets=names, exact_too_on=names, l2=(0.0, 64.0), progress=False)
    chosen = study.scores.l2.loc["hamming_loss", names[0]]
    twins = study._exact_twins(study.load(names[0]))
    assert {name: (own.estimator.search, own.estimator.l2) for name, own in twins.items()} == {
        name: ("exact", l2) for name, l2 in chosen.items()
    }
    assert "The exact search" in study.against_published()[-1].title


def test_without_xgboost_the_rest_runs_and_the_remedy_is_named(monkeypatch):
    monkeypatch.setattr(boosted_trees, "find_spec", lambda name: None)
    study = thesis.Benchmarks("smoke", progress=False)
    assert "[xgboost]" in str(study.plan())
    assert "BR" not in study.scores.index.unique("learner")
    assert "Table 6.1, on its bootstrap sample:" in str(study.verdicts())


@pytest.mark.parametrize("n_classes", [2, 3])
def test_boosted_trees_keep_class_names(n_classes):
    pytest.importorskip("xgboost")
    X = np.random.default_rng(0).random((300, 2))
    y = 10 * (X[:, 0] * n_classes).astype(int)
    assert (boosted_trees.BoostedTrees(n_trees=20).fit(X, y).predict(X) == y).mean() > 0.95
