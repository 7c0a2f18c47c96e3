"""Declares the source `git`."""

from __future__ import annotations

import os
from pathlib import Path

from reducta.core.api import RawTable, Reading, source
from reducta.plugins.sources.git.settings import GitSettings


def _folder_hint(folder: Path) -> str | None:
    hint = "to mine it as a repository, run `std:repository` with `--set repo=PATH`"
    return hint if os.path.lexists(folder / ".git") else None


@source("git", GitSettings, keeps_confines=True, folder_hint=_folder_hint)
def git(reading: Reading, settings: GitSettings) -> RawTable:
    """Mines a repository: `git("path", every: 180)`, or with `releases`, or `old` and `new`.

    Each row is a text file of the newer revision, with its history, its authorship, its complexity
    and the change metrics of Morasca and Ruhe's DATATRIEVE study. `faults` counts the fixes that
    edit the file within the `window`. It is missing until the repository has a commit later than
    that. With `rows`, a row is a commit, a changed file, or a link from a fix to its origin.
    Nothing is written to the repository, and no git configuration changes a figure.
    """
    from reducta.plugins.sources.git.mining import mine

    return mine(reading, settings)
