"""Limits what a spec may read, for when its author is not the one who runs it."""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

from reducta.spec.diagnostics import Code, ReductaError, Span, make_error

EDITOR_QUERY_SECONDS = 4
"""How long a query may take in the check of a spec that is being edited."""


@dataclass(frozen=True)
class SandboxPolicy:
    """The files, environment variables and databases that a spec may use."""

    folder: Path | None
    """No file outside it is read, nor a hidden one in it. With None, any file may be."""
    variables: Collection[str] = ()
    """The environment variables that `env` may read, and so the databases in them."""
    databases: Collection[str] = ()
    """The addresses that a spec may write out."""
    query_seconds: float | None = None
    """How long a query on a database may take. With 0 none is run; with None there is no limit."""


_CURRENT: ContextVar[SandboxPolicy | None] = ContextVar("policy", default=None)


@contextmanager
def sandboxed(policy: SandboxPolicy) -> Iterator[None]:
    """Applies a policy to all that runs in the block.

    Args:
        policy: The policy.
    """
    token = _CURRENT.set(policy)
    try:
        yield
    finally:
        _CURRENT.reset(token)


def current_policy() -> SandboxPolicy | None:
    """Returns the policy in force, or None if specs may read anything."""
    return _CURRENT.get()


def guards_files() -> bool:
    """Returns whether specs may read only the files in one folder."""
    return (policy := current_policy()) is not None and policy.folder is not None


def not_allowed_error(what: str, span: Span | None) -> ReductaError:
    """Returns the error for something that the policy does not allow.

    Args:
        what: The thing, such as `this database`.
        span: Where the spec names it.
    """
    help = "whoever started this program can allow a variable or a database by name"
    return make_error(Code.CONFINED, f"{what} may not be used here", span, help)


def outside_folder_error(written: str, span: Span | None) -> ReductaError:
    """Returns the error for a forbidden path, which does not reveal whether the file exists.

    Args:
        written: The path as the spec writes it.
        span: Where the spec names it.
    """
    message = f'"{written}" is outside the folder that specs may read, or is hidden'
    return make_error(Code.CONFINED, message, span, "put the file in that folder")


def check_path(path: Path, written: str, span: Span | None, hidden: bool = False) -> None:
    """Raises an error unless a path is in the allowed folder, also with its links followed.

    Args:
        path: The path.
        written: The path as the spec writes it.
        span: Where the spec names it.
        hidden: Whether it may be hidden, as a `.git` folder is.
    """
    if (policy := current_policy()) is None or policy.folder is None:
        return
    if "\0" in str(path):
        raise outside_folder_error(written.replace("\0", ""), span)
    roots = [Path(form(policy.folder)) for form in (os.path.abspath, os.path.realpath)]
    for form in (os.path.abspath, os.path.realpath):
        absolute = Path(form(path))
        within = [absolute.relative_to(root) for root in roots if absolute.is_relative_to(root)]
        if not within or (not hidden and any(part.startswith(".") for part in within[-1].parts)):
            raise outside_folder_error(written, span)
