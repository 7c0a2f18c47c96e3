"""Declares `fix_share` and its tables."""

from __future__ import annotations

from dataclasses import replace

from reducta.core import api
from reducta.core.api import COUNT, NUMBER, Column, Data, Table, Type, sql
from reducta.plugins.analyses.fix_share.settings import FixShareSettings

_COUNTS = {
    "first_day": Column(Type.DATE, label="from"),
    "last_day": Column(Type.DATE, label="to"),
    "changes": COUNT,
    "fixes": COUNT,
    "share": NUMBER,
}
_DIRECTIONS = ("rising", "falling", "unclear", "not comparable", "too few")

TABLES = {
    "spans": Table(
        "The changes and fixes in up to four spans, counted back from the last change.",
        _COUNTS,
        key=("last_day",),
    ),
    "periods": Table("The same for each sixth of a span.", _COUNTS, key=("last_day",), detail=True),
    "summary": Table(
        "The share of fixes in the latest span and in the one `before`, each of so many `days`. "
        "`direction` is `rising`, `falling`, `unclear`, `not comparable` or `too few`.",
        {
            "direction": Column(Type.TEXT, levels=_DIRECTIONS),
            "share": NUMBER,
            "before": NUMBER,
            "p": NUMBER,
            "days": replace(COUNT, describes=True),
        },
    ),
}


def _query(data: Data, settings: FixShareSettings) -> sql.Query:
    values = [sql.named(sql.call("max", sql.call("epoch", settings.time.sql)), "seconds")]
    for name, term in (("fix", settings.fix), ("style", settings.style)):
        count = sql.count(term.sql) if term else sql.literal(0)
        values.append(sql.named(sql.operate(count, ">", sql.literal(0)), name))
    is_known = sql.all_of([sql.is_known(settings.by.sql), sql.is_known(settings.time.sql)])
    return data.select(values, is_known, by=[settings.by.sql])


@api.analysis(
    "fix_share",
    FixShareSettings,
    tables=TABLES,
    queries=lambda data, settings: [_query(data, settings)],
)
def fix_share(data: Data, settings: FixShareSettings) -> api.Result:
    """Tells whether the share of changes that are fixes is rising or falling.

    It compares the last year with the year before. Fixes come in bursts, so the test exchanges
    whole periods of two months between the years, and not single changes.
    """
    from reducta.plugins.analyses.fix_share.analysis import analyse

    seconds, is_fix, has_style = data.arrays(_query(data, settings))
    return analyse(seconds, is_fix, has_style, settings)
