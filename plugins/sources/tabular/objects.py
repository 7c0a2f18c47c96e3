"""Declares the source `json`, which reads JSON and JSON Lines."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from reducta.core.api import (
    ColumnRole,
    Field,
    RawTable,
    Reading,
    Settings,
    listed,
    quote,
    source,
)
from reducta.core.api.sources import TextEncoding, TotalsChoice, table_from_values, without_totals
from reducta.plugins.sources.tabular.nested_objects import add_names, item_name

MAX_NAME = 1_000

_SPACE = re.compile(r"\s*")
_PAGING_FIELD = re.compile(
    r"(?i)total|pag(e|ing|ination)|next|prev|cursor|offset|limit|max_?results|has_?more"
    r"|(^|\.)(count|size|start(_?at)?|is_?last|took|self|ps?|_?links?|meta|@odata)($|\.)"
)
_USUAL_LISTS = {"issues", "items", "results", "records", "rows", "data", "values", "value", "nodes"}


class JsonSettings(Settings):
    """Holds the settings of the source `json`."""

    records: str | None = Field(
        None, description='The field that holds the rows, such as `"issues"` or `"data.items"`.'
    )
    totals: TotalsChoice = None
    encoding: TextEncoding = None


@source("json", JsonSettings, suffixes=(".json", ".jsonl", ".ndjson"))
def read(reading: Reading, settings: JsonSettings) -> RawTable:
    """Reads JSON or JSON Lines: a list of objects, an object that holds one, or an object a line.

    The pages of an API's answer are read as one table. Nested fields get dotted names, such as
    `fields.status.id`. An object that has a `name`, `login` or the like also gives a column of that
    name, `fields.status`, and stands as it in a list.

    An object with an empty list
    has no rows if `records` names that list, or if the list has a usual name such as `issues`,
    `items` or `results`.
    """
    notes: list[str] = []
    with reading.text(settings.encoding, notes) as text:
        content = text.read()
    try:
        documents = list(_documents(content))
        if not documents:
            raise reading.fault("the file is empty")
        records = _records(documents, settings, reading, notes)
        rows = [_flatten(record, number, reading) for number, record in enumerate(records, 1)]
        table = replace(_table(rows, reading), notes=list(dict.fromkeys(notes)))
    except json.JSONDecodeError as error:
        raise reading.fault(f"is not JSON: {error.msg}", error.lineno) from error
    except (RecursionError, ValueError) as error:
        raise reading.refusal("nests too deeply, or has a number that is too long") from error
    return without_totals(reading, table, settings.totals)


def _table(rows: list[dict[str, Any]], reading: Reading) -> RawTable:
    names = dict.fromkeys(name for row in rows for name in row)
    # A field that is null on some rows and an object on others is only its inner fields.
    inner = (name[:index] for name in names for index, mark in enumerate(name) if mark == ".")
    parents = {name for name in inner if name in names}
    if parents:
        parents -= {name for row in rows for name, value in row.items() if value is not None}
    kept = [name for name in names if name not in parents]
    reading.check_width(len(kept))
    reading.check_filled(len(rows) * len(kept) - sum(map(len, rows)))
    kept, skipped = add_names(rows, kept) if any("." in name for name in kept) else (kept, set())
    values = ((number, [row.get(name) for name in kept]) for number, row in enumerate(rows, 1))
    table = table_from_values(reading, [name.strip() for name in kept], values)
    fields = [
        replace(field, role=ColumnRole.IGNORED) if name in skipped else field
        for name, field in zip(kept, table.fields, strict=True)
    ]
    return replace(table, fields=fields)


def _documents(content: str) -> Iterator[Any]:
    decoder, index = json.JSONDecoder(), 0
    while (space := _SPACE.match(content, index)) and space.end() < len(content):
        document, index = decoder.raw_decode(content, space.end())
        yield document


def _records(
    documents: list[Any], settings: JsonSettings, reading: Reading, notes: list[str]
) -> list[Any]:
    """Returns the records of all the documents, each of which may be a record or a page of them."""
    if len(documents) == 1 and isinstance(documents[0], dict):
        return _without_edges(_rows(documents[0], settings, reading, notes))
    items = _spread(_spread(documents))
    if not items or not all(isinstance(item, dict) for item in items):
        return items
    holder = settings.records or _page_holder(items, reading)
    if isinstance(documents[0], list) and holder not in dict(_leaves(items[0], "", reading)):
        return items
    if holder is None:
        return items
    paged = JsonSettings(records=holder)
    return _without_edges([row for page in items for row in _rows(page, paged, reading, notes)])


def _spread(items: list[Any]) -> list[Any]:
    return [inner for item in items for inner in (item if isinstance(item, list) else [item])]


def _without_edges(records: list[Any]) -> list[Any]:
    """Returns the records without the `node` that GraphQL wraps around each."""
    if all(isinstance(r, dict) and r.keys() - {"cursor"} == {"node"} for r in records):
        return [record["node"] for record in records]
    return records


def _page_holder(objects: list[dict[str, Any]], reading: Reading) -> str | None:
    """Returns the field that holds the rows if the objects are pages, and None if they are rows.

    Pages share a list of objects, and their other fields are about paging or never change.
    """
    first = dict(_leaves(objects[0], "", reading))
    holders = [name for name, value in first.items() if _holds_rows(value)]
    usual = [name for name in holders if name.rpartition(".")[2] in _USUAL_LISTS]
    if len(usual or holders) != 1:
        return None
    holder = (usual or holders)[0]
    others = first.keys() - holders
    if others & {"id", "key", "name", "number"}:
        return None
    if not (usual and len(objects) > 1) and not all(map(_PAGING_FIELD.search, others)):
        return None
    for page in objects:
        leaves = dict(_leaves(page, "", reading))
        changed = [name for name in others if leaves.get(name, first[name]) != first[name]]
        if not isinstance(leaves.get(holder), list) or not all(map(_PAGING_FIELD.search, changed)):
            return None
    return holder


def _rows(
    document: dict[str, Any], settings: JsonSettings, reading: Reading, notes: list[str]
) -> list[Any]:
    leaves = dict(_leaves(document, "", reading))
    holders: dict[str, list[Any]] = {name: v for name, v in leaves.items() if _holds_rows(v)}
    if settings.records and leaves.get(settings.records) == []:
        return []
    name = settings.records or (next(iter(holders)) if len(holders) == 1 else None)
    if name in holders:
        notes.append(f"the rows are those of `{name}`")
        return holders[name]
    if holders or name:
        message = f"has no rows in `{name}`" if name else "holds several lists of rows"
        choices = listed([f'`records "{holder}"`' for holder in holders]) or "it has none"
        longest = max(holders, key=lambda holder: len(holders[holder]), default=None)
        setting = f"records {quote(longest)}" if longest else None
        raise reading.fault(message, None, f"name one in the data block: {choices}", setting)
    if _is_empty_result(document, leaves):
        return []
    return _from_columns(list(document), list(document.values())) or [document]


def _is_empty_result(document: dict[str, Any], leaves: dict[str, Any]) -> bool:
    """Tells whether an object stands for no rows, as `{"total": 0, "issues": []}` does."""
    empty = [name for name, value in leaves.items() if value == []]
    if any(name.rpartition(".")[2] in _USUAL_LISTS for name in empty):
        return True
    return bool(document) and len(empty) == len(leaves)


def _holds_rows(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(row, dict) for row in value)


def _from_columns(names: list[str], columns: list[Any]) -> list[Any]:
    """Returns the rows of an object of columns: lists, or values by row number as in pandas."""
    if all(
        isinstance(c, dict) and list(c) == list(columns[0]) and all(map(str.isdigit, c))
        for c in columns
    ):
        columns = [list(column.values()) for column in columns]
    if not all(isinstance(c, list) and len(c) == len(columns[0]) for c in columns):
        return []
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


def _flatten(row: Any, number: int, reading: Reading) -> dict[str, Any]:
    if not isinstance(row, dict):
        help = 'write each as `{"name": …}`'
        raise reading.fault(f"record {number:,} is not an object", help=help)
    flat: dict[str, Any] = {}
    for name, value in _leaves(row, "", reading):
        if name in flat:
            message = f"record {number:,} has `{name}` both as a field and as a nested one"
            raise reading.fault(message)
        flat[name] = list(map(item_name, value)) if isinstance(value, list) else value
    return flat


def _leaves(node: dict[str, Any], prefix: str, reading: Reading) -> Iterator[tuple[str, Any]]:
    for key, value in node.items():
        if len(name := prefix + key) > MAX_NAME:
            message = f"has a field whose dotted name is over {MAX_NAME:,} characters"
            raise reading.refusal(message, help=f"it starts `{name[:40]}`; nest it less deeply")
        if isinstance(value, dict):
            yield from _leaves(value, f"{name}.", reading)
        else:
            yield name, value
