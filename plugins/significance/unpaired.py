"""Tests of samples whose values do not go in pairs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy import special

from reducta.core.api import Samples, Verdict
from reducta.core.learning.effects import NEGLIGIBLE_D, NEGLIGIBLE_DELTA, Ranks, cohens_d

Floats = NDArray[np.float64]

EXACT_VALUES = 20


def _tallied(ahead: NDArray[np.bool_], p: Floats, statistic: Floats) -> Verdict:
    merit = ahead.sum(axis=1, dtype=np.float64) - ahead.sum(axis=0)
    return Verdict(ahead, p, None, statistic, merit)


def mann_whitney(samples: Samples, correct: bool) -> Verdict:
    ranks = Ranks(samples.scores)
    a, b = ranks.sizes[:, None], ranks.sizes
    ties = ranks.tie_terms() / ((a + b) * (a + b - 1)) if correct else 0
    variance = a * b * (a + b + 1 - ties) / 12
    z = (ranks.above - a * b / 2) / np.sqrt(np.where(variance > 1e-9, variance, np.inf))
    p = 2 * special.ndtr(-np.abs(z))
    small = np.flatnonzero(ranks.sizes <= EXACT_VALUES).tolist()
    for at, i in enumerate(small):
        for j in small[:at]:
            p[i, j] = p[j, i] = _exact(ranks.codes[i], ranks.codes[j], ranks.above[i, j])
    return _tallied((p <= samples.significance) & (ranks.medians > ranks.medians.T), p, z)


def _exact(a: NDArray[np.intp], b: NDArray[np.intp], above: float) -> float:
    """The share of all divisions of the pooled values that are at least as lopsided."""
    runs = np.unique(np.concatenate([a, b]), return_counts=True)[1]
    ways = _rank_sums(tuple(runs.tolist()), len(a))
    centre = len(a) * (len(a) + len(b) + 1)
    far = np.abs(np.arange(len(ways)) - centre) >= abs(2 * above - len(a) * len(b))
    return float(ways[far].sum() / ways.sum())


@lru_cache(1024)
def _rank_sums(runs: tuple[int, ...], taken: int) -> Floats:
    """In how many ways so many of the doubled mid-ranks give each sum."""
    doubled = np.repeat(2 * np.cumsum(runs) - runs + 1, runs)
    ways = np.zeros((taken + 1, doubled.sum() + 1))
    ways[0, 0] = 1
    for rank in doubled:
        ways[1:, rank:] = ways[1:, rank:] + ways[:-1, :-rank]
    found: Floats = ways[taken]
    return found


def welch(samples: Samples) -> Verdict:
    scores = samples.scores
    n = np.count_nonzero(~np.isnan(scores), axis=1)
    means = np.nanmean(scores, axis=1)
    with np.errstate(invalid="ignore", divide="ignore"):
        error = np.nansum((scores - means[:, None]).round(12) ** 2, axis=1) / (n - 1) / n
        both, gap = error[:, None] + error, (means[:, None] - means).round(12)
        t = np.where((gap == 0) & (both == 0), 0.0, gap / np.sqrt(both))
        freedom = both**2 / ((error**2 / (n - 1))[:, None] + error**2 / (n - 1))
    p = 2 * special.stdtr(np.where(both == 0, 1, freedom), -np.abs(t))
    return _tallied((p <= samples.significance) & (t > 0), p, t)


def scott_knott(samples: Samples, parametric: bool) -> Verdict:
    scores = samples.scores
    if parametric:
        centres, effects, least = np.nanmean(scores, axis=1), cohens_d(scores), NEGLIGIBLE_D
    else:
        centres, effects, least = (
            np.nanmedian(scores, axis=1),
            Ranks(scores).delta,
            NEGLIGIBLE_DELTA,
        )
    groups = np.zeros(len(scores), np.intp)
    order = np.argsort(-centres, kind="stable").tolist()
    for group, members in enumerate(_divided(order, centres, np.abs(effects) >= least)):
        groups[members] = group
    return Verdict(groups[:, None] < groups, statistic=effects, merit=centres)


def _divided(
    order: list[int], centres: Floats, apart: NDArray[np.bool_]
) -> Iterator[Sequence[int]]:
    """Split where the sum of squares between the two sides is largest, until none is apart."""
    waiting = [order]
    while waiting:
        members = waiting.pop()
        own, n = centres[members], len(members)
        if not apart[np.ix_(members, members)].any() or np.ptp(own) < 1e-12:
            yield members
            continue
        left = np.arange(1, n)
        between = np.cumsum(own - own.mean())[:-1] ** 2 * n / (left * (n - left))
        cut = int(between.argmax()) + 1
        waiting += [members[cut:], members[:cut]]
