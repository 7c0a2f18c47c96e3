"""A technique's indices, fold by fold and overall."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from reducta.core.api import Choice, Folds, Index, Predictions, Undefined, counted
from reducta.plugins.compare.fitting import Attempt


@dataclass(frozen=True)
class Trial:
    """One technique over all the folds. A failed fold holds its error."""

    name: str
    attempts: Sequence[Attempt | str]
    folds: Folds
    y: NDArray[np.intp]
    indices: Sequence[Choice[Index]]

    @cached_property
    def predictions(self) -> list[Predictions | None]:
        return [
            Predictions(self.y[fold.test] == 1, a.score, a.predicted)
            if isinstance(a, Attempt)
            else None
            for fold, a in zip(self.folds.folds, self.attempts, strict=True)
        ]

    @cached_property
    def repeats(self) -> list[Predictions]:
        """The predictions of each repeat, pooled."""
        found: dict[int, list[Predictions]] = {}
        for fold, made in zip(self.folds.folds, self.predictions, strict=True):
            if made:
                found.setdefault(fold.repeat, []).append(made)
        return [
            Predictions(
                np.concatenate([made.actual for made in folds]),
                np.concatenate([made.score for made in folds]),
                np.concatenate([made.predicted for made in folds]),
            )
            for folds in found.values()
        ]

    @cached_property
    def by_fold(self) -> dict[str, list[float | Undefined]]:
        failed = Undefined("the technique failed")
        return {
            index.label: [index(made) if made else failed for made in self.predictions]
            for index in self.indices
        }

    @cached_property
    def _parts(self) -> dict[str, tuple[str, list[float | Undefined]]]:
        """For each index, the values that are averaged, and what each is a value of."""
        return {
            index.label: ("fold", self.by_fold[index.label])
            if index.plugin.needs == "scores" and not self.folds.pooled
            else ("repeat", [index(made) for made in self.repeats])
            for index in self.indices
        }

    @cached_property
    def values(self) -> dict[str, float | None]:
        """An undefined value is left out of a mean, and never taken as 0."""
        defined = {
            name: [value for value in values if not isinstance(value, Undefined)]
            for name, (_, values) in self._parts.items()
        }
        return {name: fmean(values) if values else None for name, values in defined.items()}

    @property
    def errors(self) -> list[str]:
        return [attempt for attempt in self.attempts if isinstance(attempt, str)]

    @property
    def unclassified(self) -> float | None:
        shares = [float((made.predicted < 0).mean()) for made in self.repeats]
        return fmean(shares) if shares else None

    def notes(self) -> list[str]:
        if errors := self.errors:
            where = f"{len(errors):,} of {counted(len(self.attempts), 'fold')}"
            return [f"`{self.name}` failed on {where}, which its indices leave out: {errors[0]}."]
        notes = []
        for name, (unit, values) in self._parts.items():
            reasons = Counter(value.reason for value in values if isinstance(value, Undefined))
            if covered := len(values) - reasons.total() if reasons else 0:
                what = f"covers {covered:,} of {counted(len(values), unit)}: in the others,"
            else:
                what = "is undefined:"
            if reasons:
                notes.append(f"`{name}` of `{self.name}` {what} {reasons.most_common(1)[0][0]}.")
        return notes
