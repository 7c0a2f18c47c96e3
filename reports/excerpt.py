"""Chooses the few rows and columns of an analysis that stand beside its answer."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, zip_longest

from reducta.core.results.report import AnalysisReport, ColumnLayout, Layout, Report
from reducta.core.results.result import Highlight
from reducta.core.schema.terms import Type
from reducta.core.wording import counted, figure, percent
from reducta.reports import cells
from reducta.reports.cells import TableRow, part_of

MAX_COLUMNS = 6
"""An analysis that marks no columns shows this many. A table that the spec lists has twice that."""
MAX_SHORT_LISTING = 10
"""A table that the spec lists keeps all its releases if it has no more rows than this."""


@dataclass(frozen=True)
class Excerpt:
    """Holds a short form of one table.

    Args:
        analysis: The name of the analysis.
        table: The name of the table.
        layout: Its layout.
        title: What the rows are, in the analysis's own words, or nothing.
        columns: The columns to show.
        candidates: The rows that may be shown, the most wanted first, each with its place.
        omitted_columns: The number of columns that say something, and for which there is no room.
        omits_releases: Whether the rows of earlier releases are not among the candidates.
        part: The part that all the candidates are of, if the data has others.
        is_series: Whether the rows run through time, so that the latest are wanted most.
        percentages: The columns whose fractions are written as percentages.
    """

    analysis: str
    table: str
    layout: Layout
    title: str
    columns: Sequence[ColumnLayout]
    candidates: Sequence[tuple[int, TableRow]]
    omitted_columns: int = 0
    omits_releases: bool = False
    part: str = ""
    is_series: bool = False
    percentages: Sequence[str] = ()

    @property
    def name(self) -> str:
        """Returns the table's full name, as `--table` takes it."""
        return f"{self.analysis}.{self.table}"

    def rows(self, limit: int) -> list[TableRow]:
        """Returns the rows that are wanted most, in the order to show them.

        Args:
            limit: The most rows to return.
        """
        return [row for _, row in sorted(self.candidates[:limit], key=lambda entry: entry[0])]

    def text(self, row: TableRow, column: ColumnLayout) -> str:
        """Returns the text of a cell.

        Args:
            row: The row.
            column: The column.
        """
        value = row[column.name]
        if column.name in self.percentages and value is not None:
            return percent(value, whole=True)
        if isinstance(value, float) and abs(value) < 1:
            return figure(value, 3)
        return cells.format_value(value)

    def without_last_column(self) -> Excerpt:
        """Returns the excerpt for a narrower place."""
        return replace(self, columns=self.columns[:-1], omitted_columns=self.omitted_columns + 1)

    def describe(self, limit: int) -> str:
        """Returns a phrase such as `10 of 46 files`, or nothing if the whole table is shown.

        Args:
            limit: The most rows that are shown.
        """
        phrases, omitted = [], []
        if limit < len(self.candidates):
            total = counted(len(self.candidates), *(self.layout.noun or ["row"]))
            phrases.append(f"{'the latest ' if self.is_series else ''}{limit:,} of {total}")
        if self.omits_releases:
            omitted.append("earlier releases")
        if self.omitted_columns:
            omitted.append(counted(self.omitted_columns, "more column"))
        if omitted:
            phrases.append(f"{' and '.join(omitted)} left out")
        return ", ".join(phrases)


def excerpt_of(report: Report, name: str) -> Excerpt | None:
    """Returns the table that an analysis marks or, if it marks none, the likeliest to matter.

    Args:
        report: The report.
        name: The name of the analysis. If it has no rows to show, the result is None.
    """
    analysis = report[name]
    highlight = analysis.highlight or _likeliest_highlight(analysis)
    if highlight is None:
        return None
    layout, wanted = analysis.layouts[highlight.table], highlight.where.items()
    rows = [row for row in analysis.tables[highlight.table] if wanted <= row.items()]
    if not rows:
        return None
    is_series = not highlight.order and _is_series(rows, layout, report)
    is_short_listing = not analysis.findings and len(rows) <= MAX_SHORT_LISTING
    kept = rows if is_short_listing else _without_earlier_releases(rows, layout)
    columns, omitted = _columns(analysis, highlight, kept, report)
    if not columns:
        return None
    return Excerpt(
        name,
        highlight.table,
        layout,
        highlight.title,
        columns,
        _candidates(kept, layout, highlight.order, is_series),
        omitted,
        len(kept) < len(rows),
        cells.shared_part(layout, kept, report),
        is_series,
        highlight.percentages,
    )


def _likeliest_highlight(analysis: AnalysisReport) -> Highlight | None:
    """Prefers scored records, then rules, and then the first main table."""

    def preference(table: str) -> tuple[bool, bool]:
        layout = analysis.layouts[table]
        return any(c.marks == "score" for c in layout.columns), layout.rule_column is not None

    main = [t for t, rows in analysis.tables.items() if rows and not analysis.layouts[t].detail]
    return Highlight(table=max(main, key=preference)) if main else None


def _is_series(rows: Sequence[TableRow], layout: Layout, report: Report) -> bool:
    """Returns whether there is a row for each release, or for each of some rising dates."""
    parts = {part_of(row, layout) for row in rows}
    if len(parts) > 1 and len(parts) == len(rows):
        return len({part[0] for part in parts}) < len(parts)
    if len(layout.row_key) != 1:
        return False
    (key,) = (column for column in layout.columns if column.name in layout.row_key)
    values = [row[key.name] for row in rows if part_of(row, layout) == part_of(rows[-1], layout)]
    if key.type is Type.DATE:
        return None not in values and values == sorted(values)
    for data in report.data.values():
        releases = [part.release for part in data.parts if part.release in values]
        if values == list(dict.fromkeys(releases)):
            return True
    return False


def _without_earlier_releases(rows: list[TableRow], layout: Layout) -> list[TableRow]:
    """Keeps each project's latest release, unless each release has only one row."""
    if len({part_of(row, layout) for row in rows}) == len(rows):
        return rows
    latest = {part_of(row, layout)[:1]: part_of(row, layout) for row in rows}
    return [row for row in rows if latest[part_of(row, layout)[:1]] == part_of(row, layout)]


def _candidates(
    rows: Sequence[TableRow], layout: Layout, order: Sequence[str], is_series: bool
) -> list[tuple[int, TableRow]]:
    """Returns the rows by how much they are wanted. Projects take turns, the latest first."""
    for key in reversed(order):
        name = key.removeprefix("-")
        known = [row for row in rows if row[name] is not None]
        known.sort(key=lambda row: row[name], reverse=key != name)
        rows = [*known, *(row for row in rows if row[name] is None)]
    if order:
        return list(enumerate(rows))
    by_part: dict[tuple[str | None, ...], list[tuple[int, TableRow]]] = {}
    for place, row in enumerate(rows):
        by_part.setdefault(part_of(row, layout), []).append((place, row))
    by_project: dict[tuple[str | None, ...], list[tuple[int, TableRow]]] = {}
    for part, entries in by_part.items():
        earlier_releases = by_project.get(part[:1], [])
        by_project[part[:1]] = (entries[::-1] if is_series else entries) + earlier_releases
    return [entry for entry in chain.from_iterable(zip_longest(*by_project.values())) if entry]


def _columns(
    analysis: AnalysisReport, highlight: Highlight, rows: Sequence[TableRow], report: Report
) -> tuple[list[ColumnLayout], int]:
    """Returns the columns to show, and how many more there is no room for."""
    layout = analysis.layouts[highlight.table]
    telling = cells.telling_columns(layout, rows, report)
    if highlight.columns:
        by_name = {column.name: column for column in layout.columns}
        parts = [c for c in telling if c.name in layout.part and c.name not in highlight.columns]
        marked = [by_name[name] for name in highlight.columns]
        return parts + [c for c in marked if any(row[c.name] is not None for row in rows)], 0
    if not analysis.findings:
        # The table is all that the analysis says, so it has the columns that the spec asked for.
        columns = [column for column in telling if not column.extra]
        return columns[: 2 * MAX_COLUMNS], len(columns[2 * MAX_COLUMNS :])
    columns, seen = [], []
    for column in telling:
        values = [row[column.name] for row in rows]
        is_wanted = column.marks or (column.brief and not column.extra)
        is_constant = len(rows) > 1 and values.count(values[0]) == len(values)
        if len(rows) == 1 and not analysis.passed and column.type is Type.TEXT and not column.marks:
            is_constant = str(values[0]) in " ".join(analysis.findings)
        is_label = column.marks == "flag" or not cells.is_number(column)
        is_copy = column.type is Type.TEXT and values in seen
        is_empty = values.count(None) == len(values)
        if is_wanted and not (is_constant and is_label) and not is_copy and not is_empty:
            # A copied reason has a numbered name if the table has its own column `reason`.
            is_numbered = column.marks == "reason" and column.name[-1].isdigit()
            label = column.label or ("reason" if is_numbered else None)
            columns.append(column.model_copy(update={"label": label}))
            seen.append(values)
    room = MAX_COLUMNS + sum(column.name in layout.part for column in columns)
    return columns[:room], len(columns[room:])
