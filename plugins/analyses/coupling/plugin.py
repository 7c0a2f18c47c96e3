"""Declares `coupling` and its tables."""

from __future__ import annotations

from dataclasses import replace

from reducta.core import api
from reducta.core.api import COUNT, FLAG, NUMBER, TEXT, Data, Table, sql
from reducta.plugins.analyses.coupling.settings import CouplingSettings

TABLES = {
    "pairs": Table(
        "The pairs, with the strongest evidence first. `a` is the rarer item. `confidence` is the "
        "share of its groups that also hold `b`, and `reverse_confidence` is the share of `b`'s "
        "that hold `a`. `lift` is `confidence` over the share of all groups that hold `b`. "
        "`expected` is what chance would give for `together` in groups of like size and time. "
        "`p_adjusted` allows for every possible pair, by Holm's method. `recent_together` and "
        "`recent_confidence` count only the `recent` groups. A pair of files is `routine` if their "
        "names explain it, as those of a file and its test do. A pair is `notable` if it is beyond "
        "chance, is not routine, and holds in at least three, and at least half, of `a`'s "
        "recent groups.",
        {
            "a": TEXT,
            "b": TEXT,
            "together": COUNT,
            "confidence": replace(NUMBER, label="share of a's with b"),
            "reverse_confidence": replace(NUMBER, extra=True),
            "a_count": replace(COUNT, extra=True),
            "b_count": replace(COUNT, extra=True),
            "expected": replace(NUMBER, extra=True),
            "lift": NUMBER,
            "p": replace(NUMBER, extra=True),
            "p_adjusted": NUMBER,
            "beyond_chance": FLAG,
            "recent_together": replace(COUNT, label="together lately"),
            "recent_confidence": replace(NUMBER, label="share"),
            "routine": replace(FLAG, extra=True),
            "notable": FLAG,
            "pair": api.EXTRA_TEXT,
        },
        key=("a", "b"),
        watch=api.Watch(noun="pair", measures=["confidence"], n="a_count"),
    ),
    "summary": Table(
        "The groups that were used and left out, the items in those used, the pairs that the "
        "adjustment allows for, and the pairs that are beyond chance.",
        dict.fromkeys(("groups", "left_out", "items", "possible_pairs", "coupled_pairs"), COUNT),
    ),
}


def _queries(data: Data, settings: CouplingSettings) -> list[sql.Sql]:
    terms = {"by": settings.by, "item": settings.item} | settings.optional_terms(data.columns)
    return [data.select([sql.named(term.sql, name) for name, term in terms.items()])]


@api.analysis("coupling", CouplingSettings, tables=TABLES, queries=_queries)
def coupling(data: Data, settings: CouplingSettings) -> api.Result:
    """Finds items that occur together more often than chance explains, such as files in commits.

    Very large groups and formatting sweeps are left out. The others are compared with groups of
    like size and time, so two files are not paired just because both are busy, are in large
    commits, or date from the same years.
    """
    from reducta.plugins.analyses.coupling.analysis import analyse

    return analyse(data, settings)
