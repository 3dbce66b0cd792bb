"""The loop, counting and search of the published runs, against a slow replay of each."""

import numpy as np
import pytest
from scipy import sparse

import workbench as wb


def replay(reference, model, data):
    """Yield each rule with its head, its cover, the remaining examples and the predictions before it.

    Checks on the way that the rule stops if it should, and that learning ends when it should.
    """
    predicted, remaining = np.full(data.Y.shape, np.nan), np.ones(len(data.Y), dtype=bool)
    needed = ~np.isnan(data.Y) if model.predicts == "either" else data.Y == 1
    tolerated = model.covering.stop_at * data.weights.sum()
    for rule in model.rules_[:-1]:
        assert data.weights[remaining].sum() > tolerated
        head = {data.label_names.index(name): value for name, value in rule.head.items()}
        covered = remaining & reference.satisfying(rule.body, data, predicted)
        yield rule, head, covered, remaining, predicted
        for label, value in head.items():
            predicted[covered & np.isnan(predicted[:, label]), label] = value
        unfinished = covered & (needed & np.isnan(predicted)).any(axis=1)
        if model.covering.stopping_rules:
            assert rule.stops == (data.weights[unfinished].sum() <= 0.01 * data.weights[covered].sum())
            remaining &= ~(covered & rule.stops)
        else:
            assert not rule.stops
            remaining &= ~covered | unfinished
    if model.n_rules is None:
        assert (
            data.weights[remaining].sum() <= tolerated or not (needed & np.isnan(predicted))[remaining].any()
        )


def cells(head, covered, remaining, predicted, data):
    """Return a matrix of tp, fp, fn and tn for each example, as the published runs counted."""
    truth, values = data.Y[:, list(head)], np.array(list(head.values()))
    judged = covered[:, None] & (np.isnan(predicted[:, list(head)]) & ~np.isnan(truth)).any(
        axis=1, keepdims=True
    )
    outside = (remaining & ~covered)[:, None]
    flags = [
        judged & (truth == values),
        judged & (truth == 1 - values),
        outside & (truth == 1),
        outside & (truth == 0),
    ]
    return np.stack(flags, axis=-1).sum(axis=1)


def rank(reference, heuristic, head, covered, remaining, predicted, data):
    """Return the quality and the true positives."""
    counts = cells(head, covered, remaining, predicted, data)
    if heuristic.effective_averaging == "micro":
        quality = reference.formula(heuristic, *data.weights @ counts)
    else:
        each = [reference.formula(heuristic, *row) for row in counts]
        quality = np.average(each, weights=data.weights * counts.any(axis=1)) if counts.any() else 0
    return round(quality, 9), data.weights @ counts[:, 0]


def first_conditions(data, remaining, predicted):
    """Yield the covers of equalities, and of thresholds between neighbours with different label vectors."""
    for x, categories in [*zip(data.X.T, data.categories, strict=True), *((x, "01") for x in predicted.T)]:
        values = np.unique(x[remaining & ~np.isnan(x)])
        for place, value in enumerate(values):
            if categories:
                yield remaining & (x == value)
            elif (
                place
                and len(set(map(str, data.Y[remaining & np.isin(x, values[place - 1 : place + 1])]))) > 1
            ):
                yield from (remaining & (x < value), remaining & (x >= value))


@pytest.mark.parametrize(
    ("name", "averaging", "predicts", "stopping", "weights", "unknown"),
    [
        ("precision", "micro", "either", False, None, 0),
        ("f-measure", "micro", "relevant", True, "real", 0),
        ("hamming-accuracy", "micro", "either", True, "whole", 0.2),
        ("f-measure", "macro", "relevant", False, None, 0.2),
    ],
)
def test_each_rule_is_the_best_on_the_remaining_examples(
    reference, name, averaging, predicts, stopping, weights, unknown
):
    data = reference.make_data(1, n=40, n_labels=3, weights=weights, unknown=unknown)
    data.X[:, 1] = np.random.default_rng(0).normal(size=40)  # so that not every threshold is a boundary
    model = wb.SeCo.preset("decomposability", predicts=predicts, heads=None, max_conditions=1)
    model.set_params(heuristic__name=name, heuristic__averaging=averaging, covering__stopping_rules=stopping)
    heads = [{k: v} for k in range(3) for v in ((0, 1) if predicts == "either" else (1,))]
    assert len(model.fit(data).rules_) > 3 and not any(model.rules_[-1].head.values())
    for _, head, covered, remaining, predicted in replay(reference, model, data):
        covers = [remaining, *first_conditions(data, remaining, predicted)]
        ranks = [
            rank(reference, model.heuristic, h, c, remaining, predicted, data) for h in heads for c in covers
        ]
        own = rank(reference, model.heuristic, head, covered, remaining, predicted, data)
        assert any((covered == cover).all() for cover in covers)
        assert own == pytest.approx(max(pair for pair in ranks if pair[1]))


def test_example_based_averaging_counts_the_whole_head(reference):
    data = reference.make_data(2, n=24, n_labels=3, unknown=0.1)
    model = wb.SeCo.preset("slides-multi", heads__search="exhaustive", predicts="either", max_conditions=1)
    model.set_params(heuristic__name="subset-accuracy", empty_body="competes", n_rules=6).fit(data)
    for _, head, covered, remaining, predicted in replay(reference, model, data):
        is_open = np.isnan(predicted)
        best = max(
            rank(reference, model.heuristic, h, c, remaining, predicted, data)[0]
            for h in reference.all_heads(3, (0, 1))
            for c in [remaining, *first_conditions(data, remaining, predicted)]
            if all((c & is_open[:, k] & (data.Y[:, k] == v)).any() for k, v in h.items())
        )
        assert rank(reference, model.heuristic, head, covered, remaining, predicted, data)[
            0
        ] == pytest.approx(best)


def test_later_conditions_must_beat_the_lifted_quality_without_the_lift(reference):
    data = reference.make_data(3, n=200)
    options = {"heads__lift": wb.PeakLift(2, 1.15), "n_rules": 2}
    first, published = (
        wb.SeCo.preset("relaxed-pruning", **options, max_conditions=n).fit(data) for n in (1, None)
    )
    lifted = wb.SeCo.preset("relaxed-pruning", **options, published_search=False).fit(data)
    start, end = (
        rank(reference, model.heuristic, *next(replay(reference, model, data))[1:], data)[0]
        for model in (first, lifted)
    )
    assert len(first.rules_[0].head) == 2 and start < end < 1.15 * start
    assert published.rules_[0].body == first.rules_[0].body


def test_a_rule_per_label_is_the_best_of_those_for_each_label_alone(reference):
    data, heuristic, everything = reference.make_data(4), wb.Heuristic("f-measure"), np.ones((120, 4))
    options = {"heuristic": heuristic, "predicts": "relevant", "n_rules": 2}
    qualities = []
    for label in range(4):
        (rule, _) = wb.SeCo(**options).fit(data.X, data.Y[:, label]).rules_
        alone = wb.Dataset(
            data.X, data.Y, [f"x{i}" for i in range(7)], data.label_names, [None] * 7, data.weights
        )
        qualities.append(
            reference.head_quality(
                heuristic, {label: 1}, data.Y, reference.satisfying(rule.body, alone), everything
            )
        )
    _, head, covered, _ = next(
        reference.walk(wb.SeCo(**options, heads=wb.Heads("per-label")).fit(alone).rules_, alone)
    )
    assert reference.head_quality(heuristic, head, data.Y, covered, everything) == pytest.approx(
        max(qualities)
    )


def test_the_empty_body_competes_or_not_or_is_the_last_resort():
    X, Y = np.arange(20.0)[:, None], np.column_stack([np.arange(20) < 5, np.arange(20) < 10]).astype(int)
    plain, resort = (
        wb.SeCo.preset("slides-single", empty_body=e).fit(X, Y) for e in ("competes", "last-resort")
    )
    assert (plain.predict(X) == Y).all() and len(resort.rules_) == len(plain.rules_) + 1
    assert not resort.rules_[-2].body and resort.rules_[-2].true_positives == 0
    common = np.arange(20) != 7
    bodies = [
        wb.SeCo.preset("slides-multi", empty_body=e).fit(X, common).rules_[0].body
        for e in ("competes", "never")
    ]
    assert list(map(len, bodies)) == [0, 1]


@pytest.mark.parametrize("name", ["slides-single", "slides-multi", "relaxed-pruning"])
def test_storage_and_threads_do_not_change_the_list(reference, name):
    data = reference.make_data(5, n=400, missing=0)
    X = np.column_stack([data.X, np.random.default_rng(0).normal(size=(400, 2)).clip(0)])
    dense, stored = (
        wb.SeCo.preset(name, n_jobs=n).fit(x, data.Y) for n, x in ((1, X), (2, sparse.csr_array(X)))
    )
    assert list(dense.rules_) == list(stored.rules_)


def test_samples_and_holdout_sets_work_with_examples_that_leave(reference):
    data = reference.make_data(6, n=300)
    model = wb.SeCo.preset("decomposability", pruning="irep", random_state=0, heads__constraints=False).fit(
        data
    )
    assert sum(rule.stops for rule, *_ in replay(reference, model, data)) > 0
    cut = wb.SeCo.preset("decomposability", early_stopping=wb.EarlyStopping(interval=1), random_state=0).fit(
        data
    )
    assert 1 < len(cut.rules_) < len(wb.SeCo.preset("decomposability").fit(data).rules_)
