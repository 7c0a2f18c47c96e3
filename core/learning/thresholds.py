"""Learns the score above which a classifier flags a row, in one way for all classifiers."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit, logit
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import Tags, get_tags
from sklearn.utils.validation import has_fit_parameter

from reducta.core.learning.arrays import Floats, Ints, Mask
from reducta.core.learning.folds import group_copies, inner_splits
from reducta.core.learning.statistics.logistic.ridge import fit_logistic_line
from reducta.core.learning.temporal.timeline import Split, Timeline, can_train
from reducta.core.settings.threshold import Threshold

SLOPE_SD = 0.5
MIN_SLOPE = 0.1
SMOOTHING = 0.05
"""The weight of the fault rate in a score, which keeps its log-odds finite."""
INNER_FOLDS = 3
ENOUGH_ROWS = 50
"""No more inner folds are fitted once this many rows of each class have a held-out score."""
SAMPLED_ROWS = 1000
"""About this many rows are scored to see whether a model tells any rows apart."""
ROUNDING = 1e-12
"""A score this close to the fault rate equals it, as that of a model that learned nothing does."""

Scorer = Callable[[Floats], Floats]
"""Gives the scores of rows, by a fitted model."""


def calibrate(log_odds: Floats, y: Floats, weights: Floats) -> tuple[float, float]:
    """Returns the intercept and slope of Platt's (1999) scaling of `log_odds` to the classes `y`.

    A prior draws the slope towards 1, and it stays positive, so that a few faulty rows can
    neither make the model certain nor turn its order round.

    Args:
        log_odds: The uncalibrated score of each row.
        y: The target of each row.
        weights: How often each row counts.
    """
    return fit_logistic_line(
        log_odds, y, weights, 1.0, penalty=SLOPE_SD**-2, prior_slope=1.0, min_slope=MIN_SLOPE
    )


def best_threshold(risk: Floats, weights: Floats, rate: float) -> float:
    """Returns the threshold with the highest Matthews correlation, if each row's `risk` is true.

    Counting risks, and not the few faulty rows, keeps it steady. It lies between `rate` and 0.5.

    Args:
        risk: The probability that each row is faulty.
        weights: How often each row counts.
        rate: The faulty share of the rows.
    """
    levels, places = np.unique(risk, return_inverse=True)
    if len(levels) == 1:
        return max(rate, 0.5)
    shares = np.bincount(places, weights) / weights.sum()
    below, above = shares.cumsum()[:-1], shares[::-1].cumsum()[-2::-1]
    covariance = (shares * (shares @ levels - levels)).cumsum()[:-1]
    best = np.argmax(covariance / np.sqrt(below * above))
    return float(np.clip(levels[best : best + 2].mean(), min(rate, 0.5), max(rate, 0.5)))


def threshold_of_scores(scores: Floats, y: Ints, weights: Floats | None) -> float | None:
    """Applies the rule `mcc` to scores that need not be calibrated, and answers on their own scale.

    The scores are calibrated against the classes `y`, and the best threshold of those risks is
    taken back to a score. Rows whose score is NaN are passed over. The result is None if the
    remaining rows hold one class or one score only.

    Args:
        scores: The score of each row.
        y: The target of each row.
        weights: How often each row counts.
    """
    weights = np.ones(len(y)) if weights is None else weights
    known = ~np.isnan(scores) & (weights > 0)
    scores, faulty, weights = scores[known].clip(0, 1), y[known].astype(np.float64), weights[known]
    if not known.any() or np.ptp(faulty) == 0 or np.ptp(scores) == 0:
        return None
    weights = weights / weights.mean()
    rate = float(np.average(faulty, weights=weights))
    log_odds = logit((1 - SMOOTHING) * scores + SMOOTHING * rate)
    intercept, slope = calibrate(log_odds, faulty, weights)
    risk = best_threshold(expit(intercept + slope * log_odds), weights, rate)
    smoothed = expit((logit(risk) - intercept) / slope)
    return float(np.clip((smoothed - SMOOTHING * rate) / (1 - SMOOTHING), 0, 1))


def gives_scores(model: Any) -> bool:
    """Tells whether a classifier gives more than a class for each row.

    Args:
        model: A classifier.
    """
    return hasattr(model, "predict_proba") or hasattr(model, "decision_function")


def scores_of(model: Any, X: Floats) -> Floats:
    """Returns a fitted model's scores for the rows `X`, or its predictions if it has no scores.

    Args:
        model: A fitted classifier or estimator.
        X: A matrix with a row for each record.
    """
    if hasattr(model, "predict_proba"):
        scores = model.predict_proba(X)[:, -1]
    elif hasattr(model, "decision_function"):
        scores = expit(model.decision_function(X))
    else:
        scores = model.predict(X)
    return np.asarray(scores, np.float64)


def flags_of(model: Any, X: Floats, scores: Floats, threshold: float) -> Mask:
    """Flags the rows `X` whose `scores` are above `threshold`.

    The rows that the model marks by `unscored(X)` keep the class that it predicts for them.

    Args:
        model: A fitted classifier.
        X: A matrix with a row for each record.
        scores: The score of each row.
        threshold: The score above which a row is flagged.
    """
    flagged = scores > threshold
    if hasattr(model, "unscored"):
        return np.where(model.unscored(X), model.predict(X) == model.classes_[-1], flagged)
    return flagged


def fixed_threshold(rule: Threshold, model: Any, y: Ints, weights: Floats | None) -> float | None:
    """Returns the threshold of a number or of `rate`, given the rows that `model` was fitted on.

    The result is None where the model's own `predict` decides.

    Args:
        rule: A number, or the name of a rule.
        model: A fitted classifier.
        y: The target of each row.
        weights: How often each row counts.
    """
    if not gives_scores(model) or getattr(model, "threshold_rule", None) == rule:
        return None
    if rule == "rate":
        weighted = has_fit_parameter(model, "sample_weight")
        return float(np.average(y, weights=weights if weighted else None)) * (1 + ROUNDING)
    return None if isinstance(rule, str) else rule


def learned_threshold(
    model: Any,
    X: Floats,
    y: Ints,
    weights: Floats | None,
    *,
    score: Scorer,
    refit: Callable[[Ints], Scorer],
    seed: int,
    groups: Ints | None = None,
    timeline: Timeline | None = None,
    learner_rows: Floats | None = None,
) -> float | None:
    """Learns the threshold of the rule `mcc` from training rows, by the cheapest sound scores.

    These are the training scores if the model says that `overfits` is false, its `out_of_bag`
    scores if it has any, and otherwise scores from inner folds. Rows with a timeline are always
    scored by models of earlier rows, the latest first. The result is None where the model's own
    `predict` decides.

    Args:
        model: The fitted classifier.
        X: The real training rows, before any transform or resampling.
        y: Their classes, as 0 and 1.
        weights: Their weights, if they have any.
        score: Scores rows like `X` by the model.
        refit: Fits the same technique on the rows at some positions, and returns its scorer.
        seed: Decides the inner folds.
        groups: The rows that must stay together, if that is more than the copies of a row.
        timeline: When the rows arose and were known, if the data has a `time`.
        learner_rows: `X` as the model was given it, or None if the rows were resampled.
    """
    if not gives_scores(model):
        return None
    # A model's own held-out scores know nothing of groups, or of rows made from other rows.
    may_use_bag = groups is None and learner_rows is not None
    own_rule_holds = not timeline or has_fit_parameter(model, "timeline")
    if may_use_bag and own_rule_holds and getattr(model, "threshold_rule", None) == "mcc":
        return None
    if not timeline and not getattr(model, "overfits", True):
        return threshold_of_scores(score(X), y, weights)
    if not timeline and may_use_bag and hasattr(model, "out_of_bag"):
        return threshold_of_scores(model.out_of_bag(learner_rows, group_copies(X)[0]), y, weights)
    if np.ptp(score(X[:: 1 + len(X) // SAMPLED_ROWS])) == 0:
        return None
    splits = inner_splits(X, y, INNER_FOLDS, seed, timeline, groups)
    scores = held_out_scores(X, y, reversed(splits) if timeline else splits, refit)
    return threshold_of_scores(scores, y, weights)


def held_out_scores(
    X: Floats, y: Ints, splits: Iterable[Split], refit: Callable[[Ints], Scorer]
) -> Floats:
    """Scores rows by inner models, until there are enough. A row that is not scored gets NaN.

    Args:
        X: The training rows.
        y: Their classes, as 0 and 1.
        splits: The inner folds, in the order in which to use them.
        refit: Fits the technique on the rows at some positions, and returns its scorer.
    """
    scores = np.full(len(y), np.nan)
    for train, test in splits:
        if not can_train(train, y):
            continue
        try:
            scores[test] = refit(train)(X[test])
        except (ValueError, ArithmeticError):
            # A learner may need more rows than an inner fold has. The whole fit is still good.
            continue
        if np.bincount(y[~np.isnan(scores)], minlength=2).min() >= ENOUGH_ROWS:
            break
    return scores


def fit_weighted(
    model: Any,
    X: Any,
    y: Any,
    weights: ArrayLike | None,
    timeline: Timeline | None = None,
    parts: Ints | None = None,
) -> Any:
    """Fits `model` and returns it. It gets `weights`, `timeline` and `parts` if `fit` takes them.

    Args:
        model: An unfitted estimator.
        X: A matrix with a row for each record.
        y: The target of each row.
        weights: How often each row counts.
        timeline: When the rows arose and were known, for a model that validates within them.
        parts: The number of each row's project and release, for a model that adapts to each.
    """
    optional = {"sample_weight": weights, "timeline": timeline, "parts": parts}
    given = {name: value for name, value in optional.items() if value is not None}
    model.fit(X, y, **{name: given[name] for name in given if has_fit_parameter(model, name)})
    return model


class ThresholdClassifier(ClassifierMixin, BaseEstimator):
    """Gives a threshold to a classifier that is a part of another.

    Args:
        estimator: The classifier, which is fitted as it is.
        threshold: The number or the rule by which it then flags rows.
        random_state: Decides the inner folds, where they are needed.
    """

    def __init__(self, estimator: Any, threshold: Threshold = "mcc", random_state: int = 0) -> None:
        self.estimator = estimator
        self.threshold = threshold
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        return get_tags(self.estimator)

    def fit(
        self,
        X: Floats,
        y: NDArray[Any],
        sample_weight: ArrayLike | None = None,
        timeline: Timeline | None = None,
    ) -> Self:
        """Fits the classifier, and then learns its threshold from the same rows.

        Args:
            X: A matrix with a row for each record.
            y: The target of each row.
            sample_weight: How often each row counts. With None, each counts once.
            timeline: When the rows arose and were known, if the inner folds are to follow time.
        """
        self.classes_, classes = np.unique(y, return_inverse=True)
        weights = None if sample_weight is None else np.asarray(sample_weight, np.float64)
        model = self.estimator_ = fit_weighted(clone(self.estimator), X, y, weights, timeline)

        def refit(train: Ints) -> Scorer:
            train_weights = None if weights is None else weights[train]
            times = timeline and timeline.subset(train)
            inner = fit_weighted(clone(self.estimator), X[train], y[train], train_weights, times)
            return lambda rows: scores_of(inner, rows)

        if self.threshold == "mcc":
            self.threshold_ = learned_threshold(
                model,
                X,
                classes,
                weights,
                score=lambda rows: scores_of(model, rows),
                refit=refit,
                seed=self.random_state,
                timeline=timeline,
                learner_rows=X,
            )
        else:
            self.threshold_ = fixed_threshold(self.threshold, model, classes, weights)
        return self

    def predict_proba(self, X: Floats) -> Floats:
        """Returns the classifier's own scores, with a column for each class.

        Args:
            X: A matrix with a row for each record.
        """
        scores = scores_of(self.estimator_, X)
        return np.column_stack([1 - scores, scores])

    def predict(self, X: Floats) -> NDArray[Any]:
        """Returns the second class for the rows that are above the threshold.

        Args:
            X: A matrix with a row for each record.
        """
        if self.threshold_ is None:
            return np.asarray(self.estimator_.predict(X))
        flagged = flags_of(self.estimator_, X, scores_of(self.estimator_, X), self.threshold_)
        return np.asarray(self.classes_[flagged.astype(np.intp)])

    def abstains(self, X: Floats) -> Mask:
        """Marks the rows on which the classifier abstains, whatever the threshold.

        Args:
            X: A matrix with a row for each record.
        """
        if hasattr(self.estimator_, "abstains"):
            return np.asarray(self.estimator_.abstains(X), dtype=bool)
        return np.zeros(len(X), dtype=bool)

    @property
    def feature_importances_(self) -> Floats:
        """Returns the classifier's own importances, if it has any."""
        return np.asarray(self.estimator_.feature_importances_)
