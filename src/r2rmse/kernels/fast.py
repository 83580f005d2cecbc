"""The fast way to fit: many formulas on many splits, from cross-products.

A training set's cross-product matrix is the whole table's minus that of the rows left out, and the
holdout's sum of squared errors is a quadratic form in the holdout's matrix. So after one pass over the
rows each fit is a small system, and the systems of all splits are solved together.

Cross-products lose digits on hard data. The fast way therefore gives NaN wherever it cannot vouch
for ten of them, and those fits are redone in the exact way.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np

from r2rmse.kernels import exact
from r2rmse.kernels.arrays import PAD, Array, joined, slices, total_squares, used_columns
from r2rmse.kernels.products import Products
from r2rmse.kernels.resamples import Resamples
from r2rmse.kernels.trust import keeps_digits

BATCH_CELLS = 2**18
PRODUCT_CELLS = 2**24


@dataclass(frozen=True)
class Sums:
    """Sums of squares by (formula, split), or by split alone. Splits run fold by fold within repeats."""

    sse_train: Array
    sse_holdout: Array
    rank: Array
    sst_train: Array
    sst_holdout: Array
    n_train: Array
    n_holdout: Array


def _solve_batch(train: Array, holdout: Array) -> tuple[Array, Array]:
    """Training and holdout SSE from (k, k, fits) cross-products of intercept, terms and target.

    Gaussian elimination with the fits along the last axis, so that each step is one array operation.
    The last pivot is the training SSE. ``train`` is overwritten.
    """
    k = len(train)
    for j in range(k):  # the upper triangle becomes U, and the lower triangle the multipliers L
        if j:
            train[j, j:] -= np.einsum("if,icf->cf", train[j, :j], train[:j, j:])
        np.divide(train[j, j + 1 :], train[j, j], out=train[j + 1 :, j])
    weights = np.ones(train.shape[1:])  # (-coefficients, 1): applied to a row, they give its error
    for j in reversed(range(k - 1)):
        weights[j] = -np.einsum("if,if->f", train[j + 1 :, j], weights[j + 1 :])
    sse = np.einsum("if,if->f", weights, np.einsum("ijf,jf->if", holdout, weights))
    pivots, squares = np.einsum("iif->if", train), weights * weights
    trusted = (
        keeps_digits(pivots.min(axis=0))
        & keeps_digits(pivots[-1], squares.sum(axis=0))
        & keeps_digits(sse, np.einsum("iif,if->f", holdout, squares))
    )
    return np.where(trusted, pivots[-1], np.nan), sse


def _from_products(
    products: Products, formulas: Array, resamples: Resamples, folds: Array, drop_absent: bool = True
) -> Sums:
    """``sse_train`` and ``sst_holdout`` are NaN where it is not accurate enough.

    With ``drop_absent``, a column that is constant in a training fold is left out of that fold's fits.
    """
    m, widths = len(products.total), (formulas != PAD).sum(axis=1)
    positions = np.zeros((len(formulas), formulas.shape[1] + 2), int)  # intercept, terms, target
    positions[:, 1:-1], positions[:, -1] = formulas + 1, m - 1  # padding lands on the intercept
    member = np.zeros((len(formulas), m))
    member[np.arange(len(formulas))[:, None], positions] = 1
    left, right = np.nonzero(member.T @ member)  # only pairs that share a formula
    left, right = left[left <= right], right[left <= right]
    pair = np.zeros((m, m), int)
    pair[left, right] = pair[right, left] = np.arange(len(left))
    terms = right[left == 0][1:-1]

    def score(some_repeats: Resamples, some_folds: Array) -> Sums:
        train, held = products.of_splits(left, right, some_repeats, some_folds)
        splits = held.shape[1]
        missing = products.absent(terms, train[pair[terms, terms]], train[pair[0, terms]], train[0])
        rank = np.repeat(widths[:, None] + 1, splits, axis=1)
        if drop_absent and missing.any():  # an infinite pivot gives a column a coefficient of zero
            train[pair[terms, terms]] += np.where(missing, np.inf, 0)
            rank -= (member[:, terms] @ missing).astype(int)
        sse = np.empty((2, len(formulas), splits))
        for width in set(widths.tolist()):
            same = np.flatnonzero(widths == width)
            step = max(1, BATCH_CELLS // ((width + 2) ** 2 * splits))
            for batch in (same[part] for part in slices(len(same), step)):
                columns = positions[batch][:, [*range(width + 1), -1]].T
                cells, shape = pair[columns[:, None], columns], (width + 2, width + 2, -1)
                found = _solve_batch(train[cells].reshape(shape), held[cells].reshape(shape))
                sse[:, batch] = np.reshape(found, (2, -1, splits))
        n_train = np.rint(train[0] * products.n).astype(int)
        n_holdout = np.rint(held[0] * products.n).astype(int)
        sst_train, sst_holdout = (each[-1] - each[pair[0, -1]] ** 2 / each[0] for each in (train, held))
        sst_holdout[~keeps_digits(sst_holdout, held[-1])] = np.nan
        sst_holdout[n_holdout == 1] = 0
        sse *= products.sst
        return Sums(sse[0], sse[1], rank, sst_train * products.sst, sst_holdout * products.sst, n_train, n_holdout)

    # Wide formulas, or very many folds, are taken a few splits at a time to bound the memory.
    room = max(1, PRODUCT_CELLS // max(len(left), (int(widths.max()) + 2) ** 2))
    repeat_step = max(1, room // len(folds))
    with np.errstate(all="ignore"):  # a singular system gives inf or NaN, and is then not trusted
        parts = product(slices(resamples.repeats, repeat_step), slices(len(folds), room))
        return joined([score(resamples.of_repeats(repeats), folds[some]) for repeats, some in parts], axis=-1)


def _redo_in_own_basis(sums: Sums, values: Array, formulas: Array, resamples: Resamples, folds: Array) -> None:
    """Retry doubtful formulas on an orthonormal basis of their columns, with the residual as target.

    That changes no fold's errors, and cures collinearity and near-perfect fits for one QR a formula.
    It holds only where the basis has full rank. Each basis vector mixes in the earlier columns, so
    dropping a vector is not dropping a column: a fold that lacks a column stays in doubt.
    """
    doubtful = np.isnan(sums.sse_train)
    numbers = np.flatnonzero(doubtful.any(axis=1))
    if len(numbers) >= doubtful.any(axis=0).sum():
        return  # one QR for each doubtful split is less work
    triangle = exact.reduce(values)
    placed = triangle.place(values)
    for number in numbers:
        basis = exact.basis_recipes(triangle, formulas[number]) @ placed
        again = _from_products(Products(basis), np.arange(len(basis) - 1)[None], resamples, folds, drop_absent=False)
        for name in ("sse_train", "sse_holdout", "rank"):
            np.copyto(getattr(sums, name)[number], getattr(again, name)[0], where=doubtful[number])


def _redo_from_rows(sums: Sums, values: Array, formulas: Array, resamples: Resamples, folds: Array) -> None:
    """Refit whatever is still in doubt by QR on the training rows themselves."""
    doubtful = np.isnan(sums.sse_train)
    for split in np.flatnonzero(doubtful.any(axis=0) | np.isnan(sums.sst_holdout) | ~(sums.sst_train > 0)).tolist():
        repeat, fold = split // len(folds) + 1, int(folds[split % len(folds)])
        training, held = resamples.analysis(repeat, fold), resamples.assessment(repeat, fold)
        sums.sst_train[split] = total_squares(values[-1, training])
        sums.sst_holdout[split] = total_squares(values[-1, held])
        numbers = np.flatnonzero(doubtful[:, split])
        if len(numbers):
            solved, sums.sse_holdout[numbers, split] = exact.refit(values, formulas[numbers], training, held)
            sums.sse_train[numbers, split] = solved.sse
            sums.rank[numbers, split] = solved.rank


def split_sums(products: Products, formulas: Array, resamples: Resamples, fold: int | None = None) -> Sums:
    """Fit every padded formula on every split, or on one ``fold`` of every repeat."""
    folds = np.arange(1, resamples.folds + 1) if fold is None else np.array([fold])
    sums = _from_products(products, formulas, resamples, folds)
    if np.isnan(sums.sse_train.sum() + sums.sst_holdout.sum()):
        # A target that barely varies in some training fold needs the rows, whatever the basis.
        sums.sst_train[~keeps_digits(sums.sst_train, products.sst)] = np.nan
        used, formulas = used_columns(formulas)
        values = products.values if len(used) == len(products.values) else products.values[used]
        _redo_in_own_basis(sums, values, formulas, resamples, folds)
        _redo_from_rows(sums, values, formulas, resamples, folds)
    return sums
