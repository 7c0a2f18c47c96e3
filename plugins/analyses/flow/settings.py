"""The settings of `flow`, and the columns that it takes where they name none."""

from __future__ import annotations

from datetime import date, datetime, time
from typing import Annotated, Literal

from reducta.core import api
from reducta.core.api import Code, ColumnRole, Field, Reads, Schema, Selection, Term, Type
from reducta.core.api.fields import (
    Scope,
    Setting,
    Text,
    compile_variable,
    read_selection,
    resolve_param,
    single_value,
)
from reducta.core.learning.tracker.columns import ID_NAMES, columns_named

Period = Literal["day", "week", "month", "quarter", "year"]

PRIORITY_NAMES = ("priority", "severity", "bug severity")
GROUP_NAMES = (*PRIORITY_NAMES, "component", "components", "affects versions", "version")


def _read_groups(setting: Setting, scope: Scope) -> Selection | None:
    if [resolve_param(node).text for node in setting.values] == ["null"]:
        return None
    selection = read_selection(setting, scope)
    for term in selection.terms:
        if term.type is Type.DATE and term not in selection.matched:
            message = f"`{term.name}` is a date, which cannot name a group"
            help = f"take a period of it, as in `year({term.spelled})`"
            raise api.make_error(Code.WRONG_TYPE, message, setting.name.span, help)
    return selection


def _read_priority(setting: Setting, scope: Scope) -> Term:
    node = single_value(setting)
    term = compile_variable(node, scope)
    if term.type in (Type.DATE, Type.LIST):
        message = f"`{term.name}` is {term.type.phrase}, and a priority is one label or number"
        raise api.make_error(Code.WRONG_TYPE, message, node.span)
    return term


def _read_day(setting: Setting, scope: Scope) -> str:
    node = single_value(setting)
    value = resolve_param(node)
    try:
        return date.fromisoformat(value.value if isinstance(value, Text) else "").isoformat()
    except ValueError:
        message, help = f"`{value.text}` is no date", 'write it as "2025-03-04"'
        raise api.make_error(Code.WRONG_TYPE, message, node.span, help) from None


class FlowSettings(api.Settings):
    """The settings of `flow`."""

    opened: api.DateColumn = Field(description="When each issue was opened.")
    closed: api.DateColumn = Field(
        description="When it was closed. An open issue's date is ignored."
    )
    is_open: api.Condition | None = Field(
        None,
        description="True for an open issue. By default a column called status or state decides, "
        "and without one an issue is open if it has no closing date.",
    )
    by: Annotated[Selection, Reads(_read_groups, "columns, terms and patterns")] | None = Field(
        None,
        description="The groups whose times to close are compared. By default they are the columns "
        "called priority, severity, component or version.",
    )
    priority: Annotated[Term, Reads(_read_priority, "a column or term")] | None = Field(
        None,
        description="A group is compared with other issues of the same priority. By default this "
        "is the column of `by` that is called priority or severity.",
    )
    period: Period | None = Field(
        None,
        description="The length of a row of `periods`. By default it is the shortest that gives "
        "at most 36 rows.",
    )
    recent_weeks: int = Field(
        26, ge=4, le=5200, description="How many of the latest weeks give today's rates."
    )
    today: Annotated[str, Reads(_read_day, "a date in quotes")] | None = Field(
        None,
        description="Ages are counted to the end of this day, and later events are left out. By "
        "default they are counted to the latest date in the data.",
    )
    significance: api.Probability = Field(
        0.05,
        description="Name a group, or a change in arrivals, if its adjusted p is at most this.",
    )
    noun: str = Field(
        "issues",
        description="What sentences call the rows, in the plural. It overrides the data's `noun`.",
    )

    @property
    def end_of_today(self) -> datetime | None:
        """Returns the last moment of the day that `today` names, if it is set."""
        return datetime.combine(date.fromisoformat(self.today), time.max) if self.today else None

    def group_terms(self, columns: Schema) -> list[Term]:
        """Returns the terms whose values are compared, with the priority among them.

        Args:
            columns: The columns of the data.
        """
        if self.by is None:
            named = columns_named(columns, GROUP_NAMES)
            terms = [term for term in named if term.role is ColumnRole.DATA and not term.doubt]
        else:
            matched = self.by.matched
            terms = [term for term in self.by.terms if term not in matched or _has_labels(term)]
        if self.priority is None:
            return terms
        return [self.priority, *(term for term in terms if term.name != self.priority.name)]

    def listed_terms(self, columns: Schema) -> dict[str, Term]:
        """Returns the terms that the table `open_issues` copies, by their names in that table.

        Args:
            columns: The columns of the data.
        """
        ids = [column for column in columns if column.role is ColumnRole.ID]
        terms = [*(ids or columns_named(columns, ID_NAMES)[:1]), *self.group_terms(columns)]
        by_name: dict[str, Term] = {}
        for term in {term.name: term for term in terms}.values():
            if term.role is not ColumnRole.PART:
                by_name[api.unique_name(term.name, {"row", "days", *by_name})] = term
        return by_name


def _has_labels(term: Term) -> bool:
    return term.role is ColumnRole.DATA and (term.categorical or term.type is Type.LIST)
