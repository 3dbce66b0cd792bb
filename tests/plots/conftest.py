import numpy as np
import pytest

from workbench.evaluation.fold import Fold
from workbench.experiments.results import Results

HOSTILE = ["<script>alert(1)</script>", "R&D_50%", r"$\nope{$ #1", "=1+1", "_hidden", '[a]|b*c*~^`--"α']


def simulate(learners=("a", "b", "c"), datasets=("one",), n_labels=5, n_folds=3, failing=()):
    """Results of learners that flip true labels: later ones more often, and odd ones whole rows at once."""
    rng = np.random.default_rng(0)
    folds = []
    for dataset in datasets:
        noise = rng.uniform(0.05, 0.15)
        for number in range(n_folds):
            truth = (rng.random((40, n_labels)) < 0.3).astype(np.uint8)
            for position, learner in enumerate(learners):
                key = {"dataset": dataset, "learner": learner, "fold": number + 1}
                if (dataset, learner) in failing and number == 0:
                    folds.append(Fold(**key, error="MemoryError: <no room>"))
                    continue
                rate = noise * (1 + position / len(learners))
                predictions = truth ^ (rng.random((40, 1 if position % 2 else n_labels)) < rate)
                folds.append(
                    Fold(
                        **key,
                        test_rows=np.arange(40) + 40 * number,
                        truth=truth,
                        predictions=predictions,
                        scores=0.6 * predictions + 0.4 * rng.random(truth.shape),
                        n_train=40 * (n_folds - 1),
                        fit_time=10 ** (1 - 3 * position / len(learners)) * rng.uniform(0.5, 2),
                        parameters={"name": learner},
                    )
                )
    return Results(folds)


@pytest.fixture(scope="session")
def make_results():
    return simulate


@pytest.fixture(scope="session")
def hostile():
    return HOSTILE


@pytest.fixture(scope="session")
def hostile_results():
    return simulate(HOSTILE, HOSTILE[:3])
