"""Reads the diffs between commits, and keeps of each only what is needed to trace its lines."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, compress, count
from typing import IO, NamedTuple

from reducta.plugins.sources.git import contents
from reducta.plugins.sources.git.changes.lines import (
    Syntax,
    code_of,
    is_same_code,
    language_of,
    syntax_of,
)
from reducta.plugins.sources.git.history import RENAME_LIMIT
from reducta.plugins.sources.git.paths import is_source_file
from reducta.plugins.sources.git.repository import Repository

MOST_LINES = 20_000
"""In a larger diff of one file, every line is taken for new code."""
MOST_DATA_LINES = 2_000
"""This is the same limit for a file that is not source."""
SHORTEST_MOVED = 12
"""A shorter line, such as `}`, is too common to be recognised outside its own hunk."""
MOST_COMPARED = 1_000
"""Of one change, only so many files are compared whole."""

_BATCH = 1_000
_PROCESSES = 3
"""Git takes up to three times as long to make a diff as Python takes to read it."""
_LOCK_FILES = (b".lock", b"package-lock.json", b"pnpm-lock.yaml", b"go.sum")
_PROSE = re.compile(
    rb"""^[ \t]*+(?:r?\"{3}|>>> |:[a-z]+\b|[^"'#=/\n]*? (?:the|an?|to|of|be|that|are|will) )""",
    re.MULTILINE,
)
_STATEMENT = re.compile(rb"^[ \t]*+(?:def|class|return|import) |[;{]$", re.MULTILINE)
_NO_NEWLINE = b"\n\\ No newline at end of file"
_HUNK = re.compile(rb"\n@@ -(\d+)(?:,(\d+))? \+\d+(?:,(\d+))? @@.*")
_BLOBS = re.compile(rb"\nindex (\w+)\.\.(\w+)")
_PLAIN_FILE = re.compile(rb"\nindex \S+ 100")
"""Matches the header of a file that keeps its mode, and is no link or submodule."""
_RENAME = re.compile(rb"\nrename from (.*)\nrename to (.*)")

CommitPair = tuple[str, str]
"""Holds the id of a commit, and that of the one to compare it with, which is empty for a root."""
_Run = tuple[list[bytes], int]
"""Holds the code of a hunk's deleted or added lines, and the place of the first among those."""


class FileDiff(NamedTuple):
    """Describes what a change does to one file."""

    path: bytes
    """The path after the change, or before it for a deleted file."""
    old_path: bytes
    status: str
    """`added`, `modified`, `renamed` or `deleted`."""
    added: int
    deleted: int
    is_text: bool
    cosmetic: bool
    """Whether its code stays the same, apart from comments and layout."""
    hunks: list[int]
    """Three numbers for each hunk: its place in the old lines, and the lines deleted and added."""
    passed_over: list[int]
    """The deleted lines that are blank, comments or moved, counted among the deleted lines."""
    moved: list[int]
    """Three numbers for each added line that is not new: its place among the added lines, the
    place of the file that it comes from, and its place among the deleted lines of that file."""

    def each_hunk(self) -> Iterator[tuple[int, int, int]]:
        """Returns the three numbers of each hunk."""
        numbers = iter(self.hunks)
        return zip(numbers, numbers, numbers, strict=True)


class CommitDiff(NamedTuple):
    """Holds the diffs of the files of one change."""

    files: list[FileDiff]
    unread: list[str]
    """The blobs of source files that git takes for binary, and those that are missing."""
    doubtful: list[tuple[int, str, str]]
    """The place and the two blobs of each file that only a whole comparison can call cosmetic."""


def read_diffs(
    repository: Repository, pairs: Sequence[CommitPair], thorough: bool = False
) -> dict[CommitPair, CommitDiff]:
    """Returns the diff of each pair of commits.

    A hunk does not show whether it lies inside a block comment or a long string. So the two
    versions of a file are compared whole if its changed lines read like prose.

    Args:
        repository: The repository.
        pairs: The commits to compare.
        thorough: Whether to compare every edited file whole, which is too slow for a history.
    """
    diffs = _diff_in_parallel(repository, pairs, thorough)
    unread = {id for diff in diffs.values() for id in diff.unread}
    if converted := contents.convert_utf16(repository, unread):
        again = [pair for pair, diff in diffs.items() if not converted.isdisjoint(diff.unread)]
        diffs |= _diff_in_parallel(repository, again, thorough)
    doubtful = [(diff.files, *file) for diff in diffs.values() for file in diff.doubtful]
    versions = contents.read_whole(repository, [id for _, _, *ids in doubtful for id in ids])
    for (files, place, *_), before, after in zip(doubtful, versions, versions, strict=True):
        if before is not None and after is not None:
            is_same = is_same_code(before, after, syntax_of(language_of(files[place].path)))
            files[place] = files[place]._replace(cosmetic=is_same)
    return diffs


def _diff_in_parallel(
    repository: Repository, pairs: Sequence[CommitPair], thorough: bool
) -> dict[CommitPair, CommitDiff]:
    batches = [pairs[start : start + _BATCH] for start in range(0, len(pairs), _BATCH)]
    with ThreadPoolExecutor(_PROCESSES) as pool:
        results = pool.map(lambda batch: _run_diffs(repository, batch, thorough), batches)
        return dict(zip(pairs, chain.from_iterable(results), strict=True))


def _run_diffs(
    repository: Repository, pairs: Sequence[CommitPair], thorough: bool
) -> list[CommitDiff]:
    options = ["--stdin", "--always", "--root", "-r", "-p", "-U0", "--full-index", "-M"]
    options += [f"-l{RENAME_LIMIT}", "--diff-algorithm=myers", "--format=%x00%H"]
    asked = "".join(f"{commit} {parent}".strip() + "\n" for commit, parent in pairs)
    with repository.stream("diff-tree", *options, input=asked.encode()) as output:
        patches = _split_commits(output)
        return [_parse_commit(patch, repository.missing, thorough) for patch in patches]


def _split_commits(output: IO[bytes]) -> Iterator[bytes]:
    """Yields the patch of each commit. No line of a patch starts with NUL, as each header does."""
    pieces: list[bytes] = []
    while block := output.read(2**16):
        while block.endswith(b"\n") and (following := output.read(1)):
            block += following
        first, *others = block.split(b"\n\0")
        pieces.append(first)
        for other in others:
            yield b"".join(pieces)
            pieces = [other]
    if pieces:
        yield b"".join(pieces)


def _parse_commit(patch: bytes, missing: set[str], thorough: bool) -> CommitDiff:
    diff, matcher = CommitDiff([], [], []), _LineMatcher()
    for place, text in enumerate(patch.split(b"\ndiff --git ")[1:]):
        header, *pieces = _HUNK.split(text)
        file = _parse_file(header, pieces)
        if not file.is_text:
            ids = _blobs(header)
            diff.unread.extend(id for id in ids if id in missing or is_source_file(file.path))
        elif _is_worth_matching(file):
            syntax = syntax_of(language_of(file.path))
            changed = matcher.add_file(place, file, b"".join(pieces[3::4]), syntax)
            if file.status == "modified" and _PLAIN_FILE.search(header):
                if not thorough and not changed:
                    file = file._replace(cosmetic=True)
                elif len(diff.doubtful) < MOST_COMPARED and (
                    thorough or (syntax.has_blocks and all(map(_is_prose, changed)))
                ):
                    before, after = _blobs(header)
                    diff.doubtful.append((place, before, after))
        diff.files.append(file)
    matcher.match_moved_lines(diff.files)
    return diff


def _parse_file(header: bytes, pieces: list[bytes]) -> FileDiff:
    """Returns the diff of a file from its header and the four pieces of each hunk."""
    old_path, path, status = _parse_header(header)
    hunks: list[int] = []
    for index in range(0, len(pieces), 4):
        start, deleted = int(pieces[index]), int(pieces[index + 1] or 1)
        hunks += (start - 1 if deleted else start, deleted, int(pieces[index + 2] or 1))
    counts, is_text = (sum(hunks[2::3]), sum(hunks[1::3])), b"\nBinary files " not in header
    return FileDiff(path, old_path, status, *counts, is_text, False, hunks, [], [])


def _is_worth_matching(file: FileDiff) -> bool:
    """Leaves out lock files and large data, which can be most of the lines in a history."""
    most = MOST_LINES if is_source_file(file.path) else MOST_DATA_LINES
    return file.added + file.deleted <= most and not file.path.endswith(_LOCK_FILES)


def _blobs(header: bytes) -> list[str]:
    ids = _BLOBS.search(header)
    return [id.decode() for id in ids.groups() if id.strip(b"0")] if ids else []


def _is_prose(lines: list[bytes]) -> bool:
    text = b"\n".join(lines)
    return bool(_PROSE.search(text)) and not _STATEMENT.search(text)


def _parse_header(header: bytes) -> tuple[bytes, bytes, str]:
    """Returns the old path, the new path and the status."""
    if rename := _RENAME.search(header):
        return _unquote(rename[1]), _unquote(rename[2]), "renamed"
    both = header.partition(b"\n")[0]
    path = _unquote(both[: len(both) // 2]).removeprefix(b"a/")
    if b"\nnew file mode " in header:
        return path, path, "added"
    return path, path, "deleted" if b"\ndeleted file mode " in header else "modified"


def _unquote(path: bytes) -> bytes:
    if not path.startswith(b'"'):
        return path
    return codecs.decode(path[1:-1], "unicode_escape").encode("latin-1")


def _is_same_hunk(lines: list[bytes], old: list[bytes], new: list[bytes], syntax: Syntax) -> bool:
    """Tells whether a hunk leaves the code as it was, from its lines and the code of each."""
    old_code, new_code = b"".join(old), b"".join(new)
    if not old_code or not new_code:
        return old_code == new_code
    if old_code != new_code and not any(map((old_code + new_code).__contains__, syntax.starts)):
        return False
    before, after = compress(lines, old), compress(lines[len(old) :], new)
    return is_same_code(b"\n".join(before), b"\n".join(after), syntax)


class _LineMatcher:
    """Finds the added lines of one change that are deleted lines in a new layout or place."""

    def __init__(self) -> None:
        self._deleted: dict[bytes, list[tuple[int, int]]] = {}
        self._added: list[tuple[int, int, list[bytes]]] = []

    def add_file(
        self, place: int, file: FileDiff, body: bytes, syntax: Syntax
    ) -> list[list[bytes]]:
        """Matches the lines within each hunk, and returns those of the hunks that change code."""
        body = body.replace(_NO_NEWLINE, b"").replace(b"\n-", b"\n+").rstrip(b"\n")
        body = body.replace(b"\n+" + codecs.BOM_UTF8, b"\n+")
        lines, code = body.split(b"\n+")[1:], code_of(body, syntax)
        changed, old_start, new_start = [], 0, 0
        for _, deleted, added in file.each_hunk():
            first = old_start + new_start
            middle, end = first + deleted, first + deleted + added
            old, new = code[first:middle], code[middle:end]
            if _is_same_hunk(lines[first:end], old, new, syntax):
                file.passed_over.extend(range(old_start, old_start + deleted))
                before = list(compress(count(old_start), old))
                after = list(compress(count(new_start), new))
                for rank, line in enumerate(after):
                    file.moved.extend((line, place, before[rank * len(before) // len(after)]))
            else:
                changed.append(lines[first:end])
                self._match_hunk(place, file, (old, old_start), (new, new_start))
            old_start, new_start = old_start + deleted, new_start + added
        return changed

    def _match_hunk(self, place: int, file: FileDiff, deleted: _Run, added: _Run) -> None:
        (old, old_start), (new, new_start) = deleted, added
        unmatched: dict[bytes, list[int]] = {}
        for index, line in enumerate(old, old_start):
            if line:
                unmatched.setdefault(line, []).append(index)
            else:
                file.passed_over.append(index)
        if not unmatched.keys().isdisjoint(new):
            for index, line in enumerate(new):
                if sources := unmatched.get(line):
                    file.passed_over.append(sources[0])
                    file.moved.extend((new_start + index, place, sources.pop(0)))
                    new[index] = b""
        for line, sources in unmatched.items():
            if len(line) >= SHORTEST_MOVED:
                for index in sources:
                    self._deleted.setdefault(line, []).append((place, index))
        self._added.append((place, new_start, new))

    def match_moved_lines(self, files: list[FileDiff]) -> None:
        """Matches the lines that left one hunk for another, in any file of the change."""
        for place, start, lines in self._added:
            if self._deleted.keys().isdisjoint(lines):
                continue
            for index, line in enumerate(lines, start):
                if sources := self._deleted.get(line):
                    source_file, source_line = sources.pop(0)
                    files[source_file].passed_over.append(source_line)
                    files[place].moved.extend((index, source_file, source_line))
