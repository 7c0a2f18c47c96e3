"""Fits a technique on training rows: its transforms, its selector, its learner and its threshold.

A stage that several techniques have in common is fitted only once.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from reducta.core.learning import thresholds, transfer
from reducta.core.learning.arrays import Floats, Ints
from reducta.core.learning.declarations.experiment import TransformChain, scores_per_line
from reducta.core.learning.pipeline.model import ConstantModel, Pipeline, PipelineSpec
from reducta.core.learning.pipeline.rows import TrainingRows, context_after
from reducta.core.learning.temporal.timeline import Timeline
from reducta.core.plugin.roles import Classifier

FLOOR_SHARE = 0.01
"""No estimate is below this share of the smallest training amount, if that is positive."""


class PipelineFitter:
    """Fits pipelines on one set of rows, and remembers the stages that they may share.

    Args:
        rows: The training rows.
        scored_X: The attributes of the rows to be scored, for a transform that `sees_scored_rows`.
    """

    def __init__(self, rows: TrainingRows, scored_X: Floats | None = None) -> None:
        self.rows, self.scored_X = rows, scored_X
        self._transformed: dict[object, TrainingRows] = {}
        self._selected: dict[object, Ints] = {}

    def fit(self, spec: PipelineSpec) -> Pipeline:
        """Fits the pipeline of a `spec`, and learns its threshold from the same rows.

        Args:
            spec: The stages to fit, and their columns.
        """
        pipeline = self.fit_scores(spec)
        if pipeline.tuning:
            spec = replace(spec, learner=pipeline.tuning.learner)
        return replace(pipeline, threshold=self._learn_threshold(spec, pipeline))

    def fit_scores(self, spec: PipelineSpec, selected: Ints | None = None) -> Pipeline:
        """Fits a pipeline with no threshold, which is enough for its scores.

        Args:
            spec: The pipeline.
            selected: The columns to give the learner, in place of those that the selector picks.
                They are ignored after a transform that makes new columns, which differ by fit.
        """
        if tunes := spec.learner.plugin.tunes:
            tuning = tunes(spec, self.rows)
            pipeline = self.fit_scores(replace(spec, learner=tuning.learner), selected)
            return replace(pipeline, tuning=tuning)
        rows = self._transform(spec.columns, spec.transforms)
        changes_columns = any(hasattr(step, "sources_out_") for step in rows.transforms)
        if changes_columns and scores_per_line(spec.learner) and rows.context.size is None:
            raise ValueError(f"`{spec.learner.name}` needs the size, which a transform has dropped")
        if selected is None or changes_columns:
            if spec.selection_key not in self._selected:
                self._selected[spec.selection_key] = _select(spec, rows)
            selected = self._selected[spec.selection_key]
        rows = rows.taking(selected.tolist())
        context = replace(rows.context, named=spec.named)
        model = spec.learner.build(context) if len(selected) else ConstantModel(context.amounts)
        thresholds.fit_weighted(model, rows.X, rows.y, rows.weights, rows.timeline, rows.parts)
        floor = FLOOR_SHARE * float(rows.y.min()) if context.amounts and rows.y.min() >= 0 else None
        return Pipeline(rows.transforms, selected, model, context.amounts, floor)

    def _learn_threshold(self, spec: PipelineSpec, pipeline: Pipeline) -> float | None:
        plugin = spec.learner.plugin
        if not isinstance(plugin, Classifier) or plugin.flags_by == "parts":
            return None
        rule = spec.learner.threshold_in(self.rows.context)
        if isinstance(pipeline.model, ConstantModel):
            return None if isinstance(rule, str) else rule
        seen = self._transform(spec.columns, spec.transforms)
        if rule != "mcc":
            return thresholds.fixed_threshold(rule, pipeline.model, seen.y, seen.weights)

        real = self._transform(spec.columns, ())
        X, by_part = real.X, pipeline.adapts and real.parts is not None
        if by_part:
            # The part is carried as a last column, so that it follows the rows into inner folds.
            X = np.c_[X, real.parts]

        def scorer(fitted: Pipeline) -> thresholds.Scorer:
            if not by_part:
                return fitted.scores
            return lambda rows: fitted.scores_by_part(rows[:, :-1], rows[:, -1].astype(np.intp))

        def refit(train: Ints) -> thresholds.Scorer:
            # The selection is not repeated, since a search can cost hundreds of fits.
            fitter = PipelineFitter(self.rows.subset(train), self.scored_X)
            return scorer(fitter.fit_scores(spec, pipeline.selected))

        return thresholds.learned_threshold(
            pipeline.model,
            X,
            real.y,
            real.weights,
            score=scorer(pipeline),
            refit=refit,
            seed=real.context.seed,
            groups=real.groups,
            timeline=real.timeline,
            learner_rows=None if seen.resampled else seen.X[:, pipeline.selected],
        )

    def _transform(self, columns: tuple[int, ...], chain: TransformChain) -> TrainingRows:
        key = columns, tuple(step.text for step in chain)
        if key not in self._transformed:
            if chain:
                before = self._transform(columns, chain[:-1])
                step = chain[-1](before.context)
                if chain[-1].plugin.sees_scored_rows and self.scored_X is not None:
                    scored = self.scored_X[:, list(columns)]
                    step.set_params(scored=transfer.adapt_transforms(before.transforms, scored)[1])
                self._transformed[key] = _fit_transform(step, before)
            else:
                self._transformed[key] = self.rows.taking(columns)
        return self._transformed[key]


def _fit_transform(step: Any, rows: TrainingRows) -> TrainingRows:
    if step == "passthrough":
        return rows
    if hasattr(step, "fit_resample"):
        X, y = step.fit_resample(rows.X, rows.y)
        weights = None
        if rows.weights is not None and hasattr(step, "sample_indices_"):
            # A synthetic row has the index -1, and so the weight 1.
            weights = np.r_[rows.weights, 1][step.sample_indices_]
        timeline = rows.timeline and _resampled_timeline(rows.timeline, step, rows.X, X)
        if rows.parts is not None:
            rows = replace(rows, parts=transfer.resampled_parts(rows.parts, step, rows.X, X))
        rows = replace(rows, X=X, y=y, weights=weights, groups=None, timeline=timeline)
        return replace(rows, resampled=True)
    if transfer.adapts(step):
        X = step.fit_transform(rows.X, rows.y, parts=rows.parts)
    else:
        X = step.fit_transform(rows.X, rows.y)
    context = context_after(step, rows.context)
    if X.shape != (len(rows.X), len(context.categorical)):
        raise ValueError("a transform must keep the rows, and the columns or set `sources_out_`")
    return replace(rows, X=X, context=context, transforms=(*rows.transforms, step))


def _resampled_timeline(timeline: Timeline, step: Any, before: Floats, after: Floats) -> Timeline:
    """Follows rows through a resampling. A synthetic row mixes several times, and so has none."""
    if hasattr(step, "sample_indices_"):
        origins = step.sample_indices_
    else:
        positions = {row.tobytes(): position for position, row in enumerate(before)}
        origins = np.array([positions.get(row.tobytes(), -1) for row in after])
    return Timeline(np.r_[timeline.time, np.nan][origins], np.r_[timeline.known, np.nan][origins])


def _select(spec: PipelineSpec, rows: TrainingRows) -> Ints:
    # A wrapper judges subsets by their scores, so its learner needs no threshold.
    context = replace(rows.context, named=True, learner=spec.learner.build, threshold="own")
    step: Any = spec.selector(context) if spec.selector else "passthrough"
    if step == "passthrough":
        return np.arange(rows.X.shape[1])
    thresholds.fit_weighted(step, rows.X, rows.y, None, rows.timeline)
    support = np.array(step.get_support())
    if (context.amounts or scores_per_line(spec.learner)) and context.size is not None:
        support[context.size] = True
    return np.flatnonzero(support)
