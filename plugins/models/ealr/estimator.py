"""Offers effort-aware linear regression as a scikit-learn classifier."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.linear_model import LinearRegression

from reducta.core.learning.arrays import Floats
from reducta.core.learning.encoding import Encoding
from reducta.core.learning.estimators import TwoClasses, column_mask
from reducta.core.learning.matrix import sizes_in_lines


class EffortAwareRegression(TwoClasses):
    """Fits each row's faultiness divided by its size, by least squares on the other columns.

    Args:
        size: The column of the size. With None, every row has the size 1.
        categorical: A boolean mask of the columns that hold codes.
    """

    def __init__(self, size: int | None = None, categorical: ArrayLike | None = None) -> None:
        self.size = size
        self.categorical = categorical

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fits the regression, and returns the classifier.

        Args:
            X: The attributes, with NaN where a value is missing.
            y: The class of each row.
            sample_weight: How often each row counts. With None, each counts once.
        """
        matrix, classes = self._training(X, y)
        self.encoding_ = Encoding.learn(matrix, column_mask(self.categorical, matrix.shape[1]))
        density = classes.astype(np.float64)
        if self.size is not None:
            density /= sizes_in_lines(matrix[:, self.size])
        self.mean_, self.spread_ = float(density.mean()), float(density.std())
        self.regression_ = LinearRegression().fit(self._design(matrix), density, sample_weight)
        return self

    def _design(self, X: Floats) -> Floats:
        design = self.encoding_.encode(X)
        return np.where(self.encoding_.owners == self.size, 0.0, design)

    def _risk(self, X: Floats) -> Floats:
        # The arc tangent brings any estimate between 0 and 1 without tying the extreme ones.
        standardised = (self.regression_.predict(self._design(X)) - self.mean_) / self.spread_
        return np.asarray(0.5 + np.arctan(standardised) / np.pi)
