"""R's arithmetic, comparisons and summaries, on columns.

A truth value is held as 0 or 1, and as NaN where R has NA. A function with a ``_state`` keeps there
what it learnt from the rows, and formulaic hands that back to it for any other rows.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from r2rmse import limits
from r2rmse.data.cells import level_name
from r2rmse.data.formulas.names import find_level
from r2rmse.errors import InputError, unknown
from r2rmse.kernels.arrays import Array

State = dict[str, Any]


def is_true_or_false(value: Any) -> bool:
    """Whether it is a column that R would hold as logical."""
    return _is_category(value) and set(value.cat.categories.str.casefold()) <= {"true", "false"}


def _is_category(value: Any) -> bool:
    return isinstance(value, pd.Series) and isinstance(value.dtype, pd.CategoricalDtype)


def numbers(value: Any) -> Array:
    """Floats, so that 9^9^9 overflows at once instead of being worked out in full."""
    if is_true_or_false(value):
        truths = value.cat.categories.str.casefold() == "true"
        return truths[value.cat.codes].astype(float)
    if _is_category(value):
        raise InputError(f"Column {value.name!r} is categorical, so a formula cannot do arithmetic on it.")
    if isinstance(value, str):
        raise InputError(f"The text {value!r} can only be compared with a categorical column.")
    return np.asarray(value, dtype=float)


def defined(value: Any) -> Array:
    """A finite number, or several, for every row."""
    values = numbers(value)
    if values.ndim == 0:
        raise InputError("It is one number, and a term needs a value for each row.")
    finite = np.isfinite(values).reshape(len(values), -1).all(axis=1)
    if not finite.all():
        raise InputError(f"It is infinite or undefined in {np.sum(~finite):,} rows. Change the term or those rows.")
    return values


def elementwise(function: Callable[..., Array]) -> Callable[..., Array]:
    """A NumPy function that refuses categories and text."""
    return lambda *values: function(*map(numbers, values))


def plus(x: Any, y: Any = 0) -> Array:
    """``x + y`` or ``+x``."""
    return numbers(x) + numbers(y)


def minus(x: Any, y: Any = None) -> Array:
    """``x - y`` or ``-x``."""
    return -numbers(x) if y is None else numbers(x) - numbers(y)


def log(x: Any, base: Any = None) -> Array:
    """The logarithm; exact at powers of 2 and 10, as R's is."""
    x = numbers(x)
    if base is None:
        return np.log(x)
    base = numbers(base)
    return np.select([base == 2, base == 10], [np.log2(x), np.log10(x)], np.log(x) / np.log(base))


def _level(value: Any, column: pd.Series) -> str:
    levels = column.cat.categories.tolist()
    if np.ndim(value) > 0:
        raise InputError(f"Column {column.name!r} is categorical, so compare it with a level in quotes.")
    level = find_level(value if isinstance(value, str | bool) else float(value), levels)
    if level is None:
        raise unknown("level", level_name(value), levels)
    return level


def _is_about_levels(column: Any, other: Any) -> bool:
    if is_true_or_false(column):
        return isinstance(other, str)
    return _is_category(column)


def comparison(test: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Array]:
    """``==``, ``<`` or the like, between numbers or between a category and a level."""
    needs_order = test not in (operator.eq, operator.ne)

    def compare(x: Any, y: Any) -> Array:
        if not (_is_about_levels(x, y) or _is_about_levels(y, x)):
            x, y = numbers(x), numbers(y)
            return np.where(np.isnan(x) | np.isnan(y), np.nan, test(x, y))
        column = x if _is_category(x) else y
        both_categories = _is_category(x) and _is_category(y)
        if needs_order and (both_categories or not column.cat.ordered):
            raise InputError(f"Column {column.name!r} is categorical, so compare it with ==, != or %in%.")
        if both_categories:
            return numbers(test(x.astype("str"), y.astype("str")))
        return numbers(test(x, _level(y, x)) if column is x else test(_level(x, y), y))

    return compare


def is_in(x: Any, choices: list[Any]) -> Array:
    """``x %in% c(...)``, which is never NA."""
    equal = comparison(operator.eq)
    found = np.zeros(np.shape(x), dtype=bool)
    for choice in choices:
        found |= equal(x, choice) == 1
    return numbers(found)


def collect(*values: Any) -> list[Any]:
    """``c(...)``."""
    if any(np.ndim(value) > 0 for value in values):
        raise InputError("A list such as c(1, 2) cannot hold a column.")
    return list(values)


def negation(x: Any) -> Array:
    """``!x``."""
    x = numbers(x)
    return np.where(np.isnan(x), np.nan, x == 0)


def both(x: Any, y: Any) -> Array:
    """``x & y``: false if either is, even if the other is NA."""
    x, y = numbers(x), numbers(y)
    return np.select([(x == 0) | (y == 0), np.isnan(x) | np.isnan(y)], [0, np.nan], 1)


def either(x: Any, y: Any) -> Array:
    """``x | y``: true if either is, even if the other is NA."""
    return negation(both(negation(x), negation(y)))


def ifelse(test: Any, yes: Any, no: Any) -> Array:
    """``yes`` where the test holds, and ``no`` where it fails."""
    test = numbers(test)
    if test.ndim == 0:  # R would give the first row's value alone
        raise InputError("The test of ifelse needs a value for each row.")
    return np.select([np.isnan(test), test != 0], [np.nan, numbers(yes)], numbers(no))


def _root_mean_square(x: Array) -> float:
    """Over n - 1. Dividing by the largest value first keeps the squares from overflowing."""
    largest = np.abs(x).max() or 1
    return float(largest * np.sqrt(np.sum((x / largest) ** 2) / (x.size - 1)))


def standard_deviation(x: Array) -> float:
    """Over n - 1."""
    return _root_mean_square(x - x.mean())


def summary(statistic: Callable[[Array], Any]) -> Callable[..., float]:
    """``mean`` or the like: one number, learnt from the rows."""

    def summarise(x: Any, na_rm: bool = False, *, _state: State) -> float:
        if not _state:
            values = numbers(x)
            if na_rm:
                values = values[~np.isnan(values)]
            _state["value"] = float(statistic(values)) if values.size else np.nan
        return _state["value"]

    return summarise


def _one_number(value: Any) -> float:
    if np.ndim(value) > 0:
        raise InputError("The center and scale of scale() must each be TRUE, FALSE or one number.")
    return float(value)


def scaled(x: Any, center: Any = True, scale: Any = True, *, _state: State) -> Array:
    """R's ``scale``. It divides by the root mean square after centring, whatever the centre."""
    x = numbers(x)
    if not _state:
        known = x[~np.isnan(x)]
        if not known.size:
            return x
        _state["centre"] = float(known.mean()) if center is True else _one_number(center)
        if scale is True:
            _state["spread"] = _root_mean_square(known - _state["centre"])
        else:
            _state["spread"] = 1.0 if scale is False else _one_number(scale)
    return (x - _state["centre"]) / _state["spread"]


def centred(x: Any, *, _state: State) -> Array:
    """``scale(x, scale=FALSE)``."""
    return scaled(x, scale=False, _state=_state)


def level_numbers(x: Any, *, _state: State) -> Array:
    """``factor`` of an expression: the position of each row's value among the levels, and -1 for a new one."""
    distinct, positions = np.unique(defined(x), return_inverse=True)
    limits.require_within(len(distinct), limits.LEVELS, "levels", "Round the values, or use them as numbers.")
    names = [level_name(float(f"{value:.15g}")) for value in distinct]  # R tells levels apart by 15 digits
    levels = _state.setdefault("levels", list(dict.fromkeys(names)))
    numbered = {level: number for number, level in enumerate(levels)}
    return numbers([numbered.get(name, -1) for name in names])[positions]
