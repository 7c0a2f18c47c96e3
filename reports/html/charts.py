"""Draws a chart's data as inline SVG."""

from __future__ import annotations

import io
import re
import warnings
from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from reducta.core.result import Chart
from reducta.spec.diagnostics import printable

# Okabe and Ito's colours, which colour-blind readers can tell apart, and then three more.
COLOURS = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"),
    *("#8c8c8c", "#332288", "#999933", "#882255"),
)
LONGEST_LABEL = 42

_STYLE: dict[Any, Any] = {
    "text.parse_math": False,
    "svg.fonttype": "none",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#999999",
    "axes.axisbelow": True,
    "grid.color": "#e4e4e4",
    "legend.frameon": False,
}


def svg(chart: Chart, name: str) -> str:
    """`name` must be unique in the page. The same chart always gives the same bytes."""
    style: dict[Any, Any] = {**matplotlib.rcParamsDefault, **_STYLE, "svg.hashsalt": name}
    style.pop("backend")
    with matplotlib.rc_context(style), warnings.catch_warnings(action="ignore"):
        figure = Figure(figsize=(6.4, _height(chart)), layout="constrained")
        axes = figure.subplots()
        drawn = _KINDS[chart.kind](axes, chart)
        axes.set(xlabel=_label(chart.x_title, 70), ylabel=_label(chart.y_title, 60))
        named = [(a, _label(s.name)) for a, s in zip(drawn, chart.series, strict=False) if s.name]
        named = named if len(drawn) > 1 else []
        drawn, names = [artist for artist, _ in named], [name for _, name in named]
        for mark, value in chart.marks.items():
            drawn.append(axes.axvline(value, color="#555555", linestyle="--", linewidth=1))
            names.append(_label(mark))
        if names:
            across = 1 if max(map(len, names)) > 34 else 2 if max(map(len, names)) > 20 else 3
            figure.legend(drawn, names, loc="outside lower center", ncols=across)
        file = io.StringIO()
        figure.savefig(
            file, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type"))
        )
    body = re.sub(r"<style.*?</style>", "", file.getvalue(), count=1, flags=re.DOTALL)
    view = re.findall(r'viewBox="[^"]*"', body)[0]
    inner = body[body.index(">", body.index("<svg")) + 1 :]
    return f"<svg {view}>" + re.sub(r'<g id="[^"]*"', "<g", inner)


def _height(chart: Chart) -> float:
    legend = 0.2 * (len(chart.series) // 2 + len(chart.marks))
    if chart.kind == "heatmap":
        return 1.7 + 0.3 * len(chart.series)
    if chart.kind in ("boxes", "ranks"):
        return 1.1 + 0.22 * len(chart.series) + 0.2 * bool(chart.marks)
    if chart.kind == "lines":
        return 4.0 + legend
    return 0.8 + len(chart.labels) * (0.14 + 0.11 * len(chart.series)) + legend


def _label(text: str, longest: int = LONGEST_LABEL) -> str:
    lines = map(printable, text.split("\n", 1))
    return "\n".join(t if len(t) <= longest else t[: longest - 1] + "\u2026" for t in lines)


def _floats(values: Sequence[float | None]) -> NDArray[np.float64]:
    return np.array(values, dtype=np.float64)


def _places(axes: Axes, chart: Chart) -> tuple[list[Any], float]:
    """Labels run down the side. For each series, where it stands beside each label."""
    count, labels = len(chart.series), np.arange(len(chart.labels))
    axes.set_yticks(labels, [_label(label) for label in chart.labels])
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")
    if chart.shares:
        axes.set_xlim(0, 1)
    return [labels + 0.8 * ((at + 0.5) / count - 0.5) for at in range(count)], 0.8 / count


def _colour(at: int) -> str:
    return COLOURS[at % len(COLOURS)]


def _bars(axes: Axes, chart: Chart) -> list[Any]:
    places, thickness = _places(axes, chart)
    return [
        axes.barh(place, np.nan_to_num(_floats(series.y)), thickness, color=_colour(at))
        for at, (series, place) in enumerate(zip(chart.series, places, strict=True))
    ]


def _intervals(axes: Axes, chart: Chart) -> list[Any]:
    drawn = []
    for at, (series, place) in enumerate(zip(chart.series, _places(axes, chart)[0], strict=True)):
        axes.hlines(place, _floats(series.low), _floats(series.high), color=_colour(at))
        drawn += axes.plot(_floats(series.y), place, "o", color=_colour(at), markersize=5)
    return drawn


def _lines(axes: Axes, chart: Chart) -> list[Any]:
    axes.grid()
    if chart.shares:
        axes.set(xlim=(-0.01, 1.01), ylim=(-0.01, 1.01))
    drawn: list[Any] = []
    for at, series in enumerate(chart.series):
        x, y, colour = _floats(series.x), _floats(series.y), _colour(at)
        if series.low:
            band = _floats(series.low), _floats(series.high)
            axes.fill_between(x, *band, color=colour, alpha=0.15, linewidth=0)
        if series.style == "columns":
            drawn.append(axes.stairs(y, x, fill=True, color=colour, alpha=0.6))
        elif series.style == "points":
            drawn += axes.plot(x, y, "o", color=colour, markersize=3.5, alpha=0.7, mew=0)
        else:
            dashes = "--" if series.style == "dashed" else "-"
            drawn += axes.plot(x, y, dashes, color=colour, linewidth=1.5)
    return drawn


def _row_each(axes: Axes, chart: Chart) -> None:
    count = len(chart.series)
    axes.set_yticks(range(count), [_label(series.name) for series in chart.series])
    axes.set_ylim(count - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")


def _boxes(axes: Axes, chart: Chart) -> list[Any]:
    _row_each(axes, chart)
    before = None
    for at, series in enumerate(chart.series):
        least, low, median, high, most = _floats(series.y)
        colour = _colour(series.group - 1) if series.group else "#8c8c8c"
        axes.hlines(at, least, most, color=colour, linewidth=1)
        axes.barh(at, high - low, 0.6, left=low, color=colour).patches[0].sticky_edges.x.clear()
        axes.vlines(median, at - 0.38, at + 0.38, color="#1d2430", linewidth=1.5)
        if not at or series.group != before:
            axes.axhline(at - 0.5, color="#999999", linewidth=0.6, visible=bool(at))
            name = f"group {series.group}" if series.group else "baseline"
            axes.text(1.02, at, name, transform=axes.get_yaxis_transform(), va="center")
        before = series.group
    return []


def _ranks(axes: Axes, chart: Chart) -> list[Any]:
    """A critical-difference diagram, with a row a technique so that many fit."""
    _row_each(axes, chart)
    ranks, reach = _floats([series.y[0] for series in chart.series]), chart.reach or 0.0
    axes.axvspan(ranks[0], ranks[0] + reach, color=COLOURS[0], alpha=0.1, linewidth=0)
    axes.plot(ranks, range(len(ranks)), "o", color=COLOURS[0], markersize=5)
    last = np.searchsorted(ranks, ranks + reach, side="right") - 1
    cliques = [(i, j) for i, j in enumerate(last) if j > i and (not i or j > last[i - 1])]
    beside = axes.get_yaxis_transform()
    for at, ends in enumerate(cliques):
        x = 1.025 + 0.018 * at
        axes.plot([x, x], ends, transform=beside, color="#1d2430", linewidth=2, clip_on=False)
    axes.set_xlim(0.8, len(ranks) + 0.2)
    return []


def _heatmap(axes: Axes, chart: Chart) -> list[Any]:
    """Red is more than expected and blue less; the cells hold their counts."""
    shades = np.array([_floats(series.y) for series in chart.series])
    reach = max(chart.reach or 0, float(np.abs(shades).max())) or 1.0
    shading = matplotlib.colormaps["RdBu_r"].resampled(21)
    mesh = axes.pcolormesh(shades, cmap=shading, vmin=-reach, vmax=reach, edgecolors="white")
    for row, series in enumerate(chart.series):
        for column, count in enumerate(series.x):
            colour = "white" if abs(shades[row, column]) > 0.6 * reach else "#1d2430"
            place = {"ha": "center", "va": "center", "color": colour, "fontsize": 8}
            axes.text(column + 0.5, row + 0.5, f"{count or 0:,.0f}", place)
    labels = [_label(label, 20) for label in chart.labels]
    slant = {"rotation": 30, "ha": "right"} if len(labels) * max(map(len, labels)) > 45 else {}
    axes.set_xticks(np.arange(len(labels)) + 0.5, labels, minor=False, **slant)
    axes.set_yticks(np.arange(len(shades)) + 0.5, [_label(s.name, 24) for s in chart.series])
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    bar = axes.figure.colorbar(mesh, label="observed less expected share", aspect=14)
    if bar.solids:
        bar.solids.set(rasterized=False, edgecolor="face")
    return []


_KINDS = {
    "bars": _bars,
    "intervals": _intervals,
    "lines": _lines,
    "heatmap": _heatmap,
    "boxes": _boxes,
    "ranks": _ranks,
}
