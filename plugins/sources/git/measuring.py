"""Measures each file of each newer revision, which gives the rows of the table."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from statistics import fmean
from typing import NamedTuple

from reducta.plugins.sources.git import authorship, contents
from reducta.plugins.sources.git.columns import Row
from reducta.plugins.sources.git.contents import Complexity, LineChanges
from reducta.plugins.sources.git.fixes import FixHistory
from reducta.plugins.sources.git.history import Commit
from reducta.plugins.sources.git.paths import PathFilter
from reducta.plugins.sources.git.releases import Revision
from reducta.plugins.sources.git.repository import Repository, decode_name
from reducta.plugins.sources.git.settings import GitSettings

Complexities = dict[tuple[str, str], Complexity]


class FileVersion(NamedTuple):
    """Represents a file of the newer revision."""

    path: bytes
    blob: str
    before: str | None
    """Its blob in the older revision, under whatever name."""

    @property
    def complexity_key(self) -> tuple[str, str]:
        """Returns what decides the file's complexity: its content and its ending."""
        _, dot, ending = decode_name(self.path).rpartition("/")[2].rpartition(".")
        return self.blob, ending if dot else ""


@dataclass
class Period:
    """Holds a pair of revisions to compare, and the files of the newer one."""

    old: Revision
    new: Revision
    fork: Commit | None = None
    """Where a pull request left its base."""
    entries: list[FileVersion] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)


class FileMeasurer:
    """Measures the files of all the periods, reading each blob and each pair of blobs once.

    Args:
        repository: The repository.
        periods: The pairs of revisions. Their `entries` and `left_out` are filled in.
        settings: The settings of the source.
    """

    def __init__(
        self, repository: Repository, periods: Sequence[Period], settings: GitSettings
    ) -> None:
        self.repository, self.periods, self.settings = repository, periods, settings
        self.tree = cache(partial(contents.read_tree, repository))
        path_filter = PathFilter(settings.include, settings.exclude)
        for period in periods:
            period.entries = list(self._wanted_files(period, path_filter))
        ids = {id for entry in self._entries() for id in (entry.blob, entry.before) if id}
        self.blobs = contents.read_blobs(repository, ids)
        for period in periods:
            period.entries = list(self._text_files(period))
        pairs = {(e.before, e.blob) for e in self._entries() if e.before and e.before != e.blob}
        self.differences = contents.count_line_changes(repository, pairs)

    def _entries(self) -> Iterator[FileVersion]:
        return (entry for period in self.periods for entry in period.entries)

    def _wanted_files(self, period: Period, path_filter: PathFilter) -> Iterator[FileVersion]:
        old, new = period.old.commit, period.new.commit
        earlier, tree = self.tree(old.id).files, self.tree(new.id)
        period.left_out.update(tree.others)
        path_filter.read_layout(self.repository, tree.files, tree.files)
        by_file = {old.file(path): blob for path, blob in earlier.items()}
        living = set(map(new.file, tree.files))
        for path, blob in tree.files.items():
            if why := path_filter.reason_to_skip(decode_name(path)):
                period.left_out[why] += 1
            elif path in earlier and old.file(path) == new.file(path):
                yield FileVersion(path, blob, earlier[path])
            else:
                namesake = None if old.file(path) in living else earlier.get(path)
                yield FileVersion(path, blob, by_file.get(new.file(path), namesake))

    def _text_files(self, period: Period) -> Iterator[FileVersion]:
        for entry in period.entries:
            blob = self.blobs[entry.blob]
            if entry.blob in self.repository.missing:
                period.left_out["missing from the repository"] += 1
            elif blob.binary or (blob.generated and "generated" in self.settings.exclude):
                period.left_out["binary" if blob.binary else "generated"] += 1
            elif entry.before in self.repository.missing:
                yield entry
            elif entry.before and self.blobs[entry.before].binary:
                yield entry._replace(before=None)
            else:
                yield entry

    def rows(self, fixes: FixHistory, known: Complexities) -> dict[str, list[Row]]:
        """Returns the rows of each newer revision that has any, by its name.

        Args:
            fixes: The fixes in the history.
            known: The complexities that have been measured already. It gains the others.
        """
        if self.settings.complexity:
            self._measure_complexity(known)
        touching = authorship.commits_by_file(fixes.commits)
        counts = fixes.faults([p.new.commit for p in self.periods], once=self.settings.spaced)
        rows: dict[str, list[Row]] = {}
        for period, faults in zip(self.periods, counts, strict=True):
            old, new = period.old.commit, period.new.commit
            authors = authorship.Authors(
                self.repository, new.id, fixes.commits, self.settings.names
            )
            history = authorship.HistoryAtRevision(new, old, fixes.original, authors, fixes.seconds)
            base = self.tree((period.fork or old).id).files
            for entry in period.entries:
                file = new.file(entry.path)
                row = {
                    "file": decode_name(entry.path),
                    "folder": decode_name(entry.path).rpartition("/")[0] or ".",
                    **self._changes(entry),
                    **history.measure(touching.get(file, ())),
                    **known.get(entry.complexity_key, Complexity())._asdict(),
                    "touched": base.get(entry.path) != entry.blob,
                    "faults": None if faults is None else faults[file],
                }
                rows.setdefault(period.new.name, []).append(row)
            _add_folder_fixes(rows.get(period.new.name, []))
        return rows

    def _measure_complexity(self, known: Complexities) -> None:
        endings: dict[str, set[str]] = {}
        for blob, ending in {entry.complexity_key for entry in self._entries()} - known.keys():
            if self.blobs[blob].size <= contents.MOST_BYTES:
                endings.setdefault(blob, set()).add(ending)
        known |= contents.measure_complexities(self.repository, endings)

    def _changes(self, entry: FileVersion) -> dict[str, float | None]:
        """Returns the change metrics of the DATATRIEVE study."""
        old, new = 0, self.blobs[entry.blob].lines
        if entry.before in self.repository.missing:
            return {"loc_new": new}
        changes = LineChanges(added=new, blocks=min(new, 1))
        if entry.before:
            old = self.blobs[entry.before].lines
            changes = self.differences.get((entry.before, entry.blob), LineChanges())
        added, deleted, blocks = changes
        return {
            "loc_old": old,
            "loc_new": new,
            "added_loc": added,
            "deleted_loc": deleted,
            "different_blocks": blocks,
            "size_difference_rate": _rate(new - old, old),
            "expansion_rate": _rate(added, added + deleted),
            "reuse_rate": _rate(old - deleted, old),
            "modification_rate": _rate(added + deleted, old + added),
        }


def _add_folder_fixes(rows: list[Row]) -> None:
    by_folder: dict[str, list[float]] = {}
    for row in rows:
        by_folder.setdefault(row["folder"], []).append(row["fixes_365"])
    means = {folder: fmean(fixes) for folder, fixes in by_folder.items()}
    for row in rows:
        row["folder_fixes"] = means[row["folder"]]


def _rate(part: int, whole: int) -> float | None:
    return part / whole if whole else None
