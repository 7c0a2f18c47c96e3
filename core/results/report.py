"""The report as a value. Its JSON is what `--format json` prints, which is format 1."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field

from reducta.core.results.finding import IMPORTANCE_ORDER, Finding
from reducta.core.results.report_format import FORMATS, TableFiles
from reducta.core.results.result import Chart, Direction, Highlight, Watch
from reducta.core.schema.conditions import sorted_conditions
from reducta.core.schema.parts import Part
from reducta.core.schema.terms import Mark, Type
from reducta.spec.diagnostics import Code, Span, make_error, suggest

if TYPE_CHECKING:
    import pandas as pd


def _omitted_if(default: Any) -> Any:
    """Declares a field that the JSON leaves out at its default, as older reports do."""
    return Field(default, exclude_if=lambda value: value == default)


class _Value(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class ColumnLayout(_Value):
    """What a report says about one column. The fields mean what they do in `Column`."""

    name: str
    type: Type
    whole: bool = False
    best: Direction | None = None
    extra: bool = False
    brief: bool = True
    aside: bool = False
    marks: Mark | None = None
    label: str | None = _omitted_if(None)


class Layout(_Value):
    """What a table holds, so that a renderer need know no technique."""

    doc: str
    columns: list[ColumnLayout]
    key: list[str]
    part: list[str]
    """The columns that name the part."""
    detail: bool
    watch: Watch | None = None
    noun: tuple[str, str] | None = _omitted_if(None)
    """What a row is, in the singular and the plural, if the data says so."""

    @property
    def row_key(self) -> list[str]:
        """Returns the columns that tell rows apart within one part."""
        return [name for name in self.key if name not in self.part]

    @property
    def rule_column(self) -> str | None:
        """Returns the column that holds rules: the first key, if there is a column `sql`."""
        has_condition = any(column.name == "sql" for column in self.columns)
        return self.row_key[0] if has_condition and self.row_key else None


class AnalysisReport(_Value):
    """The result of one analysis. `analysis["rules"]` is its table `rules`, as a pandas frame."""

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
    finding_details: list[Finding] = _omitted_if([])
    """The same findings with their importance, figures and rows. Older reports have none."""
    notes: list[str]
    tables: dict[str, list[dict[str, Any]]]
    layouts: dict[str, Layout]
    charts: list[Chart]
    sql: list[str]
    model: dict[str, Any] | None = None
    """A fitted model, as plain data."""
    heading: str | None = _omitted_if(None)
    detail: bool = _omitted_if(False)
    """What the spec calls it for a reader, and whether the spec folds it away."""
    highlight: Highlight | None = _omitted_if(None)
    """The table that answers its question."""
    stands_on: list[str] = _omitted_if([])
    """The analyses whose results it uses, directly or not."""

    def __contains__(self, table: object) -> bool:
        return table in self.tables

    def __repr__(self) -> str:
        return f"<{self.kind} on {self.on}: {', '.join(self.tables)}>"

    def findings_by_importance(self) -> list[Finding]:
        """Returns the findings, the most important first, and otherwise in their own order."""
        findings = self.finding_details or map(Finding, self.findings)
        return sorted(findings, key=lambda finding: IMPORTANCE_ORDER.index(finding.importance))

    def rows_behind(self, finding: Finding, table: str) -> list[dict[str, Any]]:
        """Returns the rows of a table that a finding rests on.

        Args:
            finding: One of this analysis's findings.
            table: The name of the table.
        """
        filters = finding.rows.get(table, ())
        return [row for row in self.tables[table] if any(f.items() <= row.items() for f in filters)]

    def by_part(self, table: str) -> dict[Part, list[dict[str, Any]]]:
        """Returns a table's rows by their part. A table without parts has the single part `all`.

        Args:
            table: The name of the table.
        """
        names, rows = self.layouts[table].part, dict[Part, list[dict[str, Any]]]()
        for row in self.tables[table]:
            part = Part(*(row[name] for name in names)) if names else Part("all")
            rows.setdefault(part, []).append(row)
        return rows

    def rule_columns(self, table: str) -> list[str]:
        """Returns the key columns of a table that hold rules, whose conditions have no order.

        A key that holds rules in one of the analysis's tables does so in the others too.

        Args:
            table: The name of the table.
        """
        names = {layout.rule_column for layout in self.layouts.values()}
        return [name for name in self.layouts[table].row_key if name in names]

    def row_identity(self, table: str, columns: Sequence[str]) -> Callable[[dict[str, Any]], str]:
        """Returns a function that gives a row the same text in every report.

        Neither the order of a rule's conditions nor that of a list's items plays a part.

        Args:
            table: The name of the table.
            columns: The columns that tell its rows apart.
        """
        rules = self.rule_columns(table)

        def unordered(name: str, value: Any) -> Any:
            if name in rules and isinstance(value, str):
                return sorted_conditions(value)
            return sorted(value) if isinstance(value, list) else value

        return lambda row: json.dumps([unordered(name, row.get(name)) for name in columns])

    def __getitem__(self, table: str) -> pd.DataFrame:
        """Returns a table as a pandas frame."""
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
    """One source of a data set, with a hash of its content and notes on how it was read."""

    name: str
    sha256: str
    notes: list[str]
    caption: str = _omitted_if("")
    """What the data is, in a sentence that stands under the report's title."""
    alerts: list[str] = _omitted_if([])
    """What a reader must know about the data before any result."""


class PartReport(_Value):
    """One part of a data set, and how many rows it has."""

    project: str
    release: str | None
    rows: int


class DataReport(_Value):
    """What a report says about one data set."""

    rows: int
    columns: dict[str, Type]
    parts: list[PartReport]
    inputs: list[InputReport]
    notes: list[str]
    sql: list[str]
    noun: tuple[str, str] | None = _omitted_if(None)
    """What a row is, in the singular and the plural, if the spec or the source says so."""


class SpecReport(_Value):
    """The name and the text of one spec file."""

    name: str
    text: str


class Report(_Value):
    """The result of running a spec. `report["risk"]["rules"]` is a table, as a pandas frame."""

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
    """Reads a report from a JSON file, and from any Parquet files beside it that the JSON lists.

    Args:
        path: The file.
        span: Where a spec names it, for errors.
    """
    try:
        content = path.read_bytes()
    except OSError as error:
        raise make_error(Code.FILE, f"cannot read {path}: {error.strerror}", span) from error
    return parse_report(content, path, span)


def parse_report(content: bytes, path: Path, span: Span | None = None) -> Report:
    """Returns the report that some JSON holds.

    Args:
        content: The JSON.
        path: The file that it came from, beside which are the Parquet files of format 2.
        span: Where a spec names that file, for errors.
    """
    try:
        fields = json.loads(content)
        format = fields.get("format", 1) if isinstance(fields, dict) else 1
        if format not in FORMATS:
            message = f"{path} is in format {format}, and this Reducta reads up to {FORMATS[-1]}"
            raise make_error(Code.FILE, message, span, "upgrade Reducta")
        if format == 2:
            return _with_table_files(fields, path, span)
        return Report.model_validate(fields)
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        message = f"the stored report {path} is damaged, or is no JSON report"
        help = "restore it from a backup, or delete it and run its spec again"
        raise make_error(Code.FILE, message, span, help) from error


def _with_table_files(fields: dict[str, Any], path: Path, span: Span | None) -> Report:
    """Returns a report of format 2 with all its rows, so that it equals the one that was stored."""
    from reducta.core.results.table_files import from_parquet

    table_files = TableFiles.model_validate(fields).table_files
    # The rows are put in after the validation, which would copy each of them.
    for entry in table_files:
        fields["analyses"][entry.analysis]["tables"][entry.table] = []
    report = Report.model_validate(fields | {"format": 1})
    for entry in table_files:
        rows = from_parquet(entry.content(path, span), entry.columns)
        report.analyses[entry.analysis].tables[entry.table] = rows
    return report
