"""Declares `tuned`, as a classifier and as an estimator."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from reducta.core import api
from reducta.core.api import Choice, Context, Objection
from reducta.plugins.models.tuned.settings import (
    TunedEstimatorSettings,
    TunedSettings,
    with_threshold,
)

if TYPE_CHECKING:
    from reducta.core.learning.pipeline import PipelineSpec, TrainingRows, Tuning


def _tune(spec: PipelineSpec, rows: TrainingRows) -> Tuning:
    from reducta.plugins.models.tuned.search import search

    settings = spec.learner.settings
    assert isinstance(settings, TunedSettings)
    return search(settings, spec, rows, spec.learner.threshold)


def _untuned(tuned: Choice[Any]) -> Choice[Any]:
    assert isinstance(tuned.settings, TunedSettings)
    return with_threshold(tuned.settings.candidates.untuned, tuned.threshold)


def _objections(settings: TunedSettings, context: Context, X: Any, y: Any) -> Iterator[Objection]:
    for candidate in settings.candidates.candidates:
        if check := candidate.plugin.check:
            yield from check(candidate.settings, context, X, y)


_TRAITS: dict[str, Any] = {"tunes": _tune, "untuned": _untuned, "check": _objections}


@api.classifier("tuned", TunedSettings, **_TRAITS)
def classifier(settings: TunedSettings, context: Context) -> Any:
    """Chooses a classifier's arguments within the training rows: `tuned(forest(depth: [4, 8]))`.

    Within it, the lists are the grid, and the result is one technique. In each fold, every
    candidate is validated on inner folds, which keep groups whole and follow any `time`. The
    technique's transforms and selector are fitted anew in each of those. The best candidate is then
    fitted on all the training rows; of equals, the first wins. The table `tuning` of `compare` says
    what was chosen, and what that gained.
    """
    from reducta.plugins.models.tuned.estimator import TunedClassifier

    return TunedClassifier(settings, context)


@api.estimator("tuned", TunedEstimatorSettings, **_TRAITS)
def estimator(settings: TunedEstimatorSettings, context: Context) -> Any:
    """Chooses an estimator's arguments within the training rows: `tuned(analogy(k: [1, 3]))`.

    It works as the classifier `tuned` does.
    """
    from reducta.plugins.models.tuned.estimator import TunedRegressor

    return TunedRegressor(settings, context)
