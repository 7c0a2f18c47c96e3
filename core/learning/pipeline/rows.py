"""Holds the training rows of a pipeline, and what each stage may know of their columns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reducta.core.learning import thresholds
from reducta.core.learning.arrays import Floats, Ints, Mask
from reducta.core.learning.temporal.timeline import Timeline
from reducta.core.plugin.roles import Context


@dataclass(frozen=True)
class TrainingRows:
    """Holds the rows that a pipeline learns from, as they pass from stage to stage.

    Args:
        X: The attributes.
        y: The classes, as 0 and 1, or the amounts.
        weights: How often each row counts, if they differ.
        context: What a technique may know of the columns.
        groups: The rows that must stay together, if that is more than the copies of a record.
        transforms: The fitted transforms that have changed `X`.
        resampled: Whether a transform has added or dropped rows.
        timeline: When each row arose and when its label was known, if the data has a `time`.
        parts: The number of each row's project and release. With None, they are all one part.
    """

    X: Floats
    y: NDArray[Any]
    weights: Floats | None
    context: Context
    groups: Ints | None = None
    transforms: tuple[Any, ...] = ()
    resampled: bool = False
    timeline: Timeline | None = None
    parts: Ints | None = None

    def subset(self, rows: Ints | Mask) -> TrainingRows:
        """Returns these `rows` alone, with their weights, groups and times.

        Args:
            rows: Their positions, or a mask.
        """
        weights = None if self.weights is None else self.weights[rows]
        groups = None if self.groups is None else self.groups[rows]
        timeline = self.timeline and self.timeline.subset(rows)
        parts = None if self.parts is None else self.parts[rows]
        subset = replace(self, X=self.X[rows], y=self.y[rows], weights=weights, groups=groups)
        return replace(subset, timeline=timeline, parts=parts)

    def taking(self, columns: Sequence[int]) -> TrainingRows:
        """Returns the rows with these `columns` alone.

        Args:
            columns: The positions of the columns.
        """
        return replace(self, X=self.X[:, list(columns)], context=self.context.taking(columns))


def make_context(
    names: Sequence[str], labels: Sequence[Sequence[str] | None], **fields: Any
) -> Context:
    """Returns the context that the stages of a pipeline are given.

    Args:
        names: The name of each column.
        labels: The labels of each column that is a category, and None for the others.
        fields: The other fields of the context, such as `seed`.
    """
    return Context(
        categorical=tuple(levels is not None for levels in labels),
        names=tuple(names),
        labels=tuple(None if levels is None else tuple(levels) for levels in labels),
        add_threshold=thresholds.ThresholdClassifier,
        **fields,
    )


def context_after(step: Any, context: Context) -> Context:
    """Returns what the fitted transform `step` leaves of a `context`. New codes have no labels.

    Args:
        step: A fitted transform.
        context: What the columns were before it.
    """
    if hasattr(step, "sources_out_"):
        context = _context_of_new_columns(step.sources_out_, context)
    if (mask := getattr(step, "categorical_out_", None)) is None:
        return context
    pairs = zip(context.labels, mask, strict=False)
    labels = tuple(levels if is_category else None for levels, is_category in pairs)
    return replace(context, categorical=tuple(np.asarray(mask).tolist()), labels=labels)


def _context_of_new_columns(sources: Mask, context: Context) -> Context:
    """A column with one source stands for that source. Any other is an amount with a new name."""
    origins = [int(row.argmax()) if row.sum() == 1 else None for row in sources]
    names = [
        context.names[origin] if origin is not None and context.names else f"component {number}"
        for number, origin in enumerate(origins, 1)
    ]
    has_size = context.size is not None and context.size in origins
    return replace(
        context,
        categorical=tuple(j is not None and context.categorical[j] for j in origins),
        names=tuple(names),
        labels=tuple(None if j is None else context.labels[j] for j in origins if context.labels),
        size=origins.index(context.size) if has_size else None,
    )
