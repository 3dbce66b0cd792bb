import numpy as np
import pytest


@pytest.fixture(scope="session")
def make_outcome():
    def make(seed, n_examples, n_labels, missing=0.0):
        """Return truth, predictions, probabilities with many ties, and whole-number weights."""
        rng = np.random.default_rng(seed)
        shape = n_examples, n_labels
        truth = (rng.random(shape) < 0.35).astype(int)
        scores = (0.2 * truth + 0.8 * rng.random(shape)).round(1)
        if missing:
            truth = np.where(rng.random(shape) < missing, np.nan, truth)
        return truth, (scores > 0.5).astype(int), scores, rng.integers(0, 4, n_examples)

    return make
