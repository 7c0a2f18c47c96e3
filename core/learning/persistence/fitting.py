"""Fits a model on all the rows of a task, and opens one that a report has kept."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from reducta.core.analysis.data import Data
from reducta.core.errors import Unfit
from reducta.core.learning import stored
from reducta.core.learning.arrays import Floats
from reducta.core.learning.declarations.experiment import Technique
from reducta.core.learning.evidence.chance import TOO_FEW_ROWS, Evidence
from reducta.core.learning.matrix import Matrix, read_matrix
from reducta.core.learning.persistence.inputs import MatchedRows, ModelInputs
from reducta.core.learning.persistence.model import ExpectedScore, StoredModel, StoredRows
from reducta.core.learning.pipeline import (
    ConstantModel,
    Pipeline,
    PipelineFitter,
    PipelineSpec,
    TrainingRows,
    context_after,
    make_context,
)
from reducta.core.learning.task import Task, check_stages
from reducta.core.learning.temporal.timeline import Timeline, can_train
from reducta.core.learning.transfer import MIN_PART_ROWS
from reducta.core.parallel.tasks import derived_seed
from reducta.core.plugin.choices import written_choices
from reducta.core.plugin.roles import Classifier, Context, Estimator, Selector, Transform
from reducta.spec.diagnostics import Code, ReductaError, make_error

HELD_OUT_FOLDS = 5
OFTEN = 0.25
"""A model that saw so large a share of gaps in a column has learned what a gap there means."""


@dataclass(frozen=True)
class FittedModel:
    """Holds a model that is ready to score new rows.

    Args:
        stored: The model as plain data.
        pipeline: What scores the rows.
        training_X: The attributes of the training rows, if it was just fitted or keeps them.
    """

    stored: StoredModel
    pipeline: Pipeline
    training_X: Floats | None

    def read(self, data: Data) -> tuple[FittedModel, MatchedRows]:
        """Reads the model's attributes from `data`, and returns the model to score them by.

        That is this model, unless the rows have labels that training never showed but that a stage
        knows the meaning of, as COCOMO knows its ratings. Those labels are then added to it.

        Args:
            data: The new rows.
        """
        model = self.stored
        rows, context = model.inputs.read(data, model.needed), stored_context(model)
        known = {
            j for s in _applied_stages(model) if s.plugin.knows for j in s.plugin.knows(context)
        }
        new_labels = {j: labels for j, (labels, _) in rows.unseen.items() if j in known}
        if not new_labels:
            return self, rows
        model = model.model_copy(update={"inputs": model.inputs.with_labels(new_labels)})
        extended = replace(open_model(model), training_X=self.training_X)
        return extended, model.inputs.read(data, model.needed)

    def prepare(self, data: Data, X: Floats) -> None:
        """Fills in the columns that the model does not need, and raises any objection to the rest.

        Args:
            data: The new rows.
            X: Their matrix, as `read` gave it. It is changed in place.
        """
        model = self.stored
        unused = [j for j in range(X.shape[1]) if j not in model.needed]
        X[:, unused] = np.array(model.typical, dtype=np.float64)[unused]
        check_stages(_applied_stages(model), stored_context(model), X, data, None)

    @property
    def adapts(self) -> bool:
        """Returns whether a row's score depends on the other rows that are scored with it."""
        return self.pipeline.adapts or _sees_scored_rows(stored_spec(self.stored))

    def adapted_to(self, X: Floats) -> FittedModel:
        """Returns the model as it scores one part, which is itself unless it `adapts`.

        Args:
            X: The attributes of the rows of that part, after `prepare`.
        """
        model, pipeline, spec = self.stored, self.pipeline, stored_spec(self.stored)
        if _sees_scored_rows(spec) and (rows := stored_rows(model)):
            with _fitting(model.technique):
                pipeline = PipelineFitter(rows, X).fit(spec)
        if pipeline.adapts and len(X) >= MIN_PART_ROWS:
            columns = zip(X.T, stored_context(model).categorical, strict=True)
            model = model.model_copy(update={"typical": [_typical_value(*c) for c in columns]})
        return replace(self, stored=model, pipeline=pipeline.adapted_to(X))


def fit_model(
    task: Task,
    name: str,
    expectation: ExpectedScore,
    evidence: Evidence,
    project: str | None = None,
) -> FittedModel:
    """Fits one technique on the rows of a task: all of them, unless its validation has a window.

    The stored model has the parameters of its stages if they are all `Storable`. Otherwise it has
    the training rows, which the caller should put in a report only where the spec asks.

    Args:
        task: The rows.
        name: The technique, which is one of the task's.
        expectation: The score that validation promises of it.
        evidence: Whether that score is better than chance.
        project: The one project that it is for, where there are several.
    """
    spec = task.pipelines[name]
    matrix = task.attributes.matrix.taking(spec.columns)
    rows = task.training_rows(derived_seed(task.experiment.seed, "all"))
    rows = replace(rows, X=matrix.X, context=rows.context.taking(spec.columns))
    validation = task.experiment.validation
    if final_rows := validation.plugin.final_rows:
        kept = final_rows(validation.settings, task.sample())
        if not can_train(kept, None if rows.context.amounts else rows.y):
            message = f"`{validation.label}` leaves too few rows to fit `{name}` on"
            raise Unfit(message, "let more of the history train")
        rows = rows.subset(kept)
    with _fitting(name):
        pipeline = PipelineFitter(rows).fit(replace(spec, columns=tuple(range(len(spec.columns)))))
    model = _as_stored(name, task.data, matrix, rows, spec, pipeline, expectation)
    model.project, model.evidence = project, evidence
    return FittedModel(model, pipeline, rows.X)


def pretrained_model(data: Data, technique: Technique, expectation: ExpectedScore) -> FittedModel:
    """Returns a pretrained classifier as it is shipped, for a history that it cannot learn from.

    Args:
        data: The history, of which only the attributes are read.
        technique: The classifier and its attributes. It has no transform and no selector.
        expectation: Names the metric and the validation, which gave no score.
    """
    matrix = read_matrix(data, technique.select.terms)
    context = make_context(matrix.names, matrix.labels, seed=0)
    check_stages([technique.learner], context, matrix.X, data, None)
    spec = PipelineSpec(tuple(range(len(matrix.terms))), technique.learner)
    classifier = technique.learner.build(context).start(matrix.X)
    pipeline = Pipeline((), np.array(spec.columns), classifier, amounts=False)
    rows = TrainingRows(matrix.X, np.zeros(len(matrix.X)), None, context)
    model = _as_stored(technique.name, data, matrix, rows, spec, pipeline, expectation)
    model.rows, model.evidence = 0, TOO_FEW_ROWS
    return FittedModel(model, pipeline, None)


def _as_stored(
    name: str,
    data: Data,
    matrix: Matrix,
    rows: TrainingRows,
    spec: PipelineSpec,
    pipeline: Pipeline,
    expectation: ExpectedScore,
) -> StoredModel:
    """Describes a pipeline as plain data, with no project and no evidence yet."""
    used, importances = pipeline.used, pipeline.importances
    learner = pipeline.tuning.learner if pipeline.tuning else spec.learner
    columns = list(zip(rows.X.T, rows.context.categorical, strict=True))
    model = StoredModel(
        technique=name,
        project=None,
        rows=len(rows.X),
        amounts=rows.context.amounts,
        expectation=expectation,
        inputs=ModelInputs.of(data, matrix.terms, matrix.labels),
        ids=[term.name for term in data.ids],
        size=rows.context.size,
        typical=[_typical_value(values, is_category) for values, is_category in columns],
        ranges=[_range(values, is_category) for values, is_category in columns],
        often_missing=np.flatnonzero(np.isnan(rows.X).mean(axis=0) >= OFTEN).tolist(),
        transforms=[step.text for step in spec.transforms],
        selector=spec.selector.text if spec.selector else None,
        learner=learner.text,
        named=spec.named,
        seed=rows.context.seed,
        kept=pipeline.selected.tolist(),
        needed=(used if importances is None else used[importances > 0]).tolist(),
        floor=pipeline.floor,
        vocabulary=data.vocabulary,
        threshold=pipeline.threshold,
        threshold_rule=rows.context.threshold,
        across_projects=rows.context.across_projects,
    )
    if _sees_scored_rows(spec):
        model.needed = list(range(len(spec.columns)))  # They all decide which rows train.
    steps = [*pipeline.transforms, pipeline.model]
    if all(isinstance(step, stored.Storable) for step in steps) and not _sees_scored_rows(spec):
        model.parameters = [stored.dump(step) for step in steps]
    else:
        X, y, weights = (stored.to_json(values) for values in (rows.X, rows.y, rows.weights))
        model.training = StoredRows(X=X, y=y, weights=weights, folds=HELD_OUT_FOLDS)
        if rows.parts is not None and np.ptp(rows.parts):
            model.training.parts = rows.parts.tolist()
        if rows.timeline:
            model.training.timeline = rows.timeline.time.tolist(), rows.timeline.known.tolist()
    return model


def open_model(model: StoredModel) -> FittedModel:
    """Makes a stored `model` ready to score rows, by the plugins that are installed here.

    Args:
        model: A model as a report keeps it.
    """
    try:
        if rows := stored_rows(model):
            with _fitting(model.technique):
                pipeline = PipelineFitter(rows).fit_scores(stored_spec(model))
        else:
            pipeline = _restore(model)
        pipeline = replace(pipeline, threshold=model.threshold)
        pipeline.predict(np.array([model.typical], dtype=np.float64))
    except ReductaError:
        raise
    except Exception as error:
        message = f"the stored model of `{model.technique}` is damaged"
        raise make_error(Code.FILE, message, help="run its `predict` again") from error
    return FittedModel(model, pipeline, rows.X if rows else None)


def stored_context(model: StoredModel) -> Context:
    """Returns the context that a stored `model` was fitted in.

    Args:
        model: A model as a report keeps it.
    """
    names = [attribute.name for attribute in model.inputs.attributes]
    labels = [attribute.labels for attribute in model.inputs.attributes]
    rules = {"amounts": model.amounts, "threshold": model.threshold_rule}
    rules["across_projects"] = model.across_projects
    return make_context(names, labels, seed=model.seed, size=model.size, **rules)


def stored_spec(model: StoredModel) -> PipelineSpec:
    """Returns the pipeline that a stored `model` names.

    Args:
        model: A model as a report keeps it.
    """

    def choose(kind: Any, text: str) -> Any:
        (choice,) = written_choices(kind, text, supplied=True)
        return choice

    transforms = tuple(choose(Transform, text) for text in model.transforms)
    selector = choose(Selector, model.selector) if model.selector else None
    learner = choose(Estimator if model.amounts else Classifier, model.learner)
    columns = tuple(range(len(model.inputs.attributes)))
    return PipelineSpec(columns, learner, transforms, selector, model.named)


def stored_rows(model: StoredModel) -> TrainingRows | None:
    """Returns the training rows of a stored `model`, if it keeps them.

    Args:
        model: A model as a report keeps it.
    """
    if not (training := model.training):
        return None
    y = np.array(training.y, dtype=np.float64 if model.amounts else np.intp)
    weights = None if training.weights is None else np.array(training.weights)
    timeline = Timeline(*map(np.array, training.timeline)) if training.timeline else None
    X = np.array(training.X, dtype=np.float64)
    parts = None if training.parts is None else np.array(training.parts, dtype=np.intp)
    return TrainingRows(X, y, weights, stored_context(model), timeline=timeline, parts=parts)


def _sees_scored_rows(spec: PipelineSpec) -> bool:
    return any(step.plugin.sees_scored_rows for step in spec.transforms)


def _applied_stages(model: StoredModel) -> list[Any]:
    """Returns the stages that new rows pass through, which the selector is not one of."""
    spec = stored_spec(model)
    return [*spec.transforms, spec.learner]


def _restore(model: StoredModel) -> Pipeline:
    spec, context, steps = stored_spec(model), stored_context(model), []
    parameters = iter(model.parameters or ())
    for transform in spec.transforms:
        step = transform(context)
        if step != "passthrough" and not hasattr(step, "fit_resample"):
            steps.append(stored.restore(step, next(parameters), len(context.categorical)))
            context = context_after(step, context)
    context = replace(context.taking(model.kept), named=model.named)
    learner = spec.learner.build(context) if model.kept else ConstantModel(model.amounts)
    stored.restore(learner, next(parameters), len(model.kept))
    return Pipeline(
        tuple(steps), np.array(model.kept, np.intp), learner, model.amounts, model.floor
    )


@contextmanager
def _fitting(name: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (ValueError, ArithmeticError) as error:
        raise Unfit(f"`{name}` cannot be fitted on the history: {error}") from error


def _typical_value(values: Floats, is_category: bool) -> float | None:
    """Returns a value that some row has: the commonest level, or the lower median."""
    if not len(known := np.sort(values[~np.isnan(values)])):
        return None
    if is_category:
        return float(np.bincount(known.astype(int)).argmax())
    return float(known[(len(known) - 1) // 2])


def _range(values: Floats, is_category: bool) -> tuple[float, float] | None:
    if is_category or np.isnan(values).all():
        return None
    return float(np.nanmin(values)), float(np.nanmax(values))
