"""Tells by their names which pairs of files anyone would expect to change together."""

from __future__ import annotations

import re

_BOOKKEEPING = re.compile(
    r"_*(version(_?info)?|changelog|changes|release[-_]notes)_*(\.\w+)*"
    r"|(news|history)(\.(md|rst|txt))?|.*[-.]lock(\.\w+)?|go\.sum",
    re.IGNORECASE,
)
_AFFIXES = re.compile(r"^test[-_]|^I(?=[A-Z][a-z])|[-_](tests?|spec|inl|impl)$|(Tests?|Impl)$")
_HEADERS = {"h", "hh", "hpp", "hxx"}
_SOURCES = {"c", "cc", "cpp", "cxx", "m", "mm"}


def is_routine(first: str, second: str) -> bool:
    """Tells whether two files change together as a matter of course.

    They do if they are a file and its test, a header or interface and its source, or if either is
    a lock file, a change log or a version. Files of the very same name in two folders are not
    routine, since they are often copies that must be kept alike.

    Args:
        first: The path of one file.
        second: The path of the other.
    """
    names = {path.rpartition("/")[2] for path in (first, second)}
    if any(_BOOKKEEPING.fullmatch(name) for name in names):
        return True
    stems = {_AFFIXES.sub("", name.lstrip(".").partition(".")[0]).casefold() for name in names}
    endings = {name.rpartition(".")[2] for name in names}
    return len(stems) < len(names) or bool(endings & _HEADERS and endings & _SOURCES)
