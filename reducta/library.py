"""The Python API."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from reducta.core import explain as explaining
from reducta.core.planner import planned
from reducta.core.report import Report
from reducta.core.runner import run_plan
from reducta.core.tasks import Progress, Tasks, silent
from reducta.reports.formats import render
from reducta.reports.store import DEFAULT_STORE, Store, Version
from reducta.spec.diagnostics import Code, Diagnostic, ReductaError, Source, fault
from reducta.spec.reading import read_spec

__all__ = [
    "ReductaError",
    "Report",
    "Source",
    "check",
    "explain",
    "history",
    "load",
    "render",
    "run",
]

Folder = str | os.PathLike[str]
Spec = Folder | Source
Named = Mapping[str, Any] | None


def _warn(warning: Diagnostic) -> None:
    warnings.warn(warning.render(), stacklevel=3)


def run(
    spec: Spec,
    *,
    data: Named = None,
    params: Named = None,
    store: Folder | None = DEFAULT_STORE,
    jobs: int | None = None,
    progress: Progress = silent,
    warn: Callable[[Diagnostic], None] = _warn,
) -> Report:
    """Run a spec, and keep its report in `store` unless that is None.

    `data` puts a pandas frame, or a dict of frames by project, in place of a data set's sources.
    A failed expectation shows in `report.passed`; any fault raises `ReductaError`.
    """
    started = datetime.now(UTC)
    if jobs is not None and jobs < 1:
        raise fault(Code.CALL, f"`jobs` must be at least 1, not {jobs}")
    kept = None if store is None else Store(Path(store))
    if kept:
        kept.check_writable()
    with planned(_source(spec), params, data) as plan:
        for warning in plan.warnings:
            warn(warning)
        report = run_plan(plan, Tasks(jobs, progress))
    if kept:
        kept.save(report, started)
    return report


def check(spec: Spec, *, data: Named = None, params: Named = None) -> list[Diagnostic]:
    """Every fault and warning that can be found before any analysis runs."""
    try:
        with planned(_source(spec), params, data) as plan:
            return plan.warnings
    except ReductaError as error:
        return list(error.diagnostics)


def explain(spec: Spec, *, data: Named = None, params: Named = None) -> str:
    """The plan of a spec and its DuckDB SQL."""
    with planned(_source(spec), params, data) as plan:
        return explaining.explain(plan)


def load(id: str, *, store: Folder = DEFAULT_STORE) -> Report:
    """A stored report, by its id, the start of it, or `latest`."""
    return Store(Path(store)).load(id)


def history(*, store: Folder = DEFAULT_STORE) -> list[Version]:
    """The stored reports, the one that ran last first."""
    return Store(Path(store)).history()


def _source(spec: Spec) -> Source:
    return spec if isinstance(spec, Source) else read_spec(os.fspath(spec))
