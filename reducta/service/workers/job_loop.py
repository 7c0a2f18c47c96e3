"""The worker's side of the pipes to the server.

The first line that a worker reads is its `ServiceScope`, and each later line is a job, in JSON. A
reply is a line `KIND SIZE` and that many bytes. Its kind is `progress`, `answer` or an HTTP status.
"""

from __future__ import annotations

import json
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from pydantic_core import to_json

from reducta.core.sandbox import SandboxPolicy, sandboxed
from reducta.reports.files import to_bytes
from reducta.service.errors import INTERNAL_ERROR, ApiError, unprocessable
from reducta.service.schemas import RunProgress
from reducta.service.settings import ServiceScope
from reducta.service.workers.page_jobs import PageJobs
from reducta.service.workers.report_jobs import ReportJobs
from reducta.service.workers.spec_jobs import SpecJobs
from reducta.spec.diagnostics import ReductaError

PROGRESS_SECONDS = 0.1


class JobLoop:
    """Does jobs one at a time, each in the sandbox. The job `specs.run` is `SpecJobs.run`.

    Args:
        jobs: The pipe from the server.
        answers: The pipe to the server.
    """

    def __init__(self, jobs: BinaryIO, answers: BinaryIO) -> None:
        self.jobs, self.answers, self._send_lock = jobs, answers, threading.Lock()
        fields = json.loads(jobs.readline())
        fields |= {"folder": Path(fields["folder"]), "store": Path(fields["store"])}
        self.scope = scope = ServiceScope(**fields)
        self.policy = SandboxPolicy(scope.folder, tuple(scope.variables), tuple(scope.databases))
        specs, reports = SpecJobs(scope, self.policy, self._progress), ReportJobs(scope)
        self.groups = {"specs": specs, "reports": reports, "pages": PageJobs(reports)}

    def serve(self) -> None:
        """Answers jobs until the server closes the pipe."""
        for line in self.jobs:
            try:
                self._send("answer", self._call(*json.loads(line)))
            except ApiError as error:
                self._send(str(error.status_code), error.problem)

    def _call(self, job: str, arguments: dict[str, Any]) -> object:
        group, _, method = job.partition(".")
        try:
            with sandboxed(self.policy):
                return getattr(self.groups[group], method)(**arguments)
        except ReductaError as error:
            raise unprocessable(error, self.scope) from None
        except ApiError:
            raise
        except MemoryError:
            raise ApiError(422, "it ran out of memory") from None
        except Exception:
            traceback.print_exc()
            raise ApiError(500, INTERNAL_ERROR) from None

    def _send(self, kind: str, content: object) -> None:
        body = to_bytes(content) if isinstance(content, str | bytes) else to_json(content)
        with self._send_lock:
            self.answers.writelines([f"{kind} {len(body)}\n".encode(), body])
            self.answers.flush()

    @contextmanager
    def _progress(self, label: str, steps: int) -> Iterator[Callable[[], None]]:
        progress, sent_at = RunProgress(label=label, done=0, total=steps), time.monotonic()

        def advance() -> None:
            nonlocal sent_at
            progress.done += 1
            if time.monotonic() - sent_at > PROGRESS_SECONDS:
                sent_at = time.monotonic()
                self._send("progress", progress)

        self._send("progress", progress)
        try:
            yield advance
        finally:
            self._send("progress", None)
