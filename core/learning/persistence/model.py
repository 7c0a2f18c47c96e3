"""Describes a fitted model as plain data. The names of the fields are the stored format."""

from __future__ import annotations

from typing import Any, Literal

from pydantic import BaseModel, NonNegativeInt

from reducta.core.learning.evidence.chance import Evidence
from reducta.core.learning.evidence.track_record import TestedOn
from reducta.core.learning.persistence.inputs import ModelInputs
from reducta.core.schema.vocabulary import Vocabulary
from reducta.core.settings.threshold import Threshold


class ExpectedScore(BaseModel):
    """Says what validation promises of a model.

    Args:
        metric: The index that was measured.
        validation: How the rows were divided, as a spec writes it.
        within_parts: Whether the model was tested on rows of the very parts that trained it.
        value: The validated value, if there is one.
        expected: That value without the luck of having been picked as the best, if that is known.
        track_record: How it did in figures that need no statistics, such as `top_tenth`.
        tested_on: What it had not seen when it did so.
        behind_size: Whether taking the largest rows first did at least as well on the metric.
    """

    metric: str
    validation: str
    within_parts: bool
    value: float | None = None
    expected: float | None = None
    track_record: dict[str, float] = {}
    tested_on: TestedOn = "rows"
    behind_size: bool = False


class StoredRows(BaseModel):
    """Keeps the training rows of a technique that has no parameters to keep.

    Args:
        X: The attributes, with `nan` as text for a missing value.
        y: The targets.
        weights: The weights, if the rows have any.
        folds: Into how many folds these rows are divided to be scored. With 0, they are not.
        timeline: The `time` and the `known` of the rows, if the data has a time.
        parts: The number of each row's project and release, where there are several.
    """

    X: list[list[float | str]]
    y: list[float]
    weights: list[float] | None
    folds: NonNegativeInt = 0
    timeline: tuple[list[float], list[float]] | None = None
    parts: list[int] | None = None


class StoredModel(BaseModel):
    """Keeps a fitted technique, so that a later run can score new rows by it.

    Args:
        technique: Its name.
        project: The one project that it is for, where the history had several.
        rows: How many rows trained it.
        amounts: Whether it estimates an amount.
        expectation: The score that validation promises.
        evidence: Whether that score is better than chance.
        inputs: How its attributes are computed.
        ids: The columns that named the rows of the history.
        size: Which attribute is the size, if one is.
        typical: The median or commonest training value of each attribute.
        ranges: The least and the greatest training value of each attribute that is a number.
        often_missing: The attributes that a quarter or more of the training rows lacked.
        transforms: Its transforms, as a spec writes them.
        selector: Its selector, likewise.
        learner: Its classifier or estimator, likewise.
        named: Whether the spec or a selector chose the attributes.
        seed: The seed that it was fitted with.
        kept: The attributes that reach the learner.
        needed: Those of them that make a difference to it.
        floor: The least estimate that it gives.
        threshold: The score above which a row is flagged. With None, its `predict` decides.
        threshold_rule: The rule for a learner, or a part of one, that names no rule itself.
        across_projects: Whether it was fitted for projects that do not train it.
        parameters: Those of each transform that changes values, and last those of the learner.
        training: The rows to fit it on again, where it has no parameters to keep.
        vocabulary: The history's noun, and the labels of its columns.
        rests_on: What its classifier was pretrained on, if the history was too small to test it.
    """

    technique: str
    project: str | None
    rows: int
    amounts: bool
    expectation: ExpectedScore
    evidence: Evidence = Evidence(None, "not tested: the model was stored without a test")
    inputs: ModelInputs
    ids: list[str]
    size: int | None
    typical: list[float | None]
    ranges: list[tuple[float, float] | None]
    often_missing: list[int] = []
    transforms: list[str]
    selector: str | None
    learner: str
    named: bool
    seed: int
    kept: list[int]
    needed: list[int]
    floor: float | None
    threshold: float | None = None
    threshold_rule: Threshold = "own"
    across_projects: bool = False
    parameters: list[dict[str, Any]] | None = None
    training: StoredRows | None = None
    vocabulary: Vocabulary = Vocabulary()
    rests_on: str = ""

    @property
    def can_predict(self) -> bool:
        """Returns whether it keeps enough to score rows, and does not only say what was fitted."""
        return self.parameters is not None or self.training is not None


class StoredModels(BaseModel):
    """Lists the `models` that an analysis keeps in its report, with their `format`."""

    format: Literal[1] = 1
    models: list[StoredModel]
