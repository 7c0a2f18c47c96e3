"""The formats of a report, and `render`, which writes a report or one of its tables in any.

The command line loads this module at its start, so each renderer is imported only when it is used.
"""

from __future__ import annotations

import pkgutil
from enum import StrEnum
from pathlib import PurePath
from typing import TYPE_CHECKING

from reducta.spec.diagnostics import Code, make_error, suggest

if TYPE_CHECKING:
    from reducta.core.results.report import Report


class Format(StrEnum):
    """The formats in which a report can be written."""

    TERMINAL = "terminal"
    JSON = "json"
    HTML = "html"
    MARKDOWN = "markdown"
    JUNIT = "junit"
    SARIF = "sarif"
    CODE_QUALITY = "codequality"
    XLSX = "xlsx"
    CSV = "csv"
    LATEX = "latex"
    SQL = "sql"
    SPEC = "spec"

    @classmethod
    def of_file(cls, path: PurePath) -> Format:
        """Returns the format that a file's ending stands for. An unknown ending is an error.

        Args:
            path: The file to be written.
        """
        if path.name.lower().endswith(".sarif.json"):
            return cls.SARIF
        if path.name.lower().endswith(".codequality.json"):
            return cls.CODE_QUALITY
        if path.suffix.lower() not in _ENDINGS:
            help = f"end it in {', '.join(filter(None, _ENDINGS))}, or give `--format`"
            raise make_error(Code.CALL, f"no format is known for {path.name}", help=help)
        return _ENDINGS[path.suffix.lower()]


_ENDINGS = {
    ".html": Format.HTML,
    ".htm": Format.HTML,
    ".json": Format.JSON,
    ".md": Format.MARKDOWN,
    ".xml": Format.JUNIT,
    ".sarif": Format.SARIF,
    ".xlsx": Format.XLSX,
    ".csv": Format.CSV,
    ".tex": Format.LATEX,
    ".sql": Format.SQL,
    ".reducta": Format.SPEC,
    ".txt": Format.TERMINAL,
    ".log": Format.TERMINAL,
    "": Format.TERMINAL,
}
_RENDERERS = {
    Format.TERMINAL: "reducta.reports.formats.terminal:render",
    Format.HTML: "reducta.reports.html.page:render",
    Format.MARKDOWN: "reducta.reports.formats.markdown:render",
    Format.JUNIT: "reducta.reports.formats.junit:render",
    Format.SARIF: "reducta.reports.formats.sarif:render",
    Format.CODE_QUALITY: "reducta.reports.formats.code_quality:render",
    Format.XLSX: "reducta.reports.formats.workbook:render",
    Format.CSV: "reducta.reports.formats.delimited:render",
    Format.LATEX: "reducta.reports.formats.latex:render",
    Format.SQL: "reducta.reports.formats.rules:render_sql",
    Format.SPEC: "reducta.reports.formats.rules:render_spec",
}
_TABLE_RENDERERS = {
    Format.TERMINAL: "reducta.reports.formats.terminal:render_table",
    Format.MARKDOWN: "reducta.reports.formats.markdown:render_table",
}
_FOLDING = (Format.TERMINAL, Format.HTML, Format.MARKDOWN)


def render(
    report: Report, format: Format | str, table: str | None = None, full: bool = False
) -> str | bytes:
    """Returns a report in a format. The result is text, except for `xlsx`, which gives bytes.

    Args:
        report: The report.
        format: The name of a format, such as `html`.
        table: The only table to include, such as `risk.rules`. `csv` needs one, unless the report
            has a single table.
        full: Whether the terminal's text, Markdown and the page fold nothing away.
    """
    if table and format == Format.JUNIT:
        message = "a JUnit report holds every expectation, and cannot be cut to one table"
        raise make_error(Code.CALL, message, help="leave out `--table`")
    report = select_table(report, table) if table else report
    if format == Format.JSON:
        return report.model_dump_json() + "\n"
    renderer = _RENDERERS[Format(format)]
    options = {"full": full} if format in _FOLDING else {}
    if table and format in _TABLE_RENDERERS:
        renderer, options = _TABLE_RENDERERS[Format(format)], {}
    content: str | bytes = pkgutil.resolve_name(renderer)(report, **options)
    return content


def table_names(report: Report) -> dict[str, tuple[str, str]]:
    """Returns the name of the analysis and that of the table, for each `NAME.TABLE` in a report.

    Args:
        report: The report.
    """
    analyses = report.analyses.items()
    return {f"{name}.{table}": (name, table) for name, a in analyses for table in a.tables}


def select_table(report: Report, wanted: str) -> Report:
    """Returns a report that holds only one of its tables, and no findings or charts.

    Args:
        report: The report.
        wanted: The table, as `NAME.TABLE`, or as either half if that matches only one.
    """
    tables = table_names(report)
    matches = [wanted] if wanted in tables else [key for key in tables if wanted in tables[key]]
    if len(matches) != 1:
        message, help = f"no table called `{wanted}`", suggest(wanted, tables, "name one of")
        if matches:
            message = f"`{wanted}` could be several tables"
            help = suggest("", matches, "name one of")
        help = f"{help}; `reducta show {report.id}` has the report"
        raise make_error(Code.CALL, message, help=help)
    name, table = tables[matches[0]]
    analysis = report[name]
    layout = analysis.layouts[table].model_copy(update={"detail": False})
    kept = {"tables": {table: analysis.tables[table]}, "layouts": {table: layout}}
    dropped: dict[str, object] = {"findings": [], "finding_details": [], "notes": [], "charts": []}
    analysis = analysis.model_copy(
        update=kept | dropped | {"model": None, "highlight": None, "heading": None}
    )
    return report.model_copy(update={"analyses": {name: analysis}})
