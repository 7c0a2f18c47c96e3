"""The plugin contracts as checks, for an author's own tests."""

from __future__ import annotations

import pickle
from typing import Any

import numpy as np

from reducta.core import registry
from reducta.core.plugin import (
    Analysis,
    Classifier,
    Context,
    Index,
    Plugin,
    Predictions,
    Sample,
    Technique,
    Undefined,
    Validation,
)
from reducta.core.scope import Scope
from reducta.core.settings.techniques import Choice, choices
from reducta.spec.diagnostics import Source
from reducta.spec.parser import parse_values


def check_plugin(plugin: Plugin[Any], call: str | None = None) -> None:
    """Raise AssertionError where an installed plugin breaks its contract.

    A technique, index or validation is tried on synthetic rows, as `call` writes it (such as
    `knn(k: 3)`), or else with its defaults.
    """
    assert registry.find(type(plugin), plugin.name) is plugin, "its entry point names another"
    assert plugin.doc, "its function needs a docstring"
    for word, (_, info) in plugin.settings.fields().items():
        assert info.description, f"the setting `{word}` needs a description"
    if isinstance(plugin, Analysis):
        for name, table in plugin.tables.items():
            assert set(table.key) <= set(table.columns), f"the key of `{name}` is not its columns"
    elif isinstance(plugin, Technique | Index | Validation):
        (node,) = parse_values(Source("call", call or plugin.name))
        for found in choices(type(plugin), node, Scope()):
            _check_choice(pickle.loads(pickle.dumps(found)))


def _check_choice(found: Choice[Any]) -> None:
    random = np.random.default_rng(0)
    X = np.column_stack([random.lognormal(size=(80, 2)), random.integers(3, size=80)])
    y = (X[:, 0] + random.normal(size=80) > 1.5).astype(np.intp)
    if isinstance(plugin := found.plugin, Index):
        for actual in (y == 1, y < 0):
            value = found(Predictions(actual, X[:, 0], (X[:, 0] > 1).astype(np.int8)))
            low, high = plugin.bounds
            assert isinstance(value, Undefined) or low <= value <= high, f"{value} is out of bounds"
    elif isinstance(plugin, Validation):
        groups = np.arange(80) // 2
        for fold in found(Sample(y, groups, 1)).folds:
            train = np.setdiff1d(np.arange(80), fold.test) if fold.train is None else fold.train
            assert not set(groups[train]) & set(groups[fold.test]), "it divides a group"
    else:
        _check_technique(found, X, y)


def _check_technique(found: Choice[Any], X: Any, y: Any) -> None:
    from sklearn.base import clone

    model = found(Context((False, False, True), seed=1))
    if model == "passthrough":
        return
    method = "predict" if hasattr(model, "predict") else "transform"
    before = X.copy()
    first, second = (getattr(clone(model).fit(X, y), method)(X) for _ in range(2))
    assert np.array_equal(X, before), "fitting changes its input"
    assert np.array_equal(first, second), "two fits differ: take the seed from the context"
    assert len(first) == len(X), "it must keep the rows"
    if isinstance(found.plugin, Classifier):
        assert set(first) <= {0, 1}, "it must predict 0 or 1"
