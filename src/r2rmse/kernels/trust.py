"""When a number can be believed. Every kernel asks here."""

import numpy as np

from r2rmse.kernels.arrays import Array

#: Cross-products of unit columns carry errors near 1e-15, so this share of one still has ten correct digits.
TRUST = 1e-5
#: What rounding can leave, in cross-products, of a column that earlier ones determine.
ROUNDING = TRUST * TRUST
#: Scores that differ by less than this, on a scale of one, are tied on every machine.
TIE = 1e-9
EPSILON = float(np.finfo(float).eps)
#: The share of any column's length that rounding in the arithmetic could account for.
LEAST_ROUNDING = 64 * EPSILON


def keeps_digits(left: Array, subtracted: Array | float = 1) -> Array:
    """Whether a sum of squares that was found by subtraction has ten correct digits. NaN has none.

    This is the one test of the fast way. Whatever fails it is redone from the rows, in the exact way.

    >>> keeps_digits(np.array([0.5, 1e-9, np.nan])).tolist()
    [True, False, False]
    """
    return left > TRUST * subtracted


def rounding_length(length: Array | float, offset: Array) -> Array:
    """How far rounding could have moved a column of this centred ``length``.

    A value far from zero is stored coarsely relative to its column's spread, so the ``offset`` counts too.
    """
    return np.minimum(LEAST_ROUNDING * length + EPSILON * offset, 1e-4 * length)
