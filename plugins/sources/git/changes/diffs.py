"""Reads the diffs between commits, and keeps of each only what is needed to trace its lines."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import IO, NamedTuple

from reducta.plugins.sources.git import contents
from reducta.plugins.sources.git.changes.cases import find_cases
from reducta.plugins.sources.git.changes.file_diffs import FileDiff, parse_file_diff
from reducta.plugins.sources.git.changes.lines import is_same_code, language_of, syntax_of
from reducta.plugins.sources.git.changes.matching import LineMatcher
from reducta.plugins.sources.git.history import RENAME_LIMIT
from reducta.plugins.sources.git.paths import is_source_file
from reducta.plugins.sources.git.repository import Repository

MOST_LINES = 20_000
"""In a larger diff of one file, every line is taken for new code."""
MOST_DATA_LINES = 2_000
"""This is the same limit for a file that is not source."""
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
_BLOBS = re.compile(rb"\nindex (\w+)\.\.(\w+)")
_PLAIN_FILE = re.compile(rb"\nindex \S+ 100")
"""Matches the header of a file that keeps its mode, and is no link or submodule."""

CommitPair = tuple[str, str]
"""Holds the id of a commit, and that of the one to compare it with, which is empty for a root."""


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
    diff, matcher = CommitDiff([], [], []), LineMatcher()
    for place, text in enumerate(patch.split(b"\ndiff --git ")[1:]):
        file, header, body = parse_file_diff(text)
        file = find_cases(file, body)
        diff.files.append(file)
        if not file.is_text:
            ids = _blobs(header)
            diff.unread.extend(id for id in ids if id in missing or is_source_file(file.path))
        if not file.is_text or not _is_worth_matching(file):
            continue
        syntax = syntax_of(language_of(file.path))
        changed = matcher.add_file(place, file, body, syntax)
        if file.status != "modified" or not _PLAIN_FILE.search(header):
            continue
        if not thorough and not changed:
            diff.files[place] = file._replace(cosmetic=True)
        elif thorough or (syntax.has_blocks and all(map(_is_prose, changed))):
            before, after = _blobs(header)
            diff.doubtful.append((place, before, after))
    del diff.doubtful[MOST_COMPARED:]
    matcher.match_moved_lines(diff.files)
    return diff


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
