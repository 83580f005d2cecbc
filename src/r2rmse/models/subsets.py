"""The best formula of each size, and an honest error for the search that found it."""

from collections.abc import Callable

import numpy as np

from r2rmse import limits
from r2rmse.kernels import bounding, exact
from r2rmse.kernels.arrays import Array, padded
from r2rmse.kernels.exact import Triangle
from r2rmse.kernels.paths import forward_order

#: An exact search is used if it needs no more nodes than this on the whole table.
QUICK_NODES = 40_000


def is_quick(triangle: Triangle, largest: int) -> bool:
    """Whether an exact search can be repeated in every fold while the user waits."""
    if len(triangle.root) - 1 > limits.BOUNDED_FEATURES:
        return False
    try:
        bounding.least_rss(triangle, largest, 1, QUICK_NODES)
    except bounding.TooLong:
        return False
    return True


def best_of_each_size(triangle: Triangle, largest: int, is_exact: bool) -> list[list[int]]:
    """Formulas of 1..``largest`` columns; fewer if the columns run out."""
    if is_exact:
        return bounding.least_rss(triangle, largest, 1)[0]
    order = forward_order(triangle, largest)
    return [order[:size] for size in range(1, len(order) + 1)]


def nested_sse(values: Array, folds: Array, sizes: int, is_exact: bool, advance: Callable[[int], object]) -> Array:
    """Holdout SSE by (repeat, fold, size) when the search is run afresh on each training fold."""
    v = int(folds.max())
    sse = np.empty((len(folds), v, sizes))
    for repeat, fold in np.ndindex(len(folds), v):
        held = folds[repeat] == fold + 1
        triangle = exact.reduce(values.compress(~held, axis=1))
        found = best_of_each_size(triangle, sizes, is_exact) or [[]]
        solved = exact.solve(triangle, padded(found + found[-1:] * (sizes - len(found))))
        sse[repeat, fold] = exact.holdout_sse(triangle, solved, values.compress(held, axis=1))
        advance(1)
    return sse
