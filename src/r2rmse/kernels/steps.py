"""What comes of adding columns to a model step by step, whether they are selected or taken in order.

Every table has an intercept as its first column and the target as its last. Each step adds a vector to an
orthonormal basis. That vector's recipe is the combination of the columns taken so far that gives it.
"""

from dataclasses import dataclass

import numpy as np

from r2rmse.kernels.arrays import Array
from r2rmse.kernels.trust import keeps_digits


@dataclass(frozen=True)
class Path:
    """The models of size 0, 1, 2, ... on each training set."""

    order: Array  #: (sets, steps): the predictor that each step added, or PAD if it added none
    weights: Array  #: (sets, models, m): applied to (1, x, y), they give each model's error
    recipes: Array  #: (sets, steps + 1, steps + 1): applied to the intercept and those predictors, they give the basis
    exact: Array  #: (sets,): whether the last model leaves nothing but rounding


@dataclass(frozen=True)
class Doubts:
    """What cross-products could not settle."""

    trusted: Array  #: (sets,): whether the models kept ten digits
    owners: Array  #: for each column that was set aside with too little of it left, its training set
    remainders: Array  #: (the same columns, m): weights that give what was left of each


def is_trusted(recipes: Array, squares: Array, sse: Array, subtracted_from_target: Array) -> Array:
    """Whether cross-products kept ten digits. ``squares`` are those of the columns taken.

    Each basis vector has length one, and the last model has the least SSE.
    """
    subtracted = (recipes**2 @ squares[:, :, None]).max(axis=(1, 2))
    return keeps_digits(np.ones(len(sse)), subtracted) & keeps_digits(sse, subtracted_from_target)


def slopes(recipes: Array, along: Array, so_far: Array) -> Array:
    """By (set, model, column taken), from the target's part ``along`` each basis vector.

    ``so_far`` has a line for each model, with a one for each basis vector that is in it.
    """
    return (so_far * along) @ recipes


def refined_slopes(basis: Array, along: Array, so_far: Array, columns: Array, target: Array) -> Array:
    """The same in the exact way, where each vector of the ``basis`` is followed by its recipe.

    Large recipes cancel in the slopes and leave their rounding. The residuals that they give show how much.
    """
    n = target.shape[-1]
    vectors, recipes = basis[:, :, :n], basis[:, :, n:]
    rough = slopes(recipes, along, so_far)
    residuals = target - rough @ columns
    return rough + slopes(recipes, residuals @ vectors.mT, so_far)


def project_out(vectors: Array, basis: Array, n: int) -> Array:
    """Subtract, in place, each vector's part along each basis vector, and return those parts.

    Both have ``n`` values and then a recipe, so that one subtraction serves both.
    """
    along = vectors[:, :, :n] @ basis[:, :, :n].mT
    vectors[:, :, : basis.shape[2]] -= along @ basis
    return along


def what_is_left(vectors: Array, n: int, rounding: Array, own_rounding: Array | float = 0) -> tuple[Array, Array]:
    """The sum of squares of each such vector, and whether that is more than rounding.

    As in `exact.orthogonalise`, a column is aliased if the ``rounding`` of the columns in its recipe could account
    for all that is left of it.
    """
    values, recipes = vectors[:, :, :n], vectors[:, :, n:]
    squares = np.einsum("svn,svn->sv", values, values)
    doubts = own_rounding + np.einsum("svk,sk->sv", np.abs(recipes), rounding)
    return squares, squares > doubts**2
