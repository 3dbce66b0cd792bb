"""BR, LP, CC and RAkEL (thesis section 3.6): adapters that keep scikit-multilearn's faults from users."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import is_classifier
from sklearn.utils import check_random_state
from sklearn.utils.metaestimators import available_if
from skmultilearn import ensemble, problem_transform
from skmultilearn.cluster import FixedLabelSpaceClusterer

from workbench.baselines.base_learner import BaseLearner, SharedTree, Training, with_columns
from workbench.baselines.labelsets import disjoint_subsets, overlapping_subsets
from workbench.baselines.missing_labels import (
    ON_COMPLETE_ROWS,
    count_complete_rows,
    never_known_as_irrelevant,
)
from workbench.baselines.powerset import Powerset
from workbench.baselines.tree import PrunedTree
from workbench.common.progress import progress_bar
from workbench.common.seeding import seeded
from workbench.data.dataset import Dataset, Matrix
from workbench.data.one_hot import one_hot
from workbench.learners.estimator import MultiLabelClassifier

_SPARSE_X_DENSE_Y = [False, True]
_MAX_DENSE_INDICATORS = 2**26


def _base_has_probabilities(model: "_Transformation") -> bool:
    return model.base is None or hasattr(model.base, "predict_proba")


def _base_has_margins(model: "_Transformation") -> bool:
    return hasattr(model.base, "decision_function")


def _no_features(data: Dataset) -> sparse.csr_matrix:
    """What scikit-multilearn is given for X; see `Training`."""
    return sparse.csr_matrix((data.n_examples, 0))


class _Transformation(MultiLabelClassifier):
    """What the four methods share. `model_` is the fitted scikit-multilearn object.

    Its own `predict` gives the same as ours, but goes through sparse matrices, partly a cell at a time.
    """

    model_: Any

    def __init__(self, base: Any = None, *, random_state: int | None = 0, progress: bool = True) -> None:
        self.base = base
        self.random_state = random_state
        self.progress = progress

    def _learns_from_missing_labels(self) -> bool:
        return True

    def _train(self, data: Dataset) -> None:
        self.model_ = self._fit(never_known_as_irrelevant(data), check_random_state(self.random_state))

    @property
    def estimators_(self) -> list[Any]:
        """The fitted base learners, with None for a sub-problem that had a single class."""
        members = getattr(self.model_, "classifiers_", [self.model_])
        return [getattr(member, "classifier", member).model for member in members]

    def predict(self, X: Any) -> np.ndarray:
        """Return 0 or 1 for each example and label."""
        return self._like_target(self._apply(self._predict, X).astype(np.int64))

    @available_if(_base_has_probabilities)
    def predict_proba(self, X: Any) -> np.ndarray:
        """Return for each example and label the probability that it is relevant."""
        return self._like_target_proba(self._apply(self._probabilities, X))

    def _fit(self, data: Dataset, rng: np.random.RandomState) -> Any:
        raise NotImplementedError

    def _predict(self, X: Matrix) -> np.ndarray:
        raise NotImplementedError

    def _probabilities(self, X: Matrix) -> np.ndarray:
        raise NotImplementedError

    def _apply(self, method: Callable[[Matrix], np.ndarray], X: Any) -> np.ndarray:
        features = self._features(X)
        if not features.shape[0]:
            return np.zeros((0, len(self.schema_.label_names)))
        return method(self._inputs(features))

    def _inputs(self, X: Matrix) -> Matrix:
        if not self.one_hot_:
            return X
        return one_hot(X if self._stays_dense(X) else sparse.csr_array(X), self.schema_.categories)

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
        kind, X = SharedTree if type(base) is PrunedTree else BaseLearner, self._inputs(data.X)
        with progress_bar(self.progress, total=n_fits, desc=type(self).__name__, delay=2) as bar:
            training = Training(X, data.weights, data.groups, bar.update)
            yield kind(base, training)
        vars(training).clear()  # every member refers to it, and a model must not keep its training data

    def _stays_dense(self, X: Matrix) -> bool:
        if sparse.issparse(X):
            return False
        row = one_hot(X[:1], self.schema_.categories)
        n_indicators = X.shape[0] * (row.shape[1] - X.shape[1])
        return not sparse.issparse(row) and n_indicators <= _MAX_DENSE_INDICATORS


class BinaryRelevance(_Transformation):
    """One binary classifier per label. It aims at Hamming loss.

    Each classifier learns from the examples in which its label is known.

    Parameters
    ----------
    base : scikit-learn classifier, optional
        Cloned for each label; by default a `PrunedTree`. Nominal features reach it one-hot.
    random_state : int or None, default=0
        Seeds the base learner, unless that has a seed of its own.
    progress : bool, default=True
        Whether a long fit shows a progress bar.
    """

    @available_if(_base_has_margins)
    def decision_function(self, X: Any) -> np.ndarray:
        """Return the base learner's margin for each example and label; ±1e9 for a constant label."""
        return self._like_target(self._apply(self._margins, X))

    def _margins(self, X: Matrix) -> np.ndarray:
        return np.column_stack([member.decision_function(X) for member in self.model_.classifiers_])

    def _predict(self, X: Matrix) -> np.ndarray:
        return np.column_stack([member.predict(X) for member in self.model_.classifiers_])

    def _probabilities(self, X: Matrix) -> np.ndarray:
        return np.column_stack([member.predict_proba(X)[:, 1] for member in self.model_.classifiers_])

    def _fit(self, data: Dataset, rng: np.random.RandomState) -> Any:
        with self._base_learner(data, rng, data.Y.shape[1]) as base:
            return problem_transform.BinaryRelevance(base, _SPARSE_X_DENSE_Y).fit(_no_features(data), data.Y)


class LabelPowerset(_Transformation):
    """One multi-class classifier whose classes are the labelsets of the training data.

    It aims at subset 0/1 loss, and predicts no labelset that it has not seen. A label's probability is the
    sum over the labelsets that hold it. An example with a missing label is left out.

    Parameters
    ----------
    base : scikit-learn classifier, optional
        Must handle many classes; by default a `PrunedTree`. Nominal features reach it one-hot.
    random_state : int or None, default=0
        Seeds the base learner, unless that has a seed of its own.
    progress : bool, default=True
        Whether a long fit shows a progress bar.

    Attributes
    ----------
    n_complete_rows_ : int
        How many examples had every label, and were learned from.
    """

    _use_of_labels = ON_COMPLETE_ROWS

    def _fit(self, data: Dataset, rng: np.random.RandomState) -> Any:
        [self.n_complete_rows_] = count_complete_rows(data, "LabelPowerset")
        with self._base_learner(data, rng, 1) as base:
            return Powerset(base, _SPARSE_X_DENSE_Y).fit(_no_features(data), data.Y)

    def _predict(self, X: Matrix) -> np.ndarray:
        return self.model_.labelsets_[self.model_.classifier.predict(X)].toarray()

    def _probabilities(self, X: Matrix) -> np.ndarray:
        return np.minimum(self.model_.classifier.expected(X, self.model_.labelsets_), 1)


class ClassifierChain(_Transformation):
    """One binary classifier per label, each of which also sees the labels before it in the chain.

    Training uses the true earlier labels and prediction the predicted ones, on which the probabilities are
    conditional. Columns are always returned in the order of Y. Each classifier learns from the examples in
    which its label is known; in the others, its prediction stands in for the label.

    Parameters
    ----------
    base : scikit-learn classifier, optional
        Cloned for each label; by default a `PrunedTree`. Nominal features reach it one-hot.
    order : sequence of label names or positions, or "random", optional
        By default the order of Y. Put labels that are easy to predict first.
    random_state : int or None, default=0
        Seeds a random order, and the base learner unless that has a seed of its own.
    progress : bool, default=True
        Whether a long fit shows a progress bar.

    Attributes
    ----------
    order_ : array of int
        The positions of the labels, in the order of the chain.
    """

    def __init__(
        self,
        base: Any = None,
        order: Sequence[int | str] | str | None = None,
        *,
        random_state: int | None = 0,
        progress: bool = True,
    ) -> None:
        super().__init__(base, random_state=random_state, progress=progress)
        self.order = order

    @available_if(_base_has_margins)
    def decision_function(self, X: Any) -> np.ndarray:
        """Return the base learner's margins given the predicted earlier labels; ±1e9 for a constant label."""
        return self._like_target(self._apply(self._margins, X))

    def _margins(self, X: Matrix) -> np.ndarray:
        return self._in_order_of_y([link.decision_function(inputs) for link, inputs, _ in self._links(X)])

    def _predict(self, X: Matrix) -> np.ndarray:
        return self._in_order_of_y([predicted for _, _, predicted in self._links(X)])

    def _probabilities(self, X: Matrix) -> np.ndarray:
        return self._in_order_of_y([link.predict_proba(inputs)[:, 1] for link, inputs, _ in self._links(X)])

    def _links(self, X: Matrix) -> Iterator[tuple[BaseLearner, Matrix, np.ndarray]]:
        """Yield each link with its inputs and its prediction."""
        n_features, links = X.shape[1], self.model_.classifiers_
        # Dense features are copied once, with room for all labels.
        wide = with_columns(X, np.zeros((len(X), len(links)))) if isinstance(X, np.ndarray) else None
        for position, link in enumerate(links, n_features):
            predicted = link.predict(X)
            yield link, X, predicted
            if wide is None:
                X = with_columns(X, predicted[:, None])
            else:
                wide[:, position], X = predicted, wide[:, : position + 1]

    def _in_order_of_y(self, columns: list[np.ndarray]) -> np.ndarray:
        return np.column_stack(columns)[:, np.argsort(self.order_)]

    def _fit(self, data: Dataset, rng: np.random.RandomState) -> Any:
        with self._base_learner(data, rng, data.Y.shape[1]) as base:
            self.order_ = self._positions(data.label_names, rng)
            base.training.chain = data.Y[:, self.order_]
            chain = problem_transform.ClassifierChain(base, _SPARSE_X_DENSE_Y)
            return chain.fit(_no_features(data), data.Y[:, self.order_])

    def _positions(self, names: list[str], rng: np.random.RandomState) -> np.ndarray:
        if self.order is None:
            return np.arange(len(names))
        if isinstance(self.order, str) and self.order == "random":
            return rng.permutation(len(names))
        positions = [
            names.index(label) if label in names else label for label in np.asarray(self.order, object).flat
        ]
        if len(positions) != len(names) or set(positions) != set(range(len(names))):
            raise ValueError(
                f"order must be 'random' or name each of the {len(names)} labels once, by name or by "
                f"position from 0, but it is {self.order!r}."
            )
        return np.array(positions, dtype=np.intp)


class RAkEL(_Transformation):
    """Random k-labelsets: label powerset classifiers for small subsets of the labels, which vote.

    A label is predicted if more than half of the models that know it vote for it. Each model learns from the
    examples in which none of its labels is missing.

    Parameters
    ----------
    base : scikit-learn classifier, optional
        Cloned for each subset; by default a `PrunedTree`. Nominal features reach it one-hot.
    k : int, default=3
        Labels per subset, cut to the number of labels. Raise it to capture wider dependencies.
    n_models : int, optional
        The number of overlapping subsets, by default twice that of the labels. They are distinct, so there
        are never more than exist, and together they cover every label.
    disjoint : bool, default=False
        Partition the labels instead. This is much faster, but leaves each label a single vote.
    random_state : int or None, default=0
        Seeds the subsets, and the base learner unless that has a seed of its own.
    progress : bool, default=True
        Whether a long fit shows a progress bar.

    Attributes
    ----------
    subsets_ : list of tuples
        The positions of each model's labels.
    n_complete_rows_ : list of int
        How many examples each model learned from.
    """

    _use_of_labels = "trained each model on the rows that have all of its labels"

    def __init__(
        self,
        base: Any = None,
        k: int = 3,
        *,
        n_models: int | None = None,
        disjoint: bool = False,
        random_state: int | None = 0,
        progress: bool = True,
    ) -> None:
        super().__init__(base, random_state=random_state, progress=progress)
        self.k = k
        self.n_models = n_models
        self.disjoint = disjoint

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return for each example and label the share of its models that vote for it."""
        return self._like_target_proba(self._apply(self._probabilities, X))

    def _fit(self, data: Dataset, rng: np.random.RandomState) -> Any:
        self.subsets_ = self._draw(data.Y.shape[1], rng)
        self.n_complete_rows_ = count_complete_rows(data, "RAkEL", self.subsets_)
        clusterer = FixedLabelSpaceClusterer([list(subset) for subset in self.subsets_])
        combine = (
            ensemble.LabelSpacePartitioningClassifier if self.disjoint else ensemble.MajorityVotingClassifier
        )
        with self._base_learner(data, rng, len(self.subsets_)) as base:
            powerset = Powerset(base, _SPARSE_X_DENSE_Y)
            return combine(powerset, clusterer, [False, False]).fit(_no_features(data), data.Y)

    def _draw(self, n_labels: int, rng: np.random.RandomState) -> list[tuple[int, ...]]:
        count = 2 * n_labels if self.n_models is None else self.n_models
        for name, value in (("k", self.k), ("n_models", count)):
            if not isinstance(value, Integral) or value < 1:
                raise ValueError(f"{name} must be a whole number of at least 1, but it is {value!r}.")
        if not self.disjoint:
            return overlapping_subsets(n_labels, min(self.k, n_labels), count, rng)
        if self.n_models is not None:
            raise ValueError("With disjoint=True the number of models follows from k: leave n_models unset.")
        return disjoint_subsets(n_labels, self.k, rng)

    def _predict(self, X: Matrix) -> np.ndarray:
        return self._probabilities(X) > 0.5

    def _probabilities(self, X: Matrix) -> np.ndarray:
        votes = np.zeros((X.shape[0], len(self.schema_.label_names)))
        for subset, member in zip(self.subsets_, self.model_.classifiers_, strict=True):
            votes[:, subset] += member.labelsets_.toarray()[member.classifier.predict(X)]
        return votes / np.bincount(np.concatenate(self.subsets_))
