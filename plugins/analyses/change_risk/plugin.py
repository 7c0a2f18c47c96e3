"""Declares `change_risk` and its tables."""

from __future__ import annotations

from dataclasses import replace

from reducta.core import api
from reducta.core.api import COUNT, FLAG, NUMBER, TEXT, Data, Table
from reducta.plugins.analyses.change_risk.settings import LEVELS, ChangeRiskSettings

_LEVEL = replace(TEXT, levels=LEVELS)
_FILE = replace(TEXT, marks="id")
_CHANGE = {"commit": replace(TEXT, marks="id"), "level": _LEVEL, "rate": NUMBER, "score": NUMBER}

TABLES = {
    "change": Table(
        "The pending change. `rate` is the estimated share of changes with a like `score` that "
        "need a fix within the window, and `base_rate` is that of all changes to code. They are "
        "missing if it adds too little product code to be rated. A change that `removes_tests` is "
        "always `high`.",
        _CHANGE | {"base_rate": NUMBER, "removes_tests": FLAG},
    ),
    "files": Table(
        "The files of the change, each with its first changed `line`. `why` is given for those "
        "that make its level `high`.",
        {
            "file": _FILE,
            "line": COUNT,
            "status": TEXT,
            "kind": TEXT,
            "added": COUNT,
            "deleted": COUNT,
            "cosmetic": FLAG,
            "deleted_test": api.EXTRA_TEXT,
            "tests": api.EXTRA_TEXT,
            "removed_cases": replace(COUNT, extra=True),
            "why": replace(TEXT, marks="reason"),
        },
        key=("file",),
    ),
    "companions": Table(
        "Each untouched `companion` that was in `together` of the `changes` to a changed `file`.",
        {"file": _FILE, "companion": TEXT, "together": COUNT, "changes": COUNT},
        key=("companion",),
    ),
    "replay": Table(
        "The past changes, each judged from what was known before it. `needed_fix` is missing "
        "while its window is open.",
        _CHANGE | {"added": COUNT, "code_added": COUNT, "needed_fix": FLAG},
        key=("commit",),
        detail=True,
    ),
}


@api.analysis("change_risk", ChangeRiskSettings, tables=TABLES)
def change_risk(data: Data, settings: ChangeRiskSettings) -> api.Result:
    """Gives the pending change of a git history a review level, and the reasons for it.

    The input is the source `git` with `rows: commits`, and with `base` or `pending`. A model that
    was learned on public repositories is blended with the project's own changes, and is checked
    by replaying them forwards in time. It reads no code, so it finds no bugs.
    """
    from reducta.plugins.analyses.change_risk.analysis import analyse

    return analyse(data, settings)
