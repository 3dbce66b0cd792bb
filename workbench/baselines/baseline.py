"""What the baselines share: checked parameters, coded features, a seed, a progress bar and a base learner."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import is_classifier
from sklearn.utils import check_random_state
from sklearn.utils.metaestimators import available_if

from workbench.baselines.base_learner import BaseLearner, Training
from workbench.baselines.missing_labels import never_known_as_irrelevant
from workbench.baselines.tree import PrunedTree, SharedTree
from workbench.common.cancelling import raise_if_cancelled
from workbench.common.parameters import Seed, check_parameters
from workbench.common.progress import progress_bar
from workbench.common.seeding import seeded
from workbench.data.dataset import Dataset, Matrix
from workbench.data.one_hot import one_hot
from workbench.learners.estimator import MultiLabelClassifier

_MAX_DENSE_INDICATORS = 2**26


class Baseline(MultiLabelClassifier):
    """A subclass is a dataclass of its parameters, and implements `_fit` and `_probabilities`.

    Those and `_predict` get the features as `_inputs` returns them. Labels may be missing.
    """

    progress: bool

    def predict(self, X: Any) -> np.ndarray:
        """Return 0 or 1 for each example and label."""
        return self._like_target(self._apply(self._predict, X).astype(np.int64))

    @available_if(lambda model: model._has_probabilities())
    def predict_proba(self, X: Any) -> np.ndarray:
        """Return for each example and label the probability that it is relevant, or its share of votes."""
        return self._like_target_proba(self._apply(self._probabilities, X))

    def _has_probabilities(self) -> bool:
        return True

    def _check_parameters(self) -> None:
        check_parameters(self)

    def _learns_from_missing_labels(self) -> bool:
        return True

    def _train(self, data: Dataset) -> None:
        self._fit(never_known_as_irrelevant(data), check_random_state(getattr(self, "random_state", 0)))

    def _fit(self, data: Dataset, rng: np.random.RandomState) -> None:
        raise NotImplementedError

    def _predict(self, X: Matrix) -> np.ndarray:
        return self._probabilities(X) > 0.5

    def _probabilities(self, X: Matrix) -> np.ndarray:
        raise NotImplementedError

    def _apply(self, method: Callable[[Matrix], np.ndarray], X: Any) -> np.ndarray:
        features = self._features(X)
        if not features.shape[0]:
            return np.zeros((0, len(self.schema_.label_names)))
        return method(self._inputs(features))

    def _inputs(self, X: Matrix) -> Matrix:
        """Code nominal features one-hot."""
        return one_hot(X if self._stays_dense(X) else sparse.csr_array(X), self.schema_.categories)

    def _stays_dense(self, X: Matrix) -> bool:
        if sparse.issparse(X):
            return False
        row = one_hot(X[:1], self.schema_.categories)
        n_indicators = X.shape[0] * (row.shape[1] - X.shape[1])
        return not sparse.issparse(row) and n_indicators <= _MAX_DENSE_INDICATORS

    @contextmanager
    def _steps(self, total: int) -> Iterator[Callable[[], None]]:
        """Yield what to call after each step of a fit. It moves the bar, and ends a cancelled fit."""

        def step() -> None:
            bar.update()
            raise_if_cancelled()

        with progress_bar(self.progress, total=total, desc=type(self).__name__, delay=2) as bar:
            raise_if_cancelled()
            yield step


@dataclass(eq=False, repr=False)
class Transformation(Baseline):
    """A baseline that fits a base learner to sub-problems, and keeps those in `_members`."""

    base: Any = None
    _: KW_ONLY
    random_state: Seed = 0
    progress: bool = True

    @property
    def estimators_(self) -> list[Any]:
        """The fitted base learners, with None for a sub-problem that had a single class."""
        return [member.model for member in self._members]

    def _has_probabilities(self) -> bool:
        return self.base is None or hasattr(self.base, "predict_proba")

    def _inputs(self, X: Matrix) -> Matrix:
        return super()._inputs(X) if self.one_hot_ else X

    @contextmanager
    def _base_learner(self, data: Dataset, rng: np.random.RandomState, n_fits: int) -> Iterator[BaseLearner]:
        base = PrunedTree(random_state=None) if self.base is None else self.base
        if isinstance(base, type) or not hasattr(base, "get_params") or not is_classifier(base):
            raise ValueError(f"base must be a scikit-learn classifier, such as SVC(), but it is {base!r}.")
        base = seeded(base, rng.randint(2**31 - 1))
        # A learner that knows nominal features, as Weka's do, is told their categories instead.
        self.one_hot_ = not hasattr(base, "as_base_learner")
        if not self.one_hot_:
            base = base.as_base_learner(self.schema_)
        kind = SharedTree if type(base) is PrunedTree else BaseLearner
        self._members: list[BaseLearner] = []
        with self._steps(n_fits) as step:
            training = Training(self._inputs(data.X), data.weights, data.groups, step)
            yield kind(base, training)
        vars(training).clear()  # every member refers to it, and a model must not keep its training data
