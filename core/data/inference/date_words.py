"""Rewrites dates in other languages and layouts into those that `dates` reads.

The words come from `dateparser`. That library takes about a millisecond for each date, so it only
explains a column's words, and DuckDB then applies the same replacements to every cell.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cache
from itertools import islice

import regex

from reducta.core import sql
from reducta.core.sql import Sql

MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
MAX_WORDS = 100
LANGUAGES = 40
"""How many of the most widely used languages are tried."""
BUDDHIST_YEAR = r"\b25[1-8][0-9]\b"
"""Matches the years 1967 to 2046 in the Buddhist era, by which Thailand counts."""
BUDDHIST_OFFSET = 543

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_WORD = regex.compile(r"(?<=[/ ])[0-9]+月(?=/)|[\pL\pM]+")
_TIME = r"[0-9]{1,2}:[0-9]{2}(?::[0-9.]+)?"
# The patterns are valid both for `regex` and for DuckDB.
_BEFORE_WORDS = (
    (r"[\s\xa0" "\u202f]+", " "),
    (r" \([^()]*\)$", ""),
    (r"^([0-9]{4}) ?[年년] ?([0-9]{1,2}) ?[月월] ?([0-9]{1,2}) ?[日일]", r"\1-\2-\3 "),
    (r"^([0-9]{4})\. ?([0-9]{1,2})\. ?([0-9]{1,2})\.( |$)", r"\1-\2-\3 "),
    (r"^([0-9]{4})([0-9]{2})([0-9]{2})T([0-9]{2})([0-9]{2})([0-9]{2})", r"\1-\2-\3T\4:\5:\6"),
    (r"([0-9] ?[aApP])\. ?([mM])\.?", r"\1\2"),
    (r" ([0-9]{1,2})[h.]([0-9]{2})$", r" \1:\2"),
    (r"([0-9] [0-9]{1,2})\.([0-9]{2})\.([0-9]{2}(?:\.[0-9]+)?(?: [AP]M)?)$", r"\1:\2:\3"),
    (r"(:[0-9]{2}:[0-9]{2}),([0-9]+)", r"\1.\2"),
    (r"(?:GMT|UTC)([+-])([0-9])$", r"\g<1>0\2"),
    (r"(?:GMT|UTC)([+-])", r"\1"),
)
_AFTER_WORDS = (
    (r"\(\)|^[ ,.]+|[ ,.]+$", ""),
    (r" *,[ ,]*| +- +| +", " "),
    (rf"([AP]M) ?({_TIME})", r"\2 \1"),
    (rf" ({_TIME}(?: [^ ]+)?) ([0-9]{{4}})( |$)", r" \2 \1\3"),
)


@dataclass(frozen=True)
class Rewriting:
    """Holds the replacements that turn the dates of one column into English ones."""

    steps: tuple[tuple[str, str], ...] = ()
    """Each is a regular expression and its replacement. They apply in order."""
    note: str | None = None
    buddhist: bool = False
    """Whether years of the Buddhist era are converted before the steps."""

    def apply(self, value: str) -> str:
        """Returns a cell after all the replacements.

        Args:
            value: The text of the cell.
        """
        if self.buddhist:
            value = _compiled(BUDDHIST_YEAR).sub(_gregorian_year, value, count=1)
        for pattern, replacement in self.steps:
            value = _compiled(pattern).sub(replacement, value)
        return value

    def to_sql(self, cell: Sql) -> Sql:
        """Returns SQL that makes the same replacements.

        Args:
            cell: SQL for the cell's text.
        """
        if self.buddhist:
            find = sql.literal(BUDDHIST_YEAR)
            year = sql.try_cast(sql.call("regexp_extract", cell, find), "INTEGER")
            gregorian = sql.cast(sql.operate(year, "-", sql.literal(BUDDHIST_OFFSET)), "VARCHAR")
            converted = sql.call("regexp_replace", cell, find, gregorian)
            cell = sql.call("coalesce", converted, cell)
        for pattern, replacement in self.steps:
            arguments = (pattern, re.sub(r"\\g<(.)>", r"\\\1", replacement), "g")
            cell = sql.call("regexp_replace", cell, *map(sql.literal, arguments))
        return cell


def with_era(values: Collection[str], learn: Callable[[Collection[str]], Rewriting]) -> Rewriting:
    """Returns the replacements for a column, which convert its years if most are Buddhist.

    Args:
        values: The distinct cells of the column.
        learn: Returns the other replacements, given cells with Gregorian years.
    """
    first = list(islice(values, 50))
    if 2 * sum(bool(_compiled(BUDDHIST_YEAR).search(value)) for value in first) <= len(first):
        return learn(values)
    rewriting = learn(list(map(Rewriting(buddhist=True).apply, values)))
    notes = filter(None, [rewriting.note, "years are read as those of the Buddhist era"])
    return Rewriting(rewriting.steps, ", and ".join(notes), buddhist=True)


def learn_rewriting(values: Collection[str], keep_layout: bool = False) -> Rewriting:
    """Returns those replacements that the dates of a column need.

    Args:
        values: The distinct cells of the column.
        keep_layout: Whether to replace only the names of months, since the format is stated.
    """
    words = sorted({word for value in values for word in _WORD.findall(value)})
    if len(words) > MAX_WORDS:
        return Rewriting()
    meanings = _best_vocabulary(words) if words else {}
    steps: list[tuple[str, str]] = []
    if not keep_layout:
        steps += _BEFORE_WORDS
        # `mar` is both Tuesday and March in Spanish, where a date never starts with its month.
        if weekdays := [word for word in words if "" in meanings.get(word, ())]:
            steps.append((rf"^(?:{'|'.join(weekdays)})\.?,? ", ""))
    zones = []
    for word in words:
        meaning = max(meanings[word]) if word in meanings else _zone_offset(word)
        if meaning is None or (keep_layout and meaning.lower() not in _abbreviations()):
            continue
        if word not in meanings:
            zones.append(f"{word} as {meaning}")
        pattern = rf"(^|[^\pL\pM0-9]){word}" if word[0].isdigit() else rf"(^|[^\pL\pM]){word}"
        steps.append((rf"{pattern}\.?($|[^\pL\pM])", rf"\g<1>{meaning}\2"))
    if not keep_layout:
        steps += _AFTER_WORDS
    needed, texts = [], list(values)
    for step in steps:
        rewritten = list(map(Rewriting((step,)).apply, texts))
        if rewritten != texts:
            needed.append(step)
        texts = rewritten
    return Rewriting(tuple(needed), f"time zones are read, {', '.join(zones)}" if zones else None)


_compiled = cache(regex.compile)


def _gregorian_year(match: regex.Match[str]) -> str:
    return str(int(match[0]) - BUDDHIST_OFFSET)


def _abbreviations() -> list[str]:
    return [month[:3] for month in MONTHS]


def _best_vocabulary(words: Collection[str]) -> dict[str, set[str]]:
    """Returns what each word may stand for, in the language that knows the most of them."""

    def words_known(vocabulary: dict[str, set[str]]) -> tuple[int, int]:
        known = [vocabulary[word.lower()] for word in words if word.lower() in vocabulary]
        return sum(max(meanings) != "" for meanings in known), len(known)

    best, *others = sorted(_vocabularies(), key=words_known, reverse=True)
    meanings = {word: best[word.lower()] for word in words if word.lower() in best}
    # Exports from several people may name the months in several languages.
    for word in words:
        if word not in meanings and len(word) > 2 and not word.isupper():
            months = (max(other.get(word.lower(), {""})) for other in others)
            if month := next(filter(None, months), None):
                meanings[word] = {month}
    return meanings


@cache
def _vocabularies() -> list[dict[str, set[str]]]:
    """Returns, for each language, the English for its words. A word to drop stands for ""."""
    from dateparser.data import language_order
    from dateparser.languages.loader import default_loader

    english = {month: month[:3].title() for month in MONTHS} | {"am": "AM", "pm": "PM"}
    english |= dict.fromkeys([*_WEEKDAYS, "year", "skip"], "")
    vocabularies = []
    for locale in default_loader.get_locales(languages=language_order[:LANGUAGES]):
        vocabulary: dict[str, set[str]] = {"am": {"AM"}, "pm": {"PM"}}
        for key, meaning in english.items():
            for phrase in locale.info.get(key, ()):
                for word in _WORD.findall(phrase) if not meaning else [phrase]:
                    vocabulary.setdefault(word.lower(), set()).add(meaning)
        # These belong to the layout of an ISO date.
        vocabularies.append({w: m for w, m in vocabulary.items() if w not in ("t", "z")})
    return vocabularies


@cache
def _zone_offset(word: str) -> str | None:
    """Returns the offset of a time zone's abbreviation, such as `-0700` for `PDT`."""
    if not re.fullmatch("[A-Z]{3,5}", word) or word in ("UTC", "GMT"):
        return None
    if word == "IST":  # `dateparser` takes it for Israel's, but far more data comes from India.
        return "+0530"
    import dateparser

    moment = dateparser.parse(f"2000-01-01 12:00 {word}", languages=["en"])
    return (moment.strftime("%z") or None) if moment else None
