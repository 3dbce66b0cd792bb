import numpy as np
import pytest

from workbench.data import Dataset


def mixed_dataset(seed=0, n=120, n_labels=3, missing=0.1):
    """Continuous, tied, mostly zero, nominal and binary features, with labels that depend on them."""
    rng = np.random.default_rng(seed)
    X = np.column_stack(
        [
            rng.normal(size=n),
            rng.normal(size=n).round(1),
            rng.normal(size=n) * (rng.random(n) < 0.3),
            rng.integers(4, size=n),
            rng.random(n) < 0.2,
            np.where(rng.random(n) < 0.7, 3.0, rng.integers(6, size=n)),
        ]
    )
    signal = (X - X.mean(axis=0)) @ rng.normal(size=(6, n_labels))
    Y = (signal + rng.normal(size=(n, n_labels)) > 0.5).astype(int)
    X[:, 1:4][rng.random((n, 3)) < missing] = np.nan
    categories = [None, None, None, ("red", "green", "blue", "grey"), ("no", "yes"), None]
    names = ["height", "tied", "rare", "colour", "flag", "level"]
    return Dataset(X, Y, names, [f"L{k}" for k in range(n_labels)], categories, np.ones(n))


@pytest.fixture(scope="session")
def mixed():
    return mixed_dataset


@pytest.fixture(scope="session")
def assert_same_rules():
    def check(first, second, tolerance=0.0):
        first, second = first.rules_, second.rules_
        np.testing.assert_array_equal(first.body_starts, second.body_starts)
        for field in ("feature", "comparison", "value"):
            np.testing.assert_array_equal(first.conditions[field], second.conditions[field])
        np.testing.assert_allclose(first.heads(), second.heads(), rtol=0, atol=tolerance)

    return check
