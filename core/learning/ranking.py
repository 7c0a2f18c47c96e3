"""Puts techniques in order and in groups, by any test."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import special

from reducta.core.learning.effects import Ranks, cohens_d, magnitude
from reducta.core.plugin import Samples, Test, Verdict
from reducta.core.result import Chart, Row, Series
from reducta.core.settings.techniques import Choice, choice
from reducta.core.wording import figure

Floats = NDArray[np.float64]

MOST_DRAWN = 40


def interval(values: Floats, share: float, significance: float) -> float | None:
    """Half the width of the t interval of a mean, corrected by `share` as `corrected_t` is."""
    values = values[~np.isnan(values)]
    if len(values) < 2:
        return None
    error = math.sqrt((1 / len(values) + share) * values.var(ddof=1))
    return float(special.stdtrit(len(values) - 1, 1 - significance / 2)) * error


def five_numbers(values: Floats) -> list[float | None]:
    return list(np.nanquantile(values, [0.05, 0.25, 0.5, 0.75, 0.95]).round(6).tolist())


def across_test(techniques: int, projects: int, significance: float, bounded: bool) -> Choice[Test]:
    """Wilcoxon's, unless no result could survive Holm's correction, or scales differ."""
    least_p = math.comb(techniques, 2) * 2.0 ** (1 - projects)
    return choice(Test, "wilcoxon" if bounded and least_p <= significance / 4 else "friedman")


@dataclass(frozen=True)
class Ranking:
    """Of techniques that each have a value, and at least one score."""

    names: Sequence[str]
    values: Floats
    samples: Samples
    """Their scores, with the sign turned where lower is better."""
    sign: int
    test: Choice[Test]

    @cached_property
    def verdict(self) -> Verdict:
        if not self.names:
            return Verdict(np.zeros((0, 0), dtype=bool))
        verdict: Verdict = self.test(self.samples)
        return verdict

    @cached_property
    def order(self) -> list[int]:
        """Best first, but none above one that the test says is better. Equals stay as written."""
        values = self.sign * self.values
        merit = values if self.verdict.merit is None else self.verdict.merit
        waiting = np.lexsort((-values.round(12), -merit.round(12))).tolist()
        if self.verdict.merit is not None:
            return list(waiting)
        order, losses = [], self.verdict.ahead.sum(axis=0)
        while waiting:
            order.append(waiting.pop(int(np.argmax(losses[waiting] == 0))))
            losses = losses - self.verdict.ahead[order[-1]]
        return order

    @cached_property
    def groups(self) -> dict[int, int]:
        """A new group starts with a technique that is worse than the group's first."""
        groups: dict[int, int] = {}
        leader = None
        for at in self.order:
            new = leader is None or bool(self.verdict.ahead[leader, at])
            groups[at] = new + (0 if leader is None else groups[leader])
            leader = at if new else leader
        return groups

    @property
    def tested(self) -> bool:
        """Whether there were scores enough to test any two."""
        found = self.verdict.statistic if self.verdict.p is None else self.verdict.p
        return found is not None and not np.isnan(found[~np.eye(len(found), dtype=bool)]).all()

    def tally(self, at: int) -> dict[str, int]:
        wins, losses = int(self.verdict.ahead[at].sum()), int(self.verdict.ahead[:, at].sum())
        ties = len(self.names) - 1 - wins - losses
        return {"group": self.groups[at], "wins": wins, "ties": ties, "losses": losses}

    @cached_property
    def delta(self) -> Floats:
        """Cliff's delta, above zero where the row is better."""
        return Ranks(self.samples.scores).delta

    def pairs(self) -> Iterator[tuple[int, int, Row]]:
        """Each two, the higher placed first, with the columns of `api.PAIR`."""
        if len(self.names) < 2:
            return
        verdict, nothing = self.verdict, np.full(self.delta.shape, np.nan)
        matrices = {
            "difference": self.values[:, None] - self.values,
            "statistic": nothing if verdict.statistic is None else verdict.statistic,
            "p": nothing if verdict.p is None else verdict.p,
            "p_adjusted": nothing if verdict.p_adjusted is None else verdict.p_adjusted,
            "significant": verdict.ahead | verdict.ahead.T,
            "delta": self.delta,
            "a12": (self.delta + 1) / 2,
            "d": cohens_d(self.samples.scores),
        }
        cells = {name: matrix.tolist() for name, matrix in matrices.items()}
        for a, b in itertools.combinations(self.order, 2):
            row = {name: rows[a][b] for name, rows in cells.items()}
            if math.isnan(row["p"]) and math.isnan(row["statistic"]):
                row["significant"] = None
            yield a, b, {**row, "effect": magnitude(row["delta"])}

    def mean_ranks(self) -> Floats:
        """Over the columns where all have a score; 1 is the best."""
        scores = self.samples.scores[:, ~np.isnan(self.samples.scores).any(axis=0)].round(10)
        if not scores.size:
            return np.full(len(self.names), np.nan)
        signs = np.array([np.sign(scores - own).sum(axis=0).mean() for own in scores])
        return np.asarray((len(scores) + 1 + signs) / 2)

    def boxes(self, title: str, measure: str, scores: Floats | None = None) -> Chart:
        """`scores` are drawn in place of those that were tested."""
        scores = self.sign * self.samples.scores if scores is None else scores
        series = [
            Series(name=self.names[at], y=five_numbers(scores[at]), group=self.groups[at])
            for at in self.order[:MOST_DRAWN]
        ]
        title = f"{title}{self._which}. Whiskers reach from 5% to 95%"
        return Chart(kind="boxes", title=title, series=series, x_title=measure)

    def diagram(self, measure: str) -> list[Chart]:
        """The critical-difference diagram, where there are scores enough."""
        verdict = replace(self, test=choice(Test, "friedman")).verdict
        if verdict.critical_difference is None or verdict.merit is None:
            return []
        order = np.argsort(-verdict.merit, kind="stable")[:MOST_DRAWN]
        title = (
            f"Mean ranks{self._which}. A bar joins those within Nemenyi's critical difference, "
            f"{figure(verdict.critical_difference)}"
        )
        series = [Series(name=self.names[at], y=[-verdict.merit[at]]) for at in order]
        axis = f"mean rank on {measure}; 1 is the best"
        reach = verdict.critical_difference
        return [Chart(kind="ranks", title=title, series=series, x_title=axis, reach=reach)]

    @property
    def _which(self) -> str:
        return f", for the best {MOST_DRAWN}" if len(self.names) > MOST_DRAWN else ""
