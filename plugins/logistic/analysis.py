"""Fits a logistic model on one part."""

from __future__ import annotations

import numpy as np

from reducta.core import api
from reducta.core.api import Data, Predictions, Result, Row, Unfit
from reducta.core.learning.attributes import read_attributes
from reducta.core.learning.matrix import Matrix
from reducta.core.learning.outcome import Outcome, read_outcome
from reducta.plugins.logistic import findings
from reducta.plugins.logistic.building import Building, build_model
from reducta.plugins.logistic.describing import Names
from reducta.plugins.logistic.design import columns_of, learn_design
from reducta.plugins.logistic.model import Model
from reducta.plugins.logistic.plugin import MOST_WRITTEN, PREDICTION, Settings, screen_level
from reducta.plugins.logistic.sample import Sample, checked_sample
from reducta.plugins.logistic.screen import screen_attribute


def analyse(data: Data, settings: Settings) -> Result:
    outcome = read_outcome(data, settings.target, settings.weight, two_class=True)
    attributes = read_attributes(data, settings.select, outcome)
    built = settings.select.starred or bool(settings.screen)
    try:
        building = _fit(attributes.matrix, outcome, settings, built)
    except ValueError as error:
        raise Unfit(f"no model can be fitted: {error}") from error
    model, names = building.model, Names(attributes.matrix)
    test = model.likelihood_ratio(*model.terms)
    fit = {
        "n": model.n,
        "faulty": outcome.y[model.rows].sum(),
        "r2": model.r2,
        "log_likelihood": model.log_likelihood,
        "null_log_likelihood": model.null_log_likelihood,
        "g": test.statistic,
        "df": test.df,
        "p": test.p if test.df else None,
        "firth": model.firth,
    }
    screen = names.screen(building.screen, built)
    coefficients = names.coefficients(model, settings.confidence)
    indices, predictions = _classify(data, model, attributes.matrix, outcome, settings)
    alpha = settings.significance
    return Result(
        {
            "screen": screen,
            "steps": names.steps(building.steps),
            "coefficients": coefficients,
            "fit": [fit],
            "indices": [indices],
            "predictions": predictions,
            "left_out": attributes.left_out_rows,
        },
        [
            findings.on_model(model, names, fit, built, alpha),
            *findings.on_terms(model, names, coefficients, alpha),
            findings.on_indices(indices),
        ],
        [
            *outcome.notes,
            *attributes.notes,
            *findings.notes(model, names, outcome.weights is not None),
        ],
        findings.charts(screen, predictions, indices["threshold"]),
    )


def _fit(matrix: Matrix, outcome: Outcome, settings: Settings, built: bool) -> Building:
    sample = checked_sample(matrix.X, outcome.y, matrix.categorical, outcome.weights)
    if not built:
        columns = range(len(matrix.terms))
        _check_size(sample)
        screen = tuple(screen_attribute(sample, column, 1, 1) for column in columns)
        return Building(screen, (), Model(sample, [(c,) for c in columns], firth=settings.firth))
    found = build_model(
        matrix.X,
        outcome.y,
        categorical=matrix.categorical,
        weights=outcome.weights,
        screen=screen_level(settings),
        enter=settings.significance,
    )
    model = Model(sample, found.model.terms, firth=True) if settings.firth else found.model
    return Building(found.screen, found.steps, model)


def _check_size(sample: Sample) -> None:
    """Each term is tested by a fit without it, so the work grows with the cube of their number."""
    terms = [(column,) for column in range(sample.X.shape[1])]
    rows = sample.complete_rows(columns_of(terms))
    if rows.any() and (count := len(learn_design(sample, terms, rows).regressors)) > MOST_WRITTEN:
        message = (
            f"the terms make {count:,} coefficients, and {MOST_WRITTEN} can be fitted as written"
        )
        raise Unfit(message, "add `screen 0.05` to build a model from them, or `select` fewer")


def _classify(
    data: Data, model: Model, matrix: Matrix, outcome: Outcome, settings: Settings
) -> tuple[Row, list[Row]]:
    """The indices on the fitted rows, and the prediction for every row."""
    found = model.reliability(matrix.X, settings.confidence)
    actual = outcome.y[model.rows] == 1
    threshold = float(actual.mean()) if settings.threshold == "rate" else settings.threshold
    flagged = found.probability > threshold
    said = flagged[model.rows]
    scored = Predictions(actual, found.probability[model.rows], said.astype(np.int8))
    indices = {
        "scored_on": "training rows",
        "threshold": threshold,
        **api.scores(settings.indices, scored),
        "always_clean": 1 - actual.mean(),
        "tp": int((said & actual).sum()),
        "fp": int((said & ~actual).sum()),
        "fn": int((~said & actual).sum()),
        "tn": int((~said & ~actual).sum()),
    }
    predicted = np.where(model.rows, flagged, np.nan)
    arrays = (outcome.y, predicted, found.probability, found.sd, found.low, found.high)
    records = api.row_names(data, outcome.known, PREDICTION)
    values = zip(*(array.tolist() for array in arrays), strict=True)
    return indices, [
        {**record, **dict(zip(PREDICTION, row, strict=True))}
        for record, row in zip(records, values, strict=True)
    ]
