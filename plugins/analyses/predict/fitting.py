"""Fits the technique of a `compare` that is to score the new rows."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from reducta.core.api import Classifier, Data, Technique, Unfit
from reducta.core.learning.persistence.fitting import FittedModel, fit_model, pretrained_model
from reducta.core.learning.task import read_task
from reducta.plugins.analyses.predict.expectation import validated_score
from reducta.plugins.analyses.predict.history import TrainingParts
from reducta.plugins.analyses.predict.settings import FromComparison

MIN_CLASS_ROWS = 30
"""With fewer rows of a class, even a good model often fails the test against chance."""


def fit_on_history(
    origin: FromComparison, name: str | None, training: TrainingParts, new: Data
) -> FittedModel:
    """Fits a technique on the training parts, with the score and the evidence of its validation.

    A pretrained classifier that the spec names needs neither. Where the history is too small to
    test it, or even to fit it, the model says what it `rests_on`.

    Args:
        origin: The `compare`.
        name: The technique, or None for the best.
        training: Which parts of the history train.
        new: The rows that are to be scored.
    """
    tables = new.referenced_tables[origin.name]
    techniques = {technique.name: technique for technique in origin.experiment.techniques}
    pretrained_on = _pretrained_on(techniques[name]) if name else ""
    if not (tables["best"] or pretrained_on):
        help = "give it a longer history, or use a classifier that is pretrained"
        raise Unfit(f"no technique of `{origin.name}` has a score, so none can be relied on", help)
    technique = techniques[name or tables["best"][0]["technique"]]
    history = replace(training.rows(origin.history), tasks=new.tasks)
    score, evidence = validated_score(origin, tables, technique.name, training, history)
    if pretrained_on:
        score.expected = score.value  # It was named beforehand, and not picked for having won.
    try:
        task = read_task(history, replace(origin.experiment, techniques=[technique]))
    except Unfit:
        if not pretrained_on:
            raise
        model, smaller_class = pretrained_model(history, technique, score), 0
        model.stored.project = training.project
    else:
        model = fit_model(task, technique.name, score, evidence, training.project)
        smaller_class = int(np.bincount(task.outcome.y).min())
    if not evidence.tested or (not evidence.beyond_chance and smaller_class < MIN_CLASS_ROWS):
        model.stored.rests_on = pretrained_on
    return model


def _pretrained_on(technique: Technique) -> str:
    plugin = technique.learner.plugin
    is_alone = not technique.selector and all(step.name == "none" for step in technique.transforms)
    return plugin.pretrained_on if is_alone and isinstance(plugin, Classifier) else ""
