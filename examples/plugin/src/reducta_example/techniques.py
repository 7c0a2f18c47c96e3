"""A classifier and an index."""

from typing import Any

from reducta.core import api
from reducta.core.api import Context, Field, Predictions, Undefined


class Options(api.Settings):
    depth: int = Field(1, ge=1, description="How many questions it may ask.")


@api.classifier("stump", Options)
def stump(options: Options, context: Context) -> Any:
    """A very short decision tree."""
    from sklearn.tree import DecisionTreeClassifier

    return DecisionTreeClassifier(max_depth=options.depth, random_state=context.seed)


@api.index("false_alarms", best="low", bounds=(0, 1), needs="labels")
def false_alarms(_: api.Settings, found: Predictions) -> float | Undefined:
    """The share of the clean rows that are flagged."""
    if found.actual.all():
        return Undefined("no row is clean")
    return float((found.predicted[~found.actual] == 1).mean())
