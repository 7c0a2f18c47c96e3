"""Declares `knowledge`, its settings and its tables."""

from __future__ import annotations

from dataclasses import replace

from reducta.core import api
from reducta.core.api import COUNT, NAMES, NUMBER, TEXT, Data, Table
from reducta.plugins.analyses.knowledge.analysis import analyse, query
from reducta.plugins.analyses.knowledge.settings import KnowledgeSettings

_EDITS = replace(COUNT, label="recent edits")

TABLES = {
    "areas": Table(
        "The folders and files that at most one active person knows. A folder stands for its files "
        "if four fifths of its lines are known to the same `person` alone, or to nobody. The "
        "counts are of those files, and `edits` are those of the last `active` days. Large areas "
        "that change often come first.",
        {
            "area": TEXT,
            "known_to": replace(TEXT, label="known to"),
            "person": api.EXTRA_TEXT,
            "files": COUNT,
            "lines": COUNT,
            "edits": _EDITS,
        },
        key=("area", "known_to"),
        watch=api.Watch(noun="area", measures=["lines"], called="{area}"),
    ),
    "files": Table(
        "Each file, with the active people who know it.",
        {"file": TEXT, "lines": COUNT, "edits": _EDITS, "people": NAMES},
        key=("file",),
        detail=True,
    ),
    "summary": Table(
        "The people who ever made a change, those who are active, and the shares of the lines that "
        "one active person knows, and that none does.",
        {
            "people": COUNT,
            "active_people": COUNT,
            "lines": COUNT,
            "known_to_one": NUMBER,
            "known_to_none": NUMBER,
        },
    ),
}


@api.analysis(
    "knowledge",
    KnowledgeSettings,
    tables=TABLES,
    queries=lambda data, settings: [query(data, settings)],
)
def knowledge(data: Data, settings: KnowledgeSettings) -> api.Result:
    """Finds the code that only one active person knows, and the code that no active person knows.

    A row is one person's edit to one file. A person knows a file if they wrote a tenth of its
    length, counted as at least 5 lines and at most 100, or if they edited it five times.
    """
    return analyse(data, settings)
