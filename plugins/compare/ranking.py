"""Tests each two techniques on the metric, and puts them in groups."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from reducta.core.api import Paired, Row, Undefined
from reducta.plugins.compare.scoring import Trial
from reducta.plugins.compare.settings import Settings


@dataclass(frozen=True)
class Ranking:
    rows: list[Row]
    """Best first."""
    pairs: list[Row]


def holm(ps: Sequence[float | None]) -> list[float | None]:
    """Holm's step-down adjustment. A test that could not be made does not count."""
    known = sorted((p, at) for at, p in enumerate(ps) if p is not None)
    adjusted: list[float | None] = [None] * len(ps)
    highest = 0.0
    for rank, (p, at) in enumerate(known):
        adjusted[at] = highest = max(highest, min(1.0, (len(known) - rank) * p))
    return adjusted


def test_pair(a: Trial, b: Trial, settings: Settings) -> tuple[float | None, float | None]:
    """The mean difference of the metric on the folds where both have it, and its p-value."""
    metric = settings.ranked_by.label
    both = [
        (x, y)
        for x, y in zip(a.by_fold[metric], b.by_fold[metric], strict=True)
        if not isinstance(x, Undefined) and not isinstance(y, Undefined)
    ]
    if not both:
        return None, None
    folds, rows = a.folds.folds, len(a.y)
    trained = fmean(rows - len(f.test) if f.train is None else len(f.train) for f in folds)
    first, second = np.array(both).T
    p = settings.test(Paired(first, second, fmean(len(f.test) for f in folds) / trained))
    return float((first - second).mean()), None if isinstance(p, Undefined) else p


def rank(trials: Sequence[Trial], settings: Settings) -> Ranking:
    metric = settings.ranked_by
    sign = 1 if metric.plugin.best == "high" else -1
    values = {t.name: value for t in trials if (value := t.values[metric.label]) is not None}
    ordered = sorted((t for t in trials if t.name in values), key=lambda t: -sign * values[t.name])
    couples = list(itertools.combinations(ordered, 2))
    tests = [test_pair(a, b, settings) for a, b in couples]
    pairs: list[Row] = []
    beats: set[tuple[str, str]] = set()
    for (a, b), (difference, p), adjusted in zip(
        couples, tests, holm([p for _, p in tests]), strict=True
    ):
        significant = None if adjusted is None else adjusted <= settings.significance
        if significant and difference:
            beats.add((a.name, b.name) if sign * difference > 0 else (b.name, a.name))
        names = {"technique_a": a.name, "technique_b": b.name}
        found = {"difference": difference, "p": p, "p_adjusted": adjusted}
        pairs.append({**names, **found, "significant": significant})
    wins, losses = Counter(a for a, _ in beats), Counter(b for _, b in beats)
    rows: list[Row] = []
    group, leader = 0, None
    for name in (trial.name for trial in ordered):
        if leader is None or (leader, name) in beats:
            group, leader = group + 1, name
        ties = len(ordered) - 1 - wins[name] - losses[name]
        record = {"wins": wins[name], "ties": ties, "losses": losses[name]}
        rows.append({"technique": name, "value": values[name], "group": group, **record})
    rows += [{"technique": trial.name} for trial in trials if trial.name not in values]
    return Ranking(rows, pairs)
