"""`rules` as a scikit-learn classifier."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from reducta.core.api import counted
from reducta.core.learning.arrays import Floats, Ints
from reducta.core.learning.estimators import (
    OnMatrix,
    column_mask,
    row_weights,
    with_effective_total,
)
from reducta.core.learning.rules import Clause, Rule, RuleSet
from reducta.core.learning.stored import Storable
from reducta.plugins.models.rules.conditions import Conditions
from reducta.plugins.models.rules.learning import (
    LearnedList,
    learn_many_classes,
    learn_two_classes,
)
from reducta.plugins.models.rules.settings import DEFAULT_CONDITIONS, DEFAULT_RULES

SEARCH_ALL_ROWS = 10_000
"""Of more rows than this, the search sees a sample of at most two thirds."""
MIN_SAMPLE_ROWS, MAX_SAMPLE_ROWS = 20_000, 200_000
MINORITY_ROWS = 2_000
"""Within those bounds, the sample has this many rows outside the commonest class."""


class RuleList(Storable, ClassifierMixin, OnMatrix):
    """Classifies a row by the first rule that it meets in a short ordered list.

    The list ends with a rule that has no conditions. A missing value meets a condition only where
    the condition says so. Only the ratios of the weights count. Fitting is deterministic.

    Args:
        max_rules: The most rules in the list, not counting the last.
        max_conditions: The most conditions in a rule.
        categorical: A mask of the columns that are categories.

    Attributes:
        rules_: The conditions of each rule.
        probabilities_: As rules by classes, the probability of each class.
        counts_: As rules by classes, the training rows that each rule takes.
        threshold_: For two classes, a row is flagged where its risk is above this.
    """

    overfits = False
    """Its scores on its own training rows are good enough to learn a threshold from."""
    threshold_rule = "mcc"
    """The rule that `predict` follows, which therefore need not be applied again."""
    rules_are_ordered = True
    """Only the first of `decision_rules` that a row meets applies to it."""

    rules_: tuple[tuple[Clause, ...], ...]
    probabilities_: NDArray[np.float64]
    counts_: NDArray[np.intp]
    threshold_: float
    feature_importances_: NDArray[np.float64]

    def __init__(
        self,
        max_rules: int = DEFAULT_RULES,
        max_conditions: int = DEFAULT_CONDITIONS,
        categorical: ArrayLike | None = None,
    ) -> None:
        self.max_rules = max_rules
        self.max_conditions = max_conditions
        self.categorical = categorical

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learns the list from the rows `X`, their classes `y` and their `sample_weight`."""
        matrix, classes = self._with_classes(X, y)
        weights = row_weights(sample_weight, len(matrix))
        for name in ("max_rules", "max_conditions"):
            limit = getattr(self, name)
            if not isinstance(limit, Integral) or limit < 1:
                raise ValueError(f"{name} must be a whole number from 1, not {limit!r}")
        if not weights.all():
            kept = weights > 0
            matrix, classes, weights = matrix[kept], classes[kept], weights[kept]
        if classes.min() == classes.max():
            raise ValueError("the target holds one class only; at least two are needed")
        # Scaled to Kish's effective number of rows, heavy weights cannot pass for evidence.
        weights = with_effective_total(weights / weights.max())

        rows = searched_rows(classes)
        learned = self._learn(matrix[rows], classes[rows], weights[rows])
        self.rules_ = (*map(_in_column_order, learned.rules), ())
        shape = len(self.rules_), len(self.classes_)
        cells = self.rule_set().first_match(matrix) * shape[1] + classes
        self.counts_ = np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)
        totals = np.zeros(shape)
        totals[:, : learned.totals.shape[1]] = learned.totals
        if len(rows) < len(classes):
            totals = np.bincount(cells, weights, totals.size).reshape(shape).astype(np.float64)
        shares = totals.sum(axis=0) / totals.sum()
        self.probabilities_ = (totals + shares) / (totals.sum(axis=1, keepdims=True) + 1)
        self.threshold_ = _dividing_threshold(self.probabilities_[:, 1], learned.threshold)
        self.feature_importances_ = self._importances()
        return self

    def _learn(self, X: Floats, y: Ints, weights: Floats) -> LearnedList:
        conditions = Conditions(X, column_mask(self.categorical, X.shape[1]))
        learn = learn_two_classes if len(self.classes_) == 2 else learn_many_classes
        return learn(conditions, y, weights, self.max_rules, self.max_conditions)

    def _importances(self) -> Floats:
        """Returns each column's share of the rows taken by the rules that test it."""
        reach = np.zeros(self.n_features_in_)
        for clauses, counts in zip(self.rules_, self.counts_, strict=True):
            for clause in clauses:
                reach[clause.column] += counts.sum()
        return reach / (reach.sum() or 1.0)

    def rule_set(self, ordered: bool = False) -> RuleSet:
        """Returns the rules' conditions, as an `ordered` list or each by itself."""
        return RuleSet([Rule(clauses, "", 0) for clauses in self.rules_], ordered)

    @property
    def decisions(self) -> Ints:
        """The position in `classes_` of the class that each rule gives."""
        if len(self.classes_) == 2:
            return (self.probabilities_[:, 1] > self.threshold_).astype(np.intp)
        return np.asarray(self.probabilities_.argmax(axis=1))

    def apply(self, X: ArrayLike) -> Ints:
        """Returns the position of the first rule that each row of `X` meets."""
        rows = self._rows(X)
        return self.rule_set().first_match(rows)

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Returns, as rows by classes, the probability of each class for the rows of `X`."""
        positions = self.apply(X)
        return self.probabilities_[positions]

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Returns the class that its rule gives to each row of `X`."""
        positions = self.apply(X)
        return np.asarray(self.classes_[self.decisions[positions]])

    def decision_rules(self) -> list[Rule]:
        """Returns the rules in order, each with what it says of the second class."""
        check_is_fitted(self)
        return [
            Rule(
                clauses,
                f"{counts[1]:,} of {counted(counts.sum(), 'such training row')} were faulty",
                float(risk - self.threshold_),
            )
            for clauses, counts, risk in zip(
                self.rules_, self.counts_, self.probabilities_[:, 1], strict=True
            )
        ]


def searched_rows(y: Ints) -> Ints:
    """Returns the positions of the rows that the search sees, given the class `y` of every row."""
    if len(y) <= SEARCH_ALL_ROWS:
        return np.arange(len(y))
    minority_share = 1 - np.bincount(y).max() / len(y)
    size = np.clip(MINORITY_ROWS / minority_share, MIN_SAMPLE_ROWS, MAX_SAMPLE_ROWS)
    return stratified_sample(y, min(size / len(y), 2 / 3))


def stratified_sample(y: Ints, share: float) -> Ints:
    """Returns the positions of a fixed random `share` of the rows of each class in `y`."""
    if share >= 1:
        return np.arange(len(y))
    random = np.random.default_rng(0)
    chosen = [
        random.choice(np.flatnonzero(y == number), int(np.ceil(share * size)), replace=False)
        for number, size in enumerate(np.bincount(y).tolist())
    ]
    return np.sort(np.concatenate(chosen))


def _in_column_order(clauses: tuple[Clause, ...]) -> tuple[Clause, ...]:
    return tuple(sorted(clauses, key=lambda clause: (clause.column, clause.low is None)))


def _dividing_threshold(risks: Floats, wanted: float) -> float:
    """Returns `wanted`, or the nearest threshold that flags some of the rules but not all."""
    levels = np.unique(risks)
    if len(levels) < 2:
        return 0.5
    if wanted < levels[0]:
        return float(levels[:2].mean())
    return float(levels[-2:].mean()) if wanted >= levels[-1] else wanted
