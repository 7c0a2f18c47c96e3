"""Learns a rule list for two classes or for many, and decides how long it should be."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.special import rel_entr

from reducta.core.learning.arrays import Floats, Ints, Mask
from reducta.core.learning.rules import Clause
from reducta.core.learning.thresholds import best_threshold
from reducta.plugins.models.rules.conditions import Conditions
from reducta.plugins.models.rules.search import ListSearch, Objective
from reducta.plugins.models.rules.trend import fit_trend, smoothed_risk

RULE_COST = 1.0
REVERSAL_COST = 4.0
"""What it costs a sharp list to say that more of a risk factor is safer."""
CLEAN_FIRST_MARGIN = 20.0
"""How much better a list that starts from the clean rows must score, to be preferred."""

MIN_GRADED_COST, GRADED_COST_SHARE = 0.04, 0.006
"""A condition of a graded list costs this share of the log-likelihood that the risks gain."""
GRADED_MIN_SHARE, GRADED_MIN_ROWS = 0.03, 5
FLAG_REWARD = 1.5

MIN_COST_FACTOR, FULL_COST_ROWS = 0.6, 3_000
"""Among many classes, conditions cost less on few rows, so that small classes can get a rule."""


@dataclass(frozen=True, eq=False)
class LearnedList:
    """Holds the rules in order, and what the last segment, `otherwise`, needs too.

    Attributes:
        rules: The conditions of each rule.
        totals: As segments by classes, the weight from which probabilities are estimated.
        threshold: For two classes, the rate of class 1 above which a segment is flagged.
    """

    rules: list[tuple[Clause, ...]]
    totals: Floats
    threshold: float = 0.5


def learn_two_classes(
    conditions: Conditions, y: Ints, weights: Floats, max_rules: int, max_conditions: int
) -> LearnedList:
    """Learns a sharp list or a graded one, whichever suits the rows.

    A sharp list is fitted to the classes, and each condition must pay for the search that found
    it. It is kept if it explains the classes better than a smooth trend does. Otherwise risk
    changes by degrees, and a graded list is fitted to smoothed risks, which are far less noisy than
    the classes. That list tests only attributes that have a trend or are in the sharp list, and
    never goes against a trend.

    Args:
        conditions: The candidate conditions of the training rows.
        y: The class of each row, 0 or 1.
        weights: The weight of each row, scaled so that their sum is the effective number of rows.
        max_rules: The most rules in the list.
        max_conditions: The most conditions in a rule.
    """
    trend, rate = fit_trend(conditions, y, weights), float(np.average(y, weights=weights))
    threshold = best_threshold(trend.risk, weights, rate) if trend.is_significant else rate
    sharp = replace(
        _sharp_objective(conditions, y == 1, weights),
        threshold=threshold,
        directions=trend.directions,
    )
    search = ListSearch(conditions, sharp, max_rules, max_conditions)
    rules = search.grow(search.grow([], [1]), [0])
    if len(rules) == max_rules or any(rule.side == 0 for rule in rules):
        # Rules for class 1 alone did not suffice, so class 0 may be the simpler to describe.
        clean_first = search.grow(search.grow([], [0]), [1])
        if search.score(clean_first) > search.score(rules) + CLEAN_FIRST_MARGIN:
            rules = clean_first
    trend_score = weights @ np.log(np.where(y == 1, trend.held_out_risk, 1 - trend.held_out_risk))
    if trend.is_significant and (not rules or search.score(rules) < trend_score):
        usable = trend.related.copy()
        usable[[clause.column for rule in rules for clause in rule.clauses]] = True
        graded = _graded_objective(sharp, smoothed_risk(trend, y, weights), usable, weights, rate)
        graded_search = ListSearch(conditions, graded, max_rules, max_conditions)
        if graded_rules := graded_search.grow([], [1, 0]):
            search, rules = graded_search, graded_rules
    clauses = [rule.clauses for rule in rules]
    return LearnedList(clauses, search.totals(rules), search.objective.threshold)


def learn_many_classes(
    conditions: Conditions, y: Ints, weights: Floats, max_rules: int, max_conditions: int
) -> LearnedList:
    """Learns rules for each class against the rest, and sets aside the rows that they take.

    The classes with the most precise rules go first, and the commonest is left to `otherwise`. A
    second pass serves classes that only stand out once others are gone. Rules that correct the
    fewest rows are then dropped, until no more than `max_rules` remain. Any room that is left goes
    to exceptions. The arguments are those of `learn_two_classes`, but the classes may be any
    numbers from 0.
    """
    counts = np.eye(y.max() + 1)[y] * weights[:, None]
    cost_factor = float(np.clip(weights.sum() / FULL_COST_ROWS, MIN_COST_FACTOR, 1))

    def learn(number: int, remaining: Floats) -> list[tuple[Clause, ...]]:
        if not remaining[y == number].any():
            return []
        objective = _sharp_objective(conditions, y == number, remaining)
        objective = replace(objective, cost_factor=cost_factor)
        search = ListSearch(conditions, objective, max_rules, max_conditions)
        return [rule.clauses for rule in search.grow([], [1])]

    def precision(number: int) -> float:
        taken = _totals(conditions, learn(number, weights), counts)[:-1].sum(axis=0)
        return float(taken[number] / (taken.sum() + 1))

    rules: list[tuple[Clause, ...]] = []
    if _has_any_rule(conditions, y, weights, max_conditions):
        by_rarity = np.argsort(counts.sum(axis=0), kind="stable").tolist()
        order, remaining = sorted(by_rarity[:-1], key=precision, reverse=True), weights
        for number in [*order, *order]:
            for clauses in learn(number, remaining):
                rules.append(clauses)
                remaining = np.where(conditions.holds(clauses), 0, remaining)
    rules = _prune(conditions, rules, counts, max_rules)
    while 0 < len(rules) < max_rules:
        longer = _with_exception(conditions, rules, y, counts, max_conditions)
        if longer is None:
            break
        rules = longer
    rules = _prune(conditions, rules, counts, max_rules)
    return LearnedList(rules, _totals(conditions, rules, counts))


def _sharp_objective(conditions: Conditions, is_class: Mask, weights: Floats) -> Objective:
    n_columns = conditions.X.shape[1]
    return Objective(
        counts=np.column_stack([~is_class, is_class]) * weights[:, None],
        threshold=0.5,
        min_support=1.5,
        rule_cost=RULE_COST,
        cost_factor=1.0,
        directions=np.zeros(n_columns, dtype=np.intp),
        reversal_cost=REVERSAL_COST,
        usable=np.ones(n_columns, dtype=bool),
        is_smooth=False,
    )


def _graded_objective(
    sharp: Objective, risk: Floats, usable: Mask, weights: Floats, rate: float
) -> Objective:
    gain = weights @ (rel_entr(risk, rate) + rel_entr(1 - risk, 1 - rate))
    condition_cost = max(MIN_GRADED_COST, GRADED_COST_SHARE * float(gain))
    return replace(
        sharp,
        counts=np.column_stack([1 - risk, risk]) * weights[:, None],
        threshold=best_threshold(risk, weights, rate),
        min_support=max(GRADED_MIN_ROWS, GRADED_MIN_SHARE * weights.sum()),
        rule_cost=0.0,
        cost_factor=condition_cost,
        reversal_cost=np.inf,
        usable=usable,
        is_smooth=True,
        default_side=int(rate > 0.5),
        flag_reward=FLAG_REWARD,
    )


def _with_exception(
    conditions: Conditions,
    rules: list[tuple[Clause, ...]],
    y: Ints,
    counts: Floats,
    max_conditions: int,
) -> list[tuple[Clause, ...]] | None:
    """Returns the list with a new first rule that corrects its errors, or None if none pays.

    A rule for a class is learned from the rows that it would change: those of the class that the
    list gets wrong, against those of other classes that it gets right. Exceptions let a list
    describe a class that needs more conditions than one rule may have.
    """
    decisions = _totals(conditions, rules, counts).argmax(axis=1)
    is_right = decisions[conditions.first_match(rules)] == y
    best, best_correct = None, _correct(conditions, rules, counts)
    for number in np.unique(y[~is_right]):
        changed = np.where(y == number, ~is_right, is_right)
        objective = _sharp_objective(conditions, y == number, changed * counts.sum(axis=1))
        for exception in ListSearch(conditions, objective, 1, max_conditions).grow([], [1]):
            longer = [exception.clauses, *rules]
            correct = _correct(conditions, longer, counts)
            if correct > best_correct:
                best, best_correct = longer, correct
    return best


def _has_any_rule(conditions: Conditions, y: Ints, weights: Floats, max_conditions: int) -> bool:
    """Whether some class has a rule that pays its full cost, and that of choosing the class."""
    classes = np.unique(y)
    for number in classes:
        objective = _sharp_objective(conditions, y == number, weights)
        objective = replace(objective, rule_cost=RULE_COST + np.log(len(classes)))
        if ListSearch(conditions, objective, 1, max_conditions).grow([], [1]):
            return True
    return False


def _totals(conditions: Conditions, rules: list[tuple[Clause, ...]], counts: Floats) -> Floats:
    segments = conditions.first_match(rules)
    return np.array([counts[segments == number].sum(axis=0) for number in range(len(rules) + 1)])


def _correct(conditions: Conditions, rules: list[tuple[Clause, ...]], counts: Floats) -> float:
    """Returns the weight of the rows that are of the commonest class of their segment."""
    return float(_totals(conditions, rules, counts).max(axis=1).sum())


def _prune(
    conditions: Conditions, rules: list[tuple[Clause, ...]], counts: Floats, max_rules: int
) -> list[tuple[Clause, ...]]:
    """Drops the least useful rule while there are too many, or while it corrects no row."""
    correct = partial(_correct, conditions, counts=counts)
    while rules:
        shorter = max((rules[:at] + rules[at + 1 :] for at in range(len(rules))), key=correct)
        if len(rules) <= max_rules and correct(shorter) < correct(rules) - 1e-9:
            break
        rules = shorter
    return rules
