"""Measures the changes of the main line, which gives the rows of commits, changes and links.

Every attribute of a change comes from the change and its past. Only the labels look ahead.
"""

from __future__ import annotations

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from statistics import median_low

from reducta.plugins.sources.git.authorship import Authors
from reducta.plugins.sources.git.changes.file_diffs import FileDiff
from reducta.plugins.sources.git.changes.lost_tests import edits_of_tests
from reducta.plugins.sources.git.changes.mainline import Change
from reducta.plugins.sources.git.changes.origins import LineTracker, TracedEdit, TrackedFile
from reducta.plugins.sources.git.columns import Row
from reducta.plugins.sources.git.history import DAY, as_datetime
from reducta.plugins.sources.git.messages import is_conventional
from reducta.plugins.sources.git.paths import PathFilter
from reducta.plugins.sources.git.repository import decode_name

HALF_LIFE = 365 * DAY


class ChangeMeasurer:
    """Goes along the main line once, and returns one kind of rows.

    Args:
        changes: The changes, with their fixes marked.
        path_filter: Tells product code from other files.
        authors: Tells who wrote a change.
        seconds: The length of the window, both for recent history and for later fixes.
    """

    def __init__(
        self, changes: Sequence[Change], path_filter: PathFilter, authors: Authors, seconds: int
    ) -> None:
        self.changes, self.path_filter, self.authors = changes, path_filter, authors
        self.seconds = seconds
        self.times = [change.time for change in changes]
        self._is_document = cache(path_filter.is_document)
        self._links: dict[int, Counter[int]] = {}
        self._commits_by_author: Counter[str | None] = Counter()

    def _walk(
        self, with_lines: bool = True
    ) -> Iterator[tuple[Change, str | None, list[TracedEdit]]]:
        """Yields each change with its author and edits, before it joins its files' history."""
        tracker = LineTracker(with_lines)
        for place, change in enumerate(self.changes):
            author, edits = self.authors.person(change.author), tracker.apply(place, change)
            yield change, author, edits
            self._commits_by_author[author] += 1
            for edit in edits:
                if edit.diff.cosmetic or change.sweep:
                    continue
                edit.file.commits += 1
                if author:
                    edit.file.authors.add(author)
                if change.fix and not change.pending:
                    edit.file.fixes.append(place)
                    if edit.replaced and self.path_filter.is_product(edit.diff.path):
                        self._links.setdefault(place, Counter()).update(edit.replaced)

    def link_rows(self) -> list[Row]:
        """Returns a row for each fix and each earlier change whose code it replaces."""
        for _ in self._walk():
            pass
        return [
            {
                "fix": self.changes[fix].commit.id,
                "origin": self.changes[origin].commit.id,
                "time": _timestamp(self.times[fix]),
                "origin_time": _timestamp(self.times[origin]),
                "lines": lines,
            }
            for fix, origins in self._links.items()
            for origin, lines in sorted(origins.items())
        ]

    def change_rows(self, filtered: bool) -> list[Row]:
        """Returns a row for each file of each change.

        Args:
            filtered: Whether to keep only the files that `include` and `exclude` allow.
        """
        rows: list[Row] = []
        files: list[TrackedFile] = []
        for change, author, edits in self._walk(with_lines=False):
            shared = _describe(change, author) | {
                "author": self.authors.label(author),
                "commit_files": len(edits),
                "conventional": any(
                    is_conventional(commit.message) for commit in (change.commit, *change.merged)
                ),
            }
            tests = self._tests_by_path(edits) if change.pending else {}
            for edit in edits:
                diff, path = edit.diff, decode_name(edit.diff.path)
                if filtered and self.path_filter.reason_to_skip(path):
                    continue
                row = {
                    "file": path,
                    "added": diff.added if diff.is_text else None,
                    "deleted": diff.deleted if diff.is_text else None,
                    "status": diff.status,
                    "kind": self.path_filter.kind(diff.path),
                    "cosmetic": self._is_cosmetic(diff),
                    "recent_fixes": len(self._recent_fixes(edit.file, change)),
                    "familiar": author in edit.file.authors,
                    "added_lines": _added_lines(diff) if change.pending else None,
                }
                if diff.hunks and edit.file.lines:
                    row["line"] = min(diff.hunks[0] + 1, edit.file.lines)
                rows.append(shared | row | tests.get(diff.path, {}))
                files.append(edit.file)
        for row, file in zip(rows, files, strict=True):
            row["current_file"] = decode_name(file.path) if file.path else None
        return rows

    def commit_rows(self) -> list[Row]:
        """Returns a row for each change."""
        rows = [self._measure(*step) for step in self._walk()]
        fix_times: dict[int, list[int]] = {}
        for fix, origins in self._links.items():
            for origin in origins:
                fix_times.setdefault(origin, []).append(self.times[fix])
        latest = max(change.time for change in self.changes if not change.pending)
        for place, row in enumerate(rows):
            times, end = fix_times.get(place, []), self.times[place] + self.seconds
            if times or latest > end:
                row.update(faults=len(times), known=_timestamp(times[0] if times else end))
            if latest > end:
                row["window_faults"] = bisect_right(times, end)
            row["window_end"] = _timestamp(end)
        return rows

    def _is_cosmetic(self, diff: FileDiff) -> bool:
        is_document = self._is_document
        return diff.cosmetic or (is_document(diff.path) and is_document(diff.old_path))

    def _recent_fixes(self, file: TrackedFile, change: Change) -> list[int]:
        start = bisect_right(file.fixes, change.time - self.seconds, key=self.times.__getitem__)
        return file.fixes[start:]

    def _measure(self, change: Change, author: str | None, edits: list[TracedEdit]) -> Row:
        kind = self.path_filter.kind
        real = [edit for edit in edits if not self._is_cosmetic(edit.diff)]
        code = [edit for edit in real if kind(edit.diff.path) == "code"]
        known = [author in edit.file.authors for edit in code if edit.diff.status != "added"]
        return {
            **_describe(change, author),
            "author": self.authors.label(author),
            "commits": len(change.merged) or 1,
            "added": sum(diff.added for diff in change.files),
            "deleted": sum(diff.deleted for diff in change.files),
            "files": len(edits),
            "cosmetic": not real,
            "familiarity": sum(known) / len(known) if known else 1.0,
            "author_commits": self._commits_by_author[author] if author else None,
            **_size_and_spread([edit.diff for edit in code]),
            **self._history_of_lines(change, code),
            **self._history_of_files(change, code),
            **self._tests(edits),
        }

    def _tests(self, edits: list[TracedEdit]) -> Row:
        tests = list(edits_of_tests(edits, self.path_filter))
        deleted = [decode_name(test.edit.diff.old_path) for test in tests if test.ends_file]
        files = [
            t.edit.diff for t in tests if self.path_filter.kind(t.edit.diff.old_path) != "code"
        ]
        return {
            "tests_changed": len(tests) - len(deleted),
            "tests_deleted": len(deleted),
            "deleted_tests": ", ".join(deleted) or None,
            "test_added": sum(diff.added for diff in files),
            "test_deleted": sum(diff.deleted for diff in files),
            "removes_tests": any(test.outcome in ("removed", "skipped") for test in tests),
        }

    def _tests_by_path(self, edits: list[TracedEdit]) -> dict[bytes, Row]:
        return {
            edit.diff.path: {
                "deleted_test": decode_name(edit.diff.old_path) if ends_file else None,
                "tests": outcome,
                "removed_cases": removed_cases,
            }
            for edit, ends_file, outcome, removed_cases in edits_of_tests(edits, self.path_filter)
        }

    def _history_of_lines(self, change: Change, code: list[TracedEdit]) -> Row:
        origins = [origin for edit in code for origin in edit.replaced]
        ages = [change.time - self.times[origin] for origin in origins]
        return {
            "changed_lines": len(origins),
            "line_age": median_low(ages) // DAY if ages else None,
            "young_lines": sum(age < self.seconds for age in ages),
            "fixed_lines": sum(self.changes[origin].fix for origin in origins),
        }

    def _history_of_files(self, change: Change, code: list[TracedEdit]) -> Row:
        recent = {edit.diff.path: self._recent_fixes(edit.file, change) for edit in code}
        most_fixed = max(recent, key=lambda path: len(recent[path]), default=b"")
        most_fixes = len(recent.get(most_fixed, ()))
        fixes = {fix for edit in code for fix in edit.file.fixes}
        weights = (0.5 ** ((change.time - self.times[fix]) / HALF_LIFE) for fix in fixes)
        return {
            "file_lines": sum(edit.lines_before for edit in code),
            "file_commits": sum(edit.file.commits for edit in code),
            "file_authors": len(set().union(*(edit.file.authors for edit in code))),
            "file_fixes": math.fsum(weights),
            "recent_fixes": len(set().union(*recent.values())),
            "most_fixed_file": decode_name(most_fixed) if most_fixes else None,
            "most_fixed_count": most_fixes,
        }


def _describe(change: Change, author: str | None) -> Row:
    return {
        "commit": change.commit.id,
        "time": _timestamp(change.time),
        "fix": change.fix,
        "pending": change.pending,
        "bot": author is None,
        "sweep": change.sweep,
    }


def _size_and_spread(code: list[FileDiff]) -> Row:
    sizes = [diff.added + diff.deleted for diff in code if diff.hunks]
    total = sum(sizes)
    return {
        "code_added": sum(diff.added for diff in code),
        "code_deleted": sum(diff.deleted for diff in code),
        "code_files": len(code),
        "new_files": sum(diff.status == "added" for diff in code),
        "folders": len({diff.path.rpartition(b"/")[0] for diff in code}),
        "entropy": sum(size / total * math.log2(total / size) for size in sizes),
    }


def _added_lines(diff: FileDiff) -> str | None:
    """Returns the numbers of the added lines in the new version, as in `3-7,12`."""
    ranges, shift = [], 0
    for start, deleted, added in diff.each_hunk():
        first = start + shift + 1
        if added:
            ranges.append(f"{first}-{first + added - 1}" if added > 1 else str(first))
        shift += added - deleted
    return ",".join(ranges) or None


def _timestamp(seconds: int) -> str:
    return as_datetime(seconds).isoformat(" ").removesuffix("+00:00")
