"""Matches the added lines of a change to the deleted lines that they only move or lay out anew."""

from __future__ import annotations

from codecs import BOM_UTF8
from itertools import compress, count

from reducta.plugins.sources.git.changes.file_diffs import FileDiff
from reducta.plugins.sources.git.changes.lines import Syntax, code_of, is_same_code

SHORTEST_MOVED = 12
"""A shorter line, such as `}`, is too common to be recognised outside its own hunk."""
_NO_NEWLINE = b"\n\\ No newline at end of file"

_Run = tuple[list[bytes], int]
"""Holds the code of a hunk's deleted or added lines, and the place of the first among those."""


class LineMatcher:
    """Finds the added lines of one change that are deleted lines in a new layout or place."""

    def __init__(self) -> None:
        self._deleted: dict[bytes, list[tuple[int, int]]] = {}
        self._added: list[tuple[int, int, list[bytes]]] = []

    def add_file(
        self, place: int, file: FileDiff, body: bytes, syntax: Syntax
    ) -> list[list[bytes]]:
        """Matches the lines within each hunk, and returns those of the hunks that change code.

        Args:
            place: The place of the file among those of the change.
            file: Its diff, whose `passed_over` and `moved` are filled in.
            body: The lines of all its hunks.
            syntax: The syntax of its language.
        """
        body = body.replace(_NO_NEWLINE, b"").replace(b"\n-", b"\n+").rstrip(b"\n")
        body = body.replace(b"\n+" + BOM_UTF8, b"\n+")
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
        """Matches the lines that left one hunk for another, in any file of the change.

        Args:
            files: The diffs of all the files of the change.
        """
        for place, start, lines in self._added:
            if self._deleted.keys().isdisjoint(lines):
                continue
            for index, line in enumerate(lines, start):
                if sources := self._deleted.get(line):
                    source_file, source_line = sources.pop(0)
                    files[source_file].passed_over.append(source_line)
                    files[place].moved.extend((index, source_file, source_line))


def _is_same_hunk(lines: list[bytes], old: list[bytes], new: list[bytes], syntax: Syntax) -> bool:
    """Tells whether a hunk leaves the code as it was, from its lines and the code of each."""
    old_code, new_code = b"".join(old), b"".join(new)
    if not old_code or not new_code:
        return old_code == new_code
    if old_code != new_code and not any(map((old_code + new_code).__contains__, syntax.starts)):
        return False
    before, after = compress(lines, old), compress(lines[len(old) :], new)
    return is_same_code(b"\n".join(before), b"\n".join(after), syntax)
