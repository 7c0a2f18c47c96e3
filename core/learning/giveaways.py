"""Finds a column that alone gives the target away, such as a fault count beside a fault flag."""

from __future__ import annotations

import math
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from reducta.core.terms import Term

# A small table can be separated by a sound attribute, so separation must be beyond all chance.
CHANCE = 1e-6


def is_kindred(term: Term, target: Term) -> bool:
    """Whether a column is named after the target, as `RealBugCount` is after `RealBug`."""
    name = term.name.casefold()
    return any(len(key) > 2 and key.casefold() in name for key in target.sources)


def gives_away(
    x: NDArray[np.float64], categorical: bool, y: NDArray[np.intp], kindred: bool
) -> bool:
    """Whether the column, or whether it is filled in, tells the class of every row.

    A column that is named after the target, `kindred`, needs no test against chance.
    """
    known = ~np.isnan(x)
    views = [(x, categorical, y)]
    if not known.all():
        views = [(known.astype(np.float64), True, y)]
        if known.mean() >= 0.5:
            views.append((x[known], categorical, y[known]))
    for values, nominal, classes in views:
        sizes = np.bincount(classes)
        groups = _pure_groups(values, nominal, classes)
        if groups and np.count_nonzero(sizes) > 1:
            orders = math.lgamma(len(classes) + 1) - sum(math.lgamma(n + 1) for n in sizes)
            chance = groups * math.log(np.count_nonzero(sizes)) - orders
            if kindred or chance < math.log(CHANCE):
                return True
    return False


def _pure_groups(x: NDArray[np.float64], categorical: bool, y: NDArray[np.intp]) -> int:
    """How many labels, or ranges of amounts, there are, if each holds one class; else 0."""
    if categorical:
        codes = x.astype(np.intp)
        class_of = np.zeros(codes.max() + 1, np.intp)
        class_of[codes] = y
        return len(np.unique(codes)) if (class_of[codes] == y).all() else 0
    ranges = sorted((x[y == c].min(), x[y == c].max()) for c in np.flatnonzero(np.bincount(y)))
    apart = all(low[1] < high[0] for low, high in pairwise(ranges))
    return len(ranges) if apart else 0
