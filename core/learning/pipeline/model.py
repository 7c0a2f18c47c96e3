"""Describes a pipeline before it is fitted, and scores rows by it afterwards."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reducta.core.learning import thresholds, transfer
from reducta.core.learning.arrays import Floats, Ints, Mask
from reducta.core.learning.declarations.experiment import Learner, TransformChain
from reducta.core.learning.stored import Storable
from reducta.core.plugin.choices import Choice
from reducta.core.plugin.roles import Selector


@dataclass(frozen=True, eq=False)
class PipelineSpec:
    """Describes a technique as columns of a matrix and plugins, so that any process can fit it.

    Args:
        columns: The columns that it learns from.
        learner: The classifier or estimator.
        transforms: What is done to the values first, in order.
        selector: What picks among the columns. With None, all are used.
        named: Whether the spec or a selector chose the columns, and did not leave that to `*`.
    """

    columns: tuple[int, ...]
    learner: Learner
    transforms: TransformChain = ()
    selector: Choice[Selector] | None = None
    named: bool = True

    @property
    def selection_key(self) -> tuple[object, ...]:
        """Returns a key that is equal for pipelines whose learners get the same input."""
        selector = self.selector
        wrapped_learner = self.learner.text if selector and selector.plugin.wraps else None
        transforms = tuple(step.text for step in self.transforms)
        return self.columns, transforms, selector and selector.text, wrapped_learner


@dataclass(frozen=True)
class Tuning:
    """Holds what a search among learners chose on some training rows.

    Args:
        learner: The learner that did best.
        inner_value: Its value on the inner folds, or None if the rows were too few for a search.
    """

    learner: Learner
    inner_value: float | None


@dataclass(frozen=True)
class Pipeline:
    """Scores rows by a fitted technique. Its methods take the `columns` of its `PipelineSpec`.

    Args:
        transforms: The fitted transforms that change values.
        selected: The columns that reach the learner, among those that the transforms give.
        model: The fitted learner.
        amounts: Whether it estimates an amount.
        floor: The least estimate that it gives.
        threshold: The score above which a row is flagged. With None, the model's `predict` decides.
        tuning: What was chosen, if the learner of the spec `tunes`.
    """

    transforms: tuple[Any, ...]
    selected: Ints
    model: Any
    amounts: bool
    floor: float | None = None
    threshold: float | None = None
    tuning: Tuning | None = None

    def transform(self, X: Floats) -> Floats:
        """Returns the rows `X` as the learner gets them.

        Args:
            X: A matrix with a row for each record.
        """
        for step in self.transforms:
            X = step.transform(X)
        return X[:, self.selected]

    def scores(self, X: Floats) -> Floats:
        """Returns the risk, or the estimate, of each of the rows `X`.

        Args:
            X: A matrix with a row for each record.
        """
        return self._scores(self.transform(X))

    def predict(self, X: Floats) -> tuple[Floats, NDArray[Any]]:
        """Returns the scores of the rows `X`, and their classes, with -1 for no prediction.

        For an amount, both are the estimates.

        Args:
            X: A matrix with a row for each record.
        """
        X = self.transform(X)
        scores = self._scores(X)
        if not np.isfinite(scores).all():
            raise ValueError("a prediction is not a finite number")
        if self.amounts:
            return scores, scores
        if self.threshold is None:
            predicted = np.asarray(self.model.predict(X)).astype(np.int8)
        else:
            predicted = thresholds.flags_of(self.model, X, scores, self.threshold).astype(np.int8)
        if hasattr(self.model, "abstains"):
            predicted[self.model.abstains(X)] = -1
        return scores, predicted

    @property
    def adapts(self) -> bool:
        """Returns whether its scores depend on the other rows of the part that is scored."""
        return any(map(transfer.adapts, (*self.transforms, self.model)))

    def adapted_to(self, X: Floats) -> Pipeline:
        """Returns the pipeline as it scores one part, which is itself unless a stage `adapts`.

        Args:
            X: The attributes of the rows of that part.
        """
        if not self.adapts:
            return self
        transforms, X = transfer.adapt_transforms(self.transforms, X)
        model = self.model
        if transfer.adapts(model):
            model = model.adapted_to(X[:, self.selected])
        return replace(self, transforms=transforms, model=model)

    def scores_by_part(self, X: Floats, parts: Ints | None) -> Floats:
        """Returns the scores of rows of several parts, with the pipeline adapted to each.

        Args:
            X: A matrix with a row for each record.
            parts: The number of each row's part. With None, they are all one part.
        """
        scores = np.empty(len(X))
        for rows in transfer.rows_of_parts(parts if self.adapts else None, len(X)):
            scores[rows] = self.adapted_to(X[rows]).scores(X[rows])
        return scores

    def _scores(self, X: Floats) -> Floats:
        if isinstance(self.model, ConstantModel):
            scores = np.full(len(X), self.model.value_)
        else:
            scores = thresholds.scores_of(self.model, X)
        return scores if self.floor is None else scores.clip(min=self.floor)

    @property
    def effective_threshold(self) -> float | None:
        """Returns the threshold, even where the model applies it itself, or None if it has none."""
        if self.threshold is None and hasattr(self.model, "threshold_rule"):
            return getattr(self.model, "threshold_", None)
        return self.threshold

    @property
    def used(self) -> Ints:
        """Returns the columns of its input from which the learner's columns are computed."""
        sources = _sources_through(self.transforms)
        if sources is None:
            return self.selected
        return np.flatnonzero(sources[self.selected].any(axis=0))

    @property
    def importances(self) -> Floats | None:
        """Returns the importance of each `used` column, unless that is not known.

        It is not known where the learner does not tell, or where a transform has mixed columns.
        """
        if (importances := getattr(self.model, "feature_importances_", None)) is None:
            return None
        importances = np.asarray(importances, np.float64)
        if (sources := _sources_through(self.transforms)) is None:
            return importances
        sources = sources[self.selected]
        if (sources.sum(axis=1) > 1).any():
            return None
        return np.asarray((importances @ sources)[self.used])


def _sources_through(transforms: Sequence[Any]) -> Mask | None:
    """Returns the `sources_out_` of several transforms as one, or None if all keep the columns."""
    changes = [step.sources_out_ for step in transforms if hasattr(step, "sources_out_")]
    return reduce(lambda earlier, later: later @ earlier, changes) if changes else None


class ConstantModel(Storable):
    """Stands in for a learner that has no attribute, by the training median or the fault rate.

    Args:
        amounts: Whether the target is an amount.
    """

    value_: float

    def __init__(self, amounts: bool) -> None:
        self.amounts = amounts

    def fit(self, X: Floats, y: NDArray[Any]) -> None:
        """Learns the one value from the targets `y`, and ignores the attributes `X`.

        Args:
            X: A matrix with a row for each record.
            y: The target of each row.
        """
        self.value_ = float(np.median(y) if self.amounts else y.mean())

    def predict(self, X: Floats) -> Floats:
        """Returns the median, or the commoner class, for each of the rows `X`.

        Args:
            X: A matrix with a row for each record.
        """
        return np.full(len(X), self.value_ if self.amounts else float(self.value_ > 0.5))
