"""Chooses the rules that hold on rows which their induction did not see.

A rule that was induced from all the rows has no unseen rows left. The rules here are therefore
those of the folds. Each is chosen and shortened on its fold's training rows alone, so that the
fold's test rows measure that very rule.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from reducta.core.learning.arrays import Floats, Ints, Mask
from reducta.core.learning.evidence.chance import SIGNIFICANCE_LEVEL
from reducta.core.learning.rules import Clause, Matcher
from reducta.core.learning.statistics.proportions import wilson_interval
from reducta.plugins.models.roughset.rules.induction import Conjunction, InducedRule

RULES_PER_CLASS = 5
"""The most rules that one fold puts forward for a class, and the most that are kept for it."""
_SHORTLIST = 20
"""How many of a class's strongest rules are shortened and compared."""
_BROAD_RULE_ROWS = 100
"""A rule that matches this many training rows is broad enough to be tested as it is."""
MIN_TESTED_RECORDS = 10
"""A rule that matches fewer test records passes only with luck, which inflates its figure."""
_OWN_LEVEL = 0.2
"""The largest p-value that a rule may have on its own test rows."""


@dataclass(frozen=True, eq=False)
class HeldOutRule:
    """Holds one fold's rule, and how it did on that fold's test rows.

    Attributes:
        clauses: Its conditions.
        decision: The class that it names.
        rank: Its place among its fold's rules for that class, from 0.
        merit: Its correlation with that class on the training rows.
        test_rows: The positions of the fold's test rows.
        matched: The positions of those that it matches.
        correct: How many of these are of the class.
        share: The class's share of all the test rows.
    """

    clauses: tuple[Clause, ...]
    decision: int
    rank: int
    merit: float
    test_rows: Ints
    matched: Ints
    correct: int
    share: float

    @property
    def confidence(self) -> float:
        """Returns the share of the matched test rows that are of the class."""
        return self.correct / len(self.matched)


def leading_rules(
    rules: Sequence[InducedRule], codes: Ints, y: Ints
) -> Iterator[tuple[Conjunction, int, int, float]]:
    """Yields the conditions, class, rank and merit of a few distinct rules for each class.

    Args:
        rules: The rules of one fold.
        codes: Its coded training rows.
        y: Their classes.
    """
    matcher = Matcher(codes)
    for decision in np.unique(y).tolist():
        strongest = sorted(
            (rule for rule in rules if rule.decisions == (decision,) and rule.conditions),
            key=lambda rule: -rule.support,
        )[:_SHORTLIST]
        merits = dict(_shorten(rule.conditions, matcher, y == decision) for rule in strongest)
        ordered = sorted((c for c in merits if merits[c] > 0), key=lambda c: -merits[c])
        for rank, position in enumerate(_distinct(map(matcher.rows, ordered), len(y))):
            yield ordered[position], decision, rank, merits[ordered[position]]


def surviving_rules(
    rules: Sequence[HeldOutRule], X: Floats, y: Ints, record_of: Ints
) -> list[HeldOutRule]:
    """Returns the rules whose test rows bear them out, by class and then by merit.

    Choosing a rule for its own good figure would inflate that figure. The strict test is therefore
    made on the folds' first rules together, then on their second rules together, and so on. It is
    Fisher's exact test, with the copies of a record counted once, and the interval of the pooled
    confidence must lie above the class's share. Testing stops at the first rank that fails, which
    allows for the number of ranks. A rule of a rank that passes needs only mild support from its
    own test rows, of which it must match ten. It is left out if better rules match most of its
    rows.

    Args:
        rules: The rules that the folds put forward.
        X: All the rows.
        y: Their classes.
        record_of: For each test row, a number that its copies share.
    """
    if not rules:
        return []
    sample = X[np.unique(np.concatenate([rule.test_rows for rule in rules]))]
    matcher, survivors = Matcher(sample), []
    for decision in sorted({rule.decision for rule in rules}):
        passed = []
        for rank in range(RULES_PER_CLASS):
            counts = {
                rule: _count_records(rule, y, record_of)
                for rule in rules
                if (rule.decision, rule.rank) == (decision, rank)
            }
            if not counts or not _is_confirmed(*np.sum(list(counts.values()), axis=0).tolist()):
                break
            passed += [rule for rule in counts if _is_supported(*counts[rule])]
        passed.sort(key=lambda rule: -rule.merit)
        positions = _distinct((matcher.rows(rule.clauses) for rule in passed), len(sample))
        survivors += [passed[position] for position in positions]
    return survivors


def fisher_p_value(correct: int, matched: int, of_class: int, rows: int) -> float:
    """Returns the chance that rows drawn at random hold at least as many of the class.

    Args:
        correct: The matched rows that are of the class.
        matched: The rows that the rule matches.
        of_class: The rows of the class.
        rows: All the rows.
    """

    def log_choose(n: int, k: int) -> float:
        return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)

    draws = log_choose(rows, matched)
    return sum(
        math.exp(log_choose(of_class, k) + log_choose(rows - of_class, matched - k) - draws)
        for k in range(correct, min(matched, of_class) + 1)
    )


def _is_confirmed(correct: int, matched: int, of_class: int, rows: int) -> bool:
    if fisher_p_value(correct, matched, of_class, rows) > SIGNIFICANCE_LEVEL:
        return False
    return wilson_interval(correct, matched)[0] > of_class / rows


def _is_supported(correct: int, matched: int, of_class: int, rows: int) -> bool:
    if matched < MIN_TESTED_RECORDS:
        return False
    return fisher_p_value(correct, matched, of_class, rows) <= _OWN_LEVEL


def _count_records(rule: HeldOutRule, y: Ints, record_of: Ints) -> tuple[int, int, int, int]:
    """Returns the arguments of `fisher_p_value` for a rule's test rows, without their copies."""
    records = rule.test_rows[np.unique(record_of[rule.test_rows], return_index=True)[1]]
    matched, of_class = np.isin(records, rule.matched), y[records] == rule.decision
    correct = int((matched & of_class).sum())
    return correct, int(matched.sum()), int(of_class.sum()), len(records)


def _shorten(
    conditions: Conjunction, matcher: Matcher, of_class: Mask
) -> tuple[Conjunction, float]:
    """Drops conditions from a narrow rule while that raises its correlation with the class."""
    total, share = len(of_class), float(of_class.mean())

    def correlation(conjunction: Conjunction) -> float:
        rows = matcher.rows(conjunction)
        spread = math.sqrt(len(rows) * (total - len(rows)) * share * (1 - share))
        return (int(of_class[rows].sum()) - len(rows) * share) / spread if spread else 0.0

    merit = correlation(conditions)
    while len(conditions) > 1 and len(matcher.rows(conditions)) < _BROAD_RULE_ROWS:
        shorter = max(combinations(conditions, len(conditions) - 1), key=correlation)
        if correlation(shorter) < merit:
            break
        conditions, merit = shorter, correlation(shorter)
    return conditions, merit


def _distinct(rows_of_rules: Iterable[Ints], n_rows: int) -> list[int]:
    """Returns the positions of the first few rules whose rows are mostly not matched earlier."""
    covered, positions = np.zeros(n_rows, dtype=bool), []
    for position, rows in enumerate(rows_of_rules):
        if covered[rows].mean() < 0.5:
            covered[rows] = True
            positions.append(position)
    return positions[:RULES_PER_CLASS]
