"""Offers `pretrained` as a scikit-learn classifier."""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit

from reducta.core.learning.arrays import Floats, Ints
from reducta.core.learning.estimators import TwoClasses, row_weights
from reducta.core.learning.statistics.logistic.ridge import fit_logistic
from reducta.core.learning.stored import Storable
from reducta.core.learning.thresholds import best_threshold
from reducta.core.learning.transfer import MIN_PART_ROWS, rows_of_parts
from reducta.plugins.models.pretrained.prior import ATTRIBUTES, PRIOR

SLOPE_PRECISION = 300.0
INTERCEPT_PRECISION = 30.0
"""These say how firmly the shipped coefficients are held. They were chosen by cross-validation
among the repositories that the coefficients come from."""
LEAST_FLAGGED_RISK = 0.1
"""A file with a lower chance of a fix is not worth a flag, however it compares with the others."""


def logarithms(X: Floats, names: Sequence[str]) -> Floats:
    """Returns the logarithm of each of the `ATTRIBUTES`, with NaN where it is absent or missing.

    Args:
        X: A matrix with a row for each file.
        names: The name of each of its columns.
    """
    logs = np.full((len(X), len(ATTRIBUTES)), np.nan)
    for column, (name, shift) in enumerate(ATTRIBUTES.items()):
        if name in names:
            logs[:, column] = np.log(X[:, names.index(name)].clip(min=0) + shift)
    return logs


def means_or(logs: Floats, defaults: Floats) -> Floats:
    """Returns the mean of the known values of each column, or its default if it has none.

    Args:
        logs: A matrix with NaN where a value is missing.
        defaults: A value for each column.
    """
    return np.asarray(np.nanmean(np.where(np.isnan(logs).all(axis=0), defaults, logs), axis=0))


class Pretrained(TwoClasses, Storable):
    """Fits a logistic regression under a normal prior that is centred on shipped coefficients.

    A file is described by how far its logarithms are from the means of its part, and by the level
    of risk that those means imply for all the files of the part. A missing value counts as the
    mean.

    Args:
        names: The name of each column.
    """

    intercept_: float
    slopes_: Floats
    level_slope_: float
    usual_means_: Floats
    level_slopes_: Floats
    means_: Floats
    threshold_: float

    threshold_rule = "own"

    def __init__(self, names: Sequence[str] = tuple(ATTRIBUTES)) -> None:
        self.names = names

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        parts: Ints | None = None,
    ) -> Self:
        """Moves the shipped coefficients towards the training rows, and adapts to their last part.

        Args:
            X: The attributes, with NaN where a value is missing.
            y: The class of each row.
            sample_weight: How often each row counts.
            parts: The number of each row's snapshot or release. With None, they are all one part.
        """
        matrix, classes = self._training(X, y)
        self.start(matrix)
        logs = logarithms(matrix, self.names)
        predictors = np.empty((len(logs), len(ATTRIBUTES) + 1))
        for rows in rows_of_parts(parts, len(logs)):
            self.means_ = means_or(logs[rows], self.usual_means_)
            predictors[rows] = self._predictors(logs[rows])
        prior = np.array([self.intercept_, *self.slopes_, self.level_slope_])
        self.intercept_, slopes = fit_logistic(
            predictors,
            classes.astype(np.float64),
            row_weights(sample_weight, len(matrix)),
            prior,
            penalty=SLOPE_PRECISION,
            prior_slope=prior[1:],
            intercept_penalty=INTERCEPT_PRECISION,
            prior_intercept=prior[0],
        )
        self.slopes_, self.level_slope_ = slopes[:-1], float(slopes[-1])
        self._adapt(matrix[rows])
        return self

    def start(self, X: Floats) -> Self:
        """Takes the shipped coefficients as they are, which needs no row with a known target.

        Args:
            X: The attributes of the files of one part.
        """
        self.classes_, self.n_features_in_ = getattr(self, "classes_", np.arange(2)), X.shape[1]
        self.intercept_, self.slopes_ = PRIOR.intercept, np.array(PRIOR.slopes)
        self.usual_means_ = np.array(PRIOR.usual_means)
        self.level_slopes_, self.level_slope_ = np.array(PRIOR.level_slopes), 1.0
        self._adapt(X)
        return self

    def adapted_to(self, X: Floats) -> Self:
        """Returns the classifier for the part whose attributes are `X`.

        Args:
            X: The attributes of all the files of that part.
        """
        if len(X) < MIN_PART_ROWS:
            return self
        adapted = copy(self)
        adapted._adapt(X)
        return adapted

    def _adapt(self, X: Floats) -> None:
        self.means_ = means_or(logarithms(X, self.names), self.usual_means_)
        risks = self._risk(X)
        best = best_threshold(risks, np.ones(len(X)), float(risks.mean()))
        self.threshold_ = max(best, LEAST_FLAGGED_RISK)

    def _predictors(self, logs: Floats) -> Floats:
        level = (self.means_ - self.usual_means_) @ self.level_slopes_
        return np.column_stack([np.nan_to_num(logs - self.means_), np.full(len(logs), level)])

    def _risk(self, X: Floats) -> Floats:
        predictors = self._predictors(logarithms(X, self.names))
        slopes = np.append(self.slopes_, self.level_slope_)
        return np.asarray(expit(self.intercept_ + predictors @ slopes))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Returns the class of each row of `X`, which is faulty above `threshold_`."""
        flagged = self.predict_proba(X)[:, 1] > self.threshold_
        return np.asarray(self.classes_[flagged.astype(np.intp)])
