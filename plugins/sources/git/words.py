"""Searches commit messages with a user's regular expression, which may backtrack without end."""

from __future__ import annotations

import math
import time

import regex

from reducta.core.api import Code, make_error

SPARE_SECONDS = 2.0
SECONDS_PER_CHARACTER = 2e-5
"""This is about a hundred times what a sound pattern needs."""
MOST_REPEATS = 100_000
"""The library writes out each counted repeat, so `x{99999999}` would fill the memory."""

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
"""These scripts put no space between words, or none before a word's particles."""
_UNSPACED_LETTER = regex.compile(_UNSPACED)
_WORD_START = rf"(?:(?<!\w)|(?<={_UNSPACED})|(?={_UNSPACED}))"
_WORD_END = rf"(?:(?!\w)|(?<={_UNSPACED})|(?={_UNSPACED}))"


def with_spaces(text: str) -> str:
    """Returns a text in which each letter of a script without spaces stands alone.

    Args:
        text: A commit message, or the key of a defect.
    """
    return text if text.isascii() else _UNSPACED_LETTER.sub(r" \g<0> ", text)


class WholeWords:
    """Matches a regular expression against whole words in any letter case, in bounded time.

    The `regex` library has the syntax of `re`, but avoids most needless backtracking and can be
    stopped. All the searches share one allowance of CPU time, which grows with the text searched,
    so a pattern that is slow on every message is stopped as surely as one that never ends on one.

    Args:
        pattern: The regular expression. One that cannot be used raises `ValueError`.
    """

    def __init__(self, pattern: str) -> None:
        counts = regex.findall(r"\{\s*(\d+)", pattern)
        if math.prod(max(1, int(count)) for count in counts) > MOST_REPEATS:
            raise ValueError(f"the counts in its braces multiply to over {MOST_REPEATS:,}")
        try:
            regex.compile(pattern)
            self._compiled = regex.compile(
                f"{_WORD_START}(?:{pattern}){_WORD_END}", regex.IGNORECASE
            )
        except regex.error as error:
            raise ValueError(f"this is not a regular expression: {error}") from None
        except RecursionError:
            raise ValueError("its brackets are nested too deeply") from None
        self._pattern = pattern
        self._seconds_left = SPARE_SECONDS

    def are_in(self, text: str) -> bool:
        """Tells whether the pattern matches somewhere in a text.

        Args:
            text: A commit message, or one line of it.
        """
        self._seconds_left += SECONDS_PER_CHARACTER * len(text)
        while self._seconds_left > 0:
            started = time.thread_time()
            try:
                return self._compiled.search(text, timeout=self._seconds_left) is not None
            except TimeoutError:
                continue  # The library's clock also runs while a busy machine makes us wait.
            finally:
                # Time that is saved up must not let one late message run for minutes.
                spent = time.thread_time() - started
                self._seconds_left = min(SPARE_SECONDS, self._seconds_left - spent)
        message = f"the pattern `{self._pattern}` takes too long on these commit messages"
        help = "give `fixes` and `not_fixes` only the words to look for"
        raise make_error(Code.DATA, message, help=f"{help}; a repeat inside a repeat is slow")
