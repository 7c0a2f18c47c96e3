"""Runs a comparison: benchmarks the techniques, ranks them, and writes the result."""

from __future__ import annotations

import sys
from functools import lru_cache

from reducta.core.api import Data, Result, Unfit
from reducta.core.learning.benchmark import BenchmarkResult, PartResult, benchmark
from reducta.plugins.analyses.compare import answers, charts, findings, rows
from reducta.plugins.analyses.compare.across import AcrossParts
from reducta.plugins.analyses.compare.comparison import Comparison
from reducta.plugins.analyses.compare.settings import CompareSettings
from reducta.plugins.analyses.compare.tuning.findings import tuning_findings
from reducta.plugins.analyses.compare.tuning.rows import choice_rows, tuning_rows
from reducta.plugins.analyses.compare.within import WithinPart

MAX_PREDICTIONS = 1_000_000


def analyse(data: Data, settings: CompareSettings) -> Result:
    """Returns the result of a `compare` with these `settings` on all the parts of `data`.

    Args:
        data: The rows that the analysis is on.
        settings: The settings of the analysis.
    """
    try:
        validated = benchmark(data, settings.experiment)
    except Unfit as why:
        if not settings.optional:
            raise
        finding = f"No technique could be tested: {why.message}."
        return Result(findings=[finding], skipped=dict.fromkeys(data.parts, why))
    parts = [WithinPart(settings, part) for part in validated.parts]
    comparison = AcrossParts(settings, validated, parts) if len(parts) > 1 else parts[0]
    repeats, notes = _repeats_to_list(validated, settings)
    within_of = {within.part: within for within in parts}
    record_names = lru_cache(1)(rows.record_names)  # The parts of one task come together.
    tuned = tuning_rows(comparison)

    def tables_of(part: PartResult) -> rows.Tables:
        tables = rows.part_tables(within_of[part], record_names(part.task), repeats)
        if tuned:
            tables["tuning_folds"] = list(choice_rows(part))
        return {**tables, "technique_evidence": validated.technique_evidence(part)}

    result = validated.to_result(tables_of)
    result.tables |= rows.overall_tables(comparison)
    if tuned:
        result.tables["tuning"] = tuned
    remarks = findings.write_findings(comparison, result.tables, validated.warnings)
    if settings.optional and not validated.evidence.beyond_chance:
        # Weak evidence is expected here, and whatever uses the comparison says what follows.
        remarks = list(map(str, remarks))
    result.findings = [
        *answers.write_answers(data, comparison, result.tables),
        *remarks,
        *tuning_findings(tuned, settings.significance),
    ]
    result.highlight = answers.highlight(settings)
    result.charts = list(charts.draw_charts(comparison))
    places: list[tuple[str, Comparison]] = [("Within a part", within) for within in parts]
    if isinstance(comparison, AcrossParts):
        notes += comparison.notes()
        places.append((f"Across {comparison.noun}s", comparison))
    result.notes[:0] = [*notes, *comparison.ranking.notes(), *_unused_test_notes(settings, places)]
    return result


def _repeats_to_list(
    validated: BenchmarkResult, settings: CompareSettings
) -> tuple[int, list[str]]:
    """Returns how many repeats the table `predictions` lists, and any note on that."""
    folds = [fold for part in validated.parts for fold in part.folds.folds]
    total = sum(len(fold.test) for fold in folds) * len(settings.techniques)
    if settings.predictions == "auto" and total > MAX_PREDICTIONS and folds[-1].repeat > 1:
        note = f"`predictions` lists the first repeat; `predictions all` lists all {total:,} rows."
        return 1, [note]
    return {"none": 0, "first": 1}.get(settings.predictions, sys.maxsize), []


def _unused_test_notes(
    settings: CompareSettings, places: list[tuple[str, Comparison]]
) -> list[str]:
    """Says where the test that the spec asks for is not used, and why."""
    notes = []
    for where, comparison in places:
        if (asked := settings.test) and (used := comparison.ranking.test) is not asked:
            why = (
                "has too few scores to show anything"
                if comparison.allows(asked)
                else "is not sound"
            )
            notes.append(f"{where}, `{asked.name}` {why}, so `{used.name}` is used.")
    return list(dict.fromkeys(notes))
