"""Runs git so that it fetches nothing, and so that no variable leads it to another repository."""

from __future__ import annotations

import os
import subprocess
from pathlib import Path

from reducta.spec.diagnostics import Code, ReductaError, Span, make_error

# These say which repositories are to be found and trusted, which is for the user to decide.
_USER_SETTINGS = ("GIT_CONFIG_", "GIT_CEILING_DIRECTORIES", "GIT_DISCOVERY_ACROSS_FILESYSTEM")
_GUARDS = {
    "GIT_ALLOW_PROTOCOL": "none",
    "GIT_ATTR_NOSYSTEM": "1",
    "GIT_GRAFT_FILE": os.devnull,
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_TRACE2": "0",
    "GIT_TRACE2_EVENT": "0",
    "GIT_TRACE2_PERF": "0",
    "LC_ALL": "C",
}
START_ERRORS = (FileNotFoundError, NotADirectoryError, PermissionError)
"""What starting git raises where it is not installed."""


def command(folder: Path | str, *arguments: str) -> list[str]:
    """Returns a command line on which git starts no other program.

    Args:
        folder: The repository, or any folder in it.
        *arguments: The git command and its arguments.
    """
    return ["git", "-C", str(folder), "--no-pager", "-c", "core.fsmonitor=", *arguments]


def environment(user_settings: bool = True) -> dict[str, str]:
    """Returns the variables to run git with. It lacks those that a hook sets, such as `GIT_DIR`.

    Args:
        user_settings: Whether to keep the variables that say which repositories are trusted.
    """
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or (user_settings and name.startswith(_USER_SETTINGS))
    }
    return kept | _GUARDS


def run(
    folder: Path | str, *arguments: str, input: bytes = b""
) -> subprocess.CompletedProcess[bytes]:
    """Runs a git command, and returns its status and its output.

    Args:
        folder: The repository, or any folder in it.
        *arguments: The git command and its arguments.
        input: What to give it on standard input.
    """
    try:
        return subprocess.run(
            command(folder, *arguments), input=input, capture_output=True, env=environment()
        )
    except START_ERRORS:
        raise not_installed_error(None) from None


def not_installed_error(span: Span | None) -> ReductaError:
    """Returns the error for a machine that lacks git.

    Args:
        span: The place in the spec that needs it, if there is one.
    """
    message = "the program `git` was not found"
    return make_error(Code.CALL, message, span, "install it, on the `PATH`")
