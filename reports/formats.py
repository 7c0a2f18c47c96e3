"""The formats of a report. Each renderer is imported only when it is used."""

from __future__ import annotations

from enum import StrEnum
from pathlib import PurePath
from typing import TYPE_CHECKING

from reducta.spec.diagnostics import Code, fault

if TYPE_CHECKING:
    from reducta.core.report import Report


class Format(StrEnum):
    TERMINAL = "terminal"
    JSON = "json"
    HTML = "html"
    CSV = "csv"
    LATEX = "latex"

    @classmethod
    def of_file(cls, path: PurePath) -> Format:
        endings = {".json": cls.JSON, ".html": cls.HTML, ".htm": cls.HTML}
        endings |= {".csv": cls.CSV, ".tex": cls.LATEX}
        endings |= dict.fromkeys(("", ".txt", ".log"), cls.TERMINAL)
        if path.suffix.lower() not in endings:
            help = "end it in .html, .json, .csv, .tex or .txt, or give `--format`"
            raise fault(Code.CALL, f"no format is known for {path.name}", help=help)
        return endings[path.suffix.lower()]


def render(report: Report, format: Format | str, table: str | None = None) -> str:
    """`table`, such as `risk.rules`, narrows it to that one; CSV needs one."""
    from reducta.reports.narrowing import narrowed, only_table

    report = narrowed(report, table) if table else report
    match Format(format):
        case Format.CSV:
            from reducta.reports import delimited

            return delimited.render(*only_table(report))
        case Format.LATEX:
            from reducta.reports import latex

            return latex.render(report)
        case Format.JSON:
            return report.model_dump_json() + "\n"
        case Format.HTML:
            from reducta.reports.html import page

            return page.render(report)
        case Format.TERMINAL:
            from reducta.reports import terminal

            return terminal.render(report)
