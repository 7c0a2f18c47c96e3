"""Finds the values and topics that have lately become commoner among new rows, and since when.

Every recent run of months is compared with the months before it, by Fisher's exact test. The
p-value is multiplied by the number of runs and values that were tried (Bonferroni).
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import numpy as np

from reducta.core.api import Data, Premise, Row, counted, sql
from reducta.core.learning.arrays import Ints
from reducta.plugins.analyses.focus import tails
from reducta.plugins.analyses.focus.attributes import Attribute, AttributeValue, topic_attribute
from reducta.plugins.analyses.focus.counting import cross_tables
from reducta.plugins.analyses.focus.describing import Side, item_key, item_premise
from reducta.plugins.analyses.focus.headlines.patterns import LEAST_RATIO
from reducta.plugins.analyses.focus.headlines.sentences import (
    Headline,
    Wording,
    capitalized,
    share_of,
)
from reducta.plugins.analyses.focus.timeline import RowDates
from reducta.plugins.analyses.focus.verdicts import Verdicts

REACH = 24
"""A surge starts within so many of the latest periods, and is compared with as many before it."""
LEAST_BEFORE = 3
RECENT = 6
"""A surge that ended over so many periods ago is no answer."""
LEAST_EXCESS, LEAST_GAP = 8, 0.01
MOST_SURGES, MOST_HEADLINES = 10, 2
MOST_TOPICS = 2_000
MOST_OF_THE_EXCESS = 2 / 3


@dataclass(frozen=True)
class _Calendar:
    """Holds the latest months, or weeks, in which rows were opened."""

    opened: sql.Sql
    unit: str
    edges: Sequence[datetime]
    """The start of each period, and then the end of the last."""

    @classmethod
    def of(cls, timeline: RowDates) -> _Calendar:
        """Returns the calendar up to the last opening date. It has weeks if that spans little."""
        first, last = timeline.opening_dates
        months = np.arange(np.datetime64(first, "M"), np.datetime64(last, "M") + 2)
        unit, edges = "month", months.astype("datetime64[us]").tolist()
        if len(months) <= 2 * LEAST_BEFORE:
            monday = datetime(first.year, first.month, first.day) - timedelta(first.weekday())
            weeks = range((last - monday).days // 7 + 2)
            unit, edges = "week", [monday + timedelta(weeks=week) for week in weeks]
        return cls(timeline.lifetimes.opened_sql, unit, edges[-2 * REACH - 1 :])

    def __len__(self) -> int:
        return len(self.edges) - 1

    def between(self, start: int, end: int) -> sql.Sql:
        """Returns the condition that a row was opened from one edge up to another."""
        limits = (">=", self.edges[start]), ("<", self.edges[end])
        return sql.all_of(sql.operate(self.opened, sign, sql.literal(day)) for sign, day in limits)

    def name(self, period: int) -> str:
        """Returns what a sentence calls a period."""
        day = self.edges[period]
        return f"{day:%B %Y}" if self.unit == "month" else f"the week of {day:%Y-%m-%d}"


@dataclass(frozen=True)
class _Surge:
    """Holds the periods in which an item was commoner, with its counts before and during them."""

    sides: Sequence[Side]
    start: int
    end: int
    counts: Sequence[int]
    known: Sequence[int]
    log_p: float

    @property
    def first_compared(self) -> int:
        """Returns the first of the periods that the surge is compared with."""
        return max(0, self.start - REACH)

    @property
    def excess(self) -> float:
        """Returns how many more rows there are than the earlier share would give."""
        return self.counts[1] - self.known[1] * self.counts[0] / self.known[0]


@dataclass(frozen=True)
class SurgeSearch:
    """Searches one part for surges.

    Attributes:
        data: The rows.
        timeline: Their dates.
        significance: The highest adjusted p that a surge may have.
        verdicts: The team's verdicts.
        wording: The reader's words.
    """

    data: Data
    timeline: RowDates
    significance: float
    verdicts: Verdicts
    wording: Wording

    def run(self, attributes: Sequence[Attribute]) -> tuple[list[Row], list[Headline]]:
        """Returns the rows of the table `trends`, and headlines on the first of them.

        Args:
            attributes: The attributes that do not change with time by their nature.
        """
        calendar = _Calendar.of(self.timeline)
        if len(calendar) <= LEAST_BEFORE:
            return [], []
        # A new topic may be rare over the whole history, so more are tried than the tables list.
        where = calendar.between(0, len(calendar))
        attributes = [
            topic_attribute(self.data, a.term, where, MOST_TOPICS) if a.term.topics else a
            for a in attributes
        ]
        attributes = [attribute for attribute in attributes if attribute.values]
        if not attributes:
            return [], []
        tables = self._count(attributes, calendar, range(len(calendar) + 1), None)
        surges = sorted(self._scan(attributes, tables), key=lambda surge: surge.log_p)
        surges = [s for s in surges if not self.verdicts.is_dismissed(item_key(s.sides))]
        # Those that are still going on, or only just over, come first.
        surges.sort(key=lambda surge: len(calendar) - surge.end > RECENT)
        rows: list[Row] = []
        headlines: list[Headline] = []
        while surges and len(rows) < MOST_SURGES:
            surge, *surges = surges
            if len(headlines) < MOST_HEADLINES:
                edges = [surge.first_compared, surge.start, surge.end]
                within = self._count(attributes, calendar, edges, item_premise(surge.sides).sql)
                surges = [s for s in surges if not _repeats(s, surge, attributes, within)]
                surge = self._narrowed(surge, attributes, within)
                headlines.append(self._headline(surge, calendar))
            rows.append(self._row(surge, calendar))
        return rows, headlines

    def _count(
        self,
        attributes: Sequence[Attribute],
        calendar: _Calendar,
        edges: Sequence[int],
        where: sql.Sql | None,
    ) -> list[Ints]:
        """Returns each attribute's counts, by its code and by the span between two edges."""
        ends = [sql.literal(calendar.edges[edge]) for edge in edges[1:]]
        spans = [sql.operate(calendar.opened, "<", end) for end in ends]
        code = sql.case(*((span, sql.literal(index)) for index, span in enumerate(spans)))
        values = [AttributeValue("", "", "", Premise("", span)) for span in spans]
        period = Attribute(self.timeline.opened, values, "period", code)
        keys = [(index, len(attributes)) for index in range(len(attributes))]
        is_inside = calendar.between(edges[0], edges[-1])
        where = is_inside if where is None else sql.all_of([is_inside, where])
        rows = len(self.timeline.lifetimes.opened)
        tables = cross_tables(self.data, [*attributes, period], keys, where, rows)
        return [tables[key][:-1, :-1] for key in keys]

    def _scan(self, attributes: Sequence[Attribute], tables: Sequence[Ints]) -> Iterator[_Surge]:
        """Yields the clearest surge of each value that has one."""
        periods = tables[0].shape[1]
        starts, ends = np.triu_indices(periods + 1, 1)
        is_tried = starts >= max(LEAST_BEFORE, periods - REACH)
        starts, ends = starts[is_tried], ends[is_tried]
        firsts = np.maximum(0, starts - REACH)
        log_tests = np.log(len(starts) * sum(len(attribute.values) for attribute in attributes))
        for attribute, table in zip(attributes, tables, strict=True):
            counts = np.pad(attribute.by_value(table).cumsum(axis=1), ((0, 0), (1, 0)))
            known = np.pad(table.sum(axis=0).cumsum(), (1, 0))
            before, during = (
                counts[:, starts] - counts[:, firsts],
                counts[:, ends] - counts[:, starts],
            )
            n_before, n_during = known[starts] - known[firsts], known[ends] - known[starts]
            usual = before / np.maximum(n_before, 1)
            # A share also rises when other rows become fewer, so the number must have risen too:
            # by half, and by three standard deviations of a Poisson count.
            at_old_rate = before * (ends - starts) / (starts - firsts)
            least_rows = np.maximum(LEAST_RATIO * at_old_rate, at_old_rate + 3 * at_old_rate**0.5)
            is_large = (
                (during - usual * n_during >= np.maximum(LEAST_EXCESS, LEAST_GAP * n_during))
                & (during >= LEAST_RATIO * usual * n_during)
                & (during >= least_rows)
            )
            values, runs = np.nonzero(is_large)
            log_p = np.zeros(is_large.shape)
            log_p[is_large] = log_tests + tails.hypergeometric(
                during[is_large],
                (before + during)[is_large],
                n_during[runs],
                (n_before + n_during)[runs],
            )
            for value in np.unique(values[log_p[is_large] <= np.log(self.significance)]):
                run = log_p[value].argmin()
                start, end = int(starts[run]), int(ends[run])
                # By chance, the clearest run often ends a little before a lasting surge does.
                midway = (usual[value, run] + during[value, run] / n_during[run]) / 2
                if counts[value, -1] - counts[value, end] >= midway * (known[-1] - known[end]):
                    end = periods
                yield _Surge(
                    [(attribute, attribute.values[value])],
                    start,
                    end,
                    [int(before[value, run]), int(counts[value, end] - counts[value, start])],
                    [int(n_before[run]), int(known[end] - known[start])],
                    float(log_p[value, run]),
                )

    def _narrowed(
        self, surge: _Surge, attributes: Sequence[Attribute], within: Sequence[Ints]
    ) -> _Surge:
        """Adds a second value to a surge, if that value rose within it and holds most of it."""
        best, best_log_p = surge, np.log(self.significance / sum(len(a.values) for a in attributes))
        for attribute, table in zip(attributes, within, strict=True):
            before, during = attribute.by_value(table).T
            n_before, n_during = table.sum(axis=0)
            excess = during - surge.known[1] * before / surge.known[0]
            holds_most = excess >= MOST_OF_THE_EXCESS * surge.excess
            for value in np.flatnonzero(holds_most & (during * n_before > before * n_during)):
                cells = during[value], before[value] + during[value], n_during, n_before + n_during
                (log_p,) = tails.hypergeometric(*np.array(cells)[:, None])
                sides = [*surge.sides, (attribute, attribute.values[int(value)])]
                if log_p < best_log_p and not self.verdicts.is_dismissed(item_key(sides)):
                    counts = [int(before[value]), int(during[value])]
                    best, best_log_p = replace(surge, sides=sides, counts=counts), log_p
        return best

    def _row(self, surge: _Surge, calendar: _Calendar) -> Row:
        (before, during), (n_before, n_during) = surge.counts, surge.known
        condition = [item_premise(surge.sides).sql, calendar.between(surge.start, surge.end)]
        first_day = f"{calendar.edges[surge.start]:%Y-%m-%d}"
        return {
            "key": f"{item_key(surge.sides)} from {first_day}",
            "pattern": capitalized(f"{self.wording.group(surge.sides)}, {_when(surge, calendar)}"),
            "first_day": first_day,
            "last_day": f"{calendar.edges[surge.end] - timedelta(1):%Y-%m-%d}",
            "ongoing": surge.end == len(calendar),
            "count": during,
            "n": n_during,
            "share": during / n_during,
            "count_before": before,
            "n_before": n_before,
            "usual": before / n_before,
            "p_adjusted": float(np.exp(surge.log_p)),
            "sql": sql.render(sql.all_of(condition)),
        }

    def _headline(self, surge: _Surge, calendar: _Calendar) -> Headline:
        row = self._row(surge, calendar)
        verb = "have surged" if row["ongoing"] else "surged"
        earlier = counted(surge.start - surge.first_compared, calendar.unit)
        text = (
            f"{capitalized(self.wording.group(surge.sides))} {verb} {_when(surge, calendar)}, to "
            f"{share_of(row['count'], row['n'])} of new {self.wording.noun} from "
            f"{share_of(row['count_before'], row['n_before'])} in the {earlier} before."
        )
        names = ("count", "n", "share", "usual")
        evidence = {name: row[name] for name in ("key", "pattern", *names, "sql")}
        figures = {name: row[name] for name in (*names, "count_before", "n_before")}
        return Headline(text, [evidence], figures, may_lead=len(calendar) - surge.end <= RECENT)


def _when(surge: _Surge, calendar: _Calendar) -> str:
    if surge.end == len(calendar):
        return f"since {calendar.name(surge.start)}"
    if surge.end == surge.start + 1:
        return f"in {calendar.name(surge.start)}"
    return f"between {calendar.name(surge.start)} and {calendar.name(surge.end - 1)}"


def _repeats(
    surge: _Surge, named: _Surge, attributes: Sequence[Attribute], within: Sequence[Ints]
) -> bool:
    """Tells whether half of a surge consists of the rows of one that is named already."""
    if surge.start >= named.end or surge.end <= named.start:
        return False
    ((attribute, value),) = surge.sides
    counts = attribute.by_value(within[attributes.index(attribute)])
    position = [other.name for other in attribute.values].index(value.name)
    return bool(2 * counts[position, 1] >= surge.excess)
