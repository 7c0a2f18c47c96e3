"""The Python API: stored reports."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import TYPE_CHECKING

from reducta.core import confines
from reducta.core.archive import AsBefore
from reducta.core.plan import Plan
from reducta.core.planner import planned
from reducta.core.records import RECORDS, find_items, list_records
from reducta.core.report import Report
from reducta.core.runner import run_plan
from reducta.core.tasks import Progress, Tasks, silent
from reducta.library import Folder, Named
from reducta.reports import pruning
from reducta.reports import trend as trends
from reducta.reports.diff import reporting
from reducta.reports.log import Version
from reducta.reports.store import DEFAULT_STORE, LATEST, Store
from reducta.spec.diagnostics import Code, Source, fault

if TYPE_CHECKING:
    import pandas as pd

Stored = str | Report
"""A report; or its id, the start of that, a label, `latest`, or the path of its JSON."""


def load(report: Stored, *, store: Folder = DEFAULT_STORE) -> Report:
    """A stored report, by its id, the start of it, a label, `latest`, or the path of its JSON."""
    return report if isinstance(report, Report) else Store(Path(store)).open(str(report))


def history(*, store: Folder = DEFAULT_STORE) -> list[Version]:
    """The stored reports, the one that ran last first."""
    return Store(Path(store)).history()


def trend(
    index: str, of: Stored = LATEST, *, last: int = 30, store: Folder = DEFAULT_STORE
) -> Report:
    """A figure, such as `auc` or `risk.summary.quality`, over the reports of one title."""
    report = load(of, store=store)
    own = [version for version in history(store=store) if version.title == report.title]
    own = sorted(own, key=lambda version: version.first_run)[-last:]
    values = [trends.values_of(load(version.id, store=store), index) for version in own]
    return trends.trend(list(zip(own, values, strict=True)), report, index)


def label(report: Stored, name: str, *, remove: bool = False, store: Folder = DEFAULT_STORE) -> str:
    """Give a stored report a label, or take one away. It returns the report's id."""
    kept = Store(Path(store))
    found = kept.load(report.id if isinstance(report, Report) else report)
    if remove:
        kept.unlabel(name, found.id)
    else:
        kept.label(name, found)
    return found.id


def prune(
    *,
    keep: int | None = None,
    older_than: float | None = None,
    dry_run: bool = False,
    store: Folder = DEFAULT_STORE,
) -> list[Version]:
    """Remove the reports beyond the latest `keep` of a title and not run for `older_than` days.

    A labelled report stays. It returns those that go.
    """
    kept = Store(Path(store))
    old = pruning.prunable(kept, keep, older_than)
    if not dry_run:
        pruning.remove(kept, old)
    return old


def diff(old: Stored, new: Stored = LATEST, *, store: Folder = DEFAULT_STORE) -> Report:
    """What changed and why, as a report: `diff(a, b)["risk"]["changes"]` is a pandas frame."""
    return reporting.between(load(old, store=store), load(new, store=store))


def verify(
    report: Stored,
    *,
    data: Named = None,
    store: Folder = DEFAULT_STORE,
    jobs: int | None = None,
    progress: Progress = silent,
) -> Report:
    """Compute a stored report anew, and say what no longer matches. Nothing is stored."""
    stored = load(report, store=store)
    with _planned_again(stored, Store(Path(store)), data) as plan:
        return reporting.verified(stored, run_plan(plan, Tasks(jobs, progress)))


def records(
    report: Stored, item: str, *, store: Folder = DEFAULT_STORE, data: Named = None
) -> pd.DataFrame:
    """The rows behind an item or a rule of a stored report.

    `item` is its key or its text, or its place such as `risk.rules:3`. The data is read again, and
    must not have changed; frames that the run was given are given again in `data`.
    """
    return records_report(report, item, store=store, data=data)[RECORDS]["rows"]


def records_report(
    report: Stored, item: str, *, store: Folder = DEFAULT_STORE, data: Named = None
) -> Report:
    stored = load(report, store=store)
    matches = find_items(stored, item)
    with _planned_again(stored, Store(Path(store)), data) as plan:
        return list_records(plan, stored, matches)


@contextmanager
def _planned_again(stored: Report, store: Store, data: Named) -> Iterator[Plan]:
    """The stored spec, where it last ran or, if that has moved, in the same place from here."""
    if (setup := store.setup(stored.id)) is None:
        message = f"the report {stored.id} was not run with this store, so its data cannot be found"
        raise fault(Code.CALL, message, help="run its spec here first")
    folder, spec_folder = setup.folder, setup.spec_folder
    served = (allowed := confines.current()) and allowed.folder
    if not folder.is_dir() or (served and not folder.resolve().is_relative_to(served.resolve())):
        within = spec_folder.is_relative_to(folder)
        folder, spec_folder = (
            Path(),
            Path(PurePath(spec_folder).relative_to(folder)) if within else spec_folder,
        )
    source = Source(setup.spec, stored.specs[0].text, spec_folder)
    with planned(source, setup.params, data, folder, AsBefore(store, stored.earlier)) as plan:
        yield plan
