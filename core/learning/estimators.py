"""Gives techniques their base classes as scikit-learn estimators, and checks of their input."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from reducta.core.learning.arrays import Floats, Ints, Mask

_MATRIX = {"dtype": np.float64, "ensure_all_finite": "allow-nan"}


def column_mask(categorical: ArrayLike | None, columns: int) -> Mask:
    """Returns an estimator's parameter `categorical` as a mask of so many `columns`.

    Args:
        categorical: Marks the columns that hold codes of categories.
        columns: How many columns the matrix has.
    """
    mask = np.zeros(columns, dtype=bool) if categorical is None else np.asarray(categorical)
    if mask.dtype != bool or mask.shape != (columns,):
        raise ValueError(f"`categorical` must be a boolean mask of the {columns} columns")
    return mask


def row_weights(sample_weight: ArrayLike | None, rows: int) -> Floats:
    """Returns a checked `sample_weight` for so many `rows`, which is all ones for None.

    Args:
        sample_weight: How often each row counts. With None, each counts once.
        rows: How many rows there are.
    """
    if sample_weight is None:
        return np.ones(rows)
    weights = np.asarray(sample_weight, dtype=np.float64)
    if weights.shape != (rows,) or not (np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError("sample_weight must hold a finite, non-negative number for each row")
    if not weights.any():
        raise ValueError("every weight is zero")
    return weights


def with_effective_total(weights: Floats) -> Floats:
    """Scales `weights` to add up to the number of equal rows that they are worth (Kish 1965).

    Args:
        weights: The weight of each row.
    """
    return np.asarray(weights * weights.sum() / (weights @ weights))


class OnMatrix(BaseEstimator):
    """Is the base of estimators that take a float matrix in which NaN is a missing value."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _needs_no_conversion(self, X: Any, y: Any = None, kinds: str = "") -> bool:
        """Tells whether scikit-learn's checks can be skipped. They take longer than many a fit."""
        if type(X) is not np.ndarray or X.ndim != 2 or X.dtype != np.float64 or not X.size:
            return False
        if kinds and not (type(y) is np.ndarray and y.shape == (len(X),) and y.dtype.kind in kinds):
            return False
        return not (hasattr(self, "feature_names_in_") or np.isinf(X).any())

    def _matrix(self, X: Any) -> Floats:
        """Checks and returns the training rows, where there is no target."""
        if not self._needs_no_conversion(X):
            X = validate_data(self, X, **_MATRIX)
        self.n_features_in_ = X.shape[1]
        return np.asarray(X)

    def _with_classes(self, X: Any, y: Any) -> tuple[Floats, Ints]:
        """Checks and returns the training rows, and each one's position in `classes_`."""
        if not self._needs_no_conversion(X, y, "bi"):
            X, y = validate_data(self, X, y, **_MATRIX)
            check_classification_targets(y)
        self.n_features_in_ = X.shape[1]
        self.classes_, classes = np.unique(y, return_inverse=True)
        return X, classes

    def _with_amounts(self, X: Any, y: Any) -> tuple[Floats, Floats]:
        if not (self._needs_no_conversion(X, y, "f") and np.isfinite(y).all()):
            X, y = validate_data(self, X, y, y_numeric=True, **_MATRIX)
        self.n_features_in_ = X.shape[1]
        return X, y.astype(np.float64)

    def _rows(self, X: Any) -> Floats:
        """Checks and returns new rows, for a fitted estimator."""
        columns = getattr(self, "n_features_in_", None)
        if not (self._needs_no_conversion(X) and X.shape[1] == columns):
            check_is_fitted(self)
            X = validate_data(self, X, reset=False, **_MATRIX)
        return np.asarray(X)


class TwoClasses(ClassifierMixin, OnMatrix):
    """Is the base of classifiers whose second class is faulty. A subclass has `fit` and `_risk`."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def _training(self, X: ArrayLike, y: ArrayLike) -> tuple[Floats, Ints]:
        matrix, classes = self._with_classes(X, y)
        if len(self.classes_) > 2:
            raise ValueError("Only binary classification is supported.")
        if len(self.classes_) < 2:
            raise ValueError("the target holds one class only; both are needed")
        return matrix, classes

    def _risk(self, X: Floats) -> Floats:
        """Returns the probability that each row is faulty."""
        raise NotImplementedError

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Returns the probabilities that each of the rows `X` is clean and that it is faulty.

        Args:
            X: A matrix with a row for each record.
        """
        risk = self._risk(self._rows(X))
        return np.column_stack([1 - risk, risk])

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Returns the likelier class of each of the rows `X`.

        Args:
            X: A matrix with a row for each record.
        """
        faulty = self.predict_proba(X)[:, 1] > 0.5
        return np.asarray(self.classes_[faulty.astype(np.intp)])


class Amounts(RegressorMixin, OnMatrix):
    """Is the base of estimators of an amount."""
