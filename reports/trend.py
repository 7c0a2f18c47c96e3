"""One measure over the stored versions of a spec, as a report."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any

from reducta.core.report import AnalysisReport, ColumnLayout, Layout, Report
from reducta.core.result import Chart, Series
from reducta.core.terms import Type
from reducta.core.wording import digits_apart, figure
from reducta.reports import cells
from reducta.reports.log import Version
from reducta.spec.diagnostics import Code, fault, suggest

MOST_SERIES = 6
BARS = "\u2581\u2582\u2583\u2584\u2585\u2586\u2587\u2588"


def measures(report: Report) -> Iterator[tuple[str, str, ColumnLayout]]:
    """The analysis, table and column of each figure, those of the main tables first."""
    for detail in (False, True):
        for name, analysis in report.analyses.items():
            for table, layout in () if analysis.gate else analysis.layouts.items():
                own = [c for c in layout.columns if cells.is_number(c) and c.name not in layout.key]
                yield from ((name, table, column) for column in own if layout.detail == detail)


def usual_measure(report: Report) -> str | None:
    """The first rate that is better one way; one that was validated, if any was."""
    found = [m for m in measures(report) if m[2].best and not m[2].whole and m[2].name != "value"]
    validated = [
        m
        for m in found
        if any(own.watch and own.watch.low for own in report[m[0]].layouts.values())
    ]
    rates = [m for m in validated if not m[2].name.endswith("rank")] or found
    return next((f"{name}.{column.name}" for name, _, column in rates), None)


def values_of(report: Report, wanted: str) -> dict[str, float]:
    """`wanted` is a column, perhaps after an analysis and a table. A row is a series.

    It takes each analysis's first such table, and the mean over parts.
    """
    found: dict[str, float] = {}
    taken = set[str]()
    for name, table, column in measures(report):
        forms = column.name, f"{name}.{column.name}", f"{name}.{table}.{column.name}"
        if wanted in forms and name not in taken:
            taken.add(name)
            layout, series = report[name].layouts[table], dict[str, list[float]]()
            for row in (row for row in report[name].tables[table] if row[column.name] is not None):
                key = [cells.shown(row[own]) for own in layout.key if own not in layout.part]
                series.setdefault(": ".join([name, *key]), []).append(row[column.name])
            found |= {label: fmean(values) for label, values in series.items()}
    return found


def trend(
    versions: Sequence[tuple[Version, dict[str, float]]], last: Report, wanted: str
) -> Report:
    """`versions` are in order, each with its `values_of`."""
    series = list({name: None for _, values in reversed(versions) for name in values})
    if not series:
        names = dict.fromkeys(column.name for _, _, column in measures(last) if column.best)
        message = f'no report of "{last.title}" has a figure called `{wanted}`'
        raise fault(Code.CALL, message, help=suggest(wanted, names, "there are"))
    lines = {name: [values.get(name) for _, values in versions] for name in series[:MOST_SERIES]}
    rows: list[dict[str, Any]] = [
        {
            "version": number,
            "report": version.id,
            "run": f"{version.first_run:%Y-%m-%d %H:%M} UTC",
            "labels": version.labels,
            "passed": version.passed,
            **{name: values.get(name) for name in lines},
        }
        for number, (version, values) in enumerate(versions, 1)
    ]
    types = {"report": Type.TEXT, "run": Type.TEXT, "labels": Type.LIST, "passed": Type.BOOLEAN}
    columns = [ColumnLayout(name=name, type=types.get(name, Type.NUMBER)) for name in rows[0]]
    x: list[float | None] = [float(row["version"]) for row in rows]
    style = "line" if len(rows) > 1 else "points"
    drawn = [
        Series.model_validate({"name": n, "x": x, "y": y, "style": style}) for n, y in lines.items()
    ]
    more = f"{len(series) - MOST_SERIES:,} more series are left out."
    analysis = AnalysisReport(
        kind="history",
        on=wanted,
        key="",
        passed=True,
        blocking=True,
        findings=[_in_short(name, values) for name, values in lines.items()],
        notes=[more] * (len(series) > MOST_SERIES),
        tables={"versions": rows[::-1]},
        layouts={
            "versions": Layout(
                doc="The latest first.", columns=columns, key=["version"], part=[], detail=False
            )
        },
        charts=[
            Chart(
                kind="lines",
                title=f"{wanted} over the versions",
                series=drawn,
                x_title="version",
                y_title=wanted,
            )
        ],
        sql=[],
    )
    update = {"title": f"History of {last.title}", "analyses": {"trend": analysis}}
    return last.model_copy(update=update | {"data": {}, "warnings": []})


def _in_short(name: str, values: Sequence[float | None]) -> str:
    known = [value for value in values if value is not None]
    low, spread = min(known), max(known) - min(known)
    bars = "".join(
        " " if v is None else BARS[round(7 * (v - low) / spread) if spread else 3] for v in values
    )
    if not spread:
        return f"{bars} `{name}` {'stayed at' if known[1:] else 'is'} {figure(low)}."
    digits = digits_apart([low, max(known)])
    return f"{bars} `{name}` went from {figure(known[0], digits)} to {figure(known[-1], digits)}."
