"""Tests of scores that were made on the same folds, records or projects."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy import special, stats

from reducta.core.api import Samples, Verdict, counted, figure, p_value

Floats = NDArray[np.float64]
Found = tuple[Floats, Floats]

EXACT_PAIRS = 25


def holm(p: Floats) -> Floats:
    """Holm's step-down adjustment. A test that could not be made is NaN, and does not count."""
    order = np.argsort(p, kind="stable")[: np.count_nonzero(~np.isnan(p))]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted


def _each_pair(samples: Samples, test: Callable[[Floats], Found]) -> Verdict:
    """`test` gives a signed statistic and a p-value for each row of differences."""
    scores, k = samples.scores, len(samples.scores)
    statistic, p, adjusted = np.full((3, k, k), np.nan)
    with np.errstate(invalid="ignore", divide="ignore"):
        for a in range(k - 1):
            # Rounded, so that equal scores are equal however they were summed.
            scale = max(1.0, np.nanmax(np.abs(scores[a]), initial=0))
            found = test(((scores[a] - scores[a + 1 :]) / scale).round(10))
            statistic[a, a + 1 :], p[a, a + 1 :] = found
    upper = np.triu_indices(k, 1)
    adjusted[upper] = holm(p[upper])
    statistic.T[upper], p.T[upper], adjusted.T[upper] = -statistic[upper], p[upper], adjusted[upper]
    return Verdict((adjusted <= samples.significance) & (statistic > 0), p, adjusted, statistic)


def corrected_t(samples: Samples, share: float) -> Verdict:
    def test(differences: Floats) -> Found:
        n = np.count_nonzero(~np.isnan(differences), axis=1)
        mean = np.nansum(differences, axis=1) / n
        deviations = (differences - mean[:, None]).round(14)
        variance = np.nansum(deviations**2, axis=1) / (n - 1)
        t = np.where(mean == 0, 0.0, mean / np.sqrt((1 / n + share) * variance))
        t[n < 2] = np.nan
        return t, 2 * special.stdtr(n - 1, -np.abs(t))

    return _each_pair(samples, test)


def wilcoxon(samples: Samples) -> Verdict:
    def test(differences: Floats) -> Found:
        untested = np.isnan(differences).all(axis=1)
        sizes = np.where(np.nan_to_num(differences) == 0, np.inf, np.abs(differences))
        ranks = stats.rankdata(sizes, axis=1) * np.isfinite(sizes)
        signed = (ranks * np.sign(np.nan_to_num(differences))).sum(axis=1)
        z = np.nan_to_num(signed / np.sqrt((ranks**2).sum(axis=1)))
        p = 2 * special.ndtr(-np.abs(z))
        for row in np.flatnonzero(np.count_nonzero(ranks, axis=1) <= EXACT_PAIRS):
            doubled = (2 * np.sort(ranks[row][ranks[row] > 0])).astype(int)
            smaller = round(doubled.sum() / 2 - abs(signed[row]))
            p[row] = min(1.0, 2 * _sums_up_to(tuple(doubled))[smaller])
        z[untested] = p[untested] = np.nan
        return z, p

    return _each_pair(samples, test)


@lru_cache(1024)
def _sums_up_to(ranks: tuple[int, ...]) -> Floats:
    """The chance that a random subset of the ranks sums to at most each number."""
    ways = np.zeros(sum(ranks) + 1)
    ways[0] = 1
    for rank in ranks:
        ways[rank:] = ways[rank:] + ways[:-rank]
    return np.cumsum(ways) / 2.0 ** len(ranks)


def friedman(samples: Samples) -> Verdict:
    scores = samples.scores[:, ~np.isnan(samples.scores).any(axis=0)]
    k, n = scores.shape
    if k < 2 or n < 2:
        return Verdict(np.zeros((k, k), dtype=bool), np.full((k, k), np.nan))
    ranks = stats.rankdata(-scores.round(10), axis=0)
    means = ranks.mean(axis=1)
    # This form has the correction for ties built in.
    spread = float(((ranks - (k + 1) / 2) ** 2).sum())
    chi2 = (k - 1) * n**2 * float(((means - (k + 1) / 2) ** 2).sum()) / spread if spread else 0.0
    p = float(special.chdtrc(k - 1, chi2))
    error = math.sqrt(k * (k + 1) / (6 * n))
    z = (means - means[:, None]) / error
    critical = error * stats.studentized_range.ppf(1 - samples.significance, k, np.inf) / 2**0.5
    adjusted = _range_beyond(np.abs(z) * 2**0.5, k).clip(min=p * (p > samples.significance))
    remark = (
        f"Friedman's test of {counted(n, 'ranking')} gives chi-square {figure(chi2, 5)} "
        f"({p_value(p)}); Nemenyi's critical difference is {figure(critical, 4)}."
    )
    ahead = (z * error > critical) & (p <= samples.significance)
    return Verdict(ahead, 2 * special.ndtr(-np.abs(z)), adjusted, z, -means, critical, remark)


def _range_beyond(widths: Floats, k: int) -> Floats:
    """The chance that k normal values range wider; SciPy's takes a millisecond for each width."""
    distinct, places = np.unique(widths.round(12), return_inverse=True)
    least, step = np.linspace(-12, 9, 421, retstep=True)
    above = special.ndtr(-least)
    within = np.array([(above - special.ndtr(-least - width)) ** (k - 1) for width in distinct])
    beyond = k * step * (above ** (k - 1) - within) @ stats.norm.pdf(least)
    found: Floats = beyond.clip(0, 1)[places].reshape(widths.shape)
    return found
