"""Least squares by orthogonalisation: the path that stays accurate on any data.

One QR decomposition reduces n rows to a small triangle with the same centred cross-products.
Any formula on those rows can then be solved from the triangle alone.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from r2rmse.kernels.arrays import PAD, Array, extract, is_constant, matrix, rescale_target, slices, used_columns
from r2rmse.kernels.products import TRUST
from r2rmse.stats.metrics import in_sample

EPSILON = float(np.finfo(float).eps)
#: The share of any column's length that rounding in the arithmetic could account for.
LEAST_ROUNDING = 64 * EPSILON
BATCH_CELLS = 2**19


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


def rounding_length(length: Array | float, offset: Array) -> Array:
    """How far rounding could have moved a column of this centred ``length``.

    A value far from zero is stored coarsely relative to its column's spread, so the ``offset`` counts too.
    """
    return np.minimum(LEAST_ROUNDING * length + EPSILON * offset, 1e-4 * length)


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
    for j in range(k):
        vector, earlier = vectors[:, j : j + 1], units[:, :j]
        for _ in range(2):  # a second pass removes what rounding left of the first
            vector -= vector[:, :, :m] @ earlier[:, :, :m].transpose(0, 2, 1) @ earlier
        length = np.sqrt(np.einsum("bi,bi->b", vector[:, 0, :m], vector[:, 0, :m]))
        doubts[:, j] = np.einsum("bi,bi->b", np.abs(vector[:, 0, m:]), noise)
        lengths[:, j] = np.where(length > doubts[:, j], length, 0)
        units[:, j] = vector[:, 0] / np.where(length > doubts[:, j], length, np.inf)[:, None]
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
    bands = -(-widths // 16)  # formulas of similar width share a batch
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


def _error_without(row: int, values: Array, formula: Array) -> float:
    """The squared error on one row of a fit to all the others."""
    used, own = used_columns(formula[None])
    others = reduce(np.delete(values[used], row, axis=1))
    return float(holdout_sse(others, solve(others, own), values[used, row, None])[0])


def leave_one_out_rmse(values: Array, triangle: Triangle, formulas: Array) -> Array:
    """RMSE of predicting each row from all the others, without refitting: residual / (1 - leverage)."""
    recipes, sse = [basis_recipes(triangle, formula) for formula in formulas], np.zeros(len(formulas))
    for rows in slices(triangle.n, 4096):
        placed = triangle.place(values[:, rows])
        for number, formula in enumerate(formulas):
            basis = recipes[number] @ placed
            slack = 1 - 1 / triangle.n - np.einsum("kn,kn->n", basis[:-1], basis[:-1])
            # The shortcut is 0/0 for a row that decides a coefficient alone, such as a one-row level.
            alone = slack < TRUST
            sse[number] += np.sum((basis[-1, ~alone] / slack[~alone]) ** 2)
            sse[number] += sum(_error_without(rows.start + row, values, formula) for row in np.flatnonzero(alone))
    return np.sqrt(sse / triangle.n)


@dataclass(frozen=True)
class Fit:
    """One fitted formula. ``scores`` holds r2, adj_r2, aic and bic."""

    terms: list[str]
    aliased: list[str]
    rank: int
    _sse: float
    _triangle: Triangle
    _weights: Array
    _unit: float  #: the three fields above count the target in this unit

    @property
    def sse(self) -> float:
        """The sum of squared residuals."""
        return self._sse * self._unit * self._unit

    @cached_property
    def scores(self) -> dict[str, float]:
        """The in-sample scores."""
        found = in_sample(self._sse, self._triangle.sst, self._triangle.n, self.rank, self._unit)
        return {name: float(value) for name, value in found.items()}

    @property
    def slopes(self) -> pd.Series:
        """The coefficient of each term; zero for an aliased one."""
        return pd.Series(0 - self._weights[:-1] / self._triangle.length[:-1] * self._unit, self.terms)

    def predict(self, design: pd.DataFrame) -> pd.Series:
        """Predictions for the rows of any design with the same columns."""
        at_centre = np.full(len(design), self._triangle.centre[-1])
        errors = self._weights @ self._triangle.place(np.vstack([matrix(design, self.terms), at_centre]))
        return pd.Series((at_centre - errors) * self._unit, design.index)

    def __repr__(self) -> str:
        return f"Fit(terms={self.terms}, aliased={self.aliased})"


def fit(design: pd.DataFrame, target: str, terms: Sequence[str]) -> Fit:
    """Ordinary least squares with an intercept.

    Parameters
    ----------
    design
        Numeric columns with no gaps, as from ``encode``.
    target, terms
        Column names. A term that earlier terms already determine is dropped, as in R's ``lm``.

    Examples
    --------
    >>> design = pd.DataFrame({"x": [0, 1, 2, 3], "twice": [0, 2, 4, 6], "y": [1, 3, 4, 8]})
    >>> model = fit(design, "y", ["x", "twice"])
    >>> model.aliased, round(model.scores["adj_r2"], 4)
    (['twice'], 0.8962)
    """
    values, formulas, names = extract(design, target, [terms])
    unit = rescale_target(values)
    triangle = reduce(values)
    solved = solve(triangle, formulas)
    aliased = [name for name, kept in zip(terms, solved.kept[0]) if not kept]
    return Fit(names, aliased, int(solved.rank[0]), float(solved.sse[0]), triangle, solved.weights[0], unit)
