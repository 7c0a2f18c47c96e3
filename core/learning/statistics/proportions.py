"""Gives the interval of a share of rows."""

import math

_Z = 1.959964


def wilson_interval(hits: float, rows: float) -> tuple[float, float]:
    """Returns Wilson's 95% interval for the share of `hits` among `rows`.

    Args:
        hits: How many of the rows count towards the share.
        rows: How many rows there are, which must be above 0. For weighted rows it is their
            effective number, so neither argument needs to be whole.
    """
    share = hits / rows
    centre = (hits + _Z**2 / 2) / (rows + _Z**2)
    margin = _Z * math.sqrt(hits * (1 - share) + _Z**2 / 4) / (rows + _Z**2)
    return (centre - margin if hits > 0 else 0.0), (centre + margin if hits < rows else 1.0)
