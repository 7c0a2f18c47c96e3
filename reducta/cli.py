"""The command line."""

from __future__ import annotations

import atexit
import gc
import io
import sys
from typing import Annotated

import typer

from reducta import console
from reducta.commands import lsp, reports, serve, specs
from reducta.commands.options import FAULT
from reducta.spec.diagnostics import ReductaError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="Exit status: 0 done; 1 an expectation failed; 2 a fault in the spec, data or call.",
)
for command in (
    *(specs.init, specs.run, specs.check, specs.explain, specs.fmt, specs.plugins),
    *(reports.history, reports.show, reports.records, reports.diff, reports.verify),
    *(reports.label, reports.prune, serve.serve, lsp.lsp),
):
    app.command()(command)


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


def main() -> None:
    # Importing makes many objects and no garbage; looking for some takes a fifth of a short run.
    gc.set_threshold(100_000, 20, 100)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        app(prog_name="reducta")
    except ReductaError as error:
        console.complain(*error.diagnostics)
        sys.exit(FAULT)
