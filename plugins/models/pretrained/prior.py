"""Reads the shipped coefficients, which `benchmarks/release_risk.py` fits."""

from __future__ import annotations

from importlib import resources

from pydantic import BaseModel

ATTRIBUTES = {
    "loc_new": 1.0,
    "age": 1.0,
    "added_loc": 1.0,
    "commits_365": 0.03,
    "recent_commits": 1.0,
    "recent_fixes": 1.0,
    "earlier_fixes": 1.0,
    "folder_fixes": 0.03,
}
"""The columns of the source `git` that are read, each with what is added before its logarithm."""


class FilePrior(BaseModel):
    """Holds a logistic regression of whether a file needs a fix within 180 days.

    Each list has a number for the logarithm of each of the `ATTRIBUTES`.

    Args:
        repositories: Those that it learned from.
        intercept: The log-odds of an average file in an average snapshot.
        slopes: The effect of a file's distance from the mean of its snapshot.
        usual_means: The means of an average snapshot.
        level_slopes: The effect, on all its files, of a snapshot's distance from those means.
    """

    repositories: list[str]
    intercept: float
    slopes: list[float]
    usual_means: list[float]
    level_slopes: list[float]


PRIOR_FILE = resources.files(__package__) / "prior.json"
PRIOR = FilePrior.model_validate_json(PRIOR_FILE.read_bytes())
