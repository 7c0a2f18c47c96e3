"""Finds a column that alone gives the target away, such as a fault count beside a fault flag."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from itertools import combinations, pairwise

import numpy as np
from numpy.typing import NDArray

from reducta.core.terms import Term

# A small table can be separated by a sound attribute, so separation must be beyond all chance.
CHANCE = 1e-6
SLIPS = 0.02
SUSPECT = 0.1
FEWEST = 12
MOST_PAIRED = 100

_FAULTS = {"bug", "bugs", "buggy", "defect", "defects", "defective", "fault", "faults", "faulty"}
_PAST = {
    *("pre", "prev", "previous", "prior", "past", "earlier", "early", "old", "last", "before"),
    *("until", "hist", "history", "historic", "historical", "known", "predicted", "estimated"),
    *("est", "lag", "was", "recent", "cumulative", "prerelease", "halstead", "delivered"),
}


def is_kindred(term: Term, target: Term) -> bool:
    """Whether a column is named after the target, as `RealBugCount` is after `RealBug`."""
    name = term.name.casefold()
    return any(len(key) > 2 and key.casefold() in name for key in target.sources)


def counts_faults(term: Term, target: Term) -> bool:
    """Whether both are named after faults, as `HeuBug` and `RealBug` are, and it after no past."""
    own, others = _words(term.name), {word for key in target.sources for word in _words(key)}
    return bool(own & _FAULTS and others & _FAULTS and not own & _PAST)


def _words(name: str) -> set[str]:
    return {word.casefold() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)}


def gives_away(
    x: NDArray[np.float64],
    categorical: bool,
    y: NDArray[np.intp],
    kindred: bool,
    slips: float = SLIPS,
) -> bool:
    """Whether the column, or whether it is filled in, tells the class of the rows.

    With two classes it may be wrong on as many rows as the share `slips` of the rarer one. A
    column that is named after the target, `kindred`, and never wrong needs no test against chance.
    """
    known = ~np.isnan(x)
    views = [(x, categorical, y)]
    if not known.all():
        if _filled_in_for_one_class(known, y):
            return True
        views = [(known.astype(np.float64), True, y)]
        if known.mean() >= 0.5:
            views.append((x[known], categorical, y[known]))
    for values, nominal, classes in views:
        sizes = [size for size in np.bincount(classes).tolist() if size]
        if len(sizes) < 2:
            continue
        groups, wrong = (_by_labels if nominal else _by_ranges)(values, classes)
        if wrong <= slips * min(sizes) * (len(sizes) == 2):
            ways = groups * math.log(len(sizes)) + _log_orders([wrong, len(classes) - wrong])
            if (kindred and not wrong) or ways - _log_orders(sizes) < math.log(CHANCE):
                return True
    return False


def _log_orders(sizes: Sequence[int]) -> float:
    """ln of the number of ways to deal rows into classes of these sizes."""
    return math.lgamma(sum(sizes) + 1) - sum(math.lgamma(size + 1) for size in sizes)


def _filled_in_for_one_class(known: NDArray[np.bool_], y: NDArray[np.intp]) -> bool:
    """Such as the date of a fix, which only some of the faulty rows have, and no clean one."""
    holders = y[known]
    if y.max() != 1 or not len(holders) or holders.min() != holders.max():
        return False
    size, held = int((y == holders[0]).sum()), len(holders)
    chance = _log_orders([held, size - held]) - _log_orders([held, len(y) - held])
    return chance < math.log(CHANCE)


def _by_labels(x: NDArray[np.float64], y: NDArray[np.intp]) -> tuple[int, int]:
    """The number of labels, and the rows that are not of their label's commonest class."""
    codes, classes = x.astype(np.intp), int(y.max()) + 1
    counts = np.bincount(codes * classes + y, minlength=(codes.max() + 1) * classes)
    best = counts.reshape(-1, classes).max(axis=1)
    return int(np.count_nonzero(best)), len(y) - int(best.sum())


def _by_ranges(x: NDArray[np.float64], y: NDArray[np.intp]) -> tuple[int, int]:
    """The number of classes, and the rows that one range for each would get wrong."""
    members = [np.sort(x[y == c]) for c in np.flatnonzero(np.bincount(y))]
    if len(members) > 2:
        ends = sorted((values[0], values[-1]) for values in members)
        return len(members), len(y) * any(low[1] >= high[0] for low, high in pairwise(ends))
    wrong = min(
        int((len(low) - low.searchsorted(high) + high.searchsorted(high)).min())
        for low, high in (members, members[::-1])
    )
    return 2, wrong


def restates_amount(x: NDArray[np.float64], amounts: NDArray[np.float64]) -> bool:
    """Whether the column is the target in some unit, on most rows: man-months beside hours."""
    rows = (np.nan_to_num(x) != 0) & (amounts != 0)
    x, amounts = x[rows], amounts[rows]
    if len(np.unique(amounts)) < FEWEST or not np.ptp(x):
        return False
    # With corrections on the other rows, such as a normalised effort has, it still ranks alike.
    return _steady(x / amounts, 0.005, 1 / 3 if _rank_correlation(x, amounts) > 0.98 else 1 / 2)


def _rank_correlation(a: NDArray[np.float64], b: NDArray[np.float64]) -> float:
    known = np.isfinite(a) & np.isfinite(b)
    ranks = [np.sort(x[known]).searchsorted(x[known]) for x in (a, b)]
    return abs(float(np.ravel(np.corrcoef(ranks))[1])) if all(map(np.any, ranks)) else 0.0


def rates_of(X: NDArray[np.float64], amounts: NDArray[np.float64]) -> list[int]:
    """The columns that give the target when another is multiplied or divided by them.

    Of the two, the rate, such as hours a function point, is the one that goes less with it.
    A column that ranks the rows as a rate does is another form of it.
    """
    rows = np.flatnonzero(amounts > 0)[:: max(1, len(amounts) // 200)]
    if len(np.unique(amounts[rows])) < FEWEST or X.shape[1] > MOST_PAIRED:
        return []
    X, y = np.log(np.where(X[rows] > 0, X[rows], np.nan)), np.log(amounts[rows])
    usable = [
        j
        for j, x in enumerate(X.T)
        if np.isfinite(x).mean() > 0.5 and not _steady(np.exp(x), 0.1)
        if not _steady(np.exp(x - y), 0.1)
    ]
    kinship = {j: _rank_correlation(X[:, j], y) for j in usable}
    rates = {
        rate
        for rate, other in combinations(sorted(usable, key=kinship.__getitem__), 2)
        if any(_steady(np.exp(X[:, other] + sign * X[:, rate] - y), 0.01) for sign in (1, -1))
    }
    return [j for j in usable if any(_rank_correlation(X[:, j], X[:, r]) > 0.95 for r in rates)]


def _steady(values: NDArray[np.float64], tolerance: float, share: float = 0.5) -> bool:
    """Whether more than that share of the values are the same, but for rounding."""
    known = np.sort(values[np.isfinite(values)])
    alike = known.searchsorted(known + 2 * tolerance * np.abs(known), "right") - np.arange(
        len(known)
    )
    return bool(alike.max(initial=0) > share * len(values))
