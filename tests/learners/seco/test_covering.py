"""Algorithms 1 to 3, with a heuristic."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import workbench as wb
from workbench._core.features.coded import CONDITION
from workbench.learners.seco import covering as wiring
from workbench.learners.seco.learner import PRESETS

LABEL_BASED = wb.Heuristic("f-measure", averaging="label-based")
CONFIGURATIONS = {
    "m-estimate": {"heuristic": wb.Heuristic("m-estimate", m=4)},
    "either": {"heuristic": wb.Heuristic("laplace"), "predicts": "either", "label_conditions": True},
    "relevant": {
        "heuristic": wb.Heuristic("f-measure"),
        "predicts": "relevant",
        "heads": wb.Heads(retain=False),
    },
    "lift": {"heuristic": LABEL_BASED, "heads": wb.Heads(lift=wb.KlnLift(0.3)), "label_conditions": True},
    "exhaustive": {"heuristic": wb.Heuristic("weighted-relative-accuracy"), "heads": wb.Heads()},
    "subset": {"heuristic": wb.Heuristic("subset-accuracy"), "predicts": "relevant", "heads": wb.Heads()},
    "example-single": {"heuristic": wb.Heuristic("hamming-accuracy", averaging="example-based")},
    "independent": {
        "heuristic": wb.Heuristic("f-measure", evaluation="rule-independent", averaging="macro"),
        "predicts": "relevant",
        "heads": wb.Heads("anti-monotonic"),
    },
    "decay": {"heuristic": wb.Heuristic("f-measure"), "covering": wb.Covering(decay=0.5)},
    "drop": {
        "heuristic": wb.Heuristic("f-measure"),
        "covering": wb.Covering(drop_at=0.5),
        "predicts": "either",
    },
}


@pytest.mark.parametrize(
    ("weights", "unknown"), [pytest.param(None, 0, marks=pytest.mark.slow), ("real", 0), ("whole", 0.3)]
)
@pytest.mark.parametrize("name", CONFIGURATIONS)
def test_each_rule_is_the_best_on_what_its_predecessors_left(reference, name, weights, unknown):
    data = reference.make_data(1, n=24, n_labels=3, weights=weights, unknown=unknown)
    model = wb.SeCo(**CONFIGURATIONS[name], max_conditions=1, n_rules=6).fit(data)
    heads, covering = model.heads or wb.Heads("single"), model.covering or wb.Covering()
    lifts = heads.lift(3) if heads.lift else np.ones(3)
    defaults = list(model.rules_[-1].head.values())
    candidates = [
        head
        for head in reference.all_heads(3, (0, 1))
        if (model.heads or len(head) == 1)
        and (model.predicts == "either" or all(v != defaults[k] for k, v in head.items()))
    ]
    times, everything = np.zeros(data.Y.shape), np.ones(24, dtype=bool)
    assert len(model.rules_) > 2
    for _, head, covered, predicted in reference.walk(model.rules_[:-1], data):
        is_kept = (times > 0).mean(axis=1, keepdims=True) < (covering.drop_at or 2)
        label_weights, is_fresh = (
            data.weights[:, None] * covering.decay**times * is_kept,
            (times == 0) & is_kept,
        )

        def quality(head, cover, label_weights=label_weights, is_fresh=is_fresh):
            if not all((cover & is_fresh[:, k] & (data.Y[:, k] == v)).any() for k, v in head.items()):
                return -np.inf
            return (
                reference.head_quality(model.heuristic, head, data.Y, cover, label_weights)
                * lifts[len(head) - 1]
            )

        covers = [
            everything,
            *reference.all_splits(data, everything, predicted if model.label_conditions else None),
        ]
        assert head in candidates
        assert quality(head, covered) == pytest.approx(
            max(quality(h, c) for h in candidates for c in covers), 1e-4
        )
        times[np.ix_(covered, list(head))] += 1


@pytest.mark.parametrize("name", ["m-estimate", "either", "lift"])
def test_each_further_condition_is_the_best_for_the_retained_head(reference, name):
    data = reference.make_data(2, n=60, n_labels=3, weights="whole")
    model = wb.SeCo(**CONFIGURATIONS[name], n_rules=16).fit(data)
    assert max(len(rule.body) for rule in model.rules_) > 1
    for rule, head, covered, predicted in reference.walk(model.rules_[:-1], data):
        weights = np.isnan(predicted) * data.weights[:, None]

        def best(cover, head=head, weights=weights, predicted=predicted):
            splits = [
                cover,
                *reference.all_splits(data, cover, predicted if model.label_conditions else None),
            ]
            return max(
                reference.head_quality(model.heuristic, head, data.Y, split, weights)
                for split in splits
                if all((weights[split, k] * (data.Y[split, k] == v)).any() for k, v in head.items())
            )

        quality = reference.head_quality(model.heuristic, head, data.Y, covered, weights)
        assert quality == pytest.approx(best(covered), 1e-4)
        assert quality >= best(reference.satisfying(rule.body[:-1], data, predicted)) - 1e-4


def uncovered_mistakes(reference, model, data, n_rules=-1):
    rules = model.rules_.take([*range(len(model.rules_))[:n_rules], -1])
    *_, (_, default, _, predicted) = reference.walk(rules, data)
    return (np.isnan(predicted) & (np.abs(list(default.values()) - data.Y) == 1)).sum()


@pytest.mark.parametrize("name", ["m-estimate", "either", "relevant", "decay", "subset"])
@pytest.mark.parametrize(("stop_at", "unknown"), [(0.0, 0), (0.3, 0), (0.3, 0.3)])
def test_covering_stops_as_soon_as_few_enough_mistakes_are_uncovered(reference, name, stop_at, unknown):
    data, model = reference.make_data(3, unknown=unknown), wb.SeCo(**CONFIGURATIONS[name])
    model.set_params(covering=replace(model.covering or wb.Covering(), stop_at=stop_at)).fit(data)
    first, before_last, last = (uncovered_mistakes(reference, model, data, n) for n in (0, -2, -1))
    assert last <= stop_at * first < before_last


def labels_set(reference, rules, data):
    """Return the steps of the list, and for each rule the labels that it sets."""
    steps = list(reference.walk(rules, data))
    is_open = [np.isnan(before) for *_, before in steps]
    return steps, [before & ~after for before, after in pairwise([*is_open, np.False_])]


@pytest.mark.parametrize("name", PRESETS)
@pytest.mark.parametrize("unknown", [0, 0.3])
def test_predictions_counts_and_probabilities_follow_algorithm_3(reference, name, unknown):
    data, test = reference.make_data(4, weights="whole", unknown=unknown), reference.make_data(5)
    model = wb.SeCo.preset(name).fit(data)
    predictions, probabilities = np.empty((2, *test.Y.shape))
    (steps, sets), (_, test_sets) = (labels_set(reference, model.rules_, part) for part in (data, test))
    for (rule, head, covered, _), is_set, is_set_in_test in zip(steps, sets, test_sets, strict=True):
        totals = np.zeros(2)
        for label, value in head.items():
            decided = (is_set[:, label] & ~np.isnan(data.Y[:, label])) * data.weights
            right = decided @ (data.Y[:, label] == value)
            totals += right, decided.sum() - right
            rows, precision = is_set_in_test[:, label], (right + 1) / (decided.sum() + 2)
            predictions[rows, label], probabilities[rows, label] = (
                value,
                precision if value else 1 - precision,
            )
        assert (rule.true_positives, rule.false_positives, rule.coverage) == (*totals, covered.sum())
    assert not rule.body and len(head) == 4
    assert_array_equal(model.predict(test), predictions)
    assert_allclose(model.predict_proba(test), probabilities)


def test_examples_whose_label_is_missing_do_not_widen_a_rule():
    """In the first group, the label is relevant up to 2, missing up to 7, and then irrelevant."""
    X = np.array([(group, x) for group in (1, 0, 0, 0) for x in range(10)] * 3, dtype=float)
    y = np.where(X[:, 0] == 1, np.select([X[:, 1] <= 2, X[:, 1] <= 7], [1, np.nan], 0), 0)
    (rule, _) = wb.SeCo("precision").fit(X, np.column_stack([y, np.zeros(120)])).rules_
    assert len(rule.body) == 2 and 2 < rule.body[1].value <= 5


def test_early_stopping_watches_the_known_labels(reference, monkeypatch):
    data, losses, assemble = reference.make_data(7, n=300, weights="real", unknown=0.3), {}, wiring.assemble
    monkeypatch.setattr(wiring, "assemble", lambda *arguments: losses.update(assemble(*arguments)))
    monkeypatch.setattr(wiring, "hold_out", lambda *_: np.arange(300) >= 200)
    model = wb.SeCo("f-measure", early_stopping=wb.EarlyStopping(interval=1)).fit(data)
    held = data.subset(range(200, 300))
    errors = np.ma.masked_invalid(np.abs(model.predict(held) - held.Y))
    weights = np.broadcast_to(held.weights[:, None], errors.shape)
    assert min(losses.values()) == pytest.approx(np.ma.average(errors, weights=weights))


def test_the_slides_list_on_their_test_example():
    weather, model = wb.load("weather"), wb.SeCo()
    model._training_data(weather)
    outlook, windy = weather.categories[0], weather.categories[3]
    sunny, rainy, calm = (
        (0, 2, outlook.index("sunny")),
        (0, 2, outlook.index("rainy")),
        (3, 2, windy.index("FALSE")),
    )
    humid, dontplay = (2, 1, 82.5), (5, 2, 1)
    rules = [(1, [humid, sunny]), (2, [dontplay]), (0, [calm]), (1, [rainy]), (3, [dontplay]), (0, [])]
    bodies = [np.array([(v, v, v, f, c, 0) for f, c, v in body], dtype=CONDITION) for _, body in rules]
    heads = np.where(np.eye(4)[[label for label, _ in rules]], 1, np.nan)
    model._set_rules(bodies, heads, np.zeros(4), weather)
    assert model.predict([[outlook.index("rainy"), 71, 91, windy.index("TRUE")]]).tolist() == [[1, 1, 0, 1]]
    assert model.characteristics()[["rules", "conditions", "label_conditions"]].tolist() == [6, 6, 2]


def test_a_list_for_the_weather_reads_like_the_slides():
    weather = wb.load("weather")
    model = wb.SeCo.preset("slides-single").fit(weather)
    assert {"eaticecream ← outlook = sunny ∧ temperature > 70.5", "dontplay ← eaticecream [stop]"} <= set(
        map(str, model.rules_)
    )
    assert_array_equal(model.predict(weather), weather.Y)


def test_characteristics_count_the_rules(reference):
    model = wb.SeCo.preset("relaxed-pruning", predicts="either", covering=None, published_search=False)
    model.set_params(heuristic__counting="thesis").fit(reference.make_data(6, n=300))
    rules = list(model.rules_)[:-1]
    kinds = [{condition.on_label for condition in rule.body} for rule in rules]
    sizes = [len(rule.head) for rule in rules if len(rule.head) > 1]
    assert {True, False} in kinds and all(rule.true_positives >= rule.false_positives for rule in rules)
    assert model.characteristics().tolist() == [
        len(rules),
        sum(len(rule.body) for rule in rules),
        sum(condition.on_label for rule in rules for condition in rule.body),
        len(sizes),
        np.mean(sizes),
        kinds.count({True}),
        kinds.count({True, False}),
    ]


def test_irep_keeps_a_prefix_of_the_body_that_it_grew(reference):
    shortened = 0
    for seed in range(12):
        data, options = reference.make_data(seed, n=200), {"n_rules": 2, "random_state": seed}
        grown = wb.SeCo("laplace", instance_sampling="stratified-labels", **options).fit(data)
        pruned = wb.SeCo("laplace", pruning="irep", **options).fit(data)
        long, short = (reference.satisfying(model.rules_[0].body, data) for model in (grown, pruned))
        assert grown.rules_[0].head == pruned.rules_[0].head and short[long].all()
        shortened += short.sum() > long.sum()
    assert 0 < shortened < 12


def test_a_beam_finds_better_first_rules(reference):
    heuristic, gains = wb.Heuristic("f-measure"), []
    for seed in range(8):
        data, qualities = reference.make_data(seed), []
        for width in (1, 6):
            rules = wb.SeCo(heuristic, beam_width=width, n_rules=2).fit(data).rules_
            _, head, covered, _ = next(reference.walk(rules, data))
            qualities.append(reference.head_quality(heuristic, head, data.Y, covered, np.ones(data.Y.shape)))
        gains.append(qualities[1] - qualities[0])
    assert np.mean(gains) > 0.001


@pytest.mark.parametrize("refine_heads", [False, True])
def test_post_optimisation_replaces_a_rule_only_by_a_better_one_in_its_context(reference, refine_heads):
    heuristic, n_changed = wb.Heuristic("m-estimate"), 0
    for seed in range(4):
        data, options = reference.make_data(seed), wb.PostOptimization(1, refine_heads)
        old, new = (list(wb.SeCo(heuristic, post_optimization=p).fit(data).rules_) for p in (None, options))
        for at in (at for at, pair in enumerate(zip(old, new, strict=True)) if pair[0].body != pair[1].body):
            *_, (_, _, _, others) = reference.walk(new[:at] + old[at + 1 :], data)
            before, after = (
                reference.head_quality(heuristic, head, data.Y, covered, np.isnan(others))
                for _, head, covered, _ in reference.walk([old[at], new[at]], data)
            )
            _, head, covered, _ = next(reference.walk([old[at]], data))
            ((label, value),) = head.items()
            is_useless = not (covered & np.isnan(others[:, label]) & (data.Y[:, label] == value)).any()
            assert (after > before or is_useless) and (refine_heads or old[at].head == new[at].head)
            n_changed += 1
    assert n_changed


def test_early_stopping_cuts_off_the_overfitted_tail(reference):
    data = reference.make_data(7, n=600)
    train, test = data.subset(range(300)), data.subset(range(300, 600))
    stopping = wb.EarlyStopping(interval=1)
    full, cut = (wb.SeCo("f-measure", early_stopping=s, random_state=0).fit(train) for s in (None, stopping))
    assert 3 < len(cut.rules_) < len(full.rules_) / 2
    assert (cut.predict(test) != test.Y).mean() < (full.predict(test) != test.Y).mean()


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"label_conditions": True}, "label_conditions belongs to the thesis's algorithm"),
        ({"predicts": "either"}, "Name a heuristic"),
        ({"heuristic": "gini"}, "heuristic must be one of"),
        ({"heuristic": "laplace", "recipe": wb.Recipe()}, "takes no heuristic"),
        ({"heuristic": wb.Heuristic("precision", m=2)}, "has no parameter m"),
        ({"heuristic": wb.Heuristic(m=2**19)}, "only by rounding"),
        ({"heuristic": wb.Heuristic("subset-accuracy", averaging="micro")}, "whole examples"),
        (
            {"heuristic": wb.Heuristic("weighted-relative-accuracy", averaging="macro")},
            "rates all rules alike",
        ),
        ({"heuristic": wb.Heuristic(evaluation="rule-independent", counting="thesis")}, "needs counting"),
        ({"heuristic": "laplace", "heads": wb.Heads("decomposable")}, "may miss the best head"),
        ({"heuristic": "precision", "heads": wb.Heads("decomposable", wb.KlnLift())}, "does not rate"),
        ({"heuristic": "precision", "heads": wb.Heads(lift=wb.KlnLift(-1))}, "k must be"),
        ({"heuristic": "subset-accuracy", "covering": wb.Covering(decay=0.5)}, "counts whole labels"),
        ({"heuristic": "laplace", "predicts": "either", "post_optimization": wb.PostOptimization()}, "order"),
        ({"published_search": True}, "published_search belongs to"),
        ({"empty_body": "never"}, "empty_body belongs to"),
        ({"heuristic": "laplace", "covering": wb.Covering(stopping_rules=True)}, "need removes"),
        ({"heuristic": "laplace", "covering": wb.Covering(drop_at=0.5, removes="examples")}, "excludes"),
        ({"heuristic": wb.Heuristic(counting="published"), "covering": wb.Covering(decay=0.5)}, "in full"),
        ({"heuristic": "laplace", "sample_size": 0.5}, "needs instance_sampling"),
    ],
)
def test_a_combination_without_meaning_is_refused_with_its_reason(options, reason):
    with pytest.raises(ValueError, match=reason):
        wb.SeCo(**options).fit(wb.load("weather"))


def test_presets_are_copies():
    wb.SeCo.preset("relaxed-pruning", heads__lift__k=0.5)
    assert wb.SeCo.preset("relaxed-pruning").heads.lift.k == 0.14
    with pytest.raises(ValueError, match="no preset 'jrip'"):
        wb.SeCo.preset("jrip")
