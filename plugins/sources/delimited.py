"""CSV and TSV."""

from __future__ import annotations

import csv
import itertools
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated

from reducta.core.api import Field, RawTable, Reading, source, sql
from reducta.core.data.raw import cell, numbered, parquet_row, read_csv, trimmed
from reducta.plugins.sources.csv_layout import Record, find_separator, records
from reducta.plugins.sources.grid import HEAD_ROWS, TOTAL, Grid, GridSettings
from reducta.spec.diagnostics import ReductaError

MAX_CELL = 2**20

_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}
_WORDS = {";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}


class Options(GridSettings):
    separator: Annotated[str, Field(pattern=r'^([^"\n]|tab|space|\\t)$')] | None = Field(
        None, description="One character, `tab` or `space`. Found from the rows if not set."
    )
    encoding: str | None = Field(
        None, description="For a file that is not UTF-8, UTF-16 with a mark, or Windows-1252."
    )


@source(
    "csv", Options, suffixes=(".csv", ".tsv", ".tab", ".txt", ".dat", ".data", ".train", ".test")
)
def read(reading: Reading, options: Options) -> RawTable:
    """Delimited text: CSV, TSV and their like."""
    csv.field_size_limit(max(MAX_CELL, csv.field_size_limit()))
    notes: list[str] = []
    with reading.text(options.encoding, notes) as text:
        head = list(itertools.islice(text, HEAD_ROWS + (options.skip or 0)))
        stated = re.fullmatch(r'"?sep=(.)"?\s*', head[0], re.IGNORECASE) if head else None
        if stated:
            head[0] = "\n"
        given = options.separator and _NAMES.get(options.separator, options.separator)
        try:
            separator = given or (stated and stated[1]) or find_separator(head[options.skip :])
        except csv.Error as error:
            raise reading.fault(f"cannot be read as a table: {error}") from error
        if separator in _WORDS:
            notes.append(f"cells are separated by {_WORDS[separator]}")
        grid = Grid(reading, options, notes)
        rows = grid.open(_checked(itertools.chain(head, text), separator, reading))
        quick = _read_at_once(grid, separator, options) if reading.large else None
        return quick or grid.table(rows, separator)


def _read_at_once(grid: Grid, separator: str, options: Options) -> RawTable | None:
    """A large file by DuckDB alone, which is far quicker, unless a row needs more care."""
    reading, width = grid.reading, len(grid.names)
    plain = not (options.encoding or options.footer or reading.file.suffix.lower() == ".gz")
    if not plain or separator == " " or not grid.first_line:
        return None
    columns = {f"c{place}": "VARCHAR" for place in range(width)}
    path, skip = reading.database.link(reading.file), sql.literal(grid.first_line - 1)
    try:
        text = read_csv(path, columns, separator, skip=skip)
        packed = reading.packed(sql.select([sql.everything()], text))
    except ReductaError:
        return None
    cells = [sql.named(trimmed(cell(place)), f"c{place}") for place in range(width)]
    relation = sql.select([*numbered(parquet_row()), *cells], packed)
    if _needs_care(reading, packed, grid.names):
        return None
    return replace(grid.described(relation, separator), place="row")


def _needs_care(reading: Reading, packed: sql.Sql, names: list[str]) -> bool:
    """Whether a row is empty, the header again or a total, or has a quote after a space."""
    cells = [trimmed(cell(place)) for place in range(len(names))]
    again = [sql.operate(c, "==", sql.literal(n)) for c, n in zip(cells, names, strict=True) if n]
    empty = [sql.is_null(c) for c in cells]
    totals = [sql.call("regexp_full_match", c, sql.literal(TOTAL)) for c in cells[:2]]
    quoted = [sql.call("prefix", c, sql.literal('"')) for c in cells]

    def any_row(tests: list[sql.Sql]) -> list[bool]:
        return list(
            reading.database.row(sql.select([sql.call("bool_or", t) for t in tests], packed))
        )

    # Tests of one column run on its distinct values, so whole rows are tested only if need be.
    first_empty, first_again, *others = any_row([empty[0], sql.all_of(again[:1]), *totals, *quoted])
    rows = [sql.all_of(tests) for tests, may in ((empty, first_empty), (again, first_again)) if may]
    return any(others) or bool(rows and any(any_row(rows)))


def _checked(lines: Iterator[str], separator: str, reading: Reading) -> Iterator[Record]:
    """The records. A quote that is never closed would swallow the rest of the file, and `end`."""
    end, line = "\0", 1
    help = 'close it, and write a quote inside a quoted cell as ""'
    try:
        for line, cells in records(itertools.chain(lines, [end]), separator):
            if cells == [end]:
                return
            if cells and cells[-1].endswith(end):
                break
            yield line, cells
    except csv.Error as error:
        message = f"the next row has a cell of over {MAX_CELL:,} characters; is a quote left open?"
        raise reading.fault(message, line, help) from error
    raise reading.fault("a quote is opened and never closed", line, help)
