"""Fits a logistic regression for prediction, with an optional ridge penalty on its slopes."""

from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from reducta.core.learning.arrays import Floats, Ints


def fit_logistic(
    X: Floats,
    y: Floats,
    weights: Floats,
    start: Floats,
    *,
    penalty: float = 0.0,
    prior_slope: float | Floats = 0.0,
    intercept_penalty: float = 0.0,
    prior_intercept: float = 0.0,
    min_slope: float | None = None,
    **stopping: Any,
) -> tuple[float, Floats]:
    """Returns the intercept and the slopes that minimise the weighted logistic loss.

    Unlike scikit-learn's `LogisticRegression`, it takes shares as targets, can shrink the slopes
    towards a value other than 0, and can bound them.

    Args:
        X: The predictors, one to a column, with no missing value.
        y: The target of each row: a class as 0 or 1, or a probability.
        weights: The weight of each row.
        start: The intercept and the slopes from which the search starts.
        penalty: The precision of a normal prior on each slope.
        prior_slope: The mean of that prior, for all the slopes or for each.
        intercept_penalty: The precision of a normal prior on the intercept. With 0 it has none.
        prior_intercept: The mean of that prior.
        min_slope: The lowest value that a slope may take.
        stopping: Options of SciPy's L-BFGS-B that end the search, such as `ftol` and `gtol`.
    """

    def loss_and_gradient(coefficients: Floats) -> tuple[float, Floats]:
        log_odds, shifts = coefficients[0] + X @ coefficients[1:], coefficients[1:] - prior_slope
        errors = weights * (expit(log_odds) - y)
        loss = weights @ (np.logaddexp(0, log_odds) - y * log_odds) + penalty * shifts @ shifts / 2
        intercept_shift = coefficients[0] - prior_intercept
        loss += intercept_penalty * intercept_shift**2 / 2
        intercept_gradient = errors.sum() + intercept_penalty * intercept_shift
        return loss, np.append(intercept_gradient, errors @ X + penalty * shifts)

    bounds = [(None, None)] + [(min_slope, None)] * X.shape[1]
    options: Any = stopping
    result = minimize(loss_and_gradient, start, jac=True, bounds=bounds, options=options)
    return float(result.x[0]), result.x[1:]


def fit_logistic_line(
    x: Floats | Ints, y: Floats, weights: Floats, start_slope: float, **options: Any
) -> tuple[float, float]:
    """Returns the intercept and the slope of a logistic regression on one predictor.

    Args:
        x: The predictor, such as a score that is to be calibrated.
        y: The target of each row: a class as 0 or 1, or a probability.
        weights: The weight of each row.
        start_slope: The slope from which the search starts.
        options: The keyword arguments of `fit_logistic`.
    """
    centre = np.average(x, weights=weights)
    start = np.array([logit(np.average(y, weights=weights)), start_slope])
    level, (slope,) = fit_logistic((x - centre)[:, None], y, weights, start, **options)
    return float(level - slope * centre), float(slope)
