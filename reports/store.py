"""The store: a folder of `reports/`, `runs/` and `labels/`, with the cache beside them.

Every file is written whole and then renamed, so processes share a store with no lock.
"""

from __future__ import annotations

import hashlib
import os
import re
import uuid
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from pydantic import ValidationError

from reducta.core.archive import Wanted
from reducta.core.report import Report, read_report
from reducta.reports.files import write_whole
from reducta.reports.log import Label, Run, Setup, Version
from reducta.spec.diagnostics import Code, ReductaError, fault, listed, suggest

DEFAULT_STORE = Path(".reducta")
LATEST = "latest"

_LABEL = re.compile(r"\w[\w./+-]{0,99}")


def check_label(name: str) -> None:
    if name == LATEST or not _LABEL.fullmatch(name):
        help = "use up to 100 letters, digits and `. / + - _`, as in `release-2.1`"
        raise fault(Code.CALL, f"`{name}` cannot be a label", help=help)


@dataclass(frozen=True)
class Store:
    folder: Path = DEFAULT_STORE
    _read_runs: dict[str, Run] = field(default_factory=dict, repr=False, compare=False)

    def check_writable(self) -> None:
        """Refuse before a long run, and not after it."""
        nearest = next(
            path for path in (self.folder, *self.folder.absolute().parents) if path.exists()
        )
        if not nearest.is_dir() or not os.access(nearest, os.W_OK):
            message = f"cannot keep reports in {self.folder}: {nearest} is not a folder to write in"
            raise fault(Code.FILE, message, help="name another with `--store`")

    def save(
        self, report: Report, started: datetime, setup: Setup, reused: Sequence[str] = ()
    ) -> None:
        """A report that is there already stays as it is, unless it no longer opens."""
        path, text = self.path(report.id), report.model_dump_json()
        if not _holds(path, text):
            write_whole(path, text)
        run = _run_of(report, started)
        run.setup, run.reused = setup, list(reused)
        run.seconds = round((datetime.now(UTC) - started).total_seconds(), 3)
        name = f"{started:%Y%m%dT%H%M%S%f}-{uuid.uuid4().hex[:8]}.json"
        write_whole(self.folder / "runs" / name, run.model_dump_json(fallback=str))

    def find(self, reference: str) -> str:
        """The id that a label, the start of an id, or `latest` stands for."""
        if re.fullmatch(r"[0-9a-f]{16}", reference) and self.path(reference).is_file():
            return reference
        ids, labels = self.ids(), self.labels()
        if reference == LATEST and (versions := self.history()):
            return versions[0].id
        found = [label.id for label in labels if label.name == reference and label.id in ids]
        found = found or [id for id in ids if reference and id.startswith(reference.lower())]
        if len(found) == 1:
            return found[0]
        if found:
            help = "give more of the id; `reducta history` lists them"
            raise fault(Code.CALL, f"`{reference}` could be {listed(found)}", help=help)
        help = "`reducta history` lists them" if ids else "it holds none; is `--store` right?"
        near = suggest(reference, [label.name for label in labels], "") or ""
        help = near if near.startswith("did") else help
        raise fault(Code.CALL, f"no report `{reference}` in {self.folder}", help=help)

    def load(self, reference: str) -> Report:
        return read_report(self.path(self.find(reference)))

    def open(self, reference: str) -> Report:
        """As `load`, or else a JSON report by its path."""
        if reference.lower().endswith(".json") and os.path.isfile(reference):
            return read_report(Path(reference))
        return self.load(reference)

    def previous(self, wanted: Wanted) -> Report | None:
        """One of the same title; failing that, with a label, any that has the table."""
        if wanted.label:
            labels = [label for label in self.labels() if label.name == wanted.label]
            ids = [label.id for label in sorted(labels, key=lambda own: own.title != wanted.title)]
        else:
            versions = [version for version in self.history() if version.title == wanted.title]
            ids = [version.id for version in sorted(versions, key=lambda own: not own.passed)]
        reports = (read_report(self.path(id)) for id in ids[:20] if self.path(id).is_file())
        return next(filter(wanted.is_in, reports), None)

    def history(self) -> list[Version]:
        """Each report, the one that ran last first."""
        runs: dict[str, list[Run]] = {id: [] for id in self.ids()}
        for run in self.runs().values():
            runs.get(run.id, []).append(run)
        labels: dict[str, list[str]] = {}
        for label in self.labels():
            labels.setdefault(label.id, []).append(label.name)
        versions = [
            Version(
                **vars(made[-1]),
                first_run=made[0].started,
                last_run=made[-1].started,
                runs=len(made),
                labels=sorted(labels.get(id, ())),
            )
            for id, logged in runs.items()
            if (made := logged or self._unlogged(id))
        ]
        return sorted(versions, key=lambda version: version.last_run, reverse=True)

    def setup(self, id: str) -> Setup | None:
        """That of the report's last run here."""
        return next((run.setup for run in reversed(self.runs().values()) if run.id == id), None)

    def label(self, name: str, report: Report) -> None:
        """It moves from any earlier report of the same title."""
        check_label(name)
        label = Label(name=name, title=report.title, id=report.id, set=datetime.now(UTC))
        write_whole(self._label_path(label), label.model_dump_json())

    def unlabel(self, name: str, id: str) -> None:
        found = [label for label in self.labels() if (label.name, label.id) == (name, id)]
        if not found:
            raise fault(Code.CALL, f"the report {id} has no label `{name}`")
        self._label_path(found[0]).unlink(missing_ok=True)

    def labels(self) -> list[Label]:
        """The one that was set last comes first."""
        labels = []
        for path in self.folder.glob("labels/*.json"):
            with suppress(ValidationError, OSError):
                labels.append(Label.model_validate_json(path.read_bytes()))
        return sorted(labels, key=lambda label: label.set, reverse=True)

    def runs(self) -> dict[str, Run]:
        """By the names of their files, in order. A file never changes, so it is read once."""
        names = _names(self.folder / "runs")
        for name in set(names) - self._read_runs.keys():
            with suppress(ValidationError, OSError):
                path = self.folder / "runs" / f"{name}.json"
                self._read_runs[name] = Run.model_validate_json(path.read_bytes())
        return {name: self._read_runs[name] for name in names if name in self._read_runs}

    def ids(self) -> list[str]:
        return _names(self.folder / "reports")

    def path(self, id: str) -> Path:
        return self.folder / "reports" / f"{id}.json"

    def _label_path(self, label: Label) -> Path:
        name = hashlib.sha256(repr((label.name, label.title)).encode()).hexdigest()[:16]
        return self.folder / "labels" / f"{name}.json"

    def _unlogged(self, id: str) -> list[Run]:
        """Stands in for the run of a report that was copied here, or whose run was cut short."""
        with suppress(ReductaError, OSError):
            if id not in self._read_runs:
                written = datetime.fromtimestamp(self.path(id).stat().st_mtime, UTC)
                run = _run_of(read_report(self.path(id)), written)
                self._read_runs[id] = run.model_copy(update={"id": id})
            return [self._read_runs[id]]
        return []


def _names(folder: Path) -> list[str]:
    try:
        return sorted(name[:-5] for name in os.listdir(folder) if name.endswith(".json"))
    except OSError:
        return []


def _run_of(report: Report, started: datetime) -> Run:
    return Run(
        id=report.id,
        title=report.title,
        spec=report.specs[0].name,
        passed=report.passed,
        started=started,
        seconds=0,
        gates={name: each.passed for name, each in report.analyses.items() if each.gate},
        reads=sorted({id for id in report.earlier.values() if id}),
    )


def _holds(path: Path, text: str) -> bool:
    with suppress(ReductaError, OSError):
        return path.read_bytes() == text.encode() or bool(read_report(path))
    return False
