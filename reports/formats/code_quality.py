"""Writes a report in GitLab's Code Quality format, which a merge request shows."""

from __future__ import annotations

import json

from reducta.core.results.report import Report
from reducta.reports.formats.alerts import find_alerts

_SEVERITIES = {"error": "major", "warning": "minor", "note": "info"}


def render(report: Report) -> str:
    """Returns a JSON list, with an entry for each flagged file and each place that fails.

    Args:
        report: The report. Its paths are made relative to the current folder.
    """
    entries = [
        {
            "description": alert.message,
            "check_name": alert.rule,
            "fingerprint": alert.fingerprint,
            "severity": _SEVERITIES[alert.level],
            "location": {"path": alert.path, "lines": {"begin": alert.line}},
        }
        for alert in find_alerts(report)
    ]
    return json.dumps(entries, indent=2) + "\n"
