"""Mines a repository, and returns the rows as a table."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from weakref import WeakKeyDictionary

from reducta.core.api import Part, RawTable, Reading, ReductaError, coded, counted, listed
from reducta.core.api.sources import cache_folder, table_from_records
from reducta.plugins.sources.git.authorship import Authors
from reducta.plugins.sources.git.changes import mainline, snapshots
from reducta.plugins.sources.git.changes.cache import DiffCache
from reducta.plugins.sources.git.changes.mainline import Change
from reducta.plugins.sources.git.changes.rows import ChangeMeasurer
from reducta.plugins.sources.git.columns import NOUNS, Row, columns_of, labels_of
from reducta.plugins.sources.git.contents import MOST_BYTES, read_tree
from reducta.plugins.sources.git.fixes import FixHistory, FixRule, read_defect_keys
from reducta.plugins.sources.git.history import DAY, Commit, as_datetime, read_history
from reducta.plugins.sources.git.measuring import Complexities, FileMeasurer, Period
from reducta.plugins.sources.git.paths import PathFilter
from reducta.plugins.sources.git.periods import RevisionResolver
from reducta.plugins.sources.git.releases import Revision
from reducta.plugins.sources.git.repository import Repository
from reducta.plugins.sources.git.settings import GitSettings

LONG_HISTORY, LEAST_FIX_SHARE = 100, 0.02
"""In so many commits, a smaller share of fixes suggests that they are not being recognised."""
FEW_DEFECTS, LEAST_DEFECT_SHARE = 5, 0.1
"""With fewer fixes than both of these, an export's keys are probably not the commits' keys."""


@dataclass
class _RunCache:
    """Holds what the calls of one run share. Ids are hashes of content, so nothing goes stale."""

    diffs: DiffCache = field(default_factory=lambda: DiffCache(cache_folder()))
    histories: dict[tuple[frozenset[str], bool], dict[str, Commit]] = field(default_factory=dict)
    main_lines: dict[Hashable, tuple[list[Change], PathFilter]] = field(default_factory=dict)
    """The changes with their fixes marked, and the filter that has learned their layout."""
    missing_blobs: dict[Path, set[str]] = field(default_factory=dict)
    complexities: Complexities = field(default_factory=dict)


# The run's database is the key, so that a cache lasts as long as its run.
_caches: WeakKeyDictionary[object, _RunCache] = WeakKeyDictionary()


def mine(reading: Reading, settings: GitSettings) -> RawTable:
    """Returns the rows that the settings ask for.

    Args:
        reading: The source that is being read.
        settings: The settings of the source.
    """
    repository, export = Repository(settings.path, reading), settings.defects
    keys = read_defect_keys(export, settings.key, reading) if export and export.written else None
    cache = _caches.setdefault(reading.database, _RunCache())
    repository.replace_missing_blobs(cache.missing_blobs.get(repository.folder, set()))
    miner = _Miner(repository, settings, FixRule(settings, keys), cache)
    try:
        parts = miner.rows()
    except ReductaError:
        # Looking for missing blobs takes long, so it waits until one is needed.
        missing = repository.find_missing_blobs(miner.tips) if repository.lacks_objects else set()
        if not missing:
            raise
        repository.replace_missing_blobs(missing)
        cache.missing_blobs[repository.folder] = repository.missing
        miner = _Miner(repository, settings, miner.rule, cache)
        parts = miner.rows()
    revisions = miner.revisions
    notes = [*revisions.notes, *miner.notes]
    if repository.missing:
        lacking = counted(len(repository.missing), "version of a file", "versions of files")
        notes.append(f"the repository lacks {lacking}, whose lines are not measured")
    table = table_from_records(reading, columns_of(settings), parts)
    basis = [revisions.named, revisions.tags, revisions.notes, keys]
    noun, labels = NOUNS[settings.rows], labels_of(settings)
    return replace(
        table,
        notes=notes,
        basis=basis,
        noun=noun,
        labels=labels,
        caption=miner.caption,
        alerts=miner.alerts,
    )


class _Miner:
    """Reads the history that one call of the source needs, and has it measured."""

    def __init__(
        self, repository: Repository, settings: GitSettings, rule: FixRule, cache: _RunCache
    ) -> None:
        self.repository, self.settings, self.rule, self.cache = repository, settings, rule, cache
        self.revisions = RevisionResolver(repository, settings)
        self.tips = self.revisions.tips
        self.path_filter = PathFilter(settings.include, settings.exclude)
        self.notes: list[str] = []
        self.alerts: list[str] = []
        self.caption = ""
        self.project = settings.project or repository.name
        named = self.revisions.named
        self.new_id = named.get("new") or named["branch"]
        self.new_name = settings.new or settings.branch or "HEAD"

    def rows(self) -> dict[Part, list[Row]]:
        """Returns the rows of each part."""
        if self.settings.include == ["code"]:
            self._check_product_code()
        if self.settings.rows != "files":
            return {Part(self.project, None): self._rows_of_changes()}
        periods, fixes = self._snapshots() if self.revisions.by_date else self._releases()
        measurer = FileMeasurer(self.repository, periods, self.settings)
        if self.revisions.by_date and self.settings.closed and not any(p.entries for p in periods):
            # The files are younger than a window, so this is a young repository.
            self.settings = self.settings.model_copy(update={"closed": False, "last": 1})
            self.revisions.notes[:] = ["no snapshot whose window has closed has a file to measure"]
            periods, fixes = self._snapshots()
            measurer = FileMeasurer(self.repository, periods, self.settings)
        if not self.settings.series:
            day = as_datetime(periods[0].new.commit.time).date()
            self.caption = (
                f"This describes {coded(self.project)} as it was on {day}, "
                f"the date of {coded(self.new_name)}."
            )
        rows = self._rows_of_files(measurer, fixes)
        return {Part(self.project, release): rows[release] for release in rows}

    def _check_product_code(self) -> None:
        """Measures other files if there is no product code, and warns if much may be missed."""
        files, everything = read_tree(self.repository, self.new_id).files, PathFilter([], [])
        everything.read_layout(self.repository, files, files)
        if not any(everything.kind(path) == "code" for path in files):
            self._include_other_files()
            return
        self.alerts += [
            f"Much of the source code of {coded(self.project)} is in {coded(f'{folder}/')}, which "
            "is left out because of its name. If it is part of the product, add it to `include`."
            for folder in everything.doubtful_folders(files)
            if self.path_filter.reason_to_skip(f"{folder}/any.c")
        ]

    def _include_other_files(self) -> None:
        """Takes documents, configuration and the like for the product, in place of code."""
        exclude = [name for name in self.settings.exclude if name not in ("tests", "documentation")]
        self.settings = self.settings.model_copy(update={"include": ["*"], "exclude": exclude})
        self.path_filter = PathFilter(["*"], exclude)
        self.alerts.append(
            f"No product code was found in {coded(self.project)}, so its other files are measured."
        )

    def _check_fixes(self, fixes: int, commits: int) -> None:
        """Warns if hardly any fix is recognised. Each call of the source says it alike."""
        export, keys = self.settings.defects, self.rule.keys
        consequence = "so no result that rests on fixes can be relied on"
        if export and keys:
            if fixes < min(FEW_DEFECTS, LEAST_DEFECT_SHARE * len(keys)):
                self.alerts.append(
                    f"Few or none of the defects in {coded(export.path.name)} are named by a "
                    f"commit of {coded(self.project)}, {consequence}. Check the export's keys."
                )
        elif commits >= LONG_HISTORY and fixes < LEAST_FIX_SHARE * commits:
            self.alerts.append(
                f"Under {LEAST_FIX_SHARE:.0%} of the commits of {coded(self.project)} are "
                f"recognised as fixes, {consequence}. Set `fixes` to the words that mark them, or "
                "`defects` to a tracker's export."
            )

    def _history(self, with_files: bool) -> dict[str, Commit]:
        histories, key = self.cache.histories, (self.tips, with_files)
        if key not in histories:
            histories[key] = read_history(self.repository, self.tips, with_files)
        return histories[key]

    def _fork(self, commits: dict[str, Commit]) -> Commit | None:
        new = Revision(self.new_name, commits[self.new_id])
        return self.revisions.fork(new, commits) if "base" in self.revisions.named else None

    def _changes(self, tip: str, pending: str | None = None) -> list[Change]:
        """Returns the changes of a main line, with the fixes of any size marked.

        Other calls of the source get the same objects, so they must not be altered.
        """
        patterns = tuple(self.settings.include), tuple(self.settings.exclude)
        key = self.repository.folder, tip, pending, patterns, self.rule.definition
        if key not in self.cache.main_lines:
            self.cache.main_lines[key] = self._read_changes(tip, pending), self.path_filter
        changes, self.path_filter = self.cache.main_lines[key]
        return changes

    def _read_changes(self, tip: str, pending: str | None) -> list[Change]:
        commits = self._history(with_files=False)
        changes = mainline.read_changes(self.repository, commits, tip, self.cache.diffs, pending)
        paths = {file.path for change in changes for file in change.files}
        self.path_filter.read_layout(
            self.repository, read_tree(self.repository, tip).files, sorted(paths)
        )
        for change in changes:
            is_allowed = self.rule.allows(change.files, self.path_filter)
            is_sweep = self.rule.is_default and change.sweep
            change.fix = is_allowed and not is_sweep and self.rule.marks_change(change)
        return changes

    def _rows_of_changes(self) -> list[Row]:
        settings, commits = self.settings, self._history(with_files=False)
        fork = self._fork(commits)
        tip = fork.id if fork else self.new_id
        changes = [
            replace(change, fix=False)
            if change.fix and not 0 < change.edited_files <= settings.largest_fix
            else change
            for change in self._changes(tip, pending=self.new_id if fork else None)
        ]
        past = [change for change in changes if not change.pending]
        last_day, fixes = snapshots.date_of(past[-1]), sum(change.fix for change in past)
        self._check_fixes(fixes, len(past))
        self.notes.append(
            f"the main line has {counted(len(past), 'change')} up to {last_day}, "
            f"of which {counted(fixes, 'is a fix', 'are fixes')}; "
            "a merged branch is one change"
        )
        authors = Authors(self.repository, tip, commits.values(), settings.names)
        measurer = ChangeMeasurer(changes, self.path_filter, authors, settings.window * DAY)
        if settings.rows == "changes":
            has_patterns = settings.given("include") or settings.given("exclude")
            return measurer.change_rows(filtered=has_patterns and not settings.all_files)
        if settings.rows == "links":
            return measurer.link_rows()
        rows = measurer.commit_rows()
        rows[-1]["base"] = self.revisions.base or None
        return rows

    def _snapshots(self) -> tuple[list[Period], FixHistory]:
        settings, history = self.settings, self._history(with_files=False)
        tip = self.revisions.named["branch"]
        if history[self.new_id] not in mainline.main_line(history.values(), history[tip]):
            tip = self.new_id
        changes = self._changes(tip)
        if settings.series:
            places = snapshots.choose_snapshots(changes, settings, self.revisions.notes)
        else:
            new = [change.commit.id for change in changes].index(self.new_id)
            places = [(snapshots.snapshot_before(changes, new, settings.snapshot_days) or 0, new)]
        measured = {changes[place].commit.id for pair in places for place in pair}
        commits = mainline.as_commits(changes, measured)
        periods = []
        for old, new in places:
            name = snapshots.date_of(changes[new]) if settings.series else self.new_name
            older = Revision(snapshots.date_of(changes[old]), commits[old])
            periods.append(Period(older, Revision(name, commits[new]), self._fork(history)))
        if not settings.series:
            self.notes.append(f"changes are from {periods[0].old.name} to {self.new_name}")
        pairs = zip(commits, changes, strict=True)
        marked = [commit for commit, change in pairs if change.fix and commit.edited]
        return periods, FixHistory(commits, marked, settings.largest_fix, settings.window * DAY)

    def _releases(self) -> tuple[list[Period], FixHistory]:
        settings, history = self.settings, self._history(with_files=True)
        commits = list(history.values())
        marked = [commit for commit in commits if commit.edited and self.rule.marks(commit)]
        if self.rule.is_default:
            newest = read_tree(self.repository, self.new_id).files
            self.path_filter.read_layout(self.repository, newest, newest)
            pairs = [(fix.id, fix.parents[0].id if fix.parents else "") for fix in marked]
            diffs = zip(marked, self.cache.diffs.read(self.repository, pairs), strict=True)
            marked = [fix for fix, files in diffs if self.rule.allows(files, self.path_filter)]
        fixes = FixHistory(commits, marked, settings.largest_fix, settings.window * DAY)
        if settings.series:
            return self.revisions.series(history, fixes), fixes
        return [self.revisions.pair(history)], fixes

    def _rows_of_files(self, measurer: FileMeasurer, fixes: FixHistory) -> dict[str, list[Row]]:
        settings, error, keys = self.settings, self.repository.error, self.rule.keys
        if not (periods := [period for period in measurer.periods if period.entries]):
            last = measurer.periods[-1]
            left_out = _list_counts(last.left_out)
            message = f"has no file to measure in {last.new.name} (left out: {left_out})"
            raise error(message, "change `include` or `exclude`")
        rows = measurer.rows(fixes, self.cache.complexities)
        has_faults = any(row["faults"] for part in rows.values() for row in part)
        if settings.closed and not has_faults and not self.revisions.by_date:
            message = "has no fix to any of these files in the windows of its releases"
            help = "set `fixes` to the words that mark fixes, or `defects` to a tracker's export"
            raise error(message, "do commits name the keys of `defects`?" if keys else help)
        self._check_fixes(len(fixes.original), len(fixes.commits))
        self.notes += _notes_on_fixes(fixes, periods, settings, keys)
        self.notes += _notes_on_files(measurer, periods)
        return rows


def _notes_on_fixes(
    fixes: FixHistory, periods: Sequence[Period], settings: GitSettings, keys: list[str] | None
) -> Iterator[str]:
    how = f"name one of {counted(len(keys), 'defect')}" if keys else "are fixes by their words"
    yield (
        f"{len(fixes.original):,} of {counted(len(fixes.commits), 'commit')} {how}, and `faults` "
        f"counts those in the {counted(settings.window, 'day')} after each revision"
    )
    if fixes.too_large:
        others = counted(fixes.too_large, "other is", "others are")
        yield f"{others} not counted, for editing over {settings.largest_fix:,} files"
    if waiting := [period.new.name for period in periods if not fixes.is_closed(period.new.commit)]:
        yield f"the window is still open for {listed(waiting)}, so `faults` is unknown there"


def _notes_on_files(measurer: FileMeasurer, periods: Sequence[Period]) -> Iterator[str]:
    last = periods[-1]
    if last.left_out:
        left_out = counted(last.left_out.total(), "file")
        yield f"in {last.new.name}, left out {left_out}: {_list_counts(last.left_out)}"
    large = sum(measurer.blobs[entry.blob].size > MOST_BYTES for entry in last.entries)
    if large and measurer.settings.complexity:
        files = f"{counted(large, 'file')} of over {MOST_BYTES // 1000} kB"
        yield f"in {last.new.name}, complexity is unknown for {files}"


def _list_counts(counts: Counter[str]) -> str:
    return ", ".join(f"{why} {count:,}" for why, count in sorted(counts.items())) or "none"
