"""Applies `time`, `known` and `wait`, which say when a row arose and when its label was known."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from reducta.core import sql
from reducta.core.data.dataset import Dataset, Timing, as_seconds
from reducta.core.data.settings import DataSettings
from reducta.core.expressions.scope import Scope
from reducta.core.schema.terms import Schema, Term, Type
from reducta.core.settings.binding import constant_value, single_value
from reducta.spec.diagnostics import Code, make_error
from reducta.spec.syntax import Setting

MIN_SECONDS, MAX_SECONDS = 1e8, 1e11
"""Seconds since 1970 from 1973 to beyond the year 5000. Other numbers are in another unit."""
_TIME_TYPES = (Type.DATE, Type.NUMBER, Type.NOTHING)


def declare_timing(data: Dataset, settings: DataSettings, scope: Scope) -> Dataset:
    """Returns a data set with the timing that its block declares, over any that it inherits.

    Args:
        data: The data set, with its derived columns.
        settings: The settings of the data block.
        scope: Receives the warnings.
    """
    timing = data.timing
    if time := _read_column(data, settings.time, scope):
        timing = Timing(time, (sql.select([sql.call("max", as_seconds(time))], data.relation),))
    elif timing:
        timing = _with_columns(timing, data.schema)
    if not timing:
        if settings.known or settings.wait is not None:
            word = "known" if settings.known else "wait"
            span = settings.known[0].name.span if settings.known else None
            help = "name the column that says when each row arose: `time COLUMN`"
            raise make_error(Code.BAD_SETTING, f"`{word}` needs `time`", span, help)
        return data
    if known := _read_column(data, settings.known, scope):
        timing = replace(timing, known=known)
    if settings.wait is not None:
        timing = replace(timing, wait=settings.wait)
    time = _without_unset(timing.time, data)
    known = timing.known and _without_unset(timing.known, data)
    notes = [
        f"as a time, 0 or -1 in `{declared.name}` stands for no date, and is missing"
        for declared, cleared in ((timing.time, time), (timing.known, known))
        if declared and cleared is not declared
    ]
    timing = replace(timing, time=time, known=known)
    return replace(data, timing=timing, remarks=(*data.remarks, *notes))


def inherit_timing(earlier: Sequence[Dataset]) -> Timing | None:
    """Returns the timing that some data sets have in common, for one that stacks them.

    Args:
        earlier: The data sets that are read.
    """
    timings = [data.timing for data in earlier if data.timing]
    if not timings or any(timing.identity() != timings[0].identity() for timing in timings):
        return None
    return replace(timings[0], latest=tuple({q: None for t in timings for q in t.latest}))


def _with_columns(timing: Timing, schema: Schema) -> Timing:
    """Finds an inherited timing's columns again, since stacking and `derive` may replace them."""
    columns = [schema.matching(column.name) for column in (timing.time, timing.known) if column]
    if not all(matches and matches[0].type in _TIME_TYPES for matches in columns):
        message = f"`{timing.time.name}` or its `known` is no longer a column of times here"
        raise make_error(Code.WRONG_TYPE, message, help="declare `time` again in this block")
    return replace(timing, time=columns[0][0], known=columns[1][0] if timing.known else None)


def _without_unset(column: Term, data: Dataset) -> Term:
    """Makes 0 and -1 missing among seconds since 1970, if all the other times are years later."""
    if column.type is not Type.NUMBER or not data.ready:
        return column
    positive = sql.case((sql.operate(column.sql, ">", sql.literal(0)), column.sql))
    minima = [sql.call("min", column.sql), sql.call("min", positive)]
    least, least_positive = data.database.row(sql.select(minima, data.relation))
    if least in (0, -1) and (least_positive or 0) >= MIN_SECONDS:
        return replace(column, sql=positive)
    return column


def _read_column(data: Dataset, given: Sequence[Setting], scope: Scope) -> Term | None:
    if not given:
        return None
    word, node = given[0].name, single_value(given[0])
    if len(given) > 1:
        help = f"the first is on line {word.span.line}; keep one"
        raise make_error(Code.BAD_SETTING, f"`{word.value}` is set twice", given[1].name.span, help)
    column = data.schema.find(str(constant_value(node)), node.span).trusted(node.span)
    if column.type not in _TIME_TYPES:
        message = f"`{column.name}` is {column.type.phrase}, and not a date or seconds since 1970"
        help = 'if it holds dates, give their format, as in `dates "%d.%m.%Y"`'
        raise make_error(Code.WRONG_TYPE, message, node.span, help)
    if column.type is Type.NUMBER and data.ready:
        largest = sql.call("max", sql.call("abs", sql.cast(column.sql, "DOUBLE")))
        (seconds,) = data.database.row(sql.select([largest], data.relation))
        if seconds is not None and not seconds < MAX_SECONDS:
            message = f"`{column.name}` reaches {seconds:.3g}, too much for seconds since 1970"
            help = f"for milliseconds, use `derive seconds = {column.spelled} / 1000`"
            raise make_error(Code.DATA, message, node.span, help)
        if seconds is not None and seconds < MIN_SECONDS:
            message = f"`{column.name}` is read as seconds since 1970, but ends before 1974"
            help = "the order of the rows holds in any unit, but dates and days will be wrong"
            scope.warn(message, node.span, help)
    return column
