"""Seeds that depend on what is being fitted, never on when or where."""

import hashlib
import random
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from sklearn.base import clone


def derive_seed(seed: int, *purpose: str | int) -> int:
    """Return an unrelated seed for each purpose, small enough for Java and C."""
    text = " ".join(map(str, (seed, *purpose)))
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:4], "big") >> 1


def parameters_named(estimator: Any, name: str) -> dict[str, Any]:
    """Return the parameters of that name, at any depth."""
    return {path: value for path, value in estimator.get_params().items() if path.split("__")[-1] == name}


def seeded(estimator: Any, seed: int) -> Any:
    """Return an unfitted copy in which no `random_state` is left unset."""
    unset = [path for path, value in parameters_named(estimator, "random_state").items() if value is None]
    seeds = {path: seed if path == "random_state" else derive_seed(seed, path) for path in unset}
    return clone(estimator).set_params(**seeds)


@contextmanager
def global_seed(seed: int) -> Iterator[None]:
    """Seed what draws from the global generators, such as a shuffling splitter inside a grid search."""
    python_state, numpy_state = random.getstate(), np.random.get_state()
    random.seed(seed)
    np.random.seed(seed)
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)
