"""The first condition of the fast search, against a reference that tries masks of rows."""

import numpy as np
import pytest

import workbench as wb


def quality(Y, covered):
    """Under the label-wise logistic loss, at scores of 0 and with l2=1."""
    return ((Y[covered] - 0.5).sum(axis=0) ** 2 / (covered.sum() / 4 + 1)).sum()


def greedy_set(x, Y, is_negated):
    def cover(members):
        return ~np.isnan(x) & (np.isin(x, members) != is_negated)

    levels = np.unique(x[~np.isnan(x)])
    members = [max(levels, key=lambda level: quality(Y, cover([level])))]
    others = [level for level in levels if level != members[0]]
    while len(members) < min(32, len(levels) - 2):
        before = quality(Y, cover(members))
        gains = {level: quality(Y, cover([*members, level])) - before for level in others}
        if not (others := [level for level in others if gains[level] >= 2 * np.log(len(levels)) + 2]):
            break
        members.append(others.pop(np.argmax([gains[level] for level in others])))
    return cover(members)


def candidates(x, Y, is_nominal):
    levels, is_known = np.unique(x[~np.isnan(x)]), ~np.isnan(x)
    sides = [x == level for level in levels] if is_nominal else [x <= level for level in levels[:-1]]
    sets = [greedy_set(x, Y, False), greedy_set(x, Y, True)] if is_nominal else []
    splits = [*sides, *sets, *(is_known & ~side for side in sides + sets), is_known, ~is_known]
    return [covered for covered in splits if 0 < covered.sum() < len(x)]


# A column, entries without and with a default code, and more categories than fit one batch.
@pytest.mark.parametrize(
    ("n_levels", "commonest"), [(1, 0), (5, 0), (14, 0), (14, 0.7), (300, 0), (300, 0.3)]
)
@pytest.mark.parametrize("is_nominal", [True, False])
def test_the_best_condition_is_that_of_the_reference(n_levels, commonest, is_nominal):
    operators, n = set(), 2500
    for seed, n_labels in enumerate([1, 1, 3, 9] * 2):
        rng = np.random.default_rng(seed)
        x = np.where(rng.random(n) < commonest, n_levels // 2, rng.integers(n_levels, size=n))
        x[: n // 5] = rng.integers(min(n_levels, 4), size=n // 5)  # a few categories are large in any case
        is_missing = rng.random(n) < 0.2
        rates = rng.choice([0.1, 0.5, 0.9], (n_levels, 1), p=rng.dirichlet([2, 2, 2]))[x]
        rates = np.where(is_missing, 0.98, 0.5)[:, None] if seed < 2 else rates
        x, Y = np.where(is_missing, np.nan, x), (rng.random((n, n_labels)) < rates).astype(np.int32)
        categories = tuple(map(str, range(n_levels))) if is_nominal else None
        data = wb.Dataset(x[:, None], Y, ["x"], list(map(str, range(n_labels))), [categories], np.ones(n))
        rules = wb.Boomer(n_rules=1, default_rule=False, max_conditions=1, feature_bins=300).fit(data).rules_
        covered = np.isin(np.arange(n), rules.covered(data, 0))
        best = max(quality(Y, candidate) for candidate in candidates(x, Y, is_nominal))
        assert quality(Y, covered) == pytest.approx(best, rel=1e-4)
        assert rules[0].coverage == covered.sum()
        operators.add(rules[0].body[0].operator)
    assert "is missing" in operators
    assert bool(operators & {"∈", "∉"}) == (is_nominal and n_levels > 3)
