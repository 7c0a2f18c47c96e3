"""Tracks which change wrote each line of each file, in one pass over the diffs (SZZ)."""

from __future__ import annotations

from dataclasses import dataclass, field

from reducta.plugins.sources.git.changes.file_diffs import FileDiff
from reducta.plugins.sources.git.changes.mainline import Change

UNKNOWN = -1
"""The origin of a line that came while its file could not be read."""


@dataclass(slots=True, eq=False)
class TrackedFile:
    """Represents one file through its renames. A change is named by its place on the line."""

    path: bytes | None
    """Its latest path, or None once it is deleted."""
    origins: list[int] = field(default_factory=list)
    """The change that wrote each of its lines."""
    lines: int = 0
    commits: int = 0
    fixes: list[int] = field(default_factory=list)
    authors: set[str] = field(default_factory=set)


@dataclass(slots=True)
class TracedEdit:
    """Holds what a change does to one file, with the origins of the code that it replaces."""

    diff: FileDiff
    file: TrackedFile
    lines_before: int
    replaced: list[int] = field(default_factory=list)
    """The origin of each line of code that it replaces or removes."""


class LineTracker:
    """Follows all the files, and their lines, along the main line.

    Args:
        with_lines: Whether to follow the lines too, which takes most of the time.
    """

    def __init__(self, with_lines: bool) -> None:
        self._with_lines = with_lines
        self._files: dict[bytes, TrackedFile] = {}

    def apply(self, place: int, change: Change) -> list[TracedEdit]:
        """Applies the next change, and returns its edits.

        Args:
            place: The place of the change on the line, from 0.
            change: The change.
        """
        # All the old paths are given up first, since two files can exchange their names.
        files = [
            TrackedFile(None)
            if diff.status == "added"
            else self._files.pop(diff.old_path, TrackedFile(None))
            for diff in change.files
        ]
        edits = []
        for file, diff in zip(files, change.files, strict=True):
            edits.append(TracedEdit(diff, file, file.lines))
            file.lines = max(0, file.lines + diff.added - diff.deleted)
            file.path = None if diff.status == "deleted" else diff.path
            if file.path:
                self._files[file.path] = file
        if self._with_lines:
            _trace_lines(edits, place, change.sweep)
        return edits


def _trace_lines(edits: list[TracedEdit], place: int, is_sweep: bool) -> None:
    removed = [_removed(edit.file, edit.diff) for edit in edits]
    for edit, old in zip(edits, removed, strict=True):
        diff, passed_over = edit.diff, set(edit.diff.passed_over)
        edit.replaced = [
            origin for i, origin in enumerate(old) if i not in passed_over and origin != UNKNOWN
        ]
        new = _swept(diff, old, place) if is_sweep else [place] * diff.added
        moved = iter(diff.moved)
        for line, source_file, source_line in zip(moved, moved, moved, strict=True):
            new[line] = removed[source_file][source_line]
        _replace_lines(edit.file, diff, new)


def _removed(file: TrackedFile, diff: FileDiff) -> list[int]:
    """Returns the origins of the lines that a diff deletes."""
    if not diff.hunks:
        return []
    needed = diff.hunks[-3] + diff.hunks[-2]
    file.origins += [UNKNOWN] * (needed - len(file.origins))
    removed: list[int] = []
    for start, deleted, _ in diff.each_hunk():
        removed += file.origins[start : start + deleted]
    return removed


def _swept(diff: FileDiff, old: list[int], place: int) -> list[int]:
    """Gives each line that a sweep adds the origin of the line that stood in its place."""
    new, start = [], 0
    for _, deleted, added in diff.each_hunk():
        new += [old[start + i * deleted // added] if deleted else UNKNOWN for i in range(added)]
        start += deleted
    return [place] * diff.added if diff.status == "added" else new


def _replace_lines(file: TrackedFile, diff: FileDiff, new: list[int]) -> None:
    if not diff.is_text:
        file.origins = []
    taken, shift = 0, 0
    for start, deleted, added in diff.each_hunk():
        file.origins[start + shift : start + shift + deleted] = new[taken : taken + added]
        taken, shift = taken + added, shift + added - deleted
