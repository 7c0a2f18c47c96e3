"""Writes numbers and counts for sentences."""

import math
import re
from collections.abc import Sequence


def counted(count: float, singular: str, plural: str | None = None) -> str:
    """Writes a count with its noun, as in `1 row` or `1,200 rows`.

    Args:
        count: The count.
        singular: The noun.
        plural: Its plural, if that is not the singular with an `s`.
    """
    return f"{figure(count)} {singular if count == 1 else plural or singular + 's'}"


def percent(share: float | None, whole: bool = False) -> str:
    """Writes a share as in `91.5%`. Only 1 is written `100%`, and only 0 is written `0%`.

    Args:
        share: A fraction, or None if it is undefined.
        whole: Whether to round to a whole percentage, except near either end.
    """
    if share is None:
        return "undefined"
    if whole and 0.01 <= share <= 0.99:
        share = round(share, 2)
    if 0 < share < 0.001 or 0.999 < share < 1:
        return "under 0.1%" if share < 0.5 else "over 99.9%"
    return f"{100 * share:.1f}".removesuffix(".0") + "%"


def figure(value: float | None, digits: int = 3) -> str:
    """Writes a number to a few significant digits, but with its whole part in full.

    Args:
        value: The number, or None if it is undefined.
        digits: How many significant digits to keep.
    """
    if value is None or not math.isfinite(value):
        return "undefined"
    if abs(value) < 1e15 and (value == int(value) or abs(value) >= 10 ** (digits - 1)):
        return f"{round(value):,}"
    return f"{value:.{digits}g}"


def digits_to_distinguish(values: Sequence[float]) -> int:
    """Returns the fewest digits, from three, at which `figure` writes no two values alike.

    Args:
        values: Distinct numbers.
    """
    enough = (n for n in range(3, 17) if len({figure(v, n) for v in values}) == len(values))
    return next(enough, 17)


def p_value(p: float | None) -> str:
    """Writes a p-value as in `p = 0.03` or `p < 0.0001`.

    Args:
        p: The p-value, or None if it is undefined.
    """
    return "p < 0.0001" if p is not None and p < 0.0001 else f"p = {figure(p, 2)}"


def coded(text: str) -> str:
    """Puts text in backticks, unless it has some of its own.

    Args:
        text: A name or an expression.
    """
    return text if "`" in text else f"`{text}`"


def fenced(text: str) -> str:
    """Puts text in enough backticks to keep it one piece, whatever backticks it has itself.

    Args:
        text: A value from the data, such as a path.
    """
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    gap = " " if text.strip() and text != text.strip("` ") else ""
    return f"{fence}{gap}{text}{gap}{fence}"
