"""What an analysis gives back: tidy tables, findings, notes and charts."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import BaseModel

from reducta.core.terms import Term, Type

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
    """Of second interest: the terminal leaves it out, and the page shows it on request."""
    brief: bool = True
    """Whether the terminal, which has less room than the page, shows it."""
    aside: bool = False
    """Shown under a row's first cell, where it has a value, and not as a column."""
    levels: tuple[str, ...] | None = None
    """The values that it can take, against which a later condition is checked."""
    like: Term | None = None
    """The input column that it copies, whose declared values and lineage carry over."""

    @classmethod
    def of(cls, term: Term) -> Column:
        return cls(term.type, term.whole, like=term)


TEXT = Column(Type.TEXT)
EXTRA_TEXT = Column(Type.TEXT, extra=True)
NAMES = Column(Type.LIST)
FLAG = Column(Type.BOOLEAN)
COUNT = Column(Type.NUMBER, whole=True)
NUMBER = Column(Type.NUMBER)
HIGHER = Column(Type.NUMBER, best="high")
LOWER = Column(Type.NUMBER, best="low")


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


class Series(BaseModel):
    name: str = ""
    x: list[float | None] = []
    y: list[float | None]
    low: list[float | None] = []
    high: list[float | None] = []


class Chart(BaseModel):
    """A chart as data.

    `bars` and `intervals` draw each series' `y` against `labels`; `lines` draws `y` against `x`.
    In a `heatmap` each series is a row, `y` gives the colours, and `x` the numbers in the cells.
    """

    kind: Literal["bars", "intervals", "lines", "heatmap"]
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
    """The value at the end of a heat map's colours, so that several can share them."""
    part: str = ""


@dataclass
class Result:
    """A missing table is empty, and a missing cell is null."""

    tables: dict[str, Sequence[Row]] = field(default_factory=dict)
    findings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    charts: list[Chart] = field(default_factory=list)
    passed: bool = True
    blocking: bool = True
    """Whether not passing fails the run."""
