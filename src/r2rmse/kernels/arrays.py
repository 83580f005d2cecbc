"""Small tools for arrays of columns and of formulas."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from r2rmse.errors import InputError

type Array = NDArray[Any]
#: A table, column by column: an array of (columns, rows), or a list that shares a data frame's memory.
type Columns = Array | list[Array]

#: Fills out the short rows of an array of formulas.
PAD = -1


def slices(n: int, step: int) -> list[slice]:
    """Consecutive pieces of ``range(n)``, for work that must fit in cache or in memory."""
    return [slice(start, min(n, start + step)) for start in range(0, n, step)]


def spaced(values: Array, most: int) -> Array:
    """At most so many of some values, evenly spaced, with the first and the last."""
    return values if len(values) <= most else values[np.linspace(0, len(values) - 1, most).astype(int)]


def filled_out(steps: Array, count: int) -> Array:
    """The first ``count`` steps of a search. One that ended early repeats its last.

    >>> filled_out(np.array([5, 3]), 4).tolist()
    [5, 3, 3, 3]
    """
    return steps[np.minimum(np.arange(count), len(steps) - 1)]


def joined[Record](parts: Sequence[Record], axis: int) -> Record:
    """Dataclasses of one kind, whose fields are all arrays, as one."""
    if len(parts) == 1:
        return parts[0]
    fields = {name: [getattr(part, name) for part in parts] for name in vars(parts[0])}
    return type(parts[0])(**{name: np.concatenate(arrays, axis=axis) for name, arrays in fields.items()})


def is_constant(low: Array, high: Array) -> Array:
    """Whether columns with these extremes differ by no more than rounding."""
    return high - low <= 4 * np.finfo(float).eps * np.maximum(np.abs(low), np.abs(high))


def safe_unit(*arrays: Array) -> float:
    """A unit in which these numbers can be squared, and squared again, without overflow or underflow.

    It is a power of two, so dividing by it loses nothing. For numbers of ordinary size it is one.

    >>> safe_unit(np.array([3.0, -4e9])), safe_unit(np.array([2.0**-700])) == 2.0**-700
    (1.0, True)
    """
    largest = max(max(each.max(initial=0), -each.min(initial=0)) for each in arrays)
    if not 0 < largest < np.inf or 1e-30 < largest < 1e30:
        return 1.0
    return 2.0 ** math.floor(math.log2(largest))


def rescale_target(values: Columns) -> float:
    """Put the last row of ``values`` into a safe unit, in place, and return that unit."""
    unit = safe_unit(values[-1])
    if unit != 1:
        values[-1] = values[-1] / unit
    return unit


def require_varying(y: Array, target: str) -> None:
    """Refuse a target with nothing to explain."""
    if len(y) < 2:
        raise InputError(f"There are too few rows ({len(y)}) to fit a model. Use a longer table.")
    if is_constant(y.min(), y.max()):
        raise InputError(
            f"The target {target!r} is constant: {y[0]:g} in every row used. "
            "There is nothing to explain, so choose another target."
        )


def padded(formulas: Sequence[Sequence[int]]) -> Array:
    """Formulas of column positions as one rectangular array.

    >>> padded([[2], [0, 1]]).tolist()
    [[2, -1], [0, 1]]
    """
    result = np.full((len(formulas), max(map(len, formulas), default=0)), PAD)
    for row, formula in zip(result, formulas):
        row[: len(formula)] = formula
    return result


def used_columns(formulas: Array) -> tuple[Array, Array]:
    """The positions that any formula uses, then the target's; and the formulas renumbered to match."""
    used = np.unique(formulas[formulas != PAD])
    return np.array([*used.tolist(), -1]), np.where(formulas == PAD, PAD, np.searchsorted(used, formulas))


def total_squares(y: Array) -> float:
    """SS_tot, exactly zero for a constant.

    >>> total_squares(np.full(3, 0.1))
    0.0
    """
    return 0.0 if is_constant(y.min(), y.max()) else float(np.var(y - y[0]) * len(y))
