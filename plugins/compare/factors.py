"""Which attributes each technique leans on, and where the techniques agree."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from reducta.core.api import Row
from reducta.core.learning.matrix import Matrix
from reducta.plugins.compare.fitting import Attempt
from reducta.plugins.compare.scoring import Trial

LEANS = 0.5
CORRELATED = 0.8

Importances = Mapping[str, NDArray[np.float64]]


def importances(trials: Sequence[Trial], width: int) -> Importances:
    """For each technique that tells, the mean over folds, scaled so that the largest is 1."""
    found = {}
    for trial in trials:
        total = np.zeros(width)
        for attempt in trial.attempts:
            if isinstance(attempt, Attempt) and (own := attempt.importances) is not None:
                total[attempt.columns] += own / (np.max(own, initial=0) or 1)
        if total.any():
            found[trial.name] = total / total.max()
    return found


def factor_rows(found: Importances, names: Sequence[str]) -> list[Row]:
    return [
        {"technique": technique, "attribute": names[j], "importance": values[j]}
        for technique, values in found.items()
        for j in np.argsort(-values, kind="stable")
        if values[j] > 0
    ]


def agreement(found: Importances, matrix: Matrix) -> list[Row]:
    """An attribute joins the factor of the most important one that it is correlated with."""
    total = sum(found.values(), np.zeros(len(matrix.terms)))
    factors: dict[int, list[int]] = {}
    for j in np.argsort(-total, kind="stable").tolist():
        if any(values[j] >= LEANS for values in found.values()):
            leader = next((k for k in factors if _correlated(matrix, j, k)), j)
            factors.setdefault(leader, []).append(j)
    rows: list[Row] = []
    for leader, members in factors.items():
        leaning = [name for name, values in found.items() if values[members].max() >= LEANS]
        rows.append(
            {
                "factor": matrix.names[leader],
                "attributes": [matrix.names[j] for j in members],
                "techniques": leaning,
                "share": len(leaning) / len(found),
            }
        )
    return sorted(rows, key=lambda row: -row["share"])


def _correlated(matrix: Matrix, j: int, k: int) -> bool:
    if any(len(matrix.labels[column] or ()) > 2 for column in (j, k)):
        return False
    pair = matrix.X[:, [j, k]]
    pair = pair[~np.isnan(pair).any(axis=1)]
    if len(pair) < 3 or not np.ptp(pair, axis=0).all():
        return False
    return bool(abs(np.ravel(np.corrcoef(pair.T))[1]) > CORRELATED)


def selected_rows(trial: Trial, names: Sequence[str]) -> list[Row]:
    picks = [attempt.columns for attempt in trial.attempts if isinstance(attempt, Attempt)]
    counts = np.bincount(np.concatenate(picks)) if picks else np.zeros(0)
    return [
        {"technique": trial.name, "attribute": names[j], "share": counts[j] / len(picks)}
        for j in np.argsort(-counts, kind="stable")
        if counts[j]
    ]
