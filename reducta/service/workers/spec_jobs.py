"""A worker's jobs on specs: running, checking, formatting and drafting them."""

from __future__ import annotations

import importlib
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from reducta import library, starter
from reducta.core.parallel.tasks import Progress
from reducta.core.plugin.roles import ROLES
from reducta.core.plugin.versions import versions
from reducta.core.sandbox import EDITOR_QUERY_SECONDS, SandboxPolicy, sandboxed
from reducta.reports.reference import installed_plugins
from reducta.service.errors import api_diagnostics, unprocessable
from reducta.service.schemas import CheckResponse
from reducta.service.settings import ServiceScope
from reducta.service.workers.replacement import check_replacement
from reducta.spec.diagnostics import Code, Diagnostic, ReductaError, Source
from reducta.spec.formatter import format_spec
from reducta.spec.parser import parse
from reducta.spec.syntax import ParamStatement

_SLOW_IMPORTS = ("scipy.stats", "sklearn.linear_model", "sklearn.ensemble", "statsmodels.api")


@dataclass
class SpecJobs:
    """Does the jobs named `specs.*`. Their paths are relative to the served folder.

    Args:
        scope: Names the store, and says how runs use the cores.
        policy: What specs may read.
        progress: Tells the server how far a run has come.
    """

    scope: ServiceScope
    policy: SandboxPolicy
    progress: Progress

    def warm(self, for_runs: bool) -> None:
        """Loads the plugins and the grammar, so that no request has to wait for them.

        Args:
            for_runs: Whether to load the numerical libraries too.
        """
        for role in ROLES.values():
            installed_plugins(role)
        source = Source("warm", 'data d from "d.csv"\ntable t on d { select mean(x) }')
        library.check(source, data={"d": pd.DataFrame({"x": [1]})}, store=self.scope.store)
        if for_runs:
            versions()
            for module in _SLOW_IMPORTS:
                importlib.import_module(module)

    def run(
        self, path: str, text: str, params: dict[str, Any], labels: list[str], fresh: bool
    ) -> dict[str, object]:
        """Runs a spec, and returns its report's id, whether it passed, and its warnings.

        Args:
            path: The spec's place in the served folder.
            text: The spec's text.
            params: Values for its params.
            labels: The labels to give the report.
            fresh: Whether to compute even the analyses that are stored.
        """
        source, warnings = Source(path, text, Path(path).parent), list[Diagnostic]()
        try:
            report = library.run(
                source,
                params=params,
                store=self.scope.store,
                labels=labels,
                fresh=fresh,
                jobs=self.scope.jobs,
                scheduler=self.scope.scheduler,
                progress=self.progress,
                warn=warnings.append,
            )
        except ReductaError as error:
            raise unprocessable(error, self.scope, source) from None
        diagnostics = api_diagnostics(warnings, self.scope, source)
        return {"report": report.id, "passed": report.passed, "diagnostics": diagnostics}

    def check(self, path: str, text: str, params: dict[str, Any]) -> CheckResponse:
        """Returns the errors and warnings of a spec, and the defaults of its params.

        A slow query is stopped with a warning, since other users' checks wait for this worker.

        Args:
            path: The spec's place in the served folder.
            text: The spec's text.
            params: Values for its params.
        """
        source, defaults = Source(path, text, Path(path).parent), {}
        with sandboxed(replace(self.policy, query_seconds=EDITOR_QUERY_SECONDS)):
            found = library.check(source, params=params, store=self.scope.store)
        diagnostics = [
            replace(diagnostic, code=Code.SUSPECT)
            if diagnostic.code is Code.UNCHECKED
            else diagnostic
            for diagnostic in found
        ]
        with suppress(ReductaError):
            for statement in parse(source).statements:
                if isinstance(statement, ParamStatement):
                    defaults[statement.name.value] = ", ".join(v.text for v in statement.values)
        return CheckResponse(
            ok=not any(diagnostic.is_error for diagnostic in diagnostics),
            diagnostics=api_diagnostics(diagnostics, self.scope, source),
            params=defaults,
        )

    def format(self, text: str) -> dict[str, str]:
        """Returns a spec laid out in the standard way, as `text`.

        Args:
            text: The spec's text.
        """
        return {"text": format_spec(Source("spec", text))}

    def check_replacement(self, old: str, new: str, must_fit: bool) -> None:
        """Raises an error if an uploaded file cannot take the place of a data file.

        Args:
            old: The absolute path of the data file.
            new: The absolute path of the upload.
            must_fit: Whether it must also have every old column, and need no further setting.
        """
        check_replacement(Path(old), Path(new), must_fit)

    def draft(
        self, data: str, settings: list[str], target: str | None, kind: str | None, path: str
    ) -> dict[str, str]:
        """Returns the `path` and the `text` of a new spec that suits a data file.

        Args:
            data: The path of the data file.
            settings: Settings for the spec's data block.
            target: The column to explain, or None to look for one.
            kind: What the rows are, or None to guess it.
            path: The path to propose for the spec.
        """
        return {"path": path, "text": starter.draft(data, Path(), settings, target, kind).text}
