"""Writes a report for the terminal: its answer in at most 50 lines, or all of it on request."""

from __future__ import annotations

import io
import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from rich.console import Console, RenderableType

from reducta.core.results.report import ColumnLayout, Layout, Report
from reducta.core.wording import counted
from reducta.reports import cells
from reducta.reports.cells import TableRow
from reducta.reports.excerpt import Excerpt
from reducta.reports.formats.text_layout import TextColumn, TextLayout
from reducta.reports.opening import FOLD_TITLE, TRUST_TITLE, Answer, Opening, UnmetGate, opening_of
from reducta.reports.record_lists import records_commands
from reducta.reports.store.history import Version
from reducta.spec.diagnostics import WIDTH, listed

MAX_LINES = 50
MAX_RECORDS = 100
ANSWER_FACTOR = 6
"""An answer, which may list many paths, can be so many times as long as another sentence."""


@dataclass(frozen=True)
class _Room:
    """Says how much of an opening is shown."""

    rows: int
    minor_rows: int
    """The rows of each table but the answer's."""
    further: int
    gates: int
    """The gates that are described. Any others are named."""
    characters: int
    """The length of a sentence or a cell."""


_ROOMS = (
    _Room(15, 15, 9, 9, 600),
    _Room(10, 5, 9, 9, 600),
    _Room(10, 3, 4, 9, 600),
    _Room(8, 3, 2, 9, 600),
    _Room(8, 3, 1, 9, 600),
    _Room(10, 3, 0, 9, 600),
    _Room(5, 3, 0, 9, 400),
    _Room(5, 0, 0, 9, 400),
    _Room(3, 0, 0, 3, 200),
    _Room(1, 0, 0, 1, 100),
)
"""The first of these whose text fits in `MAX_LINES` is used."""


def render(report: Report, full: bool = False, width: int = WIDTH, colour: bool = False) -> str:
    """Returns a report as text for the terminal.

    Args:
        report: The report.
        full: Whether every finding, note and table follows the answer, with nothing shortened.
        width: The number of columns to fill.
        colour: Whether to use colours.
    """
    writer, opening = _Writer(report, TextLayout(width, colour)), opening_of(report)
    if full:
        return _joined([*writer.opening(opening, _ROOMS[1]), *writer.details(), *writer.verdict()])
    end = [*writer.fold(), *writer.verdict()]
    max_lines = opening.max_lines(MAX_LINES)
    # With several questions, no one table may take the room of the others.
    for room in _ROOMS[1:] if opening.questions else _ROOMS:
        lines = list(writer.opening(opening, room))
        if len(lines) + len(end) <= max_lines:
            break
    return _joined([*lines[: max_lines - len(end)], *end])


def render_table(report: Report, width: int = WIDTH, colour: bool = False) -> str:
    """Returns one table with all its rows and columns, as text for the terminal.

    Args:
        report: A report that holds only that table.
        width: The number of columns to fill.
        colour: Whether to use colours.
    """
    writer = _Writer(report, TextLayout(width, colour))
    ((name, analysis),) = report.analyses.items()
    ((table, rows),) = analysis.tables.items()
    layout = analysis.layouts[table]
    lines = writer.whole_table(cells.visible_columns(layout, report), layout, rows)
    return _joined([*writer.text.paragraph(f"{name}.{table}", "bold"), *lines, *writer.verdict()])


def render_records(report: Report, width: int = WIDTH, colour: bool = False) -> str:
    """Returns the records behind a finding as text for the terminal.

    Args:
        report: A report whose one analysis has the table `rows`.
        width: The number of columns to fill.
        colour: Whether to use colours.
    """
    writer = _Writer(report, TextLayout(width, colour))
    (records,) = report.analyses.values()
    layout, rows = records.layouts["rows"], records.tables["rows"]
    columns = [column for column in cells.visible_columns(layout, report) if not column.extra]
    lines = [*writer.bullets(records.findings), ""]
    lines += writer.whole_table(columns, layout, rows[:MAX_RECORDS])
    if len(rows) > MAX_RECORDS:
        omitted = counted(len(rows) - MAX_RECORDS, "more row")
        lines += writer.remark(f"({omitted} left out here; `--format json` has all)")
    return _joined(lines)


def render_history(versions: Sequence[Version], width: int = WIDTH, colour: bool = False) -> str:
    """Returns a list of stored reports as text for the terminal.

    Args:
        versions: The reports, in the order to show them.
        width: The number of columns to fill.
        colour: Whether to use colours.
    """
    if not versions:
        return "No reports are stored here yet.\n"
    rows = []
    for version in versions:
        last_run = f"{version.last_run.astimezone():%Y-%m-%d %H:%M}"
        result, labels = "passed" if version.passed else "failed", ", ".join(version.labels)
        outcome = [version.id, last_run, str(version.runs), result]
        rows.append([*outcome, labels, version.spec, version.title])
    names = ["report", "last run", "runs", "result", "labels", "spec", "title"]
    return render_grid(names, rows, ["runs"], width, colour)


def render_grid(
    names: Sequence[str],
    rows: Sequence[Sequence[str]],
    numeric: Sequence[str],
    width: int,
    colour: bool,
) -> str:
    """Returns a table of texts for the terminal.

    Args:
        names: The headings of the columns.
        rows: The cells.
        numeric: The headings of the columns to align on the right.
        width: The number of columns to fill.
        colour: Whether to use colours.
    """
    columns = [
        TextColumn(name, [row[index] for row in rows], name in numeric)
        for index, name in enumerate(names)
    ]
    return _joined(TextLayout(width, colour).table(columns))


def draw(renderable: RenderableType, width: int, colour: bool) -> str:
    """Returns what Rich would print, with no spaces at the ends of lines.

    Args:
        renderable: The thing to print, such as Markdown.
        width: The number of columns to fill.
        colour: Whether to use colours.
    """
    console = Console(
        file=(file := io.StringIO()),
        width=width,
        force_terminal=colour,
        color_system="standard" if colour else None,
        emoji=False,
        markup=False,
        highlight=False,
    )
    console.print(renderable)
    return _joined(line.rstrip() for line in file.getvalue().splitlines())


def _joined(lines: Iterable[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


@dataclass(frozen=True)
class _Writer:
    """Yields the lines of each piece of a report."""

    report: Report
    text: TextLayout

    def bullets(self, sentences: Iterable[str], mark: str = "*", style: str = "") -> Iterator[str]:
        for sentence in sentences:
            yield from self.text.paragraph(sentence, style, f"  {mark} ")

    def remark(self, text: str) -> list[str]:
        return self.text.paragraph(text, "dim", "  ")

    def opening(self, opening: Opening, room: _Room) -> Iterator[str]:
        answer, described = opening.answer, opening.gates[: room.gates]
        failed = [gate for gate in described if gate.blocking]
        warned = [gate for gate in described if not gate.blocking]
        yield from self.text.paragraph(cells.truncate(self.report.title), "bold underline")
        if caption := cells.source_caption(self.report):
            yield from self.text.paragraph(caption)
        yield from self.bullets(cells.source_alerts(self.report), "!", "yellow")
        for gate in failed:
            yield from self._gate(gate, room)
            if gate.excerpt and room.minor_rows:
                yield from (*self._excerpt(gate.excerpt, room.minor_rows, room), "")
        if others := [cells.truncate(gate.title, 40) for gate in opening.gates[room.gates :]]:
            yield from self.bullets([f"Also not met: {listed(others, 8)}."], "!", "bold red")
        if opening.questions:
            yield from ("", *self._title(answer))
        yield from self._statements(answer, room)
        for gate in warned:
            yield from self._gate(gate, room)
        if answer.excerpt and not opening.is_agenda:
            if not opening.questions:
                yield from ("", *self._title(answer))
            yield from self._excerpt(answer.excerpt, room.rows, room)
        if opening.questions:
            yield from self._trust(answer)
        elif answer.trust or opening.basis:
            trust = f"{TRUST_TITLE}: {answer.trust}" if answer.trust else opening.basis
            yield from ("", *self.text.paragraph(cells.truncate(trust, room.characters)))
        for gate in warned:
            if gate.excerpt and room.minor_rows:
                yield from ("", *self.text.paragraph(f"Not met in {gate.title}", "bold"))
                yield from self._excerpt(gate.excerpt, room.minor_rows, room)
        for section in opening.further[: room.further]:
            yield from ("", *self._title(section), *self._statements(section, room))
            if section.excerpt:
                yield from self._excerpt(section.excerpt, room.minor_rows, room)
            yield from self._trust(section)
        if others := [cells.truncate(s.title, 40) for s in opening.further[room.further :]]:
            yield from ("", *self.text.paragraph(f"Also in this report: {listed(others, 6)}."))

    def _trust(self, answer: Answer) -> Iterator[str]:
        if answer.trust:
            yield from self.text.paragraph(f"{TRUST_TITLE}: {answer.trust}", mark="  ")

    def _gate(self, gate: UnmetGate, room: _Room) -> Iterator[str]:
        sentences = [cells.truncate(s, room.characters) for s in gate.sentences[: room.gates]]
        sentences[0] = f"{gate.title}: {sentences[0]}"
        if more := len(gate.sentences[room.gates :]):
            sentences[-1] += f" ({more:,} more)"
        yield from self.bullets(sentences, "!", "bold red" if gate.blocking else "yellow")

    def _statements(self, answer: Answer, room: _Room) -> Iterator[str]:
        for statement in answer.statements:
            mark, style = ("!", "yellow") if statement.is_alert else ("*", "")
            text = cells.truncate(str(statement), ANSWER_FACTOR * room.characters)
            yield from self.bullets([text], mark, style)
            for command in records_commands(self.report, statement.records):
                yield from self.text.paragraph(cells.truncate(command, 200), "dim", "    ")

    def _title(self, answer: Answer) -> list[str]:
        part = answer.excerpt.part if answer.excerpt else ""
        title = f"{answer.title} ({part})" if answer.title and part else answer.title or part
        return self.text.paragraph(cells.truncate(title), "bold") if title else []

    def _excerpt(self, excerpt: Excerpt, limit: int, room: _Room) -> Iterator[str]:
        rows = excerpt.rows(limit)
        columns = [
            TextColumn(
                column.label or column.name,
                [cells.truncate(excerpt.text(row, column), room.characters) for row in rows],
                cells.is_number(column),
            )
            for column in excerpt.columns
        ]
        asides = [cells.aside_lines(excerpt.layout, row) for row in rows]
        while len(columns) > 1 and not self.text.fits(columns):
            last = columns.pop()
            if excerpt.columns[len(columns)].marks == "reason":
                # Beside a long path there is no room for the reason, which then goes under it.
                asides = [[text, *lines] for text, lines in zip(last.texts, asides, strict=True)]
            else:
                excerpt = excerpt.without_last_column()
        asides = [[cells.truncate(line, room.characters) for line in lines] for lines in asides]
        yield from self.text.table(columns, asides)
        if omitted := excerpt.describe(limit):
            yield from self.remark(f"({omitted}; `--table {shlex.quote(excerpt.name)}` has all)")

    def fold(self) -> Iterator[str]:
        analyses = self.report.analyses.values()
        notes = sum(len(cells.reading_notes(data)) for data in self.report.data.values())
        counts = {
            "finding": sum(len(analysis.findings) for analysis in analyses),
            "note": notes + sum(len(analysis.notes) for analysis in analyses),
            "table": sum(bool(rows) for analysis in analyses for rows in analysis.tables.values()),
        }
        contents = listed([counted(number, noun) for noun, number in counts.items() if number])
        if contents:
            yield ""
            yield from self.text.paragraph(f"{FOLD_TITLE}: `--full` prints {contents}.", "dim")

    def verdict(self) -> list[str]:
        verdict = cells.truncate(cells.verdict(self.report), 3 * self.text.width)
        style = "green" if self.report.passed else "bold red"
        return self.text.paragraph(f"Report {self.report.id} ({verdict})", style)

    def details(self) -> Iterator[str]:
        """Yields every finding and note, the main tables, the data, and then the other tables."""
        yield from ("", *self.text.paragraph(FOLD_TITLE, "bold underline"))
        for name, analysis in self.report.analyses.items():
            if analysis.findings or analysis.notes:
                failure_style = "bold red" if analysis.blocking else "bold yellow"
                heading = f"{name} ({analysis.kind} on {analysis.on})"
                yield ""
                yield from self.text.paragraph(
                    heading, "bold" if analysis.passed else failure_style
                )
                yield from self.bullets(analysis.findings)
                yield from self.bullets(analysis.notes, "note:", "dim")
        yield from self._tables(detail=False)
        for name, data in self.report.data.items():
            yield from ("", *self.text.paragraph(f"{name}: {cells.describe_data(data)}", "bold"))
            yield from self.bullets(cells.reading_notes(data), "note:", "dim")
        yield from self._tables(detail=True)
        yield ""

    def _tables(self, detail: bool) -> Iterator[str]:
        for name, analysis in self.report.analyses.items():
            for table, rows in analysis.tables.items():
                layout = analysis.layouts[table]
                if rows and layout.detail == detail:
                    columns = cells.telling_columns(layout, rows, self.report)
                    title = f"{name}.{table}"
                    if part := cells.shared_part(layout, rows, self.report):
                        title += f" ({part})"
                    yield from ("", *self.text.paragraph(title, "bold"))
                    yield from self.whole_table(columns, layout, rows)

    def whole_table(
        self, columns: Sequence[ColumnLayout], layout: Layout, rows: Sequence[TableRow]
    ) -> Iterator[str]:
        """Yields a table. A wide one comes in blocks that each repeat the columns naming a row."""
        if not rows:
            yield from self.remark("no rows")
            return
        texts = [
            TextColumn(c.name, [cells.format_value(r[c.name]) for r in rows], cells.is_number(c))
            for c in columns
        ]
        naming = {*layout.key, *(column.name for column in columns if column.marks == "id")}
        repeated = [column for column in texts if column.name in naming] or texts[:1]
        leave_room = TextLayout(self.text.width * 7 // 10).fits(repeated) and all(
            self.text.fits([*repeated, column]) for column in texts if column not in repeated
        )
        if not leave_room:
            repeated = []
        blocks: list[list[TextColumn]] = [[]]
        for column in (column for column in texts if column not in repeated):
            if blocks[-1] and not self.text.fits([*repeated, *blocks[-1], column]):
                blocks.append([])
            blocks[-1].append(column)
        asides = [cells.aside_lines(layout, row) for row in rows]
        for index, block in enumerate(blocks):
            if index > 0:
                yield ""
            shown = [column for column in texts if column in repeated or column in block]
            yield from self.text.table(shown, asides if index == 0 else ())
