"""Writes the commands and the files through which a step speaks to GitHub's runner."""

from __future__ import annotations

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager

from reducta.reports.files import to_bytes

_MESSAGE_ESCAPES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY_ESCAPES = _MESSAGE_ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})


def annotate(level: str, message: str, **properties: str) -> None:
    """Adds an annotation to the run.

    Args:
        level: `error`, `warning` or `notice`.
        message: Its text.
        **properties: Its `title` and, to show it in a request's diff, its `file` and `line`.
    """
    pairs = [f"{name}={text.translate(_PROPERTY_ESCAPES)}" for name, text in properties.items()]
    print(f"::{level} {','.join(pairs)}::{message.translate(_MESSAGE_ESCAPES)}")


@contextmanager
def commands_stopped() -> Iterator[None]:
    """Makes the runner take all that the block prints as text, even if it looks like a command."""
    token = secrets.token_hex(16)
    print(f"::stop-commands::{token}", flush=True)
    try:
        yield
    finally:
        print(f"::{token}::", flush=True)


def append_line(variable: str, text: str) -> None:
    """Adds a text and a line break to one of the runner's files.

    Args:
        variable: The environment variable that names the file, such as `GITHUB_OUTPUT`.
        text: The text.
    """
    with open(os.environ[variable], "ab") as file:
        file.write(to_bytes(f"{text}\n"))
