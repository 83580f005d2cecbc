"""Forward selection of whole terms, such as all the dummies of a factor, in a fast way and in an exact way.

The columns are centred and of length one, with the target last. Each step adds the term that most raises
adjusted R², so that a factor pays for its levels.
"""

import math
from dataclasses import dataclass

import numpy as np

from r2rmse.kernels.arrays import PAD, Array, padded
from r2rmse.kernels.exact import Triangle
from r2rmse.kernels.forward import TIE
from r2rmse.kernels.trust import TRUST, keeps_digits

#: What rounding can leave, in cross-products, of a column that earlier ones determine.
ROUNDING = TRUST * TRUST


@dataclass(frozen=True)
class Selected:
    """The models of 0, 1, 2, ... terms."""

    order: list[int]  #: the term that each step added
    slopes: Array  #: (steps + 1, features)
    is_trusted: bool  #: whether they kept ten digits


class _Terms:
    """The terms in batches of similar width, so that one array operation weighs a whole batch."""

    def __init__(self, terms: list[list[int]]) -> None:
        bands = np.array([math.ceil(math.log(len(term), 3)) for term in terms])
        self.count = len(terms)
        self.members = [np.flatnonzero(bands == band) for band in np.unique(bands)]
        self.columns = [padded([terms[each] for each in members]) for members in self.members]

    def best(self, left: Array, usable: Array, room: int) -> int | None:
        """The next term, given the cross-products of what is ``left`` and the ``room`` in degrees of freedom."""
        scale = np.zeros(len(left))
        scale[usable] = left.diagonal()[usable] ** -0.5
        scale[PAD] = 0
        gains, widths = np.empty((2, self.count))
        for members, columns in zip(self.members, self.columns):
            scales = scale[columns]
            with_target = left[-1, columns] * scales
            among = left[columns[:, :, None], columns[:, None]] * scales[:, :, None] * scales[:, None]
            diagonal = np.arange(columns.shape[1])
            among[:, diagonal, diagonal] = 1 + ROUNDING
            slopes = np.linalg.solve(among, with_target[:, :, None])[:, :, 0]
            gains[members] = np.einsum("tc,tc->t", slopes, with_target)
            widths[members] = np.count_nonzero(scales, axis=1)
        possible = np.flatnonzero((widths > 0) & (widths < room))
        if not len(possible):
            return None
        variance = np.maximum(left[-1, -1] - gains[possible], 0) / (room - widths[possible])
        is_tied = variance <= variance.min() * (1 + TIE)
        return int(possible[is_tied.argmax()])


def _factor_rows(left: Array, term: list[int]) -> tuple[list[int], Array]:
    """Cholesky's method on one term's columns, in order: those that are not aliased, and their rows of the factor."""
    kept: list[int] = []
    rows = np.empty((len(term), len(left)))
    for column in term:
        earlier = rows[: len(kept)]
        row = left[column] - earlier[:, column] @ earlier
        if row[column] > ROUNDING:
            rows[len(kept)] = row / math.sqrt(row[column])
            kept.append(column)
    return kept, rows[: len(kept)]


def by_products(gram: Array, terms: list[list[int]], n: int, steps: int, select: bool = True) -> Selected:
    """The fast way, from the cross-products of ``n`` rows. With ``select=False`` the terms are taken in order."""
    left, batches = gram.copy(), _Terms(terms)
    order: list[int] = []
    columns: list[int] = []
    ends, factor_rows = [0], [np.empty((0, len(gram)))]
    for step in range(min(steps, len(terms))):
        usable = left.diagonal() > ROUNDING
        term = batches.best(left, usable, n - 1 - len(columns)) if select else step
        if term is None or not usable[-1]:
            break
        kept, rows = _factor_rows(left, terms[term])
        left -= rows.T @ rows
        order.append(term)
        columns += kept
        ends.append(len(columns))
        factor_rows.append(rows)

    factor = np.concatenate(factor_rows)
    triangle = np.triu(factor[:, columns])
    is_in_model = np.arange(len(columns))[:, None] < np.array(ends)
    slopes = np.zeros((len(ends), len(gram) - 1))
    slopes[:, columns] = np.linalg.solve(triangle, factor[:, -1:] * is_in_model).T
    subtracted = 1 + np.sum(slopes**2, axis=1).max()
    is_trusted = keeps_digits(triangle.diagonal() ** 2).all() and keeps_digits(left[-1, -1], subtracted)
    return Selected(order, slopes, bool(is_trusted))


def by_orthogonalisation(triangle: Triangle, terms: list[list[int]], steps: int) -> list[int]:
    """The order of the terms in the exact way. Selection ends when only rounding is left of the target."""
    vectors, batches = triangle.root.T.copy(), _Terms(terms)
    rounding = triangle.noise.copy()
    order: list[int] = []
    room = triangle.n - 1
    for _ in range(steps):
        left = vectors @ vectors.T
        usable = left.diagonal() > rounding**2
        term = batches.best(left, usable, room)
        if term is None or not usable[-1]:
            break
        order.append(term)
        for column in terms[term]:
            length = np.linalg.norm(vectors[column])
            if length > rounding[column]:
                shares = vectors @ vectors[column] / length**2
                vectors -= np.outer(shares, vectors[column])
                rounding += np.abs(shares) * triangle.noise[column]
                room -= 1
        vectors[terms[term]] = 0
    return order
