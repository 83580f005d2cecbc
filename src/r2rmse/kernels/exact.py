"""The exact way to fit: orthogonalisation, which stays accurate on any data.

One QR decomposition reduces n rows to a small triangle with the same centred cross-products.
Any formula on those rows can then be solved from the triangle alone.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from r2rmse.kernels.arrays import PAD, Array, is_constant, slices, used_columns
from r2rmse.kernels.steps import project_out
from r2rmse.kernels.trust import rounding_length

BATCH_CELLS = 2**19
#: Gram-Schmidt clears so many columns at once of all that came before them.
BLOCK = 32
#: A vector that shrinks below this share of its length is cleared again, since rounding then counts for more in it.
SHRUNK = 0.1


@dataclass(frozen=True)
class Triangle:
    """Columns, the target last, centred and scaled to length one and reduced by QR."""

    root: Array  #: (m, m); root.T @ root is the correlation matrix, with zeros for a constant column
    centre: Array
    leftover: Array  #: what rounding left of the mean after ``centre`` was subtracted
    length: Array
    n: int

    @cached_property
    def offset(self) -> Array:
        """The length of what centring took from each column, on the triangle's scale."""
        return np.abs(self.centre) / self.length * self.n**0.5

    @cached_property
    def noise(self) -> Array:
        """How far rounding alone could have moved each unit column."""
        return rounding_length(1, self.offset)

    @cached_property
    def in_order(self) -> tuple[Array, Array, Array]:
        """`orthogonalise` for all the columns as they stand, which several callers ask for."""
        return _gram_schmidt(self, np.arange(len(self.root))[None])

    @property
    def sst(self) -> float:
        """The target's total sum of squares."""
        return float(self.length[-1] ** 2) if self.root[:, -1].any() else 0.0

    def place(self, values: Array) -> Array:
        """Any rows of the same columns, on the triangle's scale."""
        return (values - self.centre[:, None] - self.leftover[:, None]) / self.length[:, None]


@dataclass(frozen=True)
class Solved:
    """Several formulas solved on one triangle."""

    weights: Array  #: (formulas, m); ``weights @ triangle.place(rows)`` gives residuals in real units
    sse: Array
    kept: Array  #: shaped like the formulas; False for padding and for aliased columns

    @property
    def rank(self) -> Array:
        """The rank of each fit, intercept included."""
        return self.kept.sum(axis=1) + 1


def is_dummy(column: Array) -> bool:
    """Whether it holds only 0 and 1. Such a column is aliased exactly or not at all."""
    return bool(np.all((column == 0) | (column == 1)))


def r_factor(tall: Array) -> Array:
    """The triangle of a QR decomposition."""
    return np.asarray(np.linalg.qr(tall, mode="r"))


def _by_cholesky(gram: Any) -> Array | None:
    """The same triangle from cross-products: several times quicker, but safe only if well-conditioned."""
    live = np.ix_(*[np.flatnonzero(gram.diagonal())] * 2)
    lengths = np.sqrt(gram[live].diagonal())
    if np.linalg.eigvalsh(gram[live] / np.outer(lengths, lengths))[0] < 1e-3:
        return None
    root = np.zeros_like(gram)
    root[live] = np.linalg.cholesky(gram[live]).T
    return root


def reduce(values: Array) -> Triangle:
    """Reduce an (m, n) array of columns to their triangle."""
    m, n = values.shape
    low, high, centre = values.min(axis=1), values.max(axis=1), values.mean(axis=1)
    constant = is_constant(low, high)
    span = np.where(constant, np.inf, high - low)

    def blocks() -> Iterator[Array]:
        """A few rows at a time, to stay in cache, with an intercept first."""
        for rows in slices(n, max(8 * m, 2**16 // m)):
            block = np.ones((m + 1, rows.stop - rows.start))
            np.divide(values[:, rows] - centre[:, None], span[:, None], out=block[1:])
            yield block

    root = _by_cholesky(sum(block @ block.T for block in blocks())) if n > 50 * m else None
    if root is None:
        root = np.zeros((m + 1, m + 1))
        for block in blocks():
            root = r_factor(np.hstack([root.T, block]).T)
    span[constant] = 1
    norm = np.where(constant, 1, np.linalg.norm(root[1:, 1:], axis=0))
    length = norm * span
    return Triangle(root[1:, 1:] / norm, centre, root[0, 1:] / root[0, 0] * span, length, n)


def orthogonalise(triangle: Triangle, columns: Array) -> tuple[Array, Array, Array]:
    """Gram-Schmidt on each row of ``columns``, in order, skipping aliased columns.

    Step j finds the combination ``recipe[j]`` of columns 0..j, with weight one on column j, that is
    orthogonal to the earlier ones, and its length. Rounding in the data could account for a length
    of up to sum(|recipe| × noise), so a column with no more than that left is aliased. Unlike a fixed
    tolerance, this keeps columns that are merely ill-conditioned.

    Returns the recipes (batch, k, k), their lengths (zero if aliased) and the rounding bounds.
    """
    if np.array_equal(columns, [np.arange(len(triangle.root))]):
        return triangle.in_order
    return _gram_schmidt(triangle, columns)


def _gram_schmidt(triangle: Triangle, columns: Array) -> tuple[Array, Array, Array]:
    batch, k = columns.shape
    m = len(triangle.root)
    noise = triangle.noise[columns]
    # Each vector carries its own recipe in k extra places, so one update serves both.
    vectors = np.zeros((batch, k, m + k))
    original = triangle.root.T[columns] * (columns != PAD)[:, :, None]
    vectors[:, :, :m] = original
    vectors[:, :, m:] = np.eye(k)
    units = np.zeros_like(vectors)
    lengths, doubts = np.empty((2, batch, k))

    def clear(which: slice, of: slice) -> Array:
        """Take from some vectors their parts along some units, and return the lengths that are left."""
        some, earlier = vectors[:, which, : m + which.stop], units[:, of, : m + which.stop]
        for _ in range(2 if of.stop > of.start else 0):  # a second pass removes what rounding left of the first
            project_out(some, earlier, m)
        return np.sqrt(np.einsum("bvi,bvi->bv", some[:, :, :m], some[:, :, :m]))

    for block in slices(k, BLOCK):
        at_first = clear(block, slice(0, block.start))
        for j in range(block.start, block.stop):
            length = clear(slice(j, j + 1), slice(block.start, j))[:, 0]
            if block.start and np.any(length < SHRUNK * at_first[:, j - block.start]):
                length = clear(slice(j, j + 1), slice(0, j))[:, 0]
            doubts[:, j] = np.einsum("bi,bi->b", np.abs(vectors[:, j, m:]), noise)
            is_kept = length > doubts[:, j]
            lengths[:, j] = length * is_kept
            units[:, j] = vectors[:, j] / np.where(is_kept, length, np.inf)[:, None]
    # Large recipes cancel in the last one and leave their rounding in it. What it really gives shows how much.
    recipes = vectors[:, :, m:]
    given = recipes[:, -1:] @ original
    recipes[:, -1:] -= given @ units[:, :-1, :m].transpose(0, 2, 1) @ units[:, :-1, m:]
    return recipes, lengths, doubts


def solve(triangle: Triangle, formulas: Array) -> Solved:
    """Fit each padded formula. The target is orthogonalised last: what is left of it is the residual."""
    m = len(triangle.root)
    weights, sse = np.zeros((len(formulas), m)), np.empty(len(formulas))
    kept = np.zeros(formulas.shape, bool)
    widths = (formulas != PAD).sum(axis=1)
    bands = np.ceil(widths / 16)  # formulas of similar width share a batch
    for band in np.unique(bands):
        members = np.flatnonzero(bands == band)
        k = int(widths[members].max())
        step = max(1, BATCH_CELLS // ((k + 1) * (m + k)))
        for rows in (members[part] for part in slices(len(members), step)):
            columns = np.column_stack([formulas[rows, :k], np.full(len(rows), m - 1)])
            recipes, lengths, _ = orthogonalise(triangle, columns)
            np.add.at(weights, (rows[:, None], columns), recipes[:, -1] * triangle.length[-1])
            sse[rows] = lengths[:, -1] ** 2 * triangle.sst
            kept[rows, :k] = lengths[:, :-1] > 0
    sse[~kept.any(axis=1)] = triangle.sst  # so that the mean-only model's R² is exactly zero
    return Solved(weights, sse, kept)


def holdout_sse(triangle: Triangle, solved: Solved, rows: Array) -> Array:
    """Each solved formula's sum of squared errors on other ``rows``.

    It is exactly zero where an exact fit misses them by rounding alone, so that exact fits tie.
    """
    sse, exact = np.zeros(len(solved.weights)), solved.sse == 0
    reach = rows.shape[1] / triangle.n  # rounding in the coefficients counts for more on rows far from the centre
    for block in slices(rows.shape[1], max(1, BATCH_CELLS // max(solved.weights.shape))):
        placed = triangle.place(rows[:, block])
        errors = solved.weights @ placed
        sse += np.einsum("fi,fi->f", errors, errors)
        if exact.any():
            reach += np.sum(placed**2)
    doubts = np.abs(solved.weights) @ triangle.noise
    return np.where(exact & (sse <= doubts**2 * reach), 0, sse)


def basis_recipes(triangle: Triangle, formula: Array) -> Array:
    """Weights on the placed columns that give an orthonormal basis of one formula, then its residual."""
    columns = np.append(formula[formula != PAD], len(triangle.root) - 1)
    (recipes,), (lengths,), _ = orthogonalise(triangle, columns[None])
    kept = np.flatnonzero(lengths[:-1])
    is_exact = lengths[-1] == 0
    residual = recipes[-1] * (0 if is_exact else triangle.length[-1])
    scaled = np.vstack([recipes[kept] / lengths[kept, None], residual])
    return scaled @ np.eye(len(triangle.root))[columns]


def refit(values: Array, formulas: Array, training: Array, held: Array) -> tuple[Solved, Array]:
    """Padded formulas fitted to the ``training`` rows themselves, and their SSE on the rows ``held``.

    This is the fallback for whatever cross-products cannot settle.
    """
    used, own = used_columns(formulas)
    triangle = reduce(values[np.ix_(used, training)])
    solved = solve(triangle, own)
    return solved, holdout_sse(triangle, solved, values[np.ix_(used, held)])
