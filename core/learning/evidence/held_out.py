"""Validates a kind that learns one model, by repeating all of its search without some rows.

The rows are divided into three folds, and each is predicted by a model learned from the other two.
The predictions give the `held_out` table, and their scores are tested against shuffled targets.
A large part is validated on a sample, so that the check costs little beside the analysis.
Where the data has a `time`, the folds are periods, each predicted from the rows known before it.

`benchmark` does another job: it fits a spec's pipelines to two classes or an amount, and returns
their indices. Here the caller fits its own model, which may have any number of classes, may give
no class, and may score rows in several ways. The caller also keeps what each fold learned.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from reducta.core.analysis.data import Data
from reducta.core.learning.arrays import Floats, Ints
from reducta.core.learning.attributes import SelectedAttributes
from reducta.core.learning.copies import design_effect, read_copies
from reducta.core.learning.evidence.chance import Evidence, permutation_p_value
from reducta.core.learning.evidence.later_rows import TOO_FEW_EARLIER_ROWS
from reducta.core.learning.evidence.permutation import (
    OVERLAP_FACTOR,
    centred_ranks,
    shuffled_batches,
)
from reducta.core.learning.folds import assign_folds, class_counts, splits_of
from reducta.core.learning.outcome import Outcome
from reducta.core.learning.temporal.timeline import can_train
from reducta.core.results.result import Row

FOLDS = 3
SEED = 0

MIN_SAMPLE_ROWS, MIN_SAMPLE_SHARE = 2_000, 0.005
MAX_SAMPLE_ROWS, MAX_SAMPLE_SHARE = 20_000, 0.05
MINORITY_ROWS = 200
"""Within those bounds, a sample has this many rows outside the commonest class."""


@dataclass(frozen=True, eq=False)
class FoldPredictions:
    """Holds what a model says of the rows of one fold.

    Args:
        predicted: The class of each row, or a negative number where the model gives none.
        scores: One or more ways to score the rows. Each is rows by classes, and is higher where
            the row is likelier to be of the class. The test allows for taking the best of them.
    """

    predicted: Ints
    scores: Sequence[Floats]


@dataclass(frozen=True)
class HeldOutResult:
    """Holds the result of `validate_held_out`.

    Args:
        evidence: The test against chance.
        table: The rows of the `held_out` table, if a test could be made.
    """

    evidence: Evidence
    table: list[Row]


def validate_held_out(
    data: Data,
    attributes: SelectedAttributes,
    outcome: Outcome,
    fit_and_predict: Callable[[Ints, Ints], FoldPredictions],
) -> HeldOutResult:
    """Cross-validates a model of classes on one part, with the copies of a record in one fold.

    Args:
        data: The part.
        attributes: The attributes that the model learns from.
        outcome: The classes.
        fit_and_predict: Takes the positions of the training rows and of the test rows. It must
            learn everything, cuts included, from the training rows alone.
    """
    rows = sample_rows(outcome.y)
    y = outcome.y[rows]
    groups, _ = read_copies(data, attributes, outcome, rows)
    if outcome.timeline:
        splits = outcome.timeline.subset(rows).splits(FOLDS, y)
        if not any(can_train(test, y) for _, test in splits):
            return HeldOutResult(TOO_FEW_EARLIER_ROWS, [])
        method = "predictions of later rows against shuffled targets"
    else:
        folds = assign_folds(y, groups, FOLDS, SEED)
        if not _can_validate(y, groups, folds):
            reason = f"not tested: two classes each need rows for {FOLDS} folds"
            return HeldOutResult(Evidence(None, reason), [])
        splits = splits_of(folds)
        method = f"{FOLDS}-fold held-out predictions against shuffled targets"

    results = [fit_and_predict(rows[train], rows[test]) for train, test in splits]
    order = np.concatenate([test for _, test in splits])
    predicted = np.concatenate([result.predicted for result in results])
    # Two models need not share a scale, so scores are ranked within their fold.
    ranks = np.concatenate(
        [np.apply_along_axis(centred_ranks, 1, r.scores) for r in results], axis=1
    )
    if len(rows) < len(outcome.y):
        method += f", on a sample of {len(rows):,} rows"
    evidence = Evidence(rank_test(ranks, y[order], groups[order]), method)
    return HeldOutResult(evidence, _class_rows(outcome.classes, y[order], predicted))


def sample_rows(y: Ints) -> Ints:
    """Returns the positions of the rows to validate on, with each class in its own proportion.

    Args:
        y: The class of each row.
    """
    sizes = np.bincount(y)
    least = max(MIN_SAMPLE_ROWS / len(y), MIN_SAMPLE_SHARE)
    most = max(MAX_SAMPLE_ROWS / len(y), MAX_SAMPLE_SHARE)
    minority = max(len(y) - int(sizes.max()), 1)
    share = min(max(MINORITY_ROWS / minority, least), most)
    if share >= 1:
        return np.arange(len(y))
    random = np.random.default_rng(SEED)
    chosen = [
        random.choice(np.flatnonzero(y == number), round(share * size), replace=False)
        for number, size in enumerate(sizes.tolist())
    ]
    return np.sort(np.concatenate(chosen))


def rank_test(ranks: Floats, y: Ints, groups: Ints) -> float:
    """Returns the p-value of the best of some held-out scores.

    A score's statistic is the sum of the ranks that it gives each row's own class, which for two
    classes is the AUC on another scale. The best statistic is set against the best with shuffled
    targets (Westfall and Young's max-T).

    Args:
        ranks: Scores by rows by classes. The ranks of each class have a mean of 0.
        y: The class of each row.
        groups: The group number of each row, which its copies share.
    """
    shares = np.bincount(y, minlength=ranks.shape[2]) / len(y)
    ranks = ranks - (ranks @ shares)[:, :, None]
    spreads = np.sqrt((ranks**2 @ shares).sum(axis=1))
    ranks = ranks / np.where(spreads > 0, spreads, 1)[:, None, None]
    observed = max(
        float(terms.sum()) / math.sqrt(OVERLAP_FACTOR * design_effect(terms, groups))
        for terms in ranks[:, np.arange(len(y)), y]
    )
    maxima = []
    for shuffled in shuffled_batches(y, SEED):
        cells = shuffled + np.arange(len(y)) * ranks.shape[2]
        maxima += np.max([score.take(cells).sum(axis=1) for score in ranks], axis=0).tolist()
    return permutation_p_value(observed, maxima)


def _can_validate(y: Ints, groups: Ints, folds: Ints) -> bool:
    """Tells whether two classes have a record for each fold, and every fold trains on two."""
    records_of_class = (class_counts(y, groups) > 0).sum(axis=0)
    if (records_of_class >= FOLDS).sum() < 2 or len(np.unique(folds)) < FOLDS:
        return False
    return all(len(np.unique(y[folds != fold])) > 1 for fold in range(FOLDS))


def _class_rows(classes: Sequence[str], y: Ints, predicted: Ints) -> list[Row]:
    table: list[Row] = []
    for number, name in enumerate(classes):
        rows = int((y == number).sum())
        given = int((predicted == number).sum())
        correct = int(((y == number) & (predicted == number)).sum())
        table.append(
            {
                "class": name,
                "rows": rows,
                "share": rows / len(y),
                "predicted": given,
                "correct": correct,
                "precision": correct / given if given else None,
                "recall": correct / rows if rows else None,
            }
        )
    return table
