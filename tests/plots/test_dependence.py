from dataclasses import replace

import numpy as np
import pytest

from workbench import measures
from workbench.evaluation.dependence import dependence_curves, dependence_ranking, loss_ratios
from workbench.experiments.results import Results


@pytest.mark.parametrize("family", ["polynomial", "binomial"])
@pytest.mark.parametrize("n_labels", [1, 5, 983])
def test_curves_rise_from_hamming_to_subset_loss(make_results, family, n_labels):
    results = make_results(n_labels=n_labels)
    curves = dependence_curves(results, family=family)
    np.testing.assert_allclose(curves.iloc[0], results.table("hamming_loss").iloc[0])
    np.testing.assert_allclose(curves.iloc[-1], results.table("subset_01_loss").iloc[0])
    assert (np.diff(curves, axis=0) > -1e-12).all()


@pytest.mark.parametrize("on", ["predictions", "probabilities"])
def test_a_point_is_the_mean_of_the_folds_also_with_missing_labels(make_results, on):
    gaps = np.random.default_rng(0).random((40, 5)) < 0.3
    results = Results(replace(f, truth=np.where(gaps, np.nan, f.truth)) for f in make_results().folds())
    expected = results.table(measures.polynomial(2.5, on=on)).iloc[0].sort_values()
    ranking = dependence_ranking(results, at=2.5, on=on)
    assert ranking.index.tolist() == expected.index.tolist()
    assert ranking["rank"].tolist() == [1, 2, 3]
    np.testing.assert_allclose(ranking["loss"], expected)


def test_ratio_is_above_one_where_the_first_is_better(make_results):
    results = make_results(datasets=["five"]) + make_results(datasets=["two"], n_labels=2)
    ratios, hamming = loss_ratios(results, "a", "c", "binomial"), results.table("hamming_loss")
    np.testing.assert_allclose(ratios.loc[1], hamming["c"] / hamming["a"])
    assert (ratios.loc[1] > 1).all()
    assert ratios.count().tolist() == [5, 2]


def test_ratio_of_perfect_learners(make_results):
    results = Results(
        f if f.learner == "c" else replace(f, predictions=f.truth) for f in make_results().folds()
    )
    assert (loss_ratios(results, "a", "b") == 1).all(axis=None)
    assert np.isinf(loss_ratios(results, "a", "c")).all(axis=None)


def test_what_is_lacking_is_named(make_results):
    results = make_results(datasets=["one", "two"], failing=[("two", "b")])
    with pytest.raises(ValueError, match="Choose a dataset"):
        dependence_curves(results)
    with pytest.raises(ValueError, match="'b' failed"):
        dependence_curves(results, "two")
    margins = Results(replace(fold, scores_are_probabilities=False) for fold in results.folds("one"))
    with pytest.raises(ValueError, match="need stored probabilities"):
        dependence_curves(margins, on="probabilities")
