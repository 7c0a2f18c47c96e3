"""Decides which commits are fixes, and which of those fall in the window of a release."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from reducta.core.api import Reading, as_label, sql, suggest
from reducta.core.api.sources import ResolvedPath, cell, read_file
from reducta.plugins.sources.git.changes.file_diffs import FileDiff
from reducta.plugins.sources.git.changes.mainline import Change
from reducta.plugins.sources.git.history import Commit, FileId, ancestors, descends
from reducta.plugins.sources.git.messages import is_fix_message
from reducta.plugins.sources.git.paths import PathFilter
from reducta.plugins.sources.git.settings import FIXES, GitSettings
from reducta.plugins.sources.git.words import WholeWords, with_spaces

FixTest = Callable[[str], bool]

_KEY_COLUMNS = ("issue key", "key", "number", "iid", "bug id", "issue", "id")
_LISTED = re.compile(r"[*-]?\s")


def match_words(fixes: str, not_fixes: str) -> FixTest:
    """Returns a function that tells a fix by the words of its commit message.

    Args:
        fixes: A regular expression for the words that mark a fix.
        not_fixes: One for the words that cancel those, on the same line or in the subject.
    """
    marks, undoes = WholeWords(fixes), WholeWords(not_fixes or "(?!)")

    def is_fix(message: str) -> bool:
        if not marks.are_in(message):
            return False
        subject, _, body = message.partition("\n")
        # A list in the body tells of other commits, as a release's or a squashed branch's does.
        lines = [subject, *(line for line in body.splitlines() if not _LISTED.match(line))]
        return not undoes.are_in(subject) and any(
            marks.are_in(line) and not undoes.are_in(line) for line in lines
        )

    return is_fix


def match_keys(keys: Iterable[str]) -> FixTest:
    """Returns a function that tells a fix by the key of a defect in its commit message.

    A key is matched whole, in any letter case. One that is a number needs a mark, as in `#12`.

    Args:
        keys: The keys of the defects.
    """
    words = re.compile(r"[^\W_]+")
    marked = re.compile(r"(?:(?<![\w&])#|\b(?:gh|bug|issues?)[ /:#-]*|\bAB#)(\d+)\b(?!\.\d)", re.I)
    known = {tuple(words.findall(with_spaces(key).casefold())) for key in keys} - {()}
    numbers = {key[0] for key in known if len(key) == 1 and key[0].isdigit()}
    known -= {(number,) for number in numbers}
    lengths = set(map(len, known))

    def is_fix(message: str) -> bool:
        message = with_spaces(message)
        message_words = words.findall(message.casefold()) if known else []
        runs = (tuple(message_words[i : i + n]) for n in lengths for i in range(len(message_words)))
        return not numbers.isdisjoint(marked.findall(message)) or not known.isdisjoint(runs)

    return is_fix


def read_defect_keys(export: ResolvedPath, column: str | None, reading: Reading) -> list[str]:
    """Returns the keys in a tracker's export of its defects.

    Args:
        export: The exported file.
        column: The column of keys, or None to look for one with a usual name.
        reading: The source that is being read.
    """
    table, file = read_file(export, reading), replace(reading, name=export.path.name)
    names = [field.name for field in table.fields]
    lower = [name.casefold() for name in names]
    candidates = [column.casefold()] if column else lower if len(names) == 1 else _KEY_COLUMNS
    index = next((lower.index(name) for name in candidates if name in lower), None)
    if index is None:
        help = suggest(column or "", names, "name it with `key`; the columns are")
        raise file.fault(f"has no column `{column}`" if column else "has no keys", help=help)
    query = sql.select([cell(index)], table.relation, sql.is_known(cell(index)))
    keys = {as_label(key) for (key,) in reading.database.rows(query)}
    if not column and len(names) == 1 and names[0][-1:].isdigit():
        keys.add(names[0])  # A bare list of keys has no header.
    if not keys:
        raise file.fault(f"has no keys in `{names[index]}`")
    return sorted(keys)


class FixRule:
    """Tells fixes by a tracker's keys, or else by the spec's words, or else by the default rule.

    Args:
        settings: The settings of the source.
        keys: The keys of the defects, if the spec names an export.
    """

    def __init__(self, settings: GitSettings, keys: list[str] | None) -> None:
        self.keys = keys
        self.is_default = not (keys or settings.fixes or settings.given("not_fixes"))
        self._ids = frozenset(keys or ())
        self.definition = self._ids, self.is_default, settings.fixes, settings.not_fixes
        """Two rules in which this is equal mark the same commits."""
        self._is_fix: FixTest = is_fix_message
        if keys:
            self._is_fix = match_keys(keys)
        elif not self.is_default:
            self._is_fix = match_words(settings.fixes or FIXES, settings.not_fixes)

    def marks(self, commit: Commit) -> bool:
        """Tells whether a commit is a fix by its message, or is listed by its id.

        Args:
            commit: The commit.
        """
        return commit.id in self._ids or self._is_fix(commit.message)

    def marks_change(self, change: Change) -> bool:
        """Tells whether a change is a fix by the messages of its merge and of its commits.

        Args:
            change: The change.
        """
        if not change.merged:
            return self.marks(change.commit)
        if self.keys:
            return any(map(self.marks, [change.commit, *change.merged]))
        # The hosts put a request's title in the body of the merge, under the name of its branch.
        subject, _, body = change.commit.message.partition("\n")
        if not change.pending and self._is_fix(body.strip() or subject):
            return True
        # The work on a feature has its own small fixes, which no user ever needed.
        return 2 * sum(map(self.marks, change.merged)) > len(change.merged)

    def allows(self, files: Iterable[FileDiff], path_filter: PathFilter) -> bool:
        """Tells whether a diff can be that of a fix. The default rule wants changed code.

        Args:
            files: The diffs of the files.
            path_filter: Tells which files are part of the product.
        """
        return not self.is_default or any(
            path_filter.kind(file.path) in ("code", "other")
            for file in files
            if not file.cosmetic and file.edits_content
        )


class FixHistory:
    """Finds the fixes among the commits, and counts them for the files of each release.

    Args:
        commits: All the commits, each after its parents.
        marked: Those of them that are marked as fixes.
        largest: The most files that a fix may edit.
        seconds: The length of the window after a release in which its fixes are counted.
    """

    def __init__(
        self, commits: Sequence[Commit], marked: Sequence[Commit], largest: int, seconds: int
    ) -> None:
        self.commits, self.seconds = commits, seconds
        self.original = _originals([c for c in marked if len(c.edited) <= largest])
        """Maps each fix to the one that it is a cherry-pick of, or else to itself."""
        self.too_large = len(marked) - len(self.original)
        self.latest = max(commit.time for commit in commits)

    def is_closed(self, release: Commit) -> bool:
        """Tells whether the repository has a commit later than the window of a release.

        Args:
            release: The commit of the release.
        """
        return self.latest > release.time + self.seconds

    def faults(self, releases: Sequence[Commit], once: bool) -> list[Counter[FileId] | None]:
        """Counts the fixes to each file in the window of each release, or None if it is open.

        Args:
            releases: The releases, from the earliest.
            once: Whether a fix counts only for the last release that it could count for. Even
                windows that do not overlap share a fix that is merged or cherry-picked late.
        """
        counts: list[Counter[FileId] | None] = []
        taken: set[Commit] = set()
        for release in reversed(releases):
            if not self.is_closed(release):
                counts.append(None)
                continue
            edits = self._edits_in_window(release)
            counts.append(Counter(file for fix, file in edits if fix not in taken))
            if once:
                taken.update(fix for fix, _ in edits)
        return counts[::-1]

    def _edits_in_window(self, release: Commit) -> set[tuple[Commit, FileId]]:
        """Returns the fixes that a release lacks and that came in its window, with their files.

        A fix that was committed before the release counts if it was merged in the window.
        """
        past = ancestors(release)
        start, end = release.time, release.time + self.seconds
        lacking = [fix for fix in self.original if fix.time <= end and fix not in past]
        early = any(fix.time <= start for fix in lacking)
        merged = self._merged_by(release, end) if early else set()
        shipped = {first for fix, first in self.original.items() if fix in past}
        return {
            (self.original[fix], file)
            for fix in lacking
            if (fix.time > start or fix in merged) and self.original[fix] not in shipped
            for file in fix.edited
        }

    def _merged_by(self, release: Commit, end: int) -> set[Commit]:
        later = {release}
        for commit in self.commits:
            if commit.depth > release.depth and not later.isdisjoint(commit.parents):
                later.add(commit)
        return ancestors(*(commit for commit in later if commit.time <= end))


def _originals(fixes: Sequence[Commit]) -> dict[Commit, Commit]:
    """Finds cherry-picks, which keep the author, date and subject of a fix on another branch."""
    alike: dict[tuple[bytes, int, str], Commit] = {}
    original = {}
    for fix in sorted(fixes, key=lambda fix: (fix.time, fix.depth, fix.id)):
        first = alike.setdefault((fix.author, fix.authored, fix.message.partition("\n")[0]), fix)
        original[fix] = fix if descends(fix, first) else first
    return original
