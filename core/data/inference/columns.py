"""Gives the columns of a raw table their names and types.

The first rows suggest a type, and then all the rows are checked against it. Values that do not
fit join the evidence, so a sample never decides what a cell means.
"""

from __future__ import annotations

import itertools
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from reducta.core import sql
from reducta.core.data.inference import dates, numbers, unset_dates
from reducta.core.data.inference.cells import (
    MAX_LABELS,
    MISSING,
    MISSING_AMOUNT,
    InferredType,
    LabelForm,
    ParseConventions,
    infer_type,
    is_version_name,
)
from reducta.core.data.inference.date_words import BUDDHIST_OFFSET, BUDDHIST_YEAR
from reducta.core.data.raw import LINE, RawField, RawTable, Reading, cell
from reducta.core.data.settings import DataSettings, declare_fields
from reducta.core.schema.terms import Term, Type, TypeAmbiguity, UniqueNames
from reducta.core.sql import Sql
from reducta.spec.diagnostics import listed
from reducta.spec.syntax import quote

SAMPLE_ROWS = 20_000
SAMPLE_CELLS = 2_000_000
SAMPLE_DATES = 100
MISSING_CELLS = {*MISSING, *MISSING_AMOUNT}

# The time to plan a query grows with the square of its aggregates.
_TESTS_AT_ONCE = 200


@dataclass(frozen=True)
class TypedColumn:
    """Holds a column of one source, with its type."""

    term: Term
    written: Sql | None = None
    """Its text, which is used if the stacked sources disagree on its type."""
    labels: frozenset[str] | None = None
    """All its values, where reading has seen them."""


def infer_columns(
    table: RawTable, reading: Reading, settings: DataSettings
) -> tuple[list[TypedColumn], list[str]]:
    """Returns the typed columns of a raw table, and notes on how they were read.

    Args:
        table: The table that the source returned.
        reading: The source that is being read.
        settings: The settings of the data block.
    """
    fields = declare_fields(settings, _with_unique_names(table.fields))
    seen = _SeenValues(table, fields, reading, settings)
    types = seen.infer_types()
    columns = {i: _column(field, i, types.get(i), seen) for i, field in enumerate(fields)}
    notes = _notes(fields, types, seen.counts)
    notes += _check_remote_dates(columns, seen)
    if seen.is_empty:
        notes.append(table.note_if_empty)
    for index, field in enumerate(table.fields):
        if not field.name and columns[index].term.type is Type.NOTHING:
            del columns[index]
    notes += _join_repeats(table, columns, seen)
    return list(columns.values()), notes


def _with_unique_names(fields: Sequence[RawField]) -> list[RawField]:
    names = [field.name or f"column_{number}" for number, field in enumerate(fields, 1)]
    unique = UniqueNames(names)
    named: dict[str, RawField] = {}
    for field, name in zip(fields, names, strict=True):
        name = unique.take(name) if name in named else name
        named[name] = replace(field, name=name)
    return list(named.values())


def sample_rows(width: int) -> int:
    """Returns how many of the first rows suggest the types.

    Args:
        width: The number of columns of text.
    """
    return min(SAMPLE_ROWS, SAMPLE_CELLS // max(1, width))


class _SeenValues:
    """Holds the distinct values seen so far in each column of text."""

    def __init__(
        self, table: RawTable, fields: list[RawField], reading: Reading, settings: DataSettings
    ) -> None:
        self.table, self.fields, self.reading, self.settings = table, fields, reading, settings
        indices = [index for index, field in enumerate(fields) if field.storage == "VARCHAR"]
        most = sample_rows(len(indices))
        query = sql.select([sql.column(LINE), *map(cell, indices)], table.relation, limit=most)
        rows = reading.database.rows(query)
        self.is_empty = not rows
        if self.is_empty and table.error_if_empty:
            raise table.error_if_empty
        columns = list(zip(*rows, strict=True))[1:] if rows else [() for _ in indices]
        self.counts: dict[int, Counter[str]] = {
            index: Counter(filter(None, values))
            for index, values in zip(indices, columns, strict=True)
        }
        self.partial = set(indices) - table.closed if len(rows) == most else set()
        """The columns that may have values which have not been seen."""
        self._apply_date_format()
        for index, counts in self.counts.items():
            # Python reads dates slowly, so a few suggest the formats and DuckDB checks the rest.
            first = dict(itertools.islice(counts.items(), SAMPLE_DATES))
            if len(counts) == len(first):
                continue
            texts = map(dates.find_rewriting(first).apply, first.keys() - MISSING_CELLS)
            if all(map(dates.looks_like_date, texts)):
                self.counts[index] = Counter(first)
                self.partial.add(index)

    def _apply_date_format(self) -> None:
        """Gives the spec's date format to each column in which it reads most of the values."""
        format = self.settings.dates
        if not format or format in ("day_first", "month_first"):
            return
        for index, counts in self.counts.items():
            if not counts:
                continue
            first = list(counts)[:50]
            form = dates.stated_form(format, first)
            fitting = sql.each_item(sql.array(first), form.fits)
            row = self.reading.database.row(sql.select([fitting], self.table.relation, limit=1))
            if sum(row[0]) > 0.8 * len(row[0]):
                self.fields[index] = replace(self.fields[index], type=Type.DATE, date_format=format)

    def infer_types(self) -> dict[int, InferredType]:
        checked: dict[int, InferredType] = {}
        types: dict[int, InferredType] = {}
        conventions, changed = None, set(self.counts)
        while True:
            if changed:
                conventions, earlier = self._conventions(), conventions
                for index in changed if conventions == earlier else self.counts:
                    types[index] = infer_type(self.fields[index], self.counts[index], conventions)
                changed = set()
            waiting = {
                index: inferred
                for index, inferred in types.items()
                if inferred.form is not None
                and inferred != checked.get(index)
                and (index in self.partial or inferred.type is Type.DATE)
            }
            if not waiting:
                return types
            for index, misfits in self._misfits(waiting).items():
                if not misfits:
                    checked[index] = waiting[index]
                elif all(value in self.counts[index] for value in misfits):
                    name = self.fields[index].name
                    message = f"{quote(misfits[0])} in `{name}` is not {waiting[index].type.phrase}"
                    raise self.reading.fault(message, self.line_of(index, misfits[0]))
                else:
                    self.counts[index].update(misfits)
                    changed.add(index)

    def _conventions(self) -> ParseConventions:
        amounts = [
            counts
            for index, counts in self.counts.items()
            if not is_version_name(self.fields[index].name) and not self.fields[index].exact
            if _mostly_digits(counts)
        ]
        shown = Counter(map(numbers.decimal_mark, amounts))
        marks = shown.keys() - {None}
        orders = set(map(dates.infer_order, amounts)) - {None}
        stated = self.settings
        return ParseConventions(
            self.table.separator,
            stated.decimal or (marks.pop() if len(marks) == 1 else None),
            stated.dates or (orders.pop() if len(orders) == 1 else None),
            tuple(stated.missing),
            stated_decimal=stated.decimal is not None,
            stated_dates=stated.dates is not None,
            mostly_points=shown["."] >= max(1, shown[","]),
            na_among_numbers=any("NA" in counts for counts in amounts),
        )

    def _misfits(self, types: dict[int, InferredType]) -> dict[int, list[str]]:
        """Returns, for each column, some values from all its rows that its type cannot read."""
        labelled = {i: t for i, t in types.items() if isinstance(t.form, LabelForm)}
        others = {i: t for i, t in types.items() if i not in labelled}
        return self._new_labels(labelled) | self._unreadable_values(others)

    def _new_labels(self, types: dict[int, InferredType]) -> dict[int, list[str]]:
        """Returns some values of each column that are not yet among its labels.

        Listing a column's distinct values is far quicker than testing each cell against labels.
        """
        most = {i: SAMPLE_DATES if t.type is Type.DATE else MAX_LABELS for i, t in types.items()}
        smallest = [
            sql.call("min", sql.distinct(cell(i)), sql.literal(len(self.counts[i]) + most[i]))
            for i in types
        ]
        return {
            index: [value for value in values or () if value not in self.counts[index]][
                : most[index]
            ]
            for index, values in zip(types, self._aggregate(smallest), strict=True)
        }

    def _aggregate(self, aggregates: list[Sql]) -> list[Any]:
        values: list[Any] = []
        for first in range(0, len(aggregates), _TESTS_AT_ONCE):
            query = sql.select(aggregates[first : first + _TESTS_AT_ONCE], self.table.relation)
            values += self.reading.database.row(query)
        return values

    def _unreadable_values(self, types: dict[int, InferredType]) -> dict[int, list[str]]:
        is_misfit = {}
        for index, inferred in types.items():
            assert inferred.form is not None
            marks = [mark for mark in inferred.missing if mark in self.counts[index]]
            filled = sql.is_known(_unless_missing(cell(index), marks))
            is_misfit[index] = sql.all_of([filled, sql.negate(inferred.form.fits(cell(index)))])
        have_any = self._aggregate([sql.call("bool_or", test) for test in is_misfit.values()])
        examples = {}
        for index in itertools.compress(types, have_any):
            is_slow = types[index].type is Type.DATE or types[index].doubt is not None
            most = sql.literal(SAMPLE_DATES if is_slow else MAX_LABELS)
            # Many aggregates that each have a filter take time with the square of their number.
            misfit = sql.case((is_misfit[index], cell(index)))
            examples[index] = sql.call("min", sql.distinct(misfit), most)
        values = self._aggregate(list(examples.values()))
        return {index: [] for index in types} | dict(zip(examples, values, strict=True))

    def line_of(self, index: int, value: str) -> int:
        holds = sql.operate(cell(index), "==", sql.literal(value))
        query = sql.select([sql.column(LINE)], self.table.relation, holds, limit=1)
        return int(self.reading.database.row(query)[0])

    def place(self, line: int) -> str:
        """Returns the source and one of its lines for a message, as in `bugs.csv, line 7`."""
        return f"{self.reading.name}, {self.table.place} {line:,}"


def _mostly_digits(values: Counter[str]) -> bool:
    return 2 * sum(value[-1].isdigit() or value[0].isdigit() for value in values) > len(values)


def _unless_missing(value: Sql, marks: Sequence[str]) -> Sql:
    """Returns SQL for a cell that is NULL where the cell is a mark of a missing value."""
    if not marks:
        return value
    return sql.case((sql.negate(sql.call("contains", sql.array(marks), value)), value))


def _column(
    field: RawField, index: int, inferred: InferredType | None, seen: _SeenValues
) -> TypedColumn:
    if inferred is None:
        whole = field.storage in ("BIGINT", "DATE")
        term = Term(field.name, cell(index), field.type or Type.TEXT, whole=whole, role=field.role)
        return TypedColumn(term)
    form, doubt = inferred.form, inferred.doubt
    if doubt:
        doubt = replace(doubt, place=seen.place(seen.line_of(index, doubt.value)))
    not_a_number = None
    if word := inferred.not_a_number:
        not_a_number = f"{seen.place(seen.line_of(index, word))} holds {quote(word)}"
    # Checking all the rows against a form brings every mark among them to light.
    unsure = index in seen.partial and form is None
    marks = [mark for mark in inferred.missing if mark in seen.counts[index] or unsure]
    written = _unless_missing(cell(index), marks)
    levels = tuple(v for v in field.levels or () if field.exact and v not in inferred.missing)
    term = Term(
        field.name,
        form.convert(written) if form else written,
        inferred.type,
        whole=inferred.whole,
        levels=levels or None,
        versions=inferred.versions,
        role=field.role,
        doubt=doubt,
        not_a_number=not_a_number,
    )
    if term.type is not Type.TEXT:
        return TypedColumn(term, written)
    labels = frozenset(form.spellings.values()) if isinstance(form, LabelForm) else None
    return TypedColumn(term, term.sql, labels)


def _notes(
    fields: list[RawField], types: dict[int, InferredType], counts: dict[int, Counter[str]]
) -> list[str]:
    columns: dict[str, list[str]] = {}
    for index, inferred in types.items():
        notes = [f"{quote(m)} is read as missing" for m in inferred.missing if m in counts[index]]
        if doubt := inferred.doubt:
            notes.append(f"all is kept as text, since {quote(doubt.value)} {doubt.why}")
        for note in filter(None, [*notes, inferred.note]):
            columns.setdefault(note, []).append(f"`{fields[index].name}`")
    return [f"in {listed(names, 4)}, {note}" for note, names in columns.items()]


def _check_remote_dates(columns: dict[int, TypedColumn], seen: _SeenValues) -> list[str]:
    """Makes dates such as 0001-01-01 missing, and returns notes on them.

    A column that still has a year of the Buddhist era is put in doubt.
    """
    terms = {i: column.term for i, column in columns.items() if column.term.type is Type.DATE}
    values = [term.sql for term in terms.values()]
    remote = unset_dates.find_remote_days(seen.reading.database, seen.table.relation, values)
    notes = []
    for (index, term), days in zip(terms.items(), remote, strict=True):
        if buddhist := next((day for day in days if re.match(BUDDHIST_YEAR, day)), None):
            columns[index] = _with_doubtful_year(term, index, buddhist, seen)
        elif unset := unset_dates.unset_days(days):
            cleared = replace(term, sql=unset_dates.without_days(term.sql, unset))
            columns[index] = replace(columns[index], term=cleared)
            notes.append(f"in `{term.name}`, {listed(unset, 3)} stands for no date, and is missing")
    return notes


def _with_doubtful_year(term: Term, index: int, day: str, seen: _SeenValues) -> TypedColumn:
    """Returns a column of dates as text that cannot be computed with, because of one day's year."""
    is_that_day = sql.operate(sql.cast(term.sql, "DATE"), "==", sql.cast(sql.literal(day), "DATE"))
    query = sql.select([sql.column(LINE)], seen.table.relation, is_that_day, limit=1)
    (line,) = seen.reading.database.row(query)
    why = "has a mistyped year, or one of the Buddhist era"
    help = f"correct it in the source; in that era it is {int(day[:4]) - BUDDHIST_OFFSET}"
    doubt = TypeAmbiguity(day, why, help, Type.DATE, stray=True, place=seen.place(line))
    text = sql.cast(cell(index), "VARCHAR")
    return TypedColumn(Term(term.name, text, Type.TEXT, role=term.role, doubt=doubt), text)


def _join_repeats(table: RawTable, columns: dict[int, TypedColumn], seen: _SeenValues) -> list[str]:
    """Joins adjacent columns of one name that fill up from the left into one column of lists."""
    indices: dict[str, list[int]] = {}
    for index in columns:
        indices.setdefault(table.fields[index].name, []).append(index)
    notes = []
    for name, group in indices.items():
        if not name or len(group) == 1:
            continue
        are_labels = all(columns[index].term.type is Type.TEXT for index in group)
        if not _fill_from_left(group, are_labels, seen):
            names = listed([f"`{columns[index].term.name}`" for index in group])
            notes.append(f"the header `{name}` is repeated, and its columns are called {names}")
            continue
        items = sql.array(columns[index].written for index in group)
        columns[group[0]] = TypedColumn(Term(name, sql.known_items(items), Type.LIST))
        for index in group[1:]:
            del columns[index]
        notes.append(f"the {len(group)} columns called `{name}` are read as one list of values")
    return notes


def _fill_from_left(group: list[int], are_labels: bool, seen: _SeenValues) -> bool:
    if group[-1] - group[0] >= len(group) or any(index not in seen.counts for index in group):
        return False
    gap = sql.any_of(
        sql.all_of([sql.is_null(cell(index - 1)), sql.is_known(cell(index))]) for index in group[1:]
    )
    counts = [sql.count(gap), sql.count(sql.is_null(cell(group[-1])))]
    gaps, unfilled = seen.reading.database.row(sql.select(counts, seen.table.relation))
    return bool((unfilled or are_labels) and not gaps)
