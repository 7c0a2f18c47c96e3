"""Columns that repeat each other, and columns that give the target away."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reducta.core.api import Term, figure, percent
from reducta.core.learning.giveaways import gives_away, is_kindred
from reducta.core.learning.matrix import Matrix
from reducta.core.learning.restating import correlations, cross_table, explained, ranks

Floats = NDArray[np.float64]

REDUNDANT = 0.99
LEAST_ROWS = 10
MOST_FACTORS = 100


def redundant(matrix: Matrix) -> Iterator[tuple[Term, Term, str]]:
    """Each column that repeats an earlier one, that one, and how."""
    X, categorical = matrix.X, matrix.categorical
    linear = np.abs(correlations(X))
    ranked = np.abs(correlations(np.column_stack([ranks(x) for x in X.T])))
    suspect = (np.minimum(linear, ranked) >= REDUNDANT) | (ranked > 1 - 1e-9) | _may_repeat(matrix)
    kept = np.zeros(X.shape[1], dtype=bool)
    for j in range(X.shape[1]):
        for k in np.flatnonzero(kept & suspect[j]).tolist():
            how = None
            if (
                len(X) > 2
                and matrix.labels[j] == matrix.labels[k]
                and np.array_equal(X[:, j], X[:, k], equal_nan=True)
            ):
                how = "is a copy of"
            elif categorical[j] or categorical[k]:
                how = (
                    "restates"
                    if min(explained(cross_table(X[:, j], X[:, k]))) >= REDUNDANT
                    else None
                )
            elif min(linear[j, k], ranked[j, k]) >= REDUNDANT or ranked[j, k] > 1 - 1e-9:
                how = f"correlates at {figure(min(1, ranked[j, k]))} with"
            if how:
                yield matrix.terms[j], matrix.terms[k], how
                break
        else:
            kept[j] = True


def _may_repeat(matrix: Matrix) -> NDArray[np.bool_]:
    """The pairs of columns that may be copies, or restate each other, by their entropies.

    Such columns have nearly the same entropy, on the rows that both have.
    """
    known = ~np.isnan(matrix.X)
    shares = [
        np.unique(x[rows], return_counts=True)[1] / max(1, rows.sum())
        for x, rows in zip(matrix.X.T, known.T, strict=True)
    ]
    entropy = np.array([-(each * np.log(each)).sum() for each in shares])
    alike = entropy[:, None] >= (REDUNDANT - 1e-9) * entropy
    gaps, values = (
        _first_equal(columns) for columns in (known, np.where(known, matrix.X + 0.0, np.inf))
    )
    labelled = matrix.categorical[:, None] | matrix.categorical
    may: NDArray[np.bool_] = labelled & (alike & alike.T | (gaps[:, None] != gaps))
    may |= values[:, None] == values
    return may


def _first_equal(columns: NDArray[Any]) -> NDArray[np.intp]:
    """For each column, the first that has the same digest."""
    first: dict[int, int] = {}
    return np.array([first.setdefault(hash(x.tobytes()), j) for j, x in enumerate(columns.T)])


def class_giveaways(matrix: Matrix, target: Term, y: Floats) -> Iterator[tuple[Term, str]]:
    known = ~np.isnan(y)
    classes = np.unique(y[known], return_inverse=True)[1]
    for term, x in zip(matrix.terms, matrix.X[known].T, strict=True):
        if not np.isnan(x).all() and gives_away(
            x, term.categorical, classes, is_kindred(term, target)
        ):
            yield term, "alone tells the class, by its values or by being filled in"


def amount_giveaways(matrix: Matrix, target: Term, y: Floats) -> Iterator[tuple[Term, str]]:
    """A column that equals an amount, ranks as it does, or is it divided by another column."""
    amounts = {t: x for t, x in zip(matrix.terms, matrix.X.T, strict=True) if not t.categorical}
    found = {}
    for term, x in amounts.items():
        rho = abs(correlations(np.column_stack([ranks(x), ranks(y)]))[0, 1])
        equal = float(((x == y) & (y != 0)).sum() / max(1, (y[~np.isnan(y)] != 0).sum()))
        if equal >= 0.5 and rho > 0.8:
            found[term] = f"equals the target on {percent(equal)} of the rows"
        elif rho >= (0.9 if is_kindred(term, target) else 0.98):
            found[term] = f"ranks the rows as the target does ({figure(rho)})"
        elif gives_away(x, False, (y > 0).astype(np.intp), True) and is_kindred(term, target):
            found[term] = "alone tells where the target is above 0"
    yield from found.items()
    with np.errstate(all="ignore"):
        logs = {t: np.log(x) for t, x in amounts.items() if t not in found}
        for a, b in itertools.permutations(list(logs)[:MOST_FACTORS], 2):
            gap = np.log(y[:2000]) - logs[a][:2000] - logs[b][:2000]
            gap = gap[np.isfinite(gap)]
            is_rate = not a.whole and (
                b.whole or np.nanmedian(amounts[a]) < np.nanmedian(amounts[b])
            )
            if (
                is_rate
                and a not in found
                and len(gap) >= LEAST_ROWS
                and np.median(np.abs(gap - np.median(gap))) < 0.02
            ):
                found[a] = ""
                yield a, f"is the target divided by `{b.name}`"
