"""Turns the dates of a tracker's rows into attributes, and compares rows at an equal age."""

from __future__ import annotations

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import cast

import numpy as np

from reducta.core.api import DAY, Data, Term, Type, sql, unique_name
from reducta.core.learning.tracker.columns import CLOSED_DATE_NAMES, STATUS_NAMES, columns_named
from reducta.core.learning.tracker.lifetimes import Lifetimes, read_lifetimes

STATE_NAMES = (*STATUS_NAMES, *CLOSED_DATE_NAMES, "resolution", "state reason", "is open")
TIMES_TO_CLOSE = {
    "up to a week": "were closed within a week",
    "a week to a month": "took from a week to a month to close",
    "over a month": "stayed open for over a month",
}
"""The values of the attribute `time to close`, each with what a sentence says of its rows."""
MOST_PERIODS = 8


@dataclass(frozen=True)
class RowDates:
    """Holds when each row was opened and closed.

    Attributes:
        opened: The term for the opening date.
        closed: The term for the closing date, if there is one.
        lifetimes: The dates and the state of each row.
        state_columns: The keys of the columns that change as a row is worked on and closed.
    """

    opened: Term
    closed: Term | None
    lifetimes: Lifetimes
    state_columns: frozenset[str]

    @property
    def opening_dates(self) -> tuple[datetime, datetime]:
        """Returns the first and the last opening date."""
        opened = self.lifetimes.opened
        first, last = np.array([np.nanmin(opened), np.nanmax(opened)]).tolist()
        return first, last

    def is_aged(self, days: int) -> sql.Sql:
        """Returns the condition that a row has its dates, and was opened at least so long ago.

        Args:
            days: The age.
        """
        latest = cast(datetime, self.lifetimes.today.item()) - timedelta(days=days)
        is_old_enough = sql.operate(self.lifetimes.opened_sql, "<=", sql.literal(latest))
        return sql.all_of([self.lifetimes.is_dated_sql, is_old_enough])

    def was_open_at(self, days: int) -> sql.Sql:
        """Returns the condition that a row was still open at an age that it has reached.

        Args:
            days: The age.
        """
        assert self.closed is not None
        end = sql.call("epoch", sql.cast(self.closed.sql, "TIMESTAMP"))
        seconds = sql.operate(end, "-", sql.call("epoch", self.lifetimes.opened_sql))
        closed_later = sql.operate(seconds, ">", sql.literal(days * DAY))
        return sql.any_of([self.lifetimes.is_open_sql, closed_later])


def read_timeline(data: Data, opened: Term, closed: Term | None, is_open: Term | None) -> RowDates:
    """Returns the timeline of some rows.

    Args:
        data: The rows.
        opened: When each was opened.
        closed: When each was closed, if that is known.
        is_open: True for an open row. By default a column of statuses decides.
    """
    never = Term("", sql.literal(None), Type.NOTHING)
    lifetimes = read_lifetimes(data, opened, closed or never, is_open)
    named = (term.reads for term in columns_named(data.columns, STATE_NAMES))
    state_columns = lifetimes.state_columns.union(*named) - opened.sources
    return RowDates(opened, closed, lifetimes, state_columns)


def time_attributes(timeline: RowDates, taken: set[str]) -> list[Term]:
    """Returns the term `period` and, if there are closing dates, the term `time to close`.

    Args:
        timeline: The dates.
        taken: The names of the other attributes.
    """
    period = _period(timeline)
    terms = [Term(unique_name("period", taken), period, Type.TEXT, sources=timeline.opened.sources)]
    if timeline.closed is not None:
        # A younger row is left out even if it is closed, or recent rows would seem quick.
        quick, medium, slow = map(sql.literal, TIMES_TO_CLOSE)
        branches = (timeline.was_open_at(30), slow), (timeline.was_open_at(7), medium)
        value = sql.case((timeline.is_aged(30), sql.case(*branches, otherwise=quick)))
        term = Term(unique_name("time to close", taken), value, Type.TEXT)
        sources = timeline.closed.sources | timeline.opened.sources
        terms.append(replace(term, levels=tuple(TIMES_TO_CLOSE), sources=sources))
    return terms


def _period(timeline: RowDates) -> sql.Sql:
    """Returns each row's month, quarter or year, whichever is the shortest to give few values."""
    first, last = timeline.opening_dates
    months = 12 * (last.year - first.year) + last.month - first.month + 1
    opened = timeline.lifetimes.opened_sql
    if months <= MOST_PERIODS:
        return sql.call("strftime", opened, sql.literal("%Y-%m"))
    year = sql.cast(sql.call("year", opened), "VARCHAR")
    if months > 3 * MOST_PERIODS:
        return year
    quarter = sql.cast(sql.call("quarter", opened), "VARCHAR")
    return sql.operate(sql.operate(year, "||", sql.literal("-Q")), "||", quarter)
