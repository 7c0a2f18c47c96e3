"""Divides a task into the folds that all its techniques share."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from statistics import fmean

import numpy as np

from reducta.core.learning.arrays import Floats, Ints
from reducta.core.learning.evidence.permutation import OVERLAP_FACTOR
from reducta.core.learning.folds import assign_folds, rarer_groups
from reducta.core.learning.task import Task
from reducta.core.plugin.roles import Fold, Folds, Predictions
from reducta.core.schema.parts import Part
from reducta.core.wording import counted

MIN_ROWS = 8
"""With fewer distinct rows of the rarer class, the results carry a warning."""
JACKKNIFE_BLOCKS = 20


class Resampling:
    """Divides the rows of a task by the validation of its experiment.

    Args:
        task: The rows.

    Attributes:
        groups: A number for each row, shared by the rows that must stay on one side.
        division: The folds as the validation gave them, with their description.
        folds: All the folds that are fitted. Those `for_ranking` come last.
        notes: How the rows were read and divided.
    """

    def __init__(self, task: Task) -> None:
        self.task = task
        self.groups, group_notes = task.grouping
        validation, spans = task.experiment.validation, task.experiment.spans
        self.division: Folds = validation(task.sample())
        self.folds = [*self.division.folds, *self.division.for_ranking]
        if spans != "part" or validation.plugin.spans_of:
            group_notes = []  # Such a validation says itself what it does with copies.
        self.notes = [*task.attributes.notes, *group_notes, *self.division.notes]
        if task.outcome.timeline and spans == "part" and self._trains_on_later_rows():
            self.notes.append(
                f"`{validation.name}` trains on later rows than it tests, so the scores may be "
                "higher than in use. `validate over_time` does not."
            )

    def _trains_on_later_rows(self) -> bool:
        assert self.task.outcome.timeline
        time = self.task.outcome.timeline.time
        return any(
            (time[training_indices(fold, len(time))] > time[fold.test].min()).any()
            for fold in self.division.folds
            if len(fold.test)
        )

    @cached_property
    def small_sample_warning(self) -> str | None:
        """Returns a sentence on why no figure can be relied on, where the rows are that few."""
        count = rarer_groups(self.task.outcome.y, self.groups)
        if count >= MIN_ROWS:
            return None
        rows = f"{counted(count, 'row')} of the rarer kind"
        if self.task.experiment.amounts:
            rows = counted(count, "distinct row")
        return f"With only {rows}, no figure here can be relied on."


class PartFolds:
    """Holds the folds of a resampling that test one part, cut down to the rows of that part.

    Args:
        resampling: The folds of the whole task.
        part: The part.
        holds_pairs: Whether to take the folds `for_ranking`, which are small but have both classes.

    Attributes:
        masks: For each fold of the resampling that tests the part, which tested rows are in it.
        folds: Those folds. Rows keep the numbers that they have in the task.
    """

    def __init__(self, resampling: Resampling, part: Part, holds_pairs: bool = False) -> None:
        self.resampling, self.task = resampling, resampling.task
        self.part, self.holds_pairs = part, holds_pairs
        in_part = np.zeros(len(resampling.groups), dtype=bool)
        in_part[self.task.parts[part]] = True
        folds, ordinary = resampling.folds, len(resampling.division.folds)
        numbers = range(ordinary, len(folds)) if holds_pairs else range(ordinary)
        self.masks = {n: mask for n in numbers if (mask := in_part[folds[n].test]).any()}
        self.folds = [replace(folds[n], test=folds[n].test[mask]) for n, mask in self.masks.items()]

    @cached_property
    def for_ranking(self) -> PartFolds | None:
        """Returns the further folds on which the scores of rows are compared, if there are any."""
        further = PartFolds(self.resampling, self.part, holds_pairs=True)
        return further if further.folds and not self.holds_pairs else None

    @cached_property
    def tested(self) -> Ints:
        """Returns the rows that any fold tests."""
        return np.unique(np.concatenate([fold.test for fold in self.folds]))

    @cached_property
    def training_sizes(self) -> list[int]:
        """Returns how many rows train in each fold."""
        folds, rows = [self.resampling.folds[n] for n in self.masks], len(self.resampling.groups)
        return [rows - len(fold.test) if fold.train is None else len(fold.train) for fold in folds]

    @cached_property
    def test_share(self) -> float:
        """Returns the ratio of tested rows to training rows in the average fold."""
        return fmean(len(fold.test) for fold in self.folds) / max(1, fmean(self.training_sizes))

    @property
    def overlap_factor(self) -> float:
        """Returns how much more a result varies by chance than its tested rows show."""
        return OVERLAP_FACTOR if len(self.folds) > 1 else 1.0

    @property
    def scored_by_fold(self) -> bool:
        """Returns whether there are several folds, each large enough to be scored alone."""
        return len(self.folds) > 1 and not (self.holds_pairs or self.resampling.division.pooled)

    @cached_property
    def blocks(self) -> Ints:
        """Returns, for each row of the task, its block among the tested rows, for the jackknife."""
        groups = np.unique(self.resampling.groups[self.tested], return_inverse=True)[1]
        count = min(JACKKNIFE_BLOCKS, groups.max() + 1)
        blocks = np.zeros(len(self.resampling.groups), np.intp)
        blocks[self.tested] = assign_folds(self.task.outcome.y[self.tested], groups, count, seed=0)
        return blocks

    @cached_property
    def truths(self) -> list[Predictions]:
        """Returns each fold's `Predictions`, with only the fields that no technique decides."""
        amounts, lines = self.task.outcome.amounts, self.task.lines
        actual = self.task.outcome.y == 1 if amounts is None else amounts
        truths, empty = [], np.empty(0)
        for fold, number in zip(self.folds, self.masks, strict=True):
            size, guess = None if lines is None else lines[fold.test], None
            if amounts is not None:
                train = training_indices(self.resampling.folds[number], len(amounts))
                guess = mean_distances(amounts[fold.test], amounts[train])
            truth = Predictions(actual[fold.test], empty, empty, size, guess=guess)
            if amounts is None and self.task.outcome.weights is not None:
                truth = replace(truth, weight=self.task.outcome.weights[fold.test])
            truths.append(truth)
        return truths


def training_indices(fold: Fold, rows: int) -> Ints:
    """Returns the rows that train in a `fold`, given how many `rows` the task has.

    Args:
        fold: A fold of the task.
        rows: How many rows the task has.
    """
    return np.delete(np.arange(rows), fold.test) if fold.train is None else fold.train


def mean_distances(values: Floats, others: Floats) -> Floats:
    """Returns the mean distance of each of `values` from the `others`, with no table of pairs.

    Args:
        values: The numbers.
        others: The values to measure the distances to.
    """
    others = np.sort(others)
    below, sums = others.searchsorted(values), np.r_[0, others.cumsum()]
    total: Floats = values * (2 * below - len(others)) + sums[-1] - 2 * sums[below]
    return (total / max(1, len(others))).clip(min=0)
