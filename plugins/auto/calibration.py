"""From held-out log-odds to probabilities, and to a threshold."""

from __future__ import annotations

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from reducta.core.learning.estimators import Floats

SLOPE_SD = 0.5
LEAST_SLOPE = 0.1


def calibrate(log_odds: Floats, y: Floats, weights: Floats) -> tuple[float, float]:
    """The intercept and slope of Platt's (1999) scaling.

    A prior draws the slope towards 1, and it stays positive, so that a few faulty rows can
    neither make the model certain nor turn its order round.
    """
    centre = np.average(log_odds, weights=weights)
    centred = log_odds - centre

    def loss(line: Floats) -> tuple[float, Floats]:
        z, surprise = line[0] + line[1] * centred, (line[1] - 1) / SLOPE_SD
        errors = weights * (expit(z) - y)
        gradient = np.array([errors.sum(), errors @ centred + surprise / SLOPE_SD])
        return weights @ (np.logaddexp(0, z) - y * z) + surprise**2 / 2, gradient

    start = np.array([logit(np.average(y, weights=weights)), 1.0])
    level, slope = minimize(loss, start, jac=True, bounds=[(None, None), (LEAST_SLOPE, None)]).x
    return float(level - slope * centre), float(slope)


def best_threshold(risk: Floats, weights: Floats, rate: float) -> float:
    """The threshold with the highest Matthews correlation, if these risks are true.

    Counting risks, and not the few faulty rows, keeps it steady. It lies between `rate` and 0.5.
    """
    levels, places = np.unique(risk, return_inverse=True)
    if len(levels) == 1:
        return max(rate, 0.5)
    shares = np.bincount(places, weights) / weights.sum()
    below, above = shares.cumsum()[:-1], shares[::-1].cumsum()[-2::-1]
    covariance = (shares * (shares @ levels - levels)).cumsum()[:-1]
    best = np.argmax(covariance / np.sqrt(below * above))
    return float(np.clip(levels[best : best + 2].mean(), min(rate, 0.5), max(rate, 0.5)))
