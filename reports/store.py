"""The store: `reports/ID.json` for each report, and `runs/TIME-….json` for each run.

Every file is written whole and never changed, so processes share a store with no lock.
"""

from __future__ import annotations

import os
import uuid
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from reducta.core.report import Report, read_report
from reducta.reports.files import write_whole
from reducta.spec.diagnostics import Code, ReductaError, fault, listed

DEFAULT_STORE = Path(".reducta")


class Setup(BaseModel):
    """Where a run took place, and the params that it was given."""

    folder: Path
    spec: str
    spec_folder: Path
    params: dict[str, Any]


class Run(BaseModel):
    """One run. Times and folders stay here, out of the report."""

    id: str
    title: str
    spec: str
    passed: bool
    started: datetime
    seconds: float
    setup: Setup | None = None


class Version(BaseModel):
    """A stored report, and when it was made."""

    id: str
    title: str
    spec: str
    passed: bool
    first_run: datetime
    last_run: datetime
    runs: int


@dataclass(frozen=True)
class Store:
    folder: Path = DEFAULT_STORE

    def check_writable(self) -> None:
        """Refuse before a long run, and not after it."""
        nearest = next(
            path for path in (self.folder, *self.folder.absolute().parents) if path.exists()
        )
        if not nearest.is_dir() or not os.access(nearest, os.W_OK):
            message = f"cannot keep reports in {self.folder}: {nearest} is not a folder to write in"
            raise fault(Code.FILE, message, help="name another with `--store`")

    def save(self, report: Report, started: datetime, setup: Setup) -> None:
        """A report that is there already stays as it is, unless it no longer opens."""
        path, text = self._path(report.id), report.model_dump_json()
        if not self._holds(path, text):
            write_whole(path, text)
        run = Run(
            id=report.id,
            title=report.title,
            spec=report.specs[0].name,
            passed=report.passed,
            started=started,
            setup=setup,
            seconds=round((datetime.now(UTC) - started).total_seconds(), 3),
        )
        name = f"{started:%Y%m%dT%H%M%S%f}-{uuid.uuid4().hex[:8]}.json"
        write_whole(self.folder / "runs" / name, run.model_dump_json(fallback=str))

    def load(self, id: str) -> Report:
        """By its id, the start of it, or `latest`."""
        ids = self._ids()
        if id == "latest" and ids:
            return read_report(self._path(self.history()[0].id))
        found = [known for known in ids if id and known.startswith(id.lower())]
        if len(found) == 1:
            return read_report(self._path(found[0]))
        if found:
            raise fault(Code.CALL, f"`{id}` could be {listed(found)}", help="give more of the id")
        help = "`reducta history` lists them" if ids else "it holds none; is `--store` right?"
        raise fault(Code.CALL, f"no report `{id}` in {self.folder}", help=help)

    def history(self) -> list[Version]:
        """Each report, the one that ran last first."""
        runs: dict[str, list[Run]] = {id: [] for id in self._ids()}
        for run in self._runs():
            runs.get(run.id, []).append(run)
        versions = [
            Version(
                **made[-1].model_dump(),
                first_run=made[0].started,
                last_run=made[-1].started,
                runs=len(made),
            )
            for id, logged in runs.items()
            if (made := logged or self._unlogged(id))
        ]
        return sorted(versions, key=lambda version: version.last_run, reverse=True)

    def setup(self, id: str) -> Setup | None:
        """That of the report's last run here."""
        return next((run.setup for run in reversed(self._runs()) if run.id == id), None)

    def _runs(self) -> list[Run]:
        runs = []
        for path in sorted(self.folder.glob("runs/*.json")):
            with suppress(ValidationError, OSError):
                runs.append(Run.model_validate_json(path.read_bytes()))
        return runs

    def _unlogged(self, id: str) -> list[Run]:
        """Stands in for the run of a report that was copied here, or whose run was cut short."""
        with suppress(ReductaError):
            report, path = self.load(id), self._path(id)
            written = datetime.fromtimestamp(path.stat().st_mtime, UTC)
            facts = {"title": report.title, "spec": report.specs[0].name, "passed": report.passed}
            return [Run.model_validate({"id": id, "started": written, "seconds": 0, **facts})]
        return []

    def _ids(self) -> list[str]:
        return sorted(path.stem for path in self.folder.glob("reports/*.json"))

    def _path(self, id: str) -> Path:
        return self.folder / "reports" / f"{id}.json"

    def _holds(self, path: Path, text: str) -> bool:
        with suppress(ReductaError, OSError):
            return path.read_bytes() == text.encode() or bool(read_report(path))
        return False
