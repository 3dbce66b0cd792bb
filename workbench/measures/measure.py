"""A measure: a formula that knows its name and direction, and can score an estimator."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from workbench.data.dataset import Dataset, in_label_order
from workbench.measures.outcome import Outcome, label_names_of, label_order

Needs = Literal["predictions", "scores", "probabilities"]


@dataclass(frozen=True, repr=False)
class Measure:
    """An evaluation measure. Call it as `measure(Y, P)`, or pass it to scikit-learn as `scoring=`.

    `measure(model, data)` evaluates a model on a dataset. Only scikit-learn's call, `measure(model, X, Y)`,
    negates a loss, because scikit-learn maximises.

    Attributes
    ----------
    name : str
        Its column in a table of scores.
    title : str
        Its name in a caption.
    lower_is_better : bool
    formula : callable
        Maps an `Outcome` and a weight per example to the value.
    needs : {"predictions", "scores", "probabilities"}
        What `P` is.
    is_fraction : bool
        Whether values lie in [0, 1] and are customarily shown in percent.
    convention : str
        A sentence for the foot of a table, where programs disagree on the definition.
    """

    name: str
    title: str
    lower_is_better: bool
    formula: Callable[[Outcome, np.ndarray], float] = field(compare=False)
    needs: Needs = "predictions"
    is_fraction: bool = True
    convention: str = ""

    def __call__(self, *arguments: Any, sample_weight: ArrayLike | None = None) -> float:
        """Evaluate `(Y, P)` or `(model, data)`. Scikit-learn's call, `(model, X, Y)`, goes to `scorer`."""
        has_model = bool(arguments) and hasattr(arguments[0], "fit")
        if has_model and len(arguments) == 3:
            return self.scorer(*arguments, sample_weight=sample_weight)
        if len(arguments) != 2 or (has_model and not isinstance(arguments[1], Dataset)):
            raise TypeError(
                f"Call {self.name}(Y, P) with the true labels and the {self.needs}, "
                "or with a model and a Dataset."
            )
        if has_model:
            return self._of_model(arguments[0], arguments[1], arguments[1], sample_weight)
        truth, said = arguments
        outcome = Outcome(truth, said) if self.needs == "predictions" else Outcome(truth, scores=said)
        return self.of(outcome, sample_weight)

    def of(self, outcome: Outcome, sample_weight: ArrayLike | None = None) -> float:
        """Evaluate an outcome, reusing what it has counted already."""
        return self.formula(outcome, outcome.weights(sample_weight))

    def scorer(
        self, estimator: Any, X: Any, Y: Any = None, *, sample_weight: ArrayLike | None = None
    ) -> float:
        """Score a fitted estimator. As everywhere in scikit-learn, higher is better: a loss is negated."""
        value = self._of_model(estimator, X, X if Y is None else Y, sample_weight)
        return -value if self.lower_is_better else value

    def _of_model(self, estimator: Any, X: Any, truth: Any, sample_weight: ArrayLike | None) -> float:
        learned = _learned_labels(estimator)
        X = in_label_order(X, learned)
        if self.needs == "predictions":
            said = estimator.predict(X)
        elif self.needs == "scores" or hasattr(estimator, "predict_proba"):
            said = scores_of(estimator, X)
        else:
            said = None
        if said is None:
            raise ValueError(
                f"{self.name} needs {self.needs}, which {type(estimator).__name__} does not give."
            )
        order = label_order(learned, label_names_of(truth))
        if order is not None:
            said = (said.toarray() if sparse.issparse(said) else np.asarray(said))[:, order]
        return self(truth, said, sample_weight=sample_weight)

    def _accept_sample_weight(self) -> bool:  # a weighted search asks this of each scorer in a dict
        return True

    @property
    def __name__(self) -> str:  # scikit-learn's make_scorer prints it
        return self.name

    def __repr__(self) -> str:
        return f"<measure {self.name}: {'lower' if self.lower_is_better else 'higher'} is better>"


def _learned_labels(estimator: Any) -> list[str] | None:
    """Return the names of the columns that one of our models predicts, also inside a search or Pipeline."""
    if hasattr(estimator, "schema_"):
        return list(estimator.schema_.label_names)
    if hasattr(estimator, "steps"):
        return _learned_labels(estimator.steps[-1][1])
    return _learned_labels(estimator.best_estimator_) if hasattr(estimator, "best_estimator_") else None


def scores_of(estimator: Any, X: Any) -> np.ndarray | None:
    """Return a score per example and label: probabilities, else decision values, else None."""
    for method in ("predict_proba", "decision_function"):
        if hasattr(estimator, method):
            scores = getattr(estimator, method)(X)
            if isinstance(scores, list):
                return _relevant_columns(scores, estimator.classes_)
            return np.asarray(scores.toarray() if sparse.issparse(scores) else scores, dtype=np.float64)
    return None


def _relevant_columns(per_label: list[np.ndarray], classes: list[np.ndarray]) -> np.ndarray:
    """Multi-output estimators give a matrix per label, with one column only if the label was constant."""
    columns = [
        scores[:, np.asarray(values) == 1].sum(axis=1)
        for scores, values in zip(per_label, classes, strict=True)
    ]
    return np.column_stack(columns)
