"""Defines the table that every source returns, and the tools that a source gets to make it."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Literal

from reducta.core import sql
from reducta.core.data import limits
from reducta.core.data.compression import open_unpacked
from reducta.core.database import Database
from reducta.core.schema.parts import COMPRESSED_ENDINGS, Part
from reducta.core.schema.terms import ROW, ColumnRole, Type
from reducta.core.sql import Sql
from reducta.spec.diagnostics import Code, ReductaError, Span, make_error
from reducta.spec.reading import detect_encoding

LINE = "line"
LARGE_BYTES = 64 * 2**20

# DuckDB takes lines of 2,000,000 bytes unless told, and a character has up to four.
_USUAL_LINE = 500_000
_WHOLE = ("TINYINT", "SMALLINT", "INTEGER", "BIGINT", "UTINYINT", "USMALLINT", "UINTEGER")
_FRACTIONAL = ("FLOAT", "DOUBLE", "DECIMAL")
_LONG_INTEGER = re.compile(r"UBIGINT|U?HUGEINT|DECIMAL\((1[6-9]|[23][0-9]), ?0\)")


@dataclass(frozen=True)
class RawField:
    """Describes a column as its source gives it."""

    name: str
    type: Type | None = None
    """The declared type. With None, the type is inferred from all the cells."""
    storage: str = "VARCHAR"
    """The SQL type of the cells."""
    levels: tuple[str, ...] | None = None
    """The declared values, in order."""
    date_format: str | None = None
    """The format of its dates for `strptime`, if the source states one."""
    exact: bool = False
    """Whether cells need no guessing: `NA` is then a word, and `.` is the decimal mark."""
    role: ColumnRole = ColumnRole.DATA
    """`ID` for a column that names its row, or `IGNORED` for one that `*` must never match."""


@dataclass(frozen=True)
class RawTable:
    """Holds the rows that a source has read, before the types of text columns are inferred."""

    relation: Sql
    """The columns `#row`, `line`, `c0`, `c1` and so on. Text is trimmed, and empty is NULL."""
    fields: Sequence[RawField]
    """A description of each of `c0`, `c1` and so on."""
    notes: list[str] = field(default_factory=list)
    """How the source was read, where there was a choice."""
    place: Literal["line", "row"] = "line"
    """What messages call the numbers in the column `line`."""
    separator: str = ","
    """What separated the cells, which is a hint about the decimal mark."""
    closed: frozenset[int] = frozenset()
    """The columns that are known to have no values but those of their first rows."""
    whole_file: bool = True
    """Whether the bytes of its file, if it has one, decide its rows."""
    streamed: bool = False
    """Whether the relation is quick to read again, so that it need not be held in memory."""
    parts: Sequence[Part] = ()
    """Its own parts, oldest first. Then `relation` also has `#project` and `#release`."""
    basis: object = None
    """What it was computed from, as plain data, for the report's id to cover beside the rows."""
    error_if_empty: ReductaError | None = None
    """Raised if there are no rows, where the reader may have dropped or misread the only ones."""
    note_if_empty: str = "there are no rows"
    """What the report says of the source if it gives no rows."""
    noun: str | None = None
    """What one row is, such as `file`, unless the spec has its own `noun`."""
    labels: Mapping[str, str] = field(default_factory=dict)
    """The words for some columns, by their names, unless the spec has its own `label`."""
    caption: str = ""
    """A sentence that stands under the report's title, and says what the data is."""
    alerts: Sequence[str] = ()
    """Sentences that a reader must see before any result. Each is said once in a report."""


def cell(index: int) -> Sql:
    """Returns SQL for one column of a raw table's relation.

    Args:
        index: The position of the column among the table's fields, from 0.
    """
    return sql.column(f"c{index}")


def row_number_columns(number: Sql) -> list[Sql]:
    """Returns the columns `#row` and `line` for a table whose rows have no lines.

    Args:
        number: SQL for the number of each row, from 1.
    """
    return [sql.named(number, ROW), sql.named(number, LINE)]


def parquet_row_number() -> Sql:
    """Returns SQL for a row's number in a Parquet file, counting from 1.

    Unlike `row_number()`, it lets a query use all cores.
    """
    return sql.operate(sql.column("file_row_number"), "+", sql.literal(1))


def trimmed(text: Sql) -> Sql:
    """Returns SQL for text without surrounding spaces, or NULL if nothing else is left.

    Args:
        text: SQL for the text.
    """
    return sql.call("nullif", sql.call("trim", text), sql.literal(""))


@dataclass(frozen=True)
class Reading:
    """Represents one source while it is read. It opens the file, and words the errors about it.

    Args:
        name: What messages call the source.
        database: The database of the run.
        path: The file, or None for a source that reads no file.
        group: All the files that the `data` statement gives this source with the same arguments,
            in order. A source that merges files returns the rows of all of them for the first,
            and no rows for the others.
        spans: Where the spec writes the value of each setting, for an error to point at.
    """

    name: str
    database: Database
    path: Path | None = None
    group: Sequence[Path] = ()
    spans: Mapping[str, Span] = field(default_factory=dict)

    @property
    def file(self) -> Path:
        """Returns the path of the file, or raises an error if the source has none."""
        if self.path is None:
            raise self.fault("this source reads a file")
        return self.path

    @property
    def large(self) -> bool:
        """Tells whether the file is too large to hold in memory."""
        return self.path is not None and self.path.stat().st_size > LARGE_BYTES

    @property
    def compressed(self) -> bool:
        """Tells whether the name of the file has an ending such as `.gz`."""
        return self.file.suffix.lower() in COMPRESSED_ENDINGS

    def fault(
        self,
        message: str,
        line: int | None = None,
        help: str | None = None,
        setting: str | None = None,
    ) -> ReductaError:
        """Returns the error to raise for data that cannot be read.

        Args:
            message: What is wrong. It follows the name of the source.
            line: The line of the file, if it is known.
            help: How to correct it.
            setting: The line for the `data` block that most likely corrects it.
        """
        return make_error(Code.DATA, f"{self._location(line)}: {message}", None, help, setting)

    def refusal(
        self, message: str, line: int | None = None, help: str | None = None
    ) -> ReductaError:
        """Returns the error to raise for a source that is past a limit.

        Args:
            message: Which limit it passes. It follows the name of the source.
            line: The line of the file, if it is known.
            help: How to stay within the limit.
        """
        return make_error(Code.LIMIT, f"{self._location(line)}: {message}", help=help)

    def _location(self, line: int | None) -> str:
        return f"{self.name}, line {line:,}" if line else self.name

    def check_width(self, columns: int) -> None:
        """Refuses a source that has too many columns.

        Args:
            columns: How many it has.
        """
        if columns > limits.MAX_COLUMNS:
            message = f"has over {limits.MAX_COLUMNS:,} columns"
            raise self.refusal(message, help="keep those that you need")

    def check_filled(self, cells: int) -> None:
        """Refuses a sparse source whose table would be too large.

        Args:
            cells: How many cells the file leaves out, which the table must hold anyway.
        """
        if cells > limits.MAX_FILLED:
            message = f"leaves out over {limits.MAX_FILLED:,} cells that its table would hold"
            raise self.refusal(message, help="keep fewer columns, or save it as Parquet")

    def check_unpacked(self, size: int) -> None:
        """Refuses a compressed file that expands far more than real tables do.

        Those expand 5 to 50 times; only a long run of one pattern expands much more.

        Args:
            size: The unpacked size in bytes.
        """
        if size > max(limits.SMALL_BYTES, limits.MAX_EXPANSION * self.file.stat().st_size):
            message = f"unpacks to over {limits.MAX_EXPANSION} times its size"
            raise self.refusal(message, help="if that is right, unpack it, or save it as CSV")

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """Opens the file as bytes, unpacking it if it is compressed."""
        if self.compressed:
            self._check_archive()
        try:
            with open_unpacked(self.file) if self.compressed else self.file.open("rb") as stream:
                yield stream
        except OSError as error:
            raise self.fault(f"cannot be read: {error}") from error

    def _check_archive(self) -> None:
        """Unpacks the file once without keeping it, to refuse one that is broken or too large."""
        try:
            with open_unpacked(self.file) as stream:
                size = 0
                while chunk := stream.read(2**20):
                    size += len(chunk)
                    self.check_unpacked(size)
        except ReductaError:
            raise
        except Exception as error:  # Each library for compression has exceptions of its own.
            raise self.fault(f"cannot be read: {error}") from error

    @contextmanager
    def text(self, encoding: str | None, notes: list[str]) -> Iterator[io.TextIOWrapper]:
        """Opens the file as text.

        Args:
            encoding: The encoding that the spec states, or None to detect it.
            notes: Receives a note if an encoding other than UTF-8 is detected.
        """
        help = 'save it as UTF-8, or name its encoding in the data block: `encoding "cp1250"`'
        try:
            with self.open() as stream:
                if encoding is None:
                    encoding = detect_encoding(stream)
                    stream.seek(0)
                    if encoding is None:
                        help = f"if it is a workbook or Parquet, correct its ending; if not, {help}"
                        raise self.fault("is not text", help=help)
                    if not encoding.startswith(("ascii", "utf-8")):
                        name = encoding.replace("cp125", "windows-125")
                        notes.append(f"read as {name}; if letters look wrong, set `encoding`")
                yield io.TextIOWrapper(stream, encoding)
        except (UnicodeError, LookupError) as error:
            raise self.fault(f"cannot be read as text: {error}", help=help) from error

    def lines(self, text: IO[str]) -> Iterator[str]:
        """Yields the lines of a text without NULs. It refuses an overlong one before reading it.

        Args:
            text: The stream that `text` opened.
        """
        for number, line in enumerate(iter(lambda: text.readline(limits.MAX_LINE + 2), ""), 1):
            if len(line) > limits.MAX_LINE + 1:
                raise self._too_long("line", limits.MAX_LINE, number)
            yield line.replace("\0", "")

    def _too_long(self, what: str, most: int, line: int) -> ReductaError:
        return self.refusal(f"has a {what} of over {most:,} characters", line, "shorten it")

    def cells(self, width: int, rows: Iterable[tuple[int, Sequence[str]]]) -> Sql:
        """Returns the relation of a raw table whose cells are all text.

        Args:
            width: The number of columns.
            rows: For each row, its line number and its trimmed cells.
        """
        path = self.database.scratch_file()
        with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
            write, longest = csv.writer(file).writerow, _USUAL_LINE
            for number, (line, row) in enumerate(rows, 1):
                if (length := write([number, line, *row])) > _USUAL_LINE:
                    longest = max(longest, length)
                    if max(map(len, row)) > limits.MAX_CELL:
                        raise self._too_long("cell", limits.MAX_CELL, line)
                    if sum(map(len, row)) > limits.MAX_LINE:
                        raise self._too_long("row", limits.MAX_LINE, line)
        columns = {ROW: "BIGINT", LINE: "BIGINT"} | {f"c{i}": "VARCHAR" for i in range(width)}
        options = {"new_line": sql.literal("\\r\\n")}
        if longest > _USUAL_LINE:
            options["max_line_size"] = sql.literal(4 * longest)
        relation = csv_relation(sql.literal(str(path)), columns, ",", **options)
        if path.stat().st_size <= LARGE_BYTES:
            return relation
        relation = self.packed(sql.select([sql.everything()], relation))
        path.unlink()
        return relation

    def packed(self, query: sql.Query) -> Sql:
        """Stores a query's rows as Parquet, which is far quicker to read again than text.

        Args:
            query: The rows. The result is a relation with the same columns.
        """
        path = sql.literal(str(self.database.scratch_file()))
        self.database.rows(sql.copy_to_parquet(query, path))
        return sql.call("read_parquet", path, hive_partitioning=sql.literal(False))

    def typed(self, relation: Sql, number: Sql) -> RawTable:
        """Returns a raw table for a relation whose columns have names and types already.

        Args:
            relation: The rows.
            number: SQL for the number of each row, from 1.
        """
        described = self.database.describe(sql.select([sql.everything()], relation))
        self.check_width(len(described))
        pairs = [
            _typed_field(name, self._exact_storage(relation, name, storage))
            for name, storage in described
        ]
        cells = [sql.named(value, f"c{index}") for index, (_, value) in enumerate(pairs)]
        query = sql.select([*row_number_columns(number), *cells], relation)
        return RawTable(query, [field for field, _ in pairs], place="row")

    def _exact_storage(self, relation: Sql, name: str, storage: str) -> str:
        """Returns the type to read a column as. Long integers are keys, and keep every digit."""
        if not _LONG_INTEGER.fullmatch(storage):
            return storage
        value = sql.column(name)
        too_long = sql.all_of([sql.is_known(value), sql.is_null(sql.try_cast(value, "BIGINT"))])
        (count,) = self.database.row(sql.select([sql.count(too_long)], relation))
        return "VARCHAR" if count else "BIGINT"


def csv_relation(path: Sql, columns: dict[str, str], separator: str, **options: Sql) -> Sql:
    """Returns a call of DuckDB's CSV reader that leaves nothing for it to guess.

    Args:
        path: SQL for the path of the file.
        columns: The SQL type of each column, by its name.
        separator: What separates the cells.
        **options: Further options of DuckDB's `read_csv`.
    """
    fixed: dict[str, sql.Value] = {
        "auto_detect": False,
        "header": False,
        "delim": separator,
        "quote": '"',
        "escape": '"',
        "comment": "",
        "hive_partitioning": False,
    }
    settled = {name: sql.literal(value) for name, value in fixed.items()}
    return sql.call("read_csv", path, columns=sql.struct(columns), **(settled | options))


def _typed_field(name: str, storage: str) -> tuple[RawField, Sql]:
    value, kind = sql.column(name), storage.partition("(")[0]
    if storage.endswith("]"):
        listed = sql.call("coalesce", sql.cast(value, "VARCHAR[]"), sql.array([]))
        return RawField(name, Type.LIST, "VARCHAR[]"), sql.known_items(listed)
    if kind in _WHOLE:
        return RawField(name, Type.NUMBER, "BIGINT"), sql.cast(value, "BIGINT")
    if kind in _FRACTIONAL:
        # By way of text, a single-precision 0.1 stays 0.1.
        double = sql.cast(value if kind == "DOUBLE" else sql.cast(value, "VARCHAR"), "DOUBLE")
        return RawField(name, Type.NUMBER, "DOUBLE"), sql.case(
            (sql.call("isfinite", double), double)
        )
    if kind == "BOOLEAN":
        return RawField(name, Type.BOOLEAN, kind), value
    if kind == "DATE" or kind.startswith("TIMESTAMP"):
        storage = "DATE" if kind == "DATE" else "TIMESTAMP"
        return RawField(name, Type.DATE, storage), sql.cast(value, storage)
    return RawField(name, Type.TEXT), trimmed(sql.cast(value, "VARCHAR"))
