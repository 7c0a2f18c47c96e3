"""Finds copies of a record, which would leak if they fell on both sides of a split."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from reducta.core.api import counted


def group_copies(X: NDArray[np.float64]) -> tuple[NDArray[np.intp], list[str]]:
    """A group for each row, in order of first appearance, and a note if there are copies.

    Where the attributes allow under a quarter as many records as there are rows, equal rows are
    natural, and each is a group of its own.
    """
    rows = len(X)
    groups = np.zeros(rows, np.intp)
    possible = 0.0
    for column in X.T:
        values, codes = np.unique(column, return_inverse=True)
        groups = np.unique(groups * len(values) + codes, return_inverse=True)[1]
        possible += math.log(len(values))
        if groups.max() + 1 == rows:
            return np.arange(rows), []
    _, first, groups = np.unique(groups, return_index=True, return_inverse=True)
    if possible <= math.log(rows / 4):
        note = "The attributes are so coarse that equal rows are natural, so they are not copies."
        return np.arange(rows), [note]
    copies = counted(rows - len(first), "row is a copy", "rows are copies")
    return np.argsort(np.argsort(first))[groups], [f"{copies} of others; copies stay in one fold."]
