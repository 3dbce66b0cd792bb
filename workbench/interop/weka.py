"""Weka's classifiers as scikit-learn estimators."""

import warnings
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags

from workbench.baselines import BinaryRelevance
from workbench.data.dataset import Dataset
from workbench.data.matrices import float_matrix, weight_vector
from workbench.data.schema import Schema
from workbench.interop.java import (
    JavaError,
    LastAnswer,
    Options,
    honouring_weights,
    java_session,
    option_words,
)
from workbench.interop.weka_rules import rule_counts
from workbench.learners.estimator import MultiLabelClassifier

_RESERVED = "-t -T -d -l -c -x -h -split-percentage -classifications"
_DISTRIBUTIONS = "weka.classifiers.evaluation.output.prediction.CSV -distribution -decimals 17"


class Weka(MultiLabelClassifier):
    """A Weka classifier: one model per label, or the base learner of a baseline.

    Either way, Weka gets nominal features as nominal attributes, and missing values as they are. A classifier
    that cannot use weights gets a sample drawn by them.

    It needs Java and the jars that `workbench jars` fetches.

    Parameters
    ----------
    classifier : str, default="J48"
        A class name, in full or short: "JRip", "weka.classifiers.rules.JRip".
    options : list of str, or str, optional
        Its options as Weka prints them: `["-O", "0"]` or `"-O 0"`.
    timeout : float or None, default=3600
        Seconds after which a Java process is stopped. One is started per label.
    progress : bool, default=True
        Whether a long fit shows a progress bar.

    Attributes
    ----------
    description_ : str
        The model of each label, as Weka prints it.
    n_rules_, n_conditions_ : int or None
        Summed over the labels, for JRip, PART, OneR and DecisionTable.
    """

    def __init__(
        self,
        classifier: str = "J48",
        options: Options = (),
        *,
        timeout: float | None = 3600,
        progress: bool = True,
    ) -> None:
        self.classifier = classifier
        self.options = options
        self.timeout = timeout
        self.progress = progress

    def _learns_from_missing_labels(self) -> bool:
        return True

    def _train(self, data: Dataset) -> None:
        self.model_ = BinaryRelevance(self, progress=self.progress).fit(data)
        self.description_ = "\n\n".join(
            f"{name}\n{'The label is constant.' if model is None else model.description_}"
            for name, model in zip(data.label_names, self.model_.estimators_, strict=True)
        )
        name = next((model.classifier for model in self.model_.estimators_ if model), "")
        self.n_rules_, self.n_conditions_ = rule_counts(name, self.description_)

    def predict(self, X: Any) -> np.ndarray:
        """Return 0 or 1 for each example and label."""
        features = self._features(X)
        return self._like_target(self.model_.predict(features))

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return for each example and label the probability that it is relevant."""
        features = self._features(X)
        return self._like_target_proba(self.model_.predict_proba(features))

    def as_base_learner(self, schema: Schema) -> "SingleLabelWeka":
        """Return the form that a baseline fits to its sub-problems."""
        with java_session("weka", self.timeout) as java:
            name = java.full_name(self.classifier, "weka.classifiers")
        return SingleLabelWeka(name, option_words(self.options, _RESERVED), self.timeout, schema)


class SingleLabelWeka(ClassifierMixin, BaseEstimator):
    """One Weka model. Columns beyond those of the schema are the earlier labels of a chain."""

    def __init__(self, classifier: str, options: list[str], timeout: float | None, schema: Schema) -> None:
        self.classifier = classifier
        self.options = options
        self.timeout = timeout
        self.schema = schema

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags

    def fit(self, X: Any, y: np.ndarray, sample_weight: Any = None) -> Self:
        self.classes_, indices = np.unique(y, return_inverse=True)
        self.prior_ = np.bincount(indices, sample_weight)
        self.prior_ = self.prior_ / self.prior_.sum()
        self.main_, options = self.classifier, self.options
        if sample_weight is not None:
            self.main_, options = honouring_weights(self.main_, options)
        with java_session("weka", self.timeout) as java:
            train, model = java.write(self._table(X, indices, sample_weight), "train"), java.folder / "model"
            arguments = ["-t", str(train), "-c", "1", "-no-cv", "-v", "-d", str(model), *options]
            output = java.run("weka.Run", "-no-scan", self.main_, *arguments, creates=model)
            self.serialized_ = model.read_bytes()
        self.description_ = output.partition(" ===\n")[2].partition("\nTime taken")[0].strip()
        self.n_rules_, self.n_conditions_ = rule_counts(self.classifier, self.description_)
        self._last = LastAnswer()
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        return self._last.answer(X, self._ask)

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def _ask(self, X: Any) -> np.ndarray:
        with java_session("weka", self.timeout) as java:
            test, model = (
                java.write(self._table(X, np.full(X.shape[0], np.nan)), "test"),
                java.folder / "model",
            )
            model.write_bytes(self.serialized_)
            arguments = ["-l", str(model), "-T", str(test), "-c", "1", "-classifications", _DISTRIBUTIONS]
            output = java.run("weka.Run", "-no-scan", self.main_, *arguments, prints="inst#")
        lines = [line for line in output.partition("inst#")[2].splitlines()[1:] if line]
        shares = [line.replace("*", "").split(",")[4:] for line in lines]
        if len(shares) != X.shape[0] or any(len(row) != len(self.classes_) or "?" in row for row in shares):
            raise JavaError(f"{self.classifier} did not classify every one of the {X.shape[0]} examples.")
        return self._checked(np.array(shares, dtype=np.float64))

    def _checked(self, shares: np.ndarray) -> np.ndarray:
        """Weka's classifiers promise a distribution over the classes, or all zeros if they abstain."""
        abstains = abs(shares).sum(axis=1) == 0
        if (shares < 0).any() or not np.allclose(shares[~abstains].sum(axis=1), 1):
            raise JavaError(f"{self.classifier} gave scores that are no probabilities.")
        if abstains.any():
            warnings.warn(
                f"{self.classifier} left examples unclassified; they get the classes' training shares.",
                stacklevel=1,
            )
        return np.where(abstains[:, None], self.prior_, shares)

    def _table(self, X: Any, classes: np.ndarray, weights: Any = None) -> Dataset:
        """Return a table without labels, whose first attribute is the class."""
        n_rows, n_earlier = X.shape[0], X.shape[1] - len(self.schema.categories)
        stack = sparse.hstack if sparse.issparse(X) else np.hstack
        target, *earlier = ["class", *(f"label {position + 1}" for position in range(n_earlier))]
        while not {target, *earlier}.isdisjoint(self.schema.feature_names):
            target, *earlier = [f"{name}_" for name in (target, *earlier)]
        return Dataset(
            X=float_matrix(stack([classes[:, None], X])),
            Y=np.zeros((n_rows, 0)),
            feature_names=[target, *self.schema.feature_names, *earlier],
            label_names=[],
            categories=[tuple(map(str, self.classes_)), *self.schema.categories, *[("0", "1")] * n_earlier],
            weights=weight_vector(weights, n_rows),
        )


def jrip_configurations() -> dict[str, Weka]:
    """Return the three forms of RIPPER in the thesis's Table 5.1, ready for `compare`.

    R1 neither prunes nor optimises its rules, R2 prunes them (IREP), and R3 does both, as JRip's default.
    """
    return {"R1": Weka("JRip", ["-P", "-O", "0"]), "R2": Weka("JRip", ["-O", "0"]), "R3": Weka("JRip")}
