"""Numbers that stand side by side in a sentence, with the digits that bear it out."""

from collections.abc import Iterable

from r2rmse.report.text import fixed, percent

MOST_PLACES = 9


def places_apart(values: Iterable[float], least: int = 3) -> int:
    """The fewest decimal places at which values that differ look different.

    >>> places_apart([0.0051, 0.0054]), places_apart([0.5, 0.5])
    (4, 3)
    """
    values = list(values)
    different = len({fixed(value, MOST_PLACES) for value in values})
    for places in range(least, MOST_PLACES):
        if len({fixed(value, places) for value in values}) == different:
            return places
    return MOST_PLACES


def extent(low: float, high: float, places: int = 3) -> str:
    """The predicate of a sentence about a range.

    >>> extent(0.1, 0.25), extent(0.1, 0.1001)
    ('runs from 0.100 to 0.250', 'is 0.100')
    """
    start, end = fixed(low, places), fixed(high, places)
    return f"is {start}" if start == end else f"runs from {start} to {end}"


def part_of_whole(share: float) -> str:
    """A percentage that reads as none or all only if it is.

    >>> part_of_whole(0.385), part_of_whole(0.9999), part_of_whole(1)
    ('38.5%', 'over 99.9%', '100.0%')
    """
    share = round(share, MOST_PLACES)
    if 0 < share < 0.0005:
        return "under 0.1%"
    if 0.9995 <= share < 1:
        return "over 99.9%"
    return percent(share, 1)
