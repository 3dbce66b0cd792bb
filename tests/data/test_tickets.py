import pytest
from numpy.testing import assert_array_equal

import workbench as wb
from workbench.data.named.tickets import PLANTED_RULES


@pytest.fixture(scope="module")
def seco():
    return wb.SeCo().fit(wb.load("tickets", "train"))


def test_the_planted_rules_are_those_that_label_the_tickets(seco):
    table = wb.data.make_tickets(500, noise=0, random_state=1)
    assert_array_equal(seco.with_rules(PLANTED_RULES).predict(table), table.iloc[:, -4:])


def test_seco_recovers_each_planted_rule_but_for_its_thresholds(seco):
    def outline(rules):
        return [(list(rule.head), sorted(c.feature for c in rule.body)) for rule in rules]

    assert sorted(outline(seco.rules_)) == sorted(outline(seco.with_rules(PLANTED_RULES).rules_))


def test_both_learners_come_close_to_the_noiseless_labels(seco):
    table = wb.data.make_tickets(1000, noise=0, random_state=1)
    boosted = wb.Boomer(head="single", n_rules=100, max_features=None).fit(wb.load("tickets", "train"))
    for model in (seco, boosted):
        assert wb.measures.hamming_loss(table.iloc[:, -4:], model.predict(table)) < 0.01


def test_an_explanation_shows_a_date_as_one(seco):
    table = wb.data.make_tickets(1)
    assert seco.explain(table).value_text("opened") == f"opened = {table['opened'][0]:%Y-%m-%d}"
