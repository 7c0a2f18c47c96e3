"""Offers `auto` as a scikit-learn classifier."""

from typing import Self, cast

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.base import clone

from reducta.core.learning.arrays import Floats, Ints
from reducta.core.learning.estimators import column_mask, row_weights
from reducta.core.learning.folds import group_copies
from reducta.core.learning.temporal.timeline import Timeline
from reducta.core.learning.thresholds import (
    INNER_FOLDS,
    Scorer,
    calibrate,
    held_out_scores,
)
from reducta.plugins.models.auto.base import AutoBase
from reducta.plugins.models.auto.members import RidgeMember, TreesMember
from reducta.plugins.models.auto.normal_scores import NormalScores

TREE_SHARE = 0.75


class Auto(AutoBase):
    """Averages and calibrates randomised trees and a ridge logistic regression on normal scores.

    Copies of a row are merged into one that weighs as much, so a held-out row has no copy in
    training. A row's held-out risk comes from the trees that did not see it and the regression
    without it. `rate_` is the weighted share of faulty training rows.
    """

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        timeline: Timeline | None = None,
    ) -> Self:
        """Fits both members, calibrates their average and sets `threshold_`.

        Args:
            X: The attributes, with NaN where a value is missing.
            y: The class of each row.
            sample_weight: The weight of each row. Only the ratios of the weights count.
            timeline: When the rows arose and were known. With it, the calibration and the
                threshold come from the latest rows, as scored by members fitted on earlier ones.
        """
        matrix, classes = self._training(X, y)
        row_weight = row_weights(sample_weight, len(matrix))
        categorical = column_mask(self.categorical, matrix.shape[1])
        is_weighted = row_weight > 0
        if np.ptp(classes[is_weighted]) == 0:
            raise ValueError("the rows with a weight hold one class only; both are needed")
        records, record_of_row = _distinct_rows(matrix[is_weighted])
        weights = np.bincount(record_of_row, row_weight[is_weighted]).astype(np.float64)
        faulty = np.bincount(record_of_row, (row_weight * classes)[is_weighted]) / weights
        weights = weights / weights.mean()

        self.rate_ = float(np.average(classes, weights=row_weight))
        self.scores_ = NormalScores.fit(records, categorical)
        self.feature_importances_ = np.zeros(matrix.shape[1])
        held_out = np.full(len(records), self.rate_)
        if len(self.scores_.kept):
            held_out = self._fit_members(records, faulty, weights)
        rate = self.rate_
        if timeline and len(self.scores_.kept):
            rows = matrix[is_weighted], classes[is_weighted], row_weight[is_weighted]
            if later := self._calibrate_on_later_rows(*rows, timeline.subset(is_weighted)):
                held_out, weights, rate = later
        self.threshold_ = self._choose_threshold(held_out, weights, rate)
        return self

    def _fit_members(self, X: Floats, y: Floats, weights: Floats) -> Floats:
        """Fits the members and their calibration, and returns the held-out risks."""
        scores = self.scores_.transform(X)
        features = self.scores_.with_whitened(scores)
        self.trees_, by_trees = TreesMember.fit(features, y, weights, self.random_state)
        self.ridge_, by_ridge = RidgeMember.fit(scores, y, weights)
        held_out = _blend(by_trees, by_ridge)
        self.intercept_, self.slope_ = calibrate(held_out, y, weights)
        # Through the whitening, a column counts even where its own slope and gain are nothing.
        slopes = np.abs(self.ridge_.slopes) + 1e-12
        of_trees = self.scores_.importance_shares(self.trees_.importances, X.shape[1])
        blend = _blend(of_trees, self.scores_.importance_shares(slopes, X.shape[1]))
        self.feature_importances_ = blend / blend.sum()
        return np.asarray(expit(self.intercept_ + self.slope_ * held_out))

    def _calibrate_on_later_rows(
        self, X: Floats, y: Ints, weights: Floats, timeline: Timeline
    ) -> tuple[Floats, Floats, float] | None:
        """Calibrates again, and returns the risks, the weights and the rate of the rows it used.

        The calibration stays as it is if too few rows were known before later ones.
        """

        def refit(train: Ints) -> Scorer:
            earlier = clone(self).fit(X[train], y[train], weights[train])
            if not len(earlier.scores_.kept):
                return lambda rows: np.full(len(rows), np.nan)
            return cast(Scorer, earlier._log_odds)

        log_odds = held_out_scores(X, y, reversed(timeline.splits(INNER_FOLDS, y)), refit)
        scored = ~np.isnan(log_odds)
        if len(np.unique(y[scored])) < 2:
            return None
        log_odds, faulty = log_odds[scored], y[scored].astype(np.float64)
        weights = weights[scored] / weights[scored].mean()
        self.intercept_, self.slope_ = calibrate(log_odds, faulty, weights)
        risks = expit(self.intercept_ + self.slope_ * log_odds)
        return risks, weights, float(np.average(faulty, weights=weights))

    def _log_odds(self, X: Floats) -> Floats:
        scores = self.scores_.transform(X)
        by_trees = self.trees_.log_odds(self.scores_.with_whitened(scores))
        return _blend(by_trees, self.ridge_.log_odds(scores))

    def _risk(self, X: Floats) -> Floats:
        if not len(self.scores_.kept):
            return np.full(len(X), self.rate_)
        return np.asarray(expit(self.intercept_ + self.slope_ * self._log_odds(X)))


def _blend(of_trees: Floats, of_ridge: Floats) -> Floats:
    return TREE_SHARE * of_trees + (1 - TREE_SHARE) * of_ridge


def _distinct_rows(X: Floats) -> tuple[Floats, Ints]:
    """Returns the distinct rows, sorted so that order changes nothing, and each row's position."""
    groups = group_copies(X)[0]
    distinct = X[np.unique(groups, return_index=True)[1]]
    order = np.lexsort(distinct.T)
    return distinct[order], np.argsort(order)[groups]
