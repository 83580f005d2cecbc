"""Forward selection of whole terms, such as all the dummies of a factor, in a fast way and in an exact way.

The columns are centred and of length one, with the target last. Each step adds the term that most raises
adjusted R², so that a factor pays for its levels.
"""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from r2rmse.kernels.arrays import PAD, Array, padded
from r2rmse.kernels.exact import Triangle
from r2rmse.kernels.forward import TIE
from r2rmse.kernels.trust import TRUST, keeps_digits

#: What rounding can leave, in cross-products, of a column that earlier ones determine.
ROUNDING = TRUST * TRUST

type Choice = Literal["term", "column", "next"]


@dataclass(frozen=True)
class Selected:
    """The models of 0, 1, 2, ... terms."""

    order: list[int]  #: the term that each step added
    slopes: Array  #: (steps + 1, features)
    is_trusted: bool  #: whether they kept ten digits
    set_aside: Array  #: the columns that vary, and that were taken to be aliased


class _Left:
    """What a choice needs to know of the columns, once the chosen terms are projected out of them.

    That is each one's sum of squares, its product with the target, and its products within its own term. Terms of
    similar width share a batch, so that one array operation weighs them all.
    """

    def __init__(self, gram: Array, terms: list[list[int]]) -> None:
        self.squares, self.with_target = gram.diagonal().copy(), gram[-1].copy()
        self.firsts = np.array([term[0] for term in terms], int)
        bands = np.array([math.ceil(math.log(len(term), 3)) for term in terms])
        self.members = [np.flatnonzero(bands == band) for band in np.unique(bands[bands > 0])]
        self.columns = [padded([terms[each] for each in members]) for members in self.members]
        self.within = [gram[columns[:, :, None], columns[:, None]] for columns in self.columns]

    def project_out(self, rows: Array) -> None:
        """Subtract what some more rows of the Cholesky factor explain."""
        self.squares -= np.einsum("km,km->m", rows, rows)
        self.with_target -= rows[:, -1] @ rows
        for columns, within in zip(self.columns, self.within):
            own = rows.T[columns]
            within -= own @ own.transpose(0, 2, 1).copy()

    def best(self, usable: Array, room: int) -> int | None:
        """The next term, given the ``room`` in degrees of freedom."""
        scale = np.where(usable, self.squares, np.inf) ** -0.5
        scale[PAD] = 0
        scaled = self.with_target * scale
        gains, widths = scaled[self.firsts] ** 2, usable[self.firsts].astype(int)  # right for a term of one column
        for members, columns, within in zip(self.members, self.columns, self.within):
            widths[members] = counts = (scale[columns] > 0).sum(axis=1)
            (still_open,) = counts.nonzero()
            if len(still_open):
                own = columns[still_open]
                gains[members[still_open]] = _explained(within[still_open], scale[own], scaled[own])
        (possible,) = ((widths > 0) & (widths < room)).nonzero()
        if not len(possible):
            return None
        variance = np.maximum(self.squares[-1] - gains[possible], 0) / (room - widths[possible])
        is_tied = variance <= variance.min() * (1 + TIE)
        return int(possible[is_tied.argmax()])

    def best_column(self, usable: Array) -> int | None:
        """The one feature that explains most."""
        (possible,) = usable[:-1].nonzero()
        if not len(possible):
            return None
        gains = self.with_target[possible] ** 2 / self.squares[possible]
        best = gains.max()
        remaining = max(self.squares[-1] - best, 0)
        return int(possible[np.argmax(gains >= best - TIE * min(remaining, best))])


def _explained(within: Array, scales: Array, with_target: Array) -> Array:
    """The sum of squares that each term of a batch would explain. ``scales`` bring its columns to length one."""
    among = within * scales[:, :, None] * scales[:, None]
    np.einsum("tcc->tc", among)[:] = 1 + ROUNDING
    slopes = np.linalg.solve(among, with_target[:, :, None])
    return np.vecdot(slopes[:, :, 0], with_target)


def _factor_rows(gram: Array, earlier: Array, term: list[int]) -> tuple[list[int], Array]:
    """Cholesky's method on one term's columns, in order: those that are not aliased, and their rows of the factor."""
    kept: list[int] = []
    rows = gram[term] - earlier[:, term].T @ earlier
    for column, row in zip(term, rows):
        if kept:
            row -= rows[: len(kept), column] @ rows[: len(kept)]
        if row[column] > ROUNDING:
            rows[len(kept)] = row / math.sqrt(row[column])
            kept.append(column)
    return kept, rows[: len(kept)]


def by_products(gram: Array, terms: list[list[int]], n: int, steps: int, choice: Choice = "term") -> Selected:
    """The fast way, from the cross-products of ``n`` rows.

    Each step takes the best ``"term"``, the term of the best ``"column"``, or just the ``"next"`` term.
    """
    left = _Left(gram, terms if choice == "term" else [])
    term_of = {column: place for place, term in enumerate(terms) for column in term}
    order: list[int] = []
    columns: list[int] = []
    ends, factor = [0], np.empty_like(gram)
    for step in range(min(steps, len(terms))):
        usable = left.squares > ROUNDING
        if choice == "term":
            term = left.best(usable, n - 1 - len(columns))
        elif choice == "column":
            column = left.best_column(usable)
            term = None if column is None else term_of[column]
        else:
            term = step
        if term is None or not usable[-1]:
            break
        kept, rows = _factor_rows(gram, factor[: len(columns)], terms[term])
        left.project_out(rows)
        order.append(term)
        columns += kept
        factor[ends[-1] : len(columns)] = rows
        ends.append(len(columns))

    factor = factor[: len(columns)]
    triangle = np.triu(factor[:, columns])
    is_in_model = np.arange(len(columns))[:, None] < np.array(ends)
    slopes = np.zeros((len(ends), len(gram) - 1))
    slopes[:, columns] = np.linalg.solve(triangle, factor[:, -1:] * is_in_model).T
    subtracted = 1 + np.sum(slopes**2, axis=1).max()
    is_trusted = keeps_digits(triangle.diagonal() ** 2).all() and keeps_digits(left.squares[-1], subtracted)
    is_spent = (gram.diagonal() > 0) & (left.squares <= ROUNDING)
    is_spent[[*columns, -1]] = False
    return Selected(order, slopes, bool(is_trusted), np.flatnonzero(is_spent))


def by_orthogonalisation(triangle: Triangle, terms: list[list[int]], steps: int) -> list[int]:
    """The order of the terms in the exact way. Selection ends when only rounding is left of the target."""
    vectors = triangle.root.T.copy()
    rounding = triangle.noise.copy()
    order: list[int] = []
    room = triangle.n - 1
    for _ in range(steps):
        left = _Left(vectors @ vectors.T, terms)
        usable = left.squares > rounding**2
        term = left.best(usable, room)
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
