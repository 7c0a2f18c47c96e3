"""The task of one fold: fit each technique on its training rows, and predict its test rows."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reducta.core.api import Choice, Classifier, Context, Fold, Selector, Transform

Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Recipe:
    """A technique, as columns of the matrix and the plugins to apply to them."""

    columns: tuple[int, ...]
    named: bool
    transform: Choice[Transform] | None
    selector: Choice[Selector] | None
    learner: Choice[Classifier]


@dataclass(frozen=True)
class Task:
    X: Floats
    categorical: NDArray[np.bool_]
    y: NDArray[np.intp]
    weights: Floats | None
    recipes: Sequence[Recipe]
    fold: Fold
    seed: int


@dataclass(frozen=True)
class Attempt:
    """What one technique made of one fold."""

    score: Floats
    predicted: NDArray[np.int8]
    columns: NDArray[np.intp]
    """Those that reached the learner."""
    importances: Floats | None


@dataclass(frozen=True)
class _Stage:
    """The values of the training and test rows, on their way to the learner."""

    train: Floats
    test: Floats
    columns: NDArray[np.intp]
    categorical: NDArray[np.bool_]

    def context(self, seed: int, named: bool = False) -> Context:
        return Context(tuple(self.categorical.tolist()), seed, named)


def run_fold(task: Task) -> list[Attempt | str]:
    """For each recipe, its predictions or why it failed. Shared stages are fitted once."""
    test, train = task.fold.test, task.fold.train
    if train is None:
        train = np.delete(np.arange(len(task.y)), test)
    y = task.y[train]
    weights = None if task.weights is None else task.weights[train]

    @cache
    def transformed(columns: tuple[int, ...], transform: Choice[Transform] | None) -> _Stage:
        taken = np.array(columns)
        stage = _Stage(
            task.X[np.ix_(train, taken)],
            task.X[np.ix_(test, taken)],
            taken,
            task.categorical[taken],
        )
        return _transform(stage, transform, y, task.seed) if transform else stage

    @cache
    def selected(
        columns: tuple[int, ...], transform: Choice[Transform] | None, by: Choice[Selector] | None
    ) -> _Stage:
        stage = transformed(columns, transform)
        return _select(stage, by, y, task.seed) if by else stage

    def attempt(recipe: Recipe) -> Attempt:
        stage = selected(recipe.columns, recipe.transform, recipe.selector)
        return _learn(stage, recipe, y, weights, task.seed)

    return [_contained(attempt, recipe) for recipe in task.recipes]


def _contained(attempt: Callable[[Recipe], Attempt], recipe: Recipe) -> Attempt | str:
    try:
        with warnings.catch_warnings(action="ignore"):
            return attempt(recipe)
    except Exception as error:
        return f"{type(error).__name__}: {str(error).partition(chr(10))[0]}"


def _transform(stage: _Stage, transform: Choice[Transform], y: Any, seed: int) -> _Stage:
    step = transform(stage.context(seed))
    if step == "passthrough":
        return stage
    train = step.fit_transform(stage.train, y)
    if train.shape != stage.train.shape:
        raise ValueError(f"the transform `{transform.name}` must keep the rows and columns")
    categorical = stage.categorical | (transform.plugin.cuts is not None)
    return replace(stage, train=train, test=step.transform(stage.test), categorical=categorical)


def _select(stage: _Stage, selector: Choice[Selector], y: Any, seed: int) -> _Stage:
    step = selector(stage.context(seed))
    if step == "passthrough":
        return stage
    kept = step.fit(stage.train, y).get_support()
    return _Stage(
        stage.train[:, kept], stage.test[:, kept], stage.columns[kept], stage.categorical[kept]
    )


def _learn(stage: _Stage, recipe: Recipe, y: Any, weights: Floats | None, seed: int) -> Attempt:
    from sklearn.dummy import DummyClassifier
    from sklearn.utils.validation import has_fit_parameter

    named = recipe.named or (recipe.selector is not None and recipe.selector.name != "none")
    model = recipe.learner(stage.context(seed, named)) if len(stage.columns) else DummyClassifier()
    weighed = weights is not None and has_fit_parameter(model, "sample_weight")
    model.fit(stage.train.copy(), y, **({"sample_weight": weights} if weighed else {}))
    predicted = np.asarray(model.predict(stage.test)).astype(np.int8)
    if hasattr(model, "abstains"):
        predicted[model.abstains(stage.test)] = -1
    if hasattr(model, "predict_proba"):
        score = model.predict_proba(stage.test)[:, -1]
    else:
        score = getattr(model, "decision_function", model.predict)(stage.test)
    if np.isnan(score).any():
        raise ValueError("a score is not a number")
    importances = getattr(model, "feature_importances_", None)
    return Attempt(np.asarray(score, np.float64), predicted, stage.columns, importances)
