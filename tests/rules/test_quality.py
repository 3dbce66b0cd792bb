from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import binomtest

import workbench as wb


@pytest.fixture(scope="module")
def halves():
    data = wb.load("tickets", split="test")
    return data.subset(range(500)), data.subset(range(500, 1000))


@pytest.mark.parametrize("rule", ["urgent <- wait > 20", "urgent +2 <- wait > 20"])
def test_the_figures_of_one_rule(halves, rule):
    learner = wb.Boomer(n_rules=1) if "+" in rule else wb.SeCo(n_rules=1)
    quality = learner.fit(halves[0]).with_rules([rule]).rule_quality(*halves)
    row = quality.to_frame().loc[0]
    for side, data in zip(("train", "test"), halves, strict=True):
        table = data.to_frame()
        covered = table.query("wait > 20")["urgent"]
        interval = binomtest(covered.sum(), len(covered)).proportion_ci(method="wilson")
        expected = {
            "coverage": len(covered),
            "precision": covered.mean(),
            "low": interval.low,
            "high": interval.high,
            "lift": covered.mean() / table["urgent"].mean(),
            "worth": (2 * covered - 1).sum() / data.Y.size,
        }
        assert {name: row[f"{side}_{name}"] for name in expected} == pytest.approx(expected)
    assert "wait &gt; 20" in quality._repr_html_() and f"{covered.mean():.0%}" in repr(quality)


@pytest.mark.parametrize("measure", ["micro_f1", "ranking_loss"])
@pytest.mark.parametrize(
    "learner", [wb.SeCo.preset("slides-single", n_rules=6), wb.Boomer("example-wise", n_rules=6)]
)
def test_worth_is_what_the_model_loses_without_the_rule(halves, learner, measure):
    train, test = halves
    model, measure = learner.fit(train), wb.measures.get(measure)
    rules = list(model.rules_)
    smaller = [model.with_rules(rules[:at] + rules[at + 1 :]) for at in range(5)]
    expected = [measure.scorer(model, test) - measure.scorer(other, test) for other in smaller]
    assert_allclose(
        model.rule_quality(train, test, measure).to_frame()["test_worth"][:5], expected, atol=1e-9
    )


@pytest.mark.parametrize("learner", [wb.SeCo(), wb.Boomer(n_rules=4)])
def test_copies_within_a_group_do_not_narrow_the_interval(halves, learner):
    train, test = halves
    rows = np.repeat(np.arange(test.n_examples), 3)
    model, copied = learner.fit(train), replace(test.subset(rows), groups=rows)
    plain, grouped = (model.rule_quality(train, data).to_frame() for data in (test, copied))
    assert_allclose(grouped[["test_low", "test_high"]], plain[["test_low", "test_high"]])


def test_a_one_dimensional_target(halves):
    table = halves[0].to_frame()
    model = wb.Boomer(n_rules=3).fit(table[["wait", "plan"]], table["urgent"])
    data = wb.load(table[["wait", "plan", "urgent"]], labels=["urgent"])
    assert model.rule_quality(data, data, "log_loss").to_frame()["test_worth"][1] > 0
