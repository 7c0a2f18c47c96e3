"""The settings of `untested`."""

from __future__ import annotations

from typing import Annotated

from reducta.core import api
from reducta.core.api import Code, Field, Reads, Term, Type
from reducta.core.api.fields import Scope, Setting, compile_variable, single_value

COVERAGE_COLUMNS = ("file", "covered_lines", "uncovered_lines", "in_repository", "outdated")


def _read_text(setting: Setting, scope: Scope) -> Term:
    node = single_value(setting)
    term = compile_variable(node, scope)
    if term.type not in (Type.TEXT, Type.NOTHING):
        message = f"`{term.name}` is {term.type.phrase}, and `{setting.name.value}` needs text"
        raise api.make_error(Code.WRONG_TYPE, message, node.span)
    return term


TextColumn = Annotated[Term, Reads(_read_text, "a column of text")]


class UntestedSettings(api.Settings):
    """The settings of `untested`."""

    coverage: api.OtherData = Field(
        description="A data set from the source `coverage`, with a row for each file."
    )
    file: TextColumn = api.written("file", "The path of each file.")
    where: api.Condition | None = Field(None, description="Look only at these rows.")
    lines: TextColumn | None = Field(
        None,
        description="The changed lines of each file, as in `3-7,12`. Only these are then looked "
        "up, and a file that has none is left out.",
    )
    risk: api.Amount | None = Field(
        None, description="Look only at the `top` files, for which this is highest."
    )
    top: api.Count = Field(20, description="How many of the riskiest files to look at.")
    minimum: api.Share = Field(
        0.8,
        description="A file is poorly covered if tests ran less than this share of its lines. "
        "With `lines`, every line must have run.",
    )
