"""One timed run of a learner on a fold."""

from collections import Counter
from dataclasses import replace
from typing import Any

import joblib
import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from workbench._core.induction.search import available_threads
from workbench.common.stopwatch import Stopwatch
from workbench.data import Dataset
from workbench.data.dataset import dense
from workbench.data.splits.folds import Split
from workbench.learners.boomer.instruments import Instruments
from workbench.measures import evaluate

MEASURES = ("hamming_loss", "subset_01_loss", "example_f1")


def timed_run(
    learner: Any,
    data: Dataset,
    fold: Split,
    *,
    least_seconds: float = 0,
    storage: str = "",
    threaded: bool = False,
    phases: bool = False,
    test: bool = False,
) -> pd.DataFrame:
    """Repeat a fit for at least `least_seconds`, and return a row with the `fits` and their mean `seconds`.

    On "dense" `storage` the search is dense too, and on "sparse" it is as usual. `threaded` uses all cores.
    `phases` adds the seconds of `evaluation` and `summing`, and `test` the measures in percent.
    Shares of label bins count as in the author's program.
    """
    train, model = data.subset(fold.train), clone(learner)
    if storage:
        X = train.X.astype(np.float32)  # the widest datasets take gigabytes once they are dense
        train = replace(train, X=dense(X) if storage == "dense" else sparse.csr_array(X))
    threads = min(joblib.cpu_count(), available_threads()) if threaded else 1
    if threaded:
        model.set_params(n_jobs=threads)
    instruments = Instruments(dense_search=storage == "dense", bins_by_sign=True, times_phases=phases)
    fits, totals = 0, Counter[str]()
    with threadpool_limits(1, "blas"), instruments.in_use():
        while not fits or totals["seconds"] < least_seconds:
            with Stopwatch() as watch:
                model.fit(train)
            totals.update({"seconds": watch.wall} | instruments.seconds)  # type: ignore[arg-type]
            fits += 1
    row = {"threads": threads, "fits": fits} | {name: total / fits for name, total in totals.items()}
    if test:
        held = data.subset(fold.test)
        row |= {k: 100 * v for k, v in evaluate(held.Y, model.predict(held), measures=MEASURES).items()}
        row["conditions"] = len(model.rules_.conditions)
    return pd.DataFrame([row])
