"""BR, LP, CC, RAkEL (thesis section 3.6) and pruned sets, without the faults of scikit-multilearn.

`model_` is its fitted object. Its own `predict` gives the same as ours, but goes through sparse matrices,
partly a cell at a time.
"""

from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Annotated, Any

import numpy as np
from scipy import sparse
from sklearn.utils.metaestimators import available_if
from skmultilearn import ensemble, problem_transform
from skmultilearn.cluster import FixedLabelSpaceClusterer

from workbench.baselines.base_learner import BaseLearner, with_columns
from workbench.baselines.baseline import Transformation
from workbench.baselines.labelsets import disjoint_subsets, overlapping_subsets, with_common_labelsets
from workbench.baselines.missing_labels import ON_COMPLETE_ROWS, complete_rows, count_complete_rows
from workbench.baselines.powerset import Powerset
from workbench.common.parameters import Count, Range
from workbench.data.dataset import Dataset, Matrix

SubsetCount = Annotated[int, Range(0, 1000)]
_SPARSE_X_DENSE_Y = [False, True]


def _base_has_margins(model: Transformation) -> bool:
    return hasattr(model.base, "decision_function")


def _no_features(data: Dataset) -> sparse.csr_matrix:
    """What scikit-multilearn is given for X; see `Training`."""
    return sparse.csr_matrix((data.n_examples, 0))


@dataclass(eq=False, repr=False)
class BinaryRelevance(Transformation):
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
        return np.column_stack([member.decision_function(X) for member in self._members])

    def _predict(self, X: Matrix) -> np.ndarray:
        return np.column_stack([member.predict(X) for member in self._members])

    def _probabilities(self, X: Matrix) -> np.ndarray:
        return np.column_stack([member.predict_proba(X)[:, 1] for member in self._members])

    def _fit(self, data: Dataset, rng: np.random.RandomState) -> None:
        with self._base_learner(data, rng, data.Y.shape[1]) as base:
            self.model_ = problem_transform.BinaryRelevance(base, _SPARSE_X_DENSE_Y)
            self._members = self.model_.fit(_no_features(data), data.Y).classifiers_


@dataclass(eq=False, repr=False)
class LabelPowerset(Transformation):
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

    def _fit(self, data: Dataset, rng: np.random.RandomState) -> None:
        [self.n_complete_rows_] = count_complete_rows(data, "LabelPowerset")
        self._fit_powerset(data, rng)

    def _fit_powerset(self, data: Dataset, rng: np.random.RandomState) -> None:
        with self._base_learner(data, rng, 1) as base:
            self.model_ = Powerset(base, _SPARSE_X_DENSE_Y).fit(_no_features(data), data.Y)
        self._members = [self.model_.classifier]

    def _predict(self, X: Matrix) -> np.ndarray:
        return self.model_.labelsets_[self.model_.classifier.predict(X)].toarray()

    def _probabilities(self, X: Matrix) -> np.ndarray:
        return np.minimum(self.model_.classifier.expected(X, self.model_.labelsets_), 1)


@dataclass(eq=False, repr=False)
class PrunedSets(LabelPowerset):
    """A label powerset over the common labelsets only (Read, Pfahringer and Holmes, 2008).

    An example with a rare labelset is replaced by copies that have common subsets of it. That leaves far
    fewer classes, each with enough examples. An example with a missing label is left out.

    Parameters
    ----------
    base : scikit-learn classifier, optional
        Must handle many classes; by default a `PrunedTree`. Nominal features reach it one-hot.
    min_count : int, default=3
        A labelset with fewer examples is rare; MEKA's `-P` is one less. The two commonest always stay.
    n_subsets : int, default=2
        The most copies of an example (MEKA's `-N`): the largest subsets, and of those the commonest.
    random_state : int or None, default=0
        Seeds the base learner, unless that has a seed of its own.
    progress : bool, default=True
        Whether a long fit shows a progress bar.

    Attributes
    ----------
    n_complete_rows_ : int
        How many examples had every label.
    """

    _: KW_ONLY
    min_count: Count = 3
    n_subsets: SubsetCount = 2

    def _fit(self, data: Dataset, rng: np.random.RandomState) -> None:
        data = complete_rows(data, "PrunedSets")
        self.n_complete_rows_ = data.n_examples
        self._fit_powerset(with_common_labelsets(data, self.min_count, self.n_subsets), rng)


@dataclass(eq=False, repr=False)
class ClassifierChain(Transformation):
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

    order: Sequence[int | str] | str | None = None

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
        n_features, links = X.shape[1], self._members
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

    def _fit(self, data: Dataset, rng: np.random.RandomState) -> None:
        with self._base_learner(data, rng, data.Y.shape[1]) as base:
            self.order_ = self._positions(data.label_names, rng)
            base.training.chain = data.Y[:, self.order_]
            self.model_ = problem_transform.ClassifierChain(base, _SPARSE_X_DENSE_Y)
            self._members = self.model_.fit(_no_features(data), data.Y[:, self.order_]).classifiers_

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


@dataclass(eq=False, repr=False)
class RAkEL(Transformation):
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

    k: Count = 3
    _: KW_ONLY
    n_models: Count | None = None
    disjoint: bool = False

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if self.disjoint and self.n_models is not None:
            raise ValueError("With disjoint=True the number of models follows from k: leave n_models unset.")

    def _has_probabilities(self) -> bool:
        return True  # shares of votes

    def _fit(self, data: Dataset, rng: np.random.RandomState) -> None:
        self.subsets_ = self._draw(data.Y.shape[1], rng)
        self.n_complete_rows_ = count_complete_rows(data, "RAkEL", self.subsets_)
        clusterer = FixedLabelSpaceClusterer([list(subset) for subset in self.subsets_])
        combine = (
            ensemble.LabelSpacePartitioningClassifier if self.disjoint else ensemble.MajorityVotingClassifier
        )
        with self._base_learner(data, rng, len(self.subsets_)) as base:
            powerset = Powerset(base, _SPARSE_X_DENSE_Y)
            self.model_ = combine(powerset, clusterer, [False, False]).fit(_no_features(data), data.Y)
        self._members = [member.classifier for member in self.model_.classifiers_]

    def _draw(self, n_labels: int, rng: np.random.RandomState) -> list[tuple[int, ...]]:
        count = 2 * n_labels if self.n_models is None else self.n_models
        if not self.disjoint:
            return overlapping_subsets(n_labels, min(self.k, n_labels), count, rng)
        return disjoint_subsets(n_labels, self.k, rng)

    def _probabilities(self, X: Matrix) -> np.ndarray:
        votes = np.zeros((X.shape[0], len(self.schema_.label_names)))
        for subset, member in zip(self.subsets_, self.model_.classifiers_, strict=True):
            votes[:, subset] += member.labelsets_.toarray()[member.classifier.predict(X)]
        return votes / np.bincount(np.concatenate(self.subsets_))
