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
        kinds = {"bars": _bars, "intervals": _intervals, "lines": _lines, "heatmap": _heatmap}
        drawn = kinds[chart.kind](axes, chart)
        axes.set(xlabel=_label(chart.x_title), ylabel=_label(chart.y_title))
        names = [_label(series.name) for series in chart.series] if len(drawn) > 1 else []
        drawn = drawn[: len(names)]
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
    return [
        axes.plot(_floats(series.x), _floats(series.y), color=_colour(at), linewidth=1.5)[0]
        for at, series in enumerate(chart.series)
    ]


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
