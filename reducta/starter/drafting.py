"""Chooses the kind of starter that suits a data file, and writes its spec."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePath

from reducta.core.schema.parts import file_stem
from reducta.spec.diagnostics import Code, Diagnostic, ReductaError, Source, make_error, printable
from reducta.spec.formatter import format_spec
from reducta.spec.syntax import quote
from reducta.starter import classes, defects, effort, modules
from reducta.starter.preview import DataPreview, block, comment, open_preview
from reducta.starter.proposal import Hints, Proposal

KINDS: dict[str, Callable[[DataPreview, Hints], Proposal | None]] = {
    "defects": defects.propose,
    "effort": effort.propose,
    "modules": modules.propose,
    "classes": classes.propose,
}
"""The kinds of starter, in the order in which they are asked."""

_OPTIONS = "`--target COLUMN` or `--as modules|defects|effort`"
_UNRECOGNISED = Proposal(
    noun="rows",
    question="What is in the data?",
    assumption="Could not tell what the rows are, so this spec only describes them. "
    "Are they modules, defects or projects, and which column do you want to explain?",
    analyses="\n# Each column, and whatever would spoil an analysis.\nprofile quality on rows\n",
)
_TARGETS = {
    "modules": "a flag or a count of faults",
    "effort": "a number with at least three values",
    "classes": "a category with a few values",
}


@dataclass(frozen=True)
class Draft:
    """Holds a new spec.

    Attributes:
        text: The spec, which runs as it stands.
        assumption: What the data was taken to be, or a question if that is unclear.
        correction: A sentence on how to correct or answer it, or nothing.
    """

    text: str
    assumption: str
    correction: str


def spec_name(data: str) -> str:
    """Returns a name for a new spec, which is that of the data file or of a glob's folder.

    Args:
        data: The path of the data file, or a glob.
    """
    path = PurePath(data)
    if os.path.exists(data) or not glob.has_magic(path.name):
        return file_stem(path)
    return re.sub(r"[*?\[\]]", "", path.parent.name) or "data"


def draft(
    data: str,
    folder: Path,
    settings: Sequence[str] = (),
    target: str | None = None,
    kind: str | None = None,
) -> Draft:
    """Reads a data file, and returns a commented spec for it.

    Args:
        data: The path of the data file, or a glob.
        folder: The folder in which the spec will be saved.
        settings: Settings for the spec's data block, such as `sheet 2`.
        target: The name of the column to explain. By default it is looked for.
        kind: One of `KINDS`. By default it is the first that suits the data.
    """
    try:
        with open_preview(data, settings) as preview:
            proposal = _choose(preview, target, kind)
            lines = [*_noun_setting(proposal.noun), *preview.data_settings(), *proposal.settings]
    except ReductaError as error:
        raise ReductaError(*map(_without_spec, error.diagnostics)) from None
    path = data if os.path.isabs(data) or data.startswith("~") else os.path.relpath(data, folder)
    title = quote(printable(f"{spec_name(data)}: {proposal.question}"))
    text = (
        f"title {title}\n\n{comment(proposal.assumption)}\n"
        f"data {proposal.noun} from {quote(path)}{block(lines)}\n{proposal.analyses}"
    )
    verb = "Answer with" if proposal is _UNRECOGNISED else "If that is wrong, give"
    correction = f"{verb} {_OPTIONS}."
    return Draft(format_spec(Source("draft", text)), printable(proposal.assumption), correction)


def _noun_setting(plural: str) -> list[str]:
    if plural == "rows":
        return []
    singular = "class" if plural == "classes" else plural.removesuffix("s")
    return [f"noun {quote(singular)}"]


def _choose(preview: DataPreview, target: str | None, kind: str | None) -> Proposal:
    """Returns the first proposal, or raises an error if none fits what the user asked for."""
    if kind is not None and kind not in KINDS:
        help = f"the kinds are {', '.join(KINDS)}"
        raise make_error(Code.CALL, f"there is no kind of data called `{kind}`", help=help)
    column = None if target is None else preview.dataset.schema.find(target).trusted()
    if column is not None and column not in preview.columns:
        raise make_error(Code.CALL, f"`{target}` is ignored, or names the rows or their parts")
    hints = Hints(column, is_chosen=kind is not None)
    for name in [kind] if kind else KINDS:
        if preview.rows and (proposal := KINDS[name](preview, hints)):
            return proposal
    if kind is None and target is None:
        return _UNRECOGNISED
    if not preview.rows:
        raise make_error(Code.DATA, "the data has no rows")
    if kind is not None and kind not in _TARGETS:
        raise make_error(Code.CALL, f"a list of {kind} has no target", help="leave out `--target`")
    needed = _TARGETS[kind] if kind else "a flag, an amount, or a category with a few values"
    message = f"`{target}` cannot be the target" if target else "no column is named like a target"
    raise make_error(Code.CALL, message, help=f"give `--target` a column that is {needed}")


def _without_spec(diagnostic: Diagnostic) -> Diagnostic:
    """Rewords an error for a user who has no spec yet to look at, or to put a setting in."""
    help = diagnostic.help
    if diagnostic.code == Code.DATA and help and "`" in help:
        help += "; `init` takes such a setting as `--with 'SETTING'`"
    return replace(diagnostic, span=None, help=help)
