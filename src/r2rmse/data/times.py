"""A column as points in time, so that its rows can be put in order."""

import numpy as np
import pandas as pd

from r2rmse.data.columns import as_numbers, is_number
from r2rmse.data.dates import read_dates
from r2rmse.data.levels import level_numbers
from r2rmse.errors import InputError, listing
from r2rmse.kernels.arrays import Array

_YEAR, _PART = r"(?P<year>\d{4})", r"[QqMmWw]?(?P<part>\d\d?)"
#: A year and its quarter, month or week, either way round.
_PERIODS = (rf"^{_YEAR}[-/. ]?{_PART}$", rf"^{_PART}[-/. ]{_YEAR}$")
_MONTHS = ("%b %Y", "%B %Y", "%b-%Y", "%Y %b")
_DAY_OR_MONTH_FIRST = ("%d/%m/%Y", "%m/%d/%Y")


def _parsed(text: pd.Series, layout: str) -> pd.Series | None:
    if pd.isna(pd.to_datetime(text.iloc[0], format=layout, errors="coerce")):  # most text fails at once
        return None
    dates = pd.to_datetime(text, format=layout, errors="coerce")
    return None if dates.hasnans else as_numbers(dates)


def _in_order(text: pd.Series) -> pd.Series | None:
    """A number for each of some distinct texts, if they are all times of one kind."""
    if (dates := read_dates(text)) is not None:
        return as_numbers(dates)
    for pattern in _PERIODS:
        if text.head(1).str.match(pattern).all() and text.str.match(pattern).all():
            parts = text.str.extract(pattern).astype(float)
            return parts.year + parts.part / (parts.part.max() + 1)
    for layout in _MONTHS:
        if (months := _parsed(text, layout)) is not None:
            return months
    # The first of each month can be read in two ways, but both give the same order.
    slashed = text.str.replace("[-.]", "/", regex=True)
    first, second = (_parsed(slashed, layout) for layout in _DAY_OR_MONTH_FIRST)
    if first is not None and second is not None and first.rank().equals(second.rank()):
        return first.rank()
    return None


def _are_months_as_decimals(numbers: Array) -> bool:
    """Whether text such as 01.2010 or 2010.12 was read as numbers, which puts it in the wrong order."""
    distinct = np.unique(numbers[np.isfinite(numbers)])
    digits = np.round(distinct % 1 * 10_000, 6)
    if len(distinct) < 12 or (digits % 1).any():
        return False
    is_month_first = distinct.min() >= 1 and distinct.max() < 13 and digits.min() >= 1800 and digits.max() <= 2200
    return bool(is_month_first) or set(digits) == {*range(1000, 10_000, 1000), 1100, 1200}


def times_of(column: pd.Series) -> Array | None:
    """Numbers in the order of time, and NaN for a gap; or None if the column has no order.

    >>> times_of(pd.Series(["2024Q3", "2023Q4"])).argsort().tolist(), times_of(pd.Series(["a"]))
    ([1, 0], None)
    """
    if not column.count():
        return None
    is_category = isinstance(column.dtype, pd.CategoricalDtype)
    if is_number(column) or (is_category and level_numbers(column) is not None):
        numbers = as_numbers(column).to_numpy(float)
        return None if _are_months_as_decimals(numbers) else numbers
    if is_category and column.cat.ordered:
        return column.cat.codes.where(column.notna()).to_numpy(float)
    found, distinct = pd.factorize(column)
    order = _in_order(pd.Series(distinct, dtype="str"))
    return None if order is None else np.append(order, np.nan)[found]  # a gap is found at -1


def required_times(column: pd.Series) -> Array:
    """``times_of``, or an error."""
    times = times_of(column)
    if times is None:
        held = listing(column.dropna().unique(), 3) or "nothing"
        raise InputError(
            f"Column {column.name!r} cannot be put in order of time: it holds {held}. "
            "Write it as numbers, or as 2024-12-31, 2024-12 or 2024Q4."
        )
    return times
