"""The wording and the choice of columns that all the formats for people share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from reducta.core.results.report import ColumnLayout, DataReport, Layout, Report
from reducta.core.schema.terms import Type
from reducta.core.wording import counted, figure
from reducta.spec.diagnostics import listed

MAX_SOURCE_ALERTS = 4
UNDEFINED = "\u2013"

TableRow = dict[str, Any]


def format_value(value: Any) -> str:
    """Returns the value of a cell as text, with a number rounded to four significant digits.

    Args:
        value: A number, a text, a boolean, a list of texts, or None.
    """
    match value:
        case None:
            return UNDEFINED
        case bool():
            return "yes" if value else "no"
        case list():
            return ", ".join(value) or "(none)"
        case float() if abs(value) >= 1e7 and not value.is_integer():
            return f"{value:.4g}"
        case int() | float():
            return figure(value, 4).replace(",", "")
    return str(value)


def truncate(text: str, max_length: int = 300) -> str:
    """Returns a text, cut short with an ellipsis if it is too long.

    Args:
        text: The text.
        max_length: The most characters in the result.
    """
    return text if len(text) <= max_length else text[: max_length - 1] + "\u2026"


def is_number(column: ColumnLayout) -> bool:
    """Returns whether a column holds numbers.

    Args:
        column: The column.
    """
    return column.type is Type.NUMBER


def visible_columns(layout: Layout, report: Report) -> list[ColumnLayout]:
    """Returns the columns to show. The project and release are left out if there is one part.

    Args:
        layout: The table's layout.
        report: The report that holds the table.
    """
    has_others = len(layout.columns) > len(layout.part)
    hidden = layout.part if has_others and not has_several_parts(report) else []
    return [column for column in layout.columns if not column.aside and column.name not in hidden]


def telling_columns(layout: Layout, rows: Sequence[TableRow], report: Report) -> list[ColumnLayout]:
    """Returns the visible columns without those that tell a reader nothing.

    Those are a project or release that all the rows share, and the number of a row that has an id.

    Args:
        layout: The table's layout.
        rows: The rows that may be shown.
        report: The report that holds the table.
    """
    columns = visible_columns(layout, report)
    silent = {name for name in layout.part if len({row[name] for row in rows}) <= 1}
    ids = [column.name for column in columns if column.marks == "id"]
    if "row" not in ids and any(all(row[name] is not None for row in rows) for name in ids):
        silent.add("row")
    return [column for column in columns if column.name not in silent] or columns


def part_of(row: TableRow, layout: Layout) -> tuple[str | None, ...]:
    """Returns a row's project and release, as far as its table has them.

    Args:
        row: The row.
        layout: The layout of its table.
    """
    return tuple(row[name] for name in layout.part)


def shared_part(layout: Layout, rows: Sequence[TableRow], report: Report) -> str:
    """Returns the project and release that all the rows share, if the data has others too.

    Args:
        layout: The table's layout.
        rows: The rows that may be shown.
        report: The report that holds the table.
    """
    parts = [part for data in report.data.values() for part in data.parts]
    known = {
        "project": {part.project for part in parts},
        "release": {part.release for part in parts if part.release},
    }
    names: list[str] = []
    for column in layout.part:
        values = {row[column] for row in rows}
        if len(values) == 1 and len(known.get(column, ())) > 1:
            names += filter(None, values)
    return " ".join(names)


def has_several_parts(report: Report) -> bool:
    """Returns whether a report's data has more than one part.

    Args:
        report: The report.
    """
    parts = {(part.project, part.release) for data in report.data.values() for part in data.parts}
    return len(parts) > 1


def is_about_reports(report: Report) -> bool:
    """Returns whether a report was made from others, as a diff is, and not by running a spec.

    Args:
        report: The report.
    """
    return not any(analysis.key for analysis in report.analyses.values())


def aside_lines(layout: Layout, row: TableRow) -> list[str]:
    """Returns the lines that go under a row's leading cell, in place of columns of their own.

    Args:
        layout: The table's layout.
        row: The row.
    """
    names = [column.name for column in layout.columns if column.aside and row[column.name]]
    return [f"{name}: {format_value(row[name])}" for name in names]


def leading_column(layout: Layout) -> str:
    """Returns the name of the first column that does not name the part.

    Args:
        layout: The table's layout.
    """
    return next((column.name for column in layout.columns if column.name not in layout.part), "")


def describe_data(data: DataReport) -> str:
    """Returns a phrase that gives the size of a data set and the files that it came from.

    Args:
        data: The data set.
    """
    text = (
        f"{counted(data.rows, *(data.noun or ['row']))} and {counted(len(data.columns), 'column')}"
    )
    if len(data.parts) > 1:
        text += f" in {counted(len(data.parts), 'part')}"
    if data.inputs:
        text += f", from {listed([file.name for file in data.inputs], 4)}"
    return text


def source_caption(report: Report) -> str:
    """Returns what the sources say that the data is. Of several, the fold tells instead.

    Args:
        report: The report.
    """
    captions = {file.caption for data in report.data.values() for file in data.inputs} - {""}
    return captions.pop() if len(captions) == 1 else ""


def source_alerts(report: Report) -> list[str]:
    """Returns what the sources say that a reader must know, with each sentence once.

    Args:
        report: The report.
    """
    inputs = (file for data in report.data.values() for file in data.inputs)
    alerts = list(dict.fromkeys(alert for file in inputs for alert in file.alerts))
    if others := alerts[MAX_SOURCE_ALERTS:]:
        more = f"The notes on the data have {counted(len(others), 'more such warning')}."
        return [*alerts[:MAX_SOURCE_ALERTS], more]
    return alerts


def reading_notes(data: DataReport) -> list[str]:
    """Returns sentences on how the files were read. A note that several share is given once.

    Args:
        data: The data set.
    """
    files_by_note: dict[str, list[str]] = {}
    for file in data.inputs:
        for note in (*(alert.removesuffix(".") for alert in file.alerts), *file.notes):
            files_by_note.setdefault(note, []).append(file.name)
    notes = [
        f"{'Each file' if len(names) == len(data.inputs) > 1 else listed(names, 3)}: {note}."
        for note, names in files_by_note.items()
    ]
    return notes + [f"{note[0].upper()}{note[1:]}." for note in data.notes]


def verdict(report: Report) -> str:
    """Returns `passed` or `failed`, with the names of the analyses that failed or warned.

    Args:
        report: The report.
    """
    failed = [name for name, a in report.analyses.items() if not a.passed and a.blocking]
    warned = [name for name, a in report.analyses.items() if not a.passed and not a.blocking]
    # A history, a diff or one table of a report lacks the analyses that failed.
    text = "passed" if report.passed else "failed"
    if failed:
        text = f"failed: {listed(failed)}"
    return f"{text}, with a warning from {listed(warned)}" if warned else text
