"""Paths of models on many training sets: by cross-products where they can be trusted, and else exactly."""

from collections.abc import Callable
from functools import partial

import numpy as np

from r2rmse.kernels import forward, leave_one_out, ordered
from r2rmse.kernels.arrays import PAD, Array, joined, slices
from r2rmse.kernels.exact import Triangle, r_factor
from r2rmse.kernels.samples import Samples, TrainingSets
from r2rmse.kernels.steps import Doubts, Path
from r2rmse.kernels.trust import keeps_digits

BATCH_CELLS = 2**19
#: Past this many steps for each row, a wide table is fitted so closely that cross-products are not worth a try.
NEARLY_SATURATED = 0.7


def is_nearly_saturated(samples: Samples, steps: int) -> bool:
    """Whether so many steps go straight to the exact way, which needs no cross-products."""
    _, n, m = samples.rows.shape
    return n < m and steps > NEARLY_SATURATED * n


def _untrusted(sets: TrainingSets, doubts: Doubts) -> Array:
    """The sets that lost digits, or in which a column that was set aside is not truly aliased on the rows."""
    trusted = doubts.trusted.copy()
    allowed = np.einsum("cm,cm->c", np.abs(doubts.remainders), sets.rounding[doubts.owners])
    tables = sets.table[doubts.owners]
    for table in np.unique(tables[trusted[doubts.owners]]):
        own = np.flatnonzero(tables == table)
        owners = doubts.owners[own]
        left = doubts.remainders[own] @ sets.samples.rows[table].T * sets.masks[owners]
        is_aliased = np.einsum("cn,cn->c", left, left) <= allowed[own] ** 2
        trusted[owners[~is_aliased]] = False
    return np.flatnonzero(~trusted)


def _exact_paths(sets: TrainingSets, which: Array, exactly: Callable[[TrainingSets], Path]) -> Path:
    """The paths of some of the sets, from the rows themselves."""
    samples = sets.samples
    _, n, m = samples.rows.shape
    parts = []
    for batch in slices(len(which), max(1, BATCH_CELLS // (n * m))):
        tables = sets.table[which[batch]]
        rows = samples.rows[tables] * sets.masks[which[batch], :, None]
        if n > m:
            rows = r_factor(rows)
        parts.append(exactly(TrainingSets(Samples(rows, samples.offset[tables], samples.partners))))
    return joined(parts, axis=0)


def _settled(sets: TrainingSets, path: Path, doubts: Doubts, exactly: Callable[[TrainingSets], Path]) -> Path:
    """The fast way's path, with whatever cannot be trusted redone."""
    doubtful = _untrusted(sets, doubts)
    if len(doubtful):
        for name, values in vars(_exact_paths(sets, doubtful, exactly)).items():
            getattr(path, name)[doubtful] = values
    return path


@np.errstate(all="ignore")  # a singular system gives inf or NaN, and is then not trusted
def selected(sets: TrainingSets, steps: int) -> Path:
    """Forward selection on each training set."""
    exactly = partial(forward.by_orthogonalisation, steps=steps)
    if is_nearly_saturated(sets.samples, steps):
        return exactly(sets)
    return _settled(sets, *forward.by_products(sets, steps), exactly)


@np.errstate(all="ignore")
def unselected(sets: TrainingSets, sizes: slice = slice(None)) -> Path:
    """Every column in order on each training set, with the weights of some ``sizes``. Without ``gram``, exactly."""

    def exactly(some: TrainingSets) -> Path:
        return ordered.by_orthogonalisation(some.samples.rows.mT, some.rounding, sizes)

    if sets.gram is None:
        return _exact_paths(sets, np.arange(len(sets)), exactly)
    return _settled(sets, *ordered.by_products(sets.gram, sets.squares, sizes), exactly)


def holdout_sse(samples: Samples, held: Array, gram: Array | None, path: Path) -> Array:
    """Each model's SSE by (split, table, size) on the rows ``held``, whose cross-products may be given as ``gram``."""
    weights = path.weights.reshape(len(held), -1, *path.weights.shape[1:])
    if gram is None or held.sum(axis=-1).max() <= gram.shape[-1]:  # the rows are smaller than their cross-products
        sse = np.empty(weights.shape[:3])
        doubtful: Array = np.ones(weights.shape[:2], bool)
    else:
        sse = np.einsum("stkm,stkm->stk", weights @ gram, weights)
        subtracted = (weights**2 @ np.einsum("stii->sti", gram)[..., None])[..., 0]
        doubtful = np.any(~keeps_digits(sse, subtracted), axis=2)
    for split in np.flatnonzero(doubtful.any(axis=1)):
        some = slice(None) if doubtful[split].all() else doubtful[split]  # a slice makes no copy
        errors = weights[split, some] @ samples.part(held[split])[some].mT
        sse[split, some] = np.einsum("tkn,tkn->tk", errors, errors)
    return sse


def in_order(samples: Samples, path: Path) -> Samples:
    """Each table with only the columns that its path took, in that order. A step without one is zero."""
    tables, n, m = samples.rows.shape
    columns = np.column_stack([np.zeros(tables, int), path.order + 1, np.full(tables, m - 1)])
    rows = np.empty((tables, n, columns.shape[1]))
    for table, order in enumerate(path.order):
        rows[table] = samples.rows[table].take(columns[table], axis=1)
        rows[table, :, 1 + np.flatnonzero(order == PAD)] = 0
    return Samples(rows, np.take_along_axis(samples.offset, columns, axis=1))


def _squares_without(samples: Samples, alone_table: Array, alone_row: Array) -> Array:
    """The squared error of every size on each of some rows, when its table's columns are refitted without it."""
    _, n, m = samples.rows.shape
    squares = np.empty((len(alone_row), m - 1))
    for batch in slices(len(alone_row), max(1, BATCH_CELLS // (n * m))):
        tables, row = alone_table[batch], alone_row[batch]
        others = Samples(samples.rows[tables], samples.offset[tables])
        others.rows[np.arange(len(row)), row] = 0
        refitted = unselected(TrainingSets(others, gram=others.products()))
        squares[batch] = np.einsum("tkm,tm->tk", refitted.weights, samples.rows[tables, row]) ** 2
    return squares


def leave_one_out_squares(samples: Samples, path: Path, squares: Array) -> Array:
    """Squared errors by (table, row, size) when each row is left out, from the squared residuals.

    ``samples`` must be `in_order`.
    """
    _, n, m = samples.rows.shape
    models = path.order.shape[1] + 1
    so_far = np.triu(np.ones((models, models)))  # leverage adds up along the path
    slack = np.empty_like(squares)
    for part in slices(n, max(1, BATCH_CELLS // (4 * m))):  # in pieces, to stay in cache
        basis = samples.rows[:, part, :-1] @ path.recipes.mT
        slack[:, part] = 1 - basis**2 @ so_far
    return leave_one_out.squared_errors(squares, slack, partial(_squares_without, samples))


def whole_steps(samples: Samples, path: Path) -> Array:
    """By (table, step), the latest step at which no column was waiting for its partner."""
    tables, steps = path.order.shape
    latest = np.tile(np.arange(steps + 1), (tables, 1))
    if samples.partners is None:
        return latest
    taken = path.order + 1  # a step that took nothing lands on the intercept, which has no partner
    partner = samples.partners[taken]
    is_waiting = partner != taken
    is_waiting[:, :-1] &= partner[:, :-1] == taken[:, 1:]
    is_waiting[:, -1] &= (taken != partner[:, -1:]).all(axis=1) & (steps < len(samples.partners) - 2)
    latest[:, 1:] -= is_waiting
    return latest


def forward_order(triangle: Triangle, steps: int, partners: Array | None = None) -> list[int]:
    """The columns that forward selection takes from one triangle, in order."""
    rows = np.eye(len(triangle.root) + 1)  # the columns are centred, so the intercept stands apart
    rows[1:, 1:] = triangle.root
    offset = np.append(0, triangle.offset)
    samples = Samples(rows[None], offset[None], partners)
    (order,) = selected(TrainingSets(samples), steps).order
    return order[order != PAD].tolist()
