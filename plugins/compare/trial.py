"""One technique in one part: its indices, fold by fold and overall, with their intervals."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

import numpy as np

from reducta.core.api import Choice, Index, Predictions, Undefined, counted
from reducta.core.learning.estimators import Floats, Ints
from reducta.core.learning.ranking import interval
from reducta.plugins.compare.design import Design
from reducta.plugins.compare.validating import Attempt

Value = float | Undefined
Tested = tuple[Predictions, Ints]
"""Predictions, and the study's number for each of their rows."""

_FAILED = Undefined("the technique failed")


def numbers(values: Iterable[Value]) -> Floats:
    return np.array([math.nan if isinstance(value, Undefined) else value for value in values])


def mean(values: Iterable[Value]) -> float:
    """An undefined value is left out of a mean, and never taken as 0. With no other, it is NaN."""
    defined = [v for v in values if not isinstance(v, Undefined) and not math.isnan(v)]
    return fmean(defined) if defined else math.nan


def _joined(folds: Sequence[Tested]) -> Tested:
    names = [name for name, values in vars(folds[0][0]).items() if values is not None]
    fields = {name: np.concatenate([getattr(made, name) for made, _ in folds]) for name in names}
    return Predictions(**fields), np.concatenate([rows for _, rows in folds])


@dataclass(frozen=True)
class Trial:
    """A failed fold holds its error."""

    name: str
    attempts: Sequence[Attempt | str]
    design: Design
    indices: Sequence[Choice[Index]]
    inspection: str = "density"
    """What rows are inspected by: `density`, `score`, or `nothing`."""

    @cached_property
    def predictions(self) -> list[Predictions | None]:
        return [
            None if isinstance(attempt, str) else self._made(attempt, truth)
            for attempt, truth in zip(self.attempts, self.design.truths, strict=True)
        ]

    def _made(self, attempt: Attempt, truth: Predictions) -> Predictions:
        priority = None
        if truth.size is not None and self.inspection != "nothing":
            priority = attempt.score / (truth.size if self.inspection == "density" else 1)
        used = np.full(len(truth.actual), attempt.used)
        own = attempt.score, attempt.predicted
        return Predictions(truth.actual, *own, truth.size, priority, truth.guess, used)

    @cached_property
    def repeats(self) -> list[Tested]:
        found: dict[int, list[Tested]] = {}
        for fold, made in zip(self.design.folds, self.predictions, strict=True):
            if made:
                found.setdefault(fold.repeat, []).append((made, fold.test))
        return [_joined(folds) for folds in found.values()]

    @cached_property
    def everything(self) -> list[Tested]:
        """All the repeats as one, unless every fold failed."""
        return [_joined(self.repeats)] if self.repeats else []

    @cached_property
    def by_fold(self) -> dict[str, list[Value]]:
        return {
            index.label: [index(made) if made else _FAILED for made in self.predictions]
            for index in self.indices
        }

    def averages_folds(self, index: Choice[Index]) -> bool:
        return self.design.by_fold and index.plugin.needs not in ("labels", "amounts")

    @cached_property
    def averaged(self) -> dict[str, list[Value]]:
        """For each index, the values of the folds or of the repeats, whose mean is its value."""
        return {
            index.label: self.by_fold[index.label]
            if self.averages_folds(index)
            else [
                index(made)
                for made, _ in (
                    self.everything if index.plugin.needs == "amounts" else self.repeats
                )
            ]
            for index in self.indices
        }

    @cached_property
    def values(self) -> dict[str, float]:
        return {name: mean(values) for name, values in self.averaged.items()}

    def pseudo_values(self, indices: Sequence[Choice[Index]]) -> Floats:
        """For each index and block of rows, the jackknife's share of that block in the value.

        They vary as the index would on the blocks alone, even where no block is large enough.
        """
        blocks = self.design.blocks
        count, pooled = blocks.max() + 1, {"labels", "amounts"}
        whole = all(index.plugin.needs in pooled for index in indices)
        without = np.full((len(indices), count), np.nan)
        for block in range(count):
            masks = (
                (made, blocks[rows] != block)
                for made, rows in (self.everything if whole else self.repeats)
            )
            rest = [made.taking(mask) for made, mask in masks if mask.any()]
            without[:, block] = [mean(map(index, rest)) for index in indices]
        values = np.array([self.values[index.label] for index in indices])
        found: Floats = values[:, None] - (count - 1) * (without - without.mean(axis=1)[:, None])
        return found

    def intervals(self, significance: float) -> dict[str, tuple[float, float] | None]:
        """By the corrected t over the folds, or else by the jackknife over the rows."""
        pooled = [index for index in self.indices if not self.averages_folds(index)]
        spread = dict(zip(pooled, self.pseudo_values(pooled), strict=True)) if pooled else {}
        found: dict[str, tuple[float, float] | None] = {}
        for index in self.indices:
            if index in spread:
                reach = interval(spread[index], 0, significance)
            else:
                own = numbers(self.by_fold[index.label])
                reach = interval(own, self.design.test_share, significance)
            (low, high), value = index.plugin.bounds, self.values[index.label]
            # With no spread to go by, an interval of no width would claim too much.
            known = reach is not None and reach > 1e-12
            found[index.label] = (
                (max(low, value - reach), min(high, value + reach)) if reach and known else None
            )
        return found

    @property
    def errors(self) -> list[str]:
        return [attempt for attempt in self.attempts if isinstance(attempt, str)]

    @property
    def fitted(self) -> list[Attempt]:
        return [attempt for attempt in self.attempts if isinstance(attempt, Attempt)]

    @property
    def unclassified(self) -> float:
        return mean(float((made.predicted < 0).mean()) for made, _ in self.repeats)

    def caveats(self) -> list[tuple[str, str]]:
        """What comes before and after the technique's name in each note on it."""
        if errors := self.errors:
            where = f"{len(errors):,} of {counted(len(self.attempts), 'fold')}"
            return [("", f"failed on {where}, which the indices leave out: {errors[0]}.")]
        found = []
        for index in self.indices:
            values = self.averaged[index.label]
            reasons = Counter(value.reason for value in values if isinstance(value, Undefined))
            unit = "fold" if self.averages_folds(index) else "repeat"
            covered = len(values) - reasons.total()
            what = f"covers {covered:,} of {counted(len(values), unit)}: in the others,"
            for reason, _ in reasons.most_common(1):
                found.append(
                    (f"`{index.label}` of ", f"{what if covered else 'is undefined:'} {reason}.")
                )
        return found
