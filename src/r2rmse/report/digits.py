"""Enough digits for a reader to tell close numbers apart."""

import math
from collections.abc import Iterable
from itertools import pairwise

from r2rmse.report.text import decimals, fixed, number

#: Numbers that differ by less than this share differ only by rounding.
ROUNDING = 1e-9
MOST_EXTRA_DIGITS = 5


def is_tie(a: float, b: float) -> bool:
    """Whether two numbers differ only by rounding."""
    return math.isclose(a, b, rel_tol=ROUNDING)


def places_apart(values: Iterable[float], fewest: int) -> int:
    """The decimal places, from ``fewest`` up, at which different values look different.

    >>> places_apart([0.87231, 0.87234, 0.9], 3), places_apart([0.5, 0.5], 3)
    (5, 3)
    """
    ordered = sorted(each for each in values if math.isfinite(each))
    neighbours = [(a, b) for a, b in pairwise(ordered) if not is_tie(a, b)]
    for places in range(fewest, fewest + MOST_EXTRA_DIGITS):
        if all(fixed(a, places) != fixed(b, places) for a, b in neighbours):
            return places
    return fewest + MOST_EXTRA_DIGITS


def apart(a: float, b: float, digits: int = 4) -> tuple[str, str]:
    """Two numbers to so many significant digits, or to more if they would look the same.

    >>> apart(0.87231, 0.87234), apart(0.58, 0.891, 3)
    (('0.87231', '0.87234'), ('0.580', '0.891'))
    """
    smaller = min(abs(a), abs(b))
    fewest = decimals(smaller, digits)
    digits += places_apart([a, b], fewest) - fewest
    return number(a, digits), number(b, digits)
