"""Reads the commits, and follows each file through its renames."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import NamedTuple

from reducta.plugins.sources.git.contents import read_tree
from reducta.plugins.sources.git.repository import Repository

DAY = 86_400
RENAME_LIMIT = 5_000

FileId = bytes
"""Names a file through all its renames: its first path, marked if that is also another's."""


class PathOwner(NamedTuple):
    """Says which file is at a path, as the commit at `depth` left it."""

    depth: int
    file: FileId
    moved_away: bool = False


@dataclass(slots=True, eq=False)
class Commit:
    """Represents a commit. Its ancestors alone decide its fields, so no later rename alters it."""

    id: str
    parents: list[Commit] = field(repr=False)
    time: int
    """The committer's date. An author's date survives a rebase, so it tells nothing of order."""
    latest: int
    """The latest such date in its history, which no wrong clock can put out of order."""
    authored: int
    author: bytes
    """The author, as in `Name <address>`."""
    message: str
    depth: int
    """The length of the longest way to a root."""
    renames: dict[bytes, PathOwner] = field(repr=False)
    """The paths that renames have reached. Commits share one dict until the next rename."""
    root: bytes = b""
    """Marks the files of its history, since a project that is merged in may use the same paths."""
    touched: list[FileId] = field(default_factory=list)
    edited: list[FileId] = field(default_factory=list)
    """Those of `touched` whose content it changes. Both are empty for a merge."""

    def file(self, path: bytes) -> FileId:
        """Returns the file that has a path in this commit.

        Args:
            path: The path from the root of the repository.
        """
        return self.renames[path].file if path in self.renames else path + self.root


class PathChange(NamedTuple):
    """Describes what a commit does to one path."""

    status: bytes
    """A letter for each parent."""
    edits: bool
    paths: list[bytes]
    """The paths in the parents, if they differ, and last the path in the commit."""


def as_datetime(seconds: int) -> datetime:
    """Returns a commit's date in UTC. One from a clock that is wildly wrong is cut short.

    Args:
        seconds: The seconds since 1970.
    """
    return datetime.fromtimestamp(min(seconds, 2**37), UTC)


def read_history(
    repository: Repository, tips: Iterable[str], with_files: bool = True
) -> dict[str, Commit]:
    """Returns all the commits in the history of some tips, by id, each after its parents.

    Args:
        repository: The repository.
        tips: The ids of the commits to start from.
        with_files: Whether to find the files of each commit, which takes most of the time.
    """
    options = ["--stdin", "--topo-order", "--reverse", "-z"]
    if with_files:
        options += ["--raw", "--no-abbrev", "--root", "-M", f"-l{RENAME_LIMIT}"]
        options += ["-c", "--combined-all-paths"]
    form = "--format=%H %ct %at %P%x00%an <%ae>%x00%B"
    asked = "".join(f"{tip}\n" for tip in sorted(tips)).encode()
    commits: dict[str, Commit] = {}
    log = repository.run("log", *options, form, input=asked)
    for header, author, message, changes in _parse_log(log):
        id, time, authored, *names = header.decode().split(" ")
        parents = [commits[name] for name in names if name]
        commit = commits[id] = Commit(
            id,
            parents,
            int(time or 0),
            max([int(time or 0), *(parent.latest for parent in parents)]),
            int(authored or 0),
            author,
            message.decode("utf-8", "replace"),
            1 + max((parent.depth for parent in parents), default=0),
            _merge_renames(parents),
            parents[0].root if parents else b"\0" + id.encode(),
        )
        if with_files and any(parent.root != commit.root for parent in parents):
            _join_histories(repository, commit)
        follow = _follow_merge_renames if len(parents) > 1 else follow_renames
        if new_owners := follow(commit, changes):
            commit.renames = commit.renames | new_owners
    return commits


def _parse_log(log: bytes) -> Iterator[tuple[bytes, bytes, bytes, list[PathChange]]]:
    """Splits the log by the position of each field, so no message or path can pass for another."""
    fields = iter(log.split(b"\0"))
    header = next(fields)
    while header:
        author, message, changes, following = next(fields), next(fields), [], b""
        for line in filter(None, fields):
            if not (line := line.lstrip(b"\n")).startswith(b":"):
                following = line
                break
            *_, before, after, status = line.split(b" ")
            count = 2 if status.startswith(b"R") else 1
            if line.startswith(b"::"):
                count = len(status) + 1
            changes.append(
                PathChange(status, before != after, [next(fields) for _ in range(count)])
            )
        yield header, author, message, changes
        header = following


def _merge_renames(parents: Sequence[Commit]) -> dict[bytes, PathOwner]:
    renames = parents[0].renames if parents else {}
    for other in (parent.renames for parent in parents[1:]):
        if other is not renames:
            later = {
                path: owner
                for path, owner in other.items() - renames.items()
                if path not in renames or owner > renames[path]
            }
            renames = renames | later if later else renames
    return renames


def _join_histories(repository: Repository, merge: Commit) -> None:
    """Gives each path of a merge to the file that has it in the longest of unrelated histories."""
    longest, *others = sorted(merge.parents, key=lambda parent: -parent.depth)
    merge.root, merge.renames = longest.root, dict(longest.renames)
    taken = set(read_tree(repository, longest.id).files)
    for parent in others:
        for path in read_tree(repository, parent.id).files.keys() - taken:
            merge.renames[path] = PathOwner(merge.depth, parent.file(path))
            taken.add(path)


def follow_renames(commit: Commit, changes: list[PathChange]) -> dict[bytes, PathOwner]:
    """Records the files that a commit touches, and returns the paths that get a new owner.

    Args:
        commit: The commit, which is no merge.
        changes: What it does to each path.
    """
    new_owners: dict[bytes, PathOwner] = {}
    for status, edits, paths in changes:
        file = commit.file(paths[0])
        if status.startswith(b"R"):
            new_owners.setdefault(paths[0], PathOwner(commit.depth, file, moved_away=True))
            new_owners[paths[1]] = PathOwner(commit.depth, file)
        elif status == b"A" and (owner := commit.renames.get(paths[0])) and owner.moved_away:
            file = paths[0] + b"\0" + file
            new_owners[paths[0]] = PathOwner(commit.depth, file)
        commit.touched.append(file)
        if edits:
            commit.edited.append(file)
    return new_owners


def _follow_merge_renames(commit: Commit, changes: list[PathChange]) -> dict[bytes, PathOwner]:
    """Returns the renames of a merge itself: of a file added to a folder that was moved."""
    return {
        paths[-1]: PathOwner(commit.depth, commit.parents[side].file(paths[side]))
        for status, _, paths in changes
        if (side := status.find(b"R")) >= 0 and b"M" not in status
    }


def ancestors(*tips: Commit, deeper_than: int = 0) -> set[Commit]:
    """Returns some commits together with all that they descend from.

    Args:
        *tips: The commits to start from.
        deeper_than: Ancestors at this depth or less are left out.
    """
    reached, waiting = set(tips), list(tips)
    while waiting:
        for parent in waiting.pop().parents:
            if parent not in reached and parent.depth > deeper_than:
                reached.add(parent)
                waiting.append(parent)
    return reached


def descends(commit: Commit, earlier: Commit) -> bool:
    """Tells whether a commit is another, or has it in its history.

    Args:
        commit: The later commit.
        earlier: The possible ancestor.
    """
    return earlier in ancestors(commit, deeper_than=earlier.depth - 1)
