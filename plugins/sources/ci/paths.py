"""Turns the paths in a tool's report into those of the repository, as `git` gives them."""

from __future__ import annotations

import io
import os
import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import takewhile
from pathlib import Path

from reducta.core.api import Code, Reading, ReductaError, counted, listed, make_error, quote
from reducta.core.api.sources import ResolvedPath, git, sandbox

_DEPENDENCIES = re.compile(r"(^|/)(node_modules|site-packages|vendor|\.cargo|usr/include)/")


class RepositoryPaths:
    """Holds the paths of a repository's files at HEAD, and finds the file that a report means.

    Args:
        reading: The report.
        repo: The repository that the spec names. With None it is the one that holds the report,
            and `files` is empty if there is none.
    """

    def __init__(self, reading: Reading, repo: ResolvedPath | None) -> None:
        report = reading.file.resolve()
        self._blobs: dict[str, str] = {}
        if repo and repo.written:
            root: Path | None = repo.path.resolve()
            self._blobs = _list_files(repo.path, repo.written)
            if not self._blobs:
                message = f"{quote(repo.written)} is not a git repository with committed files"
                raise make_error(Code.FILE, message, repo.span)
        else:
            root = next((up for up in report.parents if os.path.lexists(up / ".git")), None)
            try:
                self._blobs = _list_files(root, reading.name) if root else {}
            except ReductaError:  # The sandbox hides a repository that the spec did not ask for.
                root = None
        self.root = root
        self._report_folder: tuple[str, ...] = ()
        if root and report.is_relative_to(root):
            self._report_folder = report.parent.relative_to(root).parts
        self.files = list(self._blobs)
        self._by_name: dict[str, list[str]] = {}
        for file in self.files:
            self._by_name.setdefault(posixpath.basename(file), []).append(file)

    def resolve(
        self, paths: Iterable[str], notes: list[str], roots: Sequence[str] = ()
    ) -> dict[str, str]:
        """Returns the repository's path for each path. One that matches no single file is kept.

        Args:
            paths: The paths as the report writes them.
            notes: Receives a note on the paths that were kept.
            roots: The folders that the report says its paths are relative to.
        """
        cleaned = {path: _normalize(path) for path in paths}
        if cleaned and not self.files:
            notes.append("paths are as the report has them; to match them to git's, set `repo`")
            return cleaned
        forms = {
            path: [*(_normalize(f"{root}/{clean}") for root in roots if root), clean]
            for path, clean in cleaned.items()
        }
        here = f"{self.root.as_posix()}/" if self.root else None
        prefix = self._checkout_prefix(forms)
        resolved, unmatched = {}, []
        for path, clean in cleaned.items():
            file = self._under(here, forms[path]) or self._under(prefix, forms[path][:-1])
            file = file or self.ending_with(clean) or self._under(prefix, [clean])
            file = file or self._under("", forms[path])
            resolved[path] = file or clean
            if file is None:
                unmatched.append(clean)
        if unmatched:
            count = f"{len(unmatched):,} of {counted(len(cleaned), 'path')}"
            notes.append(f"no single file of the repository matches {count}: {listed(unmatched)}")
        return resolved

    def ending_with(self, path: str) -> str | None:
        """Returns the file whose path ends with `path`, or of several the one nearest the report.

        Args:
            path: A path that is relative to some folder of the repository.
        """
        path = re.sub(r"^(\.\./)+", "", path)
        by_nearness: dict[tuple[int, bool], list[str]] = {}
        for file in self._by_name.get(posixpath.basename(path), []):
            if f"/{file}".endswith(f"/{path}"):
                folder = tuple(file.removesuffix(path).split("/")[:-1])
                pairs = zip(folder, self._report_folder, strict=False)
                shared = len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
                by_nearness.setdefault((shared, shared == len(folder)), []).append(file)
        nearest = by_nearness[max(by_nearness)] if by_nearness else []
        return nearest[0] if len(nearest) == 1 else None

    def read_files(self, paths: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        """Yields the path and the content at HEAD of each of some files that the repository has.

        Args:
            paths: The paths, from the root of the repository.
        """
        known = [path for path in paths if path in self._blobs]
        if not (self.root and known):
            return
        ids = "".join(f"{self._blobs[path]}\n" for path in known)
        output = io.BytesIO(_git(self.root, "cat-file", "--batch=%(objectsize)", input=ids))
        for path in known:
            size = output.readline().strip()
            if size.isdigit():  # Otherwise it says that the blob is missing.
                yield path, output.read(int(size) + 1)[:-1]

    def __contains__(self, path: str) -> bool:
        return path in self._blobs

    def _under(self, prefix: str | None, paths: Sequence[str]) -> str | None:
        if prefix is None:
            return None
        inside = (path.removeprefix(prefix) for path in paths if path.startswith(prefix))
        return next((path for path in inside if path in self._blobs), None)

    def _checkout_prefix(self, forms: Mapping[str, Sequence[str]]) -> str | None:
        """Returns where the repository was when the report was made: the prefix that fits most."""
        votes: Counter[str] = Counter()
        for paths in forms.values():
            if paths[-1] in self._blobs:
                votes[""] += 1
            for path in paths:
                for slash in re.finditer("/", path):
                    prefix, rest = path[: slash.end()], path[slash.end() :]
                    if rest in self._blobs and not _DEPENDENCIES.search(prefix):
                        votes[prefix] += 1
        return max(votes, key=lambda prefix: (votes[prefix], -len(prefix)), default=None)


def _normalize(path: str) -> str:
    return posixpath.normpath(path.replace("\\", "/"))


def _git(folder: Path, *arguments: str, input: str = "") -> bytes:
    """Returns what a git command prints, or nothing if it fails."""
    done = git.run(folder, *arguments, input=input.encode())
    return done.stdout if done.returncode == 0 else b""


def _list_files(folder: Path, written: str) -> dict[str, str]:
    """Returns the blob of each path at HEAD, or none if the folder is in no repository."""
    sandbox.check_path(folder, written, None)
    if sandbox.guards_files():
        common = os.fsdecode(_git(folder, "rev-parse", "--git-common-dir").strip())
        objects = folder / common / "objects"
        sandbox.check_path(objects, written, None, hidden=True)
        if (objects / "info" / "alternates").exists():
            raise sandbox.outside_folder_error(written, None)
    listing = _git(folder, "ls-tree", "-r", "-z", "--full-tree", "HEAD")
    entries = listing.decode("utf-8", "backslashreplace").split("\0")[:-1]
    return {path: info.split()[2] for info, path in (entry.split("\t", 1) for entry in entries)}
