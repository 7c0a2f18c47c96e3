"""Any scikit-learn classifier, on rows with gaps and categories."""

from typing import Any, Self

from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from reducta.core.learning.encoding import Encoding
from reducta.core.learning.estimators import Floats, TwoClasses, column_mask

LARGEST = 1e38
"""Trees work in single precision."""


class Encoded(TwoClasses):
    """Fits `estimator` on the `Encoding` of the rows, standardised if `scale`."""

    def __init__(
        self, estimator: Any, categorical: ArrayLike | None = None, scale: bool = False
    ) -> None:
        self.estimator = estimator
        self.categorical = categorical
        self.scale = scale

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        matrix, classes = self._training(X, y)
        self.encoding_ = Encoding.learn(matrix, column_mask(self.categorical, matrix.shape[1]))
        model = clone(self.estimator)
        self.model_ = make_pipeline(*[StandardScaler()] * self.scale, model)
        weights = {f"{name}__sample_weight": sample_weight for name in self.model_.named_steps}
        self.model_.fit(self._encoded(matrix), classes, **weights)
        if hasattr(model, "feature_importances_"):
            shares = self.encoding_.shares(model.feature_importances_, matrix.shape[1])
            self.feature_importances_ = shares
        return self

    def _encoded(self, X: Floats) -> Floats:
        return self.encoding_.encode(X).clip(-LARGEST, LARGEST)

    def _risk(self, X: Floats) -> Floats:
        risk: Floats = self.model_.predict_proba(self._encoded(X))[:, 1]
        return risk
