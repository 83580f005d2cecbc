"""Columns that could name groups or tell the time, to judge by their names and by how their values repeat."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from r2rmse.data.columns import is_number
from r2rmse.data.dates import DATE_OR_TIME
from r2rmse.data.times import times_of
from r2rmse.kernels.arrays import Array

#: Words for one who is measured more than once, or for a cluster of cases.
SUBJECTS = frozenset(
    """
    subject subj patient participant person individual respondent volunteer child mother student pupil employee
    worker customer client user player speaker rater household family litter animal rat mouse cow pig dog chick
    herd plant tree plot batch specimen school classroom hospital clinic firm cluster
    """.split()  # noqa: SIM905
)
IDENTIFIERS = frozenset(["id", "pid", "uid", "sid", "idnum", "idcode", "usubjid", "seqn", "mrn"])
#: Words for a group where there are many, and for an ordinary factor where there are few.
PLACES = frozenset(["store", "shop", "site", "team", "account", "device", "company", "village"])
#: What else can stand before "id" in one word, as in `hhid`.
STEMS = SUBJECTS | PLACES | {"pt", "pat", "hh", "fam", "cust", "study", "record"}
#: Words that may follow a subject's, as in `patient no`.
NUMBERINGS = frozenset(["no", "nr", "num", "number", "code", "name", "key"])
CALENDAR = frozenset(["date", "datetime", "timestamp", "year", "yr"])
ELAPSED = frozenset(["time", "t", "period", "quarter", "month", "week", "day", "days", "hour"])
OCCASIONS = CALENDAR | ELAPSED | {"age", "visit", "wave", "occasion", "session", "trial", "round", "weeks", "months"}
#: Such a date describes the case, and does not say when it was seen.
ATTRIBUTES = frozenset(["birth", "born", "dob", "built", "blt", "remod", "renovated", "founded"])

FEWEST_SUBJECTS = 5
#: A column that is not named for a subject needs this many values: fewer are the levels of a factor.
FEWEST_GROUPS = 8
#: So many labels, with no more than so many rows each, are too many for an ordinary factor.
MANY_LABELS, FEW_ROWS = 30, 12
FEWEST_TIMES = 10
LONGEST_CYCLE = 31
MOST_GAPS = 0.25
_GLANCE = 200


def _words(name: object) -> list[str]:
    """The words of a header.

    >>> _words("patientID"), _words("Yr Sold"), _words("visit_2")
    (['patient', 'id'], ['yr', 'sold'], ['visit'])
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name))
    return re.findall(r"[^\W\d_]+", spaced.casefold())


def _is_whole(column: pd.Series) -> bool:
    if column.dtype.kind != "f":
        return column.dtype.kind in "iu"
    glance = column.to_numpy(float, na_value=np.nan)[:_GLANCE]
    return not (glance > np.floor(glance)).any()


def group_numbers(column: pd.Series) -> Array:
    """Each row's group, numbered whatever the order of the rows. Rows without one make one group."""
    return pd.factorize(column, sort=True, use_na_sentinel=False)[0]


def is_calendar(column: pd.Series) -> bool:
    """Whether a column that tells the time holds dates, as against the time since something began."""
    return column.dtype.kind in "MO" or bool(CALENDAR.intersection(_words(column.name)))


def looks_like_time(column: pd.Series) -> bool:
    """Whether a column is named for time or holds dates, readable or not."""
    if column.dtype.kind == "M" or (CALENDAR | ELAPSED).intersection(_words(column.name)):
        return True
    if is_number(column):
        return False
    glance = column.iloc[:_GLANCE].dropna().astype("str")
    return len(glance) > 0 and bool(glance.str.match(DATE_OR_TIME).all())


def _could_be_a_timeline(column: pd.Series) -> bool:
    if ATTRIBUTES.intersection(_words(column.name)) or not looks_like_time(column):
        return False
    distinct = column.nunique()
    is_cycle = not is_calendar(column) and distinct <= LONGEST_CYCLE and len(column) > 2 * distinct
    return distinct >= FEWEST_TIMES and not is_cycle


def can_order_rows(column: pd.Series) -> bool:
    """Whether a column can be read as times, and has one for most rows."""
    return bool(column.isna().mean() <= MOST_GAPS) and times_of(column) is not None


def time_columns(table: pd.DataFrame, target: str) -> list[str]:
    """Those that could put the rows in order. The day of the month cannot, nor can a date of birth."""
    return [name for name in table.columns if name != target and _could_be_a_timeline(table[name])]


def is_named_for_subjects(name: str) -> bool:
    """Whether a header is like ``Subject``, ``patient no`` or ``store_id``."""
    words = _words(name)
    if len(words) > 1 and words[-1] in NUMBERINGS:
        words = words[:-1]
    if not words:
        return False
    if words[-1].endswith("id") and words[-1].removesuffix("id") in STEMS:
        return True
    return words[0] in IDENTIFIERS or words[-1] in IDENTIFIERS or (len(words) == 1 and words[0] in SUBJECTS)


def _is_named_for_occasions(column: pd.Series) -> bool:
    return column.dtype.kind == "M" or bool(OCCASIONS.intersection(_words(column.name)))


def _occasions(column: pd.Series) -> int:
    """How many recurring occasions a column could count, by its name or by running 1, 2, 3; or else zero."""
    is_named = _is_named_for_occasions(column)
    if not is_named and not (_is_whole(column) and column.count() and column.min() in (0, 1)):
        return 0
    distinct = column.nunique()
    is_run = is_named or (distinct > 2 and column.max() - column.min() + 1 == distinct)
    return distinct if is_run and 2 * distinct <= len(column) else 0


def _makes_a_panel(numbers: Array, sizes: Array, occasion: pd.Series, count: int) -> bool:
    """Whether a group and an occasion together name each row. Of two plain counters, the longer names the groups."""
    if sizes.max() > count or (count >= len(sizes) and not _is_named_for_occasions(occasion)):
        return False
    occasions, distinct = pd.factorize(occasion, use_na_sentinel=False)
    return bool(pd.Index(numbers * len(distinct) + occasions).is_unique)


def _could_be_groups(table: pd.DataFrame, name: str, occasions: dict[str, int]) -> bool:
    column, words = table[name], _words(name)
    if is_number(column) and not _is_whole(column):
        return False
    numbers, distinct = pd.factorize(column)
    groups, sizes = len(distinct), np.bincount(numbers[numbers >= 0])
    if groups == sizes.sum() or sizes.sum() < len(column) / 2:
        return False
    if is_named_for_subjects(name):
        return groups >= (FEWEST_SUBJECTS if SUBJECTS.intersection(words) or len(words) == 1 else FEWEST_GROUPS)
    if len(words) == 1 and words[0] in PLACES and groups >= MANY_LABELS:
        return True
    is_mostly_repeated = sizes[sizes > 1].sum() >= 0.8 * len(column)
    if groups < FEWEST_GROUPS or not is_mostly_repeated or OCCASIONS.intersection(words):
        return False
    if not is_number(column) and groups >= MANY_LABELS and sizes.mean() <= FEW_ROWS:
        return True
    others = [other for other in occasions if other != name]
    return any(_makes_a_panel(numbers, sizes, table[other], occasions[other]) for other in others)


def group_columns(table: pd.DataFrame, target: str) -> list[str]:
    """Those whose values repeat as a subject's do, and not as the levels of an ordinary factor."""
    occasions = {name: _occasions(table[name]) for name in table.columns if name != target}
    return [name for name in occasions if _could_be_groups(table, name, occasions)]


def other_names_for(table: pd.DataFrame, name: str, others: Iterable[str]) -> list[str]:
    """The columns of labels that part the rows exactly as one does, such as a name beside a number."""
    groups = pd.factorize(table[name], use_na_sentinel=False)[0]

    def is_twin(column: pd.Series) -> bool:
        for rows in (slice(_GLANCE), slice(None)):
            if not np.array_equal(pd.factorize(column.iloc[rows], use_na_sentinel=False)[0], groups[rows]):
                return False
        return True

    labels = [other for other in others if not is_number(table[other]) or is_named_for_subjects(other)]
    return [other for other in labels if other != name and is_twin(table[other])]
