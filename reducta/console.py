"""What the command line writes: results to standard output, all else to standard error."""

from __future__ import annotations

import hashlib
import shutil
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from reducta.reports.files import encoded, write_whole
from reducta.reports.formats import Format, render
from reducta.spec.diagnostics import WIDTH, Code, Diagnostic, fault

if TYPE_CHECKING:
    from reducta.core.report import Report
    from reducta.core.tasks import Progress

QUIET_SECONDS = 1.0


def say(text: str) -> None:
    print(text, file=sys.stderr)


def write(content: str | bytes) -> None:
    """A result for a file or a program: UTF-8, whatever the terminal's encoding."""
    sys.stdout.flush()
    sys.stdout.buffer.write(encoded(content))
    sys.stdout.buffer.flush()


def complain(*diagnostics: Diagnostic) -> None:
    for diagnostic in diagnostics:
        say(diagnostic.render() + "\n")


def screen() -> tuple[int, bool]:
    """The width to draw in, and whether to use colour."""
    from rich.console import Console

    console = Console()
    width = (
        max(60, min(WIDTH, shutil.get_terminal_size().columns)) if sys.stdout.isatty() else WIDTH
    )
    return width, console.is_terminal and not console.no_color


def check_destination(format: Format | None, out: Path | None) -> None:
    """Refuse what could not be delivered. It needs no report, so it can come before a long run."""
    if out and not format:
        Format.of_file(out)
    if format is Format.XLSX and not out and sys.stdout.isatty():
        help = "give `--out report.xlsx`, or send the output to a file or a pipe"
        raise fault(Code.CALL, "a workbook is binary, and is not written to a terminal", help=help)


def deliver(
    report: Report, format: Format | None, out: Path | None, table: str | None = None
) -> None:
    """With a file but no format, the file's ending decides, and the findings are printed too."""
    from reducta.reports import terminal
    from reducta.reports.narrowing import narrowed

    check_destination(format, out)
    if format in (None, Format.TERMINAL) and not (format and out):
        shown = narrowed(report, table) if table else report
        sys.stdout.write(terminal.render(shown, *screen(), whole=bool(table and not out)))
    elif format and not out:
        write(render(report, format, table))
    if out:
        _protect(out, report)
        format = format or Format.of_file(out)
        write_whole(out, render(report, format, table))
        sys.stdout.flush()
        say(f"Wrote the {format} report to {out.absolute()}")


def _protect(out: Path, report: Report) -> None:
    """A report never takes the place of its own spec or data."""
    if not out.is_file():
        return
    inputs = {found.sha256 for data in report.data.values() for found in data.inputs}
    with out.open("rb") as file:
        is_input = hashlib.file_digest(file, "sha256").hexdigest() in inputs
    names = {found.name for data in report.data.values() for found in data.inputs}
    if (
        is_input
        or out.suffix == ".reducta"
        or out.name in {*names, *(s.name for s in report.specs)}
    ):
        help = f"give `--out` another name; `reducta show {report.id}` has the report"
        raise fault(Code.CALL, f"{out} is a spec or an input, so it is not overwritten", help=help)


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """Bars on a terminal, once the work has lasted long enough to want them."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, TextColumn, TimeRemainingColumn
    from rich.progress import Progress as Bars

    console = Console(stderr=True)
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
    )
    bars = Bars(*columns, console=console, transient=True, disable=not console.is_terminal)

    @contextmanager
    def progress(label: str, steps: int) -> Iterator[Callable[[], None]]:
        task = bars.add_task(label, total=steps if steps > 1 else None)
        try:
            yield lambda: bars.advance(task)
        finally:
            bars.remove_task(task)

    timer = threading.Timer(QUIET_SECONDS, bars.start)
    timer.start()
    try:
        yield progress
    finally:
        timer.cancel()
        timer.join()
        if bars.live.is_started:
            bars.stop()
