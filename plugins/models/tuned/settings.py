"""Declares the settings of `tuned`, and reads its candidates."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, Self

from pydantic import model_validator

from reducta.core import api
from reducta.core.api import (
    Choice,
    Classifier,
    Code,
    Estimator,
    Field,
    Index,
    Threshold,
    fields,
    written,
)
from reducta.core.api.fields import Call, Scope, Setting


@dataclass(frozen=True, eq=False)
class ParameterGrid(api.CheckedValue):
    """Holds the learners among which a search chooses.

    Args:
        candidates: A learner for each combination of the lists.
        untuned: The first learner, with its defaults in place of the lists.
    """

    candidates: list[Choice[Any]]
    untuned: Choice[Any]

    def identity(self) -> object:
        """Returns the learners."""
        return [self.candidates, self.untuned]


def with_threshold(learner: Choice[Any], threshold: Threshold | None) -> Choice[Any]:
    """Returns `learner` with this `threshold`, unless it has one of its own."""
    return learner if learner.threshold is not None else replace(learner, threshold=threshold)


def _grid_of(kind: type[Classifier] | type[Estimator]) -> api.Reads:
    learners = api.many_of(kind)

    def read(setting: Setting, scope: Scope) -> ParameterGrid:
        candidates, span = learners.function(setting, scope), setting.values[0].span
        if len(candidates) < 2:
            help = "give an argument a list of values, as in `tuned(forest(depth: [4, 8]))`"
            raise api.make_error(Code.BAD_SETTING, "`tuned` has nothing to choose from", span, help)
        for plugin in (candidate.plugin for candidate in candidates):
            goes_by_size = isinstance(plugin, Classifier) and (plugin.size_alone or plugin.per_line)
            if plugin.tunes or goes_by_size:
                raise api.make_error(Code.BAD_SETTING, f"`{plugin.name}` cannot be tuned", span)
        return ParameterGrid(candidates, _untuned(candidates, scope))

    # With `merge`, a list of learners is one grid, and not a technique for each.
    return api.Reads(read, "a learner with lists as arguments, or a list of them", _only_grid)


def _only_grid(grids: Any) -> ParameterGrid:
    if len(grids) > 1:
        help = "put the learners in one list, as in `tuned([forest, knn])`"
        raise api.make_error(Code.BAD_SETTING, "`candidates` is set twice", help=help)
    grid: ParameterGrid = grids[0]
    return grid


def _untuned(candidates: list[Choice[Any]], scope: Scope) -> Choice[Any]:
    """Returns the first learner with only the arguments on which all its candidates agree."""
    first = candidates[0]
    calls = [fields.parse_formula(c.text) for c in candidates if c.name == first.name]
    if not isinstance(calls[0], Call):
        return first
    written_in = [{argument.text for argument in getattr(call, "arguments", ())} for call in calls]
    shared = set.intersection(*written_in)
    call = replace(calls[0], arguments=tuple(a for a in calls[0].arguments if a.text in shared))
    try:
        return fields.read_choices(first.kind, call, scope)[0]
    except api.ReductaError:  # One of the lists is for an argument that has no default.
        return first


class TunedSettings(api.Settings):
    """Holds the settings of the `tuned` classifier."""

    candidates: Annotated[ParameterGrid, _grid_of(Classifier)] = written(
        "tree(depth: [2, 4, 8])", "What to choose from. Each combination of the lists is one."
    )
    search: Literal["grid", "random"] = Field(
        "grid", description="Whether to try every candidate, or `trials` of them at random."
    )
    trials: api.Count = Field(20, description="How many candidates a random search tries.")
    folds: int = Field(3, ge=2, le=100, description="How many inner folds, or periods, to use.")
    metric: Annotated[Choice[Index], api.one_of(Index)] = written("auc", "The index to choose by.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.given("trials") and self.search != "random":
            raise ValueError("`trials` is for `search: random`")
        needs, of_amounts = self.metric.plugin.needs, self.candidates.untuned.kind is Estimator
        if needs == "model" or (needs == "amounts") != of_amounts:
            name = self.candidates.untuned.name
            raise ValueError(f"`{name}` cannot be tuned by `{self.metric.name}`")
        return self


class TunedEstimatorSettings(TunedSettings):
    """Holds the settings of the `tuned` estimator."""

    candidates: Annotated[ParameterGrid, _grid_of(Estimator)] = written(
        "analogy(k: [1, 3, 5])", "What to choose from. Each combination of the lists is one."
    )
    metric: Annotated[Choice[Index], api.one_of(Index)] = written("mar", "The index to choose by.")
