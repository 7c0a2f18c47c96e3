"""Finds the copies of a record, which must stay in one fold and are not independent evidence.

`folds.group_copies` groups the equal rows of a matrix, and is all that a technique needs. An
analysis uses `read_copies`, which also looks at the columns that were not selected.

Both may take rows that are equal by coincidence for copies, which is the safe error where copies
are only kept together. A test that drops copies uses `original_rows` instead, which leaves such
rows apart, since dropping them would discard real evidence.
"""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress

import numpy as np

from reducta.core.analysis.data import Data
from reducta.core.errors import Unfit
from reducta.core.learning.arrays import Floats, Ints
from reducta.core.learning.attributes import SelectedAttributes, read_attributes, shared_attributes
from reducta.core.learning.folds import group_copies
from reducta.core.learning.outcome import Outcome
from reducta.core.schema.parts import Part
from reducta.core.schema.terms import ColumnRole
from reducta.core.settings.columns import Selection

_RARE_COINCIDENCE = 0.1


def read_copies(
    data: Data,
    attributes: SelectedAttributes,
    outcome: Outcome,
    rows: Ints | slice = slice(None),
    parts: Mapping[Part, Ints] | None = None,
) -> tuple[Ints, list[str]]:
    """Returns a group number for each row, which the copies of a record share, and any note.

    Rows that differ in a measured column are not copies, even if that column is not selected. A
    copy may be in a file that lacks some columns, so several parts are compared on the columns that
    they all have. If that is under half of the columns, it is too little, and all are compared.

    Args:
        data: Where the rows come from.
        attributes: The attributes that the analysis uses.
        outcome: The target, whose rows those of the attributes are.
        rows: The rows to group. By default all of them are.
        parts: The rows of each part, if the data has several.
    """
    selected, several = attributes.matrix, parts is not None and len(parts) > 1
    groups, notes = group_copies(selected.X[rows])
    other_columns = [
        column
        for column in data.columns
        if column.role is ColumnRole.DATA and not column.doubt
        if column not in selected.terms and (several or column.name not in attributes.left_out)
    ]
    has_equal_rows = bool(notes)
    if not (has_equal_rows and other_columns):
        return groups, notes
    selection = Selection(tuple(other_columns), frozenset(other_columns), True)
    measured = shared = selected.X[rows]
    # `Unfit` means that none of the other columns measures anything, or that none is shared.
    with suppress(Unfit):
        others = read_attributes(data, selection, outcome, lenient=False)
        measured = np.hstack([measured, others.matrix.X[rows]])
        if parts and several:
            shared = np.hstack([shared, shared_attributes(parts, others, selection).matrix.X[rows]])
    return group_copies(
        shared if several and 2 * shared.shape[1] >= measured.shape[1] else measured
    )


def join_groups(groups: Ints, codes: Floats) -> Ints:
    """Returns new group numbers, in which the groups that have a code in common are one.

    Args:
        groups: The group number of each row.
        codes: The code of a category for each row, or NaN.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    known, rows = ~np.isnan(codes), len(groups)
    ends = groups[known], rows + codes[known].astype(np.intp)
    links = coo_array((np.ones(known.sum()), ends), shape=(2 * rows, 2 * rows))
    components = connected_components(links, directed=False)[1]
    return np.unique(components[groups], return_inverse=True)[1]


def first_equal_rows(X: Floats) -> Ints:
    """Returns, for each row of `X`, the first row of its group by `group_copies`.

    Args:
        X: A matrix with a row for each record.
    """
    groups = group_copies(X)[0]
    return np.unique(groups, return_index=True)[1][groups]


def original_rows(X: Floats) -> Ints:
    """Returns, for each row of `X`, the position of the row that it copies, or else its own.

    Rows can also be equal by coincidence, above all where few attributes are selected. Equal rows
    therefore count as copies only if their values are so rare that, with independent columns,
    under a tenth of a row would be expected to have them all.

    Args:
        X: A matrix with a row for each record.
    """
    positions, first = np.arange(len(X)), first_equal_rows(X)
    if (first == positions).all():
        return positions
    expected = np.full(len(X), float(len(X)))
    for column in X.T:
        _, value, counts = np.unique(column, return_inverse=True, return_counts=True)
        expected *= counts[value] / len(X)
    return np.where(expected < _RARE_COINCIDENCE, first, positions)


def design_effect(terms: Floats, groups: Ints) -> float:
    """Returns the factor, at least 1, by which grouped rows raise the variance of a sum.

    Args:
        terms: What each row adds to the sum.
        groups: The group number of each row.
    """
    deviations = terms - terms.mean()
    squares = float(deviations @ deviations)
    has_copies = np.bincount(groups).max() > 1
    if squares == 0 or not has_copies:
        return 1.0
    return max(1.0, float((np.bincount(groups, deviations) ** 2).sum()) / squares)
