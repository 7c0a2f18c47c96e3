"""Turns the settings into the pairs of revisions to compare."""

from __future__ import annotations

import os
from collections.abc import Mapping
from itertools import pairwise

from reducta.core.api import counted, listed, quote
from reducta.plugins.sources.git import releases
from reducta.plugins.sources.git.fixes import FixHistory
from reducta.plugins.sources.git.history import DAY, Commit, ancestors, as_datetime, descends
from reducta.plugins.sources.git.measuring import Period
from reducta.plugins.sources.git.releases import Revision, SkippedTags
from reducta.plugins.sources.git.repository import Repository
from reducta.plugins.sources.git.settings import GitSettings


class RevisionResolver:
    """Resolves the tags and revisions that the settings name, each to one commit.

    Args:
        repository: The repository.
        settings: The settings of the source.
    """

    def __init__(self, repository: Repository, settings: GitSettings) -> None:
        self.repository, self.settings = repository, settings
        self.left_out: SkippedTags = {}
        self.notes: list[str] = []
        uses_tags = settings.rows == "files" and not settings.by_date
        tags = repository.tags() if uses_tags else {}
        commit_times = repository.commit_times(tags.values())
        times = {name: commit_times[id] for name, id in tags.items()}
        names = releases.release_tags(times, settings.releases, self.left_out)
        self.tags = {name: tags[name] for name in names}
        given = {"old": settings.old, "new": settings.new, "base": settings.base or None}
        if settings.new == "HEAD" and not repository.find("HEAD"):
            del given["new"]  # `_branch` finds what stands for it.
        self.named = {key: repository.commit(n, key) for key, n in given.items() if n is not None}
        self.named["branch"] = self._branch()
        self.base = settings.base
        """The branch that the pending change is compared with. The last change has none."""
        if settings.pending and not settings.base:
            self.base, self.named["base"] = self._default_base()
        self.by_date = settings.old is None and not self.tags
        """Whether the revisions are chosen by their dates, as they are if no tag is a release."""
        if self.by_date and uses_tags and settings.given("releases"):
            help = "run `git fetch --tags`, or leave out `releases` to go by dates"
            if not tags:
                raise repository.error("has no tags to tell its releases by", help, "releases")
            message = f"has no release among the tags that match {quote(settings.releases)}"
            help = f"a release is a final version, as `v1.2` is; the tags are {listed(list(tags))}"
            raise repository.error(message, help, "releases")

    def _branch(self) -> str:
        if self.settings.branch not in ("", "HEAD"):
            return self.repository.commit(self.settings.branch, "branch")
        # The HEAD of a bare repository often names a branch that was never pushed.
        usual = map(self.repository.find, ("HEAD", "main", "master"))
        last = self.named.get("new") or next(reversed(self.tags.values()), None)
        return next(filter(None, usual), last) or self.repository.commit("HEAD")

    def _default_base(self) -> tuple[str, str]:
        """Returns the name and the id of the default branch, if `new` is ahead of it.

        Otherwise it returns no name, and the id of the first parent of `new`.
        """
        new, repository = self.named.get("new") or self.named["branch"], self.repository
        branches = self._default_branches()
        ahead = {name: len(self._only_in(new, id)) for name, id in branches.items()}
        # An orphan branch shares no commit with the default one.
        commits = int(repository.run("rev-list", "--count", new))
        ahead = {name: count for name, count in ahead.items() if count < commits}
        # Where the remote's branch has it all, a local branch that lacks some is only out of date.
        counts = list(ahead.values())
        if counts and counts[0] > 0:
            nearest = min((name for name in ahead if ahead[name]), key=ahead.__getitem__)
            return nearest, branches[nearest]
        if parent := repository.find(f"{new}^"):
            return "", parent
        raise repository.error("has only one commit, so there is nothing to compare it with")

    def _default_branches(self) -> dict[str, str]:
        """Returns the ids of the default branch on `origin` and here, as far as they exist."""
        repository = self.repository
        names = ["main", "master"]
        # A bare repository's HEAD is its default branch, and so is the HEAD of `origin`.
        is_bare = repository.run("rev-parse", "--is-bare-repository", in_real=True) == b"true\n"
        head = "HEAD" if is_bare else "refs/remotes/origin/HEAD"
        if repository.find(head):
            target = repository.run("rev-parse", "--abbrev-ref", head, in_real=True)
            names.insert(0, os.fsdecode(target).strip().removeprefix("origin/"))
        for name in names:
            ids = {ref: repository.find(ref) for ref in (f"origin/{name}", name)}
            if any(ids.values()):
                return {ref: id for ref, id in ids.items() if id}
        return {}

    @property
    def tips(self) -> frozenset[str]:
        """Returns the ids of the commits in whose history fixes are sought."""
        named = (id for word, id in self.named.items() if word != "base")
        return frozenset([*named, *self.tags.values()])

    def _releases(self, commits: Mapping[str, Commit]) -> list[Revision]:
        return [Revision(tag, commits[id]) for tag, id in self.tags.items()]

    def pair(self, commits: Mapping[str, Commit]) -> Period:
        """Returns the one pair of revisions to compare.

        Args:
            commits: The history of `tips`.
        """
        settings, error = self.settings, self.repository.error
        id = self.named.get("new") or self.named["branch"]
        new = Revision(settings.new or settings.branch or "HEAD", commits[id])
        # A pull request lacks the releases that its base has had since they parted.
        ahead = self._only_in(self.named["base"], id) if settings.base else set()
        candidates = [r for r in self._releases(commits) if r.commit.id not in ahead]
        if settings.old is not None:
            old = Revision(settings.old, commits[self.named["old"]])
        elif previous := releases.release_before(new.commit, candidates):
            old = previous
        else:
            raise error(f"has no release before {quote(new.name)}", "name a revision with `old`")
        if old.commit is not new.commit and descends(old.commit, new.commit):
            message = f"has {quote(old.name)} after {quote(new.name)}"
            raise error(message, "exchange `old` and `new`")
        self.notes.append(f"changes are from {_describe(old)} to {_describe(new)}")
        return Period(old, new, self.fork(new, commits) if settings.base else None)

    def _only_in(self, commit: str, other: str) -> set[str]:
        asked = f"{commit}\n^{other}\n".encode()
        return set(self.repository.run("rev-list", "--stdin", input=asked).decode().split())

    def fork(self, new: Revision, commits: Mapping[str, Commit]) -> Commit:
        """Returns the commit at which a revision left the branch `base`.

        Args:
            new: The revision.
            commits: The history of `tips`.
        """
        only_new = self._only_in(new.commit.id, self.named["base"])
        shared = ancestors(new.commit) - {commits[id] for id in only_new}
        if not shared:
            message = f"has no commit that {quote(self.base)} and {quote(new.name)} share"
            raise self.repository.error(
                message, "set `base` to the branch to be merged into", "base"
            )
        fork = max(shared, key=lambda commit: (commit.depth, commit.id))
        what = "`touched`" if self.settings.rows == "files" else "the pending change"
        base = Revision(self.base or f"{new.name}^", fork)
        self.notes.append(f"{what} is since {_describe(base)}")
        return fork

    def series(self, commits: Mapping[str, Commit], fixes: FixHistory) -> list[Period]:
        """Returns each release on the main line, paired with the one before it.

        Args:
            commits: The history of `tips`.
            fixes: Tells which releases' windows have closed.
        """
        settings, head = self.settings, commits[self.named["branch"]]
        line = releases.main_line(self._releases(commits), head, self.left_out)
        self.notes += [
            f"{counted(len(tags), 'tag is', 'tags are')} passed over ({why}): {listed(tags, 4)}"
            for why, tags in self.left_out.items()
        ]
        periods = [Period(old, new) for old, new in pairwise(line)]
        if not periods:
            needed = "three are needed to learn from" if settings.closed else "two are needed"
            message = f"has {counted(len(line), 'release')} on its main line, and {needed}"
            help = "tag earlier releases: `git tag v1.0 COMMIT`"
            other = "" if settings.closed else "; or give `old` and `new`"
            raise self.repository.error(message, help + other)
        if settings.closed:
            periods = [period for period in periods if fixes.is_closed(period.new.commit)]
            self._check_enough(len(periods), line, fixes)
        candidates = periods
        if settings.spaced and settings.last != 1:
            periods = self._space_out(periods, fixes)
        if settings.last:
            periods = periods[-settings.last :]
        self._note_spacing(periods, candidates, fixes)
        compared = [f"{period.old.name} to {_describe(period.new)}" for period in periods]
        self.notes.append(f"changes are from {listed(compared, 12)}")
        return periods

    def _check_enough(self, closed: int, line: list[Revision], fixes: FixHistory) -> None:
        if closed >= 2:
            return
        message = (
            f"has too few releases with closed windows: {closed} of the {len(line) - 1} after the "
            f"first had {counted(self.settings.window, 'day')} for fixes, and 2 are needed"
        )
        # The window must have closed for a later release, and must fit before that release.
        fitting = [
            min(fixes.latest - later.commit.time - 1, later.commit.time - line[1].commit.time)
            for later in line[2:]
        ]
        days = max(fitting, default=0) // DAY
        if days > 0:
            raise self.repository.error(message, f"set `window` to {days} or less")
        raise self.repository.error(message, "tag earlier releases too; three are needed")

    def _space_out(self, periods: list[Period], fixes: FixHistory) -> list[Period]:
        """Keeps the periods whose windows do not overlap, and refuses to keep one alone."""
        times = {period.new.name: period.new.commit.time for period in periods}
        kept = releases.space_out(times, fixes.seconds)
        if len(kept) > 1:
            return [period for period in periods if period.new.name in kept]
        if sum(fixes.is_closed(period.new.commit) for period in periods) < 2:
            return periods  # At most one has labels, so there are none to share.
        message = (
            f"has no two releases after the first that are {counted(self.settings.window, 'day')} "
            "apart, so the same fixes would label them all"
        )
        days = (periods[-1].new.commit.time - min(times.values())) // DAY
        help = f"set `window` to {days} or less" if days else "tag earlier releases too"
        if not self.settings.closed:
            help += "; or, if nothing is learned across the releases, set `spaced: false`"
        raise self.repository.error(message, help)

    def _note_spacing(
        self, kept: list[Period], candidates: list[Period], fixes: FixHistory
    ) -> None:
        """Names the releases that spacing skipped, or says that those kept can share fixes."""
        names = [period.new.name for period in candidates]
        # Those before the first that is kept may be gone because of `last`.
        first = names.index(kept[0].new.name) if len(kept) == self.settings.last else 0
        kept_names = {period.new.name for period in kept}
        if passed := [name for name in names[first:] if name not in kept_names]:
            self.notes.append(
                f"{counted(len(passed), 'release is', 'releases are')} passed over (less than a "
                f"window before a later one; `spaced: false` keeps them): {listed(passed, 4)}"
            )
        labelled = [p.new.commit.time for p in kept if fixes.is_closed(p.new.commit)]
        if any(later < earlier + fixes.seconds for earlier, later in pairwise(labelled)):
            self.notes.append(
                "with `spaced: false` one fix can label several of these releases, so do not "
                "validate or add up `faults` across them"
            )


def _describe(revision: Revision) -> str:
    day = as_datetime(revision.commit.time).date()
    return f"{revision.name} ({revision.commit.id[:10]}, {day})"
