"""Reads columns and expressions as a matrix of floats."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from reducta.core import sql
from reducta.core.analysis.data import Data
from reducta.core.expressions.operands import as_text
from reducta.core.learning.arrays import Floats, Mask
from reducta.core.learning.statistics.stacking import (
    POSITION,
    VALUE,
    stack_cells,
    stackable_batches,
)
from reducta.core.schema.terms import Term, as_label
from reducta.core.schema.versions import sort_versions
from reducta.core.sql import Sql

# Columns are fetched a few at a time, so that a large table is never held twice.
_AT_ONCE = 2**23
_LISTS_AT_ONCE = 1_000


@dataclass(frozen=True)
class Matrix:
    """Holds some terms as floats. A category has the codes of its labels, and NaN is missing.

    Args:
        terms: What each column is.
        X: The values, with a row for each record.
        labels: The labels of each category, in the order of their codes. A number has None.
    """

    terms: Sequence[Term]
    X: Floats
    labels: Sequence[Sequence[str] | None]

    @property
    def names(self) -> list[str]:
        """Returns the name of each column."""
        return [term.name for term in self.terms]

    @property
    def categorical(self) -> Mask:
        """Marks the columns that hold codes of labels."""
        return np.array([labels is not None for labels in self.labels], dtype=bool)

    @classmethod
    def merge(cls, matrices: Sequence[Matrix]) -> tuple[Matrix, list[tuple[int, ...]]]:
        """Returns the distinct columns of some `matrices`, and where the columns of each went.

        Args:
            matrices: Matrices of the same rows.
        """
        first: dict[tuple[Sql, bool], tuple[int, Matrix, int]] = {}
        positions = [
            tuple(
                first.setdefault((term.sql, term.categorical), (len(first), matrix, j))[0]
                for j, term in enumerate(matrix.terms)
            )
            for matrix in matrices
        ]
        if len(first) == len(matrices[0].terms):
            return matrices[0], positions
        distinct = [(m.terms[j], m.X[:, j], m.labels[j]) for _, m, j in first.values()]
        terms, columns, labels = zip(*distinct, strict=True)
        return cls(terms, np.column_stack(columns), labels), positions

    def taking(self, columns: Sequence[int]) -> Matrix:
        """Returns the matrix of these `columns` alone.

        Args:
            columns: The positions of the columns.
        """
        if list(columns) == list(range(len(self.terms))):
            return self
        terms, labels = [self.terms[j] for j in columns], [self.labels[j] for j in columns]
        return Matrix(terms, self.X[:, list(columns)], labels)


def sizes_in_lines(sizes: Floats) -> Floats:
    """Returns sizes that can be divided by: a missing one is the median, and none is below 1.

    Args:
        sizes: The size of each row, with NaN where it is missing.
    """
    return np.where(np.isnan(sizes), np.nanmedian(sizes), sizes).clip(min=1)


def labels_of(data: Data, terms: Sequence[Term], where: Sql | None = None) -> list[list[str]]:
    """Returns the labels that each term takes, in their declared order or else sorted.

    Args:
        data: The rows.
        terms: The columns and expressions.
        where: A condition that limits the rows.
    """
    whole = where is None and len(data.dataset.parts) == 1
    known = data.dataset.labels if whole else {}
    unknown = [term for term in terms if term.key not in known]
    values: dict[Term, Any] = {t: known[str(t.key)] for t in terms if t.key in known}
    for batch in stackable_batches(unknown, _LISTS_AT_ONCE):
        lists = [POSITION, sql.call("list", sql.distinct(VALUE))]
        rows = data.rows(sql.select(lists, stack_cells(data, batch, where), by=[POSITION]))
        values |= {batch[position - 1]: distinct for position, distinct in rows}
    return [_ordered(term, list(values.get(term, ()))) for term in terms]


def _ordered(term: Term, values: list[Any]) -> list[str]:
    seen = [as_label(value) for value in sorted(v for v in values if v is not None)]
    if term.versions:
        placed, unplaced = sort_versions(seen, term.levels or ())
        return [name for name in (*placed, *unplaced) if name in seen]
    positions = {level: place for place, level in enumerate(term.levels or ())}
    return sorted(seen, key=lambda name: positions.get(name, len(positions)))


def read_matrix(data: Data, terms: Sequence[Term], where: Sql | None = None) -> Matrix:
    """Reads the values of some terms, with the rows in the order of their files.

    Args:
        data: The rows.
        terms: The columns and expressions.
        where: A condition that limits the rows.
    """
    category_labels = iter(labels_of(data, [term for term in terms if term.categorical], where))
    labels = [next(category_labels) if term.categorical else None for term in terms]
    values = [
        sql.cast(term.sql if names is None else sql.code(as_text(term), names), "DOUBLE")
        for term, names in zip(terms, labels, strict=True)
    ]
    (rows,) = data.row(data.select([sql.count()], where))
    X = np.empty((rows, len(terms)), order="F")
    step = max(1, _AT_ONCE // max(rows, 1))
    for first in range(0, len(terms), step):
        batch = [sql.named(value, f"v{j}") for j, value in enumerate(values[first : first + step])]
        for j, array in enumerate(data.arrays(data.select(batch, where, order=data.file_order))):
            X[:, first + j] = np.ma.filled(array, np.nan)
    X[np.isinf(X)] = np.nan
    return Matrix(terms, X, labels)
