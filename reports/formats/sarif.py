"""Writes a report as SARIF 2.1.0, for code scanning."""

from __future__ import annotations

import json
import re
from typing import Any
from urllib.parse import quote

from reducta.core.results.report import AnalysisReport, Report
from reducta.reports.cells import source_alerts, truncate
from reducta.reports.formats.alerts import (
    MAX_MESSAGE_LENGTH,
    Alert,
    Level,
    alert_levels,
    find_alerts,
    flags_rows_without_file,
)

MAX_RESULTS = 5_000
"""As many as GitHub keeps of one run."""

_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"


def render(report: Report) -> str:
    """Returns a report as SARIF, with a result for each flagged file and each place that fails.

    Args:
        report: The report. Its paths are made relative to the current folder.
    """
    levels, alerts = alert_levels(report), find_alerts(report)
    rules = [_rule(name, report[name], level) for name, level in levels.items()]
    remarks = source_alerts(report) + [
        f"{name} flags rows that name no file; they are left out."
        for name, level in levels.items()
        if level == "note" and flags_rows_without_file(report[name])
    ]
    if len(alerts) > MAX_RESULTS:
        remarks.append(
            f"Of {len(alerts):,} results, the {MAX_RESULTS:,} most severe are given, which is as "
            "many as GitHub keeps."
        )
    notifications = [{"level": "warning", "message": _message(text)} for text in remarks]
    version = {"version": report.versions["reducta"]} if "reducta" in report.versions else {}
    run = {
        "tool": {"driver": {"name": "Reducta", **version, "rules": rules}},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notifications}],
        "results": [_result(alert) for alert in alerts[:MAX_RESULTS]],
        "properties": {"report": report.id, "title": report.title, "passed": report.passed},
    }
    log = {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}
    return json.dumps(log, indent=2) + "\n"


def _rule(name: str, analysis: AnalysisReport, level: Level) -> dict[str, Any]:
    summary = f"Flagged by {name}" if level == "note" else f"The check {name} is not met"
    about = f"{summary} ({analysis.kind} on {analysis.on})."
    return {
        "id": name,
        "shortDescription": _message(summary),
        "fullDescription": _message(about),
        "help": _message(truncate(" ".join([about, *analysis.findings]), MAX_MESSAGE_LENGTH)),
        "defaultConfiguration": {"level": level},
    }


def _result(alert: Alert) -> dict[str, Any]:
    uri = quote(alert.path, errors="surrogateescape")
    place = {"artifactLocation": {"uri": uri}, "region": {"startLine": alert.line}}
    return {
        "ruleId": alert.rule,
        "level": alert.level,
        "message": _message(alert.message),
        "locations": [{"physicalLocation": place}],
        # GitHub computes `primaryLocationLineHash` itself, and warns of any other value there.
        "partialFingerprints": {"reducta/v1": alert.fingerprint},
    }


def _message(text: str) -> dict[str, str]:
    """Escapes a text. Even in SARIF's plain text, `{0}` is a placeholder and `[a](b)` a link."""
    text = text.replace("{", "{{").replace("}", "}}")
    return {"text": re.sub(r"[\\\[\]]", r"\\\g<0>", text) if "](" in text else text}
