"""The one DuckDB connection of a run, shut off from all but the run's own inputs."""

from __future__ import annotations

import glob
import itertools
import json
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb

from reducta.core import sql
from reducta.core.sql import Query, Sql
from reducta.spec.diagnostics import Code, fault

_BATCH_VECTORS = 128


class Database:
    """Runs SQL trees. It can open the given input files and its own scratch folder."""

    def __init__(self, inputs: Iterable[Path] = ()) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="reducta-")
        self._scratch = Path(self._folder.name).resolve()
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
        for option, value in {
            "TimeZone": sql.literal("UTC"),
            "streaming_buffer_size": sql.literal("32MB"),
            "enable_progress_bar": sql.literal(False),
            "allowed_directories": sql.array([str(self._scratch)]),
            "allowed_paths": sql.array(str(path.resolve()) for path in inputs),
            "enable_external_access": sql.literal(False),
            "lock_configuration": sql.literal(True),
        }.items():
            self._connection.execute(f"SET {option} = {sql.render(value)}")

    def close(self) -> None:
        self._connection.close()
        self._folder.cleanup()

    def scratch_file(self) -> Path:
        """A path for a file that lasts as long as the run."""
        return self._scratch / str(next(self._serial))

    def link(self, path: Path) -> Sql:
        """An input file. An odd name gets a link, since DuckDB reads `g[1].csv` as a glob."""
        if not glob.has_magic(str(path.resolve())):
            return sql.literal(str(path.resolve()))
        link = self.scratch_file()
        link.symlink_to(path.resolve())
        return sql.literal(str(link))

    def rows(self, query: Sql) -> list[tuple[Any, ...]]:
        with _reporting():
            return self._connection.execute(sql.render(query)).fetchall()

    def row(self, query: Sql) -> tuple[Any, ...]:
        return self.rows(query)[0]

    def arrays(self, query: Sql) -> list[Any]:
        """A NumPy array a column, masked where it has missing values."""
        with _reporting():
            return list(self._connection.execute(sql.render(query)).fetchnumpy().values())

    def batches(self, query: Sql) -> Iterator[list[Any]]:
        """`arrays`, a few rows at a time. No other query may run until the last batch."""
        with _reporting():
            result = self._connection.execute(sql.render(query))
            while len(frame := result.fetch_df_chunk(_BATCH_VECTORS)):
                yield [values.to_numpy() for _, values in frame.items()]

    def describe(self, query: Sql) -> list[tuple[str, str]]:
        """The name and SQL type of each column, without running the query."""
        with _reporting():
            found = self._connection.execute(f"DESCRIBE {sql.render(query)}").fetchall()
        return [(name, type) for name, type, *_ in found]

    def define(self, name: str, query: Query, view: bool = False) -> Sql:
        """Keep a query's rows, or the query itself, under that name or a free one like it."""
        name = self._free(name)
        self.rows(sql.create(name, query, view))
        return sql.table(name)

    def register(self, name: str, frame: object) -> Sql:
        name = self._free(name)
        with _reporting():
            self._connection.register(name, frame)
        return sql.table(name)

    def listing(self, types: Sequence[str], rows: Iterable[Sequence[object]]) -> Sql:
        """Python rows as a relation with columns c0, c1 and so on."""
        names = [f"c{place}" for place in range(len(types))]
        path = self.scratch_file()
        with path.open("w", encoding="utf-8") as file:
            file.writelines(json.dumps(dict(zip(names, row, strict=True))) + "\n" for row in rows)
        return sql.call(
            "read_json",
            sql.literal(str(path)),
            format=sql.literal("newline_delimited"),
            columns=sql.struct(dict(zip(names, types, strict=True))),
            hive_partitioning=sql.literal(False),
        )

    def _free(self, name: str) -> str:
        free = next(
            candidate
            for candidate in itertools.chain([name], (f"{name} ({n})" for n in itertools.count(2)))
            if candidate.casefold() not in self._names
        )
        self._names.add(free.casefold())
        return free


@contextmanager
def _reporting() -> Iterator[None]:
    try:
        yield
    except duckdb.InterruptException:
        raise KeyboardInterrupt from None
    except duckdb.Error as error:
        lines = str(error).partition("\nPossible")[0].partition("\nLINE ")[0].splitlines()
        raise fault(Code.DATA, " ".join(filter(None, lines[:3]))[:400]) from error
