"""Numbers in a sentence, with the digits that bear it out."""

import math
from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from r2rmse.kernels.trust import TIE
from r2rmse.report.text import decimals, fixed, number, percent

MOST_EXTRA_DIGITS = 6


def is_tie(a: float, b: float) -> bool:
    """Whether two numbers differ only by rounding."""
    return math.isclose(a, b, rel_tol=TIE)


def places_apart(values: Iterable[float], fewest: int = 3) -> int:
    """The decimal places, from ``fewest`` up, at which different values look different.

    >>> places_apart([0.87231, 0.87234, 0.9], 3), places_apart([0.5, 0.5], 3)
    (5, 3)
    """
    ordered = sorted(each for each in values if math.isfinite(each))
    most = fewest + MOST_EXTRA_DIGITS
    neighbours = [(a, b) for a, b in pairwise(ordered) if not is_tie(a, b) and b - a >= 10.0**-most]
    for places in range(fewest, most):
        if all(fixed(a, places) != fixed(b, places) for a, b in neighbours):
            return places
    return most


def apart(a: float, b: float, digits: int = 4) -> tuple[str, str]:
    """Two numbers to so many significant digits, or to more if they would look the same.

    >>> apart(0.87231, 0.87234), apart(0.58, 0.891, 3)
    (('0.87231', '0.87234'), ('0.580', '0.891'))
    """
    smaller = min(abs(a), abs(b))
    fewest = decimals(smaller, digits)
    digits += places_apart([a, b], fewest) - fewest
    return number(a, digits), number(b, digits)


def extent(low: float, high: float, places: int = 3) -> str:
    """The predicate of a sentence about a range.

    >>> extent(0.1, 0.25), extent(0.1, 0.1001)
    ('runs from 0.100 to 0.250', 'is 0.100')
    """
    start, end = fixed(low, places), fixed(high, places)
    return f"is {start}" if start == end else f"runs from {start} to {end}"


def part_of(share: float, places: int = 0) -> str:
    """A percentage that reads as none or all only if it is.

    >>> part_of(0.314), part_of(0.001), part_of(0.9999, 1), part_of(1)
    ('31%', 'under 1%', 'over 99.9%', '100%')
    """
    least = 0.01 / 10**places
    if TIE < share < least:
        return f"under {percent(least, places)}"
    if 1 - least < share < 1 - TIE:
        return f"over {percent(1 - least, places)}"
    return percent(share, places)


def interval_to(estimate: float, low: float, high: float, places: int) -> str:
    """An estimate and its 95% interval, to so many decimal places."""
    return f"{fixed(estimate, places)} (95% interval {fixed(low, places)} to {fixed(high, places)})"


def as_given(margin: float) -> str:
    """A margin as a percentage, with all its digits.

    >>> as_given(0.01), as_given(0.00025)
    ('1%', '0.025%')
    """
    return np.format_float_positional(100 * margin, precision=6, fractional=False, trim="-") + "%"
