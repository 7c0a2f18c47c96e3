"""Runs a spec on the change that a job has checked out, and shows the report on GitHub."""

from __future__ import annotations

import json
import os
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import reducta
from reducta.action import checkout
from reducta.action.comment import write_comment
from reducta.action.workflow_commands import annotate, append_line, commands_stopped
from reducta.cli.options import EXIT_ERROR, EXIT_FAILED
from reducta.core.plan.params import Overrides
from reducta.core.plan.program import expand, open_spec
from reducta.core.results.report import Report
from reducta.reports.files import write_atomically
from reducta.reports.formats.alerts import find_alerts
from reducta.reports.rendering import Format
from reducta.spec.diagnostics import Code, ReductaError, make_error

MAX_ANNOTATIONS = 10
"""As many as GitHub keeps of each level, from one step."""
KEPT_REPORTS = 10
"""The store that is cached keeps so many reports, besides those with a label."""

_ANNOTATION_LEVELS = {"error": "error", "warning": "warning", "note": "notice"}


def main() -> int:
    """Runs the action with the inputs and the event in the environment, and returns its status."""
    event = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
    request = event.get("pull_request")
    if request and request["state"] != "open":
        request = None
    try:
        with commands_stopped():
            wants_comment = _wants_comment()
            report = _run(event, request)
            print(reducta.render(report, Format.TERMINAL))
            _write_files(report)
            summary = str(reducta.render(report, Format.MARKDOWN))
            append_line("GITHUB_STEP_SUMMARY", summary)
            if request and wants_comment:
                write_comment(request["number"], f"{summary}\nAs of {request['head']['sha']}.")
    except ReductaError as error:
        annotate("error", str(error), title="Reducta could not run")
        return EXIT_ERROR
    _annotate_alerts(report, request["head"]["sha"] if request else "HEAD")
    return 0 if report.passed else EXIT_FAILED


def _wants_comment() -> bool:
    value = os.environ["INPUT_COMMENT"]
    if value.lower() not in ("true", "false"):
        raise make_error(Code.CALL, f"the input `comment` must be true or false, not `{value}`")
    return value.lower() == "true"


def _given_params() -> dict[str, str]:
    params = {"gate": os.environ["INPUT_GATE"]} if os.environ["INPUT_GATE"] else {}
    for line in filter(str.strip, os.environ["INPUT_PARAMS"].splitlines()):
        name, equals, value = line.partition("=")
        if not equals:
            message = f"`{line}` in the input `params` gives no value"
            raise make_error(Code.CALL, message, help="write one NAME=VALUE on each line")
        params[name.strip()] = value.strip()
    return params


def _run(event: Mapping[str, Any], request: Mapping[str, Any] | None) -> Report:
    """Runs the spec. On the default branch, it also readies the store for requests to restore."""
    spec, params = os.environ["INPUT_SPEC"], _given_params()
    checkout.complete_history()
    if "base" not in params and "base" in expand(open_spec(spec), Overrides()).params:
        if request:
            params["base"] = checkout.request_base(request)
        elif "merge_group" in event:
            params["base"] = event["merge_group"]["base_sha"]
        else:
            params["base"] = "HEAD"
    default_branch = event.get("repository", {}).get("default_branch")
    is_main = os.environ["GITHUB_REF"] == f"refs/heads/{default_branch}" and not request
    store = Path(os.environ["RUNNER_TEMP"], "reducta-store")
    report = reducta.run(
        spec,
        params=params,
        store=store,
        labels=["main"] if is_main else [],
        warn=lambda warning: print(warning.render()),
    )
    if is_main:
        reducta.prune(keep=KEPT_REPORTS, store=store)
        append_line("GITHUB_OUTPUT", "save-store=true")
    return report


def _write_files(report: Report) -> None:
    folder = Path(tempfile.mkdtemp(prefix="reducta-reports-", dir=os.environ["RUNNER_TEMP"]))
    for ending in ("html", "md", "sarif", "xml"):
        path = folder / f"report.{ending}"
        write_atomically(path, reducta.render(report, Format.of_file(path)))
    append_line("GITHUB_OUTPUT", f"reports={folder}")


def _annotate_alerts(report: Report, head: str) -> None:
    """Annotates the lines as `head` numbers them, since GitHub shows that and not the merge."""
    alerts = find_alerts(report)
    for level, command in _ANNOTATION_LEVELS.items():
        for alert in [alert for alert in alerts if alert.level == level][:MAX_ANNOTATIONS]:
            line = checkout.line_in(head, alert.path, alert.line)
            title = f"Reducta: {alert.rule}"
            annotate(command, alert.message, title=title, file=alert.path, line=str(line))


if __name__ == "__main__":
    sys.exit(main())
