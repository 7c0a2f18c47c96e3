"""The settings of `coupling`, and the columns that it takes where they name none."""

from __future__ import annotations

from typing import Annotated

from reducta.core import api
from reducta.core.api import Code, Field, Reads, Schema, Term, Type
from reducta.core.api.fields import Scope, Setting, compile_variable, single_value


def _read_time(setting: Setting, scope: Scope) -> Term:
    node = single_value(setting)
    term = compile_variable(node, scope)
    if term.type not in (Type.DATE, Type.NUMBER):
        message = f"`{term.name}` is {term.type.phrase}, and `time` needs a date or a number"
        raise api.make_error(Code.WRONG_TYPE, message, node.span)
    return term


class CouplingSettings(api.Settings):
    """The settings of `coupling`."""

    by: api.Key = Field(description="What puts rows in one group, such as the commit.")
    item: api.Key = Field(description="What is paired within a group, such as the file.")
    max_size: int = Field(
        30, ge=2, le=1000, description="A group with more items than this is left out."
    )
    size: api.Amount | None = Field(
        None,
        description="How many items a group had before any rows were filtered out. By default "
        "this is the column `commit_files`, if there is one.",
    )
    skip: api.Condition | None = Field(
        None,
        description="A group is left out if this is true for any of its rows. By default it is "
        "the column `sweep`, if there is one.",
    )
    time: Annotated[Term, Reads(_read_time, "a column of dates or numbers")] | None = Field(
        None,
        description="A group is compared with others of about the same time. By default this is "
        "the column `time`, if it holds dates.",
    )
    recent: int = Field(
        730,
        ge=1,
        description="If `time` holds dates, a pair is notable only if it still holds in so many "
        "days up to the last group.",
    )
    min_together: int = Field(3, ge=2, description="A pair must share at least this many groups.")
    significance: api.Probability = Field(
        0.05, description="A pair is beyond chance if its adjusted p is at most this."
    )

    def optional_terms(self, columns: Schema) -> dict[str, Term]:
        """Returns the terms for `size`, `skip` and `time` that are set or have a default column.

        Args:
            columns: The columns of the data.
        """
        available = {(column.name.casefold(), column.type): column for column in columns}
        terms = {
            "size": self.size or available.get(("commit_files", Type.NUMBER)),
            "skip": self.skip or available.get(("sweep", Type.BOOLEAN)),
            "time": self.time or available.get(("time", Type.DATE)),
        }
        return {setting: term for setting, term in terms.items() if term}
