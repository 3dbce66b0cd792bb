"""XGBoost as section 6.6 configures it, as a base learner for BR, LP and CC."""

from importlib.util import find_spec
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags

INSTALL = "pip install 'multilabel-workbench[xgboost]'"


def has_xgboost() -> bool:
    return find_spec("xgboost") is not None


class BoostedTrees(ClassifierMixin, BaseEstimator):
    """XGBoost's exact splits on 66% of the examples per tree, among as many features as BOOMER draws.

    Parameters
    ----------
    shrinkage, l2 : float
        As for `Boomer`.
    n_trees : int
        Boosting rounds.
    """

    def __init__(
        self, shrinkage: float = 0.3, l2: float = 1.0, n_trees: int = 100, random_state: int | None = None
    ) -> None:
        self.shrinkage = shrinkage
        self.l2 = l2
        self.n_trees = n_trees
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags

    def fit(self, X: Any, y: np.ndarray) -> Self:
        import xgboost

        self.classes_, classes = np.unique(y, return_inverse=True)
        examples = xgboost.DMatrix(X, classes, nthread=1)
        self.booster_ = xgboost.train(self._settings(X.shape[1]), examples, self.n_trees)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        shares = self.booster_.inplace_predict(X)
        return shares if shares.ndim == 2 else np.column_stack([1 - shares, shares])

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def _settings(self, n_features: int) -> dict[str, Any]:
        drawn = max(1, (n_features - 1).bit_length())  # floor(log2(L - 1) + 1)
        objective: dict[str, Any] = {"objective": "binary:logistic"}
        if len(self.classes_) > 2:
            objective = {"objective": "multi:softprob", "num_class": len(self.classes_)}
        return objective | {
            "eta": self.shrinkage,
            "lambda": self.l2,
            "subsample": 0.66,
            "tree_method": "exact",
            # Exact splits share one draw among the nodes of a level. XGBoost rounds the number down.
            "colsample_bylevel": min(1, (drawn + 0.5) / n_features),
            "base_score": 0.5,  # the default until 2023
            "seed": self.random_state or 0,
            "nthread": 1,
        }
