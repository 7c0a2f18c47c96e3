"""Measures how the replayed ratings did, against chance and against lines added."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np

from reducta.core.learning.arrays import Floats, Ints, Mask

MIN_OF_EACH = 20
"""So many changes must have needed a fix, and so many not, for a replay to tell anything."""
USEFUL_AUC = 0.65
"""A replay refutes what was learned from other projects if it rules out an AUC as high as this."""
_Z = 1.96

Basis = Literal["score", "size", "prior", "nothing"]
"""With `prior`, the score sets the level although the project's history cannot confirm it."""


@dataclass(frozen=True)
class ReplayRecord:
    """Holds the outcome of a replay. `changes` and `fixed` have a count for each level."""

    changes: list[int]
    fixed: list[int]
    auc: float
    size_auc: float
    beats_chance: bool
    beats_size: bool
    size_beats_chance: bool
    refutes_prior: bool

    @property
    def basis(self) -> Basis:
        """Returns what may set the level, given this replay."""
        if self.beats_chance:
            return "score"
        if self.size_beats_chance:
            return "size"
        return "nothing" if self.refutes_prior else "prior"


def measure_replay(scores: Floats, levels: Ints, sizes: Floats, fixed: Mask) -> ReplayRecord | None:
    """Returns how the ratings of some changes did, or None if there are too few to tell.

    Args:
        scores: The score of each change.
        levels: Its level.
        sizes: The lines of code that it added.
        fixed: Whether it needed a fix.
    """
    if min(fixed.sum(), (~fixed).sum()) < MIN_OF_EACH:
        return None
    model, size = placements(scores, fixed), placements(sizes, fixed)
    auc, size_auc = float(model[fixed].mean()), float(size[fixed].mean())
    margin = _Z * standard_error(model, fixed)
    return ReplayRecord(
        changes=np.bincount(levels, minlength=3).tolist(),
        fixed=np.bincount(levels[fixed], minlength=3).tolist(),
        auc=auc,
        size_auc=size_auc,
        beats_chance=auc - 0.5 > margin,
        beats_size=auc - size_auc > _Z * standard_error(model - size, fixed),
        size_beats_chance=size_auc - 0.5 > _Z * standard_error(size, fixed),
        refutes_prior=auc + margin < USEFUL_AUC,
    )


def placements(scores: Floats, fixed: Mask) -> Floats:
    """Returns, for each change, the share of the other class that it is rightly ordered with.

    A tie counts half. The mean over either class is the AUC (DeLong and others, 1988).

    Args:
        scores: The score of each change.
        fixed: Whether it needed a fix.
    """

    def share_below(values: Floats, others: Floats) -> Floats:
        others = np.sort(others)
        twice = others.searchsorted(values, "left") + others.searchsorted(values, "right")
        return np.asarray(twice / (2 * others.size))

    clean_below, fixed_below = (share_below(scores, scores[mask]) for mask in (~fixed, fixed))
    return np.where(fixed, clean_below, 1 - fixed_below)


def standard_error(values: Floats, fixed: Mask) -> float:
    """Returns DeLong's standard error of an AUC, or of the difference between two.

    Args:
        values: The placements of the changes, or the differences between two sets of them.
        fixed: Whether each change needed a fix.
    """
    return float(np.sqrt(sum(values[mask].var(ddof=1) / mask.sum() for mask in (fixed, ~fixed))))
