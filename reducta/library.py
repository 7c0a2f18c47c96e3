"""The Python API."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reducta.core import explain as explaining
from reducta.core.planner import planned
from reducta.core.records import RECORDS, find_items, list_records
from reducta.core.report import Report
from reducta.core.runner import run_plan
from reducta.core.tasks import Progress, Tasks, silent
from reducta.reports.formats import render
from reducta.reports.store import DEFAULT_STORE, Setup, Store, Version
from reducta.spec.diagnostics import Code, Diagnostic, ReductaError, Source, fault
from reducta.spec.reading import read_spec

if TYPE_CHECKING:
    import pandas as pd

__all__ = [
    "ReductaError",
    "Report",
    "Source",
    "check",
    "explain",
    "history",
    "load",
    "records",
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
    if data is not None and not isinstance(data, Mapping):
        raise fault(Code.CALL, "`data` must be a dict", help='write `data={"modules": frame}`')
    if jobs is not None and jobs < 1:
        raise fault(Code.CALL, f"`jobs` must be at least 1, not {jobs}")
    kept = None if store is None else Store(Path(store))
    if kept:
        kept.check_writable()
    source = _source(spec)
    with planned(source, params, data, stored=kept.load if kept else None) as plan:
        for warning in plan.warnings:
            warn(warning)
        report = run_plan(plan, Tasks(jobs, progress))
    if kept:
        places = {"folder": Path.cwd(), "spec_folder": source.folder.absolute()}
        kept.save(report, started, Setup(spec=source.name, params=dict(params or {}), **places))
    return report


def check(
    spec: Spec, *, data: Named = None, params: Named = None, store: Folder = DEFAULT_STORE
) -> list[Diagnostic]:
    """Every fault and warning that can be found before any analysis runs."""
    try:
        with planned(_source(spec), params, data, stored=Store(Path(store)).load) as plan:
            return plan.warnings
    except ReductaError as error:
        return list(error.diagnostics)


def explain(
    spec: Spec, *, data: Named = None, params: Named = None, store: Folder = DEFAULT_STORE
) -> str:
    """The plan of a spec and its DuckDB SQL."""
    with planned(_source(spec), params, data, stored=Store(Path(store)).load) as plan:
        return explaining.explain(plan)


def load(id: str, *, store: Folder = DEFAULT_STORE) -> Report:
    """A stored report, by its id, the start of it, or `latest`."""
    return Store(Path(store)).load(id)


def history(*, store: Folder = DEFAULT_STORE) -> list[Version]:
    """The stored reports, the one that ran last first."""
    return Store(Path(store)).history()


def records(
    report: str | Report, item: str, *, store: Folder = DEFAULT_STORE, data: Named = None
) -> pd.DataFrame:
    """The rows behind an item or a rule of a stored report.

    `item` is its key or its text, or its place such as `risk.rules:3`. The data is read again, and
    must not have changed; frames that the run was given are given again in `data`.
    """
    return records_report(report, item, store=store, data=data)[RECORDS]["rows"]


def records_report(
    report: str | Report, item: str, *, store: Folder = DEFAULT_STORE, data: Named = None
) -> Report:
    kept = Store(Path(store))
    stored = kept.load(report) if isinstance(report, str) else report
    matches = find_items(stored, item)
    if (setup := kept.setup(stored.id)) is None:
        message = f"the report {stored.id} was not run with this store, so its data cannot be found"
        raise fault(Code.CALL, message, help="run its spec here first")
    source = Source(setup.spec, stored.specs[0].text, setup.spec_folder)
    with planned(source, setup.params, data, setup.folder, kept.load) as plan:
        return list_records(plan, stored, matches)


def _source(spec: Spec) -> Source:
    return spec if isinstance(spec, Source) else read_spec(os.fspath(spec))
