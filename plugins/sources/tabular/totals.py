"""Finds the rows of a table that are totals of other rows. It goes by sums, and not by labels.

A grand total is the first or the last row. Subtotals stand above or below their groups, and every
other row must belong to a group. Both rules make a coincidence unlikely.
"""

from __future__ import annotations

import itertools
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from reducta.core.api import Reading, sql
from reducta.core.api.sources import LINE, cell, parse_numbers

MAX_NUMBER_COLUMNS = 24
END_ROWS = 500
"""A long table is searched whole only if so many rows at one of its ends suggest totals."""
MAX_ROWS_AFTER = 3
"""How many rows, such as one of averages, may follow the last total."""

POSSIBLE, LIKELY, CERTAIN = 2, 4, 8
"""Levels of evidence. Each value beyond the first that a total adds up counts as one."""
SMALL_TOTAL = 20
"""Smaller numbers often form groups by chance, so subtotals among them need more evidence."""

Numbers = Sequence[float | None]
Groups = dict[int, range]
"""For the position of each total, the positions of the rows that it covers."""


class Totals(NamedTuple):
    """Describes the rows that seem to be totals."""

    lines: list[int]
    """Their line numbers, in order."""
    is_certain: bool
    """Whether a coincidence can be ruled out."""
    rows_after: int
    """How many rows at the end belong to no total."""
    footer: int | None
    """How many rows to drop from the end to be rid of them all, if that would do it."""


def find_totals(reading: Reading, relation: sql.Sql, width: int) -> Totals | None:
    """Returns the rows that seem to be totals, or None if there are none.

    Args:
        reading: The source that is being read.
        relation: The rows of a raw table.
        width: The number of its columns.
    """
    line = sql.column(LINE)

    def fetch(
        indices: Sequence[int], where: sql.Sql | None = None, limit: int | None = None
    ) -> list[tuple[Any, ...]]:
        texts = [sql.cast(cell(index), "VARCHAR") for index in indices]
        query = sql.select([line, *texts], relation, where, limit=limit)
        return list(zip(*reading.database.rows(query), strict=True))

    lines, *cells = fetch(range(width), limit=END_ROWS) or [()]
    numeric = ((i, numbers) for i, c in enumerate(cells) if any(numbers := parse_numbers(c)))
    columns = dict(itertools.islice(numeric, MAX_NUMBER_COLUMNS))
    if columns and len(lines) == END_ROWS:
        (last,) = reading.database.row(sql.select([sql.call("max", line)], relation))
        near_end = sql.operate(line, ">", sql.literal(last - 4 * END_ROWS))
        tails = map(parse_numbers, fetch(list(columns), near_end)[1:])
        suspects = [
            index
            for (index, head), tail in zip(columns.items(), tails, strict=True)
            if _starts_with_totals(head) or _starts_with_totals(tail[::-1])
        ]
        if not suspects:
            return None
        lines, *cells = fetch(suspects)
        columns = dict(zip(suspects, map(parse_numbers, cells), strict=True))
    for rows_after in range(min(MAX_ROWS_AFTER + 1, len(lines) - 2)):
        length = len(lines) - rows_after
        groups, evidence, summed = _best_groups([values[:length] for values in columns.values()])
        is_last = list(groups) == [length - 1]
        is_lone_total = len(groups) == 1 and not rows_after
        if evidence >= (POSSIBLE if is_lone_total else LIKELY):
            is_certain = evidence >= (LIKELY if summed > 1 else CERTAIN) and not rows_after
            footer = rows_after + 1 if is_last else None
            return Totals([lines[row] for row in sorted(groups)], is_certain, rows_after, footer)
    return None


def _starts_with_totals(values: Numbers) -> bool:
    """Tells whether the rows at one end of a column suggest totals, reading inwards."""
    amounts = [value for value in values if value]
    outermost = MAX_ROWS_AFTER + 1
    if len(amounts) > 2 * CERTAIN and max(amounts[:outermost]) > abs(sum(amounts[outermost:])):
        return True
    for start in range(outermost):
        groups = _leading_groups(amounts, start, depth=1)
        if sum(len(rows) - 1 for rows in groups.values()) >= max(CERTAIN, len(amounts) / 8):
            return True
    return False


def _best_groups(columns: Sequence[Numbers]) -> tuple[Groups, int, int]:
    """Returns the best supported totals, their evidence, and how many columns they add up."""
    best: tuple[Groups, int, int] = ({}, 0, 0)
    tried: list[Groups] = []
    for groups in itertools.chain.from_iterable(map(_candidates, columns)):
        if groups not in tried:
            tried.append(groups)
            scores = [_evidence(groups, values) for values in columns]
            summed = [values for values, score in zip(columns, scores, strict=True) if score > 0]
            largest = max((values[row] or 0 for values in summed for row in groups), default=0)
            evidence = sum(scores)
            if len(groups) > 1 and largest < SMALL_TOTAL:
                evidence //= 2
            elif largest >= SMALL_TOTAL and len(groups) == 1 and min(scores) >= 0:
                # A total of only two rows is worth a question if several columns agree with it.
                agreeing = sum(bool(values[row]) for values in columns for row in groups)
                evidence = max(evidence, min(agreeing, POSSIBLE))
            if evidence > best[1]:
                best = groups, evidence, len(summed)
    return best


def _candidates(values: Numbers) -> Iterator[Groups]:
    """Yields each way to read some rows of one column as totals of all the others."""
    everything = range(len(values))
    ends: list[tuple[Groups, range]] = [
        ({}, everything),
        ({0: everything[1:]}, everything[1:]),
        ({everything[-1]: everything[:-1]}, everything[:-1]),
    ]
    for grand_total, body in ends:
        if grand_total and _evidence(grand_total, values) > 0:
            yield grand_total
        for order, depth in itertools.product((body, body[::-1]), (1, 2)):
            rows = [row for row in order if values[row]]
            groups = _leading_groups([values[row] or 0 for row in rows], 0, depth)
            sums = sum(len(group) > 1 for group in groups.values())
            if sums > 1 and max(group.stop for group in groups.values()) == len(rows):
                rows.append(order.stop)
                yield grand_total | {
                    rows[total]: range(rows[total] + order.step, rows[group.stop], order.step)
                    for total, group in groups.items()
                }


def _leading_groups(amounts: Sequence[float], start: int, depth: int) -> Groups:
    """Returns the groups that follow one another from a position, each with its total first."""
    groups: Groups = {}
    while start < len(amounts) and (group := _group_at(amounts, start, depth)):
        groups |= group
        start = group[start].stop
    return groups


def _group_at(amounts: Sequence[float], start: int, depth: int) -> Groups | None:
    """Returns the group whose total is at a position, with its subgroups if `depth` is over 1."""
    groups: Groups = {}
    running, end = 0.0, start + 1
    while end < len(amounts) and running < amounts[start]:
        running += amounts[end]
        if depth == 1:
            end += 1
        elif subgroup := _group_at(amounts, end, depth - 1):
            groups |= subgroup
            end = subgroup[end].stop
        else:
            return None
        if _is_sum(amounts[start], running):
            return groups | {start: range(start + 1, end)}
    return None


def _is_sum(total: float, running: float) -> bool:
    """Tells whether a total equals a sum. Fractions may have been rounded for display."""
    if total.is_integer() and running.is_integer():
        return total == running
    return math.isclose(total, running, rel_tol=2e-3) and abs(total - running) <= 1


def _evidence(groups: Groups, values: Numbers) -> int:
    """Returns how strongly a column supports some totals, or -1 if it contradicts them."""
    sums = Counter[tuple[float, ...]]()
    for row, covered in groups.items():
        if (total := values[row]) is None:
            continue
        parts = [value for other in covered if other not in groups and (value := values[other])]
        if not _is_sum(total, math.fsum(parts)):
            return -1
        sums[total, *parts] += 1
    evidence = 0
    for (total, *parts), times in sums.items():
        # Two values and their sum may just count up, as 1, 2 and 3 do, or recur in a cycle.
        counts_up = len(groups) == 1 and len(parts) == 2 and max(parts) == 2 * min(parts)
        recurs = len(parts) == 2 and times > 1
        if len(parts) > 1 and not (counts_up or recurs):
            evidence += times * (len(parts) - 1)
            if len(groups) > 1 and total >= SMALL_TOTAL:
                evidence += times
    return evidence
