"""Measures each rule on rows that its search did not see, and how often a like rule returns."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from sklearn.base import clone

from reducta.core.api import Data
from reducta.core.learning.arrays import Floats, Ints, Mask
from reducta.core.learning.attributes import SelectedAttributes
from reducta.core.learning.copies import read_copies
from reducta.core.learning.evidence.held_out import (
    FOLDS,
    FoldPredictions,
    HeldOutResult,
    validate_held_out,
)
from reducta.core.learning.folds import assign_folds, splits_of
from reducta.core.learning.outcome import Outcome
from reducta.core.learning.statistics.proportions import wilson_interval
from reducta.plugins.models.rules.estimator import RuleList, searched_rows, stratified_sample

MORE_REPEATS = 2
"""How often the rows are dealt into folds again, after the test against chance."""
RESAMPLED_ROWS, UNSEEN_ROWS = 3_000, 60_000
"""Of a part that is searched on a sample, so many rows are resampled, and so many are scored."""
MIN_OVERLAP = 0.5


class Confidence(NamedTuple):
    """The weighted share of some rows that are of a class, with its 95% Wilson interval."""

    share: float
    low: float
    high: float

    @classmethod
    def of(cls, hits: Mask, weights: Floats, max_rows: float = np.inf) -> Self | None:
        """Returns the confidence of some rows, or None if there are none.

        Args:
            hits: Which of the rows are of the class.
            weights: The weight of each row. The interval counts their effective number.
            max_rows: The most rows that the interval may count.
        """
        if not weights.any():
            return None
        share = float(np.average(hits, weights=weights))
        rows = float(min(weights.sum() ** 2 / (weights @ weights), max_rows))
        return cls(share, *wilson_interval(share * rows, rows))


class RuleExtent(NamedTuple):
    """A rule as it is compared with others: its class, its attributes, and the rows it matches."""

    decision: str
    attributes: frozenset[str]
    rows: Mask

    def is_like(self, other: "RuleExtent") -> bool:
        """Whether `other` gives the same class, shares an attribute, and shares half the rows."""
        return (
            self.decision == other.decision
            and bool(self.attributes & other.attributes)
            and _overlap(self.rows, other.rows) >= MIN_OVERLAP
        )


@dataclass(frozen=True, eq=False)
class _Refit:
    model: RuleList
    test: Ints


class RuleValidator:
    """Learns the list of one part again without some of its rows.

    Copies of a record are always on the same side of a split.

    Args:
        data: The part.
        attributes: The attributes that the rules may test.
        outcome: The classes and weights.
        model: The list, whose settings every refit takes.

    Attributes:
        overall: The test against chance, and how whole lists classify held-out rows.
    """

    def __init__(
        self, data: Data, attributes: SelectedAttributes, outcome: Outcome, model: RuleList
    ) -> None:
        self._data, self._attributes, self._outcome = data, attributes, outcome
        self._model, self._X, self._y = model, attributes.matrix.X, outcome.y
        self._weights = weights_of(outcome)
        self._refits: list[_Refit] = []
        self.overall: HeldOutResult = validate_held_out(data, attributes, outcome, self._refit)

    def measure_rules(self) -> tuple[list[Confidence | None], list[float]]:
        """Returns the held-out confidence of each rule of the fitted list, and its stability.

        The confidences end with that of `otherwise`, which has no stability.
        """
        searched, rows = searched_rows(self._y), np.arange(len(self._y))
        is_sampled = len(searched) < len(rows)
        if is_sampled:
            rows = stratified_sample(self._y, RESAMPLED_ROWS / len(rows))
        groups, _ = read_copies(self._data, self._attributes, self._outcome, rows)
        timeline = self._outcome.timeline
        for repeat in range(1, MORE_REPEATS + 1):
            if timeline:
                # Periods cannot be drawn again, so each repeat has one more of them.
                splits = timeline.subset(rows).splits(FOLDS + repeat, self._y[rows])
            else:
                splits = splits_of(assign_folds(self._y[rows], groups, FOLDS, seed=repeat))
            for train, test in splits:
                if len(np.unique(self._y[rows[train]])) > 1:
                    self._refit(rows[train], rows[test])
        confidences = self._by_counterparts(self._X[rows])
        if is_sampled and not timeline:
            direct = self._on_unseen_rows(searched)
            confidences = [exact or near for exact, near in zip(direct, confidences, strict=True)]
        return confidences, self._stabilities(self._X[rows])

    def _refit(self, train: Ints, test: Ints) -> FoldPredictions:
        model = clone(self._model).fit(self._X[train], self._y[train], self._weights[train])
        self._refits.append(_Refit(model, test))
        scores = np.zeros((len(test), len(self._outcome.classes)))
        scores[:, model.classes_] = model.predict_proba(self._X[test])
        return FoldPredictions(model.predict(self._X[test]), [scores])

    def _by_counterparts(self, X: Floats) -> list[Confidence | None]:
        """Scores each rule by its counterpart in each refit, on the rows that the refit held out.

        The counterpart is the rule for the same class that takes most nearly the same rows of `X`,
        and it counts for more the nearer it is. A row that several refits score is still one row.
        """
        positions, decisions = self._model.apply(X), self._model.decisions
        scored: list[list[tuple[Ints, float]]] = [[] for _ in decisions]
        for refit in self._refits:
            other_positions = refit.model.apply(X)
            other_decisions = refit.model.classes_[refit.model.decisions]
            test_positions = refit.model.apply(self._X[refit.test])
            for number, decision in enumerate(decisions):
                overlaps = {
                    other: _overlap(positions == number, other_positions == other)
                    for other in np.flatnonzero(other_decisions == decision).tolist()
                }
                if any(overlaps.values()):
                    counterpart = max(overlaps, key=overlaps.__getitem__)
                    rows = refit.test[test_positions == counterpart]
                    scored[number].append((rows, overlaps[counterpart]))
        confidences = []
        for decision, pieces, counts in zip(decisions, scored, self._model.counts_, strict=True):
            weights = np.zeros(len(self._y))
            for rows, overlap in pieces:
                weights[rows] += overlap * self._weights[rows]
            confidences.append(Confidence.of(self._y == decision, weights, max(counts.sum(), 1)))
        return confidences

    def _on_unseen_rows(self, searched: Ints) -> list[Confidence | None]:
        """Scores the rules themselves on rows outside the search's sample, and no copies of it."""
        unseen = np.delete(np.arange(len(self._y)), searched)
        unseen = unseen[stratified_sample(self._y[unseen], UNSEEN_ROWS / len(unseen))]
        both = np.concatenate([searched, unseen])
        groups, _ = read_copies(self._data, self._attributes, self._outcome, both)
        unseen = unseen[~np.isin(groups[len(searched) :], groups[: len(searched)])]
        positions = self._model.rule_set().first_match(self._X[unseen])
        taken = [unseen[positions == number] for number in range(len(self._model.rules_))]
        return [
            Confidence.of(self._y[rows] == decision, self._weights[rows])
            for rows, decision in zip(taken, self._model.decisions, strict=True)
        ]

    def _stabilities(self, X: Floats) -> list[float]:
        others = [self._extents(refit.model, X) for refit in self._refits]
        return [
            sum(any(map(rule.is_like, extents)) for extents in others) / len(others)
            for rule in self._extents(self._model, X)
        ]

    def _extents(self, model: RuleList, X: Floats) -> list[RuleExtent]:
        names, classes = self._attributes.matrix.names, self._outcome.classes
        decisions, matches = model.classes_[model.decisions], model.rule_set().matches(X)
        return [
            RuleExtent(classes[decision], frozenset(names[c.column] for c in clauses), rows)
            for clauses, decision, rows in zip(model.rules_, decisions, matches, strict=True)
            if clauses
        ]


def weights_of(outcome: Outcome) -> Floats:
    """Returns the weight of each row of `outcome`, which is 1 where it has no weights."""
    return np.ones(len(outcome.y)) if outcome.weights is None else outcome.weights


def _overlap(first: Mask, second: Mask) -> float:
    """Returns the Jaccard index of two sets of rows."""
    return int((first & second).sum()) / max(int((first | second).sum()), 1)
