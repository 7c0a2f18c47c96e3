"""The DuckDB connection of a run, which can reach no file but the run's own inputs."""

import glob
import itertools
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb
from pydantic_core import to_json

from reducta.core import sql
from reducta.core.scratch import ScratchFolder
from reducta.core.sql import Query, Sql
from reducta.spec.diagnostics import Code, ReductaError, make_error

MEMORY = "REDUCTA_MEMORY"
LEAST_MEMORY = 50 * 10**6

_MEMORY_PER_THREAD = 250 * 10**6
_BATCH_VECTORS = 128
_UNITS = {"mb": 10**6, "gb": 10**9, "tb": 10**12, "mib": 2**20, "gib": 2**30, "tib": 2**40}


def memory_limit() -> int | None:
    """Returns the bytes that `REDUCTA_MEMORY` allows DuckDB, which spills the rest to the disk."""
    if not (text := os.environ.get(MEMORY, "").strip()):
        return None
    size = re.fullmatch(r"([0-9]{1,6}(?:\.[0-9]+)?) *([a-z]+)", text.lower())
    if not size or size[2] not in _UNITS:
        help = "write a number with MB or GB, such as `500MB`"
        raise make_error(Code.CALL, f"{MEMORY} is {text[:40]!r}, which is not a size", help=help)
    if (limit := round(float(size[1]) * _UNITS[size[2]])) < LEAST_MEMORY:
        help = f"give at least {LEAST_MEMORY // 10**6}MB"
        message = f"{MEMORY} is {text}, which is too little to work in"
        raise make_error(Code.CALL, message, help=help)
    return limit


class Database:
    """Runs SQL trees in DuckDB, and turns its exceptions into Reducta's errors.

    Args:
        inputs: The only files that it may open, apart from those in its own scratch folder.
    """

    def __init__(self, inputs: Iterable[Path] = ()) -> None:
        limit = memory_limit()
        self._folder = ScratchFolder()
        self._scratch = self._folder.path
        self._serial = itertools.count(1)
        self._names: set[str] = set()
        self._connection = duckdb.connect(
            config={
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
                "allow_community_extensions": False,
                "python_enable_replacements": False,
                "temp_directory": str(self._scratch / "spill"),
            }
        )
        if limit:
            # Each thread needs buffers that cannot spill.
            ((most,),) = self._connection.execute("SELECT current_setting('threads')").fetchall()
            self._connection.execute(f"SET threads = {min(most, limit // _MEMORY_PER_THREAD or 1)}")
            self._connection.execute(f"SET memory_limit = '{limit}B'")
        self._vectors = min(_BATCH_VECTORS, (limit or 10**9) // 5_000_000)
        for option, value in {
            "TimeZone": sql.literal("UTC"),
            "streaming_buffer_size": sql.literal(f"{self._vectors // 4}MB"),
            "enable_progress_bar": sql.literal(False),
            "allowed_directories": sql.array([str(self._scratch)]),
            "allowed_paths": sql.array(str(path.resolve()) for path in inputs),
            "enable_external_access": sql.literal(False),
            "lock_configuration": sql.literal(True),
        }.items():
            self._connection.execute(f"SET {option} = {sql.render(value)}")

    def close(self) -> None:
        """Closes the connection, and removes the scratch folder."""
        self._connection.close()
        self._folder.remove()

    def scratch_file(self) -> Path:
        """Returns a new path for a file that lasts as long as the run."""
        return self._scratch / str(next(self._serial))

    def link(self, path: Path) -> Sql:
        """Returns the path of an input file as a SQL literal.

        A name such as `g[1].csv` is replaced by a link, since DuckDB would read it as a glob.

        Args:
            path: The file.
        """
        if not glob.has_magic(str(path.resolve())):
            return sql.literal(str(path.resolve()))
        link = self.scratch_file()
        link.symlink_to(path.resolve())
        return sql.literal(str(link))

    def rows(self, query: Sql) -> list[tuple[Any, ...]]:
        """Runs a query and returns its rows as tuples.

        Args:
            query: The query.
        """
        with _translating_errors():
            return self._connection.execute(sql.render(query)).fetchall()

    def row(self, query: Sql) -> tuple[Any, ...]:
        """Runs a query and returns its first row.

        Args:
            query: The query.
        """
        return self.rows(query)[0]

    def arrays(self, query: Sql) -> list[Any]:
        """Runs a query and returns a NumPy array for each column, masked where values are missing.

        Args:
            query: The query.
        """
        with _translating_errors():
            return list(self._connection.execute(sql.render(query)).fetchnumpy().values())

    def batches(self, query: Sql) -> Iterator[list[Any]]:
        """Yields a query's columns in batches of rows. No other query may run until it ends.

        Args:
            query: The query.
        """
        with _translating_errors():
            result = self._connection.execute(sql.render(query))
            while len(frame := result.fetch_df_chunk(self._vectors)):
                yield [values.to_numpy() for _, values in frame.items()]

    def describe(self, query: Sql) -> list[tuple[str, str]]:
        """Returns the name and SQL type of each column of a query, without running it.

        Args:
            query: The query.
        """
        with _translating_errors():
            columns = self._connection.execute(f"DESCRIBE {sql.render(query)}").fetchall()
        return [(name, type) for name, type, *_ in columns]

    def define(self, name: str, query: Query, view: bool = False) -> Sql:
        """Creates a table or a view, and returns it.

        Args:
            name: Its name. One that is taken gets a number.
            query: Gives its rows.
            view: Whether to keep the query itself, and not its rows.
        """
        name = self._unique_name(name)
        self.rows(sql.create(name, query, view))
        return sql.table(name)

    def replace_rows(self, table: Sql, query: Query) -> None:
        """Replaces all the rows of a table.

        Args:
            table: What `define` returned.
            query: Gives the new rows.
        """
        self.rows(sql.delete(table))
        self.rows(sql.insert(table, query))

    def register(self, name: str, frame: object) -> Sql:
        """Makes a pandas frame available to queries, and returns it as a relation.

        Args:
            name: Its name. One that is taken gets a number.
            frame: The frame.
        """
        name = self._unique_name(name)
        with _translating_errors():
            self._connection.register(name, frame)
        return sql.table(name)

    def listing(self, types: Sequence[str], rows: Iterable[Sequence[object]]) -> Sql:
        """Returns rows from Python as a relation with the columns `c0`, `c1` and so on.

        Args:
            types: The SQL type of each column.
            rows: The rows, whose values JSON must be able to hold.
        """
        names = [f"c{place}" for place in range(len(types))]
        path = self.scratch_file()
        with path.open("wb") as file:
            file.writelines(to_json(dict(zip(names, row, strict=True))) + b"\n" for row in rows)
        return sql.call(
            "read_json",
            sql.literal(str(path)),
            format=sql.literal("newline_delimited"),
            columns=sql.struct(dict(zip(names, types, strict=True))),
            hive_partitioning=sql.literal(False),
        )

    def _unique_name(self, name: str) -> str:
        candidate, numbers = name, itertools.count(2)
        while candidate.casefold() in self._names:
            candidate = f"{name} ({next(numbers)})"
        self._names.add(candidate.casefold())
        return candidate


def _out_of_memory(reason: str) -> ReductaError:
    if "max_temp_directory_size" in reason:
        help = "free some space, or point TMPDIR at a larger disk"
        return make_error(Code.DATA, "the scratch folder has no room for the data", help=help)
    if limit := os.environ.get(MEMORY, "").strip():
        message = f"the data needs more memory than the {limit} of {MEMORY}"
        return make_error(Code.DATA, message, help="raise it, or use fewer columns")
    help = "use fewer columns or rows, or a machine with more"
    return make_error(Code.DATA, "the data needs more memory than there is", help=help)


@contextmanager
def _translating_errors() -> Iterator[None]:
    try:
        yield
    except duckdb.InterruptException:
        raise KeyboardInterrupt from None
    except RuntimeError as error:
        # This is how DuckDB reports that a signal's handler raised an exception during a query.
        if str(error) == "Query interrupted":
            raise KeyboardInterrupt from None
        raise
    except duckdb.Error as error:
        # A result that is streamed reports it under another class.
        if isinstance(error, duckdb.OutOfMemoryException) or "Out of Memory Error" in str(error):
            raise _out_of_memory(str(error)) from error
        lines = str(error).partition("\nPossible")[0].partition("\nLINE ")[0].splitlines()
        raise make_error(Code.DATA, " ".join(filter(None, lines[:3]))[:400]) from error
