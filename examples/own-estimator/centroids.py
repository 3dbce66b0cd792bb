"""A new method, written as any scikit-learn estimator is. It needs to know nothing of the workbench."""

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin


class CentroidClassifier(ClassifierMixin, BaseEstimator):
    """For each label, weighs the distance to the mean of its examples against that to the mean of the rest.

    Parameters
    ----------
    sharpness : float, default=1.0
        How much the distances count against the label's frequency.
    """

    def __init__(self, sharpness=1.0):
        self.sharpness = sharpness

    def fit(self, X, Y):
        self.mean_, self.scale_ = X.mean(axis=0), X.std(axis=0) + 1e-9
        Z, sides = (X - self.mean_) / self.scale_, (Y, 1 - Y)
        counts = [side.sum(axis=0) + 1 for side in sides]
        self.centroids_ = [Z.T @ side / count for side, count in zip(sides, counts, strict=True)]
        self.log_odds_ = np.log(counts[0] / counts[1])
        return self

    def predict_proba(self, X):
        Z = (X - self.mean_) / self.scale_
        relevant, other = (Z @ centroid - (centroid**2).sum(axis=0) / 2 for centroid in self.centroids_)
        return expit(self.sharpness * (relevant - other) + self.log_odds_)

    def predict(self, X):
        return (self.predict_proba(X) > 0.5).astype(int)
