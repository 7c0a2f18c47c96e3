"""Draws treemaps: a tile for each path, nested by folder, with an area and a colour."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from reducta.core.results.result import Chart
from reducta.core.wording import counted, percent
from reducta.reports.html.charts import svg
from reducta.reports.html.charts.scales import round_ticks
from reducta.reports.html.charts.svg import Canvas, LegendEntry, format_number
from reducta.reports.html.charts.text_layout import (
    FONT_SIZE,
    LINE_HEIGHT,
    breaks_a_word,
    text_width,
    wrap,
)

NARROW, WIDE = (366, 480), (1000, 520)
"""The width and height of the layouts for a phone and for a large screen."""
SMALLEST_TILE = 1 / 900
"""Smaller shares of the map are merged within their folder, which bounds the size of a page."""
SHADES = 5
LEAST_TOP_SHARE = 0.5
"""A scale of shares reaches at least this, so that a small share never gets the strongest shade."""
HEADER, PADDING = 15, 2
MAX_DEPTH = 40
LABEL_SCALE = 10 / FONT_SIZE
"""`chart.css` writes the names of tiles in 10 pixels."""
SHORTEST_LABEL, MAX_LINES = 72, 3

_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=-)")


class Rectangle(NamedTuple):
    """Holds a place on the map, in pixels."""

    x: float
    y: float
    width: float
    height: float


@dataclass
class _Tile:
    """Represents a file, a folder, or several small files and folders that are drawn as one."""

    name: str
    path: str
    files: int = 0
    size: float = 0
    total: float = 0
    """The sum of size times value over its files."""
    children: dict[str, _Tile] = field(default_factory=dict)

    @property
    def value(self) -> float:
        return self.total / self.size

    def include(self, files: int, size: float, total: float) -> None:
        self.files, self.size, self.total = self.files + files, self.size + size, self.total + total


def draw_treemap(chart: Chart) -> Canvas:
    """Draws the map twice: for a phone, and as the canvas's `wide` for a large screen.

    Args:
        chart: A chart of the kind `tiles`. Its labels are paths, and its series has their sizes
            in `x` and their values in `y`.
    """
    root, series = _Tile("", ""), chart.series[0]
    values = []
    for path, size, value in zip(chart.labels, series.x, series.y, strict=True):
        if size is not None and size > 0 and value is not None:
            _add_file(root, path, size, value)
            values.append(value)
    narrow, wide = (Canvas(height, width=width) for width, height in (NARROW, WIDE))
    ends = [0, LEAST_TOP_SHARE] if chart.shares else [0]
    ticks = [tick for tick, _ in round_ticks([*ends, *values], SHADES)]
    painter = _Painter(chart, ticks, root.size * SMALLEST_TILE)
    for canvas in (narrow, wide):
        canvas.add(*painter.contents(root, Rectangle(0, 0, canvas.width, canvas.height)))
    narrow.wide, narrow.legend = wide, painter.legend()
    return narrow


def _add_file(root: _Tile, path: str, size: float, value: float) -> None:
    *folders, name = path.split("/", MAX_DEPTH)
    tile = root
    tile.include(1, size, size * value)
    for step in (*(f"{folder}/" for folder in folders), name):
        if step not in tile.children:
            tile.children[step] = _Tile(step, tile.path + step)
        tile = tile.children[step]
        tile.include(1, size, size * value)


def squarify(sizes: Sequence[float], space: Rectangle) -> Iterator[Rectangle]:
    """Yields a rectangle for each size, which together fill a space and are nearly square.

    Each row lies along the shorter side of what is left, and takes tiles for as long as that
    improves its worst aspect ratio (Bruls, Huizing and van Wijk, 2000).

    Args:
        sizes: Positive numbers, best given from the largest.
        space: The rectangle to fill.
    """
    x, y, width, height = space
    start = 0
    while start < len(sizes):
        side, scale = min(width, height), width * height / sum(sizes[start:])
        row = [sizes[start] * scale]
        for size in sizes[start + 1 :]:
            if _worst_ratio([*row, size * scale], side) > _worst_ratio(row, side):
                break
            row.append(size * scale)
        thickness, offset = sum(row) / side, 0.0
        for length in (area / thickness for area in row):
            if width >= height:
                yield Rectangle(x, y + offset, thickness, length)
            else:
                yield Rectangle(x + offset, y, length, thickness)
            offset += length
        if width >= height:
            x, width = x + thickness, width - thickness
        else:
            y, height = y + thickness, height - thickness
        start += len(row)


def _worst_ratio(areas: Sequence[float], side: float) -> float:
    square = (sum(areas) / side) ** 2
    return max(max(areas) / square, square / min(areas))


def _name_within(name: str, place: Rectangle) -> str:
    """Returns the fullest label that fits a tile: across, on end, or cut short. It may be none."""
    x, y = place.x + place.width / 2, place.y + place.height / 2
    if min(place.width, place.height) < LINE_HEIGHT:
        return ""
    across, on_end = ((length - 2) / LABEL_SCALE for length in (place.width, place.height))
    stem = name.rpartition(".")[0] or name
    for text in (name, stem, _WORD_BREAK.sub(" ", stem)):
        lines = wrap(text, across, MAX_LINES + 1)
        room = min(place.height // LINE_HEIGHT, MAX_LINES)
        if len(lines) <= room and not breaks_a_word(text, across):
            return svg.label(lines, x, y, "over")
        if text_width(text) <= on_end:
            turn = f"translate({svg.coord(x)} {svg.coord(y)})rotate(-90)"
            return svg.element(
                "g", "", svg.label(wrap(text, on_end, 1), 0, 0, "over"), transform=turn
            )
    return svg.label(wrap(stem, across, 1), x, y, "over") if across >= SHORTEST_LABEL else ""


@dataclass(frozen=True)
class _Painter:
    """Yields the shapes of tiles."""

    chart: Chart
    ticks: Sequence[float]
    """The edges of the shades."""
    smallest: float
    """The least size that gets a tile of its own."""

    def legend(self) -> list[LegendEntry]:
        entries = [LegendEntry("", f"{self.chart.y_title}:")] if self.chart.y_title else []
        for low, high in pairwise(self.ticks):
            text = f"{self._value(low)} to {self._value(high)}"
            entries.append(LegendEntry(f"block {self._shade(low)}", text))
        return entries

    def contents(self, folder: _Tile, space: Rectangle) -> Iterator[str]:
        tiles = self._visible_children(folder)
        for tile, place in zip(tiles, squarify([t.size for t in tiles], space), strict=True):
            is_open = tile.children and min(place.width, place.height) > 6 * PADDING
            yield from self._folder(tile, place) if is_open else self._tile(tile, place)

    def _visible_children(self, folder: _Tile) -> list[_Tile]:
        """Returns a folder's tiles from the largest. Small ones of one shade become one tile."""
        tiles, small = [], dict[str, list[_Tile]]()
        for tile in folder.children.values():
            if tile.size >= self.smallest:
                tiles.append(tile)
            else:
                small.setdefault(self._shade(tile.value), []).append(tile)
        for members in small.values():
            merged = _Tile("", f"{folder.path}\u2026")
            for tile in members:
                merged.include(tile.files, tile.size, tile.total)
            merged.name = counted(merged.files, "small file")
            tiles.append(merged if members[1:] else members[0])
        # What is less than a pixel of the map cannot be seen, and would upset the arithmetic.
        visible = [tile for tile in tiles if tile.size > self.smallest / 1000]
        return sorted(visible, key=lambda tile: (-tile.size, tile.path))

    def _folder(self, folder: _Tile, place: Rectangle) -> Iterator[str]:
        name = folder.name
        while len(folder.children) == 1 and (only := next(iter(folder.children.values()))).children:
            folder, name = only, name + only.name
        if folder.size < 4 * self.smallest:
            yield from self._tile(folder, place)
            return
        x, y, width, height = place
        has_header = width >= 48 and height >= 3 * HEADER
        top = HEADER + 1 if has_header else PADDING
        shapes = svg.box(x + 0.5, y + 0.5, x + width - 0.5, height - 1, "folder")
        if has_header:
            shapes += svg.label(wrap(name, width - 8, 1), x + 4, y + HEADER / 2 + 1, "name")
        yield svg.element("g", "", shapes, self._tip(folder))
        inside = Rectangle(x + PADDING, y + top, width - 2 * PADDING, height - top - PADDING)
        yield from self.contents(folder, inside)

    def _tile(self, tile: _Tile, place: Rectangle) -> Iterator[str]:
        x, y, width, height = place
        classes = f"tile {self._shade(tile.value)}"
        yield svg.box(x, y, x + width, height, classes, self._tip(tile))
        yield _name_within(tile.name, place)

    def _shade(self, value: float) -> str:
        """Returns the CSS class of a value. The highest step always has the strongest shade."""
        step = bisect_right(self.ticks[1:-1], value)
        return f"heat{round(step * (SHADES - 1) / max(len(self.ticks) - 2, 1))}"

    def _value(self, value: float) -> str:
        return percent(value) if self.chart.shares else format_number(value)

    def _tip(self, tile: _Tile) -> str:
        size = f"{self.chart.x_title}: {format_number(tile.size)}"
        value = f"{self.chart.y_title}: {self._value(tile.value)}"
        if tile.files == 1:
            return f"{tile.path}\n{size}\n{value}"
        return f"{tile.path} ({tile.files:,} files)\n{size}\nmean {value}"
