"""Learned rules as SQL, and as `expect` statements: any row that has a condition in `sql`."""

from __future__ import annotations

import re
import textwrap
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import sqlglot
from sqlglot import exp

from reducta.core import sql
from reducta.core.report import Layout, Report
from reducta.core.terms import (
    CLEAN_LABELS,
    FAULTY_LABELS,
    PROJECT,
    RELEASE,
    Schema,
    Term,
    free_name,
)
from reducta.core.wording import counted
from reducta.reports import cells
from reducta.reports.junit import clipped
from reducta.spec.diagnostics import WIDTH, Code, Source, fault, printable
from reducta.spec.formatter import format_spec
from reducta.spec.syntax import quote, spell

_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f]")
_QUOTED = re.compile(r""""[^"]*"|'(?:[^']|'')*'""")


@dataclass(frozen=True)
class _Rule:
    place: str
    """Such as `risk.rules:3`."""
    on: str
    part: dict[str, str]
    """The project and release that it was learned on, where there are others."""
    row: dict[str, Any]
    about: str
    speaks_for: set[str]
    """`faulty`, `clean` or both; nothing where its table does not say."""

    @property
    def condition(self) -> sql.Sql:
        try:
            return sql.parse_condition(self.row["sql"])
        except ValueError as error:
            raise fault(Code.DATA, f"in {self.place}, {error}") from error


def render_sql(report: Report) -> str:
    """A query for each rule, which gives the rows that match it."""
    head = (
        f"The rules of Reducta report {report.id}, for DuckDB. Each query reads a table with the "
        "data set's name and columns, the derived ones too."
    )
    blocks = [_comment("--", head)]
    for rule in _rules(report):
        tables = [sql.render(sql.table(name)) for name in rule.on.split(", ")]
        stacked = " UNION ALL BY NAME ".join(f"SELECT * FROM {table}" for table in tables)
        tests = [sql.operate(sql.column(k), "==", sql.literal(v)) for k, v in rule.part.items()]
        where = _QUOTED.sub(_portable, sql.render(sql.all_of([*tests, rule.condition])))
        query = f"SELECT * FROM {f'({stacked})' if tables[1:] else tables[0]}\nWHERE {where};"
        blocks.append(f"{_comment('--', rule.about)}\n{query}")
    return "\n\n".join(blocks) + "\n"


def _portable(found: re.Match[str]) -> str:
    """A part's columns get their public names, and a string's control characters are spelled."""
    text = {f'"{PROJECT}"': '"project"', f'"{RELEASE}"': '"release"'}.get(found[0], found[0])
    if text.startswith("'") and _CONTROL.search(text):
        return "(" + _CONTROL.sub(lambda char: f"' || chr({ord(char[0])}) || '", text) + ")"
    return text


def render_spec(report: Report) -> str:
    """An `expect` for each rule, which fails on the rows that match it."""
    taken = {*report.analyses, *(w for spec in report.specs for w in re.findall(r"\w+", spec.text))}
    head = f"Gates from Reducta report {report.id}. Each fails on the rows that match its rule."
    blocks, clean = [_comment("#", head)], Counter[str]()
    columns = cache(lambda on: _columns(report, on))
    for rule in _rules(report):
        if rule.speaks_for == {"clean"}:
            clean[rule.place.partition(":")[0]] += 1
            continue
        name = free_name(re.sub(r"\W", "_", rule.place), taken)
        taken.add(name)
        try:
            statement = _expect(name, rule, columns(rule.on))
        except _Unwritable as error:
            statement = _comment("#", f"Left out, as a spec cannot hold {error}; the SQL has it.")
        blocks.append(f"{_comment('#', rule.about)}\n{statement}")
    for table, count in clean.items():
        blocks.append(
            _comment("#", f"Left out of {table}: {counted(count, 'rule')} for clean rows.")
        )
    return "\n\n".join(blocks) + "\n"


def _expect(name: str, rule: _Rule, columns: Mapping[str, str]) -> str:
    """A missing value matches no rule, but would fail a bare `that not (…)`."""
    part = " and ".join(f"{column} == {quote(value)}" for column, value in rule.part.items())
    lines = [
        f"expect {name} on {', '.join(map(_name, rule.on.split(', ')))} {{",
        *[f"where {part}"] * bool(part),
        f"that not coalesce({_written(rule.condition, columns)}, false)",
        *["severity warn"] * (len(rule.speaks_for) > 1),
        "}",
    ]
    if any(map(_CONTROL.search, lines)):
        raise _Unwritable("a control character")
    return format_spec(Source(name, "\n".join(lines))).rstrip("\n")


def _comment(mark: str, text: str) -> str:
    lines = textwrap.wrap(printable(text), WIDTH - len(mark) - 1, break_on_hyphens=False)
    return "\n".join(f"{mark} {line}".rstrip() for line in lines)


def _rules(report: Report) -> Iterator[_Rule]:
    """Those of the main tables or, where these have none, of the others."""
    tables = [
        (name, table, layout)
        for name, analysis in report.analyses.items()
        for table, layout in analysis.layouts.items()
        if any(column.name == "sql" for column in layout.columns) and not analysis.gate
    ]
    if not tables:
        help = "name a table that has a `sql` column, as in `--table risk.rules`"
        raise fault(Code.CALL, "there are no rules to export", help=help)
    for name, table, layout in [found for found in tables if not found[2].detail] or tables:
        on, rows = report[name].on, report[name].tables[table]
        inputs = [report.data[on]] if on in report.data else report.data.values()
        several = len({(p.project, p.release) for data in inputs for p in data.parts}) > 1
        for number, (row, sides) in enumerate(zip(rows, _sides(rows), strict=True), 1):
            part = zip(("project", "release"), (row[c] for c in layout.part), strict=False)
            own = {column: value for column, value in part if several and value is not None}
            if row["sql"]:
                place = f"{name}.{table}:{number}"
                yield _Rule(place, on, own, row, f"{place} ({_about(row, layout)})", sides)


def _about(row: dict[str, Any], layout: Layout) -> str:
    columns = [c.name for c in layout.columns if c.brief and not (c.extra or c.aside)]
    told = [name for name in columns if name not in layout.part and row[name] is not None]
    return "; ".join(f"{name}: {clipped(cells.shown(row[name]))}" for name in told)


def _sides(rows: list[dict[str, Any]]) -> list[set[str]]:
    """By its `points`, or by a `decision` where all are words for faulty and clean."""
    words = dict.fromkeys(CLEAN_LABELS, "clean") | dict.fromkeys(FAULTY_LABELS, "faulty")
    if all(isinstance(row.get("points"), int | float) for row in rows):
        return [{"faulty" if row["points"] > 0 else "clean"} for row in rows]
    labels = [re.split(" or |/", str(row.get("decision")).casefold()) for row in rows]
    known = all(label in words for found in labels for label in found)
    return [{words[label] for label in found if known} for found in labels]


def _columns(report: Report, on: str) -> dict[str, str]:
    """The names of the input's columns, by their names in SQL."""
    schema = Schema(())
    for name, type in report.data[on].columns.items() if on in report.data else ():
        schema = schema.add(Term.column(name, type, schema.free_key(name)))
    return {PROJECT: "project", RELEASE: "release"} | {str(c.key): c.name for c in schema}


class _Unwritable(Exception):
    pass


_GUARDED = ("ln", "log10", "log2", "exp", "sqrt")
# The compiler's SQL, and how a spec writes it. A bare letter stands for any value, and the first
# form that fits is taken. Casts and guards are dropped, since the compiler puts them back.
_FORMS = {
    "(epoch(b) - epoch(a)) / 86400": "days({a}, {b})",
    **{f"a {sign} b": f"{{a}} {sign} {{b}}" for sign in ("and", "or", "<", "<=", ">", ">=", "!=")},
    **{f"a {sign} b": f"{{a}} {sign} {{b}}" for sign in "+-*/%"},
    **{f"CASE WHEN _ THEN {f}(a) END": f"{f}({{a}})" for f in _GUARDED},
    **{f"{f}(a)": f"{f}({{a}})" for f in ("abs", "floor", "ceil", "round", "lower", "upper")},
    **{f"{f}(a)": f"{f}({{a}})" for f in ("length", "year", "quarter", "month", "day", "hour")},
    "a = b": "{a} == {b}",
    "a IS NULL": "{a} is null",
    "a IS NOT NULL": "{a} is not null",
    "NOT a": "not {a}",
    "-a": "-{a}",
    "(a)": "({a})",
    "isodow(a)": "weekday({a})",
    "round(a, b)": "round({a}, {b})",
    "contains(a, b)": "contains({a}, {b})",
    "prefix(a, b)": "starts_with({a}, {b})",
    "suffix(a, b)": "ends_with({a}, {b})",
    "a || b": "text({a}, {b})",
    "nullif(split_part(a, b, c), '')": "piece({a}, {b}, {c})",
    "list_filter(list_transform(string_split(a, b), _), _)": "split({a}, {b})",
    "list_position(_, a)": "{a}",
    "CASE WHEN _ THEN pow(a, b) END": "pow({a}, {b})",
    "CASE WHEN _ THEN TRY_CAST(a AS DOUBLE) END": "number({a})",
    "CASE WHEN a THEN b WHEN NOT _ THEN c END": "if({a}, {b}, {c})",
    "CASE WHEN a THEN b ELSE c END": "if(coalesce({a}, false), {b}, {c})",
    "regexp_replace(CAST(a AS VARCHAR), _, '')": "text({a})",
    "array_to_string(a, ', ')": "text({a})",
    "CAST(a AS VARCHAR)": "text({a})",
}
_WORDS = {"true", "false", "null", "not", "and", "or", "in", "is", "except", "on", "from"}


def _written(tree: sql.Sql, columns: Mapping[str, str]) -> str:
    """A condition or a value in the language of specs."""

    def each(*trees: sql.Sql) -> str:
        return ", ".join(_written(inner, columns) for inner in trees)

    match tree:
        case exp.Column():
            return _name(columns.get(tree.name, tree.name))
        case exp.Literal():
            return quote(tree.name) if tree.is_string else tree.name.removesuffix("e0")
        case exp.Boolean() | exp.Null():
            return sql.render(tree).lower()
        case exp.In():
            return f"{each(tree.this)} in [{each(*tree.expressions)}]"
        case exp.Coalesce():
            return f"coalesce({each(tree.this, *tree.expressions)})"
        case exp.Case() if tree.args["ifs"][1:] == [] and not tree.args.get("default"):
            if isinstance(value := tree.args["ifs"][0].args["true"], exp.Greatest | exp.Least):
                return f"{value.key}({each(value.this, *value.expressions)})"
        case exp.Cast() if tree.this.is_string and tree.to.is_type("timestamp", "timestampntz"):
            # Beside a column that is cut to its day, a date with no time stands for that day.
            by_day = any(
                isinstance(side, exp.Cast) and side.to.is_type("date")
                for side in (tree.parent or tree).iter_expressions()
            )
            return quote(tree.this.name.partition("T")[0] if by_day else tree.this.name)
    for pattern, form in _patterns():
        if (values := _fitted(pattern, tree)) is not None:
            values.pop("_", None)
            return form.format_map({letter: each(value) for letter, value in values.items()})
    if isinstance(tree, exp.Cast) or (isinstance(tree, exp.Nullif) and tree.expression.name == "0"):
        loose = isinstance(tree.this, exp.Binary | exp.Not | exp.In)
        return f"({each(tree.this)})" if loose else each(tree.this)
    raise _Unwritable(clipped(sql.render(tree), 60))


def _name(name: str) -> str:
    return quote(name, "`") if name in _WORDS else spell(name)


@cache
def _patterns() -> list[tuple[sql.Sql, str]]:
    return [(sqlglot.parse_one(text, dialect="duckdb"), form) for text, form in _FORMS.items()]


def _fitted(pattern: sql.Sql, tree: sql.Sql) -> dict[str, sql.Sql] | None:
    """What each letter of the pattern stands for, if the tree has its shape."""
    if isinstance(pattern, exp.Column):
        return {pattern.name: tree}
    if type(pattern) is not type(tree) or _plain(pattern) != _plain(tree):
        return None
    inner = [[*node.iter_expressions()] for node in (pattern, tree)]
    found = [_fitted(*pair) for pair in zip(*inner, strict=False)]
    if len(inner[0]) != len(inner[1]) or None in found:
        return None
    return {letter: value for each in found if each for letter, value in each.items()}


def _plain(node: sql.Sql) -> dict[str, object]:
    """What a node holds besides other nodes, such as a function's name."""
    return {
        key: value.lower() if isinstance(value, str) else value
        for key, value in node.args.items()
        if value and not isinstance(value, exp.Expr | list)
    }
