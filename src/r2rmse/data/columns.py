"""Decide what each column is: the target, a number, a category, or something to leave out."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from r2rmse import limits
from r2rmse.data.cells import MONTH, column_name, level_name, numberlike
from r2rmse.errors import InputError, listing

UNUSED = "no formula uses it"
_IDENTIFIER = re.compile(r"(?i:(^|[\W_])(p?id|key|no|number|index|seqn)\.?)$|[a-z](ID|Id)$")
_DATE_OR_TIME = rf"(?:\d{{1,4}}[./-]\d\d?[./-]\d|\d\d?:\d\d|\d\d?[ -]{MONTH}[ ,-]+\d\d|{MONTH} \d\d?,? \d{{4}})"


@dataclass(frozen=True)
class Column:
    """How one column was treated. ``role`` is target, numeric, categorical or ignored."""

    role: str
    note: str
    gaps: int


def as_numbers(column: pd.Series) -> pd.Series:
    """Floats; dates become days since 1970 and durations become seconds."""
    if column.dtype.kind == "M":
        return (pd.to_datetime(column, utc=True) - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1)
    return column.dt.total_seconds() if column.dtype.kind == "m" else column.astype(float)


def as_factor(column: pd.Series) -> pd.Series:
    """Categories with text for levels. An existing order is kept; otherwise they are sorted."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column
    values = column.dropna().unique()
    remedy = f"Leave column {column.name!r} out with --exclude, or merge its rare levels."
    limits.require_within(len(values), limits.LEVELS, "levels", remedy)
    levels = sorted(values, key=lambda each: (each.casefold(), each) if isinstance(each, str) else each)
    return column.astype(pd.CategoricalDtype(levels)).cat.rename_categories([level_name(each) for each in levels])


def is_number(column: pd.Series) -> bool:
    """Whether a tidy column holds numbers, dates or durations."""
    return column.dtype.kind in "fiuMm"


def require_finite(column: pd.Series) -> None:
    """Refuse infinity."""
    infinite = np.flatnonzero(np.isinf(as_numbers(column).to_numpy()))
    if len(infinite):
        raise InputError(
            f"Column {column.name!r} has an infinite value in data row {infinite[0] + 1}. "
            "Correct it, or treat it as missing with --missing inf."
        )


def require_no_stray_words(column: pd.Series) -> None:
    """Refuse a text column that is mostly numbers: it would make a silent and absurd factor."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return
    counts = column.value_counts(sort=False)
    values = counts.index.to_series()
    numeric = max((numberlike(values, mark) for mark in ".,"), key=lambda found: counts[found].sum())
    if 2 * counts[numeric].sum() > counts.sum() or (numeric.sum() > 2 and numeric.mean() > 0.5):
        odd = f"also {listing(values[~numeric])}" if not numeric.all() else f"in mixed units: {listing(values, 4)}"
        raise InputError(
            f"Column {column.name!r} holds numbers, but {odd}. Correct those cells, name them with "
            "--missing, or pass the column to --categorical or --exclude."
        )


def require_target(column: pd.Series) -> None:
    """Refuse a target that is not made of finite numbers."""
    if not is_number(column):
        require_no_stray_words(column)
        raise InputError(
            f"The target {column.name!r} holds text ({listing(column.dropna().unique(), 5)}). "
            "Regression needs a numeric target: choose another, or recode this one."
        )
    require_finite(column)


def require_no_total(rows: pd.DataFrame) -> None:
    """Refuse a spreadsheet's closing row of totals, which would be the largest outlier in the table."""
    numbers = [column.to_numpy() for _, column in rows.items() if is_number(column)]
    totals = [abs(x[:-1].sum() - x[-1]) <= 1e-4 * abs(x[-1]) and abs(x[-1]) > np.abs(x[:-1]).max() for x in numbers]
    if len(rows) > 5 and sum(totals) >= min(2, len(numbers)):
        raise InputError("The last row holds the totals of the rows above it. Delete that row.")


def reason_to_ignore(column: pd.Series) -> str | None:
    """Why a column is no predictor unless the user insists."""
    present, name = column.dropna(), str(column.name)
    if re.fullmatch(r"Unnamed: \d+", name):
        return "it has no name, like an index"
    if column.dtype.kind in "fiu":
        x = present.to_numpy(float)
        if len(x) > 4 and x[0] in (0, 1) and (np.diff(x) == 1).all():
            return "it counts the rows"
        if _IDENTIFIER.search(name) and (x == x.round()).all() and present.is_unique:
            return "it looks like an identifier"
    elif not is_number(column):
        values = pd.Series(present.unique(), dtype="str")
        if values.head(1000).str.match(_DATE_OR_TIME).mean() > 0.8:
            return "it holds dates or times; write dates as 2024-12-31 to use them"
        require_no_stray_words(column)
        if len(values) > max(5, len(present) / 2):
            return f"it is near-unique text ({len(values):,} different values)"
    return None


def classify(column: pd.Series, categorical: bool, forced: bool) -> Column:
    """The role of one predictor. A ``forced`` one is kept even if it looks like an identifier."""
    gaps = int(column.isna().sum())
    present = column.dropna()
    if not forced and (present.empty or (present == present.iloc[0]).all()):
        return Column("ignored", "it is empty" if present.empty else "it is constant", gaps)
    if not (forced or categorical) and (reason := reason_to_ignore(column)):
        return Column("ignored", f"{reason}; --include keeps it", gaps)
    if categorical or not is_number(column):
        if not categorical:
            require_no_stray_words(column)
        return Column("categorical", "", gaps)
    require_finite(column)
    return Column("numeric", {"M": "a date, as days since 1970", "m": "in seconds"}.get(column.dtype.kind, ""), gaps)


def resolve(given: Collection[str], known: Collection[str]) -> list[str]:
    """Column names as typed. ``a,b`` means two names unless it is itself the name of a column."""
    names = [given] if isinstance(given, str) else map(column_name, given)
    return [part.strip() for name in names for part in ([name] if name in known else name.split(","))]
