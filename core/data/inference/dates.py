"""Reads dates as people write them: `2021-03-04`, `4/Mar/21 9:05 PM`, `March 4, 2021`."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import date
from functools import partial
from itertools import islice
from typing import Literal

from reducta.core import sql
from reducta.core.data.inference.date_words import MONTHS, Rewriting, learn_rewriting, with_era
from reducta.core.sql import Sql

Order = Literal["day_first", "month_first"]

_MONTH_NUMBERS = {name[:size]: n for n, name in enumerate(MONTHS, 1) for size in (3, None)}
_DATE = re.compile(
    r"""((?P<weekday>(mon|tue|wed|thu|fri|sat|sun)([a-z]*day)?),?\ )?
    (?P<a>[0-9]{1,2}|[0-9]{4}|[a-z]{3,9}) (?P<first>[-/.]|\.?\ )
    (?P<b>[0-9]{1,2}|[a-z]{3,9}) (?P<second>[-/.]|[.,]?\ ) (?P<c>[0-9]{1,2}|[0-9]{4})
    ((T|,?\ +) (?P<hour>[01]?[0-9]|2[0-3]) : (?P<minute>[0-5][0-9])
      (:(?P<second_>[0-5][0-9]) (\.(?P<fraction>[0-9]{1,9}))?)?
      (\ ?(?P<half>[ap]m))? (\ ?(z|utc|gmt|(?P<zone>[+-][01][0-9](:?[0-5][0-9])?)))?
    )?""",
    re.IGNORECASE | re.VERBOSE,
)
_DATE_IN_WORDS = re.compile(
    r"""(?=.{6,64}$) (?=\D*[0-9]+\D+[0-9])
    (.*\b(19|20)[0-9]{2}(?![0-9]) | .*[0-9]:[0-9]{2} | [0-9]{8}T | .*[0-9]\ [AP]M$
    | [0-9]{1,2}[-/. ]+[0-9]*\D+[-/. ][0-9]{2}$)""",
    re.VERBOSE,
)
"""Matches loosely what may be a date in any language: it has a year, a time or a month's name."""


@dataclass(frozen=True)
class DateForm:
    """Describes how a column writes its dates, as formats for `strptime` to try in turn."""

    formats: tuple[str, ...]
    rewriting: Rewriting = field(default_factory=Rewriting)
    """What is replaced in each cell first."""

    @property
    def whole(self) -> bool:
        """Tells whether the dates have no time of day."""
        return not any(re.search("%[HIMS]", format) for format in self.formats)

    def fits(self, cell: Sql) -> Sql:
        """Returns SQL that tells whether a cell is a date of this form.

        Args:
            cell: SQL for the cell's text.
        """
        return sql.is_known(self.convert(cell))

    def convert(self, cell: Sql) -> Sql:
        """Returns SQL that converts a cell to its date, or to NULL if it is none.

        Args:
            cell: SQL for the cell's text.
        """
        # Given a list of formats, DuckDB lets one row's time zone leak into the next row.
        kind = "DATE" if self.whole else "TIMESTAMP"
        text = self.rewriting.to_sql(cell)
        parsed = [sql.call("try_strptime", text, sql.literal(format)) for format in self.formats]
        tries = [sql.cast(value, kind) for value in parsed]
        return sql.call("coalesce", *tries) if len(tries) > 1 else tries[0]


def stated_form(format: str, values: Collection[str]) -> DateForm:
    """Returns the form of dates whose format is stated. The names of months may be in any language.

    Args:
        format: The format for `strptime`.
        values: The distinct cells of a column.
    """
    formats = [format, format.replace("%z", "Z")]
    rewriting = with_era(values, lambda _: Rewriting())
    if "%b" in format or "%B" in format:
        formats += [variant.replace("%B", "%b").replace("%b.", "%b") for variant in formats]
        rewriting = with_era(values, partial(learn_rewriting, keep_layout=True))
    return DateForm(tuple(dict.fromkeys(formats)), rewriting)


def find_rewriting(values: Collection[str]) -> Rewriting:
    """Returns the replacements that make dates of the values, which are none for most columns.

    Args:
        values: The distinct cells of a column.
    """
    return with_era(values, _rewriting_of_words)


def _rewriting_of_words(values: Collection[str]) -> Rewriting:
    first = list(islice(values, 50))
    if 2 * sum(bool(_DATE_IN_WORDS.match(value)) for value in first) < len(first):
        return Rewriting()
    candidates = [value for value in values if _DATE_IN_WORDS.match(value) or _DATE.match(value)]
    misfits = infer_form(infer_form(candidates, "day_first")[1], "month_first")[1]
    return learn_rewriting(candidates) if misfits else Rewriting()


def looks_like_date(value: str) -> bool:
    """Tells whether a value has the shape of a date, whether or not that day exists.

    Args:
        value: The text of a cell.
    """
    return _DATE.fullmatch(value) is not None


def infer_form(values: Collection[str], order: Order) -> tuple[DateForm, list[str]]:
    """Returns the form that the dates take, and the values that are not dates.

    Args:
        values: The distinct cells of a column.
        order: Whether the day or the month comes first, where both could.
    """
    formats: dict[str, None] = {}
    misfits = []
    for value in values:
        match = _DATE.fullmatch(value)
        if format := match and _format(match, order):
            formats[format] = None
        else:
            misfits.append(value)
    # `%Y` would read a year of two digits as that of the first century.
    return DateForm(tuple(sorted(formats, key=lambda format: "%Y" in format))), misfits


def infer_order(values: Collection[str]) -> Order | None:
    """Returns whether the day or the month comes first, or None if the values do not show it.

    Args:
        values: The distinct cells of a column.
    """
    order_dependent = [value for value in values if _order_matters(value)]
    day, month = (
        len(infer_form(order_dependent, order)[1]) for order in ("day_first", "month_first")
    )
    if day != month:
        return "day_first" if day < month else "month_first"
    return "day_first" if any(re.match(r"[0-9]+\.", value) for value in order_dependent) else None


def likelier_order(values: Collection[str]) -> Order:
    """Returns the order under which ambiguous dates fall in fewer months, to offer as a setting.

    Args:
        values: The distinct cells of a column.
    """
    matches = [match for match in map(_DATE.fullmatch, values) if match]
    firsts, seconds = ({(match[part], match["c"]) for match in matches} for part in "ab")
    return "month_first" if len(firsts) < len(seconds) else "day_first"


def find_ambiguous(values: Collection[str]) -> str | None:
    """Returns a value such as `01/02/2020`, which is another day in the other order, if any.

    Args:
        values: The distinct cells of a column.
    """
    return next(filter(_order_matters, values), None)


def _order_matters(value: str) -> bool:
    match = _DATE.fullmatch(value)
    if not match or not (match["a"] + match["b"]).isdigit() or len(match["a"]) == 4:
        return False
    readable = _format(match, "day_first") or _format(match, "month_first")
    return bool(readable) and int(match["a"]) != int(match["b"])


def _format(match: re.Match[str], order: Order) -> str | None:
    a, b, c = match["a"], match["b"], match["c"]
    if len(a) == 4 and a.isdigit():
        year, month, day = "abc"
    elif a.isalpha() or (order == "month_first" and b.isdigit()):
        year, month, day = "cab"
    else:
        year, month, day = "cba"
    if (a + b).isdigit():
        # `10.1.12` is a version, and `1 2 10` a list.
        short = match["first"] == "." and len(match[year]) == 2 and len(a + b + c) < 6
        if short or match["first"] != match["second"] or match["first"] == " ":
            return None
    try:
        number = _MONTH_NUMBERS.get(match[month].lower()) or int(match[month])
        century = 2000 if len(match[year]) == 2 else 0
        date(century + int(match[year]), number, int(match[day]))
    except ValueError:
        return None
    if len(match[year]) < 2 or (match["half"] and not 1 <= int(match["hour"]) <= 12):
        return None
    directives = {
        "weekday": "%a" if len(match["weekday"] or "") == 3 else "%A",
        year: "%y" if len(match[year]) == 2 else "%Y",
        month: "%m" if match[month].isdigit() else "%b" if len(match[month]) == 3 else "%B",
        day: "%d",
        "hour": "%I" if match["half"] else "%H",
        "minute": "%M",
        "second_": "%S",
        "fraction": "%n" if len(match["fraction"] or "") > 6 else "%f",
        "half": "%p",
        "zone": "%z",
    }
    format = match.string
    for group in sorted(filter(match.group, directives), key=match.start, reverse=True):
        format = format[: match.start(group)] + directives[group] + format[match.end(group) :]
    return format
