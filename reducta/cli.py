"""The command line. Each command imports what it needs when it runs, so `--help` is quick."""

from __future__ import annotations

import io
import json
import shlex
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from reducta import console
from reducta.reports.formats import Format
from reducta.spec.diagnostics import Code, ReductaError, fault

FAILED, FAULT = 1, 2

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="Exit status: 0 done; 1 an expectation failed; 2 a fault in the spec, data or call.",
)


class Listing(StrEnum):
    TERMINAL = "terminal"
    JSON = "json"


Spec = Annotated[str, typer.Argument(help="A .reducta file, or a recipe such as std:datatrieve.")]
Sets = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="Give a param a value. May be repeated."),
]
Formats = Annotated[
    Format | None, typer.Option("--format", help="By default terminal, or as --out's ending says.")
]
Out = Annotated[Path | None, typer.Option(dir_okay=False, help="Write the report to this file.")]
OneTable = Annotated[
    str | None, typer.Option("--table", metavar="NAME.TABLE", help="Give only this table, in full.")
]
Store = Annotated[Path, typer.Option(metavar="DIR", help="Where reports are kept.")]
STORE = Path(".reducta")


def _version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"reducta {version('reducta')}")
        raise typer.Exit


@app.callback()
def _reducta(
    _: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Turn defect, module and effort data into findings, from a small spec."""


def _params(sets: list[str] | None) -> dict[str, str]:
    params = {}
    for text in sets or ():
        name, equals, value = text.partition("=")
        if not equals:
            raise fault(
                Code.CALL, f"`--set {text}` gives no value", help="write `--set NAME=VALUE`"
            )
        params[name.strip()] = value
    return params


@app.command()
def run(
    spec: Spec,
    sets: Sets = None,
    format: Formats = None,
    out: Out = None,
    table: OneTable = None,
    store: Store = STORE,
    jobs: Annotated[
        int | None, typer.Option(min=1, help="Processes to use; all cores by default.")
    ] = None,
) -> None:
    """Run a spec, store its report and show it."""
    from reducta import library

    if out and not format:
        Format.of_file(out)
    with console.progress_bars() as progress:
        report = library.run(
            spec,
            params=_params(sets),
            store=store,
            jobs=jobs,
            progress=progress,
            warn=console.complain,
        )
    console.deliver(report, format, out, table)
    if not report.passed:
        raise typer.Exit(FAILED)


@app.command()
def check(spec: Spec, sets: Sets = None, store: Store = STORE) -> None:
    """Find every fault in a spec, without running it."""
    from reducta import library
    from reducta.core.wording import counted

    found = library.check(spec, params=_params(sets), store=store)
    console.complain(*found)
    if errors := sum(diagnostic.is_error for diagnostic in found):
        console.say(f"{spec} has {counted(errors, 'fault')}.")
        raise typer.Exit(FAULT)
    print(
        f"{spec} is ready to run" + (f", with {counted(len(found), 'warning')}." if found else ".")
    )


@app.command()
def explain(spec: Spec, sets: Sets = None, store: Store = STORE) -> None:
    """Print a spec's plan and its DuckDB SQL."""
    from reducta import library

    print(library.explain(spec, params=_params(sets), store=store))


@app.command()
def fmt(
    specs: Annotated[list[Path], typer.Argument(help="The .reducta files.")],
    check: Annotated[
        bool, typer.Option("--check", help="Change nothing; exit with 1 if any would change.")
    ] = False,
    stdout: Annotated[
        bool, typer.Option("--stdout", help="Print the result, and change nothing.")
    ] = False,
) -> None:
    """Lay specs out in the standard way, in place. Comments are kept."""
    from reducta.reports.files import write_whole
    from reducta.spec.formatter import format_spec
    from reducta.spec.reading import read_spec

    sources = {path: read_spec(path) for path in specs}
    texts = {path: format_spec(source) for path, source in sources.items()}
    changed = [path for path, text in texts.items() if text != sources[path].text]
    if stdout:
        sys.stdout.write("".join(texts.values()))
        return
    for path in changed:
        if not check:
            write_whole(path, texts[path])
        console.say(f"{path} {'would be' if check else 'is now'} formatted.")
    if check and changed:
        raise typer.Exit(FAILED)


@app.command()
def plugins(name: Annotated[str | None, typer.Argument(help="A plugin, or data.")] = None) -> None:
    """List the kinds and techniques, or describe one."""
    from rich.markdown import Markdown

    from reducta.core.data.options import DataSettings
    from reducta.reports import reference, terminal

    width, colour = console.screen()
    if name is None:
        parts = [
            terminal.grid(["role", "name", "summary"], reference.overview(), [False] * 3, width)
        ]
    elif name == "data":
        parts = [Markdown(reference.settings_table(DataSettings))]
    else:
        parts = [Markdown("\n\n".join(map(reference.describe, reference.named(name))))]
    sys.stdout.write(terminal.draw(parts, width, colour))


@app.command()
def history(
    store: Store = STORE,
    format: Annotated[Listing, typer.Option(help="How to list them.")] = Listing.TERMINAL,
) -> None:
    """List the stored reports, the latest first."""
    from reducta.reports import terminal
    from reducta.reports.store import Store

    versions = Store(store).history()
    if format is Listing.JSON:
        print(f"[{','.join(version.model_dump_json() for version in versions)}]")
    else:
        sys.stdout.write(terminal.render_history(versions, *console.screen()))


@app.command()
def show(
    id: Annotated[str, typer.Argument(help="A report's id, the start of it, or latest.")],
    format: Formats = None,
    out: Out = None,
    table: OneTable = None,
    store: Store = STORE,
) -> None:
    """Show a stored report."""
    from reducta.reports.store import Store

    console.deliver(Store(store).load(id), format, out, table)


class Rows(StrEnum):
    TERMINAL = "terminal"
    JSON = "json"
    CSV = "csv"
    HTML = "html"


@app.command()
def records(
    id: Annotated[str, typer.Argument(help="A report's id, the start of it, or latest.")],
    item: Annotated[
        str, typer.Argument(help="An item's key, a rule's text, or a place such as risk.rules:3.")
    ],
    format: Annotated[Rows, typer.Option(help="How to list them.")] = Rows.TERMINAL,
    store: Store = STORE,
) -> None:
    """List the rows behind an item or a rule of a stored report."""
    from reducta import library
    from reducta.reports import delimited, terminal

    found = library.records_report(id, item, store=store)
    (listing,) = found.analyses.values()
    if format is Rows.TERMINAL:
        sys.stdout.write(terminal.render_rows(found, *console.screen()))
    elif format is Rows.HTML:
        console.deliver(found, Format.HTML, None)
    elif format is Rows.CSV:
        console.write(delimited.render(listing, "rows"))
    else:
        console.write(json.dumps(listing.tables["rows"], ensure_ascii=False) + "\n")


@app.command()
def init(
    data: Annotated[str, typer.Argument(help="A data file, or a glob in quotes.")],
    out: Annotated[
        Path | None,
        typer.Option(dir_okay=False, help="Where to write the spec; by default NAME.reducta here."),
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option(
            "--with", metavar="SETTING", help="A setting of the data block, such as 'sheet 2'."
        ),
    ] = None,
) -> None:
    """Look at a data file, and write a spec that suits it. No file is overwritten."""
    from reducta import starter
    from reducta.reports.files import write_whole

    path = out or Path(f"{starter.name_of(data)}.reducta")
    text = starter.draft(data, path.parent, settings or ())
    console.write(text)
    if not path.exists():
        write_whole(path, text)
        console.say(
            f"Wrote this to {path}. Next: reducta run {shlex.quote(str(path))} --out report.html"
        )
    elif out:
        raise fault(
            Code.FILE, f"{path} exists, and is not overwritten", help="give another `--out`"
        )
    else:
        console.say(f"{path} exists and is left as it is; `--out` names another file.")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        app(prog_name="reducta")
    except ReductaError as error:
        console.complain(*error.diagnostics)
        sys.exit(FAULT)
