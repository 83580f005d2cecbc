"""Forward selection on many training sets at once, in a fast way and in an exact way.

Each step adds the column that most lowers the SSE. `paths.py` decides between the ways.

``partners`` gives, for each column, one that must follow it into the model, or else the column itself.
"""

import numpy as np

from r2rmse.kernels.arrays import PAD, Array
from r2rmse.kernels.samples import TrainingSets
from r2rmse.kernels.steps import Doubts, Path, is_trusted, project_out, refined_slopes, slopes, what_is_left
from r2rmse.kernels.trust import TIE, TRUST, keeps_digits


def first_of_best(gains: Array, sse: Array) -> Array:
    """In each line of ``gains``, the earliest that ties with the largest. Each would be taken off that line's SSE."""
    best = np.maximum(gains[np.arange(len(gains)), gains.argmax(axis=1)], 0)  # quicker than max on a short axis
    # After a near-perfect term, gains that are nearly equal can still leave very different errors.
    remaining = np.maximum(sse - best, TRUST * best)
    good_enough = best - TIE * np.minimum(remaining, best)
    return (gains >= good_enough[:, None]).argmax(axis=1)


def _best_column(with_target: Array, squares: Array, usable: Array) -> Array:
    """The predictor that explains most of what is left of the target, in each set."""
    gains = np.where(usable, with_target**2 / squares, -np.inf)
    gains[:, 0] = gains[:, -1] = -np.inf
    return np.maximum(first_of_best(gains, squares[:, -1]), 1)  # with none usable, any but the intercept will do


def _owed(pivot: Array, previous: Array, usable: Array, partners: Array | None) -> Array:
    """The previous column's partner in place of each pivot, unless it is already in or aliased."""
    if partners is None:
        return pivot
    partner = partners[previous]
    return np.where(usable[np.arange(len(pivot)), partner], partner, pivot)


def _path(order: Array, fitted: Array, recipes: Array, exact: Array, m: int) -> Path:
    """From each step's predictor, the intercept's step first, and the slopes of the columns taken."""
    count, models, _ = fitted.shape
    by_column = np.zeros((count, m, models))
    by_column[np.arange(count)[:, None], order + 1] = -fitted.mT
    by_column[:, 0] = -fitted[:, :, 0]  # a step that took nothing landed here too
    by_column[:, -1] = 1
    return Path(order[:, 1:], by_column.mT, recipes, exact)


def _set_aside(aside: Array, squares: Array, factor: Array, recipes: Array, order: Array) -> tuple[Array, Array]:
    """For each column marked ``aside``, its set, and weights for what was left of it when it lost its digits."""
    owners, columns = np.nonzero(aside)
    each = np.arange(len(owners))
    along, whole = factor[owners, :, columns], squares[owners, columns, None]
    left_before = whole - np.cumsum(along**2, axis=1) + along**2
    explained = (along * keeps_digits(left_before, whole))[:, None] @ recipes[owners]
    remainders = np.zeros((len(owners), aside.shape[1]))
    np.subtract.at(remainders, (each[:, None], order[owners] + 1), explained[:, 0])
    remainders[each, columns] = 1
    return owners, remainders


def by_products(sets: TrainingSets, steps: int) -> tuple[Path, Doubts]:
    """The fast way: Cholesky's method with a choice of pivot. It needs the cross-products of the pivots alone.

    Each line of the factor is followed by its recipe.
    """
    squares, partners = sets.squares, sets.samples.partners
    count, m = squares.shape
    each = np.arange(count)
    lines = np.zeros((count, steps + 1, m + steps + 1))
    left = squares.copy()  # each column's sum of squares, less what is explained
    with_target = sets.products_of(np.full(count, m - 1))
    order = np.full((count, steps + 1), PAD)
    pivot = np.zeros(count, int)
    for step in range(steps + 1):
        usable = keeps_digits(left, squares)
        if step:
            pivot = _owed(_best_column(with_target, left, usable), pivot, usable, partners)
        taken = usable[each, pivot]
        if not taken.any():
            break
        line = (-lines[each, :step, pivot][:, None] @ lines[:, :step])[:, 0]
        line[:, :m] += sets.products_of(pivot)
        line[:, m + step] = 1
        line *= np.where(taken, left[each, pivot] ** -0.5, 0)[:, None]
        lines[:, step] = line
        with_basis = line[:, :m].copy()  # in one piece, the steps below are quicker
        left -= with_basis**2
        left[each, pivot] = 0
        with_target -= with_basis * with_basis[:, -1:]
        order[:, step] = np.where(taken, pivot - 1, PAD)
    factor, recipes = lines[:, :, :m], lines[:, :, m:]
    fitted = slopes(recipes, factor[:, None, :, -1], np.tri(steps + 1))
    path = _path(order, fitted, recipes, np.zeros(count, bool), m)

    subtracted_from_target = np.einsum("sm,sm->s", path.weights[:, -1] ** 2, squares)
    trusted = is_trusted(recipes, squares[each[:, None], order + 1], left[:, -1], subtracted_from_target)
    aside = ~usable & (squares > 0) & trusted[:, None]
    aside[each[:, None], order + 1] = False
    return path, Doubts(trusted, *_set_aside(aside, squares, factor, recipes, order))


class _Basis:
    """An orthonormal basis of the columns that each set has taken. Each vector is followed by its recipe."""

    def __init__(self, sets: TrainingSets, steps: int) -> None:
        self.sets, self.n, self.size = sets, sets.masks.shape[1], 0
        self.vectors = np.zeros((len(sets), steps + 1, self.n + steps + 1))
        self.rounding = np.zeros((len(sets), steps + 1))

    def remainders(self, positions: Array, which: Array | slice = slice(None)) -> tuple[Array, Array, Array]:
        """What is left of some columns of each set, its sum of squares, and whether that is more than rounding."""
        n, size = self.n, self.size
        vectors = np.zeros((*positions.shape, n + size))
        vectors[:, :, :n] = self.sets.columns(positions, which)
        so_far = self.vectors[which, :size, : n + size]
        for _ in range(2):  # a second pass removes what rounding left of the first
            project_out(vectors, so_far, n)
        own_rounding = np.take_along_axis(self.sets.rounding[which], positions, axis=1)
        return vectors, *what_is_left(vectors, n, self.rounding[which, :size], own_rounding)

    def add(self, pivot: Array, remainder: Array, length: Array) -> Array:
        """Extend each basis by what is left of its pivot, and return the new vectors without their recipes."""
        vector = self.vectors[:, self.size, : self.n + self.size + 1]
        vector[:, :-1], vector[:, -1] = remainder, 1
        vector /= length[:, None]
        self.rounding[:, self.size] = self.sets.rounding[np.arange(len(pivot)), pivot]
        self.size += 1
        return vector[:, : self.n]


def _measure_afresh(basis: _Basis, residual: Array, with_target: Array, left: Array, usable: Array) -> None:
    """Correct the last three, in place, for the usable columns that are nearly explained or nearly fit the target."""
    beside_target = left - with_target**2 / left[:, -1:]
    doubtful = usable & ~keeps_digits(beside_target, basis.sets.squares)
    counts = doubtful.sum(axis=1)
    which = np.flatnonzero(counts)
    if not len(which):
        return
    is_wanted = np.arange(counts.max()) < counts[which, None]  # the intercept fills out the shorter lists
    positions = np.zeros(is_wanted.shape, int)
    cells = np.nonzero(doubtful)
    positions[is_wanted] = cells[1]
    vectors, squares, remains = basis.remainders(positions, which)
    with_target[cells] = np.einsum("svn,sn->sv", vectors[:, :, : basis.n], residual[which])[is_wanted]
    left[cells], usable[cells] = squares[is_wanted], remains[is_wanted]


def by_orthogonalisation(sets: TrainingSets, steps: int) -> Path:
    """The exact way: Gram-Schmidt with a choice of pivot.

    Only the pivot, the target and a few doubtful columns are orthogonalised. For the others, subtraction gives
    what is left with digits to spare. Selection ends when rounding could account for all that is left of the
    target, since any further choice would be made by rounding.
    """
    count, m = sets.squares.shape
    each, last = np.arange(count), np.full((count, 1), m - 1)
    basis = _Basis(sets, steps)
    left, usable = sets.squares.copy(), sets.squares > 0
    usable[:, -1] = False
    order = np.full((count, steps + 1), PAD)
    along = np.zeros((count, 1, steps + 1))
    pivot = previous = np.zeros(count, int)
    residual = sets.columns(last)[:, 0]
    for step in range(steps + 1):
        if step:
            with_target = sets.products_with(residual)
            _measure_afresh(basis, residual, with_target, left, usable)
        while True:  # a pivot that turns out to be aliased gives way to the next best
            if step:
                pivot = _owed(_best_column(with_target, left, usable), previous, usable, sets.samples.partners)
            vectors, squares, remains = basis.remainders(pivot[:, None])
            taken = usable[each, pivot]
            is_aliased = taken & ~remains[:, 0]
            if not is_aliased.any():
                break
            usable[is_aliased, pivot[is_aliased]] = False
        unit = basis.add(pivot, vectors[:, 0], np.sqrt(np.where(taken, squares[:, 0], np.inf)))
        left -= sets.products_with(unit) ** 2
        usable[each, pivot], previous = False, pivot
        order[:, step] = np.where(taken, pivot - 1, PAD)
        along[:, 0, step] = np.einsum("sn,sn->s", unit, residual)

        vectors, left[:, -1:], target_remains = basis.remainders(last)
        residual = vectors[:, 0, : basis.n]
        usable &= target_remains
        if not usable.any():
            break
    fitted = refined_slopes(basis.vectors, along, np.tri(steps + 1), sets.columns(order + 1), sets.columns(last))
    return _path(order, fitted, basis.vectors[:, :, basis.n :], ~target_remains[:, 0], m)
