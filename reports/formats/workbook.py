"""Writes a report as an Excel workbook."""

from __future__ import annotations

import io
import itertools
import re
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from xlsxwriter import Workbook
from xlsxwriter.worksheet import Worksheet

from reducta.core.results.report import ColumnLayout, Layout, Report
from reducta.core.schema.terms import Type
from reducta.core.wording import counted
from reducta.reports import cells
from reducta.reports.cells import TableRow

# Excel's limits. It counts text in UTF-16 units, and keeps 15 digits of a number.
MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384
MAX_CELL_LENGTH = 32_767
MAX_NAME_LENGTH = 31
MAX_INTEGER = 10**15
FIRST_DAY = datetime(1900, 3, 1)

SUMMARY = "Summary"
_CREATED = datetime(2000, 1, 1)
"""Fixed, so that the same report gives the same bytes."""


def render(report: Report) -> bytes:
    """Returns a workbook with a sheet of the verdict and findings, and a sheet for each table.

    Args:
        report: The report.
    """
    file = io.BytesIO()
    with Workbook(file, {"in_memory": True}) as book:
        book.set_properties({"created": _CREATED})
        _WorkbookWriter(book).write_report(report)
    return file.getvalue()


class _WorkbookWriter:
    def __init__(self, book: Workbook) -> None:
        self.book = book
        self.bold = book.add_format({"bold": True, "valign": "top"})
        self.wrapped = book.add_format({"text_wrap": True, "valign": "top"})
        self.quoted = book.add_format({"quote_prefix": True})
        self.date = book.add_format({"num_format": "yyyy-mm-dd"})
        self.date_time = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        self.sheet_names = {SUMMARY.casefold()}
        self.cells_cut = 0

    def write_report(self, report: Report) -> None:
        summary = self.book.add_worksheet(SUMMARY)
        verdict = cells.verdict(report)
        lines = [("Title", report.title), ("Verdict", verdict), ("Report", report.id)]
        about_data = filter(None, [cells.source_caption(report), *cells.source_alerts(report)])
        lines += [*(("Data", text) for text in about_data), ("", "")]
        sheets, notes = [("", ""), ("Sheet", "What it holds")], [("", "")]
        for name, analysis in report.analyses.items():
            lines += [(name, finding) for finding in analysis.findings]
            notes += [(name, f"Note: {note}") for note in analysis.notes]
            for table, rows in analysis.tables.items():
                sheets += self.write_table(f"{name}.{table}", analysis.layouts[table], rows)
        for name, data in report.data.items():
            notes += [
                (name, text) for text in (cells.describe_data(data), *cells.reading_notes(data))
            ]
        summary.set_column(0, 0, MAX_NAME_LENGTH + 2)
        summary.set_column(1, 1, 110)
        for index, (subject, text) in enumerate([*lines, *sheets, *notes]):
            if subject:
                self.write_text(summary, index, 0, subject, self.bold)
                self.write_text(summary, index, 1, text, self.wrapped)

    def write_table(
        self, name: str, layout: Layout, rows: Sequence[TableRow]
    ) -> list[tuple[str, str]]:
        """Writes a table, and returns the name and a description of each of its sheets."""
        columns, max_rows, contents = layout.columns[:MAX_COLUMNS], MAX_ROWS - 1, []
        for start in range(0, len(rows) or 1, max_rows):
            kept, self.cells_cut = rows[start : start + max_rows], 0
            sheet = self.book.add_worksheet(self.unique_sheet_name(name))
            self.write_rows(sheet, columns, kept)
            sentences = [f"{name}, {counted(len(kept), 'row')}.", layout.doc]
            if len(rows) > max_rows:
                span = f"{start + 1:,} to {start + len(kept):,} of {len(rows):,}"
                limit = f"a sheet holds no more than {max_rows:,}"
                sentences.append(f"These are rows {span}, as {limit}.")
            if more := len(layout.columns) - len(columns):
                sentences.append(f"Left out past Excel's limit: {counted(more, 'column')}.")
            if self.cells_cut:
                limit = f"Excel's {MAX_CELL_LENGTH:,} characters"
                sentences.append(f"Cut to {limit}: {counted(self.cells_cut, 'cell')}.")
            contents.append((sheet.name, " ".join(sentences)))
        return contents

    def unique_sheet_name(self, wanted: str) -> str:
        legal = re.sub(r"[\[\]:*?/\\'\x00-\x1f]", "_", wanted)
        endings = itertools.chain([""], (f" ({number})" for number in itertools.count(2)))
        names = (_truncate_utf16(legal, MAX_NAME_LENGTH - len(end)) + end for end in endings)
        name = next(name for name in names if name.casefold() not in self.sheet_names)
        self.sheet_names.add(name.casefold())
        return name

    def write_rows(
        self, sheet: Worksheet, columns: Sequence[ColumnLayout], rows: Sequence[TableRow]
    ) -> None:
        sheet.freeze_panes(1, 0)
        for index, column in enumerate(columns):
            texts = [column.name, *(cells.format_value(row[column.name]) for row in rows[:100])]
            sheet.set_column(index, index, min(60, max(8, *map(len, texts)) + 3))
            self.write_text(sheet, 0, index, column.name, self.bold)
            for number, row in enumerate(rows, 1):
                if (value := row[column.name]) is not None:
                    self.write_cell(sheet, number, index, value, column.type)
        if rows and columns:
            sheet.autofilter(0, 0, len(rows), len(columns) - 1)

    def write_cell(self, sheet: Worksheet, row: int, index: int, value: Any, type: Type) -> None:
        if isinstance(value, bool):
            sheet.write_boolean(row, index, value)
        elif isinstance(value, float) or (isinstance(value, int) and abs(value) < MAX_INTEGER):
            sheet.write_number(row, index, value)
        elif type is Type.DATE and (moment := _excel_datetime(value)):
            sheet.write_datetime(row, index, moment, self.date_time if ":" in value else self.date)
        else:
            text = ", ".join(value) if isinstance(value, list) else str(value)
            # With the prefix, it stays text even when someone edits the cell.
            style = self.quoted if text.startswith(tuple("=+-@")) else None
            self.write_text(sheet, row, index, text, style)

    def write_text(self, sheet: Worksheet, row: int, index: int, text: str, style: Any) -> None:
        if len(text) > MAX_CELL_LENGTH // 2 and _truncate_utf16(text, MAX_CELL_LENGTH) != text:
            text = _truncate_utf16(text, MAX_CELL_LENGTH - 1) + "\u2026"
            self.cells_cut += 1
        if text.startswith("<r>") and text.endswith("</r>"):
            # XlsxWriter would take this for its own markup, and not escape it.
            sheet.write_rich_string(row, index, text[0], text[1], text[2:], *filter(None, [style]))
        else:
            sheet.write_string(row, index, text, style)


def _truncate_utf16(text: str, units: int) -> str:
    return text.encode("utf-16-le", "replace")[: 2 * units].decode("utf-16-le", "ignore")


def _excel_datetime(text: str) -> datetime | None:
    """Parses a date, and returns None for one that Excel cannot hold."""
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    return moment if moment.tzinfo is None and moment >= FIRST_DAY else None
