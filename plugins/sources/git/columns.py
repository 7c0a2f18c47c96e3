"""Declares the columns of each kind of rows, and the reader's words for them."""

from __future__ import annotations

from typing import Any

from reducta.core.api import ColumnRole, RawField, Type
from reducta.plugins.sources.git.authorship import HALF_LIVES
from reducta.plugins.sources.git.settings import GitSettings

Row = dict[str, Any]

_TYPES = {
    "BIGINT": Type.NUMBER,
    "DOUBLE": Type.NUMBER,
    "BOOLEAN": Type.BOOLEAN,
    "TIMESTAMP": Type.DATE,
    "VARCHAR": Type.TEXT,
}


def _fields(storage: str, names: str, role: ColumnRole = ColumnRole.DATA) -> list[RawField]:
    kind = _TYPES[storage]
    return [
        RawField(name, kind, storage, exact=kind is Type.TEXT, role=role) for name in names.split()
    ]


_WEIGHTED = " ".join(f"commits_{days} fixes_{days}" for days in HALF_LIVES)
_FILES = [
    *_fields("VARCHAR", "file", ColumnRole.ID),
    *_fields("BIGINT", "loc_old loc_new added_loc deleted_loc different_blocks"),
    *_fields("DOUBLE", "size_difference_rate expansion_rate reuse_rate modification_rate"),
    *_fields("BIGINT", "commits authors recent_commits recent_fixes"),
    *_fields("BIGINT", "total_commits total_authors earlier_fixes age idle"),
    *_fields("DOUBLE", "ownership knowledge"),
    # These are selected by name, so that `*` stays a short list of attributes that differ.
    *_fields("BIGINT", "recent_authors active_authors", ColumnRole.IGNORED),
    *_fields("DOUBLE", f"{_WEIGHTED} folder_fixes", ColumnRole.IGNORED),
    *_fields("VARCHAR", "folder main_author active_author", ColumnRole.IGNORED),
    *_fields("BOOLEAN", "main_author_active", ColumnRole.IGNORED),
]
_COMMITS = [
    *_fields("VARCHAR", "commit", ColumnRole.ID),
    *_fields("TIMESTAMP", "time"),
    *_fields("BOOLEAN", "fix"),
    *_fields("BIGINT", "added deleted files commits code_added code_deleted code_files"),
    *_fields("BIGINT", "new_files folders"),
    *_fields("DOUBLE", "entropy familiarity"),
    *_fields("BIGINT", "author_commits changed_lines line_age young_lines fixed_lines"),
    *_fields("BIGINT", "file_lines file_commits file_authors"),
    *_fields("DOUBLE", "file_fixes"),
    *_fields("BIGINT", "recent_fixes most_fixed_count"),
    *_fields("BIGINT", "tests_changed tests_deleted test_added test_deleted"),
    *_fields("BOOLEAN", "removes_tests cosmetic bot"),
    *_fields("BOOLEAN", "sweep pending", ColumnRole.IGNORED),
    *_fields("VARCHAR", "author base most_fixed_file deleted_tests", ColumnRole.IGNORED),
    *_fields("BIGINT", "faults"),
    *_fields("TIMESTAMP", "known window_end", ColumnRole.IGNORED),
    *_fields("BIGINT", "window_faults", ColumnRole.IGNORED),
]
_STATUSES = ("added", "modified", "renamed", "deleted")
_KINDS = ("code", "test", "documentation", "configuration", "vendored", "generated", "other")
_CHANGES = [
    *_fields("VARCHAR", "commit", ColumnRole.ID),
    *_fields("TIMESTAMP", "time"),
    *_fields("VARCHAR", "file", ColumnRole.ID),
    *_fields("BIGINT", "added deleted commit_files recent_fixes"),
    RawField("status", Type.TEXT, levels=_STATUSES, exact=True),
    RawField("kind", Type.TEXT, levels=_KINDS, exact=True),
    *_fields("BOOLEAN", "fix cosmetic familiar bot"),
    *_fields("BOOLEAN", "sweep pending conventional", ColumnRole.IGNORED),
    *_fields("VARCHAR", "author current_file added_lines deleted_test tests", ColumnRole.IGNORED),
    *_fields("BIGINT", "line removed_cases", ColumnRole.IGNORED),
]
_LINKS = [
    *_fields("VARCHAR", "fix origin", ColumnRole.ID),
    *_fields("TIMESTAMP", "time origin_time"),
    *_fields("BIGINT", "lines"),
]


def columns_of(settings: GitSettings) -> list[RawField]:
    """Returns the columns of the rows that the settings ask for.

    Args:
        settings: The settings of the source.
    """
    if settings.rows != "files":
        return {"commits": _COMMITS, "changes": _CHANGES, "links": _LINKS}[settings.rows]
    fields = [*_FILES]
    if settings.complexity:
        fields += _fields("BIGINT", "functions complexity max_complexity")
    if not settings.series:
        fields += _fields("BOOLEAN", "touched", ColumnRole.IGNORED)
    return [*fields, *_fields("BIGINT", "faults")]


NOUNS = {"files": "file", "commits": "commit", "changes": "changed file", "links": "link"}

_PERIODS = {7: "week", 30: "month", 90: "three months", 180: "six months", 365: "year"}

_FILE_LABELS = {
    "loc_old": "lines in its earlier version",
    "loc_new": "lines",
    "added_loc": "lines added lately",
    "deleted_loc": "lines deleted lately",
    "different_blocks": "places edited lately",
    "size_difference_rate": "growth in size",
    "expansion_rate": "share of edits that add lines",
    "reuse_rate": "share of lines left unchanged",
    "modification_rate": "share of lines changed",
    "commits": "commits lately",
    "authors": "authors lately",
    "total_commits": "commits in its history",
    "total_authors": "authors in its history",
    "earlier_fixes": "fixes in its history",
    "age": "days since it was added",
    "idle": "days since its last change",
    "ownership": "share of commits by its main author",
    "knowledge": "share of commits by people still active",
    "active_authors": "authors still active",
    "commits_60": "recent rate of change",
    "commits_365": "yearly rate of change",
    "commits_1500": "long-term rate of change",
    "fixes_60": "recent fix rate",
    "fixes_365": "yearly fix rate",
    "fixes_1500": "long-term fix rate",
    "folder_fixes": "fix rate of its folder",
    "functions": "functions",
    "complexity": "paths through its functions",
    "max_complexity": "paths through its most complex function",
}
_COMMIT_LABELS = {
    "added": "lines added",
    "deleted": "lines deleted",
    "files": "files changed",
    "commits": "commits merged",
    "code_added": "lines of code added",
    "code_deleted": "lines of code deleted",
    "code_files": "files of code changed",
    "new_files": "new files",
    "folders": "folders changed",
    "entropy": "spread over its files",
    "familiarity": "share of its files that the author knew",
    "author_commits": "earlier changes by its author",
    "changed_lines": "existing lines replaced",
    "line_age": "days since the replaced lines were written",
    "young_lines": "recent lines replaced",
    "fixed_lines": "lines of earlier fixes replaced",
    "file_lines": "lines in its files",
    "file_commits": "earlier changes to its files",
    "file_authors": "earlier authors of its files",
    "file_fixes": "fix rate of its files",
    "most_fixed_count": "recent fixes in its most fixed file",
    "tests_changed": "test files changed",
    "tests_deleted": "test files deleted",
    "test_added": "lines of tests added",
    "test_deleted": "lines of tests deleted",
}


def labels_of(settings: GitSettings) -> dict[str, str]:
    """Returns the words for each column whose name would not do in a sentence.

    Args:
        settings: The settings of the source.
    """
    period = _PERIODS.get(settings.window, f"{settings.window:,} days")
    recently = f"in the last {period}"
    if settings.rows == "files":
        counts = ("commits", "fixes", "authors")
        recent = {f"recent_{name}": f"{name} {recently}" for name in counts}
        return _FILE_LABELS | recent | {"faults": f"fixes in the next {period}"}
    if settings.rows == "commits":
        return _COMMIT_LABELS | {"recent_fixes": f"fixes to its files {recently}"}
    if settings.rows == "changes":
        lines = {name: _COMMIT_LABELS[name] for name in ("added", "deleted")}
        return lines | {"recent_fixes": f"fixes {recently}"}
    return {}
