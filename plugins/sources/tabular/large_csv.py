"""Decides whether DuckDB alone can read a large CSV file, or it must be read row by row."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from reducta.core.api import RawTable, Reading, ReductaError, sql
from reducta.core.api.sources import LINE, TOTAL_LABEL, cell, scan_csv
from reducta.plugins.sources.tabular.grid import EMPTY, HEADER_AGAIN, Grid


def read_large_csv(grid: Grid, separator: str, quoted: bool) -> RawTable | None:
    """Returns the table of a large file, or None if some row needs the slower reader.

    That reader can pad a row, and can name the line of one that is wrong.

    Args:
        grid: The file, whose header has been read.
        separator: What separates the cells.
        quoted: Whether quotes enclose cells, and are not part of them.
    """
    reading, width = grid.reading, len(grid.names)
    try:
        scan = scan_csv(reading, width, separator, grid.first_line - 1, quoted)
    except ReductaError:
        return None
    tests = [
        (index, sql.call("regexp_full_match", cell(index), sql.literal(TOTAL_LABEL.pattern)))
        for index in range(min(width, 2))
    ]
    if quoted:
        # Python reads a quote after a space as a quote, and DuckDB may not.
        tests += [(i, sql.call("prefix", cell(i), sql.literal('"'))) for i in range(width)]
    on_sample = [test for index, test in tests if index in scan.closed]
    on_all_rows = [test for index, test in tests if index not in scan.closed]
    if _in_any_row(reading, scan.sample, on_sample):
        return None
    if _in_any_row(reading, scan.relation, on_all_rows):
        return None
    relation = _without_empty_or_header_rows(grid, scan.relation)
    grid.place = "row"
    return replace(grid.raw_table(relation, separator), closed=scan.closed)


def _in_any_row(reading: Reading, relation: sql.Sql, tests: Sequence[sql.Sql]) -> bool:
    aggregates = [sql.call("bool_or", test) for test in tests]
    return bool(tests) and any(reading.database.row(sql.select(aggregates, relation)))


def _without_empty_or_header_rows(grid: Grid, relation: sql.Sql) -> sql.Sql:
    cells = [(cell(index), name) for index, name in enumerate(grid.names)]
    kinds = {
        EMPTY: [sql.is_null(value) for value, _ in cells],
        HEADER_AGAIN: [sql.operate(c, "==", sql.literal(name)) for c, name in cells if name],
    }
    dropped: list[int] = []
    for why, tests in kinds.items():
        # A test of one column runs on its distinct values, so it is far quicker than one of rows.
        if tests and _in_any_row(grid.reading, relation, tests[:1]):
            query = sql.select([sql.column(LINE)], relation, sql.all_of(tests))
            for (line,) in grid.reading.database.rows(query):
                grid.leave_out(why, line)
                dropped.append(line)
    return grid.without_lines(relation, dropped)
