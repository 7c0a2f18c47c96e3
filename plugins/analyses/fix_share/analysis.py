"""Counts changes and fixes by period, and tests the latest span against the one before it."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import date, timedelta
from itertools import combinations

import numpy as np

from reducta.core import api
from reducta.core.api import Finding, Row, Series
from reducta.core.learning.arrays import Floats, Ints, Mask
from reducta.core.learning.statistics.proportions import wilson_interval
from reducta.plugins.analyses.fix_share.findings import describe
from reducta.plugins.analyses.fix_share.settings import FixShareSettings

PERIODS = 6
"""A span is cut into so many periods."""
SPANS_SHOWN = 4
FEWEST_CHANGES = 20
"""Both spans need so many changes."""
SHORTEST_SPAN = 42
"""In a young history, spans are not shortened below this, so that a period holds a whole week."""
STYLE_SHIFT = 0.3


def analyse(
    seconds: Floats, is_fix: Mask, has_style: Mask, settings: FixShareSettings
) -> api.Result:
    """Returns the trend of one part.

    Args:
        seconds: The time of each change, since 1970.
        is_fix: Whether each is a fix.
        has_style: Whether its message follows the convention that `style` names.
        settings: The settings of the analysis.
    """
    if not len(seconds):
        return api.Result(findings=[Finding("There are no changes to count.", "answer")])
    days = (seconds // api.DAY).astype(int)
    last_day, ages = date(1970, 1, 1) + timedelta(int(days.max())), days.max() - days
    span = choose_span(ages, settings.span)
    # Period 0 is the latest. A period holds the ages from its edge up to the next edge.
    edges = np.arange(SPANS_SHOWN * PERIODS + 1) * span // PERIODS
    changes, fixes, styled = (
        np.histogram(chosen + 0.5, edges)[0] for chosen in (ages, ages[is_fix], ages[has_style])
    )

    def rows(step: int) -> list[Row]:
        """Returns a row for each run of so many periods within the history, from the earliest."""
        starts = [start for start in range(0, len(changes), step) if edges[start] <= ages.max()]
        return [
            _counts(
                last_day - timedelta(int(min(edges[start + step] - 1, ages.max()))),
                last_day - timedelta(int(edges[start])),
                int(changes[start : start + step].sum()),
                int(fixes[start : start + step].sum()),
            )
            for start in reversed(starts)
        ]

    spans, periods = rows(PERIODS), rows(1)
    summary = {"direction": "too few", "share": spans[-1]["share"], "days": span}
    style_shares: list[float] = []
    if _has_enough(ages, span):
        latest, before = slice(PERIODS), slice(PERIODS, 2 * PERIODS)
        style_shares = [
            float(styled[part].sum() / changes[part].sum()) for part in (before, latest)
        ]
        p = permutation_test(fixes[: 2 * PERIODS], changes[: 2 * PERIODS])
        summary |= {"direction": "unclear", "before": spans[-2]["share"], "p": p}
        if abs(style_shares[1] - style_shares[0]) >= STYLE_SHIFT:
            summary["direction"] = "not comparable"
        elif p <= settings.significance:
            summary["direction"] = "rising" if summary["share"] > summary["before"] else "falling"
    return api.Result(
        tables={"spans": spans, "periods": periods, "summary": [summary]},
        findings=describe(summary, spans, style_shares),
        charts=[_chart(periods, spans)] if style_shares and fixes.any() else [],
        highlight=api.Highlight(table="spans", percentages=["share"], title="The share of fixes"),
    )


def _has_enough(ages: Ints, span: int) -> bool:
    """Tells whether the last two spans have enough changes to compare."""
    return bool(np.histogram(ages + 0.5, [0, span, 2 * span])[0].min() >= FEWEST_CHANGES)


def choose_span(ages: Ints, wanted: int) -> int:
    """Returns the days in a span. Which changes are fixes plays no part in the choice.

    Args:
        ages: The days from each change to the last one.
        wanted: The span that the settings ask for.
    """
    half = max(int(ages.max()) // 2 + 1, min(SHORTEST_SPAN, wanted))
    choices = (min(wanted, half), min(2 * wanted, half))
    return next((span for span in choices if _has_enough(ages, span)), wanted)


def permutation_test(fixes: Ints, changes: Ints) -> float:
    """Returns the two-sided p-value for a difference between the halves of a series of periods.

    The statistic is the chi-squared of the two halves' shares. It is computed for every way to
    divide the periods into halves, so the test is exact however much the periods vary.

    Args:
        fixes: The fixes in each of an even number of periods.
        changes: The changes in each.
    """
    halves = np.array(list(combinations(range(len(changes)), len(changes) // 2)))
    total, in_half = changes.sum(), changes[halves].sum(axis=1)
    excess = fixes[halves].sum(axis=1) * total - in_half * fixes.sum()
    statistics = excess.astype(float) ** 2 / np.maximum(in_half * (total - in_half), 1)
    return float(np.mean(statistics >= statistics[0]))


def _counts(first_day: date, last_day: date, changes: int, fixes: int) -> Row:
    share = fixes / changes if changes else None
    days = {"first_day": first_day, "last_day": last_day}
    return {**days, "changes": changes, "fixes": fixes, "share": share}


def _chart(periods: Sequence[Row], spans: Sequence[Row]) -> api.Chart:
    def middle(row: Row) -> date:
        day: date = row["first_day"] + (row["last_day"] - row["first_day"]) // 2
        return day

    counted = [row for row in periods if row["changes"]]
    intervals = [wilson_interval(row["fixes"], row["changes"]) for row in counted]
    each = Series(
        name="each period, with its 95% interval",
        x=[middle(row).toordinal() for row in counted],
        y=[100 * row["share"] for row in counted],
        low=[100 * low for low, _ in intervals],
        high=[100 * high for _, high in intervals],
    )
    compared = Series(name="the two spans that are compared", y=[], style="dashed")
    for row in spans[-2:]:
        places = [
            x for x in each.x if row["first_day"].toordinal() <= x <= row["last_day"].toordinal()
        ]
        compared.x += [places[0], places[-1], None]
        compared.y += [100 * row["share"], 100 * row["share"], None]
    return api.Chart(
        kind="lines",
        title="The share of changes that are fixes",
        series=[each, compared],
        labels=[f"{middle(row):%b %Y}" for row in counted],
        y_title="% of changes",
        highlight=True,
    )
