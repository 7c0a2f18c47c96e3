"""What an analysis gives back: tidy tables, findings, notes and charts."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import BaseModel, Field

from reducta.core.errors import Unfit
from reducta.core.results.finding import Finding
from reducta.core.schema.parts import Part
from reducta.core.schema.terms import ColumnRole, Mark, Term, Type, as_label
from reducta.core.sql import Sql

Row = Mapping[str, Any]
Direction = Literal["high", "low"]


@dataclass(frozen=True)
class Column:
    """A column of a result table."""

    type: Type
    whole: bool = False
    best: Direction | None = None
    """Which way a measure is better."""
    extra: bool = False
    """Whether the terminal leaves it out, and the page shows it only on request."""
    brief: bool = True
    """Whether the terminal, which has less room than the page, shows it."""
    aside: bool = False
    """Whether its value is shown under the row's first cell, and not in a column."""
    levels: tuple[str, ...] | None = None
    """The values that it can take, against which a later condition is checked."""
    like: Term | None = None
    """The input column that it copies, whose declared values and lineage carry over."""
    marks: Mark | None = None
    """What it is to a tool that lists records: their id, or whether and why each is flagged."""
    describes: bool = False
    """Whether a number is part of what its row is, such as an argument, and is no measure."""
    parts: Mapping[str, Mapping[str, Any]] | None = None
    """What its labels are made of, as `Term.parts` has it."""
    label: str | None = None
    """The words at its head, for a reader. A copy of an input column has that column's label."""

    @classmethod
    def holding(cls, values: Iterable[Any]) -> Column:
        """Returns an `extra` column that describes its rows, with a type that suits some values.

        Args:
            values: The values that it will hold.
        """
        values = [value for value in values if value is not None]
        if values and all(isinstance(value, bool) for value in values):
            return cls(Type.BOOLEAN, extra=True, describes=True)
        if values and all(isinstance(value, int | float) for value in values):
            whole = all(isinstance(value, int) for value in values)
            return cls(Type.NUMBER, whole, extra=True, describes=True)
        levels = tuple(dict.fromkeys(map(as_label, values))) or None
        return cls(Type.TEXT, extra=True, levels=levels, describes=True)

    @classmethod
    def of(cls, term: Term) -> Column:
        """Returns a column that copies a column or a term of the input.

        Args:
            term: What it copies.
        """
        # A copy of a flag is not a second verdict on the record.
        marks: Mark | None = None if term.marks == "flag" else term.marks
        if term.role is ColumnRole.ID:
            marks = "id"
        return cls(term.type, term.whole, like=term, marks=marks)


TEXT = Column(Type.TEXT)
EXTRA_TEXT = Column(Type.TEXT, extra=True)
NAMES = Column(Type.LIST)
FLAG = Column(Type.BOOLEAN)
COUNT = Column(Type.NUMBER, whole=True)
NUMBER = Column(Type.NUMBER)
HIGHER = Column(Type.NUMBER, best="high")
LOWER = Column(Type.NUMBER, best="low")


class Watch(BaseModel):
    """How `diff` speaks of a table's rows. Noise is judged on the first of the measures."""

    noun: str
    """What a row is, such as `rule`."""
    measures: list[str] = []
    called: str | None = None
    """How a row is named to a reader, if not by its key: `{index} of {technique}`."""
    low: str | None = None
    high: str | None = None
    """The columns that hold the ends of the measure's interval."""
    error: str | None = None
    """The column of its standard error, if it has no interval."""
    n: str | None = None
    """If the measure is a share, the column of the count that it is a share of."""
    best: str | None = None
    """The column that says which way it is better, where that differs by row."""
    pattern: str | None = Field(None, exclude_if=lambda name: name is None)
    """The column that is equal for two rules that differ only in their thresholds. A rule that
    was lost and one that was gained are the same rule if they agree in it."""


@dataclass(frozen=True)
class Table:
    """The shape of a result table, declared before the analysis runs."""

    doc: str
    columns: Mapping[str, Column]
    key: tuple[str, ...] = ()
    """The columns that tell its rows apart within a part, from one run to the next."""
    per_part: bool = True
    """Whether it starts with `project` and, where parts have one, `release`."""
    detail: bool = False
    """Whether it is raw material, which the terminal only mentions."""
    watch: Watch | None = None
    """Makes `diff` follow it. If no table of a kind has one, `diff` follows the main tables."""
    counts_among: Callable[[Any, Any], Sql] | None = None
    """For a table with a column `sql` whose counts leave out some rows: given the data and the
    settings, it returns the condition for the counted rows. `records` then lists only those."""
    same_rows: bool = False
    """Whether each row is a row of the input, so that the input's noun names it. A table with a
    column `row` need not say so."""
    adjective: str = ""
    """Stands before that noun if the table has only some of those rows, as `top` does."""


class Highlight(BaseModel):
    """Marks the one table that a report shows beside an analysis's answer."""

    table: str
    columns: list[str] = []
    """The few columns to show, in order. By default, those that are not `extra`."""
    where: dict[str, str | bool | int | float | None] = {}
    """The values that a row must have to be shown."""
    order: list[str] = []
    """The columns to sort by, where `-score` descends. By default rows keep their order."""
    percentages: list[str] = []
    """The columns whose fractions are shown as percentages."""
    title: str = ""
    """What the rows are, in the reader's words. A spec's `heading` replaces it."""


class Series(BaseModel):
    """One series of a chart. `Chart` says what its fields mean in each kind of chart."""

    name: str = ""
    x: list[float | None] = []
    y: list[float | None]
    low: list[float | None] = []
    high: list[float | None] = []
    style: Literal["line", "dashed", "points", "columns"] = "line"
    group: int | None = None


class Chart(BaseModel):
    """A chart as data.

    `bars` and `intervals` draw each series' `y` against `labels`. `lines` draws `y` against `x` in
    each series' `style`, with a band from `low` to `high`; the `x` of columns are their edges.
    Its `labels`, if it has any, name the `x` of the first series on the axis.
    In a `heatmap` each series is a row, `y` gives the colours, and `x` the numbers in the cells.
    In `boxes`, `y` is the quartiles between two whiskers, coloured by `group`. In `ranks`
    it is one mean rank, and a bar joins those that are within `reach` of each other.
    `tiles` is a treemap: the `labels` are paths, and its one series has their areas in `x` and
    their colours in `y`.
    """

    kind: Literal["bars", "intervals", "lines", "heatmap", "boxes", "ranks", "tiles"]
    title: str
    series: list[Series]
    labels: list[str] = []
    x_title: str = ""
    y_title: str = ""
    marks: dict[str, float] = {}
    """Named reference values."""
    shares: bool = False
    """Whether the values run from 0 to 1."""
    reach: float | None = None
    """The value at the end of a heat map's colours, or the critical difference of ranks."""
    part: str = ""
    highlight: bool = Field(False, exclude_if=lambda highlight: not highlight)
    """Whether the page shows it beside the analysis's answer, in place of a table."""


@dataclass
class Result:
    """What an analysis returns."""

    tables: dict[str, Sequence[Row]] = field(default_factory=dict)
    """The rows of each declared table. A missing table is empty, and a missing cell is null."""
    findings: Sequence[str | Finding] = field(default_factory=list)
    """What it found, in reading order. A plain sentence will do in place of a `Finding`."""
    notes: list[str] = field(default_factory=list)
    charts: list[Chart] = field(default_factory=list)
    model: dict[str, Any] | None = None
    """A fitted model as plain data, to be kept in the report."""
    passed: bool = True
    blocking: bool = True
    """Whether not passing fails the run."""
    skipped: dict[Part, Unfit] = field(default_factory=dict)
    """The parts that could not be analysed, and why. `Data.each` fills it in."""
    idle: list[Part] = field(default_factory=list)
    """The parts that have no result by design, such as a first release that only trains."""
    highlight: Highlight | None = None
    """The table that answers the question. With several parts, the first part's choice holds."""
