"""Assigns rows to folds. Copies of a record would leak if they fell on both sides of a split."""

from __future__ import annotations

import itertools
import math
import operator

import numpy as np

from reducta.core.learning.arrays import Floats, Ints
from reducta.core.learning.temporal.timeline import Split, Timeline, can_train
from reducta.core.wording import counted


def group_copies(X: Floats) -> tuple[Ints, list[str]]:
    """Returns a group number for each row, which equal rows share, and a note if there are any.

    Groups are numbered in order of first appearance. Where the attributes allow under a quarter as
    many records as there are rows, equal rows are natural, and each is a group of its own.

    Args:
        X: The rows.
    """
    rows = len(X)
    # One NaN and one zero, so that equal rows have equal bytes.
    cells = np.ascontiguousarray(np.where(np.isnan(X), np.nan, X + 0.0))
    records = cells.view(f"V{cells.itemsize * X.shape[1]}").ravel()
    _, first, groups = np.unique(records, return_index=True, return_inverse=True)
    if len(first) == rows:
        return np.arange(rows), []
    possible = itertools.accumulate((len(np.unique(column)) for column in X.T), operator.mul)
    if all(count <= rows / 4 for count in possible):
        note = "The attributes are so coarse that equal rows are natural, so they are not copies."
        return np.arange(rows), [note]
    copies = counted(rows - len(first), "row is a copy", "rows are copies")
    return np.argsort(np.argsort(first))[groups], [f"{copies} of others; copies stay in one fold."]


def class_counts(classes: Ints, groups: Ints) -> Ints:
    """Returns how many rows each group has of each class, given their `classes` and `groups`.

    Args:
        classes: The class of each row.
        groups: The group number of each row.
    """
    shape = groups.max() + 1, classes.max() + 1
    return np.bincount(groups * shape[1] + classes, minlength=math.prod(shape)).reshape(shape)


def rarer_groups(classes: Ints, groups: Ints) -> int:
    """Returns how many groups hold the rarer class, which is the most folds that can have both.

    Args:
        classes: The class of each row.
        groups: The group number of each row.
    """
    holding = (class_counts(classes, groups) > 0).sum(axis=0)
    return int(holding[holding > 0].min())


def strata(counts: Ints) -> Ints:
    """Returns the rarest class that each group holds.

    Args:
        counts: The `class_counts` of the groups.
    """
    by_rarity = np.argsort(counts.sum(axis=0), kind="stable")
    return np.asarray(by_rarity[(counts[:, by_rarity] > 0).argmax(axis=1)])


def assign_folds(classes: Ints, groups: Ints, k: int, seed: int) -> Ints:
    """Returns the fold of each row, with the classes spread evenly and each group in one fold.

    The groups are taken largest first, and each goes to the fold with least of its rarest class.

    Args:
        classes: The class of each row.
        groups: The group number of each row.
        k: How many folds there are.
        seed: Decides the order of groups that are equally large.
    """
    counts = class_counts(classes, groups)
    by_rarity, rarest = np.argsort(counts.sum(axis=0), kind="stable"), strata(counts)
    shuffled = np.random.default_rng(seed).permutation(len(counts))
    sizes = counts.sum(axis=1)
    order = shuffled[np.lexsort((-sizes[shuffled], np.argsort(by_rarity)[rarest[shuffled]]))]
    assigned = np.empty(len(counts), np.intp)
    class_rows, fold_rows = np.zeros((k, counts.shape[1]), np.intp), np.zeros(k, np.intp)
    rows = sizes.sum()
    for run in np.split(order, np.flatnonzero(np.diff(rarest[order])) + 1):
        stratum, singles = rarest[run[0]], run[sizes[run] == 1]
        for group in run[sizes[run] > 1]:
            fold = assigned[group] = np.argmin(class_rows[:, stratum] * rows + fold_rows)
            class_rows[fold] += counts[group]
            fold_rows[fold] += sizes[group]
        # Single rows follow the same rule, but all at once. The load that each fold would have
        # at each of its next turns is sorted, and the rows take the lightest turns.
        turns = min(len(singles), int(np.ptp(class_rows[:, stratum])) + len(singles) // k + 2)
        loads = class_rows[:, stratum] * rows + fold_rows + np.arange(turns)[:, None] * (rows + 1)
        assigned[singles] = np.argsort(loads.ravel(), kind="stable")[: len(singles)] % k
        added = np.bincount(assigned[singles], minlength=k)
        class_rows[:, stratum] += added
        fold_rows += added
    return assigned[groups]


def inner_folds(
    X: Floats, classes: Ints | None, k: int, seed: int, groups: Ints | None = None
) -> Ints:
    """Returns the fold of each training row, for a technique's own validation.

    Copies of a row stay together. These folds ignore time, which `inner_splits` does not.

    Args:
        X: The training rows.
        classes: Their classes, or None where the target is an amount.
        k: How many folds to make. There are fewer, perhaps one, if the rarer class is that small.
        seed: Decides the folds.
        groups: The rows that must stay together, if that is more than the copies of a row.
    """
    groups = group_copies(X)[0] if groups is None else np.unique(groups, return_inverse=True)[1]
    classes = np.zeros(len(X), np.intp) if classes is None else classes
    return assign_folds(classes, groups, min(k, rarer_groups(classes, groups)), seed)


def splits_of(folds: Ints) -> list[Split]:
    """Returns the training and the tested rows of each fold, or nothing if there is one fold.

    Args:
        folds: The fold of each row.
    """
    numbers = np.unique(folds) if np.ptp(folds) else ()
    return [(np.flatnonzero(folds != n), np.flatnonzero(folds == n)) for n in numbers]


def inner_splits(
    X: Floats,
    classes: Ints | None,
    k: int,
    seed: int,
    timeline: Timeline | None = None,
    groups: Ints | None = None,
) -> list[Split]:
    """Returns the training and the tested rows of each fold of a technique's own validation.

    With a timeline, each fold tests a period by the rows that were known before it, so the
    earliest rows are never tested. Otherwise the folds are stratified, and copies stay together.
    There are fewer folds than were asked for, perhaps none, if the rows are too few.

    Args:
        X: The training rows.
        classes: Their classes, or None where the target is an amount.
        k: How many folds to make.
        seed: Decides the folds, unless they follow time.
        timeline: When the rows arose and were known, if the data has a `time`.
        groups: The rows that must stay on one side, if that is more than the copies of a row.
    """
    if timeline:
        splits = timeline.splits(k, classes)
        if groups is not None:
            splits = [
                (train[~np.isin(groups[train], groups[test])], test) for train, test in splits
            ]
        return [(train, test) for train, test in splits if can_train(train, classes)]
    return splits_of(inner_folds(X, classes, k, seed, groups))
