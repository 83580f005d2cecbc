"""The error on each row of a fit to all the others, without refitting."""

from collections.abc import Callable

import numpy as np

from r2rmse.kernels.arrays import Array
from r2rmse.kernels.trust import keeps_digits


def squared_errors(squares: Array, slack: Array, refit: Callable[..., Array]) -> Array:
    """Squared leave-one-out errors by (..., row, model), from squared residuals and ``slack``, which is 1 - leverage.

    The error is residual / slack. That is 0/0 for a row that decides a coefficient alone, such as a one-row
    level, so ``refit`` is given the positions of such rows and returns their squared errors. The models must
    be nested, with the largest last. ``slack`` is overwritten, since it can be large.
    """
    alone = np.nonzero(~keeps_digits(slack[..., -1]))
    slack[alone] = 1
    np.square(slack, out=slack)
    errors = np.divide(squares, slack, out=slack)
    if len(alone[0]):
        errors[alone] = refit(*alone)
    return errors
