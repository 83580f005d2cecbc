"""From the cross-products of a training set and of its holdout to both sums of squared errors.

The columns are the intercept, the terms and the target, each of length one in the whole table. Elimination leaves
the training SSE as the last pivot. It also gives ``weights``, (-coefficients, 1), which turn a row into its error.
The training SSE is NaN wherever either sum may have fewer than ten correct digits.
"""

from collections.abc import Callable

import numpy as np

from r2rmse.kernels.arrays import Array, slices
from r2rmse.kernels.trust import TRUST, keeps_digits

#: Added to a column's square, this gives the column a coefficient of zero and takes it out of the fit.
DROPPED = 1e100
#: Added to every square, this outweighs rounding, so that aliased columns get tiny pivots but never negative ones.
RIDGE = 1e-12


def solve_narrow(train: Array, holdout: Array) -> tuple[Array, Array]:
    """Many fits at once, as (k, k, fits), so that each step is one array operation. ``train`` is overwritten."""
    k = len(train)
    for j in range(k):  # the upper triangle becomes U, and the lower triangle the multipliers L
        if j:
            train[j, j:] -= np.einsum("if,icf->cf", train[j, :j], train[:j, j:])
        np.divide(train[j, j + 1 :], train[j, j], out=train[j + 1 :, j])
    weights = np.ones(train.shape[1:])
    for j in reversed(range(k - 1)):
        weights[j] = -np.einsum("if,if->f", train[j + 1 :, j], weights[j + 1 :])
    return _vouched_for(np.einsum("iif->if", train), weights, holdout)


def solve_wide(train: Array, holdout: Array, aliased: Callable[[Array], Array] | None) -> tuple[float, float, int]:
    """One fit of (k, k) by Cholesky, and how many columns it dropped. ``train`` is overwritten.

    Among many dummies, a few are often aliased in a training set. Cross-products can only point to the columns that
    seem to be involved. ``aliased`` takes their positions, and says from the rows which of them to drop.
    """
    root, dropped = _cholesky(train), np.empty(0, int)
    if aliased is not None and not keeps_digits(root.diagonal()[:-1] ** 2).all():
        involved = _entangled(train)
        if 0 < len(involved) <= len(train) / 4:  # with more, asking the rows saves little on refitting from them
            dropped = aliased(involved)
            train[dropped, dropped] += DROPPED
            root = _cholesky(train)
    weights = _recipes(root, np.array([len(root) - 1]))
    (sse_train,), (sse_holdout,) = _vouched_for(root.diagonal()[:, None] ** 2, weights, holdout[:, :, None])
    return sse_train, sse_holdout, len(dropped)


def _vouched_for(pivots: Array, weights: Array, holdout: Array) -> tuple[Array, Array]:
    """Both sums of squared errors. Fits run along the last axis."""
    sse = np.einsum("if,if->f", weights, np.einsum("ijf,jf->if", holdout, weights))
    squares = weights * weights
    trusted = (
        keeps_digits(pivots.min(axis=0))
        & keeps_digits(pivots[-1], squares.sum(axis=0))
        & keeps_digits(sse, np.einsum("iif,if->f", holdout, squares))
    )
    return np.where(trusted, pivots[-1], np.nan), sse


def _cholesky(products: Array) -> Array:
    """The lower triangle, whose diagonal holds the roots of the pivots; or NaN if one of those is not positive."""
    try:
        return np.linalg.cholesky(products)
    except np.linalg.LinAlgError:
        return np.full_like(products, np.nan)


def _recipes(root: Array, columns: Array) -> Array:
    """For each of some columns, the weights that take from it all that the earlier ones explain: (k, columns)."""
    weights = np.zeros((len(root), len(columns)))
    weights[columns, np.arange(len(columns))] = root[columns, columns]
    for part in reversed(slices(len(root), 32)):  # NumPy has no triangular solver, so substitute a block at a time
        known = root[part.stop :, part].T @ weights[part.stop :]
        weights[part] = np.linalg.solve(root[part, part].T, weights[part] - known)
    return weights


def _entangled(train: Array) -> Array:
    """The terms that earlier columns all but explain, and the terms that explain them."""
    root = _cholesky(train + RIDGE * np.eye(len(train)))
    suspects = np.flatnonzero(root.diagonal()[:-1] ** 2 < TRUST)
    weights = np.abs(_recipes(root, suspects))
    return np.flatnonzero((weights[1:-1] > TRUST).any(axis=1)) + 1
