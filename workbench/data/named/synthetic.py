"""The three synthetic datasets of the thesis's section 6.6, after Dembczyński et al. (2012)."""

from typing import Literal, get_args

import numpy as np

from workbench.data.dataset import Dataset
from workbench.data.provenance import remember

Dependence = Literal["independent", "marginal", "conditional"]
NAMES: dict[str, Dependence] = {f"synthetic-{kind}": kind for kind in get_args(Dependence)}


def make_synthetic(
    dependence: Dependence,
    n_examples: int = 10_000,
    n_labels: int = 6,
    *,
    noise: float = 0.1,
    spread: float | None = None,
    random_state: int | np.random.Generator | None = 0,
) -> Dataset:
    """Draw points from the unit disc and label them by lines through its centre.

    The lines do not depend on the seed, so two seeds give a training and a test set of one problem.

    Parameters
    ----------
    dependence : {"independent", "marginal", "conditional"}
        "independent" gives each label a point of its own, and flips labels one by one. "marginal" gives all
        labels one point and nearly the same line, and flips them one by one. "conditional" does so too, but
        flips all labels of an example together.
    n_examples, n_labels : int
        The defaults are the thesis's.
    noise : float, default=0.1
        The chance of a flip, and so the best Hamming loss that a classifier can expect.
    spread : float, optional
        The angle in degrees over which the lines fan out evenly; a smaller one makes labels more alike.
        The thesis gives no figure. The default is 90 for independent labels and 10 otherwise.
    random_state : int, Generator or None, default=0
    """
    if dependence not in NAMES.values():
        raise ValueError(f"dependence must be one of {list(NAMES.values())}, not {dependence!r}.")
    if n_examples < 1 or n_labels < 1 or not 0 <= noise <= 1:
        raise ValueError("n_examples and n_labels must be at least 1, and noise between 0 and 1.")
    given = {"n_examples": n_examples, "n_labels": n_labels, "noise": noise, "spread": spread}
    rng = np.random.default_rng(random_state)
    n_points = n_labels if dependence == "independent" else 1
    radius = np.sqrt(rng.random((n_examples, n_points)))
    direction = rng.uniform(0, 2 * np.pi, (n_examples, n_points))
    if spread is None:
        spread = 90 if dependence == "independent" else 10
    normals = np.radians(spread) * (np.arange(n_labels) + 0.5) / n_labels
    flips = rng.random((n_examples, 1 if dependence == "conditional" else n_labels)) < noise
    points = np.stack([radius * np.cos(direction), radius * np.sin(direction)], axis=2)
    data = Dataset(
        X=points.reshape(n_examples, -1),
        Y=((np.cos(direction - normals) > 0) ^ flips).astype(np.int32),
        feature_names=[f"{axis}{point + 1}" for point in range(n_points) for axis in "uv"],
        label_names=[f"label{label + 1}" for label in range(n_labels)],
        categories=[None] * (2 * n_points),
        weights=np.ones(n_examples),
        name=f"synthetic-{dependence}",
    )
    if isinstance(random_state, int):  # else it cannot be drawn again
        remember(data, data.name, given | {"random_state": random_state})
    return data
