"""The class and the weight of each row whose target is known."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from reducta.core import sql
from reducta.core.failures import Unfit
from reducta.core.learning.matrix import read_matrix
from reducta.core.settings.targets import check_classes, hazard_error, is_two_class
from reducta.core.sql import Sql
from reducta.core.terms import FAULTY_LABELS, Term, Type
from reducta.core.view import Data
from reducta.core.wording import counted
from reducta.spec.diagnostics import ReductaError


@dataclass(frozen=True)
class Outcome:
    target: Term
    weight: Term | None
    known: Sql
    """True on the rows that are here."""
    y: NDArray[np.intp]
    classes: list[str]
    two_class: bool
    """Whether class 0 is clean and class 1 faulty."""
    weights: NDArray[np.float64] | None
    notes: list[str]


def read_outcome(data: Data, target: Term, weight: Term | None, two_class: bool) -> Outcome:
    """With `two_class`, labels that do not say which rows are faulty are refused."""
    known = sql.is_known(target.sql)
    lost = sql.literal(False) if target.hazard is None else target.hazard
    counts = [sql.count(), sql.count(sql.all_of([sql.is_null(target.sql), lost]))]
    rows, hazards = data.row(data.select(counts))
    if hazards:
        raise hazard_error(target, hazards)
    if not rows:
        raise Unfit(f"`{data.dataset.name}` has no rows", "check its `where`")
    matrix = read_matrix(
        data,
        [
            replace(target, category=True),
            *filter(None, [weight and replace(weight, category=False)]),
        ],
        known,
    )
    classes, y = list(matrix.labels[0] or ()), matrix.X[:, 0].astype(np.intp)
    try:
        check_classes(target, classes, two_class)
    except ReductaError as error:
        raise Unfit(error.diagnostics[0].message, error.diagnostics[0].help) from None
    notes = []
    if len(y) < rows:
        notes.append(f"The target is unknown on {counted(rows - len(y), 'row')}, left out here.")
    if two_class := is_two_class(classes):
        faulty = np.array([name.casefold() in FAULTY_LABELS for name in classes])
        y = faulty[y].astype(np.intp)
        classes = ["/".join(np.array(classes)[faulty == side]) for side in (False, True)]
        if target.type is Type.BOOLEAN and not target.key:
            classes = ["clean", "faulty"]
        if y.min() == y.max():
            raise Unfit(f"the target `{target.name}` has one class only: {classes[y[0]]}")
    weights = _weights(weight, matrix.X[:, 1], notes) if weight else None
    return Outcome(target, weight, known, y, classes, two_class, weights, notes)


def _weights(
    weight: Term, values: NDArray[np.float64], notes: list[str]
) -> NDArray[np.float64] | None:
    """None where all rows weigh the same."""
    for wrong, what in ((np.isnan(values), "missing"), (values < 0, "negative")):
        if wrong.any():
            message = f"the weight `{weight.name}` is {what} on {counted(wrong.sum(), 'row')}"
            raise Unfit(message, "give them one with `coalesce` or `greatest`, or use `where`")
    if np.isin(values, (0, 1)).all():
        return None
    if zeros := int((values == 0).sum()):
        if ((values > 0) & (values < 1)).any():
            message = (
                f"the weight `{weight.name}` has fractions, so its {counted(zeros, 'zero')} "
                "cannot count as 1"
            )
            raise Unfit(message, "say what they weigh with `greatest` or `if`, or use `where`")
        notes.append(f"A weight of 0 counts as 1, on {counted(zeros, 'row')}.")
    return np.where(values == 0, 1.0, values)
