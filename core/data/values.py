"""Makes raw tables from rows of Python values, such as those of JSON, a workbook or a query."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal

from reducta.core import sql
from reducta.core.data.raw import LINE, RawField, RawTable, Reading, cell, row_number_columns
from reducta.core.schema.parts import Part
from reducta.core.schema.terms import PROJECT, RELEASE, ROW, Type, as_label


def cell_text(value: object) -> str:
    """Returns a value as a well-made CSV file would hold it. A length of time is in hours.

    Args:
        value: Any value. None and numbers that are not finite give an empty cell.
    """
    match value:
        case None:
            return ""
        case float() | Decimal() if not Decimal(value).is_finite():
            return ""
        case datetime():
            return value.isoformat(" ").removesuffix(" 00:00:00")
        case date() | time():
            return value.isoformat()
        case timedelta():
            return as_label(value / timedelta(hours=1))
        case bytes() | memoryview():
            return value.hex()
        case dict() | list():
            return json.dumps(value, default=str, ensure_ascii=False)
    return as_label(value).replace("\0", "").strip()


def is_amount(value: object) -> bool:
    """Tells whether a value is a number or a length of time. True and False are neither.

    Args:
        value: Any value.
    """
    return isinstance(value, int | float | Decimal | timedelta) and not isinstance(value, bool)


def table_from_values(
    reading: Reading, names: Sequence[str], rows: Iterable[tuple[int, Sequence[object]]]
) -> RawTable:
    """Returns a raw table whose types are inferred from Python values.

    A column of lists is a list, a column of numbers is amounts, and any other is typed as a column
    of a CSV file would be.

    Args:
        reading: The source that is being read.
        names: The names of the columns.
        rows: For each row, its number in the source and its values.
    """
    reading.check_width(len(names))
    column_types: list[set[Type]] = [set() for _ in names]

    def cells(row: Sequence[object]) -> Iterator[str]:
        for types, value in zip(column_types, row, strict=True):
            if isinstance(value, list):
                types.add(Type.LIST)
                yield json.dumps([text for text in map(cell_text, value) if text])
            else:
                text = cell_text(value)
                if text:
                    digits = text.removeprefix("-")
                    exact = is_amount(value) and not (digits.isdigit() and len(digits) > 18)
                    types.add(Type.NUMBER if exact else Type.TEXT)
                yield text

    relation = reading.cells(len(names), ((line, list(cells(row))) for line, row in rows))
    fields, values = [], [sql.column(ROW), sql.column(LINE)]
    for index, (name, types) in enumerate(zip(names, column_types, strict=True)):
        if Type.LIST in types:
            fields.append(RawField(name, Type.LIST, "VARCHAR[]"))
            values.append(sql.named(_as_list(cell(index)), f"c{index}"))
        else:
            amounts = types == {Type.NUMBER}
            fields.append(RawField(name, Type.NUMBER if amounts else None, exact=amounts))
            values.append(cell(index))
    return RawTable(sql.select(values, relation), fields, place="row")


def table_from_records(
    reading: Reading,
    fields: Sequence[RawField],
    parts: Mapping[Part, Iterable[Mapping[str, object]]],
) -> RawTable:
    """Returns a raw table for a source that knows its own types, projects and releases.

    Args:
        reading: The source that is being read.
        fields: The columns, each with its `type` and `storage`.
        parts: The rows of each part, oldest part first. A row maps the names of columns to values
            that JSON can hold, and a name that it lacks is missing.
    """
    names = [field.name for field in fields]
    records = ((part, record) for part in parts for record in parts[part])
    rows = (
        [*map(record.get, names), part.project, part.release, number]
        for number, (part, record) in enumerate(records, 1)
    )
    types = [*(field.storage for field in fields), "VARCHAR", "VARCHAR", "BIGINT"]
    *cells, project, release, number = map(cell, range(len(types)))
    hidden = [*row_number_columns(number), sql.named(project, PROJECT), sql.named(release, RELEASE)]
    relation = sql.select([*hidden, *cells], reading.database.listing(types, rows))
    return RawTable(relation, fields, place="row", parts=list(parts))


def _as_list(text: sql.Sql) -> sql.Sql:
    """Returns SQL that reads a cell as a list. A lone value among lists is a list of one."""
    is_list = sql.all_of([sql.call("prefix", text, sql.literal("[")), sql.call("json_valid", text)])
    items = sql.cast(sql.cast(text, "JSON"), "VARCHAR[]")
    return sql.case((is_list, items), otherwise=sql.known_items(sql.array([text])))
