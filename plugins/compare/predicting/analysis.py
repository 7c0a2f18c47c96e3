"""Scores each part of the new rows by its model."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reducta.core.api import Data, Result, Row, Unfit, counted, figure, listed, percent, sql
from reducta.core.learning.inputs import Matched
from reducta.core.terms import ROW
from reducta.plugins.compare.fitting import Fitted
from reducta.plugins.compare.predicting import keeping, reasons
from reducta.plugins.compare.predicting.model import Model, Models
from reducta.plugins.compare.predicting.plugin import Compared, Settings, Stored
from reducta.plugins.compare.study import refuse
from reducta.spec.diagnostics import Code, fault, suggest
from reducta.spec.syntax import quote


def analyse(data: Data, settings: Settings) -> Result:
    ready: dict[str | None, tuple[Model, Fitted]] = {}
    ids, origin = settings.ids_in(data), settings.origin

    def scored(part: Data) -> Result:
        wanted = settings.project or part.parts[0].project
        if isinstance(origin, Compared):
            _check_project(settings, [part.project for part in origin.step.data.parts])
            project = keeping.own_project(origin, wanted)
            if project not in ready:
                ready[project] = keeping.fit(origin, settings, project)
        else:
            model = _stored_for(origin, wanted)
            if (project := model.project) not in ready:
                ready[project] = model, keeping.reopen(model)
        columns = [sql.column(ROW), *(term.sql for term in ids.values())]
        found = part.rows(part.select(columns, order=part.file_order))
        if not found:
            raise Unfit(f"`{part.dataset.name}` has no rows to score", "check its `where`")
        names = [dict(zip(["row", *ids], row, strict=True)) for row in found]
        with warnings.catch_warnings(action="ignore"):
            return _scored(part, settings, names, *ready[project])

    result = data.each(scored)
    models = origin.found.models if isinstance(origin, Stored) else [m for m, _ in ready.values()]
    kept = Models(models=[keeping.as_kept(model, settings) for model in models])
    result.model = None if settings.keep == "nothing" else kept.model_dump()
    if isinstance(origin, Compared) and origin.step.data is data.dataset:
        result.notes.insert(0, "These rows trained the model, so their scores flatter it.")
    return result


def _check_project(settings: Settings, projects: list[str]) -> None:
    if settings.project and settings.project.casefold() not in map(str.casefold, projects):
        help = suggest(settings.project, dict.fromkeys(projects), "it has")
        raise fault(Code.BAD_SETTING, f"the history has no project `{settings.project}`", help=help)


def _stored_for(origin: Stored, wanted: str) -> Model:
    models = {model.project and model.project.casefold(): model for model in origin.found.models}
    if found := models.get(wanted.casefold()) or models.get(None):
        return found
    names = [str(model.project) for model in models.values()]
    help = f"if the rows belong to one of them, say so: `project {quote(names[0])}`"
    raise Unfit(f"the report has models for {listed(names)}, but none for `{wanted}`", help)


def _scored(
    data: Data, settings: Settings, names: list[dict[str, Any]], model: Model, fitted: Fitted
) -> Result:
    matched = model.inputs.read(data, model.needed)
    recipe, context = keeping.recipe_of(model), keeping.context_of(model)
    stages: list[Any] = [*recipe.transforms, recipe.learner]
    known = {j for stage in stages if stage.plugin.knows for j in stage.plugin.knows(context)}
    if more := {j: labels for j, (labels, _) in matched.unseen.items() if j in known}:
        model = model.model_copy(update={"inputs": model.inputs.with_labels(more)})
        fitted, context = keeping.reopen(model), keeping.context_of(model)
        matched = model.inputs.read(data, model.needed)
    matrix, kept = matched.matrix, keeping.as_kept(model, settings)
    notes = list(_on_inputs(data, model, matched))
    unused = [j for j in recipe.columns if j not in model.needed]
    matrix.X[:, unused] = np.array(model.typical, dtype=np.float64)[unused]
    refuse(stages, context, matrix.X, data, None)
    scores, predicted = fitted.predictions(matrix.X)
    rules = reasons.rules_of(fitted, matrix)
    if rules is None:
        why = reasons.by_contributions(fitted, model, matrix, predicted)
    else:
        why = reasons.by_rules(rules, predicted)
    order = np.argsort(-scores, kind="stable")
    ranks = 1 + np.searchsorted(-scores[order], -scores)
    said = predicted if model.amounts else np.where(predicted < 0, np.nan, predicted)
    rows = [
        {**name, "score": score, "predicted": verdict, "rank": rank, "reason": reason}
        for name, score, verdict, rank, reason in zip(names, scores, said, ranks, why, strict=True)
    ]
    tables: dict[str, Any] = {
        "predictions": rows,
        "highest": [rows[at] for at in order[: settings.top]],
        "model": [_described(kept, settings)],
        "rules": [
            {
                "rule": told.premise.text,
                "says": told.rule.says,
                "rows": told.rows.sum(),
                "sql": sql.render(told.premise.sql),
            }
            for told in rules or ()
        ],
    }
    findings = [*_on_rows(model, predicted, rows[order[0]]), *_on_model(model)]
    if rules is not None and hasattr(fitted.model, "key"):
        notes.append(fitted.model.key())
    if not kept.is_whole and settings.keep != "nothing":
        notes.append(
            f"`{model.technique}` has no parameters to keep. To apply it later, say `keep rows`, "
            "which puts its training values in the report."
        )
    return Result(tables, findings, notes)


def _on_inputs(data: Data, model: Model, matched: Matched) -> Iterator[str]:
    names, X = matched.matrix.names, matched.matrix.X
    for column, (labels, rows) in matched.unseen.items():
        what = f"`{names[column]}` holds {listed(list(map(quote, labels)))}, unseen in the history"
        if model.amounts:
            help = "use a value that the history has, or leave the attribute out"
            raise fault(Code.DATA, f"{what}: {data.named_rows(None, rows)}", help=help)
        yield f"{what} and so taken as missing, on {counted(rows.sum(), 'row')}."
    empty = [j for j in model.needed if j not in matched.unseen and np.isnan(X[:, j]).all()]
    if empty and len(empty) == len(model.needed):
        raise Unfit("every attribute of the model is missing on every row", "check the columns")
    if empty:
        yield f"No row has a value for {listed([f'`{names[j]}`' for j in empty])}."


def _described(model: Model, settings: Settings) -> Row:
    kept = "rows" if model.training else "parameters" if model.is_whole else "nothing"
    return {
        "technique": model.technique,
        "trained_on": model.rows,
        **model.expectation.model_dump(include={"metric", "value", "expected"}),
        "attributes": [model.inputs.attributes[j].name for j in model.needed],
        "kept": "nothing" if settings.keep == "nothing" else kept,
    }


def _on_rows(model: Model, predicted: NDArray[Any], first: Row) -> Iterator[str]:
    source = f"{counted(model.rows, 'row')}" + f" of {model.project}" * bool(model.project)
    who, rows = f"`{model.technique}`, fitted on {source},", counted(len(predicted), "row")
    if model.amounts:
        ends = dict.fromkeys(figure(end) for end in (predicted.min(), predicted.max()))
        yield f"{who} estimates {' to '.join(ends)} for {rows}."
        return
    flagged = predicted == 1
    yield f"{who} flags {int(flagged.sum()):,} of {rows} ({percent(flagged.mean())})."
    ids = list(first.values())[1:-4]
    name = f"`{ids[0]}`" if ids and ids[0] is not None else f"row {first['row']}"
    yield f"The riskiest is {name}, at {figure(first['score'], 2)}: {first['reason']}."


def _on_model(model: Model) -> Iterator[str]:
    found = model.expectation
    if found.value is None:
        yield (
            f"No score can be promised: `{found.validation}` did not test a model like this one. "
            "Use `validate cross_project` for a new project, or name its own with `project`."
        )
        return
    text = f"It scored {figure(found.value)} on `{found.metric}` under `{found.validation}`"
    if found.expected is None:
        text += ", which flatters it, as it was picked as the best"
    elif figure(found.expected) == figure(found.value):
        text = (
            f"Expect `{found.metric}` of about {figure(found.value)}, as under `{found.validation}`"
        )
    else:
        text += f", but was picked as the best: expect about {figure(found.expected)}"
    if found.within_parts and not model.amounts:
        text += ". That is for rows like the history's; on a later release it is often less"
    yield f"{text}."
