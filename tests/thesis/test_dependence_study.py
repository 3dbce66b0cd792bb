import numpy as np
import pandas as pd
import pytest

import workbench as wb
from workbench import thesis
from workbench.thesis.procedures import pooled_errors
from workbench.thesis.studies import dependence


def test_counts_of_errors_give_the_losses_of_the_predictions():
    truth, predictions = np.random.default_rng(0).integers(2, size=(2, 50, 7))
    errors = pooled_errors.count_errors("L", truth, {"": predictions}, 5).assign(dataset="d")
    curve = pooled_errors.as_results(errors).dependence_curves(values=[1, 3.5])["L"]
    expected = [wb.measures.polynomial_loss(truth[:, 2:], predictions[:, 2:], alpha) for alpha in (1, 3.5)]
    assert curve.tolist() == pytest.approx(expected)


def test_one_vote_of_two_is_enough_as_published_but_no_majority():
    said = pooled_errors.by_votes(np.array([0, 1 / 3, 1 / 2, 2 / 3]))
    assert said[pooled_errors.ONE_VOTE].tolist() == [False, True, True, True]
    assert said[pooled_errors.MAJORITY].tolist() == [False, False, False, True]


def test_a_failure_is_put_down_to_a_stand_in_only_if_one_took_part():
    study = thesis.Dependence("saved")
    errors = study.errors.reset_index()
    is_boomer = (errors.dataset == dependence.MEDICAL) & (errors.learner == dependence.LABEL_WISE)
    errors.loc[is_boomer, "wrong"] = 0
    for stand_in, verdict in ((True, "differs in our implementation"), (False, "does not hold")):
        study.errors = errors.assign(stand_in=stand_in).set_index(study.errors.index.names)
        assert [c.verdict for c in study.claims() if c.statement.startswith("On medical")] == [verdict]


def test_without_java_our_trees_stand_in_and_the_remedy_is_named(monkeypatch):
    monkeypatch.setattr(thesis.Dependence, "lacks_java", lambda *_: ["no Java"])
    study = thesis.Dependence("full")
    assert "workbench jars" in str(study.plan()) and "RAkEL-5" in study.learners(wb.load("yeast"))


@pytest.mark.slow
def test_meka_gives_the_published_losses_of_flags(data_folder):
    study = thesis.Dependence("full", datasets=["flags"], rules=2, store=None, progress=False)
    if study.lacks_java("meka"):
        pytest.skip("MEKA is not at hand")
    for table in study.against_published()[:2]:
        gaps = table.to_frame().gap.dropna()
        assert len(gaps) >= 4 and gaps.abs().max() < 0.002


@pytest.mark.slow
def test_the_saved_curves_over_j48_are_the_published_ones_at_every_point(data_folder):
    path = data_folder.parent / "thesis" / "published" / "dependence-losses.csv"
    if not path.exists():
        pytest.skip("the authors' results are not at hand")
    study, curves = thesis.Dependence("saved"), pd.read_csv(path).query("folds == 10")
    compared, a_few_predictions_differ = 0, {("birds", "LP"), ("birds", "RAkEL-5"), ("yeast", "RAkEL-5")}
    for name, learner in study.errors.query("not stand_in").index.droplevel("wrong").unique():
        own = curves[(curves.dataset == name.removesuffix("-mulan")) & (curves.learner == learner)]
        for family, points in own.groupby("family"):
            ours = study.results.dependence_curves(name, family, values=points.parameter)[learner]
            tolerance = 2e-3 if (name, learner) in a_few_predictions_differ else 1e-5
            assert ours.tolist() == pytest.approx(points.loss.tolist(), abs=tolerance), (name, learner)
            compared += 1
    assert compared >= 20
