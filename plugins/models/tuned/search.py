"""Validates candidates on inner folds of the training rows, and chooses the best."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from reducta.core.api import Choice, Index, Predictions, Threshold, Undefined
from reducta.core.learning.arrays import Floats
from reducta.core.learning.folds import inner_splits
from reducta.core.learning.matrix import sizes_in_lines
from reducta.core.learning.pipeline import (
    Pipeline,
    PipelineFitter,
    PipelineSpec,
    TrainingRows,
    Tuning,
)
from reducta.core.learning.resampling import mean_distances
from reducta.core.learning.transfer import rows_of_parts
from reducta.plugins.models.tuned.settings import TunedSettings, with_threshold


def search(
    settings: TunedSettings,
    spec: PipelineSpec,
    rows: TrainingRows,
    threshold: Threshold | None = None,
) -> Tuning:
    """Returns the best candidate, or the untuned learner if the rows are too few to tell.

    A candidate that fails, or whose metric is undefined, on a fold where another has a value is
    passed over. So all are judged on the same rows. If every fit fails, the first error is raised.

    Args:
        settings: The candidates, and how to search among them.
        spec: The technique, whose learner each candidate replaces in turn.
        rows: The training rows, before any transform.
        threshold: The threshold of each candidate that is given none.
    """
    metric, context = settings.metric, rows.context
    if metric.plugin.needs == "sizes" and context.size is None:
        raise ValueError(f"tuning by `{metric.name}` needs a `size` among the attributes")
    candidates = [with_threshold(c, threshold) for c in _tried(settings, context.seed)]
    pipelines = [replace(spec, learner=candidate) for candidate in candidates]
    X, classes = rows.X[:, list(spec.columns)], None if context.amounts else rows.y
    splits = inner_splits(X, classes, settings.folds, context.seed, rows.timeline, rows.groups)
    values = np.full((len(splits), len(candidates)), np.nan)
    errors: list[Exception] = []
    for of_fold, (train, test) in zip(values, splits, strict=True):
        tested = rows.subset(test)
        fitter = PipelineFitter(rows.subset(train), tested.X)
        for position, pipeline in enumerate(pipelines):
            try:
                of_fold[position] = _value(fitter, pipeline, tested, metric)
            except Exception as error:
                # A library may raise anything for arguments that it rejects, or for too few rows.
                errors.append(error.with_traceback(None))
    if errors and len(errors) == values.size:
        raise errors[0]
    values = values[~np.isnan(values).all(axis=1)]
    if not len(values) or np.isnan(values).any(axis=0).all():
        return Tuning(with_threshold(settings.candidates.untuned, threshold), None)
    means = values.mean(axis=0)
    best = np.nanargmax(means) if metric.plugin.best == "high" else np.nanargmin(means)
    return Tuning(candidates[best], float(means[best]))


def _tried(settings: TunedSettings, seed: int) -> list[Choice[Any]]:
    candidates = settings.candidates.candidates
    if settings.search == "grid":
        return candidates
    drawn = np.random.default_rng(seed).permutation(len(candidates))[: settings.trials]
    return [candidates[position] for position in sorted(drawn)]


def _value(
    fitter: PipelineFitter, spec: PipelineSpec, tested: TrainingRows, metric: Choice[Index]
) -> float:
    """Returns the metric of one candidate on one inner fold, or NaN if it has none."""
    pipeline = fitter.fit(spec) if metric.plugin.needs == "labels" else fitter.fit_scores(spec)
    scores, predicted = _predict(pipeline, tested.taking(spec.columns))
    if tested.context.amounts:
        guess = mean_distances(tested.y, fitter.rows.y)
        predictions = Predictions(tested.y, scores, predicted, guess=guess)
    else:
        predictions = Predictions(tested.y == 1, scores, predicted.astype(np.int8))
    if metric.plugin.needs == "sizes":
        lines = sizes_in_lines(tested.X[:, tested.context.size])
        predictions = replace(predictions, size=lines, priority=scores / lines)
    value = metric(predictions)
    return np.nan if isinstance(value, Undefined) else float(value)


def _predict(pipeline: Pipeline, tested: TrainingRows) -> tuple[Floats, Floats]:
    scores, predicted = np.empty((2, len(tested.y)))
    for part in rows_of_parts(tested.parts if pipeline.adapts else None, len(tested.y)):
        X = tested.X[part]
        scores[part], predicted[part] = pipeline.adapted_to(X).predict(X)
    return scores, predicted
