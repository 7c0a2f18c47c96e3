"""`previous(x)`: a value of the same row of the same table, in an earlier report."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from reducta.core import sql
from reducta.core.data.parts import counterparts
from reducta.core.expressions.operands import plain
from reducta.core.scope import Scope
from reducta.core.terms import PROJECT, RELEASE, Role, Term
from reducta.spec.diagnostics import Code, ReductaError, fault
from reducta.spec.syntax import Call, Name, Named, Node, Text

if TYPE_CHECKING:
    from reducta.core.data.dataset import Dataset
    from reducta.core.report import AnalysisReport

FORM = 'previous(x, label: "main")'
DOC = (
    "`x` in the same row of the report with that label, or else of the last one that passed. It is "
    "missing where there is none."
)


def previous(node: Call, scope: Scope, compile: Callable[[Node, Scope], Term]) -> Term:
    """Each column in the value is looked up in the earlier table, so aggregates work as well."""
    value, label = _arguments(node)
    if (data := scope.data) is None:
        raise ReductaError
    analysis, _, table = data.name.rpartition(".")
    if scope.around is None or data.needs != (analysis,) or data.steps:
        message = "`previous` reads the table of an analysis, and this is other data"
        help = "sum the data up in a `table`, and use `previous` in an `expect` on that"
        raise fault(Code.WRONG_TYPE, message, node.name_span, help)
    earlier = scope.around.previous(analysis, table, label)
    if earlier is None:
        which = f"labelled `{label}` " * bool(label)
        help = f"keep one with `reducta run --label {label}`" if label else "this run will be one"
        scope.warn(f"no earlier report {which}has `{data.name}`", node.span, help)
    schema = scope.columns()
    for name in {word.value for word in value.walk() if isinstance(word, Name)}:
        for column in schema.matching(name):
            if column.role is not Role.PART and column.key:
                found = _looked_up(column, data, earlier[analysis] if earlier else None, table)
                schema = schema.swap(column, found)
    return compile(value, replace(scope, schema=schema, around=None))


def _arguments(node: Call) -> tuple[Node, str | None]:
    match node.arguments:
        case (value,) if not isinstance(value, Named):
            return value, None
        case (value, Named(name="label", value=written)):
            if isinstance(label := plain(written), Text | Name):
                return value, label.value
    raise fault(
        Code.WRONG_TYPE, "these are not `previous`'s arguments", node.span, f"write `{FORM}`"
    )


def _looked_up(column: Term, data: Dataset, earlier: AnalysisReport | None, table: str) -> Term:
    keys = [data.schema.find(name) for name in data.key]
    rows = _rows(data, earlier, table, [*data.key, column.name]) if earlier else []
    types = ["VARCHAR", "VARCHAR", *(term.storage for term in (*keys, column))]
    # Its name stands in the SQL, and so brings its rows into the report's id.
    content = hashlib.sha256(json.dumps([types, rows]).encode()).hexdigest()[:16]
    values = [sql.named(sql.column(f"c{at}"), f"#was {at}") for at in range(len(types))]
    listing = sql.select(values, data.database.listing(types, rows))
    relation = data.database.define(f"previous {content}", listing)
    own = [sql.column(PROJECT), sql.column(RELEASE), *(term.sql for term in keys)]
    same = [sql.operate(sql.column(f"#was {at}"), "same", key) for at, key in enumerate(own)]
    found = sql.select([sql.column(f"#was {len(own)}")], relation, sql.all_of(same))
    name = f"previous({column.spelled})"
    return replace(column, sql=sql.scalar(found), key=None, formula=name, hazard=None)


def _rows(data: Dataset, earlier: AnalysisReport, table: str, names: list[str]) -> list[list[Any]]:
    """The earlier rows, under the parts that they now stand for. A key that recurs matches none."""
    if not set(names) <= {column.name for column in earlier.layouts[table].columns}:
        return []
    by_part = earlier.by_part(table)
    rows = []
    for part, before in counterparts(list(by_part), data.find_parts()).items():
        keyed: dict[str, list[list[Any]]] = {}
        for row in by_part[before]:
            cells = [row[name] for name in names]
            keyed.setdefault(json.dumps(cells[:-1]), []).append(cells)
        rows += [[part.project, part.release, *own[0]] for own in keyed.values() if len(own) == 1]
    return rows
