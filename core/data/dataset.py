"""Defines a data set: a DuckDB relation with its columns and its parts."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from reducta.core import sql
from reducta.core.data import limits
from reducta.core.database import Database
from reducta.core.schema.parts import Part, sort_parts
from reducta.core.schema.terms import PROJECT, RELEASE, ColumnRole, Schema, Term, Type
from reducta.core.schema.vocabulary import Vocabulary
from reducta.core.sql import Query, Sql

MAX_VALUES = 1_000
DAY = 86_400
"""The seconds in a day."""


@dataclass(frozen=True)
class SourceRecord:
    """Holds what a report records about one source."""

    name: str
    find_fingerprint: Callable[[], str]
    notes: Sequence[str] = ()
    reader: object = None
    """The reader's settings and version, as plain data."""
    caption: str = ""
    alerts: Sequence[str] = ()

    @cached_property
    def fingerprint(self) -> str:
        """Returns the SHA-256 of the source. It is computed late, since a large file is slow."""
        return self.find_fingerprint()


def as_seconds(column: Term) -> Sql:
    """Returns SQL for the values of a column of times, as seconds since 1970.

    Args:
        column: A column of dates, or of seconds since 1970.
    """
    return sql.cast(
        sql.call("epoch", column.sql) if column.type is Type.DATE else column.sql, "DOUBLE"
    )


@dataclass(frozen=True)
class Timing:
    """Says when the rows of a data set arose, and when their labels became known.

    Args:
        time: The column that says when each row arose.
        latest: For each block that declared it, a query for the latest time before any `where`.
        known: The column that says when each label became known, if there is one.
        wait: How many days old a row must be for its label to count, if the spec says.
    """

    time: Term
    latest: tuple[Query, ...]
    known: Term | None = None
    wait: float | None = None

    def identity(self) -> object:
        """Returns all about the timing that can change a result, as plain data."""
        return [self.time.name, self.known and self.known.name, self.wait]


@dataclass(frozen=True)
class Dataset:
    """Represents a data set as a relation in the run's database.

    The relation holds the schema's columns under their keys, and the hidden columns. Each step of a
    `data` block makes a new instance.
    """

    name: str
    database: Database
    relation: Sql
    schema: Schema
    find_parts: Callable[[], list[Part]]
    has_releases: bool = False
    """Whether parts have releases."""
    release_order: tuple[str, ...] = ()
    ready: bool = True
    """Whether it has its rows. A table of an analysis is empty until that analysis has run."""
    steps: tuple[tuple[Sql, Query], ...] = ()
    """Each relation that was defined on the way, and its query."""
    inputs: tuple[SourceRecord, ...] = ()
    needs: tuple[str, ...] = ()
    """The data sets and analyses that it reads."""
    earlier_analyses: tuple[str, ...] = ()
    """The analyses that its rows come from. A part that one of them skipped is missing here."""
    overlapping: bool = False
    """Whether parts may share rows."""
    key: tuple[str, ...] = ()
    """For a result table, the columns that tell its rows apart within a part."""
    remarks: tuple[str, ...] = ()
    """The notes that need no query."""
    count_notes: tuple[tuple[Query, tuple[Callable[[int], str], ...]], ...] = ()
    """The notes that `with_count_note` has added."""
    labels: Mapping[str, frozenset[str]] = field(default_factory=dict)
    """By key, all the values of those columns whose values are known without a query."""
    sources: int = 1
    """How many sources are stacked in it. `#source` numbers them from 0."""
    depth: int = 0
    """How many views its relation has, one on another."""
    queries: int = 1
    """How many queries its relation has, with every view written out."""
    vocabulary: Vocabulary = field(default_factory=Vocabulary)
    """What sentences call its rows and columns."""
    timing: Timing | None = None
    """When its rows arose, if its block or that of the data set which it reads declares `time`."""
    _values: dict[str, list[Any] | None] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def parts(self) -> list[Part]:
        """Returns the parts: projects as they first appear, and releases in version order."""
        return sort_parts(self.find_parts(), self.release_order)

    def step(self, what: str, query: Query, **changes: Any) -> Dataset:
        """Returns the data set with one more view on top.

        Args:
            what: A word for the step, which names the view.
            query: The view's query, which reads the present relation.
            **changes: New values for other fields of the data set.
        """
        data = replace(self, labels={}, depth=self.depth + 1, queries=self.queries + 1)
        data = replace(data, **changes)
        limits.check_steps(data.name, data.depth)
        limits.check_queries(data.name, data.queries)
        relation = self.database.define(f"{self.name}: {what}", query, view=True)
        return replace(data, relation=relation, steps=(*self.steps, (relation, query)))

    def with_count_note(self, query: Query, *notes: Callable[[int], str]) -> Dataset:
        """Returns the data set with notes on counts that are made once the rows are there.

        Args:
            query: Gives one row, with a count for each note.
            *notes: Each words its count. A count of zero gets no note.
        """
        return replace(self, count_notes=(*self.count_notes, (query, notes)))

    def notes(self) -> list[str]:
        """Returns the report's notes on how the data set was shaped, running their queries."""
        notes = list(self.remarks)
        for query, wordings in self.count_notes:
            counts = zip(wordings, self.database.row(query), strict=True)
            notes += [wording(count) for wording, count in counts if count]
        return notes

    def values(self, term: Term) -> list[Any] | None:
        """Returns the distinct values of a term, or None if they are not yet known or very many.

        Args:
            term: A column or an expression.
        """
        if term.key in (PROJECT, RELEASE):
            names = [p.project if term.key == PROJECT else p.release for p in self.find_parts()]
            return sorted(set(filter(None, names))) or None
        if term.key and term.key in self.labels:
            return sorted(self.labels[term.key])
        if not self.ready or term.aggregate:
            return None
        text = sql.render(term.sql)
        if text not in self._values:
            first = sql.call("min", sql.distinct(term.sql), sql.literal(MAX_VALUES + 1))
            values = self.database.row(sql.select([first], self.relation))[0] or []
            self._values[text] = values if len(values) <= MAX_VALUES else None
        return self._values[text]


def with_part_columns(schema: Schema, has_releases: bool, order: Sequence[str] = ()) -> Schema:
    """Returns a schema with `project` and `release` in front, unless it has columns so named.

    Args:
        schema: The columns of the data.
        has_releases: Whether the parts have releases.
        order: The releases whose order the spec or the source states.
    """
    columns = [column for column in schema if column.key not in (PROJECT, RELEASE)]
    taken = {column.name.casefold() for column in columns}
    part = [Term.column("project", Type.TEXT, PROJECT, role=ColumnRole.PART)]
    if has_releases:
        traits = {"role": ColumnRole.PART, "versions": True, "levels": tuple(order) or None}
        part.append(Term.column("release", Type.TEXT, RELEASE, **traits))
    return replace(schema, columns=(*(c for c in part if c.name not in taken), *columns))
