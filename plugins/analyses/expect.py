"""Declares the analysis `expect`: conditions that must hold, for a pipeline to gate on."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Literal

from reducta.core import api
from reducta.core.api import PROJECT, RELEASE, Data, Field, Part, Result, Row, Term, fields, sql
from reducta.core.api.fields import FUNCTIONS, Call, Node, Scope, Setting, compile_condition


@dataclass(frozen=True)
class Expectation(api.CheckedValue):
    """Holds a condition, and the aggregates or earlier values in it that explain a failure."""

    term: Term
    figures: Sequence[Term]

    def identity(self) -> object:
        """Returns the condition, which decides the result."""
        return self.term


def _calls(node: Node) -> Iterator[Call]:
    """Yields the outermost calls of aggregates and of `previous`."""
    name = node.name.lower() if isinstance(node, Call) else ""
    if isinstance(node, Call) and (name not in FUNCTIONS or FUNCTIONS[name].aggregate):
        yield node
    else:
        yield from (call for child in node.children() for call in _calls(child))


def _expectations(setting: Setting, scope: Scope) -> list[Expectation]:
    def read(node: Node) -> Expectation:
        term = compile_condition(node, scope, aggregates=True)
        calls = {call.text: call for call in _calls(node)}.values()
        figures = [fields.compile_term(call, scope, aggregates=True) for call in calls]
        return Expectation(term, [f for f in figures if f.aggregate == term.aggregate])

    return fields.check_each(read, fields.flatten_lists(setting.values))


def _conjuncts(nodes: Sequence[Node]) -> Iterator[Node]:
    for written in nodes:
        node = fields.resolve_param(written)
        if isinstance(node, fields.Operation) and node.operator == "and":
            yield from _conjuncts(node.operands)
        else:
            yield written


def _filters(setting: Setting, scope: Scope) -> list[Term]:
    """Reads `where` as the conditions between its `and`s, since one on the project picks parts."""
    nodes = _conjuncts(fields.flatten_lists(setting.values))
    return fields.check_each(lambda node: compile_condition(node, scope), nodes)


class ExpectSettings(api.Settings):
    """Holds the settings of `expect`."""

    where: Annotated[list[Term], api.Reads(_filters, "a condition", fields.concatenate)] = Field(
        [], description="Look only at these rows."
    )
    that: Annotated[
        list[Expectation],
        api.Reads(_expectations, "a condition; may be repeated", fields.concatenate),
    ] = Field(description="What must hold: on every row or, with aggregates, in each part.")
    across: Literal["projects"] | None = Field(
        None, description="Take aggregates over all the parts together."
    )
    empty: Literal["fail", "pass"] = Field("fail", description="The outcome if there are no rows.")
    severity: Literal["error", "warn"] = Field(
        "error", description="With `warn`, a failure is reported but does not fail the run."
    )
    message: str | None = Field(
        None, description="What a failure means or asks for. It is said in place of the condition."
    )


FAILURES = api.Table(
    "Each failure. For a condition on rows, the columns of the input follow, and there is a "
    "`reason` only where it is not simply false.",
    {"condition": api.TEXT, "row": api.COUNT, "reason": api.TEXT},
)


def _input_columns(data: Data, settings: ExpectSettings) -> dict[str, Term]:
    """Returns the input's columns by their names in `failures`, the most telling first."""
    rowwise = [expected for expected in settings.that if not expected.term.aggregate]
    used = {key for expected in rowwise for key in expected.term.reads}
    columns = [c for c in data.columns if c.key not in (PROJECT, RELEASE)] if rowwise else []
    first = next((column for column in columns if column.type is api.Type.TEXT), None)
    columns.sort(key=lambda c: (c not in data.ids and c is not first, c.key not in used))
    taken = {*FAILURES.columns, *(column.name for column in columns)}
    renamed = {name: api.unique_name(name, taken) for name in FAILURES.columns}
    named = {renamed.get(column.name, column.name): column for column in columns}
    return named | {term.name: term for expected in rowwise for term in expected.figures}


def _tables(data: Data, settings: ExpectSettings) -> dict[str, api.Table]:
    used = {key for expected in settings.that for key in expected.term.reads}
    columns = dict(FAILURES.columns)
    if settings.message and len(settings.that) == 1:
        # The message is said in place of the condition.
        columns["condition"] = api.EXTRA_TEXT
    for index, (name, term) in enumerate(_input_columns(data, settings).items()):
        is_extra = index > 0 and term.key not in {*used, None} and term not in data.ids
        columns[name] = replace(api.Column.of(term), extra=is_extra)
    return {"failures": replace(FAILURES, columns=columns)}


def _query(data: Data, settings: ExpectSettings, expected: Expectation) -> sql.Query:
    """Returns a query for the values of aggregates, or else for the rows that break a condition."""
    kept = [term.sql for term in settings.where]
    holds = sql.named(expected.term.sql, "holds")
    if expected.term.aggregate:
        figures = [sql.named(term.sql, term.name) for term in expected.figures]
        return data.select([holds, sql.named(sql.count(), "rows"), *figures], sql.all_of(kept))
    broken = sql.negate(sql.call("coalesce", expected.term.sql, sql.literal(False)))
    values = [sql.column(PROJECT), sql.column(RELEASE), sql.column(api.ROW), holds]
    values += [term.sql for term in _input_columns(data, settings).values()]
    return data.select(values, sql.all_of([*kept, broken]), order=data.file_order)


@api.analysis(
    "expect",
    ExpectSettings,
    tables={"failures": FAILURES},
    shape=_tables,
    queries=lambda data, settings: [_query(data, settings, expected) for expected in settings.that],
    all_parts=True,
    gate=True,
)
def expect(data: Data, settings: ExpectSettings) -> Result:
    """Checks conditions on data or on results. A failure makes the run exit with status 1.

    A condition also fails on a missing value, on no rows (unless you say `empty pass`), and in a
    part that an earlier analysis had to skip. A `where` on `project` or `release` leaves whole
    parts out.
    """
    parts = _selected_parts(data, settings.where)
    skipped = {part: why for part, why in data.skipped_earlier.items() if part in parts}
    blocking = settings.severity == "error"
    rows: list[Row] = []
    findings = []
    for expected in settings.that:
        check = _check_parts if expected.term.aggregate else _check_rows
        analysed = [part for part in parts if part not in skipped]
        failures, evidence, figures = check(data, settings, expected, analysed)
        if skipped:
            failures += [_failure(part, f"it was skipped: {why}") for part, why in skipped.items()]
            evidence += f"; {api.listed(list(skipped))} could not be analysed"
        finding = api.Finding(
            _sentence(settings, expected, evidence, holds=not failures),
            "alert" if failures else "answer",
            figures={"failures": len(failures), **figures},
            rows={"failures": [{"condition": expected.term.name}]},
        )
        findings.append(finding)
        rows += [{**failure, "condition": expected.term.name} for failure in failures]
    return Result({"failures": rows}, findings, passed=not rows, blocking=blocking)


def _sentence(settings: ExpectSettings, expected: Expectation, evidence: str, holds: bool) -> str:
    condition, is_blocking = api.coded(expected.term.name), settings.severity == "error"
    if holds:
        return f"Holds: {condition} ({evidence})."
    if not settings.message:
        return f"{'Fails' if is_blocking else 'Warning, not met'}: {condition} ({evidence})."
    if len(settings.that) > 1:
        evidence = f"{condition}, {evidence}"
    message = settings.message.strip().removesuffix(".")
    return f"{'Fails' if is_blocking else 'Warning'}: {message} ({evidence})."


def _selected_parts(data: Data, where: Sequence[Term]) -> list[Part]:
    tests = [term.sql for term in where if term.sources and term.sources <= {PROJECT, RELEASE}]
    if not tests:
        return data.parts
    rows = [(part.project, part.release) for part in data.parts]
    listing = data.dataset.database.listing(["VARCHAR", "VARCHAR"], rows)
    named = [sql.named(sql.column("c0"), PROJECT), sql.named(sql.column("c1"), RELEASE)]
    query = sql.select([sql.everything()], sql.select(named, listing), sql.all_of(tests))
    return [Part(*row) for row in data.rows(query)]


def _failure(part: Part | None, reason: str | None) -> Row:
    return {PROJECT: part and part.project, RELEASE: part and part.release, "reason": reason}


def _check_rows(
    data: Data, settings: ExpectSettings, expected: Expectation, _: Sequence[Part]
) -> tuple[list[Row], str, dict[str, float]]:
    kept = sql.all_of(term.sql for term in settings.where)
    (total,) = data.row(data.select([sql.count()], kept))
    if not total:
        nothing = f"there are no {data.noun.plural} to check"
        return [_failure(None, nothing)] if settings.empty == "fail" else [], nothing, {"rows": 0}
    inputs = _input_columns(data, settings)
    failures: list[Row] = [
        {
            **_failure(Part(project, release), "a value is missing" if holds is None else None),
            "row": row,
            **dict(zip(inputs, values, strict=True)),
        }
        for project, release, row, holds, *values in data.rows(_query(data, settings, expected))
    ]
    rows = data.noun.counted(total)
    if not failures:
        return [], f"{rows} checked", {"rows": total}
    unknown = sum(bool(failure["reason"]) for failure in failures)
    evidence = f"broken on {len(failures):,} of {rows}"
    if settings.message:
        some = f"{len(failures):,} of " if len(failures) < total else ""
        evidence = f"this applies to {some}{rows}"
    if unknown:
        evidence += f", {unknown:,} for a missing value"
    key = next((name for name, term in inputs.items() if term in data.ids), None)
    labels = (api.as_label(row[key]) for row in failures if key and row[key] is not None)
    # A message is repeated in the alert on each row, where the names of other rows would mislead.
    if not settings.message and (ids := list(dict.fromkeys(map(api.fenced, labels)))):
        evidence += f": {api.listed(ids, 3)}"
    return failures, evidence, {"rows": total}


def _check_parts(
    data: Data, settings: ExpectSettings, expected: Expectation, parts: Sequence[Part]
) -> tuple[list[Row], str, dict[str, float]]:
    groups: list[Part | None] = [None] if settings.across or not parts else [*parts]
    failures, evidence_by_part = [], {}
    for part in groups:
        holds, rows, *values = data.row(_query(replace(data, part=part), settings, expected))
        figures = {term.name: value for term, value in zip(expected.figures, values, strict=True)}
        text = ", ".join(f"{name} is {_format_value(value)}" for name, value in figures.items())
        nothing = f"there are no {data.noun.plural} to check"
        evidence_by_part[part] = text if rows or holds is not None else nothing
        if not holds and (rows or settings.empty == "fail"):
            failures.append((part, evidence_by_part[part]))
    numbers: dict[str, float] = {"parts": len(groups)}
    if len(groups) == 1:
        evidence = evidence_by_part[groups[0]]
        numbers = {name: value for name, value in figures.items() if isinstance(value, int | float)}
    elif failures:
        examples = "; ".join(f"in {part}, {why}" for part, why in failures[:3])
        evidence = f"broken in {len(failures)} of {len(groups)} parts: {examples}"
    else:
        evidence = f"in all {len(groups)} parts"
    return [_failure(part, why) for part, why in failures], evidence, numbers


def _format_value(value: object) -> str:
    """Formats a figure, in full if only a rounding error separates it from a short one."""
    if isinstance(value, float) and 0 < abs(value - round(value, 6)) < 1e-12:
        return repr(value)
    if value is None or isinstance(value, float | int):
        return api.figure(value, 6)
    return api.as_label(value)
