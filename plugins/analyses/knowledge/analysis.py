"""Finds who knows each file, and groups the files that few people know into areas."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from reducta.core import api
from reducta.core.api import Data, Row, sql
from reducta.plugins.analyses.knowledge.findings import describe
from reducta.plugins.analyses.knowledge.settings import KnowledgeSettings

SHARE_TO_KNOW, FEWEST_LINES, MOST_LINES = 0.1, 5, 100
"""A person knows a file if they wrote this share of its length, within these limits."""
EDITS_TO_KNOW = 5
"""So many edits are enough too, however small they are."""
FOLDER_SHARE = 0.8
"""A folder stands for its files if this share of its lines is known to the same people."""

RULE = (
    f"A person knows a file if they wrote {SHARE_TO_KNOW:.0%} of its length (from {FEWEST_LINES} "
    f"to {MOST_LINES} lines) or edited it {EDITS_TO_KNOW} times"
)


@dataclass
class _KnownFile:
    """Holds a file of today, its recent edits and the active people who know it."""

    path: str
    lines: int
    edits: int = 0
    people: list[str] = field(default_factory=list)


def _start_of_activity(data: Data, settings: KnowledgeSettings) -> sql.Sql:
    """Returns the time from which an edit is recent, in seconds."""
    latest = sql.call("max", sql.call("epoch", settings.time.sql))
    by_people = sql.scalar(data.select([latest], sql.is_known(settings.author.sql)))
    return sql.operate(by_people, "-", sql.literal(settings.active * api.DAY))


def query(data: Data, settings: KnowledgeSettings) -> sql.Query:
    """Returns the query that sums up each person's edits to each file.

    Args:
        data: The edits.
        settings: The settings of the analysis.
    """
    keys = [sql.cast(term.sql, "VARCHAR") for term in (settings.path, settings.author)]
    counts = sql.operate(settings.wrote.sql, ">", sql.literal(0))
    seconds = sql.call("epoch", settings.time.sql)
    is_recent = sql.operate(seconds, ">=", _start_of_activity(data, settings))
    sums = {
        "size": sql.call("max", settings.size.sql),
        "wrote": sql.call("sum", settings.wrote.sql),
        "edits": sql.count(counts),
        "recent_edits": sql.count(sql.all_of([counts, is_recent])),
        "is_active": sql.call("bool_or", is_recent),
    }
    values = [*keys, *(sql.named(value, name) for name, value in sums.items())]
    return data.select(values, sql.is_known(settings.author.sql), by=keys, order=keys)


def analyse(data: Data, settings: KnowledgeSettings) -> api.Result:
    """Returns the areas of one part.

    Args:
        data: The edits.
        settings: The settings of the analysis.
    """
    rows = data.rows(query(data, settings))
    active = {person for _, person, *_, is_active in rows if is_active}
    by_path: dict[str, _KnownFile] = {}
    for path, person, size, wrote, edits, recent_edits, _ in rows:
        if path is not None and size is not None and size > 0:
            file = by_path.setdefault(path, _KnownFile(path, math.ceil(size)))
            file.edits += recent_edits
            if person in active and knows(size, wrote or 0, edits):
                file.people.append(person)
    files = list(by_path.values())
    if not files or not active:
        text = "No file of today has a dated edit by a person."
        return api.Result(findings=[api.Finding(text, "answer")])

    lines = sum(file.lines for file in files)
    summary = {
        "people": len({person for _, person, *_ in rows}),
        "active_people": len(active),
        "lines": lines,
        "known_to_one": sum(file.lines for file in files if len(file.people) == 1) / lines,
        "known_to_none": sum(file.lines for file in files if not file.people) / lines,
    }
    # Where one person is the whole team, a list of what only they know would say nothing.
    most_people = 1 if len(active) > 1 else 0
    areas = _areas(files, most_people) if summary["people"] > 1 else []
    tables: dict[str, Sequence[Row]] = {
        "areas": areas,
        "files": [
            {"file": file.path, "lines": file.lines, "edits": file.edits, "people": file.people}
            for file in files
        ],
        "summary": [summary],
    }
    highlight = api.Highlight(
        table="areas",
        columns=["area", "known_to", "files", "lines", "edits"],
        title="Code that few people know",
    )
    findings = describe(summary, areas, RULE, settings.active)
    return api.Result(tables, findings, highlight=highlight)


def knows(size: float, wrote: float, edits: int) -> bool:
    """Tells whether a person has done enough to a file to know it.

    Args:
        size: The file's lines today.
        wrote: The lines that the person wrote in it, whether or not they remain.
        edits: How many times they edited it.
    """
    needed = min(max(SHARE_TO_KNOW * size, FEWEST_LINES), MOST_LINES, size)
    return wrote >= needed or edits >= EDITS_TO_KNOW


def _folders_of(path: str) -> Iterator[str]:
    """Yields the folders that hold a path, from the outermost."""
    return (path[: place + 1] for place, char in enumerate(path) if char == "/")


def _areas(files: Sequence[_KnownFile], most_people: int) -> list[Row]:
    """Returns the areas that at most so many people know, the most pressing first."""
    lines: Counter[str] = Counter()
    known_lines: Counter[tuple[str, ...]] = Counter()
    for file in files:
        for folder in _folders_of(file.path):
            lines[folder] += file.lines
            known_lines[folder, *file.people] += file.lines
    areas: dict[tuple[str, ...], list[_KnownFile]] = {}
    for file in (file for file in files if len(file.people) <= most_people):
        alike = (
            folder
            for folder in _folders_of(file.path)
            if known_lines[folder, *file.people] >= FOLDER_SHARE * lines[folder]
        )
        areas.setdefault((next(alike, file.path), *file.people), []).append(file)

    def urgency(members: list[_KnownFile]) -> tuple[float, int]:
        changing = math.fsum(file.lines * math.log1p(file.edits) for file in members)
        return changing, sum(file.lines for file in members)

    return [_area_row(members) for members in sorted(areas.values(), key=urgency, reverse=True)]


def _area_row(files: Sequence[_KnownFile]) -> Row:
    """Returns the row of an area, which is named by the innermost folder that holds all of it."""
    area, person = files[0].path, next(iter(files[0].people), None)
    if len(files) > 1:
        folders = _folders_of(area)
        *_, area = (f for f in folders if all(file.path.startswith(f) for file in files))
    return {
        "area": area,
        "known_to": "nobody active" if person is None else f"only {person}",
        "person": person,
        "files": len(files),
        "lines": sum(file.lines for file in files),
        "edits": sum(file.edits for file in files),
    }
