"""From a design and lists of names to the arrays that the algebra works on."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from r2rmse.errors import InputError, require_known

Array: TypeAlias = NDArray[Any]

#: Fills out the short rows of an array of formulas.
PAD = -1


def slices(n: int, step: int) -> list[slice]:
    """Consecutive pieces of ``range(n)``, for work that must fit in cache or in memory."""
    return [slice(start, min(n, start + step)) for start in range(0, n, step)]


def matrix(design: pd.DataFrame, names: Sequence[str]) -> Array:
    """The named columns as finite floats, one column of the design per *row* of the result."""
    positions = {name: i for i, name in enumerate(design.columns.tolist())}
    require_known("design column", names, positions)
    if len(positions) < design.shape[1]:
        raise InputError("The design has two columns of one name. Rename one.")
    wanted, dtypes = [positions[name] for name in names], design.dtypes.tolist()
    for name in names:
        if dtypes[positions[name]].kind not in "fiub":
            raise InputError(f"Column {name!r} is not numeric. Pass the table through r2rmse.encode first.")
    values = np.empty((len(names), len(design)))
    for rows in slices(len(design), 2**14):  # pandas would otherwise make two more copies of a long table
        values[:, rows] = block = design.iloc[rows].take(wanted, axis=1).to_numpy(float).T
        if not np.isfinite(block).all():
            name = names[np.isfinite(block).all(axis=1).argmin()]
            raise InputError(f"Column {name!r} has missing or infinite values. Drop those rows first.")
    return values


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


def rescale_target(values: Array) -> float:
    """Put the last row of ``values`` into a safe unit, in place, and return that unit."""
    unit = safe_unit(values[-1])
    if unit != 1:
        values[-1] /= unit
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


def extract(design: pd.DataFrame, target: str, formulas: Iterable[Sequence[str]]) -> tuple[Array, Array, list[str]]:
    """The columns that the formulas use with the target last, the padded formulas, and the names."""
    positions: dict[str, int] = {}
    numbered = []
    for formula in formulas:
        if isinstance(formula, str):
            raise InputError(f"A formula here is a list of design columns, such as [{formula!r}].")
        numbered.append([positions.setdefault(name, len(positions)) for name in formula])
    if not numbered:
        raise InputError("There are no formulas. Give at least one; [] is the mean-only model.")
    if target in positions:
        raise InputError(f"The target {target!r} cannot be one of its own predictors. Take it out.")
    return matrix(design, [*positions, target]), padded(numbered), list(positions)
