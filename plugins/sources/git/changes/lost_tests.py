"""Tells which files of a change lose tests, and which only move them elsewhere."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reducta.plugins.sources.git.changes.cases import INLINE_LANGUAGES
from reducta.plugins.sources.git.changes.lines import language_of
from reducta.plugins.sources.git.changes.origins import TracedEdit
from reducta.plugins.sources.git.paths import PathFilter, is_source_file


class EditOfTests(NamedTuple):
    """Describes what a change does to the tests of one file."""

    edit: TracedEdit
    ends_file: bool
    """Whether a test file is deleted, emptied, or renamed to something that is no test."""
    outcome: str | None
    """`removed`, `skipped` or `moved`, or None if no test leaves the file or stops running."""
    removed_cases: int
    """The cases that it loses and no other file gains, less the new ones that it gains."""


def edits_of_tests(edits: Sequence[TracedEdit], path_filter: PathFilter) -> Iterator[EditOfTests]:
    """Yields an entry for each test file of a change, and for each file whose own tests change.

    Args:
        edits: All the edits of the change, in the order of its files.
        path_filter: Tells tests from other files.
    """
    tests = {place: edit for place, edit in enumerate(edits) if _has_tests(edit, path_filter)}
    if not tests:
        return
    diffs = [edit.diff for edit in tests.values()]
    deleted = Counter(case for diff in diffs for case in diff.deleted_cases)
    added = Counter(case for diff in diffs for case in diff.added_cases)
    moved_lines = Counter(source for diff in diffs for source in diff.moved[1::3])
    gone, new = deleted - added, added - deleted
    skips_more = sum(diff.skips for diff in diffs) > 0
    for place, edit in tests.items():
        diff, removed_cases, outcome = edit.diff, 0, None
        is_renamed_away = _is_renamed_to_no_test(edit, path_filter)
        if diff.deleted_cases:
            before, after = Counter(diff.deleted_cases), Counter(diff.added_cases)
            lost = (before - after) & gone
            gone -= lost
            removed_cases = max(0, lost.total() - ((after - before) & new).total())
            if removed_cases:
                outcome = "removed"
            elif before - after != lost:
                outcome = "moved"
        elif diff.deleted > diff.added + edit.file.lines:
            outcome = _outcome_by_lines(edit, moved_lines[place])
        if is_renamed_away and edit.lines_before > 1:
            outcome = "removed"
        elif outcome != "removed" and skips_more and diff.skips > 0 and diff.status != "added":
            outcome = "skipped"
        # An empty file of Go or Java still has the line that names its package.
        is_emptied = not diff.added and edit.file.lines <= 1 < diff.deleted
        ends = diff.status == "deleted" or is_emptied or is_renamed_away
        was_test = path_filter.kind(diff.old_path) == "test"
        yield EditOfTests(edit, ends and was_test, outcome, removed_cases)


def _has_tests(edit: TracedEdit, path_filter: PathFilter) -> bool:
    diff = edit.diff
    if diff.cosmetic:
        return False
    kind = path_filter.kind(diff.path)
    if "test" in (kind, path_filter.kind(diff.old_path)):
        return True
    has_cases = bool(diff.deleted_cases or diff.added_cases or diff.skips)
    return has_cases and kind == "code" and language_of(diff.path) in INLINE_LANGUAGES


def _is_renamed_to_no_test(edit: TracedEdit, path_filter: PathFilter) -> bool:
    old, new = edit.diff.old_path, edit.diff.path
    if old == new or path_filter.kind(old) != "test":
        return False
    return path_filter.kind(new) != "test" or (is_source_file(old) and not is_source_file(new))


def _outcome_by_lines(edit: TracedEdit, moved: int) -> str | None:
    """Judges a file that loses most of its lines but no known case, such as a table of inputs."""
    lost = edit.diff.deleted - len(edit.diff.passed_over)
    if lost > max(1, moved):
        return "removed"
    return "moved" if moved else None
