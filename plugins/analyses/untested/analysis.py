"""Looks files and lines up in a coverage report, and makes the tables of `untested`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from reducta.core import api
from reducta.core.api import Row
from reducta.plugins.analyses.untested.findings import describe, describe_mismatch
from reducta.plugins.analyses.untested.settings import UntestedSettings


class _ReportedFile(NamedTuple):
    file: str
    covered_lines: str | None
    uncovered_lines: str | None
    in_repository: bool | None
    outdated: bool | None


def analyse(
    files: Sequence[tuple[Any, ...]],
    coverage: Sequence[tuple[Any, ...]],
    settings: UntestedSettings,
) -> api.Result:
    """Returns the result for one part.

    Args:
        files: The path, the risk and the changed lines of each file to look up.
        coverage: The rows of the coverage report, with the values of `COVERAGE_COLUMNS`.
        settings: The settings of the analysis.
    """
    report = {row[0]: _ReportedFile(*row) for row in coverage}
    if len(report) < len(coverage):
        help = "read all the reports of one repository in one `data` statement, which merges them"
        raise api.Unfit(f"`{settings.coverage.name}` has several rows for one file", help)
    file_rows: list[Row] = []
    line_rows: list[Row] = []
    for file, risk, changed in files:
        row, uncovered = _look_up(report.get(file), changed, settings.minimum)
        needs_attention = row["status"] not in ("covered", "nothing to run")
        file_rows.append({"file": file, "risk": risk, **row, "needs_attention": needs_attention})
        if settings.lines:
            line_rows += [_line_row(file, lines) for lines in uncovered]

    tables: dict[str, Sequence[Row]] = {"files": file_rows, "lines": line_rows}
    if report and all(file.in_repository is False for file in report.values()):
        findings = [describe_mismatch(list(report))]
    else:
        findings = describe(file_rows, settings)
    highlight = api.Highlight(
        table="files",
        columns=["file", "status", "uncovered", "first_uncovered"],
        where={"needs_attention": True},
        title="Changed lines that no test ran",
    )
    if not settings.lines:
        highlight.columns = ["file", "risk", "status", "coverage", "uncovered"]
        is_chance = settings.risk and all(0 < row["risk"] < 1 for row in file_rows)
        highlight.percentages = ["coverage", "risk"] if is_chance else ["coverage"]
        highlight.title = "Files that lack tests"
    return api.Result(tables, findings, highlight=highlight)


def _line_row(file: str, lines: range) -> Row:
    first, last = lines[0], lines[-1]
    which = f"lines {first} to {last}" if last > first else f"line {first}"
    place = {"file": file, "line": first, "end_line": last}
    return place | {"uncovered": len(lines), "why": f"No test runs {which}."}


def _look_up(
    file: _ReportedFile | None, changed: str | None, minimum: float
) -> tuple[Row, list[range]]:
    """Returns the status and the counts of a file, and the runs of its lines that no test ran."""
    if file is None:
        return {"status": "not measured"}, []
    if file.outdated:
        return {"status": "outdated"}, []
    covered, uncovered = _parse_ranges(file.covered_lines), _parse_ranges(file.uncovered_lines)
    if changed is not None:
        wanted = _parse_ranges(changed)
        covered, uncovered = _overlap(covered, wanted), _overlap(uncovered, wanted)
        minimum = 1
    run, not_run = sum(map(len, covered)), sum(map(len, uncovered))
    counts = {"coverable": run + not_run, "uncovered": not_run}
    if not run + not_run:
        return {"status": "nothing to run", **counts}, []
    share = run / (run + not_run)
    ranges = [f"{lines[0]}-{lines[-1]}" if len(lines) > 1 else str(lines[0]) for lines in uncovered]
    row = {
        "status": "poorly covered" if share < minimum else "covered",
        **counts,
        "coverage": share,
        "first_uncovered": api.listed(ranges, 4) or None,
    }
    return row, uncovered


def _parse_ranges(text: str | None) -> list[range]:
    """Reads the numbers of lines, which ascend as in `3-7,12`."""
    ranges: list[range] = []
    for piece in text.split(",") if text else []:
        match = re.fullmatch(r"([0-9]{1,18})(?:-([0-9]{1,18}))?", piece.strip())
        lines = range(int(match[1]), int(match[2] or match[1]) + 1) if match else None
        if not lines or (ranges and lines.start < ranges[-1].stop):
            raise api.Unfit(f"{api.quote(piece[:40])} is not a line or a range in ascending order")
        ranges.append(lines)
    return ranges


def _overlap(first: Sequence[range], second: Sequence[range]) -> list[range]:
    shared = (range(max(a.start, b.start), min(a.stop, b.stop)) for a in first for b in second)
    return [lines for lines in shared if lines]
