"""Runs the analyses of a plan in order, and gathers their results into a report."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path, PurePath

from reducta.core import sql
from reducta.core.analysis.data import Data
from reducta.core.data.dataset import Dataset
from reducta.core.errors import errors_at
from reducta.core.parallel.tasks import TaskRunner
from reducta.core.plan.plan import Plan, Step
from reducta.core.plugin.versions import versions
from reducta.core.results import report
from reducta.core.results.archive import Cache, CacheEntry
from reducta.core.results.finding import Finding, as_finding
from reducta.core.run.identity import CacheKeys
from reducta.core.schema.terms import PROJECT, RELEASE
from reducta.spec.diagnostics import Code, listed, make_error


def run_plan(plan: Plan, tasks: TaskRunner, cache: Cache | None = None) -> report.Report:
    """Runs every analysis of a plan, and returns the report.

    Args:
        plan: The plan, whose data must still be open.
        tasks: Runs the heavy work, and shows progress.
        cache: Holds analyses that need not be computed again, and receives the others.
    """
    keys = CacheKeys(plan)
    try:
        report_id = keys.report_id()
    except OSError as error:
        raise make_error(Code.FILE, f"{error.filename} went away while it was read") from error
    finished: dict[str, CacheEntry] = {}
    analyses: dict[str, report.AnalysisReport] = {}
    for name, step in plan.steps.items():
        key = keys.key_of(name)[:16]
        entry = cache.recall(key) if cache else None
        with errors_at(step.span, f"the {step.plugin.name} `{name}`"):
            if entry is None:
                entry = _run(step, _input_of(step, tasks, finished))
                if cache and not plan.changed_files():
                    cache.remember(key, entry)
            for table, output in step.outputs.items():
                if result_data := plan.result_data.get(output.name):
                    result_data.load(entry.analysis.tables[table], entry.idle)
        finished[name] = entry
        place = {"file": _spec_path(step), "line": step.span.line}
        identity = {"key": key, "causes": keys.causes(name)}
        dependencies = keys.dependencies(name)
        stands_on = [earlier for earlier in analyses if earlier in dependencies]
        shown = {**step.presentation.model_dump(), "stands_on": stands_on}
        analyses[name] = entry.analysis.model_copy(update=identity | place | shown)
    sources = {(PurePath(source.name).name, source.text): None for source in plan.program.prefixes}
    return report.Report(
        id=report_id,
        title=plan.title,
        passed=all(analysis.passed or not analysis.blocking for analysis in analyses.values()),
        goal=plan.goal.model_dump(exclude_defaults=True),
        analyses=analyses,
        data={name: _describe_data(data) for name, data in plan.datasets.items()},
        warnings=[warning.message for warning in plan.warnings],
        params=plan.program.written_params(),
        specs=[report.SpecReport(name=name, text=text) for name, text in sources],
        versions=versions(),
        earlier=dict(plan.earlier),
    )


def _input_of(step: Step, tasks: TaskRunner, finished: Mapping[str, CacheEntry]) -> Data:
    """Returns what an analysis is given, including what it may know of those that ran before."""
    return Data(
        step.data,
        replace(tasks, progress=lambda label, n: tasks.progress(f"{step.name}: {label}", n)),
        skipped_earlier={
            part: why for name in step.data.earlier_analyses for part, why in finished[name].skipped
        },
        referenced_tables={
            name: finished[name].analysis.tables for name in step.needs if name in finished
        },
    )


def _run(step: Step, data: Data) -> CacheEntry:
    plugin, outputs = step.plugin, step.outputs
    if plugin.all_parts:
        result = plugin.function(data, step.settings)
    else:
        result = data.each(lambda part: plugin.function(part, step.settings))
    findings = [as_finding(finding) for finding in result.findings]
    mentioned = set(result.tables).union(*(finding.rows for finding in findings))
    if highlight := result.highlight:
        mentioned.add(highlight.table)
    if unknown := mentioned - outputs.keys():
        raise ValueError(f"it gave tables that it does not declare: {sorted(unknown)}")
    analysis = report.AnalysisReport(
        kind=plugin.name,
        on=", ".join(step.data.needs) if step.stacks_inputs else step.data.name,
        key="",
        gate=plugin.gate,
        passed=result.passed,
        blocking=result.blocking,
        findings=[finding.text for finding in findings],
        finding_details=[_as_reported(finding, step) for finding in findings],
        notes=result.notes,
        tables={name: outputs[name].report_rows(result.tables.get(name, ())) for name in outputs},
        layouts={name: output.layout for name, output in outputs.items()},
        charts=result.charts,
        model=result.model,
        highlight=outputs[highlight.table].report_highlight(highlight) if highlight else None,
        sql=[sql.laid_out(query) for query in step.queries],
    )
    skipped = [(part, why.message) for part, why in result.skipped.items()]
    return CacheEntry(analysis=analysis, skipped=skipped, idle=result.idle)


def _as_reported(finding: Finding, step: Step) -> Finding:
    """Returns a finding whose `rows` have the column names and the plain values of the report."""
    rows = {
        table: [step.outputs[table].report_filter(values) for values in filters]
        for table, filters in finding.rows.items()
    }
    return finding.model_copy(update={"rows": rows})


def _spec_path(step: Step) -> str:
    """Returns the spec's path from the current folder, or only its name if it is elsewhere."""
    source = step.span.source
    path = (source.folder / PurePath(source.name).name).absolute()
    is_within = path.is_relative_to(Path.cwd()) and not source.name.startswith("std:")
    return PurePath(os.path.relpath(path)).as_posix() if is_within else path.name


def view_definitions(data: Dataset) -> list[str]:
    """Returns the SQL statements that make a data set from the cells of its sources.

    Args:
        data: The data set.
    """
    return [
        f"CREATE VIEW {sql.render(relation)} AS\n{sql.laid_out(query)}"
        for relation, query in data.steps
    ]


def _duplicate_input_notes(data: Dataset) -> list[str]:
    names_by_content: dict[str, list[str]] = {}
    for source in data.inputs:
        names_by_content.setdefault(source.fingerprint, []).append(source.name)
    duplicates = [names for names in names_by_content.values() if len(names) > 1]
    return [f"{listed(names)} are the same, and each counts" for names in duplicates]


def _describe_data(data: Dataset) -> report.DataReport:
    part = [sql.column(PROJECT), sql.column(RELEASE)]
    counts = data.database.rows(sql.select([*part, sql.count()], data.relation, by=part))
    rows = {(project, release): count for project, release, count in counts}
    return report.DataReport(
        rows=sum(rows.values()),
        columns={c.name: c.type for c in data.schema if c.key not in (PROJECT, RELEASE)},
        parts=[
            report.PartReport(
                project=p.project, release=p.release, rows=rows.get((p.project, p.release), 0)
            )
            for p in data.parts
        ],
        inputs=[
            report.InputReport(
                name=source.name,
                sha256=source.fingerprint,
                notes=[*source.notes],
                caption=source.caption,
                alerts=[*source.alerts],
            )
            for source in data.inputs
        ],
        notes=[*data.notes(), *_duplicate_input_notes(data)],
        sql=view_definitions(data),
        noun=(noun.singular, noun.plural) if (noun := data.vocabulary.noun) else None,
    )
