"""Says what validation promises of a model: the score to expect, and whether it beats chance."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import fmean

import numpy as np

from reducta.core.api import (
    Data,
    Experiment,
    Row,
    Unfit,
    Validation,
    sort_versions,
    written_choices,
)
from reducta.core.learning.benchmark import benchmark
from reducta.core.learning.benchmark.track_record import overall_track_record, unseen_unit
from reducta.core.learning.evidence.chance import TOO_FEW_ROWS, Evidence, combined_evidence
from reducta.core.learning.evidence.track_record import ESTIMATE_RECORD, RANKING_RECORD
from reducta.core.learning.persistence.model import ExpectedScore
from reducta.plugins.analyses.predict.history import TrainingParts
from reducta.plugins.analyses.predict.settings import FromComparison

ON_LATER_RELEASES = "next_release(train: all)"

Tables = Mapping[str, Sequence[Row]]


def validated_score(
    origin: FromComparison, tables: Tables, name: str, training: TrainingParts, data: Data
) -> tuple[ExpectedScore, Evidence]:
    """Returns what may be expected of a model, and its evidence against chance.

    Both come from the `compare`. But folds within a release flatter a model that is used on a
    later one, so a history of several releases is then validated again, forwards in time.

    Args:
        origin: The `compare`.
        tables: Its tables.
        name: The technique of it that is fitted.
        training: Which of its parts train the model.
        data: The rows of those parts.
    """
    experiment = origin.experiment
    spans, validation = experiment.spans, experiment.validation.label
    if not tables["best"]:
        label = experiment.indices[0].label
        return ExpectedScore(metric=label, validation=validation, within_parts=False), TOO_FEW_ROWS
    (best,) = tables["best"]
    (metric,) = (index for index in experiment.indices if index.label == best["metric"])
    score = ExpectedScore(metric=metric.label, validation=validation, within_parts=spans == "part")
    several = len({part.project for part in origin.history.parts}) > 1
    if several and not training.project and spans != "projects":
        return score, Evidence(None, "not tested: no validation across projects")

    # Folds within a release that does not train say nothing of this model.
    tested = training if spans == "part" else replace(training, later=())
    if tested.project or tested.later:
        rows = _rows_about(tables["ranking"], name, tested)
        records = _rows_about(tables["track_record"], name, tested)
    else:
        rows = [row for row in tables["overall"] if row["technique"] == name]
        records = [row for row in tables["overall_track_record"] if row["technique"] == name]
        score.behind_size = _is_behind_size(tables["baseline_tests"], name, metric.label)
    score.track_record = _mean_record(records)
    score.tested_on = unseen_unit(spans, origin.history.parts)
    values = [row["value"] for row in rows if row.get("value") is not None]
    score.value = fmean(values) if values else None
    rows = _rows_about(tables["technique_evidence"], name, tested)
    evidence = combined_evidence(rows, len(experiment.techniques))

    techniques = [technique for technique in experiment.techniques if technique.name == name]
    alone = replace(experiment, techniques=techniques, indices=[metric], baselines=())
    if spans == "part" and (forwards := _validate_forwards(alone, training.project, data)):
        score.validation, score.within_parts = ON_LATER_RELEASES, False
        score.value, evidence = forwards[0], _both(evidence, forwards[1])
        score.track_record, score.tested_on = forwards[2], unseen_unit("releases", data.parts)
        score.behind_size = False  # That was measured within the releases.

    if name != best["technique"]:
        score.expected = score.value
    elif score.value is not None and best["expected"] is not None:
        luck = best["value"] - best["expected"]
        score.expected = float(np.clip(score.value - luck, *metric.plugin.bounds))
    return score, evidence


def _rows_about(table: Sequence[Row], name: str, training: TrainingParts) -> list[Row]:
    """Returns the rows of a table of parts that are about one technique and the training parts."""
    later = {(part.project, part.release) for part in training.later}
    return [
        row
        for row in table
        if row["technique"] == name
        and training.project in (None, row["project"])
        and (row["project"], row.get("release")) not in later
    ]


def _is_behind_size(tests: Sequence[Row], name: str, metric: str) -> bool:
    return any(
        (row["technique"], row["baseline"], row["index"]) == (name, "size_only", metric)
        and row["statistic"] is not None
        and row["statistic"] <= 0
        for row in tests
    )


def _mean_record(rows: Sequence[Row]) -> dict[str, float]:
    """Returns the mean of each figure of a track record, over the rows that have it."""
    names = (*RANKING_RECORD, *ESTIMATE_RECORD)
    values = {name: [row[name] for row in rows if row.get(name) is not None] for name in names}
    return {name: fmean(known) for name, known in values.items() if known}


def _both(within: Evidence, forwards: Evidence) -> Evidence:
    """Requires both tests to pass. Only the first allows for the choice among techniques."""
    if within.p is None or forwards.p is None:
        return within
    method = f"{within.method}; and again on later releases, taking the higher p"
    return Evidence(max(within.p, forwards.p), method)


def _validate_forwards(
    experiment: Experiment, project: str | None, data: Data
) -> tuple[float, Evidence, dict[str, float]] | None:
    """Tests each release by those before it, for a score, its evidence and a track record."""
    parts = [part for part in data.dataset.parts if project in (None, part.project)]
    releases = [part.release for part in parts if part.release]
    ordered, unordered = sort_versions(releases, data.dataset.release_order)
    if len(ordered) < 2 or unordered or data.dataset.overlapping:
        return None
    (validation,) = written_choices(Validation, ON_LATER_RELEASES)
    try:
        result = benchmark(data, replace(experiment, validation=validation))
    except Unfit:
        return None
    name = experiment.techniques[0].name
    value = result.value(name, experiment.indices[0])
    return None if np.isnan(value) else (value, result.evidence, overall_track_record(result, name))
