"""Naive Bayes as a scikit-learn classifier."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Gaussian:
    """A numeric attribute: its mean and variance in each class."""

    mean: Floats
    variance: Floats

    @classmethod
    def fit(cls, values: Floats, membership: Floats, floor: float) -> Self:
        """`membership[k, i]` is the weight of row i in class k."""
        pooled = membership.sum(axis=0)
        shown = membership.sum(axis=1, keepdims=True) > 0
        # A class that never shows the attribute borrows the distribution of all the rows.
        shares = np.vstack([np.where(shown, membership, pooled), pooled])
        shares /= shares.sum(axis=1, keepdims=True)
        mean = shares @ values
        variance = (shares * (values - mean[:, None]) ** 2).sum(axis=1)
        least = max(floor * variance[-1], np.finfo(np.float64).tiny)
        return cls(mean[:-1], np.maximum(variance[:-1], least))

    def log_likelihood(self, values: Floats) -> Floats:
        z = (values[:, None] - self.mean) / np.sqrt(self.variance)
        density = -0.5 * (z.clip(-1e100, 1e100) ** 2 + np.log(self.variance))
        return np.where(np.isnan(values)[:, None], 0.0, density)

    def distance(self, a: int, b: int) -> float:
        variance = self.variance[[a, b]]
        apart = (self.mean[a] - self.mean[b]) ** 2 / (4 * variance.sum())
        return float(apart + (np.log(variance.mean()) - np.log(variance).mean()) / 2)


@dataclass(frozen=True, eq=False)
class Categorical:
    """A categorical attribute: the probability of each level (column) in each class (row)."""

    levels: Floats
    probability: Floats

    @classmethod
    def fit(cls, values: Floats, membership: Floats, alpha: float) -> Self:
        levels, position = np.unique(values, return_inverse=True)
        counts = np.array([np.bincount(position, weights) for weights in membership]) + alpha
        return cls(levels, counts / counts.sum(axis=1, keepdims=True))

    def log_likelihood(self, values: Floats) -> Floats:
        position = np.searchsorted(self.levels, values).clip(max=len(self.levels) - 1)
        seen = self.levels[position] == values
        return np.where(seen[:, None], np.log(self.probability).T[position], 0.0)

    def distance(self, a: int, b: int) -> float:
        return float(-np.log(np.sqrt(self.probability[a] * self.probability[b]).sum()))


class NaiveBayes(ClassifierMixin, BaseEstimator):
    """Naive Bayes (John & Langley 1995), for any number of classes.

    A numeric attribute is Gaussian in each class, with a variance of at least `variance_floor`
    times that of its own column, so that no attribute's units affect another. The columns in
    the boolean mask `categorical` use counts, with `alpha` added to each. Sample weights are
    frequencies.

    A missing value, a level unseen in training and a constant column are no evidence: that
    attribute is skipped and the rest of the row still counts. Ties go to the first class.

    `feature_importances_` are shares of the Bhattacharyya distance between the classes, summed
    over their pairs.
    """

    def __init__(
        self,
        categorical: ArrayLike | None = None,
        alpha: float = 1.0,
        variance_floor: float = 1e-4,
    ) -> None:
        self.categorical = categorical
        self.alpha = alpha
        self.variance_floor = variance_floor

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        matrix, y = validate_data(self, X, y, dtype=np.float64, ensure_all_finite="allow-nan")
        check_classification_targets(y)
        if not (self.alpha > 0 and self.variance_floor > 0):
            raise ValueError("alpha and variance_floor must be positive")
        weights = _checked_weights(sample_weight, len(matrix))
        self.classes_, target = np.unique(y, return_inverse=True)
        membership = (np.arange(len(self.classes_))[:, None] == target) * weights
        self.class_prior_ = membership.sum(axis=1) / weights.sum()

        self.attributes_: dict[int, Gaussian | Categorical] = {}
        for column, is_categorical in enumerate(self._mask()):
            rows = ~np.isnan(matrix[:, column]) & (weights > 0)
            values = matrix[rows, column]
            if len(values) == 0 or values.min() == values.max():
                continue
            self.attributes_[column] = (
                Categorical.fit(values, membership[:, rows], self.alpha)
                if is_categorical
                else Gaussian.fit(values, membership[:, rows], self.variance_floor)
            )
        self.feature_importances_ = self._importances()
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        return softmax(self._joint_log_likelihood(X), axis=1)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        best = self._joint_log_likelihood(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def _joint_log_likelihood(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        matrix = validate_data(
            self, X, reset=False, dtype=np.float64, ensure_all_finite="allow-nan"
        )
        with np.errstate(divide="ignore"):  # A class with no weight is impossible.
            joint: Floats = np.tile(np.log(self.class_prior_), (len(matrix), 1))
        for column, attribute in self.attributes_.items():
            joint += attribute.log_likelihood(matrix[:, column])
        return joint

    def _mask(self) -> NDArray[np.bool_]:
        if self.categorical is None:
            return np.zeros(self.n_features_in_, dtype=bool)
        mask = np.asarray(self.categorical)
        if mask.dtype != bool or mask.shape != (self.n_features_in_,):
            raise ValueError(
                f"categorical must be a boolean mask of the {self.n_features_in_} columns"
            )
        return mask

    def _importances(self) -> Floats:
        pairs = list(combinations(np.flatnonzero(self.class_prior_).tolist(), 2))
        distances = np.zeros(self.n_features_in_)
        for column, attribute in self.attributes_.items():
            distance = sum(attribute.distance(a, b) for a, b in pairs)
            distances[column] = distance if distance > 1e-12 else 0.0  # Less is only rounding.
        return distances / (distances.sum() or 1.0)


def _checked_weights(sample_weight: ArrayLike | None, n_rows: int) -> Floats:
    if sample_weight is None:
        return np.ones(n_rows)
    weights = np.asarray(sample_weight, dtype=np.float64)
    if weights.shape != (n_rows,) or not (np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError("sample_weight must hold a finite, non-negative number for each row")
    if not weights.any():
        raise ValueError("every weight is zero")
    return weights
