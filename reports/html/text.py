"""Users' text as HTML: never markup, never invisible, and never without end."""

from __future__ import annotations

import re
from collections.abc import Iterable

from markupsafe import Markup, escape

LONGEST = 2_000
LONGEST_LISTING = 60_000

# Controls, the marks that reverse the text after them, and what UTF-8 or XML cannot hold.
_UNSEEN = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def spelled(text: str, longest: int = LONGEST, kept: str = "") -> str:
    """The text with its control characters, but for those `kept`, written as escapes."""
    if len(text) > longest:
        text = f"{text[:longest]}\u2026 ({len(text) - longest:,} more characters)"
    return _UNSEEN.sub(lambda found: found[0] if found[0] in kept else ascii(found[0])[1:-1], text)


def plain(text: str) -> Markup:
    return escape(spelled(text))


def prose(text: str) -> Markup:
    """Text, with what stands in backticks as code."""
    pieces = spelled(text).split("`")
    if len(pieces) % 2 == 0 or "" in pieces[1::2]:
        return plain(text)
    code = Markup("<code>{}</code>")
    return Markup().join(code.format(p) if at % 2 else p for at, p in enumerate(pieces))


def listing(texts: Iterable[str]) -> Markup:
    """Pieces of source text, with their lines."""
    return escape(spelled("\n\n".join(texts).replace("\r\n", "\n"), LONGEST_LISTING, "\n\t"))


def breakable(name: str) -> Markup:
    """A name that may take a new line after an underscore."""
    return Markup("_<wbr>").join(spelled(name, 200).split("_"))
