"""Scores changes to code, and turns the scores into levels and rates.

The model is a logistic regression of whether a change needs a fix within the window. Its
coefficients have a normal prior that is centred on those in `prior.json`, which
`benchmarks/change_risk.py` fits on public repositories. A project's rate of fixes drifts, so a
second regression on the score alone, which favours recent changes, turns scores into rates.
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from reducta.core.learning.arrays import Floats, Ints, Mask
from reducta.core.learning.statistics.logistic.ridge import fit_logistic

PRIOR_PATH = Path(__file__).with_name("prior.json")

LOW, USUAL, HIGH = range(3)
CUT_QUANTILES = (0.4, 0.9)
"""Of recent changes to code, 40% score below `usual`, and 10% are `high`."""
RECENT_CHANGES = 300
MIN_CHANGES = 50
"""With fewer earlier changes to code, the shipped cuts and rates are used as they are."""
SLOPE_PRECISION, INTERCEPT_PRECISION = 100.0, 5.0
HALF_LIFE = 100
"""In the calibration, a change's weight halves with every so many later ones."""
NEUTRAL_LINE_AGE = 180
"""The age in days that stands in where a change replaces no line."""
MIN_STEP, MAX_FITS = 25, 40
"""A replay fits the model anew after at least so many changes, and at most so often."""

Columns = Mapping[str, Floats]


@dataclass(frozen=True)
class ChangePrior:
    """Holds what was learned from other projects, with fixes counted for `window` days.

    `means` and `slopes` are by attribute. `cuts`, the `rates` by level and `base_rate` are those
    of the projects' first changes, and serve a project that has too few of its own.
    """

    learned_from: list[str]
    window: int
    means: dict[str, float]
    slopes: dict[str, float]
    intercept: float
    cuts: list[float]
    rates: list[float]
    base_rate: float

    @classmethod
    def load(cls) -> ChangePrior:
        """Returns the shipped prior."""
        return cls(**json.loads(PRIOR_PATH.read_text(encoding="utf-8")))


class Ratings(NamedTuple):
    """Holds an entry for each of some changes in each array."""

    score: Floats
    """The log odds of needing a fix, relative to an average change."""
    level: Ints
    rate: Floats
    """The estimated share of the changes at that level that need a fix."""
    base_rate: Floats
    """The same share for all changes to code."""


def attributes(commits: Columns) -> dict[str, Floats]:
    """Returns the values of the model's attributes, by name.

    Args:
        commits: The columns of `rows: commits`, for changes to code.
    """
    return {
        "log_code_added": np.log1p(commits["code_added"]),
        "log_code_files": np.log1p(commits["code_files"]),
        "young_share": commits["young_lines"] / (1 + commits["changed_lines"]),
        "log_line_age": np.log1p(np.nan_to_num(commits["line_age"], nan=NEUTRAL_LINE_AGE)),
        "log_fixed_lines": np.log1p(commits["fixed_lines"]),
        "log_file_lines": np.log1p(commits["file_lines"]),
        "log_recent_fixes": np.log1p(commits["recent_fixes"]),
    }


def changes_code(commits: Columns) -> Mask:
    """Returns which changes the model rates: those that edit product code and are no sweep.

    Args:
        commits: The columns of `rows: commits`.
    """
    return np.asarray((commits["code_files"] > 0) & (commits["sweep"] == 0))


def is_traceable(commits: Columns) -> Mask:
    """Returns which changes add enough, beside what they remove, for fixes to show their risk.

    A fix is traced only to added lines, so a deletion or a rename never seems to need one.

    Args:
        commits: The columns of `rows: commits`.
    """
    added = commits["code_added"]
    return np.asarray((added > 0) & (2 * added >= commits["changed_lines"]))


class ChangeRater:
    """Rates each of a project's changes to code from what was known before it.

    Args:
        commits: The columns of `rows: commits`, for changes to code, in order of time.
        prior: What was learned from other projects.
    """

    def __init__(self, commits: Columns, prior: ChangePrior) -> None:
        self.commits, self.prior = commits, prior
        values = attributes(commits)
        self.X = np.column_stack([values[name] - prior.means[name] for name in prior.slopes])
        self.traceable = is_traceable(commits)

    def replay(self, count: int) -> list[Ratings]:
        """Returns the ratings of the first changes, in runs that each share one fitted model.

        Args:
            count: How many changes to rate.
        """
        step = max(MIN_STEP, -(-count // MAX_FITS))
        return [self.rate(start, min(start + step, count)) for start in range(0, count, step)]

    def rate(self, start: int, stop: int) -> Ratings:
        """Returns the ratings of a run of changes, from the changes before it.

        A change that is not traceable is never low, and has NaN for a rate unless it is high.

        Args:
            start: The position of the first change to rate.
            stop: The position after the last.
        """
        prior = self.prior
        slopes, cuts = np.array(list(prior.slopes.values())), np.array(prior.cuts)
        rates, base_rate = np.array(prior.rates), prior.base_rate
        if start >= MIN_CHANGES:
            slopes, intercept, scale = self._fit(start, slopes)
            span = slice(max(0, start - RECENT_CHANGES), start)
            recent = self.X[span] @ slopes
            cuts = np.quantile(recent, CUT_QUANTILES)
            levels, chances = assign_levels(recent, cuts), expit(intercept + scale * recent)
            # If scores tie, no recent change may be at a level, which then has the rate at its cut.
            rates = expit(intercept + scale * cuts[[0, 0, 1]])
            rated = self.traceable[span] | (levels == HIGH)
            for level in np.unique(levels[rated]):
                rates[level] = chances[rated & (levels == level)].mean()
            base_rate = chances.mean()
        scores = self.X[start:stop] @ slopes
        levels = assign_levels(scores, cuts)
        rated = self.traceable[start:stop] | (levels == HIGH)
        levels, rates = np.where(rated, levels, USUAL), np.where(rated, rates[levels], np.nan)
        return Ratings(scores, levels, rates, np.full(scores.size, base_rate))

    def _fit(self, start: int, prior_slopes: Floats) -> tuple[Floats, float, float]:
        """Returns the slopes of the score, and the intercept and the scale that calibrate it.

        They are fitted to the changes whose windows had closed before the one at `start`.
        """
        faults, now = self.commits["window_faults"], self.commits["time"][start]
        known = np.flatnonzero((self.commits["window_end"] < now) & ~np.isnan(faults))
        X, y = self.X[known], (faults[known] > 0).astype(float)
        intercept, slopes = _fit_near(X, y, np.ones(y.size), self.prior.intercept, prior_slopes)
        recency = 0.5 ** (np.arange(y.size)[::-1] / HALF_LIFE)
        intercept, (scale,) = _fit_near((X @ slopes)[:, None], y, recency, intercept, np.ones(1))
        return slopes, intercept, scale


def _fit_near(
    X: Floats, y: Floats, weights: Floats, intercept: float, slopes: Floats
) -> tuple[float, Floats]:
    """Fits a logistic regression whose prior is centred on the given coefficients."""
    return fit_logistic(
        X,
        y,
        weights,
        np.append(intercept, slopes),
        penalty=SLOPE_PRECISION,
        prior_slope=slopes,
        intercept_penalty=INTERCEPT_PRECISION,
        prior_intercept=intercept,
    )


def assign_levels(scores: Floats, cuts: Floats) -> Ints:
    """Returns the level of each score. One that equals a cut is `usual`.

    Args:
        scores: The scores.
        cuts: The lowest and the highest score that are `usual`.
    """
    scores, cuts = scores.round(9), cuts.round(9)
    return np.select([scores < cuts[0], scores > cuts[1]], [LOW, HIGH], USUAL)
