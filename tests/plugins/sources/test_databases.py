"""SQLite, and a real PostgreSQL server whose address is in REDUCTA_TEST_POSTGRES."""

import os
import sqlite3
import traceback
import uuid
from contextlib import closing

import pytest
from sqlalchemy import make_url

import reducta
from reducta.core.sandbox import SandboxPolicy, sandboxed
from tests.support import needs, without_part

ROWS = [
    {"id": 1, "kind": "50% ui", "hours": 1.5, "opened": "2021-03-04"},
    {"id": 2, "kind": "a:b", "hours": None, "opened": "2021-04-05"},
]
FILL = "insert into {0} values (1, '50% ui', 1.5, '2021-03-04'), (2, 'a:b', null, '2021-04-05')"
MAKE = "create table {0} (id integer, kind text, hours numeric, opened date); " + FILL


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, bench, monkeypatch):
    """The name of a table, and a function that runs SQL beside the product."""
    table = f"t{uuid.uuid4().hex}"
    if request.param == "sqlite":
        url = "sqlite:///bugs.db"
        connection = sqlite3.connect(bench.folder / "bugs.db", isolation_level=None)
        execute = connection.executescript
    else:
        import psycopg

        url = needs(
            "a PostgreSQL server (REDUCTA_TEST_POSTGRES)", os.environ.get("REDUCTA_TEST_POSTGRES")
        )
        connection = psycopg.connect(url, autocommit=True)
        execute = connection.execute
    monkeypatch.setenv("DB_URL", url)
    with closing(connection):
        execute(MAKE.format(table))
        yield table, execute
        execute(f"drop table {table}")


def run(bench, query, address='env("DB_URL")', **options):
    return bench.run(f'data bugs from sql({address}, "{query}")\ntable t on bugs', **options)


def test_a_query_is_a_data_set_whose_rows_decide_the_id(bench, database):
    table, execute = database
    query = f"select * from {table} where kind like '%' and kind <> ':x' order by id;"
    first = run(bench, query)
    assert without_part(first["t"].tables["rows"]) == ROWS
    assert first.data["bugs"].parts[0].project == "bugs"
    assert run(bench, query).id == first.id
    execute(f"update {table} set hours = 2 where id = 1")
    assert run(bench, query).id != first.id


@pytest.mark.parametrize(
    "query",
    [
        "delete from {0}",
        "select 1; commit; delete from {0}",
        "with gone as (delete from {0} returning *) select * from gone",
        "with x as (select 1) delete from {0}",
        "select * into copied from {0}",
        "vacuum into 'copy.db'",
    ],
)
def test_the_database_is_only_read(bench, database, query):
    table, _ = database
    assert "bugs: " in bench.fault(run, bench, query.format(table))
    assert len(run(bench, f"select * from {table}")["t"].tables["rows"]) == 2
    assert not (bench.folder / "copy.db").exists()


def test_a_bad_query_gives_the_databases_reason(bench, database):
    assert (
        "absent"
        in bench.fault(run, bench, f"select absent from {database[0]}").partition("x.reducta")[0]
    )


@pytest.mark.parametrize("database", ["postgresql"], indirect=True)
def test_a_function_cannot_write_either(bench, database):
    table, execute = database
    execute(
        f"create function pg_temp_{table}() returns int as 'delete from {table} returning 1' "
        "language sql"
    )
    assert "read-only" in bench.fault(run, bench, f"select pg_temp_{table}()")


@pytest.mark.parametrize("database", ["postgresql"], indirect=True)
def test_postgresqls_own_types(bench, database):
    query = (
        "select array['a', null] l, true b, 'NaN'::numeric n, interval '90 min' i, timestamptz "
        "'2021-03-04 10:00+02' t"
    )
    assert without_part(run(bench, query)["t"].tables["rows"]) == [
        {"l": ["a"], "b": True, "n": None, "i": 1.5, "t": "2021-03-04 08:00:00"}
    ]


@pytest.mark.parametrize("database", ["postgresql"], indirect=True)
def test_infinite_dates_are_missing(bench, database):
    query = "select 1 n, date 'infinity' a, timestamp '-infinity' b, timestamptz 'infinity' c"
    assert without_part(run(bench, query)["t"].tables["rows"]) == [
        {"n": 1, "a": None, "b": None, "c": None}
    ]


@pytest.mark.parametrize("database", ["postgresql"], indirect=True)
def test_a_database_in_sql_ascii(bench, database, monkeypatch):
    name, execute = database
    execute(f"create database {name} encoding 'SQL_ASCII' locale 'C' template template0")
    url = make_url(os.environ["DB_URL"]).set(database=name)
    monkeypatch.setenv("DB_URL", url.render_as_string(hide_password=False))
    try:
        assert run(bench, "select 'Größe' word")["t"].tables["rows"][0]["word"] == "Größe"
    finally:
        execute(f"drop database {name}")


@pytest.mark.parametrize("database", ["postgresql"], indirect=True)
def test_the_secret_reaches_no_report_log_or_output(bench, database):
    url = make_url(os.environ["DB_URL"])
    report = run(bench, f"select * from {database[0]}", store=".reducta")
    texts = [reducta.render(report, format) for format in ("terminal", "json", "html")]
    texts += [
        reducta.explain("x.reducta"),
        *(path.read_text() for path in bench.folder.rglob("*.json")),
    ]
    assert not [text for text in texts if url.password in text or url.host in text]


@pytest.mark.parametrize("database", ["postgresql"], indirect=True)
@pytest.mark.parametrize("password", ["wr0ng-w0rd", "wr0ng@w0rd"])
def test_the_secret_reaches_no_error(bench, database, monkeypatch, password):
    url = make_url(os.environ["DB_URL"])
    monkeypatch.setenv("DB_URL", os.environ["DB_URL"].replace(url.password, password))
    with pytest.raises(reducta.ReductaError) as caught:
        run(bench, "select 1")
    text = "".join(traceback.format_exception(caught.value))
    assert "authentication failed" in text or "%40" in text
    assert not [word for word in ("wr0ng", "w0rd", url.host, url.username) if word in text]


def test_a_password_in_a_spec_is_refused_and_not_echoed(bench):
    message = bench.fault(run, bench, "select 1", '"postgresql://me:hunter2@/absent"')
    assert "a password must not stand in a spec" in message
    assert "hunter2" not in message


def test_an_address_that_is_unset_or_of_another_kind(bench, monkeypatch):
    monkeypatch.delenv("DB_URL", raising=False)
    assert "the environment variable DB_URL is not set" in bench.fault(run, bench, "select 1")
    monkeypatch.setenv("DB_URL", "just-a-token")
    message = bench.fault(run, bench, "select 1")
    assert "is not one of SQLite or PostgreSQL" in message
    assert "just-a-token" not in message


def test_a_sqlite_file_is_a_source_and_is_never_made_or_changed(bench):
    path = bench.folder / "odd #name?.sqlite"
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(MAKE.format("a").replace("null", "'n/a'"))
        assert bench.rows(path) == ROWS
        connection.executescript("create table b (x)")
    before = path.read_bytes()
    assert 'as in `table "a"`' in bench.fault(bench.rows, path)
    assert bench.rows(path, data='table "A"') == ROWS
    assert path.read_bytes() == before
    assert "cannot open the database" in bench.fault(
        run, bench, "select 1", '"sqlite:///absent.db"'
    )
    assert not (bench.folder / "absent.db").exists()


@pytest.mark.quick_cases(1)
@pytest.mark.parametrize("selected", ["max(i)", "i"], ids=["one row", "endless rows"])
def test_the_confines_can_stop_an_endless_query(bench, database, selected):
    numbers = "with recursive n(i) as (select 1 union all select i + 1 from n)"
    with sandboxed(SandboxPolicy(None, ["DB_URL"], query_seconds=1)):
        assert len(run(bench, f"select * from {database[0]}")["t"].tables["rows"]) == 2
        message = bench.fault(run, bench, f"{numbers} select {selected} from n")
    assert "error[E404]: the query was stopped after 1 s" in message


def test_where_no_query_may_run_only_a_stored_table_is_read(bench):
    path = bench.folder / "d.db"
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(MAKE.format("a") + "; create view v as select * from a")
    with sandboxed(SandboxPolicy(None, query_seconds=0)):
        assert bench.rows(path, data='table "a"') == ROWS
        for setting in ('table "v"', 'query "select * from a"'):
            assert "the query is not run" in bench.fault(bench.rows, path, data=setting)
        assert "the query is not run" in bench.fault(run, bench, "select 1", '"d.db"')


def test_a_gate_passes_on_a_query_with_no_rows_and_fails_once_it_has_one(bench, database):
    table, execute = database
    spec = f"""
        data blockers from sql(env("DB_URL"), "select * from {table} where kind = 'blocker'")
        expect none on blockers {{ that count(*) == 0 }}
        expect recent on blockers {{ that opened > "2022-01-01"; empty pass }}
    """
    assert bench.run(spec).passed
    execute(f"update {table} set kind = 'blocker' where id = 1")
    assert not any(gate.passed for gate in bench.run(spec).analyses.values())
