"""Runs git, such that no configuration counts and nothing is written to the repository.

The repository itself is asked only where its objects are, and what its names mean. All else runs
in an empty scratch repository that borrows those objects. That one has no configuration,
attributes, index, hooks, grafts or remotes, so there is no program to run and nowhere to fetch.
Its only replacements are our own, for blobs that are missing or are in UTF-16.
"""

from __future__ import annotations

import os
import re
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import IO

from reducta.core.api import Code, Reading, ReductaError, did_you_mean, make_error, quote
from reducta.core.api.sources import ResolvedPath, git, sandbox

OLDEST_GIT = (2, 25)

# Otherwise git flushes after each commit, and glibc gives back and asks for memory at each diff.
_FOR_SPEED = {"GIT_FLUSH": "0", "MALLOC_TOP_PAD_": str(16 * 2**20)}
_BY_CLOCK = re.compile(r"@\{(?!(-?\d{1,8}|u|upstream|push)\})")
_PARTIAL_CLONE_HELP = (
    "a partial clone lacks objects, and none are fetched; clone it again without `--filter` "
    "(or, if it is none, run `git fsck`)"
)


def decode_name(raw: bytes) -> str:
    """Returns a path or a name from git as text. A byte that is not UTF-8 is written as `\\xe9`.

    Args:
        raw: The bytes that git gave.
    """
    return raw.decode("utf-8", "backslashreplace")


class Repository:
    """Runs git commands that read one repository.

    Args:
        location: The repository, or any folder in it.
        reading: The source that is being read, which supplies the scratch folder.
    """

    def __init__(self, location: ResolvedPath, reading: Reading) -> None:
        self.location, written, span = location, location.written, location.span
        self._spans = reading.spans
        if "\0" in written or not location.path.is_dir():
            if re.match(r"\w+://|\w+@[\w.]+:", written):
                message = "`git` reads a folder, and not an address"
                raise make_error(Code.FILE, message, span, "clone it, and give the clone's path")
            help = "a path is relative to the folder of its spec or, with `--set`, to this one"
            raise self.error("is not a folder", help)
        sandbox.check_path(location.path, written, span)
        self._scratch = reading.database.scratch_file()
        self.missing: set[str] = set()
        """The blobs that the repository is known to lack."""
        self.lacks_objects = False
        """Whether a command has failed for want of an object."""
        self._check_version()
        asked = ["--is-shallow-repository", "--show-object-format", "--git-common-dir"]
        shallow, hashes, common = self.run("rev-parse", *asked, in_real=True)[:-1].split(b"\n", 2)
        self.folder = (location.path / os.fsdecode(common)).resolve()
        sandbox.check_path(self.folder, written, span, hidden=True)
        sandbox.check_path(self.folder / "objects", written, span, hidden=True)
        if sandbox.guards_files() and (self.folder / "objects/info/alternates").exists():
            raise sandbox.outside_folder_error(written, span)
        if shallow == b"true":
            help = (
                "run `git fetch --unshallow --tags`; in CI, ask for the whole history "
                "(`fetch-depth: 0` on GitHub, `GIT_DEPTH: 0` on GitLab)"
            )
            raise self.error("is a shallow clone, which lacks the history to measure", help)
        self._make_scratch_repository(hashes.decode())

    @property
    def name(self) -> str:
        """Returns the name of the repository's folder, without `.git`."""
        folder = self.folder.parent if self.folder.name == ".git" else self.folder
        return decode_name(os.fsencode(folder.name)).removesuffix(".git") or "repository"

    def error(self, message: str, help: str | None = None, setting: str = "path") -> ReductaError:
        """Returns the error to raise about this repository.

        Args:
            message: What is wrong. It follows the repository's path.
            help: How to correct it.
            setting: The setting whose value is at fault.
        """
        span = self._spans.get(setting, self.location.span)
        return make_error(Code.DATA, f"{quote(self.location.written)} {message}", span, help)

    def _check_version(self) -> None:
        version = re.findall(rb"\d+", self.run("version", in_real=True))[:2]
        if tuple(map(int, version)) < OLDEST_GIT:
            installed, oldest = b".".join(version).decode(), ".".join(map(str, OLDEST_GIT))
            message = f"git {installed} is too old; {oldest} or later is needed"
            raise make_error(Code.CALL, message, self.location.span, "install a newer git")

    def _make_scratch_repository(self, hashes: str) -> None:
        (self._scratch / "objects" / "info").mkdir(parents=True)
        (self._scratch / "refs" / "replace").mkdir(parents=True)
        (self._scratch / "HEAD").write_bytes(b"ref: refs/heads/none\n")
        config = "[core]\nbare = true\n"
        if hashes != "sha1":
            config += f"repositoryformatversion = 1\n[extensions]\nobjectformat = {hashes}\n"
        (self._scratch / "config").write_text(config)
        objects = os.fsencode(self.folder / "objects")
        objects = re.sub(rb'["\\\n]', lambda match: b"\\%03o" % match[0][0], objects)
        (self._scratch / "objects" / "info" / "alternates").write_bytes(b'"%s"\n' % objects)

    def replace_blobs(self, ids: Iterable[str], content: bytes) -> None:
        """Makes every later command see other content in some blobs.

        Args:
            ids: The ids of the blobs.
            content: What they are to hold.
        """
        replacement = self.run("hash-object", "-w", "--stdin", input=content)
        for id in ids:
            (self._scratch / "refs" / "replace" / id).write_bytes(replacement)

    def find_missing_blobs(self, tips: Iterable[str]) -> set[str]:
        """Returns the ids of the blobs that are missing.

        If most are, as in a partial clone, nothing is worth measuring, and none is returned.

        Args:
            tips: The ids of the commits whose history is searched.
        """
        options = ["--objects", "--no-object-names", "--missing=print", "--stdin"]
        objects = self.run("rev-list", *options, input="\n".join(tips).encode() + b"\n").split()
        missing = {id[1:].decode() for id in objects if id.startswith(b"?")}
        present = b"".join(id + b"\n" for id in objects if not id.startswith(b"?"))
        types = self.run("cat-file", "--batch-check=%(objecttype)", "--buffer", input=present)
        return missing if len(missing) <= types.count(b"blob") else set()

    def replace_missing_blobs(self, ids: set[str]) -> None:
        """Makes each missing blob look like a binary file.

        Args:
            ids: The ids of the blobs.
        """
        if ids:
            self.missing |= ids
            self.replace_blobs(ids, b"\0")

    def file_at(self, commit: str, path: str) -> bytes:
        """Returns the content of a file, which is empty if there is no such file.

        Args:
            commit: The id of a commit.
            path: The file's path from the root.
        """
        asked = os.fsencode(f"{commit}:{path}\n")
        output = self.run("cat-file", "--batch=%(objecttype)", input=asked)
        kind, _, content = output.partition(b"\n")
        return content if kind == b"blob" else b""

    def attributes(
        self, files: Mapping[bytes, str], paths: Iterable[bytes], names: Sequence[str]
    ) -> Iterator[tuple[bytes, str, bool]]:
        """Yields a path, an attribute and whether it is on, wherever `.gitattributes` says.

        Args:
            files: The blob of each file of a commit.
            paths: The paths to ask about.
            names: The attributes to ask about.
        """
        entries = b"".join(
            b"100644 %s\t%s\0" % (blob.encode(), path)
            for path, blob in files.items()
            if path.rpartition(b"/")[2] == b".gitattributes" and blob not in self.missing
        )
        if not entries:
            return
        self.run("update-index", "-z", "--index-info", input=entries)
        try:
            asked = b"".join(path + b"\0" for path in paths)
            output = self.run("check-attr", "--cached", "--stdin", "-z", *names, input=asked)
        finally:
            # With the index gone, no attribute can change a diff.
            (self._scratch / "index").unlink(missing_ok=True)
        fields = iter(output.split(b"\0")[:-1])
        for path, name, value in zip(fields, fields, fields, strict=True):
            if value != b"unspecified":
                yield path, name.decode(), value not in (b"unset", b"false")

    def commit_times(self, ids: Iterable[str]) -> dict[str, int]:
        """Returns the committer's date of some commits, by id.

        Args:
            ids: The ids of the commits.
        """
        if not (asked := "".join(f"{id}\n" for id in ids).encode()):
            return {}
        lines = self.run("log", "--no-walk", "--stdin", "--format=%H 0%ct", input=asked).decode()
        return {id: int(time) for id, time in map(str.split, lines.splitlines())}

    def tags(self) -> dict[str, str]:
        """Returns the id of the commit of each tag that points to one."""
        listing = self.run("for-each-ref", "--format=%(refname)", "refs/tags", in_real=True)
        refs = listing.splitlines()
        pairs = zip(refs, self._commits(refs), strict=True)
        return {decode_name(ref).removeprefix("refs/tags/"): id for ref, id in pairs if id}

    def find(self, revision: str) -> str | None:
        """Returns the id of the commit that a revision names, or None if there is none.

        Args:
            revision: A tag, a branch, a commit or an expression such as `HEAD~2`.
        """
        if _BY_CLOCK.search(revision):
            help = "name a tag, a branch or a commit"
            raise self.error(f"cannot be read at {quote(revision)}, which goes by a clock", help)
        if not revision or re.search(r"[\0\r\n]", revision):
            return None
        return self._commits([os.fsencode(revision)])[0]

    def commit(self, revision: str, setting: str = "path") -> str:
        """Returns the id of the commit that a revision names, or raises an error.

        Args:
            revision: A tag, a branch, a commit or an expression such as `HEAD~2`.
            setting: The setting that names it.
        """
        if commit := self.find(revision):
            return commit
        refs = self.run("for-each-ref", "--format=%(refname:lstrip=2)", in_real=True).splitlines()
        if not refs:
            raise self.error("has no commits")
        near = did_you_mean(revision, map(decode_name, refs))
        help = near or "name a tag, a branch or a commit that it has"
        raise self.error(
            f"has no revision {quote(revision)}", f"{help} (or `git fetch` it)", setting
        )

    def _commits(self, names: Sequence[bytes]) -> list[str | None]:
        # On standard input, no name can be taken for an option.
        asked = b"".join(name + b"^{commit}\n" for name in names)
        output = self.run("cat-file", "--batch-check=%(objectname)", input=asked, in_real=True)
        return [None if b" " in line else line.decode() for line in output.splitlines()]

    def run(self, *arguments: str, input: bytes = b"", in_real: bool = False) -> bytes:
        """Runs a git command and returns its output.

        Args:
            *arguments: The command and its arguments.
            input: What to give it on standard input.
            in_real: Whether to run it in the real repository, and not in the scratch one.
        """
        with self.stream(*arguments, input=input, in_real=in_real) as output:
            return output.read()

    @contextmanager
    def stream(
        self, *arguments: str, input: bytes = b"", in_real: bool = False
    ) -> Iterator[IO[bytes]]:
        """Runs a git command and yields its output as a stream.

        Args:
            *arguments: The command and its arguments.
            input: What to give it on standard input.
            in_real: Whether to run it in the real repository, and not in the scratch one.
        """
        with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as errors:
            given.write(input)
            given.seek(0)
            folder = self.location.path if in_real else self._scratch
            try:
                process = subprocess.Popen(
                    git.command(folder, *arguments),
                    stdin=given,
                    stdout=subprocess.PIPE,
                    stderr=errors,
                    env=self._environment(in_real),
                )
            except git.START_ERRORS:
                raise git.not_installed_error(self.location.span) from None
            with process:
                assert process.stdout
                yield process.stdout
            errors.seek(0)
            if process.returncode:
                raise self._command_error(decode_name(errors.read()), in_real)

    def _environment(self, in_real: bool) -> dict[str, str]:
        kept = git.environment(user_settings=in_real)
        if in_real:
            kept["GIT_NO_REPLACE_OBJECTS"] = "1"
        else:
            kept |= dict.fromkeys(("GIT_DIR", "HOME", "XDG_CONFIG_HOME"), str(self._scratch))
            kept["GIT_CONFIG_NOSYSTEM"] = "1"
        return kept | _FOR_SPEED

    def missing_objects_error(self, what: str) -> ReductaError:
        """Returns the error for a repository that lacks some of its objects.

        Args:
            what: What could not be read.
        """
        self.lacks_objects = True
        return self.error(f"cannot be read: {what}", _PARTIAL_CLONE_HELP)

    def _command_error(self, stderr: str, in_real: bool) -> ReductaError:
        if "not a git repository" in stderr:
            return self.error("is not a git repository", "give the folder of a clone")
        if "safe.directory" in stderr:
            help = "if you trust it, run `git config --global --add safe.directory FOLDER`"
            return self.error("belongs to another user, so git will not read it", help)
        reason = (stderr.strip().splitlines() or ["git failed"])[-1].removeprefix("fatal: ")
        if in_real:
            return self.error(f"cannot be read: {reason}")
        return self.missing_objects_error(reason)
