"""A report as JUnit XML: a test case for each gate."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import PurePath
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from reducta.core.report import AnalysisReport, ColumnLayout, Layout, Report
from reducta.core.wording import counted
from reducta.reports import cells
from reducta.spec.diagnostics import printable

MOST_ROWS = 50
LONGEST_VALUE = 300
RUNS = "runs"
"""The name of the one test of a spec that has no gate."""

_NOT_XML = {0xFFFE: r"\ufffe", 0xFFFF: r"\uffff"}


def gates(report: Report) -> dict[str, AnalysisReport]:
    return {name: a for name, a in report.analyses.items() if a.gate or not a.passed}


def render(report: Report) -> str:
    spec = PurePath(report.specs[0].name).stem
    cases = [_case(name, gate, spec, report) for name, gate in gates(report).items()]
    # Some servers take a report with no test for a broken build.
    cases = cases or [Element("testcase", name=RUNS, classname=_legal(spec))]
    totals = {
        "name": _legal(report.title),
        "tests": str(len(cases)),
        "failures": str(sum(case.find("failure") is not None for case in cases)),
        "errors": "0",
    }
    root = Element("testsuites", totals)
    suite = SubElement(root, "testsuite", totals, skipped="0")
    SubElement(SubElement(suite, "properties"), "property", name="report", value=report.id)
    suite.extend(cases)
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, "unicode")}\n'


def _case(name: str, gate: AnalysisReport, spec: str, report: Report) -> Element:
    place = {"file": _legal(gate.file), "line": str(gate.line)} if gate.file else {}
    case = Element("testcase", {"name": _legal(name), "classname": _legal(spec), **place})
    if gate.passed or not gate.blocking:
        told = SubElement(case, "system-out")
    else:
        message = _legal(" ".join(gate.findings))
        told = SubElement(case, "failure", message=message, type=_legal(gate.kind))
    told.text = "\n".join(map(_legal, evidence(gate, report)))
    return case


def _legal(text: str) -> str:
    return printable(text).translate(_NOT_XML)


def evidence(gate: AnalysisReport, report: Report, most: int = MOST_ROWS) -> Iterator[str]:
    """The lines of a gate's findings and, unless it passed, of its first offending rows."""
    yield from map(printable, gate.findings)
    for table, rows in ({} if gate.passed else gate.tables).items():
        yield from (f"  {described(row, gate.layouts[table], report)}" for row in rows[:most])
        if len(rows) > most:
            yield f"  ({counted(len(rows) - most, 'more row')}; `--format json` has all)"


def described(row: dict[str, Any], layout: Layout, report: Report) -> str:
    """A row on one line, as `name: value; name: value`."""
    values: dict[str, str] = {}
    for column in cells.visible(layout, report):
        if row[column.name] is not None and (tells(column) or not column.extra):
            text = cells.shown(row[column.name])
            if not (column.extra and text in values.values()):
                values[column.name] = text
    return printable("; ".join(f"{name}: {clipped(text)}" for name, text in values.items()))


def tells(column: ColumnLayout) -> bool:
    """Whether it says which record a row is, or why. A gate's copy of a reason is numbered."""
    return bool(column.marks or re.fullmatch(r"reason_\d+", column.name))


def clipped(text: str, longest: int = LONGEST_VALUE) -> str:
    return text if len(text) <= longest else text[: longest - 1] + "\u2026"
