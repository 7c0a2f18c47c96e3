"""Describes places in a spec, and the errors and warnings that point at them."""

from __future__ import annotations

import bisect
import difflib
import re
import textwrap
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from pathlib import Path

WIDTH = 100
MAX_ERRORS = 100

CONTROL_CHARACTERS = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)
"""Matches what can control a terminal, break a line or reorder text, and lone surrogates."""

_PASSWORD = re.compile(r"""(://[^:/@\s]{0,200}:(?=[^\s"']{1,500}@)|password=)([^\s"'@&]+)""")


class Code(StrEnum):
    """Lists the kinds of error. A code that starts with W is a warning, and stops nothing."""

    SYNTAX = "E101"
    LIMIT = "E102"
    UNKNOWN_COLUMN = "E201"
    UNKNOWN_KIND = "E202"
    UNKNOWN_SETTING = "E203"
    UNKNOWN_TECHNIQUE = "E204"
    UNKNOWN_FUNCTION = "E205"
    UNKNOWN_INPUT = "E206"
    NAME_CLASH = "E207"
    CYCLE = "E208"
    PARAM = "E209"
    WRONG_TYPE = "E301"
    BAD_SETTING = "E302"
    FILE = "E401"
    DATA = "E402"
    CONFINED = "E403"
    UNCHECKED = "E404"
    PLUGIN = "E501"
    CALL = "E601"
    INTERNAL = "E901"
    SUSPECT = "W101"


@dataclass(frozen=True, eq=False)
class Source:
    """Holds the text of a spec.

    Args:
        name: What messages call the spec, usually its path.
        text: The spec itself.
        folder: The folder that the paths in the spec are relative to.
    """

    name: str
    text: str
    folder: Path = Path()

    @cached_property
    def line_starts(self) -> list[int]:
        """Returns the offset at which each line starts."""
        return [0, *(match.end() for match in re.finditer("\n", self.text))]

    @cached_property
    def redacted_text(self) -> str:
        """Returns the text to quote in messages: of the same length, without tabs or passwords."""
        text = self.text.replace("\t", " ")
        return _PASSWORD.sub(lambda match: match[1] + "*" * len(match[2]), text)


@dataclass(frozen=True)
class Span:
    """Marks a stretch of a spec by its character offsets."""

    source: Source
    start: int
    end: int

    @property
    def text(self) -> str:
        """Returns the text that the span covers."""
        return self.source.text[self.start : self.end]

    @property
    def line(self) -> int:
        """Returns the number of the line on which the span starts, counting from 1."""
        return bisect.bisect(self.source.line_starts, self.start)

    @property
    def column(self) -> int:
        """Returns the column at which the span starts, counting from 1."""
        return self.start - self.source.line_starts[self.line - 1] + 1


@dataclass(frozen=True)
class Diagnostic:
    """Describes one error or warning: what is wrong, where it is, and how to correct it."""

    code: Code
    message: str
    span: Span | None = None
    help: str | None = None
    setting: str | None = None
    """The line for the `data` block that most likely corrects it, such as `footer 1`."""

    @property
    def is_error(self) -> bool:
        """Tells whether this is an error, and not a warning."""
        return self.code.startswith("E")

    def render(self) -> str:
        """Returns the message for a terminal, with an excerpt of the spec and the help."""
        severity = "error" if self.is_error else "warning"
        lines = _wrap(f"{severity}[{self.code}]: {self.message}", "  ")
        if self.span:
            lines += _excerpt(self.span)
        if self.help:
            lines += _wrap(f"  help: {self.help}", " " * 8)
        return "\n".join(map(printable, lines))


class ReductaError(Exception):
    """Reports one or more errors in a spec, in its data or in the call.

    An instance without diagnostics stands for an error that has been reported already.

    Args:
        diagnostics: The errors.
    """

    def __init__(self, *diagnostics: Diagnostic) -> None:
        super().__init__(*diagnostics)
        self.diagnostics = diagnostics

    def __str__(self) -> str:
        return "\n\n".join(diagnostic.render() for diagnostic in self.diagnostics)


def make_error(
    code: Code,
    message: str,
    span: Span | None = None,
    help: str | None = None,
    setting: str | None = None,
) -> ReductaError:
    """Returns an exception that holds one diagnostic.

    Args:
        code: The kind of error.
        message: What is wrong, in lower case and without a full stop.
        span: Where it is in the spec, if that is known.
        help: How to correct it.
        setting: The line for the `data` block that most likely corrects it.
    """
    return ReductaError(Diagnostic(code, message, span, help, setting))


def too_many_errors(span: Span | None = None) -> Diagnostic:
    """Returns the diagnostic that ends a check after `MAX_ERRORS` errors.

    Args:
        span: Where the check stopped.
    """
    message = f"the check stops here, after {MAX_ERRORS} errors"
    return Diagnostic(Code.LIMIT, message, span, "mend those first")


def nearest_choice(word: str, choices: Iterable[str]) -> str | None:
    """Returns the choice that a word is most likely a misspelling of, or None if none is near.

    Args:
        word: What the user wrote.
        choices: What they could have written.
    """
    spellings = {choice.casefold(): choice for choice in choices}
    near = difflib.get_close_matches(word[: 2 * WIDTH].casefold(), spellings, n=1, cutoff=0.65)
    near = near or [choice for choice in spellings if len(word) > 2 and word.casefold() in choice]
    return spellings[near[0]] if near else None


def did_you_mean(word: str, choices: Iterable[str]) -> str | None:
    """Returns a question that offers the choice nearest to a word, or None if none is near.

    Args:
        word: What the user wrote.
        choices: What they could have written.
    """
    nearest = nearest_choice(word, choices)
    return None if nearest is None else f"did you mean `{nearest}`?"


def suggest(word: str, choices: Iterable[str], what: str = "the choices are") -> str | None:
    """Returns help for an unknown word: the nearest choice, or else a list of the choices.

    Args:
        word: What the user wrote.
        choices: What they could have written. If there are none, the result is None.
        what: The words that introduce the list.
    """
    names = list({choice.casefold(): choice for choice in choices}.values())
    listing = listed([f"`{name}`" for name in names], 12)
    return did_you_mean(word, names) or (f"{what} {listing}" if names else None)


def listed(items: Sequence[object], most: int = 6) -> str:
    """Joins items as in `a, b and c`, and says how many more there are past a limit.

    Args:
        items: The items, which are converted to text.
        most: How many of them to name.
    """
    words = [str(item) for item in items[:most]]
    if len(items) > most:
        words.append(f"{len(items) - most:,} more")
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def printable(text: str) -> str:
    """Returns a text with its control and bidirectional characters written as escapes.

    Args:
        text: Any text that is to be shown to the user.
    """
    return CONTROL_CHARACTERS.sub(lambda match: repr(match[0])[1:-1], text)


def _wrap(text: str, indent: str) -> list[str]:
    return textwrap.wrap(
        text, WIDTH, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )


def _excerpt(span: Span) -> list[str]:
    number, column = str(span.line), span.column - 1
    line = span.source.redacted_text[span.start - column : span.start + WIDTH].partition("\n")[0]
    room = WIDTH - len(number) - 3
    first = max(0, column - room // 2) if len(line) > room else 0
    before, after = line[first:column], line[column : first + room]
    carets = "^" * max(1, _display_width(after[: span.end - span.start]))
    return [
        f"  {span.source.name}:{number}:{span.column}",
        f"{number} | {before}{after}".rstrip(),
        f"{' ' * len(number)} | {' ' * _display_width(before)}{carets}",
    ]


def _display_width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in printable(text))
