"""Finds the rows of a table that are totals of other rows. It goes by sums, and not by labels.

A grand total is the first or the last row. Subtotals stand above or below their groups, and every
other row must belong to a group. Both rules make a coincidence unlikely.
"""

from __future__ import annotations

import itertools
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field

from reducta.core import sql
from reducta.core.data.inference.numbers import parse_numbers
from reducta.core.data.raw import LINE, RawTable, Reading, cell
from reducta.spec.diagnostics import listed

TOTAL_LABEL = re.compile(r"(?i)((grand|sub)[ -]?)?totals?:?|sum:?|summe:?|gesamt(summe)?:?")
TotalsChoice = Annotated[
    Literal["drop", "keep"] | None,
    Field(
        description="What to do with rows whose numbers are the sums of other rows. If not set, "
        "those called `Total` are left out, and others stop the reading unless they may be chance."
    ),
]

MAX_NUMBER_COLUMNS = 24
END_ROWS = 500
"""A long table is searched whole only if so many rows at one of its ends suggest totals."""
MAX_ROWS_AFTER = 3
"""How many rows, such as one of averages, may follow the last total."""
MAX_TIMES_COUNTED = 8
"""A column adds up to at most so many times its grand total, with its subtotals and last rows."""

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


def without_totals(reading: Reading, table: RawTable, choice: TotalsChoice) -> RawTable:
    """Returns a table of records without its totals, for a source that is not laid out by hand.

    There a sum may well be a record, such as an epic among its tasks. So only a row that is also
    called a total is left out unasked. Any other raises an error, unless it may be a coincidence.

    Args:
        reading: The source that is being read.
        table: All the rows.
        choice: What the spec says to do with totals, if anything.
    """
    width = len(table.fields)
    totals = None if choice == "keep" else find_totals(reading, table.relation, width)
    if totals is None:
        return table
    is_total = sql.call("contains", sql.array(map(sql.literal, totals.lines)), sql.column(LINE))
    rows = reading.database.rows(sql.select([sql.everything()], table.relation, is_total))
    are_labelled = all(any(TOTAL_LABEL.fullmatch(str(value)) for value in row) for row in rows)
    if choice == "drop" or (are_labelled and not totals.rows_after):
        relation = sql.select([sql.everything()], table.relation, sql.negate(is_total))
        places = f"{table.place}s" if len(rows) > 1 else table.place
        note = f"totals of other rows are left out: {places} {listed(totals.lines, 4)}"
        return replace(table, relation=relation, notes=[*table.notes, note])
    if totals.is_certain or are_labelled:
        message = f"{table.place} {totals.lines[0]:,} looks like a total of other rows"
        help = "say `totals drop` in the data block to leave such rows out, or `totals keep`"
        raise reading.fault(message, None, help, "totals drop")
    return table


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
        suspects = []
        for (index, head), tail in zip(columns.items(), tails, strict=True):
            ends = [[value for value in end if value] for end in (head, tail[::-1])]
            if any(map(_starts_with_subtotals, ends)) or any(
                _starts_with_grand_total(end, reading, relation, index) for end in ends
            ):
                suspects.append(index)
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


def _starts_with_subtotals(amounts: Sequence[float]) -> bool:
    """Tells whether the amounts at one end of a column form groups, reading inwards."""
    readings = (_leading_groups(amounts, start, depth=1) for start in range(MAX_ROWS_AFTER + 1))
    return any(_evidence(groups, amounts) >= max(CERTAIN, len(amounts) / 8) for groups in readings)


def _starts_with_grand_total(
    amounts: Sequence[float], reading: Reading, relation: sql.Sql, index: int
) -> bool:
    """Tells whether an outermost amount of a column is large enough to be the total of it all."""
    outer, inner = amounts[: MAX_ROWS_AFTER + 1], amounts[MAX_ROWS_AFTER + 1 :]
    if len(amounts) <= 2 * CERTAIN or max(outer) <= sum(map(abs, inner)):
        return False
    # An outlier passes that test too, so the database adds up the column before it is fetched.
    numbers = sql.try_cast(sql.cast(cell(index), "VARCHAR"), "DOUBLE")
    (whole,) = reading.database.row(sql.select([sql.call("sum", numbers)], relation))
    is_outlier = whole is not None and whole > MAX_TIMES_COUNTED * max(outer)
    return not is_outlier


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
