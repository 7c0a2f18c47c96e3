"""The canvas and the shapes of every chart. Shapes carry classes, and `chart.css` colours them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from markupsafe import escape

from reducta.core.results.result import Chart, Series
from reducta.core.wording import figure
from reducta.reports.html.charts.scales import Axis
from reducta.reports.html.charts.text_layout import LINE_HEIGHT, wrap
from reducta.reports.html.text import escape_controls

WIDTH = 420
COLOURS = 10


class LegendEntry(NamedTuple):
    """Holds one entry of a legend.

    Args:
        classes: The CSS classes of its symbol.
        name: Its text.
    """

    classes: str
    name: str


@dataclass
class Canvas:
    """Collects the shapes of a chart, which is drawn from the top down.

    Args:
        height: How far down it is filled.
        shapes: The SVG elements, from back to front.
        legend: The entries of the legend.
        width: How wide it is.
        wide: Another layout of the same chart, which large screens and paper show in its place.
    """

    height: float = 4
    shapes: list[str] = field(default_factory=list)
    legend: list[LegendEntry] = field(default_factory=list)
    width: float = WIDTH
    wide: Canvas | None = None

    def add(self, *shapes: str) -> None:
        """Adds shapes in front of the others.

        Args:
            *shapes: SVG elements.
        """
        self.shapes += shapes

    def title(self, text: str, middle: float | None = None) -> None:
        """Adds the title of an axis below what is drawn.

        Args:
            text: The title, which may be empty.
            middle: Where to centre it, if it fits there. By default it starts at the left.
        """
        if not text:
            return
        lines = wrap(text, WIDTH - 2, 2)
        if middle is not None and lines != wrap(text, 2 * min(middle, WIDTH - middle), 2):
            middle = WIDTH / 2
        y = self.height + LINE_HEIGHT * len(lines) / 2
        tip = "" if lines == [text] else text
        self.add(label(lines, middle or 1, y, "soft mid" if middle else "soft", tip))
        self.height += LINE_HEIGHT * len(lines) + 4

    def ticks(self, axis: Axis) -> None:
        """Adds a row of tick labels below what is drawn.

        Args:
            axis: A horizontal axis.
        """
        y = self.height + 8
        self.add(*(label([text], axis(value), y, "soft mid") for value, text in axis.ticks))
        self.height += LINE_HEIGHT + 5

    def x_axis(self, chart: Chart, axis: Axis, top: float) -> None:
        """Adds the horizontal axis below what is drawn, with its grid and the chart's marks.

        Args:
            chart: Gives the marks and the title.
            axis: The axis.
            top: Where the grid lines start.
        """
        bottom = self.height
        grid = "".join(vertical(axis(value), top, bottom + 3) for value, _ in axis.ticks)
        self.shapes.insert(0, path(grid, "grid"))
        for name, value in chart.marks.items():
            caption = f"{name}: {format_number(value)}"
            self.add(path(vertical(axis(value), top, bottom), "mark", caption))
            self.legend.append(LegendEntry("mark", caption))
        self.height += 4
        self.ticks(axis)
        self.title(chart.x_title, (axis.start + axis.end) / 2)


def coord(value: float) -> str:
    """Returns a coordinate as text, in few bytes.

    Args:
        value: A position or a length in pixels.
    """
    return f"{value:.1f}".removesuffix(".0")


def format_number(value: float | None) -> str:
    """Returns a value as a label or a tooltip shows it.

    Args:
        value: The value, or None if it is undefined.
    """
    return f"{value:.3g}" if value and abs(value) >= 1e9 else figure(value)


def colour(index: int) -> str:
    """Returns the CSS class that colours a series.

    Args:
        index: The place of the series, from 0.
    """
    return f"c{index % COLOURS}"


def series_colour(series: Series, index: int) -> str:
    """Returns the CSS class that colours a series: that of its group, or else of its place.

    Args:
        series: The series.
        index: Its place in the chart, from 0.
    """
    return colour(series.group - 1 if series.group else index)


def element(name: str, classes: str, body: str = "", tip: str = "", **attrs: float | str) -> str:
    """Returns an SVG element. Only `tip` is escaped, so only it may hold a user's text.

    Args:
        name: The name of the element.
        classes: Its CSS classes.
        body: Its content, as SVG.
        tip: The text to show on hover.
        **attrs: Its other attributes.
    """
    start = f'{name} class="{classes}"' if classes else name
    for key, value in attrs.items():
        start += f' {key}="{value if isinstance(value, str) else coord(value)}"'
    if tip:
        body = f"<title>{escape(escape_controls(tip, 400, keep=chr(10)))}</title>{body}"
    return f"<{start}>{body}</{name}>" if body else f"<{start}/>"


def path(steps: str, classes: str, tip: str = "") -> str:
    """Returns a path, or nothing if it has no steps.

    Args:
        steps: The path's `d` attribute.
        classes: Its CSS classes.
        tip: The text to show on hover.
    """
    return element("path", classes, tip=tip, d=steps) if steps else ""


def horizontal(y: float, left: float, right: float) -> str:
    """Returns the steps of a horizontal line, for `path`.

    Args:
        y: The line's height.
        left: Where it starts.
        right: Where it ends.
    """
    return f"M{coord(left)} {coord(y)}H{coord(right)}"


def vertical(x: float, top: float, bottom: float) -> str:
    """Returns the steps of a vertical line, for `path`.

    Args:
        x: The line's horizontal position.
        top: Where it starts.
        bottom: Where it ends.
    """
    return f"M{coord(x)} {coord(top)}V{coord(bottom)}"


def box(x: float, y: float, other_x: float, height: float, classes: str, tip: str = "") -> str:
    """Returns a rectangle, which is never too thin to see.

    Args:
        x: The position of one side.
        y: The position of its top.
        other_x: The position of the other side.
        height: Its height.
        classes: Its CSS classes.
        tip: The text to show on hover.
    """
    size = {"width": max(abs(other_x - x), 0.6), "height": height}
    return element("rect", classes, "", tip, x=min(x, other_x), y=y, **size)


def label(lines: Sequence[str], x: float, middle: float, classes: str = "", tip: str = "") -> str:
    """Returns lines of text.

    Args:
        lines: The lines, which already fit their width.
        x: The horizontal position of their anchor.
        middle: The height about which they are centred.
        classes: Their CSS classes.
        tip: The text to show on hover.
    """
    first = middle - LINE_HEIGHT * (len(lines) - 1) / 2 + 4
    texts = [
        element("text", classes, str(escape(line)), x=x, y=first + LINE_HEIGHT * index)
        for index, line in enumerate(lines)
        if line
    ]
    return element("g", "", "".join(texts), tip) if tip else "".join(texts)
