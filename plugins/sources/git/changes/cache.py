"""Keeps the diffs of commits in the store, so that a later run reads only the new commits.

A commit's id is a hash of its content, so no entry goes stale. The file is named after the code
that fills it. It holds paths and line numbers, and no line of code, message or author.
"""

from __future__ import annotations

import hashlib
import sqlite3
import zlib
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

from pydantic_core import from_json, to_json

from reducta.plugins.sources.git import contents, paths
from reducta.plugins.sources.git.changes import cases, diffs, file_diffs, lines, matching
from reducta.plugins.sources.git.changes.diffs import CommitPair
from reducta.plugins.sources.git.changes.file_diffs import FileDiff
from reducta.plugins.sources.git.repository import Repository

Diffs = dict[CommitPair, list[FileDiff]]

MOST_UNUSED = 1_000
"""Once so many diffs are of commits that a history no longer has, they are dropped."""


class DiffCache:
    """Supplies the diffs of commits from memory, or else from the store, or else from git.

    A file that is damaged or cannot be written costs only time.

    Args:
        folder: Where to keep the diffs between runs, or None to keep them for this run only.
    """

    def __init__(self, folder: Path | None) -> None:
        self._diffs: Diffs = {}
        self._path = None
        if folder:
            modules = (cases, contents, diffs, file_diffs, lines, matching, paths)
            code = b"".join(Path(str(module.__file__)).read_bytes() for module in modules)
            self._path = folder / f"git-{hashlib.sha256(code).hexdigest()[:12]}.sqlite"

    def read(self, repository: Repository, pairs: Sequence[CommitPair]) -> list[list[FileDiff]]:
        """Returns the diffs of the files for each pair of commits.

        Args:
            repository: The repository that has the commits.
            pairs: The commits to compare.
        """
        self._diffs |= self._load([pair for pair in pairs if pair not in self._diffs])
        fresh = diffs.read_diffs(repository, [pair for pair in pairs if pair not in self._diffs])
        # A missing blob may be fetched later, and must then be measured.
        whole = {p: d.files for p, d in fresh.items() if repository.missing.isdisjoint(d.unread)}
        self._save(whole, pairs)
        self._diffs |= whole
        return [fresh[pair].files if pair in fresh else self._diffs[pair] for pair in pairs]

    def _load(self, pairs: Sequence[CommitPair]) -> Diffs:
        loaded: Diffs = {}
        if not self._path or not pairs or not self._path.exists():
            return loaded
        try:
            with closing(sqlite3.connect(self._path)) as database:
                database.execute("BEGIN")  # Otherwise each query locks the file anew.
                for pair in pairs:
                    query = "SELECT files FROM diffs WHERE id = ? AND parent = ?"
                    for (packed,) in database.execute(query, pair):
                        loaded[pair] = _unpack(pair, packed)
        except sqlite3.OperationalError:
            return loaded  # Another run is writing to it.
        except (sqlite3.DatabaseError, zlib.error, ValueError, TypeError):
            with suppress(OSError):
                self._path.unlink()
            return {}
        return loaded

    def _save(self, fresh: Diffs, asked: Sequence[CommitPair]) -> None:
        if not self._path or not fresh:
            return
        # The first commit tells one history from another that shares the store.
        first = asked[0][0]
        rows = [(*pair, first, _pack(pair, files)) for pair, files in fresh.items()]
        with suppress(OSError, sqlite3.Error):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            for outdated in set(self._path.parent.glob("git-*.sqlite")) - {self._path}:
                outdated.unlink()
            with closing(sqlite3.connect(self._path)) as database, database:
                columns = "id TEXT, parent TEXT, first TEXT, files BLOB, PRIMARY KEY (id, parent)"
                database.execute(f"CREATE TABLE IF NOT EXISTS diffs ({columns})")
                database.executemany("INSERT OR REPLACE INTO diffs VALUES (?, ?, ?, ?)", rows)
                stored = database.execute("SELECT id, parent FROM diffs WHERE first = ?", [first])
                if len(unused := set(stored) - self._diffs.keys() - set(asked)) >= MOST_UNUSED:
                    database.executemany("DELETE FROM diffs WHERE id = ? AND parent = ?", unused)


def _pack(pair: CommitPair, files: list[FileDiff]) -> bytes:
    fields = [(path.decode("latin-1"), old.decode("latin-1"), *rest) for path, old, *rest in files]
    return zlib.compress(to_json([pair, fields]), 1)


def _unpack(pair: CommitPair, packed: bytes) -> list[FileDiff]:
    """Returns stored diffs. With zlib's checksum, the ids inside show any damage."""
    ids, files = from_json(zlib.decompress(packed))
    if tuple(ids) != pair:
        raise ValueError("the entry is that of another commit")
    return [FileDiff(p.encode("latin-1"), old.encode("latin-1"), *rest) for p, old, *rest in files]
