"""Ensembles of problem transformations, each trained on a sample of the examples (Read et al., 2009)."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from workbench.baselines.baseline import Baseline, Transformation
from workbench.baselines.missing_labels import ON_COMPLETE_ROWS, complete_rows
from workbench.baselines.transformations import BinaryRelevance, ClassifierChain, PrunedSets, SubsetCount
from workbench.common.parameters import Count, Seed, Share, count_of
from workbench.data.dataset import Dataset, Matrix


@dataclass(eq=False, repr=False)
class _Ensemble(Baseline):
    """Samples are drawn without replacement, so a base learner needs no weights and meets no row twice."""

    base: Any = None
    n_models: Count = 10
    _: KW_ONLY
    sample_size: Share = 0.67
    random_state: Seed = 0
    progress: bool = True

    @property
    def estimators_(self) -> list[Any]:
        """The fitted base learners of all members."""
        return [estimator for member in self.members_ for estimator in member.estimators_]

    def _member(self) -> Transformation:
        raise NotImplementedError

    def _fit(self, data: Dataset, rng: np.random.RandomState) -> None:
        size = count_of(float(self.sample_size), data.n_examples)
        self.members_ = []
        with self._steps(self.n_models) as step:
            for _ in range(self.n_models):
                member = self._member().set_params(random_state=rng.randint(2**31 - 1), progress=False)
                member._adopt(self.schema_)  # `fit` would choose the words of a text anew
                member._train(data.subset(np.sort(rng.choice(data.n_examples, size, replace=False))))
                self.members_.append(member)
                step()

    def _inputs(self, X: Matrix) -> Matrix:
        return self.members_[0]._inputs(X)

    def _probabilities(self, X: Matrix) -> np.ndarray:
        answers = (m._probabilities(X) if m._has_probabilities() else m._predict(X) for m in self.members_)
        return np.add(0.0, sum(answers)) / len(self.members_)


@dataclass(eq=False, repr=False)
class EnsembleOfChains(_Ensemble):
    """ECC: classifier chains in random orders, each on its own sample of the examples.

    Their probabilities are averaged, or their votes if the base learner has none. A label needs over a half;
    `Thresholded(..., method="cardinality")` gives the threshold of the original paper.

    Parameters
    ----------
    base : scikit-learn classifier, optional
        Cloned for each label of each chain; by default a `PrunedTree`. Nominal features reach it one-hot.
    n_models : int, default=10
        The number of chains. Time grows in proportion.
    sample_size : float, default=0.67
        The share of the examples that each chain gets, drawn without replacement.
    random_state : int or None, default=0
        Seeds the samples and orders, and the base learner unless that has a seed of its own.
    progress : bool, default=True
        Whether a long fit shows a progress bar.

    Attributes
    ----------
    members_ : list of ClassifierChain
    """

    def _member(self) -> Transformation:
        return ClassifierChain(self.base, "random")


@dataclass(eq=False, repr=False)
class EnsembleOfBinaryRelevance(_Ensemble):
    """EBR: binary relevance on several samples of the examples, averaged as in `EnsembleOfChains`.

    Parameters
    ----------
    base : scikit-learn classifier, optional
        Cloned for each label and sample; by default a `PrunedTree`. Nominal features reach it one-hot.
    n_models : int, default=10
        The number of samples. Time grows in proportion.
    sample_size : float, default=0.67
        The share of the examples in each sample, drawn without replacement.
    random_state : int or None, default=0
        Seeds the samples, and the base learner unless that has a seed of its own.
    progress : bool, default=True
        Whether a long fit shows a progress bar.

    Attributes
    ----------
    members_ : list of BinaryRelevance
    """

    def _member(self) -> Transformation:
        return BinaryRelevance(self.base)


@dataclass(eq=False, repr=False)
class EnsembleOfPrunedSets(_Ensemble):
    """EPS: `PrunedSets` on several samples, averaged, so that it can predict labelsets that are new.

    An example with a missing label is left out.

    Parameters
    ----------
    base : scikit-learn classifier, optional
        Must handle many classes; by default a `PrunedTree`. Nominal features reach it one-hot.
    n_models : int, default=10
        The number of samples. Time grows in proportion.
    sample_size : float, default=0.67
        The share of the examples in each sample, drawn without replacement.
    random_state : int or None, default=0
        Seeds the samples, and the base learner unless that has a seed of its own.
    progress : bool, default=True
        Whether a long fit shows a progress bar.
    min_count : int, default=3
        A labelset with fewer examples in a sample is rare.
    n_subsets : int, default=2
        At most this many common subsets stand in for a rare labelset.

    Attributes
    ----------
    members_ : list of PrunedSets
    """

    _use_of_labels = ON_COMPLETE_ROWS

    _: KW_ONLY
    min_count: Count = 3
    n_subsets: SubsetCount = 2

    def _member(self) -> Transformation:
        return PrunedSets(self.base, min_count=self.min_count, n_subsets=self.n_subsets)

    def _fit(self, data: Dataset, rng: np.random.RandomState) -> None:
        super()._fit(complete_rows(data, "EnsembleOfPrunedSets"), rng)
