"""An analysis's tables, as rows of the report and as the data of later statements."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import cached_property
from typing import Any

from reducta.core import sql
from reducta.core.data.dataset import Dataset, with_part_columns
from reducta.core.results.report import ColumnLayout, Layout
from reducta.core.results.result import TEXT, Column, Highlight, Row, Table
from reducta.core.schema import terms
from reducta.core.schema.parts import Part
from reducta.core.schema.terms import PROJECT, RELEASE, ROW, SOURCE, ColumnRole, Schema, Term, Type
from reducta.core.schema.vocabulary import Vocabulary

_ALL = Part("all")
_PART_TYPES = {PROJECT: "VARCHAR", RELEASE: "VARCHAR"}


@dataclass(frozen=True)
class OutputTable:
    """The shape of one table of one analysis."""

    name: str
    """Its full name, such as `risk.rules`."""
    table: Table
    source: Dataset
    """The data that the analysis works on."""

    @property
    def has_releases(self) -> bool:
        """Returns whether its rows say which release they are of."""
        return self.table.per_part and self.source.has_releases

    @cached_property
    def names(self) -> Mapping[str, str]:
        """Returns each column's name in the report, by the name that the plugin gives it."""
        names = {PROJECT: "project"} if self.table.per_part else {}
        if self.has_releases:
            names[RELEASE] = "release"
        reserved = set(names.values())
        taken = {*reserved, *self.table.columns}
        for name in self.table.columns:
            names[name] = terms.unique_name(name, taken) if name.casefold() in reserved else name
        return names

    @property
    def schema(self) -> Schema:
        """Returns its columns as a later statement sees them."""
        columns, keys = [], terms.unique_keys()
        for declared, column in self.table.columns.items():
            name = self.names[declared]
            key = keys.take(name)
            if like := column.like:
                role = ColumnRole.DATA if like.role is ColumnRole.PART else like.role
                term = replace(like.stored(name, key), role=role, doubt=None, formula=None)
            else:
                describes = column.describes or declared in self.table.key
                measure = column.type is Type.NUMBER and not describes
                term = Term.column(name, column.type, key, whole=column.whole, levels=column.levels)
                term = replace(term, measure=measure, marks=column.marks, parts=column.parts)
            columns.append(term)
        schema = Schema(tuple(columns))
        return with_part_columns(schema, self.has_releases, self.source.release_order)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """Returns the labels of its columns, and the input's noun if its rows are the input's."""
        inherited, labels = self.source.vocabulary, {}
        for declared, column in self.table.columns.items():
            if label := column.label or (column.like and inherited.labels.get(column.like.name)):
                labels[self.names[declared]] = label
        has_same_rows = self.table.same_rows or "row" in self.table.columns
        return Vocabulary(inherited.noun if has_same_rows else None, labels)

    @property
    def layout(self) -> Layout:
        """Returns what the report says about the table."""
        part = [self.names[key] for key in (PROJECT, RELEASE) if key in self.names]
        labels, noun = self.vocabulary.labels, self.vocabulary.noun
        words = (noun.singular, noun.plural) if noun else None
        if words and (adjective := self.table.adjective):
            words = f"{adjective} {words[0]}", f"{adjective} {words[1]}"
        return Layout(
            doc=self.table.doc,
            columns=[
                ColumnLayout.model_validate(
                    {**vars(self._column(declared)), "name": name, "label": labels.get(name)}
                )
                for declared, name in self.names.items()
            ],
            key=[*part, *(self.names[declared] for declared in self.table.key)],
            part=part,
            detail=self.table.detail,
            watch=self.table.watch,
            noun=words,
        )

    def report_rows(self, rows: Sequence[Row]) -> list[dict[str, Any]]:
        """Returns rows as the report holds them: with every column, and with plain values.

        Args:
            rows: The rows that the plugin returned.
        """
        if rows and (unknown := rows[0].keys() - self.names.keys() - {PROJECT, RELEASE}):
            raise ValueError(f"`{self.name}` has undeclared columns: {sorted(unknown)}")
        columns = [(key, name, self._column(key)) for key, name in self.names.items()]
        return [{name: _json_value(row.get(key), c) for key, name, c in columns} for row in rows]

    def report_filter(self, values: Row) -> dict[str, Any]:
        """Returns an item of `Finding.rows` as the report holds it.

        Args:
            values: The values of some columns. If the table's key is among them, the rest go.
        """
        (row,) = self.report_rows([values])
        key = self.table.key
        kept = [PROJECT, RELEASE, *key] if key and values.keys() >= set(key) else values
        names = [self.names[column] for column in kept if column in values and column in self.names]
        return {name: row[name] for name in names}

    def report_highlight(self, highlight: Highlight) -> Highlight:
        """Returns a highlight of this table, with the names that its columns have in the report.

        Args:
            highlight: The highlight as the plugin gave it.
        """
        sorted_by = [key.removeprefix("-") for key in highlight.order]
        named = {*highlight.columns, *highlight.where, *highlight.percentages, *sorted_by}
        if unknown := named - self.names.keys():
            raise ValueError(f"`{self.name}` has no columns {sorted(unknown)} to highlight")
        order = [
            key.removesuffix(name) + self.names[name]
            for key, name in zip(highlight.order, sorted_by, strict=True)
        ]
        columns = [self.names[name] for name in highlight.columns]
        where = {self.names[name]: value for name, value in highlight.where.items()}
        return highlight.model_copy(update={"columns": columns, "where": where, "order": order})

    def _column(self, name: str) -> Column:
        return self.table.columns.get(name, TEXT)


class ResultData:
    """A result table that a later statement reads.

    Its rows and its parts are kept in the database, so a run fills them in without changing the
    plan. Until then it has no rows, and all the parts of the analysis's own data.

    Args:
        analysis: The name of the analysis.
        output: Its table.
    """

    def __init__(self, analysis: str, output: OutputTable) -> None:
        source, schema = output.source, output.schema
        self._output, self._database = output, source.database
        self._columns = [column for column in schema if column.role is not ColumnRole.PART]
        self._parts = self._database.define(f"{output.name}: parts", self._parts_query(()))
        all_parts = sql.select([sql.everything()], self._parts)
        self.dataset = Dataset(
            output.name,
            self._database,
            self._database.define(output.name, self._rows_query([])),
            schema,
            lambda: [Part(*row) for row in self._database.rows(all_parts)],
            output.has_releases,
            source.release_order,
            ready=False,
            needs=(analysis,),
            earlier_analyses=(*source.earlier_analyses, analysis),
            overlapping=output.table.per_part and source.overlapping,
            key=tuple(output.names[declared] for declared in output.table.key),
            vocabulary=output.vocabulary,
        )

    def load(self, rows: Sequence[Row], idle: Collection[Part] = ()) -> None:
        """Puts the analysis's result in the database, in place of whatever was there.

        Args:
            rows: The table as a report holds it. One from an older report may lack columns.
            idle: The parts that have no result by design.
        """
        self._database.replace_rows(self.dataset.relation, self._rows_query(rows))
        self._database.replace_rows(self._parts, self._parts_query(idle))

    def _parts_query(self, idle: Collection[Part]) -> sql.Query:
        parts = [_ALL]
        if self._output.table.per_part:
            parts = [part for part in self._output.source.find_parts() if part not in idle]
        return self._query(_PART_TYPES, ((part.project, part.release) for part in parts))

    def _rows_query(self, rows: Sequence[Row]) -> sql.Query:
        types = {str(column.key): column.storage for column in self._columns}
        per_part, has_releases = self._output.table.per_part, self._output.has_releases
        values = (
            [
                *(row.get(column.name) for column in self._columns),
                row.get("project") if per_part else _ALL.project,
                row.get("release") if has_releases else None,
                0,
                number,
            ]
            for number, row in enumerate(rows, 1)
        )
        return self._query(types | _PART_TYPES | {SOURCE: "BIGINT", ROW: "BIGINT"}, values)

    def _query(self, types: Mapping[str, str], rows: Iterable[Sequence[object]]) -> sql.Query:
        values = [sql.named(sql.column(f"c{index}"), key) for index, key in enumerate(types)]
        return sql.select(values, self._database.listing(list(types.values()), rows))


def _json_value(value: Any, column: Column) -> Any:
    """Returns a cell as plain data. An undefined figure is None, never NaN."""
    if value is None or (column.type is Type.NUMBER and not math.isfinite(value)):
        return None
    match column.type:
        case Type.NUMBER:
            return int(value) if column.whole else float(value)
        case Type.BOOLEAN:
            return bool(value)
        case Type.LIST:
            return [str(item) for item in value]
    if isinstance(value, datetime):
        return value.isoformat(" ")
    return value.isoformat() if isinstance(value, date) else terms.as_label(value)
