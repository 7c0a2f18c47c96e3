"""Ways to divide rows into those that train and those that test."""

from __future__ import annotations

from typing import TYPE_CHECKING

from reducta.core import api
from reducta.core.api import Field, Fold, Folds, Sample, Unfit, counted

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


class KFold(api.Settings):
    folds: int = Field(10, ge=2, le=1000, description="How many folds.")
    repeats: int = Field(1, ge=1, le=1000, description="How often, each time in a new order.")


@api.validation("kfold", KFold)
def kfold(settings: KFold, sample: Sample) -> Folds:
    """Stratified k-fold cross-validation.

    Where the rarer class has fewer rows than there are folds, there are only that many folds.
    """
    import numpy as np

    rarer = _check_rarer_class(sample)
    k, notes = min(settings.folds, rarer), []
    if k < settings.folds:
        notes.append(
            f"The rarer class has only {counted(rarer, 'distinct row')}, so there are {k} folds "
            f"and not {settings.folds}."
        )
    folds = []
    for repeat in range(1, settings.repeats + 1):
        random = np.random.default_rng(api.derived_seed(sample.seed, repeat))
        dealt = _deal(_class_counts(sample), k, random)[sample.groups]
        folds += [Fold(repeat, n + 1, np.flatnonzero(dealt == n)) for n in range(k)]
    times = f"{settings.repeats} x " if settings.repeats > 1 else ""
    return Folds(folds, f"{times}{k}-fold cross-validation", notes=notes)


@api.validation("loo")
def loo(_: api.Settings, sample: Sample) -> Folds:
    """Leave one out: each row, with its copies, is tested by a model of all the others."""
    import numpy as np

    _check_rarer_class(sample)
    order = np.argsort(sample.groups, kind="stable")
    tests = np.split(order, np.cumsum(np.bincount(sample.groups))[:-1])
    folds = [Fold(1, number, test) for number, test in enumerate(tests, 1)]
    bias = (
        "With `loo`, AUC pools the scores of different models, and so runs low for a weak "
        "technique, even far below 0.5. `kfold` has no such bias."
    )
    return Folds(folds, "leave-one-out validation", pooled=True, notes=[bias])


def _class_counts(sample: Sample) -> NDArray[np.intp]:
    """The rows of each class in each group."""
    import numpy as np

    counts = np.zeros((sample.groups.max() + 1, sample.classes.max() + 1), np.intp)
    np.add.at(counts, (sample.groups, sample.classes), 1)
    return counts


def _check_rarer_class(sample: Sample) -> int:
    rarer = int((_class_counts(sample) > 0).sum(axis=0).min())
    if rarer < 2:
        raise Unfit(
            f"too few rows for the folds: the rarer class has {counted(rarer, 'distinct row')}",
            "validation needs at least two of each class, one to learn from and one to test on",
        )
    return rarer


def _deal(counts: NDArray[np.intp], k: int, random: np.random.Generator) -> NDArray[np.intp]:
    """The fold of each group: largest first, to the fold with least of its rarest class."""
    import numpy as np

    by_rarity = np.argsort(counts.sum(axis=0), kind="stable")
    rarest = by_rarity[(counts[:, by_rarity] > 0).argmax(axis=1)]
    shuffled = random.permutation(len(counts))
    sizes = counts.sum(axis=1)
    order = shuffled[np.lexsort((-sizes[shuffled], np.argsort(by_rarity)[rarest[shuffled]]))]
    dealt = np.empty(len(counts), np.intp)
    if sizes.max() == 1:
        dealt[order] = np.arange(len(order)) % k
        return dealt
    held, total = np.zeros((k, counts.shape[1]), np.intp), np.zeros(k, np.intp)
    rows = sizes.sum()
    for group in order:
        fold = dealt[group] = np.argmin(held[:, rarest[group]] * rows + total)
        held[fold] += counts[group]
        total[fold] += sizes[group]
    return dealt
