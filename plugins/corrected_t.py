"""The corrected resampled t-test."""

from __future__ import annotations

import math

from reducta.core.api import Paired, Settings, Undefined, test


@test("corrected_t")
def corrected_t(_: Settings, paired: Paired) -> float | Undefined:
    """The paired t-test, corrected for the overlap of training sets (Nadeau and Bengio 2003).

    With no spread in the differences, p is 1 if they are zero and 0 if not.
    """
    from scipy.special import stdtr

    differences = (paired.a - paired.b).round(12)
    n = len(differences)
    if n < 2:
        return Undefined("fewer than two folds have both scores")
    if differences.min() == differences.max():
        return float(differences[0] == 0)
    t = differences.mean() / math.sqrt((1 / n + paired.test_share) * differences.var(ddof=1))
    return float(2 * stdtr(n - 1, -abs(t)))
