"""The commands on specs."""

from __future__ import annotations

import os
import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import reducta
from reducta.cli import console, options
from reducta.cli.options import DEFAULT_STORE, EXIT_ERROR, EXIT_FAILED, load_plugins, parse_params
from reducta.core.wording import counted
from reducta.reports.files import write_atomically
from reducta.spec.diagnostics import Code, listed, make_error


def run(
    spec: options.Spec,
    params: options.Params = None,
    plugins: options.Plugins = None,
    format: options.OutFormat = None,
    out: options.Out = None,
    table: options.Table = None,
    full: options.Full = False,
    store: options.Store = DEFAULT_STORE,
    labels: Annotated[
        list[str] | None, Option("--label", help="Name the report, such as main. May be repeated.")
    ] = None,
    fresh: Annotated[
        bool, Option("--fresh", help="Compute every analysis, even one that is stored.")
    ] = False,
    jobs: options.Jobs = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Validate on this Dask cluster.")
    ] = None,
) -> None:
    """Run a spec, store its report and show it."""
    from reducta import library

    console.check_destination(format, out)
    with console.progress_bars() as progress:
        report = library.run(
            spec,
            params=parse_params(params),
            techniques=load_plugins(plugins),
            store=store,
            labels=labels or (),
            fresh=fresh,
            jobs=jobs,
            scheduler=scheduler,
            progress=progress,
            warn=console.print_diagnostics,
            reusing=_print_reused,
        )
    console.output_report(report, format, out, table, full)
    if not report.passed:
        raise Exit(EXIT_FAILED)


def _print_reused(names: list[str]) -> None:
    if names:
        console.print_status(f"Unchanged, and so taken from the store: {listed(names)}.")


def check(
    specs: Annotated[list[str], Argument(help="The .reducta files, or recipes.")],
    params: options.Params = None,
    plugins: options.Plugins = None,
    store: options.Store = DEFAULT_STORE,
) -> None:
    """Find every error in specs, without running them."""
    total, techniques = 0, load_plugins(plugins)
    for spec in specs:
        diagnostics = reducta.check(
            spec, params=parse_params(params), techniques=techniques, store=store
        )
        console.print_diagnostics(*diagnostics)
        if errors := sum(diagnostic.is_error for diagnostic in diagnostics):
            console.print_status(f"{spec} has {counted(errors, 'error')}.")
        elif diagnostics:
            print(f"{spec} is ready to run, with {counted(len(diagnostics), 'warning')}.")
        else:
            print(f"{spec} is ready to run.")
        total += errors
    if total:
        raise Exit(EXIT_ERROR)


def explain(
    spec: options.Spec,
    params: options.Params = None,
    plugins: options.Plugins = None,
    store: options.Store = DEFAULT_STORE,
) -> None:
    """Print a spec's plan and its DuckDB SQL."""
    techniques = load_plugins(plugins)
    print(reducta.explain(spec, params=parse_params(params), techniques=techniques, store=store))


def fmt(
    specs: Annotated[list[Path], Argument(help="The .reducta files.")],
    check: Annotated[
        bool, Option("--check", help="Change nothing; exit with 1 if any would change.")
    ] = False,
    stdout: Annotated[bool, Option("--stdout", help="Only print the result.")] = False,
) -> None:
    """Lay specs out in the standard way, in place. Comments are kept."""
    from reducta.spec.formatter import format_spec
    from reducta.spec.reading import read_spec

    sources = {path: read_spec(path) for path in specs}
    texts = {path: format_spec(source) for path, source in sources.items()}
    changed = [path for path, text in texts.items() if text != sources[path].text]
    if stdout:
        console.write("".join(texts.values()))
        return
    for path in changed:
        if not check:
            write_atomically(path, texts[path])
        console.print_status(f"{path} {'would be' if check else 'is now'} formatted.")
    if check and changed:
        raise Exit(EXIT_FAILED)


def plugins(name: Annotated[str | None, Argument(help="A plugin, or data.")] = None) -> None:
    """List the kinds and techniques, or describe one."""
    from rich.markdown import Markdown

    from reducta.core.data.settings import DataSettings
    from reducta.reports import reference
    from reducta.reports.formats import terminal

    width, colour = console.width_and_colour()
    if name is None:
        names = ["role", "name", "summary"]
        console.show(terminal.render_grid(names, reference.overview(), [], width, colour))
        return
    if name == "data":
        text = reference.settings_table(DataSettings)
    else:
        text = "\n\n".join(map(reference.describe, reference.plugins_called(name)))
    console.show(terminal.draw(Markdown(text), width, colour))


def init(
    data: Annotated[str, Argument(help="A data file, a glob in quotes, or a git repository.")],
    out: Annotated[
        Path | None,
        Option(dir_okay=False, help="Where to write the spec; by default NAME.reducta here."),
    ] = None,
    settings: Annotated[
        list[str] | None,
        Option("--with", metavar="SETTING", help="A setting of the data block, such as 'sheet 2'."),
    ] = None,
    target: Annotated[
        str | None, Option(metavar="COLUMN", help="The column to explain, such as the effort.")
    ] = None,
    kind: Annotated[
        str | None,
        Option(
            "--as", metavar="KIND", help="What the data is: modules, defects, effort or classes."
        ),
    ] = None,
) -> None:
    """Write a spec that suits a data file or a git repository. No file is overwritten."""
    from reducta import starter

    if os.path.isdir(data):
        if settings or target or kind:
            message = "`--with`, `--target` and `--as` are for a data file, and this is a folder"
            raise make_error(Code.CALL, message, help="name the file, or leave those out")
        root = starter.find_repository(data)
        path = out or Path(f"{starter.repository_name(root)}.reducta")
        draft = starter.draft_repository(data, root, path.parent)
    else:
        path = out or Path(f"{starter.spec_name(data)}.reducta")
        draft = starter.draft(data, path.parent, settings or (), target, kind)
    is_new = not path.exists()
    if is_new:
        write_atomically(path, draft.text)
    console.write(draft.text)
    console.print_status(f"{draft.assumption} {draft.correction}".strip())
    if is_new:
        command = f"reducta run {shlex.quote(str(path))} --out report.html"
        console.print_status(f"Wrote this to {path}. Next: {command}")
    elif out:
        help = "give another `--out`"
        raise make_error(Code.FILE, f"{path} exists, and is not overwritten", help=help)
    else:
        console.print_status(f"{path} exists and is left as it is; `--out` names another file.")
