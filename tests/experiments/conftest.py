import numpy as np
import pytest
from sklearn.base import BaseEstimator

from workbench.data.schema import as_dataset
from workbench.learners.estimator import MultiLabelClassifier


@pytest.fixture
def make_data():
    def make(n_rows=60, n_labels=3, seed=0):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(n_rows, max(4, n_labels)))
        return as_dataset(X, (X[:, :n_labels] + rng.normal(size=(n_rows, n_labels)) > 0.3).astype(int))

    return make


@pytest.fixture
def data(make_data):
    return make_data()


# Classes made inside a function travel to workers by value, as those of a notebook do.
@pytest.fixture(scope="session")
def Probe():
    class Probe(BaseEstimator):
        """Guesses at random, logs each fit, and misbehaves as told once `after` fits are logged."""

        def __init__(self, log=None, then=None, after=0, random_state=None, n_jobs=None):
            self.log, self.then, self.after = log, then, after
            self.random_state, self.n_jobs = random_state, n_jobs

        def fit(self, X, Y):
            import os
            import time

            from threadpoolctl import threadpool_info

            earlier = 0
            if self.log:
                threads = max(pool["num_threads"] for pool in threadpool_info())
                # Counting after the append gives each fit a number of its own, even if two start at once.
                with open(self.log, "a+b", buffering=0) as log:
                    log.write(f"{os.getpid()} {threads} {self.n_jobs}\n".encode())
                    end = log.tell()
                    log.seek(0)
                    earlier = log.read(end).count(b"\n") - 1
            if earlier >= self.after:
                if self.then == "hang":
                    time.sleep(600)
                if self.then == "crash" or (self.then == "crash once" and earlier == self.after):
                    os._exit(9)
                if self.then == "fail once" and earlier == self.after:
                    raise RuntimeError("no <luck>")
            self.n_labels_ = Y.shape[1]
            return self

        def predict(self, X):
            return np.random.default_rng(self.random_state).integers(2, size=(X.shape[0], self.n_labels_))

    return Probe


@pytest.fixture(scope="session")
def Staged():
    class Staged(MultiLabelClassifier):
        """Rule t predicts label t from feature t; `cut` is its threshold."""

        def __init__(self, n_rules=3, cut=0.0, log=None):
            self.n_rules, self.cut, self.log = n_rules, cut, log

        def fit(self, X, Y=None, sample_weight=None):
            self._training_data(X, Y, sample_weight)
            if self.log:
                with open(self.log, "a") as log:
                    log.write(f"{self.n_rules}\n")
            return self

        def staged_predict(self, X, stages):
            labels = np.arange(len(self.classes_))
            for stage in stages:
                assert stage <= self.n_rules
                yield ((self._features(X)[:, labels] > self.cut) & (labels < stage)).astype(int)

        def predict(self, X):
            return next(self.staged_predict(X, [self.n_rules]))

    return Staged


class Log:
    def __init__(self, path):
        self.path = str(path)
        self._file = path
        path.touch()

    def lines(self):
        return [line.split() for line in self._file.read_text().splitlines()]

    def __len__(self):
        return len(self.lines())


@pytest.fixture
def log(tmp_path):
    return Log(tmp_path / "fits.log")


@pytest.fixture
def numbers():
    """The part of `scores` that must repeat exactly."""
    return lambda results: results.scores.drop(
        columns=["fit_time", "predict_time", "fit_cpu_time", "predict_cpu_time", "model_bytes"]
    )
