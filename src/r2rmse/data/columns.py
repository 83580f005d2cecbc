"""Decide what each column is: the target, a number, a category, or something to leave out."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from r2rmse import limits
from r2rmse.data import totals
from r2rmse.data.cells import column_name, numberlike
from r2rmse.data.dates import DATE_OR_TIME
from r2rmse.data.levels import level_name, level_numbers
from r2rmse.errors import InputError, listing, option
from r2rmse.kernels.arrays import Array

DATE = "a date, as days since 1970"
UNUSED = "no formula uses it"
_MAY_BE_A_NUMBER = re.compile(r"\d|(?i:inf)")
_UNNAMED = re.compile(r"Unnamed: \d+")
_IDENTIFIER = re.compile(r"(?i:(^|[\W_])(p?id|key|no|number|index|seqn)\.?)$|[a-z](ID|Id)$")


@dataclass(frozen=True)
class Column:
    """How one column was treated. ``role`` is target, numeric, categorical or ignored."""

    role: str
    note: str
    gaps: int
    filled: int | None = None  #: how many of them were filled, if rows with gaps are kept

    @property
    def rows_lost(self) -> int:
        """The rows that its gaps cost."""
        return 0 if self.role == "ignored" or self.filled is not None else self.gaps


def as_numbers(column: pd.Series) -> pd.Series:
    """Floats; dates become days since 1970 and durations become seconds. Labelled values become their codes."""
    if column.dtype == np.float64:
        return column
    if isinstance(column.dtype, pd.CategoricalDtype) and (numbers := level_numbers(column)) is not None:
        return column.cat.codes.map(numbers.reset_index(drop=True)).rename(column.name)
    if column.dtype.kind == "M":
        return (pd.to_datetime(column, utc=True) - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1)
    return column.dt.total_seconds() if column.dtype.kind == "m" else column.astype(float)


def as_factor(column: pd.Series) -> pd.Series:
    """Categories with text for levels. An existing order is kept; otherwise they are sorted."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column
    values = column.dropna().unique()
    remedy = f"Leave column {column.name!r} out with {option('exclude')}, or merge its rare levels."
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
            f"Correct it, or treat it as missing with {option('missing', 'inf')}."
        )


def is_digits(column: pd.Series) -> bool:
    """Whether a column holds codes such as 00501, which are text only because of their leading zeros."""
    return column.dtype == "str" and bool(column.dropna().str.fullmatch("[0-9]+").all())


def require_no_stray_words(column: pd.Series) -> None:
    """Refuse a text column that is mostly numbers: it would make a silent and absurd factor."""
    if isinstance(column.dtype, pd.CategoricalDtype) or is_digits(column):
        return
    counts = column.value_counts(sort=False)
    values = counts.index.to_series()
    if not any(map(_MAY_BE_A_NUMBER.search, values)):  # the usual case, and a quicker test
        return
    numeric = max((numberlike(values, mark) for mark in ".,"), key=lambda found: counts[found].sum())
    if 2 * counts[numeric].sum() > counts.sum() or (numeric.sum() > 2 and numeric.mean() > 0.5):
        odd = f"also {listing(values[~numeric])}" if not numeric.all() else f"in mixed units: {listing(values, 4)}"
        if counts[~numeric].sum() == 1 and column.iloc[:1].isin(values[~numeric]).all():
            odd += " in the first row (delete that row if it holds units or more names)"
        raise InputError(
            f"Column {column.name!r} holds numbers, but {odd}. Correct those cells, name them with "
            f"{option('missing')}, or pass the column to {option('categorical')} or {option('exclude')}."
        )


def _require_a_scale(column: pd.Series, codes: pd.Series) -> None:
    """Refuse labelled codes that jump, as 1, 2, 3, 9 do: the odd one is seldom a point on the scale."""
    used = as_numbers(column)
    scale = codes[codes.between(used.min(), used.max())].sort_values()
    has_words = pd.to_numeric(scale.index, errors="coerce").isna().any()
    if has_words and scale.diff().round(9).nunique() > 1:
        shown = listing((f"{level_name(code)} = {label}" for label, code in scale.items()), 15)
        raise InputError(
            f"The codes of the target {column.name!r} are not evenly spaced: {shown}. Name those that mean "
            f"no answer with {option('missing')}, or save the column without its labels."
        )


def require_target(column: pd.Series) -> None:
    """Refuse a target that is not made of finite numbers, with or without labels."""
    if isinstance(column.dtype, pd.CategoricalDtype) and (codes := level_numbers(column)) is not None:
        _require_a_scale(column, codes)
    elif not is_number(column) and not is_digits(column):
        require_no_stray_words(column)
        raise InputError(
            f"The target {column.name!r} holds text ({listing(column.dropna().unique(), 5)}). "
            "Regression needs a numeric target: choose another, or recode this one."
        )
    require_finite(column)


def summary_rows(in_use: pd.DataFrame, target: str, kept: Array, table: pd.DataFrame) -> list[int]:
    """The positions of a spreadsheet's rows of totals or averages among the rows ``kept``.

    One with gaps is plainly no case, and can be left out. One without could be, and is refused. ``table`` has
    every column: the word Total often stands in one that is not in use.
    """
    positions = np.flatnonzero(kept)
    if len(positions) <= 5:
        return []
    named = totals.named_summaries(table)
    found = [row for row in named if kept[row]]
    labels = f" ({listing(dict.fromkeys(named.values()))})"
    if not found:
        numbers = [column.to_numpy() for _, column in in_use.items() if is_number(column)]
        closing = totals.closing_summaries(numbers if kept.all() else [values[kept] for values in numbers])
        found, labels = positions[len(positions) - closing :].tolist(), ""
    if found and in_use.iloc[found].notna().all(axis=1).any():
        raise _summary_error(sorted(named) if labels else found, labels)
    has_gaps = kept & in_use.isna().any(axis=1).to_numpy()
    if not found and has_gaps.any():
        return totals.outsized_sums(table, in_use[target].where(kept).to_numpy(), has_gaps)
    return found


def _summary_error(positions: list[int], labels: str) -> InputError:
    numbers = ", ".join(str(position + 1) for position in positions[:10])
    if len(positions) == 1:
        return InputError(f"Data row {numbers}{labels} holds the totals or averages of other rows. Delete that row.")
    more = " and more" if len(positions) > 10 else ""
    return InputError(f"Data rows {numbers}{more}{labels} hold the totals or averages of other rows. Delete them.")


def _is_the_index(column: pd.Series) -> bool:
    """Whether a column repeats a data frame's index, and that index names each row."""
    index = column.index
    if len(column) <= 4 or index.dtype.kind not in "iuO" or str(index[0]) != str(column.iloc[0]):
        return False
    return index.is_unique and index.tolist() == column.tolist()


def _reason_to_ignore(column: pd.Series, present: pd.Series) -> str | None:
    """Why a column is no predictor unless the user insists. ``present`` is the column without its gaps."""
    name = str(column.name)
    if _UNNAMED.fullmatch(name):
        return "it has no name, like an index"
    if column.dtype.kind in "fiu":
        x = present.to_numpy(float)
        if len(x) > 4 and x[0] in (0, 1) and (np.diff(x) == 1).all():
            return "it counts the rows"
        if _IDENTIFIER.search(name) and (x == x.round()).all() and present.is_unique:
            return "it looks like an identifier"
    if _is_the_index(column):
        return "it is the table's index"
    if not is_number(column):
        values = pd.Series(present.unique(), dtype="str")
        if values.head(1000).str.match(DATE_OR_TIME).mean() > 0.8:
            return "it holds dates or times; write dates as 2024-12-31 to use them"
        require_no_stray_words(column)
        if len(values) > max(5, len(present) / 2):
            return f"it is near-unique text ({len(values):,} different values)"
    return None


def classify(column: pd.Series, categorical: bool, forced: bool, keeps_gaps: bool = False) -> Column:
    """The role of one predictor. A ``forced`` one is kept even if it looks like an identifier."""
    gaps = int(np.count_nonzero(column.array.isna()))
    present = column.dropna() if gaps else column
    if not forced and (present.empty or (present.array == present.array[0]).all()):
        if keeps_gaps and gaps and len(present) > 1 and not _UNNAMED.fullmatch(str(column.name)):
            return Column("categorical", "", gaps)  # a tick or a blank
        return Column("ignored", "it is empty" if present.empty else "it is constant", gaps)
    if not (forced or categorical) and (reason := _reason_to_ignore(column, present)):
        return Column("ignored", f"{reason}; {option('include')} keeps it", gaps)
    if categorical or not is_number(column):
        if not categorical:
            require_no_stray_words(column)
        return Column("categorical", "", gaps)
    require_finite(column)
    return Column("numeric", {"M": DATE, "m": "in seconds"}.get(column.dtype.kind, ""), gaps)


def resolve(given: Collection[str], known: Collection[str]) -> list[str]:
    """Column names as typed. ``a,b`` means two names unless it is itself the name of a column."""
    names = [given] if isinstance(given, str) else map(column_name, given)
    return [part.strip() for name in names for part in ([name] if name in known else name.split(","))]
