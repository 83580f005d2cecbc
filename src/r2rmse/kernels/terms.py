"""Forward selection of whole terms, such as all the dummies of a factor, in a fast way and in an exact way.

The columns are centred and of length one, with the target last. Each step adds the term that most raises
adjusted R², so that a factor pays for its levels.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from r2rmse.kernels.arrays import PAD, Array, padded, slices
from r2rmse.kernels.exact import BLOCK, Triangle
from r2rmse.kernels.forward import first_of_best
from r2rmse.kernels.trust import ROUNDING, TIE, keeps_digits

type Choice = Literal["term", "column", "next"]


@dataclass(frozen=True)
class Selected:
    """The models of 0, 1, 2, ... terms."""

    order: list[int]  #: the term that each step added
    slopes: Array  #: (steps + 1, features)
    is_trusted: bool  #: whether they kept ten digits
    set_aside: Array  #: the columns that vary, and that were taken to be aliased


class _Left:
    """What a choice needs to know of each set's columns, once the chosen terms are projected out of them.

    That is each one's sum of squares, its product with the target, and its products within its own term. Terms of
    similar width share a batch, so that one array operation weighs them all.
    """

    def __init__(self, grams: Array, terms: list[list[int]]) -> None:
        self.squares, self.with_target = np.einsum("smm->sm", grams).copy(), grams[:, -1].copy()
        self.is_chosen = np.zeros((len(grams), len(terms)), bool)
        self.firsts = np.array([term[0] for term in terms], int)
        bands = np.ceil(np.log2([len(term) for term in terms]))
        self.members = [np.flatnonzero(bands == band) for band in np.unique(bands[bands > 0])]
        self.columns = [padded([terms[each] for each in members]) for members in self.members]
        self.within = [grams[:, columns[:, :, None], columns[:, None]].copy() for columns in self.columns]

    def project_out(self, rows: Array) -> None:
        """Subtract what some more rows of each Cholesky factor explain."""
        self.squares -= np.einsum("skm,skm->sm", rows, rows)
        self.with_target -= np.vecmat(rows[:, :, -1], rows)
        for members, columns, within in zip(self.members, self.columns, self.within):
            if not self.is_chosen[:, members].all():
                own = rows.take(columns, axis=2).swapaxes(1, 2)
                within -= own.mT.copy() @ own

    def choose_term(self, usable: Array, room: Array) -> Array:
        """Each set's next term, given its ``room`` in degrees of freedom; or PAD if none is possible."""
        scale = 1 / np.sqrt(np.where(usable, self.squares, np.inf))
        scale[:, PAD] = 0
        scaled = self.with_target * scale
        gains, widths = scaled[:, self.firsts] ** 2, usable[:, self.firsts].astype(int)  # if a term has one column
        for members, columns, within in zip(self.members, self.columns, self.within):
            scales = scale[:, columns]
            widths[:, members] = np.count_nonzero(scales, axis=2)
            sets, places = is_open = np.nonzero(widths[:, members])
            gains[sets, members[places]] = _explained(within[is_open], scales[is_open], scaled[:, columns][is_open])
        is_possible = (widths > 0) & (widths < room[:, None])
        sse = np.maximum(self.squares[:, -1:] - gains, 0)
        variance = np.divide(sse, room[:, None] - widths, out=np.full(sse.shape, np.inf), where=is_possible)
        is_tied = variance <= variance.min(axis=1, keepdims=True) * (1 + TIE)
        chosen = np.where(is_possible.any(axis=1), is_tied.argmax(axis=1), PAD)
        self.is_chosen |= chosen[:, None] == np.arange(len(self.firsts))
        return chosen

    def best_column(self, usable: Array) -> Array:
        """The one feature that explains most in each set; or PAD if none is usable."""
        gains = np.divide(self.with_target**2, self.squares, out=np.full(usable.shape, -1.0), where=usable)[:, :-1]
        return np.where(usable[:, :-1].any(axis=1), first_of_best(gains, self.squares[:, -1]), PAD)


def _explained(within: Array, scales: Array, with_target: Array) -> Array:
    """The sum of squares that each of some terms would explain. ``scales`` bring its columns to length one."""
    among = within * np.einsum("ti,tj->tij", scales, scales)
    np.einsum("tii->ti", among)[:] = 1 + ROUNDING
    slopes = np.linalg.solve(among, with_target[:, :, None])
    return np.vecdot(slopes[:, :, 0], with_target)


class _Factors:
    """Each set's Cholesky factor so far: ``ranks`` rows that belong to the ``taken`` columns, and then zeros."""

    def __init__(self, grams: Array, most_rows: int) -> None:
        self.grams, self.each = grams, np.arange(len(grams))
        self.rows = np.zeros((len(grams), most_rows + 1, grams.shape[1]))
        self.taken, self.ranks = np.zeros(self.rows.shape[:2], int), np.zeros(len(grams), int)

    def take(self, columns: Array) -> Array:
        """Add each set's padded ``columns`` in order. Returns their rows, with zeros for one that is aliased."""
        each, earlier = self.each, self.rows[:, : self.ranks.max()]
        rows = self.grams[each[:, None], columns] - earlier[each[:, None], :, columns] @ earlier
        for place, column in enumerate(columns.T):
            row = rows[:, place]
            if place:
                row -= np.vecmat(rows[each, :place, column], rows[:, :place])
            pivot = row[each, column]
            is_kept = (pivot > ROUNDING) & (column != PAD)
            row /= np.sqrt(np.where(is_kept, pivot, np.inf))[:, None]
            self.rows[each, self.ranks], self.taken[each, self.ranks] = row, column
            self.ranks += is_kept
        return rows


def _selected(gram: Array, factor: Array, columns: Array, order: Array, ends: Array, squares: Array) -> Selected:
    """One set's models, of which each takes the first of the ``columns`` up to one of the ``ends``."""
    triangle = np.triu(factor[:, columns])
    is_in_model = np.arange(len(columns))[:, None] < ends
    slopes = np.zeros((len(ends), len(gram) - 1))
    slopes[:, columns] = np.linalg.solve(triangle, factor[:, -1:] * is_in_model).T
    subtracted = 1 + np.sum(slopes**2, axis=1).max()
    is_trusted = keeps_digits(triangle.diagonal() ** 2).all() and keeps_digits(squares[-1], subtracted)
    is_spent = (gram.diagonal() > 0) & (squares <= ROUNDING)
    is_spent[columns] = False
    return Selected(order.tolist(), slopes, bool(is_trusted), np.flatnonzero(is_spent[:-1]))


def by_products(grams: Array, terms: list[list[int]], n: Array, steps: int, choice: Choice = "term") -> list[Selected]:
    """The fast way, for a stack of sets, from the cross-products of their ``n`` rows.

    Each step takes the best ``"term"``, the term of the best ``"column"``, or just the ``"next"`` term.
    """
    steps = min(steps, len(terms))
    columns_of = padded([*terms, []])  # so that PAD is a term with no columns
    widths = np.count_nonzero(columns_of != PAD, axis=1)
    term_of = np.full(grams.shape[1], PAD)
    for place, term in enumerate(terms):
        term_of[term] = place
    left = _Left(grams, terms if choice == "term" else [])
    factors = _Factors(grams, most_rows=int(np.sort(widths)[::-1][:steps].sum()))
    orders, ends = np.full((len(grams), steps), PAD), np.zeros((len(grams), steps + 1), int)
    for step in range(steps):
        usable = left.squares > ROUNDING
        if choice == "term":
            orders[:, step] = left.choose_term(usable, n - 1 - factors.ranks)
        else:
            orders[:, step] = term_of[left.best_column(usable)] if choice == "column" else step
        orders[~usable[:, -1], step] = PAD
        chosen = orders[:, step]
        for block in slices(int(widths[chosen].max()), BLOCK):
            left.project_out(factors.take(columns_of[chosen, block]))
        ends[:, step + 1] = factors.ranks

    found = []
    for each, rank in enumerate(factors.ranks):
        order = orders[each, orders[each] != PAD]
        factor, columns = factors.rows[each, :rank], factors.taken[each, :rank]
        found.append(_selected(grams[each], factor, columns, order, ends[each, : len(order) + 1], left.squares[each]))
    return found


def by_orthogonalisation(triangle: Triangle, terms: list[list[int]], steps: int) -> list[int]:
    """The order of the terms in the exact way. Selection ends when only rounding is left of the target."""
    vectors = triangle.root.T.copy()
    rounding = triangle.noise.copy()
    order: list[int] = []
    room = triangle.n - 1
    for _ in range(steps):
        left = _Left((vectors @ vectors.T)[None], terms)
        usable = left.squares > rounding**2
        term = left.choose_term(usable, np.array([room])).item()
        if term == PAD or not usable[0, -1]:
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
