"""The steps of forward selection on many tables at once, in a fast way and in an exact way.

Every table has an intercept as its first column and the target as its last. Each step adds the column
that most lowers the SSE; or, with ``select=False``, the next column. `paths.py` decides between the ways.

``partners`` gives, for each column, one that must follow it into the model, or else the column itself.
"""

from dataclasses import dataclass

import numpy as np

from r2rmse.kernels.arrays import PAD, Array
from r2rmse.kernels.trust import TRUST, keeps_digits

#: Choices that differ by less than this share go to the earlier column, on every machine.
TIE = 1e-9


@dataclass(frozen=True)
class Path:
    """The models of size 0, 1, 2, ... on each table."""

    order: Array  #: (tables, steps): the column that each step added, or PAD if it added none
    weights: Array  #: (tables, steps + 1, m): applied to (1, x, y), they give each model's error
    recipes: Array  #: (tables, steps + 1, m): applied likewise, they give an orthonormal basis
    exact: Array  #: (tables,): whether the last model leaves nothing but rounding


@dataclass(frozen=True)
class Doubts:
    """What cross-products could not settle."""

    trusted: Array  #: (tables,): whether the models kept ten digits
    aside: Array  #: (tables, some columns): whether the column was set aside with too little of it left
    remainders: Array  #: (tables, the same columns, m): weights that give what was left of it


def _best_column(with_target: Array, squares: Array, usable: Array) -> Array:
    """The predictor that explains most of what is left of the target, in each table."""
    gains = np.divide(with_target**2, squares, out=np.full(squares.shape, -np.inf), where=usable)
    gains[:, 0] = gains[:, -1] = -np.inf
    best = np.maximum(gains[np.arange(len(gains)), gains.argmax(axis=1)], 0)  # quicker than max on a short axis
    # After a near-perfect term, gains that are nearly equal can still leave very different errors.
    remaining = np.maximum(squares[:, -1] - best, TRUST * best)
    good_enough = best - TIE * np.minimum(remaining, best)
    return (gains[:, 1:-1] >= good_enough[:, None]).argmax(axis=1) + 1


def _owed(pivot: Array, previous: Array, usable: Array, partners: Array | None) -> Array:
    """The previous column's partner in place of each pivot, unless it is already in or aliased."""
    if partners is None:
        return pivot
    partner = partners[previous]
    return np.where(usable[np.arange(len(pivot)), partner], partner, pivot)


def _weights(recipes: Array, along: Array) -> Array:
    """Each model's error is the target less its part ``along`` each basis vector so far."""
    so_far = np.tri(along.shape[1])
    weights = so_far @ (recipes * -along[:, :, None])
    weights[:, :, -1] = 1
    return weights


def by_products(gram: Array, steps: int, select: bool, partners: Array | None = None) -> tuple[Path, Doubts]:
    """The fast way, from (tables, m, m) cross-products: Cholesky's method with a choice of pivot.

    Each row of the factor carries, in m more places, the combination of columns that it stands for.
    """
    tables, m, _ = gram.shape
    each = np.arange(tables)
    rows = np.zeros((tables, steps + 1, 2 * m))
    squares = np.einsum("tii->ti", gram).copy()
    left = squares.copy()  # each column's sum of squares, less what is explained
    with_target = gram[:, -1].copy()
    order = np.full((tables, steps + 1), PAD)
    usable_steps = np.zeros((tables, m), int)
    pivot = np.zeros(tables, int)
    for step in range(steps + 1):
        usable = keeps_digits(left, squares)
        usable_steps += usable
        if select and step:
            pivot = _owed(_best_column(with_target, left, usable), pivot, usable, partners)
        else:
            pivot = np.full(tables, step)
        taken = usable[each, pivot]
        if not taken.any():
            continue
        row = rows[:, step]
        row[:, :m] = gram[each, pivot]
        row[each, m + pivot] = 1
        row -= (rows[each, :step, pivot][:, None] @ rows[:, :step])[:, 0]
        row /= np.sqrt(np.where(taken, left[each, pivot], np.inf))[:, None]
        left -= row[:, :m] ** 2
        left[each, pivot] = 0
        with_target -= row[:, :m] * row[:, m - 1, None]
        order[:, step] = np.where(taken, pivot - 1, PAD)
    factor, recipes = rows[:, :, :m], rows[:, :, m:]
    path = Path(order[:, 1:], _weights(recipes, factor[:, :, -1]), recipes, np.zeros(tables, bool))

    # Each basis vector has length one, and the last model has the least SSE.
    subtracted = np.einsum("tsm,tsm,tm->ts", recipes, recipes, squares).max(axis=1)
    subtracted_from_target = np.einsum("tm,tm->t", path.weights[:, -1] ** 2, squares)
    trusted = keeps_digits(np.ones(tables), subtracted) & keeps_digits(left[:, -1], subtracted_from_target)

    aside = (usable_steps <= steps) & (squares > 0)
    aside[each[:, None], order + 1] = False
    columns = np.flatnonzero(aside.any(axis=0))
    while_usable = np.arange(steps + 1)[:, None] < usable_steps[:, None, columns]
    explained = (factor[:, :, columns] * while_usable).transpose(0, 2, 1) @ recipes
    return path, Doubts(trusted, aside[:, columns], np.eye(m)[columns] - explained)


def by_orthogonalisation(
    columns: Array, rounding: Array, steps: int, select: bool, partners: Array | None = None
) -> Path:
    """The exact way, from (tables, m, rows) columns: Gram-Schmidt with a choice of pivot.

    ``rounding`` bounds the length by which rounding could have moved each column. As in
    `exact.orthogonalise`, a column is aliased if rounding could account for all that is left of it.
    Selection ends when that is true of the target, since any further choice would be made by rounding.
    """
    tables, m, n = columns.shape
    each = np.arange(tables)
    # Each vector carries, in more places, how much of each chosen column was subtracted from it.
    vectors = np.concatenate([columns, np.zeros((tables, m, steps + 1))], axis=2)
    values, parts = vectors[:, :, :n], vectors[:, :, n:]
    chosen = np.zeros((tables, steps + 1, m))  # a one for the column that each step took
    chosen_rounding = np.zeros((tables, steps + 1, 1))
    basis = np.zeros((tables, steps + 1, n + steps + 1))
    along = np.zeros((tables, steps + 1))
    pivot = np.zeros(tables, int)

    def what_is_left(which: slice) -> tuple[Array, Array]:
        """The sum of squares of some columns, and whether that is more than rounding."""
        squares = np.einsum("tmn,tmn->tm", values[:, which], values[:, which])
        doubts = rounding[:, which] + (np.abs(parts[:, which]) @ chosen_rounding)[:, :, 0]
        return squares, squares > doubts**2

    for step in range(steps + 1):
        if select and step:
            squares, usable = what_is_left(slice(None))
            usable &= usable[:, -1:]
            best = _best_column((values @ values[:, -1, :, None])[:, :, 0], squares, usable)
            pivot = _owed(best, pivot, usable, partners)
            square, taken = squares[each, pivot], usable[each, pivot]
        else:
            squares, usable = what_is_left(slice(step, step + 1))
            pivot, square, taken = np.full(tables, step), squares[:, 0], usable[:, 0]
        if not taken.any():
            continue
        unit = vectors[each, pivot]
        unit[:, n + step] = 1
        unit /= np.sqrt(np.where(taken, square, np.inf))[:, None]
        still_open = slice(None) if select else slice(step, None)
        shares = values[:, still_open] @ unit[:, :n, None]
        vectors[:, still_open, : n + step + 1] -= shares * unit[:, None, : n + step + 1]
        vectors[each[taken], pivot[taken]] = 0
        chosen[each, step, pivot] = taken
        chosen_rounding[:, step, 0] = rounding[each, pivot]
        basis[:, step], along[:, step] = unit, shares[:, -1, 0]
    order = np.where(chosen.any(axis=2), chosen.argmax(axis=2) - 1, PAD)
    recipes = basis[:, :, n:] @ chosen
    weights = _weights(recipes, along)
    # Large recipes cancel in the weights and leave their rounding. The residuals that they give show how much.
    still_along = weights @ columns @ basis[:, :, :n].transpose(0, 2, 1)
    weights -= np.tril(still_along) @ recipes
    _, target_remains = what_is_left(slice(-1, None))
    return Path(order[:, 1:], weights, recipes, ~target_remains[:, 0])
