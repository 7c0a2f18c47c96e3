"""Declares `predict`."""

from __future__ import annotations

from dataclasses import replace

from reducta.core import api
from reducta.core.api import COUNT, NAMES, NUMBER, TEXT, Column, Data, Result, Table
from reducta.core.learning.evidence.chance import EVIDENCE
from reducta.core.learning.evidence.track_record import (
    ESTIMATE_RECORD,
    RANKING_RECORD,
    TRACK_RECORD_DOC,
)
from reducta.plugins.analyses.predict.settings import SCORED, FromReport, PredictSettings

TABLES = {
    "highest": Table("The rows with the highest scores.", SCORED, key=("row",), adjective="top"),
    "predictions": Table(
        "Each new row with its id, in the order of its file. `predicted` is 1 for faulty, 0 for "
        "clean and null for no prediction; of an amount, it and `score` are the estimate. `reason` "
        "is the rules that the row meets, or the attributes that move its score most. `outside` "
        "names its values that are beyond the range of the history.",
        SCORED,
        key=("row",),
        detail=True,
    ),
    "model": Table(
        "What was fitted, on how many rows, and the attributes that it needs. `expected` is the "
        "metric's `value` under `validation`, less the luck of having won. A row is flagged where "
        "its score is above `threshold`, which is null where rules, points or a size decide. "
        + TRACK_RECORD_DOC,
        {
            "technique": TEXT,
            "trained_on": COUNT,
            "metric": TEXT,
            "validation": api.EXTRA_TEXT,
            "value": NUMBER,
            "expected": NUMBER,
            "threshold": NUMBER,
            "attributes": replace(NAMES, brief=False),
            "kept": TEXT,
            **{
                name: replace(column, extra=True)
                for name, column in (RANKING_RECORD | ESTIMATE_RECORD).items()
            },
        },
        key=("technique",),
        watch=api.Watch(noun="model", measures=["expected"]),
    ),
    "evidence": replace(EVIDENCE, detail=True),
    "rules": Table(
        "The model's rules or conditions, where it has any, and how many new rows meet each.",
        {"rule": TEXT, "says": TEXT, "rows": COUNT, "sql": api.EXTRA_TEXT},
        key=("rule",),
        detail=True,
    ),
}


def _tables(data: Data, settings: PredictSettings) -> dict[str, Table]:
    if isinstance(settings.origin, FromReport):
        for model in settings.origin.stored.models[:1]:
            model.inputs.terms(data, model.needed)  # This reports the columns that are missing.
    ids = {name: replace(Column.of(t), marks="id") for name, t in settings.ids_in(data).items()}
    shown = {name: Column.of(term) for name, term in settings.shown_in(data).items()}
    columns = {"row": COUNT, **(shown | ids), **SCORED}
    columns["score"] = replace(SCORED["score"], label="estimate" if settings.amounts else "risk")
    columns["reason"] = replace(SCORED["reason"], label="why")
    if settings.amounts:
        columns["predicted"] = NUMBER
    scored = {name: replace(TABLES[name], columns=columns) for name in ("highest", "predictions")}
    if ids:
        watch = api.Watch(noun="high score", measures=["rank"])
        scored["highest"] = replace(scored["highest"], key=tuple(ids), watch=watch)
    return TABLES | scored


@api.analysis("predict", PredictSettings, tables=TABLES, shape=_tables, all_parts=True)
def predict(data: Data, settings: PredictSettings) -> Result:
    """Refits the best technique of a `compare` on all its history, and scores new rows.

    Columns are matched by name, and a derived one that is absent is computed as it was. Where the
    history has several projects and the new rows belong to one, only that one trains, unless the
    validation was across projects. A release that is itself in the history is scored by the
    earlier ones alone. The model is kept in the report as plain JSON, with its threshold and the
    evidence of its validation. One that is no better than chance says so first.
    """
    from reducta.plugins.analyses.predict.analysis import analyse

    return analyse(data, settings)
