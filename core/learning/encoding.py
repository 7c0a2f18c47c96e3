"""Missing values and categories as plain numbers, for learners that take nothing else."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

MAX_LEVELS = 30


@dataclass(frozen=True, eq=False)
class Encoding:
    """The amounts, with the training median for a missing one; then indicators.

    A category has one for each of its commonest levels, and a column with gaps one for a gap.
    A level that has none, such as one not seen in training, sets none.
    """

    amounts: NDArray[np.intp]
    medians: NDArray[np.float64]
    indicated: NDArray[np.intp]
    """The column of each indicator."""
    levels: NDArray[np.float64]
    """The code that sets each indicator; NaN for a gap."""

    @classmethod
    def learn(cls, X: NDArray[np.float64], categorical: NDArray[np.bool_]) -> Encoding:
        missing = np.isnan(X)
        found = [(j, np.nan) for j in np.flatnonzero(missing.any(axis=0) & ~missing.all(axis=0))]
        for j in np.flatnonzero(categorical):
            codes, counts = np.unique(X[~missing[:, j], j], return_counts=True)
            commonest = np.sort(np.argsort(-counts, kind="stable")[:MAX_LEVELS])
            found += [(j, code) for code in codes[commonest]]
        amounts = np.flatnonzero(~categorical)
        values = np.where(missing.all(axis=0), 0.0, X)[:, amounts]
        medians = (np.nanmedian if missing.any() else np.median)(values, axis=0)
        columns, levels = np.array(found, dtype=np.float64).reshape(-1, 2).T
        return cls(amounts, medians, columns.astype(np.intp), levels)

    @property
    def owners(self) -> NDArray[np.intp]:
        """The column of X behind each encoded one."""
        return np.concatenate([self.amounts, self.indicated])

    def encode(self, X: NDArray[np.float64]) -> NDArray[np.float64]:
        amounts, others = X[:, self.amounts], X[:, self.indicated]
        indicators = (others == self.levels) | (np.isnan(others) & np.isnan(self.levels))
        return np.hstack([np.where(np.isnan(amounts), self.medians, amounts), indicators])

    def shares(self, importances: NDArray[np.float64], columns: int) -> NDArray[np.float64]:
        """The importances of the encoded columns, as shares of the columns of X."""
        summed = np.bincount(self.owners, importances, columns).astype(np.float64)
        return summed / (summed.sum() or 1.0)
