"""Provides what a source needs beyond `Reading`, `RawField` and `RawTable` of `reducta.core.api`.

A source returns a `RawTable`. Choose the way to make it by what the source has in hand:

- rows of text: `RawTable(reading.cells(width, rows), fields)`, whose types are then inferred;
- a CSV file too large to go through row by row: `scan_csv`;
- rows of Python values: `table_from_values`;
- rows whose types, projects and releases the source knows: `table_from_records`;
- a relation that DuckDB has typed already: `reading.typed`.

`cell` and `LINE` name the columns of a raw table in a query. A setting of type `Location` gives a
`ResolvedPath`, and `read_file` reads the file there. A source that reaches anything by itself asks
`sandbox` first, and declares `keeps_confines`. `TextEncoding` is the type of an `encoding` setting.
`without_totals` leaves out rows of totals, as a setting of type `TotalsChoice` says.
A slow source may keep its work between runs in `cache_folder`. `git` runs that program safely.
"""

from reducta.core import git, sandbox
from reducta.core.data.csv_scan import scan_csv
from reducta.core.data.inference.numbers import parse_numbers
from reducta.core.data.inference.totals import (
    TOTAL_LABEL,
    TotalsChoice,
    find_totals,
    without_totals,
)
from reducta.core.data.limits import MAX_CELL, MAX_COLUMNS
from reducta.core.data.origins import ResolvedPath, read_file
from reducta.core.data.raw import LINE, cell, parquet_row_number
from reducta.core.data.settings import TextEncoding
from reducta.core.data.source_cache import cache_folder
from reducta.core.data.values import cell_text, is_amount, table_from_records, table_from_values

__all__ = [
    "LINE",
    "MAX_CELL",
    "MAX_COLUMNS",
    "TOTAL_LABEL",
    "ResolvedPath",
    "TextEncoding",
    "TotalsChoice",
    "cache_folder",
    "cell",
    "cell_text",
    "find_totals",
    "git",
    "is_amount",
    "parquet_row_number",
    "parse_numbers",
    "read_file",
    "sandbox",
    "scan_csv",
    "table_from_records",
    "table_from_values",
    "without_totals",
]
