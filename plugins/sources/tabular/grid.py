"""Turns rows of text cells, as people lay them out, into a raw table."""

from __future__ import annotations

import itertools
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Literal

from reducta.core import api
from reducta.core.api import Field, RawField, RawTable, Reading, ReductaError, counted, listed, sql
from reducta.core.api.sources import LINE, MAX_COLUMNS, TOTAL_LABEL, find_totals
from reducta.plugins.sources.tabular.csv_layout import Record, count_titles, has_header

HEAD_ROWS = 200
LAST_ROWS = 4
FEW_LINES = 50
EMPTY = "being empty"
HEADER_AGAIN = "repeating the header"

_RAGGED = "being ragged"
_UNIT = re.compile(r"[-=_]+|\[[^\]]*\]|\([^)]*\)")
_NOT_A_NAME = re.compile(r"[-+]?[0-9][-0-9.,:/ TZ]*|[<{\[].*|.*[-#][0-9]+|.*: .*")
"""Matches a number, a date, markup, a key like `BUG-7`, or a message like `Error: no access`."""


class GridSettings(api.Settings):
    """Holds the settings that say where the table is in a CSV file or a sheet."""

    header: bool | None = Field(
        None, description="Whether the first row names the columns. Detected if not set."
    )
    skip: Annotated[int, Field(ge=0)] | None = Field(
        None, description="How many lines stand above the header. Detected if not set."
    )
    footer: Annotated[int, Field(ge=0, le=1000)] | None = Field(
        None, description="How many rows at the end are no data, such as totals."
    )
    totals: Literal["drop", "keep"] | None = Field(
        None,
        description="What to do with rows whose numbers are the sums of other rows. If not set, "
        "they are left out, and reading stops if the sums could be a coincidence.",
    )
    ragged: Literal["error", "pad", "skip"] = Field(
        "error",
        description="What to do with a row whose cells do not match the header: stop, fill a "
        "short row with missing values, or leave it out.",
    )


@dataclass
class Grid:
    """Finds the header among the records of a file, and reads the rows below it.

    Args:
        reading: The source that is being read.
        settings: What the spec states about the layout.
        notes: Receives notes on what was decided and left out.
    """

    reading: Reading
    settings: GridSettings
    notes: list[str]
    names: list[str] = field(default_factory=list)
    first_line: int = 0
    """The line on which the data starts, or 0 if there is none."""
    place: Literal["line", "row"] = "line"
    """What messages call the numbers of the records."""
    _labelled_total: tuple[int, Exception] | None = None
    """The line of a last row that is called a total, and the error if its sums do not agree."""
    _left_out_lines: dict[str, list[int]] = field(default_factory=dict)
    """The first few lines that were left out for each reason."""
    _left_out_counts: Counter[str] = field(default_factory=Counter)

    def read_header(self, records: Iterable[Record]) -> Iterator[Record]:
        """Reads the header, and returns the records below it.

        Args:
            records: All the records of the file, each with its line number.
        """
        skip = self.settings.skip
        rows = self._without_empty(record for record in records if record[0] > (skip or 0))
        head = list(itertools.islice(rows, HEAD_ROWS))
        if not head:
            raise self.reading.fault("has no rows of data")
        titles = count_titles([cells for _, cells in head]) if skip is None else 0
        for line, _ in head[:titles]:
            self.leave_out("above the header, as a title", line)
        head = head[titles:]
        headed = self.settings.header
        if headed is None:
            headed = has_header([cells for _, cells in head])
        if headed:
            self.names = [" ".join(name.split()) for name in head.pop(0)[1]]
        else:
            self.names = [f"column_{n}" for n in range(1, len(head[0][1]) + 1)]
            self.notes.append("there is no header, so the columns are called `column_1` and so on")
        if headed and head and all(_UNIT.fullmatch(cell) for cell in head[0][1] if cell):
            self.leave_out("holding units or a rule", head.pop(0)[0])
        widths = {len(cells) for _, cells in head}
        if widths == {len(self.names) + 1} and all(cells[-1] for _, cells in head):
            self.names.insert(0, "")
            self.notes.append("the header has no name over the first column")
        self.first_line = head[0][0] if head else 0
        return itertools.chain(head, rows)

    def read_rows(self, rows: Iterable[Record], separator: str = ",") -> RawTable:
        """Returns the table of the rows below the header, without a footer or repeated headers.

        Args:
            rows: The result of `read_header`.
            separator: What separated the cells.
        """
        fitted = self._fitted_to_header(self._without_footer(rows))
        return self.raw_table(self.reading.cells(len(self.names), fitted), separator)

    def raw_table(self, relation: sql.Sql, separator: str) -> RawTable:
        """Returns the table of rows that have been loaded, without totals and with notes.

        Args:
            relation: The loaded rows.
            separator: What separated the cells.
        """
        relation = self._without_totals(relation)
        for why, lines in self._left_out_lines.items():
            count = self._left_out_counts[why]
            more = [f"{count - len(lines):,} more"] if count > len(lines) else []
            place = f"{self.place}s" if count > 1 else self.place
            which = f"{place} {listed([*lines, *more])}"
            self.notes.append(f"{counted(count, 'row')} left out, {why}: {which}")
        fields = [RawField(name) for name in self.names]
        error = self._error_if_empty()
        return RawTable(relation, fields, self.notes, self.place, separator, error_if_empty=error)

    def without_lines(self, relation: sql.Sql, lines: Sequence[int]) -> sql.Sql:
        """Returns loaded rows without some of them.

        Args:
            relation: The loaded rows.
            lines: The numbers of the rows to leave out.
        """
        if not lines:
            return relation
        if len(lines) > FEW_LINES:
            listing = self.reading.database.listing(["BIGINT"], ([line] for line in lines))
            numbers = [sql.select([sql.everything()], listing)]
            is_dropped = sql.among(sql.column(LINE), numbers)
            # A join returns its rows in any order.
            kept = sql.select(
                [sql.everything()], relation, sql.negate(is_dropped), order=[sql.column(LINE)]
            )
            return self.reading.packed(kept)
        tests = [sql.operate(sql.column(LINE), "!=", sql.literal(line)) for line in lines]
        return sql.select([sql.everything()], relation, sql.all_of(tests))

    def _error_if_empty(self) -> ReductaError | None:
        """Returns the error for a file that seems empty but may hold a row.

        A gate may pass on no rows, so a file counts as empty only if nothing in it can be a row.
        """
        if self._left_out_counts[_RAGGED]:
            return self.reading.fault("has no rows of data but ragged ones")
        is_sentence = len(self.names) == 1 and " " in self.names[0]
        may_be_a_row = is_sentence or any(map(_NOT_A_NAME.fullmatch, self.names))
        if self.settings.header is None and may_be_a_row:
            help = "say `header true` if it names the columns, or `header false` if it is a row"
            return self.reading.fault("has no rows of data below a line that may be one", help=help)
        return None

    def leave_out(self, why: str, line: int) -> None:
        """Records for the notes that a row is left out.

        Args:
            why: The reason, which follows the words "left out".
            line: The number of the row.
        """
        self._left_out_counts[why] += 1
        if self._left_out_counts[why] <= 4:
            self._left_out_lines.setdefault(why, []).append(line)

    def _without_empty(self, records: Iterable[Record]) -> Iterator[Record]:
        for line, cells in records:
            if len(cells) > MAX_COLUMNS:
                # A spreadsheet program may write out every empty column that was ever touched.
                self.reading.check_width(len(cells) if any(cells[MAX_COLUMNS:]) else 0)
                cells = cells[:MAX_COLUMNS]
            if any(cells):
                yield line, cells
            else:
                self.leave_out(EMPTY, line)

    def _without_footer(self, rows: Iterable[Record]) -> Iterator[Record]:
        footer = self.settings.footer
        last: deque[Record] = deque()
        labels: set[str] = set()
        least = len(self.names)
        for record in rows:
            last.append(record)
            if len(last) > (LAST_ROWS if footer is None else footer):
                labels.update(cell for cell in last[0][1][:2] if TOTAL_LABEL.fullmatch(cell))
                least = min(least, len(last[0][1]) - last[0][1].count(""))
                yield last.popleft()
        for i, (line, cells) in enumerate(last):
            word = next(filter(None, cells))
            if footer is not None:
                self.leave_out("as a footer", line)
                continue
            if TOTAL_LABEL.fullmatch(word) and word not in labels and word[0].isupper():
                error = self._footer_error(f'the row "{word}"', line, len(last) - i)
                self._labelled_total = self._labelled_total or (line, error)
            elif sum(map(bool, cells)) == 1 < least and word.count(" ") > 2:
                error = self._footer_error("this remark", line, len(last) - i, "a footer")
                raise self._labelled_total[1] if self._labelled_total else error
            least = min(least, sum(map(bool, cells)))
            yield line, cells

    def _footer_error(self, what: str, line: int, rows: int, like: str = "a total") -> Exception:
        help = f"say `footer {rows}` in the data block to leave it out, or `footer 0` to keep it"
        return self.reading.fault(f"{what} looks like {like}", line, help, f"footer {rows}")

    def _without_totals(self, relation: sql.Sql) -> sql.Sql:
        """Leaves out the rows that are totals, or raises an error if that is in doubt."""
        choice = self.settings.totals
        if choice == "keep" or (choice is None and self.settings.footer == 0):
            return relation
        totals = find_totals(self.reading, relation, len(self.names))
        lines = totals.lines if totals else []
        if self._labelled_total:
            line, error = self._labelled_total
            if line not in lines or (totals and totals.rows_after):
                raise error
        elif totals and not totals.is_certain and choice is None:
            if totals.footer and self.settings.footer is None:
                what = "this row" if totals.rows_after else "the last row"
                raise self._footer_error(what, lines[0], totals.footer)
            help = "say `totals drop` in the data block to leave such rows out, or `totals keep`"
            message = "this row looks like a total of other rows"
            raise self.reading.fault(message, lines[0], help, "totals drop")
        for line in lines:
            self.leave_out("holding totals of other rows", line)
        return self.without_lines(relation, lines)

    def _fitted_to_header(self, rows: Iterable[Record]) -> Iterator[Record]:
        names, ragged = self.names, self.settings.ragged
        width, padded = len(names), 0
        needed = max((i for i, name in enumerate(names, 1) if name), default=width)
        for line, cells in rows:
            if cells == names:
                self.leave_out(HEADER_AGAIN, line)
            elif len(cells) == width:
                yield line, cells
            elif not any(cells[width:]) and (
                len(cells) >= needed or (ragged == "pad" and len(cells) < width)
            ):
                padded += max(0, width - len(cells))
                self.reading.check_filled(padded)
                yield line, cells[:width] + [""] * (width - len(cells))
            elif ragged == "skip":
                self.leave_out(_RAGGED, line)
            elif self._labelled_total:
                raise self._labelled_total[1]
            else:
                raise self._ragged_error(line, cells)

    def _ragged_error(self, line: int, cells: Sequence[str]) -> Exception:
        ways = "`ragged skip` to leave such rows out, or `footer N` if they end the file"
        setting = "ragged skip"
        if len(cells) < len(self.names):
            setting = "ragged pad"
            ways = f"`ragged pad` to fill short rows with missing values, {ways}"
        has = f"{counted(len(cells), 'cell')}, but the header has {len(self.names)}"
        return self.reading.fault(f"this row has {has}", line, f"mend it, or say {ways}", setting)
