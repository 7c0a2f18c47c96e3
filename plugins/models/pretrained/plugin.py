"""Declares `pretrained`."""

from collections.abc import Iterator
from typing import Any

from reducta.core.api import Context, Objection, Settings, classifier, coded, listed
from reducta.plugins.models.pretrained.prior import ATTRIBUTES, PRIOR


def _check(_: Settings, context: Context, X: Any, y: Any) -> Iterator[Objection]:
    if lacking := [coded(name) for name in ATTRIBUTES if name not in context.names]:
        help = f"use the source `git`, and write `select {', '.join(ATTRIBUTES)}`"
        yield Objection(f"needs {listed(lacking)}", help)
    if set(context.transforms) - {"none"}:
        yield Objection("needs the values as they are", "leave out `transforms`")


@classifier(
    "pretrained",
    check=_check,
    flags_by="predict",
    calibrated=True,
    pretrained_on=f"{len(PRIOR.repositories)} public repositories",
)
def pretrained(_: Settings, context: Context) -> Any:
    """Gives each file of a git repository its chance of needing a fix, even with little history.

    It is a logistic regression whose coefficients were learned from public repositories. The
    project's own history moves them as far as its evidence warrants. It reads the columns
    `loc_new`, `age`, `added_loc`, `commits_365`, `recent_commits`, `recent_fixes`, `earlier_fixes`
    and `folder_fixes` of the source `git`, and compares each file with the others of its snapshot
    or release.

    It flags the files above the threshold that has the highest expected Matthews correlation,
    but none whose chance is under 10%.
    """
    from reducta.plugins.models.pretrained.estimator import Pretrained

    return Pretrained(context.names)
