"""Indices of a two-class prediction. Rows count once each, whatever their weights."""

from __future__ import annotations

import math
from dataclasses import dataclass

from reducta.core.api import Predictions, Settings, Undefined, index

_NO_FAULTY = Undefined("no row is faulty")


@dataclass(frozen=True)
class Confusion:
    """A row with no prediction is in none of the four cells, but is in `faulty` and `rows`."""

    tp: int
    fp: int
    fn: int
    tn: int
    faulty: int
    rows: int

    @classmethod
    def of(cls, found: Predictions) -> Confusion:
        actual = found.actual
        cells = [(found.predicted == said) & (actual == true) for said in (1, 0) for true in (1, 0)]
        tp, fp, fn, tn = (int(cell.sum()) for cell in cells)
        return cls(tp, fp, fn, tn, int(actual.sum()), len(actual))


@index("overall_correctness", best="high", bounds=(0, 1), needs="labels")
def overall_correctness(_: Settings, found: Predictions) -> float | Undefined:
    """The share of all rows that are classified rightly (accuracy)."""
    counts = Confusion.of(found)
    return (counts.tp + counts.tn) / counts.rows if counts.rows else Undefined("there are no rows")


@index("faulty_completeness", best="high", bounds=(0, 1), needs="labels")
def faulty_completeness(_: Settings, found: Predictions) -> float | Undefined:
    """The share of the faulty rows that are flagged (recall)."""
    counts = Confusion.of(found)
    return counts.tp / counts.faulty if counts.faulty else _NO_FAULTY


@index("faulty_correctness", best="high", bounds=(0, 1), needs="labels")
def faulty_correctness(_: Settings, found: Predictions) -> float | Undefined:
    """The share of the flagged rows that are faulty (precision)."""
    counts = Confusion.of(found)
    flagged = counts.tp + counts.fp
    return counts.tp / flagged if flagged else Undefined("no row is flagged")


@index("mcc", best="high", bounds=(-1, 1), needs="labels")
def mcc(_: Settings, found: Predictions) -> float | Undefined:
    """Matthews' correlation of prediction and truth. A row with no prediction counts as wrong."""
    counts = Confusion.of(found)
    tp, tn = counts.tp, counts.tn
    fn, fp = counts.faulty - tp, counts.rows - counts.faulty - tn
    spread = (tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)
    if not spread:
        return Undefined("the rows, or the predictions, are all of one class")
    return (tp * tn - fp * fn) / math.sqrt(spread)


@index("auc", best="high", bounds=(0, 1), needs="scores")
def auc(_: Settings, found: Predictions) -> float | Undefined:
    """The chance that a faulty row scores above a clean one; a tie counts half."""
    faulty, clean = found.score[found.actual], found.score[~found.actual]
    if not len(faulty) or not len(clean):
        return Undefined("the rows are all of one class")
    clean.sort()
    below = clean.searchsorted(faulty, "left").sum() + clean.searchsorted(faulty, "right").sum()
    return int(below) / (2 * len(faulty) * len(clean))
