"""The tables of `compare`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from reducta.core import api
from reducta.core.api import COUNT, FLAG, HIGHER, LOWER, NAMES, NUMBER, TEXT, Column, Table, Type
from reducta.core.terms import free_name, label
from reducta.plugins.compare.settings import Settings

_WHICH = {"technique": TEXT}
_STAGES = dict.fromkeys(("scheme", "transform", "selector", "learner"), api.EXTRA_TEXT)
_CARE = {"unclassified": LOWER, "failed_folds": replace(COUNT, best="low", extra=True)}
PREDICTION = {
    **_WHICH,
    "repeat": COUNT,
    "fold": COUNT,
    "actual": COUNT,
    "predicted": COUNT,
    "score": NUMBER,
    "errors": COUNT,
}

TABLES = {
    "indices": Table(
        "Validated indices, with a column for each argument and each index. `unclassified` is "
        "the share of rows with no prediction.",
        {**_WHICH, **_STAGES, **_CARE},
        key=("technique",),
    ),
    "baselines": Table(
        "The same indices for calling every row clean and, given a size, for flagging the "
        "larger half.",
        _WHICH,
        key=("technique",),
    ),
    "ranking": Table(
        "Techniques by the metric, whose `value` is shown. Group 1 is the best; a new group "
        "starts with a technique that is significantly worse than the group's first.",
        {
            **_WHICH,
            "value": NUMBER,
            "group": replace(COUNT, best="low"),
            "wins": replace(COUNT, best="high"),
            "ties": COUNT,
            "losses": replace(COUNT, best="low"),
        },
        key=("technique",),
    ),
    "pairs": Table(
        "The test of each two techniques on the metric. `difference` is a less b, fold by fold.",
        {
            "technique_a": TEXT,
            "technique_b": TEXT,
            "difference": NUMBER,
            "p": NUMBER,
            "p_adjusted": NUMBER,
            "significant": FLAG,
        },
        key=("technique_a", "technique_b"),
        detail=True,
    ),
    "agreement": Table(
        "The factors that techniques lean on: those with at least half the importance of a "
        "technique's first. Attributes correlated beyond 0.8 are one factor.",
        {"factor": TEXT, "attributes": NAMES, "techniques": NAMES, "share": HIGHER},
        key=("factor",),
    ),
    "factors": Table(
        "How much each technique leans on each attribute, over the folds; its first has 1.",
        {**_WHICH, "attribute": TEXT, "importance": NUMBER},
        key=("technique", "attribute"),
        detail=True,
    ),
    "selected": Table(
        "The share of the folds in which a selector picked each attribute.",
        {**_WHICH, "attribute": TEXT, "share": NUMBER},
        key=("technique", "attribute"),
        detail=True,
    ),
    "folds": Table(
        "Each fold's sizes and indices, and the `error` where a technique failed on it.",
        {**_WHICH, "repeat": COUNT, "fold": COUNT, "train": COUNT, "test": COUNT, "error": TEXT},
        key=("technique", "repeat", "fold"),
        detail=True,
    ),
    "predictions": Table(
        "Each row as tested: 1 is faulty, and `predicted` is null with no prediction. `errors` is "
        "0 where it is right, and else 1.",
        {"row": COUNT, **PREDICTION},
        key=("technique", "repeat", "row"),
        detail=True,
    ),
    "left_out": api.LEFT_OUT,
}


def argument_names(settings: Settings) -> dict[str, str]:
    """The column of each argument."""
    taken = {*TABLES["indices"].columns, *(index.label for index in settings.measured)}
    return {name: free_name(name, taken) for t in settings.techniques for name in t.arguments}


def shaped(data: api.Data, settings: Settings) -> dict[str, Table]:
    techniques = settings.techniques
    if not settings.size_in(data):
        for technique in techniques:
            if technique.learner.plugin.size_alone:
                help = "name the column of lines of code, as in `size loc`"
                raise api.Unfit(f"`{technique.learner.name}` needs `size`", help)
    measures = api.index_columns(settings.measured)
    which = {"technique": replace(TEXT, levels=tuple(t.name for t in techniques))}
    arguments = {
        column: _argument([t.arguments[name] for t in techniques if name in t.arguments])
        for name, column in argument_names(settings).items()
    }
    value = replace(NUMBER, best=settings.ranked_by.plugin.best)
    columns = {
        "indices": {**which, **_STAGES, **arguments, **measures, **_CARE},
        "baselines": {**_WHICH, **measures},
        "ranking": {**TABLES["ranking"].columns, **which, "value": value},
        "folds": {**TABLES["folds"].columns, **which, **measures},
        "predictions": {**api.row_columns(data, PREDICTION), **which},
    }
    return {name: replace(t, columns=columns.get(name, t.columns)) for name, t in TABLES.items()}


def _argument(values: Sequence[Any]) -> Column:
    if all(isinstance(value, bool) for value in values):
        return Column(Type.BOOLEAN, extra=True)
    if all(isinstance(value, int | float) for value in values):
        return Column(Type.NUMBER, all(isinstance(value, int) for value in values), extra=True)
    return Column(Type.TEXT, extra=True, levels=tuple(dict.fromkeys(map(label, values))))
