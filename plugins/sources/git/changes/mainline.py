"""Reduces a history to one line of changes, in which a merged pull request is one change."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

from reducta.plugins.sources.git.changes.cache import DiffCache
from reducta.plugins.sources.git.changes.diffs import read_diffs
from reducta.plugins.sources.git.changes.file_diffs import FileDiff
from reducta.plugins.sources.git.history import DAY, Commit, PathChange, PathOwner, follow_renames
from reducta.plugins.sources.git.messages import is_bot
from reducta.plugins.sources.git.repository import Repository

LONGEST_REQUEST = 30
"""A merged branch that is so many commits longer than its target is a line of development."""
LEAST_SWEPT = 10
"""A formatting sweep edits at least so many files."""

_REAL_TIMES = range(DAY, 2**32)
"""A date outside these, on 1 January 1970 or after 2106, comes from a clock that was not set."""
_PULL = re.compile(
    r"Merge (remote[- ](tracking )?)?branch '(\S+/)?(main|master|trunk|develop)'"
    r"|Merge branch '[^']+' of "
)
_FORMATTING = re.compile(
    r"^style\b|\b(re-?format\w*|formatting|re-?indent\w*|whitespace|line endings|prettier|rustfmt"
    r"|gofmt|gofumpt|clang-format|spotless|(cargo|go) fmt|(run|apply|use|with) (black|ruff)"
    r"|format (all |the )?(code|sources?|files))\b",
    re.IGNORECASE,
)
_STATUS = {"added": b"A", "modified": b"M", "renamed": b"R", "deleted": b"D"}


@dataclass(slots=True, eq=False)
class Change:
    """Represents one step of the main line: a commit, or a merge with all that it brings."""

    commit: Commit
    time: int
    """The committer's date, corrected so that it never goes back along the line."""
    merged: list[Commit]
    """The commits that a merge brings, other than merges."""
    files: list[FileDiff] = field(default_factory=list)
    fix: bool = False
    sweep: bool = False
    pending: bool = False

    @property
    def edited_files(self) -> int:
        """Returns the number of files whose content it changes."""
        return sum(file.edits_content for file in self.files)

    @property
    def author(self) -> bytes:
        """Returns who wrote most of its commits, which is seldom the one who merged them."""
        if not self.merged:
            return self.commit.author
        authors = Counter(commit.author for commit in self.merged)
        return max(authors, key=lambda author: (not is_bot(author), authors[author], author))


def read_changes(
    repository: Repository,
    commits: Mapping[str, Commit],
    tip: str,
    cache: DiffCache,
    pending: str | None = None,
) -> list[Change]:
    """Returns the changes that lead to a commit, from the first.

    Args:
        repository: The repository.
        commits: The history, with each commit after its parents.
        tip: The id of the commit that the line ends in.
        cache: Supplies the diffs.
        pending: The id of a descendant of `tip`. All that it adds is then one last change.
    """
    line = main_line(commits.values(), commits[tip])
    if pending:
        line.append(commits[pending])
    seen: set[Commit] = set()
    changes = [
        Change(commit, time, _newly_reached(commit, seen))
        for commit, time in zip(line, _ordered_times(line), strict=True)
    ]
    ids = [commit.id for commit in line]
    pairs = list(zip(ids, ["", *ids], strict=False))
    diffs = cache.read(repository, pairs[:-1] if pending else pairs)
    if pending:
        # It is not stored, since the next request has another.
        diffs.append(read_diffs(repository, pairs[-1:], thorough=True)[pairs[-1]].files)
        changes[-1].pending = True
    ignored = _ignored_revisions(repository, tip)
    for change, files in zip(changes, diffs, strict=True):
        change.files = files
        change.sweep = not change.pending and _is_sweep(change, ignored)
    return changes


def main_line(commits: Iterable[Commit], tip: Commit) -> list[Commit]:
    """Returns the commits of the main line, from the first.

    The line follows first parents, except where that would make one change of many: at the merge
    of a long-lived branch, and where `git pull` has put the shared branch second.

    Args:
        commits: The history, with each commit after its parents.
        tip: The last commit of the line.
    """
    length: dict[Commit, int] = {}
    previous: dict[Commit, Commit] = {}
    for commit in commits:
        if not commit.parents:
            length[commit] = 1
            continue
        first, longest = commit.parents[0], max(commit.parents, key=length.__getitem__)
        lead = length[longest] - length[first]
        leaves_first = lead > LONGEST_REQUEST or (lead > 0 and _PULL.match(commit.message))
        previous[commit] = longest if leaves_first else first
        length[commit] = length[previous[commit]] + 1
    line = [tip]
    while line[-1] in previous:
        line.append(previous[line[-1]])
    return line[::-1]


def _newly_reached(tip: Commit, seen: set[Commit]) -> list[Commit]:
    """Returns the commits that a step brings, or none if it brings only itself."""
    reached, waiting = [], [tip]
    while waiting:
        if (commit := waiting.pop()) not in seen:
            seen.add(commit)
            reached.append(commit)
            waiting += commit.parents
    return [commit for commit in reached if len(commit.parents) < 2] if len(reached) > 1 else []


def _ordered_times(line: Sequence[Commit]) -> list[int]:
    """Returns dates that never go back, in which a wrong clock moves only its own commits."""
    first = next((commit.time for commit in line if commit.time in _REAL_TIMES), _REAL_TIMES.start)
    times = [commit.time if commit.time in _REAL_TIMES else first for commit in line]
    in_order, later = _longest_in_order(times), max(times)
    for index in reversed(range(len(times))):
        if index in in_order:
            later = times[index]
        elif times[index] > later + 30 * DAY:
            times[index] = later
    return list(accumulate(times, max))


def _longest_in_order(values: Sequence[int]) -> set[int]:
    """Returns the places of a longest non-decreasing subsequence, by patience sorting."""
    ends: list[int] = []
    previous: list[int | None] = []
    for index, value in enumerate(values):
        length = bisect_right(ends, value, key=values.__getitem__)
        previous.append(ends[length - 1] if length else None)
        ends[length : length + 1] = [index]
    places = [ends[-1]]
    while (place := previous[places[-1]]) is not None:
        places.append(place)
    return set(places)


def _ignored_revisions(repository: Repository, tip: str) -> set[str]:
    content = repository.file_at(tip, ".git-blame-ignore-revs").decode("latin-1")
    return set(re.findall(r"^\s*([0-9a-f]{40,64})\b", content.lower(), re.MULTILINE))


def _is_sweep(change: Change, ignored: Container[str]) -> bool:
    listed = sum(commit.id in ignored for commit in change.merged)
    if change.commit.id in ignored or (listed and 2 * listed >= len(change.merged)):
        return True
    if sum(file.status == "modified" for file in change.files) < LEAST_SWEPT:
        return False
    subjects = [commit.message.partition("\n")[0] for commit in change.merged or [change.commit]]
    if all(map(_FORMATTING.search, subjects)):
        # "Add date formatting" has the word too, but leaves few of its lines as they were.
        kept = sum(len(file.passed_over) for file in change.files)
        added = sum(file.added for file in change.files)
        deleted = sum(file.deleted for file in change.files)
        return 2 * kept >= deleted > 0 or 0.75 * added <= deleted <= added / 0.75
    return False


def as_commits(changes: Sequence[Change], measured: Container[str]) -> list[Commit]:
    """Returns the changes as a history without merges, in which files are followed.

    Args:
        changes: The changes of the main line.
        measured: The ids of the commits at which paths will be looked up. The others share one
            record of renames, which saves much memory in a long history.
    """
    commits: list[Commit] = []
    renames: dict[bytes, PathOwner] = {}
    for depth, change in enumerate(changes, 1):
        source, time = change.commit, change.time
        about = source.authored, change.author, source.message
        commit = Commit(source.id, commits[-1:], time, time, *about, depth, renames)
        renames |= follow_renames(commit, [_path_change(file) for file in change.files])
        if commit.id in measured:
            commit.renames = renames.copy()
        commits.append(commit)
    return commits


def _path_change(file: FileDiff) -> PathChange:
    is_moved = file.status == "renamed"
    paths = [file.old_path, file.path] if is_moved else [file.path]
    return PathChange(_STATUS[file.status], file.edits_content, paths)
