"""Finds what a report has to say about files, for the formats that point at lines of code."""

from __future__ import annotations

import hashlib
import math
import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, get_args

from reducta.core.results.report import AnalysisReport, Layout, Report
from reducta.core.wording import counted
from reducta.reports.cells import TableRow, format_value, truncate
from reducta.reports.files import to_bytes
from reducta.reports.formats.gate_failures import describe_gate, describe_row, gates
from reducta.spec.diagnostics import printable

Level = Literal["error", "warning", "note"]

MAX_ROWS = 5
MAX_MESSAGE_LENGTH = 2_000

# A class's name has dots too, so with no folder only a known ending makes an id a file.
_LIKE_A_FILE = re.compile(
    r"[/\\][^/\\]*\.[A-Za-z]\w{0,9}$|(^|/)(Make|Docker)file$"
    r"|\.(c|cc|cpp|cs|css|cxx|dart|erl|ex|f90|go|groovy|h|hpp|hs|html|java|js|json|jsx|kt|lua|m|md"
    r"|mjs|php|pl|py|[rR]|rb|rs|scala|sh|sql|swift|toml|ts|tsx|vue|xml|ya?ml|zig)$"
)
_NOT_RELATIVE = re.compile(r"/|[A-Za-z]:/|[\w+.-]+://|\.\.(/|$)|\.$")


@dataclass(frozen=True)
class Alert:
    """Holds what one analysis, the `rule`, says about one line of a file."""

    rule: str
    level: Level
    message: str
    path: str
    """The file's path from the repository's root."""
    line: int
    score: float
    fingerprint: str = ""
    """Identifies the alert from one report to the next, while its line and figures change."""


def alert_levels(report: Report) -> dict[str, Level]:
    """Returns the level of each analysis that can raise alerts: a gate, or one that flags rows.

    Args:
        report: The report.
    """
    checks, levels = gates(report), dict[str, Level]()
    for name, analysis in report.analyses.items():
        if name in checks:
            levels[name] = "error" if analysis.blocking else "warning"
        elif any(_with_mark(layout, "flag") for layout in analysis.layouts.values()):
            levels[name] = "note"
    return levels


def find_alerts(report: Report) -> list[Alert]:
    """Returns the alerts for a report's failed gates and flagged files, the most severe first.

    Args:
        report: The report. Its paths are made relative to the current folder.
    """
    alerts: list[Alert] = []
    for name, level in alert_levels(report).items():
        if level == "note":
            alerts += _flag_alerts(name, report[name])
        elif not report[name].passed:
            alerts += _failure_alerts(name, level, report)
    alerts_in_file = Counter[tuple[str, str]]()
    for index, alert in sorted(enumerate(alerts), key=lambda pair: pair[1].line):
        alerts_in_file[alert.rule, alert.path] += 1
        identity = f"{alert.rule}\n{alert.path}\n{alerts_in_file[alert.rule, alert.path]}"
        alerts[index] = replace(
            alert,
            message=truncate(alert.message, MAX_MESSAGE_LENGTH),
            fingerprint=hashlib.sha256(to_bytes(identity)).hexdigest()[:32],
        )
    return sorted(alerts, key=lambda alert: (get_args(Level).index(alert.level), -alert.score))


def flags_rows_without_file(analysis: AnalysisReport) -> bool:
    """Returns whether an analysis flags a row that names no file, and so gets no alert.

    Args:
        analysis: The analysis.
    """
    return any(_path(row, layout) is None for row, layout in _flagged_rows(analysis))


def _failure_alerts(name: str, level: Level, report: Report) -> Iterator[Alert]:
    """Yields an alert for each place that fails, and one at the gate's line for all other rows."""
    gate = report[name]
    places: dict[tuple[str, int], list[tuple[str, TableRow]]] = {}
    rest: dict[str, list[TableRow]] = {table: [] for table in gate.tables}
    for table, rows in gate.tables.items():
        layout = gate.layouts[table]
        for row in rows:
            if path := _path(row, layout):
                places.setdefault((path, _line(row, layout)), []).append((table, row))
            else:
                rest[table].append(row)
    if any(rest.values()) or not places:
        lines = describe_gate(gate.model_copy(update={"tables": rest}), report, MAX_ROWS)
        message = "\n".join([f"The check {name} is not met.", *map(str.strip, lines)])
        spec = gate.file or report.specs[0].name
        path = _relative_path(spec) or Path(spec).name
        yield Alert(name, level, message, path, max(gate.line, 1), math.inf)
    projects = {row.get("project") for rows in gate.tables.values() for row in rows}
    for (path, line), failed in places.items():
        table, row = failed[0]
        message = _failure_message(gate, failed, report, names_project=len(projects) > 1)
        yield Alert(name, level, message, path, line, _score(row, gate.layouts[table]))


def _failure_message(
    gate: AnalysisReport, failed: list[tuple[str, TableRow]], report: Report, names_project: bool
) -> str:
    """Describes the rows that fail at one place, and then gives the findings that rest on them."""
    descriptions, findings = [], []
    for table, row in failed[:MAX_ROWS]:
        layout = gate.layouts[table]
        said_elsewhere = {"row", *_named(layout, "file"), *_named(layout, "line")}
        said_elsewhere.update(_with_mark(layout, "reason"))
        if not names_project:
            said_elsewhere.add("project")
        descriptions += _reasons(row, layout)
        for finding in gate.finding_details:
            for values in finding.rows.get(table, ()):
                if values.items() <= row.items():
                    findings.append(finding.text)
                    said_elsewhere.update(values)
        descriptions.append(describe_row(row | dict.fromkeys(said_elsewhere), layout, report))
    if len(failed) > MAX_ROWS:
        descriptions.append(f"({counted(len(failed) - MAX_ROWS, 'more row')})")
    lines = map(printable, [*descriptions, *(findings or gate.findings)])
    return "\n".join(dict.fromkeys(filter(None, lines)))


def _flagged_rows(analysis: AnalysisReport) -> Iterator[tuple[TableRow, Layout]]:
    for table, rows in analysis.tables.items():
        layout = analysis.layouts[table]
        flags = _with_mark(layout, "flag")
        yield from ((row, layout) for row in rows if any(row[flag] == 1 for flag in flags))


def _flag_alerts(name: str, analysis: AnalysisReport) -> list[Alert]:
    """Returns an alert for each flagged file, from its row with the highest score."""
    files: dict[str, Alert] = {}
    for row, layout in _flagged_rows(analysis):
        path, score = _path(row, layout), _score(row, layout)
        if path and (path not in files or score > files[path].score):
            message = printable(_flag_message(name, row, layout))
            files[path] = Alert(name, "note", message, path, _line(row, layout), score)
    return list(files.values())


def _flag_message(name: str, row: TableRow, layout: Layout) -> str:
    message = f"Flagged by {name}"
    if scores := _with_mark(layout, "score"):
        message += f" with {scores[0]} {format_value(row[scores[0]])}"
    reasons = _reasons(row, layout)
    return f"{message}: {'; '.join(reasons)}" if reasons else f"{message}."


def _reasons(row: TableRow, layout: Layout) -> list[str]:
    return [format_value(row[column]) for column in _with_mark(layout, "reason") if row[column]]


def _with_mark(layout: Layout, mark: str) -> list[str]:
    return [column.name for column in layout.columns if column.marks == mark]


def _named(layout: Layout, name: str) -> list[str]:
    return [column.name for column in layout.columns if column.name.casefold() == name]


def _score(row: TableRow, layout: Layout) -> float:
    return next((row[name] or 0 for name in _with_mark(layout, "score")), 0)


def _line(row: TableRow, layout: Layout) -> int:
    for name in _named(layout, "line"):
        if isinstance(row[name], int | float) and 1 <= row[name] < 2**31:
            return int(row[name])
    return 1


def _path(row: TableRow, layout: Layout) -> str | None:
    named = [row[name] for name in _named(layout, "file")]
    ids = [row[name] for name in _with_mark(layout, "id") if _LIKE_A_FILE.search(str(row[name]))]
    paths = (_relative_path(path) for path in (*named, *ids) if isinstance(path, str))
    return next(filter(None, paths), None)


def _relative_path(path: str) -> str | None:
    """Returns a path from the current folder, or None if it leads out of that folder."""
    if Path(path).is_absolute() and Path(path).is_relative_to(Path.cwd()):
        path = Path(path).relative_to(Path.cwd()).as_posix()
    path = path if "/" in path else path.replace("\\", "/")
    normal = posixpath.normpath(path)
    return None if _NOT_RELATIVE.match(path) or _NOT_RELATIVE.match(normal) else normal
