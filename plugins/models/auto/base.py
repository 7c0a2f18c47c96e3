"""Holds the parameters and the threshold that both forms of `auto` have."""

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from reducta.core.learning.arrays import Floats
from reducta.core.learning.estimators import TwoClasses
from reducta.core.learning.thresholds import best_threshold


class AutoBase(TwoClasses):
    """Flags the rows whose risk is above a threshold. A subclass has `fit` and `_risk`.

    Args:
        threshold: The risk above which a row is flagged. "mcc" takes the one with the highest
            expected Matthews correlation on the held-out risks, and "rate" the model's `rate_`.
        categorical: A boolean mask of the columns that hold codes.
        random_state: Decides the trees' rows and cuts.
    """

    rate_: float
    threshold_: float

    def __init__(
        self,
        threshold: float | Literal["mcc", "rate"] = "mcc",
        categorical: ArrayLike | None = None,
        random_state: int = 0,
    ) -> None:
        self.threshold = threshold
        self.categorical = categorical
        self.random_state = random_state

    @property
    def threshold_rule(self) -> float | str:
        """Returns the rule that `predict` follows, which therefore need not be applied again."""
        return self.threshold

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Returns the class of each row of `X`, which is faulty above `threshold_`."""
        flagged = self.predict_proba(X)[:, 1] > self.threshold_
        return np.asarray(self.classes_[flagged.astype(np.intp)])

    def _choose_threshold(self, risks: Floats, weights: Floats, rate: float) -> float:
        """Applies the rule, given the risks, the weights and the faulty share of held-out rows."""
        if self.threshold == "mcc":
            return best_threshold(risks, weights, rate)
        if self.threshold == "rate":
            return self.rate_
        if isinstance(self.threshold, str) or not 0 <= self.threshold <= 1:
            raise ValueError(
                f'threshold must be "mcc", "rate" or from 0 to 1, not {self.threshold!r}'
            )
        return float(self.threshold)
