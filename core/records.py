"""The rows behind a finding: any row of a report that has a condition in a column called `sql`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from reducta.core import sql
from reducta.core.data.dataset import Dataset
from reducta.core.data.parts import Part
from reducta.core.outputs import Output
from reducta.core.plan import Plan
from reducta.core.report import AnalysisReport, Report
from reducta.core.result import COUNT, Column, Table
from reducta.core.runner import layout_of
from reducta.core.terms import PROJECT, RELEASE, ROW, free_name
from reducta.core.view import Data
from reducta.core.wording import counted
from reducta.spec.diagnostics import Code, fault, listed, suggest

RECORDS = "records"


@dataclass(frozen=True)
class Item:
    analysis: str
    place: str
    """Such as `risk.rules:3`."""
    name: str
    part: Part | None
    condition: str


def _items(report: Report) -> list[Item]:
    found = []
    for name, analysis in report.analyses.items():
        for table, rows in analysis.tables.items():
            layout = analysis.layouts[table]
            own = [column for column in layout.key if column not in layout.part]
            if own and any(column.name == "sql" for column in layout.columns):
                found += [
                    Item(
                        name,
                        f"{name}.{table}:{number}",
                        str(row[own[0]]),
                        _part(row, layout.part),
                        row["sql"],
                    )
                    for number, row in enumerate(rows, 1)
                ]
    return found


def _part(row: dict[str, Any], columns: Sequence[str]) -> Part | None:
    project, release = (*(row[column] for column in columns), None, None)[:2]
    return Part(project, release, every_release=release is None) if project else None


def _loosely(name: str) -> str:
    """Whatever the spacing, the letter case, and the order of the parts of a key."""
    return ",".join(sorted(re.sub(r"\s", "", name).casefold().split(",")))


def find_items(report: Report, wanted: str) -> list[Item]:
    """The item of that place or name, in each part that has it."""
    items = _items(report)
    for same in (str.strip, _loosely):
        if found := [item for item in items if same(wanted) in (same(item.place), same(item.name))]:
            break
    else:
        near = suggest(wanted, [item.name for item in items[:5000]], "") or ""
        form = f"give a key, a rule, or a place such as `{items[0].place}`" if items else None
        help = near if near.startswith("did") else form
        raise fault(Code.CALL, f"the report {report.id} has no item or rule `{wanted}`", help=help)
    distinct: dict[tuple[str, Part | None, str], Item] = {}
    for item in found:
        distinct.setdefault((report[item.analysis].on, item.part, item.condition), item)
    if len({key[0] for key in distinct}) > 1 or len(
        {item.part for item in distinct.values()}
    ) < len(distinct):
        help = f"name one by its place: {listed([item.place for item in distinct.values()])}"
        raise fault(Code.CALL, f"`{wanted}` is in several tables", help=help)
    return list(distinct.values())


def list_records(plan: Plan, report: Report, items: Sequence[Item]) -> Report:
    """A report of one table, the rows. `plan` is that of the report's own spec."""
    _check_unchanged(plan, report)
    for step in plan.steps.values():
        for table, output in step.outputs.items():
            output.fill(report[step.name].tables.get(table, []))
    dataset = plan.steps[items[0].analysis].data
    terms = [column for column in dataset.schema if column.key not in (PROJECT, RELEASE)]
    number = free_name("row", {term.name for term in terms})
    columns = {number: COUNT, **{term.name: Column.of(term) for term in terms}}
    output = Output(
        "",
        "",
        Table("The records, by their row in their file.", columns, (number,)),
        dataset,
        {},
        set(),
    )
    values = [*map(sql.column, (PROJECT, RELEASE, ROW)), *(term.sql for term in terms)]
    rows: list[dict[str, Any]] = []
    findings = []
    for item in items:
        found = _matching(dataset, item, values)
        rows += [dict(zip((PROJECT, RELEASE, *columns), row, strict=True)) for row in found]
        where = f" in {item.part}" * (len(dataset.parts) > 1 and item.part is not None)
        findings.append(f"`{item.name}` matches {counted(len(found), 'row')}{where}.")
    listing = AnalysisReport(
        kind="table",
        on=dataset.name,
        key="",
        passed=True,
        blocking=True,
        findings=findings,
        notes=[],
        tables={"rows": output.rows(rows)},
        layouts={"rows": layout_of(output)},
        charts=[],
        sql=[item.condition for item in items],
    )
    return report.model_copy(
        update={
            "title": f"Records of {items[0].name}",
            "analyses": {RECORDS: listing},
            "passed": True,
        }
    )


def _matching(dataset: Dataset, item: Item, values: Sequence[sql.Sql]) -> list[tuple[Any, ...]]:
    try:
        condition = sql.parse_condition(item.condition)
    except ValueError as error:
        raise fault(Code.DATA, f"in {item.place}, {error}") from error
    data = Data(dataset, part=item.part)
    return data.rows(data.select(values, condition, order=data.file_order))


def _check_unchanged(plan: Plan, report: Report) -> None:
    help = "run the spec again, and ask the new report"
    texts = {source.text for source in plan.program.prefixes}
    if texts != {spec.text for spec in report.specs} or plan.datasets.keys() != report.data.keys():
        raise fault(
            Code.DATA, f"a file that the spec uses has changed since {report.id}", help=help
        )
    for name, data in plan.datasets.items():
        now = {(found.name, found.fingerprint) for found in data.inputs}
        if changed := now ^ {(found.name, found.sha256) for found in report.data[name].inputs}:
            names = listed(sorted({name for name, _ in changed}))
            raise fault(
                Code.DATA, f"{names} changed after the report {report.id} was made", help=help
            )
