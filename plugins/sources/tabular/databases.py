"""Declares the sources `sql` and `sqlite`, which read SQLite and PostgreSQL without writing."""

from __future__ import annotations

import math
import re
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote_plus

from reducta.core import api
from reducta.core.api import Code, Field, RawTable, Reading, ReductaError, Secret, make_error
from reducta.core.api.sources import TotalsChoice, sandbox, table_from_values, without_totals

if TYPE_CHECKING:
    from sqlalchemy import URL, Connection, Engine

CONNECT_SECONDS = 15

_SQLITE_STEPS_BETWEEN_CHECKS = 10_000
_ALLOWED = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION}
_ALLOWED |= {sqlite3.SQLITE_RECURSIVE, sqlite3.SQLITE_TRANSACTION}
# A virtual table, such as one of FTS5, prepares these when it opens. The file is still read-only.
_ALLOWED |= {sqlite3.SQLITE_PRAGMA, sqlite3.SQLITE_UPDATE}
_ALLOWED |= {sqlite3.SQLITE_INSERT, sqlite3.SQLITE_DELETE}
_INDEX_TABLE = re.compile(r"(.*)_(data|idx|content|docsize|config|segments|segdir|stat)$")
_SELECT = re.compile(r"(?is)(\s|\(|--[^\n]*\n|/\*.*?\*/)*+(select|with|values|table)\b")
_ADDRESS_HELP = "write `postgresql://USER:PASSWORD@HOST/DATABASE` or `sqlite:///FILE`"


class _Deadline:
    """Holds the time by which a query must end, if the sandbox limits it."""

    def __init__(self) -> None:
        allowed = sandbox.current_policy()
        self.seconds = allowed.query_seconds if allowed else None
        self._end = math.inf

    def start(self) -> None:
        """Starts the clock, or refuses if no query may run at all."""
        if self.seconds == 0:
            message = "the query is not run, so its columns are not checked"
            raise make_error(Code.UNCHECKED, message)
        if self.seconds is not None:
            self._end = time.monotonic() + self.seconds

    def has_passed(self) -> bool:
        return time.monotonic() >= self._end

    def error(self) -> ReductaError:
        message = f"the query was stopped after {self.seconds:g} s, so its columns are not checked"
        return make_error(Code.UNCHECKED, message)


class SqlSettings(api.Settings):
    """Holds the settings of the source `sql`."""

    url: api.Address = Field(description="The database's address. If it has a password, use `env`.")
    query: str = Field(description="One `select`, in the database's own SQL.")
    totals: TotalsChoice = None


@api.source("sql", SqlSettings, keeps_confines=True)
def query(reading: Reading, settings: SqlSettings) -> RawTable:
    """Runs a query on SQLite or PostgreSQL: `sql(env("DB_URL"), "select …")`.

    The session is read-only, and the address appears in no report or message. The report's id
    depends on the order of the rows, so give the query an `order by`. PostgreSQL needs the extra
    `reducta[postgres]`.
    """
    _check_allowed(settings.url)
    url = _url(settings.url, reading)
    deadline = _Deadline()
    deadline.start()
    if url.get_backend_name() == "sqlite":
        engine = _sqlite(settings.url.folder / (url.database or ""), deadline)
    else:
        engine = _postgresql(url, reading, deadline)
    hidden = [settings.url.text, url.password, *map(str, url.query.values())]
    hidden += [url.username, url.host, url.database] if settings.url.variable else []
    secrets = [word for word in hidden if word]
    table = _fetch(engine, lambda _: settings.query, reading, deadline, secrets)
    return without_totals(reading, table, settings.totals)


class SqliteSettings(api.Settings):
    """Holds the settings of the source `sqlite`."""

    table: str | None = Field(None, description="The table to read, where there are several.")
    query: str | None = Field(None, description="One `select`, in place of a whole table.")
    totals: TotalsChoice = None


@api.source("sqlite", SqliteSettings, suffixes=(".sqlite", ".sqlite3", ".db"))
def file(reading: Reading, settings: SqliteSettings) -> RawTable:
    """Reads a table of a SQLite file, or runs a query on it. The file is never written to."""
    deadline = _Deadline()
    if settings.query:
        deadline.start()

    def whole_table(connection: Connection) -> str:
        listing = "select name, rootpage from sqlite_master where type in ('table', 'view')"
        is_stored = {name: bool(page) for name, page in connection.exec_driver_sql(listing)}
        names = sorted(name for name in is_stored if not name.startswith("sqlite_"))
        if not settings.table:
            # A virtual table, such as one of FTS5, keeps its index in tables named after it.
            owners = {name: _INDEX_TABLE.sub(r"\1", name) for name in names}
            names = [n for n in names if owners[n] == n or is_stored.get(owners[n], True)]
        wanted = [name for name in names if name.casefold() == (settings.table or name).casefold()]
        if len(wanted) == 1:
            if not is_stored[wanted[0]]:
                # A view or a virtual table has no stored rows, so reading it runs a query.
                deadline.start()
            quoted = connection.dialect.identifier_preparer.quote_identifier(wanted[0])
            return f"select * from {quoted}"
        if settings.table:
            help = api.suggest(settings.table, names, "its tables are")
            raise reading.fault(f"has no table `{settings.table}`", help=help)
        if not names:
            raise reading.fault("has no table")
        setting = f"table {api.quote(names[0])}"
        help = f"name one in the data block, as in `{setting}`"
        raise reading.fault(f"has the tables {api.listed(names)}", None, help, setting)

    engine = _sqlite(reading.file, deadline)
    table = _fetch(engine, lambda c: settings.query or whole_table(c), reading, deadline, [])
    return without_totals(reading, replace(table, whole_file=False), settings.totals)


def _check_allowed(secret: Secret) -> None:
    """Refuses a database that the sandbox forbids. It has judged one from `env` already."""
    allowed = sandbox.current_policy()
    if allowed is None or secret.variable or secret.text in allowed.databases:
        return
    scheme, separated, rest = secret.text.partition(":///")
    file = rest if separated and scheme == "sqlite" else secret.text
    if re.search("://|[?%]", file):
        raise sandbox.not_allowed_error("this database", None)
    sandbox.check_path(secret.folder / file, file, None)


def _url(secret: Secret, reading: Reading) -> URL:
    from sqlalchemy import URL, make_url
    from sqlalchemy.exc import ArgumentError

    url = None
    if "://" not in secret.text and (secret.folder / secret.text).is_file():
        return URL.create("sqlite", database=secret.text)
    with suppress(ArgumentError, ValueError):
        url = make_url(secret.text)
    what = f"the address in {secret.variable}" if secret.variable else "the address"
    if url is None or url.get_backend_name() not in ("sqlite", "postgresql", "postgres"):
        raise reading.fault(f"{what} is not one of SQLite or PostgreSQL", help=_ADDRESS_HELP)
    if "@" in (url.host or ""):
        raise reading.fault(f"{what} has a second `@`", help="in a password, write it as `%40`")
    if not secret.variable and (url.password or any("password" in name for name in url.query)):
        help = 'reports keep the spec, so put the address in a variable: `sql(env("DB_URL"), …)`'
        raise reading.fault("a password must not stand in a spec", help=help)
    return url


def _sqlite(path: Path, deadline: _Deadline) -> Engine:
    from sqlalchemy import NullPool, create_engine, event

    def connect() -> sqlite3.Connection:
        connection = sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)
        # Python handles signals only while it runs Python code, so this call also lets Ctrl-C in.
        # When it returns true or raises, SQLite ends the query with SQLITE_INTERRUPT.
        connection.set_progress_handler(deadline.has_passed, _SQLITE_STEPS_BETWEEN_CHECKS)
        return connection

    engine = create_engine("sqlite://", creator=connect, poolclass=NullPool)

    @event.listens_for(engine, "before_cursor_execute")
    def only_read(_: Connection, cursor: sqlite3.Cursor, *__: Any) -> None:
        # A read-only file still lets `attach` and `vacuum into` write others.
        cursor.connection.set_authorizer(
            lambda action, *_: sqlite3.SQLITE_OK if action in _ALLOWED else sqlite3.SQLITE_DENY
        )

    return engine


def _postgresql(url: URL, reading: Reading, deadline: _Deadline) -> Engine:
    from sqlalchemy import NullPool, create_engine, event

    try:
        # A server-side cursor takes a single query, so none can end the read-only transaction.
        engine = create_engine(
            url.set(drivername="postgresql+psycopg"),
            poolclass=NullPool,
            connect_args={
                "connect_timeout": url.query.get("connect_timeout", CONNECT_SECONDS),
                # Without this, a database in SQL_ASCII gives bytes in place of text.
                "client_encoding": url.query.get("client_encoding", "utf8"),
            },
            execution_options={"postgresql_readonly": True},
        )
    except ImportError:
        help = "install Reducta with the extra `postgres`"
        raise reading.fault("the driver for PostgreSQL is missing", help=help) from None

    event.listen(engine, "connect", _load_infinite_dates_as_missing)

    @event.listens_for(engine, "engine_connect")
    def limit_time(connection: Connection) -> None:
        if deadline.seconds is not None:
            milliseconds = math.ceil(1000 * deadline.seconds)
            connection.exec_driver_sql(f"set local statement_timeout = {milliseconds}")

    return engine


def _load_infinite_dates_as_missing(connection: Any, _: object) -> None:
    """Makes psycopg give None for `infinity`, for which Python has no date."""
    from psycopg.types.datetime import DateLoader, TimestampLoader, TimestamptzLoader

    loaders = {"date": DateLoader, "timestamp": TimestampLoader, "timestamptz": TimestamptzLoader}
    for name, loader in loaders.items():

        def load(self: Any, data: bytes, loader: Any = loader) -> object:
            return None if bytes(data).endswith(b"infinity") else loader.load(self, data)

        connection.adapters.register_loader(name, type("FiniteLoader", (loader,), {"load": load}))


def _numbered(
    rows: Iterable[Sequence[object]], deadline: _Deadline
) -> Iterator[tuple[int, Sequence[object]]]:
    """Numbers the rows, and stops at the deadline, which a server applies only to each batch."""
    for number, row in enumerate(rows, 1):
        if deadline.has_passed():
            raise deadline.error()
        yield number, row


def _fetch(
    engine: Engine,
    statement: Callable[[Connection], str],
    reading: Reading,
    deadline: _Deadline,
    hidden: list[str],
) -> RawTable:
    from sqlalchemy.exc import SQLAlchemyError

    doing = "cannot open the database"
    try:
        with engine.connect() as connection:
            doing, text = "the query failed", statement(connection).strip().rstrip(";")
            if not _SELECT.match(text):
                raise reading.fault("the query must be one `select`; the database is only read")
            options = {"no_parameters": True, "stream_results": True}
            with connection.exec_driver_sql(text, execution_options=options) as result:
                return table_from_values(reading, list(result.keys()), _numbered(result, deadline))
    except (SQLAlchemyError, sqlite3.Error, ValueError) as error:
        if deadline.has_passed():
            raise deadline.error() from None
        cause = getattr(error, "orig", error)
        if getattr(cause, "sqlite_errorcode", None) == sqlite3.SQLITE_INTERRUPT:
            raise KeyboardInterrupt from None
        reason = str(cause).strip().partition("\n")[0]
    # Raised out here, the error has no cause attached that could hold the address.
    forms = {form for word in hidden for form in (word, quote_plus(word))}
    for word in sorted(forms, key=len, reverse=True):
        reason = re.sub(rf"(?<!\w){re.escape(word)}(?!\w)", "***", reason)
    raise reading.fault(f"{doing}: {reason}")
