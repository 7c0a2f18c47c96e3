"""Fits or opens a model for each part of the new rows, and scores the part by it."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reducta.core import api
from reducta.core.api import Code, Data, Result, Row, Term, Unfit, sql
from reducta.core.learning.arrays import Floats
from reducta.core.learning.matrix import Matrix
from reducta.core.learning.persistence.fitting import FittedModel, open_model, stored_spec
from reducta.core.learning.persistence.model import StoredModel, StoredModels
from reducta.plugins.analyses.predict import drift, findings, reasons
from reducta.plugins.analyses.predict.fitting import fit_on_history
from reducta.plugins.analyses.predict.history import TrainingParts
from reducta.plugins.analyses.predict.refits import Refit, refit_without, training_positions
from reducta.plugins.analyses.predict.settings import FromComparison, FromReport, PredictSettings


def analyse(data: Data, settings: PredictSettings) -> Result:
    """Returns the result of a `predict` with these `settings` on all the parts of `data`.

    Args:
        data: The rows that the analysis is on.
        settings: The settings of the analysis.
    """
    origin, shown = settings.origin, settings.shown_in(data)
    models: dict[TrainingParts, FittedModel] = {}
    if isinstance(origin, FromComparison) and settings.project:
        _check_project(settings.project, [part.project for part in origin.history.parts])

    def score_part(rows: Data) -> Result:
        (part,) = rows.parts
        part = replace(part, project=settings.project or part.project)
        if isinstance(origin, FromComparison):
            if (training := TrainingParts.of(origin, part, data)) not in models:
                models[training] = fit_on_history(origin, settings.technique, training, data)
        else:
            stored = _stored_model_for(origin, part.project)
            if (training := TrainingParts(stored.project)) not in models:
                models[training] = open_model(stored)
        with warnings.catch_warnings(action="ignore"):
            result = _score(rows, settings, _read_shown(rows, shown), models[training])
        if training.later:
            note = f"{training.later[0]} is in the history, so only the releases before it train."
            result.notes.insert(0, note)
        return result

    result = data.each(score_part)
    if settings.keep != "nothing":
        fitted = [model.stored for model in models.values()]
        kept = origin.stored.models if isinstance(origin, FromReport) else fitted
        result.model = StoredModels(models=[_as_kept(m, settings) for m in kept]).model_dump()
    return result


def _check_project(project: str, projects: list[str]) -> None:
    if project.casefold() not in map(str.casefold, projects):
        help = api.suggest(project, dict.fromkeys(projects), "it has")
        raise api.make_error(Code.BAD_SETTING, f"the history has no project `{project}`", help=help)


def _stored_model_for(origin: FromReport, project: str) -> StoredModel:
    models = {model.project and model.project.casefold(): model for model in origin.stored.models}
    if model := models.get(project.casefold()) or models.get(None):
        return model
    names = [str(model.project) for model in models.values()]
    help = f"if the rows belong to one of them, say so: `project {api.quote(names[0])}`"
    raise Unfit(f"the report has models for {api.listed(names)}, but none for `{project}`", help)


def _as_kept(model: StoredModel, settings: PredictSettings) -> StoredModel:
    """Drops the training rows of a model, unless the spec asks for them to be in the report."""
    return model if settings.keep == "rows" else model.model_copy(update={"training": None})


def _read_shown(data: Data, shown: dict[str, Term]) -> list[dict[str, Any]]:
    columns = [sql.column(api.ROW), *(term.sql for term in shown.values())]
    if not (rows := data.rows(data.select(columns, order=data.file_order))):
        raise Unfit(f"`{data.dataset.name}` has no rows to score", "check its `where`")
    return [dict(zip(["row", *shown], row, strict=True)) for row in rows]


def _score(
    data: Data, settings: PredictSettings, rows: list[dict[str, Any]], model: FittedModel
) -> Result:
    """Scores one part, and adds its cells to `rows`, which hold the columns that are shown."""
    model, matched = model.read(data)
    stored, matrix = model.stored, matched.matrix
    notes, outside = list(drift.unseen_labels(data, stored, matched)), drift.outside(stored, matrix)
    cautions: list[str | api.Finding] = list(drift.missing_values(data, stored, matched))
    if not model.pipeline.adapts:  # One that adapts judges values among the new rows alone.
        cautions += drift.range_warnings(data, stored, matrix, outside)
    positions = training_positions(model, matrix.X)
    model.prepare(data, matrix.X)
    if model.adapts:
        model = model.adapted_to(matrix.X)
        notes.append(drift.adaptation_note(data, model, len(matrix.X)))
    pipeline = model.pipeline
    column_labels = {**stored.vocabulary.labels, **data.vocabulary.labels}
    noun = data.vocabulary.noun or stored.vocabulary.noun or data.noun
    rules, refits = reasons.matched_rules(pipeline, matrix), []
    if rules is None:
        refits = [] if positions is None else refit_without(model, positions, matrix.X)
        scores, predicted, texts = _score_by_contributions(model, refits, matrix, column_labels)
    else:
        scores, predicted = pipeline.predict(matrix.X)
        texts = list(reasons.by_rules(rules, predicted))
    if positions is not None:
        cautions.append(drift.training_rows_warning(positions, held_out=bool(refits)))

    order = np.argsort(-scores, kind="stable")
    ranks = 1 + np.searchsorted(-scores[order], -scores)
    labels = predicted if stored.amounts else np.where(predicted < 0, np.nan, predicted)
    for k, row in enumerate(rows):
        beyond = [matrix.terms[j].name for j in np.flatnonzero(outside[k]).tolist()]
        row.update(score=scores[k], predicted=labels[k], rank=ranks[k], reason=texts[k])
        row.update(outside=beyond)
    ranked, ids = [rows[k] for k in order], list(settings.ids_in(data))
    tables: dict[str, Any] = {
        "predictions": rows,
        "highest": ranked[: settings.top],
        "model": [_model_row(model, settings)],
        "evidence": [stored.evidence.row()],
        "rules": [rule.row() for rule in rules or ()],
    }
    is_chance = getattr(stored_spec(stored).learner.plugin, "calibrated", False)
    event = _predicted_event(settings) if is_chance else ""
    sentences = findings.write_findings(stored, ranked, ids, noun, event)
    if rules is not None and hasattr(pipeline.model, "key"):
        notes.append(pipeline.model.key(pipeline.threshold))
    is_new = isinstance(settings.origin, FromComparison)
    if is_new and settings.keep == "parameters" and stored.parameters is None:
        notes.append(
            f"`{stored.technique}` has no parameters to keep. To apply it later, say `keep rows`, "
            "which puts its training values in the report."
        )
    highlight = findings.highlight(stored, ids, noun, is_chance)
    return Result(tables, [*sentences, *cautions], notes, highlight=highlight)


def _predicted_event(settings: PredictSettings) -> str:
    """Returns the words for a target such as `faults > 0`, if its count has a label."""
    if not isinstance(settings.origin, FromComparison):
        return ""
    labels = settings.origin.history.vocabulary.labels
    counts = {f"{name} > 0": label for name, label in labels.items()}
    return counts.get(settings.origin.experiment.target.formula or "", "")


def _score_by_contributions(
    model: FittedModel, refits: list[Refit], matrix: Matrix, labels: Mapping[str, str]
) -> tuple[Floats, NDArray[Any], list[str]]:
    """Returns each row's score, verdict and reason, by its refit or else by the whole model."""
    rest = np.ones(len(matrix.X), dtype=bool)
    for _, rows, _ in refits:
        rest[rows] = False
    if rest.any():
        refits = [*refits, (model.pipeline, np.flatnonzero(rest), matrix.X[rest])]
    scores, predicted = np.empty(len(rest)), np.empty(len(rest))
    texts = np.empty(len(rest), dtype=object)
    for pipeline, rows, X in refits:
        scores[rows], predicted[rows] = pipeline.predict(X)
        values = replace(matrix, X=X)
        texts[rows] = list(
            reasons.by_contributions(pipeline, model.stored, values, predicted[rows], labels)
        )
    return scores, predicted, texts.tolist()


def _model_row(model: FittedModel, settings: PredictSettings) -> Row:
    stored = _as_kept(model.stored, settings)
    kept = "rows" if stored.training else "parameters"
    return {
        "technique": stored.technique,
        "trained_on": stored.rows,
        **stored.expectation.model_dump(include={"metric", "validation", "value", "expected"}),
        **stored.expectation.track_record,
        "threshold": model.pipeline.effective_threshold,
        "attributes": [stored.inputs.attributes[j].name for j in stored.needed],
        "kept": kept if stored.can_predict and settings.keep != "nothing" else "nothing",
    }
