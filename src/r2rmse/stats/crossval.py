"""Repeated cross-validation of many formulas at once.

A training fold's cross-product matrix is the whole table's minus the holdout's, and the holdout's
sum of squared errors is a quadratic form in the holdout's matrix. So after one pass over the rows
each fit is a small system, and the systems of all splits are solved together.

Cross-products lose digits on hard data. The fast path therefore returns NaN wherever it cannot
vouch for ten of them, and those fits are redone by orthogonalisation.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from r2rmse import limits
from r2rmse.errors import InputError, require_known
from r2rmse.kernels import exact
from r2rmse.kernels.arrays import PAD, Array, extract, rescale_target, safe_unit, slices, used_columns
from r2rmse.kernels.products import TRUST, Products
from r2rmse.stats.folds import checked_folds
from r2rmse.stats.metrics import adjusted_r2, ratio, total_squares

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
    n_holdout: Array

    @classmethod
    def joined(cls, parts: Sequence["Sums"]) -> "Sums":
        """The splits of several parts, one after another."""
        if len(parts) == 1:
            return parts[0]
        return cls(*(np.concatenate(each, axis=-1) for each in zip(*(vars(part).values() for part in parts))))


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
        (pivots.min(axis=0) > TRUST)
        & (pivots[-1] > TRUST * squares.sum(axis=0))
        & (sse > TRUST * np.einsum("iif,if->f", holdout, squares))
    )
    return np.where(trusted, pivots[-1], np.nan), sse


def _from_products(products: Products, formulas: Array, folds: Array, labels: Array, drop_absent: bool = True) -> Sums:
    """The fast path. ``sse_train`` and ``sst_holdout`` are NaN where it is not accurate enough.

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

    def score(dealt: Array, wanted: Array) -> Sums:
        held = products.of_folds(left, right, dealt, wanted)
        train, splits = products.total[left, right, None] - held, held.shape[1]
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
        n_holdout = np.rint(held[0] * products.n).astype(int)
        sst_train, sst_holdout = (each[-1] - each[pair[0, -1]] ** 2 / each[0] for each in (train, held))
        sst_holdout = np.where(n_holdout == 1, 0, np.where(sst_holdout > TRUST * held[-1], sst_holdout, np.nan))
        sse *= products.sst
        return Sums(sse[0], sse[1], rank, sst_train * products.sst, sst_holdout * products.sst, n_holdout)

    # Wide formulas, or very many folds, are taken a few splits at a time to bound the memory.
    room = max(1, PRODUCT_CELLS // max(len(left), (int(widths.max()) + 2) ** 2))
    repeat_step = max(1, room // len(labels))
    with np.errstate(all="ignore"):  # a singular system gives inf or NaN, and is then not trusted
        parts = product(slices(len(folds), repeat_step), slices(len(labels), room))
        return Sums.joined([score(folds[repeats], labels[some]) for repeats, some in parts])


def _redo_in_own_basis(sums: Sums, values: Array, formulas: Array, folds: Array, labels: Array) -> None:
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
        again = _from_products(Products(basis), np.arange(len(basis) - 1)[None], folds, labels, drop_absent=False)
        for name in ("sse_train", "sse_holdout", "rank"):
            np.copyto(getattr(sums, name)[number], getattr(again, name)[0], where=doubtful[number])


def _redo_from_rows(sums: Sums, values: Array, formulas: Array, folds: Array, labels: Array) -> None:
    """Refit whatever is still in doubt by QR on the training rows themselves."""
    doubtful = np.isnan(sums.sse_train)
    for split in np.flatnonzero(doubtful.any(axis=0) | np.isnan(sums.sst_holdout) | ~(sums.sst_train > 0)):
        held = folds[split // len(labels)] == labels[split % len(labels)]
        sums.sst_train[split], sums.sst_holdout[split] = (total_squares(values[-1, rows]) for rows in (~held, held))
        numbers = np.flatnonzero(doubtful[:, split])
        if len(numbers):
            used, own = used_columns(formulas[numbers])
            triangle = exact.reduce(values[np.ix_(used, ~held)])
            solved = exact.solve(triangle, own)
            sums.sse_train[numbers, split], sums.rank[numbers, split] = solved.sse, solved.rank
            sums.sse_holdout[numbers, split] = exact.holdout_sse(triangle, solved, values[np.ix_(used, held)])


def split_sums(products: Products, formulas: Array, folds: Array, labels: Array) -> Sums:
    """Fit every padded formula without each fold in ``labels``, a run of whole numbers, in every repeat."""
    sums = _from_products(products, formulas, folds, labels)
    if np.isnan(sums.sse_train.sum() + sums.sst_holdout.sum()):
        # A target that barely varies in some training fold needs the rows, whatever the basis.
        sums.sst_train[sums.sst_train < TRUST * products.sst] = np.nan
        used, formulas = used_columns(formulas)
        values = products.values if len(used) == len(products.values) else products.values[used]
        _redo_in_own_basis(sums, values, formulas, folds, labels)
        _redo_from_rows(sums, values, formulas, folds, labels)
    return sums


def cross_validate(
    design: pd.DataFrame, target: str, formulas: Iterable[Sequence[str]], folds: ArrayLike, pairing: str = "all"
) -> pd.DataFrame:
    """Fit each formula on each split's training rows and score it on the rows held out.

    Parameters
    ----------
    design, target
        Numeric columns with no gaps, as from ``encode``, and the name of the one to predict.
    formulas
        Lists of design columns. The empty list is the mean-only model.
    folds
        Labels 1..v of shape (repeats, rows), from ``repeated_folds`` or from anywhere else.
    pairing
        ``"all"`` scores every formula on every fold; ``"by_fold"`` scores formula k on fold k only.

    Returns
    -------
    One row per fit, ordered by ``model_id``, ``repeat`` and ``fold`` (all from 1). ``r2``, ``adj_r2``,
    ``train_rmse`` and ``rank`` describe the training rows; ``rmse``, ``holdout_r2`` and ``n_holdout``
    the rows held out.

    Examples
    --------
    >>> design = pd.DataFrame({"x": [1, 2, 3, 4, 5, 6], "y": [1, 3, 2, 5, 4, 6]})
    >>> cross_validate(design, "y", [["x"]], [[1, 2, 1, 2, 1, 2]])[["fold", "adj_r2", "rmse"]].round(3)
       fold  adj_r2   rmse
    0     1   0.929  1.601
    1     2   0.929  1.601
    """
    require_known("pairing", [pairing], ["all", "by_fold"])
    values, numbered, _ = extract(design, target, formulas)
    unit = rescale_target(values)
    dealt, v = checked_folds(folds, len(design))
    count, repeats, labels = len(numbered), len(dealt), np.arange(1, v + 1)
    if pairing == "all":
        require_fits(count, repeats, v)
        sums, fold = split_sums(Products(values), numbered, dealt, labels), np.tile(labels, count * repeats)
    else:
        require_pairable(count, v)
        products = Products(values)
        sums = Sums.joined([split_sums(products, numbered[[k]], dealt, labels[[k]]) for k in range(count)])
        fold = np.repeat(labels[:count], repeats)
    n_train = len(design) - sums.n_holdout
    r2 = 1 - ratio(sums.sse_train, sums.sst_train)
    per_repeat = len(fold) // (count * repeats)
    scores = {
        "model_id": np.repeat(np.arange(1, count + 1), repeats * per_repeat),
        "repeat": np.tile(np.repeat(np.arange(1, repeats + 1), per_repeat), count),
        "fold": fold,
        "r2": r2,
        "adj_r2": adjusted_r2(r2, n_train, sums.rank - 1),
        "rmse": np.sqrt(sums.sse_holdout / sums.n_holdout) * unit,
        "train_rmse": np.sqrt(sums.sse_train / n_train) * unit,
        "holdout_r2": 1 - ratio(sums.sse_holdout, sums.sst_holdout),
        "rank": sums.rank,
        "n_holdout": np.tile(sums.n_holdout, len(r2)),
    }
    return pd.DataFrame({name: column.ravel() for name, column in scores.items()}, copy=False)


def require_fits(formulas: int, repeats: int, folds: int) -> None:
    """Refuse a job with too many fits."""
    what = "fits (formulas × repeats × folds)"
    limits.require_within(formulas * repeats * folds, limits.FITS, what, "Use fewer repeats, folds or formulas.")


def require_pairable(formulas: int, folds: int) -> None:
    """Refuse to pair formulas with folds when some formula would have none."""
    if formulas > folds:
        raise InputError(
            f"Scoring formula k on fold k needs a fold for each of the {formulas} formulas, but there "
            f"are {folds}. Use more folds or fewer formulas."
        )


def pooled(scores: pd.DataFrame) -> pd.DataFrame:
    """Each formula's mean adjusted R², and its RMSE over all holdout rows and repeats.

    Examples
    --------
    >>> scores = pd.DataFrame({"model_id": 1, "adj_r2": 0.5, "rmse": [1.0, 7.0], "n_holdout": 10})
    >>> float(pooled(scores).cv_rmse[1])
    5.0
    """
    unit = safe_unit(scores.rmse.to_numpy())
    groups = scores.assign(sse=(scores.rmse / unit) ** 2 * scores.n_holdout).groupby("model_id")
    totals = groups[["sse", "n_holdout"]].sum()
    cv_rmse = np.sqrt(totals.sse / totals.n_holdout) * unit
    return pd.DataFrame({"adj_r2": groups.adj_r2.mean(skipna=False), "cv_rmse": cv_rmse})
