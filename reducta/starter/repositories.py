"""Drafts a spec for a git repository, without reading its history."""

from __future__ import annotations

import glob
import os
from pathlib import Path

from reducta.core import git
from reducta.core.plan.planner import open_plan
from reducta.spec.diagnostics import Code, ReductaError, Source, make_error, printable
from reducta.spec.syntax import quote
from reducta.starter.drafting import Draft

COVERAGE_REPORTS = (
    "coverage.xml",
    "cobertura.xml",
    "lcov.info",
    "coverage.lcov",
    "coverage.info",
    "coverage/lcov.info",
    "coverage/cobertura-coverage.xml",
    "target/site/jacoco/jacoco.xml",
    "build/reports/jacoco/test/jacocoTestReport.xml",
)
"""Where tools usually write their reports, from the root of a project or of one of its modules."""

_SPEC = """\
title {title}

# Paths are relative to this file.
param repo = {repo}

# A Cobertura, JaCoCo or LCOV report, or a pattern for several. It shows which risky files lack
# tests. With "" there is none.
param coverage = {coverage}

# A file's risk is the chance that it needs a fix within this many days.
param window = 180

# What is product code, and what is not. Add your own patterns, such as "legacy/" or "*.sql".
param include = ["code"]
param exclude = ["vendored", "generated", "tests", "documentation"]

# Fixes are told from the commits. To say what marks one, give a pattern of words, or name a
# tracker's export of its defects.
param fixes = ""
param defects = ""

# With true, people appear by name, and not as "author 7".
param names = false

# To copy the analyses and edit them: reducta fmt --stdout std:repository
use "std:repository" {{
  repo repo
  coverage coverage
  window window
  include include
  exclude exclude
  fixes fixes
  defects defects
  names names
}}
"""


def find_repository(folder: str) -> Path:
    """Returns the root of the repository that holds a folder, if it has a history to mine.

    Args:
        folder: The repository, which may be bare, or any folder in it.
    """
    found = git.run(folder, "rev-parse", "--is-shallow-repository", "--absolute-git-dir")
    if found.returncode:
        reason = os.fsdecode(found.stderr).strip().removeprefix("fatal: ")
        if not reason.startswith("not a git repository"):
            raise make_error(Code.FILE, f"git cannot read {quote(folder)}", help=reason)
        message = f"{quote(folder)} is a folder, and is not in a git repository"
        help = f"give a repository, or name data files, as in {_data_files(folder)}"
        raise make_error(Code.FILE, message, help=help)
    is_shallow, git_folder = os.fsdecode(found.stdout).removesuffix("\n").split("\n", 1)
    if is_shallow == "true":
        message = f"{quote(folder)} is a shallow clone, which lacks the history to measure"
        raise make_error(Code.DATA, message, help="run `git fetch --unshallow`, and try again")
    if git.run(folder, "rev-parse", "--verify", "HEAD").returncode:
        message = f"the repository at {quote(folder)} has no commits on its current branch"
        raise make_error(Code.DATA, message, help="commit something, or switch to another branch")
    work_tree = git.run(folder, "rev-parse", "--show-toplevel").stdout.removesuffix(b"\n")
    root = Path(os.fsdecode(work_tree) or git_folder)
    return root.parent if root.name == ".git" else root


def repository_name(root: Path) -> str:
    """Returns a name for a repository's spec, which is that of its folder.

    Args:
        root: The root of the repository.
    """
    return root.name.removesuffix(".git").lstrip(".") or "repository"


def draft_repository(given: str, root: Path, folder: Path) -> Draft:
    """Returns a commented spec that uses `std:repository`.

    Args:
        given: The folder as the user named it.
        root: The root of the repository that holds it.
        folder: The folder in which the spec will be saved.
    """
    name, report = repository_name(root), _find_coverage(root)
    # `..` leads out of the real folder, and not out of a link to it.
    repo = Path(os.path.relpath(root, folder.resolve()))
    if os.path.isabs(given) and not folder.resolve().is_relative_to(root):
        repo = root
    text = _SPEC.format(
        title=quote(printable(f"{name}: What does the repository's history say?")),
        repo=quote(repo.as_posix()),
        coverage=quote(_report_path(repo, report) if report else ""),
    )
    assumption = f"The spec is for the whole of the git repository `{name}`"
    assumption += f", with the coverage in {report}." if report else ", with no coverage report."
    correction = ""
    if Path(given).resolve() != root:
        correction = f"For data files in that folder, name them, as in {_data_files(given)}."
    return Draft(text, printable(assumption), printable(correction))


def _data_files(folder: str) -> str:
    return quote(str(Path(folder) / "*.csv"))


def _report_path(repo: Path, pattern: str) -> str:
    """Returns the path of a report, in which only the report's own `*` is a wildcard."""
    folder = glob.escape(repo.as_posix()) if glob.has_magic(pattern) else repo
    return Path(folder, pattern).as_posix()


def _find_coverage(root: Path) -> str | None:
    """Returns the first usual path, or pattern for modules, at which there is a valid report."""
    source = Source("", 'param path = ""\ndata d from coverage(path)')
    for modules in ("", "*/", "packages/*/"):
        for pattern in (modules + name for name in COVERAGE_REPORTS):
            if glob.glob(pattern, root_dir=root):
                try:
                    with open_plan(source, {"path": _report_path(root, pattern)}):
                        return pattern
                except ReductaError:  # Other formats, such as Clover's, use the same names.
                    continue
    return None
