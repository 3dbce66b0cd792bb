"""The time of one fit, and data of the shape of a dataset that is not at hand."""

from dataclasses import replace
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from workbench.data import Dataset
from workbench.data.dataset import dense
from workbench.data.schema import as_dataset
from workbench.data.splits.folds import Split
from workbench.measures import evaluate
from workbench.thesis.claims import printed

MEASURES = ("hamming_loss", "subset_01_loss", "example_f1")
_RELEVANT_FEATURES = 5


def timed_fit(
    learner: Any, data: Dataset, fold: Split, storage: str = "", threads: int = 1, test: bool = False
) -> pd.DataFrame:
    """Return the seconds of one fit on "dense" or "sparse" storage, and with `test` its measures.

    The threads are an argument because the store's keys leave a learner's `n_jobs` out.
    """
    train, model = data.subset(fold.train), clone(learner)
    if storage:
        X = train.X.astype(np.float32)  # the widest datasets take gigabytes once they are dense
        train = replace(train, X=dense(X) if storage == "dense" else sparse.csr_array(X))
    if threads > 1:
        model.set_params(n_jobs=threads)
    with threadpool_limits(1, "blas"):
        start = perf_counter()
        model.fit(train)
        row = {"fit_time": perf_counter() - start}
    if test:
        held = data.subset(fold.test)
        row |= {k: 100 * v for k, v in evaluate(held.Y, model.predict(held), measures=MEASURES).items()}
    return pd.DataFrame([row])


def of_the_shape(name: str, most_examples: Any = None) -> Dataset:
    """Generate dense data with a dataset's printed size and label cardinality, and nothing else of it."""
    size, cardinality = printed("table-3.1").loc[name], printed("table-3.2").cardinality[name]
    n_examples = min(size.examples, most_examples) if isinstance(most_examples, int) else size.examples
    generator = np.random.default_rng(0)
    X = generator.standard_normal((n_examples, size.numeric_attributes + size.nominal_attributes), np.float32)
    shares = 1 / np.arange(1, size.labels + 1)  # a few common labels, and many rare ones
    Y = np.empty((n_examples, size.labels), dtype=np.int32)
    for label, share in enumerate(np.minimum(cardinality * shares / shares.sum(), 0.9)):
        scores = X[:, generator.choice(X.shape[1], _RELEVANT_FEATURES, replace=False)].sum(axis=1)
        scores += generator.standard_normal(n_examples)
        Y[:, label] = scores > np.quantile(scores, 1 - share)
    return replace(as_dataset(X, Y), name=f"generated like {name}")
