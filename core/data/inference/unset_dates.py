"""Makes missing those dates that a program wrote for "not set" or "never"."""

from __future__ import annotations

from reducta.core import sql
from reducta.core.database import Database
from reducta.core.sql import Sql

EPOCHS = (
    *("1601-01-01", "1753-01-01", "1899-12-30", "1899-12-31", "1900-01-01"),
    *("1904-01-01", "1969-12-31", "1970-01-01"),
)
"""The days from which Windows, SQL Server, spreadsheets and Unix count."""
FIRST_REAL_DAY, LAST_REAL_DAY = "0002-01-01", "2999-12-30"
EARLY_DAY = "1975-01-01"
"""In a column with other dates before this day, 1970-01-01 is a real date."""
LATE_DAY, END_OF_CENTURY = "2090-01-01", "2099-12-31"
"""The second stands for "never", unless the column has other dates after the first."""


def find_remote_days(database: Database, relation: Sql, dates: list[Sql]) -> list[list[str]]:
    """Returns, for each column of dates, its days before 1975 and after 2089, in order.

    Args:
        database: The database of the run.
        relation: The rows.
        dates: SQL for the value of each column.
    """
    aggregates = []
    for value in dates:
        day = sql.cast(value, "DATE")
        is_early = sql.operate(day, "<", _day(EARLY_DAY))
        is_late = sql.operate(day, ">", _day(LATE_DAY))
        remote_day = sql.case((sql.any_of([is_early, is_late]), sql.cast(day, "VARCHAR")))
        aggregates.append(sql.call("list", sql.distinct(remote_day)))
    row = database.row(sql.select(aggregates, relation)) if dates else ()
    return [sorted(filter(None, days or ())) for days in row]


def without_days(value: Sql, days: list[str]) -> Sql:
    """Returns SQL for a date that is missing on some days.

    Args:
        value: SQL for the date.
        days: A result of `unset_days`.
    """
    is_unset = sql.among(sql.cast(value, "DATE"), [_day(day) for day in days])
    return sql.case((sql.negate(is_unset), value))


def unset_days(days: list[str]) -> list[str]:
    """Returns those days of a column that stand for no date.

    Args:
        days: The column's result of `find_remote_days`.
    """
    real = [day for day in days if FIRST_REAL_DAY <= day <= LAST_REAL_DAY and len(day) == 10]
    if [day for day in real if day > LATE_DAY] == [END_OF_CENTURY]:
        real.remove(END_OF_CENTURY)
    earliest = min((day for day in real if day not in EPOCHS), default=EARLY_DAY)
    epochs = [day for day in real if day in EPOCHS and int(day[:4]) + 5 <= int(earliest[:4])]
    return [day for day in days if day in epochs or day not in real]


def _day(text: str) -> Sql:
    return sql.cast(sql.literal(text), "DATE")
