"""Offers `auto` as it learns for a project that does not train it."""

from __future__ import annotations

import copy
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from reducta.core.learning.arrays import Floats, Ints
from reducta.core.learning.estimators import column_mask, row_weights, with_effective_total
from reducta.core.learning.thresholds import calibrate
from reducta.core.learning.transfer import MIN_PART_ROWS, rows_of_parts
from reducta.plugins.models.auto.base import AutoBase
from reducta.plugins.models.auto.members import RidgeMember, TreesMember
from reducta.plugins.models.auto.normal_scores import NormalScores

SHRINKAGE = 0.005
"""The ridge penalty for each attribute and row. It does not fade as rows are added, because more
rows of other projects do not make those projects any more like the one that is scored."""
HALF_VOTE = 5
"""A part with this many rows of its rarer class weighs half as much as a large part."""


class TransferAuto(AutoBase):
    """Learns which rows are faulty from how they rank among the rows of their own part.

    Projects differ in the scale of their metrics and in their share of faulty rows, and neither
    carries over to another project. So each amount becomes the normal score of its rank within its
    part, and each part and each class within it weighs alike. A ridge logistic regression and
    shallow randomised trees learn from those scores, and their log-odds are averaged. `rate_` is
    the faulty share of the average part.
    """

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        parts: Ints | None = None,
    ) -> Self:
        """Fits both members, calibrates their average and sets `threshold_`.

        Args:
            X: The attributes, with NaN where a value is missing.
            y: The class of each row.
            sample_weight: The weight of each row among the rows of its part.
            parts: The number of each row's project and release. With None, all are one part.
        """
        matrix, classes = self._training(X, y)
        weights = row_weights(sample_weight, len(matrix))
        by_part = list(rows_of_parts(parts, len(matrix)))
        natural, balanced = _part_weights(classes, weights, by_part)
        self.rate_ = float(np.average(classes, weights=natural))
        categorical = column_mask(self.categorical, matrix.shape[1])
        self.pooled_scores_ = self.scores_ = NormalScores.fit(matrix, categorical)
        self.feature_importances_: Floats = np.zeros(matrix.shape[1])
        risks = np.full(len(matrix), self.rate_)
        if len(self.scores_.kept):
            features = np.empty((len(matrix), len(self.scores_.kept)))
            for rows in by_part:
                features[rows] = self._scores_within(matrix[rows]).transform(matrix[rows])
            risks = self._fit_members(features, classes.astype(np.float64), natural, balanced)
        self.threshold_ = self._choose_threshold(risks, natural, self.rate_)
        return self

    def adapted_to(self, X: Floats) -> Self:
        """Returns a copy of the model that ranks values among the rows of one part.

        Args:
            X: The attributes of the rows of that part.
        """
        adapted = copy.copy(self)
        adapted.scores_ = self._scores_within(X)
        return adapted

    def _scores_within(self, X: Floats) -> NormalScores:
        return self.pooled_scores_.within(X) if len(X) >= MIN_PART_ROWS else self.pooled_scores_

    def _fit_members(self, X: Floats, y: Floats, natural: Floats, balanced: Floats) -> Floats:
        """Fits the members and their calibration, and returns the held-out risks."""
        self.ridge_, by_ridge = RidgeMember.fit(X, y, balanced, SHRINKAGE)
        self.trees_, by_trees = TreesMember.fit_shallow(
            X.astype(np.float32), y, balanced, self.random_state
        )
        held_out = (by_ridge + by_trees) / 2
        self.intercept_, self.slope_ = calibrate(held_out, y, natural)
        shares = self.scores_.importance_shares(np.abs(self.ridge_.slopes), self.n_features_in_)
        shares += self.scores_.importance_shares(self.trees_.importances, self.n_features_in_)
        self.feature_importances_ = shares / (float(shares.sum()) or 1.0)
        return np.asarray(expit(self.intercept_ + self.slope_ * held_out))

    def _risk(self, X: Floats) -> Floats:
        if not len(self.scores_.kept):
            return np.full(len(X), self.rate_)
        features = self.scores_.transform(X)
        by_trees = self.trees_.log_odds(features.astype(np.float32))
        log_odds = (self.ridge_.log_odds(features) + by_trees) / 2
        return np.asarray(expit(self.intercept_ + self.slope_ * log_odds))


def _part_weights(classes: Ints, weights: Floats, by_part: list[Ints]) -> tuple[Floats, Floats]:
    """Returns weights by which the parts count alike, and then by which their classes do too.

    A part of one class says nothing of which rows are the riskier, so its second weight is 0. Where
    every part is of one class, the rows are weighted as if they were one part.
    """
    natural, balanced = np.zeros(len(classes)), np.zeros(len(classes))
    for rows in by_part:
        totals = np.bincount(classes[rows], weights[rows], minlength=2)
        if totals.any():
            natural[rows] = weights[rows] / totals.sum() * len(rows) / (len(rows) + 2 * HALF_VOTE)
        if totals.all():
            rarer = np.bincount(classes[rows]).min()
            balanced[rows] = weights[rows] / totals[classes[rows]] * rarer / (rarer + HALF_VOTE)
    if not balanced.any():
        if len(by_part) == 1:
            raise ValueError("the rows with a weight hold one class only; both are needed")
        return _part_weights(classes, weights, [np.arange(len(classes))])
    return with_effective_total(natural), with_effective_total(balanced)
