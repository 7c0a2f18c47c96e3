"""The report as a value. Its JSON is both what `--format json` prints and what the store keeps."""

from __future__ import annotations

import json
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict

from reducta.core.data.parts import Part
from reducta.core.result import Chart, Direction, Watch
from reducta.core.terms import Mark, Type
from reducta.spec.diagnostics import Code, Span, fault, suggest

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 1


class _Value(BaseModel):
    model_config = ConfigDict(frozen=True)


class ColumnLayout(_Value):
    name: str
    type: Type
    whole: bool = False
    best: Direction | None = None
    extra: bool = False
    brief: bool = True
    aside: bool = False
    marks: Mark | None = None


class Layout(_Value):
    """What a table holds, so that a renderer need know no technique."""

    doc: str
    columns: list[ColumnLayout]
    key: list[str]
    part: list[str]
    """The columns that name the part."""
    detail: bool
    watch: Watch | None = None


class AnalysisReport(_Value):
    kind: str
    on: str
    key: str
    """A hash of all that decides this analysis."""
    causes: dict[str, str] = {}
    """A hash each of the `spec` and of the `data` that it stands on."""
    file: str = ""
    line: int = 0
    """Its place in the spec."""
    gate: bool = False
    """Whether it checks something, as `expect` does."""
    passed: bool
    blocking: bool
    """Whether not passing fails the run."""
    findings: list[str]
    notes: list[str]
    tables: dict[str, list[dict[str, Any]]]
    layouts: dict[str, Layout]
    charts: list[Chart]
    sql: list[str]
    model: dict[str, Any] | None = None
    """A fitted model, as plain data."""

    def __contains__(self, table: object) -> bool:
        return table in self.tables

    def __repr__(self) -> str:
        return f"<{self.kind} on {self.on}: {', '.join(self.tables)}>"

    def by_part(self, table: str) -> dict[Part, list[dict[str, Any]]]:
        """A table's rows. One that is not per part has the single part `all`."""
        names, found = self.layouts[table].part, dict[Part, list[dict[str, Any]]]()
        for row in self.tables[table]:
            part = Part(*(row[name] for name in names)) if names else Part("all")
            found.setdefault(part, []).append(row)
        return found

    def __getitem__(self, table: str) -> pd.DataFrame:
        """A table as a pandas frame."""
        import pandas as pd

        if table not in self.tables:
            raise KeyError(f"no table called {table!r}: {suggest(table, self.tables, 'there are')}")
        columns = self.layouts[table].columns
        frame = pd.DataFrame(self.tables[table], columns=[column.name for column in columns])
        for column in columns:
            values = frame[column.name]
            if column.type is Type.NUMBER:
                whole = column.whole and not values.isna().any()
                frame[column.name] = values.astype("int64" if whole else "float64")
            elif column.type is Type.DATE:
                frame[column.name] = pd.to_datetime(values, format="ISO8601")
        return frame


class InputReport(_Value):
    name: str
    sha256: str
    notes: list[str]


class PartReport(_Value):
    project: str
    release: str | None
    rows: int


class DataReport(_Value):
    rows: int
    columns: dict[str, Type]
    parts: list[PartReport]
    inputs: list[InputReport]
    notes: list[str]
    sql: list[str]


class SpecReport(_Value):
    name: str
    text: str


class Report(_Value):
    """`report["risk"]["rules"]` is a pandas frame."""

    format: Literal[1] = 1
    id: str
    title: str
    passed: bool
    goal: dict[str, str | list[str]]
    analyses: dict[str, AnalysisReport]
    data: dict[str, DataReport]
    warnings: list[str]
    params: dict[str, str]
    specs: list[SpecReport]
    """The spec, and then each file that it uses."""
    versions: dict[str, str]
    earlier: dict[str, str | None] = {}
    """The id of each report that it read, by what it asked the store for."""

    display: ClassVar[Callable[[Report], str] | None] = None
    """Gives its HTML to a notebook. The Python API sets it, since renderers stand above this."""

    def _repr_html_(self) -> str | None:
        return Report.display(self) if Report.display else None

    def __getitem__(self, analysis: str) -> AnalysisReport:
        if analysis not in self.analyses:
            help = suggest(analysis, self.analyses, "there are")
            raise KeyError(f"no analysis called {analysis!r}: {help}")
        return self.analyses[analysis]

    def __contains__(self, analysis: object) -> bool:
        return analysis in self.analyses

    def __repr__(self) -> str:
        return f"<Report {self.id} {self.title!r}: {', '.join(self.analyses)}>"


def read_report(path: Path, span: Span | None = None) -> Report:
    try:
        content = json.loads(path.read_bytes())
        if isinstance(content, dict) and content.get("format", FORMAT) != FORMAT:
            message = f"{path} is in format {content['format']}, and this Reducta reads {FORMAT}"
            raise fault(Code.FILE, message, span, "upgrade Reducta")
        return Report.model_validate(content)
    except (ValueError, OSError, RecursionError) as error:
        message = f"the stored report {path} is damaged, or is no JSON report"
        raise fault(Code.FILE, message, span, "run its spec again to mend it") from error
