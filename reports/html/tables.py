"""Prepares a table for the page: the rows that fit, and how each column sorts."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from markupsafe import Markup

from reducta.core.results.report import ColumnLayout, Layout
from reducta.core.wording import counted
from reducta.reports import cells
from reducta.reports.cells import TableRow, format_value, part_of
from reducta.reports.excerpt import Excerpt
from reducta.reports.html.parts import PartCodes
from reducta.reports.html.text import to_html

MAX_BYTES = 400_000
MAX_ROWS = 5_000
MAX_DETAIL_ROWS = 400
MAX_COLUMNS = 100
PRINTED_ROWS = 100
"""Of a table with several parts, this many rows of each part are printed."""
WRAP_LENGTH = 36
"""A text of more characters than this wraps."""
PRINT_WIDTH, SMALL_PRINT_WIDTH = 130, 170
"""About how many characters fit across a printed table, in its usual type and in a smaller."""

RowLink = Callable[[int], str | None]

_DECIMAL = re.compile(r"-?\d{1,15}(\.\d*[1-9])?")


@dataclass(frozen=True)
class HtmlTable:
    """Holds what the macro `grid` in `table.html` needs to show a table.

    Args:
        name: The name of the table.
        layout: Its layout.
        columns: The columns that are shown.
        sort_ranks: For each column, the rank of each row by value, and nothing for a null.
        body: The HTML of the rows that are shown.
        shown: The number of those rows.
        total: The number of rows in the whole table.
        omissions: Sentences on what is left out.
        linked: Whether a last column links to the records behind each row.
        print_classes: The CSS classes that make the table fit on paper.
        rows_by_part: How many of the shown rows each part has.
    """

    name: str
    layout: Layout
    columns: Sequence[ColumnLayout]
    sort_ranks: Sequence[str]
    body: Markup
    shown: int
    total: int
    omissions: list[str]
    linked: bool
    print_classes: str
    rows_by_part: Sequence[int]


def build_table(
    name: str,
    layout: Layout,
    rows: Sequence[TableRow],
    columns: Sequence[ColumnLayout] | None = None,
    parts: PartCodes | None = None,
    link: RowLink | None = None,
    max_bytes: float = MAX_BYTES,
) -> HtmlTable:
    """Returns a table with as many of its rows as fit, shared evenly among its parts.

    Args:
        name: The name of the table.
        layout: Its layout.
        rows: All its rows. A cell that is `Markup` stays markup.
        columns: The columns to show. By default these are all but those that go under a cell.
        parts: The codes by which the page filters rows.
        link: Gives the URL of the records behind a row, from its number, which counts from 1.
        max_bytes: The most bytes that the rows may take. One row is always shown.
    """
    wanted = [c for c in layout.columns if not c.aside] if columns is None else columns
    columns, parts = wanted[:MAX_COLUMNS], parts or PartCodes()
    lines: dict[int, str] = {}
    turns = _turns(rows, layout)
    # The parts take turns, so that a cut leaves none out. If it must, the latest releases stay.
    direction = -1 if len(layout.part) > 1 else 1
    order = sorted(range(len(rows)), key=lambda index: (turns[index], direction * index))
    for index in order[: MAX_DETAIL_ROWS if layout.detail else MAX_ROWS]:
        line = _row_html(rows[index], layout, columns, parts, turns[index])
        line += _link_cell(link, index + 1, rows[index]) + "</tr>\n"
        max_bytes -= len(line.encode()) + 4 * len(columns)
        if max_bytes < 0 and lines:
            break
        lines[index] = line
    indices, omissions = sorted(lines), []
    kept = [rows[index] for index in indices]
    if len(kept) < len(rows):
        which = "the first" if indices[-1] < len(kept) else _describe_sample(kept, rows, layout)
        omissions.append(f"Only {len(kept):,} of the {len(rows):,} rows are here, {which}.")
        omissions.append("Sorting and filtering see only these.")
    if omitted := len(wanted) - len(columns):
        omissions.append(f"Left out: {counted(omitted, 'more column')}.")
    return HtmlTable(
        name,
        layout,
        columns,
        [_sort_ranks([row[c.name] for row in kept], c.name in layout.part) for c in columns],
        Markup("".join(lines[index] for index in indices)),
        len(kept),
        len(rows),
        omissions,
        link is not None,
        _print_classes(columns, kept[:100]),
        list(Counter(part_of(row, layout) for row in kept).values()),
    )


def prose_columns(excerpt: Excerpt, rows: Sequence[TableRow]) -> list[str]:
    """Returns the names of an excerpt's columns that hold sentences, which may wrap.

    Args:
        excerpt: The excerpt.
        rows: The rows of it that are shown.
    """
    names = []
    for column in excerpt.columns:
        texts = [excerpt.text(row, column) for row in rows]
        if column.marks == "reason" or any(len(t) > WRAP_LENGTH and " " in t for t in texts):
            names.append(column.name)
    return names


def _turns(rows: Sequence[TableRow], layout: Layout) -> Sequence[int]:
    """Returns each row's number within its part, from 1."""
    if not layout.part:
        return range(1, len(rows) + 1)
    seen: Counter[tuple[Any, ...]] = Counter()
    turns = []
    for row in rows:
        seen[part := part_of(row, layout)] += 1
        turns.append(seen[part])
    return turns


def _describe_sample(kept: Sequence[TableRow], rows: Sequence[TableRow], layout: Layout) -> str:
    shown, total = (len({part_of(row, layout) for row in group}) for group in (kept, rows))
    return "the first of each part" if shown == total else f"from {shown:,} of {total:,} parts"


def _row_html(
    row: TableRow, layout: Layout, columns: Sequence[ColumnLayout], parts: PartCodes, turn: int
) -> str:
    code, leading = parts.of_row(row, layout.part), cells.leading_column(layout)
    line = f'<tr data-part="{code}"' if code else "<tr"
    line += ' class="late">' if turn > PRINTED_ROWS and code else ">"
    for column in columns:
        value = row[column.name]
        html = str(value if isinstance(value, Markup) else to_html(format_value(value)))
        if column.name == leading:
            html += "".join(f"<small>{to_html(a)}</small>" for a in cells.aside_lines(layout, row))
        text_classes = "t long" if len(html) > WRAP_LENGTH else "t"
        classes = "" if cells.is_number(column) else text_classes
        if column.extra:
            classes = f"{classes} x".lstrip()
        line += f'<td class="{classes}">{html}</td>' if classes else f"<td>{html}</td>"
    return line


def _link_cell(link: RowLink | None, number: int, row: TableRow) -> str:
    if link is None:
        return ""
    url = link(number) if row.get("sql", True) else None
    anchor = Markup('<a href="{}">records</a>').format(url) if url else ""
    return f'<td class="link">{anchor}</td>'


def _sort_ranks(values: Sequence[Any], names_part: bool) -> str:
    """Ranks a column here, since the page holds rounded figures, and browsers collate variously."""
    values = [format_value(value) if isinstance(value, list) else value for value in values]
    known = {value for value in values if value is not None}
    if not any(isinstance(value, str) for value in known):
        ordered = sorted(known)
    elif not names_part and all(_DECIMAL.fullmatch(str(value)) for value in known):
        ordered = sorted(known, key=lambda value: (float(value), str(value)))
    else:
        ordered = sorted(known, key=_natural_key)
    ranks = {value: str(rank) for rank, value in enumerate(ordered)}
    return ",".join(ranks.get(value, "") for value in values)


def _natural_key(value: object) -> tuple[list[str], str]:
    """Returns a key by which `1.9` comes before `1.10`, and letter case only breaks ties."""
    text = value.striptags() if isinstance(value, Markup) else str(value)
    pieces = re.split(r"([0-9]+)", text.casefold())
    return [p.zfill(40) if index % 2 else p for index, p in enumerate(pieces)], str(value)


def _print_classes(columns: Sequence[ColumnLayout], rows: Sequence[TableRow]) -> str:
    """Returns `tight` for smaller type, `wide` for several lines a row, and `wider` for extras."""
    widths = {column.name: _print_width(column.name, rows) + 2 for column in columns}
    usual = sum(widths[column.name] for column in columns if not column.extra)
    if usual > SMALL_PRINT_WIDTH:
        return "wide"
    classes = "tight " if usual > PRINT_WIDTH else ""
    return f"{classes}wider" if sum(widths.values()) > max(usual, PRINT_WIDTH) else classes


def _print_width(name: str, rows: Sequence[TableRow]) -> int:
    texts = [format_value(row[name]) for row in rows]
    if any(len(text) > WRAP_LENGTH for text in texts):
        return 26
    return max(map(len, [*re.split("[_ ]", name), *" ".join(texts).split()]))
