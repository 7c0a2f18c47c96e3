"""Declares `untested` and its tables."""

from __future__ import annotations

from dataclasses import replace

from reducta.core import api
from reducta.core.api import COUNT, FLAG, NUMBER, TEXT, Data, Table, sql
from reducta.plugins.analyses.untested.settings import COVERAGE_COLUMNS, UntestedSettings

STATUSES = ("covered", "poorly covered", "not measured", "outdated", "nothing to run")

_FILE = replace(TEXT, marks="id")

TABLES = {
    "files": Table(
        "Each file that was looked up. `coverable` counts its lines, or its changed lines, that "
        "the report measures, and `uncovered` those of them that no test ran, of which "
        "`first_uncovered` names a few. The counts are missing if the file is `not measured`, or "
        "if the report is `outdated` for it. `needs_attention` is true for those files, and for "
        "the `poorly covered` ones.",
        {
            "file": _FILE,
            "risk": NUMBER,
            "status": replace(TEXT, levels=STATUSES),
            "coverable": replace(COUNT, extra=True),
            "uncovered": replace(COUNT, label="lines not run"),
            "coverage": api.HIGHER,
            "first_uncovered": replace(TEXT, label="at lines"),
            "needs_attention": replace(FLAG, extra=True),
        },
        key=("file",),
        same_rows=True,
    ),
    "lines": Table(
        "With the setting `lines`, each run of changed lines that no test ran.",
        {
            "file": _FILE,
            "line": replace(COUNT, marks="id"),
            "end_line": COUNT,
            "uncovered": COUNT,
            "why": replace(TEXT, marks="reason"),
        },
        key=("file", "line"),
        detail=True,
    ),
}


def _queries(data: Data, settings: UntestedSettings) -> list[sql.Sql]:
    """Returns a query for the files to look up, and one for the coverage of all files."""
    risk, lines = settings.risk, settings.lines
    terms = (settings.file, risk, lines)
    conditions = [sql.is_known(term.sql) for term in terms if term]
    if settings.where:
        conditions.append(settings.where.sql)
    order = [sql.ordered(risk.sql, True)] if risk else []
    files = data.select(
        [term.sql if term else sql.literal(None) for term in terms],
        sql.all_of(conditions),
        order=[*order, *data.file_order],
        limit=settings.top if risk else None,
    )
    report = settings.coverage.data
    if not all(report.columns.matching(name) for name in COVERAGE_COLUMNS):
        message = f"`{settings.coverage.name}` is not the coverage of files"
        help = 'read it with `coverage("coverage.xml")`, and without `rows: lines`'
        raise api.make_error(api.Code.UNKNOWN_COLUMN, message, help=help)
    return [files, report.select(report.columns.find(name).sql for name in COVERAGE_COLUMNS)]


@api.analysis("untested", UntestedSettings, tables=TABLES, queries=_queries)
def untested(data: Data, settings: UntestedSettings) -> api.Result:
    """Says which risky files, or which changed lines, the tests did not run.

    A file that the coverage report lacks is not measured, and is never taken for 0%. Neither is
    one of which the report has another version.
    """
    from reducta.plugins.analyses.untested.analysis import analyse

    files, coverage = map(data.rows, _queries(data, settings))
    return analyse(files, coverage, settings)
