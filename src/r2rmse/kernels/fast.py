"""The fast way to fit: many formulas on many splits, from cross-products.

A training set's cross-product matrix is the whole table's minus that of the rows left out, and the
holdout's sum of squared errors is a quadratic form in the holdout's matrix. So after one pass over the
rows each fit is a small system, and the systems of all splits are solved together.

Cross-products lose digits on hard data. The fast way therefore gives NaN wherever it cannot vouch
for ten of them, and those fits are redone in the exact way.
"""

from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np

from r2rmse.kernels import exact
from r2rmse.kernels.arrays import PAD, Array, Columns, joined, slices, total_squares, used_columns
from r2rmse.kernels.elimination import DROPPED, solve_narrow, solve_wide
from r2rmse.kernels.products import Products
from r2rmse.kernels.resamples import Resamples
from r2rmse.kernels.trust import keeps_digits

BATCH_CELLS = 2**18
PRODUCT_CELLS = 2**24
#: Up to this size, formulas on their own folds are quicker padded to one width than taken in turn.
PAIRED_CELLS = 2**19
#: From this many terms, a fit is enough work to be solved on its own.
WIDE = 100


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


class _Pairs:
    """The pairs of columns that share a formula: the only products that are needed."""

    def __init__(self, formulas: Array, columns: int) -> None:
        self.widths = (formulas != PAD).sum(axis=1)
        self.positions = np.zeros((len(formulas), formulas.shape[1] + 2), int)  # intercept, terms, target
        self.positions[:, 1:-1], self.positions[:, -1] = formulas + 1, columns  # padding lands on the intercept
        self.member = np.zeros((len(formulas), columns + 1))
        self.member[np.arange(len(formulas))[:, None], self.positions] = 1
        left, right = np.nonzero(self.member.T @ self.member)
        self.left, self.right = left[left <= right], right[left <= right]
        self.number = np.zeros((columns + 1, columns + 1), int)  #: each pair's place in `left` and `right`
        self.number[self.left, self.right] = self.number[self.right, self.left] = np.arange(len(self.left))
        self.terms = self.right[self.left == 0][1:-1]  #: the positions of those that any formula uses

    def cells(self, formulas: Array, width: int) -> Array:
        """The numbers of the pairs in some formulas of one width: (width + 2, width + 2, formulas)."""
        columns = self.positions[formulas][:, [*range(width + 1), -1]].T
        return self.number[columns[:, None], columns]


def _aliased(values: Columns, resamples: Resamples, repeat: int, fold: int, columns: Array, places: Array) -> Array:
    """Which ``places`` among a formula's ``columns`` the exact way drops in one split, if it is given only those."""
    training = resamples.analysis(repeat, fold)
    triangle = exact.reduce(np.array([values[column][training] for column in [*columns[places], -1]]))
    return places[~exact.solve(triangle, np.arange(len(places))[None]).kept[0]]


def _fit_narrow(pairs: _Pairs, train: Array, held: Array, sse: Array) -> None:
    """Fill in both of ``sse`` for the narrow formulas, a batch of one width at a time."""
    splits = held.shape[1]
    for width in set(pairs.widths[pairs.widths < WIDE].tolist()):
        train, held = np.ascontiguousarray(train), np.ascontiguousarray(held)
        same, shape = np.flatnonzero(pairs.widths == width), (width + 2, width + 2, -1)
        for part in slices(len(same), max(1, BATCH_CELLS // ((width + 2) ** 2 * splits))):
            cells = pairs.cells(same[part], width)
            found = solve_narrow(train[cells].reshape(shape), held[cells].reshape(shape))
            sse[:, same[part]] = np.reshape(found, (2, -1, splits))


def _score(products: Products, pairs: _Pairs, resamples: Resamples, folds: Array, may_drop: bool) -> Sums:
    """Every formula on as many splits as fit in memory."""
    train, held = products.of_splits(pairs.left, pairs.right, resamples, folds)
    splits, terms = held.shape[1], pairs.terms
    squares, sums = pairs.number[terms, terms], pairs.number[0, terms]
    rank = np.repeat(pairs.widths[:, None] + 1, splits, axis=1)
    missing = products.absent(terms, train[squares], train[sums], train[0])
    if may_drop and missing.any():
        train[squares] += np.where(missing, DROPPED, 0)
        rank -= (pairs.member[:, terms] @ missing).astype(int)
    sse = np.empty((2, len(rank), splits))
    _fit_narrow(pairs, train, held, sse)
    for number in np.flatnonzero(pairs.widths >= WIDE):
        cells = pairs.cells(np.array([number]), pairs.widths[number])[:, :, 0]
        columns = pairs.positions[number] - 1
        for split, (repeat, fold) in enumerate(product(range(1, resamples.repeats + 1), folds.tolist())):
            aliased = partial(_aliased, products.values, resamples, repeat, fold, columns) if may_drop else None
            *found, dropped = solve_wide(train[:, split].take(cells), held[:, split].take(cells), aliased)
            sse[:, number, split] = found
            rank[number, split] -= dropped
    return _as_sums(products, pairs, train, held, sse, rank)


@np.errstate(all="ignore")
def _score_paired(products: Products, formulas: Array, resamples: Resamples) -> Sums:
    """Formula k on fold k, all solved as one formula whose columns differ from split to split."""
    width = formulas.shape[1]
    pairs = _Pairs(np.arange(width)[None], width + 1)
    train, held = products.of_own_folds(formulas, pairs.left, pairs.right, resamples)
    squares, sums = pairs.number[pairs.terms, pairs.terms], pairs.number[0, pairs.terms]
    missing = products.absent(formulas.T + 1, train[squares], train[sums], train[0])
    train[squares] += np.where(missing, DROPPED, 0)
    rank = 1 + (formulas != PAD).sum(axis=1)[:, None] - missing.sum(axis=0)
    train, held = train.reshape(len(train), -1), held.reshape(len(held), -1)
    sse = np.empty((2, 1, rank.size))
    for some in slices(rank.size, 1000):  # a few at a time, to stay in cache
        sse[:, 0, some] = solve_narrow(train[pairs.number, some], held[pairs.number, some])
    return _as_sums(products, pairs, train, held, sse, rank.reshape(1, -1))


def _as_sums(products: Products, pairs: _Pairs, train: Array, held: Array, sse: Array, rank: Array) -> Sums:
    """Add each split's rows and total sums of squares, and go back to the target's units."""
    sst = products.sst
    n_train, n_holdout = (np.rint(each[0] * products.n).astype(int) for each in (train, held))
    sst_train, sst_holdout = (each[-1] - each[pairs.number[0, -1]] ** 2 / each[0] for each in (train, held))
    sst_train[~keeps_digits(sst_train)] = np.nan
    sst_holdout[~keeps_digits(sst_holdout, held[-1])] = np.nan
    sst_holdout[n_holdout == 1] = 0
    sse *= sst
    return Sums(sse[0], sse[1], rank, sst_train * sst, sst_holdout * sst, n_train, n_holdout)


def _from_products(
    products: Products, formulas: Array, resamples: Resamples, folds: Array, may_drop: bool = True
) -> Sums:
    """``sse_train``, ``sst_train`` and ``sst_holdout`` are NaN where they are not accurate enough.

    With ``may_drop``, a column that is found constant or aliased in a training fold is left out of its fits.
    """
    pairs = _Pairs(formulas, len(products.values))
    # Wide formulas, or very many folds, are taken a few splits at a time to bound the memory.
    room = max(1, PRODUCT_CELLS // max(len(pairs.left), (int(pairs.widths.max()) + 2) ** 2))
    parts = product(slices(resamples.repeats, max(1, room // len(folds))), slices(len(folds), room))
    with np.errstate(all="ignore"):  # a singular system gives inf or NaN, and is then not trusted
        scored = [_score(products, pairs, resamples.of_repeats(some), folds[part], may_drop) for some, part in parts]
    return joined(scored, axis=-1)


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
        again = _from_products(Products(basis), np.arange(len(basis) - 1)[None], resamples, folds, may_drop=False)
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


def _settle(sums: Sums, products: Products, formulas: Array, resamples: Resamples, folds: Array) -> None:
    """Redo whatever cross-products could not vouch for."""
    if np.isnan(sums.sse_train.sum() + sums.sst_holdout.sum()):
        used, formulas = used_columns(formulas)
        values = np.array([products.values[column] for column in used])
        _redo_in_own_basis(sums, values, formulas, resamples, folds)
        _redo_from_rows(sums, values, formulas, resamples, folds)


def split_sums(products: Products, formulas: Array, resamples: Resamples) -> Sums:
    """Fit every padded formula on every split."""
    folds = np.arange(1, resamples.folds + 1)
    sums = _from_products(products, formulas, resamples, folds)
    _settle(sums, products, formulas, resamples, folds)
    return sums


def paired_sums(products: Products, formulas: Array, resamples: Resamples) -> Sums:
    """Fit padded formula k on fold k of every repeat. The fits make one line, repeat by repeat within formulas."""
    (count, width), repeats = formulas.shape, resamples.repeats
    own_fold = np.arange(1, count + 1)[:, None]
    if width < WIDE and (width + 2) ** 2 * count * repeats <= PAIRED_CELLS:
        sums = _score_paired(products, formulas, resamples)
    else:
        sums = joined([_from_products(products, formulas[[k]], resamples, own_fold[k]) for k in range(count)], axis=-1)
    for k, own in enumerate(slices(count * repeats, repeats)):
        part = Sums(**{name: field[..., own] for name, field in vars(sums).items()})
        _settle(part, products, formulas[[k]], resamples, own_fold[k])
    return sums
