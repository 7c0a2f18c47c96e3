"""Parses git's diff of one file."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_HUNK = re.compile(rb"\n@@ -(\d+)(?:,(\d+))? \+\d+(?:,(\d+))? @@.*")
_RENAME = re.compile(rb"\nrename from (.*)\nrename to (.*)")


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
    deleted_cases: Sequence[int] = ()
    """A checksum of the name of each test case that starts on a deleted line."""
    added_cases: Sequence[int] = ()
    skips: int = 0
    """The marks that skip tests on its added lines, less those on its deleted lines."""

    @property
    def edits_content(self) -> bool:
        """Tells whether it has changed lines or is binary, unlike a plain rename or new mode."""
        return bool(self.hunks) or not self.is_text

    def each_hunk(self) -> Iterator[tuple[int, int, int]]:
        """Returns the three numbers of each hunk."""
        numbers = iter(self.hunks)
        return zip(numbers, numbers, numbers, strict=True)


def parse_file_diff(text: bytes) -> tuple[FileDiff, bytes, bytes]:
    """Returns the diff of a file, its header, and the lines of all its hunks.

    Args:
        text: What git writes after `diff --git`, with no lines of context.
    """
    header, *pieces = _HUNK.split(text)
    old_path, path, status = _parse_header(header)
    hunks: list[int] = []
    for index in range(0, len(pieces), 4):
        start, deleted = int(pieces[index]), int(pieces[index + 1] or 1)
        hunks += (start - 1 if deleted else start, deleted, int(pieces[index + 2] or 1))
    counts, is_text = (sum(hunks[2::3]), sum(hunks[1::3])), b"\nBinary files " not in header
    diff = FileDiff(path, old_path, status, *counts, is_text, False, hunks, [], [])
    return diff, header, b"".join(pieces[3::4])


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
