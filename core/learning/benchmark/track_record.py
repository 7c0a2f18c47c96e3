"""Measures a technique's track record, which `evidence/track_record.py` puts into words."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence

import numpy as np

from reducta.core.learning.arrays import Floats, Mask
from reducta.core.learning.benchmark.parts import BenchmarkResult
from reducta.core.learning.benchmark.results import ResampleResult, mean_of_defined
from reducta.core.learning.evidence.track_record import TestedOn
from reducta.core.schema.parts import Part


def faulty_in_top_tenth(scores: Floats, faulty: Mask) -> float:
    """Returns how many faulty rows are among the tenth with the highest scores.

    Rows that tie across the cut count in proportion, so the order of the file has no effect.

    Args:
        scores: The score of each row.
        faulty: Whether each row is faulty.
    """
    _, groups, sizes = np.unique(-scores, return_inverse=True, return_counts=True)
    found = np.bincount(groups, faulty).cumsum()
    return float(np.interp(len(scores) / 10, [0, *sizes.cumsum()], [0, *found]))


def part_track_record(result: ResampleResult) -> dict[str, float]:
    """Returns the figures that are defined for one technique in one part.

    Args:
        result: The technique's predictions there.
    """
    if result.folds.task.experiment.amounts:
        return _relative_errors(result)
    lists = [tested for tested, _ in result.repeats]
    if result.folds.scored_by_fold:
        lists = [tested for tested in result.predictions if tested]
    if not (faulty := sum(int(tested.actual.sum()) for tested in lists)):
        return {}
    record = {"top_tenth": sum(faulty_in_top_tenth(t.score, t.actual) for t in lists) / faulty}
    if by_size := [faulty_in_top_tenth(t.size, t.actual) for t in lists if t.size is not None]:
        record["largest_tenth"] = sum(by_size) / faulty
    return record


def _relative_errors(result: ResampleResult) -> dict[str, float]:
    for tested, _ in result.pooled:
        if (tested.actual > 0).all():
            errors = np.abs(tested.predicted - tested.actual) / tested.actual
            half, most = np.quantile(errors, [0.5, 0.9]).tolist()
            return {"mre_50": half, "mre_90": most}
    return {}


def overall_track_record(benchmark: BenchmarkResult, name: str) -> dict[str, float]:
    """Returns the mean of each figure over the projects, or over the releases of one.

    Args:
        benchmark: The results of all the parts.
        name: The technique.
    """
    records = {result: part_track_record(result) for result in benchmark.results(name)}

    def mean(figure: str) -> float:
        return mean_of_defined(benchmark.votes(name, lambda r: records[r].get(figure, math.nan)))

    figures = dict.fromkeys(figure for record in records.values() for figure in record)
    return {figure: mean(figure) for figure in figures}


def unseen_unit(spans: str, parts: Sequence[Part]) -> TestedOn:
    """Returns what a validation keeps from the model.

    Args:
        spans: What the experiment's folds span.
        parts: The parts of the data. Releases that are named by a date are snapshots.
    """
    if spans == "projects":
        return "projects"
    if spans == "part" or not all(part.release for part in parts):
        return "rows"
    are_dates = all(re.fullmatch(r"\d{4}-\d\d-\d\d", part.release or "") for part in parts)
    return "snapshots" if are_dates else "releases"
