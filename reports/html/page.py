"""Fills the page's template. Every piece of a report's text is escaped."""

from __future__ import annotations

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from markupsafe import Markup

from reducta.core.report import Report
from reducta.core.result import Chart
from reducta.reports import cells

MOST_ROWS = 500
MOST_DETAIL_ROWS = 150
MOST_CHARTS = 12


def render(report: Report) -> str:
    return _template().render(report=report)


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader("reducta.reports.html", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"prose": _prose, "shown": cells.shown, "svg": _svg}
    environment.globals |= {
        "cells": cells,
        "MOST_ROWS": MOST_ROWS,
        "MOST_DETAIL_ROWS": MOST_DETAIL_ROWS,
        "MOST_CHARTS": MOST_CHARTS,
    }
    return environment.get_template("report.html")


def _prose(text: str) -> Markup:
    """Text, with what stands in backticks as code."""
    pieces = text.split("`")
    if len(pieces) % 2 == 0 or "" in pieces[1::2]:
        return Markup.escape(text)
    code = Markup("<code>{}</code>")
    return Markup().join(code.format(p) if at % 2 else p for at, p in enumerate(pieces))


def _svg(chart: Chart, name: str) -> Markup:
    from reducta.reports.html.charts import svg

    return Markup(svg(chart, name))
