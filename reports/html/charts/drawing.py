"""Draws a chart's data as inline SVG. The same chart always gives the same bytes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

from markupsafe import Markup

from reducta.core.results.result import Chart, Series
from reducta.reports.html.charts import heatmap, lines, rows, treemap
from reducta.reports.html.charts.svg import COLOURS, Canvas, LegendEntry, coord
from reducta.reports.html.text import to_html

MAX_ROWS = 60
MAX_COLUMNS = 18
MAX_POINTS = 2_000
MAX_MARKS = 10
MAX_VALUE = 1e300

_DRAWERS = {
    "bars": rows.draw_bars,
    "intervals": rows.draw_intervals,
    "boxes": rows.draw_boxes,
    "ranks": rows.draw_ranks,
    "lines": lines.draw_lines,
    "heatmap": heatmap.draw_heatmap,
    "tiles": treemap.draw_treemap,
}


@dataclass(frozen=True)
class Drawing:
    """Holds a chart as the page shows it.

    Args:
        title: The caption.
        svg: The picture.
        legend: The entries of its legend.
        omission: A sentence on what was too much to draw, or nothing.
    """

    title: str
    svg: Markup
    legend: Sequence[LegendEntry]
    omission: str


def draw(chart: Chart) -> Drawing:
    """Draws a chart, or as much of it as can be read.

    Args:
        chart: The chart's data.
    """
    title = f"{chart.part}: {chart.title}" if chart.part else chart.title
    limited = _limit(chart)
    if any(series.y for series in limited.series):
        canvas = _DRAWERS[chart.kind](limited)
    else:
        canvas = Canvas()
        canvas.title("There is nothing to draw.")
    svg = _svg(canvas, title) + (_svg(canvas.wide, title, "roomy") if canvas.wide else "")
    return Drawing(title, Markup(svg), canvas.legend, _describe_omission(chart, limited))


def _svg(canvas: Canvas, title: str, classes: str = "") -> str:
    view = f"0 0 {coord(canvas.width)} {coord(canvas.height)}"
    start = f'svg class="{classes}"' if classes else "svg"
    start += f' role="img" aria-label="{to_html(title)}" viewBox="{view}"'
    return f"<{start}>{''.join(canvas.shapes)}</svg>"


def _limit(chart: Chart) -> Chart:
    """Returns no more than can be read, in lists of the lengths that the kind of chart needs."""
    labels = chart.labels[: MAX_COLUMNS if chart.kind == "heatmap" else MAX_ROWS]
    if chart.kind == "lines":
        # They name its points, so they are of no use once a series is thinned.
        labels = chart.labels if len(chart.labels) <= MAX_POINTS else []
    elif chart.kind == "tiles":
        # It merges its smallest tiles itself.
        labels = chart.labels
    max_series = MAX_ROWS if chart.kind in ("heatmap", "boxes", "ranks") else COLOURS
    length = {"lines": None, "boxes": 5, "ranks": 1}.get(chart.kind, len(labels))
    marks = [(name, value) for name, value in chart.marks.items() if _finite(value) is not None]
    series = [_resize(series, length) for series in chart.series[:max_series]]
    update = {"labels": labels, "series": series, "marks": dict(marks[:MAX_MARKS])}
    return chart.model_copy(update=update | {"reach": _finite(chart.reach)})


def _resize(series: Series, length: int | None) -> Series:
    """Cuts or pads a series to `length`. Without a length, a long series is thinned evenly."""
    step = 1 if length is not None else math.ceil(len(series.y) / MAX_POINTS) or 1
    update = {}
    for name in ("x", "y", "low", "high"):
        values = [_finite(value) for value in getattr(series, name)[:length:step]]
        update[name] = values + [None] * ((length or 0) - len(values))
    return series.model_copy(update=update)


def _finite(value: float | None) -> float | None:
    return value if value is not None and abs(value) <= MAX_VALUE else None


def _describe_omission(chart: Chart, limited: Chart) -> str:
    counts = {
        "labels": (len(limited.labels), len(chart.labels)),
        "series": (len(limited.series), len(chart.series)),
    }
    if chart.kind == "lines":
        kept, given = (sum(len(s.y) for s in c.series[:COLOURS]) for c in (limited, chart))
        counts["points"] = (kept, given)
    facts = [f"{kept:,} of {n:,} {noun}" for noun, (kept, n) in counts.items() if kept < n]
    return f"Only {' and '.join(facts)} are drawn." if facts else ""
