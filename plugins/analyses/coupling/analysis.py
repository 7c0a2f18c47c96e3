"""Reads the groups for `coupling`, and makes its tables."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from reducta.core import api
from reducta.core.api import Data, Row, sql
from reducta.plugins.analyses.coupling.findings import describe, is_about_files
from reducta.plugins.analyses.coupling.pairs import Array, PairCounts, assign_strata, count_pairs
from reducta.plugins.analyses.coupling.routine import is_routine
from reducta.plugins.analyses.coupling.settings import CouplingSettings

MIN_ROWS = 200
"""If fewer pairs are beyond chance, the table is filled to this length with the next best."""
MAX_ROWS = 10_000
MAX_OCCURRENCES = 50_000_000
"""The most pairs within groups that are counted, which keeps the counts within about 2 GB."""
FEWEST_RECENT, LEAST_CONFIDENCE = 3, 0.5
"""A notable pair shares so many recent groups, and this share of its rarer item's."""


def analyse(data: Data, settings: CouplingSettings) -> api.Result:
    """Returns the pairs of one part.

    Args:
        data: The rows, each of which puts an item in a group.
        settings: The settings of the analysis.
    """
    if not data.row(data.select([sql.count()]))[0]:
        return api.Result(findings=[api.Finding("There are no rows to pair.", "answer")])
    members, items, times, left_out = _read_groups(data, settings)
    sizes = members.sum(axis=1)
    if (sizes * (sizes - 1) // 2).sum() > MAX_OCCURRENCES:
        message = f"the groups hold over {MAX_OCCURRENCES:,} pairs"
        raise api.make_error(api.Code.LIMIT, message, help="lower `max_size`")
    pairs = count_pairs(members, assign_strata(members, times), settings.min_together)
    coupled = int((pairs.p_adjusted <= settings.significance).sum())
    summary = {
        "groups": members.shape[0],
        "left_out": left_out,
        "items": int(np.count_nonzero(members.sum(axis=0))),
        "possible_pairs": pairs.possible,
        "coupled_pairs": coupled,
    }
    limit = min(max(coupled, MIN_ROWS), MAX_ROWS)
    recent, time = members, settings.optional_terms(data.columns).get("time")
    if times is not None and time and time.type is api.Type.DATE:
        start = np.nanmax(times, initial=-np.inf) - settings.recent * api.DAY
        recent = members[np.flatnonzero(times >= start)]
    rows = _pair_rows(pairs, members, recent, items, limit, settings)
    notes = []
    if pairs.p.size > limit:
        notes.append(f"`pairs` lists the strongest {limit:,} of {pairs.p.size:,} pairs.")
    highlight = api.Highlight(
        table="pairs",
        columns=["pair", "recent_together", "recent_confidence"],
        where={"notable": True},
        order=["-recent_together"],
        percentages=["recent_confidence"],
        title="Pairs that go together",
    )
    return api.Result(
        tables={"pairs": rows, "summary": [summary]},
        findings=describe(data, settings, summary, rows),
        notes=notes,
        highlight=highlight,
    )


def _read_groups(data: Data, settings: CouplingSettings) -> tuple[Any, Array, Array | None, int]:
    """Returns the matrix of groups by items, the items, the groups' times, and the count left out.

    A row with no item, such as a file that has since been deleted, counts towards `max_size`.
    """
    values = {
        "by": sql.cast(settings.by.sql, "VARCHAR"),
        "item": sql.cast(settings.item.sql, "VARCHAR"),
    }
    for name, term in settings.optional_terms(data.columns).items():
        number = sql.call("epoch", term.sql) if term.type is api.Type.DATE else term.sql
        values[name] = sql.cast(number, "DOUBLE")
    selected = [sql.named(value, name) for name, value in values.items()]
    arrays = data.arrays(data.select(selected, sql.is_known(settings.by.sql)))
    frame = pd.DataFrame(dict(zip(values, arrays, strict=True)))
    if frame["item"].isna().all():
        raise api.Unfit(f"no row has both `{settings.by.name}` and `{settings.item.name}`")

    groups, _ = pd.factorize(frame["by"])
    codes, items = pd.factorize(frame["item"], sort=True)
    known, count = codes >= 0, groups.max() + 1
    entries = (np.ones(known.sum(), dtype=np.int64), (groups[known], codes[known]))
    members = sparse.csr_array(entries, shape=(count, len(items)))
    members.data[:] = 1  # An item that a group repeats counts once.

    sizes = members.sum(axis=1)
    left_out = sizes + np.bincount(groups[~known], minlength=count) > settings.max_size
    largest = frame.drop(columns=["by", "item"]).groupby(groups).max()
    if "size" in largest:
        left_out |= largest["size"].to_numpy() > settings.max_size
    if "skip" in largest:
        left_out |= largest["skip"].to_numpy() > 0
    used = np.flatnonzero(~left_out & (sizes > 0))
    times = largest["time"].to_numpy()[used] if "time" in largest else None
    return members[used], np.asarray(items), times, int(left_out.sum())


def _pair_rows(
    pairs: PairCounts,
    members: Any,
    recent: Any,
    items: Array,
    limit: int,
    settings: CouplingSettings,
) -> list[Row]:
    """Returns the rows of the strongest pairs. `recent` holds the recent rows of `members`."""
    counts, recent_counts = members.sum(axis=0), recent.sum(axis=0)
    recently_shared = (recent.T @ recent).tocsr()
    rows: list[Row] = []
    for index in np.lexsort((pairs.second, pairs.first, -pairs.together, pairs.p))[:limit]:
        first, second, together = pairs.first[index], pairs.second[index], pairs.together[index]
        lately = int(recently_shared[first, second])
        share = float(lately / recent_counts[first]) if recent_counts[first] else None
        holds = lately >= max(FEWEST_RECENT, LEAST_CONFIDENCE * recent_counts[first])
        beyond_chance = bool(pairs.p_adjusted[index] <= settings.significance)
        routine = is_about_files(settings) and is_routine(items[first], items[second])
        row = {
            "a": items[first],
            "b": items[second],
            "together": int(together),
            "confidence": float(together / counts[first]),
            "reverse_confidence": float(together / counts[second]),
            "a_count": int(counts[first]),
            "b_count": int(counts[second]),
            "expected": float(pairs.expected[index]),
            "lift": float(together * members.shape[0] / (counts[first] * counts[second])),
            "p": float(pairs.p[index]),
            "p_adjusted": float(pairs.p_adjusted[index]),
            "beyond_chance": beyond_chance,
            "recent_together": lately,
            "recent_confidence": share,
            "routine": routine,
            "notable": bool(beyond_chance and holds and not routine),
            # One cell can wrap, where two long paths would leave no room for the figures.
            "pair": f"{items[first]}, {items[second]}",
        }
        rows.append(row)
    return rows
