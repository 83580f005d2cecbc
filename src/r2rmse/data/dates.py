"""Dates written as text."""

import re

import pandas as pd

_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_TIME = r"(?:[ T]\d\d?:\d\d.*)?"
#: Dates that can be read in only one way.
_CLEAR = rf"(?:\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[ -]?{_MONTH}[ ,-]*\d{{4}}|{_MONTH} \d\d?,? \d{{4}}){_TIME}"
#: Day and month in either order, then the year.
_YEAR_LAST = r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})"
#: The start of any date or time, whether or not it can be read.
DATE_OR_TIME = rf"(?:\d{{1,4}}[./-]\d\d?[./-]\d|\d\d?:\d\d|\d\d?[ -]{_MONTH}[ ,-]+\d\d|{_MONTH} \d\d?,? \d{{4}})"


def _all_match(text: pd.Series, pattern: str) -> bool:
    if len(text) and not re.fullmatch(pattern, text.iloc[0]):  # most text fails at once
        return False
    return bool(text.str.fullmatch(pattern).all())


def _year_first(text: pd.Series) -> pd.Series | None:
    """Dates such as 31.12.2024 in ISO order, if a number above 12 shows which is the day."""
    first = text.str.replace(f"^{_YEAR_LAST}.*", r"\1", regex=True).astype(int)
    second = text.str.replace(f"^{_YEAR_LAST}.*", r"\2", regex=True).astype(int)
    day_is_first, day_is_second = first.max() > 12, second.max() > 12
    if day_is_first == day_is_second:
        return None
    return text.str.replace(f"^{_YEAR_LAST}", r"\3-\2-\1" if day_is_first else r"\3-\1-\2", regex=True)


def read_dates(text: pd.Series) -> pd.Series | None:
    """A column of text as dates, or None unless every value is a date that the column leaves in no doubt.

    >>> read_dates(pd.Series(["01.02.2024", "31.12.2024"])).dt.month.tolist()
    [2, 12]
    >>> read_dates(pd.Series(["01/02/2024", "03/04/2024"])) is None
    True
    """
    present = text.dropna()
    if _all_match(present, _CLEAR):
        clear = present
    elif _all_match(present, _YEAR_LAST + _TIME):
        clear = _year_first(present)
    else:
        return None
    if clear is None:
        return None
    spelled = text.copy()
    spelled[text.notna().to_numpy()] = clear.array
    dates = pd.to_datetime(spelled, format="mixed", utc=True, errors="coerce")
    return dates if dates.count() == text.count() else None
